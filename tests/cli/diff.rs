//! What a reviewer reads when output changes.

use insta::assert_snapshot;

use crate::support::{CLUSTER, Sandbox};

/// A suite of three clusters that differ only in their names, with its goldens written.
fn three_clusters() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["alpha", "beta", "gamma"] {
        let spec = CLUSTER.replace("starter.example.com", &format!("{name}.example.com"));
        sandbox.write(&format!("fixtures/{name}/cluster.yaml"), spec);
    }
    sandbox.run("update-golden").exits(0);
    sandbox
}

#[test]
fn a_shared_change_is_shown_once_and_a_rare_one_stands_out() {
    let sandbox = three_clusters();
    for name in ["alpha", "beta", "gamma"] {
        let spec = format!("fixtures/{name}/cluster.yaml");
        sandbox.replace(&spec, "  networkCIDR:", "  containerd:\n    logLevel: debug\n  networkCIDR:");
    }
    sandbox.replace("fixtures/beta/cluster.yaml", "maxSize: 2", "maxSize: 5");
    assert_snapshot!(sandbox.run("test").exits(1));
    assert_snapshot!("shared_change_in_a_dry_run", sandbox.run("update-golden --dry-run").exits(0));
}

#[test]
fn a_deleted_route_is_shown_with_the_flows_that_it_cuts() {
    let sandbox = Sandbox::new().file("cluster.yaml", CLUSTER);
    for side in ["old", "new"] {
        sandbox.run(&format!("generate cluster.yaml --out {side}")).exits(0);
    }
    let terraform = sandbox.read("new/kubernetes.tf");
    let is_route = |block: &&str| block.starts_with(r#"resource "aws_route" "route-0-0-0-0--0""#);
    sandbox.replace("new/kubernetes.tf", terraform.split_inclusive("\n\n").find(is_route).unwrap(), "");
    sandbox.replace("new/kubernetes.tf", "t3.medium", "t3.large");

    sandbox.run("diff old new").exits(1).says("- aws_route.route-0-0-0-0--0   cuts ");
    let report = sandbox.run("diff new old --format json").exits(1).json();
    for change in report["changes"].as_array().unwrap() {
        let effects = change["effects"].as_array().unwrap();
        assert_eq!(effects.is_empty(), change["resource"] != "aws_route.route-0-0-0-0--0", "{change}");
        assert!(effects.iter().all(|effect| effect["effect"] == "opens"), "{change}");
    }
}

#[test]
fn each_kind_of_file_is_compared_in_its_own_way() {
    let policy = |actions| format!(r#"{{"Statement": [{{"Sid": "Read", "Action": [{actions}]}}]}}"#);
    let bucket = |name| format!("resource \"aws_s3_bucket\" \"{name}\" {{\n  bucket = \"logs\"\n}}\n");
    let sandbox = Sandbox::new();
    for (file, old, new) in [
        ("logo.png", "\0old".to_owned(), "\0new".to_owned()),
        ("main.tf", bucket("old"), bucket("logs") + "output \"id\" {\n  value = aws_s3_bucket.logs.id\n}\n"),
        ("notes.txt", "one\ntwo\nthree\n".to_owned(), "one\ntwo \nthree\n".to_owned()),
        ("policy.json", policy(r#""s3:GetObject""#), policy(r#""s3:DeleteObject", "s3:GetObject""#)),
        ("servers.yaml", "servers: [a, b]\ntoken: one\n".to_owned(), "servers: [b, a]\ntoken: two\n".to_owned()),
        ("tidy.yaml", "a: 1\n".to_owned(), "a:   1\n".to_owned()),
    ] {
        sandbox.write(&format!("old/{file}"), old);
        sandbox.write(&format!("new/{file}"), new);
    }
    sandbox.write("old/gone", "x");
    sandbox.write("new/arrived", "y");
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn masks_and_ignored_values_hold_through_an_update() {
    let config = r#"
        compare = "semantic"
        ignore = ["metadata.built", "*.log", "no.such.key"]
        redact = ['run-(\d+)']
        [generator]
        command = ["cp", "-R", "{fixture}/files/.", "{out}"]
    "#;
    let output = |day: &str, run: u8, size: u8| format!("metadata:\n  built: {day}\nid: run-{run}\nsize: {size}\n");
    let sandbox = Sandbox::new().file("goldpath.toml", config).file("fixtures/app/files/build.log", "first");
    sandbox.write("fixtures/app/files/app.yaml", output("monday", 1, 1));
    sandbox.run("update-golden").exits(0);

    sandbox.write("fixtures/app/files/app.yaml", output("tuesday", 2, 1) + "# a comment\n");
    assert_snapshot!(sandbox.run("test").exits(0));

    sandbox.write("fixtures/app/files/app.yaml", output("friday", 3, 2));
    sandbox.run("test").exits(1).says("~ size: 1 -> 2");
    sandbox.run("update-golden").exits(0);
    let expected = "metadata:\n  built: monday\nid: run-REDACTED\nsize: 2\n";
    assert_eq!(sandbox.files("expected/app"), [("app.yaml".to_owned(), expected.to_owned())].into());
    sandbox.run("test").exits(0);
}
