//! `goldpath test`.

use std::path::PathBuf;

use super::Console;
use super::options::SuiteRun;
use crate::report::Status;
use crate::source::Result;
use crate::suite::SuiteAction;

/// Generate, diff and check each fixture
///
/// A fixture fails if its output differs from its expected directory, if it has a fault that no accept covers, or if
/// one of its accepts covers nothing. An expected directory with no fixture fails too. Nothing in the suite is written.
#[derive(clap::Args)]
pub struct Test {
    /// Keep running, and test again the fixtures that each saved file affects
    ///
    /// A fixture's file affects it and those that extend it, and goldpath.toml affects all. Any other file outside
    /// expected/ affects each fixture that does not use the built-in generator. Hidden files, target, node_modules and
    /// `__pycache__` are not watched. A file that changes during three runs in a row is taken for a log of the run, and
    /// starts no further one.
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
        self.run.run(SuiteAction::Test, console)
    }
}
