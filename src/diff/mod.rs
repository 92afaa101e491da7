//! Two [`Tree`]s to the changes between them, by resource and by key path.
//!
//! Bytes decide the verdict. Only a file that differs is read into [`node::Node`]s, and walked to
//! say what the difference means.

mod align;
mod change;
mod digests;
mod effects;
mod file;
mod fold;
mod group;
mod layout;
mod names;
mod node;
mod path;
mod plan;
mod read;
pub mod relatives;
mod rules;
mod sets;
mod shortened;
mod statement;
#[cfg(test)]
mod tests;
mod text;
mod trial;
mod unmatched;
mod walk;
mod wildcard;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

pub use align::{Fingerprint, renames};
pub use change::{Change, Derived, DerivedKind, Edit, Line, Side};
pub use effects::{EffectKind, FlowEffect};
pub use group::{ChangeGroup, Section, group};
pub use plan::{MoveOutcome, PlanSummary};
pub use rules::{Compare, Pattern, Rules};
pub use trial::Trials;

use crate::check::Flow;
use crate::secrets::{self, Mask};
use crate::source::Diagnostic;
use crate::tree::{Tree, TreePath};
use crate::wording;
use digests::{ChangedFile, Digests};
use names::NamePlaceholders;
use rules::ActiveRules;

/// What differs between two trees.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub changes: Vec<Change>,
    /// Flows that were cut or opened, but that no single change explains.
    pub other_effects: Vec<FlowEffect>,
    /// For the golden of a Terraform module, how many instances come, change and go.
    pub plan: Option<PlanSummary>,
    names: NamePlaceholders,
}

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Notes, beside each change, the flows that it cuts or opens.
    ///
    /// Without `trials`, those are the changes nearest to where each flow stops.
    pub fn trace_effects(&mut self, old: &[Flow], new: &[Flow], trials: Option<Trials<'_>>) {
        self.other_effects = effects::attribute(&mut self.changes, old, new, trials);
    }

    /// Hides the values that `mask` knows. What only looks like a secret is hidden already.
    pub fn hide(&mut self, mask: &Mask) {
        if !mask.knows_values() {
            return;
        }
        let hide = |text: &str| mask.without_known(text);
        for change in &mut self.changes {
            change.edit = change.edit.map_text(hide);
            change.expanded = change.expanded.map_text(hide);
            for step in &mut change.path.0 {
                *step = step.map_text(hide);
            }
        }
        let effects = self.changes.iter_mut().flat_map(|change| &mut change.effects).chain(&mut self.other_effects);
        for effect in effects {
            effect.destination = hide(&effect.destination);
        }
    }
}

pub struct Comparison {
    pub diff: Diff,
    /// What an update writes: the new tree with its masks, and the old bytes wherever nothing really changed.
    pub updated: Tree,
    /// The rules that matched nothing in either tree.
    pub unmatched: Vec<Pattern>,
    /// Unchanged files whose old bytes hold what `redact` matches. `updated` has them masked.
    pub unredacted: Vec<TreePath>,
}

impl Comparison {
    pub fn unredacted_warning(&self) -> Option<Diagnostic> {
        let message = format!("`redact` matches text in the expected {}", wording::list(&self.unredacted, 3));
        (!self.unredacted.is_empty()).then(|| Diagnostic::warning(message).help("an update masks it"))
    }
}

/// Compares the files that two trees hold. Without rules, identical files are never parsed.
pub fn compare(old: &Tree, new: &Tree, rules: &Rules) -> Comparison {
    // The first output of a whole suite would be too much to hold, and nobody reads it as a diff.
    let mut comparison = compare_trees(old, new, rules, !old.held().is_empty() && !new.held().is_empty());
    if !comparison.diff.is_empty()
        && comparison.diff.plan.is_none()
        && let Some(diff) = past_new_cluster_name(old, new, rules)
    {
        comparison.diff = diff;
    }
    comparison
}

/// A cluster's name is in nearly every line, so a new one is shown as one change, beside what else differs.
fn past_new_cluster_name(old: &Tree, new: &Tree, rules: &Rules) -> Option<Diff> {
    let (from, to) = names::cluster_in(old).zip(names::cluster_in(new))?;
    // A name without dots may be an ordinary word too.
    if !from.contains('.') {
        return None;
    }
    let (renamed, _) = relatives::with_cluster_of(new, old)?;
    let mut diff = compare_trees(&renamed, new, rules, true).diff;
    let file = names::file_naming_cluster(new)?;
    let mut change = Change::to_file(file, Edit::Changed { old: from.to_owned(), new: to.to_owned() });
    change.path.0.push(path::PathStep::Part(
        "the cluster's name (the rest is shown as if both sides had the new one)".to_owned(),
    ));
    change.expanded.danger = Some("whatever is named after the cluster is replaced");
    diff.changes.insert(0, change);
    Some(diff)
}

/// An output that has nothing to be compared with, as added files with their contents.
pub fn added(new: &Tree, rules: &Rules) -> Comparison {
    compare_trees(&Tree::new(), new, rules, true)
}

fn compare_trees(old: &Tree, new: &Tree, rules: &Rules, lays_out_files: bool) -> Comparison {
    let paths = old.held().keys().merge(new.held().keys()).dedup().collect_vec();
    let rules = ActiveRules::new(rules, &paths);
    let differs = |path: &&TreePath| old.held().get(*path) != new.held().get(*path) && !rules.ignores_file(path);
    let differing = paths.into_iter().filter(differs).collect_vec();
    let mut comparer =
        Comparer { old, new, rules: &rules, lays_out_files, updated: old.clone(), found: walk::Differences::default() };
    if !differing.is_empty() {
        comparer.compare_all(&differing);
    }
    let unredacted = comparer.redact_unchanged();
    for (path, bytes) in new.held() {
        if rules.unmatched().next().is_some()
            && let Some(contents) = file::contents(path, bytes)
        {
            unmatched::try_rules(path, &contents, &rules);
        }
    }

    let Comparer { updated, found: walk::Differences { mut changes, hashes, plan, .. }, .. } = comparer;
    fold::moves(&mut changes);
    fold::references(&mut changes);
    fold::hashes(&mut changes, hashes);
    let mut diff = Diff { changes, plan, ..Diff::default() };
    if !diff.is_empty() {
        let files =
            old.held().iter().chain(new.held()).filter(|(path, bytes)| secrets::may_declare(path.as_str(), bytes));
        let files = files.filter_map(|(path, bytes)| file::decode(path, bytes)).collect_vec();
        let changed = differing.iter().flat_map(|path| [bytes(old, path), bytes(new, path)]).flatten();
        let changed = changed.collect_vec();
        let shown = diff.changes.iter().flat_map(Change::texts).join("\n");
        diff.names = NamePlaceholders::of(old, new, digests::among(&shown, &changed));
        let written = changed.iter().flat_map(|bytes| secrets::written(&String::from_utf8_lossy(bytes))).collect_vec();
        diff.hide(&Mask::new(secrets::declared(&files).iter().chain(&written)));
    }
    Comparison { diff, updated, unredacted, unmatched: rules.unmatched().cloned().collect() }
}

struct Comparer<'a> {
    old: &'a Tree,
    new: &'a Tree,
    rules: &'a ActiveRules<'a>,
    lays_out_files: bool,
    updated: Tree,
    found: walk::Differences,
}

fn bytes<'t>(tree: &'t Tree, path: &TreePath) -> Option<&'t [u8]> {
    tree.held().get(path).map(|bytes| bytes.as_slice())
}

impl<'a> Comparer<'a> {
    fn compare_all(&mut self, differing: &[&'a TreePath]) {
        let (old, new) = (self.old, self.new);
        let renames = self.renames(differing);
        let renamed: HashSet<&TreePath> = renames.values().copied().collect();
        let before = |path: &TreePath| bytes(old, renames.get(path).copied().unwrap_or(path));
        let changed =
            differing.iter().filter_map(|&file| Some(ChangedFile { file, old: before(file)?, new: bytes(new, file)? }));
        let digests = Digests::new(changed.collect());

        self.updated.retain(|path| new.held().contains_key(path) || self.rules.ignores_file(path));
        for &path in differing.iter().filter(|path| !renamed.contains(*path)) {
            let rename =
                renames.get(path).map(|from| Change::to_file(path, Edit::FileRenamed { from: from.to_string() }));
            let is_renamed = rename.is_some();
            self.found.changes.extend(rename);
            let [old, new] = [before(path), bytes(new, path)].map(|it| it.map(|it| file::redact(it, self.rules)));
            match (old, new) {
                (Some(old), Some(new)) => match self.compare_file(path, &old, &new, &digests) {
                    Some(contents) => self.updated.insert(path.clone(), contents),
                    None if is_renamed => self.updated.insert(path.clone(), new),
                    None => {}
                },
                (Some(old), None) => {
                    self.one_sided(path, &old, Side::Old, &digests);
                }
                (None, Some(new)) => {
                    self.one_sided(path, &new, Side::New, &digests);
                    self.updated.insert(path.clone(), new);
                }
                (None, None) => {}
            }
        }
    }

    fn one_sided(&mut self, path: &TreePath, bytes: &[u8], side: Side, digests: &Digests<'_>) {
        let edit = if side == Side::Old { Edit::FileRemoved } else { Edit::FileAdded };
        let mut changes = file::one_sided(path, bytes, edit, self.rules, digests);
        if let ([whole_file], true) = (&mut changes[..], self.lays_out_files) {
            whole_file.expanded.lines = file::lay_out(path, bytes, side, self.rules);
        }
        self.found.changes.extend(changes);
    }

    /// Masks the files that an update would keep as they are, for a `redact` that was added after they were written.
    fn redact_unchanged(&mut self) -> Vec<TreePath> {
        if !self.rules.redacts() {
            return Vec::new();
        }
        let mut masked = Vec::new();
        for (path, old) in self.old.held() {
            if self.updated.held().get(path) == Some(old) && !self.rules.ignores_file(path) {
                let redacted = file::redact(old, self.rules);
                if *redacted != **old {
                    self.updated.insert(path.clone(), redacted);
                    masked.push(path.clone());
                }
            }
        }
        masked
    }

    /// Returns what to write, if the file really changed.
    fn compare_file(&mut self, path: &TreePath, old: &[u8], new: &[u8], digests: &Digests<'_>) -> Option<Vec<u8>> {
        let line_ends = file::gained_crlf(path, old, new);
        if file::are_equal(old, new) {
            self.found.changes.push(line_ends?);
            return Some(new.to_vec());
        }
        let file::FileComparison { mut found, patched } = file::compare(path, old, new, self.rules, digests);
        if found.changes.is_empty() {
            found.changes.extend(line_ends);
        }
        if found.changes.is_empty() && found.hashes.is_empty() {
            return None;
        }
        self.found.changes.extend(found.changes);
        self.found.hashes.extend(found.hashes);
        self.found.plan = self.found.plan.into_iter().chain(found.plan).reduce(|sum, more| sum + more);
        Some(patched.map_or_else(|| new.to_vec(), String::into_bytes))
    }

    /// For each new file that is an old one under another name, that name.
    fn renames(&self, differing: &[&'a TreePath]) -> HashMap<&'a TreePath, &'a TreePath> {
        let missing_from = |tree: &Tree| differing.iter().copied().filter(|it| bytes(tree, it).is_none()).collect_vec();
        let (gone, arrived) = (missing_from(self.new), missing_from(self.old));
        if gone.is_empty() || arrived.is_empty() {
            return HashMap::new();
        }
        let lines = |tree, paths: &[&TreePath]| {
            paths.iter().map(|path| Fingerprint::lines(bytes(tree, path).unwrap_or_default())).collect_vec()
        };
        let pairs = align::renames(&lines(self.old, &gone), &lines(self.new, &arrived));
        pairs.into_iter().map(|(from, to)| (arrived[to], gone[from])).collect()
    }
}
