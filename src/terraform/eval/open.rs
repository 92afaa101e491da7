//! How an exact evaluation goes on past an open value: it keeps the operation as a formula.

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::ListKind;
use crate::terraform::formula::{Formula, Operation};
use crate::terraform::spelling::Speller;
use crate::terraform::stop::{BUILT_BYTES_PER_STEP, Eval, Stop};
use crate::terraform::types::Type;
use crate::terraform::value::best_reason;
use crate::terraform::{Kind, Precision, Reason, Symbol, Unknown, Value};

/// What stands for any item of an open collection, and for its key.
pub(super) struct LoopVariables {
    pub key: Value,
    pub value: Value,
}

impl LoopVariables {
    /// As they stand after `for`.
    pub fn spelled(&self, with_key: bool) -> String {
        if with_key { format!("{}, {}", self.key, self.value) } else { self.value.to_string() }
    }
}

impl Evaluator<'_> {
    pub(super) fn is_exact(&self) -> bool {
        self.precision == Precision::Exact
    }

    /// The result of an operation, or its formula if it stopped at an open value.
    pub(super) fn or_formula(&mut self, result: Eval<Value>, operation: &Operation<'_>, span: &Span) -> Eval<Value> {
        match result {
            Err(Stop::Unknown(why)) if self.is_exact() => self.formula(&why, operation, span),
            other => other,
        }
    }

    pub(super) fn formula(&mut self, why: &Unknown, operation: &Operation<'_>, span: &Span) -> Eval<Value> {
        let mut speller = Speller::new(&self.secrets.origins);
        // No operand says that a file could not be read.
        if matches!(why.reason(), Reason::File { .. }) {
            speller.sources.insert(Symbol::Unknown(why.without_formula()));
        }
        let formula = Formula::of(operation, speller);
        self.budget.spend(formula.text.len() / BUILT_BYTES_PER_STEP + formula.sources.len(), span)?;
        self.open_steps += 1;
        Ok(Value::unknown(why.with_formula(formula), span))
    }

    /// The value of something that has no value or no files, and that expressions call `name`.
    pub(super) fn missing_value(&self, why: &Unknown, name: String, span: &Span) -> Value {
        if !self.is_exact() {
            return Value::unknown(why.clone(), span);
        }
        Value::unknown(why.with_formula(Formula::name(name, vec![Symbol::Unknown(why.clone())])), span)
    }

    /// A value that has been converted to a type, with a formula for what the type has yet to do to each open part.
    pub(super) fn with_open_conversions(&mut self, of: &Type, value: Value) -> Eval<Value> {
        let span = value.span().clone();
        let converted = match (of, value.kind()) {
            _ if value.is_known() => return Ok(value),
            (_, Kind::Symbol(_)) => {
                let mut value = value;
                for defaults in of.defaults(&span) {
                    value = self.with_open_default(value, Some(defaults))?;
                }
                let is_set = matches!(of, Type::List(ListKind::Set, _));
                return if is_set { self.open_call("toset", &[value], false, &span) } else { Ok(value) };
            }
            (Type::List(kind, item), Kind::List(list)) => {
                let items = list.items().iter().map(|it| self.with_open_conversions(item, it.clone()));
                Value::list(*kind, items.collect::<Eval<_>>()?, &span)
            }
            (Type::Map(item), Kind::Object(map)) if map.rest().is_none() => {
                let entries = map.entries().iter();
                let entries = entries.map(|it| Ok(it.with_value(self.with_open_conversions(item, it.value.clone())?)));
                Value::object(map.kind(), entries.collect::<Eval<_>>()?, &span)
            }
            (Type::Object(fields), Kind::Object(object)) => {
                let mut entries = Vec::new();
                for field in fields {
                    let Some(entry) = object.entry(&field.name) else { continue };
                    let converted = self.with_open_conversions(&field.of, entry.value.clone())?;
                    entries.push(entry.with_value(self.with_open_default(converted, field.default.clone())?));
                }
                Value::object(object.kind(), entries, &span)
            }
            _ => return Ok(value),
        };
        Ok(converted.marked_if(value.is_marked()))
    }

    /// `defaults(value, default)` stands for the value with the default in the place of each null.
    pub(super) fn with_open_default(&mut self, value: Value, default: Option<Value>) -> Eval<Value> {
        match default {
            Some(default) if !default.is_null() && value.as_symbol().is_some() => {
                let span = value.span().clone();
                self.open_call("defaults", &[value, default], false, &span)
            }
            _ => Ok(value),
        }
    }

    /// A call that is not worked out.
    pub(super) fn open_call(&mut self, name: &str, arguments: &[Value], spread: bool, span: &Span) -> Eval<Value> {
        let why = best_reason(arguments.iter().filter_map(Value::why_unknown));
        let why = why.unwrap_or_else(|| Unknown::new(Reason::Function(name.into()), span));
        self.budget.spend(arguments.iter().map(|argument| argument.summary().size / 256).sum(), span)?;
        self.formula(&why, &Operation::Call { name, arguments, spread }, span)
    }

    /// Runs `body` once, for any item of a loop that is open because of `why`. `used` are the names from outside the
    /// loop that its body uses.
    ///
    /// The variables are numbered by how deeply such loops nest. A loop that needs nothing from those around it starts
    /// again at `v0`, and so reads the same whether it is written in place or in a local.
    pub(super) fn for_any_item<T>(
        &mut self,
        why: &Unknown,
        used: &[&str],
        env: &Env<'_>,
        body: impl FnOnce(&mut Self, &LoopVariables) -> Eval<T>,
    ) -> Eval<T> {
        let is_nested = used.iter().any(|name| !matches!(*name, "count" | "each" | "self") && env.binds(name));
        let outer = self.open_loops;
        let level = if is_nested { outer } else { 0 };
        let variables = LoopVariables { key: named(why, format!("k{level}")), value: named(why, format!("v{level}")) };
        self.open_loops = level + 1;
        let result = body(self, &variables);
        self.open_loops = outer;
        result
    }

    /// The value of an expression that Terraform may never come to evaluate, so that a mistake in it ends nothing.
    pub(super) fn if_reached(&mut self, result: Eval<Value>, span: &Span) -> Eval<Value> {
        match result {
            Err(Stop::Invalid(why)) => {
                self.open_steps += 1;
                Ok(named(&why, "error".to_owned()).at(span))
            }
            other => other,
        }
    }
}

/// An open value that reads as a bare name.
pub(super) fn named(why: &Unknown, name: String) -> Value {
    Value::unknown(why.with_formula(Formula::name(name, Vec::new())), why.span())
}
