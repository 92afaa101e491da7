//! Follows loops. One over known items runs for each; any other runs once, and its steps are marked as retried.

use std::ops::Range;

use super::syntax::{Body, Chain, Form, List, Word};
use super::{Jump, Shell, Status};
use crate::userdata::{Hole, Retry, Text};

impl Shell<'_> {
    pub(super) fn while_loop(&mut self, until: bool, condition: &List, body: &Body) -> Status {
        let counts = self.counts(condition);
        loop {
            let (first, unread) = (self.step_count(), self.input.as_ref().map(|input| input.len()));
            let status = self.tested(|shell| shell.list(condition));
            let repeats = if until { status.negated() } else { status };
            if repeats == Status::Known(false) {
                return Status::OK;
            }
            // `while read` over known lines.
            if repeats == Status::OK && self.input.as_ref().map(|input| input.len()) < unread {
                if self.iteration(body) {
                    return Status::OK;
                }
                continue;
            }
            let middle = self.step_count();
            let waits_in_condition = middle > first && repeats != Status::Likely(true);
            let mut breaks = false;
            if waits_in_condition && !counts {
                self.maybe(|shell| {
                    breaks = shell.iteration(body);
                    Status::OK
                });
            } else {
                breaks = self.iteration(body);
            }
            let retry = if counts || (waits_in_condition && breaks) { Retry::Bounded } else { Retry::Forever };
            if waits_in_condition {
                self.mark_retried(first..middle, retry);
            }
            if middle == first || (counts && body.leaves) {
                self.mark_retried(middle..self.step_count(), retry);
            }
            return Status::Likely(true);
        }
    }

    /// Whether a loop's condition compares a counter or a clock, so that the loop ends by itself.
    fn counts(&self, condition: &[Chain]) -> bool {
        let pipelines =
            condition.iter().flat_map(|chain| chain.rest.iter().map(|(_, next)| next).chain([&chain.first]));
        pipelines.flat_map(|pipeline| &pipeline.commands).any(|command| {
            let written = self.script.text.get(command.range.clone()).unwrap_or_default();
            let compares = [" -lt ", " -le ", " -gt ", " -ge "].iter().any(|operator| written.contains(operator));
            matches!(command.form, Form::Arithmetic) || (compares && !written.contains('|'))
        })
    }

    pub(super) fn for_loop(&mut self, name: Range<usize>, words: Option<&[Word]>, body: &Body) -> Status {
        let name = self.script.text.get(name).unwrap_or_default().to_owned();
        let items = words.map(|words| self.fields(words));
        let first = self.step_count();
        let is_count = |item: &Text| item.chars().all(|c| c.is_ascii_digit() || "{.}".contains(c) || Hole::is_mark(c));
        if body.leaves && items.as_ref().is_none_or(|items| items.iter().all(is_count)) {
            let counter = self.transcript.mark(Hole::Expansion(format!("${name}")), None);
            self.assign(&name, Some(counter));
            self.iteration(body);
            self.mark_retried(first..self.step_count(), Retry::Bounded);
            return Status::Likely(true);
        }
        // Once a pass may have left the loop, the later items are fallbacks: a list of mirrors.
        let (mut left, mut has_fallbacks) = (false, false);
        for item in items.unwrap_or_else(|| vec![Text::default()]) {
            let iteration = |shell: &mut Self| {
                shell.assign(&name, Some(item));
                shell.iteration(body)
            };
            if self.exhausted || (left && self.step_count() == first) {
                break;
            } else if left {
                let jump = self.jump.take();
                self.maybe(|shell| Status::Known(iteration(shell)));
                (self.jump, has_fallbacks) = (jump, true);
            } else {
                left = iteration(self);
            }
        }
        if has_fallbacks {
            self.steps_since(first)
                .iter_mut()
                .for_each(|step| (step.alternatives, step.tolerated) = (Some(first), false));
        }
        Status::Likely(true)
    }

    /// Follows a loop's body once, and says whether it may have left the loop other than by failing.
    fn iteration(&mut self, body: &Body) -> bool {
        let outer =
            (std::mem::take(&mut self.frame.may_have_broken), std::mem::take(&mut self.frame.may_have_returned));
        let context = self.context;
        self.list(&body.list);
        let left = self.frame.may_have_broken
            || self.frame.may_have_returned
            || self.jump.is_some_and(|jump| jump != Jump::Continue);
        if matches!(self.jump, Some(Jump::Break | Jump::Continue)) {
            self.jump = None;
        }
        self.frame.may_have_broken = outer.0;
        self.frame.may_have_returned |= outer.1;
        self.context = context;
        left || self.exhausted
    }

    fn mark_retried(&mut self, steps: Range<usize>, retry: Retry) {
        for step in self.transcript.steps.get_mut(steps).unwrap_or_default() {
            (step.retry, step.tolerated, step.alternatives) = (step.retry.max(retry), false, None);
        }
    }
}
