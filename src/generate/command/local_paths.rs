//! The absolute paths that a command is given, which differ in the next checkout or the next run.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::tree::Tree;

/// What a golden holds in their place. These look like paths too, so any format still parses.
const ROOT: &str = "/GOLDPATH_ROOT";
const OUT: &str = "/GOLDPATH_OUT";

/// Folders that hold no input of a generator, but may well hold paths of this checkout.
const NOT_INPUT: [&str; 3] = ["expected", "target", "node_modules"];
const LARGEST_INPUT: u64 = 1 << 20;

#[derive(Default)]
pub struct LocalPaths {
    root: PathBuf,
    /// Each path with its stand-in. One that lies inside another comes before it.
    stand_ins: Vec<(String, String)>,
    /// Paths that start with the root only by chance, as `/app/data` does in a checkout at `/app`.
    fixed: BTreeSet<String>,
}

impl LocalPaths {
    pub fn new(root: &Path, fixture: &Path, fixture_name: &str, out: &Path) -> Self {
        let paths = [(fixture, format!("{ROOT}/fixtures/{fixture_name}")), (out, OUT.into()), (root, ROOT.into())];
        let paths = paths.into_iter().filter(|(path, _)| path.parent().is_some());
        let stand_ins = paths.filter_map(|(path, stand_in)| Some((path.to_str()?.to_owned(), stand_in)));
        Self { root: root.to_owned(), stand_ins: stand_ins.collect(), fixed: BTreeSet::new() }
    }

    /// `None` if no text file of the tree holds any of the paths.
    pub fn replaced_in(&self, tree: &Tree) -> Option<Tree> {
        let mut replaced = None;
        for (name, bytes) in tree.held() {
            let Ok(text) = str::from_utf8(bytes) else { continue };
            if !self.stand_ins.iter().any(|(path, _)| text.contains(path)) {
                continue;
            }
            let mut text = text.to_owned();
            for (path, stand_in) in &self.stand_ins {
                text = self.replace(&text, path, stand_in);
            }
            replaced.get_or_insert_with(|| tree.clone()).insert(name.clone(), text);
        }
        replaced
    }

    fn replace(&self, text: &str, start: &str, stand_in: &str) -> String {
        let (mut replaced, mut copied) = (String::new(), 0);
        for path in paths_under(text, start) {
            if !self.fixed.contains(&text[path.clone()]) {
                replaced.extend([&text[copied..path.start], stand_in]);
                copied = path.start + start.len();
            }
        }
        replaced + &text[copied..]
    }

    /// From now on, leaves alone the paths in `output` that would be the same in any checkout. Tells if there are any.
    ///
    /// Those are the paths that the suite's own files spell out, and under a root such as `/app`, any that is not there.
    pub fn spare_fixed_text(&mut self, output: &Tree) -> bool {
        let Some(root) = self.root.to_str() else { return false };
        let spelt_in = |bytes: &[u8]| -> Vec<String> {
            let text = String::from_utf8_lossy(bytes);
            paths_under(&text, root).into_iter().map(|path| text[path].to_owned()).collect()
        };
        let in_output: BTreeSet<String> = output.held().values().flat_map(|bytes| spelt_in(bytes)).collect();
        if in_output.is_empty() {
            return false;
        }
        // A file that cannot be read is no input of the generator either.
        let files = WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(may_hold_input).flatten();
        let in_inputs = files.flat_map(|file| spelt_in(&fs::read(file.path()).unwrap_or_default()));
        let mut fixed: BTreeSet<String> = in_inputs.filter(|path| in_output.contains(path)).collect();
        if self.root.ancestors().count() == 2 {
            fixed.extend(in_output.into_iter().filter(|path| !Path::new(path).exists()));
        }
        self.fixed = fixed;
        !self.fixed.is_empty()
    }
}

fn may_hold_input(entry: &DirEntry) -> bool {
    if entry.file_type().is_dir() {
        let name = entry.file_name().to_string_lossy();
        return !name.starts_with('.') && !NOT_INPUT.contains(&&*name);
    }
    entry.file_type().is_file() && entry.metadata().is_ok_and(|file| file.len() <= LARGEST_INPUT)
}

/// The paths in a text that are `start` or lie under it. `/src` is no part of `/usr/src` or of `/src2`.
fn paths_under(text: &str, start: &str) -> Vec<Range<usize>> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let mut paths = Vec::new();
    for (at, _) in text.match_indices(start) {
        let (before, after) = (&text[..at], &text[at + start.len()..]);
        // `${A:-/src}` and `-I/src` still start a path, and a full stop may end one.
        let word = before.rsplit(|c| !is_in_a_name(c) && c != '.').next().unwrap_or_default();
        let starts = word.is_empty() || (word.starts_with('-') && word.len() <= 2);
        if starts && !after.strip_prefix('.').unwrap_or(after).starts_with(is_in_a_name) {
            let rest = after.trim_start_matches(|c| is_in_a_name(c) || "./".contains(c));
            paths.push(at..text.len() - rest.len());
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(root: &str) -> LocalPaths {
        LocalPaths::new(Path::new(root), Path::new("/elsewhere/a"), "a", Path::new("/elsewhere/out"))
    }

    #[test]
    fn only_whole_paths_are_replaced() {
        let text = "/src '/src/a' -I/src in /src. /usr/src /src2 /src.old ./src file:///src";
        let replaced = at("/src").replace(text, "/src", "/R");
        assert_eq!(replaced, "/R '/R/a' -I/R in /R. /usr/src /src2 /src.old ./src file:///R");
    }

    #[test]
    fn under_a_root_at_the_top_a_path_that_is_not_there_is_fixed_text() {
        let (mut paths, output) = (at("/no-such-app"), Tree::from_iter([("a", "mountPath: /no-such-app/data")]));
        assert!(paths.spare_fixed_text(&output));
        assert_eq!(paths.replaced_in(&output).unwrap().held(), output.held());
    }
}
