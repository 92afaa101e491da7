//! Starts what a command names: a function, a wrapped command, a script or a program.

use std::ops::Range;
use std::rc::Rc;

use super::builtins::{binding, has_letter, is_flag};
use super::parse::parse;
use super::{Context, Frame, Jump, Options, Script, Shell, Status};
use crate::userdata::parts::is_shell;
use crate::userdata::{Gap, Hole, Kind, Retry, Text};

/// Programs that run the rest of their line, each with its options that take a value.
const WRAPPERS: [(&str, &[&str]); 11] = [
    ("sudo", &["-u", "-g", "--user"]),
    ("env", &["-u", "-C"]),
    ("exec", &[]),
    ("command", &[]),
    ("nohup", &[]),
    ("setsid", &[]),
    ("nice", &["-n"]),
    ("stdbuf", &[]),
    ("timeout", &["-s", "-k", "--signal"]),
    ("systemd-run", &["-u", "-p", "-E", "--unit", "--property", "--working-directory", "--description"]),
    ("cloud-init-per", &[]),
];

impl Shell<'_> {
    pub(super) fn invoke(&mut self, words: Vec<Text>, range: Range<usize>) -> Status {
        let Some((path, arguments)) = words.split_first() else { return Status::OK };
        if let Some((script, body)) = self.functions.get(path.as_str()).cloned() {
            return self.call(arguments.to_vec(), |shell| shell.in_script(script, |shell| shell.command(&body)));
        }
        let program = path.rsplit('/').next().unwrap_or_default();
        let followed = (self.builtin(program, arguments))
            .or_else(|| self.filter(program, arguments))
            .or_else(|| self.wrapped(program, arguments, &range))
            .or_else(|| self.script_named(&words, &range));
        followed.unwrap_or_else(|| self.program(words, range))
    }

    fn wrapped(&mut self, program: &str, mut rest: &[Text], range: &Range<usize>) -> Option<Status> {
        let (_, valued) = WRAPPERS.iter().find(|(name, _)| *name == program)?;
        let (mut bindings, mut waits) = (Vec::new(), program != "systemd-run");
        while let Some(word) = rest.first().filter(|word| is_flag(word) || binding(word).is_some()) {
            if program == "command" && has_letter(word, 'v') {
                return None;
            }
            waits |= matches!(word.as_str(), "--wait" | "--scope");
            bindings.extend(binding(word));
            rest = rest.get(if valued.contains(&word.as_str()) { 2 } else { 1 }..)?;
        }
        let own_operands = match program {
            "timeout" => 1,
            "cloud-init-per" => 2,
            _ => 0,
        };
        let (words, first) = (rest.get(own_operands..)?.to_vec(), self.step_count());
        self.spend(words.iter().map(Text::footprint).sum());
        let context = Context { background: self.context.background || !waits, ..self.context };
        let status = self.with_context(context, |shell| {
            shell.with_bindings(bindings, |shell| shell.nested(|shell| shell.invoke(words, range.clone())))
        });
        if program == "timeout" {
            let fatal = self.failure_is_fatal();
            for step in self.steps_since(first) {
                step.vital |= fatal && step.retry == Retry::Forever;
                (step.retry, step.timed) = (step.retry.min(Retry::Bounded), true);
            }
        }
        Some(status)
    }

    /// Follows `sh FILE`, `sh -c TEXT`, `... | sh`, `source FILE` and `./FILE`, where the script is known or was downloaded.
    fn script_named(&mut self, words: &[Text], range: &Range<usize>) -> Option<Status> {
        let (path, arguments) = words.split_first()?;
        if matches!(path.as_str(), "." | "source") {
            let text = self.known_file(arguments.first()?)?;
            return Some(self.downloaded(&text, path, &[], range).unwrap_or_else(|| self.call_sourced(text)));
        }
        let (text, flags, arguments) = if is_shell(path) {
            self.shell_operands(arguments)?
        } else if matches!(path.as_str(), "su" | "runuser") {
            (arguments.iter().skip_while(|word| word.as_str() != "-c").nth(1)?.clone(), &[][..], &[][..])
        } else {
            let on_path = |folder| format!("{folder}/{}", path.as_str());
            let text = if path.contains('/') {
                self.known_file(path)?
            } else {
                ["/usr/local/bin", "/usr/local/sbin", "/usr/bin"]
                    .iter()
                    .find_map(|folder| self.known_file(&on_path(folder)))?
            };
            let is_other_language = text.starts_with("#!") && Kind::of(&text) != Kind::Script;
            (Some(text).filter(|_| !is_other_language)?, &[][..], arguments)
        };
        Some(self.downloaded(&text, path, arguments, range).unwrap_or_else(|| {
            self.process(arguments.to_vec(), |shell| {
                shell.set_options(flags);
                shell.source(text)
            })
        }))
    }

    /// The script that a shell is given, the shell's own options, and the script's arguments.
    fn shell_operands<'w>(&mut self, words: &'w [Text]) -> Option<(Text, &'w [Text], &'w [Text])> {
        let own = words
            .iter()
            .take_while(|word| (is_flag(word) && word.as_str() != "--") || word.as_str() == "pipefail")
            .count();
        let (flags, rest) = words.split_at(own);
        let has = |letter| flags.iter().any(|flag| has_letter(flag, letter));
        let ends_options = rest.first().is_some_and(|word| matches!(word.as_str(), "-" | "--"));
        let rest = rest.get(usize::from(ends_options)..)?;
        match rest.split_first() {
            Some((text, arguments)) if has('c') => Some((text.clone(), flags, arguments.get(1..).unwrap_or_default())),
            Some((path, arguments)) if !has('s') => Some((self.known_file(path)?, flags, arguments)),
            _ => Some((self.input.take()?, flags, rest)),
        }
    }

    /// Records a step for a script whose whole text is another step's output.
    fn downloaded(&mut self, text: &Text, program: &Text, arguments: &[Text], range: &Range<usize>) -> Option<Status> {
        let from = self.transcript.sources(text).first().copied().filter(|_| text.trim().chars().all(Hole::is_mark))?;
        let words = std::iter::once(program).chain(arguments).cloned().collect();
        let index = self.step_count();
        let status = self.program(words, range.clone());
        self.transcript.steps.get_mut(index)?.script_from = Some(from);
        Some(status)
    }

    /// Follows a script in this shell.
    pub(super) fn source(&mut self, text: Text) -> Status {
        if !self.spend(text.len().saturating_mul(2)) {
            return Status::Unknown;
        }
        let parsed = parse(&text);
        for error in parsed.errors {
            let place = text.place_of(error.at..text.len()).or_else(|| text.place()).map(|place| place.first_line());
            self.add_gap(Gap { reason: format!("the script cannot be read past here: {}", error.message), place });
        }
        if let Some(shebang) = text.trim_start().lines().next().filter(|line| line.starts_with("#!")) {
            self.set_options(&shebang.split_whitespace().map(Text::from).collect::<Vec<_>>());
        }
        let script = Rc::new(Script { text, here_documents: parsed.here_documents });
        self.in_script(script, |shell| shell.list(&parsed.list))
    }

    fn call_sourced(&mut self, text: Text) -> Status {
        self.call(self.frame.arguments.clone(), |shell| shell.source(text))
    }

    fn in_script(&mut self, script: Rc<Script>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = std::mem::replace(&mut self.script, script);
        let status = run(self);
        self.script = outer;
        status
    }

    fn call(&mut self, arguments: Vec<Text>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (outer, first) =
            (std::mem::replace(&mut self.frame, Frame { arguments, ..Frame::default() }), self.step_count());
        let status = self.with_context(self.context, run);
        let frame = std::mem::replace(&mut self.frame, outer);
        for (name, value) in frame.shadowed.into_iter().rev() {
            self.assign(&name, value);
        }
        let gives_up = matches!(self.jump, Some(Jump::Exit { ok: false }));
        if frame.may_have_returned && (gives_up || status == Status::Known(false)) {
            // The end of the function is only its way to fail, as after a loop that ran out of tries.
            if gives_up || self.failure_is_fatal() {
                self.steps_since(first).iter_mut().for_each(|step| step.vital = true);
            }
            self.jump = None;
            return Status::Likely(true);
        }
        self.jump = self.jump.filter(|jump| matches!(jump, Jump::Exit { .. }));
        match status {
            Status::Known(_) if frame.may_have_returned => Status::Unknown,
            Status::OK if self.step_count() > first => Status::Likely(true),
            _ => status,
        }
    }

    /// Follows a script in a shell of its own.
    pub(super) fn process(&mut self, arguments: Vec<Text>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        self.subshell(|shell| {
            (shell.options, shell.context.tested) = (Options::default(), false);
            shell.call(arguments, run)
        })
    }
}
