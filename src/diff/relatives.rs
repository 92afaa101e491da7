//! Which other output a new one is most like, so that it can be read as a difference from that.

use super::align::{self, Fingerprint};
use super::names;
use crate::tree::Tree;

/// The share of lines below which two outputs are easier to read apart.
const RELATED: f32 = 0.3;

/// An output's lines, without its cluster's name.
pub fn fingerprint(tree: &Tree) -> Fingerprint {
    let spellings = names::cluster_in(tree).map(|name| [name.to_owned(), names::hyphenated(name)]);
    let without_name =
        |text: &str| spellings.iter().flatten().fold(text.to_owned(), |text, name| text.replace(name, ""));
    let texts = tree.held().values().map(|bytes| without_name(&String::from_utf8_lossy(bytes)) + "\n");
    Fingerprint::lines(texts.collect::<String>().as_bytes())
}

/// For each of `new`, the position of the most similar of `others`.
pub fn nearest(others: &[Fingerprint], new: &[Fingerprint]) -> Vec<Option<usize>> {
    let mut nearest = vec![None; new.len()];
    for (other, index) in align::most_similar_first(others, new, align::candidates(others, new), RELATED) {
        nearest[index].get_or_insert(other);
    }
    nearest
}

/// `other` as it would be if its cluster had the name of the one in `new`, and the name that it had.
/// `None` if there is nothing to change.
pub fn with_cluster_of(new: &Tree, other: &Tree) -> Option<(Tree, String)> {
    let (from, to) = names::cluster_in(other).zip(names::cluster_in(new)).filter(|(from, to)| from != to)?;
    let files = other.held().iter().map(|(path, bytes)| {
        let contents = std::str::from_utf8(bytes).map(|text| names::replace_cluster(text, from, to).into_bytes());
        (names::replace_cluster(path.as_str(), from, to), contents.unwrap_or_else(|_| bytes.to_vec()))
    });
    let renamed: Tree = files.collect();
    // Two paths that became one would hide a file.
    (renamed.held().len() == other.held().len()).then(|| (renamed, from.to_owned()))
}
