//! `goldpath tftest`.

use std::path::{Path, PathBuf};

use super::Console;
use super::check::VariableFlags;
use super::options::{Reporting, read_facts};
use super::parallel::Jobs;
use crate::generate::module;
use crate::report::{Case, Report, ReportMode, Status};
use crate::source::{Diagnostic, Result};
use crate::suggest;
use crate::terraform::tftest::{self, TEST_DIRECTORY};
use crate::tree::TreePath;

const EXAMPLES: &str = "\
Examples:
  goldpath tftest
  goldpath tftest modules/network --filter tests/subnets.tftest.hcl
  goldpath tftest --test-directory tests/unit --strict --format junit";

/// Run a Terraform module's own *.tftest.hcl files
///
/// It needs no Terraform, provider, credentials or network, and runs no provisioner. An assert that needs what only a
/// provider knows is unknown.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Tftest {
    /// The module's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Where the test files are, from the module's folder; those in that folder itself are run too
    #[arg(long, value_name = "DIR", default_value = TEST_DIRECTORY)]
    test_directory: PathBuf,

    /// Run only this test file, named from the module's folder
    #[arg(long, value_name = "FILE")]
    filter: Vec<PathBuf>,

    /// Fail on a run that cannot be decided
    #[arg(long)]
    strict: bool,

    /// Answers for the data sources that no mock stands in for, under `terraform.values`
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,

    /// Let Terraform read this folder too; local modules in the same git work tree need no flag
    #[arg(long, value_name = "DIR")]
    allow_read: Vec<PathBuf>,

    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    jobs: Jobs,
}

impl Tftest {
    pub fn run(self, console: Console) -> Result<Status> {
        let tree = module::open_for_tests(&self.folder, &self.allow_read)?;
        let inputs = self.variables.read()?.with_facts(&read_facts(self.facts.as_deref())?);
        let files = self.chosen(tftest::find_files(&tree, &TreePath::of(&self.test_directory))?)?;
        let results = self.jobs.map(&files, |file| tftest::run_file(&tree, file, &inputs));
        let mut cases = Vec::new();
        for (file, results) in files.iter().zip(results) {
            cases.extend(results.into_iter().map(|it| Case::of_run(&self.folder, file.as_str(), it, self.strict)));
        }
        // With nothing to run, it would pass whatever the module did.
        if cases.is_empty() {
            let (folder, tests) = (self.folder.display(), self.folder.join(&self.test_directory));
            let problem = format!("no *.tftest.hcl file in {folder} or {} has a `run` block", tests.display());
            return Err(Diagnostic::error(problem).help("name another folder with `--test-directory DIR`").into());
        }
        console.report(Report::new(ReportMode::Tftest, cases), self.reporting.options())
    }

    fn chosen(&self, mut files: Vec<TreePath>) -> Result<Vec<TreePath>> {
        if self.filter.is_empty() {
            return Ok(files);
        }
        let wanted = self.filter.iter().map(|typed| self.file_named(typed, &files)).collect::<Result<Vec<_>>>()?;
        files.retain(|file| wanted.contains(file));
        Ok(files)
    }

    /// A shell completes a file's name from the working directory, so that is taken too.
    fn file_named(&self, typed: &Path, files: &[TreePath]) -> Result<TreePath> {
        let (path, folder) = (TreePath::of(typed), TreePath::of(&self.folder));
        if let Some(file) = files.iter().find(|file| **file == path || folder.join(file.as_str()) == path) {
            return Ok(file.clone());
        }
        let help = match suggest::nearest(path.as_str(), files.iter().map(TreePath::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("it must lie in the module's folder, or in {}", self.test_directory.display()),
        };
        Err(Diagnostic::error(format!("there is no test file {path}")).help(help).into())
    }
}
