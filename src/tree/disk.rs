//! Reading folders, without ever leaving the allowed ones.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::access::AllowedRoots;
use super::{Bytes, Listing, TreePath};
use crate::source::limits::{self, TreeSize};
use crate::source::{Diagnostic, Result};

#[derive(Clone, Debug)]
pub struct Disk {
    pub access: Arc<AllowedRoots>,
    /// When the user named one file, listings show it alone.
    only: Option<TreePath>,
}

impl Disk {
    pub fn open(path: &Path, also_allowed: &[PathBuf]) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().map_err(|error| Diagnostic::io("read", path, &error));
        let mut root = real(path)?;
        let mut only = None;
        if !root.is_dir() {
            only = root.file_name().map(|name| TreePath::new(&name.to_string_lossy()));
            root.pop();
        }
        let also_allowed = also_allowed.iter().map(|folder| real(folder)).collect::<Result<_, _>>()?;
        Ok(Self { access: Arc::new(AllowedRoots::new(root, also_allowed)), only })
    }

    pub fn read(&self, path: &TreePath) -> Result<Option<Bytes>> {
        // Opening a pipe or a device could wait for ever.
        let Some(real) = self.access.locate(path)?.filter(|real| real.is_file()) else { return Ok(None) };
        Ok(Some(Arc::new(limits::read_file_as(&real, Path::new(path.as_str()))?)))
    }

    pub fn read_start(&self, path: &TreePath, length: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        if let Some(real) = self.access.locate(path)?.filter(|real| real.is_file()) {
            let read = std::fs::File::open(real).and_then(|file| file.take(length).read_to_end(&mut start));
            read.map_err(|error| Diagnostic::io("read", Path::new(path.as_str()), &error))?;
        }
        Ok(start)
    }

    pub fn files_in(&self, folder: &TreePath) -> Result<Vec<TreePath>> {
        match &self.only {
            Some(only) if *folder == TreePath::root() => Ok(vec![only.clone()]),
            _ => self.files_under(folder, 1),
        }
    }

    pub fn files_under(&self, folder: &TreePath, depth: usize) -> Result<Vec<TreePath>> {
        self.access.locate(folder)?.map_or(Ok(Vec::new()), |real| all_or_error(list(&real, folder, depth)))
    }

    pub fn files(&self) -> Listing {
        match &self.only {
            Some(only) => (vec![only.clone()], Vec::new()),
            None => list(self.access.root(), &TreePath::root(), limits::NESTING),
        }
    }
}

/// Lists the folder that is at `real` on disk, and at `folder` in the tree.
fn list(real: &Path, folder: &TreePath, depth: usize) -> Listing {
    let is_tooling = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() > 0 && entry.file_type().is_dir() && (name.starts_with('.') || name == "node_modules")
    };
    let in_tree = |path: &Path| relative(real, path).map(|path| folder.join(path.as_str()));
    let (mut files, mut problems, mut size) = (Vec::new(), Vec::new(), TreeSize::of(real));
    for entry in WalkDir::new(real).max_depth(depth).into_iter().filter_entry(|entry| !is_tooling(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() || (entry.file_type().is_symlink() && entry.path().is_file()) => {
                match in_tree(entry.path()) {
                    Ok(path) => files.push(path),
                    Err(error) => problems.extend(error.0.into_iter().map(|problem| (folder.clone(), problem))),
                }
                if let Err(error) = size.add_file(0) {
                    problems.extend(error.0.into_iter().map(|problem| (folder.clone(), problem)));
                    // The walk may have stopped short of the folder's own files, which matter most.
                    files = if depth > 1 { list(real, folder, 1).0 } else { Vec::new() };
                    break;
                }
            }
            Ok(_) => {}
            Err(error) => {
                let place = error.path().and_then(|path| in_tree(path).ok()).unwrap_or_else(|| folder.clone());
                problems.push((place, Diagnostic::walk(real, &error)));
            }
        }
    }
    files.sort();
    (files, problems)
}

pub fn all_or_error((files, problems): Listing) -> Result<Vec<TreePath>> {
    problems.into_iter().next().map_or(Ok(files), |(_, problem)| Err(problem.into()))
}

pub fn read_all(root: &Path) -> Result<BTreeMap<TreePath, Bytes>> {
    let mut files = BTreeMap::new();
    let mut size = TreeSize::of(root);
    for entry in WalkDir::new(root) {
        let entry = entry.map_err(|error| Diagnostic::walk(root, &error))?;
        let path = entry.path();
        if entry.file_type().is_dir() {
            continue;
        }
        if entry.depth() == 0 {
            if path.is_dir() {
                continue;
            }
            return Err(Diagnostic::error(format!("{} is not a folder", path.display())).into());
        }
        if !entry.file_type().is_file() {
            let problem = Diagnostic::error(format!("{} is a link or a special file", path.display()));
            return Err(problem.help("only ordinary files can be compared; replace it with a copy").into());
        }
        let bytes = limits::read_file(path)?;
        size.add_file(bytes.len())?;
        files.insert(relative(root, path)?, Arc::new(bytes));
    }
    Ok(files)
}

fn relative(root: &Path, path: &Path) -> Result<TreePath> {
    match path.strip_prefix(root).ok().and_then(Path::to_str) {
        Some(name) if cfg!(windows) => Ok(TreePath::new(&name.replace('\\', "/"))),
        Some(name) => Ok(TreePath::new(name)),
        None => Err(Diagnostic::error(format!("the name of {} is not UTF-8", path.display())).help("rename it").into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use crate::tree::{Tree, TreePath};

    #[test]
    fn nothing_outside_the_allowed_folders_is_read() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("root");
        fs::create_dir_all(root.join(".git")).unwrap();
        fs::write(root.join(".git/config"), "").unwrap();
        fs::write(scratch.path().join("outside"), "secret").unwrap();
        std::os::unix::fs::symlink("../outside", root.join("link")).unwrap();

        let closed = Tree::open(&root, &[]).unwrap();
        let open = Tree::open(&root, &[scratch.path().to_owned()]).unwrap();
        for path in ["../outside", "link"].map(TreePath::new) {
            assert!(closed.read(&path).is_err());
            assert_eq!(open.read(&path).unwrap().unwrap().as_slice(), b"secret");
        }
        assert_eq!(closed.files().unwrap(), [TreePath::new("link")]);
        assert!(Tree::load(&root).is_err());
    }
}
