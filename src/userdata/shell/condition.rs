//! Decides `test`, `[[` and `case` patterns where the values are known.

use super::{Shell, Status};
use crate::glob::Glob;
use crate::logic::{Undecided, all, any};
use crate::userdata::{Hole, Text};

/// Patterns and subjects longer than this are not matched.
const MAX_MATCHED_BYTES: usize = 1024;

impl Shell<'_> {
    /// Whether some of `text` is not known yet.
    pub(super) fn is_open(&self, text: &str) -> bool {
        Hole::is_in(text) || self.knowledge.is_symbolic(text)
    }

    /// `None` if that cannot be decided, as for a pattern with brackets.
    pub(super) fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        if pattern == "*" || pattern == text {
            return Some(true);
        }
        let is_plain = !pattern.contains('[') && pattern.len().max(text.len()) <= MAX_MATCHED_BYTES;
        (is_plain && !self.is_open(pattern) && !self.is_open(text)).then(|| Glob(pattern.to_owned()).matches(text))
    }

    pub(super) fn test(&mut self, words: &[Text], patterns: bool) -> Status {
        self.undecided.extend(words.iter().map(Text::as_str));
        let words: Vec<&str> = words.iter().map(Text::as_str).collect();
        let words = words.strip_suffix(&["]"]).unwrap_or(&words);
        if words.contains(&"(") {
            return Status::Unknown;
        }
        let conjunction = |terms: &[&str]| {
            all(terms.split(|word| matches!(*word, "&&" | "-a")).map(|term| self.term(term, patterns).ok_or(Undecided)))
        };
        any(words.split(|word| matches!(*word, "||" | "-o")).map(conjunction)).map_or(Status::Unknown, Status::Known)
    }

    fn term(&self, words: &[&str], patterns: bool) -> Option<bool> {
        let is_filled =
            |text: &str| (!self.is_open(text) || text.contains([':', '/', '.'])).then_some(!text.is_empty());
        let (negated, words) = match words {
            ["!", rest @ ..] if !rest.is_empty() => (true, rest),
            _ => (false, words),
        };
        let holds = match *words {
            [] => false,
            [text] | ["-n", text] => is_filled(text)?,
            ["-z", text] => !is_filled(text)?,
            ["-f" | "-e" | "-r", path] => {
                self.files.get(&self.resolve(path)).filter(|text| !self.is_open(text)).map(|_| true)?
            }
            [left, operator @ ("=" | "==" | "!="), right] => {
                let decidable = left == right || !(self.is_open(left) || self.is_open(right));
                let equal = if patterns { self.matches(right, left)? } else { decidable.then_some(left == right)? };
                equal != (operator == "!=")
            }
            [left, operator, right] => {
                let order = left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?);
                match operator {
                    "-eq" => order.is_eq(),
                    "-ne" => order.is_ne(),
                    "-lt" => order.is_lt(),
                    "-le" => order.is_le(),
                    "-gt" => order.is_gt(),
                    "-ge" => order.is_ge(),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(holds != negated)
    }
}
