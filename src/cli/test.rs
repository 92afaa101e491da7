//! `goldpath test`.

use std::path::PathBuf;

use super::Console;
use super::options::SuiteRun;
use crate::report::Status;
use crate::source::Result;
use crate::suite::Action;

/// Generate, diff and check each fixture
///
/// A fixture fails if its output differs from its expected directory, or if a machine in it cannot reach
/// an address that it needs in order to boot. Nothing in the suite is written.
#[derive(clap::Args)]
pub struct Test {
    /// Keep running, and test again the fixtures that each saved file affects
    #[cfg(feature = "cli")]
    #[arg(long, short, conflicts_with_all = ["list", "coverage", "lcov"])]
    watch: bool,

    /// Also list the module's resource blocks that no fixture creates
    #[arg(long, conflicts_with = "list")]
    coverage: bool,

    /// As --coverage, and write the result to this file as LCOV
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    lcov: Option<PathBuf>,

    #[command(flatten)]
    run: SuiteRun,
}

impl Test {
    pub fn run(mut self, console: Console) -> Result<Status> {
        #[cfg(feature = "cli")]
        if self.watch {
            return super::watch::run(&self.run, console);
        }
        self.run.measures_coverage = self.coverage || self.lcov.is_some();
        self.run.lcov_file = self.lcov;
        self.run.run(Action::Test, console)
    }
}
