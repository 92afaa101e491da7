//! Starting a suite.

use std::fs;
use std::path::Path;

use clap::ValueEnum;

use super::Origin;
use crate::report::{self, Case};
use crate::source::diagnostic::{Diagnostic, Result};
use crate::suite::{CONFIG_FILE, EXPECTED, FIXTURES, FixtureName, SchemaKind, Suite};
use crate::tree::write;

const STARTER_NAME: &str = "starter";
const STARTER_CONFIG: &str = include_str!("../starter/goldpath.toml");

impl Suite {
    /// Starts a suite in `root`, with one fixture and its expected directory. Nothing is overwritten.
    pub fn init(root: &Path) -> Result<Case> {
        let suite = Self::create(root, STARTER_CONFIG)?;
        suite.add(&FixtureName(STARTER_NAME.to_owned()), &Origin::Starter, Vec::new(), report::Options::default())
    }

    /// A suite with this configuration, the schemas for editors, and no fixture yet.
    fn create(root: &Path, config: &str) -> Result<Self> {
        let is_taken = |path: &Path| fs::read_dir(path).map_or(path.symlink_metadata().is_ok(), |it| it.count() > 0);
        if let Some(taken) = [CONFIG_FILE, FIXTURES, EXPECTED].into_iter().find(|name| is_taken(&root.join(name))) {
            let help = "add to a suite with `goldpath new NAME`, or start one elsewhere with `goldpath init DIR`";
            let problem = Diagnostic::error(format!("{} already exists", root.join(taken).display()));
            return Err(problem.help(help).into());
        }
        for kind in SchemaKind::value_variants() {
            let path = kind.path_in(root);
            let folder = path.parent().unwrap_or(root);
            write::refuse_link(folder)?;
            fs::create_dir_all(folder).map_err(|error| Diagnostic::io("create", folder, &error))?;
            if path.symlink_metadata().is_err() {
                write::create_file(&path, kind.text().as_bytes())?;
            }
        }
        write::create_file(&root.join(CONFIG_FILE), (SchemaKind::Config.comment(root, 0) + config).as_bytes())?;
        Self::open(root)
    }
}
