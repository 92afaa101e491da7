//! Gives a record's values a place.
//!
//! A plan is one long line with secrets all through it, so no excerpt of it could be shown. Each record is
//! written out as a small block of its own, without its secrets, under a name such as `plan.json#aws_vpc.main`.

use std::fmt::Write;
use std::ops::Range;

use super::data::{Absence, Data};
use crate::source::{Base, Source, Span};
use crate::terraform::collection::{Entry, ListKind, ObjectKind};
use crate::terraform::text::Text;
use crate::terraform::value::SENSITIVE;
use crate::terraform::{AttributeStep, Kind, Reason, Reference, Unknown, Value};

type Resolve<'a> = &'a dyn Fn(&str, &str) -> Option<Reference>;

pub struct View<'a> {
    base: Base,
    path: &'a str,
    subject: String,
    text: String,
    /// Of each value and each entry, in the order that they are written.
    ranges: Vec<Range<usize>>,
    /// Finds an attribute of an instance by their names.
    resolve: Option<Resolve<'a>>,
}

impl<'a> View<'a> {
    pub fn new(base: Base, path: &'a str, subject: &str) -> Self {
        Self { base, path, subject: subject.to_owned(), text: String::new(), ranges: Vec::new(), resolve: None }
    }

    pub fn resolving(self, resolve: Resolve<'a>) -> Self {
        Self { resolve: Some(resolve), ..self }
    }

    /// With `own`, the reference to `data` itself, a hole becomes a reference too. Otherwise it is an unknown.
    pub fn value(mut self, data: &Data, own: Option<&Reference>) -> Value {
        let subject = self.subject.clone();
        self.write_entry(&subject, data, 0);
        self.text.shrink_to_fit();
        let source = Source::new(self.base, format!("{}#{subject}", self.path), std::mem::take(&mut self.text));
        let mut spans = self.ranges.iter().skip(1).map(|range| source.span(range.clone()));
        self.build(data, &subject, own, &mut || spans.next().unwrap_or_else(|| source.whole()))
    }

    /// Notes where the text that `write` adds stands.
    fn placed(&mut self, write: impl FnOnce(&mut Self)) {
        let (index, start) = (self.ranges.len(), self.text.len());
        self.ranges.push(start..start);
        write(self);
        self.ranges[index].end = self.text.len();
    }

    fn write_entry(&mut self, name: &str, data: &Data, depth: usize) {
        self.placed(|view| match data {
            Data::Map(_) => view.write_block(name, data, depth),
            Data::List(blocks) if blocks.iter().any(|it| matches!(it, Data::Map(_))) => view.placed(|view| {
                for (index, block) in blocks.iter().enumerate() {
                    if index > 0 {
                        view.start_line(depth);
                    }
                    view.write_block(name, block, depth);
                }
            }),
            _ => {
                view.text.extend([name, " = "]);
                view.write_value(data, depth);
            }
        });
    }

    fn write_block(&mut self, name: &str, block: &Data, depth: usize) {
        if !matches!(block, Data::Map(_)) {
            return self.write_value(block, depth);
        }
        self.placed(|view| {
            view.text.extend([name, if name.is_empty() { "{" } else { " {" }]);
            for (name, value) in block.entries() {
                view.start_line(depth + 1);
                view.write_entry(name, value, depth + 1);
            }
            view.start_line(depth);
            view.text.push('}');
        });
    }

    fn write_value(&mut self, data: &Data, depth: usize) {
        match data {
            Data::Map(_) => self.write_block("", data, depth),
            Data::List(items) => self.placed(|view| {
                view.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    view.text.push_str(if index > 0 { ", " } else { "" });
                    view.write_value(item, depth);
                }
                view.text.push(']');
            }),
            Data::Text(text) | Data::Encoded(_, text) if text.contains('\n') => {
                self.text.push_str("<<EOT\n");
                self.placed(|view| view.text.push_str(text));
                self.text.push_str(if text.ends_with('\n') { "EOT" } else { "\nEOT" });
            }
            _ => self.placed(|view| {
                let _ = match data {
                    Data::Text(text) | Data::Encoded(_, text) => write!(view.text, "\"{text}\""),
                    Data::Secret(_) => view.text.write_str(SENSITIVE),
                    Data::Open(Absence::Reference { address, attribute }) => write!(view.text, "{address}.{attribute}"),
                    Data::Open(Absence::AfterApply) => view.text.write_str("(known after apply)"),
                    Data::Open(_) => view.text.write_str("(not recorded)"),
                    _ => view.text.write_str(data.spelling().as_deref().unwrap_or("null")),
                };
            }),
        }
    }

    fn start_line(&mut self, depth: usize) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", depth));
    }

    /// `name` is that of the nearest attribute.
    fn build(&self, data: &Data, name: &str, own: Option<&Reference>, next: &mut dyn FnMut() -> Span) -> Value {
        let span = next();
        match data {
            Data::Null => Value::null(&span),
            Data::Bool(flag) => Value::bool(*flag, &span),
            Data::Number(number) => Value::number(*number, &span),
            Data::Text(text) => Value::string(text, &span),
            Data::Encoded(encoding, text) => {
                Value::new(Kind::String(Text::encode(*encoding, Value::string(text, &span))), &span)
            }
            Data::Secret(inner) => match &**inner {
                // A script is read with its encoding taken off, so the mark must be inside.
                Data::Encoded(encoding, text) => {
                    Value::new(Kind::String(Text::encode(*encoding, Value::string(text, &span).marked(true))), &span)
                }
                _ => self.build(inner, name, own, &mut || span.clone()).marked(true),
            },
            Data::List(items) => {
                let own = |index| own.map(|own| own.then(AttributeStep::Index(index)));
                let items = items.iter().enumerate().map(|(at, item)| self.build(item, name, own(at).as_ref(), next));
                Value::list(ListKind::List, items.collect(), &span)
            }
            Data::Map(entries) => {
                let entries = entries.iter().map(|(name, value)| {
                    let (span, own) = (next(), own.map(|own| own.then(AttributeStep::Name(name.into()))));
                    Entry::new(name.as_str(), &span, self.build(value, name, own.as_ref(), next))
                });
                Value::object(ObjectKind::Object, entries.collect(), &span)
            }
            Data::Open(hole) => self.hole(hole, name, own, &span),
        }
    }

    fn hole(&self, hole: &Absence, name: &str, own: Option<&Reference>, span: &Span) -> Value {
        let resolved = match (hole, self.resolve) {
            (Absence::Reference { address, attribute }, Some(resolve)) => resolve(address, attribute),
            _ => None,
        };
        if let Some(reference) = resolved.or(own.cloned()) {
            return Value::reference(reference, span);
        }
        let problem = match hole {
            Absence::AfterApply | Absence::Reference { .. } => {
                "is known only after apply, so the plan does not hold it"
            }
            Absence::Hashed => "is stored only as a hash",
            Absence::OlderVersion => "names an older version of its launch template, and only the latest is recorded",
            Absence::Unreadable => "cannot be read from the file",
        };
        let attribute = if name == self.subject { name.to_owned() } else { format!("{}.{name}", self.subject) };
        Value::unknown(Unknown::new(Reason::Unrecorded { attribute, problem }, span), span)
    }
}
