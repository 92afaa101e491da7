//! One folder under `fixtures/`, with the settings and facts that apply to it.

use super::{Config, Suite, Tracer};
use crate::facts::Facts;
use crate::generate::{Input, read_if_there};
use crate::source::diagnostic::{Diagnostic, Result};

pub const FACTS_FILE: &str = "facts.yaml";
pub const CONFIG_FILE: &str = "fixture.toml";

pub struct Fixture {
    pub input: Input,
    pub config: Config,
}

impl Fixture {
    pub fn load(suite: &Suite, name: &str) -> Result<Self> {
        let folder = suite.fixtures().join(name);
        if !folder.is_dir() {
            let problem = Diagnostic::error(format!("{} is a link that leads nowhere", folder.display()));
            return Err(problem.help("correct the link, or delete it").into());
        }
        let config =
            read_if_there(&folder.join(CONFIG_FILE))?.iter().try_fold(suite.config.clone(), Config::with_file)?;
        let facts =
            read_if_there(&folder.join(FACTS_FILE))?.as_ref().map(Facts::parse).transpose()?.unwrap_or_default();
        Ok(Self { input: Input { name: name.to_owned(), folder, suite_root: suite.root.clone(), facts }, config })
    }

    pub fn tracer(&self) -> Tracer<'_> {
        Tracer { facts: &self.input.facts, config: &self.config, inputs: None }
    }
}
