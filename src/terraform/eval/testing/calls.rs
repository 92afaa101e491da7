//! Function calls in a test, which may assume less of an open value than the checker does.

use super::Phase;
use super::state::awaited_in;
use crate::terraform::collection::ListKind;
use crate::terraform::equality::is_blank;
use crate::terraform::eval::{Env, Evaluator};
use crate::terraform::functions::Arguments;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{BinaryOperator, Expr, Form};
use crate::terraform::text::{Builder, HOLE};
use crate::terraform::{Kind, Reason, Unknown, Value};

/// Functions whose result depends on the order of a list that they are given, and that take a set too.
const ORDERED: [&str; 6] = ["tolist", "join", "jsonencode", "yamlencode", "flatten", "formatlist"];

/// Functions that Terraform calls even with a string that is not known yet.
const TAKE_UNKNOWN: [&str; 5] = ["lookup", "sensitive", "nonsensitive", "startswith", "tostring"];

/// Functions that the checker takes to leave the open parts of a string as they are.
const REWRITING: [&str; 8] =
    ["chomp", "lower", "pathexpand", "replace", "trim", "trimprefix", "trimspace", "trimsuffix"];

/// Functions that the checker takes to find nothing in an open value, or to leave it in its place.
const SEARCHING: [&str; 4] = ["regex", "regexall", "sort", "split"];

/// What makes a pattern look at the text around its match.
const EDGES: [&str; 6] = ["^", "$", r"\A", r"\z", r"\b", r"\B"];

impl Evaluator<'_> {
    /// Whether this evaluation decides a run, and does not only describe it.
    pub(in crate::terraform::eval) fn is_judging_run(&self) -> bool {
        self.test.as_ref().is_some_and(|test| test.phase != Phase::Golden)
    }

    /// Makes a function's arguments what Terraform would give it in a test.
    pub(in crate::terraform::eval) fn prepare_call_in_test(
        &mut self,
        function: &str,
        arguments: &mut [Value],
    ) -> Eval<()> {
        if !self.is_judging_run() {
            return Ok(());
        }
        for argument in arguments {
            if matches!(function, "tolist" | "toset") {
                *argument = self.as_collection(argument.clone());
            }
            if ORDERED.contains(&function) {
                *argument = self.in_provider_order(argument.clone());
            }
            // To a plan, a string is unknown as a whole if any part of it is.
            if matches!(argument.kind(), Kind::String(_))
                && !TAKE_UNKNOWN.contains(&function)
                && let Some(awaited) = awaited_in(argument)
            {
                return Err(Stop::Unknown(Unknown::new(Reason::AfterApply(awaited), argument.span())));
            }
            // One mark stands for both sensitive and ephemeral, and a provider may mark any attribute.
            let is_mark_open = match function {
                "ephemeralasnull" => argument.is_sensitive(),
                "issensitive" => !argument.is_sensitive() && self.is_from_provider(argument),
                _ => false,
            };
            if is_mark_open {
                return Err(Stop::Unknown(Unknown::new(Reason::Function(function.into()), argument.span())));
            }
            if SEARCHING.contains(&function) {
                argument.require_known()?;
            }
            if REWRITING.contains(&function) {
                *argument = without_references(argument);
            }
        }
        Ok(())
    }

    /// A value that is about to be used as a collection. Each that a mock makes up is empty.
    pub(in crate::terraform::eval) fn as_collection(&self, value: Value) -> Value {
        let (Some(test), Some(attribute)) = (&self.test, value.as_reference()) else { return value };
        let is_mocked = test.fillers.values().any(|it| it.address == attribute.address && it.makes_up_the_rest());
        if is_mocked && attribute.path.len() == 1 {
            Value::list(ListKind::List, Vec::new(), value.span())
        } else {
            value
        }
    }

    /// In a test, whether `left` is the open `length(...)` of a text that is surely not empty, such as an ID, and the
    /// operator asks just that.
    pub(in crate::terraform::eval) fn measures_present_text(
        &mut self,
        operator: BinaryOperator,
        left: &Expr,
        [length, bound]: &[Value; 2],
        env: &Env<'_>,
    ) -> Eval<bool> {
        let Form::Call(call) = &left.form else { return Ok(false) };
        if !self.is_judging_run() || call.name != "length" || length.is_known() {
            return Ok(false);
        }
        let asks_for_any = matches!(
            (operator, bound.as_i64()),
            (BinaryOperator::Greater | BinaryOperator::NotEq, Some(0)) | (BinaryOperator::GreaterEq, Some(1))
        );
        let ([text], true) = (call.arguments.as_slice(), asks_for_any) else { return Ok(false) };
        let text = self.eval(text, env)?;
        let is_text = matches!(text.kind(), Kind::String(_) | Kind::Symbol(_));
        Ok(is_text && awaited_in(&text).is_none() && matches!(is_blank(&text), Ok(false)))
    }

    /// In a test, whether `expr` is a `regex(...)` that matches whatever the open parts of its text turn out to be.
    pub(in crate::terraform::eval) fn matches_known_part(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<bool> {
        let Form::Call(call) = &expr.form else { return Ok(false) };
        if !self.is_judging_run() || call.name != "regex" {
            return Ok(false);
        }
        let arguments = self.eval_all(&call.arguments, env)?;
        let [pattern, text] = arguments.as_slice() else { return Ok(false) };
        let Some(written) = pattern.as_str() else { return Ok(false) };
        let operators = written.replace(r"\\", "").replace(r"\$", "").replace("[^", "[");
        let sees_edges = EDGES.iter().any(|edge| operators.contains(edge));
        if sees_edges || !matches!(text.kind(), Kind::String(_)) || awaited_in(text).is_some() {
            return Ok(false);
        }
        Ok(Builder::of(text).split(HOLE).any(|part| {
            let values = [pattern.clone(), Value::string(part, &expr.span)];
            matches!(self.patterns.call(&Arguments::new("regex", &values, &expr.span)), Some(Ok(_)))
        }))
    }
}

/// A string with an unknown for each open part, which then no longer equals what it was.
fn without_references(value: &Value) -> Value {
    if value.is_known() || !matches!(value.kind(), Kind::String(_) | Kind::Symbol(_)) {
        return value.clone();
    }
    let (text, mut result) = (Builder::of(value), Builder::default());
    for (range, run) in text.runs() {
        match run.tag.hole.as_deref().and_then(Value::why_unknown) {
            Some(why) => result.push(&Value::unknown(why, value.span())),
            None => result.push_slice(&text, range),
        }
    }
    result.finish(value.span())
}
