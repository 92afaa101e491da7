//! Our syntax tree as a [`Shape`].

use super::Shape;
use crate::terraform::Kind;
use crate::terraform::syntax::{Access, Expr, Form, Loop, TemplatePart, WrittenBody};

pub fn body(written: &WrittenBody) -> Shape {
    let mut items = Vec::new();
    for attribute in &written.attributes {
        items.push(Shape::node(&attribute.name, [expression(&attribute.value)]));
    }
    for block in &written.blocks {
        let labels = block.labels.iter().map(|label| Shape::Text(label.to_string()));
        items.push(Shape::node(&block.keyword, labels.chain([body(&block.body)])));
    }
    Shape::node("body", items)
}

fn expression(expr: &Expr) -> Shape {
    match &expr.form {
        Form::Literal(Kind::Null) => Shape::word("null"),
        Form::Literal(Kind::Bool(value)) => Shape::word(value),
        Form::Literal(Kind::Number(number)) => Shape::Number(*number),
        Form::Literal(Kind::String(text)) => Shape::template([Shape::Text(text.as_str().unwrap().to_owned())]),
        Form::Template(parts) => template(parts),
        Form::Tuple(items) => Shape::node("tuple", items.iter().map(expression)),
        Form::Object(items) => Shape::object(items.iter().map(|(key, value)| (expression(key), expression(value)))),
        Form::Name(name, accesses) => accessed(Shape::node("name", [Shape::word(name)]), accesses),
        Form::Access(root, accesses) => accessed(expression(root), accesses),
        Form::Call(call) => Shape::call(&call.name, call.arguments.iter().map(expression), call.spread),
        Form::Not(operand) => Shape::node("!", [expression(operand)]),
        Form::Negate(operand) => Shape::negated(expression(operand)),
        Form::Binary(operator, operands) => Shape::node(operator.spelling(), operands.iter().map(expression)),
        Form::Conditional(parts) => Shape::node("?", parts.iter().map(expression)),
        Form::For(each) => {
            let key = Shape::node("key", each.key.iter().map(expression));
            let filter = Shape::node("if", each.filter.iter().map(expression));
            Shape::node("for", [header(&each.over), key, expression(&each.value), Shape::word(each.grouped), filter])
        }
        Form::Literal(_) | Form::Body(_) | Form::Blocks(_) => panic!("the parser never gives {expr:?}"),
    }
}

fn accessed(root: Shape, accesses: &[Access]) -> Shape {
    let steps = accesses.iter().map(|access| match access {
        Access::Name(name) => Shape::word(name),
        Access::Index(index) => Shape::node("index", [expression(index)]),
        Access::Splat(reach) => Shape::node("splat", [Shape::word(reach)]),
    });
    if accesses.is_empty() { root } else { Shape::node("access", [root].into_iter().chain(steps)) }
}

fn header(over: &Loop) -> Shape {
    let names = over.key.iter().chain([&over.value]).map(Shape::word);
    Shape::node("in", names.chain([expression(&over.collection)]))
}

fn template(parts: &[TemplatePart]) -> Shape {
    Shape::template(parts.iter().map(|part| match part {
        TemplatePart::Text(text, _) => Shape::Text(text.to_string()),
        TemplatePart::Value(value) => expression(value),
        TemplatePart::If(test, then, otherwise) => {
            Shape::node("%if", [expression(test), template(then), template(otherwise)])
        }
        TemplatePart::For(over, body) => Shape::node("%for", [header(over), template(body)]),
    }))
}
