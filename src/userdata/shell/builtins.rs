//! Simple commands, and the builtins that change the shell itself.

use std::ops::Range;

use super::condition::Brackets;
use super::expand::Purpose;
use super::syntax::{Assigned, Assignment, DECLARING_BUILTINS, Word};
use super::variables::{ARGUMENTS, Attribute, FOLDER, array, elements, is_name};
use super::{Jump, Shell, Status};
use crate::userdata::{Hole, Text};

/// The variables that hold the command of `trap ... EXIT`, and the folders of `pushd`.
pub const EXIT_TRAP: &str = "(trap)";
const PUSHED_FOLDERS: &str = "(pushd)";

pub(super) fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether a word is a cluster of short options that holds `letter`, as `-euo` holds `e`.
pub(super) fn has_letter(word: &str, letter: char) -> bool {
    is_flag(word) && !word.starts_with("--") && word.contains(letter)
}

/// The name and value of `NAME=value`.
pub(in crate::userdata) fn binding(word: &Text) -> Option<(String, Text)> {
    let (name, value) = word.split_once('=')?;
    is_name(name).then(|| (name.to_owned(), word.part(value)))
}

impl Shell<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], range: Range<usize>) -> Status {
        let written = words.first().and_then(|word| self.script.text.get(word.first()?.range.clone()));
        let purpose = if matches!(written, Some("[" | "test")) { Purpose::Test } else { Purpose::Value };
        self.substitution_status = None;
        let words = self.fields(words, purpose);
        match words.split_first() {
            _ if self.jump.is_some() => Status::Known(false),
            None => {
                assignments.iter().for_each(|assignment| self.perform(assignment));
                self.substitution_status.unwrap_or(Status::OK)
            }
            Some((program, operands)) if DECLARING_BUILTINS.contains(&program.as_str()) => {
                self.declare(program, operands, assignments);
                Status::OK
            }
            Some(_) => self.with_assignments(assignments, |shell| shell.invoke(words, range)),
        }
    }

    fn name_of(&self, assignment: &Assignment) -> String {
        self.script.text.get(assignment.name.clone()).unwrap_or_default().to_owned()
    }

    /// `export`, `local` and their kin.
    fn declare(&mut self, program: &str, operands: &[Text], assignments: &[Assignment]) {
        let has = |letter| operands.iter().any(|word| has_letter(word, letter));
        let is_local = self.frame.is_function && !matches!(program, "export" | "readonly") && !has('g');
        let prepare = |shell: &mut Self, name: &str| {
            if is_local {
                shell.frame.shadowed.push((name.to_owned(), shell.variables.get(name).cloned()));
            }
            let unexports = (program == "export" && has('n')) || operands.iter().any(|word| word.as_str() == "+x");
            if program == "export" || has('x') || unexports {
                shell.variables.give(name, Attribute::Exported, !unexports);
            }
            if has('A') {
                shell.variables.give(name, Attribute::Associative, true);
            }
            if program != "export" && ['n', 'i', 'l', 'u'].into_iter().any(has) {
                shell.variables.give(name, Attribute::Opaque, true);
            }
        };
        for word in operands.iter().filter(|word| !is_flag(word)) {
            let (name, value) =
                binding(word).map_or((word.as_str().to_owned(), None), |(name, value)| (name, Some(value)));
            if has('f') {
                self.functions.entry(name).and_modify(|function| function.exported = true);
            } else if self.is_open(&name) {
                self.variables.mark_unread();
            } else {
                prepare(self, &name);
                if value.is_some() || is_local {
                    self.assign(&name, value);
                }
            }
        }
        for assignment in assignments {
            prepare(self, &self.name_of(assignment));
            self.perform(assignment);
        }
        // What is assigned through a reference lands in a variable of any name.
        if program != "export" && has('n') {
            self.variables.mark_unread();
        }
    }

    fn perform(&mut self, assignment: &Assignment) {
        let name = self.name_of(assignment);
        let is_associative = self.variables.has(&name, Attribute::Associative);
        let before = |shell: &Self| shell.variables.get(&name).filter(|_| assignment.append).cloned();
        let value = match (&assignment.value, &assignment.index) {
            (Assigned::Word(word), None) => {
                let value = self.expand(word);
                Text::join(before(self).iter().chain([&value]), "")
            }
            (Assigned::Word(word), Some(key)) if is_associative && !assignment.append => {
                let (key, value) = (self.expand(key), self.expand(word));
                return self.assign(&format!("{name}[{}]", key.as_str()), Some(value));
            }
            (Assigned::Word(word), Some(index)) => {
                let (at, value) = (self.arithmetic(index).and_then(|at| usize::try_from(at).ok()), self.expand(word));
                let mut all = self.variables.get(&name).map(elements).unwrap_or_default();
                let is_plain = !assignment.append && !all.iter().any(|element| self.is_ragged(element));
                let Some(at) = at.filter(|at| *at <= all.len() && is_plain) else {
                    return self.variables.give(&name, Attribute::Opaque, true);
                };
                all.splice(at..all.len().min(at + 1), [value]);
                array(&all)
            }
            (Assigned::Array(words), _) if is_associative => {
                for entry in words.iter().map(|word| self.expand(word)).collect::<Vec<_>>() {
                    let (key, value) = entry.split_once("]=").unwrap_or_default();
                    self.assign(&format!("{name}{key}]"), Some(entry.part(value)));
                }
                return;
            }
            (Assigned::Array(words), _) => {
                let added = self.fields(words, Purpose::Value);
                if added.iter().any(|element| element.starts_with('[') && element.contains("]=")) {
                    self.variables.give(&name, Attribute::Opaque, true);
                }
                array(&[before(self).iter().flat_map(elements).collect(), added].concat())
            }
        };
        self.spend(value.footprint());
        self.assign(&name, Some(value));
    }

    /// Follows a command with `NAME=value` words before it.
    fn with_assignments(&mut self, assignments: &[Assignment], run: impl FnOnce(&mut Self) -> Status) -> Status {
        let mut before = Vec::new();
        for assignment in assignments {
            let name = self.name_of(assignment);
            let was = (self.variables.get(&name).cloned(), self.variables.has(&name, Attribute::Exported));
            self.perform(assignment);
            self.variables.give(&name, Attribute::Exported, true);
            before.push((name, was));
        }
        let status = run(self);
        for (name, (value, was_exported)) in before.into_iter().rev() {
            self.variables.set(&name, value);
            self.variables.give(&name, Attribute::Exported, was_exported);
        }
        status
    }

    /// Follows a builtin, if `program` is one.
    pub(super) fn builtin(&mut self, program: &str, arguments: &[Text]) -> Option<Status> {
        let first = arguments.first();
        let count = first.map_or(Some(1), |count| count.parse::<usize>().ok());
        match program {
            ":" | "true" | "sleep" | "wait" | "umask" | "ulimit" | "shopt" | "chown" | "logger" | "disown" => {}
            "false" => return Some(Status::Known(false)),
            "test" => return Some(self.test(arguments, Brackets::Single)),
            "[" => return Some(self.test(arguments.split_last()?.1, Brackets::Single)),
            "let" => {
                let last = self.evaluate(&Text::join(arguments, ","));
                return Some(last.map_or(Status::Unknown, |number| Status::Known(number != 0)));
            }
            "set" => self.set(arguments),
            "unset" => arguments.iter().filter(|word| !is_flag(word)).for_each(|name| self.unset(name, arguments)),
            "shift" => match count {
                Some(count) => {
                    let rest = self.arguments().get(count..).map(array);
                    let Some(rest) = rest.filter(|rest| self.spend(rest.footprint())) else {
                        return Some(Status::Unknown);
                    };
                    self.variables.set(ARGUMENTS, Some(rest));
                }
                None => self.assign_unknown(ARGUMENTS),
            },
            "cd" | "pushd" | "popd" => self.change_folder(program, arguments.iter().find(|word| !is_flag(word))),
            "trap" => {
                if arguments.iter().skip(1).any(|signal| matches!(signal.as_str(), "EXIT" | "exit" | "0")) {
                    self.variables.set(EXIT_TRAP, first.filter(|command| command.as_str() != "-").cloned());
                }
            }
            "break" => self.jump = Some(Jump::Break(count.unwrap_or(1).saturating_sub(1))),
            "continue" => self.jump = Some(Jump::Continue(count.unwrap_or(1).saturating_sub(1))),
            "exit" | "return" => {
                let code = first.and_then(|code| code.parse::<i64>().ok());
                // A code that is passed on is nearly always that of a failure being handled.
                let ok = code.map_or(first.is_none() || !self.context.conditional, |code| code == 0);
                self.jump = Some(if program == "exit" { Jump::Exit { ok } } else { Jump::Return { ok } });
                return Some(match code {
                    Some(_) => Status::Known(ok),
                    None if first.is_none() => self.last_status,
                    None => Status::Unknown,
                });
            }
            "read" => return Some(self.read(arguments)),
            "mapfile" | "readarray" => self.read_lines(arguments),
            "getopts" => return Some(self.next_option(arguments)),
            "eval" => return Some(self.source(Text::join(arguments, " "))),
            "hostname" | "hostnamectl" => return self.hostname(arguments),
            _ => return None,
        }
        Some(Status::OK)
    }

    fn unset(&mut self, name: &str, words: &[Text]) {
        if words.iter().any(|word| has_letter(word, 'f')) {
            self.functions.remove(name);
        } else if let Some((array, _)) = name.split_once('[') {
            self.variables.give(array, Attribute::Opaque, true);
        } else {
            self.assign(name, None);
            self.variables.give(name, Attribute::Exported, false);
        }
    }

    fn set(&mut self, words: &[Text]) {
        let is_option = |at: usize| {
            let follows_o = at > 0 && words[at - 1].starts_with(['-', '+']) && words[at - 1].ends_with('o');
            follows_o || (words[at].starts_with(['-', '+']) && words[at].as_str() != "--")
        };
        let (options, rest) = words.split_at((0..words.len()).take_while(|at| is_option(*at)).count());
        self.set_options(options);
        if let Some(first) = rest.first() {
            self.variables.set(ARGUMENTS, Some(array(&rest[usize::from(first.as_str() == "--")..])));
        }
    }

    pub(super) fn set_options(&mut self, words: &[Text]) {
        let mut on = true;
        for word in words {
            let letters = word.strip_prefix(['-', '+']).inspect(|_| on = word.starts_with('-')).unwrap_or_default();
            let options = &mut self.options;
            for (name, letter, option) in [
                ("errexit", Some('e'), &mut options.errexit),
                ("allexport", Some('a'), &mut options.allexport),
                ("nounset", Some('u'), &mut options.nounset),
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

    fn change_folder(&mut self, program: &str, target: Option<&Text>) {
        let old = self.variables.get(FOLDER).cloned();
        let mut pushed = self.variables.get(PUSHED_FOLDERS).map(elements).unwrap_or_default();
        let new = match (program, target.map_or("/root", Text::as_str)) {
            ("popd", _) => pushed.pop().filter(|folder| !folder.is_empty()),
            (_, "-") => self.variables.get("OLDPWD").cloned(),
            (_, path) => Some(self.resolve(path).as_str().into()),
        };
        pushed.extend((program == "pushd").then(|| old.clone().unwrap_or_default()));
        let pushed = array(&pushed);
        self.spend(pushed.footprint() + new.as_ref().map_or(0, Text::footprint));
        for (name, value) in [(PUSHED_FOLDERS, Some(pushed)), ("OLDPWD", old), (FOLDER, new)] {
            self.variables.set(name, value);
        }
    }

    fn hostname(&mut self, arguments: &[Text]) -> Option<Status> {
        let is_verb = |word: &str| matches!(word, "set-hostname" | "hostname" | "status");
        if let Some(name) = arguments.iter().find(|word| !is_flag(word) && !is_verb(word)) {
            self.set_hostname(name.clone());
        } else if arguments.iter().all(|word| matches!(word.as_str(), "-s" | "--short" | "--static")) {
            let name = self.transcript.hostname.clone()?;
            let is_short = arguments.iter().any(|word| word.as_str() != "--static") && !Hole::is_in(&name);
            self.print(&name.part(name.split(|c| is_short && c == '.').next().unwrap_or_default()));
            self.print(&"\n".into());
        } else {
            return None;
        }
        Some(Status::OK)
    }
}
