//! One IAM role, and the policies that hang on it.

use super::document::{self, Statement};
use crate::generate::kops::aws::builder::ModuleBuilder;
use crate::generate::kops::aws::hcl::{HclBody, HclExpr, Tags};
use crate::generate::kops::aws::names;
use crate::source::{Diagnostic, Span};

const ROLE: &str = "aws_iam_role";
const POLICY: &str = "aws_iam_role_policy";
const LONGEST_NAME: usize = 64;
/// IAM does not count white space.
const LONGEST_POLICY: usize = 10_240;

/// `prefix.cluster`, cut to fit.
pub fn role_name(b: &ModuleBuilder, prefix: &str) -> String {
    names::fit(&b.qualify(prefix), LONGEST_NAME)
}

pub struct IamRole {
    pub name: String,
    pub reference: HclExpr,
}

impl IamRole {
    /// Adds a role that the policy `trust` lets someone assume, and outputs whose names start with `output`.
    pub fn new(b: &mut ModuleBuilder, name: &str, output: &str, trust: String, tags: &Tags) -> Self {
        let body = HclBody::new()
            .set("name", name)
            .set("assume_role_policy", b.module.file(ROLE, name, "policy", trust))
            .maybe("permissions_boundary", b.cluster.spec.text("iam.permissionsBoundary"));
        let role = b.add(ROLE, name, body.tags(tags));
        b.module.output(&format!("{output}_role_arn"), role.get("arn"));
        b.module.output(&format!("{output}_role_name"), role.get("name"));
        Self { name: name.into(), reference: role.get("name") }
    }

    /// Adds an inline policy, unless it would be empty. `span` is where the spec asks for it.
    pub fn allow(&self, b: &mut ModuleBuilder, name: &str, statements: &[Statement], span: &Span) {
        if statements.is_empty() {
            return;
        }
        let json = document::to_json(statements);
        let size = json.bytes().filter(|byte| !byte.is_ascii_whitespace()).count();
        if size > LONGEST_POLICY {
            b.report(
                Diagnostic::error(format!("IAM policy `{name}` has {size} bytes, and the limit is {LONGEST_POLICY}"))
                    .at(span)
                    .help("make a managed policy of some of it, and attach that by its ARN"),
            );
        }
        let file = b.module.file(POLICY, name, "policy", json);
        b.add(POLICY, name, HclBody::new().set("name", name).set("role", &self.reference).set("policy", file));
    }

    /// Attaches existing policies.
    pub fn attach(&self, b: &mut ModuleBuilder, name: &str, arns: &[&str]) {
        for arn in arns {
            let body = HclBody::new().set("role", &self.reference).set("policy_arn", *arn);
            b.add("aws_iam_role_policy_attachment", &format!("{name}-{}", names::fnv1a(arn)), body);
        }
    }
}

/// The statements that a user wrote as JSON, if any. Their problems are reported.
pub fn users_statements(b: &mut ModuleBuilder, json: Option<&str>, span: &Span) -> Vec<Statement> {
    let Some(json) = json.filter(|json| !json.is_empty()) else { return Vec::new() };
    let parsed = document::parse(json).unwrap_or_else(|problem| {
        b.report(Diagnostic::error(format!("cannot read this IAM policy: {problem}")).at(span).help(
            r#"write a JSON list of statements: [{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": "*"}]"#,
        ));
        document::UserStatements::default()
    });
    for key in parsed.dropped {
        b.report(
            Diagnostic::warning(format!("kOps drops `{key}` from the statements of this IAM policy"))
                .at(span)
                .help("remove it, or make the policy yourself and attach it by its ARN"),
        );
    }
    parsed.statements
}
