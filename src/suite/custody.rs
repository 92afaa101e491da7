//! Whose the files in an expected directory are. An update deletes only what git or the generator can bring back.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::git;
use crate::glob::Glob;
use crate::source::{Diagnostic, Result};
use crate::tree::TreePath;
use crate::wording;

/// What running Terraform leaves in a folder, as the name of a file or of a folder on the way to it.
const LEFT_BY_TERRAFORM: [&str; 6] = ["*.tfstate", "*.tfstate.*", ".terraform", ".terraform.*", "*tfplan", "crash.log"];

/// In git's own folder: the files that updates have added, which git does not know of until they are staged.
const RECORD: &str = "goldpath-added";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOwner {
    /// It is part of the golden, and goes once the generator stops writing it.
    Golden,
    /// Git ignores it, so no other checkout has it, and it is no part of the golden.
    ThisCheckout,
    /// Somebody put it there, and there is no other copy.
    User,
}

/// What is known of the files in one expected directory.
#[derive(Default)]
pub struct Custody {
    /// Those that git tracks, or that an update added.
    of_golden: HashSet<String>,
    ignored: HashSet<String>,
}

impl Custody {
    pub fn of(directory: &Path) -> Result<Self> {
        let Some(record) = AddedFiles::for_directory(directory)? else { return Ok(Self::default()) };
        let list = |options: &[&str]| -> Result<HashSet<String>> {
            let listing = git::run(directory, &[&["ls-files", "-z"], options].concat(), Stdio::null())?;
            Ok(git::records(&listing).collect())
        };
        let mut of_golden = list(&["--cached"])?;
        of_golden.extend(record.read()?);
        let mut ignored = list(&["--others", "--ignored", "--exclude-standard"])?;
        // Where git ignores the whole suite, its ignoring a file says nothing about that file.
        if of_golden.is_empty() && list(&["--others", "--exclude-standard"])?.is_empty() {
            ignored.clear();
        }
        Ok(Self { of_golden, ignored })
    }

    pub fn owner(&self, file: &TreePath) -> FileOwner {
        if self.of_golden.contains(file.as_str()) {
            return FileOwner::Golden;
        }
        if self.ignored.contains(file.as_str()) {
            return FileOwner::ThisCheckout;
        }
        // With nothing known of the directory, only a name can tell a user's file from an earlier output.
        let knows_golden = !self.of_golden.is_empty();
        if knows_golden || is_left_by_terraform(file) { FileOwner::User } else { FileOwner::Golden }
    }
}

fn is_left_by_terraform(file: &TreePath) -> bool {
    let matches = |name: &str| LEFT_BY_TERRAFORM.iter().any(|pattern| Glob((*pattern).to_owned()).matches(name));
    file.as_str().split('/').any(matches)
}

/// The failure of an update that would have to delete these files.
pub fn would_lose(directory: &Path, files: &[&TreePath]) -> Diagnostic {
    let files = wording::list(files, 3);
    let message = format!("{} holds {files}, which git could not bring back after an update", directory.display());
    Diagnostic::error(message).help("move or delete what is yours, or have the golden leave it alone with `ignore`")
}

/// Notes that an update added these files to an expected directory, so that a later one may delete them.
pub fn record_added(directory: &Path, files: &[&TreePath]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    match AddedFiles::for_directory(directory)? {
        Some(record) => record.add(files),
        None => Ok(()),
    }
}

/// One expected directory's share of the [`RECORD`], which has a path from the top of the work tree on each line.
struct AddedFiles {
    file: PathBuf,
    prefix: String,
}

impl AddedFiles {
    /// `None` outside a git work tree.
    fn for_directory(directory: &Path) -> Result<Option<Self>> {
        let real = directory.canonicalize().map_err(|error| Diagnostic::io("find", directory, &error))?;
        let Some(top) = real.ancestors().find(|folder| folder.join(".git").exists()) else { return Ok(None) };
        let mut git_folder = top.join(".git");
        // In a submodule or a further work tree, it is a file that says where the folder is.
        if let Some(elsewhere) = fs::read_to_string(&git_folder).unwrap_or_default().strip_prefix("gitdir: ") {
            git_folder = top.join(elsewhere.trim_end());
        }
        let prefix = format!("{}/", TreePath::of(real.strip_prefix(top).unwrap_or(&real)));
        Ok(Some(Self { file: git_folder.join(RECORD), prefix }))
    }

    fn read(&self) -> Result<HashSet<String>> {
        let text = match fs::read_to_string(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Diagnostic::io("read", &self.file, &error))?,
        };
        Ok(text.lines().filter_map(|path| path.strip_prefix(&self.prefix)).map(str::to_owned).collect())
    }

    fn add(&self, files: &[&TreePath]) -> Result<()> {
        let known = self.read()?;
        let new = files.iter().filter(|file| !known.contains(file.as_str()));
        let lines: String = new.map(|file| format!("{}{file}\n", self.prefix)).collect();
        let record = File::options().create(true).append(true).open(&self.file);
        let written = record.and_then(|mut record| record.write_all(lines.as_bytes()));
        Ok(written.map_err(|error| Diagnostic::io("write", &self.file, &error))?)
    }
}
