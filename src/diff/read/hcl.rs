//! HCL as it is written: nothing is evaluated.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::diff::node::{DiffNode, DiffValue, LineOrigin, ScalarKind};
use crate::diff::path::PathStep;
use crate::source::Source;
use crate::terraform::Kind;
use crate::terraform::syntax::{self, Block, Expr, Form, WrittenBody};

pub fn read(source: &Source, origin: LineOrigin) -> Option<DiffNode> {
    let body = syntax::hcl(source).ok()?;
    let mut entries = attributes(&body, origin);
    for block in &body.blocks {
        let labels = block.labels.iter().map(|label| label.as_str()).collect_vec();
        let object = |kind: String, name: &str| PathStep::Terraform { kind, name: name.to_owned() };
        let step = match (block.keyword.as_str(), labels.as_slice()) {
            ("locals", []) if block.body.blocks.is_empty() => {
                let locals = attributes(&block.body, origin).into_iter();
                entries.extend(locals.map(|(key, node)| (object("local".to_owned(), &key.plain()), node)));
                continue;
            }
            ("resource", [kind, name]) => object((*kind).to_owned(), name),
            (mode, [kind, name]) => object(format!("{mode}.{kind}"), name),
            (kind, [name]) => object(kind.to_owned(), name),
            _ => heading(block),
        };
        entries.push((step, contents(block, origin)));
    }
    Some(DiffNode::map(entries, origin.line(1)))
}

fn heading(block: &Block<WrittenBody>) -> PathStep {
    PathStep::Key(std::iter::once(&block.keyword).chain(&block.labels).join(":"))
}

fn attributes(body: &WrittenBody, origin: LineOrigin) -> Vec<(PathStep, DiffNode)> {
    body.attributes.iter().map(|it| (PathStep::Key(it.name.to_string()), expression(&it.value, origin))).collect()
}

fn contents(block: &Block<WrittenBody>, origin: LineOrigin) -> DiffNode {
    let mut nested: IndexMap<PathStep, Vec<DiffNode>> = IndexMap::new();
    for child in &block.body.blocks {
        nested.entry(heading(child)).or_default().push(contents(child, origin));
    }
    let nested = nested.into_iter().map(|(step, blocks)| (step, DiffNode::repeated(blocks)));
    DiffNode::map(attributes(&block.body, origin).into_iter().chain(nested), origin.line(block.span.line()))
}

fn expression(expr: &Expr, origin: LineOrigin) -> DiffNode {
    let (span, written) = (&expr.span, expr.span.text());
    let line = origin.line(span.line());
    let scalar = |kind, text: &str| DiffNode::scalar(kind, text, span, origin, origin.quoted_at(span.line()));
    let all = |items: &[Expr]| items.iter().map(|item| expression(item, origin)).collect();
    match &expr.form {
        Form::Template(_) if is_heredoc(expr) => DiffNode::scalar(
            ScalarKind::Template,
            &heredoc_lines(written),
            span,
            origin,
            origin.verbatim_at(span.line() + 1),
        ),
        Form::Template(_) => scalar(ScalarKind::Template, &written[1..written.len() - 1]),
        Form::Tuple(items) => DiffNode::new(DiffValue::List(all(items)), line),
        Form::Object(items) => {
            let name = |key: &Expr| PathStep::Key(string(key).map_or_else(|| key.to_key(), str::to_owned));
            DiffNode::map(items.iter().map(|(key, value)| (name(key), expression(value, origin))), line)
        }
        // Most policies and much user-data are the arguments of a call.
        Form::Call(call) if !call.name.contains("::") && !call.spread && call.arguments.iter().any(has_parts) => {
            DiffNode::map([(PathStep::Key(format!("{}()", call.name)), DiffNode::repeated(all(&call.arguments)))], line)
        }
        _ => match string(expr) {
            Some(text) => scalar(ScalarKind::Text, text),
            None => scalar(ScalarKind::Code, &expr.to_string()),
        },
    }
}

fn string(expr: &Expr) -> Option<&str> {
    match expr.form {
        Form::Literal(Kind::String(_)) => expr.as_word(),
        _ => None,
    }
}

fn is_heredoc(expr: &Expr) -> bool {
    matches!(expr.form, Form::Template(_)) && expr.span.text().starts_with("<<")
}

fn has_parts(expr: &Expr) -> bool {
    match &expr.form {
        Form::Object(_) | Form::Tuple(_) => true,
        Form::Call(call) => call.arguments.iter().any(has_parts),
        _ => is_heredoc(expr) || string(expr).is_some_and(|text| text.contains('\n')),
    }
}

/// The lines between the markers, less the indentation that `<<-` takes off.
fn heredoc_lines(written: &str) -> String {
    let lines = written.split_inclusive('\n').skip(1).filter(|line| line.ends_with('\n'));
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let least = lines.clone().filter(|line| !line.trim().is_empty()).map(indent).min();
    let cut = if written.starts_with("<<-") { least.unwrap_or(0) } else { 0 };
    lines.map(|line| &line[cut.min(indent(line))..]).collect()
}
