//! Simple commands, and the builtins that change the shell itself.

use std::ops::Range;

use super::syntax::{Assigned, Assignment, DECLARING_BUILTINS, Word};
use super::{ELEMENT_BREAK, Jump, Shell, Status};
use crate::userdata::{Hole, Text};

pub(super) fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether a word is a cluster of short options that holds `letter`, as `-euo` holds `e`.
pub(super) fn has_letter(word: &str, letter: char) -> bool {
    is_flag(word) && !word.starts_with("--") && word.contains(letter)
}

/// The name and value of `NAME=value`.
pub(super) fn binding(word: &Text) -> Option<(String, Text)> {
    let (name, value) = word.split_once('=')?;
    (!name.is_empty() && super::parse::name_length(name) == name.len()).then(|| (name.to_owned(), word.part(value)))
}

impl Shell<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], range: Range<usize>) -> Status {
        let first = self.step_count();
        let words = self.fields(words);
        let declares = match words.first().map(Text::as_str) {
            None => Some(""),
            Some(program) if DECLARING_BUILTINS.contains(&program) => Some(program),
            Some(_) => None,
        };
        let Some(program) = declares else {
            let bindings = assignments.iter().map(|assignment| self.assigned(assignment)).collect();
            return self.with_bindings(bindings, |shell| shell.invoke(words, range));
        };
        let exports = program == "export" || words.iter().any(|word| has_letter(word, 'x'));
        for word in words.iter().skip(1).filter(|word| !is_flag(word)) {
            let (name, value) =
                binding(word).map_or((word.as_str().to_owned(), None), |(name, value)| (name, Some(value)));
            self.declare(&name, value, exports, program == "local");
        }
        for assignment in assignments {
            let (name, value) = self.assigned(assignment);
            self.declare(&name, Some(value), exports, program == "local");
        }
        if self.step_count() > first { self.last_status } else { Status::OK }
    }

    fn declare(&mut self, name: &str, value: Option<Text>, exports: bool, local: bool) {
        if local {
            self.frame.shadowed.push((name.to_owned(), self.variables.get(name).cloned()));
        }
        if exports {
            self.export(name);
        }
        if value.is_some() || local {
            self.assign(name, Some(value.unwrap_or_default()));
        }
    }

    fn assigned(&mut self, assignment: &Assignment) -> (String, Text) {
        let name = self.script.text.get(assignment.name.clone()).unwrap_or_default().to_owned();
        let (value, separator) = match &assignment.value {
            Assigned::Word(word) => (self.expand(word), ""),
            Assigned::Array(words) => (Text::join(&self.fields(words), ELEMENT_BREAK), ELEMENT_BREAK),
        };
        let Some(before) = self.variables.get(&name).filter(|before| assignment.append && !before.is_empty()) else {
            return (name, value);
        };
        let value = Text::join([before, &value], separator);
        self.spend(value.footprint());
        (name, value)
    }

    /// Follows a command with `NAME=value` words before it.
    pub(super) fn with_bindings(
        &mut self,
        bindings: Vec<(String, Text)>,
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let mut before = Vec::new();
        for (name, value) in bindings {
            let was = (self.variables.get(&name).cloned(), self.exported.contains(&name));
            self.declare(&name, Some(value), true, false);
            before.push((name, was));
        }
        let status = run(self);
        for (name, (value, was_exported)) in before.into_iter().rev() {
            self.assign(&name, value);
            if !was_exported {
                self.exported.remove(&name);
            }
        }
        status
    }

    /// Follows a builtin, if `program` is one.
    pub(super) fn builtin(&mut self, program: &str, arguments: &[Text]) -> Option<Status> {
        let first = arguments.first();
        match program {
            ":" | "true" | "sleep" | "trap" | "wait" | "umask" | "shopt" | "mkdir" | "chmod" | "chown" | "rm"
            | "logger" => {}
            "false" => return Some(Status::Known(false)),
            "[" | "test" | "[[" => return Some(self.test(arguments, program == "[[")),
            "set" => self.set_options(arguments),
            "unset" => arguments.iter().for_each(|name| self.assign(name, None)),
            "shift" => {
                let count = first.and_then(|count| count.parse().ok()).unwrap_or(1);
                self.frame.arguments.drain(..self.frame.arguments.len().min(count));
            }
            "cd" | "pushd" => {
                let folder = self.resolve(first.map_or("/root", Text::as_str));
                self.spend(folder.len());
                self.assign("PWD", Some(folder.as_str().into()));
            }
            "break" => self.jump = Some(Jump::Break),
            "continue" => self.jump = Some(Jump::Continue),
            "exit" | "return" => {
                let code = first.and_then(|code| code.parse::<u8>().ok());
                // A code that is passed on is nearly always that of a failure being handled.
                let ok = code.map_or(first.is_none() || !self.context.conditional, |code| code == 0);
                self.jump = Some(if program == "exit" { Jump::Exit { ok } } else { Jump::Return { ok } });
                return Some(if code.is_some() { Status::Known(ok) } else { self.last_status });
            }
            "read" => return Some(self.read(arguments)),
            "eval" => return Some(self.source(Text::join(arguments, " "))),
            "hostname" | "hostnamectl" => return self.hostname(arguments),
            _ => return None,
        }
        Some(Status::OK)
    }

    pub(super) fn set_options(&mut self, words: &[Text]) {
        let mut on = true;
        for word in words {
            let letters = word.strip_prefix(['-', '+']).inspect(|_| on = word.starts_with('-')).unwrap_or_default();
            let options = &mut self.options;
            for (name, letter, option) in [
                ("errexit", Some('e'), &mut options.errexit),
                ("allexport", Some('a'), &mut options.allexport),
                ("pipefail", None, &mut options.pipefail),
            ] {
                if word.as_str() == name
                    || letter.is_some_and(|letter| !letters.starts_with('-') && letters.contains(letter))
                {
                    *option = on;
                }
            }
        }
    }

    fn read(&mut self, arguments: &[Text]) -> Status {
        let names: Vec<&Text> = arguments.iter().filter(|word| !is_flag(word)).collect();
        let Some(input) = self.input.clone().filter(|input| !self.is_open(input) || input.contains('\n')) else {
            for name in names {
                let unknown = self
                    .input
                    .clone()
                    .unwrap_or_else(|| self.transcript.mark(Hole::Expansion(format!("${}", name.as_str())), None));
                self.assign(name, Some(unknown));
            }
            return Status::Unknown;
        };
        if input.is_empty() || !self.spend(input.footprint()) {
            return Status::Known(false);
        }
        let (line, rest) = input.split_once('\n').unwrap_or((&input, ""));
        self.input = Some(input.part(rest));
        let separators = self.variables.get("IFS").map_or(" \t", Text::as_str).to_owned();
        let as_array = arguments.iter().any(|word| has_letter(word, 'a'));
        let mut fields = line
            .trim()
            .splitn(if as_array { 256 } else { names.len() }, |c| separators.contains(c))
            .map(|field| input.part(field));
        for name in names {
            let value = if as_array {
                Text::join(&fields.by_ref().collect::<Vec<_>>(), ELEMENT_BREAK)
            } else {
                fields.next().unwrap_or_default()
            };
            self.assign(name, Some(value));
        }
        Status::OK
    }

    fn hostname(&mut self, arguments: &[Text]) -> Option<Status> {
        let is_verb = |word: &str| matches!(word, "set-hostname" | "hostname" | "status");
        if let Some(name) = arguments.iter().find(|word| !is_flag(word) && !is_verb(word)) {
            self.set_hostname(name.clone());
        } else if arguments.iter().all(|word| matches!(word.as_str(), "-s" | "--short" | "--static")) {
            let name = self.transcript.hostname.clone()?;
            self.print(&name);
            self.print(&"\n".into());
        } else {
            return None;
        }
        Some(Status::OK)
    }
}
