//! `goldpath init` and `goldpath new`.

use insta::assert_snapshot;

use super::{copying, without_dns};
use crate::support::{CLUSTER, Sandbox};

fn started() -> Sandbox {
    let suite = Sandbox::new();
    suite.run("init").exits(0);
    suite
}

#[test]
fn init_starts_a_suite_that_passes() {
    let suite = Sandbox::new();
    assert_snapshot!(suite.run("init").exits(0));
    suite.run("test --strict").exits(0).says("1 passed");
}

#[test]
fn init_overwrites_nothing_and_can_start_elsewhere() {
    for taken in ["goldpath.toml", "fixtures/users.json", "expected/starter/kubernetes.tf"] {
        let project = Sandbox::new().file(taken, "mine").file("Cargo.toml", "");
        let before = project.files("");
        project.run("init").exits(2).says("already exists");
        assert_eq!(project.files(""), before);
        project.run("init tests/golden").exits(0).says(r#"goldpath::Harness::new("tests/golden").run()"#);
        project.run("test --suite tests/golden").exits(0);
    }
}

#[test]
fn new_keeps_comments_and_order_and_supplies_addresses() {
    let suite = started();
    suite
        .run("new no-dns --from starter --set spec.topology.dns.type=None --set nodes:spec.maxSize=5")
        .exits(0)
        .says("wrote stand-in load-balancer addresses into fixtures/no-dns/facts.yaml")
        .says("aws_route53_record")
        .says("max_size");
    assert_eq!(suite.read("fixtures/no-dns/cluster.yaml"), without_dns().replace("maxSize: 2", "maxSize: 5"));
    assert_eq!(suite.read("fixtures/starter/cluster.yaml"), CLUSTER);
    assert_snapshot!(suite.read("fixtures/no-dns/facts.yaml"));
    suite.run("test --strict").exits(0);
}

#[test]
fn new_edits_another_generators_input() {
    let suite = Sandbox::new()
        .file("goldpath.toml", "[generator]\ncommand = ['cp', '{fixture}/values.yaml', '{out}']\n")
        .file("fixtures/one/values.yaml", "replicas: 1 # enough\n");
    suite.run("update-golden").exits(0);
    assert_snapshot!(suite.run("new three --from one --set replicas=3 --set values.yaml:image.tag=v2").exits(0));
    assert_eq!(suite.read("expected/three/values.yaml"), "replicas: 3 # enough\nimage:\n  tag: v2\n");
}

#[test]
fn new_leaves_nothing_behind_after_a_mistake() {
    let suite = started();
    let before = suite.files("");
    for (arguments, said) in [
        ("new starter", "already exists"),
        ("new a --from stater", "did you mean `starter`?"),
        ("new a --set spec.topology", "PATH=VALUE"),
        ("new a --set node:spec.maxSize=3", "did you mean `nodes`?"),
        ("new a --set spec.subnets[7].cidr=10.0.0.0/24", "no item `7`"),
        ("new a --set spec.topolgy.dns.type=None", "topology"),
    ] {
        suite.run(arguments).exits(2).says(said);
        assert_eq!(suite.files(""), before, "{arguments}");
        assert!(!suite.path("fixtures/a").exists());
    }
    copying(&["a"]).run("new b --from a --set x=1").exits(2).says("cannot tell which file");
}

#[test]
fn new_keeps_a_faulty_fixture_but_does_not_bless_it() {
    let suite =
        started().file("fixtures/starter/facts.yaml", "aws:\n  loadBalancerAddresses:\n    api: [10.20.200.1]\n");
    suite.run("new stale --from starter --set spec.topology.dns.type=None").exits(1).says("[[accept]]");
    assert!(suite.path("fixtures/stale/cluster.yaml").exists() && !suite.path("expected/stale").exists());
}
