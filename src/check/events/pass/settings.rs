//! Looks a program's settings up: on its command line, in its environment, and in the files that the boot writes.

use std::collections::HashMap;

use super::{Followed, Invocation};
use crate::check::programs::{SettingSource, Words};
use crate::glob::Glob;
use crate::userdata::{Step, Text, Transcript};

const QUOTES: [char; 2] = ['"', '\''];

/// The few steps that change what later ones dial, found once so that no step scans all the others.
pub struct Edits {
    /// By program, the steps that may store a setting, such as `git config`.
    settings: HashMap<String, Vec<usize>>,
    /// The steps that edit or remove a package manager's lists.
    lists: Vec<usize>,
    /// It may give AWS's tools credentials other than the machine's role.
    pub sets_up_credentials: bool,
}

impl Edits {
    pub fn of(transcript: &Transcript) -> Self {
        let sets_up_credentials = super::aws_calls::sets_up_credentials(transcript);
        let mut edits = Self { settings: HashMap::new(), lists: Vec::new(), sets_up_credentials };
        for (index, step) in transcript.steps.iter().enumerate() {
            if step.arguments().iter().any(|word| matches!(word.as_str(), "config" | "set")) {
                edits.settings.entry(step.program().to_owned()).or_default().push(index);
            }
            if edits_package_list(step) {
                edits.lists.push(index);
            }
        }
        edits
    }
}

fn edits_package_list(step: &Step) -> bool {
    let is_list = |path: &Text| path.starts_with("/etc/apt/sources.list") || path.starts_with("/etc/yum.repos.d/");
    match (step.program(), step.arguments()) {
        ("sed" | "rm", paths) | ("mv", [paths @ .., _]) => paths.iter().any(is_list),
        (_, words) => words.iter().any(|word| matches!(word.as_str(), "--enable" | "--set-enabled")),
    }
}

impl Followed {
    /// The value from the first of `sources` that has one. Without a `run`, as a daemon finds it after the boot.
    pub(super) fn setting(&self, run: Option<&Invocation<'_>>, sources: &[SettingSource], host: &str) -> Option<Text> {
        sources.iter().find_map(|source| self.setting_in(run, source, host))
    }

    fn setting_in(&self, run: Option<&Invocation<'_>>, source: &SettingSource, host: &str) -> Option<Text> {
        let first_of = |keys: &Words, find: &dyn Fn(&str) -> Option<Text>| {
            keys.iter().find_map(|key| find(&key.replace("{host}", host)))
        };
        match source {
            SettingSource::Option { option } => run?.arguments.value(option).cloned(),
            SettingSource::Flag { flag } => run?.arguments.has(flag).then(Text::default),
            SettingSource::OptionKey { option, key } => {
                first_of(key, &|key| run?.arguments.values(option).filter_map(|pair| assigned(pair, key)).last())
            }
            SettingSource::Variable { variable } => variable.iter().find_map(|name| run?.variable(name).cloned()),
            SettingSource::File { file, key } => first_of(key, &|key| self.in_files(run, file, key)),
            SettingSource::NamedFile { file_option, key } => {
                let file = self.file_named(run?, run?.arguments.value(file_option)?)?;
                first_of(key, &|key| value_in(file, key))
            }
            SettingSource::Unit { unit, variable } => self.in_units(unit, variable),
            SettingSource::Command { command, key } => first_of(key, &|key| self.set_by_command(run?, command, key)),
        }
    }

    /// The files that match one of `patterns`, as `run` finds them, or else as the boot leaves them.
    pub(super) fn files<'a>(&'a self, run: Option<&Invocation<'_>>, patterns: &str) -> Vec<(&'a str, &'a Text)> {
        let mut found = Vec::new();
        for pattern in patterns.split_whitespace() {
            let start = pattern.split('*').next().unwrap_or_default();
            let glob = Glob(pattern.to_owned());
            if let Some(run) = run {
                found.extend(self.transcript.files_at(run.index, start).filter(|(path, _)| glob.matches(path)));
                continue;
            }
            let files = self.transcript.files.range(start.to_owned()..).take_while(|(path, _)| path.starts_with(start));
            found.extend(files.filter(|(path, _)| glob.matches(path)).map(|(path, file)| (path.as_str(), &file.text)));
        }
        found
    }

    /// The file that a command names, where `-` is its input.
    pub(super) fn file_named<'a>(&'a self, run: &Invocation<'a>, path: &str) -> Option<&'a Text> {
        if matches!(path, "-" | "/dev/stdin") {
            return run.step.input.as_ref();
        }
        self.transcript.file(path).map(|file| &file.text)
    }

    /// The first pattern that has the key counts, and of its files and lines the last.
    pub(super) fn in_files(&self, run: Option<&Invocation<'_>>, patterns: &str, key: &str) -> Option<Text> {
        let files = patterns.split_whitespace().flat_map(|pattern| self.files(run, pattern).into_iter().rev());
        files.flat_map(|(_, text)| self.transcript.choices(text)).find_map(|text| value_in(&text, key))
    }

    pub(super) fn in_units(&self, units: &str, variables: &str) -> Option<Text> {
        units.split_whitespace().filter_map(|name| self.transcript.unit(name)).find_map(|unit| {
            let mut values = variables.split_whitespace().filter_map(|name| unit.environment.get(name));
            values.find(|value| !value.is_empty()).cloned()
        })
    }

    fn set_by_command(&self, run: &Invocation<'_>, command: &str, key: &str) -> Option<Text> {
        self.earlier_settings(run).find_map(|earlier| {
            let operands = earlier.arguments.after(command)?;
            let as_two_words = operands.iter().skip_while(|word| !word.eq_ignore_ascii_case(key)).nth(1).cloned();
            as_two_words.or_else(|| operands.iter().find_map(|pair| assigned(pair, key)))
        })
    }

    /// The earlier runs of the same program that may have stored a setting, the latest first.
    pub(super) fn earlier_settings(&self, run: &Invocation<'_>) -> impl Iterator<Item = Invocation<'_>> {
        let indexes = self.edits.settings.get(run.program()).map_or(&[][..], Vec::as_slice);
        let earlier = &indexes[..indexes.partition_point(|index| *index < run.index)];
        earlier.iter().rev().map(|index| Invocation::of(*index, &self.transcript.steps[*index]))
    }

    pub(super) fn list_edits_before(&self, step: usize) -> impl DoubleEndedIterator<Item = &Step> {
        self.edits.lists.iter().filter(move |at| **at < step).map(|at| &self.transcript.steps[*at])
    }

    /// The values at a dotted path in a YAML file that the boot writes. A value that Terraform could not
    /// work out and that stands for whole lines is given too, since those may hold the setting.
    pub(super) fn yaml_values(&self, file: &Text, path: &str) -> Vec<Text> {
        let mut values = Vec::new();
        for text in self.transcript.choices(file) {
            match text.detached_yaml() {
                Ok(documents) if documents.iter().all(|document| document.as_scalar().is_none()) => {
                    for node in documents.iter().filter_map(|document| document.at(path)) {
                        values.extend(node.items().iter().chain([node]).filter_map(|item| text.scalar(item)));
                    }
                }
                _ => values.extend(self.in_broken_yaml(&text, path.rsplit('.').next().unwrap_or_default())),
            }
        }
        values.retain(|value| !value.is_empty());
        values
    }

    /// Lines that only Terraform or the machine knows make the YAML invalid, but the other lines still count.
    fn in_broken_yaml(&self, text: &Text, key: &str) -> Option<Text> {
        for (name, value) in text.lines().rev().filter_map(|line| line.split_once(": ")) {
            if name.trim_matches([' ', '"']) == key
                && let Some(word) = value.split_whitespace().next()
            {
                return Some(text.part(word.trim_matches(['"', '\'', ','])));
            }
        }
        first_words(text).find(|word| self.missing_value(word).is_some()).map(|word| text.part(word))
    }

    /// Whether whole lines of a YAML file are known only to Terraform or the machine, so that it may set anything.
    pub(super) fn has_unknown_lines(&self, file: &Text) -> bool {
        self.transcript.choices(file).iter().any(|text| first_words(text).any(|word| !self.is_known(word)))
    }
}

fn first_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split([' ', ':']).find(|word| !word.is_empty()))
}

/// The lines of a configuration file, without its comments.
pub fn setting_lines(config: &str) -> impl DoubleEndedIterator<Item = &str> {
    let lines = config.lines().map(|line| line.split(" #").next().unwrap_or(line).trim());
    lines.filter(|line| !line.starts_with(['#', ';']) && !line.starts_with("//"))
}

pub fn is_log(path: &str) -> bool {
    path.starts_with("/var/log/") || path.ends_with(".log")
}

/// The value in `KEY=VALUE`.
fn assigned(pair: &Text, key: &str) -> Option<Text> {
    let (name, value) = pair.split_once('=')?;
    name.trim().eq_ignore_ascii_case(key).then(|| pair.part(value.trim()))
}

/// The last value that a configuration file gives `key`. One loose reading serves INI, JSON, apt's syntax, units and
/// environment files: the key in either case, then `=`, `:` or a space, then a word.
pub fn value_in(file: &Text, key: &str) -> Option<Text> {
    let key = key.to_ascii_lowercase();
    for line in setting_lines(file).rev() {
        let lower = line.to_ascii_lowercase();
        if let Some(value) = lower.match_indices(&key).find_map(|(at, _)| value_after(line, at, at + key.len())) {
            return Some(file.part(value));
        }
    }
    None
}

/// The value after `line[start..end]`, if that is a whole key.
fn value_after(line: &str, start: usize, end: usize) -> Option<&str> {
    let after = line.get(end..)?.trim_start_matches(QUOTES);
    let starts_word = line.get(..start)?.chars().next_back().is_none_or(|c| " \t\"'={,".contains(c));
    let ends_word = after.starts_with([' ', '\t', '=', ':']) && !after.starts_with("::");
    if !starts_word || !ends_word {
        return None;
    }
    let value = after.trim_start().trim_start_matches(['=', ':']).trim_start();
    match value.strip_prefix(QUOTES) {
        // A quoted list may have spaces in it.
        Some(quoted) => quoted.split(QUOTES).next(),
        None => value.split([' ', '\t', '"', '\'', ';']).next(),
    }
}

/// `NEW` in sed's `s/OLD/NEW/`.
pub fn sed_replacement(command: &Text) -> Option<Text> {
    let rest = command.strip_prefix('s')?;
    let separator = rest.chars().next().filter(char::is_ascii_punctuation)?;
    Some(command.part(rest.split(separator).nth(2)?))
}
