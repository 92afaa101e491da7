//! Reports that a reviewer can approve from, and that are safe to publish.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{CLUSTER, Sandbox};

const COPY: &str = "[generator]\ncommand = [\"cp\", \"-R\", \"{fixture}/files/.\", \"{out}\"]\n";

/// `old/` and `new/`, from each file's name and two contents. An empty one is not written.
fn sides(files: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, old, new) in files {
        for (side, contents) in [("old", old), ("new", new)].into_iter().filter(|(_, it)| !it.is_empty()) {
            sandbox.write(&format!("{side}/{name}"), contents);
        }
    }
    sandbox
}

fn policy(statements: &[&Value]) -> String {
    format!("{:#}", json!({"Statement": statements}))
}

#[test]
fn added_and_removed_blocks_and_files_are_shown_whole() {
    let read = json!({"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": "*"});
    let pass = json!({
        "Effect": "Allow",
        "Action": ["iam:PassRole", "iam:TagRole"],
        "Condition": {"StringEquals": {"iam:PassedToService": "ec2.amazonaws.com"}},
        "Resource": "arn:aws:iam::*:role/builder",
    });
    let guard = "resource \"aws_s3_bucket_policy\" \"guard\" {\n  bucket = aws_s3_bucket.logs.id\n  \
                 policy = jsonencode({ Statement = [{ Effect = \"Deny\", Action = \"s3:*\" }] })\n}\n";
    let group = r#"resource "aws_security_group" "web" {
      tags = { "kubernetes.io/role" = "web-${var.stage}" }
      ingress {
        from_port   = 22
        cidr_blocks = ["0.0.0.0/0"]
      }
    }
    resource "aws_instance" "web" {
      user_data_base64 = "IyEvYmluL3NoCmV4cG9ydCBBUElfVE9LRU49czNjcmV0Cg=="
    }
    "#;
    let secret = r#"{"kind": "Secret", "metadata": {"name": "a"}, "data": {"b": "czNjcmV0"}}"#;
    let sandbox = sides(&[
        ("main.tf", guard, group),
        ("policy.json", &policy(&[&read]), &policy(&[&pass, &read])),
        ("secret.json", "", secret),
        ("start.sh", "", "#!/bin/sh\nexec server --debug\n"),
    ]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn a_grouped_change_names_what_it_was_grouped_over() {
    let sandbox = Sandbox::new();
    for (cluster, roles) in [("one", "nodes"), ("two", "nodes masters"), ("three", "nodes")] {
        for (side, actions, size) in [("old", &["s3:GetObject"][..], 1), ("new", &["s3:GetObject", "s3:PutObject"], 2)]
        {
            let statement = json!({"Effect": "Allow", "Action": actions, "Resource": "*"});
            for role in roles.split(' ') {
                sandbox.write(&format!("{side}/{cluster}/policy_{role}.{cluster}.json"), policy(&[&statement]));
            }
            sandbox.write(&format!("{side}/{cluster}/boot"), "InstanceGroupName: nodes\n");
            let volume = |name| format!("resource \"aws_ebs_volume\" \"{name}\" {{\n  size = {size}\n}}\n");
            sandbox.write(&format!("{side}/{cluster}/main.tf"), ["a", "b", "c", "d", "e"].map(volume).concat());
        }
    }
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn a_version_bump_is_shown_once() {
    let names = ["a", "b", "c", "d", "e", "f"];
    let spec = |name| CLUSTER.replace("starter.example.com", &format!("{name}.example.com"));
    let sandbox = names.iter().fold(Sandbox::new(), |sandbox, name| sandbox.fixture(name, &spec(name)));
    sandbox.run("update-golden").exits(0);
    for name in names {
        sandbox.write(&format!("fixtures/{name}/facts.yaml"), "kops:\n  release: {kops: 1.37.0}\n");
    }
    let run = sandbox.run("test").exits(1);
    assert!(run.stdout.lines().count() <= 40, "{run}");
    assert_snapshot!(run);
}

#[test]
fn what_changed_in_a_line_is_never_cut_and_verbose_cuts_nothing() {
    let line = |first, last| format!("{0}{first} {0}{last}{0}{0}\n", "filler ".repeat(100));
    let many: String = (0..500).map(|number| format!("line {number}\n")).collect();
    let sandbox = sides(&[("a", &line("one ", "two "), &line("three ", "four ")), ("b", "", &many)]);
    sandbox.run("diff old new").says("three").says("four").says("and 300 more lines; --verbose shows them all");
    for format in ["text", "junit", "html"] {
        let run = sandbox.run(&format!("diff old new --verbose --format {format}"));
        run.says(line("three ", "four ").trim_end()).says("line 499");
    }
}

#[test]
fn sets_have_no_order_when_compared_by_meaning() {
    let output = |[a, b]: [&str; 2]| {
        format!(
            r#"resource "aws_security_group" "web" {{
              ingress {{
                description = "{a}"
                cidr_blocks = ["{a}", "{b}"]
              }}
              ingress {{
                description = "{b}"
                cidr_blocks = ["{a}", "{b}"]
              }}
            }}
            resource "aws_autoscaling_group" "web" {{
              tag {{ key = "{a}" }}
              tag {{ key = "{b}" }}
            }}
            resource "aws_instance" "web" {{
              vpc_security_group_ids = ["{a}", "{b}"]
              subnet_id              = element(["{a}", "{b}"], 0)
            }}
            "#
        )
    };
    let sandbox = sides(&[
        ("main.tf", &output(["a", "b"]), &output(["b", "a"])),
        ("boot.yaml", "servers: [a, b]\n", "servers: [b, a]\n"),
    ]);
    assert_snapshot!(sandbox.run("diff old new --compare semantic").exits(1));
    sandbox.run("diff old new").says("vpc_security_group_ids[");
}

#[test]
fn renames_fold_at_any_count() {
    let output = |name: &str| {
        let queue = |number| {
            format!(
                "resource \"aws_sqs_queue\" \"{name}{number}\" {{\n  tags = {{ Name = \"{name}{number}\" }}\n  \
                 delay_seconds = {number}\n  fifo_queue = true\n  max_message_size = 2048\n}}\n"
            )
        };
        (0..300).map(queue).collect::<String>()
    };
    let report = sides(&[("main.tf", &output("old"), &output("new"))]).run("diff old new --format json").json();
    let renames = report["changes"].as_array().unwrap().iter().filter(|change| change["kind"] == "renamed");
    let to_own_number = |it: &&Value| it["old"].as_str().unwrap().replace("old", "new") == it["path"];
    assert_eq!(renames.filter(to_own_number).count(), 300);
}

#[test]
fn a_plans_resources_pair_by_address() {
    let plan = |resources: &[(&str, u8)]| {
        let resource = |(kind, size): &(&str, u8)| {
            let change =
                json!({"after": {"size": size, "pin": format!("s3cret-{size}")}, "after_sensitive": {"pin": true}});
            json!({"address": format!("{kind}.this"), "type": kind, "name": "this", "change": change})
        };
        json!({"resource_changes": resources.iter().map(resource).collect::<Vec<_>>()}).to_string()
    };
    let sandbox = sides(&[("plan.json", &plan(&[("disk", 1), ("queue", 1)]), &plan(&[("cache", 1), ("disk", 2)]))]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn a_stray_carriage_return_is_drawn() {
    let sandbox = sides(&[("start.sh", "#!/bin/sh\nstart\nstop\n", "#!/bin/sh\nstart\r\r\nst\rop\n")]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn what_programs_take_as_secrets_is_masked() {
    let script =
        "#!/bin/sh\nk3s agent -t first-s3cret\ncurl -u me:first-s3cret https://a\necho first-s3cret > /etc/token\n";
    let config = "args: [agent, -t, first-s3cret]\nkeepalived:\n  authPass: first-s3cret\n";
    let resource = "resource \"local_file\" \"a\" {\n  filename = \"token\"\n  content = \"first-in-file\"\n}\n";
    let files = [("boot", script), ("main.tf", resource), ("k0s.yaml", config), ("node-token", "first-s3cret\n")];
    let changed = files.map(|(_, text)| text.replace("first", "second"));
    let files: Vec<_> = files.iter().zip(&changed).map(|(&(name, old), new)| (name, old, new.as_str())).collect();
    assert_snapshot!(sides(&files).run("diff old new").exits(1));
}

#[test]
fn a_redact_that_is_added_later_reaches_the_golden() {
    let sandbox = Sandbox::new().file("goldpath.toml", COPY).file("fixtures/app/files/id", "run-77\n");
    sandbox.run("update-golden").exits(0);
    sandbox.write("goldpath.toml", format!("redact = ['run-(\\d+)']\n{COPY}"));
    assert_snapshot!(sandbox.run("test").exits(0));
    sandbox.run("update-golden").exits(0).says("1 updated");
    assert_eq!(sandbox.read("expected/app/id"), "run-REDACTED\n");
    sandbox.run("update-golden").exits(0).says("1 unchanged");
}

#[test]
fn a_suggested_command_picks_exactly_its_fixtures() {
    let sandbox = Sandbox::new().file("goldpath.toml", COPY);
    for name in ["-rf", "xrf", "a*", "ab"] {
        sandbox.write(&format!("fixtures/{name}/files/id"), "one\n");
    }
    let report = sandbox.run("test --format json -- -rf 'a*'").exits(1).json();
    let command = report["commands"][0].as_str().unwrap();
    assert_snapshot!(command, @"goldpath update-golden -- -rf 'a*'");
    sandbox.run(command.trim_start_matches("goldpath ")).exits(0);
    assert_eq!(sandbox.files("expected").into_keys().collect::<Vec<_>>(), ["-rf/id", "a*/id"]);
}

#[test]
fn text_cannot_pass_for_a_workflow_command() {
    let sandbox = sides(&[("notes", "::error::forged\none\n", "::error::forged\ntwo ##[error]forged\n")]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
}

#[test]
fn sarif_doubles_braces_and_points_only_at_files() {
    let sandbox = Sandbox::new().file("goldpath.toml", COPY).file("fixtures/old/files/a.yaml", "a: 1\n");
    sandbox.run("update-golden").exits(0);
    let sandbox = sandbox.file("fixtures/old/files/a.yaml", "a: 1\nb: {c: 2}\n").file("fixtures/old/files/extra", "x");
    let sandbox = sandbox.file("fixtures/new/files/a", "x").file("expected/orphan/left", "x");
    let sarif = sandbox.run("test --format sarif").exits(1).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter().map(|result| {
        let file = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
        assert!(sandbox.path(file).is_file(), "{file}");
        format!("{file}: {}\n", result["message"]["text"].as_str().unwrap().lines().next().unwrap())
    });
    assert_snapshot!(results.collect::<String>());
}

#[test]
fn a_new_folder_is_checked_and_shown_against_its_nearest_sibling() {
    let sandbox = Sandbox::new();
    let larger = CLUSTER.replace("maxSize: 2", "maxSize: 9").replace("t3.medium", "t3.large");
    let added = larger.replace("starter.example.com", "added.example.com");
    for (folder, spec) in
        [("old/a", CLUSTER), ("new/a", CLUSTER), ("old/b", &larger), ("new/b", &larger), ("new/c", &added)]
    {
        sandbox.write("cluster.yaml", spec);
        sandbox.run(&format!("generate cluster.yaml --out {folder}")).exits(0);
    }
    sandbox.replace("new/c/kubernetes.tf", "\"0.0.0.0/0\"\n  gateway_id", "\"10.9.0.0/16\"\n  gateway_id");
    assert_snapshot!(sandbox.run("diff old new").exits(1));

    let report = sandbox.run("diff old new --format json").json();
    assert_eq!([&report["cases"][2]["verdict"], &report["cases"][2]["baseline"]["name"]], ["fault", "b"]);
    let page =
        sandbox.run("diff old new --format html").says("new output has a fault").says("2 folders unchanged").stdout;
    assert_eq!(page.matches("<details class=\"case\"").count(), 1);
}

#[test]
fn a_renamed_folder_is_a_rename_and_a_diff_does_not_fail() {
    let output = |size: u8| format!("a: 1\nb: 2\nc: 3\nd: 4\nsize: {size}\n");
    let sandbox = sides(&[
        ("before/app.yaml", &output(1), ""),
        ("after/app.yaml", "", &output(2)),
        ("unrelated/notes", "", "nothing is like it\n"),
    ]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
    assert_snapshot!("a_diff_in_markdown", sandbox.run("diff old new --format markdown").stdout);
}

#[test]
fn the_page_leads_with_machines_and_draws_an_address_at_its_balancer() {
    let sandbox = Sandbox::new();
    let server = r#"
        resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
        resource "aws_subnet" "a" {
          vpc_id     = aws_vpc.main.id
          cidr_block = "10.0.1.0/24"
        }
        resource "aws_lb" "api" {
          internal           = true
          load_balancer_type = "network"
          subnet_mapping {
            subnet_id            = aws_subnet.a.id
            private_ipv4_address = "10.0.1.9"
          }
        }
        resource "aws_instance" "agent" {
          subnet_id = aws_subnet.a.id
          user_data = "@!/bin/sh\nk3s agent --server https://10.0.1.9:6443\n"
        }
    "#;
    sandbox.write("main.tf", server.replace('@', "#"));
    let page = sandbox.run("check . --format html").exits(1).stdout;
    let (_, body) = page.split_once("<body>").unwrap();
    let shown = body.lines().take_while(|line| !line.starts_with("<h2>"));
    let drawn = body.lines().filter(|line| line.contains("class=\"box ") || line.contains("class=\"address "));
    assert_snapshot!(shown.chain(drawn).collect::<Vec<_>>().join("\n"));
}

#[test]
fn an_address_from_a_subnet_that_holds_only_a_balancer_is_drawn_there() {
    let run = Sandbox::with_output_of("ipv4-nodes-dual-stack-balancer").run("check out --format html").exits(1);
    assert!(run.stdout.contains("class=\"address blocked\"") && !run.stdout.contains("class=\"box blocked\""));
}

#[test]
fn a_renamed_fixture_is_shown_against_its_old_golden() {
    let sandbox = Sandbox::new().fixture("before", CLUSTER);
    sandbox.run("update-golden").exits(0);
    std::fs::rename(sandbox.path("fixtures/before"), sandbox.path("fixtures/after")).unwrap();
    sandbox.replace("fixtures/after/cluster.yaml", "maxSize: 2", "maxSize: 5");
    assert_snapshot!(sandbox.run("test").exits(1));
    sandbox.run("update-golden --prune").exits(0);
    sandbox.run("test").exits(0);
}
