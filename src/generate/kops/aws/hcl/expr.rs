//! Terraform expressions and resource addresses. All of a user's text enters the output here.

use std::fmt::{self, Write};

use crate::source::{ByteSet, all_bytes};

/// The source text of one expression. Only [`HclExpr::code`] takes text as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HclExpr(String);

impl HclExpr {
    /// Terraform code, which must hold none of a user's text.
    pub fn code(code: impl Into<String>) -> Self {
        Self(code.into())
    }

    /// A list, in the order given.
    pub fn list<T: Into<HclExpr>>(items: impl IntoIterator<Item = T>) -> Self {
        let mut list = String::from("[");
        for item in items {
            if list.len() > 1 {
                list.push_str(", ");
            }
            list.push_str(&item.into().0);
        }
        list.push(']');
        Self(list)
    }

    /// A call of `function` on the path of a file in the module.
    pub(super) fn read_file(function: &str, path: &str) -> Self {
        let mut call = format!("{function}(\"${{path.module}}/");
        push_escaped(&mut call, path);
        call.push_str("\")");
        Self(call)
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for HclExpr {
    fn from(text: &str) -> Self {
        let mut quoted = String::with_capacity(text.len() + 2);
        push_quoted(&mut quoted, text);
        Self(quoted)
    }
}

impl From<&String> for HclExpr {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&HclExpr> for HclExpr {
    fn from(expr: &HclExpr) -> Self {
        expr.clone()
    }
}

macro_rules! from_scalar {
    ($($scalar:ty),*) => {$(
        impl From<$scalar> for HclExpr {
            fn from(value: $scalar) -> Self {
                Self(value.to_string())
            }
        }
    )*};
}
from_scalar!(bool, u16, i32, i64);

/// Appends `text` as a string literal that evaluates to exactly `text`.
pub(super) fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    push_escaped(out, text);
    out.push('"');
}

fn push_escaped(out: &mut String, text: &str) {
    if all_bytes(text, |byte| !matches!(byte, ..b' ' | b'"' | b'\\' | b'{' | 0x7f)) {
        out.push_str(text);
        return;
    }
    for (at, c) in text.char_indices() {
        match (c, &text.as_bytes()[..at]) {
            ('"' | '\\', _) => out.extend(['\\', c]),
            ('\n', _) => out.push_str("\\n"),
            // `${` and `%{` open templates, and doubling the sign stops that. Parsers disagree on three signs in a
            // row, but not on an escaped brace.
            ('{', [.., b'$' | b'%', b'$' | b'%']) => out.push_str("\\u007b"),
            ('{', [.., sign @ (b'$' | b'%')]) => out.extend([char::from(*sign), c]),
            _ if c.is_ascii_control() => {
                let _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
}

/// Makes a Terraform identifier of any name.
pub fn identifier(name: &str) -> String {
    let mut label = String::with_capacity(name.len() + 8);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        label.push_str("prefix_");
    }
    const KEPT: ByteSet = ByteSet::ALPHANUMERIC.with(b"_-");
    let mut rest = name.chars();
    loop {
        let (kept, after) = rest.as_str().split_at(KEPT.leading(rest.as_str()));
        label.push_str(kept);
        rest = after.chars();
        match rest.next() {
            Some('.') => label.push('-'),
            Some('/') => label.push_str("--"),
            Some(_) => label.push('_'),
            None => break,
        }
    }
    label
}

/// A resource's type and label, ordered as the blocks are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockName {
    pub(super) kind: &'static str,
    pub(super) label: String,
}

impl BlockName {
    pub fn new(kind: &'static str, name: &str) -> Self {
        Self { kind, label: identifier(name) }
    }

    /// A reference to one of the resource's attributes.
    pub fn get(&self, attribute: &str) -> HclExpr {
        HclExpr([self.kind, &self.label, attribute].join("."))
    }

    /// A reference to the resource's ID.
    pub fn id(&self) -> HclExpr {
        self.get("id")
    }
}

impl fmt::Display for BlockName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.kind, self.label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_identifiers() {
        for (name, label) in [
            ("nodes.a.example.com", "nodes-a-example-com"),
            ("route-::/0", "route-__--0"),
            ("7.example.com", "prefix_7-example-com"),
            ("a\" {\n}é", "a______"),
            ("", "prefix_"),
        ] {
            assert_eq!(identifier(name), label);
        }
    }

    #[test]
    fn text_cannot_end_its_string_or_open_a_template() {
        for (text, literal) in [
            ("R&D {42} é", r#""R&D {42} é""#),
            ("a\"\\\n\t", r#""a\"\\\n\u0009""#),
            ("${a} %{if} $${b}", r#""$${a} %%{if} $$\u007bb}""#),
        ] {
            assert_eq!(HclExpr::from(text).as_str(), literal);
        }
    }
}
