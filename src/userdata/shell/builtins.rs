//! Simple commands, and the builtins that change the shell itself.

use std::ops::Range;
use std::rc::Rc;

use super::condition::Brackets;
use super::expand::Purpose;
use super::syntax::{Assignment, DECLARING_BUILTINS, Word};
use super::variables::{ARGUMENTS, FOLDER, VariableAttribute, array, elements};
use super::{ExitStatus, Jump, Shell};
use crate::userdata::{Gap, Hole, Text};

/// The variables that hold the commands of `trap`, and the folders of `pushd`.
pub const EXIT_TRAP: &str = "(exit-trap)";
pub const ERROR_TRAP: &str = "(error-trap)";
const PUSHED_FOLDERS: &str = "(pushd)";

/// The options of `shopt` that change what a script does, and are not followed.
const UNFOLLOWED_OPTIONS: [&str; 3] = ["expand_aliases", "lastpipe", "nocasematch"];

pub(super) fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether a word is a cluster of short options that holds `letter`, as `-euo` holds `e`.
pub(super) fn has_letter(word: &str, letter: char) -> bool {
    is_flag(word) && !word.starts_with("--") && word.contains(letter)
}

impl Shell<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], range: Range<usize>) -> ExitStatus {
        let written = words.first().and_then(|word| self.script.text.get(word.first()?.range.clone()));
        let purpose = if matches!(written, Some("[" | "test")) { Purpose::Test } else { Purpose::Value };
        self.substitution_status = None;
        let words = self.fields(words, purpose);
        match words.split_first() {
            _ if self.jump.is_some() => ExitStatus::Known(false),
            None => {
                for assignment in assignments {
                    self.perform(assignment);
                }
                self.substitution_status.unwrap_or(ExitStatus::OK)
            }
            Some((program, _)) if self.dash_lacks(program, &range) => ExitStatus::Known(false),
            Some(_) if purpose == Purpose::Test && self.dash_refuses_test(&words, &range) => ExitStatus::Known(false),
            Some((program, operands)) if DECLARING_BUILTINS.contains(&program.as_str()) => {
                self.declare(program, operands, assignments);
                ExitStatus::OK
            }
            Some(_) => self.with_assignments(assignments, |shell| shell.invoke(words, range)),
        }
    }

    /// Follows a builtin, if `program` is one.
    pub(super) fn builtin(&mut self, program: &str, arguments: &[Text]) -> Option<ExitStatus> {
        let first = arguments.first();
        let count = first.map_or(Some(1), |count| count.parse::<usize>().ok());
        match program {
            ":" | "true" | "sleep" | "wait" | "umask" | "ulimit" | "chown" | "logger" | "disown" => {}
            "shopt" => {
                for option in arguments.iter().filter(|word| UNFOLLOWED_OPTIONS.contains(&word.as_str())) {
                    self.add_gap(Gap {
                        reason: format!("`{}` is not followed", option.as_str()),
                        place: option.place(),
                    });
                }
            }
            "false" => return Some(ExitStatus::Known(false)),
            "test" => return Some(self.test(arguments, Brackets::Single)),
            "[" => return Some(self.test(arguments.split_last()?.1, Brackets::Single)),
            "let" => {
                let last = self.evaluate(&Text::join(arguments, ","));
                return Some(last.map_or(ExitStatus::Unknown, |number| ExitStatus::Known(number != 0)));
            }
            "set" => self.set(arguments),
            "unset" => {
                for name in arguments.iter().filter(|word| !is_flag(word)) {
                    self.unset(name, arguments);
                }
            }
            "shift" => match count {
                Some(count) => {
                    let rest = self.arguments().get(count..).map(array);
                    let Some(rest) = rest.filter(|rest| self.spend(rest.footprint())) else {
                        return Some(ExitStatus::Unknown);
                    };
                    self.variables.set(ARGUMENTS, Some(rest));
                }
                None => self.assign_unknown(ARGUMENTS),
            },
            "cd" | "pushd" | "popd" => {
                self.change_folder(program, arguments.iter().find(|word| !is_flag(word)));
                return Some(ExitStatus::Likely(true));
            }
            "trap" => self.set_trap(arguments),
            "break" | "continue" if !self.context.in_loop => {}
            "return" if !self.context.can_return && !self.options.is_dash => return Some(ExitStatus::Known(false)),
            "break" => self.jump = Some(Jump::Break(count.unwrap_or(1).saturating_sub(1))),
            "continue" => self.jump = Some(Jump::Continue(count.unwrap_or(1).saturating_sub(1))),
            "exit" | "return" => {
                let code = first.and_then(|code| code.parse::<i64>().ok());
                // A code that is passed on is nearly always that of a failure being handled.
                let ok = code.map_or(first.is_none() || !self.context.conditional, |code| code == 0);
                self.jump = Some(if program == "exit" { Jump::Exit { ok } } else { Jump::Return { ok } });
                return Some(match code {
                    Some(_) => ExitStatus::Known(ok),
                    None if first.is_none() => self.last_status,
                    None => ExitStatus::Unknown,
                });
            }
            "read" => return Some(self.read(arguments)),
            "mapfile" | "readarray" => self.read_lines(arguments),
            "getopts" => return Some(self.next_option(arguments)),
            "eval" => return Some(self.source(Text::join(arguments, " "))),
            "hostname" | "hostnamectl" => return self.hostname(arguments),
            _ => return None,
        }
        Some(ExitStatus::OK)
    }

    fn set_trap(&mut self, words: &[Text]) {
        let mut words = words.iter().skip_while(|word| word.as_str() == "--");
        let command = words.next().filter(|command| command.as_str() != "-");
        for signal in words {
            match signal.as_str() {
                "EXIT" | "exit" | "0" => self.variables.set(EXIT_TRAP, command.cloned()),
                "ERR" => self.variables.set(ERROR_TRAP, command.cloned()),
                _ => {}
            }
        }
    }

    fn unset(&mut self, name: &str, words: &[Text]) {
        if words.iter().any(|word| has_letter(word, 'f')) {
            Rc::make_mut(&mut self.functions).remove(name);
        } else if let Some((array, _)) = name.split_once('[') {
            self.variables.give(array, VariableAttribute::Opaque, true);
        } else {
            self.assign(name, None);
            self.variables.give(name, VariableAttribute::Exported, false);
        }
    }

    fn set(&mut self, words: &[Text]) {
        let is_option = |at: usize| {
            // An `o` anywhere among the letters takes the next word, as in `-eoux pipefail`.
            let follows_o = at > 0 && words[at - 1].starts_with(['-', '+']) && words[at - 1].contains('o');
            follows_o || (words[at].starts_with(['-', '+']) && words[at].as_str() != "--")
        };
        let (options, rest) = words.split_at((0..words.len()).take_while(|at| is_option(*at)).count());
        self.set_options(options);
        if let Some(word) = options.iter().find(|word| word.as_str() == "pipefail") {
            self.needs_pipefail(word);
        }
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
        if program == "pushd" {
            pushed.push(old.clone().unwrap_or_default());
        }
        let pushed = array(&pushed);
        self.spend(pushed.footprint() + new.as_ref().map_or(0, Text::footprint));
        for (name, value) in [(PUSHED_FOLDERS, Some(pushed)), ("OLDPWD", old), (FOLDER, new)] {
            self.variables.set(name, value);
        }
    }

    fn hostname(&mut self, arguments: &[Text]) -> Option<ExitStatus> {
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
        Some(ExitStatus::OK)
    }
}
