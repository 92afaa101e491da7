//! Follows lists, pipelines and redirections.

use super::syntax::{Chain, Command, Form, Link, Pipeline, Redirect};
use super::{Context, MAX_COMMANDS, MAX_DEPTH, Shell, Status};
use crate::userdata::Text;

impl Shell<'_> {
    pub(super) fn list(&mut self, list: &[Chain]) -> Status {
        let mut status = Status::OK;
        for chain in list {
            if self.jump.is_some() || self.exhausted {
                break;
            }
            self.undecided.clear();
            status = if chain.background {
                self.with_context(Context { background: true, ..self.context }, |shell| {
                    shell.subshell(|shell| shell.chain(chain))
                });
                Status::OK
            } else {
                self.chain(chain)
            };
            self.last_status = status;
        }
        status
    }

    /// Follows commands whose status is tested.
    pub(super) fn tested(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        self.with_context(Context { tested: true, ..self.context }, run)
    }

    fn chain(&mut self, chain: &Chain) -> Status {
        if chain.rest.is_empty() {
            return self.pipeline(&chain.first);
        }
        let first = self.step_count();
        let mut status = self.tested(|shell| shell.pipeline(&chain.first));
        for (index, (link, pipeline)) in chain.rest.iter().enumerate() {
            if self.jump.is_some() {
                break;
            }
            let is_last = index + 1 == chain.rest.len();
            let next = |shell: &mut Self| {
                if is_last { shell.pipeline(pipeline) } else { shell.tested(|shell| shell.pipeline(pipeline)) }
            };
            let wanted = *link == Link::And;
            status = match status {
                Status::Known(ok) if ok != wanted => status,
                Status::Known(_) => next(self),
                Status::Likely(ok) if ok == wanted => self.after_success(first, status, next),
                Status::Likely(_) => {
                    self.on_failure(first, next);
                    status
                }
                Status::Unknown => {
                    self.maybe(next);
                    Status::Unknown
                }
            };
        }
        status
    }

    /// Follows what runs only if the steps since `first` work.
    fn after_success(&mut self, first: usize, before: Status, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let middle = self.step_count();
        let status = run(self);
        let skips_steps = self.step_count() > middle;
        for step in self.steps_since(first).iter_mut().take(middle - first) {
            step.vital |= skips_steps;
        }
        if status == Status::Known(before == Status::Likely(true)) { before } else { status }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Status {
        if pipeline.negated {
            return self.tested(|shell| shell.piped(&pipeline.commands)).negated();
        }
        self.piped(&pipeline.commands)
    }

    fn piped(&mut self, commands: &[Command]) -> Status {
        let Some((last, earlier)) = commands.split_last() else { return Status::OK };
        if earlier.is_empty() {
            return self.command(last);
        }
        let (first, mut piped) = (self.step_count(), self.input.take());
        let feeding = Context { tested: self.context.tested || !self.options.pipefail, ..self.context };
        for command in earlier {
            let run = |shell: &mut Self| {
                shell.with_input(piped.take(), |shell| shell.subshell(|shell| shell.command(command)))
            };
            piped = Some(self.with_context(feeding, |shell| shell.capture(run)).0);
        }
        match self.with_input(piped, |shell| shell.command(last)) {
            Status::OK if self.step_count() > first => Status::Likely(true),
            status => status,
        }
    }

    /// Follows commands whose variables and `exit` stay their own.
    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (checkpoint, options, context) = (self.variables.checkpoint(), self.options, self.context);
        let status = run(self);
        if self.variables.rewind(checkpoint).keys().any(|name| self.exported.contains(name)) {
            self.environment = None;
        }
        (self.options, self.context, self.jump) = (options, context, None);
        status
    }

    pub(super) fn command(&mut self, command: &Command) -> Status {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            self.stop_at_limit(format!("it runs more than the limit of {MAX_COMMANDS} commands"));
        }
        self.nested(|shell| shell.redirected(command))
    }

    pub(super) fn nested(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.depth >= MAX_DEPTH {
            self.stop_at_limit(format!("its commands nest deeper than the limit of {MAX_DEPTH}"));
        }
        if self.exhausted {
            return Status::Unknown;
        }
        self.depth += 1;
        let status = run(self);
        self.depth -= 1;
        status
    }

    fn redirected(&mut self, command: &Command) -> Status {
        let (mut input, mut target, mut socket) = (None, None, None);
        for redirect in &command.redirects {
            match redirect {
                Redirect::Output { path, append } => {
                    let path = self.expand(path);
                    socket = socket.or_else(|| socket_words(&path));
                    target = Some((path, *append));
                }
                Redirect::OutputAway => target = Some(("/dev/null".into(), false)),
                Redirect::Input(path) => {
                    let path = self.expand(path);
                    socket = socket.or_else(|| socket_words(&path));
                    input = Some(self.read_file(&path));
                }
                Redirect::HereDocument(index) => {
                    let script = self.script.clone();
                    input = script.here_documents.get(*index).map(|body| self.expand(body));
                }
                Redirect::HereString(word) => input = Some(Text::join([&self.expand(word), &"\n".into()], "")),
            }
        }
        if let Some(words) = socket {
            self.record(words, self.script.text.place_of(command.range.clone()));
            return Status::Likely(true);
        }
        let run = |shell: &mut Self| match input {
            Some(_) => shell.with_input(input, |shell| shell.form(command)),
            None => shell.form(command),
        };
        let Some((path, append)) = target else { return run(self) };
        let (output, status) = self.capture(run);
        self.write_file(&path, output, append);
        status
    }

    fn form(&mut self, command: &Command) -> Status {
        match &command.form {
            Form::Simple { assignments, words } => self.simple(assignments, words, command.range.clone()),
            Form::Group(list) => self.list(list),
            Form::Subshell(list) => self.subshell(|shell| shell.list(list)),
            Form::If { arms, otherwise } => self.branch(arms, otherwise),
            Form::While { until, condition, body } => self.while_loop(*until, condition, body),
            Form::For { name, words, body } => self.for_loop(name.clone(), words.as_deref(), body),
            Form::Case { subject, arms } => self.case(subject, arms),
            Form::Function { name, body } => {
                let name = self.script.text.get(name.clone()).unwrap_or_default().to_owned();
                self.functions.insert(name, (self.script.clone(), body.clone()));
                Status::OK
            }
            Form::Arithmetic => Status::Unknown,
        }
    }
}

/// Bash opens a connection for `/dev/tcp/HOST/PORT`, which is recorded as the `nc` that would do the same.
fn socket_words(path: &Text) -> Option<Vec<Text>> {
    let (host, port) = path.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(vec!["nc".into(), path.part(host), path.part(port)])
}
