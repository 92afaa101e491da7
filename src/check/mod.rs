//! Can each machine reach every address that is baked into its boot config?
//!
//! Readers turn files into [`Need`]s, networks turn needs into [`Flow`]s, and [`judge`] turns flows
//! into findings. The checker reads only a [`Tree`], never a generator's structures.

mod boot_order;
mod cause;
mod finding;
mod flow;
mod k0sctl;
mod kubernetes;
mod need;
mod rules;
mod scripts;
mod topology;
mod url;

pub use cause::Cause;
pub use finding::{Accepted, Finding, Judgement, Severity, Verdict, judge};
pub use flow::{Flow, FlowVerdict, Hop, Obstacle, Party, Stake, Trace};
pub use need::{Demand, Endpoint, Host, Need, Network, Protocol};
pub use rules::{Accept, Expectation, FlowRule, Glob};
pub use topology::{Area, Element, ElementKind, Topology};

use crate::diagnostic::{Diagnostic, Result};
use crate::facts::Facts;
use crate::tree::Tree;

/// All that the checker is told besides the files.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub flow_rules: &'a [FlowRule],
    pub variables: &'a crate::terraform::Inputs,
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
    let mut files = Vec::new();
    for path in tree.files()? {
        files.extend(tree.source(&path).ok().flatten());
    }
    let mut traced = Traced::default();
    k0sctl::check(&files, context, &mut traced)?;
    kubernetes::check(&files, context, &mut traced)?;
    boot_order::check(&files, &mut traced)?;
    Ok(traced)
}
