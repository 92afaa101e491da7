//! The names that make one fixture's output differ from the next one's.

use std::collections::HashMap;

use itertools::Itertools;
use memchr::memmem;

use super::shortened;
use crate::tree::{Tree, TreePath};

/// The keys under which output states its own names, and what stands for each name.
const KEYS: [(&str, &str); 4] =
    [("cluster_name", CLUSTER), ("ClusterName", CLUSTER), ("clusterName", CLUSTER), ("InstanceGroupName", GROUP)];
const CLUSTER: &str = "{cluster}";
const HASHED_CLUSTER: &str = "{cluster}-{hash}";
const HASH: &str = "{hash}";
const FIXTURE: &str = "{fixture}";
pub const GROUP: &str = "{group}";

/// How many [`NamePlaceholders::levels`] there are.
pub const LEVELS: usize = 3;

/// Names and their placeholders, the longest name first.
#[derive(Clone, Debug, Default)]
pub struct NamePlaceholders(Vec<(String, &'static str)>);

impl NamePlaceholders {
    /// `digests` are those of changed files.
    pub fn of(old: &Tree, new: &Tree, digests: Vec<String>) -> Self {
        let mut names = stated(new).map(|(name, placeholder)| (name.to_owned(), placeholder)).collect_vec();
        if let Some(cluster) = cluster_in(new) {
            for short in [old, new].into_iter().flat_map(|tree| shortened::find(tree, cluster)) {
                let placeholder = if short.is_always_hashed() { HASHED_CLUSTER } else { CLUSTER };
                names.push((short.remnant, placeholder));
            }
        }
        let spellings = names.into_iter().flat_map(|(name, it)| [(hyphenated(&name), it), (name, it)]);
        Self::sorted(spellings.chain(digests.into_iter().map(|digest| (digest, HASH))).collect())
    }

    pub fn with_fixture(&self, name: &str) -> Self {
        let own = name.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
        Self::sorted(self.0.iter().cloned().chain(own.map(|name| (name.to_owned(), FIXTURE))).collect())
    }

    fn sorted(names: Vec<(String, &'static str)>) -> Self {
        Self(names.into_iter().unique().sorted_by_key(|(name, _)| std::cmp::Reverse(name.len())).collect())
    }

    /// Ever more of the names: the cluster's and the hashes, then the fixture's too, and then the groups'.
    pub fn levels(&self) -> [Self; LEVELS] {
        let without = |left_out: &[&str]| {
            Self(self.0.iter().filter(|(_, placeholder)| !left_out.contains(placeholder)).cloned().collect())
        };
        [without(&[FIXTURE, GROUP]), without(&[GROUP]), self.clone()]
    }

    /// The text with a placeholder for each name that stands in it as a whole word.
    pub fn generalise(&self, text: &str) -> String {
        self.pieces(text).map(|(piece, placeholder)| placeholder.unwrap_or(piece)).collect()
    }

    pub fn groups_in(&self, text: &str) -> Vec<String> {
        self.pieces(text).filter(|(_, placeholder)| *placeholder == Some(GROUP)).map(|it| it.0.to_owned()).collect()
    }

    /// The text in pieces, each with its placeholder if it is a name.
    fn pieces<'t>(&self, mut rest: &'t str) -> impl Iterator<Item = (&'t str, Option<&'static str>)> {
        let is_word = |c: char| c.is_alphanumeric();
        std::iter::from_fn(move || {
            let is_next = |name: &str| rest.strip_prefix(name).is_some_and(|after| !after.starts_with(is_word));
            let named = self.0.iter().find(|(name, _)| is_next(name));
            let word = rest.split_inclusive(|c| !is_word(c)).next()?;
            let piece;
            (piece, rest) = rest.split_at(named.map_or(word.len(), |(name, _)| name.len()));
            Some((piece, named.map(|(_, placeholder)| *placeholder)))
        })
    }
}

/// The first name that each file gives under each key, and its placeholder.
fn stated(tree: &Tree) -> impl Iterator<Item = (&str, &'static str)> {
    KEYS.into_iter().flat_map(|(key, placeholder)| {
        let finder = memmem::Finder::new(key);
        let name =
            move |bytes| Some((value_after(<[u8]>::get(bytes, finder.find(bytes)? + key.len()..)?)?, placeholder));
        tree.held().values().map(|bytes| bytes.as_slice()).filter_map(name)
    })
}

/// As Terraform's resource names spell it.
pub fn hyphenated(name: &str) -> String {
    name.replace('.', "-")
}

pub fn cluster_in(tree: &Tree) -> Option<&str> {
    stated(tree).find(|(_, placeholder)| *placeholder == CLUSTER).map(|(name, _)| name)
}

/// The first Terraform file that holds the cluster's name, or else the first file of any kind.
pub fn file_naming_cluster(tree: &Tree) -> Option<&TreePath> {
    let name = cluster_in(tree)?;
    let files = tree.held().iter().filter(|(_, bytes)| memmem::find(bytes, name.as_bytes()).is_some());
    files.map(|(path, _)| path).min_by_key(|path| !path.as_str().ends_with(".tf"))
}

/// Gives one output's cluster the name of another's, in every spelling, wherever it stands as a whole word.
pub struct Renaming {
    old_names: NamePlaceholders,
    new_names: HashMap<String, String>,
}

impl Renaming {
    pub fn new((old, from): (&Tree, &str), (new, to): (&Tree, &str)) -> Self {
        let mut pairs = vec![(from.to_owned(), to.to_owned())];
        let new_short_names = shortened::find(new, to);
        for short in shortened::find(old, from) {
            let successor = match new_short_names.iter().find(|other| other.corresponds_to(&short)) {
                Some(other) => other.remnant.clone(),
                None if short.is_hyphenated => hyphenated(to),
                None => to.to_owned(),
            };
            pairs.push((short.remnant, successor));
        }
        // The dotted spelling comes last, so that it wins for a name without dots.
        let spellings = pairs.into_iter().flat_map(|(old, new)| [(hyphenated(&old), hyphenated(&new)), (old, new)]);
        let new_names: HashMap<_, _> = spellings.collect();
        Self {
            old_names: NamePlaceholders::sorted(new_names.keys().map(|name| (name.clone(), CLUSTER)).collect()),
            new_names,
        }
    }

    pub fn apply(&self, text: &str) -> String {
        let pieces = self.old_names.pieces(text);
        pieces.map(|(piece, _)| self.new_names.get(piece).map_or(piece, String::as_str)).collect()
    }
}

/// The name in `: name` or `" = "name"`.
fn value_after(bytes: &[u8]) -> Option<&str> {
    let start = bytes.iter().position(|byte| !b" \"':=".contains(byte))?;
    let (between, rest) = bytes.split_at(start);
    let name = rest.split(|byte| !(byte.is_ascii_alphanumeric() || b".-".contains(byte))).next()?;
    let is_assigned = between.contains(&b':') || between.ends_with(b"\"");
    std::str::from_utf8(name).ok().filter(|name| is_assigned && !name.is_empty())
}
