//! JSON text as nodes with places. Unlike YAML, it may repeat a key, as Terraform's notation allows.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::document::{MapEntry, Node, NodeValue, Scalar};
use crate::source::{Diagnostic, Error, Result, Source, limits};

pub fn parse(source: &Source) -> Result<Node> {
    let text = source.text();
    // serde_json holds the text to the standard, and jsonc-parser gives the places.
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(|error| {
        let at = source.line(error.line()).start + error.column().saturating_sub(1);
        refuse(source, at, error.to_string().split(" at line ").next().unwrap_or_default())
    })?;
    if text.len() > limits::VALUES && count_values(text) > limits::VALUES {
        return Err(limits::too_many_values(source.path()).into());
    }
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    let parsed = parsed.map_err(|error| refuse(source, error.range().start, &error.kind().to_string()))?;
    node(source, parsed.value.ok_or_else(|| refuse(source, 0, "there is no value"))?, 0)
}

fn refuse(source: &Source, at: usize, problem: &str) -> Error {
    let problem = Diagnostic::error(format!("invalid JSON: {problem}")).at(&source.span(at..at + 1));
    problem.help("check the commas, quotes and brackets here").into()
}

/// Counts without building anything, so that a huge list is refused before it takes any memory.
fn count_values(text: &str) -> usize {
    use jsonc_parser::tokens::Token::{CloseBrace, CloseBracket, Colon, Comma};
    let mut scanner = jsonc_parser::Scanner::new(text, &jsonc_parser::ScannerOptions::default());
    let tokens = std::iter::from_fn(|| scanner.scan().ok()?);
    tokens.filter(|token| !matches!(token, CloseBrace | CloseBracket | Colon | Comma)).take(limits::VALUES + 1).count()
}

fn node(source: &Source, parsed: ast::Value<'_>, depth: usize) -> Result<Node> {
    let span = source.span(parsed.start()..parsed.end());
    if depth > limits::NESTING {
        let problem = format!("JSON is nested deeper than the limit of {} levels", limits::NESTING);
        return Err(Diagnostic::error(problem).at(&span.slice(0..1)).into());
    }
    let entry = |property: ast::ObjectProp<'_>| {
        let key_span = source.span(property.name.start()..property.name.end());
        Ok(MapEntry {
            key: property.name.into_string().into(),
            key_span,
            node: node(source, property.value, depth + 1)?,
        })
    };
    let value = match parsed {
        ast::Value::Array(list) => {
            NodeValue::List(list.elements.into_iter().map(|item| node(source, item, depth + 1)).collect::<Result<_>>()?)
        }
        ast::Value::Object(map) => NodeValue::Map(map.properties.into_iter().map(entry).collect::<Result<_>>()?),
        ast::Value::StringLit(text) => NodeValue::Scalar(Scalar { text: text.value.into(), quoted: true }),
        _ => NodeValue::Scalar(Scalar { text: span.text().into(), quoted: false }),
    };
    Ok(Node { value, span })
}
