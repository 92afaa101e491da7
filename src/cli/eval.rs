//! `goldpath eval`.

use std::path::PathBuf;

use super::Console;
use super::check::VariableFlags;
use super::options::read_facts;
use crate::generate::module;
use crate::report::{Case, Report, ReportMode, Status};
use crate::secrets::Mask;
use crate::source::{Error, Result};
use crate::terraform::{self, Configuration, RefusalKind};

const EXAMPLES: &str = "\
Examples:
  goldpath eval modules/network --var-file prod.tfvars
  goldpath eval . --facts facts.yaml --format json | jq -r '.resources[].address'";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum EvalFormat {
    /// As in a module fixture's golden
    #[default]
    Text,
    Json,
}

/// Print the resources and outputs that a Terraform module evaluates to
///
/// It needs no Terraform, provider, credentials or network. What is known only after apply is shown as `${...}`. A
/// false `validation` or `precondition` is an error. An expression that Terraform would refuse is a warning, and its
/// value is unknown.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct EvalCommand {
    /// The module's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Answers for data sources, under `terraform.values`
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,

    /// Let Terraform read this folder too; local modules in the same git work tree need no flag
    #[arg(long, value_name = "DIR")]
    allow_read: Vec<PathBuf>,

    #[command(flatten)]
    variables: VariableFlags,

    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: EvalFormat,
}

impl EvalCommand {
    pub fn run(self, console: Console) -> Result<Status> {
        let (problems, status) = match self.evaluate() {
            Ok(configuration) => {
                let description = match self.format {
                    EvalFormat::Text => module::golden(&configuration),
                    EvalFormat::Json => module::json(&configuration),
                };
                console.print(&description.text)?;
                let warnings = Error(configuration.warnings().cloned().chain(description.unread).collect());
                (Mask::new(&configuration.secrets).guard(warnings), Status::Passed)
            }
            Err(error) => (error, Status::Error),
        };
        // As a case, their paths start from the working directory.
        let case = Case { root: self.folder, errors: problems.0, ..Case::default() };
        console.tell_errors(&Report::new(ReportMode::Check, vec![case]));
        Ok(status)
    }

    fn evaluate(&self) -> Result<Configuration> {
        let files = module::open(&self.folder, &self.allow_read)?;
        let inputs = self.variables.read()?.with_facts(&read_facts(self.facts.as_deref())?);
        let configuration = terraform::evaluate_exactly(&files, &inputs)?;
        module::refuse(&configuration, RefusalKind::Condition).map(|()| configuration)
    }
}
