//! Shell patterns and POSIX regular expressions, as the `regex` crate's.

use std::iter::Peekable;
use std::str::Chars;

use regex::{Regex, RegexBuilder};

use super::limits::ScriptBudget;
use crate::userdata::{Hole, Knowledge, Text};

/// What compiling a pattern counts for, against the limit on text.
const COMPILING_COST: usize = 8 << 10;

/// All that matching and editing text needs of the shell.
pub struct TextEditor<'a> {
    pub budget: &'a mut ScriptBudget,
    pub knowledge: &'a dyn Knowledge,
}

impl TextEditor<'_> {
    fn is_open(&self, text: &str) -> bool {
        Hole::is_in(text) || self.knowledge.is_symbolic(text)
    }

    fn compile(&mut self, source: &str) -> Option<Regex> {
        if !self.budget.spend(COMPILING_COST + 64 * source.len()) {
            return None;
        }
        RegexBuilder::new(source).size_limit(1 << 20).build().ok()
    }

    /// A basic or `extended` regular expression. `None` for what is not followed, such as a back-reference.
    pub(super) fn regex(&mut self, pattern: &str, extended: bool, any_case: bool) -> Option<Regex> {
        let mut source = String::from(if any_case { "(?i)" } else { "" });
        let (mut chars, start) = (pattern.chars().peekable(), source.len());
        while let Some(c) = chars.next() {
            let is_first = source.len() == start || source.ends_with(['(', '|']);
            match c {
                '[' => source += &bracket(&mut chars, false)?,
                '\\' => match chars.next()? {
                    c @ ('(' | ')' | '{' | '}' | '|' | '+' | '?') if !extended => source.push(c),
                    '<' | '>' => source += r"\b",
                    c @ ('s' | 'S' | 'w' | 'W' | 'b' | 'n' | 't' | 'r') => source += &format!("\\{c}"),
                    c if c.is_alphanumeric() => return None,
                    c => source += &literal(c),
                },
                '(' | ')' | '{' | '}' | '|' | '+' | '?' if !extended => source += &literal(c),
                '*' if is_first => source += &literal(c),
                '^' if !extended && !is_first => source += &literal(c),
                '$' if !extended && chars.peek().is_some_and(|next| *next != '\\') => source += &literal(c),
                c => source.push(c),
            }
        }
        self.compile(&source)
    }

    /// `None` if that cannot be decided.
    pub(super) fn matches(&mut self, pattern: &str, text: &str) -> Option<bool> {
        let is_plain = !pattern.contains(['*', '?', '[', '(']);
        if pattern == "*" || (is_plain && unescaped(pattern) == text) {
            return Some(true);
        } else if self.is_open(pattern) || self.is_open(text) {
            return None;
        } else if is_plain {
            return Some(false);
        }
        Some(self.compile(&format!("(?s)^{}$", wildcards(pattern, ".*")?))?.is_match(text))
    }

    /// A matcher of paths, in which `*` stays inside one folder.
    pub(super) fn path_pattern(&mut self, pattern: &str) -> Option<Regex> {
        self.compile(&format!("^{}$", wildcards(pattern, "[^/]*")?))
    }

    /// `${value#pattern}` and its kin.
    pub(super) fn trimmed(&mut self, value: &Text, pattern: &str, at_start: bool, longest: bool) -> Option<Text> {
        if self.is_open(pattern) {
            return None;
        }
        let body = wildcards(pattern, if longest { ".*" } else { ".*?" })?;
        let source = match (at_start, longest) {
            (true, _) => format!("(?s)^({body})"),
            (false, true) => format!("(?s)({body})$"),
            (false, false) => format!("(?s)^.*({body})$"),
        };
        let found = self.compile(&source)?.captures(value).and_then(|captures| captures.get(1));
        let kept = found.map_or(value.as_str(), |it| if at_start { &value[it.end()..] } else { &value[..it.start()] });
        // What is not known yet may be kept, if the pattern cannot have reached into it.
        let mut words = value.split([':', '/', '.']);
        let edge = if at_start { words.next() } else { words.next_back() }.unwrap_or_default();
        let is_exact = match found {
            Some(found) => !self.is_open(found.as_str()) && self.is_open(kept) && !(longest && pattern.contains('*')),
            None => !pattern.contains('*') && !self.is_open(edge) && pattern.len() <= edge.len() + 1,
        };
        (is_exact || !self.is_open(value)).then(|| value.part(kept))
    }

    /// `${value/pattern/with}`
    pub(super) fn replaced(&mut self, value: &Text, pattern: &str, with: &Text, all: bool) -> Option<Text> {
        // Bash releases differ on `&`.
        if self.is_open(value) || self.is_open(pattern) || with.contains('&') {
            return None;
        }
        let regex = self.compile(&format!("(?s){}", wildcards(pattern, ".*")?))?;
        let (mut result, mut done) = (Text::default(), 0);
        for found in regex.find_iter(value).filter(|it| !it.is_empty()).take(if all { usize::MAX } else { 1 }) {
            if !self.budget.spend(with.footprint()) {
                return None;
            }
            result.push_slice(value, done..found.start());
            result.push(with);
            done = found.end();
        }
        result.push_slice(value, done..value.len());
        Some(result)
    }
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

pub(super) fn unescaped(pattern: &str) -> String {
    let mut chars = pattern.chars();
    std::iter::from_fn(|| chars.next().map(|c| if c == '\\' { chars.next().unwrap_or(c) } else { c })).collect()
}

/// A shell pattern as a regular expression, with `star` for each `*`.
fn wildcards(pattern: &str, star: &str) -> Option<String> {
    let (mut source, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        source += &match c {
            '*' => star.to_owned(),
            '?' => ".".to_owned(),
            '[' => bracket(&mut chars, true)?,
            // An extended pattern, such as `@(a|b)`.
            '(' => return None,
            '\\' => literal(chars.next()?),
            c => literal(c),
        };
    }
    Some(source)
}

/// The class whose `[` has just been read.
fn bracket(chars: &mut Peekable<Chars<'_>>, is_shell: bool) -> Option<String> {
    let is_negated = chars.next_if(|c| *c == '^' || (is_shell && *c == '!')).is_some();
    let mut class = String::new();
    loop {
        match chars.next()? {
            ']' if !class.is_empty() => return Some(format!("[{}{class}]", if is_negated { "^" } else { "" })),
            '[' if chars.peek() == Some(&':') => {
                class += &format!("[{}]", chars.by_ref().take_while(|c| *c != ']').collect::<String>())
            }
            '-' if !class.is_empty() && chars.peek() != Some(&']') => class.push('-'),
            '\\' if is_shell => class += &literal(chars.next()?),
            '\\' if let Some(c) = chars.next_if(|c| matches!(c, 't' | 'n')) => class += &format!("\\{c}"),
            c => class += &literal(c),
        }
    }
}
