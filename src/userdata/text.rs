//! Text that remembers where each stretch of it was written, through templates, quoting and variables.

use std::ops::{Deref, Range};

use crate::document::{self, Node, Value};
use crate::source::diagnostic::Result;
use crate::source::{Base, Source, Span};

#[derive(Clone, Debug, Default)]
pub struct Text {
    string: String,
    /// In order. Each reaches to the next.
    marks: Vec<Mark>,
}

#[derive(Clone, Debug)]
struct Mark {
    at: usize,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Nowhere,
    /// Byte for byte what the span holds.
    Copied(Span),
    /// Decoded or computed from what the span holds.
    Derived(Span),
}

impl From<&Span> for Text {
    fn from(span: &Span) -> Self {
        let mut text = Self::default();
        text.push_from(span.text(), Origin::Copied(span.clone()));
        text
    }
}

/// Text that is written nowhere.
impl From<&str> for Text {
    fn from(string: &str) -> Self {
        Self::derived(string, None)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.string == other.string
    }
}

impl Text {
    /// Text of which every stretch points at the whole of `span`.
    pub fn derived(string: &str, span: Option<Span>) -> Self {
        let mut text = Self::default();
        text.push_from(string, span.map_or(Origin::Nowhere, Origin::Derived));
        text
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// About how many bytes a copy takes. Text that is pieced together weighs far more than its length.
    pub fn footprint(&self) -> usize {
        self.len() + self.marks.len() * size_of::<Mark>()
    }

    fn push_from(&mut self, string: &str, origin: Origin) {
        if !string.is_empty() {
            self.marks.push(Mark { at: self.string.len(), origin });
            self.string.push_str(string);
        }
    }

    pub fn push_str(&mut self, string: &str) {
        self.push_from(string, Origin::Nowhere);
    }

    pub fn push(&mut self, other: &Text) {
        self.push_slice(other, 0..other.len());
    }

    pub fn push_slice(&mut self, other: &Text, range: Range<usize>) {
        for (stretch, origin) in other.stretches(range) {
            self.push_from(other.get(stretch).unwrap_or_default(), origin);
        }
    }

    /// The stretches that make up `range`, each with its own origin.
    fn stretches(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let first = self.marks.partition_point(|mark| mark.at <= range.start).saturating_sub(1);
        let (from, to) = (range.start, range.end);
        self.marks.iter().enumerate().skip(first).take_while(move |(_, mark)| mark.at < to).map(move |(index, mark)| {
            let next = self.marks.get(index + 1).map_or(self.len(), |next| next.at);
            let stretch = mark.at.max(from)..next.min(to);
            let origin = match &mark.origin {
                Origin::Copied(span) => Origin::Copied(span.slice(stretch.start - mark.at..stretch.end - mark.at)),
                other => other.clone(),
            };
            (stretch, origin)
        })
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let mut text = Self::default();
        text.push_slice(self, range);
        text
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
        let spans = self.stretches(range).filter_map(|(_, origin)| match origin {
            Origin::Nowhere => None,
            Origin::Copied(span) | Origin::Derived(span) => Some(span),
        });
        spans.reduce(|so_far, next| {
            let joined = so_far.range().start..next.range().end;
            let continues = next.range().start >= so_far.range().end && joined.len() <= longest;
            if continues && next.source() == so_far.source() { so_far.source().span(joined) } else { so_far }
        })
    }

    /// The YAML documents in this text, with spans in the files that it came from.
    pub fn yaml(&self) -> Result<Vec<Node>> {
        if let [Mark { origin: Origin::Copied(span), .. }] = self.marks.as_slice() {
            return document::documents(span);
        }
        let mut documents = self.detached_yaml()?;
        documents.iter_mut().for_each(|document| self.relocate(document));
        Ok(documents)
    }

    /// The YAML documents in this text, with spans that count from its start, for [`Text::scalar`].
    pub fn detached_yaml(&self) -> Result<Vec<Node>> {
        document::documents(&Source::new(Base::Tree, "user-data", self.as_str()).whole()).map_err(|mut error| {
            error
                .0
                .iter_mut()
                .flat_map(|problem| &mut problem.labels)
                .for_each(|label| self.relocate_span(&mut label.span));
            error
        })
    }

    fn relocate_span(&self, span: &mut Span) {
        if let Some(place) = self.place_of(span.range()).or_else(|| self.place()) {
            *span = place;
        }
    }

    fn relocate(&self, node: &mut Node) {
        self.relocate_span(&mut node.span);
        match &mut node.value {
            Value::Scalar(_) => {}
            Value::List(items) => items.iter_mut().for_each(|item| self.relocate(item)),
            Value::Map(entries) => entries.iter_mut().for_each(|entry| {
                self.relocate_span(&mut entry.key_span);
                self.relocate(&mut entry.node);
            }),
        }
    }

    /// The value of a scalar from [`Text::detached_yaml`], lined up with its spelling so that each line keeps its place.
    pub fn scalar(&self, node: &Node) -> Option<Text> {
        let (mut value, mut at, end) = (node.as_str()?, node.span.range().start, node.span.range().end);
        let mut text = Self::default();
        while let (Some(wanted), Some(spelling)) = (value.chars().next(), self.get(at..end)) {
            let Some(found) = spelling.chars().next() else { break };
            let pairs = value.chars().zip(spelling.chars());
            let mut taken: usize = pairs.take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
            if taken > 0 {
                text.push_slice(self, at..at + taken);
                at += taken;
            } else if wanted.is_ascii_whitespace() {
                // A folded or escaped line break.
                text.push_str(wanted.encode_utf8(&mut [0; 4]));
                at += if spelling.starts_with("\\n") { 2 } else { 0 };
                taken = 1;
            } else {
                at += found.len_utf8();
            }
            value = value.get(taken..).unwrap_or_default();
        }
        text.push(&Self::derived(value, self.place_of(node.span.range())));
        Some(text)
    }
}
