//! Function calls, and the functions that need the evaluator itself.

use super::refusals::no_function;
use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::holds_unknown;
use crate::terraform::formula::Operation;
use crate::terraform::functions::{self, Arguments};
use crate::terraform::stop::{BUILT_BYTES_PER_STEP, Eval, Stop};
use crate::terraform::syntax::Call;
use crate::terraform::types::Type;
use crate::terraform::{Kind, Value};

/// Functions whose work does not grow with the collection that they are given.
const CONSTANT_TIME: [&str; 3] = ["element", "length", "lookup"];
/// Searching a list builds nothing, so it costs less than other work on it.
const COMPARISONS_PER_STEP: usize = 16;

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, span: &Span, env: &Env<'_>) -> Eval<Value> {
        match call.name.as_str() {
            "try" => return self.first_valid(call, span, env),
            "can" => return self.can(call, span, env),
            name if !functions::exists(name) => return Err(Stop::invalid(no_function(name), span)),
            _ => {}
        }
        let mut values = self.eval_all(&call.arguments, env)?;
        if let Some(last) = values.pop_if(|_| call.spread) {
            if self.is_exact() && !last.has_known_shape() {
                values.push(last);
                return self.open_call(&call.name, &values, true, span);
            }
            let open_ended = matches!(call.name.as_str(), "concat" | "merge");
            values.extend_from_slice(&if open_ended { last.require_items()? } else { last.require_all_items()? });
        }
        self.prepare_call_in_test(&call.name, &mut values)?;
        if call.name == "nonsensitive" {
            self.secrets.unmarked.extend(values.iter().flat_map(Value::references));
        }
        if self.is_exact() && !values.iter().all(Value::is_known) {
            return self.call_around_open_values(call, values, span);
        }
        self.apply(call, &values, span)
    }

    fn call_around_open_values(&mut self, call: &Call, values: Vec<Value>, span: &Span) -> Eval<Value> {
        let mut values = functions::essential_arguments(&call.name, values);
        let reads_file = call.name.starts_with("file") || call.name == "templatefile";
        if reads_file && let Some(digest) = values.first().and_then(|path| self.digest_of_candidates(path, span)) {
            values.push(digest);
            return self.open_call(&call.name, &values, false, span);
        }
        if let ("coalesce", [only]) = (call.name.as_str(), values.as_slice()) {
            return Ok(only.clone());
        }
        if !values.iter().all(Value::is_known) && !functions::assumes_nothing(&call.name, &values) {
            return self.open_call(&call.name, &values, false, span);
        }
        let result = self.apply(call, &values, span)?;
        // The function went on past something, and did not keep how.
        if holds_unknown(&result) {
            return self.open_call(&call.name, &values, false, span);
        }
        Ok(result)
    }

    fn apply(&mut self, call: &Call, values: &[Value], span: &Span) -> Eval<Value> {
        let result = self.once_for_inputs(call, span, values, |this| {
            let is_cheap = CONSTANT_TIME.contains(&call.name.as_str())
                && !values.first().is_some_and(|first| matches!(first.kind(), Kind::String(_)));
            if !is_cheap {
                let steps: usize = values.iter().map(|value| cost(value, 256)).sum();
                this.budget.spend(if call.name == "contains" { steps / COMPARISONS_PER_STEP } else { steps }, span)?;
            }
            let arguments = Arguments::new(&call.name, values, span);
            let result = this.dispatch(&arguments)?;
            if this.is_judging_run() && call.name == "yamlencode" && functions::terraform_would_fold(&result) {
                return Err(arguments.unsupported());
            }
            if !is_cheap {
                this.budget.spend(cost(&result, BUILT_BYTES_PER_STEP), span)?;
            }
            Ok(if arguments.read_a_secret() { this.secrets.mark(&result) } else { result })
        });
        self.or_formula(result, &Operation::Call { name: &call.name, arguments: values, spread: false }, span)
    }

    fn dispatch(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        match arguments.name {
            "lookup" => self.lookup(arguments.count(2..=3)?),
            "sensitive" => Ok(self.secrets.mark(arguments.count(1..=1)?.get(0)?)),
            "templatefile" => self.template_file(arguments.count(2..=2)?),
            "templatestring" => self.template_string(arguments.count(2..=2)?.get(0)?, arguments.get(1)?),
            "fileexists" => self.file_exists(arguments.count(1..=1)?),
            "fileset" => self.file_set(arguments.count(2..=2)?),
            "abspath" => self.absolute_path(arguments.count(1..=1)?),
            // The checker reads on, but a golden must show that the home folder is filled in.
            "pathexpand" if self.is_exact() && arguments.get(0)?.as_str().is_some_and(|it| it.starts_with('~')) => {
                Err(arguments.unsupported())
            }
            "file" => self.file(arguments.count(1..=1)?),
            "filebase64" => self.of_file("base64encode", arguments),
            "filemd5" | "filesha1" | "filesha256" | "filesha512" | "filebase64sha256" | "filebase64sha512" => {
                self.of_file(arguments.name.trim_start_matches("file"), arguments)
            }
            // `can` and `try` catch this too.
            name if !functions::exists(name) => {
                Err(Stop::invalid(format!("there is no function `{name}`"), arguments.span))
            }
            _ => functions::call(arguments, &mut self.patterns).unwrap_or_else(|| Err(arguments.unsupported())),
        }
    }

    fn of_file(&mut self, function: &str, arguments: &Arguments<'_>) -> Eval<Value> {
        let file = self.file(arguments.count(1..=1)?)?;
        if function != "base64encode" {
            self.budget.spend(file.summary().size / 4096, arguments.span)?;
        }
        self.dispatch(&Arguments::new(function, &[file], arguments.span))
    }

    fn first_valid(&mut self, call: &Call, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let (mut failure, mut candidates) = (Stop::invalid("`try` needs an argument", span), Vec::new());
        let open_steps = self.open_steps;
        for argument in &call.arguments {
            let before = self.open_steps;
            match self.eval(argument, env) {
                Err(invalid @ Stop::Invalid(_)) => failure = invalid,
                Ok(value) if self.may_yet_fail(&value, before) => candidates.push(value),
                certain => {
                    candidates.push(certain?);
                    let result = self.first_of(candidates, span);
                    self.open_steps = open_steps;
                    return result;
                }
            }
        }
        if candidates.is_empty() { Err(failure) } else { self.first_of(candidates, span) }
    }

    fn first_of(&mut self, mut candidates: Vec<Value>, span: &Span) -> Eval<Value> {
        if candidates.len() == 1 { Ok(candidates.remove(0)) } else { self.open_call("try", &candidates, false, span) }
    }

    /// Whether the expression that gave `value` left an operation open, which may fail once it can be done.
    fn may_yet_fail(&self, value: &Value, open_steps_before: usize) -> bool {
        self.is_exact() && self.open_steps != open_steps_before && !value.is_known()
    }

    fn can(&mut self, call: &Call, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let [argument] = call.arguments.as_slice() else { return Err(Stop::invalid("`can` takes 1 argument", span)) };
        let open_steps = self.open_steps;
        let value = match self.eval(argument, env) {
            Err(Stop::Invalid(_)) => return Ok(Value::bool(false, span)),
            other => other?,
        };
        if self.may_yet_fail(&value, open_steps) {
            return self.open_call("can", &[value], false, span);
        }
        if self.is_exact() {
            return Ok(Value::bool(true, span));
        }
        if !value.is_known() && self.matches_known_part(argument, env)? {
            return Ok(Value::bool(true, span));
        }
        // A path into what a provider fills in may lead nowhere.
        let is_deep = value.as_reference().is_some_and(|it| it.path.len() > 1);
        if is_deep || (holds_unknown(&value) && !matches!(value.kind(), Kind::List(_) | Kind::Object(_))) {
            value.require_known()?;
        }
        Ok(Value::bool(true, span))
    }

    fn lookup(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        let map = arguments.get(0)?;
        if map.as_symbol().is_none() && map.repeated().is_none() {
            map.require_object()?;
        }
        let key = arguments.get(1)?.require_text()?.finish(arguments.span);
        let found = match (self.index(map, &key, arguments.span), arguments.get(2)) {
            (Err(Stop::Invalid(_)), Ok(default)) => {
                Type::of_values_in(map).convert(default).unwrap_or_else(|_| default.clone())
            }
            (found, _) => found?,
        };
        Ok(found.chosen_by(&key))
    }
}

/// The steps that it takes to read or to build a value.
fn cost(value: &Value, bytes_per_step: usize) -> usize {
    match value.kind() {
        // A collection shares its items with others.
        Kind::List(_) | Kind::Object(_) => value.items().len() + value.entries().len() + value.summary().size / 256,
        _ => value.summary().size / bytes_per_step,
    }
}
