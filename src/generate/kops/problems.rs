//! Gathers what is wrong with a spec, so that one run reports all of it.

use crate::source::{Diagnostic, Error, Level, Result, Span};

#[derive(Default)]
pub struct Problems(Vec<Diagnostic>);

impl Problems {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::error(message).at(span).help(help));
    }

    pub fn warn(&mut self, span: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::warning(message).at(span).help(help));
    }

    /// Everything found, in the order of the files.
    pub fn into_error(mut self) -> Error {
        let place = |span: &Span| (span.source().path().to_owned(), span.range().start);
        self.0.sort_by_cached_key(|problem| problem.labels.first().map(|label| place(&label.span)));
        // An anchor's mistake is met again at each alias.
        self.0.dedup();
        Error(self.0)
    }

    /// The warnings, or everything if there is an error.
    pub fn into_warnings(self) -> Result<Vec<Diagnostic>> {
        let found = self.into_error();
        if found.0.iter().any(|problem| problem.level == Level::Error) { Err(found) } else { Ok(found.0) }
    }
}
