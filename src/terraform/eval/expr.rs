//! Expressions and block bodies.

use super::{Env, Evaluator};
use crate::source::{Span, limits};
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind};
use crate::terraform::formula::Operation;
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::syntax::{Attribute, Body, Expr, Form};
use crate::terraform::{Kind, Value, long_numbers};

impl Evaluator<'_> {
    /// Never stops for an unknown: that is a value here.
    pub(super) fn eval(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        if let Form::Literal(kind) = &expr.form {
            if matches!(kind, Kind::Number(_)) && long_numbers::is_too_long(expr.span.text()) {
                return Ok(long_numbers::kept(expr.span.text(), &expr.span));
            }
            return Ok(Value::new(kind.clone(), &expr.span));
        }
        let result = self.deeper(&expr.span, |this| match expr.form {
            // A declaration is worked out once anyway, and a block reports its mistakes as it goes.
            Form::Name(..) | Form::Body(_) | Form::Blocks(_) => this.form(expr, env),
            _ => this.once_for_all_instances(expr, env, |this| this.form(expr, env)),
        });
        match result {
            Ok(value) => check_bounds(value, &expr.span),
            Err(Stop::Unknown(why)) => Ok(Value::unknown(why, &expr.span)),
            Err(stop) => Err(stop),
        }
    }

    /// An invalid expression is mentioned, and its value is unknown.
    pub(super) fn eval_or_unknown(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let result = self.eval(expr, env);
        self.refusals.or_unknown(result, &expr.span)
    }

    fn form(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let span = &expr.span;
        match &expr.form {
            Form::Literal(kind) => Ok(Value::new(kind.clone(), span)),
            Form::Template(parts) => self.template(parts, span, env),
            Form::Tuple(items) => self.eval_all(items, env).map(|items| Value::list(ListKind::Tuple, items, span)),
            Form::Object(items) => self.object(items, span, env),
            Form::Name(name, accesses) => self.name(name, accesses, span, env),
            Form::Access(root, accesses) => {
                self.eval(root, env).and_then(|root| self.access(root, accesses, span, env))
            }
            Form::Call(call) => self.call(call, span, env),
            Form::Not(operand) => {
                let operand = self.eval(operand, env)?;
                let result =
                    operand.require_bool().map(|flag| Value::bool(!flag, span).marked_if(operand.is_sensitive()));
                self.or_formula(result, &Operation::Unary("!", &operand), span)
            }
            Form::Negate(operand) => {
                let operand = self.eval(operand, env)?;
                let result =
                    operand.require_number().map(|it| Value::number(-it, span).marked_if(operand.is_sensitive()));
                self.or_formula(result, &Operation::Unary("-", &operand), span)
            }
            Form::Binary(operator, operands) => self.binary(*operator, operands, span, env),
            Form::Conditional(parts) => self.conditional(parts, span, env),
            Form::For(each) => self.for_expr(each, span, env),
            Form::Body(body) => self.body(body, span, env).map(|body| Value::of_object(body, span)),
            Form::Blocks(blocks) => self.blocks(blocks, span, env),
        }
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr], env: &Env<'_>) -> Eval<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            self.budget.spend(1, &expr.span)?;
            values.push(self.eval(expr, env)?);
        }
        Ok(values)
    }

    fn object(&mut self, items: &[(Expr, Expr)], span: &Span, env: &Env<'_>) -> Eval<Value> {
        self.budget.spend(items.len(), span)?;
        let (mut entries, mut rest) = (Vec::with_capacity(items.len()), None);
        for (key, value) in items {
            let place = key.span.source().span(key.span.range().start..value.span.range().end);
            let (key, value) = (self.eval(key, env)?, self.eval(value, env)?);
            match key.require_key() {
                Ok(key) => entries.push(Entry::keyed(key, &place, value)),
                Err(Stop::Unknown(why)) => rest = Some(Value::unknown(why, &place)),
                Err(stop) => return Err(stop),
            }
        }
        Ok(Value::of_object(Object::new(ObjectKind::Object, entries).with_rest(rest), span))
    }

    pub(super) fn body(&mut self, body: &Body, span: &Span, env: &Env<'_>) -> Eval<Object> {
        self.budget.spend(body.attributes().len(), span)?;
        let mut entries = Vec::with_capacity(body.attributes().len());
        for attribute in body.attributes() {
            let value = self.eval_or_unknown(&attribute.value, env)?;
            entries.extend(entry_for(attribute, value));
        }
        Ok(Object::of_block(entries))
    }
}

/// A `dynamic` block with no instances is the same as no block.
pub(super) fn entry_for(attribute: &Attribute, value: Value) -> Option<Entry> {
    let is_absent = matches!(attribute.value.form, Form::Blocks(_)) && value.items().is_empty();
    (!is_absent).then(|| Entry::new(attribute.name.clone(), &attribute.span, value))
}

/// Every walk over a value is recursive and reads all of it, so both its depth and its size are bounded.
fn check_bounds(value: Value, span: &Span) -> Eval<Value> {
    let summary = value.summary();
    if summary.depth > limits::NESTING {
        return Err(Stop::over_limit(
            &format!("nests a value deeper than the limit of {} levels", limits::NESTING),
            span,
        ));
    }
    // A file has a limit of its own.
    if summary.depth > 1 || value.file().is_none() {
        check_size(summary.size, span)?;
    }
    Ok(value)
}
