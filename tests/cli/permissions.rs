//! Permissions, as reports, accepts and diffs show them.

use crate::support::Sandbox;

const POLICY: &str = "out/data/aws_iam_role_policy_masters.minimal.example.com_policy";

/// kOps's output, in which the control plane may no longer read the state store.
fn locked_out() -> Sandbox {
    let sandbox = Sandbox::with_output_of("minimal");
    sandbox.replace(POLICY, "s3:Get*", "s3:GetObjectAcl");
    sandbox
}

#[test]
fn a_denial_is_in_every_format_and_can_be_accepted() {
    let sandbox = locked_out();
    for format in ["text", "json", "junit", "sarif", "github", "markdown", "html"] {
        let run = sandbox.run(&format!("check out --facts facts.yaml --format {format}"));
        run.exits(1).says("permission").says("control-plane will be refused s3:GetObject");
    }
    sandbox.write(
        "accept.toml",
        "[[accept]]\ncause = \"permission\"\ndestination = \"s3:GetObject *\"\nreason = \"by hand\"\n",
    );
    sandbox.run("check out --facts facts.yaml --config accept.toml").exits(0);
}

#[test]
fn a_diff_that_takes_a_permission_away_says_which_boot_it_cuts() {
    let sandbox = locked_out();
    for (path, text) in Sandbox::with_output_of("minimal").files("out") {
        sandbox.write(&format!("old/{path}"), text);
    }
    sandbox.run("diff old out --facts facts.yaml").exits(1).says("cuts control-plane -> s3:GetObject on");
}
