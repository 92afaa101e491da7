//! A step's command line, with its row in the table.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::check::programs::{CommandLine, Deed, Installer, Program, Subcommand, table};
use crate::userdata::{Hole, Step, Text, Transcript};

/// Past this much text in all, command lines are left with their choices unmade.
const MAX_CHOSEN_BYTES: usize = 1 << 20;

/// A program that a boot downloads is taken for a binary if it is put in one of these, and otherwise for a script.
const PROGRAM_FOLDERS: [&str; 6] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

/// How the folders end in which pip and npm put the programs of packages.
const PACKAGE_FOLDERS: [&str; 3] = ["env/bin", "/.local/bin", "node_modules/.bin"];

/// One way that a step can be run. It has several if an undecided branch chose some of its words.
pub struct Invocation<'a> {
    pub index: usize,
    pub step: &'a Step,
    pub words: Vec<Text>,
    pub row: Option<&'static Program>,
    pub arguments: CommandLine,
    /// It runs what the step with this index downloaded or printed.
    pub script_from: Option<usize>,
    /// It runs this well-known script.
    pub installer: Option<&'static Installer>,
    /// A later step runs what it fetches.
    pub fetches_script: bool,
    /// Which word names the program: the second in `k3s kubectl`.
    program_at: usize,
}

impl<'a> Invocation<'a> {
    pub fn all(transcript: &'a Transcript) -> Vec<Self> {
        let downloads: HashSet<usize> = transcript.steps.iter().filter_map(|step| step.script_from).collect();
        let mut all = Vec::new();
        let mut bytes = 0;
        for (index, step) in transcript.steps.iter().enumerate() {
            let line = Text::join(&step.words, "\0");
            let lines = if bytes < MAX_CHOSEN_BYTES { transcript.choices(&line) } else { vec![line] };
            for line in lines {
                bytes += line.len();
                let mut run = Self::new(index, step, chosen_words(&line, &step.words));
                run.script_from = run.script_source(transcript);
                run.installer = run.script_from.and_then(|from| installer_fetched_by(&transcript.steps[from]));
                run.fetches_script = downloads.contains(&index);
                all.push(run);
            }
        }
        all
    }

    /// The step as it stands, with no choice made between the arms of a branch.
    pub fn of(index: usize, step: &'a Step) -> Self {
        Self::new(index, step, step.words.clone())
    }

    fn new(index: usize, step: &'a Step, words: Vec<Text>) -> Self {
        let words = without_dotted_command(words);
        let program_at = program_position(&words);
        let row = words.get(program_at).and_then(|path| Program::at(path));
        let valued = row.map_or("", |row| &row.grammar().valued);
        let arguments = CommandLine::parse(words.get(program_at + 1..).unwrap_or_default(), valued);
        Self {
            index,
            step,
            words,
            row,
            arguments,
            script_from: None,
            installer: None,
            fetches_script: false,
            program_at,
        }
    }

    /// A program that the table knows is that program, wherever it came from.
    fn script_source(&self, transcript: &Transcript) -> Option<usize> {
        if self.row.is_some() && !self.does(|deed| matches!(deed, Deed::Interprets)) {
            return None;
        }
        // The shell reader has told already what a shell is given.
        if self.step.script_from.is_some() || self.row.is_none() {
            return self.step.script_from;
        }
        if self.arguments.has("-c -e -r -m") || self.program().ends_with("awk") {
            return None;
        }
        let code = match self.arguments.operands.first() {
            Some(path) if path.as_str() != "-" => &transcript.file(path)?.text,
            _ => self.step.input.as_ref()?,
        };
        if code.trim().chars().all(Hole::is_mark) { transcript.sources(code).first().copied() } else { None }
    }

    /// The program's path and its arguments.
    pub fn own_words(&self) -> &[Text] {
        self.words.get(self.program_at..).unwrap_or_default()
    }

    pub fn path(&self) -> &str {
        self.words.get(self.program_at).map_or("", Text::as_str)
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    /// The use of the program that the table knows this for, and the operands after its subcommand.
    pub fn command(&self) -> Option<(&'static Subcommand, &[Text])> {
        static INERT: LazyLock<Subcommand> = LazyLock::new(Subcommand::default);
        let row = self.row?.grammar();
        if self.only_asks_version() {
            return Some((&INERT, &[]));
        }
        let has_word = |start: &str| self.words.iter().skip(1).any(|word| word.starts_with(start));
        let mut fitting = row.commands.iter().filter(|it| it.with.is_empty() || it.with.iter().any(has_word));
        fitting.find_map(|command| Some((command, self.arguments.after(&command.is)?)))
    }

    pub fn only_asks_version(&self) -> bool {
        match self.own_words() {
            [_, only] if matches!(only.as_str(), "-v" | "-V" | "-version") => self.step.input.is_none(),
            [_, first, ..] => matches!(first.as_str(), "version" | "--version" | "--help" | "completion"),
            _ => false,
        }
    }

    pub fn does(&self, is_wanted: impl Fn(&Deed) -> bool) -> bool {
        self.command().is_some_and(|(command, _)| command.does.iter().any(is_wanted))
    }

    /// The operands after `command`, if this is that command of `program`.
    pub fn after(&self, program: &str, command: &str) -> Option<&[Text]> {
        if self.program() == program { self.arguments.after(command) } else { None }
    }

    /// Whether it runs a script that was not followed: one that is downloaded, or that the image holds.
    pub fn is_script(&self) -> bool {
        if self.row.is_some() {
            return matches!(self.program(), "sh" | "bash" | "dash" | "." | "source");
        }
        let holds_programs =
            |folder: &str| PROGRAM_FOLDERS.contains(&folder) || PACKAGE_FOLDERS.iter().any(|end| folder.ends_with(end));
        let is_program = self.path().rsplit_once('/').is_none_or(|(folder, _)| holds_programs(folder));
        !is_program || self.program().ends_with(".sh") || self.program().ends_with(".py")
    }

    /// An environment variable, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&'a Text> {
        self.step.environment.get(name).filter(|value| !value.is_empty())
    }
}

/// The words of `line`, which has a NUL between those that were `written`.
fn chosen_words(line: &Text, written: &[Text]) -> Vec<Text> {
    let mut words = Vec::new();
    for (word, before) in line.split('\0').zip(written) {
        if word == before.as_str() {
            words.push(line.part(word));
        } else {
            // A variable that differs by branch nearly always holds several options, unquoted.
            words.extend(word.split_whitespace().map(|part| line.part(part)));
        }
    }
    words
}

/// `microk8s.join` is `microk8s join`.
fn without_dotted_command(mut words: Vec<Text>) -> Vec<Text> {
    let Some(path) = words.first().cloned() else { return words };
    if let Some((program, command)) = path.rsplit_once('.')
        && Program::at(program).is_some_and(|row| row.has_dotted_commands)
    {
        words.splice(..1, [path.part(program), path.part(command)]);
    }
    words
}

/// `k3s kubectl` is kubectl, `python -m pip` is pip, and `sh FILE` or `python FILE` is that file if the table knows it.
fn program_position(words: &[Text]) -> usize {
    let Some(row) = words.first().and_then(|path| Program::at(path)) else { return 0 };
    let Some(operand) = (1..words.len()).find(|at| !words[*at].starts_with('-')) else { return 0 };
    let is_interpreter = row.names.has("sh") || row.names.has("python");
    let is_known_script = is_interpreter && Program::by_path(&words[operand]).is_some();
    if is_known_script || row.bundles.has(&words[operand]) { operand } else { 0 }
}

fn installer_fetched_by(download: &Step) -> Option<&'static Installer> {
    download.arguments().iter().find_map(|word| {
        let url = word.split_once("://").map_or(word.as_str(), |(_, rest)| rest);
        let url = url.split('?').next().unwrap_or(url);
        table().installers.iter().find(|installer| installer.urls.matches(url))
    })
}
