//! The checker and the diff together: what a change does to reachability.

use super::Config;
use crate::check::{self, Context, Traced};
use crate::diff::{self, Comparison};
use crate::facts::Facts;
use crate::source::diagnostic::Result;
use crate::terraform::Inputs;
use crate::tree::Tree;

/// All that is known about some output besides its files.
#[derive(Clone, Copy)]
pub struct Tracer<'a> {
    pub facts: &'a Facts,
    pub config: &'a Config,
    /// Terraform variables, which only `check` is given.
    pub inputs: Option<&'a Inputs>,
}

impl Tracer<'_> {
    pub fn trace(self, tree: &Tree) -> Result<Traced> {
        let none = Inputs::default();
        let variables = self.inputs.unwrap_or(&none);
        check::run(tree, Context { facts: self.facts, flow_rules: &self.config.flow_rules, variables })
    }

    /// Compares `old` with `new`, whose flows are in `traced`. The old tree is traced only if they differ.
    pub fn compare(self, old: &Tree, new: &Tree, traced: &mut Traced) -> Comparison {
        let mut comparison = diff::compare(old, new, &self.config.rules);
        if !comparison.diff.is_empty() {
            self.add_effects(&mut comparison, old, traced);
        }
        comparison
    }

    /// Notes the flows that each change cuts or opens, and the old tree's secrets, which the diff would show.
    pub fn add_effects(self, comparison: &mut Comparison, old: &Tree, traced: &mut Traced) {
        // An old tree that cannot be traced can still be compared.
        if let Some(before) = (!old.held().is_empty()).then(|| self.trace(old).ok()).flatten() {
            comparison.diff.trace_effects(&before.flows, &traced.flows);
            traced.secrets.extend(before.secrets);
        }
    }
}
