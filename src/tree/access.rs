//! Which folders may be read. A pull request chooses the paths in its Terraform, and must not reach credentials.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TreePath;
use crate::git;
use crate::source::{Diagnostic, Result};

const GIT: &str = ".git";

/// Every path in it has had its links resolved.
#[derive(Debug)]
pub struct AllowedRoots {
    root: PathBuf,
    allowed: Mutex<HashSet<PathBuf>>,
    /// The folders that [`AllowedRoots::allow_in_work_tree`] has looked at.
    asked: Mutex<HashSet<TreePath>>,
}

impl AllowedRoots {
    pub fn new(root: PathBuf, mut allowed: HashSet<PathBuf>) -> Self {
        allowed.insert(root.clone());
        Self { root, allowed: Mutex::new(allowed), asked: Mutex::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really is, once links are followed. `None` if there is nothing there.
    pub fn locate(&self, path: &TreePath) -> Result<Option<PathBuf>> {
        let real = match self.root.join(path.as_str()).canonicalize() {
            Ok(real) => real,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => return Err(Diagnostic::io("read", Path::new(path.as_str()), &error).into()),
        };
        if self.is_in_git(&real) {
            let problem = Diagnostic::error(format!("{path} is in {GIT}, which goldpath never reads"));
            return Err(problem.help("take the value from a variable").into());
        }
        if !self.is_allowed(&real) {
            let folder = as_typed(if real.is_dir() { &real } else { real.parent().unwrap_or(&real) });
            let problem = Diagnostic::error(format!("{path} is outside the checked folder"));
            return Err(problem.help(format!("to let goldpath read it, add `--allow-read {folder}`")).into());
        }
        Ok(Some(real))
    }

    pub fn allow_in_work_tree(&self, folder: &TreePath, is_wanted: fn(&TreePath) -> bool) {
        // Held to the end, or another thread would take the folder for allowed before it is.
        let mut asked = lock(&self.asked);
        if !asked.insert(folder.clone()) {
            return;
        }
        // Whoever goes on to read the folder reports why it cannot be read.
        let Ok(real) = self.root.join(folder.as_str()).canonicalize() else { return };
        if self.is_allowed(&real) || !self.is_in_work_tree(&real) {
            return;
        }
        let mut entries = real.read_dir().into_iter().flatten().flatten();
        if entries.any(|entry| is_wanted(&TreePath::new(&entry.file_name().to_string_lossy()))) {
            lock(&self.allowed).insert(real);
        }
    }

    pub fn allow_link_in_work_tree(&self, link: &TreePath, is_wanted: fn(&TreePath) -> bool) {
        let link = self.root.join(link.as_str());
        if link.is_symlink()
            && let Ok(real) = link.canonicalize()
            && self.is_in_work_tree(&real)
            && is_wanted(&TreePath::of(&real))
        {
            lock(&self.allowed).insert(real);
        }
    }

    pub fn allow(&self, folder: &TreePath) {
        lock(&self.allowed).extend(self.root.join(folder.as_str()).canonicalize());
    }

    pub fn is_top_of_work_tree(&self) -> bool {
        self.root.join(GIT).exists()
    }

    /// Without git, or outside a work tree, nothing is ignored.
    pub fn is_ignored_by_git(&self, file: &TreePath) -> bool {
        let mut git = Command::new("git");
        git.args(["check-ignore", "--quiet", "--", file.as_str()]).current_dir(&self.root);
        git.output().is_ok_and(|output| output.status.success())
    }

    pub fn ignored_by_git_in(&self, path: &TreePath) -> HashSet<TreePath> {
        let path = format!("./{path}");
        let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", &path];
        let listing = git::run(&self.root, &arguments, Stdio::null()).unwrap_or_default();
        git::records(&listing).map(|file| TreePath::new(&file)).collect()
    }

    fn is_in_work_tree(&self, real: &Path) -> bool {
        let top = self.root.ancestors().find(|folder| folder.join(GIT).exists());
        top.is_some_and(|top| real.starts_with(top))
    }

    fn is_allowed(&self, real: &Path) -> bool {
        let allowed = lock(&self.allowed);
        real.ancestors().any(|folder| allowed.contains(folder))
    }

    /// A checkout may itself lie inside another's `.git`, so the folders above the root do not count.
    fn is_in_git(&self, real: &Path) -> bool {
        let mut own = real.ancestors().take_while(|path| !self.root.starts_with(path));
        own.any(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(GIT)))
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder as an argument for a shell: from the working directory, if the two have more than `/` in common.
fn as_typed(folder: &Path) -> String {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let mut shared = here.ancestors().enumerate().filter(|(_, above)| above.parent().is_some());
    let relative = shared.find_map(|(steps, above)| {
        let down = folder.strip_prefix(above).ok()?.components();
        Some(std::iter::repeat_n(Component::ParentDir, steps).chain(down).collect::<PathBuf>())
    });
    let text = relative.as_deref().unwrap_or(folder).to_string_lossy();
    let text = if text.is_empty() { "." } else { &text };
    shlex::try_quote(text).map_or_else(|_| text.to_owned(), Into::into)
}
