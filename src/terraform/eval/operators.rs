//! Arithmetic, comparison, logic and the conditional.

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, identical};
use crate::terraform::formula::Operation;
use crate::terraform::functions::as_decimal;
use crate::terraform::stop::{Eval, Stop, with_formula};
use crate::terraform::syntax::{BinaryOperator as Op, Expr, Form};
use crate::terraform::types::Type;
use crate::terraform::{Kind, Unknown, Value, idioms};

impl Evaluator<'_> {
    pub(super) fn binary(&mut self, operator: Op, [a, b]: &[Expr; 2], span: &Span, env: &Env<'_>) -> Eval<Value> {
        if matches!(operator, Op::And | Op::Or) {
            return self.logic(operator == Op::Or, a, b, env).map(|flag| Value::bool(flag, span));
        }
        let operands = [self.eval(a, env)?, self.eval(b, env)?];
        with_formula(self.operate(operator, &operands, span), || Operation::Binary(operator), &operands)
    }

    fn operate(&mut self, operator: Op, [a, b]: &[Value; 2], span: &Span) -> Eval<Value> {
        if matches!(operator, Op::Eq | Op::NotEq) {
            self.spend(a.summary().size.min(b.summary().size) / 256, span)?;
            return Ok(Value::bool(self.equal(a, b)? == (operator == Op::Eq), span));
        }
        if let (Op::Minus, Some(bits)) = (operator, idioms::bits_up_to(a, b, span)) {
            return Ok(bits);
        }
        let (x, y) = (a.require_number()?, b.require_number()?);
        let number = match operator {
            Op::Less => return Ok(Value::bool(x < y, span)),
            Op::LessEq => return Ok(Value::bool(x <= y, span)),
            Op::Greater => return Ok(Value::bool(x > y, span)),
            Op::GreaterEq => return Ok(Value::bool(x >= y, span)),
            Op::Plus => x + y,
            Op::Minus => x - y,
            Op::Mul => x * y,
            Op::Div => x / y,
            _ if y == 0.0 => x,
            _ => x % y,
        };
        if !number.is_finite() {
            return Err(Stop::invalid("the result is not a finite number", span));
        }
        Ok(Value::number(as_decimal(number), span).marked_if(a.is_sensitive() || b.is_sensitive()))
    }

    /// An operand that is `decisive` settles the result, whatever is wrong with the other.
    fn logic(&mut self, decisive: bool, a: &Expr, b: &Expr, env: &Env<'_>) -> Eval<bool> {
        let first = self.eval(a, env).and_then(|a| a.require_bool());
        match first {
            Ok(flag) if flag == decisive => return Ok(decisive),
            Err(Stop::Fatal(_)) => return first,
            _ => {}
        }
        match (first, self.eval(b, env).and_then(|b| b.require_bool())) {
            (Err(stop), Ok(flag)) if flag != decisive => Err(stop),
            (Err(Stop::Unknown(why)), Err(Stop::Invalid(_))) => Err(Stop::Unknown(why)),
            (Err(Stop::Unknown(why)), Err(Stop::Unknown(_))) if why.can_be_supplied() => Err(Stop::Unknown(why)),
            (_, second) => second,
        }
    }

    pub(super) fn conditional(&mut self, [test, yes, no]: &[Expr; 3], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let test = self.eval(test, env)?;
        let why = match test.require_bool() {
            Ok(true) => return self.branch(yes, no, env),
            Ok(false) => return self.branch(no, yes, env),
            Err(Stop::Unknown(why)) => why,
            Err(stop) => return Err(stop),
        };
        let mut branch = |expr| match self.eval(expr, env) {
            Err(Stop::Invalid(_)) => Err(Stop::Unknown(why.clone())),
            other => other,
        };
        let (yes, no) = (branch(yes)?, branch(no)?);
        self.spend(yes.summary().size.min(no.summary().size) / 16, span)?;
        Ok(common_part(&yes, &no, &test, &why, span))
    }

    /// The branch that is taken, converted to the type that it shares with the other.
    fn branch(&mut self, taken: &Expr, other: &Expr, env: &Env<'_>) -> Eval<Value> {
        let value = self.eval(taken, env)?;
        if matches!(value.kind(), Kind::Null | Kind::String(_) | Kind::Symbol(_)) {
            return Ok(value);
        }
        // As in Terraform, a fault in the other branch only leaves that part without a type.
        let other = match self.eval(other, env) {
            Err(Stop::Invalid(why)) => shape_of(other, &why),
            other => other?,
        };
        self.spend((value.summary().size + other.summary().size) / 1024, &taken.span)?;
        Ok(Type::common(&[&value, &other]).convert(&value).unwrap_or(value))
    }
}

/// An expression that is invalid somewhere inside, as far as its type shows in how it is written.
fn shape_of(expr: &Expr, why: &Unknown) -> Value {
    let span = &expr.span;
    match &expr.form {
        Form::Tuple(items) => Value::list(ListKind::Tuple, items.iter().map(|it| shape_of(it, why)).collect(), span),
        Form::Object(items) if items.iter().all(|(key, _)| matches!(key.form, Form::Literal(_))) => {
            let entry = |(key, value): &(Expr, Expr)| Some(Entry::new(key.as_word()?, span, shape_of(value, why)));
            Value::object(ObjectKind::Object, items.iter().filter_map(entry).collect(), span)
        }
        _ => Value::unknown(why.clone(), span),
    }
}

/// What two values have in common, with the rest unknown.
fn common_part(a: &Value, b: &Value, test: &Value, why: &Unknown, span: &Span) -> Value {
    let same_names = |a: &Object, b: &Object| {
        a.entries().iter().map(|entry| &entry.name).eq(b.entries().iter().map(|entry| &entry.name))
    };
    match (a.kind(), b.kind()) {
        _ if identical(a, b) => if b.is_sensitive() { b } else { a }.clone(),
        _ if let Some(length) = idioms::length_or_null(a, b) => length.clone(),
        (Kind::List(x), Kind::List(y))
            if x.items().len() == y.items().len() && x.first_gap().or(y.first_gap()).is_none() =>
        {
            Value::list(
                x.kind(),
                x.items().iter().zip(y.items()).map(|(a, b)| common_part(a, b, test, why, span)).collect(),
                span,
            )
        }
        (Kind::Object(x), Kind::Object(y)) if same_names(x, y) && x.rest().or(y.rest()).is_none() => {
            let pairs = x.entries().iter().zip(y.entries());
            Value::object(
                x.kind(),
                pairs.map(|(a, b)| a.with_value(common_part(&a.value, &b.value, test, why, span))).collect(),
                span,
            )
        }
        _ => Value::unknown(why.made_by(Operation::Conditional, &[test.clone(), a.clone(), b.clone()]), span),
    }
}
