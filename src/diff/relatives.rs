//! Which other output a new one is most like, so that it can be read as a difference from that.

use itertools::Itertools;

use super::align::{self, Fingerprint};
use super::digests::{ChangedFile, Digests};
use super::names::{self, Renaming};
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
    let renaming = Renaming::new((other, from), (new, to));
    let rewritten = |bytes: &[u8], rewrite: &dyn Fn(&str) -> String| {
        std::str::from_utf8(bytes).map_or_else(|_| bytes.to_vec(), |text| rewrite(text).into_bytes())
    };
    let contents = other.held().values().map(|bytes| rewritten(bytes, &|text| renaming.apply(text))).collect_vec();
    let files = || other.held().iter().zip(&contents);
    // A file's digest changes with the name in it.
    let changed = files().map(|((file, old), new)| ChangedFile { file, old, new }).filter(|it| it.old != it.new);
    let digests = Digests::new(changed.collect());
    let renamed: Tree = files()
        .map(|((path, _), bytes)| (renaming.apply(path.as_str()), rewritten(bytes, &|text| digests.update(text))))
        .collect();
    // Two paths that became one would hide a file.
    (renamed.held().len() == other.held().len()).then(|| (renamed, from.to_owned()))
}
