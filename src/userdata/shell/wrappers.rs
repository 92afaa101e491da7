//! Programs that run the rest of their line, and the environment that each hands on.

use std::ops::Range;
use std::rc::Rc;

use super::options::ParsedOptions;
use super::variables::{FOLDER, NO_HOME, PLAIN_USER, USER_ID};
use super::{CommandContext, ExitStatus, Jump, Shell, binding};
use crate::userdata::{Environment, Retry, Text, unit};

/// Each with its options that take a value, and how many operands of its own come before the command.
const WRAPPERS: [(&str, &str, usize); 23] = [
    ("sudo", "u g C D h p user group chdir", 0),
    ("runuser", "u g user group", 0),
    ("env", "u C unset chdir", 0),
    ("systemd-run", "u p E unit property setenv working-directory description uid gid slice service-type", 0),
    ("timeout", "s k signal kill-after", 1),
    ("exec", "a", 0),
    ("command", "", 0),
    ("builtin", "", 0),
    ("time", "f o", 0),
    ("nohup", "", 0),
    ("setsid", "", 0),
    ("nice", "n adjustment", 0),
    ("ionice", "c n class classdata", 0),
    ("stdbuf", "i o e", 0),
    ("unbuffer", "", 0),
    ("busybox", "", 0),
    ("taskset", "", 1),
    ("chrt", "", 1),
    ("prlimit", "", 0),
    ("nsenter", "t target", 0),
    ("flock", "w E timeout wait", 1),
    ("systemd-cat", "t p identifier priority", 0),
    ("cloud-init-per", "", 2),
];

impl Shell<'_> {
    pub(super) fn wrapped(&mut self, program: &str, arguments: &[Text], range: &Range<usize>) -> Option<ExitStatus> {
        match program {
            "xargs" => return self.xargs(arguments, range),
            "at" | "batch" if self.streams.input.is_some() => {
                let later = CommandContext { background: true, ..self.context };
                return Some(
                    self.with_context(later, |shell| shell.nested(|it| it.start(vec!["sh".into()], range.clone()))),
                );
            }
            "su" => return self.su(arguments, range),
            "runuser" if !ParsedOptions::leading(arguments, "u g user group").0.has("u user") => {
                return self.su(arguments, range);
            }
            _ => {}
        }
        let (_, valued, own_operands) = WRAPPERS.iter().find(|(name, ..)| *name == program)?;
        let (options, rest) = ParsedOptions::leading(arguments, valued);
        if program == "command" && options.has("v V") {
            return None;
        }
        let mut rest = rest.get(*own_operands..)?;
        let mut environment = self.handed_on(program, &options);
        while matches!(program, "sudo" | "env")
            && let Some((name, value)) = rest.first().and_then(binding)
        {
            Rc::make_mut(&mut environment).insert(name, value);
            rest = &rest[1..];
        }
        let starts_shell = match rest.first() {
            Some(first) => program == "flock" && first.as_str() == "-c",
            None => program == "sudo" && options.has("i s login shell"),
        };
        let words: Vec<Text> = starts_shell.then(|| "bash".into()).into_iter().chain(rest.iter().cloned()).collect();
        if words.is_empty() {
            return (program == "exec").then_some(ExitStatus::OK);
        }
        self.spend(words.iter().map(Text::footprint).sum());
        if matches!(program, "command" | "builtin") {
            return Some(self.nested(|shell| shell.start(words, range.clone())));
        }
        let detaches = program == "systemd-run" && !options.has("wait scope pipe P");
        let (context, first) =
            (CommandContext { background: self.context.background || detaches, ..self.context }, self.step_count());
        let status = self.with_context(context, |shell| {
            shell.child(environment, |shell| {
                if matches!(program, "sudo" | "runuser") {
                    shell.become_user(options.value("u user"));
                }
                if program == "sudo" && options.has("i login") {
                    shell.read_profile();
                }
                if let Some(folder) = options.value("chdir working-directory") {
                    shell.variables.set(FOLDER, Some(folder.clone()));
                }
                shell.nested(|shell| shell.invoke(words, range.clone()))
            })
        });
        if program == "timeout" {
            let fatal = self.failure_is_fatal();
            for step in self.steps_since(first) {
                step.vital |= fatal && step.retry == Retry::Forever;
                (step.retry, step.timed) = (step.retry.min(Retry::Bounded), true);
            }
        }
        if program == "exec" {
            self.jump = Some(Jump::Exit { ok: true });
        }
        Some(status)
    }

    fn handed_on(&mut self, program: &str, options: &ParsedOptions<'_>) -> Rc<Environment> {
        let own = self.environment();
        let changed: Environment = match program {
            "sudo" => {
                let kept = self.kept_by_sudo(options);
                let keeps_all = options.has("E") || options.values("preserve-env").any(|list| list.is_empty());
                let kept = own.iter().filter(|(name, _)| keeps_all || kept.contains(name));
                self.login_environment()
                    .into_iter()
                    .chain(kept.map(|(name, value)| (name.clone(), value.clone())))
                    .collect()
            }
            "env" if options.has("i ignore-environment") => Environment::new(),
            "env" => {
                let mut kept = Environment::clone(&own);
                kept.retain(|name, _| options.values("u unset").all(|removed| removed.as_str() != name));
                kept
            }
            "systemd-run" => {
                let inherited = |word: &Text| Some((word.as_str().to_owned(), own.get(word.as_str())?.clone()));
                let given = options.values("E setenv").filter_map(|word| binding(word).or_else(|| inherited(word)));
                let start =
                    if options.has("scope") { Environment::clone(&own) } else { unit::default_environment(self) };
                start.into_iter().chain(given).collect()
            }
            _ => return own,
        };
        Rc::new(changed)
    }

    /// The variables that `--preserve-env=` or a written `env_keep` lets through.
    fn kept_by_sudo(&mut self, options: &ParsedOptions<'_>) -> Vec<String> {
        let sudoers = self.files.under("/etc/sudoers");
        self.spend(sudoers.iter().map(|(_, text)| text.footprint()).sum());
        let lines = sudoers.iter().flat_map(|(_, text)| text.lines()).filter(|line| line.starts_with("Defaults"));
        let lists = lines.filter_map(|line| Some(line.split_once("env_keep")?.1));
        let lists = lists.chain(options.values("preserve-env").map(Text::as_str));
        lists.flat_map(|list| list.split([' ', ',', '"', '='])).map(str::to_owned).collect()
    }

    /// PAM gives a login, and `sudo`, what `/etc/environment` holds.
    pub fn login_environment(&mut self) -> Environment {
        self.known_file("/etc/environment").iter().flat_map(|file| unit::assignments(file, "export ")).collect()
    }

    pub(super) fn become_user(&mut self, user: Option<&Text>) {
        self.variables.set(NO_HOME, None);
        self.variables.set(PLAIN_USER, None);
        self.variables.set(USER_ID, user.is_none_or(|user| user.as_str() == "root").then(|| "0".into()));
    }

    fn su(&mut self, arguments: &[Text], range: &Range<usize>) -> Option<ExitStatus> {
        let options = ParsedOptions::new(arguments, "c s g command shell group");
        let is_login = options.has("l login") || options.operands.iter().any(|word| word.as_str() == "-");
        let environment = if is_login { Rc::new(self.login_environment()) } else { self.environment() };
        let command = options.value("c command").into_iter().flat_map(|command| ["-c".into(), command.clone()]);
        let words = [Text::from("bash")].into_iter().chain(is_login.then(|| "-l".into())).chain(command).collect();
        // With nothing to read, the shell ends at once, and the lines after it run as before.
        if !options.has("c command") && self.streams.input.is_none() {
            return Some(ExitStatus::OK);
        }
        Some(self.child(environment, |shell| {
            shell.become_user(options.operands.iter().copied().find(|word| word.as_str() != "-"));
            shell.nested(|shell| shell.invoke(words, range.clone()))
        }))
    }

    fn xargs(&mut self, arguments: &[Text], range: &Range<usize>) -> Option<ExitStatus> {
        let (options, command) = ParsedOptions::leading(arguments, "n I P d L a s");
        let command = if command.is_empty() { &["echo".into()] } else { command };
        let input = self.streams.input.take().unwrap_or_default();
        let is_plain = !options.has("d 0 a L i null replace delimiter arg-file") && !input.contains('\\');
        let unquoted = |word: &str| input.part(word).replacing("\"", &Text::default()).replacing("'", &Text::default());
        let pairs_quotes = input.split_whitespace().all(|word| word.matches(['"', '\'']).count() % 2 == 0);
        let items: Vec<Text> = match options.value("I") {
            _ if !is_plain || !pairs_quotes => vec![self.unknown(&"xargs".into())],
            Some(_) => input.lines().map(str::trim_start).filter(|line| !line.is_empty()).map(unquoted).collect(),
            None => input.split_whitespace().map(unquoted).collect(),
        };
        let each = options.value("n").and_then(|count| count.parse().ok()).unwrap_or(items.len()).max(1);
        let mut lines: Vec<Vec<Text>> = Vec::new();
        for chunk in items.chunks(if options.has("I") { 1 } else { each }) {
            let size = command.iter().map(|word| word.footprint() + word.len() * chunk[0].footprint() / 2).sum();
            if !self.spend(size) {
                return None;
            }
            lines.push(match options.value("I").filter(|mark| !mark.is_empty()) {
                Some(mark) => command.iter().map(|word| word.replacing(mark, &chunk[0])).collect(),
                None => [command, chunk].concat(),
            });
        }
        if items.is_empty() && !options.has("r I no-run-if-empty") {
            lines.push(command.to_vec());
        }
        let environment = self.environment();
        let run = |shell: &mut Self, words| shell.nested(|shell| shell.invoke(words, range.clone()));
        Some(self.child(environment, |shell| lines.into_iter().fold(ExitStatus::OK, |_, words| run(shell, words))))
    }
}
