//! Fixtures that follow a module's examples and test runs, and their coverage.

use crate::support::Sandbox;

const MODULE: &str = r#"variable "name" {
  default = "web"
  validation {
    condition     = var.name != ""
    error_message = "It needs a name."
  }
}
variable "queues" { default = 0 }
variable "private" { default = false }
resource "aws_s3_bucket" "logs" { bucket = "${var.name}-logs" }
resource "aws_sqs_queue" "jobs" { count = var.queues }
module "dns" {
  source = "./modules/dns"
  count  = var.private ? 1 : 0
}
"#;

const TESTS: &str = r#"run "named" {
  command = plan
  variables { name = "shop" }
  assert {
    condition     = aws_s3_bucket.logs.bucket == "shop-logs"
    error_message = "The bucket is misnamed."
  }
}
run "nameless" {
  command = plan
  variables {
    name    = ""
    private = true
  }
  expect_failures = [var.name]
}
"#;

const EXAMPLE: &str = "variable \"queues\" {}\nmodule \"it\" {\n  source = \"../..\"\n  queues = var.queues\n}\n";

fn started() -> Sandbox {
    let sandbox = Sandbox::new()
        .file("main.tf", MODULE)
        .file("modules/dns/main.tf", "resource \"aws_route53_zone\" \"private\" {}\n")
        .file("tests/main.tftest.hcl", TESTS)
        .file("examples/queues/main.tf", EXAMPLE)
        .file("examples/queues/terraform.tfvars", "queues = 2\n")
        .file("examples/broken/main.tf", "module \"it\" {\n  source = \"../..\"\n  colour = 1\n}\n");
    let run = sandbox.run("init --module .").exits(0).says("1 example and 2 test runs");
    run.says("examples/broken has no fixture").says("`var.colour` is not declared");
    sandbox
}

#[test]
fn fixtures_follow_the_authors_files() {
    let sandbox = started();
    assert_eq!(sandbox.run("test --list").stdout, "defaults\nmain-named\nmain-nameless\nqueues\n");
    sandbox.run("test").exits(0);

    sandbox.replace("examples/queues/terraform.tfvars", "2", "3");
    sandbox.run("test").exits(1).says("module.it.aws_sqs_queue.jobs[2]");
    sandbox.run("update-golden").exits(0);

    sandbox.replace("tests/main.tftest.hcl", "shop-logs", "shop-log");
    sandbox.run("test").exits(1).says("The bucket is misnamed.").says("tests/main.tftest.hcl:5");
    sandbox.run("update-golden").exits(1);
    sandbox.replace("tests/main.tftest.hcl", "shop-log", "shop-logs");

    sandbox.replace("main.tf", r#"var.name != """#, "var.name != null");
    sandbox.run("test").exits(1).says("`var.name` was expected to fail");
}

#[test]
fn a_run_that_is_renamed_is_missed_and_can_be_added() {
    let sandbox = started();
    sandbox.replace("tests/main.tftest.hcl", "\"named\"", "\"names\"");
    sandbox.run("test").exits(2).says("did you mean `names`?").says("no fixture follows the run `names`");
    sandbox.run("init --module .").exits(0).says("1 test run");
    sandbox.run("test main-names").exits(0);
}

#[test]
fn coverage_lists_the_blocks_that_no_fixture_creates() {
    let sandbox = started();
    let coverage = &sandbox.run("test --coverage --format json").exits(0).json()["coverage"];
    assert_eq!((&coverage["blocks"], &coverage["covered"]), (&3.into(), &2.into()));
    assert_eq!(coverage["missed"], serde_json::json!(["module.dns.aws_route53_zone.private"]));

    sandbox.run("test --lcov lcov.info").exits(0).says("2 of 3 resource blocks").says("modules/dns/main.tf:1");
    let lcov = sandbox.read("lcov.info");
    let lines: Vec<&str> = lcov.lines().filter(|line| line.starts_with("SF:") || line.starts_with("DA:")).collect();
    assert_eq!(lines, ["SF:main.tf", "DA:10,3", "DA:11,1", "SF:modules/dns/main.tf", "DA:1,0"]);
}

#[test]
fn a_block_whose_count_is_open_is_not_covered() {
    let module = "variable \"size\" {}\nresource \"aws_sqs_queue\" \"jobs\" { count = var.size }\n";
    let sandbox = Sandbox::new().file("main.tf", module);
    sandbox.run("init --module .").exits(0);
    sandbox.run("test --coverage").exits(0).says("0 of 1 resource block").says("its count is open");
}

#[test]
fn a_module_that_refuses_its_defaults_still_starts_with_a_passing_suite() {
    let sandbox = Sandbox::new().file("main.tf", MODULE.replace("\"web\"", "\"\"")).file("a.tftest.hcl", TESTS);
    sandbox.write("modules/dns/main.tf", "");
    sandbox.run("init --module .").exits(0).says("defaults have no fixture").says("It needs a name.");
    sandbox.run("test").exits(0).says("2 fixtures: 2 passed");
}

#[test]
fn a_run_guards_the_rest_of_a_module_that_calls_one_that_is_not_downloaded() {
    let sandbox = Sandbox::new().file("main.tf", format!("{MODULE}module \"far\" {{ source = \"acme/far/aws\" }}\n"));
    let sandbox = sandbox.file("a.tftest.hcl", "run \"queue\" {\n  variables { queues = 1 }\n}\n");
    sandbox.run("init --module .").exits(0);
    sandbox.run("test").exits(0).says("`module.far` is not downloaded");
    sandbox.run("test --strict").exits(1);
    sandbox.replace("main.tf", "-logs", "-log");
    sandbox.run("test").exits(1).says("aws_s3_bucket.logs.bucket");
}

#[test]
fn a_fixture_over_a_run_can_expect_the_module_to_refuse_it() {
    let over = "extends = 'main-named'\nexpect-error = 'needs a name'\n[set]\nname = ''\n";
    started().file("fixtures/nameless/fixture.toml", over).run("test nameless").exits(0);
}
