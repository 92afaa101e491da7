//! A string with symbols inside, as plain text that YAML, JSON and shell parsers can read.

use std::collections::HashMap;
use std::ops::Range;

use super::text::Builder;
use super::value::SENSITIVE;
use super::{Kind, Symbol, Value};
use crate::source::{Mapped, Span};

/// Text in which each symbol is a word of lower-case letters and digits, such as `tfsymbol0x`.
/// A part that the configuration encodes in base64 is encoded here too, with its words inside.
#[derive(Clone, Debug)]
pub struct Script {
    /// Each run is tagged with whether it is sensitive.
    text: Mapped<bool>,
    words: PlaceholderWords,
    span: Span,
}

#[derive(Clone, Debug)]
pub struct Placeholder {
    pub word: String,
    pub symbol: Symbol,
    /// Where the symbol was written, at its first use.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
struct PlaceholderWords {
    /// How each word starts. It is not in the script's own text.
    stem: String,
    placeholders: Vec<Placeholder>,
    numbers: HashMap<Symbol, usize>,
}

impl PlaceholderWords {
    fn word_for(&mut self, symbol: &Symbol, span: &Span) -> String {
        let next = self.placeholders.len();
        let number = *self.numbers.entry(symbol.clone()).or_insert(next);
        let word = format!("{}{number}x", self.stem);
        if number == next {
            self.placeholders.push(Placeholder { word: word.clone(), symbol: symbol.clone(), span: span.clone() });
        }
        word
    }

    fn write(&mut self, built: &Builder) -> Mapped<bool> {
        let mut text = Mapped::default();
        for (range, run) in built.runs() {
            let written = match (run.tag.hole.as_deref().map(Value::kind), &run.span) {
                (Some(Kind::Symbol(symbol)), Some(span)) => &self.word_for(symbol, span),
                (Some(Kind::String(text)), _) if let Some((encoding, inner)) = text.encoded() => {
                    &encoding.apply(self.write(&Builder::of(inner)).as_bytes())
                }
                (Some(_), _) => "",
                (None, _) => &built[range],
            };
            text.push_run(written, run.span.clone(), run.tag.sensitive);
        }
        text
    }
}

impl Script {
    /// The value as a machine gets it: with its encodings, and with a file's byte-order mark.
    pub fn new(value: &Value) -> Self {
        Self::of(&Builder::of(value), value.span())
    }

    pub(super) fn of(built: &Builder, span: &Span) -> Self {
        Self::of_texts(std::slice::from_ref(built), span).0
    }

    /// Several values, decoded, as one script in which a symbol has the same word throughout, and the range of each.
    pub fn of_all(values: &[&Value]) -> Option<(Self, Vec<Range<usize>>)> {
        let texts: Vec<Builder> = values.iter().map(|value| Builder::of(value.decoded())).collect();
        Some(Self::of_texts(&texts, values.first()?.span()))
    }

    fn of_texts(texts: &[Builder], span: &Span) -> (Self, Vec<Range<usize>>) {
        let stems = (0..).map(|length| format!("tfsymbol{}", "q".repeat((1 << length) - 1)));
        let stem = stems.into_iter().find(|stem| !texts.iter().any(|text| text.contains(stem))).unwrap_or_default();
        let (mut words, mut text, mut ranges) =
            (PlaceholderWords { stem, ..PlaceholderWords::default() }, Mapped::default(), Vec::new());
        for built in texts {
            if !ranges.is_empty() {
                text.push_run("\n", None, false);
            }
            let (start, written) = (text.len(), words.write(built));
            text.push_slice(&written, 0..written.len());
            ranges.push(start..text.len());
        }
        (Self { text, words, span: span.clone() }, ranges)
    }

    /// Every symbol in the script, those in encoded parts too.
    pub fn placeholders(&self) -> &[Placeholder] {
        &self.words.placeholders
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each placeholder in `text`, which may be any text that was cut or decoded from this script.
    pub fn placeholders_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a Placeholder)> {
        // Setting up a search costs more than the search, and most scripts have no placeholder.
        let stems = (!self.words.placeholders.is_empty()).then(|| text.match_indices(self.words.stem.as_str()));
        stems.into_iter().flatten().filter_map(|(start, stem)| {
            let (number, _) = text[start + stem.len()..].split_once('x')?;
            let placeholder = self.words.placeholders.get(number.parse::<usize>().ok()?)?;
            text[start..].starts_with(&placeholder.word).then(|| (start..start + placeholder.word.len(), placeholder))
        })
    }

    /// `text` as a user should see it, with `${aws_lb.api.dns_name}` for each placeholder.
    pub fn spell(&self, text: &str) -> String {
        let (mut spelled, mut done) = (String::new(), 0);
        for (range, placeholder) in self.placeholders_in(text) {
            spelled += &format!("{}${{{}}}", &text[done..range.start], placeholder.symbol);
            done = range.end;
        }
        spelled += &text[done..];
        let secrets = self.text.runs().filter(|(range, run)| run.tag && range.len() > 3);
        secrets.fold(spelled, |text, (range, _)| text.replace(&self.text[range], SENSITIVE))
    }

    /// Where a stretch of the text was written: a template's line, or the place of an interpolated
    /// value. A stretch that came from several places gives the first.
    pub fn span(&self, range: Range<usize>) -> Span {
        let mut places = (self.text.stretches(range.start..range.end.max(range.start + 1)))
            .filter_map(|(part, run)| Some(run.place_of(part.clone())?.narrow(self.text.get(part)?)));
        let Some(first) = places.next() else { return self.span.clone() };
        let on_the_same_line = |next: &Span| {
            next.source() == first.source() && next.range().end > first.range().end && next.line() == first.line()
        };
        let end = places.filter(on_the_same_line).last().map_or(first.range().end, |last| last.range().end);
        first.source().span(first.range().start..end)
    }

    /// `text`, which was cut from this script, as a string with its symbols back inside.
    pub fn restore(&self, text: &str, span: &Span) -> Value {
        let (mut restored, mut done) = (Builder::default(), 0);
        for (range, placeholder) in self.placeholders_in(text) {
            restored.push_str(&text[done..range.start], span);
            restored.push(&Value::symbol(placeholder.symbol.clone(), &placeholder.span));
            done = range.end;
        }
        restored.push_str(&text[done..], span);
        restored.finish(span)
    }

    pub fn is_sensitive(&self, range: Range<usize>) -> bool {
        self.text.stretches(range).any(|(_, run)| run.tag)
    }
}
