//! A value on one line, in each notation that a fixture's files use.

use itertools::Itertools;

use super::{Node, NodeValue, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    Yaml,
    Json,
    Toml,
    Hcl,
}

impl Notation {
    /// `text` as a string literal.
    pub fn quote(self, text: &str) -> String {
        let escape = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            '\n' => r"\n".to_owned(),
            c if c.is_control() => format!("\\u{:04x}", u32::from(c)),
            c => c.to_string(),
        };
        let quoted = format!("\"{}\"", text.chars().map(escape).join(""));
        // In HCL, `${` and `%{` would open a template.
        if self == Self::Hcl { quoted.replace("${", r"$\u007b").replace("%{", r"%\u007b") } else { quoted }
    }

    fn key(self, key: &str) -> String {
        let is_word = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let word = Scalar { text: key.into(), quoted: false };
        let is_keyword = word.is_null() || word.as_bool().is_some() || key == "for";
        if is_word && !is_keyword && self != Self::Json { key.to_owned() } else { self.quote(key) }
    }

    fn scalar(self, scalar: &Scalar) -> String {
        let text = scalar.text.as_str();
        match scalar.as_strict_bool() {
            _ if scalar.quoted => self.quote(text),
            _ if scalar.is_null() => "null".to_owned(),
            Some(flag) => flag.to_string(),
            None if text.parse::<serde_json::Number>().is_ok() => text.to_owned(),
            None if self == Self::Yaml && !text.contains([',', '[', ']', '{', '}', ':', '\n']) => text.to_owned(),
            None => self.quote(text),
        }
    }
}

impl Node {
    pub fn inline(&self, notation: Notation) -> String {
        let between = if matches!(notation, Notation::Toml | Notation::Hcl) { " = " } else { ": " };
        match &self.value {
            NodeValue::Scalar(scalar) => notation.scalar(scalar),
            NodeValue::List(items) => format!("[{}]", items.iter().map(|item| item.inline(notation)).join(", ")),
            NodeValue::Map(entries) => {
                // TOML has no null.
                let entries = entries.iter().filter(|entry| notation != Notation::Toml || !entry.node.is_null());
                let mut pairs = entries.map(|it| notation.key(&it.key) + between + &it.node.inline(notation));
                format!("{{{}}}", pairs.join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Notation::*;
    use crate::source::{Base, Source};

    #[test]
    fn each_notation_keeps_types_and_text() {
        let source = Source::new(Base::Tree, "f", "{a: [x, '1', 1.30, 0644], 'no': ~, b.c: '${d}\"'}");
        let node = crate::document::single_document(&source.whole()).unwrap();
        for (notation, text) in [
            (Yaml, r#"{a: [x, "1", 1.30, 0644], "no": null, "b.c": "${d}\""}"#),
            (Json, r#"{"a": ["x", "1", 1.30, "0644"], "no": null, "b.c": "${d}\""}"#),
            (Toml, r#"{a = ["x", "1", 1.30, "0644"], "b.c" = "${d}\""}"#),
            (Hcl, r#"{a = ["x", "1", 1.30, "0644"], "no" = null, "b.c" = "$\u007bd}\""}"#),
        ] {
            assert_eq!(node.inline(notation), text);
        }
    }
}
