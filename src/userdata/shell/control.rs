//! Follows lists, pipelines and subshells.

use std::ops::Range;
use std::rc::Rc;

use super::builtins::ERROR_TRAP;
use super::syntax::{Chain, ChainOperator, CommandForm, Pipeline, ShellCommand};
use super::{CommandContext, ExitStatus, Jump, Shell, ShellFunction};
use crate::userdata::{Fate, Skip, Text};

impl Shell<'_> {
    pub(super) fn list(&mut self, list: &[Chain]) -> ExitStatus {
        let mut status = ExitStatus::OK;
        for chain in list {
            if self.jump.is_some() || self.budget.is_exhausted {
                break;
            }
            self.forks.undecided.clear();
            status = if chain.background {
                self.with_context(CommandContext { background: true, ..self.context }, |shell| {
                    shell.subshell(|shell| shell.chain(chain))
                });
                ExitStatus::OK
            } else {
                self.chain(chain)
            };
            self.last_status = status;
        }
        status
    }

    /// Follows commands whose status is tested.
    pub(super) fn tested(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        self.with_context(CommandContext { tested: true, ..self.context }, run)
    }

    fn chain(&mut self, chain: &Chain) -> ExitStatus {
        if chain.rest.is_empty() {
            return self.pipeline(&chain.first);
        }
        let first = self.step_count();
        let status = self.tested(|shell| shell.pipeline(&chain.first));
        self.linked(first, status, &chain.rest)
    }

    /// Follows the rest of a chain that began at step `first`.
    fn linked(&mut self, first: usize, mut status: ExitStatus, rest: &[(ChainOperator, Pipeline)]) -> ExitStatus {
        for (index, (link, pipeline)) in rest.iter().enumerate() {
            if self.jump.is_some() {
                break;
            }
            let is_last = index + 1 == rest.len();
            let next = |shell: &mut Self| {
                if is_last { shell.pipeline(pipeline) } else { shell.tested(|shell| shell.pipeline(pipeline)) }
            };
            let wanted = *link == ChainOperator::And;
            status = match status {
                ExitStatus::Known(ok) if ok != wanted => status,
                ExitStatus::Known(_) => next(self),
                ExitStatus::Likely(ok) if ok == wanted => self.after_success(first, status, next),
                ExitStatus::Likely(_) => {
                    self.on_failure(first, next);
                    status
                }
                // `test && a || b` is an `if` with an `else`.
                ExitStatus::Unknown
                    if let ending @ [(ChainOperator::And, _), (ChainOperator::Or, _)] = &rest[index..] =>
                {
                    let first = self.step_count();
                    return self.one_of([true, false], |shell, ok| shell.linked(first, ExitStatus::Known(ok), ending));
                }
                ExitStatus::Unknown => {
                    self.maybe(next);
                    ExitStatus::Unknown
                }
            };
        }
        status
    }

    /// Follows what runs only if the steps since `first` work.
    fn after_success(
        &mut self,
        first: usize,
        before: ExitStatus,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let middle = self.step_count();
        self.forks.count += 1;
        let status = run(self);
        let skips_steps = self.step_count() > middle;
        for step in self.steps_since(first).iter_mut().take(middle - first) {
            step.vital |= skips_steps;
        }
        if status == ExitStatus::Known(before == ExitStatus::Likely(true)) { before } else { status }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> ExitStatus {
        if pipeline.negated {
            return self.tested(|shell| shell.piped(&pipeline.commands)).negated();
        }
        let status = self.piped(&pipeline.commands);
        // A compound command's status is that of a command inside it, which has had its turn.
        let is_plain = |command: &&ShellCommand| {
            matches!(
                command.form,
                CommandForm::Simple { .. }
                    | CommandForm::Test(_)
                    | CommandForm::Arithmetic(_)
                    | CommandForm::Subshell(_)
            )
        };
        if let Some(last) = pipeline.commands.last().filter(is_plain)
            && status == ExitStatus::Known(false)
            && !self.context.tested
            && !self.context.substituted
        {
            self.run_trap(ERROR_TRAP, status);
            if self.failure_is_fatal() {
                let help = "add `|| true` to the command, or test it with `if`";
                self.abort("this command fails, and `set -e` ends the script there", help, &last.range);
            }
        }
        status
    }

    /// The shell ends the script here, though its author wrote no `exit`.
    pub(super) fn abort(&mut self, reason: &str, help: &str, range: &Range<usize>) {
        let is_reached = !(self.frame.may_have_returned || self.frame.may_have_broken || self.context.repeated);
        // Under a condition it is a way to give up, and in a test the failure is expected.
        let is_meant = self.context.conditional || self.context.tested;
        if self.jump.is_none()
            && is_reached
            && (is_meant || self.report(Skip::new(reason, help, self.place_of(range))) == Fate::Dropped)
        {
            self.jump = Some(Jump::Exit { ok: false });
        }
    }

    fn piped(&mut self, commands: &[ShellCommand]) -> ExitStatus {
        let Some((last, earlier)) = commands.split_last() else { return ExitStatus::OK };
        if earlier.is_empty() {
            return self.command(last);
        }
        let (first, outer) = (self.step_count(), self.streams.input.take());
        self.spend(outer.as_ref().map_or(0, Text::footprint));
        let mut piped = outer.clone();
        let feeding = CommandContext { tested: self.context.tested || !self.options.pipefail, ..self.context };
        let mut fed = ExitStatus::OK;
        for command in earlier {
            let run = |shell: &mut Self| {
                shell.with_input(piped.take(), |shell| shell.subshell(|shell| shell.command(command)))
            };
            let (output, status) = self.with_context(feeding, |shell| shell.capture(run));
            piped = Some(output);
            if self.options.pipefail && matches!(status, ExitStatus::Known(false) | ExitStatus::Unknown) {
                fed = status;
            }
        }
        let status = self.with_input(piped, |shell| shell.subshell(|shell| shell.command(last)));
        self.streams.input = outer;
        match status {
            ExitStatus::OK | ExitStatus::Likely(true) if fed != ExitStatus::OK => fed,
            ExitStatus::OK if self.step_count() > first => ExitStatus::Likely(true),
            status => status,
        }
    }

    /// Follows commands whose variables, functions and `exit` stay their own.
    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        let (checkpoint, options, context) = (self.variables.checkpoint(), self.options, self.context);
        let (functions, jump) = (self.functions.clone(), self.jump);
        let status = self.until_exit(run);
        self.variables.rewind(checkpoint);
        (self.options, self.context, self.functions, self.jump) = (options, context, functions, jump);
        status
    }

    pub(super) fn command(&mut self, command: &ShellCommand) -> ExitStatus {
        self.count_command();
        self.nested(|shell| shell.redirected(command))
    }

    pub(super) fn form(&mut self, command: &ShellCommand) -> ExitStatus {
        match &command.form {
            CommandForm::Simple { assignments, words } => self.simple(assignments, words, command.range.clone()),
            CommandForm::Test(_) if self.dash_lacks("[[", &command.range) => ExitStatus::Known(false),
            CommandForm::Test(words) => self.double_brackets(words),
            CommandForm::Count { header, body } => {
                self.needs_bash("`for ((`", &command.range);
                self.counting_loop(header, body)
            }
            CommandForm::Group(list) => self.list(list),
            CommandForm::Subshell(list) => self.subshell(|shell| shell.with_exit_trap(|shell| shell.list(list))),
            CommandForm::If { arms, otherwise } => self.branch(arms, otherwise),
            CommandForm::While { until, condition, body } => self.while_loop(*until, condition, body),
            CommandForm::For { name, words, body } => self.for_loop(name.clone(), words.as_deref(), body),
            CommandForm::Case { subject, arms } => self.case(subject, arms),
            CommandForm::Function { name, body } => {
                if self.written(&command.range).starts_with("function ") {
                    self.needs_bash("the word `function`", &command.range);
                }
                let name = self.written(name).to_owned();
                let function = Rc::make_mut(&mut self.functions)
                    .entry(name)
                    .or_insert(ShellFunction { bodies: Vec::new(), exported: false });
                function.bodies.retain(|(_, other)| self.context.conditional && !Rc::ptr_eq(other, body));
                function.bodies.push((self.script.clone(), body.clone()));
                // A subshell copies the table when it adds to it.
                self.spend(8 * self.functions.len());
                ExitStatus::OK
            }
            CommandForm::Arithmetic(word) => self.arithmetic_test(word),
        }
    }
}
