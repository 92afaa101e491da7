//! Follows loops. One over known items runs for each; any other runs once, and its steps are marked as retried.

use std::ops::Range;

use super::expand::Purpose;
use super::syntax::{Chain, CommandForm, CommandList, LoopBody, Word};
use super::variables::is_name;
use super::{CommandContext, ExitStatus, Jump, MAX_ROUNDS, Shell};
use crate::userdata::{Hole, Retry, Text};

/// Whether a round has left its loop, other than by a failure in an undecided branch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum HasLeft {
    No,
    /// In an undecided branch, or because a program worked.
    Maybe,
    Yes,
}

impl Shell<'_> {
    pub(super) fn while_loop(&mut self, until: bool, condition: &CommandList, body: &LoopBody) -> ExitStatus {
        let repeats = |shell: &mut Self| {
            let status = shell.tested(|shell| shell.list(condition));
            if until { status.negated() } else { status }
        };
        let counts = self.counts(condition);
        self.in_loop(|shell| shell.repeat(counts, &repeats, body, &Word::new()))
    }

    pub(super) fn counting_loop(&mut self, [start, condition, advance]: &[Word; 3], body: &LoopBody) -> ExitStatus {
        self.arithmetic(start);
        let counts = !self.expand(condition).trim().is_empty();
        let repeats = |shell: &mut Self| if counts { shell.arithmetic_test(condition) } else { ExitStatus::OK };
        self.in_loop(|shell| shell.repeat(counts, &repeats, body, advance))
    }

    /// `run` follows a loop, and says whether it can end other than by `break`.
    fn in_loop(&mut self, run: impl FnOnce(&mut Self) -> bool) -> ExitStatus {
        let (exits, first) = (self.forks.early_exits.len(), self.step_count());
        let ends = run(self) && !matches!(self.jump, Some(Jump::Exit { ok: false }));
        self.rejoin(exits, ends, out_of_loop);
        self.jump = self.jump.and_then(out_of_loop);
        if self.step_count() > first { ExitStatus::Likely(true) } else { ExitStatus::Unknown }
    }

    fn repeat(
        &mut self,
        counts: bool,
        repeats: &dyn Fn(&mut Self) -> ExitStatus,
        body: &LoopBody,
        advance: &Word,
    ) -> bool {
        for round in 0.. {
            let (first, consumed) = (self.step_count(), self.consumed);
            self.awaited_file = None;
            let status = repeats(self);
            if status == ExitStatus::Known(false) || self.jump.is_some() || self.budget.is_exhausted {
                break;
            }
            let has_items = self.consumed > consumed || (body.shifts && round < MAX_ROUNDS);
            if status != ExitStatus::OK || !(has_items || (counts && !body.leaves && round < MAX_ROUNDS)) {
                let start = self.variables.now();
                self.repeat_unseen(first, status, counts, body, advance);
                if round < if status == ExitStatus::OK { MAX_ROUNDS } else { 1 } && self.has_moved_on(start) {
                    continue;
                }
                return status != ExitStatus::OK || counts || self.jump.is_some();
            }
            self.round(body);
            if !has_items {
                self.mark_retried(first..self.step_count(), Retry::Bounded);
            }
            if self.jump.is_some() {
                break;
            }
            self.arithmetic(advance);
        }
        true
    }

    /// Whether a round has given a variable another known value, with which the next round does something else.
    fn has_moved_on(&self, start: usize) -> bool {
        let differs = |(name, before): (String, Option<Text>)| {
            let values = before.as_ref().zip(self.variables.get(&name));
            is_name(&name) && values.is_some_and(|(before, now)| before != now && !Hole::is_in(now))
        };
        self.jump.is_none() && self.variables.as_at(start).into_iter().any(differs)
    }

    /// Follows a round that stands for any number, and a second if that would differ.
    fn repeated_round(&mut self, body: &LoopBody) -> HasLeft {
        let (start, context) = (self.variables.now(), CommandContext { repeated: true, ..self.context });
        let left = self.with_context(context, |shell| shell.round(body));
        if self.has_moved_on(start) {
            self.with_context(context, |shell| shell.possible_round(|shell| shell.round(body)));
        }
        left
    }

    /// Follows a round that may not come.
    fn possible_round(&mut self, round: impl FnOnce(&mut Self) -> HasLeft) {
        self.maybe(|shell| {
            round(shell);
            shell.jump = shell.jump.and_then(out_of_loop);
            ExitStatus::OK
        });
    }

    /// Follows one round for all that remain. The condition ran the steps since `first`, and gave `status`.
    fn repeat_unseen(&mut self, first: usize, status: ExitStatus, counts: bool, body: &LoopBody, advance: &Word) {
        let (middle, awaited_file) = (self.step_count(), self.awaited_file.take());
        let waits_in_condition = middle > first && status != ExitStatus::Likely(true);
        let mut breaks = false;
        let mut round = |shell: &mut Self| {
            let left = shell.with_context(CommandContext { repeated: true, ..shell.context }, |shell| {
                shell.arithmetic(advance);
                shell.round(body)
            });
            breaks = left != HasLeft::No;
            left
        };
        if waits_in_condition && !counts {
            self.possible_round(round);
        } else {
            round(self);
        }
        let retry = if counts || (waits_in_condition && breaks) { Retry::Bounded } else { Retry::Forever };
        if waits_in_condition {
            self.mark_retried(first..middle, retry);
        }
        if middle == first || (counts && body.leaves) {
            self.mark_retried(middle..self.step_count(), retry);
        }
        // A wait for a file starts no program, and is recorded as the `test` that would do the same.
        if status == ExitStatus::Unknown
            && let Some(path) = awaited_file
        {
            let place = path.place();
            let index = self.record(vec!["test".into(), "-e".into(), path], place);
            self.mark_retried(index..index + 1, if breaks { Retry::Bounded } else { retry });
        }
    }

    /// Whether a loop's condition compares a counter or a clock, so that the loop ends by itself.
    fn counts(&self, condition: &[Chain]) -> bool {
        let pipelines =
            condition.iter().flat_map(|chain| chain.rest.iter().map(|(_, next)| next).chain([&chain.first]));
        pipelines.flat_map(|pipeline| &pipeline.commands).any(|command| {
            let written = self.written(&command.range);
            let compares = [" -lt ", " -le ", " -gt ", " -ge "].iter().any(|operator| written.contains(operator));
            matches!(command.form, CommandForm::Arithmetic(_)) || (compares && !written.contains('|'))
        })
    }

    pub(super) fn for_loop(&mut self, name: Range<usize>, words: Option<&[Word]>, body: &LoopBody) -> ExitStatus {
        let name = self.written(&name).to_owned();
        let items = match words {
            Some(words) => self.fields(words, Purpose::Value),
            None => self.arguments(),
        };
        let each = |shell: &mut Self, items: Vec<Text>| {
            shell.in_loop(|shell| {
                shell.each_item(&name, items, body);
                true
            })
        };
        if !items.iter().any(|item| self.is_ragged(item)) {
            return each(self, items);
        }
        // A list that differs by branch is gone through once for each.
        let lists = self.transcript.choices(&Text::join(&items, " "));
        self.one_of(lists, |shell, list| each(shell, list.split_whitespace().map(|item| list.part(item)).collect()))
    }

    fn each_item(&mut self, name: &str, items: Vec<Text>, body: &LoopBody) {
        let first = self.step_count();
        let is_count = |item: &Text| item.chars().all(|c| c.is_ascii_digit() || Hole::is_mark(c));
        if body.leaves && !items.is_empty() && items.iter().all(is_count) {
            match &items[..] {
                [only] if Hole::is_in(only) => self.assign(name, Some(only.clone())),
                _ => self.assign_unknown(name),
            }
            self.repeated_round(body);
            return self.mark_retried(first..self.step_count(), Retry::Bounded);
        }
        // Once a round may have left the loop, the later items are fallbacks: a list of mirrors.
        let (mut left, mut has_fallbacks) = (HasLeft::No, false);
        for item in items {
            let round = |shell: &mut Self| {
                // What a program prints may be any number of items.
                let is_many = Hole::is_in(&item);
                shell.assign(name, Some(item));
                if is_many { shell.repeated_round(body) } else { shell.round(body) }
            };
            match left {
                HasLeft::No => left = round(self),
                HasLeft::Yes => break,
                HasLeft::Maybe => {
                    let jump = self.jump.take();
                    self.possible_round(round);
                    (self.jump, has_fallbacks) = (jump, true);
                }
            }
        }
        if has_fallbacks {
            for step in self.steps_since(first) {
                (step.alternatives, step.tolerated) = (Some(first), false);
            }
        }
    }

    /// Follows a loop's body once.
    fn round(&mut self, body: &LoopBody) -> HasLeft {
        let outer =
            (std::mem::take(&mut self.frame.may_have_broken), std::mem::take(&mut self.frame.may_have_returned));
        let (forks, exits) = (self.forks.count, self.forks.early_exits.len());
        self.with_context(CommandContext { in_loop: true, ..self.context }, |shell| shell.list(&body.list));
        let goes_on = |jump| (jump != Jump::Continue(0)).then_some(jump);
        self.jump = self.jump.and_then(goes_on);
        self.rejoin(exits, true, goes_on);
        let left = match self.jump {
            _ if self.budget.is_exhausted => HasLeft::Yes,
            Some(_) if self.forks.count == forks => HasLeft::Yes,
            None if !self.frame.may_have_broken && !self.frame.may_have_returned => HasLeft::No,
            _ => HasLeft::Maybe,
        };
        self.frame.may_have_broken = outer.0;
        self.frame.may_have_returned |= outer.1;
        left
    }

    fn mark_retried(&mut self, steps: Range<usize>, retry: Retry) {
        for step in self.transcript.steps.get_mut(steps).unwrap_or_default() {
            (step.retry, step.tolerated, step.alternatives) = (step.retry.max(retry), false, None);
        }
    }
}

/// What is left of a jump once it has left one loop.
fn out_of_loop(jump: Jump) -> Option<Jump> {
    match jump {
        Jump::Break(more) => more.checked_sub(1).map(Jump::Break),
        Jump::Continue(more) => more.checked_sub(1).map(Jump::Continue),
        _ => Some(jump),
    }
}
