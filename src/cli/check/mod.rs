//! `goldpath check`.

mod snapshots;
mod spec;
mod target;
mod variables;

use std::path::PathBuf;

use super::Console;
use super::options::{Reporting, read_config, read_facts};
use super::parallel::Jobs;
use crate::check::judge;
use crate::report::{Case, Checked, Report, ReportMode, Status};
use crate::source::{Diagnostic, Result};
use crate::suite::{FinishedCase, Tracer, full_name, unused_in};
use crate::terraform::Inputs;
use crate::tree::Tree;
use snapshots::Snapshots;
use target::{CheckedPaths, LooseFile};
pub use variables::VariableFlags;

const EXAMPLES: &str = "\
Examples:
  goldpath check cluster.yaml
  goldpath check out/terraform --facts facts.yaml
  goldpath check examples/ha --var-file prod.tfvars
  goldpath check . --plan plan.json --state ../network/terraform.tfstate
  goldpath check tests/integration/update_cluster/*/ --config accepts.toml
  helm template ./chart | goldpath check -";

/// Check that each machine can reach every address in its boot config
///
/// Reads kOps specs, Terraform, its plans and state, k0sctl configs, Kubernetes manifests and cloud-init files, and tells them apart by their
/// content. It needs no credentials and no network.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// Folders, each checked alone, or files, which are checked together; `-` is standard input
    ///
    /// A Terraform file stands for its folder. A kOps spec is generated in memory first.
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// What only the live world knows, such as a load balancer's addresses
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,

    /// Read accepts, flows and `strict` from a file in the form of goldpath.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Fail on a flow that cannot be decided, and on output with no machine in it
    #[arg(long)]
    strict: bool,

    /// Let Terraform read this folder too; local modules in the same git work tree need no flag
    #[arg(long, value_name = "DIR")]
    allow_read: Vec<PathBuf>,

    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    snapshots: Snapshots,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    jobs: Jobs,
}

impl Check {
    pub fn run(self, console: Console) -> Result<Status> {
        let (facts, config) = (read_facts(self.facts.as_deref())?, read_config(self.config.as_deref())?);
        let inputs = Inputs { answers: self.snapshots.read()?, ..self.variables.read()? };
        let targets = CheckedPaths::all(&self.paths);
        if inputs.answers.plan.is_some() && targets.len() > 1 {
            let problem = Diagnostic::error("a plan is of one root module, but several paths are given");
            return Err(problem.help("check each root module with its own `--plan`").into());
        }
        let shown = self.reporting.options();

        let outcomes = self.jobs.map(&targets, |target| {
            let case = Case { config: self.config.clone(), strict: self.strict || config.strict, ..target.case() };
            let config = config.clone().for_case(&full_name(&case));
            let tracer = Tracer { facts: &facts, config: &config, inputs: Some(&inputs) };
            FinishedCase::of(case, |outcome| {
                let tree = match target {
                    CheckedPaths::Folder(folder) => Tree::open(folder, &self.allow_read)?,
                    CheckedPaths::Files(files) => LooseFile::tree_of(files)?,
                    CheckedPaths::Spec(spec) => {
                        if self.facts.is_none() {
                            outcome.case.notices.extend(spec.unread_facts());
                        }
                        return spec.check(tracer, shown, &mut outcome.case);
                    }
                };
                let mut traced = tracer.trace(&tree)?;
                if let Some(prior) = traced.prior_flows.take() {
                    outcome.case.diff.trace_effects(&prior, &traced.flows, None);
                    outcome.case.prior_verdict = Some(judge(&prior, &config.accepts).verdict);
                }
                outcome.case.checked = Some(Checked::new(traced, &config.accepts, shown.needs_flows()));
                Ok(())
            })
        });
        let notices = unused_in(config, &outcomes);
        let cases = outcomes.into_iter().map(|outcome| outcome.case).collect();
        console.report(Report { notices, ..Report::new(ReportMode::Check, cases) }, shown)
    }
}
