//! Tests of what a boot's steps mean, and of the verdicts that follow.

mod dials;
mod hosts;
mod images;
mod properties;
mod steps;

use itertools::Itertools;

use crate::check::{self, Context, Traced, judge};
use crate::facts::Facts;
use crate::tree::Tree;

/// `open` has a way out, and `closed` has none. The group `shut` admits nothing.
const NETWORK: &str = r#"
provider "aws" { region = "eu-west-1" }
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_internet_gateway" "main" { vpc_id = aws_vpc.main.id }
resource "aws_subnet" "open" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  map_public_ip_on_launch = true
}
resource "aws_subnet" "closed" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.2.0/24"
}
resource "aws_route_table" "open" {
  vpc_id = aws_vpc.main.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}
resource "aws_route_table_association" "open" {
  subnet_id      = aws_subnet.open.id
  route_table_id = aws_route_table.open.id
}
resource "aws_security_group" "shut" {
  vpc_id = aws_vpc.main.id
  egress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
"#;

fn instance(name: &str, subnet: &str, script: &str) -> String {
    let user_data = format!("<<EOT\n#!/bin/bash\nset -e\n{script}\nEOT");
    format!(
        "resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.{subnet}.id\nuser_data = {user_data}\n}}\n"
    )
}

fn trace(files: &[(&str, &str)], facts: &Facts) -> Traced {
    let tree = Tree::from_iter(files.iter().map(|(path, text)| (*path, text.as_bytes().to_vec())));
    check::run(&tree, Context { facts, flow_rules: &[], variables: &Default::default() }).unwrap()
}

/// The severity and cause of each finding, such as `error no-route; unknown unknown`.
fn summary(traced: &Traced) -> String {
    let findings = judge(&traced.flows, &[]).findings;
    findings.iter().map(|finding| format!("{} {}", finding.severity, finding.cause)).unique().join("; ")
}
