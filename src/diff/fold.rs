//! Folds the changes that only follow from another into that one.

use std::collections::HashMap;

use itertools::Itertools;

use super::change::{Change, DerivedKind, Edit};
use crate::tree::TreePath;

/// Puts each hash with the last change of the file that it is taken from. A file whose only change
/// is a hash passes its own on.
pub fn hashes(changes: &mut Vec<Change>, hashes: Vec<(TreePath, Change)>) {
    let last_change: HashMap<TreePath, usize> = changes.iter().map(|it| it.file.clone()).zip(0..).collect();
    let upstream: HashMap<_, _> = hashes.iter().map(|(source, hash)| (hash.file.clone(), source.clone())).collect();
    for (source, hash) in hashes {
        let mut chain = std::iter::successors(Some(&source), |file| upstream.get(*file)).take(upstream.len() + 1);
        match chain.find_map(|file| last_change.get(file)) {
            Some(&cause) => changes[cause].derived.push(hash.into_derived(DerivedKind::Hash)),
            // The rules ignore what changed in that file, but not its hash.
            None => changes.push(hash),
        }
    }
}

/// An object that left one file and came, as it was, to another has moved.
pub fn moves(changes: &mut Vec<Change>) {
    let mut removed = HashMap::new();
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.path.is_whole_object()) {
        if let Edit::Removed(value) = &change.edit {
            removed.insert((change.path.clone(), value.clone()), (index, change.file.clone()));
        }
    }
    let mut stays = vec![true; changes.len()];
    for change in changes.iter_mut().filter(|change| change.path.is_whole_object()) {
        if let Edit::Added(value) = &change.edit
            && let Some((index, from)) = removed.remove(&(change.path.clone(), value.clone()))
        {
            change.edit = Edit::Moved { from: from.to_string() };
            change.expanded = Default::default();
            stays[index] = false;
        }
    }
    let mut stays = stays.into_iter();
    changes.retain(|_| stays.next().unwrap_or(true));
}

/// A value that differs only in naming a renamed object or file follows from the rename.
pub fn references(changes: &mut Vec<Change>) {
    let renames: Renames = (changes.iter().enumerate())
        .filter_map(|(index, change)| match &change.edit {
            Edit::Renamed { from } => Some((from.clone(), (change.path.resource()?, index))),
            Edit::FileRenamed { from } => Some((from.clone(), (change.file.to_string(), index))),
            _ => None,
        })
        .collect();
    if renames.is_empty() {
        return;
    }
    let causes = changes.iter().map(|change| renamed_in(&change.edit, &renames)).collect_vec();
    for (index, cause) in causes.iter().enumerate() {
        if let Some(cause) = *cause {
            let it = changes[index].clone();
            changes[cause].derived.push(it.into_derived(DerivedKind::Reference));
        }
    }
    let mut causes = causes.into_iter();
    changes.retain(|_| causes.next().flatten().is_none());
}

/// From an old name to the new one and the position of the change.
type Renames = HashMap<String, (String, usize)>;

/// The rename that explains an edit in full.
fn renamed_in(edit: &Edit, renames: &Renames) -> Option<usize> {
    let Edit::Changed { old, new } = edit else { return None };
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '/');
    let (mut updated, mut cause) = (String::new(), None);
    for piece in old.split_inclusive(|c| !is_name(c)) {
        let word = piece.trim_end_matches(|c| !is_name(c));
        // An address is the start of a word, as in `aws_vpc.main.id`; a file is its end.
        let starts = word.match_indices('.').take(3).filter_map(|(dot, _)| word.get(..dot));
        let ends = word.match_indices('/').take(8).filter_map(|(slash, _)| word.get(slash + 1..));
        match [word].into_iter().chain(starts).chain(ends).find_map(|name| renames.get_key_value(name)) {
            Some((from, (to, index))) => {
                updated.push_str(&piece.replacen(from, to, 1));
                cause = Some(*index);
            }
            None => updated.push_str(piece),
        }
    }
    if updated == *new { cause } else { None }
}
