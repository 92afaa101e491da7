//! The module's own conditions, held against a run's `expect_failures`.

use itertools::Itertools;

use super::asserts::undecided;
use super::state::awaited;
use super::{Evaluation, Phase};
use crate::source::{Diagnostic, Level, Span};
use crate::terraform::dependencies::BlockId;
use crate::terraform::eval::resources::FILE_WRITERS;
use crate::terraform::module::Class;
use crate::terraform::tftest::{Run, RunResult, WrittenAddress};
use crate::terraform::{Kind, Reason, Refusal, Unknown, Value};

/// A `validation`, a `precondition`, a `postcondition` or the `assert` of a `check`, which is false or undecided.
pub struct CheckedCondition {
    /// Such as `var.name` or `aws_instance.web[0]`.
    pub subject: String,
    /// What stops at its failure. Nothing does at that of a `check`.
    pub block: Option<BlockId>,
    pub span: Span,
    /// What to report if it is false, or else why it is undecided.
    pub failure: Result<Diagnostic, Unknown>,
}

impl CheckedCondition {
    fn is_named_by(&self, address: &WrittenAddress) -> bool {
        self.subject.strip_prefix(&address.text).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    }
}

impl Evaluation<'_> {
    /// Terraform applies nothing after a plan that fails, even in a way that the run expects.
    pub(super) fn judge_plan_before_apply(&self, run: &Run, result: &mut RunResult) {
        let failed = self.failed_blocks();
        for condition in self.reached_conditions(&failed).filter(|condition| condition.block.is_some()) {
            let Ok(failure) = &condition.failure else { continue };
            let mut failure = as_error(failure);
            if run.expected_failures.iter().any(|address| condition.is_named_by(address)) {
                failure = failure.help("it fails while planning, so nothing is applied: add `command = plan`");
            }
            result.failures.push(failure);
        }
        result.errors.extend(self.reached_refusals(&failed));
        result.doubts.extend(self.unplannable());
    }

    /// Gives the blocks at which Terraform stops.
    pub(super) fn judge_conditions(&self, run: &Run, result: &mut RunResult) -> Vec<BlockId> {
        let failed = self.failed_blocks();
        let is_plan = self.evaluator.test.as_ref().is_some_and(|test| test.phase == Phase::Plan);
        let conditions: Vec<&CheckedCondition> = self.reached_conditions(&failed).collect();
        for condition in &conditions {
            match &condition.failure {
                _ if run.expected_failures.iter().any(|address| condition.is_named_by(address)) => {}
                Ok(failure) => result.failures.push(as_error(failure)),
                // A plan leaves it to the apply.
                Err(why) if is_plan && awaited(why).is_some() && condition.block.is_some() => {}
                // These are reported by themselves.
                Err(why) if matches!(why.reason(), Reason::Invalid(_) | Reason::UnsetVariable(_)) => {}
                Err(why) => {
                    let what = format!("a condition of `{}`", condition.subject);
                    result.doubts.push(undecided(&what, &condition.span, why));
                }
            }
        }
        for address in &run.expected_failures {
            let own: Vec<_> = conditions.iter().filter(|condition| condition.is_named_by(address)).collect();
            if own.iter().any(|condition| condition.failure.is_ok()) {
                continue;
            }
            match own.iter().find_map(|condition| condition.failure.as_ref().err()) {
                Some(why) => {
                    result.doubts.push(undecided(&format!("whether `{}` fails", address.text), &address.span, why))
                }
                None => result.failures.push(self.missing_failure(address)),
            }
        }
        result.errors.extend(self.reached_refusals(&failed));
        result.doubts.extend(self.unset_variables(run));
        if failed.is_empty() {
            result.doubts.extend(self.unplannable());
            result.doubts.extend(self.unread_file());
        }
        failed
    }

    fn conditions(&self) -> &[CheckedCondition] {
        self.evaluator.test.as_ref().map_or(&[], |test| &test.conditions)
    }

    fn failed_blocks(&self) -> Vec<BlockId> {
        self.conditions().iter().filter(|it| it.failure.is_ok()).filter_map(|it| it.block).collect()
    }

    /// Whether Terraform never comes to a block, because it waits for another that has failed.
    pub(super) fn is_cut_off(&self, block: BlockId, failed: &[BlockId]) -> bool {
        let others: Vec<BlockId> = failed.iter().copied().filter(|other| *other != block).collect();
        !others.is_empty() && self.configuration.dependencies.waits_for_any(block, &others)
    }

    fn reached_conditions<'a>(&'a self, failed: &'a [BlockId]) -> impl Iterator<Item = &'a CheckedCondition> {
        self.conditions().iter().filter(move |condition| match condition.block {
            Some(block) => !self.is_cut_off(block, failed),
            // Checks come last, and not at all after a failure.
            None => failed.is_empty(),
        })
    }

    /// The invalid expressions that Terraform comes to. Others may only follow from a value that it has turned down.
    fn reached_refusals(&self, failed: &[BlockId]) -> Vec<Diagnostic> {
        let refusals = self.configuration.refusals.iter();
        refusals.filter(|it| failed.is_empty() || self.is_reached(it, failed)).map(|it| as_error(&it.warning)).collect()
    }

    fn is_reached(&self, refusal: &Refusal, failed: &[BlockId]) -> bool {
        let holds = |span: &Span| {
            let mut places = refusal.warning.labels.iter().map(|label| &label.span);
            places.any(|place| span.range().contains(&place.range().start) && span.source() == place.source())
        };
        let mut is_in_a_block = false;
        for (scope, home) in self.evaluator.scopes.iter().enumerate() {
            for (index, declaration) in home.module.declarations.iter().enumerate().filter(|(_, it)| holds(&it.span)) {
                let block = BlockId { scope, index };
                // All of a variable's validations are evaluated, but nothing after a precondition that fails.
                let stops_itself = failed.contains(&block) && declaration.class != Class::Variable;
                // A call's arguments are evaluated for its variables, each of which waits for other things.
                if stops_itself || declaration.class == Class::Call || self.is_cut_off(block, failed) {
                    return false;
                }
                is_in_a_block = true;
            }
        }
        is_in_a_block
    }

    fn missing_failure(&self, address: &WrittenAddress) -> Diagnostic {
        let is_cut_off = self.conditions().iter().any(|it| it.is_named_by(address) && it.failure.is_ok());
        let help = match is_cut_off {
            true => "Terraform stops at another failure before it comes to this one; expect each in a run of its own",
            false => "correct its condition or this run's variables, or take it out of `expect_failures`",
        };
        Diagnostic::error(format!("`{}` was expected to fail, and does not", address.text)).at(&address.span).help(help)
    }

    /// Terraform refuses the run unless it is given these from outside, as the module's CI may well do.
    fn unset_variables(&self, run: &Run) -> Vec<Diagnostic> {
        let mut doubts = Vec::new();
        for why in self.configuration.unset_variables.iter().unique_by(|why| why.to_string()) {
            let Reason::UnsetVariable(name) = why.reason() else { continue };
            let doubt = Diagnostic::warning(format!("Terraform refuses this run unless `var.{name}` is given a value"));
            let help = format!("set it in a `variables` block, with `--var {name}=VALUE`, or as `TF_VAR_{name}`");
            doubts.push(doubt.at(&run.span.first_line()).label(why.span(), "nothing sets this").help(help));
        }
        doubts
    }

    /// Terraform refuses a `count` or `for_each` that a plan does not know, unless a provider gives the value early.
    fn unplannable(&self) -> Option<Diagnostic> {
        self.configuration.resources.iter().find_map(|resource| {
            let why = resource.may_exist.as_ref()?;
            awaited(why)?;
            Some(undecided(&format!("whether `{}` can be planned", resource.address.block()), &resource.span, why))
        })
    }

    /// Terraform refuses a file that is not there, but this checkout may lack one that a build step makes.
    fn unread_file(&self) -> Option<Diagnostic> {
        let bodies = self.configuration.resources.iter().filter(|it| it.may_exist.is_none()).map(|it| &it.body);
        let values = bodies.chain(self.configuration.outputs.iter().map(|it| &it.value));
        let why = values.filter_map(unread_file_in).find(|why| !self.writes_file(why))?;
        Some(undecided("whether the module can be planned", why.span(), &why))
    }

    fn writes_file(&self, unread: &Unknown) -> bool {
        let Reason::File { path, .. } = unread.reason() else { return false };
        self.configuration.resources.iter().any(|resource| {
            let mut writers = FILE_WRITERS.iter().filter(|(kind, _)| *kind == resource.address.kind());
            writers.any(|(_, argument)| resource.get(argument).and_then(Value::as_str) == Some(path))
        })
    }
}

fn unread_file_in(value: &Value) -> Option<Unknown> {
    match value.kind() {
        _ if value.is_known() => None,
        Kind::List(_) => value.items().iter().find_map(unread_file_in),
        Kind::Object(_) => value.entries().iter().find_map(|entry| unread_file_in(&entry.value)),
        _ => value.why_unknown().filter(|why| matches!(why.reason(), Reason::File { .. })),
    }
}

fn as_error(warning: &Diagnostic) -> Diagnostic {
    Diagnostic { level: Level::Error, ..warning.clone() }
}
