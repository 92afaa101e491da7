//! Strings that remember where each stretch came from, and may have symbols inside.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use compact_str::CompactString;

use super::collection::{Summary, holds_unknown};
use super::value::{HIDDEN, best_reason};
use super::{Kind, Unknown, Value};
use crate::gzip;
use crate::source::{Base, Source, Span};
use crate::tree::{Bytes, TreePath};

/// Takes the place of a symbol among a string's characters.
pub(super) const HOLE: char = '\u{fffc}';

#[derive(Clone)]
pub struct Text(Arc<Form>);

enum Form {
    Literal(CompactString),
    Built(Builder, Summary),
    File(File),
    /// The encoding is done only if something reads the characters.
    Encoded(Encoding, Value, OnceLock<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Base64,
    Base64Gzip,
}

impl Encoding {
    pub fn apply(self, bytes: &[u8]) -> String {
        match self {
            Self::Base64 => BASE64_STANDARD.encode(bytes),
            Self::Base64Gzip => BASE64_STANDARD.encode(gzip::compress(bytes)),
        }
    }
}

/// A file that `file()` or `filebase64()` read.
pub struct File {
    path: TreePath,
    bytes: Bytes,
    source: OnceLock<Source>,
}

impl File {
    /// Exactly as they are on disk.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// As [`Source::decode`] reads it, or with replacement characters if it is not text.
    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            Source::decode(Base::Tree, self.path.as_str(), &self.bytes)
                .unwrap_or_else(|_| Source::new(Base::Tree, self.path.as_str(), String::from_utf8_lossy(&self.bytes)))
        })
    }
}

impl Text {
    pub(super) fn literal(text: &str) -> Self {
        Self(Arc::new(Form::Literal(text.into())))
    }

    pub(super) fn of_file(path: TreePath, bytes: Bytes) -> Self {
        Self(Arc::new(Form::File(File { path, bytes, source: OnceLock::new() })))
    }

    pub(super) fn encode(encoding: Encoding, inner: Value) -> Self {
        Self(Arc::new(Form::Encoded(encoding, inner, OnceLock::new())))
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        match &*self.0 {
            Form::Literal(text) => Some(text),
            Form::Built(built, summary) => summary.known.then_some(built.chars.as_str()),
            Form::File(file) => Some(file.source().text()),
            Form::Encoded(encoding, inner, done) => {
                let bytes = exact_bytes(inner)?;
                Some(done.get_or_init(|| encoding.apply(&bytes)))
            }
        }
    }

    pub(super) fn file(&self) -> Option<&File> {
        match &*self.0 {
            Form::File(file) => Some(file),
            _ => None,
        }
    }

    pub(super) fn encoded(&self) -> Option<(Encoding, &Value)> {
        match &*self.0 {
            Form::Encoded(encoding, inner, _) => Some((*encoding, inner)),
            _ => None,
        }
    }

    pub(super) fn summary(&self) -> Summary {
        match &*self.0 {
            Form::Literal(text) => Summary { size: text.len(), ..Summary::LEAF },
            Form::Built(_, summary) => *summary,
            Form::File(file) => Summary { size: file.bytes.len(), ..Summary::LEAF },
            Form::Encoded(_, inner, _) => {
                let inner = inner.summary();
                Summary { depth: inner.depth + 1, size: inner.size.saturating_add(inner.size / 3), ..inner }
            }
        }
    }

    fn holes(&self) -> impl Iterator<Item = &Value> {
        let (runs, inner) = match &*self.0 {
            Form::Built(built, _) => (built.runs.as_slice(), None),
            Form::Encoded(_, inner, _) => (&[][..], Some(inner)),
            Form::Literal(_) | Form::File(_) => (&[][..], None),
        };
        runs.iter().filter_map(|run| run.hole.as_deref()).chain(inner)
    }

    pub(super) fn why_unknown(&self) -> Option<Unknown> {
        best_reason(self.holes().filter_map(Value::why_unknown))
    }

    pub(super) fn holds_unknown(&self) -> bool {
        self.holes().any(holds_unknown)
    }

    pub(super) fn unmarked(&self) -> Self {
        match &*self.0 {
            Form::Built(built, _) => {
                let runs = built.runs.iter().map(|run| Run { sensitive: false, ..run.clone() }).collect();
                Builder { chars: built.chars.clone(), runs }.into_text()
            }
            Form::Encoded(encoding, inner, _) => Self::encode(*encoding, inner.marked(false)),
            Form::Literal(_) | Form::File(_) => self.clone(),
        }
    }
}

/// What a hash or an encoding of a known value reads: for a file, its line ends as they are on disk.
pub(super) fn exact_bytes(value: &Value) -> Option<Cow<'_, [u8]>> {
    if let Kind::String(text) = value.kind()
        && let Some(file) = text.file()
    {
        return Some(file.bytes().into());
    }
    Some(match value.to_str()? {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}

/// A stretch of a string that came from one place. It ends where the next begins.
#[derive(Clone)]
pub(super) struct Run {
    pub start: usize,
    pub span: Span,
    pub sensitive: bool,
    /// A symbol, or an encoded string with symbols inside. The run is then one [`HOLE`].
    pub hole: Option<Box<Value>>,
}

/// A string being put together or taken apart.
#[derive(Clone, Default)]
pub(super) struct Builder {
    chars: String,
    runs: Vec<Run>,
}

impl Builder {
    /// Any value but null or a collection, as Terraform converts it to a string.
    pub fn of(value: &Value) -> Self {
        let mut builder = Self::default();
        builder.push(value);
        builder
    }

    /// The characters, with a [`HOLE`] for each symbol.
    pub fn chars(&self) -> &str {
        &self.chars
    }

    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, &Run)> {
        self.runs_from(0)
    }

    fn runs_from(&self, offset: usize) -> impl Iterator<Item = (Range<usize>, &Run)> {
        let first = self.runs.partition_point(|run| run.start <= offset).saturating_sub(1);
        let runs = self.runs.get(first..).unwrap_or_default();
        let ends = runs.iter().skip(1).map(|run| run.start).chain([self.chars.len()]);
        runs.iter().zip(ends).map(|(run, end)| (run.start..end, run))
    }

    pub fn push(&mut self, value: &Value) {
        let sensitive = value.is_marked();
        if let Kind::String(text) = value.kind() {
            match &*text.0 {
                Form::Built(built, _) => return self.push_runs(built, 0..built.chars.len(), sensitive),
                Form::File(file) => return self.push_run(file.source().text(), file.source().whole(), sensitive, None),
                Form::Literal(_) | Form::Encoded(..) => {}
            }
        }
        match value.to_str() {
            Some(text) => self.push_run(&text, value.span().clone(), value.is_sensitive(), None),
            None => {
                let hole = Some(Box::new(value.clone()));
                self.push_run(HOLE.encode_utf8(&mut [0; 4]), value.span().clone(), value.is_sensitive(), hole);
            }
        }
    }

    pub fn push_str(&mut self, text: &str, span: &Span) {
        self.push_run(text, span.clone(), false, None);
    }

    /// Copies part of another string, with its places and its symbols.
    pub fn push_part(&mut self, other: &Self, range: Range<usize>) {
        self.push_runs(other, range, false);
    }

    /// Copies another string, passing each known stretch through `change`.
    pub fn push_changed(&mut self, other: &Self, mut change: impl FnMut(&str) -> String) {
        for (range, run) in other.runs() {
            let text = &other.chars[range];
            let text = if run.hole.is_some() { text.to_owned() } else { change(text) };
            self.push_run(&text, run.span.clone(), run.sensitive, run.hole.clone());
        }
    }

    fn push_runs(&mut self, other: &Self, wanted: Range<usize>, sensitive: bool) {
        for (range, run) in other.runs_from(wanted.start).take_while(|(range, _)| range.start < wanted.end) {
            let part = range.start.max(wanted.start)..range.end.min(wanted.end);
            let verbatim = run.span.range().len() == range.len() && run.hole.is_none();
            let inside = part.start - range.start..part.end.saturating_sub(range.start);
            let span = if verbatim { run.span.slice(inside) } else { run.span.clone() };
            self.push_run(
                other.chars.get(part).unwrap_or_default(),
                span,
                sensitive || run.sensitive,
                run.hole.clone(),
            );
        }
    }

    fn push_run(&mut self, text: &str, span: Span, sensitive: bool, hole: Option<Box<Value>>) {
        if !text.is_empty() {
            self.runs.push(Run { start: self.chars.len(), span, sensitive, hole });
            self.chars.push_str(text);
        }
    }

    /// About how many bytes this takes.
    pub fn size(&self) -> usize {
        self.chars.len() + self.runs.len() * size_of::<Run>()
    }

    pub fn part(&self, range: Range<usize>, span: &Span) -> Value {
        let mut part = Self::default();
        part.push_part(self, range);
        part.finish(span)
    }

    pub fn finish(self, span: &Span) -> Value {
        match self.runs.as_slice() {
            [Run { hole: Some(hole), .. }] => (**hole).clone(),
            _ => Value::new(Kind::String(self.into_text()), span),
        }
    }

    fn into_text(self) -> Text {
        let own = Summary { size: self.size(), sensitive: self.runs.iter().any(|run| run.sensitive), ..Summary::LEAF };
        let holes = self.runs.iter().filter_map(|run| run.hole.as_deref());
        let summary = holes.map(Value::summary).fold(own, Summary::with);
        Text(Arc::new(Form::Built(self, summary)))
    }

    /// The text with `${…}` for each symbol, sensitive parts included.
    pub fn spelling(&self) -> String {
        self.spell(false)
    }

    fn spell(&self, hide: bool) -> String {
        let spell = |(range, run): (Range<usize>, &Run)| match run.hole.as_deref().map(Value::kind) {
            _ if hide && run.sensitive => HIDDEN.to_owned(),
            Some(Kind::Symbol(symbol)) => format!("${{{symbol}}}"),
            Some(Kind::String(text)) => {
                text.encoded().map(|(_, inner)| format!("base64({})", Self::of(inner).spell(hide))).unwrap_or_default()
            }
            _ => self.chars[range].to_owned(),
        };
        self.runs().map(spell).collect()
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(true))
    }
}
