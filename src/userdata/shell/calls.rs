//! Functions, sourced files and child processes: what each starts with, and what is left when it ends.

use std::rc::Rc;

use super::builtins::EXIT_TRAP;
use super::variables::{ARGUMENTS, array};
use super::{CommandContext, ExitStatus, Frame, Jump, Shell, ShellOptions, ShellScript};
use crate::userdata::{Environment, Text};

impl Shell<'_> {
    pub(super) fn in_script(
        &mut self,
        script: Rc<ShellScript>,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let outer = std::mem::replace(&mut self.script, script);
        let status = run(self);
        self.script = outer;
        status
    }

    /// Follows a function or a script, which keeps its caller's `arguments` if it is given none.
    pub(super) fn call(
        &mut self,
        arguments: Option<&[Text]>,
        is_function: bool,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        let mut frame = Frame { is_function, ..Frame::default() };
        if let Some(arguments) = arguments {
            frame.shadowed.push((ARGUMENTS.to_owned(), self.variables.get(ARGUMENTS).cloned()));
            self.variables.set(ARGUMENTS, Some(array(arguments)));
        }
        frame.start = self.variables.now();
        let (outer, first, exits) =
            (std::mem::replace(&mut self.frame, frame), self.step_count(), self.forks.early_exits.len());
        let in_loop = self.context.in_loop && !is_function;
        let status = self.with_context(CommandContext { can_return: true, in_loop, ..self.context }, run);
        let gives_up = matches!(self.jump, Some(Jump::Exit { ok: false }));
        let fails = gives_up || self.jump == Some(Jump::Return { ok: false });
        self.rejoin(exits, !(fails && self.frame.may_have_returned), |jump| {
            matches!(jump, Jump::Exit { .. }).then_some(jump)
        });
        let frame = std::mem::replace(&mut self.frame, outer);
        for (name, value) in frame.shadowed.into_iter().rev() {
            self.variables.set(&name, value);
        }
        let is_tested = self.context.tested && is_function;
        if frame.may_have_returned && (gives_up || status == ExitStatus::Known(false)) {
            // The end of the function is only its way to fail, as after a loop that ran out of tries.
            if gives_up || self.failure_is_fatal() {
                for step in self.steps_since(first) {
                    step.vital = true;
                }
            }
            self.jump = None;
            return if self.step_count() > first { ExitStatus::Likely(true) } else { ExitStatus::Unknown };
        }
        self.jump = self.jump.filter(|jump| matches!(jump, Jump::Exit { .. }));
        match status {
            ExitStatus::Known(_) if frame.may_have_returned => ExitStatus::Unknown,
            ExitStatus::OK if self.step_count() > first => ExitStatus::Likely(true),
            ExitStatus::OK if frame.may_have_failed && is_tested => ExitStatus::Unknown,
            _ => status,
        }
    }

    /// Follows a subshell to its end, or to its `exit`.
    pub(super) fn until_exit(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        let (exits, frame) = (self.forks.early_exits.len(), Frame { start: self.variables.now(), ..Frame::default() });
        let outer = std::mem::replace(&mut self.frame, frame);
        let status = run(self);
        let status = match self.jump {
            Some(Jump::Exit { ok: false }) if !self.frame.may_have_returned => ExitStatus::Known(false),
            _ if self.frame.may_have_returned && matches!(status, ExitStatus::Known(_)) => ExitStatus::Unknown,
            _ => status,
        };
        self.rejoin(exits, true, |_| None);
        self.frame = outer;
        status
    }

    /// Follows another process, which has `environment` and none of this shell's variables.
    pub(super) fn child(
        &mut self,
        environment: Rc<Environment>,
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        self.spend(environment.values().map(|value| 128 + value.footprint()).sum::<usize>() + 8 * self.functions.len());
        let variables = self.variables.of_child(environment);
        let functions =
            self.functions.iter().filter(|(_, it)| it.exported).map(|(name, it)| (name.clone(), it.clone())).collect();
        let outer = (
            std::mem::replace(&mut self.variables, variables),
            std::mem::replace(&mut self.functions, Rc::new(functions)),
        );
        let status = self.subshell(run);
        (self.variables, self.functions) = outer;
        status
    }

    /// Follows a script in a shell of its own.
    pub(super) fn process(
        &mut self,
        environment: Rc<Environment>,
        arguments: &[Text],
        run: impl FnOnce(&mut Self) -> ExitStatus,
    ) -> ExitStatus {
        self.child(environment, |shell| {
            (shell.options, shell.context) =
                (ShellOptions::default(), CommandContext { tested: false, substituted: false, ..shell.context });
            let run = |shell: &mut Self| {
                shell.with_context(CommandContext { can_return: false, in_loop: false, ..shell.context }, run)
            };
            shell.with_exit_trap(|shell| shell.call(Some(arguments), false, run))
        })
    }

    /// Follows `run`, and then the `EXIT` trap that it sets.
    pub(super) fn with_exit_trap(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        self.variables.set(EXIT_TRAP, None);
        let status = run(self);
        self.run_trap(EXIT_TRAP, status);
        status
    }

    pub(super) fn run_trap(&mut self, trap: &str, status: ExitStatus) {
        if let Some(command) = self.variables.get(trap).cloned() {
            let jump = self.jump.take();
            self.last_status = if status == ExitStatus::Known(false) { status } else { ExitStatus::OK };
            self.tested(|shell| shell.source(command));
            self.jump = jump;
        }
    }
}
