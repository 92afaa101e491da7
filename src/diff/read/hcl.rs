//! HCL as it is written: nothing is evaluated.

use hcl::edit::Span as _;
use hcl::edit::expr::{Expression, ObjectKey};
use hcl::edit::structure::{Block, Body};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::diff::node::{Node, Origin, ScalarKind, Value};
use crate::diff::path::Step;
use crate::source::{Source, Span};

pub fn read(source: &Source, origin: Origin) -> Option<Node> {
    let body = hcl::edit::parser::parse_body(source.text()).ok()?;
    let reader = Reader { source, origin };
    let mut entries = reader.attributes(&body);
    for block in body.blocks() {
        let labels = block.labels.iter().map(|label| label.as_str()).collect_vec();
        let object = |kind: String, name: &str| Step::Terraform { kind, name: name.to_owned() };
        let step = match (block.ident.as_str(), labels.as_slice()) {
            ("locals", []) if block.body.blocks().next().is_none() => {
                let locals = reader.attributes(&block.body).into_iter();
                entries.extend(locals.map(|(key, node)| (object("local".to_owned(), &key.plain()), node)));
                continue;
            }
            ("resource", [kind, name]) => object((*kind).to_owned(), name),
            (mode, [kind, name]) => object(format!("{mode}.{kind}"), name),
            (kind, [name]) => object(kind.to_owned(), name),
            _ => heading(block),
        };
        entries.push((step, reader.block(block)));
    }
    Some(Node::map(entries, origin.line(1)))
}

fn heading(block: &Block) -> Step {
    let labels = block.labels.iter().map(|label| label.as_str());
    Step::Key(std::iter::once(block.ident.as_str()).chain(labels).join(":"))
}

struct Reader<'a> {
    source: &'a Source,
    origin: Origin,
}

impl Reader<'_> {
    fn span(&self, range: Option<std::ops::Range<usize>>) -> Span {
        self.source.span(range.unwrap_or_default())
    }

    fn attributes(&self, body: &Body) -> Vec<(Step, Node)> {
        body.attributes().map(|it| (Step::Key(it.key.as_str().to_owned()), self.expression(&it.value))).collect()
    }

    fn block(&self, block: &Block) -> Node {
        let mut nested: IndexMap<Step, Vec<Node>> = IndexMap::new();
        for child in block.body.blocks() {
            nested.entry(heading(child)).or_default().push(self.block(child));
        }
        let nested = nested.into_iter().map(|(step, blocks)| (step, Node::repeated(blocks)));
        let line = self.origin.line(self.span(block.ident.span()).line());
        Node::map(self.attributes(&block.body).into_iter().chain(nested), line)
    }

    fn expression(&self, expression: &Expression) -> Node {
        let span = self.span(expression.span());
        let line = self.origin.line(span.line());
        let scalar = |kind, text: String| Node::scalar(kind, text, &span, self.origin, Origin::Inside(line));
        match expression {
            Expression::String(text) => scalar(ScalarKind::Text, text.value().clone()),
            Expression::StringTemplate(_) => {
                let written = span.text();
                let inner = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                scalar(ScalarKind::Template, inner.unwrap_or(written).to_owned())
            }
            Expression::HeredocTemplate(heredoc) => {
                let (text, origin) = (heredoc.template.to_string(), self.origin.verbatim_at(span.line() + 1));
                Node::scalar(ScalarKind::Template, text, &span, self.origin, origin)
            }
            Expression::Array(items) => {
                Node::new(Value::List(items.iter().map(|item| self.expression(item)).collect()), line)
            }
            Expression::Object(object) => {
                Node::map(object.iter().map(|(key, value)| (self.key(key), self.expression(value.expr()))), line)
            }
            // Most policies and much user-data are the arguments of a call.
            Expression::FuncCall(call)
                if call.name.namespace.is_empty() && !call.args.expand_final() && call.args.iter().any(has_parts) =>
            {
                let arguments = Node::repeated(call.args.iter().map(|it| self.expression(it)).collect());
                Node::map([(Step::Key(format!("{}()", call.name.name.as_str())), arguments)], line)
            }
            _ => scalar(ScalarKind::Code, canonical(expression, &span)),
        }
    }

    fn key(&self, key: &ObjectKey) -> Step {
        Step::Key(match key {
            ObjectKey::Ident(name) => name.as_str().to_owned(),
            ObjectKey::Expression(Expression::String(name)) => name.value().clone(),
            ObjectKey::Expression(other) => canonical(other, &self.span(other.span())),
        })
    }
}

fn has_parts(expression: &Expression) -> bool {
    match expression {
        Expression::Object(_) | Expression::Array(_) | Expression::HeredocTemplate(_) => true,
        Expression::String(text) => text.contains('\n'),
        Expression::FuncCall(call) => call.args.iter().any(has_parts),
        _ => false,
    }
}

/// An expression without its layout and comments.
fn canonical(expression: &Expression, span: &Span) -> String {
    let is_word = span.text().chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'));
    if is_word && !span.text().is_empty() {
        return span.text().to_owned();
    }
    hcl::format::to_string(&hcl::Expression::from(expression.clone())).unwrap_or_else(|_| span.text().to_owned())
}
