//! A position in HCL text: white space, comments, names, places and errors.

use std::ops::Range;

use crate::source::{Diagnostic, Error, Result, Span, limits};

/// What a line break means, which the nearest enclosing bracket decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineBreaks {
    /// In a block or an object, it ends an item.
    EndItems,
    /// In parentheses, lists, `for` expressions and `${…}`, it is white space.
    Ignored,
}

pub struct Scanner<'a> {
    pub text: &'a str,
    /// The end of the last token that was taken.
    pub at: usize,
    pub line_breaks: LineBreaks,
    /// The longest chain of operators inside the expression that is being read.
    pub longest_chain: usize,
    place: &'a Span,
    /// Whether `text` is exactly what stands at `place`, and not a string with its escapes undone.
    verbatim: bool,
    depth: usize,
    values: usize,
}

impl<'a> Scanner<'a> {
    /// `text` was written at `place`.
    pub fn new(text: &'a str, place: &'a Span, line_breaks: LineBreaks) -> Self {
        let verbatim = text.len() == place.range().len();
        Self { text, at: 0, line_breaks, longest_chain: 0, place, verbatim, depth: 0, values: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The text from the next token on.
    pub fn ahead(&self) -> &'a str {
        match self.rest() {
            // Mostly the next token is here already.
            rest if !matches!(rest.as_bytes(), [..=b' ' | b'#' | b'/', ..]) => rest,
            rest => skip_space(rest, self.line_breaks),
        }
    }

    /// Moves to the next token, and gives its offset.
    pub fn start(&mut self) -> usize {
        self.at = self.text.len() - self.ahead().len();
        self.at
    }

    pub fn skip_blank_lines(&mut self) {
        self.at = self.text.len() - skip_space(self.rest(), LineBreaks::Ignored).len();
    }

    /// Takes `token` if it is next.
    pub fn take(&mut self, token: &str) -> bool {
        let after = self.ahead().strip_prefix(token);
        self.at = after.map_or(self.at, |after| self.text.len() - after.len());
        after.is_some()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes `keyword` if it is next, as a whole word.
    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        leading_name(self.ahead()) == keyword && self.take(keyword)
    }

    /// Takes a name. `what` is for the error if there is none.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        self.count_value()?;
        self.start();
        let name = leading_name(self.rest());
        self.at += name.len();
        if name.is_empty() { Err(self.expected(what)) } else { Ok(name) }
    }

    /// Reads what stands inside a bracket.
    pub fn nested<T>(&mut self, line_breaks: LineBreaks, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.count_value()?;
        if self.depth == limits::NESTING {
            return Err(self.expected(&format!("at most {} nested levels", limits::NESTING)));
        }
        let outer = std::mem::replace(&mut self.line_breaks, line_breaks);
        self.depth += 1;
        let result = read(self);
        (self.depth, self.line_breaks) = (self.depth - 1, outer);
        result
    }

    /// Counts one name, operand or bracket.
    pub fn count_value(&mut self) -> Result<()> {
        self.values += 1;
        if self.values > limits::VALUES {
            Err(limits::too_many_values(self.place.source().path()).into())
        } else {
            Ok(())
        }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        if self.verbatim { self.place.slice(range) } else { self.place.clone() }
    }

    pub fn since(&self, start: usize) -> Span {
        self.span(start..self.at)
    }

    /// An error at the next token.
    pub fn expected(&self, what: &str) -> Error {
        self.refuse(self.text.len() - self.ahead().len(), &format!("expected {what}"))
    }

    /// `problem` must not quote the text, which may be a secret.
    pub fn refuse(&self, at: usize, problem: &str) -> Error {
        let help = match self.text[at..].chars().next() {
            Some(odd) if !odd.is_ascii() && !odd.is_alphanumeric() || odd == '\r' => {
                format!("replace the character U+{:04X} with a plain space, quote or line end", u32::from(odd))
            }
            _ => "check the quotes and brackets here and on the lines above".to_owned(),
        };
        Diagnostic::error(format!("invalid HCL: {problem}")).at(&self.span(at..at + 1)).help(help).into()
    }
}

/// Skips comments too. One that runs to the end of its line leaves the line break.
fn skip_space(mut text: &str, line_breaks: LineBreaks) -> &str {
    loop {
        let length = match text.as_bytes() {
            [b' ' | b'\t', ..] => text.bytes().position(|byte| byte != b' ' && byte != b'\t').unwrap_or(text.len()),
            [b'\r', b'\n', ..] => 1,
            [b'\n', ..] if line_breaks == LineBreaks::Ignored => 1,
            [b'#', ..] | [b'/', b'/', ..] => text.find('\n').unwrap_or(text.len()),
            [b'/', b'*', ..] if let Some(length) = text[2..].find("*/") => length + 4,
            _ => return text,
        };
        text = &text[length..];
    }
}

/// The name that `text` starts with; empty if there is none.
pub fn leading_name(text: &str) -> &str {
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return "";
    }
    &text[..text.find(|next| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len())]
}
