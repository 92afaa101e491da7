//! Root modules that are joined by their state, and roots that Terraform would refuse.

use crate::support::Sandbox;

const NETWORK: &str = r#"
provider "aws" { region = "us-east-1" }
resource "aws_vpc" "it" { cidr_block = "10.4.0.0/16" }
resource "aws_internet_gateway" "it" { vpc_id = aws_vpc.it.id }
resource "aws_subnet" "it" {
  vpc_id                  = aws_vpc.it.id
  cidr_block              = trimspace(file("range.txt"))
  map_public_ip_on_launch = true
}
resource "aws_route" "out" {
  count                  = terraform.workspace == "sealed" ? 0 : 1
  route_table_id         = aws_vpc.it.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.it.id
}
output "subnet" { value = aws_subnet.it.id }
"#;

const MACHINE: &str = r##"
provider "aws" { region = "us-east-1" }
resource "aws_instance" "it" {
  ami           = "ami-0abc"
  instance_type = "t3.micro"
  subnet_id     = data.terraform_remote_state.other.outputs.subnet
  user_data     = "#!/bin/sh\nset -e\ncurl -fsS https://example.com/site.tgz -o /tmp/site.tgz\n"
}
"##;

fn reading(settings: &str) -> String {
    format!("data \"terraform_remote_state\" \"other\" {{\n{settings}\n}}\n")
}

fn local_state(folder: &str) -> String {
    reading(&format!("backend = \"local\"\nconfig = {{ path = \"../{folder}/terraform.tfstate\" }}"))
}

fn roots(backend: &str, state: &str) -> Sandbox {
    let network = format!("terraform {{\n{backend}\n}}{NETWORK}");
    let sandbox = Sandbox::new().file("net/main.tf", network).file("net/range.txt", "10.4.1.0/24\n");
    sandbox.file("app/main.tf", MACHINE).file("app/state.tf", state)
}

fn verdict(sandbox: &Sandbox) -> String {
    sandbox.run("check . --format json").json()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_remote_state_is_answered_only_by_the_root_with_its_backend() {
    let s3 = "backend \"s3\" {\nbucket = \"b\"\nkey = \"net\"\n}";
    let in_s3 =
        |more: &str| reading(&format!("backend = \"s3\"\nconfig = {{ bucket = \"b\", key = \"net\" }}\n{more}"));
    let cloud = "cloud {\norganization = \"o\"\nworkspaces { name = \"net\" }\n}";
    let in_cloud = "backend = \"remote\"\nconfig = { organization = \"o\", workspaces = { name = \"net\" } }";
    for (backend, state, wanted) in [
        ("", local_state("net"), "clean"),
        ("", local_state("elsewhere"), "unknown"),
        (s3, local_state("net"), "unknown"),
        (s3, in_s3(""), "clean"),
        (s3, in_s3("workspace = \"sealed\""), "fault"),
        (s3, in_s3("").replace("\"b\"", "\"c\""), "unknown"),
        ("backend \"s3\" { key = \"net\" }", in_s3(""), "unknown"),
        ("backend \"gcs\" { bucket = \"b\" }", reading("backend = \"gcs\"\nconfig = { bucket = \"b\" }"), "clean"),
        (cloud, reading(in_cloud), "clean"),
    ] {
        assert_eq!(verdict(&roots(backend, &state)), wanted, "{backend}\n{state}");
    }
}

#[test]
fn roots_are_joined_through_others_and_a_cycle_is_named() {
    let relay = local_state("net") + "output \"subnet\" { value = data.terraform_remote_state.other.outputs.subnet }\n";
    let sandbox = roots("", &local_state("relay")).file("relay/main.tf", relay);
    assert_eq!(verdict(&sandbox), "clean");
    sandbox.write("net/state.tf", local_state("app"));
    assert_eq!(verdict(&sandbox), "unknown");
    sandbox.run("check .").says("in a cycle: app -> relay -> net -> app");
}

#[test]
fn joined_roots_each_get_their_own_module_of_one_path() {
    let call = "module \"net\" { source = \"./modules/net\" }\n";
    let sandbox = Sandbox::new()
        .file("net/main.tf", format!("{call}output \"subnet\" {{ value = module.net.subnet }}\n"))
        .file("net/modules/net/main.tf", NETWORK)
        .file("net/range.txt", "10.4.1.0/24\n")
        .file("app/main.tf", format!("{call}{MACHINE}{}", local_state("net")))
        .file("app/modules/net/main.tf", NETWORK.replace("? 0 : 1", "? 0 : 0"))
        .file("app/range.txt", "10.4.1.0/24\n");
    assert_eq!(verdict(&sandbox), "clean");
    sandbox.replace("app/main.tf", "data.terraform_remote_state.other.outputs.subnet", "module.net.subnet");
    assert_eq!(verdict(&sandbox), "fault");
}

#[test]
fn a_missing_output_is_named_with_those_that_there_are() {
    let sandbox = roots("", &local_state("net"));
    sandbox.replace("net/main.tf", "output \"subnet\"", "output \"subnet_id\"");
    sandbox.run("check . --strict").exits(1).says("in net has no output `subnet`; it has `subnet_id`");
}

#[test]
fn a_root_that_terraform_would_refuse_is_not_clean() {
    let validated =
        "variable \"a\" {\ndefault = 0\nvalidation {\ncondition = var.a > 0\nerror_message = \"Too few.\"\n}\n}";
    for (text, said) in [
        ("output \"a\" { value = var.none }", "`var.none` is not declared"),
        (validated, "Too few."),
        ("output \"a\" { value = sensitive(1) }", "holds a sensitive value"),
        ("resource \"terraform_data\" \"a\" { for_each = [\"b\"] }", "this is a list"),
        ("output \"a\" {\nvalue = 1\nsensitve = true\n}", "did you mean `sensitive`?"),
    ] {
        let sandbox = roots("", &local_state("net")).file("app/more.tf", text);
        assert_eq!(verdict(&sandbox), "unknown");
        sandbox.run("check .").says(said);
    }
}

#[test]
fn an_output_may_hold_what_nonsensitive_has_unmarked() {
    let text = "resource \"random_password\" \"p\" { length = 9 }\noutput \"a\" { value = (random_password.p.result) }";
    let sandbox = roots("", &local_state("net")).file("app/more.tf", text);
    assert_eq!(verdict(&sandbox), "unknown");
    sandbox.replace("app/more.tf", "= (", "= nonsensitive(");
    assert_eq!(verdict(&sandbox), "clean");
}

#[test]
fn a_root_is_checked_in_its_workspace_and_without_what_is_not_enabled() {
    let machine = MACHINE.replace("data.terraform_remote_state.other.outputs.subnet", "aws_subnet.it.id");
    let machine = machine.replace(r#"provider "aws" { region = "us-east-1" }"#, "");
    let sandbox = Sandbox::new().file("main.tf", format!("{NETWORK}{machine}")).file("range.txt", "10.4.1.0/24\n");
    assert_eq!(verdict(&sandbox), "clean");
    sandbox.finish(sandbox.command("check .").env("TF_WORKSPACE", "sealed")).exits(1).says("no-route");
    let count = r#"count                  = terraform.workspace == "sealed" ? 0 : 1"#;
    sandbox.replace("main.tf", count, "lifecycle { enabled = false }");
    assert_eq!(verdict(&sandbox), "fault");
}

#[test]
fn a_count_that_waits_for_an_id_is_not_clean() {
    let counted = "resource \"terraform_data\" \"a\" { count = length(aws_instance.it.id) }";
    let machine = MACHINE.replace("data.terraform_remote_state.other.outputs.subnet", "aws_subnet.it.id");
    let machine = machine.replace(r#"provider "aws" { region = "us-east-1" }"#, counted);
    let sandbox = Sandbox::new().file("main.tf", format!("{NETWORK}{machine}")).file("range.txt", "10.4.1.0/24\n");
    sandbox.run("check . --strict").exits(1).says("the instances depend on `aws_instance.it.id`");
}
