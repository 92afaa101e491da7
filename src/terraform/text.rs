//! Terraform's strings, which may be files, encodings, or source-mapped text with symbols inside.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use compact_str::CompactString;

use super::collection::{Summary, holds_unknown};
use super::value::{SENSITIVE, best_reason};
use super::{Kind, Unknown, Value};
use crate::gzip;
use crate::source::{Base, Mapped, Source, Span, Stretch};
use crate::tree::{Bytes, TreePath};

pub(super) const BOM: &str = "\u{feff}";

/// Takes the place of a symbol among a string's characters.
pub(super) const HOLE: char = '\u{fffc}';

#[derive(Clone)]
pub struct Text(Arc<StringForm>);

enum StringForm {
    Literal(CompactString),
    Built(Builder, Summary),
    File(Box<LoadedFile>),
    /// The encoding is done only if something reads the characters.
    Encoded(Encoding, Value, OnceLock<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Base64,
    Base64Gzip,
}

impl Encoding {
    /// The name of the function that does it.
    pub fn function(self) -> &'static str {
        match self {
            Self::Base64 => "base64encode",
            Self::Base64Gzip => "base64gzip",
        }
    }

    pub fn apply(self, bytes: &[u8]) -> String {
        match self {
            Self::Base64 => BASE64_STANDARD.encode(bytes),
            Self::Base64Gzip => BASE64_STANDARD.encode(gzip::compress(bytes)),
        }
    }
}

/// A file that `file()` or `filebase64()` read.
pub struct LoadedFile {
    path: TreePath,
    bytes: Bytes,
    source: OnceLock<Source>,
    /// The text with its byte-order mark and CRLF line ends, if it has either.
    as_saved: OnceLock<Option<String>>,
}

impl LoadedFile {
    /// Exactly as they are on disk.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// As [`Source::decode`] reads it, or with replacement characters if it is not text.
    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            Source::decode(Base::Tree, self.path.as_str(), &self.bytes).unwrap_or_else(|_| {
                Source::new(Base::Tree, self.path.as_str(), crate::source::encoding::decode_lossy(&self.bytes))
            })
        })
    }

    /// [`Self::source`] has LF line ends, but Terraform keeps a file's own. The first line decides for all.
    pub(super) fn has_crlf(&self) -> bool {
        memchr::memchr(b'\n', &self.bytes).is_some_and(|at| self.bytes[..at].ends_with(b"\r"))
    }

    /// [`Self::source`] has no byte-order mark, but Terraform keeps it in all but a template.
    fn has_bom(&self) -> bool {
        self.bytes.starts_with(BOM.as_bytes())
    }

    fn text(&self) -> &str {
        let restore = || {
            if !self.has_crlf() && !self.has_bom() {
                return None;
            }
            let mut saved = Builder::default();
            saved.push_file(self);
            Some(saved.as_str().to_owned())
        };
        self.as_saved.get_or_init(restore).as_deref().unwrap_or(self.source().text())
    }
}

impl Text {
    pub(super) fn literal(text: &str) -> Self {
        Self(Arc::new(StringForm::Literal(text.into())))
    }

    pub(super) fn of_file(path: TreePath, bytes: Bytes) -> Self {
        Self(Arc::new(StringForm::File(Box::new(LoadedFile {
            path,
            bytes,
            source: OnceLock::new(),
            as_saved: OnceLock::new(),
        }))))
    }

    pub(super) fn encode(encoding: Encoding, inner: Value) -> Self {
        Self(Arc::new(StringForm::Encoded(encoding, inner, OnceLock::new())))
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        match &*self.0 {
            StringForm::Literal(text) => Some(text),
            StringForm::Built(built, summary) => summary.known.then_some(built.as_str()),
            StringForm::File(file) => Some(file.text()),
            StringForm::Encoded(encoding, inner, done) => {
                let bytes = exact_bytes(inner)?;
                Some(done.get_or_init(|| encoding.apply(&bytes)))
            }
        }
    }

    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn file(&self) -> Option<&LoadedFile> {
        match &*self.0 {
            StringForm::File(file) => Some(file),
            _ => None,
        }
    }

    pub(super) fn encoded(&self) -> Option<(Encoding, &Value)> {
        match &*self.0 {
            StringForm::Encoded(encoding, inner, _) => Some((*encoding, inner)),
            _ => None,
        }
    }

    pub(super) fn summary(&self) -> Summary {
        match &*self.0 {
            StringForm::Literal(text) => Summary { size: text.len(), ..Summary::LEAF },
            StringForm::Built(_, summary) => *summary,
            StringForm::File(file) => Summary { size: file.bytes.len(), ..Summary::LEAF },
            StringForm::Encoded(_, inner, _) => {
                let inner = inner.summary();
                Summary { depth: inner.depth + 1, size: inner.size.saturating_add(inner.size / 3), ..inner }
            }
        }
    }

    pub(super) fn holes(&self) -> impl Iterator<Item = &Value> {
        let (built, inner) = match &*self.0 {
            StringForm::Built(built, _) => (Some(built), None),
            StringForm::Encoded(_, inner, _) => (None, Some(inner)),
            StringForm::Literal(_) | StringForm::File(_) => (None, None),
        };
        built.into_iter().flat_map(Builder::holes).chain(inner)
    }

    pub(super) fn why_unknown(&self) -> Option<Unknown> {
        best_reason(self.holes().filter_map(Value::why_unknown))
    }

    pub(super) fn holds_unknown(&self) -> bool {
        self.holes().any(holds_unknown)
    }

    pub(super) fn unmarked(&self) -> Self {
        match &*self.0 {
            StringForm::Built(built, _) => {
                let mut built = built.clone();
                for tag in built.tags_from(0) {
                    tag.sensitive = false;
                }
                built.into_text()
            }
            StringForm::Encoded(encoding, inner, _) => Self::encode(*encoding, inner.marked(false)),
            StringForm::Literal(_) | StringForm::File(_) => self.clone(),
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

/// What Terraform knows of a run besides its place.
#[derive(Clone, Default)]
pub(super) struct Tag {
    pub sensitive: bool,
    /// A symbol, or an encoded string with symbols inside. The run is then one [`HOLE`].
    pub hole: Option<Box<Value>>,
    /// Whether an encoder wrote it, and so will escape whatever the hole turns out to be.
    pub is_escaped: bool,
}

/// A string being put together or taken apart.
pub(super) type Builder = Mapped<Tag>;

impl Builder {
    /// Any value but null or a collection, as Terraform converts it to a string.
    pub fn of(value: &Value) -> Self {
        let mut builder = Self::default();
        builder.push(value);
        builder
    }

    pub fn push(&mut self, value: &Value) {
        let start = self.len();
        let form = if let Kind::String(text) = value.kind() { Some(&*text.0) } else { None };
        match form {
            Some(StringForm::Built(built, _)) => self.push_slice(built, 0..built.len()),
            Some(StringForm::File(file)) => self.push_file(file),
            _ => {
                let text = value.to_str();
                let tag = Tag {
                    sensitive: value.is_sensitive(),
                    hole: text.is_none().then(|| value.clone().into()),
                    is_escaped: false,
                };
                self.push_run(
                    text.as_deref().unwrap_or(HOLE.encode_utf8(&mut [0; 4])),
                    Some(value.span().clone()),
                    tag,
                );
            }
        }
        for tag in self.tags_from(start) {
            tag.sensitive |= value.is_marked();
        }
    }

    fn push_file(&mut self, file: &LoadedFile) {
        let source = file.source();
        if file.has_bom() {
            self.push_str(BOM, &source.span(source.line(1)));
        }
        if !file.has_crlf() {
            return self.push_str(source.text(), &source.whole());
        }
        // Line by line, so that each keeps its place.
        for (number, line) in (1..).zip(source.text().split('\n')) {
            let place = source.span(source.line(number));
            self.push_str(if number > 1 { "\r\n" } else { "" }, &place);
            self.push_str(line, &place);
        }
    }

    pub fn push_str(&mut self, text: &str, span: &Span) {
        self.push_run(text, Some(span.clone()), Tag::default());
    }

    /// Copies another string, passing each known stretch through `change`.
    pub fn push_changed(&mut self, other: &Self, mut change: impl FnMut(&str) -> String) {
        for (range, run) in other.runs() {
            let text = if run.tag.hole.is_some() { other[range].to_owned() } else { change(&other[range]) };
            self.push_run(&text, run.span.clone(), run.tag.clone());
        }
    }

    fn holes(&self) -> impl Iterator<Item = &Value> {
        self.runs().filter_map(|(_, run)| run.tag.hole.as_deref())
    }

    pub fn finish(self, span: &Span) -> Value {
        if self.len() == HOLE.len_utf8()
            && let Some(only_hole) = self.holes().next()
        {
            return only_hole.clone();
        }
        Value::new(Kind::String(self.into_text()), span)
    }

    fn into_text(mut self) -> Text {
        self.shrink_to_fit();
        let sensitive = self.runs().any(|(_, run)| run.tag.sensitive);
        let own = Summary { size: self.footprint(), sensitive, ..Summary::LEAF };
        let summary = self.holes().map(Value::summary).fold(own, Summary::with);
        Text(Arc::new(StringForm::Built(self, summary)))
    }

    /// The text with `${…}` for each symbol, sensitive parts included.
    pub fn spelling(&self) -> String {
        self.spell(false)
    }

    fn spell(&self, hide: bool) -> String {
        let spell = |(range, run): (Range<usize>, &Stretch<Tag>)| match run.tag.hole.as_deref().map(Value::kind) {
            _ if hide && run.tag.sensitive => SENSITIVE.to_owned(),
            Some(Kind::Symbol(symbol)) => format!("${{{symbol}}}"),
            Some(Kind::String(text)) => {
                text.encoded().map(|(_, inner)| format!("base64({})", Self::of(inner).spell(hide))).unwrap_or_default()
            }
            _ => self[range].to_owned(),
        };
        self.runs().map(spell).collect()
    }
}

impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(true))
    }
}
