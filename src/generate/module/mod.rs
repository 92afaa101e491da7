//! The generator for Terraform modules: the output is what the module evaluates to.

mod golden;
mod scenario;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::input::Files;
use super::{Failure, Generated, GeneratorInput};
use crate::document::Spanned;
use crate::secrets::Mask;
use crate::source::{Diagnostic, Error, Level, Result, limits};
use crate::terraform::{self, Configuration, Inputs, RefusalKind};
use crate::tree::{Tree, TreePath};
pub use golden::{golden, json, upgrade_notice};
pub use scenario::Scenario;

/// The one file of a module fixture's expected directory.
const GOLDEN_FILE: &str = "evaluated.yaml";

/// Where a fixture's Terraform is.
#[derive(Clone)]
pub enum ModuleUnderTest {
    /// In this folder, from the suite's root.
    Shared(Spanned<String>),
    /// An example or a test run of the module in this folder.
    Following(Spanned<String>, Scenario),
    /// In the fixture itself, or in one that it extends.
    Own,
}

/// A module's files with their evaluation, which the check goes on from.
pub struct Evaluated {
    pub files: Tree,
    pub configuration: Configuration,
}

impl ModuleUnderTest {
    /// Whether a fixture is a root module by itself.
    pub fn is_in(files: &Files) -> Result<bool> {
        Ok(!own_terraform(files)?.is_empty() && files.spec_parts()?.is_empty())
    }

    /// The root module's folder, as the user would type it.
    pub fn folder(&self, input: &GeneratorInput) -> Result<PathBuf> {
        Ok(match self {
            Self::Shared(path) => input.suite_root.join(&path.value),
            Self::Following(path, scenario) => scenario.folder(&input.suite_root.join(&path.value)),
            Self::Own => {
                // Fixtures lie side by side, so a path that leaves one of them leads to the same place from any.
                let paths: Vec<_> =
                    own_terraform(&input.files)?.iter().map(|name| input.files.path_of(name)).try_collect()?;
                let folder = paths.iter().flatten().filter_map(|path| path.parent()).all_equal_value();
                folder.unwrap_or(input.files.folder()).to_owned()
            }
        })
    }

    /// The folder of the module that fixtures share, unless each is a module of its own.
    pub fn under_test(&self, suite_root: &Path) -> Option<PathBuf> {
        match self {
            Self::Shared(path) | Self::Following(path, _) => Some(suite_root.join(&path.value)),
            Self::Own => None,
        }
    }

    pub fn generate(&self, input: &GeneratorInput) -> Result<Generated, Failure> {
        let tfvars = input.files.variable_files()?;
        // What one developer has in the module's folder, or has selected there, must not change the golden.
        let inputs = Inputs {
            arguments: tfvars,
            ignores_automatic_files: true,
            workspace: Some("default".to_owned()),
            is_for_any_checkout: true,
            data_folder: terraform::data_folder(),
            ..Inputs::default()
        };
        let inputs = inputs.with_facts(&input.facts);
        if let Self::Following(path, scenario) = self {
            return scenario.generate(&input.suite_root.join(&path.value), input, inputs);
        }
        evaluate(self.open(input)?, &inputs)
    }

    fn open(&self, input: &GeneratorInput) -> Result<Tree> {
        let folder = self.folder(input)?;
        let opened = Tree::open(&Path::new(".").join(&folder), &[input.suite_root.join(".")]);
        let Self::Shared(path) = self else {
            let mut files = opened?;
            for name in input.files.names()? {
                if let Some(elsewhere) = input.files.path_of(name)?.filter(|path| !path.starts_with(&folder)) {
                    files.insert(TreePath::new(name), limits::read_file(&elsewhere)?);
                }
            }
            return Ok(files);
        };
        opened
            .ok()
            .filter(|files| has_terraform(&folder, files))
            .ok_or_else(|| no_module(&folder).at(&path.span).into())
    }
}

fn evaluate(files: Tree, inputs: &Inputs) -> Result<Generated, Failure> {
    let (golden, configuration) = terraform::evaluate_both_ways(&files, inputs, bless).map_err(Failure::Refused)?;
    Ok(generated(golden, Evaluated { files, configuration }))
}

fn generated(golden: String, module: Evaluated) -> Generated {
    Generated { tree: Tree::from_iter([(GOLDEN_FILE, golden)]), module: Some(module), ..Generated::default() }
}

/// The golden of an exact evaluation, unless Terraform would not plan it.
fn bless(configuration: Configuration) -> Result<String> {
    if let Some(missing) = configuration.missing_modules.first() {
        return Err(Diagnostic::error(missing.reason.to_string())
            .at(missing.reason.span())
            .help(missing.reason.help())
            .into());
    }
    // Terraform stops at a failed validation, so what else is wrong may only follow from the bad input.
    refuse(&configuration, RefusalKind::Condition)?;
    refuse(&configuration, RefusalKind::Expression)?;
    Ok(golden(&configuration).text)
}

/// The files of a module that the user named.
pub fn open(folder: &Path, also_allowed: &[PathBuf]) -> Result<Tree> {
    Some(Tree::open(folder, also_allowed)?)
        .filter(|files| has_terraform(folder, files))
        .ok_or_else(|| no_module(folder).into())
}

/// The same for a module's tests. A folder with no module of its own may still have runs that name others.
pub fn open_for_tests(folder: &Path, also_allowed: &[PathBuf]) -> Result<Tree> {
    if folder.is_file() {
        let problem = Diagnostic::error(format!("{} is a file", folder.display()));
        return Err(problem.help("name the module's folder, and one test file with `--filter FILE`").into());
    }
    Tree::open(folder, also_allowed)
}

/// The names of the variables that have no default.
pub fn required_variables(folder: &Path) -> Result<Vec<String>> {
    terraform::required_variables(&open(folder, &[])?)
}

fn has_terraform(folder: &Path, files: &Tree) -> bool {
    // If the folder cannot be listed, the evaluation says why.
    let is_listed = files.files_in(&TreePath::root()).map_or(true, |all| all.iter().any(terraform::is_configuration));
    is_listed && !folder.is_file()
}

fn no_module(folder: &Path) -> Diagnostic {
    let problem = Diagnostic::error(format!("there is no Terraform module in {}", folder.display()));
    problem.help("name the folder of its .tf files; in a suite's settings, from the suite's root")
}

/// The names of a fixture's own Terraform files.
fn own_terraform(files: &Files) -> Result<Vec<&str>> {
    let is_terraform = |name: &&str| !name.contains('/') && terraform::is_configuration(&TreePath::new(name));
    Ok(files.names()?.filter(is_terraform).collect())
}

/// An error of all that Terraform would refuse for this kind of reason.
pub fn refuse(configuration: &Configuration, kind: RefusalKind) -> Result<()> {
    let refusals = configuration.refusals.iter().filter(|refusal| refusal.kind == kind);
    let errors = refusals.map(|refusal| Diagnostic { level: Level::Error, ..refusal.warning.clone() }).collect_vec();
    if errors.is_empty() { Ok(()) } else { Err(Mask::new(&configuration.secrets).guard(Error(errors))) }
}
