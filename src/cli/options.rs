//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Console;
use super::parallel::Jobs;
use crate::facts::Facts;
use crate::report::{self, Case, Format, Report, ReportMode, Status};
use crate::source::{Diagnostic, Result, Source};
use crate::suite::{self, CatalogEntry, Config, Plan, Suite, SuiteAction};

#[derive(Args, Clone, Copy)]
pub struct Reporting {
    /// The form of the report, which goes to standard output
    #[arg(long, value_enum, default_value_t, display_order = 90)]
    format: Format,

    /// Show every flow with its hops, and every change in full
    #[arg(long, short, display_order = 91)]
    verbose: bool,
}

impl Reporting {
    pub fn options(self) -> report::Options {
        report::Options { format: self.format, verbose: self.verbose, colour: false }
    }
}

#[derive(Args)]
pub struct SuiteLocation {
    /// The suite's folder [default: the nearest suite in or above this folder]
    #[arg(long, value_name = "DIR", display_order = 80)]
    suite: Option<PathBuf>,
}

impl SuiteLocation {
    pub fn root(&self) -> Result<PathBuf> {
        self.suite.clone().map_or_else(Suite::find_root, Ok)
    }

    pub fn open(&self) -> Result<Suite> {
        Suite::open(&self.root()?)
    }

    /// A report whose remedies work from where the user stands.
    pub fn report(&self, mode: ReportMode, cases: Vec<Case>) -> Report {
        let mut report = Report::new(mode, cases);
        if let Some(folder) = &self.suite {
            for command in [&mut report.update_command, &mut report.prune_command] {
                *command += &format!(" --suite {}", quoted(folder));
            }
        }
        report
    }
}

/// What `test` and `update-golden` have in common.
#[derive(Args)]
pub struct SuiteRun {
    /// Only these fixtures: a whole name, a part of one, or a pattern with `*`
    ///
    /// A fixture's whole name or folder picks it alone, and a matrix's picks each combination. A filter that picks
    /// nothing is an error.
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,

    /// Fail on a flow that cannot be decided, and on output with no machine in it
    #[arg(long)]
    strict: bool,

    /// Print the names of the chosen fixtures, and run nothing
    #[arg(long)]
    list: bool,

    /// Set from the flags that only `test` has.
    #[arg(skip)]
    pub measures_coverage: bool,
    #[arg(skip)]
    pub lcov_file: Option<PathBuf>,

    #[command(flatten)]
    pub location: SuiteLocation,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    jobs: Jobs,
}

impl SuiteRun {
    pub fn run(self, action: SuiteAction, console: Console) -> Result<Status> {
        let suite = self.location.open()?;
        if !self.list {
            suite.recover(action)?;
        }
        let all = suite.entries()?;
        let chosen = suite::select(&all, &self.filters)?;
        if self.list {
            let fixtures = chosen.iter().filter(|entry| !entry.is_orphan());
            console.print(&fixtures.map(|entry| format!("{}\n", entry.name)).collect::<String>())?;
            return Ok(Status::Passed);
        }
        self.run_entries(&suite, &all, &chosen, action, console)
    }

    pub fn run_entries(
        &self,
        suite: &Suite,
        all: &[CatalogEntry],
        chosen: &[CatalogEntry],
        action: SuiteAction,
        console: Console,
    ) -> Result<Status> {
        let plan = Plan { action, strict: self.strict, shown: self.reporting.options() };
        let outcomes = self.jobs.map(chosen, |entry| suite.run(entry, plan));
        let is_whole = chosen.len() == all.len();
        let mut notices = suite.unused(all, &outcomes);
        if is_whole {
            notices.extend(suite.unfollowed_runs(all)?);
        }
        let coverage = self.measures_coverage.then(|| suite.coverage(chosen, &outcomes)).transpose()?;
        if let (Some(coverage), Some(file)) = (&coverage, &self.lcov_file) {
            std::fs::write(file, coverage.lcov()).map_err(|error| Diagnostic::io("write", file, &error))?;
        }
        let cases = outcomes.into_iter().map(|outcome| outcome.case).collect();
        console.report(
            Report { notices, coverage, is_partial: !is_whole, ..self.location.report(action.mode(), cases) },
            plan.shown,
        )
    }
}

pub fn read_facts(path: Option<&Path>) -> Result<Facts> {
    path.map_or_else(|| Ok(Facts::default()), |path| Facts::parse(&Source::read(path)?))
}

pub fn read_config(path: Option<&Path>) -> Result<Config> {
    path.map_or_else(|| Ok(Config::default()), |path| Config::default().with_file(&Source::read(path)?))
}

/// A path as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}
