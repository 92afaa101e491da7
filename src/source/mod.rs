//! Text files, and places in them.

mod byte_set;
mod diagnostic;
pub mod encoding;
pub mod limits;
mod text;

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use byte_set::{ByteSet, all_bytes};
pub use diagnostic::{Diagnostic, Error, Label, Level, Result};
pub use text::{Mapped, Stretch, Text};

/// What a source's path is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The root of the tree that it was read from.
    Tree,
    /// The working directory: the path is as the user would type it.
    WorkingDirectory,
}

/// A named text. Clones share it.
#[derive(Clone)]
pub struct Source(Arc<SourceFile>);

struct SourceFile {
    base: Base,
    path: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Takes `text` exactly as it is.
    pub fn new(base: Base, path: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Arc::new(SourceFile { base, path: path.into(), text: text.into(), line_starts: OnceLock::new() }))
    }

    /// Takes a file as people save it: see [`encoding::decode`]. CRLF becomes LF.
    pub fn decode(base: Base, path: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let path = path.into();
        let Some(text) = encoding::decode(bytes) else {
            let text = encoding::decode_lossy(bytes);
            let line = 1 + text.lines().take_while(|line| !line.contains(['\0', char::REPLACEMENT_CHARACTER])).count();
            let problem = Diagnostic::error(format!("{path}:{line}: this is not UTF-8 text, or UTF-16 with a BOM"));
            return Err(problem.help("save the file as UTF-8").into());
        };
        let has_returns = memchr::memchr(b'\r', text.as_bytes()).is_some();
        Ok(Self::new(base, path, if has_returns { text.replace("\r\n", "\n") } else { text.into_owned() }))
    }

    /// Reads and decodes a file that the user named.
    pub fn read(path: &Path) -> Result<Self> {
        Self::decode(Base::WorkingDirectory, path.display().to_string(), &limits::read_file(path)?)
    }

    pub fn base(&self) -> Base {
        self.0.base
    }

    pub fn path(&self) -> &str {
        &self.0.path
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The place of a byte range, which is cut to the text and widened to whole characters.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.text().floor_char_boundary(range.start);
        let end = self.text().ceil_char_boundary(range.end.max(start).min(self.text().len()));
        Span { source: self.clone(), start, end }
    }

    pub fn whole(&self) -> Span {
        self.span(0..self.text().len())
    }

    /// The line, counted from 1, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// Where the line with this number stands, without its line end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start_of = |index| self.line_starts().get(index).copied();
        let end = start_of(number).map_or(self.text().len(), |next| next.saturating_sub(1));
        start_of(number.saturating_sub(1)).unwrap_or(end)..end
    }

    fn line_starts(&self) -> &[usize] {
        self.0.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text().as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.path() == other.path() && self.text() == other.text())
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path())
    }
}

/// A stretch of a [`Source`]. It displays as `path:line`.
#[derive(Clone, PartialEq, Eq)]
pub struct Span {
    source: Source,
    start: usize,
    end: usize,
}

impl Span {
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn text(&self) -> &str {
        self.source.text().get(self.range()).unwrap_or_default()
    }

    pub fn line(&self) -> usize {
        self.source.line_of(self.start)
    }

    /// The column, in characters and counted from 1.
    pub fn column(&self) -> usize {
        let before = self.source.text().get(..self.start).unwrap_or_default();
        1 + before.chars().rev().take_while(|&c| c != '\n').count()
    }

    /// A part of this span, by offsets from its start.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Span {
        let inside = |offset: usize| self.start.saturating_add(offset).min(self.end);
        self.source.span(inside(range.start)..inside(range.end))
    }

    /// Where `needle` first stands in this span, or the whole span if it does not.
    pub fn narrow(&self, needle: &str) -> Span {
        match self.text().find(needle) {
            Some(at) if !needle.is_empty() => self.slice(at..at + needle.len()),
            _ => self.clone(),
        }
    }

    /// The span as far as the end of its first line, which is enough to point at a block.
    pub fn first_line(&self) -> Span {
        self.slice(0..self.text().lines().next().unwrap_or_default().trim_end().len())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.path(), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.column())?;
        if f.alternate() { write!(f, "+{}", self.range().len()) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_read_alike_however_they_were_saved() {
        let wide = |order: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
        for bytes in [
            "a: é\nb\n".as_bytes().to_vec(),
            "\u{feff}a: é\r\nb\r\n".as_bytes().to_vec(),
            wide(u16::to_le_bytes, "\u{feff}a: é\r\nb\r\n"),
            wide(u16::to_be_bytes, "\u{feff}a: é\nb\n"),
        ] {
            assert_eq!(Source::decode(Base::Tree, "f", &bytes).unwrap().text(), "a: é\nb\n");
        }
    }

    #[test]
    fn another_encoding_is_refused_at_its_line() {
        let error = Source::decode(Base::Tree, "f", b"a\ncaf\xe9\n").unwrap_err();
        assert!(error.to_string().contains("f:2"), "{error}");
    }

    #[test]
    fn spans_stay_inside_the_text_and_on_whole_characters() {
        let source = Source::new(Base::Tree, "f", "a\nxéy");
        let span = source.span(4..99);
        assert_eq!((span.text(), span.line(), span.column()), ("éy", 2, 2));
    }
}
