//! The builtins that set variables from input or arguments: `read`, `mapfile` and `getopts`.

use super::expand::SplitFields;
use super::options::ParsedOptions;
use super::variables::array;
use super::{ExitStatus, Shell};
use crate::userdata::{Hole, Text};

impl Shell<'_> {
    pub(super) fn read(&mut self, arguments: &[Text]) -> ExitStatus {
        let (options, reply) = (ParsedOptions::new(arguments, "a d p t u n N"), Text::from("REPLY"));
        let mut names: Vec<&Text> = options.value("a").into_iter().chain(options.operands.iter().copied()).collect();
        if names.is_empty() {
            names.push(&reply);
        }
        let input = if options.has("u n N") { None } else { self.streams.input.clone() };
        let end = options.value("d").map_or('\n', |delimiter| delimiter.chars().next().unwrap_or('\0'));
        let Some(input) = input.filter(|input| self.spend(input.footprint())) else {
            for name in &names {
                self.assign_unknown(name);
            }
            return ExitStatus::Unknown;
        };
        let (line, rest) = input.split_once(end).map_or((input.as_str(), None), |(line, rest)| (line, Some(rest)));
        self.streams.input = Some(input.part(rest.unwrap_or_default()));
        self.consumed += 1;
        let (line, separators) = (input.part(line), self.separators());
        if options.has("a") {
            let mut fields = SplitFields::default();
            self.split_into(&line, &mut fields);
            fields.end();
            self.assign(names[0], Some(array(&fields.done)));
        } else {
            self.one_of(self.transcript.choices(&line), |shell, line| {
                shell.assign_fields(&line, &names, &separators);
                ExitStatus::OK
            });
        }
        match rest {
            None if Hole::is_in(&line) => ExitStatus::Unknown,
            _ => ExitStatus::Known(rest.is_some()),
        }
    }

    /// Each name gets a field, and the last gets the rest of the line.
    fn assign_fields(&mut self, line: &Text, names: &[&Text], separators: &str) {
        let is_blank = |c: char| c.is_ascii_whitespace() && separators.contains(c);
        let mut rest = line.trim_matches(is_blank);
        for (index, name) in names.iter().enumerate() {
            let is_last = index + 1 == names.len();
            let (field, after) = rest.split_at(rest.find(|c| !is_last && separators.contains(c)).unwrap_or(rest.len()));
            // What is not known yet may hold separators of its own, so each later name may get any part of it.
            if !is_last && after.is_empty() && self.is_open(field) {
                let is_hole = field.chars().all(Hole::is_mark);
                for name in &names[index..] {
                    if is_hole { self.assign(name, Some(line.part(field))) } else { self.assign_unknown(name) }
                }
                return;
            }
            self.assign(name, Some(line.part(field)));
            let after = after.trim_start_matches(is_blank);
            rest = after.strip_prefix(|c| separators.contains(c)).unwrap_or(after).trim_start_matches(is_blank);
        }
    }

    pub(super) fn read_lines(&mut self, arguments: &[Text]) {
        let options = ParsedOptions::new(arguments, "d n O s u C c");
        let name = options.operands.first().map_or("MAPFILE", |name| name.as_str());
        let is_plain = options.has("t") && !options.has("d n O s u C");
        match self.streams.input.take() {
            Some(input) if is_plain => {
                let lines: Vec<Text> = input.split_terminator('\n').map(|line| input.part(line)).collect();
                self.assign(name, Some(array(&lines)));
            }
            _ => {
                let hole = self.unknown(&format!("${name}").as_str().into());
                self.assign(name, Some(array(&[hole])));
            }
        }
    }

    /// `getopts`, for options that are each a word of their own.
    pub(super) fn next_option(&mut self, arguments: &[Text]) -> ExitStatus {
        let [letters, name, given @ ..] = arguments else { return ExitStatus::Known(false) };
        let words = if given.is_empty() { self.arguments() } else { given.to_vec() };
        let at = self.evaluate("OPTIND").and_then(|next| usize::try_from(next.checked_sub(1)?).ok());
        let rest = at.and_then(|at| words.get(at..));
        let (letter, value) = match rest.map(|rest| (rest.first().map_or("", Text::as_str), rest.get(1))) {
            Some((word, _)) if !word.starts_with('-') && !self.is_open(word) => return ExitStatus::Known(false),
            Some((word, value)) if word.len() == 2 && word.starts_with('-') && letters.contains(&word[1..]) => {
                let takes_value = letters.contains(&format!("{}:", &word[1..]));
                (&word[1..], if takes_value { value } else { None })
            }
            _ => {
                for name in [name, "OPTARG", "OPTIND"] {
                    self.assign_unknown(name);
                }
                return ExitStatus::Unknown;
            }
        };
        let next = at.unwrap_or(0) + 2 + usize::from(value.is_some());
        self.assign("OPTIND", Some(next.to_string().as_str().into()));
        self.assign("OPTARG", value.cloned());
        self.assign(name, Some(letter.into()));
        self.consumed += 1;
        ExitStatus::OK
    }
}
