//! YAML and JSON, with Kubernetes objects and Terraform's JSON syntax told by name.

use itertools::Itertools;

use crate::diff::node::{DiffNode, DiffValue, LineOrigin, ScalarKind};
use crate::diff::path::PathStep;
use crate::document;
use crate::source::{Source, Span};

pub fn read(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    let mut documents = document::documents(&source.whole()).ok()?;
    if documents.is_empty() || documents.iter().any(|document| document.as_scalar().is_some()) {
        return None;
    }
    let names: Option<Vec<_>> = documents.iter().map(manifest).collect();
    if let Some(names) = names {
        let objects = documents.into_iter().map(|document| convert(document, origin));
        return Some(DiffNode::map(names.into_iter().zip(objects), origin.line(1)));
    }
    if documents.len() == 1 {
        return Some(convert(documents.pop()?, origin));
    }
    let named = |document: document::Node| {
        let line = origin.line(document.span.line());
        match manifest(&document) {
            Some(step) => DiffNode::map([(step, convert(document, origin))], line),
            None => convert(document, origin),
        }
    };
    Some(DiffNode::repeated(documents.into_iter().map(named).collect()))
}

pub fn read_terraform(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    let document = document::single_document(&source.whole()).ok()?;
    let mut entries = Vec::new();
    for section in map_entries(&document)? {
        let objects = |kind: &str, holder: &document::Node| -> Option<Vec<(PathStep, DiffNode)>> {
            let step =
                |entry: &document::MapEntry| PathStep::Terraform { kind: kind.to_owned(), name: entry.key.to_string() };
            Some(map_entries(holder)?.iter().map(|entry| (step(entry), value_of(entry.clone(), origin))).collect())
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
        match found {
            Some(objects) => entries.extend(objects),
            None => entries.push((PathStep::Key(section.key.to_string()), value_of(section.clone(), origin))),
        }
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

fn value_of(entry: document::MapEntry, origin: LineOrigin) -> DiffNode {
    convert(entry.node, origin).on_line(origin.line(entry.key_span.line()))
}

/// It takes the node, so that a large document is freed as it is converted, and is never held twice.
fn convert(node: document::Node, origin: LineOrigin) -> DiffNode {
    let line = origin.line(node.span.line());
    match node.value {
        document::NodeValue::Scalar(scalar) => convert_scalar(&scalar, &node.span, origin),
        document::NodeValue::List(items) if !items.is_empty() && items.iter().all(is_listed_object) => {
            DiffNode::map(items.into_iter().filter_map(|item| Some((manifest(&item)?, convert(item, origin)))), line)
        }
        document::NodeValue::List(items) => {
            DiffNode::new(DiffValue::List(items.into_iter().map(|it| convert(it, origin)).collect()), line)
        }
        document::NodeValue::Map(entries) => {
            let entries =
                entries.into_iter().map(|entry| (PathStep::Key(entry.key.to_string()), value_of(entry, origin)));
            DiffNode::new(DiffValue::Map(Box::new(entries.collect())), line)
        }
    }
}

/// An item of a Kubernetes `List`.
fn is_listed_object(item: &document::Node) -> bool {
    item.get("apiVersion").is_some() && manifest(item).is_some()
}

fn convert_scalar(scalar: &document::Scalar, span: &Span, origin: LineOrigin) -> DiffNode {
    let is_typed = scalar.as_bool().is_some() || scalar.as_i64().is_some() || scalar.as_f64().is_some();
    let (kind, text) = match scalar {
        _ if scalar.is_null() => (ScalarKind::Code, "null"),
        _ if is_typed => (ScalarKind::Code, scalar.text.as_str()),
        _ => (ScalarKind::Text, scalar.text.as_str()),
    };
    let (written, line) = (span.text(), span.line());
    let inner = match written.bytes().next() {
        Some(b'|') => origin.verbatim_at(line + 1),
        Some(b'"' | b'\'' | b'>') => origin.quoted_at(line),
        _ if text.contains('\n') => origin.verbatim_at(line),
        _ => origin.quoted_at(line),
    };
    DiffNode::scalar(kind, text, span, origin, inner)
}
