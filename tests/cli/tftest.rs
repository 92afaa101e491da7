//! `goldpath tftest`.

use std::path::Path;

use crate::support::Sandbox;

const MODULE: &str = r#"variable "name" { default = "web" }
resource "aws_instance" "web" {
  tags = { Name = var.name }
}
"#;

fn test_file(condition: &str) -> String {
    format!(
        "run \"named\" {{\n  assert {{\n    condition     = {condition}\n    error_message = \"It is misnamed.\"\n  }}\n}}\n"
    )
}

fn module_asserting(condition: &str) -> Sandbox {
    Sandbox::new().file("main.tf", MODULE).file("tests/a.tftest.hcl", test_file(condition))
}

#[test]
fn each_run_of_the_sample_modules_has_the_status_in_its_name() {
    for module in ["plain", "mocked"] {
        let sandbox = Sandbox::new();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tftest").join(module);
        let report = sandbox.finish(sandbox.command("tftest --format json").arg(folder)).json();
        let runs = report["runs"].as_array().unwrap();
        assert!(runs.len() > 10);
        for run in runs {
            let wanted = run["name"].as_str().unwrap().split('_').next();
            assert_eq!(run["status"].as_str(), wanted, "{run}\n{:#}", report["diagnostics"]);
        }
    }
}

#[test]
fn a_failure_shows_its_condition_values_and_message_in_every_format() {
    let sandbox = module_asserting(r#"aws_instance.web.tags.Name == "db""#);
    sandbox.run("tftest").exits(1).says("tests/a.tftest.hcl:3").says(r#"== "db""#).says("1 run: 1 failed");
    for format in ["text", "json", "junit", "sarif", "github", "markdown", "html"] {
        let run = sandbox.run(&format!("tftest --format {format}")).exits(1);
        run.says("It is misnamed.").says("aws_instance.web.tags.Name is ");
    }
    sandbox.run("tftest --var name=db").exits(0).says("1 run: 1 passed");
}

#[test]
fn an_open_value_is_named_and_fails_only_under_strict() {
    let sandbox = module_asserting(r#"aws_instance.web.public_ip == "192.0.2.1""#);
    for format in ["text", "json", "junit", "sarif", "github", "markdown", "html"] {
        sandbox.run(&format!("tftest --format {format}")).exits(0).says("aws_instance.web.public_ip`");
    }
    sandbox.run("tftest --format junit").says("<skipped");
    assert_eq!(sandbox.run("tftest --strict --format json").exits(1).json()["runs"][0]["status"], "unknown");
}

#[test]
fn a_bad_file_is_an_error_and_the_others_still_run() {
    let sandbox = module_asserting(r#"var.name == "web""#).file("broken.tftest.hcl", "\nrun \"a\" {{");
    let report = sandbox.run("tftest --format json").exits(2).says("broken.tftest.hcl:2").json();
    let runs = serde_json::json!([
        {"file": "broken.tftest.hcl", "name": "", "status": "error"},
        {"file": "tests/a.tftest.hcl", "name": "named", "status": "pass"},
    ]);
    assert_eq!(report["runs"], runs);
    sandbox.run("tftest --filter tests/a.tftest.hcl").exits(0);
}

#[test]
fn running_nothing_is_no_pass() {
    let sandbox = module_asserting(r#"var.name == "web""#);
    sandbox.run("tftest --test-directory spec").exits(2).says("has a `run` block");
    sandbox.run("tftest --filter tests/b.tftest.hcl").exits(2).says("did you mean `tests/a.tftest.hcl`?");
}
