//! Can each machine reach every address that is baked into its boot config?
//!
//! Readers turn files into [`Need`]s, networks turn needs into [`Flow`]s, and [`judge`] turns flows
//! into findings. The checker reads only a [`Tree`], never a generator's structures.

mod boot;
mod inputs;
mod model;
mod near_misses;
mod network;
mod order;
mod programs;
mod root_module;

pub use model::*;

use crate::facts::Facts;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::terraform;
use crate::tree::Tree;
use boot::k0sctl;
use inputs::Contents;
use network::{aws, kubernetes};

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
    order::check(&other_files, &mut traced)?;
    if traced.flows.is_empty() {
        traced.notices.extend(near_misses::explain(&other_files));
    }
    Ok(traced)
}
