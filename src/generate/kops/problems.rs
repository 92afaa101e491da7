//! Gathers what is wrong with a spec, so that one run reports all of it.

use super::release::BuiltInRelease;
use crate::source::{Diagnostic, Error, Level, Result, Span};

#[derive(Default)]
pub struct Problems {
    found: Vec<Diagnostic>,
    /// How many of them another release would not have.
    misfits: usize,
}

impl Problems {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.found.push(diagnostic);
    }

    /// Reports a problem that `other`, if there is such a release, would not have. The help then says how to follow it.
    pub fn misfit(&mut self, mut problem: Diagnostic, other: Option<&BuiltInRelease>) {
        if let (Some(help), Some(BuiltInRelease { version, .. })) = (&mut problem.help, other) {
            *help += &format!(
                "\nkOps {version} takes it: to follow that release, set `kops.version` to \"{version}\" in facts.yaml"
            );
            self.misfits += 1;
        }
        self.push(problem);
    }

    pub fn misfits(&self) -> usize {
        self.misfits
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
        self.found.sort_by_cached_key(|problem| problem.labels.first().map(|label| place(&label.span)));
        // An anchor's mistake is met again at each alias.
        self.found.dedup();
        Error(self.found)
    }

    /// The warnings, or everything if there is an error.
    pub fn into_warnings(self) -> Result<Vec<Diagnostic>> {
        let found = self.into_error();
        if found.0.iter().any(|problem| problem.level == Level::Error) { Err(found) } else { Ok(found.0) }
    }
}
