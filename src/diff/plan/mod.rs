//! Two evaluations of a Terraform module, compared as a plan would compare them: by address, after `moved` blocks.

mod danger;
mod evaluation;
mod pairing;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;

use itertools::Itertools;

use super::change::{Change, Edit, Side};
use super::digests::Digests;
use super::node::{DiffNode, LineOrigin};
use super::path::{KeyPath, PathStep};
use super::rules::ActiveRules;
use super::walk::{Differences, NodeComparison};
use crate::terraform::Moves;
use crate::tree::TreePath;
pub use evaluation::GoldenContents;
use evaluation::{Instances, is_data, step, values_of, with_blocks, with_references};
use pairing::NewAddresses;

/// What becomes of an instance whose values are now at another address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MoveOutcome {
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
    pub fn compare(&self, before: GoldenContents, new: &GoldenContents) -> Differences {
        let moves = Moves::new(new.moves.iter().map(|(from, (to, _))| (from.as_str(), to.as_str())));
        let declared = pairing::declared(&before.instances, &new.instances, &moves);
        let moved = with_blocks(&declared);
        // From here on, the old instances stand where Terraform would have moved them.
        let relocate = |(address, node): (&String, &DiffNode)| {
            (declared.get(address).unwrap_or(address).clone(), with_references(node, &moved))
        };
        let old: Instances = before.instances.iter().map(relocate).collect();
        let undeclared = pairing::undeclared(&only_values(&old), &only_values(&new.instances));
        // One whose old address is still in use is changed there, and so is not simply made again.
        let is_recreated =
            |(from, to): &(&String, &String)| !new.instances.contains_key(*from) && !old.contains_key(*to);
        let recreated: NewAddresses =
            undeclared.iter().filter(is_recreated).map(|(from, to)| (from.clone(), to.clone())).collect();
        let remade = with_blocks(&recreated);

        let mut found = Differences::default();
        let kept = pairs(&before.instances, &declared).filter(|(_, to)| new.instances.contains_key(*to)).collect_vec();
        let renamed = |from: &str| old.get(from).map(|node| with_references(node, &remade));
        let is_changed =
            |&(from, to): &(&str, &str)| renamed(from).map(|it| it.hash) != new.instances.get(to).map(|it| it.hash);
        let fate = |pairs: &[_]| {
            if pairs.iter().any(is_changed) { MoveOutcome::RecreatedWithChanges } else { MoveOutcome::Recreated }
        };
        found.changes.extend(self.call_outs(&pairs(&old, &recreated).collect_vec(), &old, new, fate));
        for (from, to) in pairs(&old, &recreated).filter(is_changed) {
            self.walk_object(step(to), renamed(from).as_ref(), new.instances.get(to), &mut found);
        }
        let shifted = pairs(&old, &undeclared).filter(|(from, _)| !recreated.contains_key(*from)).collect_vec();
        found.changes.extend(self.call_outs(&shifted, &old, new, |_| MoveOutcome::Shifted));
        found.changes.extend(self.call_outs(&kept, &before.instances, new, |_| MoveOutcome::Kept));

        let mut plan = self.instances(&old, &new.instances, &recreated, &mut found);
        plan.moved = kept.len();
        let follow = |node| with_references(&with_references(node, &moved), &remade);
        let others = before.others.iter().map(|(step, node)| (step.clone(), follow(node))).collect_vec();
        self.walk_objects(&others, &new.others, &mut found);

        // A move that carries an instance has been called out already.
        let mut new_moves = listed_moves(new);
        new_moves.retain(|(step, _)| kept.is_empty() || before.moves.keys().any(|from| *step == move_step(from)));
        let first = found.changes.len();
        self.walk_objects(&listed_moves(&before), &new_moves, &mut found);
        for change in found.changes[first..].iter_mut().filter(|change| !matches!(change.edit, Edit::Added(_))) {
            change.expanded.danger = Some(danger::LOST_MOVE);
        }
        Differences { plan: Some(plan), ..found }
    }

    /// Records what is destroyed, changed and added, other than the instances in `recreated`.
    fn instances(
        &self,
        old: &Instances,
        new: &Instances,
        recreated: &NewAddresses,
        found: &mut Differences,
    ) -> PlanSummary {
        let targets: HashSet<_> = recreated.values().collect();
        let made_again = recreated.keys().filter(|address| !is_data(address) && self.is_heeded(address)).count();
        let mut plan = PlanSummary { add: made_again, destroy: made_again, ..PlanSummary::default() };
        // A data source that is renamed gives what it gave before.
        let replaced: NewAddresses =
            recreated.iter().filter(|(from, _)| !is_data(from)).map(|(a, b)| (a.clone(), b.clone())).collect();
        let remade = with_blocks(recreated);
        let gone = old.keys().filter(|address| !new.contains_key(*address) && !recreated.contains_key(*address));
        for address in gone.chain(new.keys().filter(|address| !targets.contains(address))) {
            let before = old.get(address).map(|node| with_references(node, &remade));
            let needs_new_id =
                || old.get(address).is_some_and(|node| with_references(node, &replaced).hash != node.hash);
            let values = |node: Option<&DiffNode>| node.map(|node| values_of(node).hash);
            let differs = self.walk_object(step(address), before.as_ref(), new.get(address), found)
                && values(before.as_ref()) != values(new.get(address));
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
        new: &GoldenContents,
        fate: impl Fn(&[(&'p str, &'p str)]) -> MoveOutcome,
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
            if fate != MoveOutcome::Kept {
                change.expanded.lines = Side::Both.lines(pairing::moved_block(from, to));
            }
            change
        });
        let renamed = data.into_iter().filter(|pair| fate(&[*pair]) != MoveOutcome::Shifted);
        moves.chain(renamed.map(|(from, to)| change((from, to), to, Edit::Renamed { from: from.to_owned() }))).collect()
    }

    fn is_heeded(&self, address: &str) -> bool {
        !self.rules.ignores(self.file, &[step(address)])
    }

    /// Compares objects by their names alone. A walk of them all would take one that is gone and one that is new for
    /// a rename if they looked alike, and Terraform does not.
    fn walk_objects(&self, old: &[(PathStep, DiffNode)], new: &[(PathStep, DiffNode)], found: &mut Differences) {
        let [before, after] =
            [old, new].map(|all| all.iter().map(|(step, node)| (step, node)).collect::<HashMap<_, _>>());
        let gone = old.iter().filter(|(step, _)| !after.contains_key(step));
        for (step, _) in gone.chain(new) {
            self.walk_object(step.clone(), before.get(step).copied(), after.get(step).copied(), found);
        }
    }

    /// Says whether it found a change.
    fn walk_object(
        &self,
        object: PathStep,
        old: Option<&DiffNode>,
        new: Option<&DiffNode>,
        found: &mut Differences,
    ) -> bool {
        if old.map(|node| node.hash) == new.map(|node| node.hash) {
            return false;
        }
        let alone = |node: Option<&DiffNode>| DiffNode::map(node.map(|node| (object.clone(), node.clone())), 1);
        let mut walked = NodeComparison::run(self.file, &alone(old), &alone(new), self.rules, self.digests);
        danger::explain(&object, old, new, &mut walked.changes);
        let has_changes = !walked.changes.is_empty();
        found.changes.extend(walked.changes);
        found.hashes.extend(walked.hashes);
        found.kept.extend(walked.kept);
        found.forgiven |= walked.forgiven;
        has_changes
    }
}

fn only_values(instances: &Instances) -> Instances {
    instances.iter().map(|(address, node)| (address.clone(), values_of(node))).collect()
}

/// The renames in the order of the old instances.
fn pairs<'a>(old: &'a Instances, renames: &'a NewAddresses) -> impl Iterator<Item = (&'a str, &'a str)> {
    old.keys().filter_map(|from| Some((from.as_str(), renames.get(from)?.as_str())))
}

fn listed_moves(evaluation: &GoldenContents) -> Vec<(PathStep, DiffNode)> {
    let listed = |(from, (to, line)): (&String, &(String, usize))| {
        (move_step(from), DiffNode::text(to, LineOrigin::File.quoted_at(*line)))
    };
    evaluation.moves.iter().map(listed).collect()
}

fn move_step(from: &str) -> PathStep {
    PathStep::Key(format!("moved from {from}"))
}
