//! What a generator is given.

use std::path::{Path, PathBuf};

use crate::facts::Facts;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Result};

pub struct Input {
    pub name: String,
    pub folder: PathBuf,
    pub suite_root: PathBuf,
    pub facts: Facts,
}

impl Input {
    /// The second is what kOps's own test cases call it.
    pub const SPEC_FILES: [&str; 2] = ["cluster.yaml", "in-v1alpha2.yaml"];

    /// The kOps spec.
    pub fn spec(&self) -> Result<Source> {
        let found = Self::SPEC_FILES.iter().find_map(|name| read_if_there(&self.folder.join(name)).transpose());
        found.unwrap_or_else(|| {
            let problem = Diagnostic::error(format!("{} has no {}", self.folder.display(), Self::SPEC_FILES[0]));
            Err(problem.help("add a kOps spec, or name a `command` under [generator] in goldpath.toml").into())
        })
    }

    pub fn ssh_key(&self) -> Result<Option<Source>> {
        read_if_there(&self.folder.join("id_rsa.pub"))
    }
}

/// A broken link counts as being there, so that it is reported rather than passed over.
pub fn read_if_there(path: &Path) -> Result<Option<Source>> {
    // Opening a pipe would wait for ever, and hold back every other fixture's result.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Diagnostic::error(format!("{} is not an ordinary file", path.display())).into());
    }
    path.symlink_metadata().is_ok().then(|| Source::read(path)).transpose()
}
