//! Removing an expected directory that no fixture uses.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::custody::{self, Custody, FileOwner};
use super::{CatalogEntry, Fixture, Plan, Suite, SuiteAction};
use crate::source::{Diagnostic, Result};
use crate::tree::TreePath;
use crate::wording;

/// Enough about each file of a directory to tell whether it has changed. Nothing is read, so any file will do.
#[derive(PartialEq, Eq)]
pub struct DirectoryState(Vec<FileStamp>);

#[derive(PartialEq, Eq)]
struct FileStamp {
    path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
}

impl DirectoryState {
    /// Empty for a link, since only the link would go.
    pub fn of(directory: &Path) -> Result<Self> {
        let mut files = Vec::new();
        if directory.is_symlink() || !directory.exists() {
            return Ok(Self(files));
        }
        for entry in WalkDir::new(directory).sort_by_file_name() {
            let entry = entry.map_err(|error| Diagnostic::walk(directory, &error))?;
            let metadata = entry.metadata().map_err(|error| Diagnostic::walk(directory, &error))?;
            if !metadata.is_dir() {
                let path = entry.path().strip_prefix(directory).unwrap_or(entry.path()).to_owned();
                files.push(FileStamp { path, length: metadata.len(), modified: metadata.modified().ok() });
            }
        }
        Ok(Self(files))
    }

    pub fn paths(&self) -> Vec<TreePath> {
        self.0.iter().map(|file| TreePath::of(&file.path)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Suite {
    /// Why the expected directory of this name must stay, if it must.
    pub(super) fn objection_to_pruning(&self, name: &str, files: &DirectoryState) -> Result<Option<Diagnostic>> {
        let directory = self.expected().join(name);
        if files.is_empty() {
            return Ok(None);
        }
        let custody = Custody::of(&directory)?;
        let files = files.paths();
        let is_lost = |file: &&TreePath| match custody.owner(file) {
            FileOwner::Golden => false,
            FileOwner::ThisCheckout | FileOwner::User => true,
            // No copy can be kept of a link, or of a file whose name is no UTF-8.
            FileOwner::Unknown => !directory.join(file.as_str()).symlink_metadata().is_ok_and(|it| it.is_file()),
        };
        let lost: Vec<&TreePath> = files.iter().filter(is_lost).collect();
        if !lost.is_empty() {
            return Ok(Some(custody::would_lose(&directory, &lost).help("commit, move or delete what is yours")));
        }

        // The fixtures are listed again, since a `review` may have waited while they changed.
        let entries = self.entries()?;
        let kept = |why: String| Diagnostic::error(format!("{} is kept, since {why}", directory.display()));
        if let Some(own) = entries.iter().find(|entry| !entry.is_orphan() && entry.name == name) {
            return Ok(self.keeps_golden(own).then(|| kept("it has a fixture now".to_owned()).help("run this again")));
        }
        let refused = entries.iter().filter(|entry| self.is_left_without_golden(entry));
        let refused: Vec<&str> = refused.map(|entry| entry.name.as_str()).collect();
        if refused.is_empty() {
            return Ok(None);
        }
        let why = format!("it may be the golden of {} under an earlier name", wording::list(&refused, 3));
        Ok(Some(kept(why).help("mend that fixture so that it gets a golden, and prune again")))
    }

    /// A fixture that cannot be read may be one that does.
    fn keeps_golden(&self, entry: &CatalogEntry) -> bool {
        Fixture::load(self, entry).map_or(true, |fixture| fixture.config.keeps_golden())
    }

    /// Whether a fixture has no expected directory, and an update would refuse to write one.
    fn is_left_without_golden(&self, entry: &CatalogEntry) -> bool {
        let has_golden = || self.expected().join(&entry.name).exists();
        if entry.is_orphan() || has_golden() || !self.keeps_golden(entry) {
            return false;
        }
        let plan = Plan { action: SuiteAction::Test, strict: false, shown: Default::default() };
        // Another thread may write it in the meantime.
        self.evaluate(entry, plan).pending.is_none() && !has_golden()
    }
}
