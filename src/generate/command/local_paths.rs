//! The absolute paths that a command is given, which differ in the next checkout or the next run.

use std::path::Path;

use crate::tree::Tree;

/// Each path with what a golden holds in its place. Those look like paths too, so any format still parses.
#[derive(Default)]
pub struct LocalPaths(Vec<(String, String)>);

impl LocalPaths {
    pub const ROOT: &str = "/GOLDPATH_ROOT";
    pub const OUT: &str = "/GOLDPATH_OUT";

    /// A path that lies inside another must be added before it.
    pub fn add(&mut self, path: &Path, stand_in: impl Into<String>) {
        if let Some(text) = path.to_str().filter(|_| path.parent().is_some()) {
            self.0.push((text.to_owned(), stand_in.into()));
        }
    }

    /// `None` if no text file of the tree holds any of the paths.
    pub fn replaced_in(&self, tree: &Tree) -> Option<Tree> {
        let mut replaced = None;
        for (name, bytes) in tree.held() {
            let Ok(text) = str::from_utf8(bytes) else { continue };
            if self.0.iter().any(|(path, _)| text.contains(path)) {
                let text = self.0.iter().fold(text.to_owned(), |text, (path, stand_in)| replace(&text, path, stand_in));
                replaced.get_or_insert_with(|| tree.clone()).insert(name.clone(), text);
            }
        }
        replaced
    }
}

/// Replaces whole paths only: `/src` is no part of `/usr/src` or of `/src2`.
fn replace(text: &str, path: &str, stand_in: &str) -> String {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(path) {
        let (before, after) = (&text[..start], &text[start + path.len()..]);
        // `${A:-/src}` and `-I/src` still start a path, and a full stop may end one.
        let word = before.rsplit(|c| !is_in_a_name(c) && c != '.').next().unwrap_or_default();
        let starts = word.is_empty() || (word.starts_with('-') && word.len() <= 2);
        if starts && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_a_name) {
            replaced.extend([&text[copied..start], stand_in]);
            copied = start + path.len();
        }
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_paths_are_replaced() {
        let text = "/src '/src/a' -I/src in /src. /usr/src /src2 /src.old ./src file:///src";
        assert_eq!(super::replace(text, "/src", "/R"), "/R '/R/a' -I/R in /R. /usr/src /src2 /src.old ./src file:///R");
    }
}
