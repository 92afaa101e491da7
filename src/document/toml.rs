//! TOML as the same [`Node`]s that YAML gives, so that both get the same errors, places and suggestions.

use itertools::Itertools;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MapEntry, Node, NodeValue, Scalar};
use crate::source::{Diagnostic, Result, Source};

pub fn parse(source: &Source) -> Result<Node> {
    let table = DeTable::parse(source.text()).map_err(|error| {
        Diagnostic::error(format!("invalid TOML: {}", error.message()))
            .at(&source.span(error.span().unwrap_or(0..0)))
            .help(advice(error.message()))
    })?;
    Ok(Node { value: map(source, table.get_ref()), span: source.whole() })
}

/// The parser gives its errors no kind, so their words are all there is to go by.
fn advice(message: &str) -> &'static str {
    if message.contains("duplicate") {
        "keep one of them; a table that may repeat has double brackets, as `[[accept]]` does"
    } else if message.contains("escape") {
        "put a pattern or a path with backslashes in single quotes"
    } else {
        "write `key = value`, with text in quotes, and close each bracket"
    }
}

fn map(source: &Source, table: &DeTable<'_>) -> NodeValue {
    let entries = table.iter().map(|(key, value)| MapEntry {
        key: key.get_ref().as_ref().into(),
        key_span: source.span(key.span()),
        node: node(source, value),
    });
    NodeValue::Map(entries.sorted_by_key(|entry| entry.key_span.range().start).collect())
}

/// The parser bounds the depth.
fn node(source: &Source, written: &Spanned<DeValue<'_>>) -> Node {
    let span = source.span(written.span());
    let value = match written.get_ref() {
        DeValue::Table(table) => map(source, table),
        DeValue::Array(items) => NodeValue::List(items.iter().map(|item| node(source, item)).collect()),
        DeValue::String(text) => NodeValue::Scalar(Scalar { text: text.as_ref().into(), quoted: true }),
        _ => NodeValue::Scalar(Scalar { text: span.text().replace('_', "").into(), quoted: false }),
    };
    Node { value, span }
}
