//! Decides `test` and `[[` where the values are known.

use itertools::Itertools;

use super::arithmetic::compare;
use super::syntax::Word;
use super::variables::VariableState;
use super::{ExitStatus, Shell};
use crate::logic::{Truth, Undecided, all, any};
use crate::userdata::Text;

/// How a test is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Brackets {
    Single,
    /// The right side of a comparison is a pattern, and numbers are arithmetic.
    Double,
}

impl Shell<'_> {
    pub(super) fn double_brackets(&mut self, words: &[Word]) -> ExitStatus {
        let mut texts: Vec<Text> = Vec::new();
        for word in words {
            let is_pattern = texts.last().is_some_and(|operator| matches!(operator.as_str(), "=" | "==" | "!=" | "=~"));
            texts.push(if is_pattern { self.pattern(word) } else { self.expand_to_test(word) });
        }
        self.test(&texts, Brackets::Double)
    }

    /// The test is decided if it comes out the same for every value that earlier branches may have left.
    pub(super) fn test(&mut self, words: &[Text], brackets: Brackets) -> ExitStatus {
        self.forks.undecided.extend(words.iter().map(Text::as_str));
        let mut operands = words.iter().skip_while(|word| !matches!(word.as_str(), "-f" | "-e" | "-s" | "-r"));
        self.awaited_file = operands.nth(1).cloned();
        let lines = self.transcript.choices(&Text::join(words, "\0"));
        let outcome = |line: &Text| self.alternatives(&line.split('\0').collect_vec(), brackets, 0);
        lines
            .iter()
            .map(outcome)
            .all_equal_value()
            .unwrap_or(Err(Undecided))
            .map_or(ExitStatus::Unknown, ExitStatus::Known)
    }

    fn alternatives(&mut self, words: &[&str], brackets: Brackets, depth: usize) -> Truth {
        let (or, and) = if brackets == Brackets::Double { ("||", "&&") } else { ("-o", "-a") };
        any(split(words, or)
            .map(|terms| all(split(terms, and).map(|term| self.term(term, brackets, depth).ok_or(Undecided)))))
    }

    fn term(&mut self, words: &[&str], brackets: Brackets, depth: usize) -> Option<bool> {
        let is_filled =
            |text: &str| (!self.is_open(text) || text.contains([':', '/', '.'])).then_some(!text.is_empty());
        match *words {
            _ if depth > 16 => None,
            [] => Some(false),
            [text] | ["-n", text] => is_filled(text),
            ["-z", text] => is_filled(text).map(|filled| !filled),
            [text, operator @ ("=" | "==" | "!="), ""] | ["", operator @ ("=" | "==" | "!="), text]
                if !text.contains('*') =>
            {
                is_filled(text).map(|filled| filled == (operator == "!="))
            }
            [left, operator @ ("=" | "==" | "!="), right] => {
                let equal = match brackets {
                    Brackets::Double => self.editor().matches(right, left),
                    Brackets::Single => {
                        (left == right || !(self.is_open(left) || self.is_open(right))).then_some(left == right)
                    }
                };
                equal.map(|equal| equal != (operator == "!="))
            }
            ["!", ref rest @ ..] => self.term(rest, brackets, depth + 1).map(|holds| !holds),
            ["(", ref inner @ .., ")"] => self.alternatives(inner, brackets, depth + 1).ok(),
            ["-f" | "-e" | "-r", path] => self.file_exists(path),
            ["-d", path] => self.is_folder(path).then_some(true),
            ["-v", name] => match self.lookup(name) {
                VariableState::Set(_) => Some(true),
                VariableState::Unset => Some(false),
                _ => None,
            },
            // An empty variable that was not quoted has left the comparison a side short, which is an error.
            ["=" | "==" | "!=" | "-eq" | "-ne", _] | [_, "=" | "==" | "!=" | "-eq" | "-ne"] if depth == 0 => {
                Some(false)
            }
            [left, _, right] if self.is_open(left) || self.is_open(right) => None,
            [left, "=~", right] => Some(self.editor().regex(right, true, false)?.is_match(left)),
            [left, operator, right] if operator.starts_with('-') => match brackets {
                Brackets::Double => compare(operator, self.evaluate(left)?, self.evaluate(right)?),
                Brackets::Single => compare(operator, left.trim().parse().ok()?, right.trim().parse().ok()?),
            },
            _ => None,
        }
    }
}

/// The terms between each `operator` that is outside parentheses.
fn split<'a, 'w>(words: &'a [&'w str], operator: &'a str) -> impl Iterator<Item = &'a [&'w str]> {
    let mut depth = 0;
    // `[ -a = x ]` compares, whatever its sides look like.
    let is_one = words.len() <= 3 && words.get(1) != Some(&operator);
    words.split(move |word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        !is_one && depth == 0 && *word == operator
    })
}
