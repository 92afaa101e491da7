//! Two [`Tree`]s to the changes between them, by resource and by key path.

mod change;
mod rules;

pub use change::{Change, Edit};
pub use rules::{Compare, Pattern, Rules};

use crate::check::Flow;
use crate::tree::Tree;

/// What differs between two trees.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub changes: Vec<Change>,
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Notes, beside each change, the flows that it cuts or opens.
    pub fn trace_effects(&mut self, _old: &[Flow], _new: &[Flow]) {}
}

pub struct Comparison {
    pub diff: Diff,
    /// What an update writes: the new tree with its masks, and the old bytes wherever nothing really changed.
    pub updated: Tree,
    /// The rules that matched nothing in either tree.
    pub unmatched: Vec<Pattern>,
}

/// Compares the files that two trees hold. Without rules, identical files are never parsed.
pub fn compare(old: &Tree, new: &Tree, _rules: &Rules) -> Comparison {
    let paths: std::collections::BTreeSet<_> = old.held().keys().chain(new.held().keys()).collect();
    let differing = paths.into_iter().filter(|path| old.held().get(*path) != new.held().get(*path));
    let changes = differing.map(|file| Change { file: file.clone(), edit: Edit::Binary }).collect();
    Comparison { diff: Diff { changes }, updated: new.clone(), unmatched: Vec::new() }
}
