//! Keeping sensitive values out of what is printed.

use std::collections::BTreeSet;

use super::text::{Builder, HOLE};
use super::{Kind, Value};
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Error};

/// Masking anything shorter would blot out ordinary words and numbers.
const SHORTEST: usize = 4;
/// The same for a line or a part of a longer secret.
const SHORTEST_PART: usize = 8;

#[derive(Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Notes every string and number in `value`, as it reads and as it was written.
    pub fn learn(&mut self, value: &Value) {
        match value.kind() {
            Kind::List(_) => value.items().iter().for_each(|item| self.learn(item)),
            Kind::Object(_) => value.entries().iter().for_each(|entry| self.learn(&entry.value)),
            Kind::String(_) | Kind::Number(_) => {
                self.learn_text(Builder::of(value).as_str());
                if value.span().text().starts_with('"') && !value.span().text().contains("${") {
                    self.learn_text(value.span().text().trim_matches('"'));
                }
            }
            Kind::Null | Kind::Bool(_) | Kind::Symbol(_) => {}
        }
    }

    pub fn learn_text(&mut self, text: &str) {
        if text.trim().len() >= SHORTEST && !text.contains(HOLE) {
            self.0.insert(text.trim().to_owned());
        }
        // An excerpt shows one line at a time.
        let parts = text.split(['\n', HOLE]).map(str::trim).filter(|part| part.len() >= SHORTEST_PART);
        self.0.extend(parts.map(str::to_owned));
    }

    /// Takes the excerpt off each problem whose lines show a secret.
    pub fn guard(&self, error: Error) -> Error {
        let shows_secret = |span: &Span| {
            let lines = lines_of(span);
            self.0.iter().any(|secret| lines.contains(secret)) || may_be_a_sensitive_default(span)
        };
        let guard = |problem: Diagnostic| match problem.labels.iter().any(|label| shows_secret(&label.span)) {
            true => without_excerpt(problem),
            false => problem,
        };
        Error(error.0.into_iter().map(guard).collect())
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}

/// The same problem, with its place in words only.
pub fn without_excerpt(mut problem: Diagnostic) -> Diagnostic {
    if let Some(label) = std::mem::take(&mut problem.labels).first() {
        problem.message = format!("{}: {}", label.span, problem.message);
    }
    problem
}

/// In a file that does not parse, this is all there is to go by.
fn may_be_a_sensitive_default(span: &Span) -> bool {
    lines_of(span).contains("default") && span.source().text().contains("sensitive")
}

fn lines_of(span: &Span) -> &str {
    let (text, range) = (span.source().text(), span.range());
    let start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[range.end..].find('\n').map_or(text.len(), |at| range.end + at);
    &text[start..end]
}
