//! A step's command line, and its options and operands.

use super::installers::Installer;
use super::{Program, Rule, Target};
use crate::userdata::{Step, Text, Transcript};

/// Past this much text in all, command lines are left with their choices unmade.
const MAX_CHOSEN_BYTES: usize = 1 << 20;

/// One way that a step can be run. It has several if an undecided branch chose some of its words.
pub struct Invocation<'a> {
    pub index: usize,
    pub step: &'a Step,
    pub words: Vec<Text>,
    /// Its row in the table.
    pub row: &'static Program,
    pub arguments: Arguments,
    pub installer: Option<&'static Installer>,
    /// Which word names the program: the second in `k3s kubectl`.
    program_at: usize,
}

impl<'a> Invocation<'a> {
    pub fn all(transcript: &'a Transcript) -> Vec<Self> {
        let (mut all, mut bytes) = (Vec::new(), 0);
        for (index, step) in transcript.steps.iter().enumerate() {
            let line = Text::join(&step.words, "\0");
            for line in if bytes < MAX_CHOSEN_BYTES { transcript.choices(&line) } else { vec![line] } {
                bytes += line.len();
                let chosen = line.split('\0').zip(&step.words).flat_map(|(word, before)| {
                    // A variable that differs by branch nearly always holds several options, unquoted.
                    let splits = word != before.as_str();
                    word.split(move |c: char| splits && c.is_whitespace())
                        .filter(move |part| !splits || !part.is_empty())
                });
                let installer = step.script_from.and_then(|from| Installer::fetched_by(transcript.steps.get(from)?));
                all.push(Self { installer, ..Self::new(index, step, chosen.map(|word| line.part(word)).collect()) });
            }
        }
        all
    }

    /// The step as it stands, with no choice made between the arms of a branch.
    pub fn of(index: usize, step: &'a Step) -> Self {
        Self::new(index, step, step.words.clone())
    }

    pub fn new(index: usize, step: &'a Step, words: Vec<Text>) -> Self {
        let bundled = Program::named(name_at(&words, 0)).bundles;
        // `python -m pip` is pip.
        let tool_at = if name_at(&words, 1) == "-m" { 2 } else { 1 };
        let program_at =
            if bundled.split_whitespace().any(|tool| tool == name_at(&words, tool_at)) { tool_at } else { 0 };
        let row = Program::named(name_at(&words, program_at));
        let arguments = Arguments::parse(words.get(program_at + 1..).unwrap_or_default(), row.valued);
        Self { index, step, words, row, arguments, installer: None, program_at }
    }

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        name_at(&self.words, self.program_at)
    }

    /// Where it says what it connects to, each with the operands after the subcommand.
    pub fn targets(&self) -> impl Iterator<Item = (&'static Target, &[Text])> {
        let fitting =
            self.row.dials.iter().find_map(|(command, targets)| Some((*targets, self.arguments.after(command)?)));
        fitting.into_iter().flat_map(|(targets, operands)| targets.iter().map(move |target| (target, operands)))
    }

    pub fn rule(&self) -> Option<&'static Rule> {
        let has_word = |start| self.words.iter().any(|word| word.starts_with(start));
        self.row.order.iter().find(|rule| self.arguments.after(rule.command).is_some() && has_word(rule.word))
    }

    /// The operands after `command`, if this is that command of `program`.
    pub fn after(&self, program: &str, command: &str) -> Option<&[Text]> {
        self.arguments.after(command).filter(|_| self.program() == program)
    }

    /// The host and port of a [`Target::Socket`], as one address.
    pub fn socket(&self) -> Option<Text> {
        let [host, port] = self.arguments.operands.as_slice() else { return None };
        let (open, close) = if host.contains(':') { ("[", "]:") } else { ("", ":") };
        Some(Text::join([&open.into(), host, &close.into(), port], ""))
    }

    /// Whether it runs a script that was not followed: one that is downloaded, or that the image holds.
    pub fn is_script(&self) -> bool {
        self.step.script_from.is_some() || matches!(self.program(), "sh" | "bash") || self.program().ends_with(".sh")
    }

    /// Whether it joins a cluster, going by its subcommand alone.
    pub fn is_join(&self) -> bool {
        self.arguments.operands.iter().take(2).any(|word| matches!(word.as_str(), "join" | "join-cluster"))
    }

    /// An environment variable, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&'a Text> {
        self.step.environment.get(name).filter(|value| !value.is_empty())
    }
}

fn name_at(words: &[Text], at: usize) -> &str {
    words.get(at).and_then(|word| word.rsplit('/').next()).unwrap_or_default()
}

#[derive(Default)]
pub struct Arguments {
    options: Vec<(String, Option<Text>)>,
    pub operands: Vec<Text>,
}

impl Arguments {
    /// `valued` lists, between spaces, the options that take the next word as their value.
    pub fn parse(words: &[Text], valued: &str) -> Self {
        let takes_value = |option: &str| {
            let is_edge =
                |at: Option<usize>| at.and_then(|at| valued.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
            valued.match_indices(option).any(|(at, _)| is_edge(at.checked_sub(1)) && is_edge(Some(at + option.len())))
        };
        let (mut options, mut operands) = (Vec::new(), Vec::new());
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.starts_with("--") {
                options.push(match word.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(word.part(value))),
                    None => (word.as_str().to_owned(), takes_value(word).then(|| words.next().cloned()).flatten()),
                });
                continue;
            }
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                operands.push(word.clone());
                continue;
            };
            for (at, letter) in letters.char_indices() {
                let name = format!("-{letter}");
                if !takes_value(&name) {
                    options.push((name, None));
                    continue;
                }
                let attached = letters.get(at + letter.len_utf8()..).filter(|rest| !rest.is_empty());
                options.push((
                    name,
                    attached.map(|value| word.part(value.trim_start_matches('='))).or_else(|| words.next().cloned()),
                ));
                break;
            }
        }
        Self { options, operands }
    }

    /// Whether any of the options in `names`, between spaces, is given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| names.split(' ').any(|wanted| wanted == name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Text> {
        let named = self.options.iter().filter(move |(name, _)| names.split(' ').any(|wanted| wanted == name));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The last value, which is the one that programs take.
    pub fn value(&self, names: &str) -> Option<&Text> {
        self.values(names).last()
    }

    /// The operands after the subcommand `path`, such as `repo add`, if they start with it.
    /// `|` stands between spellings, and `?` after a word that may be left out.
    pub fn after(&self, path: &str) -> Option<&[Text]> {
        path.split_whitespace().try_fold(self.operands.as_slice(), |operands, wanted| match operands.split_first() {
            Some((first, rest)) if wanted.trim_end_matches('?').split('|').any(|name| name == first.as_str()) => {
                Some(rest)
            }
            _ => wanted.ends_with('?').then_some(operands),
        })
    }
}
