//! Values that follow a secret's name in a text: `TOKEN=…`, `--password …`, `"apiKey": "…"`, `<password>…`.

use std::ops::Range;

use super::names::{Secrecy, hints};
use super::values::{is_expression, looks_random, quoted, secrets_in};
use super::word_list::WordList;

/// Bounds on the search for the ends of a name and of a bare value, so that a huge line costs no more than its length.
const LONGEST_NAME: usize = 100;
const LONGEST_BARE_VALUE: usize = 4096;

/// How many bytes from a name a random word is still taken for its value.
const NEAR: usize = 32;

/// Words after which a name and a space make an assignment, in a Dockerfile or a shell.
static SETTERS: WordList = WordList::new("ENV setenv set");

pub fn find(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut done) = (Vec::new(), 0);
    for hint in hints(text) {
        if hint < done {
            continue;
        }
        let name = Name::around(text, hint);
        done = text.len() - name.after.len();
        let secrecy = Secrecy::of_name(name.word);
        if secrecy == Secrecy::None {
            continue;
        }
        if name.word.len() < NEAR && !name.word.to_ascii_lowercase().ends_with("key") {
            found.extend(random_words_near(text, hint));
        }
        let Some((rest, most)) = name.value() else { continue };
        let start = text.len() - rest.len();
        let secrets = match here_document(rest) {
            Some(body) if secrecy == Secrecy::Always => super::shifted(vec![body], start),
            _ => secrets_in(text, start..start + name.value_length(rest), secrecy.min(most)),
        };
        done = secrets.last().map_or(done, |secret| secret.end);
        found.extend(secrets);
    }
    found
}

/// The words close to a secret's name that are too random for anything else, however the line is written.
fn random_words_near(text: &str, at: usize) -> Vec<Range<usize>> {
    let is_on_line = |byte: &u8| *byte != b'\n';
    let mut start = at - text[..at].bytes().rev().take(NEAR).take_while(is_on_line).count();
    let mut end = at + text[at..].bytes().take(NEAR).take_while(is_on_line).count();
    (start, end) = (text.floor_char_boundary(start), text.ceil_char_boundary(end));
    start -= text[..start].bytes().rev().take(LONGEST_NAME).take_while(u8::is_ascii_alphanumeric).count();
    end += text[end..].bytes().take(LONGEST_NAME).take_while(u8::is_ascii_alphanumeric).count();
    let near = &text[start..end];
    // A digest has one case, and a name in camel case has no digits.
    let has_all_classes = |word: &str| {
        [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit]
            .iter()
            .all(|is_in_class| word.contains(|c: char| is_in_class(&c)))
    };
    let mut words: Vec<_> = super::runs(near, |byte| byte.is_ascii_alphanumeric()).collect();
    words.retain(|word| !word.contains(&(at - start)));
    words.retain(|word| looks_random(&near[word.clone()]) && has_all_classes(&near[word.clone()]));
    super::shifted(words, start)
}

/// A word that may name a secret, with all the text on each side of it.
struct Name<'t> {
    before: &'t str,
    word: &'t str,
    after: &'t str,
}

impl<'t> Name<'t> {
    fn around(text: &'t str, at: usize) -> Self {
        let start = at - text[..at].bytes().rev().take(LONGEST_NAME).take_while(is_in_name).count();
        let end = at + text[at..].bytes().take(LONGEST_NAME).take_while(is_in_name).count();
        Self { before: &text[..start], word: &text[start..end], after: &text[end..] }
    }

    /// The text from the start of its value, and how far this way of writing shows that to be the name's value.
    fn value(&self) -> Option<(&'t str, Secrecy)> {
        if self.before.ends_with('<') {
            return Some((self.after.strip_prefix('>')?, Secrecy::Always));
        }
        let closed = ["\\\"", "\"", "'"].into_iter().find_map(|quote| self.after.strip_prefix(quote));
        let after_quote = closed.map_or(self.after, |rest| rest.trim_start_matches(']'));
        if let Some(value) = self.assigned(after_quote) {
            // In `"TOKEN=" + x`, the quote ends a string and starts none.
            let ends_string = closed.is_none() && self.before.ends_with('"') && value.starts_with('"');
            return if ends_string { None } else { Some((value, Secrecy::Always)) };
        }
        if let Some(value) = paired_value(after_quote) {
            return Some((value, Secrecy::Always));
        }
        if self.word.starts_with('-') {
            return Some((next_argument(after_quote)?, Secrecy::Always));
        }
        if closed.is_some() {
            // As in `define("DB_PASSWORD", "…")`.
            let value = after_quote.strip_prefix(',')?.trim_start();
            let is_call = self.before.trim_end_matches(['"', '\'']).ends_with('(') && quoted(value).is_some();
            return is_call.then_some((value, Secrecy::Always));
        }
        let value = self.after.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']);
        Some((value, if self.is_directive(value) { Secrecy::Always } else { Secrecy::IfRandom }))
    }

    /// What follows `=`, `:` or their like.
    fn assigned(&self, rest: &'t str) -> Option<&'t str> {
        let rest = rest.trim_start_matches([' ', '\t']);
        // An ARN, an image's tag and a variable's default have colons of their own.
        let is_inside_word = self.before.ends_with([':', '/']) || self.before.ends_with("${");
        let is_other_sign = ["==", "::", "://"].iter().any(|sign| rest.starts_with(sign));
        if is_other_sign || (is_inside_word && self.after.starts_with(':') && !self.after.starts_with(": ")) {
            return None;
        }
        let value = ["=>", ":=", "?=", "=", ":"].into_iter().find_map(|sign| rest.strip_prefix(sign))?;
        // In `for x in var.secret : x.name` and in `a ? var.token : b`, the colon assigns nothing.
        if self.after.starts_with(" : ") && is_expression(self.word) && quoted(value.trim_start()).is_none() {
            return None;
        }
        // In a shell, `TOKEN= command` sets nothing.
        let is_empty = self.after.starts_with("= ") && !self.starts_line();
        if is_empty { None } else { Some(value.trim_start_matches([' ', '\t'])) }
    }

    /// Whether the name and a space make a setting, as in `requirepass …`, and no sentence.
    fn is_directive(&self, value: &str) -> bool {
        let word_before = self.before.trim_end_matches(' ').rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        if word_before.is_some_and(|word| SETTERS.has(word)) && !self.word.contains(char::is_lowercase) {
            return true;
        }
        let rest_of_line = value.get(self.value_length(value)..).unwrap_or_default();
        let rest_of_line = rest_of_line.trim_start_matches([' ', '\t', '\r', ';', '"', '\'']);
        self.starts_line() && (rest_of_line.is_empty() || rest_of_line.starts_with(['\n', '#']))
    }

    fn starts_line(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn value_length(&self, rest: &str) -> usize {
        if let Some(inside) = quoted(rest) {
            return inside.end;
        }
        let rest = &rest[..rest.floor_char_boundary(LONGEST_BARE_VALUE)];
        if self.before.ends_with('<') {
            return rest.find(['<', '\n']).unwrap_or(rest.len());
        }
        // Anywhere else than at the start of a line, the whole assignment may stand in a string.
        let may_be_in_string = !self.starts_line();
        let ends_word = |c: char| c.is_whitespace() || (may_be_in_string && "\"'\\`".contains(c));
        let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        let separator = word.match_indices([';', '&', ',']).find(|(at, _)| starts_next_setting(&word[at + 1..]));
        let word = separator.map_or(word, |(at, _)| &word[..at]);
        if word.contains(['(', '[', '{']) { word.len() } else { word.trim_end_matches([')', ']', '}']).len() }
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// Whether the mark before this text ends a value, as in `a=1&b=2`, and is no part of it.
fn starts_next_setting(text: &str) -> bool {
    let name_length = text.bytes().take_while(is_in_name).count();
    let sets_value = text[name_length..].strip_prefix('=').is_some_and(|value| !matches!(value, "" | "="));
    matches!(text, "" | "&") || (name_length > 0 && sets_value)
}

/// The value in a pair whose name has just ended: `key="Token" value="…"`, `{"name": "TOKEN", "value": "…"}`.
fn paired_value(rest: &str) -> Option<&str> {
    let key = rest.trim_start_matches([',', ' ', '\\', '"']);
    let (key, rest) = key.split_at(key.bytes().take(LONGEST_NAME).take_while(is_in_name).count());
    let value = rest.trim_start_matches(['\\', '"', ' ']).strip_prefix([':', '='])?;
    key.to_ascii_lowercase().ends_with("value").then(|| value.trim_start_matches(' '))
}

/// The argument after an option: in a shell's line, a flow list or a YAML list.
fn next_argument(rest: &str) -> Option<&str> {
    let in_line = rest.strip_prefix([' ', '\t']).map(|rest| rest.trim_start_matches([' ', '\t']));
    let argument = match in_line {
        Some(in_line) => in_line.strip_prefix("\\\n").map_or(in_line, str::trim_start),
        None if rest.starts_with(',') => rest[1..].trim_start(),
        None => rest.trim_start_matches('\r').strip_prefix('\n')?.trim_start().strip_prefix("- ")?,
    };
    let is_argument = !argument.trim_start_matches(['"', '\'']).starts_with(['-', '<', '>', '|', '&']);
    is_argument.then_some(argument)
}

/// The body of the here-document that a text starts with.
fn here_document(text: &str) -> Option<Range<usize>> {
    let (head, body) = text.strip_prefix("<<")?.split_once('\n')?;
    let end = head.trim().trim_matches(['-', '"', '\'']);
    let length: usize = body.split_inclusive('\n').take_while(|line| line.trim() != end).map(str::len).sum();
    let start = text.len() - body.len();
    Secrecy::Always.covers(&body[..length]).then_some(start..start + length)
}
