//! The syntax tree of hcl-edit, which is hcl-rs's parser, as a [`Shape`].

use hcl::edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator, UnaryOperator};
use hcl::edit::structure::Body;
use hcl::edit::template::{Directive, Element, Template};
use hcl::edit::{Decorated, Ident};
use itertools::Itertools;

use super::Shape;

pub fn body(written: &Body) -> Shape {
    let mut items = Vec::new();
    for attribute in written.attributes() {
        items.push(Shape::node(&attribute.key, [expression(&attribute.value)]));
    }
    for block in written.blocks() {
        let labels = block.labels.iter().map(|label| Shape::Text(label.to_string()));
        items.push(Shape::node(&block.ident, labels.chain([body(&block.body)])));
    }
    Shape::node("body", items)
}

fn expression(expr: &Expression) -> Shape {
    match expr {
        Expression::Null(_) => Shape::word("null"),
        Expression::Bool(value) => Shape::word(value.value()),
        Expression::Number(number) => Shape::Number(number.as_f64().unwrap()),
        Expression::String(text) => string(text),
        Expression::StringTemplate(quoted) => template(quoted),
        Expression::HeredocTemplate(heredoc) => template(&heredoc.template),
        Expression::Array(items) => Shape::node("tuple", items.iter().map(expression)),
        Expression::Object(items) => Shape::object(items.iter().map(|(at, value)| (key(at), expression(value.expr())))),
        Expression::Parenthesis(inside) => expression(inside.inner()),
        Expression::Variable(name) => Shape::node("name", [Shape::word(name.as_str())]),
        Expression::Traversal(traversal) => accessed(traversal),
        Expression::FuncCall(call) => {
            let name = call.name.namespace.iter().chain([&call.name.name]).map(|part| part.as_str()).join("::");
            Shape::call(&name, call.args.iter().map(expression), call.args.expand_final())
        }
        Expression::UnaryOp(unary) => match unary.operator.value() {
            UnaryOperator::Not => Shape::node("!", [expression(&unary.expr)]),
            UnaryOperator::Neg => Shape::negated(expression(&unary.expr)),
        },
        Expression::BinaryOp(binary) => {
            Shape::node(binary.operator.as_str(), [&binary.lhs_expr, &binary.rhs_expr].map(expression))
        }
        Expression::Conditional(it) => Shape::node("?", [&it.cond_expr, &it.true_expr, &it.false_expr].map(expression)),
        Expression::ForExpr(each) => {
            let over = header(each.intro.key_var.as_ref(), &each.intro.value_var, &each.intro.collection_expr);
            let key = Shape::node("key", each.key_expr.iter().map(expression));
            let filter = Shape::node("if", each.cond.iter().map(|filter| expression(&filter.expr)));
            Shape::node("for", [over, key, expression(&each.value_expr), Shape::word(each.grouping), filter])
        }
    }
}

fn string(text: &str) -> Shape {
    Shape::template([Shape::Text(text.to_owned())])
}

fn key(key: &ObjectKey) -> Shape {
    match key {
        ObjectKey::Ident(name) => string(name),
        ObjectKey::Expression(key) => expression(key),
    }
}

/// hcl-edit leaves the reach of a splat to its reader. This is the rule of HCL's specification.
fn accessed(traversal: &Traversal) -> Shape {
    let mut steps = vec![expression(&traversal.expr)];
    for (at, operator) in traversal.operators.iter().enumerate() {
        let following = traversal.operators[at + 1..].iter().map(Decorated::value);
        let is_dotted = |it: &&_| matches!(it, TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_));
        steps.push(match operator.value() {
            TraversalOperator::GetAttr(name) => Shape::word(name.as_str()),
            TraversalOperator::Index(index) => Shape::node("index", [expression(index)]),
            TraversalOperator::LegacyIndex(index) => Shape::node("index", [Shape::Number(*index.value() as f64)]),
            TraversalOperator::FullSplat(_) => Shape::node("splat", [Shape::word(following.count())]),
            TraversalOperator::AttrSplat(_) => {
                Shape::node("splat", [Shape::word(following.take_while(is_dotted).count())])
            }
        });
    }
    Shape::node("access", steps)
}

fn header(key: Option<&Decorated<Ident>>, value: &Decorated<Ident>, collection: &Expression) -> Shape {
    let names = key.into_iter().chain([value]).map(|name| Shape::word(name.as_str()));
    Shape::node("in", names.chain([expression(collection)]))
}

fn template(parts: &Template) -> Shape {
    Shape::template(parts.iter().map(|part| match part {
        Element::Literal(text) => Shape::Text(text.to_string()),
        Element::Interpolation(value) => expression(&value.expr),
        Element::Directive(tag) => directive(tag),
    }))
}

fn directive(tag: &Directive) -> Shape {
    match tag {
        Directive::If(choice) => {
            let otherwise = choice.else_expr.as_ref().map_or(string(""), |arm| template(&arm.template));
            Shape::node("%if", [expression(&choice.if_expr.cond_expr), template(&choice.if_expr.template), otherwise])
        }
        Directive::For(each) => {
            let each = &each.for_expr;
            let over = header(each.key_var.as_ref(), &each.value_var, &each.collection_expr);
            Shape::node("%for", [over, template(&each.template)])
        }
    }
}
