//! A module's own test files, as `terraform test` finds and reads them. `eval/testing` runs them.

mod file;
mod grammar;
mod mocks;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(super) use file::{Assert, Run, RunCommand};
pub use file::{BadTestFile, TestFile};
pub(super) use grammar::WrittenAddress;
pub(super) use mocks::{StandIn, StandInTarget, TestProvider};

use super::Inputs;
pub use super::eval::FileRunner;
use crate::source::{Diagnostic, Result};
use crate::tree::{Tree, TreePath};

/// Where test files are looked for, besides the module's own folder, unless the user names another place.
pub const TEST_DIRECTORY: &str = "tests";

/// Each of Terraform's endings, with the one that OpenTofu reads in its place.
const ENDINGS: [(&str, &str); 2] = [(".tftest.hcl", ".tofutest.hcl"), (".tftest.json", ".tofutest.json")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Pass,
    /// It needs a value that is open.
    Unknown,
    /// An assert or one of the module's conditions is false, or an expected failure did not happen.
    Fail,
    /// Terraform would refuse the run or the module.
    Error,
}

/// How one `run` block went. No secret shows in it.
#[derive(Clone, Debug, Default)]
pub struct RunResult {
    pub name: String,
    pub duration: Duration,
    pub errors: Vec<Diagnostic>,
    pub failures: Vec<Diagnostic>,
    /// What could not be decided.
    pub doubts: Vec<Diagnostic>,
    /// Warnings that change no status.
    pub notices: Vec<Diagnostic>,
}

impl RunResult {
    pub fn status(&self) -> RunStatus {
        if !self.errors.is_empty() {
            RunStatus::Error
        } else if !self.failures.is_empty() {
            RunStatus::Fail
        } else if !self.doubts.is_empty() {
            RunStatus::Unknown
        } else {
            RunStatus::Pass
        }
    }
}

/// Runs one file. If Terraform would refuse it, each of its runs is an error.
pub fn run_file(tree: &Tree, path: &TreePath, inputs: &Inputs) -> Vec<RunResult> {
    let file = match TestFile::read(tree, path) {
        Ok(file) => file,
        Err(bad) => return bad.results(),
    };
    match FileRunner::new(tree, &file, inputs) {
        Ok(mut runner) => file.runs.iter().map(|run| runner.run(run, &[])).collect(),
        Err(error) => {
            BadTestFile { run_names: file.runs.iter().map(|run| run.name.clone()).collect(), error }.results()
        }
    }
}

impl BadTestFile {
    fn results(mut self) -> Vec<RunResult> {
        if self.run_names.is_empty() {
            self.run_names.push(String::new());
        }
        let result = |name| RunResult { name, errors: self.error.0.clone(), ..RunResult::default() };
        self.run_names.iter().cloned().map(result).collect()
    }
}

/// The test files in the module's folder and in `directory`, but in no folder below them, in the order of their paths.
pub fn find_files(tree: &Tree, directory: &TreePath) -> Result<Vec<TreePath>> {
    let mut files = tree.files_in(&TreePath::root())?;
    files.extend(tree.files_in(directory)?);
    files.sort();
    files.dedup();
    Ok(files.iter().filter(|path| stem(path).is_some() && !is_shadowed(path, &files)).cloned().collect())
}

/// A test file's name without its ending. `None` for any other file.
pub fn stem(path: &TreePath) -> Option<&str> {
    let name = path.file_name();
    if name.starts_with('.') {
        return None;
    }
    ENDINGS.iter().find_map(|(terraform, tofu)| name.strip_suffix(terraform).or(name.strip_suffix(tofu)))
}

fn is_shadowed(path: &TreePath, files: &[TreePath]) -> bool {
    ENDINGS.iter().any(|(terraform, tofu)| match path.as_str().strip_suffix(terraform) {
        Some(start) => files.contains(&TreePath::new(&format!("{start}{tofu}"))),
        None => false,
    })
}
