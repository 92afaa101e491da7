//! `goldpath diff`.

use std::path::PathBuf;

use super::Console;
use super::options::{Reporting, read_config, read_facts};
use super::parallel::Jobs;
use crate::diff::{Compare, Pattern};
use crate::report::{Report, ReportMode, Status};
use crate::source::{Diagnostic, Level, Result};
use crate::suite::{Tracer, outputs, unused_settings};

/// Compare two outputs by meaning, or one with its state at a git revision
///
/// Each change is shown with the flows that it cuts or opens. .git and .terraform are left out, and a link is compared
/// by the path that it holds.
///
/// A folder holds many outputs if it has no Terraform of its own, and either a subfolder has some or its only files are
/// hidden or Markdown. Such outputs are paired by name, and a change that they share is shown once. A new output is
/// checked, and shown against the most similar one.
#[derive(clap::Args)]
#[command(
    override_usage = "goldpath diff [OPTIONS] <OLD> <NEW>\n       goldpath diff [OPTIONS] --base <REV> [--head <REV>] <DIR>"
)]
pub struct DiffCommand {
    /// OLD and NEW, each an output, a folder of outputs or a file; with --base, one folder
    #[arg(value_name = "PATH", required = true, num_args = 1..=2)]
    paths: Vec<PathBuf>,

    /// Take the old side from git, at this revision; files that git ignores are left out of the new side
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    /// Take the new side from git too; nothing needs to be checked out, and the repository may be bare
    #[arg(long, value_name = "REV", requires = "base")]
    head: Option<String>,

    /// What counts as a difference [default: exact]
    #[arg(long, value_name = "HOW")]
    compare: Option<Compare>,

    /// Leave out the files, resources or key paths that match
    #[arg(long, value_name = "GLOB")]
    ignore: Vec<String>,

    /// Mask the text that matches, on both sides
    #[arg(long, value_name = "REGEX")]
    redact: Vec<String>,

    /// Read `compare`, `ignore` and `redact` from a file in the form of goldpath.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// What only the live world knows, for tracing flows
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,

    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    jobs: Jobs,
}

impl DiffCommand {
    pub fn run(self, console: Console) -> Result<Status> {
        let pairs = match (&self.base, &self.paths[..]) {
            (None, [old, new]) => outputs::on_disk(old, new)?,
            (Some(revision), [folder]) => outputs::in_git(revision, self.head.as_deref(), folder)?,
            _ => {
                let problem = Diagnostic::error("`diff` takes two paths, or `--base` and one");
                return Err(problem.help("run `goldpath diff OLD NEW`, or `goldpath diff --base REV DIR`").into());
            }
        };
        let patterns = |texts: Vec<String>| texts.into_iter().map(|text| Pattern { text, written: None });
        let config = read_config(self.config.as_deref())?;
        let config = config.with_rules(self.compare, patterns(self.ignore), patterns(self.redact))?;
        let tracer = Tracer { facts: &read_facts(self.facts.as_deref())?, config: &config, inputs: None };
        let shown = self.reporting.options();

        let outcomes = self.jobs.map(&pairs, |pair| pair.compare(tracer, shown.needs_flows()));
        let mut notices = unused_settings(&config, &outcomes);
        // Unchanged outputs are not traced, so an accept cannot be called stale here.
        notices.retain(|notice| notice.level != Level::Error);
        let cases = outcomes.into_iter().map(|outcome| outcome.case).collect();
        console.report(Report { notices, ..Report::new(ReportMode::Diff, cases) }, shown)
    }
}
