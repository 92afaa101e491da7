//! `eval`, and Terraform modules as fixtures.

use serde_json::json;

use crate::support::Sandbox;

const NETWORK: &str = r#"
variable "cidr" {
  default = "10.0.0.0/16"
  validation {
    condition     = can(cidrhost(var.cidr, 0))
    error_message = "Give a range."
  }
}
locals { bits = 8 }
resource "aws_vpc" "main" { cidr_block = var.cidr }
resource "aws_subnet" "a" {
  count      = 2
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(var.cidr, local.bits, count.index + 1)
}
output "vpc" { value = aws_vpc.main.id }
"#;

const SERVICE: &str = r##"
variable "token" {
  default   = "open-sesame"
  sensitive = true
}
variable "size" {}
provider "aws" {
  region     = "cn-north-1"
  secret_key = "a-provider-credential"
}
data "aws_partition" "here" {}
data "aws_ami" "base" { most_recent = true }
data "aws_iam_policy_document" "read" {
  statement {
    actions   = ["s3:GetObject", "s3:ListBucket"]
    resources = ["arn:${data.aws_partition.here.partition}:s3:::b/&{aws:username}", aws_s3_bucket.logs["a"].arn]
  }
}
resource "aws_s3_bucket" "logs" { for_each = toset(["a"]) }
resource "aws_iam_policy" "read" { policy = data.aws_iam_policy_document.read.json }
resource "aws_db_instance" "db" {
  count    = var.size
  password = "written-in-clear"
}
resource "aws_launch_template" "web" {
  image_id    = data.aws_ami.base.id
  name        = substr(aws_iam_policy.read.id, 0, 8)
  description = null
  user_data   = base64encode("#!/bin/sh\n\tjoin ${var.token} ${aws_iam_policy.read.arn}\n")
}
output "token" {
  value     = "${aws_iam_policy.read.id}:written-beside-it"
  sensitive = true
}
"##;

fn suite() -> Sandbox {
    let sandbox = Sandbox::new().file("network/main.tf", NETWORK);
    sandbox.run("init --module network").exits(0).says("fixtures/defaults/");
    sandbox
}

#[test]
fn eval_unfolds_what_is_encoded_and_hides_what_is_sensitive() {
    insta::assert_snapshot!(Sandbox::new().file("m/main.tf", SERVICE).run("eval m").exits(0).stdout);
}

#[test]
fn facts_and_variables_close_what_is_open() {
    let facts = "terraform:\n  values:\n    data.aws_ami.base: {id: ami-1}\n    data.aws_ami.bsae: {id: ami-2}\n";
    let sandbox = Sandbox::new().file("m/main.tf", SERVICE).file("facts.yaml", facts);
    let run = sandbox.run("eval m --var size=0 --facts facts.yaml --format json").exits(0);
    let printed = run.says("did you mean `data.aws_ami.base`?").json();
    assert_eq!(printed["open"], json!({}));
    assert_eq!(printed["resources"][1]["address"], "aws_launch_template.web");
    assert_eq!(printed["resources"][1]["values"]["image_id"], "ami-1");
    sandbox.run("eval .").exits(2).says("there is no Terraform module in .");
}

#[test]
fn a_refactoring_changes_no_golden_and_a_new_value_reads_as_a_plan() {
    let sandbox = suite();
    sandbox.write("network/main.tf", NETWORK.replace("locals { bits = 8 }", "").replace("local.bits", "local.width"));
    sandbox.write("network/locals.tf", "locals { width = 2 * 4 }");
    sandbox.write("network/terraform.tfvars", "cidr = \"10.9.0.0/16\"");
    sandbox.run("test --strict").exits(0);

    sandbox.replace("network/locals.tf", "2 * 4", "4");
    sandbox.run("test").exits(1).says("aws_subnet.a[1].cidr_block").says("0 to add, 2 to change, 0 to destroy");
}

#[test]
fn a_rename_is_shown_with_the_block_that_saves_it() {
    let sandbox = suite();
    sandbox.replace("network/main.tf", "\"a\"", "\"private\"");
    insta::assert_snapshot!(sandbox.run("test").exits(1).stdout);
    sandbox.write("network/moved.tf", "moved {\n  from = aws_subnet.a\n  to   = aws_subnet.private\n}\n");
    let report = sandbox.run("test --format json").exits(1).json();
    assert_eq!(report["cases"][0]["plan"], json!({"add": 0, "change": 0, "destroy": 0, "moved": 2}));
    sandbox.run("update-golden").exits(0);
    sandbox.run("test").exits(0);
}

#[test]
fn what_terraform_would_refuse_is_an_error_that_can_be_expected() {
    let sandbox = suite().file("fixtures/bad/fixture.toml", "extends = \"defaults\"\n[set]\ncidr = \"none\"\n");
    sandbox.run("test bad").exits(2).says("Give a range.").says("network/main.tf:5").says("bad/fixture.toml:3");
    sandbox.replace("fixtures/bad/fixture.toml", "[set]", "expect-error = \"Give a range\"\n[set]");
    sandbox.run("test").exits(0);
    sandbox.replace("network/main.tf", "count.index + 1", "[1][count.index]");
    sandbox.run("update-golden defaults").exits(2).says("index 1 is past the end");
}

#[test]
fn a_fixture_may_be_a_root_module_and_its_findings_point_into_the_source() {
    let machine = "resource \"aws_instance\" \"node\" {\n  subnet_id = aws_subnet.a[0].id\n  \
        user_data = \"#!/bin/sh\\ncurl -sfL https://get.k3s.io | sh -\"\n}\n";
    let sandbox = Sandbox::new()
        .file("network/main.tf", NETWORK)
        .file("fixtures/root/main.tf", "module \"net\" { source = \"../../network\" }")
        .file("fixtures/more/fixture.toml", "extends = \"root\"")
        .file("fixtures/more/more.tf", "output \"vpc\" { value = module.net.vpc }");
    sandbox.run("update-golden").exits(0);
    assert!(sandbox.read("expected/more/evaluated.yaml").contains("vpc: ${module.net.aws_vpc.main.id}"));
    sandbox.write("network/node.tf", machine);
    sandbox.run("update-golden root").exits(1).says("module.net.aws_instance.node").says(" network/node.tf:3");
}

#[test]
fn a_change_names_the_flows_that_it_cuts() {
    let machine = r##"
resource "aws_internet_gateway" "out" { vpc_id = aws_vpc.main.id }
resource "aws_route" "out" {
  route_table_id         = aws_vpc.main.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.out.id
}
resource "aws_instance" "node" {
  subnet_id                   = aws_subnet.a[0].id
  associate_public_ip_address = true
  user_data                   = "#!/bin/sh\ncurl -sfL https://get.k3s.io | sh -"
}
"##;
    let sandbox = suite().file("network/node.tf", machine);
    sandbox.run("update-golden").exits(0);
    sandbox.replace("network/node.tf", "0.0.0.0/0", "192.0.2.0/24");
    sandbox.run("test").exits(1).says("cuts aws_instance.node -> get.k3s.io:443");
}

#[test]
fn a_misspelt_variable_is_named_where_it_is_set() {
    let sandbox = suite().file("fixtures/more/fixture.toml", "extends = \"defaults\"\n[set]\ncird = \"none\"\n");
    sandbox.run("update-golden more").exits(0).says("more/fixture.toml:3 sets `cird`");
}

#[test]
fn a_template_gives_one_golden_with_either_line_end() {
    let with = |script: &str| {
        let main = "output \"a\" { value = base64encode(templatefile(\"a.sh\", {})) }";
        Sandbox::new().file("main.tf", main).file("a.sh", script).run("eval").exits(0).stdout
    };
    assert_eq!(with("a\r\nb\r\n"), with("a\nb\n"));
}

#[test]
fn eval_names_the_flag_that_lets_a_file_be_read() {
    let sandbox = Sandbox::new().file("app/main.tf", "output \"a\" { value = file(\"../data/a\") }").file("data/a", "");
    sandbox.run("eval app").exits(0).says("--allow-read data");
}

#[test]
fn a_module_that_is_not_there_is_named_where_it_is_set() {
    let sandbox = suite();
    sandbox.replace("goldpath.toml", "\"network\"", "\"netwrok\"");
    sandbox.run("test").exits(2).says("there is no Terraform module in netwrok").says("goldpath.toml:");
    Sandbox::new().run("init --module nowhere").exits(2).says("nowhere");
}

fn with_download(source: &str, data_folder: &str) -> Sandbox {
    let record = json!({"Key": "net", "Source": "registry.terraform.io/acme/net/aws", "Version": "1.4.0",
        "Dir": format!("{data_folder}/modules/net")});
    Sandbox::new()
        .file("m/main.tf", format!("module \"net\" {{\n{source}\n}}"))
        .file(&format!("m/{data_folder}/modules/modules.json"), json!({"Modules": [record]}).to_string())
        .file(&format!("m/{data_folder}/modules/net/main.tf"), "resource \"t\" \"a\" { from = path.module }")
}

#[test]
fn a_download_is_read_only_while_it_fits_its_block() {
    let eval = |source| with_download(source, ".terraform").run("eval m").exits(0);
    eval("source = \"acme/net/aws\"\nversion = \"~> 1.2\"").says("module.net.t.a");
    eval("source = \"acme/net/aws\"\nversion = \"~> 2.0\"").says("a version that its `version` rules out");
    eval("source = \"other/net/aws\"").says("from another `source`");
}

#[test]
fn the_data_folder_may_be_anywhere_and_no_value_shows_where() {
    let sandbox = with_download("source = \"acme/net/aws\"", "../data");
    sandbox
        .finish(sandbox.command("eval m").env("TF_DATA_DIR", "../data"))
        .exits(0)
        .says("from: .terraform/modules/net");
}

#[test]
fn a_fixture_has_the_workspace_of_its_facts_and_never_the_developers() {
    let sandbox = Sandbox::new()
        .file("m/main.tf", "output \"w\" { value = terraform.workspace }")
        .file("m/.terraform/environment", "selected")
        .file("goldpath.toml", "[generator]\nmodule = \"m\"")
        .file("fixtures/a/fixture.toml", "")
        .file("fixtures/b/facts.yaml", "terraform: {workspace: stated}");
    let run = |arguments| sandbox.finish(sandbox.command(arguments).env("TF_WORKSPACE", "exported")).exits(0);
    run("eval m").says("w: exported");
    run("update-golden");
    assert!(sandbox.read("expected/a/evaluated.yaml").contains("w: default"));
    assert!(sandbox.read("expected/b/evaluated.yaml").contains("w: stated"));
}

#[cfg(unix)]
#[test]
fn a_link_may_lead_to_terraform_anywhere_in_the_work_tree_and_to_nothing_else() {
    let sandbox = Sandbox::new()
        .file(".git/HEAD", "")
        .file("shared/common.tf", "output \"a\" { value = \"shared\" }")
        .file("shared/credentials", "")
        .file("prod/main.tf", "");
    std::os::unix::fs::symlink("../shared/common.tf", sandbox.path("prod/common.tf")).unwrap();
    sandbox.run("eval prod").exits(0).says("a: shared");
    std::os::unix::fs::symlink("../shared/credentials", sandbox.path("prod/other.tf")).unwrap();
    sandbox.run("eval prod").exits(2).says("outside the checked folder");
}

#[test]
fn a_golden_of_the_older_form_is_upgraded_by_one_update() {
    let main =
        "resource \"aws_db_instance\" \"d\" {\n password = \"Made-up-1\"\n lifecycle { prevent_destroy = true }\n}";
    let older = "# Evaluated by goldpath. `${...}` is known only after apply, or is listed under `open`.\n\
        resources:\n  aws_db_instance.d:\n    password: '********'\n";
    let sandbox = Sandbox::new().file("fixtures/a/main.tf", main).file("expected/a/evaluated.yaml", older);
    sandbox.run("test").exits(1).says("the upgrade is one `goldpath update-golden`");
    sandbox.run("update-golden").exits(0);
    let after = sandbox.run("test").exits(0);
    assert!(!after.to_string().contains("upgrade"));

    sandbox.replace("fixtures/a/main.tf", "true", "false");
    sandbox.run("test").exits(1).says("danger: `prevent_destroy` no longer guards it");
}

#[test]
fn a_golden_is_the_same_in_every_checkout() {
    let sandbox = Sandbox::new()
        .file("main.tf", "locals { size = 1 }\noutput \"a\" { value = [local.size, basename(path.cwd)] }")
        .file(".gitignore", "override.tf\n")
        .file("goldpath.toml", "[generator]\nmodule = \".\"")
        .file("fixtures/a/fixture.toml", "");
    sandbox.finish(&mut sandbox.program("git", "init --quiet")).exits(0);
    sandbox.run("update-golden").exits(0);
    assert!(sandbox.read("expected/a/evaluated.yaml").contains("- checkout"));
    sandbox.write("override.tf", "locals { size = 2 }");
    sandbox.run("test").exits(0);
    sandbox.write("shared_override.tf", "locals { size = 3 }");
    sandbox.run("test").exits(1);
}
