//! Arithmetic, comparison, logic and the conditional.

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, identical};
use crate::terraform::equality::proven_equal;
use crate::terraform::formula::Operation;
use crate::terraform::functions::as_decimal;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{BinaryOperator as Op, Expr, Form};
use crate::terraform::types::Type;
use crate::terraform::{Kind, Unknown, Value, idioms, long_numbers};

impl Evaluator<'_> {
    pub(super) fn binary(&mut self, operator: Op, [a, b]: &[Expr; 2], span: &Span, env: &Env<'_>) -> Eval<Value> {
        if matches!(operator, Op::And | Op::Or) {
            return self.logic(operator, a, b, span, env);
        }
        let operands = [self.eval(a, env)?, self.eval(b, env)?];
        if self.measures_present_text(operator, a, &operands, env)? {
            return Ok(Value::bool(true, span));
        }
        let result = self.operate(operator, &operands, span);
        self.or_formula(result, &Operation::Binary(operator, &operands), span)
    }

    fn operate(&mut self, operator: Op, [a, b]: &[Value; 2], span: &Span) -> Eval<Value> {
        // Whether a secret is given at all tells nothing of it, and modules choose much by that.
        let tells_of_secret = (a.is_sensitive() || b.is_sensitive()) && !is_nothing(a) && !is_nothing(b);
        let answer = |flag| Ok(Value::bool(flag, span).marked_if(tells_of_secret));
        if matches!(operator, Op::Eq | Op::NotEq) {
            self.budget.spend(a.summary().size.min(b.summary().size) / 256, span)?;
            let are_equal = match a.why_unknown().or_else(|| b.why_unknown()) {
                Some(why) if self.is_exact() => proven_equal(a, b).ok_or(Stop::Unknown(why))?,
                _ => self.equal(a, b)?,
            };
            return answer(are_equal == (operator == Op::Eq));
        }
        if let (Op::Minus, Some(bits)) = (operator, idioms::bits_up_to(a, b, span)) {
            return Ok(bits);
        }
        let (x, y) = (a.require_number()?, b.require_number()?);
        let number = match operator {
            Op::Less => return answer(x < y),
            Op::LessEq => return answer(x <= y),
            Op::Greater => return answer(x > y),
            Op::GreaterEq => return answer(x >= y),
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
        Ok(long_numbers::unrounded(as_decimal(number), span)?.marked_if(a.is_sensitive() || b.is_sensitive()))
    }

    /// `true` settles `||` and `false` settles `&&`, whatever is wrong with the other operand.
    fn logic(&mut self, operator: Op, a: &Expr, b: &Expr, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let decisive = operator == Op::Or;
        let first = self.eval(a, env);
        match &first {
            Ok(value) if value.as_bool() == Some(decisive) => {
                return Ok(Value::bool(decisive, span).marked_if(value.is_sensitive()));
            }
            Err(Stop::Fatal(_)) => return first,
            _ => {}
        }
        let second = self.eval(b, env);
        let open = [&first, &second].into_iter().flatten().find_map(Value::why_unknown);
        if self.is_exact()
            && let Some(why) = open
        {
            let operands = [self.if_reached(first, span)?, self.if_reached(second, span)?];
            return match (operands[0].as_bool(), operands[1].as_bool()) {
                (_, Some(flag)) if flag == decisive => Ok(Value::bool(decisive, span)),
                (_, Some(_)) => Ok(operands[0].clone()),
                (Some(_), _) => Ok(operands[1].clone()),
                (None, None) => self.formula(&why, &Operation::Binary(operator, &operands), span),
            };
        }
        let is_sensitive = [&first, &second].into_iter().flatten().any(Value::is_sensitive);
        let flag = match (first.and_then(|a| a.require_bool()), second.and_then(|b| b.require_bool())) {
            (Err(stop), Ok(flag)) if flag != decisive => Err(stop),
            (Err(Stop::Unknown(why)), Err(Stop::Invalid(_))) => Err(Stop::Unknown(why)),
            (Err(Stop::Unknown(why)), Err(Stop::Unknown(_))) if why.can_be_supplied() => Err(Stop::Unknown(why)),
            (_, second) => second,
        };
        Ok(Value::bool(flag?, span).marked_if(is_sensitive))
    }

    pub(super) fn conditional(&mut self, [test, yes, no]: &[Expr; 3], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let test = self.eval(test, env)?;
        let why = match test.require_bool() {
            Ok(true) => return Ok(self.branch(yes, no, env)?.chosen_by(&test)),
            Ok(false) => return Ok(self.branch(no, yes, env)?.chosen_by(&test)),
            Err(Stop::Unknown(why)) => why,
            Err(stop) => return Err(stop),
        };
        let mut branch = |expr| match self.eval(expr, env) {
            Err(Stop::Invalid(_)) if !self.is_exact() => Err(Stop::Unknown(why.clone())),
            other => self.if_reached(other, span),
        };
        let (yes, no) = (branch(yes)?, branch(no)?);
        self.budget.spend(yes.summary().size.min(no.summary().size) / 16, span)?;
        self.common_part([&test, &yes, &no], &why, span)
    }

    /// The branch that is taken, converted to the type that it shares with the other.
    fn branch(&mut self, taken: &Expr, other: &Expr, env: &Env<'_>) -> Eval<Value> {
        let value = self.eval(taken, env)?;
        let inconsistent =
            || Stop::invalid("one result of the conditional is a collection, and one is not", &other.span);
        if is_scalar(&value) && matches!(other.form, Form::Tuple(_) | Form::Object(_)) {
            return Err(inconsistent());
        }
        if matches!(value.kind(), Kind::Null | Kind::String(_) | Kind::Symbol(_)) {
            return Ok(value);
        }
        let open_steps = self.open_steps;
        let other = self.eval_for_its_type(other, env)?;
        self.open_steps = open_steps;
        if !is_scalar(&value) && is_scalar(&other) {
            return Err(inconsistent());
        }
        self.budget.spend((value.summary().size + other.summary().size) / 1024, &taken.span)?;
        Ok(Type::common(&[&value, &other]).convert(&value).unwrap_or(value))
    }

    /// As in Terraform, a fault in the branch that is not taken only leaves that part of it without a type.
    fn eval_for_its_type(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let span = &expr.span;
        match (self.eval(expr, env), &expr.form) {
            (Err(Stop::Invalid(_)), Form::Tuple(items)) => {
                let items = items.iter().map(|item| self.eval_for_its_type(item, env));
                Ok(Value::list(ListKind::Tuple, items.collect::<Eval<_>>()?, span))
            }
            (Err(Stop::Invalid(_)), Form::Object(items)) if expr.fields().len() == items.len() => {
                let fields = expr.fields().into_iter();
                let entries =
                    fields.map(|(name, value)| Ok(Entry::new(name, span, self.eval_for_its_type(value, env)?)));
                Ok(Value::object(ObjectKind::Object, entries.collect::<Eval<_>>()?, span))
            }
            (Err(Stop::Invalid(_)), _) => Ok(Value::null(span)),
            (result, _) => result,
        }
    }

    /// What the two branches of an open test have in common, with the rest unknown.
    fn common_part(&mut self, [test, a, b]: [&Value; 3], why: &Unknown, span: &Span) -> Eval<Value> {
        let same_names = |a: &Object, b: &Object| {
            a.entries().iter().map(|entry| &entry.name).eq(b.entries().iter().map(|entry| &entry.name))
        };
        Ok(match (a.kind(), b.kind()) {
            _ if identical(a, b) => if b.is_sensitive() { b } else { a }.clone(),
            _ if let Some(length) = idioms::length_or_null(a, b) => length.clone(),
            (Kind::List(x), Kind::List(y))
                if x.items().len() == y.items().len() && x.first_gap().or(y.first_gap()).is_none() =>
            {
                let items = x.items().iter().zip(y.items()).map(|(a, b)| self.common_part([test, a, b], why, span));
                Value::list(x.kind(), items.collect::<Eval<_>>()?, span)
            }
            (Kind::Object(x), Kind::Object(y)) if same_names(x, y) && x.rest().or(y.rest()).is_none() => {
                let pairs = x.entries().iter().zip(y.entries());
                let entries =
                    pairs.map(|(a, b)| Ok(a.with_value(self.common_part([test, &a.value, &b.value], why, span)?)));
                Value::object(x.kind(), entries.collect::<Eval<_>>()?, span)
            }
            _ if self.is_exact() => self.formula(why, &Operation::Conditional([test, a, b]), span)?,
            _ => Value::unknown(why.clone(), span),
        })
    }
}

fn is_scalar(value: &Value) -> bool {
    matches!(value.kind(), Kind::Bool(_) | Kind::Number(_) | Kind::String(_))
}

/// Null, zero, or an empty string or collection.
fn is_nothing(value: &Value) -> bool {
    match value.kind() {
        Kind::Null | Kind::List(_) => value.items().is_empty(),
        Kind::Object(_) => value.entries().is_empty(),
        Kind::Number(number) => *number == 0.0,
        _ => value.as_str() == Some(""),
    }
}
