//! The names that make one fixture's output differ from the next one's.

use itertools::Itertools;
use memchr::memmem;

use crate::tree::Tree;

/// The keys under which output states its own names, and what stands for each name.
const KEYS: [(&str, &str); 4] = [
    ("cluster_name", "{cluster}"),
    ("ClusterName", "{cluster}"),
    ("clusterName", "{cluster}"),
    ("InstanceGroupName", "{group}"),
];

/// Names and their placeholders, the longest name first.
#[derive(Clone, Debug, Default)]
pub struct Names(Vec<(String, &'static str)>);

impl Names {
    pub fn stated_in(tree: &Tree) -> Self {
        let mut names = Vec::new();
        for (key, placeholder) in KEYS {
            let finder = memmem::Finder::new(key);
            for bytes in tree.held().values() {
                let name = finder.find(bytes).and_then(|at| value_after(bytes.get(at + key.len()..)?));
                // Terraform's resource names spell dots as hyphens.
                let spellings = name.into_iter().flat_map(|name| [name.replace('.', "-"), name.to_owned()]);
                names.extend(spellings.map(|name| (name, placeholder)));
            }
        }
        Self::sorted(names)
    }

    pub fn with_fixture(&self, name: &str) -> Self {
        let own = name.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
        Self::sorted(self.0.iter().cloned().chain(own.map(|name| (name.to_owned(), "{fixture}"))).collect())
    }

    fn sorted(names: Vec<(String, &'static str)>) -> Self {
        Self(names.into_iter().unique().sorted_by_key(|(name, _)| std::cmp::Reverse(name.len())).collect())
    }

    /// The text with a placeholder for each name that stands in it as a whole word.
    pub fn generalise(&self, text: &str) -> String {
        let (mut general, mut rest) = (String::new(), text);
        let is_word = |c: char| c.is_alphanumeric();
        while !rest.is_empty() {
            let named = self.0.iter().find_map(|(name, placeholder)| {
                Some((*placeholder, rest.strip_prefix(name.as_str()).filter(|after| !after.starts_with(is_word))?))
            });
            let (taken, after) = named.unwrap_or_else(|| {
                let word = rest.split_inclusive(|c| !is_word(c)).next().unwrap_or(rest);
                rest.split_at(word.len())
            });
            general.push_str(taken);
            rest = after;
        }
        general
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
