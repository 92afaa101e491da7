//! Follows `if` and `case`. Where a condition is undecided, each arm is followed and what they leave is merged.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::store::{Changes, Store};
use super::syntax::{Chain, List, Word};
use super::{Context, Jump, Shell, Status};
use crate::userdata::{Hole, Text, Transcript};

/// What one arm of an undecided branch did.
struct Arm {
    variables: Changes,
    files: Changes,
    output: Text,
    jump: Option<Jump>,
    ran_steps: bool,
}

impl Arm {
    fn fails(&self) -> bool {
        matches!(self.jump, Some(Jump::Exit { ok: false } | Jump::Return { ok: false }))
    }
}

impl Shell<'_> {
    pub(super) fn branch(&mut self, arms: &[(List, List)], otherwise: &List) -> Status {
        let mut open = Vec::new();
        let mut last = otherwise;
        for (condition, body) in arms {
            let first = self.step_count();
            let context =
                Context { tested: true, conditional: self.context.conditional || !open.is_empty(), ..self.context };
            let status = self.with_context(context, |shell| shell.list(condition));
            match status {
                Status::Known(true) => {
                    last = body;
                    break;
                }
                Status::Known(false) => {}
                Status::Likely(false) if arms.len() == 1 && otherwise.is_empty() => {
                    self.on_failure(first, |shell| shell.list(body));
                    return Status::OK;
                }
                _ => {
                    if status != Status::Unknown {
                        self.steps_since(first).iter_mut().for_each(|step| step.tolerated = true);
                    }
                    open.push(self.arm(|shell| shell.list(body)).0);
                }
            }
        }
        self.finish_branch(open, last)
    }

    pub(super) fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, List)]) -> Status {
        let subject = self.expand(subject);
        self.undecided = subject.as_str().to_owned();
        let mut open = Vec::new();
        for (patterns, body) in arms {
            let patterns = patterns.iter().map(|pattern| self.expand(pattern)).collect_vec();
            let matches = patterns.iter().map(|pattern| self.matches(pattern, &subject)).collect_vec();
            if matches.contains(&Some(true)) {
                return self.finish_branch(open, body);
            } else if matches.contains(&None) {
                open.push(self.arm(|shell| shell.list(body)).0);
            }
        }
        self.finish_branch(open, &[])
    }

    /// Ends a branch with the arm that runs if none of the `open` ones does.
    fn finish_branch(&mut self, mut open: Vec<Arm>, last: &[Chain]) -> Status {
        if open.iter().all(Arm::fails) && (open.is_empty() || !last.is_empty()) {
            return self.list(last);
        }
        open.push(self.arm(|shell| shell.list(last)).0);
        self.merge(open);
        Status::Unknown
    }

    /// Follows what runs only if a step since `first` fails, and learns from it what that failure means.
    pub(super) fn on_failure(&mut self, first: usize, run: impl FnOnce(&mut Self) -> Status) {
        let middle = self.step_count();
        let (arm, status) = self.arm(run);
        let fatal = match arm.jump {
            Some(Jump::Exit { .. }) => true,
            _ => (arm.fails() || status == Status::Known(false)) && self.options.errexit,
        };
        let (gives_up, has_fallback) = (fatal || arm.fails(), arm.ran_steps);
        for (offset, step) in self.steps_since(first).iter_mut().enumerate() {
            step.vital |= fatal && first + offset < middle;
            // What runs only on the way out, such as an alert, is no more needed than what has a fallback.
            step.tolerated |= gives_up != (first + offset < middle);
            if has_fallback && !gives_up {
                step.alternatives = Some(first);
            }
        }
        // The boot that goes well keeps its variables, but a fallback may write files of its own.
        let quiet = self.arm(|_| Status::OK).0;
        self.merge(vec![quiet, Arm { variables: Changes::new(), output: Text::default(), ran_steps: false, ..arm }]);
    }

    /// Follows what may or may not run.
    pub(super) fn maybe(&mut self, run: impl FnOnce(&mut Self) -> Status) {
        let arms = vec![self.arm(run).0, self.arm(|_| Status::OK).0];
        self.merge(arms);
    }

    /// Follows one arm of an undecided branch, and takes back what it changed.
    fn arm(&mut self, run: impl FnOnce(&mut Self) -> Status) -> (Arm, Status) {
        let (variables, files, first) = (self.variables.checkpoint(), self.files.checkpoint(), self.step_count());
        let undecided = std::mem::take(&mut self.undecided);
        let guard = format!("{} {undecided}", self.guard);
        self.spend(guard.len());
        let outer = std::mem::replace(&mut self.guard, guard.into());
        let (output, status) =
            self.with_context(Context { conditional: true, ..self.context }, |shell| shell.capture(run));
        (self.guard, self.undecided) = (outer, undecided);
        let (variables, files) = (self.variables.rewind(variables), self.files.rewind(files));
        if variables.keys().any(|name| self.exported.contains(name)) {
            self.environment = None;
        }
        (Arm { variables, files, output, jump: self.jump.take(), ran_steps: self.step_count() > first }, status)
    }

    /// Goes on after an undecided branch, with whatever any arm that does not fail may have left.
    fn merge(&mut self, mut arms: Vec<Arm>) {
        if arms.iter().all(Arm::fails) {
            self.jump = arms.first().and_then(|arm| arm.jump);
            return;
        }
        arms.retain(|arm| !arm.fails());
        if arms.iter().all(|arm| arm.jump.is_some()) {
            self.jump = arms.first().and_then(|arm| arm.jump);
        }
        for arm in &arms {
            let returns = matches!(arm.jump, Some(Jump::Return { .. } | Jump::Exit { .. }));
            self.frame.may_have_returned |= returns;
            self.frame.may_have_broken |= arm.jump == Some(Jump::Break);
            // An early end after real work makes the rest the other arm. One after none is a guard against a second run.
            self.context.conditional |= returns && arm.ran_steps;
        }
        for (name, value) in merged(&self.variables, arms.iter().map(|arm| &arm.variables), &mut self.transcript) {
            self.assign(&name, Some(value));
        }
        for (path, text) in merged(&self.files, arms.iter().map(|arm| &arm.files), &mut self.transcript) {
            self.files.set(&path, Some(text));
        }
        if self.output.is_some() {
            let output = either(arms.iter().map(|arm| &arm.output), &mut self.transcript);
            self.print(&output.unwrap_or_default());
        }
    }
}

/// For each name that an arm changed, what it may hold after the branch.
fn merged<'a>(
    store: &Store,
    arms: impl Iterator<Item = &'a Changes> + Clone,
    transcript: &mut Transcript,
) -> Vec<(String, Text)> {
    let names: BTreeSet<&String> = arms.clone().flat_map(Changes::keys).collect();
    let after = |name: &String| {
        let values = arms.clone().filter_map(|changes| changes.get(name).map_or(store.get(name), Option::as_ref));
        Some((name.clone(), either(values, transcript)?))
    };
    names.into_iter().filter_map(after).collect()
}

fn either<'a>(values: impl Iterator<Item = &'a Text>, transcript: &mut Transcript) -> Option<Text> {
    let mut options = values.unique_by(|value| value.as_str()).cloned().collect_vec();
    if options.len() < 2 {
        return options.pop();
    }
    let place = options.iter().find_map(Text::place);
    // Arms that only append keep their common start readable, which is most of a configuration file.
    let shortest = options.iter().min_by_key(|option| option.len()).filter(|shortest| shortest.ends_with('\n'));
    let mut text = shortest
        .filter(|start| options.iter().all(|option| option.starts_with(start.as_str())))
        .cloned()
        .unwrap_or_default();
    let tails = options.iter().map(|option| option.slice(text.len()..option.len())).collect();
    text.push(&transcript.mark(Hole::Either(tails), place));
    Some(text)
}
