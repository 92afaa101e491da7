//! Follows `if`, `case` and the right side of `||`. `forks` does the work where a condition is undecided.

use itertools::Itertools;

use super::forks::{Arm, Fork};
use super::syntax::{Chain, CommandList, Word};
use super::{CommandContext, ExitStatus, Jump, Shell};
use crate::logic::{Undecided, any};

/// What a script does about a command that fails.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reaction {
    /// It ends.
    Exits,
    /// The function returns the failure to its caller.
    Returns,
    /// It runs another command in its place.
    FallsBack,
    Ignores,
}

impl Shell<'_> {
    pub(super) fn branch(&mut self, arms: &[(CommandList, CommandList)], otherwise: &CommandList) -> ExitStatus {
        let mut fork = Fork::default();
        for (condition, body) in arms {
            let first = self.step_count();
            let conditional = self.context.conditional || !fork.arms.is_empty();
            let context = CommandContext { tested: true, conditional, ..self.context };
            let status = self.with_context(context, |shell| shell.list(condition));
            match status {
                ExitStatus::Known(true) => return self.last_arm(fork, body),
                ExitStatus::Known(false) => continue,
                // `if ! a; then b; fi` is `a || b`.
                ExitStatus::Likely(false) if arms.len() == 1 && otherwise.is_empty() => {
                    self.on_failure(first, |shell| shell.list(body));
                    return ExitStatus::OK;
                }
                ExitStatus::Likely(_) => {
                    for step in self.steps_since(first) {
                        step.tolerated = true;
                    }
                }
                ExitStatus::Unknown => {}
            }
            self.follow_arm(&mut fork, |shell| shell.list(body));
        }
        self.last_arm(fork, otherwise)
    }

    pub(super) fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, CommandList)]) -> ExitStatus {
        let subject = self.expand_to_test(subject);
        self.forks.undecided = subject.as_str().to_owned();
        let mut fork = Fork::default();
        // The values that the subject may have, and that no arm is certain to have taken yet.
        let mut values = self.transcript.choices(&subject);
        for (patterns, body) in arms {
            let patterns = patterns.iter().map(|pattern| self.pattern(pattern)).collect_vec();
            let mut may_match = false;
            for value in std::mem::take(&mut values) {
                let matches =
                    any(patterns.iter().map(|pattern| self.editor().matches(pattern, &value).ok_or(Undecided)));
                may_match |= matches != Ok(false);
                if matches != Ok(true) {
                    values.push(value);
                }
            }
            if values.is_empty() {
                return self.last_arm(fork, body);
            }
            if may_match {
                self.follow_arm(&mut fork, |shell| shell.list(body));
            }
        }
        self.last_arm(fork, &[])
    }

    /// Ends a branch with the arm that runs if no earlier one does.
    fn last_arm(&mut self, mut fork: Fork, body: &[Chain]) -> ExitStatus {
        let others_fail = fork.arms.iter().all(Arm::fails) && !body.is_empty();
        if fork.arms.is_empty() || others_fail {
            self.frame.may_have_failed |= fork.arms.iter().any(Arm::returns_failure);
            return self.list(body);
        }
        self.follow_arm(&mut fork, |shell| shell.list(body));
        self.merge(fork);
        ExitStatus::Unknown
    }

    /// Follows the `b` of `a || b`, where `a` is the steps since `first`.
    ///
    /// `a` is assumed to work, so the variables that `b` sets are dropped. Its files are kept, as a fallback may
    /// write what later steps read.
    pub(super) fn on_failure(&mut self, first: usize, run: impl FnOnce(&mut Self) -> ExitStatus) {
        let attempts = first..self.step_count();
        let mut fork = Fork::default();
        self.follow_arm(&mut fork, |_| ExitStatus::OK);
        let status = self.follow_arm(&mut fork, run);
        let Some(handler) = fork.arms.last_mut() else { return };
        let reaction = self.reaction(handler, status);
        let gives_up = matches!(reaction, Reaction::Exits | Reaction::Returns);

        for (index, step) in (first..).zip(self.steps_since(first)) {
            if attempts.contains(&index) {
                step.vital |= reaction == Reaction::Exits;
                step.tolerated |= !gives_up;
            } else {
                // What runs only on the way out, such as an alert, is not needed.
                step.tolerated |= gives_up;
            }
            if reaction == Reaction::FallsBack {
                step.alternatives = Some(first);
            }
        }

        // A look at whether another machine is up yet goes well with either answer.
        let is_choice = !gives_up && self.steps()[attempts].iter().any(|step| self.knowledge.is_probe(step));
        if !is_choice {
            handler.forget_variables();
        }
        handler.forget_work();
        let exits = self.forks.early_exits.len();
        let may_have_failed = self.frame.may_have_failed;
        self.merge(fork);
        self.forks.early_exits.truncate(exits);
        self.frame.may_have_failed = may_have_failed;
    }

    fn reaction(&self, handler: &Arm, status: ExitStatus) -> Reaction {
        let fails = handler.fails() || status == ExitStatus::Known(false);
        if matches!(handler.jump, Some(Jump::Exit { .. })) || (fails && self.options.errexit) {
            Reaction::Exits
        } else if handler.fails() {
            Reaction::Returns
        } else if handler.ran_steps() {
            Reaction::FallsBack
        } else {
            Reaction::Ignores
        }
    }
}
