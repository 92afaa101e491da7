//! Whose the files in an expected directory are. An update deletes only what can be brought back.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sha2::{Digest, Sha256};

use crate::git;
use crate::glob::Glob;
use crate::source::{Diagnostic, Result, limits};
use crate::tree::{Tree, TreePath, write};
use crate::wording;

/// What running Terraform leaves in a folder, as the name of a file or of a folder on the way to it.
const LEFT_BY_TERRAFORM: [&str; 6] = ["*.tfstate", "*.tfstate.*", ".terraform", ".terraform.*", "*tfplan", "crash.log"];

/// In git's own folder: what updates have written, which git does not know of until it is staged.
const RECORDS: &str = "goldpath-written";

/// Holds a numbered folder for each time that files of unknown origin were deleted or replaced.
const COPIES: &str = ".goldpath/kept";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileOwner {
    /// It is part of the golden, and goes once the generator stops writing it.
    Golden,
    /// Git ignores it, so no other checkout has it, and it is no part of the golden.
    ThisCheckout,
    /// Somebody put it there, and there is no other copy.
    User,
    /// Nothing tells whether a generator or a person wrote it. It may go once a copy is kept.
    Unknown,
}

/// What is known of the files in one expected directory.
#[derive(Default)]
pub struct Custody {
    /// Those that are still as git has them, or as an update wrote them.
    of_golden: HashSet<String>,
    /// Whether git tracks any of the files, or an update has written any.
    knows_golden: bool,
    ignored: HashSet<String>,
}

impl Custody {
    pub fn of(directory: &Path) -> Result<Self> {
        let Some(record) = WrittenFiles::for_directory(directory)? else { return Ok(Self::default()) };
        let list = |options: &[&str]| -> Result<HashSet<String>> {
            let listing = git::run(directory, &[&["ls-files", "-z"], options].concat(), Stdio::null())?;
            Ok(git::records(&listing).collect())
        };
        let (tracked, modified, written) = (list(&["--cached", "-v"])?, list(&["--modified"])?, record.read()?);
        let knows_golden = !tracked.is_empty() || !written.is_empty();
        // Under any other tag, git does not look for edits.
        let watched = tracked.iter().filter_map(|line| line.strip_prefix("H "));
        let mut of_golden: HashSet<String> = watched.filter(|file| !modified.contains(*file)).map(Into::into).collect();
        for line in &written {
            let Some((_, file)) = line.split_once(' ') else { continue };
            if of_golden.contains(file) {
                continue;
            }
            if limits::read_ordinary(&directory.join(file))?.is_some_and(|bytes| record_line(file, &bytes) == *line) {
                of_golden.insert(file.to_owned());
            }
        }
        let mut ignored = list(&["--others", "--ignored", "--exclude-standard"])?;
        // Where git ignores the whole suite, its ignoring a file says nothing about that file.
        if !knows_golden && list(&["--others", "--exclude-standard"])?.is_empty() {
            ignored.clear();
        }
        Ok(Self { of_golden, knows_golden, ignored })
    }

    pub fn owner(&self, file: &TreePath) -> FileOwner {
        if self.of_golden.contains(file.as_str()) {
            return FileOwner::Golden;
        }
        if self.ignored.contains(file.as_str()) {
            return FileOwner::ThisCheckout;
        }
        if self.knows_golden || is_left_by_terraform(file) { FileOwner::User } else { FileOwner::Unknown }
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
    Diagnostic::error(message)
        .help("commit, move or delete what is yours, or have the golden leave it alone with `ignore`")
}

/// Copies those of a directory's `files` that git could not bring back to a new folder under `home`, which holds the
/// directory. Gives a note of where they are, if there were any.
pub fn keep_copies(home: &Path, directory: &Path, files: &[&TreePath]) -> Result<Option<Diagnostic>> {
    if files.is_empty() {
        return Ok(None);
    }
    // Without git's answer, every file is copied.
    let custody = Custody::of(directory).unwrap_or_default();
    let mut number = 1;
    while home.join(format!("{COPIES}/{number}")).symlink_metadata().is_ok() {
        number += 1;
    }
    let below_home = TreePath::of(directory.strip_prefix(home).unwrap_or(directory));
    let folder = TreePath::new(&format!("{COPIES}/{number}")).join(below_home.as_str());
    let (mut copies, mut names) = (Tree::new(), Vec::new());
    for file in files.iter().filter(|file| custody.owner(file) != FileOwner::Golden) {
        if let Some(bytes) = limits::read_ordinary(&directory.join(file.as_str()))? {
            copies.insert(folder.join(file.as_str()), bytes);
            names.push(file);
        }
    }
    if names.is_empty() {
        return Ok(None);
    }
    copies.insert(TreePath::new(COPIES).join(".gitignore"), "*\n");
    write::merge_into(&Path::new(".").join(home), &copies)?;
    let (names, place) = (wording::list(&names, 3), home.join(folder.as_str()));
    Ok(Some(Diagnostic::note(format!("git has no copy of {names}, so one is kept in {}", place.display()))))
}

/// Notes what an update wrote to an expected directory, so that a later one may delete it unless it is edited.
pub fn record_written(directory: &Path, old: Option<&Tree>, updated: &Tree) -> Result<()> {
    let Some(record) = WrittenFiles::for_directory(directory)? else { return Ok(()) };
    let (earlier, mut lines) = (record.read()?, Vec::new());
    for (file, bytes) in updated.held() {
        let line = record_line(file.as_str(), bytes);
        let is_untouched = old.is_some_and(|old| old.held().get(file) == Some(bytes));
        if !is_untouched || earlier.contains(&line) {
            lines.push(line);
        }
    }
    record.write(&lines)
}

fn record_line(file: &str, bytes: &[u8]) -> String {
    format!("{} {file}", hex::encode(Sha256::digest(bytes)))
}

/// One expected directory's file among the [`RECORDS`], with a [`record_line`] for each file that was written.
struct WrittenFiles {
    folder: PathBuf,
    name: String,
}

impl WrittenFiles {
    /// `None` outside a git work tree.
    fn for_directory(directory: &Path) -> Result<Option<Self>> {
        let real = directory.canonicalize().map_err(|error| Diagnostic::io("find", directory, &error))?;
        let Some(top) = real.ancestors().find(|folder| folder.join(".git").exists()) else { return Ok(None) };
        let mut git_folder = top.join(".git");
        // In a submodule or a further work tree, it is a file that says where the folder is.
        if let Some(elsewhere) = fs::read_to_string(&git_folder).unwrap_or_default().strip_prefix("gitdir: ") {
            git_folder = top.join(elsewhere.trim_end());
        }
        let from_top = TreePath::of(real.strip_prefix(top).unwrap_or(&real));
        Ok(Some(Self { folder: git_folder.join(RECORDS), name: hex::encode(Sha256::digest(from_top.as_str())) }))
    }

    fn read(&self) -> Result<HashSet<String>> {
        let path = self.folder.join(&self.name);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| Diagnostic::io("read", &path, &error))?,
        };
        Ok(text.lines().map(str::to_owned).collect())
    }

    fn write(&self, lines: &[String]) -> Result<()> {
        write::merge_into(&self.folder, &Tree::from_iter([(&self.name, lines.join("\n"))]))
    }
}
