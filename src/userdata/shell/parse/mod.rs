//! Parses a POSIX or Bash script. This file holds the cursor that the other parts move.

mod commands;
mod compound;
mod redirects;
pub mod syntax;
mod words;

use std::ops::Range;

use redirects::PendingHereDocument;
use syntax::{CommandList, Word};

/// How deep commands and expansions may nest. Real scripts stay under ten.
const MAX_NESTING: usize = 40;

/// Like a shell, the parser keeps the commands that come before a syntax error.
#[derive(Debug)]
pub struct ParsedScript {
    pub list: CommandList,
    pub here_documents: Vec<Word>,
    pub errors: Vec<SyntaxError>,
    /// The line that was meant to end a here-document, but has blanks around its word.
    pub missed_end: Option<Range<usize>>,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub at: usize,
    pub message: String,
}

type Parse<T> = Result<T, SyntaxError>;

/// With `is_lenient`, a here-document ends at its word even if blanks are around that.
pub fn parse(text: &str, is_lenient: bool) -> ParsedScript {
    let mut parser = Parser { text, is_lenient, ..Parser::default() };
    let mut list = Vec::new();
    let error = parser.list_into(&mut list).and_then(|()| parser.expect_end()).err();
    parser.errors.extend(error);
    ParsedScript { list, here_documents: parser.here_documents, errors: parser.errors, missed_end: parser.missed_end }
}

#[derive(Default)]
struct Parser<'a> {
    /// The script, cut short while a backquoted command or a here-document is read.
    text: &'a str,
    at: usize,
    depth: usize,
    /// What the innermost loop holds so far.
    seen: Seen,
    errors: Vec<SyntaxError>,
    pending: Vec<PendingHereDocument>,
    is_lenient: bool,
    missed_end: Option<Range<usize>>,
    here_documents: Vec<Word>,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    breaks: bool,
    /// A `return` or an `exit`.
    ends: bool,
    shifts: bool,
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count()
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parse<T> {
        Err(SyntaxError { at: self.at, message: message.into() })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= MAX_NESTING {
            return self.fail(format!("it nests more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads a function or a subshell, whose jumps leave no loop around it.
    fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.seen;
        let result = read(self);
        self.seen = outer;
        result
    }

    /// Reads `range` as if the script ended there. An error is kept, and does not end the script around it.
    fn within<T>(&mut self, range: Range<usize>, read: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let (text, at) = (self.text, self.at);
        (self.text, self.at) = (text.get(..range.end).unwrap_or_default(), range.start);
        let result = self.nested(read);
        (self.text, self.at) = (text, at);
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// The text up to the next blank or operator, which is how keywords are told.
    fn token(&self) -> &'a str {
        let rest = self.rest();
        rest.get(..rest.bytes().position(ends_word).unwrap_or(rest.len())).unwrap_or_default()
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.token() == word && self.eat(word)
    }

    fn expect_keyword(&mut self, word: &str) -> Parse<()> {
        self.skip_lines()?;
        if self.keyword(word) { Ok(()) } else { self.fail(format!("`{word}` is missing")) }
    }

    fn expect(&mut self, token: &str) -> Parse<()> {
        if self.eat(token) { Ok(()) } else { self.fail(format!("`{token}` is missing")) }
    }

    fn expect_end(&self) -> Parse<()> {
        match self.rest().split_whitespace().next() {
            Some(_) => self.fail("this closes nothing"),
            None => Ok(()),
        }
    }

    /// Skips spaces, line continuations and a comment, but not the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'#') => self.at += self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            }
        }
    }

    fn skip_lines(&mut self) -> Parse<()> {
        self.skip_blanks();
        while self.eat("\n") {
            for pending in std::mem::take(&mut self.pending) {
                self.here_document_body(&pending)?;
            }
            self.skip_blanks();
        }
        Ok(())
    }
}
