//! IAM policy documents as JSON, in the forms that kOps writes and reads.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const VERSION: &str = "2012-10-17";

/// One string or a list. IAM treats them alike, but the files differ.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum StringOrList {
    One(String),
    List(BTreeSet<String>),
}

impl StringOrList {
    /// A bare string where one is enough.
    pub fn shortest(mut values: BTreeSet<String>) -> Self {
        match (values.pop_first(), values.is_empty()) {
            (Some(only), true) => Self::One(only),
            (first, _) => {
                values.extend(first);
                Self::List(values)
            }
        }
    }

    fn is_absent(strings: &Option<Self>) -> bool {
        strings.as_ref().is_none_or(|s| matches!(s, Self::List(list) if list.is_empty()))
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Statement {
    #[serde(skip_serializing_if = "StringOrList::is_absent")]
    pub action: Option<StringOrList>,
    /// By operator, then by key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub condition: BTreeMap<String, Map<String, Value>>,
    pub effect: StatementEffect,
    #[serde(skip_serializing_if = "Principal::is_empty")]
    pub principal: Principal,
    #[serde(skip_serializing_if = "StringOrList::is_absent")]
    pub resource: Option<StringOrList>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub enum StatementEffect {
    #[default]
    Allow,
    Deny,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Principal {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub federated: Option<String>,
    #[serde(skip_serializing_if = "StringOrList::is_absent")]
    pub service: Option<StringOrList>,
}

impl Principal {
    fn is_empty(&self) -> bool {
        self.federated.is_none() && StringOrList::is_absent(&self.service)
    }
}

/// The text of a policy file.
pub fn to_json(statements: &[Statement]) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "PascalCase")]
    struct Document<'a> {
        statement: &'a [Statement],
        version: &'a str,
    }
    let document = Document { statement: statements, version: VERSION };
    // Every key is a string, so this cannot fail.
    serde_json::to_string_pretty(&document).unwrap_or_default() + "\n"
}

/// The text of a trust policy for one of AWS's services, which kOps lays out unlike its other policies.
pub fn trust_service(principal: &str) -> String {
    format!(
        r#"{{
  "Version": "{VERSION}",
  "Statement": [
    {{
      "Effect": "Allow",
      "Principal": {{ "Service": "{principal}"}},
      "Action": "sts:AssumeRole"
    }}
  ]
}}
"#
    )
}

/// A user's list of statements, as kOps understands it.
#[derive(Debug, Default)]
pub struct UserStatements {
    pub statements: Vec<Statement>,
    /// Keys that kOps drops, such as `Sid` and `NotAction`.
    pub dropped: BTreeSet<String>,
}

/// Reads a JSON list of statements. The error says what is wrong with it.
pub fn parse(json: &str) -> Result<UserStatements, String> {
    let objects: Vec<Map<String, Value>> = serde_json::from_str(json).map_err(|e| e.to_string())?;
    let mut parsed = UserStatements::default();
    for (index, mut object) in objects.into_iter().enumerate() {
        let statement = take_statement(&mut object, &mut parsed.dropped)
            .map_err(|problem| format!("statement {}: {problem}", index + 1))?;
        parsed.statements.push(statement);
    }
    Ok(parsed)
}

fn take_statement(object: &mut Map<String, Value>, dropped: &mut BTreeSet<String>) -> Result<Statement, String> {
    let mut principal: Map<String, Value> = take(object, "Principal")?.unwrap_or_default();
    let statement = Statement {
        action: take(object, "Action")?,
        condition: take(object, "Condition")?.unwrap_or_default(),
        effect: take(object, "Effect")?.ok_or("`Effect` is missing")?,
        principal: Principal {
            federated: take(&mut principal, "Federated")?,
            service: take(&mut principal, "Service")?,
        },
        resource: take(object, "Resource")?,
    };
    dropped.extend(object.keys().cloned());
    dropped.extend(principal.keys().map(|key| format!("Principal.{key}")));
    Ok(statement)
}

/// Removes and reads `key`, whatever its case.
fn take<T: DeserializeOwned>(object: &mut Map<String, Value>, key: &str) -> Result<Option<T>, String> {
    let written = object.keys().find(|written| written.eq_ignore_ascii_case(key)).cloned();
    let value = written.and_then(|written| object.remove(&written)).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| format!("`{key}`: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn statements_are_normalised_and_dropped_keys_are_named() {
        let parsed = parse(
            r#"[{"Sid": "a", "effect": "Deny", "Action": ["s3:b", "s3:a", "s3:b"], "Resource": ["*"]},
                {"Effect": "Allow", "Action": "s3:c", "Resource": [], "Principal": {"AWS": "*"}}]"#,
        )
        .unwrap();
        assert_eq!(
            json!(parsed.statements),
            json!([
                {"Action": ["s3:a", "s3:b"], "Effect": "Deny", "Resource": ["*"]},
                {"Action": "s3:c", "Effect": "Allow"},
            ])
        );
        assert_eq!(Vec::from_iter(parsed.dropped), ["Principal.AWS", "Sid"]);
    }

    #[test]
    fn mistakes_are_explained() {
        for (json, problem) in [
            (r#"{"Statement": []}"#, "expected a sequence"),
            (r#"[{"Action": "s3:a"}]"#, "statement 1: `Effect` is missing"),
            (r#"[{"Effect": "Permit"}]"#, "expected `Allow` or `Deny`"),
            (r#"[{"Effect": "Allow", "Action": 3}]"#, "a string or a list of strings"),
        ] {
            let error = parse(json).unwrap_err();
            assert!(error.contains(problem), "{error}");
        }
    }
}
