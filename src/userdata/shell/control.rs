//! Follows lists, pipelines and branches.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::store::{Changes, Store};
use super::syntax::{Chain, Command, Form, Link, List, Pipeline, Redirect, Word};
use super::{Jump, MAX_COMMANDS, MAX_DEPTH, Setting, Shell, Status};
use crate::userdata::{Hole, Text, Transcript};

/// What one arm of an undecided branch did.
pub(super) struct Arm {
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
    pub(super) fn list(&mut self, list: &[Chain]) -> Status {
        let mut status = Status::OK;
        for chain in list {
            if self.jump.is_some() || self.exhausted {
                break;
            }
            self.undecided.clear();
            status = if chain.background {
                self.with_setting(Setting { background: true, ..self.setting }, |shell| {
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
        self.with_setting(Setting { tested: true, ..self.setting }, run)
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

    /// Follows what runs only if a step since `first` fails, and learns from it what that failure means.
    fn on_failure(&mut self, first: usize, run: impl FnOnce(&mut Self) -> Status) {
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
        self.charge(guard.len());
        let outer = std::mem::replace(&mut self.guard, guard.into());
        let (output, status) =
            self.with_setting(Setting { conditional: true, ..self.setting }, |shell| shell.capture(run));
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
            self.setting.conditional |= returns && arm.ran_steps;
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
        let feeding = Setting { tested: self.setting.tested || !self.options.pipefail, ..self.setting };
        for command in earlier {
            let run = |shell: &mut Self| {
                shell.with_input(piped.take(), |shell| shell.subshell(|shell| shell.command(command)))
            };
            piped = Some(self.with_setting(feeding, |shell| shell.capture(run)).0);
        }
        match self.with_input(piped, |shell| shell.command(last)) {
            Status::OK if self.step_count() > first => Status::Likely(true),
            status => status,
        }
    }

    /// Follows commands whose variables and `exit` stay their own.
    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (checkpoint, options, setting) = (self.variables.checkpoint(), self.options, self.setting);
        let status = run(self);
        if self.variables.rewind(checkpoint).keys().any(|name| self.exported.contains(name)) {
            self.environment = None;
        }
        (self.options, self.setting, self.jump) = (options, setting, None);
        status
    }

    pub(super) fn command(&mut self, command: &Command) -> Status {
        self.commands += 1;
        if self.commands > MAX_COMMANDS {
            self.give_up(format!("it runs more than the limit of {MAX_COMMANDS} commands"));
        }
        self.deeper(|shell| shell.redirected(command))
    }

    pub(super) fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.depth >= MAX_DEPTH {
            self.give_up(format!("its commands nest deeper than the limit of {MAX_DEPTH}"));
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

    fn branch(&mut self, arms: &[(List, List)], otherwise: &List) -> Status {
        let mut open = Vec::new();
        let mut last = otherwise;
        for (condition, body) in arms {
            let first = self.step_count();
            let setting =
                Setting { tested: true, conditional: self.setting.conditional || !open.is_empty(), ..self.setting };
            let status = self.with_setting(setting, |shell| shell.list(condition));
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
        self.settle(open, last)
    }

    fn case(&mut self, subject: &Word, arms: &[(Vec<Word>, List)]) -> Status {
        let subject = self.expand(subject);
        self.undecided = subject.as_str().to_owned();
        let mut open = Vec::new();
        for (patterns, body) in arms {
            let patterns = patterns.iter().map(|pattern| self.expand(pattern)).collect_vec();
            let matches = patterns.iter().map(|pattern| self.matches(pattern, &subject)).collect_vec();
            if matches.contains(&Some(true)) {
                return self.settle(open, body);
            } else if matches.contains(&None) {
                open.push(self.arm(|shell| shell.list(body)).0);
            }
        }
        self.settle(open, &[])
    }

    /// Ends a branch with the arm that runs if none of the `open` ones does.
    fn settle(&mut self, mut open: Vec<Arm>, last: &[Chain]) -> Status {
        if open.iter().all(Arm::fails) && (open.is_empty() || !last.is_empty()) {
            return self.list(last);
        }
        open.push(self.arm(|shell| shell.list(last)).0);
        self.merge(open);
        Status::Unknown
    }
}

/// Bash opens a connection for `/dev/tcp/HOST/PORT`, which is recorded as the `nc` that would do the same.
fn socket_words(path: &Text) -> Option<Vec<Text>> {
    let (host, port) = path.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(vec!["nc".into(), path.part(host), path.part(port)])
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
