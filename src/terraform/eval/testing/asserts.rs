//! A run's `assert` blocks.

use std::collections::HashMap;

use itertools::Itertools;

use super::Evaluation;
use super::state::awaited;
use super::variables::{names_under, runs_named_in};
use crate::source::{Diagnostic, Span};
use crate::terraform::collection::{Entry, ObjectKind};
use crate::terraform::dependencies::BlockId;
use crate::terraform::eval::refusals::{not_declared, wrong_name};
use crate::terraform::eval::{CellId, Env};
use crate::terraform::module::Class;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{BinaryOperator, Expr, Form, Surroundings};
use crate::terraform::target::{DeclarationKey, NameMeaning};
use crate::terraform::tftest::{Assert, Run, RunResult};
use crate::terraform::{Mode, Reason, Unknown, Value};

/// How many of a condition's values a failure shows, and how many characters of each.
const MAX_VALUES: usize = 8;
const MAX_CHARACTERS: usize = 300;

type EarlierRuns = HashMap<String, Value>;

impl Evaluation<'_> {
    /// `failed` are the blocks at which Terraform has stopped, as the run expects.
    pub(super) fn judge_asserts(
        &mut self,
        run: &Run,
        earlier: &EarlierRuns,
        failed: &[BlockId],
        result: &mut RunResult,
    ) -> Eval<()> {
        for assert in &run.asserts {
            let decided =
                self.check_is_planned(&assert.condition, run, failed).and_then(|()| self.judge(assert, earlier));
            match decided {
                Ok(None) => {}
                Ok(Some(failure)) => result.failures.push(failure),
                Err(Stop::Unknown(why)) => result.doubts.push(undecided("this assert", &assert.condition.span, &why)),
                Err(Stop::Invalid(why)) if why.span().source() == assert.condition.span.source() => {
                    result.errors.push(refused(&why));
                }
                Err(Stop::Invalid(why)) => {
                    result.errors.push(refused(&why).label(&assert.condition.span, "needed here"))
                }
                Err(fatal) => return Err(fatal),
            }
        }
        Ok(())
    }

    /// The failure to report, if the assert is false.
    fn judge(&mut self, assert: &Assert, earlier: &EarlierRuns) -> Eval<Option<Diagnostic>> {
        // Terraform refuses a message that it cannot evaluate, even if the condition holds.
        let message = self.eval(&assert.message, earlier)?;
        message.require_scalar()?;
        if self.decide(&assert.condition, earlier)? {
            return Ok(None);
        }
        let title = format!("assert failed: {}", message.to_string().split_whitespace().join(" "));
        let mut lines = vec![title];
        if assert.condition.span.text().contains('\n') {
            lines.push(format!("the condition is {}", assert.condition.span.text().split_whitespace().join(" ")));
        }
        lines.extend(self.values_in(&assert.condition, earlier));
        let failure = Diagnostic::error(lines.join("\n")).label(&assert.condition.span, "this is false");
        if self.differs_only_in_type(&assert.condition, earlier) {
            return Ok(Some(
                failure.help("the two sides differ only in type; use `tolist`, `toset` or `tomap` on both"),
            ));
        }
        Ok(Some(failure))
    }

    fn differs_only_in_type(&mut self, condition: &Expr, earlier: &EarlierRuns) -> bool {
        let Form::Binary(BinaryOperator::Eq, sides) = &condition.form else { return false };
        match (self.eval(&sides[0], earlier), self.eval(&sides[1], earlier)) {
            (Ok(left), Ok(right)) => left.is_identical_to(&right),
            _ => false,
        }
    }

    /// A provider may keep a list as a set, so the answer must be the same in either order.
    fn decide(&mut self, condition: &Expr, earlier: &EarlierRuns) -> Eval<bool> {
        self.order_lists(false);
        let as_written = self.eval(condition, earlier)?.require_bool()?;
        let Some(attribute) = self.order_lists(true) else { return Ok(as_written) };
        let as_sets = self.eval(condition, earlier).and_then(|value| value.require_bool());
        self.order_lists(false);
        match as_sets {
            Ok(same) if same == as_written => Ok(same),
            Err(Stop::Fatal(error)) => Err(Stop::Fatal(error)),
            _ => {
                let reason = Reason::Unrecorded { attribute, problem: "is in an order that only its provider knows" };
                Err(Stop::Unknown(Unknown::new(reason, &condition.span)))
            }
        }
    }

    /// Says in which order lists are taken from now on, and gives an attribute whose order was used until now.
    fn order_lists(&mut self, as_sets: bool) -> Option<String> {
        let untyped = &mut self.evaluator.test.as_mut()?.untyped;
        untyped.as_sets = as_sets;
        untyped.ordered.take()
    }

    /// An expression in the root module's scope, to which a test adds `output`, `run` and variables of its own.
    fn eval(&mut self, expr: &Expr, earlier: &EarlierRuns) -> Eval<Value> {
        self.check_names(expr)?;
        let runs = runs_named_in(expr, earlier)?;
        let variables = self.named_in(expr, "var", Class::Variable)?;
        let outputs = self.named_in(expr, "output", Class::Output)?;
        let module = Env::Module(0);
        let with_runs = Env::Bound("run", &runs, &module);
        let with_variables = Env::Bound("var", &variables, &with_runs);
        self.evaluator.eval(expr, &Env::Bound("output", &outputs, &with_variables))
    }

    /// Terraform refuses a name that is not declared even inside `try` or `can`.
    fn check_names(&self, expr: &Expr) -> Eval<()> {
        let mut first = None;
        expr.visit_uses(&mut |used| {
            let is_added =
                matches!(&used.form, Form::Name(root, _) if matches!(root.as_str(), "run" | "var" | "output"));
            if first.is_none() && !is_added {
                first = wrong_name(&self.evaluator.scopes[0].module, used, Surroundings::default())
                    .map(|it| Stop::invalid(it, &used.span));
            }
        });
        first.map_or(Ok(()), Err)
    }

    /// An object of the variables, or the outputs, that the expression names under `root`.
    fn named_in(&mut self, expr: &Expr, root: &str, class: Class) -> Eval<Value> {
        let module = self.evaluator.scopes[0].module.clone();
        let mut entries = Vec::new();
        for (name, place) in names_under(root, expr) {
            let key = DeclarationKey::new(class, name);
            let value = match (module.find(key), self.own_variables.get(name)) {
                (Some(index), _) => self.evaluator.force(CellId::Declaration { scope: 0, index })?,
                (None, Some(own)) if class == Class::Variable => own.clone(),
                (None, _) => return Err(Stop::invalid(not_declared(&module, key), place)),
            };
            entries.push(Entry::new(name, place, value));
        }
        Ok(Value::object(ObjectKind::Object, entries, &expr.span))
    }

    /// "`NAME` is VALUE" for each name in the condition.
    fn values_in(&mut self, condition: &Expr, earlier: &EarlierRuns) -> Vec<String> {
        let mut names = Vec::new();
        condition.visit_uses(&mut |used| {
            if matches!(used.form, Form::Name(..)) {
                names.push(used);
            }
        });
        let mut lines = Vec::new();
        for name in names.into_iter().unique_by(|name| name.span.text()).take(MAX_VALUES) {
            // One that uses the variable of a loop has no value by itself.
            let Ok(value) = self.eval(name, earlier) else { continue };
            let mut shown = format!("{value:?}");
            if let Some((end, _)) = shown.char_indices().nth(MAX_CHARACTERS) {
                // Cut between words, so that no secret is left as a part that the mask would miss.
                let end = shown[..end].rfind([' ', ',']).unwrap_or(0);
                shown.replace_range(end.., " ...");
            }
            lines.push(format!("{} is {shown}", name.span.text().split_whitespace().join(" ")));
        }
        lines
    }

    /// Unknown if the condition names something that Terraform leaves out of this plan.
    fn check_is_planned(&self, condition: &Expr, run: &Run, failed: &[BlockId]) -> Eval<()> {
        let module = &self.evaluator.scopes[0].module;
        let outputs =
            names_under("output", condition).into_iter().map(|(name, _)| DeclarationKey::new(Class::Output, name));
        let mut keys = outputs.collect_vec();
        condition.visit_uses(&mut |used| {
            if let Form::Name(root, path) = &used.form
                && let Some((NameMeaning::Declaration(key), _)) = NameMeaning::of(root, path)
            {
                keys.push(key);
            }
        });
        for key in keys.into_iter().filter(|key| key.class != Class::Variable) {
            let Some(index) = module.find(key) else { continue };
            let (block, name) = (BlockId { scope: 0, index }, key.to_string());
            let is_targeted = run.options.target.is_empty() || run.options.target.iter().any(|it| it.text == name);
            let problem = if failed.contains(&block) || self.is_cut_off(block, failed) {
                "is not planned after the failure that this run expects"
            } else if run.options.is_refresh_only || !is_targeted {
                "may be left out of the plan by this run's `plan_options`"
            } else {
                continue;
            };
            return Err(Stop::Unknown(Unknown::new(Reason::Unrecorded { attribute: name, problem }, &condition.span)));
        }
        Ok(())
    }
}

/// Says that `what`, at `span`, cannot be decided, and which value is open.
pub fn undecided(what: &str, span: &Span, why: &Unknown) -> Diagnostic {
    let (reason, help) = match why.reason() {
        Reason::AfterApply(reference) if awaited(why).is_some() => (
            format!("`{reference}` is not set, so only its provider or an apply knows it"),
            "give it a value in an `override_resource` with `override_during = plan`, or run `terraform test`"
                .to_owned(),
        ),
        Reason::AfterApply(reference) => {
            let block = if reference.address.mode() == Mode::Data { "override_data" } else { "override_resource" };
            // The address starts with `run.NAME.`.
            let name = reference.to_string().splitn(3, '.').last().unwrap_or_default().to_owned();
            (
                format!("only its provider knows `{name}`"),
                format!("give it a value in an `{block}`, or run `terraform test`"),
            )
        }
        Reason::File { .. } | Reason::MissingModule { .. } => (why.to_string(), why.help()),
        _ => (why.to_string(), "`terraform test` can decide it".to_owned()),
    };
    Diagnostic::warning(format!("{what} cannot be decided: {reason}")).at(&span.first_line()).help(help)
}

pub fn refused(why: &Unknown) -> Diagnostic {
    let message = match why.reason() {
        Reason::Invalid(problem) => format!("Terraform would refuse this: {problem}"),
        _ => why.to_string(),
    };
    Diagnostic::error(message).at(&why.span().first_line())
}
