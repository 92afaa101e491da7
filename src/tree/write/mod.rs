//! Writing trees to disk, and never outside the folder that was named.

mod store;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::{Tree, TreePath};
use crate::source::{Diagnostic, Result};
pub use store::Store;

/// Writes `tree` among whatever `folder` already holds. Nothing is deleted, and no link is followed.
pub fn merge_into(folder: &Path, tree: &Tree) -> Result<()> {
    let folders = folders_of(tree)?;
    let paths = folders.iter().map(PathBuf::as_path).chain(tree.held().keys().map(|path| Path::new(path.as_str())));
    paths.map(|path| folder.join(path)).try_for_each(|path| refuse_link(&path))?;

    fs::create_dir_all(folder).map_err(failed("create", folder))?;
    for path in folders.iter().map(|path| folder.join(path)) {
        fs::create_dir_all(&path).map_err(failed("create", &path))?;
    }
    for (path, bytes) in tree.held() {
        let path = folder.join(path.as_str());
        overwrite(&path, bytes).map_err(failed("write", &path))?;
    }
    Ok(())
}

/// Writes a file that must not exist yet, not even as a link.
pub fn create_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = fs::File::create_new(path).and_then(|mut file| file.write_all(bytes));
    Ok(written.map_err(failed("write", path))?)
}

/// Renames a finished file into place, so that a failure leaves the old one, and its hard links are not written through.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(".goldpath-").make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// The folders that the tree's files need, parents first. A path that would leave the root is refused.
fn folders_of(tree: &Tree) -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::new();
    for path in tree.held().keys() {
        let parents = plain_path(path)?.ancestors().skip(1);
        folders.extend(parents.filter(|parent| !parent.as_os_str().is_empty()).map(Path::to_owned));
    }
    Ok(folders)
}

/// Judged by this platform's rules, under which `C:x` or `a\..\..` may climb out too.
fn plain_path(path: &TreePath) -> Result<&Path> {
    let native = Path::new(path.as_str());
    if path.as_str().is_empty() || !native.components().all(|part| matches!(part, Component::Normal(_))) {
        let problem = Diagnostic::error(format!("refusing to write `{path}`, which is outside the output folder"));
        return Err(problem.help("take `..` and `/` out of the name that it is made from").into());
    }
    Ok(native)
}

/// Fails if `path` is a symbolic link, which could lead a write anywhere.
pub fn refuse_link(path: &Path) -> Result<()> {
    if path.is_symlink() {
        let problem = Diagnostic::error(format!("refusing to write through the link {}", path.display()));
        return Err(problem.help("remove the link, or replace it with a copy of what it points to").into());
    }
    Ok(())
}

fn failed<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Diagnostic + 'a {
    move |error| Diagnostic::io(verb, path, &error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_path_that_leaves_the_folder_stops_the_whole_write() {
        let scratch = tempfile::tempdir().unwrap();
        let absolute = scratch.path().join("absolute").display().to_string();
        for escape in ["../beside", "data/../../beside", &absolute, ""] {
            let tree = Tree::from_iter([("a", "fine"), (escape, "not fine")]);
            let error = merge_into(&scratch.path().join("out"), &tree).unwrap_err();
            assert!(error.to_string().contains("outside the output folder"), "{error}");
            assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
        }
    }

    #[test]
    fn a_hard_link_is_not_written_through() {
        let scratch = tempfile::tempdir().unwrap();
        let (out, other) = (scratch.path().join("out"), scratch.path().join("other"));
        merge_into(&out, &Tree::from_iter([("a", "old")])).unwrap();
        fs::hard_link(out.join("a"), &other).unwrap();
        merge_into(&out, &Tree::from_iter([("a", "new")])).unwrap();
        assert_eq!([out.join("a"), other].map(|path| fs::read_to_string(path).unwrap()), ["new", "old"]);
    }
}
