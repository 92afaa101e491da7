//! Starting a suite.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::scenarios::{FixtureSubject, FoundScenarios, LeftOut, Proposal};
use super::{DEPTH, FixtureOrigin, UPDATE};
use crate::document::Notation;
use crate::generate::Generator;
use crate::generate::module::{self, ModuleUnderTest};
use crate::report::{self, Case};
use crate::source::{Diagnostic, Result};
use crate::suite::{CONFIG_FILE, EXPECTED, FIXTURES, FixtureName, Plan, SchemaKind, Suite, fixture};
use crate::tree::{TreePath, write};

const STARTER_NAME: &str = "starter";
const STARTER_CONFIG: &str = include_str!("../starter/goldpath.toml");
const MODULE_FIXTURE: &str = "defaults";
const MODULE_CONFIG: &str = include_str!("../starter/module.toml");

/// What `init --module` has made.
#[derive(Default)]
pub struct NewSuite {
    pub defaults: Defaults,
    pub examples: Vec<Case>,
    pub runs: Vec<Case>,
    /// The examples that cannot be evaluated, and so have no fixture.
    pub refused_examples: Vec<Case>,
    pub left_out: Vec<LeftOut>,
}

/// What became of the fixture that leaves each variable at its default.
#[derive(Default)]
pub enum Defaults {
    /// The suite was there already.
    #[default]
    NotTried,
    Kept(Case),
    Refused(Case),
}

impl Suite {
    /// Starts a suite in `root`, with one fixture and its expected directory. Nothing is overwritten.
    pub fn init(root: &Path) -> Result<Case> {
        let suite = Self::create(root, STARTER_CONFIG)?;
        suite.add(
            &FixtureName(STARTER_NAME.to_owned()),
            &FixtureOrigin::Starter,
            Vec::new(),
            report::Options::default(),
        )
    }

    /// Starts a suite for the Terraform module in `module`: a fixture that leaves each variable at its default, and one
    /// for each example and each run. To a suite for that module, it adds those that are missing.
    pub fn init_for_module(root: &Path, module: &Path) -> Result<NewSuite> {
        let required = module::required_variables(module)?;
        let path = path_between(root, module)?;
        let FoundScenarios { mut proposals, left_out } = FoundScenarios::in_module(module)?;
        let mut started = NewSuite { left_out, ..NewSuite::default() };
        if let Some(suite) = Self::open_for_module(root, &path) {
            let followed = suite.followed(&suite.entries()?);
            proposals.retain(|proposal| !followed.contains(&proposal.subject));
            if !proposals.is_empty() {
                suite.add_proposals(proposals, &mut started)?;
                return Ok(started);
            }
        }
        let suite = Self::create(root, &MODULE_CONFIG.replace("FOLDER", &Notation::Toml.quote(&path)))?;
        let variables = suite.write_defaults(&required)?;
        suite.add_proposals(proposals, &mut started)?;
        let mut defaults = suite.run(&suite.fixture_named(MODULE_FIXTURE)?, first_update()).case;
        // Many modules refuse their own defaults, and the suite is not to start with a failure for that.
        let has_others = !started.examples.is_empty() || !started.runs.is_empty();
        if has_others && !defaults.errors.is_empty() {
            suite.remove_fixture(MODULE_FIXTURE)?;
            started.defaults = Defaults::Refused(defaults);
            return Ok(started);
        }
        if !defaults.written {
            let note = Diagnostic::note(format!("the suite was started, but {MODULE_FIXTURE} has no golden yet"));
            let help = format!("set variables in {}, and run `goldpath update-golden`", variables.display());
            defaults.notices.push(note.help(help));
        }
        started.defaults = Defaults::Kept(defaults);
        Ok(started)
    }

    /// The suite in `root`, if there is one and it is for the module at `path`.
    fn open_for_module(root: &Path, path: &str) -> Option<Self> {
        let suite = Self::open(root).ok()?;
        let Generator::Module(ModuleUnderTest::Shared(own)) = &suite.config.generator else { return None };
        (TreePath::new(own) == TreePath::new(path)).then_some(suite)
    }

    /// Gives the path of the fixture's tfvars file.
    fn write_defaults(&self, required: &[String]) -> Result<PathBuf> {
        let unset: String = required.iter().map(|name| format!("# {name} =\n")).collect();
        let note = if unset.is_empty() {
            ""
        } else {
            "# These have no default, and stay open in the golden until they are set:\n"
        };
        let text = format!("# The module's inputs for this fixture.\n{note}{unset}");
        self.write_fixture(MODULE_FIXTURE, "terraform.tfvars", &text)
    }

    fn write_fixture(&self, name: &str, file: &str, text: &str) -> Result<PathBuf> {
        let folder = self.fixtures().join(name);
        fs::create_dir_all(&folder).map_err(|error| Diagnostic::io("create", &folder, &error))?;
        write::create_file(&folder.join(file), text.as_bytes())?;
        Ok(folder.join(file))
    }

    /// Only for one that this run has written.
    fn remove_fixture(&self, name: &str) -> Result<()> {
        let folder = self.fixtures().join(name);
        Ok(fs::remove_dir_all(&folder).map_err(|error| Diagnostic::io("remove", &folder, &error))?)
    }

    fn add_proposals(&self, proposals: Vec<Proposal>, started: &mut NewSuite) -> Result<()> {
        // Some file systems do not tell `Basic` from `basic`.
        let mut taken: HashSet<String> = self.entries()?.iter().map(|entry| entry.name.to_lowercase()).collect();
        let mut subjects = HashMap::new();
        for Proposal { subject, name: wanted, settings } in proposals {
            let (mut name, mut number) = (wanted.clone(), 1);
            while !taken.insert(name.to_lowercase()) {
                number += 1;
                name = format!("{wanted}-{number}");
            }
            let text = SchemaKind::Config.comment(&self.root, DEPTH) + &settings;
            self.write_fixture(&name, fixture::CONFIG_FILE, &text)?;
            subjects.insert(name, subject);
        }
        for entry in self.entries()? {
            let Some(subject) = subjects.remove(&entry.name) else { continue };
            let case = self.run(&entry, first_update()).case;
            match subject {
                FixtureSubject::Example(_) if !case.errors.is_empty() => {
                    self.remove_fixture(&entry.name)?;
                    started.refused_examples.push(case);
                }
                FixtureSubject::Example(_) => started.examples.push(case),
                FixtureSubject::Run { .. } => started.runs.push(case),
            }
        }
        Ok(())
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

fn first_update() -> Plan {
    Plan { action: UPDATE, strict: false, shown: report::Options::default() }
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
