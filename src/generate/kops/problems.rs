//! Gathers what is wrong with a spec, so that one run reports all of it.

use super::release::BuiltInRelease;
use crate::generate::input::InputEdit;
use crate::source::{Diagnostic, Error, Level, Span};

#[derive(Default)]
pub struct Problems {
    found: Vec<Diagnostic>,
    /// The positions in `found` of the fields that look misspelt.
    near_misses: Vec<usize>,
    /// How many problems another built-in release would not have.
    mended_elsewhere: usize,
    /// Some error is more than a misfit, so resources cannot be built from the spec.
    is_malformed: bool,
}

impl Problems {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.is_malformed |= diagnostic.level == Level::Error;
        self.found.push(diagnostic);
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::error(message).at(span).help(help));
    }

    pub fn warn(&mut self, span: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(Diagnostic::warning(message).at(span).help(help));
    }

    /// Reports something that is well formed, but is for another release of kOps. If that is built in as `other`,
    /// the help says how to follow it.
    pub fn misfit(&mut self, mut problem: Diagnostic, other: Option<&BuiltInRelease>) {
        if let (Some(help), Some(BuiltInRelease { version, .. })) = (&mut problem.help, other) {
            *help += &format!(
                "\nkOps {version} takes it: to follow that release, set `kops.version` to \"{version}\" in the facts"
            );
            self.mended_elsewhere += 1;
        }
        self.found.push(problem);
    }

    /// Warns of a field that looks misspelt.
    pub fn near_miss(&mut self, warning: Diagnostic) {
        self.near_misses.push(self.found.len());
        self.found.push(warning);
    }

    /// kOps takes a spec with a misspelt field. An edit that sets one changes nothing, which cannot be meant.
    pub fn refuse_near_misses_in(&mut self, edits: &[InputEdit]) {
        for &position in &self.near_misses {
            let problem = &mut self.found[position];
            if problem.labels.iter().any(|label| edits.iter().any(|edit| edit.holds(&label.span))) {
                problem.level = Level::Error;
            }
        }
    }

    pub fn refused_near_misses(&self) -> Vec<Diagnostic> {
        let near_misses = self.near_misses.iter().map(|&position| &self.found[position]);
        near_misses.filter(|problem| problem.level == Level::Error).cloned().collect()
    }

    pub fn mended_elsewhere(&self) -> usize {
        self.mended_elsewhere
    }

    pub fn is_malformed(&self) -> bool {
        self.is_malformed
    }

    pub fn has_errors(&self) -> bool {
        self.found.iter().any(|problem| problem.level == Level::Error)
    }

    /// Everything found, in the order of the files.
    pub fn into_sorted(mut self) -> Vec<Diagnostic> {
        let place = |span: &Span| (span.source().path().to_owned(), span.range().start);
        self.found.sort_by_cached_key(|problem| problem.labels.first().map(|label| place(&label.span)));
        // An anchor's mistake is met again at each alias.
        self.found.dedup();
        self.found
    }

    pub fn into_error(self) -> Error {
        Error(self.into_sorted())
    }
}
