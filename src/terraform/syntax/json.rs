//! Terraform's JSON notation.

use compact_str::CompactString;

use super::{Attribute, Block, BlockLabels, Body, Expr, Form, WrittenBody, json_text};
use crate::document::{MapEntry, Node, NodeValue, Scalar};
use crate::source::{Diagnostic, Result, Source, Span};
use crate::terraform::Kind;

const COMMENT: &str = "//";

/// What the strings in a value are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StringMeaning {
    Templates,
    Literal,
}

pub fn blocks(source: &Source) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for entry in objects(&json_text::parse(source)?)?.iter().flat_map(members) {
        let labels = match entry.key.as_str() {
            "resource" | "data" | "ephemeral" | "action" => 2,
            "variable" | "output" | "module" | "provider" | "check" => 1,
            "locals" | "moved" | "terraform" | "import" | "removed" => 0,
            _ => continue,
        };
        labelled(&entry.key, entry, &mut Vec::new(), labels, &mut blocks)?;
    }
    Ok(blocks)
}

pub fn assignments(source: &Source) -> Result<Body> {
    let document = json_text::parse(source)?;
    let entries = objects(&document)?.iter().flat_map(members);
    Ok(Body::new(entries.map(|entry| attribute(entry, StringMeaning::Literal)).collect::<Result<_>>()?))
}

/// The contents of a file, or of a block with the keyword `outer`.
pub fn written(node: &Node, outer: Option<&str>, labels_of: &BlockLabels<'_>) -> Result<WrittenBody> {
    let mut body = WrittenBody::default();
    for entry in objects(node)?.iter().flat_map(members) {
        let Some(count) = labels_of(outer, &entry.key) else {
            body.attributes.push(attribute(entry, StringMeaning::Templates)?);
            continue;
        };
        let mut found = vec![(Vec::new(), entry)];
        for _ in 0..count {
            for (labels, entry) in std::mem::take(&mut found) {
                let inner = objects(&entry.node)?.iter().flat_map(members);
                found.extend(inner.map(|inner| ([labels.clone(), vec![inner.key.clone()]].concat(), inner)));
            }
        }
        for (labels, labelled) in found {
            for object in objects(&labelled.node)? {
                let (keyword, span) = (entry.key.clone(), extent(labelled));
                let contents = written(object, Some(&keyword), labels_of)?;
                body.blocks.push(Block { keyword, labels: labels.clone(), span, body: contents });
            }
        }
    }
    Ok(body)
}

/// Wherever a block or a label stands, a list of them may.
fn objects(node: &Node) -> Result<&[Node]> {
    let nodes = match &node.value {
        NodeValue::List(items) => items,
        _ if node.is_null() => &[][..],
        _ => std::slice::from_ref(node),
    };
    match nodes.iter().find(|node| !matches!(node.value, NodeValue::Map(_))) {
        Some(other) => Err(Diagnostic::error("expected a JSON object").at(&other.span.first_line()).into()),
        None => Ok(nodes),
    }
}

fn members(object: &Node) -> impl Iterator<Item = &MapEntry> {
    object.entries().iter().filter(|entry| entry.key != COMMENT)
}

fn extent(entry: &MapEntry) -> Span {
    entry.key_span.source().span(entry.key_span.range().start..entry.node.span.range().end)
}

fn labelled(
    keyword: &str,
    entry: &MapEntry,
    labels: &mut Vec<CompactString>,
    wanted: usize,
    blocks: &mut Vec<Block>,
) -> Result<()> {
    for object in objects(&entry.node)? {
        if labels.len() == wanted {
            let body = top_body(keyword, object)?;
            blocks.push(Block { keyword: keyword.into(), labels: labels.clone(), span: extent(entry), body });
            continue;
        }
        for member in members(object) {
            labels.push(member.key.clone());
            labelled(keyword, member, labels, wanted, blocks)?;
            labels.pop();
        }
    }
    Ok(())
}

fn top_body(keyword: &str, object: &Node) -> Result<Body> {
    if keyword != "variable" {
        return body(object);
    }
    let read = |entry: &MapEntry| match (entry.key.as_str(), entry.node.as_str()) {
        ("type", Some(text)) => {
            let value = super::expression(text, &entry.node.span.narrow(text))?;
            Ok(Attribute { name: entry.key.clone(), span: extent(entry), value })
        }
        ("validation", _) => attribute(entry, StringMeaning::Templates),
        _ => attribute(entry, StringMeaning::Literal),
    };
    Ok(Body::new(members(object).map(read).collect::<Result<_>>()?))
}

fn body(object: &Node) -> Result<Body> {
    let mut attributes = Vec::new();
    for entry in members(object) {
        if !is_dynamic(entry) {
            attributes.push(attribute(entry, StringMeaning::Templates)?);
            continue;
        }
        for named in objects(&entry.node)?.iter().flat_map(members) {
            for block in objects(&named.node)? {
                attributes.push(Attribute::dynamic(&named.key, extent(named), body(block)?));
            }
        }
    }
    Ok(Body::new(attributes))
}

/// Without the provider's schema, only its shape tells a dynamic block from a key named `dynamic`.
fn is_dynamic(entry: &MapEntry) -> bool {
    let first = |node| objects(node).ok()?.first();
    let block = || first(&members(first(&entry.node)?).next()?.node);
    entry.key == "dynamic" && block().is_some_and(|block| block.get("for_each").is_some())
}

fn attribute(entry: &MapEntry, strings: StringMeaning) -> Result<Attribute> {
    Ok(Attribute { name: entry.key.clone(), span: extent(entry), value: expr(&entry.node, strings)? })
}

fn expr(node: &Node, strings: StringMeaning) -> Result<Expr> {
    let form = match &node.value {
        NodeValue::Scalar(Scalar { text, quoted: true }) => return string(text, &node.span, strings),
        NodeValue::Scalar(scalar) => Form::Literal(match (scalar.as_strict_bool(), scalar.as_f64()) {
            (Some(flag), _) => Kind::Bool(flag),
            (_, Some(number)) => Kind::Number(number),
            _ => Kind::Null,
        }),
        NodeValue::List(items) => Form::Tuple(items.iter().map(|item| expr(item, strings)).collect::<Result<_>>()?),
        NodeValue::Map(entries) if strings == StringMeaning::Templates && entries.iter().any(is_dynamic) => {
            Form::Body(body(node)?)
        }
        NodeValue::Map(_) => {
            let item =
                |entry: &MapEntry| Ok((string(&entry.key, &entry.key_span, strings)?, expr(&entry.node, strings)?));
            Form::Object(members(node).map(item).collect::<Result<_>>()?)
        }
    };
    Ok(Expr { form, span: node.span.clone() })
}

fn string(text: &str, span: &Span, strings: StringMeaning) -> Result<Expr> {
    if strings == StringMeaning::Templates && (text.contains("${") || text.contains("%{")) {
        super::template(text, &span.narrow(text))
    } else {
        Ok(Expr::string(text, span.clone()))
    }
}
