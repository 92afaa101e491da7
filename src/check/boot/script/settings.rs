//! Looks a program's settings up: on its command line, in its environment, and in the files that the boot writes.

use super::Boot;
use crate::check::programs::{Invocation, Source};
use crate::glob::Glob;
use crate::userdata::Text;

impl Boot {
    /// The value from the first of `sources` that has one. Without a `run`, as a daemon finds it after the boot.
    pub(super) fn setting(&self, run: Option<&Invocation<'_>>, sources: &[Source], host: &str) -> Option<Text> {
        let each = |keys: &'static str| keys.split(' ').map(move |key| key.replace("{host}", host));
        sources.iter().find_map(|source| match *source {
            Source::Option(names) => run?.arguments.value(names).cloned(),
            Source::Flag(names) => run?.arguments.has(names).then(Text::default),
            Source::OptionKey(names, keys) => {
                let run = run?;
                each(keys).find_map(|key| run.arguments.values(names).filter_map(|pair| assigned(pair, &key)).last())
            }
            Source::Variable(names) => names.split(' ').find_map(|name| run?.variable(name).cloned()),
            Source::File(paths, keys) => each(keys).find_map(|key| self.in_files(run, paths, &key)),
            Source::Unit(units, names) => {
                units.split(' ').filter_map(|unit| self.transcript.unit(unit)).find_map(|unit| {
                    names
                        .split(' ')
                        .find_map(|name| unit.environment.get(name).filter(|value| !value.is_empty()).cloned())
                })
            }
            Source::Command(command, keys) => each(keys).find_map(|key| self.set_by_command(run?, command, &key)),
            Source::Like(sources) => self.setting(run, sources, host),
        })
    }

    /// The files that match one of `patterns`, as `run` finds them, or else as the boot leaves them.
    pub(super) fn files<'a>(&'a self, run: Option<&Invocation<'_>>, patterns: &str) -> Vec<(&'a str, &'a Text)> {
        let mut found = Vec::new();
        for pattern in patterns.split_whitespace() {
            let (folder, glob) = (pattern.split('*').next().unwrap_or_default(), Glob(pattern.to_owned()));
            let matches = |(path, _): &(&str, &Text)| glob.matches(path);
            if let Some(run) = run {
                found.extend(self.transcript.files_at(run.index, folder).filter(matches));
            } else {
                let files =
                    self.transcript.files.range(folder.to_owned()..).take_while(|(path, _)| path.starts_with(folder));
                found.extend(files.map(|(path, file)| (path.as_str(), &file.text)).filter(matches));
            }
        }
        found
    }

    /// The first pattern that has the key counts, and of its files and lines the last.
    fn in_files(&self, run: Option<&Invocation<'_>>, patterns: &str, key: &str) -> Option<Text> {
        patterns.split_whitespace().find_map(|pattern| {
            let texts = self.files(run, pattern).into_iter().rev().flat_map(|(_, text)| self.transcript.choices(text));
            texts.filter_map(|text| value_in(&text, key)).next()
        })
    }

    fn set_by_command(&self, run: &Invocation<'_>, command: &str, key: &str) -> Option<Text> {
        self.earlier_settings(run).find_map(|earlier| {
            let operands = earlier.arguments.after(command)?;
            let as_two = operands.iter().skip_while(|word| !word.eq_ignore_ascii_case(key)).nth(1).cloned();
            as_two.or_else(|| operands.iter().find_map(|pair| assigned(pair, key)))
        })
    }

    /// The earlier runs of the same program that may have stored a setting, the latest first.
    pub(super) fn earlier_settings(&self, run: &Invocation<'_>) -> impl Iterator<Item = Invocation<'_>> {
        let (indexes, now) = (self.settings_commands().get(run.program()).into_iter().flatten(), run.index);
        let earlier = indexes.rev().filter(move |index| **index < now);
        earlier.filter_map(|index| Some(Invocation::of(*index, self.transcript.steps.get(*index)?)))
    }

    /// The values at a dotted path in a YAML file that the boot writes. A value that Terraform could not
    /// work out and that stands for whole lines is given too, since those may hold the setting.
    pub fn yaml_values(&self, file: &Text, path: &str) -> Vec<Text> {
        let key = path.rsplit('.').next().unwrap_or_default();
        let mut values = Vec::new();
        for text in self.transcript.choices(file) {
            let documents = text.detached_yaml().ok().filter(|all| all.iter().all(|it| it.as_scalar().is_none()));
            if let Some(documents) = documents {
                let nodes = documents.iter().filter_map(|document| document.at(path));
                values
                    .extend(nodes.flat_map(|node| node.items().iter().chain([node])).filter_map(|it| text.scalar(it)));
                continue;
            }
            // Lines that only Terraform or the machine knows make the YAML invalid, but the other lines still count.
            let pairs = text.lines().filter_map(|line| line.split_once(": "));
            let written = pairs
                .filter(|(name, _)| name.trim_matches([' ', '"']) == key)
                .filter_map(|(_, value)| value.split_whitespace().next())
                .map(|value| value.trim_matches(['"', '\'', ',']))
                .next_back();
            let missing = || first_words(&text).find(|word| self.missing_value(word).is_some());
            values.extend(written.or_else(missing).map(|value| text.part(value)));
        }
        values.retain(|value| !value.is_empty());
        values
    }

    /// Whether whole lines of a YAML file are known only to Terraform or the machine, so that it may set anything.
    pub(super) fn has_unknown_lines(&self, file: &Text) -> bool {
        self.transcript.choices(file).iter().any(|text| first_words(text).any(|word| !self.is_known(word)))
    }
}

fn first_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split([' ', ':']).find(|word| !word.is_empty()))
}

/// The value in `KEY=VALUE`.
fn assigned(pair: &Text, key: &str) -> Option<Text> {
    let (name, value) = pair.split_once('=')?;
    name.trim().eq_ignore_ascii_case(key).then(|| pair.part(value.trim()))
}

/// The last value that a configuration file gives `key`. One loose reading serves INI, JSON, apt's syntax, units and
/// environment files: the key in either case, then `=`, `:` or a space, then a word.
pub(super) fn value_in(file: &Text, key: &str) -> Option<Text> {
    const QUOTES: [char; 2] = ['"', '\''];
    let key = key.to_ascii_lowercase();
    let mut lines = file.lines().rev().filter(|line| !line.trim_start().starts_with(['#', ';', '/']));
    lines.find_map(|line| {
        line.to_ascii_lowercase().match_indices(&key).find_map(|(at, _)| {
            let (before, after) = (line.get(..at)?, line.get(at + key.len()..)?.trim_start_matches(QUOTES));
            let is_whole = before.chars().next_back().is_none_or(|c| " \t\"'={,".contains(c))
                && after.starts_with([' ', '\t', '=', ':'])
                && !after.starts_with("::");
            let value = after.trim_start().trim_start_matches(['=', ':']).trim_start();
            // A quoted list may have spaces in it.
            let word = match value.strip_prefix(QUOTES) {
                Some(quoted) => quoted.split(QUOTES).next(),
                None => value.split([' ', '\t', '"', '\'', ';']).next(),
            };
            word.filter(|_| is_whole).map(|word| file.part(word))
        })
    })
}

/// `NEW` in sed's `s/OLD/NEW/`.
pub(super) fn sed_replacement(command: &Text) -> Option<Text> {
    let rest = command.strip_prefix('s')?;
    Some(command.part(rest.split(rest.chars().next().filter(char::is_ascii_punctuation)?).nth(2)?))
}
