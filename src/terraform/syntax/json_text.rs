//! JSON text as nodes with places. Unlike YAML, it may repeat a key, as Terraform's notation allows.

use crate::document::{Entry, Node, Scalar, Value};
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Error, Result};
use crate::source::limits;

pub fn parse(source: &Source) -> Result<Node> {
    serde_json::from_str::<serde::de::IgnoredAny>(source.text()).map_err(|error| refuse(source, &error))?;
    Walk { source, at: 0 }.node(0)
}

fn refuse(source: &Source, error: &serde_json::Error) -> Error {
    let lines = source.text().split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let text = error.to_string();
    let problem = Diagnostic::error(format!("invalid JSON: {}", text.split(" at line ").next().unwrap_or(&text)));
    problem.at(&source.span(at..at + 1)).help("check the commas, quotes and brackets here").into()
}

/// A pass over text that is known to be JSON, so commas and colons say nothing new.
struct Walk<'a> {
    source: &'a Source,
    at: usize,
}

impl<'a> Walk<'a> {
    fn rest(&mut self) -> &'a str {
        let text = self.source.text();
        let rest = text[self.at..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        self.at = text.len() - rest.len();
        rest
    }

    fn take(&mut self, bracket: char) -> bool {
        let found = self.rest().starts_with(bracket);
        self.at += usize::from(found);
        found
    }

    fn node(&mut self, depth: usize) -> Result<Node> {
        let start = self.source.text().len() - self.rest().len();
        if depth > limits::NESTING {
            let problem = format!("JSON is nested deeper than the limit of {} levels", limits::NESTING);
            return Err(Diagnostic::error(problem).at(&self.source.span(start..start + 1)).into());
        }
        let value = if self.take('[') {
            let items = std::iter::from_fn(|| (!self.take(']')).then(|| self.node(depth + 1)));
            Value::List(items.collect::<Result<_>>()?)
        } else if self.take('{') {
            let entries = std::iter::from_fn(|| (!self.take('}')).then(|| self.entry(depth + 1)));
            Value::Map(entries.collect::<Result<_>>()?)
        } else {
            Value::Scalar(self.scalar()?)
        };
        Ok(Node { value, span: self.source.span(start..self.at) })
    }

    fn entry(&mut self, depth: usize) -> Result<Entry> {
        let key = self.node(depth)?;
        Ok(Entry { key: key.as_str().unwrap_or_default().into(), key_span: key.span, node: self.node(depth)? })
    }

    fn scalar(&mut self) -> Result<Scalar> {
        let rest = self.rest();
        if !rest.starts_with('"') {
            let word = rest.split([',', ']', '}', ' ', '\t', '\r', '\n']).next().unwrap_or(rest);
            self.at += word.len();
            return Ok(Scalar { text: word.into(), quoted: false });
        }
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter();
        let Some(Ok(text)) = strings.next() else {
            let problem = Diagnostic::error("invalid JSON: this string has half of a surrogate pair");
            return Err(problem.at(&self.source.span(self.at..self.at + 1)).into());
        };
        self.at += strings.byte_offset();
        Ok(Scalar { text, quoted: true })
    }
}
