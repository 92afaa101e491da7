//! Files by path: what generators write, and what the diff and the checker read.

mod access;
mod disk;
mod path;
pub mod write;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::source::{Base, Diagnostic, Result, Source};
use disk::Disk;
pub use path::TreePath;

/// A file's exact contents. Clones share them.
pub type Bytes = Arc<Vec<u8>>;

/// The files that were found, and each folder that could not be listed in full.
pub type Listing = (Vec<TreePath>, Vec<(TreePath, Diagnostic)>);

/// Files held in memory, over an optional folder that is read only when asked.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    held: BTreeMap<TreePath, Bytes>,
    disk: Option<Disk>,
}

impl Tree {
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every file under `root` now, as for a generator's output or an expected directory.
    /// A symbolic link or a special file is an error.
    pub fn load(root: &Path) -> Result<Self> {
        Ok(Self { held: disk::read_all(root)?, disk: None })
    }

    /// A folder, or one file with its folder around it, to be read lazily. Nothing outside the
    /// folder and `also_allowed` can be read, whether through `..` or a link, and nothing in `.git`.
    pub fn open(path: &Path, also_allowed: &[PathBuf]) -> Result<Self> {
        Ok(Self { held: BTreeMap::new(), disk: Some(Disk::open(path, also_allowed)?) })
    }

    /// The name of the folder on disk.
    pub fn name(&self) -> Option<&str> {
        self.disk.as_ref()?.access.root().file_name()?.to_str()
    }

    /// Whether the folder on disk is the top of a git work tree.
    pub fn is_whole_checkout(&self) -> bool {
        self.disk.as_ref().is_some_and(|disk| disk.access.is_top_of_work_tree())
    }

    /// Whether a file on disk is one that git ignores, and so is in no other checkout.
    pub fn is_ignored_by_git(&self, file: &TreePath) -> bool {
        !self.held.contains_key(file) && self.disk.as_ref().is_some_and(|disk| disk.access.is_ignored_by_git(file))
    }

    /// The files on disk that git ignores, at or under `path`.
    pub fn ignored_by_git_in(&self, path: &TreePath) -> HashSet<TreePath> {
        self.disk.as_ref().map(|disk| disk.access.ignored_by_git_in(path)).unwrap_or_default()
    }

    pub fn insert(&mut self, path: TreePath, contents: impl Into<Vec<u8>>) {
        self.held.insert(path, Arc::new(contents.into()));
    }

    pub fn retain(&mut self, keep: impl Fn(&TreePath) -> bool) {
        self.held.retain(|path, _| keep(path));
    }

    /// The files in memory, in path order: all of them, unless the tree came from [`Tree::open`].
    pub fn held(&self) -> &BTreeMap<TreePath, Bytes> {
        &self.held
    }

    /// A file's bytes, or `None` if there is no such file.
    pub fn read(&self, path: &TreePath) -> Result<Option<Bytes>> {
        match (self.held.get(path), &self.disk) {
            (Some(bytes), _) => Ok(Some(bytes.clone())),
            (None, Some(disk)) => disk.read(path),
            (None, None) => Ok(None),
        }
    }

    /// At most `length` bytes from the start of a file of any size.
    pub fn read_start(&self, path: &TreePath, length: u64) -> Result<Vec<u8>> {
        match (self.held.get(path), &self.disk) {
            (None, Some(disk)) => disk.read_start(path, length),
            (held, _) => Ok(held.into_iter().flat_map(|bytes| bytes.iter().copied()).take(length as usize).collect()),
        }
    }

    /// A file as [`Source::decode`] reads it.
    pub fn source(&self, path: &TreePath) -> Result<Option<Source>> {
        self.read(path)?.map(|bytes| Source::decode(Base::Tree, path.as_str(), &bytes)).transpose()
    }

    /// The files directly in `folder`, in order.
    pub fn files_in(&self, folder: &TreePath) -> Result<Vec<TreePath>> {
        let on_disk = self.disk.as_ref().map_or(Ok(Vec::new()), |disk| disk.files_in(folder))?;
        let prefix = if folder.as_str().is_empty() { String::new() } else { format!("{folder}/") };
        let is_child = |path: &&TreePath| path.as_str().strip_prefix(&prefix).is_some_and(|name| !name.contains('/'));
        Ok(self.held.keys().filter(is_child).cloned().merge(on_disk).dedup().collect())
    }

    /// The files at any depth in `folder`, as [`Tree::files`] lists them.
    pub fn files_under(&self, folder: &TreePath) -> Result<Vec<TreePath>> {
        match &self.disk {
            _ if *folder == TreePath::root() => self.files(),
            Some(disk) => disk.files_under(folder, crate::source::limits::NESTING),
            None => Ok(self.held.keys().filter(|path| path.is_under(folder)).cloned().collect()),
        }
    }

    /// Lets `folder` be read from now on, if it is in the same git work tree and holds a file that `is_wanted`.
    pub fn allow_in_work_tree(&self, folder: &TreePath, is_wanted: fn(&TreePath) -> bool) {
        if let Some(disk) = &self.disk {
            disk.access.allow_in_work_tree(folder, is_wanted);
        }
    }

    /// Lets the target of a link be read from now on, if that is a file in the same git work tree that `is_wanted`.
    pub fn allow_link_in_work_tree(&self, link: &TreePath, is_wanted: fn(&TreePath) -> bool) {
        if let Some(disk) = &self.disk {
            disk.access.allow_link_in_work_tree(link, is_wanted);
        }
    }

    /// Lets a folder that the user named be read from now on.
    pub fn allow(&self, folder: &TreePath) {
        if let Some(disk) = &self.disk {
            disk.access.allow(folder);
        }
    }

    /// Every file at any depth, in order. On disk, hidden folders and `node_modules` are passed over.
    pub fn files(&self) -> Result<Vec<TreePath>> {
        disk::all_or_error(self.files_and_problems())
    }

    /// [`Tree::files`], going on past the folders that cannot be listed.
    pub fn files_and_problems(&self) -> Listing {
        match &self.disk {
            Some(disk) => disk.files(),
            None => (self.held.keys().cloned().collect(), Vec::new()),
        }
    }
}

impl<P: AsRef<str>, C: Into<Vec<u8>>> FromIterator<(P, C)> for Tree {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> Self {
        let mut tree = Self::new();
        for (path, contents) in files {
            tree.insert(TreePath::new(path.as_ref()), contents);
        }
        tree
    }
}
