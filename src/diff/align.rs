//! Deciding which old thing is which new thing: list items, and renamed objects and files.

use std::collections::{HashMap, HashSet, VecDeque};

use itertools::{EitherOrBoth, Itertools};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::node::{DiffNode, DiffValue, hash_of};
use super::path::PathStep;
use super::statement;

/// Similarity is worked out for at most this many pairs at a time, which keeps the cost linear.
const MAX_PAIRS: usize = 4096;
/// Past that, each thing is compared with at most this many others.
const MAX_CANDIDATES: usize = 32;
/// The share of words that makes a list item an edit of another, not a new one.
const SAME_ITEM: f32 = 0.4;
/// The share of attributes or lines that makes an object or a file a rename of another.
const SAME_OBJECT: f32 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Both(usize, usize),
    /// The same item, out of order.
    Reordered(usize, usize),
    Old(usize),
    New(usize),
}

/// Pairs the items of two lists, so that an insertion does not shift all that follows. Items that stay as and
/// where they were are left out.
pub fn items(old: &[DiffNode], new: &[DiffNode]) -> Vec<Pairing> {
    let by_name = [old, new].iter().all(|list| list.iter().filter_map(DiffNode::name).all_unique());
    let repeated: HashSet<u64> =
        [old, new].iter().flat_map(|list| list.iter().filter_map(statement::scope).duplicates()).collect();
    let identity = |item: &DiffNode| {
        let name = if by_name { item.name() } else { item.address() };
        let scope = || statement::scope(item).filter(|scope| !repeated.contains(scope));
        name.map(hash_of).or_else(scope).unwrap_or(item.hash)
    };
    let (old_ids, new_ids) = (old.iter().map(identity).collect_vec(), new.iter().map(identity).collect_vec());
    let operations = capture_diff_slices(Algorithm::Myers, &old_ids, &new_ids);
    let gaps = || operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);

    let gone = gaps().flat_map(|gap| gap.old_range()).map(|index| (index, old_ids[index]));
    let arrived = gaps().flat_map(|gap| gap.new_range()).map(|index| (index, new_ids[index]));
    let reordered = equal_pairs(gone, arrived);
    let (mut old_taken, mut new_taken) = (vec![false; old.len()], vec![false; new.len()]);
    for &(from, to) in &reordered {
        (old_taken[from], new_taken[to]) = (true, true);
    }

    let mut pairings = reordered.into_iter().map(|(from, to)| Pairing::Reordered(from, to)).collect_vec();
    for operation in &operations {
        let (before, after) = (operation.old_range(), operation.new_range());
        if operation.tag() == DiffTag::Equal {
            let edited = before.zip(after).filter(|&(from, to)| old[from].hash != new[to].hash);
            pairings.extend(edited.map(|(from, to)| Pairing::Both(from, to)));
        } else {
            let (before, after) = (before.filter(|&i| !old_taken[i]), after.filter(|&i| !new_taken[i]));
            pairings.extend(pair_gap(old, new, &before.collect_vec(), &after.collect_vec()));
        }
    }
    pairings
}

/// Pairs the items of two lists whose order means nothing.
pub fn members(old: &[DiffNode], new: &[DiffNode]) -> Vec<Pairing> {
    let identities: [fn(&DiffNode) -> Option<u64>; 4] = [
        |item| Some(item.hash),
        // The same but for the order of its own lists.
        |item| Some(hash_of(Fingerprint::attributes(item, "").0)),
        |item| item.name().map(hash_of),
        statement::scope,
    ];
    let (mut before, mut after) = ((0..old.len()).collect_vec(), (0..new.len()).collect_vec());
    let mut pairings = Vec::new();
    for identity in identities {
        let identified = |items: &[DiffNode], left: &[usize]| {
            left.iter().filter_map(|&index| Some((index, identity(&items[index])?))).collect_vec().into_iter()
        };
        let pairs = equal_pairs(identified(old, &before), identified(new, &after));
        let (old_taken, new_taken): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
        before.retain(|index| !old_taken.contains(index));
        after.retain(|index| !new_taken.contains(index));
        pairings.extend(pairs.into_iter().map(|(from, to)| Pairing::Both(from, to)));
    }
    pairings.extend(pair_gap(old, new, &before, &after));
    pairings
}

/// Whether these are resources of a plan or a state.
pub fn have_addresses<'n>(
    old: impl IntoIterator<Item = &'n DiffNode>,
    new: impl IntoIterator<Item = &'n DiffNode>,
) -> bool {
    old.into_iter().chain(new).all(|item| item.address().is_some())
}

/// Pairs, in order, the items that stand between the same two unchanged ones.
fn pair_gap(old: &[DiffNode], new: &[DiffNode], before: &[usize], after: &[usize]) -> Vec<Pairing> {
    // A resource at another address is another resource, however alike they are.
    if have_addresses(before.iter().map(|&i| &old[i]), after.iter().map(|&i| &new[i])) {
        return before.iter().copied().map(Pairing::Old).chain(after.iter().copied().map(Pairing::New)).collect();
    }
    let unnamed = before.iter().map(|&i| &old[i]).chain(after.iter().map(|&i| &new[i])).all(|it| it.name().is_none());
    if (before.len() == after.len() && unnamed) || before.len().saturating_mul(after.len()) > MAX_PAIRS {
        let pairing = |pair| match pair {
            EitherOrBoth::Both(&from, &to) => Pairing::Both(from, to),
            EitherOrBoth::Left(&from) => Pairing::Old(from),
            EitherOrBoth::Right(&to) => Pairing::New(to),
        };
        return before.iter().zip_longest(after).map(pairing).collect();
    }
    let old_words = before.iter().map(|&index| Fingerprint::words(&old[index])).collect_vec();
    let new_words = after.iter().map(|&index| Fingerprint::words(&new[index])).collect_vec();
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (i, j) in most_similar_first(&old_words, &new_words, all_pairs(&old_words, &new_words), SAME_ITEM) {
        if pairs.iter().all(|&(k, l)| (i < k && j < l) || (i > k && j > l)) {
            pairs.push((i, j));
        }
    }
    pairs.sort_unstable();
    let (mut pairings, mut next) = (Vec::new(), (0, 0));
    for (i, j) in pairs.into_iter().chain([(before.len(), after.len())]) {
        pairings.extend(before[next.0..i].iter().copied().map(Pairing::Old));
        pairings.extend(after[next.1..j].iter().copied().map(Pairing::New));
        pairings.extend(before.get(i).zip(after.get(j)).map(|(&from, &to)| Pairing::Both(from, to)));
        next = (i + 1, j + 1);
    }
    pairings
}

/// Which of the things that went is which of the things that came, as pairs of positions.
pub fn renames(gone: &[Fingerprint], arrived: &[Fingerprint]) -> Vec<(usize, usize)> {
    let identities = |all: &[Fingerprint]| {
        all.iter().enumerate().filter(|(_, it)| !it.0.is_empty()).map(|(i, it)| (i, hash_of(&it.0))).collect_vec()
    };
    let mut pairs = equal_pairs(identities(gone).into_iter(), identities(arrived).into_iter());
    let (mut old_taken, mut new_taken): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
    for (i, j) in most_similar_first(gone, arrived, candidates(gone, arrived), SAME_OBJECT) {
        if !old_taken.contains(&i) && new_taken.insert(j) {
            old_taken.insert(i);
            pairs.push((i, j));
        }
    }
    pairs
}

fn all_pairs(old: &[Fingerprint], new: &[Fingerprint]) -> Vec<(usize, usize)> {
    (0..old.len()).cartesian_product(0..new.len()).collect()
}

/// The pairs that are worth measuring: all if they are few, and otherwise a bounded number for each new thing.
pub fn candidates(old: &[Fingerprint], new: &[Fingerprint]) -> Vec<(usize, usize)> {
    if old.len().saturating_mul(new.len()) <= MAX_PAIRS {
        return all_pairs(old, new);
    }
    let holders = |all: &[Fingerprint]| {
        all.iter().enumerate().flat_map(|(i, it)| it.0.iter().dedup().map(move |&part| (part, i))).into_group_map()
    };
    let (in_old, in_new) = (holders(old), holders(new));
    // Things that differ only in parts which the other side lacks are paired in order.
    let shared = |all: &[Fingerprint], other: &HashMap<u64, Vec<usize>>| {
        let shared = |it: &Fingerprint| hash_of(it.0.iter().filter(|part| other.contains_key(part)).collect_vec());
        all.iter().map(shared).enumerate().collect_vec().into_iter()
    };
    let mut pairs = equal_pairs(shared(old, &in_new), shared(new, &in_old));
    for (j, fingerprint) in new.iter().enumerate() {
        let rarest_first =
            fingerprint.0.iter().dedup().filter_map(|part| in_old.get(part)).sorted_by_key(|it| it.len());
        pairs.extend(rarest_first.flatten().unique().take(MAX_CANDIDATES).map(|&i| (i, j)));
    }
    pairs
}

fn equal_pairs(
    gone: impl Iterator<Item = (usize, u64)>,
    arrived: impl Iterator<Item = (usize, u64)>,
) -> Vec<(usize, usize)> {
    let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::new();
    for (index, identity) in gone {
        waiting.entry(identity).or_default().push_back(index);
    }
    arrived.filter_map(|(to, identity)| Some((waiting.get_mut(&identity)?.pop_front()?, to))).collect()
}

pub fn most_similar_first(
    old: &[Fingerprint],
    new: &[Fingerprint],
    pairs: Vec<(usize, usize)>,
    least: f32,
) -> impl Iterator<Item = (usize, usize)> {
    let scored = pairs.into_iter().map(|(i, j)| (old[i].similarity(&new[j]), i, j));
    scored.filter(|(score, ..)| *score >= least).sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, i, j)| (i, j))
}

/// Sorted hashes of the parts of a file or value, for measuring how similar two are.
pub struct Fingerprint(Vec<u64>);

impl Fingerprint {
    pub fn lines(contents: &[u8]) -> Self {
        let lines = contents.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
        Self(lines.map(hash_of).sorted_unstable().collect())
    }

    /// An object's values, each with its key. Its own name counts for nothing, since that is what changes.
    pub fn attributes(node: &DiffNode, own_name: &str) -> Self {
        let (mut features, name_key) = (Vec::new(), hash_of(PathStep::Key("name".to_owned())));
        leaves(node, 0, &mut |key, text| {
            let is_own_name = key == name_key && text == own_name;
            features.push(hash_of((key, if is_own_name { "" } else { text })));
        });
        features.sort_unstable();
        Self(features)
    }

    fn words(node: &DiffNode) -> Self {
        let mut features = Vec::new();
        leaves(node, 0, &mut |key, text| {
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            features.extend(words.map(|word| hash_of((key, word))));
        });
        features.sort_unstable();
        Self(features)
    }

    /// From 0, for nothing in common, to 1.
    fn similarity(&self, other: &Self) -> f32 {
        let shared = self.0.iter().merge_join_by(&other.0, Ord::cmp).filter(EitherOrBoth::is_both).count();
        2.0 * shared as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}

fn leaves(node: &DiffNode, key: u64, visit: &mut impl FnMut(u64, &str)) {
    match &node.value {
        DiffValue::Scalar(scalar) => visit(key, &scalar.text),
        DiffValue::Lines(lines) => {
            for (_, text) in lines {
                visit(key, text);
            }
        }
        DiffValue::List(items) | DiffValue::Repeated(items) => {
            for item in items {
                leaves(item, key, visit);
            }
        }
        DiffValue::Map(entries) => {
            for (step, child) in entries.iter() {
                leaves(child, hash_of(step), visit);
            }
        }
    }
}
