//! The checker and the diff together: what a change does to reachability.

use super::Config;
use crate::check::{self, Context, Flow, Requirement, Traced};
use crate::diff::{Diff, Trials};
use crate::facts::Facts;
use crate::generate::Generated;
use crate::source::{Diagnostic, Error, Result};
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
        let variables = self.inputs.cloned().unwrap_or_default().with_facts(self.facts);
        check::run(tree, self.context(&variables))
    }

    /// A module's golden only describes it, so the check takes its evaluation instead.
    pub fn trace_generated(self, generated: &mut Generated) -> Result<Traced> {
        match generated.module.take() {
            Some(module) => check::run_evaluated(&module.files, module.configuration, self.context(&Inputs::default())),
            None => self.trace(&generated.tree),
        }
    }

    fn context<'a>(&'a self, variables: &'a Inputs) -> Context<'a> {
        Context { facts: self.facts, flow_rules: &self.config.flow_rules, variables }
    }

    /// Notes the flows that each change cuts or opens, and the old tree's secrets, which the diff would show.
    ///
    /// `traced` is of the new tree. The result is a warning if the old one cannot be checked.
    pub fn add_effects(self, diff: &mut Diff, old: &Tree, new: &Tree, traced: &mut Traced) -> Option<Diagnostic> {
        if diff.is_empty() || old.held().is_empty() {
            return None;
        }
        let noted = self.trace(old).map(|before| {
            let trace = |tree: &Tree| self.trace(tree).ok().map(|traced| traced.flows);
            diff.trace_effects(&before.flows, &traced.flows, Some(Trials::new(old, new, &trace)));
            traced.secrets.extend(before.secrets);
        });
        noted.err().map(|error| not_checked("old", error))
    }

    /// The same for a module, whose golden cannot be traced. None is written while a flow is blocked and not
    /// accepted, so such a flow has been cut since.
    pub fn add_cuts(self, diff: &mut Diff, traced: &Traced) {
        let is_cut = |flow: &&Flow| {
            let is_accepted = |cause| self.config.accepts.iter().any(|accept| accept.covers(flow, cause));
            flow.requirement == Requirement::Required
                && flow.trace.blocker.as_ref().is_some_and(|blocker| !is_accepted(blocker.cause))
        };
        diff.trace_effects(&[], &traced.flows.iter().filter(is_cut).cloned().collect::<Vec<_>>(), None);
    }
}

/// Output that cannot be checked can still be compared, but the reader must know what the report lacks.
pub fn not_checked(side: &str, error: Error) -> Diagnostic {
    let why = error.0.first().map_or("", |problem| &problem.message);
    let place = error.0.first().and_then(|problem| problem.labels.first());
    let place = place.map(|label| format!("{}: ", label.span)).unwrap_or_default();
    Diagnostic::warning(format!("the {side} output cannot be checked: {place}{why}"))
        .help("the changes are shown without the flows that they cut or open")
}
