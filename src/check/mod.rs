//! Can each machine reach every address that is baked into its boot config?
//!
//! Readers turn files into [`Need`]s, networks turn needs into [`Flow`]s, and [`judge`] turns flows
//! into findings. The checker reads only a [`Tree`], never a generator's structures.

mod aws;
mod boot_order;
mod cause;
mod contents;
mod finding;
mod flow;
mod k0sctl;
mod kops;
mod kubernetes;
mod near_misses;
mod need;
mod root_module;
mod rules;
mod scripts;
mod topology;
mod url;

pub use cause::Cause;
pub use finding::{Accepted, Finding, Severity, Verdict, judge};
pub use flow::{Flow, FlowVerdict, Obstacle, Party, Stake, Trace};
pub use need::{Demand, Direction, Endpoint, Host, Need, Network, Protocol};
pub use rules::{Accept, Expectation, FlowRule};
pub use topology::{Area, Element, ElementKind, Topology};

use crate::diagnostic::{Diagnostic, Result};
use crate::facts::Facts;
use crate::terraform;
use crate::tree::Tree;
use contents::Contents;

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

/// Traces whatever the tree holds.
pub fn run(tree: &Tree, context: Context<'_>) -> Result<Traced> {
    let Contents { root_modules, other_files } = Contents::of(tree, context.variables)?;
    let mut traced = Traced::default();
    let mut networks = Vec::new();
    for configuration in root_modules {
        networks.push(root_module::check(&configuration, context, &mut traced)?);
        traced.notices.extend(configuration.notices);
        traced.secrets.extend(configuration.secrets);
    }
    traced.flows.extend(aws::trace_rules(&networks, context.flow_rules)?);
    k0sctl::check(&other_files, context, &mut traced)?;
    kubernetes::check(&other_files, context, &mut traced)?;
    boot_order::check(&other_files, &mut traced)?;
    if traced.flows.is_empty() {
        traced.notices.extend(near_misses::explain(&other_files));
    }
    Ok(traced)
}
