//! Finds the instances that only changed their address, and the `moved` blocks that would say so.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use itertools::Itertools;

use super::evaluation::{Instances, block_of, type_of, with_references};
use crate::diff::node::{DiffNode, DiffValue, hash_of};
use crate::terraform::Moves;
use crate::terraform::address::prefixes;

/// An instance is recognised only once those that it refers to are, so this bounds the length of such a chain.
const MAX_ROUNDS: usize = 16;
/// Past this many pairs of a destroyed and an added instance, only equal ones are recognised.
const MAX_COMPARED: usize = 250_000;

/// From old addresses to new ones.
pub type NewAddresses = HashMap<String, String>;

/// Where Terraform takes old instances: by `moved` blocks, or by itself when `count` is added or removed.
pub fn declared(old: &Instances, new: &Instances, moves: &Moves<'_>) -> NewAddresses {
    let (mut renames, mut taken) = (NewAddresses::new(), HashSet::new());
    for address in old.keys() {
        let moved = moves.apply(address);
        // Terraform implies a move only for a resource that stays where it is, and that no `moved` block mentions.
        let stays = moved == *address && !new.contains_key(address) && !moves.mentions(block_of(address));
        let implied = with_or_without_index(address);
        let target = if stays && new.contains_key(&implied) { implied } else { moved };
        // Terraform makes no move onto an instance that is already there.
        if !old.contains_key(&target) && taken.insert(target.clone()) {
            renames.insert(address.clone(), target);
        }
    }
    renames
}

/// `a[0]` for `a`, and `a` for `a[0]`.
fn with_or_without_index(address: &str) -> String {
    address.strip_suffix("[0]").map_or_else(|| format!("{address}[0]"), str::to_owned)
}

/// Old instances whose values, references aside, are now those of another address: exactly, or else for the most part.
pub fn undeclared(old: &Instances, new: &Instances) -> NewAddresses {
    let (mut renames, mut taken) = (NewAddresses::new(), HashSet::new());
    for _ in 0..MAX_ROUNDS {
        let unpaired = old.iter().filter(|(address, _)| !renames.contains_key(*address));
        let hashes: IndexMap<_, _> =
            unpaired.map(|(address, node)| (address, with_references(node, &renames).hash)).collect();
        let is_settled = |address: &String| {
            new.get(address).is_some_and(|node| {
                hashes.get(address) == Some(&node.hash) || old.get(address).is_some_and(|it| it.hash == node.hash)
            })
        };
        let mut targets = HashMap::<_, VecDeque<&String>>::new();
        for (address, node) in new.iter().filter(|(address, _)| !taken.contains(address) && !is_settled(address)) {
            // Values move to an address that is in use only within a block, when its indexes shift.
            let block = old.contains_key(address).then(|| block_of(address));
            targets.entry((type_of(address), node.hash, block)).or_default().push_back(address);
        }
        let before = renames.len();
        for (&address, &hash) in hashes.iter().filter(|(address, _)| !is_settled(address)) {
            let mut take = |block| targets.get_mut(&(type_of(address), hash, block))?.pop_front();
            if let Some(target) = take(Some(block_of(address))).or_else(|| take(None)) {
                taken.insert(target);
                renames.insert(address.clone(), target.clone());
            }
        }
        if renames.len() == before {
            for (address, target) in most_alike(old, new, &renames, &taken) {
                taken.insert(target);
                renames.insert(address.clone(), target.clone());
            }
        }
        if renames.len() == before {
            break;
        }
    }
    renames
}

/// Pairs instances of a block that is gone with those of a new one, where at least half of their values are equal.
/// A block that changes between `count` and `for_each` counts as another.
fn most_alike<'a>(
    old: &'a Instances,
    new: &'a Instances,
    renames: &NewAddresses,
    taken: &HashSet<&String>,
) -> Vec<(&'a String, &'a String)> {
    let form = |address: &'a String| (block_of(address), address.ends_with("\"]"));
    let (old_blocks, new_blocks): (HashSet<_>, HashSet<_>) =
        (old.keys().map(form).collect(), new.keys().map(form).collect());
    let gone = old.iter().filter(|(it, _)| !new_blocks.contains(&form(it)) && !renames.contains_key(*it)).collect_vec();
    let fresh = new.iter().filter(|(it, _)| !old_blocks.contains(&form(it)) && !taken.contains(it)).collect_vec();
    if gone.len().saturating_mul(fresh.len()) > MAX_COMPARED {
        return Vec::new();
    }
    let fresh = fresh.into_iter().map(|(to, node)| (type_of(to), (to, leaves(node, 0)))).into_group_map();
    let mut candidates = Vec::new();
    for (from, node) in gone {
        let before = leaves(&with_references(node, renames), 0);
        for (to, after) in fresh.get(type_of(from)).into_iter().flatten() {
            // No `moved` block can name an open key, and a `for_each` that becomes known has moved nothing.
            if from.matches("[*]").count() != to.matches("[*]").count() {
                continue;
            }
            let shared = before.intersection(after).count();
            if 2 * shared >= before.len().max(after.len()).max(1) {
                candidates.push((shared, from, *to));
            }
        }
    }
    candidates.sort_by_key(|(shared, ..)| Reverse(*shared));
    let mut paired = HashSet::new();
    candidates.retain(|&(_, from, to)| {
        let are_free = !paired.contains(from) && !paired.contains(to);
        if are_free {
            paired.extend([from, to]);
        }
        are_free
    });
    candidates.into_iter().map(|(_, from, to)| (from, to)).collect()
}

/// A hash of each value in a map, at any depth, with its path.
fn leaves(node: &DiffNode, path: u64) -> HashSet<u64> {
    match &node.value {
        DiffValue::Map(entries) => {
            entries.iter().flat_map(|(step, node)| leaves(node, hash_of((path, step)))).collect()
        }
        _ => HashSet::from([hash_of((path, node.hash))]),
    }
}

/// Gathers pairs under the widest `from` and `to` that say the same: a module, a block, or else the instance.
/// `old` holds every old address, so that a wide move takes nothing else along.
pub fn widest<'a, 'o>(
    pairs: &[(&'a str, &'a str)],
    old: impl Iterator<Item = &'o str>,
) -> IndexMap<(&'a str, &'a str), Vec<(&'a str, &'a str)>> {
    let mut under = HashMap::<&str, usize>::new();
    for start in old.flat_map(prefixes) {
        *under.entry(start).or_default() += 1;
    }
    let mut supporters = BTreeMap::<(&str, &str), usize>::new();
    for form in pairs.iter().flat_map(|&(from, to)| forms(from, to)) {
        *supporters.entry(form).or_default() += 1;
    }
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for &(from, to) in pairs {
        let form = forms(from, to).find(|form| supporters.get(form) == under.get(form.0));
        groups.entry(form.unwrap_or((from, to))).or_default().push((from, to));
    }
    groups
}

/// Each way to write the move of one instance, widest first.
fn forms<'a>(from: &'a str, to: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let ends = prefixes(to);
    prefixes(from).into_iter().filter_map(move |start| {
        let rest = &from[start.len()..];
        let end = to.strip_suffix(rest).filter(|end| ends.contains(end))?;
        (!(rest.starts_with('[') && end.ends_with(']'))).then_some((start, end))
    })
}

/// The block to paste, and the module that it goes in if that is not the root.
pub fn moved_block(from: &str, to: &str) -> Vec<String> {
    let modules = prefixes(from).into_iter().filter_map(|start| from.get(..=start.len()));
    let length =
        modules.filter(|module| module.ends_with('.') && to.starts_with(module)).map(str::len).max().unwrap_or(0);
    let place = (length > 0).then(|| format!("# in {}", &from[..length - 1]));
    let block = [
        "moved {".to_owned(),
        format!("  from = {}", &from[length..]),
        format!("  to   = {}", &to[length..]),
        "}".to_owned(),
    ];
    place.into_iter().chain(block).collect()
}
