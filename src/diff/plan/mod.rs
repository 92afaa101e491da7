//! Two evaluations of a Terraform module, compared as a plan would compare them: by address, after `moved` blocks.

mod evaluation;
mod pairing;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;

use itertools::Itertools;

use super::change::{Change, Edit, Side};
use super::digests::Digests;
use super::node::{Node, Origin};
use super::path::{KeyPath, Step};
use super::rules::ActiveRules;
use super::walk::{Differences, Walk};
use crate::terraform::Moves;
use crate::tree::TreePath;
pub use evaluation::Evaluation;
use evaluation::{Instances, is_data, step, with_references};
use pairing::Renames;

/// What becomes of an instance whose values are now at another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// A `moved` block or Terraform's own rule carries it over.
    Kept,
    /// It is destroyed and made again, unless a `moved` block is added.
    Recreated,
    /// The same, but some of its values differ too, so it may be another resource after all.
    RecreatedWithChanges,
    /// Its `count` index shifted onto one that is in use, so that instance is rewritten with its values.
    Shifted,
}

/// Resource instances, counted as the last line of a plan counts them. Whether a change replaces its
/// resource is for the provider to say, so it counts as a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct PlanSummary {
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
    pub moved: usize,
}

impl fmt::Display for PlanSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to add, {} to change, {} to destroy", self.add, self.change, self.destroy)?;
        if self.moved > 0 { write!(f, ", {} moved", self.moved) } else { Ok(()) }
    }
}

impl std::ops::Add for PlanSummary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (add, change) = (self.add + other.add, self.change + other.change);
        Self { add, change, destroy: self.destroy + other.destroy, moved: self.moved + other.moved }
    }
}

pub struct Planner<'a> {
    pub file: &'a TreePath,
    pub rules: &'a ActiveRules<'a>,
    pub digests: &'a Digests<'a>,
}

impl Planner<'_> {
    pub fn compare(&self, before: Evaluation, new: &Evaluation) -> Differences {
        let moves = Moves::new(new.moves.iter().map(|(from, (to, _))| (from.as_str(), to.as_str())));
        let declared = pairing::declared(&before.instances, &new.instances, &moves);
        // From here on, the old instances stand where Terraform would have moved them.
        let relocate = |(address, node): (&String, &Node)| {
            (declared.get(address).unwrap_or(address).clone(), with_references(node, &declared))
        };
        let old: Instances = before.instances.iter().map(relocate).collect();
        let undeclared = pairing::undeclared(&old, &new.instances);
        // One whose old address is still in use is changed there, and so is not simply made again.
        let is_recreated =
            |(from, to): &(&String, &String)| !new.instances.contains_key(*from) && !old.contains_key(*to);
        let recreated: Renames =
            undeclared.iter().filter(is_recreated).map(|(from, to)| (from.clone(), to.clone())).collect();

        let mut found = Differences::default();
        let kept = pairs(&before.instances, &declared).filter(|(_, to)| new.instances.contains_key(*to)).collect_vec();
        let renamed = |from: &str| old.get(from).map(|node| with_references(node, &recreated));
        let is_changed =
            |&(from, to): &(&str, &str)| renamed(from).map(|it| it.hash) != new.instances.get(to).map(|it| it.hash);
        let fate =
            |pairs: &[_]| if pairs.iter().any(is_changed) { Fate::RecreatedWithChanges } else { Fate::Recreated };
        found.changes.extend(self.call_outs(&pairs(&old, &recreated).collect_vec(), &old, new, fate));
        for (from, to) in pairs(&old, &recreated).filter(is_changed) {
            self.walk(one(to, renamed(from).as_ref()), one(to, new.instances.get(to)), &mut found);
        }
        let shifted = pairs(&old, &undeclared).filter(|(from, _)| !recreated.contains_key(*from)).collect_vec();
        found.changes.extend(self.call_outs(&shifted, &old, new, |_| Fate::Shifted));
        found.changes.extend(self.call_outs(&kept, &before.instances, new, |_| Fate::Kept));

        let mut plan = self.instances(&old, &new.instances, &recreated, &mut found);
        plan.moved = kept.len();
        let others = before
            .others
            .iter()
            .map(|(step, node)| (step.clone(), with_references(&with_references(node, &declared), &recreated)));
        self.walk_without_renames(others.collect(), new.others.clone(), &mut found);
        if kept.is_empty() {
            self.walk_without_renames(listed_moves(&before), listed_moves(new), &mut found);
        }
        Differences { plan: Some(plan), ..found }
    }

    /// Records what is destroyed, changed and added, other than the instances in `recreated`.
    fn instances(&self, old: &Instances, new: &Instances, recreated: &Renames, found: &mut Differences) -> PlanSummary {
        let targets: HashSet<_> = recreated.values().collect();
        let made_again = recreated.keys().filter(|address| !is_data(address) && self.is_heeded(address)).count();
        let mut plan = PlanSummary { add: made_again, destroy: made_again, ..PlanSummary::default() };
        // A data source that is renamed gives what it gave before.
        let replaced: Renames =
            recreated.iter().filter(|(from, _)| !is_data(from)).map(|(a, b)| (a.clone(), b.clone())).collect();
        let gone = old.keys().filter(|address| !new.contains_key(*address) && !recreated.contains_key(*address));
        for address in gone.chain(new.keys().filter(|address| !targets.contains(address))) {
            let before = old.get(address).map(|node| with_references(node, recreated));
            let needs_new_id =
                || old.get(address).is_some_and(|node| with_references(node, &replaced).hash != node.hash);
            let differs = before.as_ref().map(|node| node.hash) != new.get(address).map(|node| node.hash)
                && self.walk(one(address, before.as_ref()), one(address, new.get(address)), found);
            let count = match (old.contains_key(address), new.contains_key(address)) {
                (true, true) => &mut plan.change,
                (true, false) => &mut plan.destroy,
                (false, _) => &mut plan.add,
            };
            *count += usize::from(!is_data(address) && (differs || self.is_heeded(address) && needs_new_id()));
        }
        plan
    }

    /// One change for each `moved` block that `pairs` come to. `fate` judges the instances that it would move.
    fn call_outs<'p>(
        &self,
        pairs: &[(&'p str, &'p str)],
        old: &Instances,
        new: &Evaluation,
        fate: impl Fn(&[(&'p str, &'p str)]) -> Fate,
    ) -> Vec<Change> {
        let (data, managed): (Vec<_>, Vec<_>) =
            pairs.iter().filter(|(_, to)| self.is_heeded(to)).partition(|(from, _)| is_data(from));
        let change = |(from, to): (&str, &str), path: &str, edit| Change {
            old_line: old.get(from).map_or(1, |node| node.line),
            new_line: new.instances.get(to).map_or(1, |node| node.line),
            path: KeyPath(vec![step(path)]),
            ..Change::to_file(self.file, edit)
        };
        // Data sources have no state, so no move is needed for them, and none stands in the way of a wide one.
        let resources = old.iter().filter(|(address, _)| !is_data(address)).map(|(address, _)| address.as_str());
        let moves = pairing::widest(&managed, resources).into_iter().map(|((from, to), instances)| {
            let fate = fate(&instances);
            let mut change = change(instances[0], to, Edit::Readdressed { from: from.to_owned(), fate });
            if fate != Fate::Kept {
                change.expanded.lines = Side::Both.lines(pairing::moved_block(from, to));
            }
            change
        });
        let renamed = data.into_iter().filter(|pair| fate(&[*pair]) != Fate::Shifted);
        moves.chain(renamed.map(|(from, to)| change((from, to), to, Edit::Renamed { from: from.to_owned() }))).collect()
    }

    fn is_heeded(&self, address: &str) -> bool {
        !self.rules.ignores(self.file, &[step(address)])
    }

    /// The walk would take what is gone and what is new for a rename if they looked alike. Terraform does not.
    fn walk_without_renames(&self, old: Vec<(Step, Node)>, new: Vec<(Step, Node)>, found: &mut Differences) {
        let known: HashSet<Step> = old.iter().map(|(step, _)| step.clone()).collect();
        let (kept, added) = new.into_iter().partition(|(step, _)| known.contains(step));
        self.walk(old, kept, found);
        self.walk(Vec::new(), added, found);
    }

    /// Says whether it found a change.
    fn walk(&self, old: Vec<(Step, Node)>, new: Vec<(Step, Node)>, found: &mut Differences) -> bool {
        let walked = Walk::run(self.file, &Node::map(old, 1), &Node::map(new, 1), self.rules, self.digests);
        let has_changes = !walked.changes.is_empty();
        found.changes.extend(walked.changes);
        found.hashes.extend(walked.hashes);
        found.kept.extend(walked.kept);
        found.forgiven |= walked.forgiven;
        has_changes
    }
}

/// An instance, if there is one, as all that a map holds.
fn one(address: &str, node: Option<&Node>) -> Vec<(Step, Node)> {
    Vec::from_iter(node.map(|node| (step(address), node.clone())))
}

/// The renames in the order of the old instances.
fn pairs<'a>(old: &'a Instances, renames: &'a Renames) -> impl Iterator<Item = (&'a str, &'a str)> {
    old.keys().filter_map(|from| Some((from.as_str(), renames.get(from)?.as_str())))
}

fn listed_moves(evaluation: &Evaluation) -> Vec<(Step, Node)> {
    let listed = |(from, (to, line)): (&String, &(String, usize))| {
        (Step::Key(format!("moved from {from}")), Node::text(to, Origin::Inside(*line)))
    };
    evaluation.moves.iter().map(listed).collect()
}
