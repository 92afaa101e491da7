//! One folder under `fixtures/`, with the settings and facts that apply to it.

use std::path::{Path, PathBuf};

use super::{Config, Suite, Tracer};
use crate::facts::Facts;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Result};

/// The second is what kOps's own test cases call it.
pub const SPEC_FILES: [&str; 2] = ["cluster.yaml", "in-v1alpha2.yaml"];
pub const FACTS_FILE: &str = "facts.yaml";
pub const CONFIG_FILE: &str = "fixture.toml";
const SSH_KEY_FILE: &str = "id_rsa.pub";

pub struct Fixture {
    pub name: String,
    pub folder: PathBuf,
    pub suite_root: PathBuf,
    pub config: Config,
    pub facts: Facts,
}

impl Fixture {
    pub fn load(suite: &Suite, name: &str) -> Result<Self> {
        let folder = suite.fixtures().join(name);
        if !folder.is_dir() {
            let problem = Diagnostic::error(format!("{} is a link that leads nowhere", folder.display()));
            return Err(problem.help("correct the link, or delete it").into());
        }
        let config = match read_if_there(&folder.join(CONFIG_FILE))? {
            Some(own) => suite.config.clone().with_file(&own)?,
            None => suite.config.clone(),
        };
        let facts = read_if_there(&folder.join(FACTS_FILE))?.as_ref().map(Facts::parse).transpose()?;
        let (name, suite_root) = (name.to_owned(), suite.root.clone());
        Ok(Self { name, folder, suite_root, config, facts: facts.unwrap_or_default() })
    }

    /// The built-in generator's input.
    pub fn spec(&self) -> Result<Source> {
        let found = SPEC_FILES.iter().find_map(|name| read_if_there(&self.folder.join(name)).transpose());
        found.unwrap_or_else(|| {
            let problem = Diagnostic::error(format!("{} has no {}", self.folder.display(), SPEC_FILES[0]));
            Err(problem.help("add a kOps spec, or name a `command` under [generator] in goldpath.toml").into())
        })
    }

    pub fn ssh_key(&self) -> Result<Option<Source>> {
        read_if_there(&self.folder.join(SSH_KEY_FILE))
    }

    pub fn tracer(&self) -> Tracer<'_> {
        Tracer { facts: &self.facts, config: &self.config, inputs: None }
    }
}

/// A link to nowhere counts as being there, so that it is reported rather than passed over.
pub fn read_if_there(path: &Path) -> Result<Option<Source>> {
    // Opening a pipe would wait for ever, and hold back every other fixture's result.
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Diagnostic::error(format!("{} is not an ordinary file", path.display())).into());
    }
    path.symlink_metadata().is_ok().then(|| Source::read(path)).transpose()
}
