//! Finds a cluster's name where it was cut short or given a hash. Only a hash that verifies counts.

use itertools::Itertools;

use super::names::hyphenated;
use crate::short_names::{BALANCER_LIMIT, HASH_LENGTH, with_hash};
use crate::tree::Tree;

/// Such as `nodes.a.very.lo-1h2k3m`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShortName {
    /// What comes before the cluster's name: `nodes.`
    pub lead: String,
    /// What is left of the cluster's name, with the hash: `a.very.lo-1h2k3m`
    pub remnant: String,
    /// The name had hyphens for its dots when it was hashed.
    pub is_hyphenated: bool,
}

impl ShortName {
    /// Whether a short cluster name would have a hash here too.
    pub fn is_always_hashed(&self) -> bool {
        self.lead.len() + self.remnant.len() <= BALANCER_LIMIT
    }

    /// Whether both stand for the same thing, each in its own cluster.
    pub fn corresponds_to(&self, other: &Self) -> bool {
        self.lead == other.lead && self.is_hyphenated == other.is_hyphenated
    }
}

/// Those with which a string in the tree's Terraform starts.
pub fn find(tree: &Tree, cluster: &str) -> Vec<ShortName> {
    let spellings = [cluster.to_owned(), hyphenated(cluster)];
    let files = tree.held().iter().filter(|(path, _)| path.as_str().ends_with(".tf"));
    let strings = files.filter_map(|(_, bytes)| std::str::from_utf8(bytes).ok()).flat_map(|text| text.split('"'));
    let names = strings.flat_map(up_to_each_hash).unique();
    names.filter_map(|name| spellings.iter().find_map(|cluster| verify(name, cluster))).collect()
}

/// The starts of a text that end in a hyphen and six characters.
fn up_to_each_hash(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('-').filter_map(move |(hyphen, _)| {
        let (name, rest) = text.split_at_checked(hyphen + HASH_LENGTH)?;
        let ends_word = !rest.starts_with(char::is_alphanumeric);
        (ends_word && !name.contains(char::is_whitespace)).then_some(name)
    })
}

fn verify(name: &str, cluster: &str) -> Option<ShortName> {
    let head = name.get(..name.len() - HASH_LENGTH)?;
    let word_starts = head.match_indices(['.', '-']).map(|(separator, _)| separator + 1);
    for start in std::iter::once(0).chain(word_starts) {
        let (lead, left) = head.split_at(start);
        if !left.is_empty() && cluster.starts_with(left) && with_hash(&format!("{lead}{cluster}"), name.len()) == name {
            let remnant = name.get(start..)?.to_owned();
            return Some(ShortName { lead: lead.to_owned(), remnant, is_hyphenated: !cluster.contains('.') });
        }
    }
    None
}
