//! A statement's conditions. Only the keys that a question states are decided.

use super::{OpenName, Scopes};
use crate::logic::{Truth, Undecided, any, not};

pub const SOURCE_VPCE: &str = "aws:SourceVpce";
pub const SOURCE_VPC: &str = "aws:SourceVpc";

/// One key under one operator.
#[derive(Clone, Debug)]
pub struct ConditionTest {
    pub operator: String,
    pub key: String,
    pub values: Vec<OpenName>,
}

/// What is known of one key of a request.
#[derive(Clone, Debug)]
pub struct RequestKey {
    pub key: &'static str,
    /// `None` if the request does not have the key.
    pub value: Option<OpenName>,
}

impl ConditionTest {
    pub fn is_about(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    pub fn holds(&self, request: &[RequestKey]) -> Truth {
        let known = request.iter().find(|known| self.is_about(known.key)).ok_or(Undecided)?;
        let is_listed = |value: &OpenName| any(self.values.iter().map(|own| own.covers(value, Scopes::MayMatch)));
        let operator = self.operator.strip_suffix("IfExists").unwrap_or(&self.operator);
        let is_optional = operator != self.operator;
        // `StringEquals` takes a `*` as plain text.
        let has_wildcard = self.values.iter().any(|own| own.to_string().contains(['*', '?']));
        match (operator, &known.value) {
            ("Null", value) => is_listed(&value.is_none().to_string().as_str().into()),
            ("StringEquals" | "StringLike" | "Bool", None) => Ok(is_optional),
            ("StringNotEquals" | "StringNotLike", None) => Ok(true),
            ("StringEquals" | "StringNotEquals", Some(_)) if has_wildcard => Err(Undecided),
            ("StringEquals" | "StringLike" | "ArnEquals" | "ArnLike" | "Bool", Some(value)) => is_listed(value),
            ("StringNotEquals" | "StringNotLike" | "ArnNotEquals" | "ArnNotLike", Some(value)) => not(is_listed(value)),
            _ => Err(Undecided),
        }
    }
}
