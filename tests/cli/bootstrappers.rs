//! `goldpath check` on k0sctl files, manifests and user-data. Each test breaks one of the suite's fixtures in a way that has happened.

use crate::support::{Run, Sandbox};

const K0S: &str = "k0s-three-sites";
const POD_DNS: &str = "pod-dns-second-coredns";
const BOOT_ORDER: &str = "boot-order-own-cni";

fn check_with(fixture: &str, file: &str, old: &str, new: &str) -> Run {
    let sandbox = Sandbox::with_output_of(fixture);
    sandbox.replace(file, old, new);
    sandbox.run("check out --facts facts.yaml")
}

#[test]
fn k0s_hosts_are_told_to_join_at_a_lan_address() {
    insta::assert_snapshot!(check_with(K0S, "out/k0sctl.yaml", "onlyBindToAddress: true", "port: 6443"));
}

#[test]
fn the_virtual_ip_as_api_address_is_found_without_facts() {
    let sandbox = Sandbox::with_output_of(K0S);
    sandbox.replace("out/k0sctl.yaml", "onlyBindToAddress: true", "address: 100.72.0.1");
    sandbox.run("check out").exits(1).says("error[forwarding-loop]").says("ip -json address");
}

#[test]
fn a_mistake_in_a_k0sctl_file_is_bad_input() {
    check_with(K0S, "out/k0sctl.yaml", "role: worker", "role: wroker").exits(2).says("k0sctl.yaml:19").says("`worker`");
}

#[test]
fn a_selector_does_not_match_a_masqueraded_pod() {
    insta::assert_snapshot!(check_with(
        POD_DNS,
        "out/lab.yaml",
        "ipBlock: {cidr: 10.64.0.0/16}",
        "namespaceSelector: {}"
    ));
}

#[test]
fn a_namespace_that_is_not_declared_is_missing_only_by_the_facts() {
    let sandbox = Sandbox::with_output_of(POD_DNS);
    sandbox.replace("out/guests.yaml", "{name: closed, namespace: guests}", "{name: closed, namespace: hosts}");
    sandbox.run("check out --facts facts.yaml").exits(1).says("error[missing-namespace]");
    sandbox.run("check out").exits(0).says("cannot tell whether the namespace hosts exists");
}

#[test]
fn a_template_beside_the_manifests_is_passed_over() {
    let sandbox = Sandbox::with_output_of(POD_DNS)
        .file("out/chart.yaml", "apiVersion: v1\nkind: Pod\n{{- include \"a\" . }}\nspec: {{ .b }}: c\n");
    sandbox.run("check out --facts facts.yaml").exits(0).says("looks like a template");
}

#[test]
fn a_cloud_config_without_its_first_line_is_not_passed_over_in_silence() {
    check_with(BOOT_ORDER, "out/third.yaml", "#cloud-config", "---").exits(0).says("cloud-init would ignore this file");
}

const REGISTRATION: &str = "until k8s kubectl get node \"$(hostname)\"; do sleep 2; done";

#[test]
fn a_sleep_leaves_the_joins_in_a_race() {
    insta::assert_snapshot!(check_with(BOOT_ORDER, "out/first.yaml", REGISTRATION, "sleep 30"));
}

#[test]
fn a_wait_for_ready_before_the_cni_never_ends() {
    insta::assert_snapshot!(check_with(BOOT_ORDER, "out/first.yaml", REGISTRATION, "k8s status --wait-ready"));
}

#[test]
fn a_token_on_the_line_of_a_finding_is_not_shown() {
    let sandbox = Sandbox::new()
        .file("out/a.sh", "#!/bin/sh\nkubeadm init\n")
        .file("out/b.sh", "#!/bin/sh\nkubeadm join a:6443 --token qwerty.0123456789abcdef\n");
    let run = sandbox.run("check out --verbose").exits(1).says("error[deadlock]");
    assert!(!run.stdout.contains("0123456789abcdef"), "{}", run.stdout);
}

#[test]
fn machines_in_terraform_are_checked_for_order_too() {
    let main = |join: &str| {
        format!(
            r##"
resource "aws_instance" "first" {{
  user_data = "#!/bin/sh -e\nkubeadm init\nuntil kubectl get node second; do sleep 1; done\npython3 -m http.server 81"
}}
resource "aws_instance" "second" {{
  user_data = "#!/bin/sh -e\nhostname second\nhost=${{aws_instance.first.private_ip}}\n{join}\nkubeadm join $host:6443"
}}"##
        )
    };
    let causes = |join: &str| {
        let report = Sandbox::new().file("main.tf", main(join)).run("check . --format json").json();
        let errors = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
        errors.map(|finding| finding["cause"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(causes("until curl $host:81; do sleep 1; done"), ["deadlock"]);
    assert_eq!(causes("until curl -k https://$host:6443; do sleep 1; done"), [""; 0]);
}

#[test]
fn a_sensitive_address_is_traced_but_not_shown() {
    let main = r##"
variable "mirror" { sensitive = true }
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "closed" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}
resource "aws_instance" "node" {
  subnet_id = aws_subnet.closed.id
  user_data = "#!/bin/sh\ncurl ${var.mirror}/install"
}"##;
    let sandbox = Sandbox::new().file("main.tf", main).file("terraform.tfvars", "mirror = \"https://Hush.example/k\"");
    for format in ["text --verbose", "json"] {
        let run = sandbox.run(&format!("check . --format {format}")).exits(1).says("********:443");
        assert!(!run.stdout.to_lowercase().contains("hush"), "{}", run.stdout);
    }
}
