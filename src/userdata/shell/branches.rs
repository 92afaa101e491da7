//! Follows `if` and `case`. Where a condition is undecided, each arm is followed and what they leave is merged.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::store::Changes;
use super::syntax::{Chain, List, Word};
use super::{Context, Jump, Shell, Status, variables};
use crate::logic::{Undecided, any};
use crate::userdata::{Hole, Step, Text};

/// What one arm of an undecided branch did.
struct Arm {
    variables: Changes,
    files: Changes,
    output: Text,
    jump: Option<Jump>,
    ran_steps: bool,
}

/// An arm that jumped while another went on. It rejoins the others where the jump lands.
pub struct EarlyExit {
    jump: Jump,
    /// The variables that had changed since the function was called.
    variables: Changes,
    /// All that had been printed, and for which reader.
    output: Option<(usize, Text)>,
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
        let subject = self.expand_to_test(subject);
        self.undecided = subject.as_str().to_owned();
        let (mut open, mut subjects) = (Vec::new(), self.transcript.choices(&subject));
        for (patterns, body) in arms {
            let patterns = patterns.iter().map(|pattern| self.pattern(pattern)).collect_vec();
            let mut matches = Vec::new();
            // What an earlier arm has taken does not get to a later one.
            subjects.retain(|subject| {
                let taken = any(patterns.iter().map(|pattern| self.matches(pattern, subject).ok_or(Undecided)));
                matches.push(taken);
                taken != Ok(true)
            });
            if subjects.is_empty() {
                return self.finish_branch(open, body);
            } else if matches.iter().any(|taken| *taken != Ok(false)) {
                open.push(self.arm(|shell| shell.list(body)).0);
            }
        }
        self.finish_branch(open, &[])
    }

    /// Ends a branch with the arm that runs if none of the `open` ones does.
    fn finish_branch(&mut self, mut open: Vec<Arm>, last: &[Chain]) -> Status {
        if open.iter().all(Arm::fails) && (open.is_empty() || !last.is_empty()) {
            self.frame.may_have_failed |= open.iter().any(|arm| arm.jump == Some(Jump::Return { ok: false }));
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
        // The boot that goes well keeps its variables, but a fallback may write files of its own. A look at whether a
        // cluster is up yet goes well either way.
        let looks_at_port = |step: &Step| {
            step.program() == "nc" || step.words.iter().any(|word| word.contains(":6443") || word.contains(":9345"))
        };
        let is_choice = !gives_up && self.steps_since(first).iter().take(middle - first).any(looks_at_port);
        let variables = if is_choice { arm.variables.clone() } else { Changes::new() };
        let (quiet, exits, may_have_failed) =
            (self.arm(|_| Status::OK).0, self.early_exits.len(), self.frame.may_have_failed);
        self.merge(vec![quiet, Arm { variables, output: Text::default(), ran_steps: false, ..arm }]);
        self.early_exits.truncate(exits);
        self.frame.may_have_failed = may_have_failed;
    }

    /// Follows what may or may not run.
    pub(super) fn maybe(&mut self, run: impl FnOnce(&mut Self) -> Status) {
        let arms = vec![self.arm(run).0, self.arm(|_| Status::OK).0];
        self.merge(arms);
    }

    /// Follows each of `options` as an arm, of which one runs.
    pub(super) fn one_of<T>(
        &mut self,
        options: impl IntoIterator<Item = T>,
        mut run: impl FnMut(&mut Self, T) -> Status,
    ) -> Status {
        let mut options = match options.into_iter().exactly_one() {
            Ok(only) => return run(self, only),
            Err(options) => options,
        };
        let (arms, statuses): (Vec<_>, Vec<_>) = options.by_ref().map(|it| self.arm(|shell| run(shell, it))).unzip();
        self.merge(arms);
        statuses.into_iter().all_equal_value().unwrap_or(Status::Unknown)
    }

    /// Follows one arm of an undecided branch, and takes back what it changed.
    fn arm(&mut self, run: impl FnOnce(&mut Self) -> Status) -> (Arm, Status) {
        let (variables, files, first) = (self.variables.checkpoint(), self.files.checkpoint(), self.step_count());
        let (undecided, printed) = (std::mem::take(&mut self.undecided), self.output.as_ref().map_or(0, |it| it.len()));
        let guard = format!("{} {undecided}", self.guard);
        self.spend(guard.len());
        self.forks += 1;
        let outer = std::mem::replace(&mut self.guard, guard.into());
        let status = self.with_context(Context { conditional: true, ..self.context }, run);
        (self.guard, self.undecided) = (outer, undecided);
        let (variables, files) = (self.variables.rewind(variables), self.files.rewind(files));
        let output = self.output.as_mut().map(|output| output.split_off(printed)).unwrap_or_default();
        (Arm { variables, files, output, jump: self.jump.take(), ran_steps: self.step_count() > first }, status)
    }

    /// Goes on after an undecided branch, with whatever any arm that does not fail may have left.
    fn merge(&mut self, mut arms: Vec<Arm>) {
        if arms.iter().all(Arm::fails) {
            self.jump = arms.iter().filter_map(|arm| arm.jump).min();
            return;
        }
        self.frame.may_have_failed |= arms.iter().any(|arm| arm.jump == Some(Jump::Return { ok: false }));
        arms.retain(|arm| !arm.fails());
        self.jump = arms.iter().map(|arm| arm.jump).min().flatten();
        for arm in &arms {
            let returns = matches!(arm.jump, Some(Jump::Return { .. } | Jump::Exit { .. }));
            self.frame.may_have_returned |= returns;
            self.frame.may_have_broken |= matches!(arm.jump, Some(Jump::Break(_)));
            // An early end after real work makes the rest the other arm. One after none is a guard against a second run.
            self.context.conditional |= returns && arm.ran_steps;
        }
        let paths: BTreeSet<&String> = arms.iter().flat_map(|arm| arm.files.keys()).collect();
        for path in paths {
            let before = self.files.get(path);
            let texts = arms.iter().filter_map(|arm| arm.files.get(path).map_or(before, Option::as_ref));
            let text = self.either(texts.cloned().collect());
            self.files.set(path, text);
        }
        let (staying, leaving): (Vec<_>, Vec<_>) = arms.into_iter().partition(|arm| arm.jump == self.jump);
        leaving.into_iter().for_each(|arm| self.leave_early(arm));
        let (variables, outputs): (Vec<_>, _) = staying.into_iter().map(|arm| (arm.variables, arm.output)).unzip();
        self.merge_variables(&variables);
        let output = self.either(outputs);
        self.print(&output.unwrap_or_default());
    }

    fn leave_early(&mut self, arm: Arm) {
        let Some(jump) = arm.jump else { return };
        let mut variables = Changes::new();
        if !matches!(jump, Jump::Exit { .. }) {
            variables = self.variables.as_at(self.frame.start);
            variables.iter_mut().for_each(|(name, value)| *value = self.variables.get(name).cloned());
            variables.extend(arm.variables);
        }
        let output = self.output.as_ref().map(|before| (self.captures, Text::join([before, &arm.output], "")));
        let texts = variables.values().flatten().chain(output.iter().map(|(_, text)| text));
        self.spend(texts.map(Text::footprint).sum::<usize>() + 8 * (self.variables.now() - self.frame.start));
        self.early_exits.push(EarlyExit { jump, variables, output });
    }

    /// Takes in the early exits after the first `since` that land here. `passed` gives the jump that is left of
    /// one that goes further. If the way that was followed to here never `arrives`, only they count.
    pub(super) fn rejoin(&mut self, since: usize, arrives: bool, passed: impl Fn(Jump) -> Option<Jump>) {
        let (mut states, mut outputs) = (Vec::new(), Vec::new());
        for exit in self.early_exits.split_off(since.min(self.early_exits.len())) {
            if let Some(jump) = passed(exit.jump) {
                self.early_exits.push(EarlyExit { jump, ..exit });
                continue;
            }
            outputs.extend(exit.output.filter(|(reader, _)| *reader == self.captures).map(|(_, output)| output));
            if !matches!(exit.jump, Jump::Exit { .. }) && self.spend(8 * (self.variables.now() - self.frame.start)) {
                let mut state = self.variables.as_at(self.frame.start);
                state.extend(exit.variables);
                states.push(state);
            }
        }
        states.extend(arrives.then(Changes::new));
        self.merge_variables(&states);
        if !outputs.is_empty() {
            outputs.extend(self.output.take().filter(|_| arrives));
            self.output = self.either(outputs);
        }
    }

    /// Gives each variable that differs between `states` all the values that it may have.
    fn merge_variables(&mut self, states: &[Changes]) {
        let mut unsure = Vec::new();
        for name in states.iter().flat_map(Changes::keys).collect::<BTreeSet<_>>() {
            let now = self.variables.get(name);
            let values = states.iter().filter_map(|state| state.get(name).map_or(now, Option::as_ref));
            let values = values.cloned().collect_vec();
            unsure.extend((1..states.len()).contains(&values.len()).then_some(name));
            let value = self.either(values);
            self.variables.set(name, value);
        }
        unsure.into_iter().for_each(|name| self.variables.mark_maybe_unset(name));
    }

    /// One text that stands for any of `options`.
    pub(super) fn either(&mut self, options: Vec<Text>) -> Option<Text> {
        let mut options = options.iter().unique_by(|option| option.as_str()).collect_vec();
        let first = options.first().copied()?;
        if options.len() == 1 || !self.spend(options.iter().map(|option| option.footprint()).sum()) {
            return options.pop().cloned();
        }
        // The lines or elements that they all start with stay readable, which is most of a configuration file.
        let shared = |option: &&Text| first.bytes().zip(option.bytes()).take_while(|(a, b)| a == b).count();
        let shared = first.floor_char_boundary(options.iter().map(shared).min().unwrap_or(0));
        let is_array = options.iter().all(|option| variables::is_array(option));
        let ends = |c| if is_array { variables::ends_element(c) } else { c == '\n' };
        let mut text = first.slice(0..first[..shared].rfind(ends).map_or(0, |end| end + 1));
        let tails = options.iter().map(|option| variables::flattened(&option.slice(text.len()..option.len())));
        let hole = Hole::Either(tails.collect());
        text.push(&self.transcript.mark(hole, options.iter().find_map(|option| option.place())));
        text.push_str(if is_array { variables::ELEMENT_END } else { "" });
        Some(text)
    }

    /// Applies `change` to each text that `text` can be. `None` if it fails for any.
    pub(super) fn each_choice(
        &mut self,
        text: &Text,
        mut change: impl FnMut(&mut Self, &Text) -> Option<Text>,
    ) -> Option<Text> {
        let changed = self.transcript.choices(text).iter().map(|choice| change(self, choice)).collect::<Option<_>>()?;
        self.either(changed)
    }
}
