//! YAML and JSON, with Kubernetes objects and Terraform's JSON syntax told by name.

use itertools::Itertools;

use crate::diff::node::{DiffNode, DiffValue, LineOrigin, ScalarKind};
use crate::diff::path::PathStep;
use crate::document;
use crate::source::Source;

pub fn read(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    let documents = document::documents(&source.whole()).ok()?;
    if documents.is_empty() || documents.iter().any(|document| document.as_scalar().is_some()) {
        return None;
    }
    let names: Option<Vec<_>> = documents.iter().map(manifest).collect();
    Some(match (names, documents.as_slice()) {
        (Some(names), _) => {
            DiffNode::map(names.into_iter().zip(documents.iter().map(|it| convert(it, origin))), origin.line(1))
        }
        (None, [only]) => convert(only, origin),
        (None, _) => {
            let document = |it| match manifest(it) {
                Some(step) => DiffNode::map([(step, convert(it, origin))], origin.line(it.span.line())),
                None => convert(it, origin),
            };
            DiffNode::repeated(documents.iter().map(document).collect())
        }
    })
}

pub fn read_terraform(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    let document = document::single_document(&source.whole()).ok()?;
    let mut entries = Vec::new();
    for section in map_entries(&document)? {
        let objects = |kind: &str, holder: &document::Node| -> Option<Vec<(PathStep, DiffNode)>> {
            let step =
                |entry: &document::MapEntry| PathStep::Terraform { kind: kind.to_owned(), name: entry.key.to_string() };
            Some(map_entries(holder)?.iter().map(|entry| (step(entry), value_of(entry, origin))).collect())
        };
        let typed = |prefix: &str| -> Option<Vec<(PathStep, DiffNode)>> {
            let kinds = map_entries(&section.node)?.iter().map(|it| objects(&format!("{prefix}{}", it.key), &it.node));
            Some(kinds.collect::<Option<Vec<_>>>()?.concat())
        };
        let found = match section.key.as_str() {
            "resource" => typed(""),
            "data" => typed("data."),
            "locals" => objects("local", &section.node),
            kind @ ("module" | "output" | "variable" | "provider") => objects(kind, &section.node),
            _ => None,
        };
        entries
            .extend(found.unwrap_or_else(|| vec![(PathStep::Key(section.key.to_string()), value_of(section, origin))]));
    }
    Some(DiffNode::map(entries, origin.line(1)))
}

fn map_entries(node: &document::Node) -> Option<&[document::MapEntry]> {
    matches!(node.value, document::NodeValue::Map(_)).then(|| node.entries())
}

fn manifest(node: &document::Node) -> Option<PathStep> {
    let (kind, name) = (node.str_at("kind")?.to_owned(), node.str_at("metadata.name")?);
    Some(PathStep::Manifest { kind, name: node.str_at("metadata.namespace").into_iter().chain([name]).join("/") })
}

fn value_of(entry: &document::MapEntry, origin: LineOrigin) -> DiffNode {
    convert(&entry.node, origin).on_line(origin.line(entry.key_span.line()))
}

fn convert(node: &document::Node, origin: LineOrigin) -> DiffNode {
    let line = origin.line(node.span.line());
    match &node.value {
        document::NodeValue::Scalar(scalar) => convert_scalar(scalar, node, origin),
        document::NodeValue::List(items) if !items.is_empty() && items.iter().all(is_listed_object) => {
            DiffNode::map(items.iter().filter_map(|item| Some((manifest(item)?, convert(item, origin)))), line)
        }
        document::NodeValue::List(items) => {
            DiffNode::new(DiffValue::List(items.iter().map(|it| convert(it, origin)).collect()), line)
        }
        document::NodeValue::Map(entries) => {
            let entries = entries.iter().map(|entry| (PathStep::Key(entry.key.to_string()), value_of(entry, origin)));
            DiffNode::new(DiffValue::Map(Box::new(entries.collect())), line)
        }
    }
}

/// An item of a Kubernetes `List`.
fn is_listed_object(item: &document::Node) -> bool {
    item.get("apiVersion").is_some() && manifest(item).is_some()
}

fn convert_scalar(scalar: &document::Scalar, node: &document::Node, origin: LineOrigin) -> DiffNode {
    let is_typed = scalar.as_bool().is_some() || scalar.as_i64().is_some() || scalar.as_f64().is_some();
    let (kind, text) = match scalar {
        _ if scalar.is_null() => (ScalarKind::Code, "null"),
        _ if is_typed => (ScalarKind::Code, scalar.text.as_str()),
        _ => (ScalarKind::Text, scalar.text.as_str()),
    };
    let (written, line) = (node.span.text(), node.span.line());
    let inner = match written.bytes().next() {
        Some(b'|') => origin.verbatim_at(line + 1),
        Some(b'"' | b'\'' | b'>') => origin.quoted_at(line),
        _ if text.contains('\n') => origin.verbatim_at(line),
        _ => origin.quoted_at(line),
    };
    DiffNode::scalar(kind, text, &node.span, origin, inner)
}
