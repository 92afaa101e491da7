//! How `goldpath diff` and `goldpath check` find what to read, outside any suite.

use std::fs::File;

use insta::assert_snapshot;

use super::git;
use super::{ACCEPT, without_dns};
use crate::support::{CLUSTER, Sandbox};

fn goldens(sandbox: &Sandbox, folder: &str, size: u8, names: &[&str]) {
    for name in names {
        sandbox.write(
            &format!("{folder}/{name}/main.tf"),
            format!("resource \"aws_ebs_volume\" \"a\" {{\n  size = {size}\n}}\n"),
        );
    }
}

#[test]
fn diff_pairs_two_folders_of_outputs_by_name() {
    let sandbox = Sandbox::new().file("new/a/.terraform/provider", "not output");
    goldens(&sandbox, "old", 20, &["a", "b", "dropped", "same"]);
    goldens(&sandbox, "new", 30, &["a", "added", "b"]);
    goldens(&sandbox, "new", 20, &["same"]);
    assert_snapshot!(sandbox.run("diff old new").exits(1));
    sandbox.run("diff old/same new/same").exits(0);
    sandbox.run("diff old/a/main.tf new/a/main.tf").exits(1).says("size");
    sandbox.run("diff old/a new/a --ignore 'aws_ebs_volume.*'").exits(0);
    sandbox.run("diff old/a nowhere").exits(2).says("cannot read nowhere");
    sandbox.run("diff old").exits(2);
}

#[test]
fn diff_takes_the_old_side_from_git() {
    let repository = Sandbox::new().file(".gitignore", "*.tfstate\n").file("unrelated.txt", "old");
    goldens(&repository, "tests/gölden files", 20, &["a", "b", "dropped"]);
    git(&repository, "init --quiet");
    git(&repository, "add .");
    git(&repository, "commit --quiet --message first");
    let repository = repository.file("tests/gölden files/a/local.tfstate", "ignored").file("unrelated.txt", "new");
    repository.run("diff --base HEAD 'tests/gölden files'").exits(0);

    goldens(&repository, "tests/gölden files", 30, &["a", "b", "untracked"]);
    std::fs::remove_dir_all(repository.path("tests/gölden files/dropped")).unwrap();
    assert_snapshot!(repository.run("diff --base HEAD 'tests/gölden files'").exits(1));
    repository
        .finish(repository.command("diff --base HEAD .").current_dir(repository.path("tests/gölden files/a")))
        .exits(1);
    repository.run("diff --base no-such-branch tests").exits(2).says("git knows no revision");
    repository.run("diff --base=--output=x tests").exits(2).says("git knows no revision");
    repository.run("diff --base HEAD ../home").exits(2).says("git repository");
}

#[test]
fn diff_takes_both_sides_from_git_with_no_checkout() {
    let repository = Sandbox::new();
    git(&repository, "init --quiet");
    for size in [20, 30] {
        goldens(&repository, "tests/golden [1]", size, &["a", "b"]);
        git(&repository, "add .");
        git(&repository, "commit --quiet --message sizes");
    }
    git(&repository, "clone --quiet --bare . bare");
    std::fs::remove_dir_all(repository.path("tests")).unwrap();
    let command = "diff --base HEAD~ --head HEAD 'tests/golden [1]'";
    let run = repository.run(command).exits(1);
    assert_snapshot!(run);
    assert_eq!(repository.finish(repository.command(command).current_dir(repository.path("bare"))), run);
    repository.run("diff --base HEAD --head HEAD tests").exits(0);
    repository.run("diff --base HEAD --head HEAD absent").exits(2).says("git has no files in absent");
    repository.run("diff --head HEAD tests").exits(2).says("--base");
}

#[test]
fn check_takes_many_outputs_and_one_list_of_accepts() {
    let sandbox =
        Sandbox::new().file("fine.yaml", CLUSTER).file("faulty.yaml", without_dns()).file("accepts.toml", ACCEPT);
    for name in ["fine", "faulty"] {
        sandbox.run(&format!("generate {name}.yaml --out out/{name}")).exits(0);
    }
    sandbox.run("check out/fine/ out/faulty/").exits(1).says("out/faulty");
    sandbox.run("check out/fine/ out/faulty/ --config accepts.toml").exits(0);
    sandbox.run("check out/fine --config accepts.toml").exits(1).says("matches no flow");
    sandbox.run("check out/missing out/faulty").exits(2).says("cannot read out/missing").says("unresolvable-name");
    assert_eq!(sandbox.run("check out/fine/kubernetes.tf --format json").exits(0).json()["verdict"], "clean");
}

#[test]
fn check_reads_loose_files_together_and_standard_input() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: web}]}\n";
    let policy = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: deny}\n\
                  spec: {podSelector: {}, policyTypes: [Egress]}\n";
    let sandbox = Sandbox::new()
        .file("a/pod.yaml", pod)
        .file("b/policy.yaml", policy)
        .file("both.yaml", [pod, policy].join("---\n"));
    let flows = |run: crate::support::Run| {
        let flows = run.json()["flows"].as_array().unwrap().clone();
        flows
            .iter()
            .map(|flow| format!("{} {} {}", flow["source"], flow["destination"], flow["verdict"]))
            .collect::<Vec<_>>()
    };
    let together = flows(sandbox.run("check both.yaml --format json"));
    assert_ne!(flows(sandbox.run("check a/pod.yaml --format json")), together);
    assert_eq!(flows(sandbox.run("check a/pod.yaml b/policy.yaml --format json")), together);
    let piped = File::open(sandbox.path("both.yaml")).unwrap();
    assert_eq!(flows(sandbox.finish(sandbox.command("check - --format json").stdin(piped))), together);
}

#[test]
fn check_takes_variables_in_terraforms_order_and_modules_where_allowed() {
    let module = r#"
        variable "host" {}
        resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
        resource "aws_subnet" "main" {
          vpc_id     = aws_vpc.main.id
          cidr_block = "10.0.1.0/24"
        }
        resource "aws_instance" "node" {
          subnet_id = aws_subnet.main.id
          user_data = "#;
    let module =
        format!("{module}\"#!/bin/sh\\ncurl -fsSL https://${{var.host}}.example.com/install.sh | sh\\n\"\n}}\n");
    let root = "variable \"host\" {}\nmodule \"node\" {\n  source = \"../../modules/node\"\n  host = var.host\n}\n";
    let sandbox = Sandbox::new()
        .file("modules/node/main.tf", module)
        .file("examples/x/main.tf", root)
        .file("other.tfvars", "host = \"from-file\"\n");
    for (flags, host) in [
        ("", "from-environment"),
        ("--var-file other.tfvars --var host=from-flag", "from-flag"),
        ("--var host=from-flag --var-file other.tfvars", "from-file"),
    ] {
        let mut check = sandbox.command(&format!("check examples/x --allow-read . --format json {flags}"));
        sandbox.finish(check.env("TF_VAR_host", "from-environment")).says(&format!("{host}.example.com:443"));
    }
    sandbox.run("check examples/x").says("--allow-read");
}

#[test]
fn check_says_why_it_passed_over_a_file() {
    for (text, why) in
        [("a: [\n", "invalid YAML"), ("apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: cluster\n", "no kind `cluster`")]
    {
        Sandbox::new().file("a.yaml", text).run("check a.yaml").exits(0).says("unknown").says(why);
    }
}

#[test]
fn output_that_cannot_be_checked_is_compared_with_a_warning() {
    let sandbox = Sandbox::new().file("good/main.tf", "locals {}\n").file("bad/main.tf", "locals {\n");
    sandbox.run("diff good bad").exits(1).says("the new output cannot be checked: main.tf:");
    sandbox.run("diff bad good").exits(1).says("the old output cannot be checked: main.tf:");
}
