//! A string with symbols inside, as plain text that YAML, JSON and shell parsers can read.

use std::collections::HashMap;
use std::ops::Range;

use super::text::Builder;
use super::value::HIDDEN;
use super::{Kind, Symbol, Value};
use crate::source::Span;

/// Text in which each symbol is a word of lower-case letters and digits, such as `tfsymbol0x`.
/// A part that the configuration encodes in base64 is encoded here too, with its words inside.
#[derive(Clone, Debug)]
pub struct Script {
    text: String,
    places: Vec<Place>,
    words: Words,
    span: Span,
}

#[derive(Clone, Debug)]
struct Place {
    range: Range<usize>,
    span: Span,
    sensitive: bool,
}

#[derive(Clone, Debug)]
pub struct Placeholder {
    pub word: String,
    pub symbol: Symbol,
    /// Where the symbol was written, at its first use.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
struct Words {
    /// How each word starts. It is not in the script's own text.
    stem: String,
    placeholders: Vec<Placeholder>,
    numbers: HashMap<Symbol, usize>,
}

impl Words {
    fn word_for(&mut self, symbol: &Symbol, span: &Span) -> String {
        let next = self.placeholders.len();
        let number = *self.numbers.entry(symbol.clone()).or_insert(next);
        let word = format!("{}{number}x", self.stem);
        if number == next {
            self.placeholders.push(Placeholder { word: word.clone(), symbol: symbol.clone(), span: span.clone() });
        }
        word
    }

    fn write(&mut self, built: &Builder) -> (String, Vec<Place>) {
        let (mut text, mut places) = (String::new(), Vec::new());
        for (range, run) in built.runs() {
            let start = text.len();
            match run.hole.as_deref().map(Value::kind) {
                Some(Kind::Symbol(symbol)) => text += &self.word_for(symbol, &run.span),
                Some(Kind::String(encoded)) => {
                    if let Some((encoding, inner)) = encoded.encoded() {
                        text += &encoding.apply(self.write(&Builder::of(inner)).0.as_bytes());
                    }
                }
                Some(_) => {}
                None => text += &built.chars()[range],
            }
            places.push(Place { range: start..text.len(), span: run.span.clone(), sensitive: run.sensitive });
        }
        (text, places)
    }
}

impl Script {
    pub(super) fn new(value: &Value) -> Self {
        let built = Builder::of(value);
        let stems = (0..).map(|length| format!("tfsymbol{}", "q".repeat((1 << length) - 1)));
        let stem = stems.into_iter().find(|stem| !built.chars().contains(stem)).unwrap_or_default();
        let mut words = Words { stem, ..Words::default() };
        let (text, places) = words.write(&built);
        Self { text, places, words, span: value.span().clone() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each placeholder in `text`, which may be any text that was cut or decoded from this script.
    pub fn placeholders_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a Placeholder)> {
        text.match_indices(self.words.stem.as_str()).filter_map(|(start, stem)| {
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
        let secrets = self.places.iter().filter(|place| place.sensitive && place.range.len() > 3);
        secrets.fold(spelled, |text, place| text.replace(&self.text[place.range.clone()], HIDDEN))
    }

    /// Where a stretch of the text was written: a template's line, or the place of an interpolated
    /// value. A stretch that came from several places gives the first.
    pub fn span(&self, range: Range<usize>) -> Span {
        let mut places = self.places_in(range.clone()).map(|place| self.part_of(place, &range));
        let Some(first) = places.next() else { return self.span.clone() };
        let on_the_same_line = |next: &Span| {
            next.source() == first.source() && next.range().end > first.range().end && next.line() == first.line()
        };
        let end = places.filter(on_the_same_line).last().map_or(first.range().end, |last| last.range().end);
        first.source().span(first.range().start..end)
    }

    /// `text`, which was cut from this script, as a string with its symbols back inside.
    pub(super) fn restore(&self, text: &str, span: &Span) -> Value {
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
        self.places_in(range).any(|place| place.sensitive)
    }

    fn places_in(&self, range: Range<usize>) -> impl Iterator<Item = &Place> {
        let first = self.places.partition_point(|place| place.range.end <= range.start);
        self.places[first..].iter().take_while(move |place| place.range.start < range.end.max(range.start + 1))
    }

    fn part_of(&self, place: &Place, wanted: &Range<usize>) -> Span {
        let start = wanted.start.max(place.range.start);
        let part = start..wanted.end.clamp(start, place.range.end);
        if place.span.text() == &self.text[place.range.clone()] {
            place.span.slice(part.start - place.range.start..part.end - place.range.start)
        } else {
            place.span.narrow(self.text.get(part).unwrap_or_default())
        }
    }
}
