//! Starting a suite.

use std::fs;
use std::path::Path;

use clap::ValueEnum;

use super::{Origin, UPDATE};
use crate::document::Notation;
use crate::generate::module;
use crate::report::{self, Case};
use crate::source::{Diagnostic, Result};
use crate::suite::{CONFIG_FILE, EXPECTED, FIXTURES, FixtureName, Plan, SchemaKind, Suite};
use crate::tree::{TreePath, write};

const STARTER_NAME: &str = "starter";
const STARTER_CONFIG: &str = include_str!("../starter/goldpath.toml");
const MODULE_FIXTURE: &str = "defaults";
const MODULE_CONFIG: &str = include_str!("../starter/module.toml");

impl Suite {
    /// Starts a suite in `root`, with one fixture and its expected directory. Nothing is overwritten.
    pub fn init(root: &Path) -> Result<Case> {
        let suite = Self::create(root, STARTER_CONFIG)?;
        suite.add(&FixtureName(STARTER_NAME.to_owned()), &Origin::Starter, Vec::new(), report::Options::default())
    }

    /// Starts a suite for the Terraform module in `module`, with one fixture that leaves each variable at its default.
    pub fn init_for_module(root: &Path, module: &Path) -> Result<Case> {
        let required = module::required_variables(module)?;
        let path = Notation::Toml.quote(&path_between(root, module)?);
        let suite = Self::create(root, &MODULE_CONFIG.replace("FOLDER", &path))?;
        let folder = suite.fixtures().join(MODULE_FIXTURE);
        fs::create_dir_all(&folder).map_err(|error| Diagnostic::io("create", &folder, &error))?;
        let unset: String = required.iter().map(|name| format!("# {name} =\n")).collect();
        let note = if unset.is_empty() {
            ""
        } else {
            "# These have no default, and stay open in the golden until they are set:\n"
        };
        let variables = format!("# The module's inputs for this fixture.\n{note}{unset}");
        write::create_file(&folder.join("terraform.tfvars"), variables.as_bytes())?;
        let plan = Plan { action: UPDATE, strict: false, shown: Default::default() };
        let mut case = suite.run(&suite.fixture_named(MODULE_FIXTURE)?, plan).case;
        if !case.written {
            let note = Diagnostic::note(format!("the suite was started, but {MODULE_FIXTURE} has no golden yet"));
            let help = format!(
                "set variables in {}, and run `goldpath update-golden`",
                folder.join("terraform.tfvars").display()
            );
            case.notices.push(note.help(help));
        }
        Ok(case)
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

/// The way from one folder, which may not exist yet, to another.
fn path_between(from: &Path, to: &Path) -> Result<String> {
    let parts = |path: &Path| {
        let whole =
            std::path::absolute(Path::new(".").join(path)).map_err(|error| Diagnostic::io("read", path, &error))?;
        Ok::<Vec<_>, Diagnostic>(TreePath::of(&whole).as_str().split_terminator('/').map(str::to_owned).collect())
    };
    let (from, to) = (parts(from)?, parts(to)?);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    Ok(TreePath::new(&("../".repeat(from.len() - shared) + &to[shared..].join("/"))).to_string())
}
