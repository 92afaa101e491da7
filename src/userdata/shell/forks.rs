//! Where the reader cannot tell which way a script goes, it follows each arm from the same start, and then merges
//! what they leave.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use super::store::Changes;
use super::{CommandContext, ExitStatus, Jump, Shell};
use crate::userdata::Text;
use crate::userdata::branch::Turn;

/// The undecided branches that the reader has met.
#[derive(Default)]
pub struct Forks {
    /// How often the boot could have gone another way so far.
    pub count: usize,
    /// What the last test that could not be decided looked at.
    pub undecided: String,
    /// The same for all the undecided branches around the command.
    pub guard: Rc<str>,
    pub early_exits: Vec<EarlyExit>,
}

/// The arms of one undecided branch, of which one runs.
#[derive(Default)]
pub struct Fork {
    pub arms: Vec<Arm>,
}

/// What one arm did.
pub struct Arm {
    turn: Turn,
    steps: Range<usize>,
    variables: Changes,
    files: Changes,
    output: Text,
    pub jump: Option<Jump>,
}

/// An arm that jumped while another went on. It rejoins the others where the jump lands.
pub struct EarlyExit {
    jump: Jump,
    /// The variables that had changed since the function was called.
    variables: Changes,
    /// All that had been printed, if anything reads it.
    output: Option<Text>,
    /// Which reader that is, by how many are inside one another.
    reader: usize,
}

impl Arm {
    pub fn fails(&self) -> bool {
        self.returns_failure() || self.jump == Some(Jump::Exit { ok: false })
    }

    pub fn returns_failure(&self) -> bool {
        self.jump == Some(Jump::Return { ok: false })
    }

    pub fn ran_steps(&self) -> bool {
        !self.steps.is_empty()
    }

    pub fn forget_variables(&mut self) {
        self.variables.clear();
    }

    /// What follows goes on as if the arm had printed nothing and run no step.
    pub fn forget_work(&mut self) {
        self.output = Text::default();
        self.steps = 0..0;
    }
}

impl Shell<'_> {
    /// Follows what may or may not run.
    pub(super) fn maybe(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) {
        let mut fork = Fork::default();
        self.follow_arm(&mut fork, run);
        self.follow_arm(&mut fork, |_| ExitStatus::OK);
        self.merge(fork);
    }

    /// Follows each of `options` as an arm, of which one runs.
    pub(super) fn one_of<T>(
        &mut self,
        options: impl IntoIterator<Item = T>,
        mut run: impl FnMut(&mut Self, T) -> ExitStatus,
    ) -> ExitStatus {
        let options = match options.into_iter().exactly_one() {
            Ok(only) => return run(self, only),
            Err(options) => options,
        };
        let mut fork = Fork::default();
        let mut statuses = Vec::new();
        for option in options {
            statuses.push(self.follow_arm(&mut fork, |shell| run(shell, option)));
        }
        self.merge(fork);
        statuses.into_iter().all_equal_value().unwrap_or(ExitStatus::Unknown)
    }

    /// Follows one more arm of `fork`, and takes back what it changed.
    pub(super) fn follow_arm(&mut self, fork: &mut Fork, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        let variables = self.variables.checkpoint();
        let files = self.files.checkpoint();
        let first_step = self.step_count();
        let printed = self.streams.output.as_ref().map_or(0, |output| output.len());

        let tested = std::mem::take(&mut self.forks.undecided);
        let guard = format!("{} {tested}", self.forks.guard);
        self.spend(guard.len());
        let outer_guard = std::mem::replace(&mut self.forks.guard, guard.into());
        self.forks.count += 1;
        let turn = match fork.arms.last() {
            Some(previous) => previous.turn.next_arm(),
            None => Turn::first_arm(self.forks.count),
        };
        let branch = self.transcript.branches.extend(self.context.branch, turn);
        let status = self.with_context(CommandContext { conditional: true, branch, ..self.context }, run);
        self.forks.guard = outer_guard;
        self.forks.undecided = tested;

        fork.arms.push(Arm {
            turn,
            steps: first_step..self.step_count(),
            variables: self.variables.rewind(variables),
            files: self.files.rewind(files),
            output: self.streams.output.as_mut().map(|output| output.split_off(printed)).unwrap_or_default(),
            jump: self.jump.take(),
        });
        status
    }

    /// Goes on after `fork`, with whatever any arm that does not fail may have left.
    pub(super) fn merge(&mut self, fork: Fork) {
        let (failed, arms): (Vec<Arm>, Vec<Arm>) = fork.arms.into_iter().partition(Arm::fails);
        if arms.is_empty() {
            self.jump = failed.iter().filter_map(|arm| arm.jump).min();
            return;
        }
        for arm in &failed {
            self.frame.may_have_failed |= arm.returns_failure();
            // Giving up is no other way to boot.
            for step in &mut self.transcript.steps[arm.steps.clone()] {
                step.branch = self.context.branch;
            }
        }
        // The script goes on from the nearest place that any arm gets to.
        self.jump = arms.iter().map(|arm| arm.jump).min().flatten();
        for arm in &arms {
            self.note_jump(arm);
        }
        self.merge_files(&arms);

        let mut states = Vec::new();
        let mut outputs = Vec::new();
        for arm in arms {
            if arm.jump == self.jump {
                states.push(arm.variables);
                outputs.push(arm.output);
            } else {
                self.leave_early(arm);
            }
        }
        self.merge_variables(&states);
        let output = self.either(outputs).unwrap_or_default();
        self.print(&output);
    }

    fn note_jump(&mut self, arm: &Arm) {
        match arm.jump {
            Some(Jump::Break(_)) => self.frame.may_have_broken = true,
            Some(Jump::Return { .. } | Jump::Exit { .. }) => {
                self.frame.may_have_returned = true;
                // An early end after real work makes the rest the other arm. One after none guards against a second run.
                if arm.ran_steps() {
                    self.context.conditional = true;
                    self.context.branch = self.transcript.branches.extend(self.context.branch, arm.turn.avoided());
                }
            }
            Some(Jump::Continue(_)) | None => {}
        }
    }

    fn merge_files(&mut self, arms: &[Arm]) {
        let paths: BTreeSet<&String> = arms.iter().flat_map(|arm| arm.files.keys()).collect();
        for path in paths {
            let texts = values_of(path, self.files.get(path), arms.iter().map(|arm| &arm.files));
            let text = self.either(texts);
            self.files.set(path, text);
        }
    }

    /// Gives each variable that differs between `states` all the values that it may have.
    fn merge_variables(&mut self, states: &[Changes]) {
        let names: BTreeSet<&String> = states.iter().flat_map(Changes::keys).collect();
        let mut maybe_unset = Vec::new();
        for name in names {
            let values = values_of(name, self.variables.get(name), states);
            if !values.is_empty() && values.len() < states.len() {
                maybe_unset.push(name);
            }
            let value = self.either(values);
            self.variables.set(name, value);
        }
        for name in maybe_unset {
            self.variables.mark_maybe_unset(name);
        }
    }

    /// Keeps what `arm` leaves until its jump lands.
    fn leave_early(&mut self, arm: Arm) {
        let Some(jump) = arm.jump else { return };
        let mut variables = Changes::new();
        if !matches!(jump, Jump::Exit { .. }) {
            variables = self.variables.as_at(self.frame.start);
            for (name, value) in &mut variables {
                *value = self.variables.get(name).cloned();
            }
            variables.extend(arm.variables);
        }
        let output = self.streams.output.as_ref().map(|before| Text::join([before, &arm.output], ""));
        let kept_bytes: usize = variables.values().flatten().chain(&output).map(Text::footprint).sum();
        self.spend(kept_bytes + self.cost_of_looking_back());
        self.forks.early_exits.push(EarlyExit { jump, variables, output, reader: self.streams.captures });
    }

    /// Takes in the early exits after the first `since` that land here. `passed` gives the jump that is left of
    /// one that goes further. If the way that was followed to here never `arrives`, only they count.
    pub(super) fn rejoin(&mut self, since: usize, arrives: bool, passed: impl Fn(Jump) -> Option<Jump>) {
        let mut states = Vec::new();
        let mut outputs = Vec::new();
        for exit in self.forks.early_exits.split_off(since.min(self.forks.early_exits.len())) {
            if let Some(jump) = passed(exit.jump) {
                self.forks.early_exits.push(EarlyExit { jump, ..exit });
                continue;
            }
            if exit.reader == self.streams.captures {
                outputs.extend(exit.output);
            }
            if !matches!(exit.jump, Jump::Exit { .. }) && self.spend(self.cost_of_looking_back()) {
                let mut state = self.variables.as_at(self.frame.start);
                state.extend(exit.variables);
                states.push(state);
            }
        }
        if arrives {
            states.push(Changes::new());
        }
        self.merge_variables(&states);
        if outputs.is_empty() {
            return;
        }
        if arrives {
            outputs.extend(self.streams.output.take());
        }
        self.streams.output = self.either(outputs);
    }

    /// What it takes to go through the changes to variables since the function was called.
    fn cost_of_looking_back(&self) -> usize {
        8 * (self.variables.now() - self.frame.start)
    }
}

/// What `name` holds in each of `states` that has it at all. One that does not change it leaves it as it was `before`.
fn values_of<'a>(name: &str, before: Option<&'a Text>, states: impl IntoIterator<Item = &'a Changes>) -> Vec<Text> {
    let value_in = |state: &'a Changes| state.get(name).map_or(before, Option::as_ref);
    states.into_iter().filter_map(value_in).cloned().collect()
}
