//! The names that make one fixture's output differ from the next one's.

use itertools::Itertools;
use memchr::memmem;

use crate::tree::Tree;

/// The keys under which output states its own names, and what stands for each name.
const KEYS: [(&str, &str); 4] =
    [("cluster_name", CLUSTER), ("ClusterName", CLUSTER), ("clusterName", CLUSTER), ("InstanceGroupName", GROUP)];
const CLUSTER: &str = "{cluster}";
pub const GROUP: &str = "{group}";

/// Names and their placeholders, the longest name first.
#[derive(Clone, Debug, Default)]
pub struct Names(Vec<(String, &'static str)>);

impl Names {
    pub fn stated_in(tree: &Tree) -> Self {
        let spellings = stated(tree).flat_map(|(name, it)| [(hyphenated(name), it), (name.to_owned(), it)]);
        Self::sorted(spellings.collect())
    }

    pub fn with_fixture(&self, name: &str) -> Self {
        let own = name.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
        Self::sorted(self.0.iter().cloned().chain(own.map(|name| (name.to_owned(), "{fixture}"))).collect())
    }

    fn sorted(names: Vec<(String, &'static str)>) -> Self {
        Self(names.into_iter().unique().sorted_by_key(|(name, _)| std::cmp::Reverse(name.len())).collect())
    }

    /// For the names of files and objects, where a reader must see which group is meant.
    pub fn without_groups(&self) -> Self {
        Self(self.0.iter().filter(|(_, placeholder)| *placeholder != GROUP).cloned().collect())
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

/// Replaces a cluster's name, in both its spellings, wherever it stands as a whole word.
pub fn replace_cluster(text: &str, from: &str, to: &str) -> String {
    let (names, to_hyphenated) = (Names(vec![(from.to_owned(), CLUSTER), (hyphenated(from), CLUSTER)]), hyphenated(to));
    let pieces = names.pieces(text).map(|(piece, placeholder)| match placeholder {
        None => piece,
        Some(_) if piece == from => to,
        Some(_) => &to_hyphenated,
    });
    pieces.collect()
}

/// The name in `: name` or `" = "name"`.
fn value_after(bytes: &[u8]) -> Option<&str> {
    let start = bytes.iter().position(|byte| !b" \"':=".contains(byte))?;
    let (between, rest) = bytes.split_at(start);
    let name = rest.split(|byte| !(byte.is_ascii_alphanumeric() || b".-".contains(byte))).next()?;
    let is_assigned = between.contains(&b':') || between.ends_with(b"\"");
    std::str::from_utf8(name).ok().filter(|name| is_assigned && !name.is_empty())
}
