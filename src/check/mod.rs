//! Can each machine reach every address that is baked into its boot config?
//!
//! Readers turn files into [`Need`]s, networks turn needs into [`Flow`]s, and [`judge`] turns flows
//! into findings. The checker reads only a [`Tree`], never a generator's structures.

mod aws;
mod boot_order;
mod cause;
mod finding;
mod flow;
mod k0sctl;
mod kops;
mod kubernetes;
mod need;
mod root_module;
mod rules;
mod scripts;
mod topology;
mod url;

pub use cause::Cause;
pub use finding::{Accepted, Finding, Severity, Verdict, judge};
pub use flow::{Flow, FlowVerdict, Obstacle, Party, Stake, Trace};
pub use need::{Demand, Endpoint, Host, Need, Network, Protocol};
pub use rules::{Accept, Expectation, FlowRule, Glob};
pub use topology::{Area, Element, ElementKind, Topology};

use crate::diagnostic::{Diagnostic, Result};
use crate::facts::Facts;
use crate::terraform;
use crate::tree::{Tree, TreePath};

/// All that the checker is told besides the files.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub flow_rules: &'a [FlowRule],
    pub variables: &'a terraform::Inputs,
}

#[derive(Clone, Debug, Default)]
pub struct Traced {
    /// Empty when the files hold no machine.
    pub flows: Vec<Flow>,
    pub topology: Topology,
    /// Warnings and notes about the input.
    pub notices: Vec<Diagnostic>,
    /// Sensitive values, which no report may show.
    pub secrets: Vec<String>,
}

/// Traces whatever the tree holds. Terraform comes first, and its data files are then not read as anything else.
pub fn run(tree: &Tree, context: Context<'_>) -> Result<Traced> {
    let mut traced = Traced::default();
    if tree.files_in(&TreePath::root())?.iter().any(terraform::is_configuration) {
        let configuration = terraform::evaluate(tree, context.variables)?;
        root_module::check(&configuration, context, &mut traced)?;
        traced.notices.extend(configuration.notices);
        traced.secrets.extend(configuration.secrets);
        return Ok(traced);
    }
    let mut files = Vec::new();
    for path in tree.files()? {
        files.extend(tree.source(&path).ok().flatten());
    }
    k0sctl::check(&files, context, &mut traced)?;
    kubernetes::check(&files, context, &mut traced)?;
    boot_order::check(&files, &mut traced)?;
    aws::trace_rules(&aws::AwsNetwork::default(), context.flow_rules)?;
    Ok(traced)
}
