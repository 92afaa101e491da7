//! `goldpath check` on hand-written Terraform: inputs, modules, secrets and refusals.

use insta::assert_snapshot;

use crate::support::Sandbox;

const MAIN: &str = r##"variable "open_ports" { type = set(number) }

variable "token" {
  default   = "hush-by-default"
  sensitive = true
}

module "network" {
  source = "../network"
  ports  = var.open_ports
}

resource "aws_instance" "server" {
  subnet_id              = module.network.subnet.id
  vpc_security_group_ids = [module.network.group]
  user_data              = "#!/bin/sh\nk3s server"
}

resource "aws_instance" "agent" {
  for_each               = toset(["a", "b"])
  subnet_id              = module.network.subnet.id
  vpc_security_group_ids = [module.network.group]
  user_data              = templatefile("agent.sh", { server = aws_instance.server, token = var.token })
}
"##;

const NETWORK: &str = r#"variable "ports" {}

resource "aws_vpc" "this" { cidr_block = "10.0.0.0/16" }

resource "aws_subnet" "this" {
  vpc_id     = aws_vpc.this.id
  cidr_block = cidrsubnet(aws_vpc.this.cidr_block, 8, 1)
}

resource "aws_security_group" "nodes" {
  vpc_id = aws_vpc.this.id
  egress = [{ protocol = -1, from_port = 0, to_port = 0, cidr_blocks = ["0.0.0.0/0"] }]

  dynamic "ingress" {
    for_each = var.ports
    content {
      protocol  = "tcp"
      from_port = ingress.value
      to_port   = ingress.value
      self      = true
    }
  }
}

output "subnet" { value = aws_subnet.this }
output "group" { value = aws_security_group.nodes.id }
"#;

const AGENT: &str = "#!/bin/sh\nk3s agent --server https://${server.private_ip}:6443 --node-label ${token}\n";
const CHECK: &str = "check live --allow-read network";

fn project() -> Sandbox {
    Sandbox::new().file("live/main.tf", MAIN).file("live/agent.sh", AGENT).file("network/main.tf", NETWORK)
}

#[test]
fn a_fault_names_instances_by_address_and_points_into_the_template() {
    let project = project().file("live/terraform.tfvars", "open_ports = [22]\n");
    let report = project.run(&format!("{CHECK} --format json")).exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["sources"], serde_json::json!([r#"aws_instance.agent["a"]"#, r#"aws_instance.agent["b"]"#]));
    assert_eq!((finding["cause"].as_str(), finding["line"].as_u64()), (Some("security-group"), Some(2)));
    assert!(finding["file"].as_str().unwrap().ends_with("agent.sh"), "{finding}");
    project.run(CHECK).says("module.network.aws_security_group.nodes");
}

#[test]
fn an_unset_variable_is_named_and_each_way_of_setting_it_settles_the_verdict() {
    let project = project().file("open.tfvars", "open_ports = [6443]\n");
    project.run(CHECK).exits(0).says("`var.open_ports` has no value").says("--var open_ports=VALUE");
    let strict = format!("{CHECK} --strict");
    project.run(&strict).exits(1);
    project.run(&format!("{strict} --var open_ports=[6443]")).exits(0);
    project.run(&format!("{strict} --var-file open.tfvars")).exits(0);
    project.run(&format!("{strict} --var-file open.tfvars --var open_ports=[]")).exits(1).says("security-group");
    project.finish(project.command(&strict).env("TF_VAR_open_ports", "[6443]")).exits(0);
}

#[test]
fn a_module_outside_the_checked_folder_is_read_only_when_allowed() {
    project()
        .run("check live --var open_ports=[]")
        .exits(0)
        .says("`module.network` cannot be read")
        .says("--allow-read");
}

#[test]
fn no_format_shows_a_sensitive_value() {
    // On one line, so that an excerpt of the server's address would show the token beside it.
    let tfvars = r#"{"open_ports": [22], "token": "hush-from-file", "url": "https://10.0.1.9:6443"}"#;
    let project = project().file("live/terraform.tfvars.json", tfvars).file("live/url.tf", "variable \"url\" {}");
    project.replace("live/main.tf", "k3s server", "k3s server --server ${var.url} --node-label ${var.token}");
    project.run(CHECK).says("terraform.tfvars.json:1");
    for format in ["text", "json", "junit", "sarif", "github", "markdown", "html"] {
        let run = project.run(&format!("{CHECK} --verbose --format {format}")).exits(1);
        assert!(!run.stdout.contains("hush") && !run.stderr.contains("hush"), "{run}");
    }
}

#[test]
fn what_cannot_be_evaluated_ends_the_run_with_its_place() {
    let refusal = |main: &str| Sandbox::new().file("main.tf", main).run("check .").exits(2).stderr;
    assert_snapshot!("cycle", refusal("locals {\n  size = length(local.all)\n  all  = range(local.size)\n}\n"));
    assert_snapshot!("runaway", refusal("resource \"aws_instance\" \"node\" {\n  count = pow(2, 32)\n}\n"));
    assert_snapshot!("wrong_type", refusal("variable \"size\" {\n  type    = number\n  default = \"big\"\n}\n"));
}
