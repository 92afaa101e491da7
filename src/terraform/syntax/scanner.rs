//! A position in HCL text: white space, comments, names, places and errors.

use std::ops::Range;

use crate::source::{ByteSet, Diagnostic, Error, Result, Span, limits};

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
    #[inline]
    pub fn ahead(&self) -> &'a str {
        let rest = self.rest();
        // Mostly the next token is here already, or one space further.
        match rest.as_bytes() {
            [b'\n', ..] if self.line_breaks == LineBreaks::EndItems => rest,
            [b' ', b'0'..=b'~' | b'"', ..] => &rest[1..],
            [..=b' ' | b'#' | b'/', ..] => skip_space(rest, self.line_breaks),
            _ => rest,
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
    #[inline(always)]
    pub fn take(&mut self, token: &str) -> bool {
        let ahead = self.ahead();
        let is_next = ahead.as_bytes().starts_with(token.as_bytes());
        if is_next {
            self.at = self.text.len() - ahead.len() + token.len();
        }
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes `keyword` if it is next, as a whole word.
    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        let ahead = self.ahead();
        ahead.starts_with(keyword) && leading_name(ahead) == keyword && self.take(keyword)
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
            _ if self.text.lines().any(|line| line.starts_with("<<<<<<< ")) => {
                "the file has git's conflict markers; finish the merge".to_owned()
            }
            Some('"') if problem == "expected an attribute or a block" => {
                "names in a block take no quotes; Terraform 0.11's `tags { … }` is now `tags = { … }`".to_owned()
            }
            Some(odd) if !odd.is_ascii() && !odd.is_alphanumeric() || odd == '\r' => {
                format!("replace the character U+{:04X} with a plain space, quote or line end", u32::from(odd))
            }
            _ => "check the quotes and brackets here and on the lines above".to_owned(),
        };
        Diagnostic::error(format!("invalid HCL: {problem}")).at(&self.span(at..at + 1)).help(help).into()
    }
}

/// Skips comments too. One that runs to the end of its line leaves the line break.
fn skip_space(text: &str, line_breaks: LineBreaks) -> &str {
    let mut rest = text.as_bytes();
    loop {
        // Aligned `=` signs leave long runs of spaces.
        while let Some(after) = rest.strip_prefix(b"    ") {
            rest = after;
        }
        while let [b' ' | b'\t', after @ ..] = rest {
            rest = after;
        }
        let length = match rest {
            [b'\r', b'\n', ..] => 1,
            [b'\n', ..] if line_breaks == LineBreaks::Ignored => 1,
            [b'#', ..] | [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', inside @ ..] if let Some(length) = memchr::memmem::find(inside, b"*/") => length + 4,
            _ => return &text[text.len() - rest.len()..],
        };
        rest = &rest[length..];
    }
}

/// The name that `text` starts with; empty if there is none.
pub fn leading_name(text: &str) -> &str {
    const ASCII_NAME: ByteSet = ByteSet::ALPHANUMERIC.with(b"_-");
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return "";
    }
    let rest = &text[ASCII_NAME.leading(text)..];
    let rest = rest.trim_start_matches(|next| next == '-' || unicode_ident::is_xid_continue(next));
    &text[..text.len() - rest.len()]
}
