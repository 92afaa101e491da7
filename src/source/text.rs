//! Text that remembers where each stretch of it was written, through templates, quoting and variables.

use std::ops::{Deref, Range};

use super::Span;

/// A source-mapped text whose runs each carry a `T`, such as whether they are sensitive.
#[derive(Clone, Debug, Default)]
pub struct Mapped<T> {
    string: String,
    runs: Vec<Stretch<T>>,
}

/// A source-mapped text that carries nothing but places.
pub type Text = Mapped<()>;

/// A stretch that came from one place. It ends where the next begins.
#[derive(Clone, Debug)]
pub struct Stretch<T> {
    start: usize,
    pub span: Option<Span>,
    /// It is byte for byte what `span` holds, and not decoded or computed from that.
    verbatim: bool,
    pub tag: T,
}

impl<T> Stretch<T> {
    /// Where `stretch`, a range of the whole text inside this run, was written.
    pub fn place_of(&self, stretch: Range<usize>) -> Option<Span> {
        let inside = stretch.start - self.start..stretch.end.saturating_sub(self.start);
        self.span.as_ref().map(|span| if self.verbatim { span.slice(inside) } else { span.clone() })
    }
}

impl<T> Deref for Mapped<T> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl<T: Clone + Default> Mapped<T> {
    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// About how many bytes a copy takes. Text that is pieced together weighs far more than its length.
    pub fn footprint(&self) -> usize {
        self.len() + self.runs.len() * size_of::<Stretch<T>>()
    }

    /// Gives back the room that was kept for more text.
    pub fn shrink_to_fit(&mut self) {
        self.string.shrink_to_fit();
        self.runs.shrink_to_fit();
    }

    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, &Stretch<T>)> {
        self.stretches(0..self.len())
    }

    /// The runs that `range` touches, each with its share of the range.
    pub fn stretches(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Stretch<T>)> {
        let runs = &self.runs[self.runs.partition_point(|run| run.start <= range.start).saturating_sub(1)..];
        let ends = runs.iter().skip(1).map(|run| run.start).chain([self.len()]);
        let touched = runs.iter().zip(ends).take_while(move |(run, _)| run.start < range.end);
        touched.map(move |(run, end)| (run.start.max(range.start)..end.min(range.end), run))
    }

    /// Adds a run that was written at `span`, or computed from what is there.
    pub fn push_run(&mut self, string: &str, span: Option<Span>, tag: T) {
        if !string.is_empty() {
            let verbatim = span.as_ref().is_some_and(|span| span.text() == string);
            self.runs.push(Stretch { start: self.len(), span, verbatim, tag });
            self.string.push_str(string);
        }
    }

    /// Copies part of another text, with its places and tags.
    pub fn push_slice(&mut self, other: &Self, range: Range<usize>) {
        for (stretch, run) in other.stretches(range) {
            if let Some(string) = other.get(stretch.clone()).filter(|string| !string.is_empty()) {
                self.runs.push(Stretch {
                    start: self.len(),
                    span: run.place_of(stretch),
                    tag: run.tag.clone(),
                    ..*run
                });
                self.string.push_str(string);
            }
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut text = Self::default();
        text.push_slice(self, range);
        text
    }

    /// Cuts the text at `offset`, and gives what came after.
    pub fn split_off(&mut self, offset: usize) -> Self {
        let rest = self.slice(offset..self.len());
        self.string.truncate(self.len() - rest.len());
        self.runs.truncate(self.runs.partition_point(|run| run.start < self.string.len()));
        rest
    }

    /// The tags of the runs that start at `offset` or later.
    pub fn tags_from(&mut self, offset: usize) -> impl Iterator<Item = &mut T> {
        self.runs.iter_mut().rev().take_while(move |run| run.start >= offset).map(|run| &mut run.tag)
    }
}

impl From<&Span> for Text {
    fn from(span: &Span) -> Self {
        Self::derived(span.text(), Some(span.clone()))
    }
}

/// Text that is written nowhere.
impl From<&str> for Text {
    fn from(string: &str) -> Self {
        Self::derived(string, None)
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.string == other.string
    }
}

impl Text {
    /// Text that was computed from what `span` holds.
    pub fn derived(string: &str, span: Option<Span>) -> Self {
        let mut text = Self::default();
        text.push_run(string, span, ());
        text
    }

    /// The one place that holds all of this text, byte for byte.
    pub fn verbatim(&self) -> Option<&Span> {
        let only = self.runs.first().filter(|run| run.verbatim && self.runs.len() == 1)?;
        only.span.as_ref().filter(|span| span.range().len() == self.len())
    }

    pub fn push_str(&mut self, string: &str) {
        self.push_run(string, None, ());
    }

    pub fn push(&mut self, other: &Text) {
        self.push_slice(other, 0..other.len());
    }

    /// The slice that `part` covers, where `part` was borrowed from this text by a `str` method.
    pub fn part(&self, part: &str) -> Text {
        match part.as_ptr().addr().checked_sub(self.as_ptr().addr()) {
            Some(start) if start + part.len() <= self.len() => self.slice(start..start + part.len()),
            _ => part.into(),
        }
    }

    pub fn join<'a>(texts: impl IntoIterator<Item = &'a Text>, separator: &str) -> Text {
        let mut joined = Self::default();
        for (index, text) in texts.into_iter().enumerate() {
            joined.push_str(if index == 0 { "" } else { separator });
            joined.push(text);
        }
        joined
    }

    /// Replaces each `needle`, and keeps the places of the rest.
    pub fn replacing(&self, needle: &str, replacement: &Text) -> Text {
        let mut replaced = Self::default();
        let mut from = 0;
        for (at, _) in self.match_indices(needle) {
            replaced.push_slice(self, from..at);
            replaced.push(replacement);
            from = at + needle.len();
        }
        replaced.push_slice(self, from..self.len());
        replaced
    }

    pub fn place(&self) -> Option<Span> {
        self.place_of(0..self.len())
    }

    /// Where `range` starts, and as much of it as was written there.
    pub fn place_of(&self, range: Range<usize>) -> Option<Span> {
        // Quotes, indentation and a template's `${...}` make the source longer than the text.
        let longest = range.len() * 2 + 120;
        self.stretches(range).filter_map(|(stretch, run)| run.place_of(stretch)).reduce(|so_far, next| {
            let joined = so_far.range().start..next.range().end;
            let continues = next.range().start >= so_far.range().end && joined.len() <= longest;
            if continues && next.source() == so_far.source() { so_far.source().span(joined) } else { so_far }
        })
    }
}
