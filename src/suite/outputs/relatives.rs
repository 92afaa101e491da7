//! Gives each new output something to be compared with: the folder that it was renamed from, or its nearest sibling.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::{FilesByPath, Pair, read};
use crate::diff::{self, relatives};
use crate::report::{Baseline, Presence, Relation};

/// The old side of a renamed folder is no longer a pair of its own.
pub fn find(root: &Path, mut pairs: Vec<Pair>) -> Vec<Pair> {
    let having = |presence| pairs.iter().positions(|it| it.presence == presence && it.root != root).collect_vec();
    let [new, gone, mut siblings] = [Presence::OnlyNew, Presence::OnlyOld, Presence::Both].map(having);
    let Some(&first_new) = new.first() else { return pairs };
    // A folder that cannot be read is like no other here. Its own comparison reports why.
    let fingerprint = |listing: &FilesByPath| relatives::fingerprint(&read(listing, root).unwrap_or_default());
    let new_prints = new.iter().map(|&index| fingerprint(&pairs[index].new)).collect_vec();
    let gone_prints = gone.iter().map(|&index| fingerprint(&pairs[index].old)).collect_vec();

    let mut renamed = HashSet::new();
    for (from, to) in diff::renames(&gone_prints, &new_prints) {
        let (from, to) = (gone[from], new[to]);
        pairs[to].baseline = Some(Baseline::new(&pairs[from].name, Relation::RenamedFrom));
        pairs[to].old = std::mem::take(&mut pairs[from].old);
        renamed.insert(from);
    }
    if renamed.len() < new.len() {
        // Two new folders must not each be shown against the other, or what they share would never be shown.
        if siblings.is_empty() {
            siblings.push(first_new);
        }
        let sibling_prints = siblings.iter().map(|&index| fingerprint(&pairs[index].new)).collect_vec();
        for (&index, nearest) in new.iter().zip(relatives::nearest(&sibling_prints, &new_prints)) {
            let sibling = nearest.map(|nearest| siblings[nearest]).filter(|sibling| *sibling != index);
            if let (Some(sibling), None) = (sibling, &pairs[index].baseline) {
                // Its new state, since its own changes are shown too.
                pairs[index].baseline = Some(Baseline::new(&pairs[sibling].name, Relation::Sibling));
                pairs[index].old = pairs[sibling].new.clone();
            }
        }
    }
    pairs.into_iter().enumerate().filter(|(index, _)| !renamed.contains(index)).map(|(_, pair)| pair).collect()
}
