//! Finds out what one change does, by tracing an output that has all the changes but that one, or that one alone.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::change::{Change, Edit};
use super::{Rules, compare_trees};
use crate::check::Flow;
use crate::tree::{Tree, TreePath};

/// Each trial traces a whole output, so both their number and the bytes that they read are bounded.
const MAX_TRIALS: usize = 48;
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trial {
    /// The new output, with the change undone.
    Without,
    /// The old output, with the change made.
    Alone,
}

pub struct Trials<'a> {
    old: &'a Tree,
    new: &'a Tree,
    /// `None` for an output that cannot be traced.
    trace: &'a dyn Fn(&Tree) -> Option<Vec<Flow>>,
    left: usize,
    results: HashMap<(Trial, usize), Option<Vec<Flow>>>,
}

impl<'a> Trials<'a> {
    pub fn new(old: &'a Tree, new: &'a Tree, trace: &'a dyn Fn(&Tree) -> Option<Vec<Flow>>) -> Self {
        let size: usize = new.held().values().map(|bytes| bytes.len()).sum();
        Self { old, new, trace, left: MAX_TRIALS.min(MAX_BYTES / size.max(1)), results: HashMap::new() }
    }

    /// The flows in a trial of one of `changes`. `None` if it cannot be made apart from the others, or traced.
    pub(super) fn run(&mut self, trial: Trial, changes: &[Change], index: usize) -> Option<&[Flow]> {
        if !self.results.contains_key(&(trial, index)) {
            self.left = self.left.checked_sub(1)?;
            let flows = self.output(trial, changes, &changes[index]).and_then(|tree| (self.trace)(&tree));
            self.results.insert((trial, index), flows);
        }
        self.results.get(&(trial, index))?.as_deref()
    }

    fn output(&self, trial: Trial, changes: &[Change], change: &Change) -> Option<Tree> {
        let text = |tree: &'a Tree| std::str::from_utf8(tree.held().get(&change.file)?).ok();
        let (old, new) = (text(self.old)?, text(self.new)?);
        let (base, own, other) = match trial {
            Trial::Without => (self.new, (new, change.new_line), (old, change.old_line)),
            Trial::Alone => (self.old, (old, change.old_line), (new, change.new_line)),
        };
        let patched = if changes.iter().filter(|it| it.file == change.file).count() == 1 {
            other.0.to_owned()
        } else {
            // Lines are only a guess at where a value ends, so the result is compared again.
            let all = differences(&change.file, old, new);
            let (own_line, rest): (Vec<_>, Vec<_>) = all.iter().partition(|it| is_beside(it, change));
            let wanted = if trial == Trial::Without { rest } else { own_line };
            let is_right =
                |text: &String| essence(&differences(&change.file, old, text)) == essence(wanted.iter().copied());
            patches(own, other).into_iter().find(is_right)?
        };
        let mut tree = base.clone();
        tree.insert(change.file.clone(), patched);
        (!leaves_dangling_reference(trial, change, &tree)).then_some(tree)
    }
}

/// An output that refers to a resource which it lacks could not be applied, so its flows show nothing.
fn leaves_dangling_reference(trial: Trial, change: &Change, tree: &Tree) -> bool {
    let lacks_it = matches!((trial, &change.edit), (Trial::Without, Edit::Added(_)) | (Trial::Alone, Edit::Removed(_)));
    if !lacks_it || !change.path.is_whole_object() {
        return false;
    }
    let Some(address) = change.path.resource() else {
        return false;
    };
    let reference = format!("{address}.");
    tree.held().values().any(|bytes| memchr::memmem::find(bytes, reference.as_bytes()).is_some())
}

fn differences(file: &TreePath, old: &str, new: &str) -> Vec<Change> {
    let [old, new] = [old, new].map(|text| Tree::from_iter([(file.as_str(), text)]));
    compare_trees(&old, &new, &Rules::default(), false).diff.changes
}

/// Changes on one line can only be tried together.
fn is_beside(one: &Change, other: &Change) -> bool {
    (one.old_line, one.new_line) == (other.old_line, other.new_line)
}

/// What changes do, whatever their lines and their positions in lists.
fn essence<'c>(
    changes: impl IntoIterator<Item = &'c Change>,
) -> HashMap<(Option<String>, Option<&'c str>, &'c Edit), usize> {
    changes.into_iter().map(|change| (change.path.resource(), change.path.last_key(), &change.edit)).counts()
}

/// A text, and the line of a change in it.
type ChangedLine<'t> = (&'t str, usize);

/// Ways to make `own` like `other` at one place: replace the value, remove it, or add it to what would hold it.
fn patches((own, own_line): ChangedLine<'_>, (other, other_line): ChangedLine<'_>) -> Vec<String> {
    let (own, other) = (own.lines().collect_vec(), other.lines().collect_vec());
    let (Some(here), Some(there)) = (extent(&own, own_line), extent(&other, other_line)) else { return Vec::new() };
    let splice = |range: Range<usize>, lines: &[&str]| {
        own[..range.start].iter().chain(lines).chain(&own[range.end..]).map(|line| format!("{line}\n")).collect()
    };
    let value = &other[there];
    let (first_inside, last_inside) = (here.start + 1, here.end - 1);
    vec![
        splice(here.clone(), value),
        splice(here, &[]),
        splice(first_inside..first_inside, value),
        splice(last_inside..last_inside, value),
        splice(own.len()..own.len(), value),
    ]
}

/// A line, counted from 1, with those that are indented under it and the bracket that closes them.
fn extent(lines: &[&str], line: usize) -> Option<Range<usize>> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let start = line.checked_sub(1)?;
    let depth = indent(lines.get(start)?);
    let inside = lines[start + 1..].iter().take_while(|line| line.trim().is_empty() || indent(line) > depth).count();
    let end = start + 1 + inside;
    let is_closed =
        lines.get(end).is_some_and(|line| indent(line) == depth && line.trim_start().starts_with(['}', ']', ')']));
    Some(start..end + usize::from(is_closed))
}
