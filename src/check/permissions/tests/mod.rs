//! Each case changes one healthy root module, and gives the findings that follow.

mod ecs;
mod eks;
mod policies;
mod scripts;

use itertools::Itertools;

use crate::check::{self, Context, Traced, judge};
use crate::facts::Facts;
use crate::terraform::Inputs;
use crate::tree::Tree;

/// One subnet with a NAT gateway, and the role `app`, which trusts EC2 and is allowed nothing.
const BASE: &str = r#"
provider "aws" { region = "eu-north-1" }
data "aws_caller_identity" "me" {}
variable "open" {}
resource "aws_vpc" "net" {
  cidr_block = "172.24.0.0/16"
  enable_dns_hostnames = true
}
resource "aws_subnet" "dmz" {
  vpc_id = aws_vpc.net.id
  cidr_block = "172.24.0.0/24"
}
resource "aws_subnet" "app" {
  vpc_id = aws_vpc.net.id
  cidr_block = "172.24.1.0/24"
}
resource "aws_internet_gateway" "out" { vpc_id = aws_vpc.net.id }
resource "aws_route_table" "dmz" {
  vpc_id = aws_vpc.net.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.out.id
  }
}
resource "aws_route_table_association" "dmz" {
  subnet_id = aws_subnet.dmz.id
  route_table_id = aws_route_table.dmz.id
}
resource "aws_eip" "out" {}
resource "aws_nat_gateway" "out" {
  subnet_id = aws_subnet.dmz.id
  allocation_id = aws_eip.out.id
}
resource "aws_route" "out" {
  route_table_id = aws_vpc.net.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id = aws_nat_gateway.out.id
}
resource "aws_iam_role" "app" {
  name = "shop-app"
  assume_role_policy = jsonencode({
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  #role
}
resource "aws_iam_instance_profile" "app" { role = aws_iam_role.app.name }
"#;

#[derive(Clone)]
struct Case {
    main: String,
    files: Vec<(&'static str, String)>,
}

fn root(blocks: &str) -> Case {
    Case { main: format!("{BASE}{blocks}\n"), files: Vec::new() }
}

/// Terraform for a policy with these statements.
fn policy(statements: &str) -> String {
    format!("jsonencode({{ Version = \"2012-10-17\", Statement = [{statements}] }})")
}

impl Case {
    #[track_caller]
    fn change(&self, old: &str, new: &str) -> Self {
        assert!(self.main.contains(old), "{old}");
        Self { main: self.main.replace(old, new), files: self.files.clone() }
    }

    /// Adds a line at a `#mark`.
    #[track_caller]
    fn set(&self, mark: &str, line: &str) -> Self {
        self.change(&format!("#{mark}\n"), &format!("{line}\n#{mark}\n"))
    }

    fn and(&self, blocks: &str) -> Self {
        Self { main: format!("{}{blocks}\n", self.main), files: self.files.clone() }
    }

    /// Adds a resource, whose lines are set apart by semicolons.
    fn with(&self, kind: &str, lines: &str) -> Self {
        let (kind, name) = kind.split_once('.').unwrap_or((kind, "it"));
        self.and(&format!("resource \"{kind}\" \"{name}\" {{\n{}\n}}", lines.replace("; ", "\n")))
    }

    fn file(&self, path: &'static str, text: &str) -> Self {
        Self { main: self.main.clone(), files: [self.files.clone(), vec![(path, text.to_owned())]].concat() }
    }

    /// Gives the role `app` these statements.
    fn stating(&self, statements: &str) -> Self {
        self.set("role", &format!("inline_policy {{ policy = {} }}", policy(statements)))
    }

    fn allowing(&self, action: &str, resource: &str) -> Self {
        self.stating(&format!(r#"{{ Effect = "Allow", Action = "{action}", Resource = "{resource}" }}"#))
    }

    fn attaching(&self, name: &str) -> Self {
        let kind = format!("aws_iam_role_policy_attachment.{name}");
        self.with(&kind, &format!(r#"role = aws_iam_role.app.name; policy_arn = "arn:aws:iam::aws:policy/{name}""#))
    }

    /// Sends S3 through a gateway endpoint with this policy.
    fn through_endpoint(&self, policy: &str) -> Self {
        let place = "vpc_id = aws_vpc.net.id; route_table_ids = [aws_vpc.net.main_route_table_id]";
        self.with(
            "aws_vpc_endpoint.s3",
            &format!(r#"{place}; service_name = "com.amazonaws.eu-north-1.s3"; policy = {policy}"#),
        )
    }

    fn trace(&self) -> Traced {
        let tree: Tree = self.files.iter().cloned().chain([("main.tf", self.main.clone())]).collect();
        check::run(&tree, Context { facts: &Facts::default(), flow_rules: &[], variables: &Inputs::default() }).unwrap()
    }

    fn notes(&self) -> String {
        self.trace().machines.iter().flat_map(|machine| &machine.notes).join("\n")
    }

    /// `expected` is each finding's severity and cause, and `words` must be somewhere in them.
    #[track_caller]
    fn gives(&self, expected: &str, words: &str) {
        let findings = judge(&self.trace().flows, &[]).findings;
        let said =
            findings.iter().map(|it| format!("{} | {} | {}", it.message, it.reasons.join(" | "), it.help)).join("\n");
        let found = findings.iter().map(|it| format!("{} {}", it.severity, it.cause)).unique().join(", ");
        assert_eq!(found, expected, "{said}\n{}", self.notes());
        assert!(said.contains(words), "{said}");
    }

    #[track_caller]
    fn is_denied(&self, words: &str) {
        self.gives("error permission", words);
    }

    /// Every permission was checked, and is there.
    #[track_caller]
    fn is_allowed(&self) {
        self.gives("", "");
        assert!(self.trace().flows.iter().any(|flow| flow.kind == check::NeedKind::Permission));
        assert!(!self.notes().contains("permissions not checked"), "{}", self.notes());
    }

    /// No verdict changes, and the machine's line says why.
    #[track_caller]
    fn is_unchecked(&self, words: &str) {
        self.gives("", "");
        let notes = self.notes();
        assert!(notes.contains("permissions not checked") && notes.contains(words), "{notes}");
    }
}
