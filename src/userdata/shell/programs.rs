//! Records a program as a step, with the little that the rest of the script can see of it.

use std::ops::Range;

use super::builtins::has_letter;
use super::systemd::started_units;
use super::{Shell, Status};
use crate::userdata::{Hole, Text};

/// Programs that answer a question, so that failing is as likely as working.
const PROBES: [&str; 14] = [
    "grep",
    "egrep",
    "which",
    "type",
    "hash",
    "command",
    "id",
    "getent",
    "pgrep",
    "mountpoint",
    "dpkg",
    "rpm",
    "diff",
    "cmp",
];

impl Shell<'_> {
    pub(super) fn program(&mut self, words: Vec<Text>, range: Range<usize>) -> Status {
        let index = self.record(words, self.script.text.place_of(range));
        let Some(step) = self.transcript.steps.get(index) else { return Status::Unknown };
        let asks = step.arguments().iter().any(|word| word.starts_with("is-"));
        let status = if asks || PROBES.contains(&step.program()) { Status::Unknown } else { Status::Likely(true) };
        let (saved_to, units) =
            (download_target(step.program(), step.arguments()), started_units(step.program(), step.arguments()));
        if status == Status::Unknown {
            self.undecided = step.words.iter().chain(&step.input).map(Text::as_str).collect();
        }
        if saved_to.is_some() || self.output.is_some() {
            let (answer, place) = (self.knowledge.output_of(step), step.place.clone());
            let output = match answer {
                Some(answer) => Text::derived(&answer, place),
                None => self.transcript.mark(Hole::Output(index), place),
            };
            match saved_to {
                Some(path) => self.write_file(&path, output, false),
                None => self.print(&output),
            }
        }
        units.iter().for_each(|unit| self.start_unit(unit));
        status
    }
}

/// The file that a downloader saves to, unless it prints.
fn download_target(program: &str, arguments: &[Text]) -> Option<String> {
    let (letter, long) = match program {
        "curl" => ('o', "--output"),
        "wget" => ('O', "--output-document"),
        "aws" => {
            return arguments
                .iter()
                .skip_while(|word| !word.starts_with("s3://"))
                .nth(1)
                .filter(|to| !to.starts_with('-'))
                .map(|to| to.as_str().to_owned());
        }
        _ => return None,
    };
    let named = arguments.iter().enumerate().find_map(|(index, word)| {
        let attached = match word.strip_prefix(long) {
            Some(rest) => rest.strip_prefix('=').or(rest.is_empty().then_some(rest))?,
            None => {
                word.split_once(letter).filter(|(before, _)| before.starts_with('-') && !before.starts_with("--"))?.1
            }
        };
        if attached.is_empty() { arguments.get(index + 1).map(Text::as_str) } else { Some(attached) }
    });
    let keeps_name =
        program == "wget" || arguments.iter().any(|word| has_letter(word, 'O') || word.as_str() == "--remote-name");
    let remote = || {
        arguments.iter().find(|word| word.contains("://")).and_then(|url| url.rsplit('/').next()).filter(|_| keeps_name)
    };
    named.or_else(remote).filter(|path| !matches!(*path, "" | "-")).map(str::to_owned)
}
