//! Starts what a command names: a function, a wrapped command, a script or a program.

use std::ops::Range;
use std::rc::Rc;

use super::builtins::{EXIT_TRAP, has_letter, is_flag};
use super::parse::parse;
use super::variables::{ARGUMENTS, array};
use super::{Context, Frame, Jump, Options, Script, Shell, Status};
use crate::userdata::parts::is_shell;
use crate::userdata::{Environment, Gap, Hole, Kind, Skip, Text};

const PATH: [&str; 6] = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/// Programs that run the command in their arguments somewhere else, or not at all.
const RUN_ELSEWHERE: &str =
    "ssh docker podman nerdctl ctr crictl kubectl k3s k0s k8s microk8s lxc aws printf apt apt-get yum dnf";

/// Files of the image that scripts source, and the variables that each sets.
const IMAGE_FILES: [(&str, &str); 2] = [
    (
        "/os-release",
        "ID ID_LIKE NAME PRETTY_NAME VERSION VERSION_ID VERSION_CODENAME UBUNTU_CODENAME PLATFORM_ID VARIANT_ID",
    ),
    ("/lsb-release", "DISTRIB_ID DISTRIB_RELEASE DISTRIB_CODENAME DISTRIB_DESCRIPTION"),
];

impl Shell<'_> {
    pub(super) fn invoke(&mut self, mut words: Vec<Text>, range: Range<usize>) -> Status {
        // A variable that is empty, such as an unused `$SUDO`, names no program.
        let empty =
            words.iter().take_while(|word| Hole::is_in(word) && self.without_unset((*word).clone()).is_empty()).count();
        words.drain(..empty);
        let Some((path, arguments)) = words.split_first() else { return Status::OK };
        if Hole::is_in(path)
            && let choices @ [_, _, ..] = &self.transcript.choices(path)[..]
        {
            self.undecided = path.as_str().to_owned();
            return self.one_of(choices, |shell, choice| {
                let words: Vec<_> =
                    choice.split_whitespace().map(|word| choice.part(word)).chain(arguments.iter().cloned()).collect();
                shell.spend(words.iter().map(Text::footprint).sum());
                shell.nested(|shell| shell.invoke(words, range.clone()))
            });
        }
        let Some(function) = self.functions.get(path.as_str()).cloned() else { return self.start(words, range) };
        self.one_of(function.bodies, |shell, (script, body)| {
            shell.call(Some(arguments), true, |shell| shell.in_script(script, |shell| shell.command(&body)))
        })
    }

    /// Follows a command that is no function.
    pub(super) fn start(&mut self, words: Vec<Text>, range: Range<usize>) -> Status {
        let Some((path, arguments)) = words.split_first() else { return Status::OK };
        let program = path.rsplit('/').next().unwrap_or_default();
        // A whole line that is filled in later may set anything.
        if self.is_open(program) {
            self.variables.mark_unread();
        }
        let is_own_script = path.contains('/') && self.files.get(&self.resolve(path)).is_some();
        let mut followed = None;
        if !is_own_script {
            followed = (self.builtin(program, arguments))
                .or_else(|| self.filter(program, arguments))
                .or_else(|| self.wrapped(program, arguments, &range));
        }
        followed.or_else(|| self.script_named(&words, &range)).unwrap_or_else(|| {
            let inner = download_inside(&words).to_vec();
            let status = self.program(words, range.clone());
            if !inner.is_empty() {
                self.maybe(|shell| shell.program(inner, range));
            }
            status
        })
    }

    /// Follows `sh FILE`, `sh -c TEXT`, `... | sh`, `source FILE` and `./FILE`, where the script is known or was downloaded.
    fn script_named(&mut self, words: &[Text], range: &Range<usize>) -> Option<Status> {
        let (path, arguments) = words.split_first()?;
        if matches!(path.as_str(), "." | "source") {
            return self.source_file(words, range);
        }
        let (text, flags, arguments, file) = if is_shell(path) {
            let (text, flags, arguments) = self.shell_operands(arguments)?;
            (text, flags, arguments, None)
        } else {
            let on_path = PATH.iter().map(|folder| format!("{folder}/{}", path.as_str()));
            let mut places: Box<dyn Iterator<Item = String>> =
                if path.contains('/') { Box::new([path.as_str().to_owned()].into_iter()) } else { Box::new(on_path) };
            let (text, file) = places.find_map(|file| Some((self.known_file(&file)?, file)))?;
            let is_other_language = text.starts_with("#!") && Kind::of(&text) != Kind::Script;
            (Some(text).filter(|_| !is_other_language)?, &[][..], arguments, Some(file))
        };
        if let Some(status) = self.downloaded(&text, path, arguments, range) {
            return Some(status);
        }
        if !self.can_run(&text, file.as_deref(), self.place_of(range)) {
            return Some(Status::Unknown);
        }
        let environment = self.environment();
        Some(self.process(environment, arguments, |shell| {
            shell.set_options(flags);
            if file.is_some() {
                shell.take_options_of(&text);
            }
            shell.source(text)
        }))
    }

    /// Whether a script runs at all. `path` is given if the kernel is to start it, and not a shell.
    fn can_run(&mut self, text: &Text, path: Option<&str>, place: Option<crate::source::Span>) -> bool {
        let name = path.unwrap_or("this script");
        let is_crlf = text.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let crlf = is_crlf.then(|| {
            let reason = format!("{name} has CRLF line ends, and so no line of it runs as it is written");
            Skip::new(
                reason,
                r#"save it with LF line ends, or pass it through `replace(..., "\r\n", "\n")`"#,
                place.clone(),
            )
        });
        let denied = path.filter(|path| self.lacks_execute(path)).map(|path| {
            let help = format!("give it `permissions: \"0755\"` in `write_files`, or run `chmod +x {path}` first");
            Skip::new(format!("{path} is not executable, and so never runs"), help, place)
        });
        crlf.into_iter().chain(denied).filter(|skip| self.skips(skip.clone())).count() == 0
    }

    /// The options after the shell's name in a `#!` line.
    pub(super) fn take_options_of(&mut self, script: &str) {
        if let Some(shebang) = script.trim_start().lines().next().filter(|line| line.starts_with("#!")) {
            self.set_options(&shebang.split_whitespace().map(Text::from).collect::<Vec<_>>());
        }
    }

    fn source_file(&mut self, words: &[Text], range: &Range<usize>) -> Option<Status> {
        let [program, path, arguments @ ..] = words else { return None };
        let mut text = self.known_file(path);
        if path.as_str() == "/etc/profile" {
            let scripts = self.files.under("/etc/profile.d/").into_iter().filter(|(path, _)| path.ends_with(".sh"));
            text = Some(Text::join(&text.into_iter().chain(scripts.map(|(_, text)| text)).collect::<Vec<_>>(), "\n"));
        }
        match IMAGE_FILES.iter().find(|(ending, _)| path.ends_with(ending)) {
            Some((_, names)) => names.split(' ').for_each(|name| self.assign_unknown(name)),
            None if self.whole_file(path).is_none() => self.variables.mark_unread(),
            None => {}
        }
        let text = text?;
        if let Some(status) = self.downloaded(&text, program, &[], range) {
            self.variables.mark_unread();
            return Some(status);
        }
        Some(self.call(Some(arguments).filter(|it| !it.is_empty()), false, |shell| shell.source(text)))
    }

    /// The script that a shell is given, the shell's own options, and the script's arguments.
    fn shell_operands<'w>(&mut self, words: &'w [Text]) -> Option<(Text, &'w [Text], &'w [Text])> {
        let is_own =
            |word: &&Text| (is_flag(word) && word.as_str() != "--") || matches!(word.as_str(), "pipefail" | "errexit");
        let (flags, rest) = words.split_at(words.iter().take_while(is_own).count());
        let has = |letter| flags.iter().any(|flag| has_letter(flag, letter));
        let ends_options = rest.first().is_some_and(|word| matches!(word.as_str(), "-" | "--"));
        let rest = rest.get(usize::from(ends_options)..)?;
        match rest.split_first() {
            _ if has('n') => Some((Text::default(), flags, rest)),
            Some((text, arguments)) if has('c') => Some((text.clone(), flags, arguments.get(1..).unwrap_or_default())),
            Some((path, arguments)) if !has('s') && !words.iter().any(|word| word.as_str() == "-") => {
                Some((self.known_file(path)?, flags, arguments))
            }
            _ => Some((self.input.take()?, flags, rest)),
        }
    }

    /// Records a step for a script whose whole text is another step's output.
    fn downloaded(&mut self, text: &Text, program: &Text, arguments: &[Text], range: &Range<usize>) -> Option<Status> {
        text.trim().chars().all(Hole::is_mark).then_some(())?;
        let is_hole = |choice: &Text| choice.trim().chars().all(Hole::is_mark);
        let from = self
            .transcript
            .sources(text)
            .first()
            .copied()
            .filter(|_| self.transcript.choices(text).iter().all(is_hole))?;
        let words = std::iter::once(program).chain(arguments).cloned().collect();
        let index = self.step_count();
        let status = self.program(words, range.clone());
        self.transcript.steps.get_mut(index)?.script_from = Some(from);
        Some(status)
    }

    /// Follows a script in this shell.
    pub(super) fn source(&mut self, text: Text) -> Status {
        // Lines that differ by branch can be parsed only once they are chosen.
        let has_choice = |line: &str| {
            line.chars().next().is_some_and(|mark| matches!(self.transcript.hole(mark), Some(Hole::Either(_))))
        };
        let texts = if Hole::is_in(&text) && text.lines().any(has_choice) {
            self.transcript.choices(&text)
        } else {
            vec![text]
        };
        self.one_of(texts, |shell, text| {
            if !shell.spend(text.len().saturating_mul(2)) {
                return Status::Unknown;
            }
            let parsed = parse(&text);
            for error in parsed.errors {
                let place =
                    text.place_of(error.at..text.len()).or_else(|| text.place()).map(|place| place.first_line());
                shell.add_gap(Gap { reason: format!("the script cannot be read past here: {}", error.message), place });
            }
            let script = Rc::new(Script { text, here_documents: parsed.here_documents });
            shell.in_script(script, |shell| shell.list(&parsed.list))
        })
    }

    pub(super) fn in_script(&mut self, script: Rc<Script>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = std::mem::replace(&mut self.script, script);
        let status = run(self);
        self.script = outer;
        status
    }

    /// Follows a function or a script, which keeps its caller's `arguments` if it is given none.
    fn call(&mut self, arguments: Option<&[Text]>, is_function: bool, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let mut frame = Frame { is_function, ..Frame::default() };
        if let Some(arguments) = arguments {
            frame.shadowed.push((ARGUMENTS.to_owned(), self.variables.get(ARGUMENTS).cloned()));
            self.variables.set(ARGUMENTS, Some(array(arguments)));
        }
        frame.start = self.variables.now();
        let (outer, first, exits) =
            (std::mem::replace(&mut self.frame, frame), self.step_count(), self.early_exits.len());
        let status = self.with_context(self.context, run);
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
        if frame.may_have_returned && (gives_up || status == Status::Known(false)) {
            // The end of the function is only its way to fail, as after a loop that ran out of tries.
            if gives_up || self.failure_is_fatal() {
                self.steps_since(first).iter_mut().for_each(|step| step.vital = true);
            }
            self.jump = None;
            return if self.step_count() > first { Status::Likely(true) } else { Status::Unknown };
        }
        self.jump = self.jump.filter(|jump| matches!(jump, Jump::Exit { .. }));
        match status {
            Status::Known(_) if frame.may_have_returned => Status::Unknown,
            Status::OK if self.step_count() > first => Status::Likely(true),
            Status::OK if frame.may_have_failed && is_tested => Status::Unknown,
            _ => status,
        }
    }

    /// Follows a subshell to its end, or to its `exit`.
    pub(super) fn until_exit(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (exits, frame) = (self.early_exits.len(), Frame { start: self.variables.now(), ..Frame::default() });
        let outer = std::mem::replace(&mut self.frame, frame);
        let status = run(self);
        let status = match self.jump {
            Some(Jump::Exit { ok: false }) if !self.frame.may_have_returned => Status::Known(false),
            _ if self.frame.may_have_returned && matches!(status, Status::Known(_)) => Status::Unknown,
            _ => status,
        };
        self.rejoin(exits, true, |_| None);
        self.frame = outer;
        status
    }

    /// Follows another process, which has `environment` and none of this shell's variables.
    pub(super) fn child(&mut self, environment: Rc<Environment>, run: impl FnOnce(&mut Self) -> Status) -> Status {
        self.spend(environment.values().map(|value| 128 + value.footprint()).sum::<usize>() + 8 * self.functions.len());
        let variables = self.variables.of_child(environment);
        let functions =
            self.functions.iter().filter(|(_, it)| it.exported).map(|(name, it)| (name.clone(), it.clone())).collect();
        let outer =
            (std::mem::replace(&mut self.variables, variables), std::mem::replace(&mut self.functions, functions));
        let status = self.subshell(run);
        (self.variables, self.functions) = outer;
        status
    }

    /// Follows a script in a shell of its own.
    pub(super) fn process(
        &mut self,
        environment: Rc<Environment>,
        arguments: &[Text],
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        self.child(environment, |shell| {
            (shell.options, shell.context) =
                (Options::default(), Context { tested: false, substituted: false, ..shell.context });
            let status = shell.call(Some(arguments), false, run);
            if let Some(trap) = shell.variables.get(EXIT_TRAP).cloned() {
                let jump = shell.jump.take();
                shell.last_status = if status == Status::Known(false) { status } else { Status::OK };
                shell.tested(|shell| shell.source(trap));
                shell.jump = jump;
            }
            status
        })
    }
}

/// The download that a program which is not followed may be there to run, as in `retry 5 curl URL`.
fn download_inside(words: &[Text]) -> &[Text] {
    let is_downloader = |word: &Text| matches!(word.as_str(), "curl" | "wget");
    let program = words.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let inner = words.iter().position(is_downloader).filter(|at| *at > 0).map_or(&[][..], |at| &words[at..]);
    let inner = inner.split(|word| word.as_str() == ";").next().unwrap_or_default();
    let runs_here = !RUN_ELSEWHERE.split(' ').any(|name| name == program);
    if runs_here && inner.iter().any(|word| word.contains("://")) { inner } else { &[] }
}
