//! Starts what a command names: a function, a wrapped command, a script or a program.

use std::ops::Range;
use std::rc::Rc;

use super::builtins::{has_letter, is_flag};
use super::parse::parse;
use super::{ExitStatus, Shell, ShellScript};
use crate::source::Span;
use crate::userdata::parts::is_shell;
use crate::userdata::{Fate, Flaw, Gap, Hole, PartKind, Skip, Text};

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// How many words of a command inside another are followed.
const MAX_INNER_WORDS: usize = 64;

/// Programs that run the command in their arguments somewhere else, or not at all.
const RUN_ELSEWHERE: &str = "ssh docker podman nerdctl ctr crictl kubectl k3s k0s k8s microk8s lxc useradd usermod adduser aws printf apt apt-get yum dnf";

/// Files of the image that scripts source, and the variables that each sets.
const IMAGE_FILES: [(&str, &str); 2] = [
    (
        "/os-release",
        "ID ID_LIKE NAME PRETTY_NAME VERSION VERSION_ID VERSION_CODENAME UBUNTU_CODENAME PLATFORM_ID VARIANT_ID",
    ),
    ("/lsb-release", "DISTRIB_ID DISTRIB_RELEASE DISTRIB_CODENAME DISTRIB_DESCRIPTION"),
];

impl Shell<'_> {
    pub(super) fn invoke(&mut self, mut words: Vec<Text>, range: Range<usize>) -> ExitStatus {
        // A variable that is empty, such as an unused `$SUDO`, names no program.
        let empty =
            words.iter().take_while(|word| Hole::is_in(word) && self.without_unset((*word).clone()).is_empty()).count();
        words.drain(..empty);
        let Some((path, arguments)) = words.split_first() else { return ExitStatus::OK };
        if Hole::is_in(path)
            && let choices @ [_, _, ..] = &self.transcript.choices(path)[..]
        {
            self.forks.undecided = path.as_str().to_owned();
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
    pub(super) fn start(&mut self, words: Vec<Text>, range: Range<usize>) -> ExitStatus {
        let Some((path, arguments)) = words.split_first() else { return ExitStatus::OK };
        let program = path.rsplit('/').next().unwrap_or_default();
        // A whole line that is filled in later may set anything.
        if self.is_open(program) {
            self.variables.mark_unread();
        }
        self.note_opened_folders(program, arguments);
        let is_own_script = path.contains('/') && self.files.get(&self.resolve(path)).is_some();
        let mut followed = None;
        if !is_own_script {
            followed = (self.builtin(program, arguments))
                .or_else(|| self.filter(program, arguments))
                .or_else(|| self.wrapped(program, arguments, &range));
        }
        followed.or_else(|| self.script_named(&words, &range)).unwrap_or_else(|| {
            if self.is_no_command(&words[0]) || self.fails_to_find(&words[0]) || self.fails_without_root(&words) {
                return ExitStatus::Known(false);
            }
            let inner = command_inside(&words).to_vec();
            let status = self.program(words, range.clone());
            if !inner.is_empty() {
                self.maybe(|shell| shell.nested(|shell| shell.start(inner, range)));
            }
            status
        })
    }

    /// Blames a line that starts with an option, as after a comment in the middle of a continued command.
    fn is_no_command(&mut self, program: &Text) -> bool {
        if !program.starts_with('-') {
            return false;
        }
        let reason = "this line starts with `-`, so the shell finds no such command";
        let help = "if it continues a command, end the line before it in `\\`, with no comment, blank or space between";
        self.report(Skip::new(reason, help, program.place()));
        true
    }

    /// Blames a program that the image lacks and nothing has installed. A script that tests for it expects that.
    fn fails_to_find(&mut self, program: &Text) -> bool {
        let knowledge = self.knowledge;
        let Some(image) = knowledge.image_without(program) else { return false };
        // Outside cloud-init, something that is not in view may have come first.
        let sees_all = self.context.stage.is_some() || !knowledge.can_be_installed(program);
        let is_in_plain_course = sees_all && !self.context.conditional && !self.context.tested;
        if !is_in_plain_course || !self.transcript.gaps.is_empty() || !self.spend(self.step_count() * 64) {
            return false;
        }
        if self.transcript.steps.iter().any(|step| knowledge.may_install(step, program)) {
            return false;
        }
        let reason = format!("{image} comes without `{}`, and the boot has not installed it", program.as_str());
        self.report(Skip::new(reason, "install it first, or use what the image has in its place", program.place()))
            == Fate::Dropped
    }

    /// Follows `sh FILE`, `sh -c TEXT`, `... | sh`, `source FILE` and `./FILE`, where the script is known or was downloaded.
    fn script_named(&mut self, words: &[Text], range: &Range<usize>) -> Option<ExitStatus> {
        let (path, arguments) = words.split_first()?;
        if matches!(path.as_str(), "." | "source") {
            return self.source_file(words, range);
        }
        let (text, flags, arguments, file) = if is_shell(path) {
            let (text, flags, arguments) = self.shell_operands(arguments)?;
            (text, flags, arguments, None)
        } else {
            let file = if path.contains('/') { path.to_string() } else { self.on_path(path)? };
            let text = self
                .known_file(&file)
                .filter(|text| !text.starts_with("#!") || PartKind::of(text) == PartKind::Script)?;
            (text, &[][..], arguments, Some(file))
        };
        if let Some(status) = self.downloaded(&text, path, arguments, range) {
            return Some(status);
        }
        if !self.can_run(&text, file.as_deref(), self.place_of(range)) {
            return Some(ExitStatus::Unknown);
        }
        let environment = self.environment();
        Some(self.process(environment, arguments, |shell| {
            shell.set_options(flags);
            match file {
                Some(_) => shell.take_options_of(&text),
                None => shell.options.is_dash = shell.is_dash(path),
            }
            if flags.iter().any(|flag| has_letter(flag, 'l') || flag.as_str() == "--login") {
                shell.read_profile();
            }
            shell.source(text)
        }))
    }

    /// The file of the boot's own that a bare name stands for.
    fn on_path(&self, name: &str) -> Option<String> {
        let own = self.variables.get("PATH").into_iter().flat_map(|path| path.split(':'));
        // A folder that is not known may be the working directory, under which relative paths are kept.
        let folders = own.map(|folder| if Hole::is_in(folder) { "." } else { folder }).chain(PATH.split(':'));
        folders.map(|folder| format!("{folder}/{name}")).find(|file| self.files.get(&self.resolve(file)).is_some())
    }

    /// Whether a script runs at all. `path` is given if the kernel is to start it, and not a shell.
    fn can_run(&mut self, text: &Text, path: Option<&str>, place: Option<Span>) -> bool {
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
        // The base64 of `#!/`.
        if text.starts_with("IyEv") {
            self.add_gap(Gap { reason: format!("{name} is run while it is still base64"), place: place.clone() });
        }
        let line = text.lines().next().filter(|line| path.is_some() && !self.is_open(line));
        let refused = line.and_then(Flaw::of_interpreter_line).map(|flaw| flaw.skip(text.place()));
        let denied = path.filter(|path| self.lacks_execute(path)).map(|path| {
            let setting =
                if self.context.stage.is_some() { "`permissions: \"0755\"` in `write_files`" } else { "the mode 0755" };
            let help = format!("give it {setting}, or run `chmod +x {path}` first");
            Skip::new(format!("{path} is not executable, and so never runs"), help, place)
        });
        let mut runs = true;
        for mistake in [crlf, refused, denied].into_iter().flatten() {
            if self.report(mistake) == Fate::Dropped {
                runs = false;
            }
        }
        runs
    }

    /// The shell that a `#!` line names, and its options.
    pub(super) fn take_options_of(&mut self, script: &str) {
        if let Some(shebang) = script.trim_start().lines().next().filter(|line| line.starts_with("#!")) {
            let words: Vec<Text> = shebang[2..].split_whitespace().map(Text::from).collect();
            self.options.is_dash = words.iter().any(|word| self.is_dash(word));
            self.set_options(&words);
        }
    }

    /// Sources what a login shell does. The image's own part of it may set anything.
    pub(super) fn read_profile(&mut self) {
        self.variables.mark_unread();
        let scripts = self.files.under("/etc/profile").into_iter();
        for (_, text) in scripts.filter(|(path, _)| path == "/etc/profile" || path.ends_with(".sh")) {
            self.call(None, false, |shell| shell.source(text));
        }
    }

    fn source_file(&mut self, words: &[Text], range: &Range<usize>) -> Option<ExitStatus> {
        let [program, path, arguments @ ..] = words else { return None };
        if path.as_str() == "/etc/profile" {
            self.read_profile();
            return Some(ExitStatus::OK);
        }
        let text = self.known_file(path);
        match IMAGE_FILES.iter().find(|(ending, _)| path.ends_with(ending)) {
            Some((_, names)) => {
                for name in names.split(' ') {
                    self.assign_unknown(name);
                }
            }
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
        let is_value = |at: usize| at > 0 && has_letter(&words[at - 1].to_ascii_lowercase(), 'o');
        let is_own = |at: &usize| (is_flag(&words[*at]) && words[*at].as_str() != "--") || is_value(*at);
        let (flags, rest) = words.split_at((0..words.len()).take_while(is_own).count());
        let has = |letter| flags.iter().any(|flag| has_letter(flag, letter));
        let ends_options = rest.first().is_some_and(|word| matches!(word.as_str(), "-" | "--"));
        let rest = rest.get(usize::from(ends_options)..)?;
        match rest.split_first() {
            _ if has('n') => Some((Text::default(), flags, rest)),
            Some((text, arguments)) if has('c') => Some((text.clone(), flags, arguments.get(1..).unwrap_or_default())),
            Some((path, arguments)) if !has('s') && !words.iter().any(|word| word.as_str() == "-") => {
                Some((self.known_file(path)?, flags, arguments))
            }
            _ => Some((self.streams.input.take()?, flags, rest)),
        }
    }

    /// Records a step for a script whose whole text is another step's output.
    fn downloaded(
        &mut self,
        text: &Text,
        program: &Text,
        arguments: &[Text],
        range: &Range<usize>,
    ) -> Option<ExitStatus> {
        let is_hole = |text: &Text| text.trim().chars().all(Hole::is_mark);
        if !is_hole(text) || !self.transcript.choices(text).iter().all(is_hole) {
            return None;
        }
        let from = *self.transcript.sources(text).first()?;
        let words = std::iter::once(program).chain(arguments).cloned().collect();
        let index = self.step_count();
        let status = self.program(words, range.clone());
        self.transcript.steps.get_mut(index)?.script_from = Some(from);
        Some(status)
    }

    /// Follows a script in this shell.
    pub(super) fn source(&mut self, text: Text) -> ExitStatus {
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
                return ExitStatus::Unknown;
            }
            let mut parsed = parse(&text, false);
            if let Some(line) = parsed.missed_end.take().filter(|line| !text[line.end..].trim().is_empty()) {
                let reason = "blanks keep this line from ending its here-document, which takes the rest of the script";
                let help =
                    "leave the word alone on its line, with the indentation of the `#!` line and no blank after it";
                if shell.report(Skip::new(reason, help, text.place_of(line))) == Fate::Followed {
                    parsed = parse(&text, true);
                }
            }
            for error in parsed.errors {
                let place =
                    text.place_of(error.at..text.len()).or_else(|| text.place()).map(|place| place.first_line());
                shell.add_gap(Gap { reason: format!("the script cannot be read past here: {}", error.message), place });
            }
            let script = Rc::new(ShellScript { text, here_documents: parsed.here_documents });
            shell.in_script(script, |shell| shell.list(&parsed.list))
        })
    }
}

/// The download or the shell that a program which is not followed may be there to run, as in `retry 5 curl URL`.
fn command_inside(words: &[Text]) -> &[Text] {
    let is_command = |rest: &&[Text]| match rest {
        [first, ..] if matches!(first.as_str(), "curl" | "wget") => rest.iter().any(|word| word.contains("://")),
        [first, second, ..] => is_shell(first) && (has_letter(second, 'c') || second.as_str() == "{}"),
        _ => false,
    };
    let program = words.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    if RUN_ELSEWHERE.split(' ').any(|name| name == program) {
        return &[];
    }
    let inner = (1..words.len()).map(|at| &words[at..words.len().min(at + MAX_INNER_WORDS)]).find(is_command);
    inner.unwrap_or_default().split(|word| word.as_str() == ";").next().unwrap_or_default()
}
