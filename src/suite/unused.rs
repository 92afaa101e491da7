//! Settings that many cases share, and that none of them had a use for.

use super::{Config, Outcome};
use crate::report::{Presence, stale_accept};
use crate::source::diagnostic::Diagnostic;

/// An error for each shared accept, and a warning for each shared pattern, that matched in no case.
///
/// `outcomes` must be of every case that shares `shared`.
pub fn unused_settings(shared: &Config, outcomes: &[Outcome]) -> Vec<Diagnostic> {
    // The case that could not be run may be the one that needs them.
    if outcomes.iter().any(|outcome| !outcome.case.errors.is_empty()) {
        return Vec::new();
    }
    let live = || outcomes.iter().filter(|outcome| outcome.case.presence != Presence::OnlyOld);
    let was_used = |index: usize| {
        let mut checked = live().filter_map(|outcome| outcome.case.checked.as_ref());
        checked.any(|checked| checked.accept_was_used.get(index) == Some(&true))
    };
    let accepts = shared.accepts.iter().enumerate().filter(|(index, _)| !was_used(*index));
    let patterns = shared.patterns().filter(|pattern| live().all(|outcome| outcome.unmatched.contains(pattern)));
    accepts.map(|(_, accept)| stale_accept(accept)).chain(patterns.map(|pattern| pattern.matched_nothing())).collect()
}
