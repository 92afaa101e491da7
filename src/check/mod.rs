//! Can each machine reach every address that is baked into its boot config?
//!
//! Readers turn files into [`Need`]s, networks turn needs into [`Flow`]s, and [`judge`] turns flows
//! into findings. The checker reads only a [`Tree`], never a generator's structures.

mod assertions;
mod boot;
mod callers;
mod events;
mod inputs;
mod model;
mod network;
mod order;
mod permissions;
mod programs;
mod proxies;
mod refusals;
mod root_module;
mod twins;

pub use model::*;

use std::collections::HashSet;

use itertools::Itertools;

use crate::facts::Facts;
use crate::source::{Diagnostic, Result};
use crate::terraform::{self, PlanSide};
use crate::tree::Tree;
use boot::{Root, k0sctl};
use inputs::Contents;
use network::kubernetes;

/// All that the checker is told besides the files.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub facts: &'a Facts,
    pub flow_rules: &'a [FlowRule],
    pub variables: &'a terraform::Inputs,
}

#[derive(Clone, Debug, Default)]
pub struct Traced {
    pub flows: Vec<Flow>,
    /// Every machine in the files, whether or not anything was traced for it.
    pub machines: Vec<MachineResult>,
    pub topology: Topology,
    /// Warnings and notes about the input.
    pub notices: Vec<Diagnostic>,
    /// Sensitive values, which no report may show.
    pub secrets: Vec<String>,
    pub downloads: Vec<terraform::Download>,
    /// The machines that still have to be listed, with the results of others.
    pub twins: Vec<twins::Twin>,
    /// For a plan against applied state, the flows of that state.
    pub prior_flows: Option<Vec<Flow>>,
}

/// Traces whatever the tree holds.
pub fn run(tree: &Tree, context: Context<'_>) -> Result<Traced> {
    let mut contents = Contents::of(tree, context.variables)?;
    let plans = std::mem::take(&mut contents.later_plans);
    let mut traced = trace(contents, tree, context)?;
    if !plans.is_empty() {
        let states = plans.iter().map(|plan| plan.configuration(PlanSide::Before, &context.variables.answers.states).0);
        let contents = Contents { root_modules: states.collect(), ..Contents::default() };
        // An asserted flow may name a machine that the plan has yet to create.
        let prior = trace(contents, tree, Context { flow_rules: &[], ..context })?;
        traced.secrets.extend(prior.secrets);
        traced.prior_flows = Some(prior.flows);
    }
    Ok(traced)
}

/// Traces one root module that has been evaluated already. Other files in the tree are read only if it names them.
pub fn run_evaluated(tree: &Tree, module: terraform::Configuration, context: Context<'_>) -> Result<Traced> {
    trace(Contents { root_modules: vec![module], ..Contents::default() }, tree, context)
}

fn trace(contents: Contents, tree: &Tree, context: Context<'_>) -> Result<Traced> {
    let Contents { root_modules, k0sctl, manifests, user_data, unclaimed, spare, notices, .. } = contents;
    let mut traced = Traced { flows: unclaimed, notices, ..Traced::default() };
    let (mut roots, mut accounts) = (Vec::new(), Vec::new());
    for configuration in &root_modules {
        let mut clouds = network::clouds(configuration, context.facts);
        let root = Root { configuration, tree, facts: context.facts, setup: Default::default() };
        let first = traced.flows.len();
        let own = root_module::check(&root, &mut clouds, &mut traced)?;
        // Another root's machines are up already. They are here as destinations, and for asserted flows.
        let existing = configuration.resources.iter().filter(|resource| configuration.is_of_other_root(resource));
        let existing: HashSet<&str> = existing.map(|resource| resource.address.as_str()).collect();
        traced.flows.extract_if(first.., |flow| existing.contains(&*flow.source.id)).for_each(drop);
        traced.close(own.iter().filter(|account| !existing.contains(&*account.source.id)).cloned().collect(), first);
        traced.flows.extend(refusals::doubts(configuration));
        traced.notices.extend(configuration.notices.iter().cloned());
        traced.secrets.extend(configuration.secrets.iter().cloned());
        traced.downloads.extend(configuration.downloads.iter().cloned());
        accounts.extend(own);
        roots.push(clouds);
    }
    // A boot config that Terraform gives to no machine may be meant for one that has none.
    if accounts.is_empty() || accounts.iter().any(|account| account.lacks_boot_config) {
        traced.flows.extend(spare);
    } else {
        let note =
            |flow: &Flow| Diagnostic::note(format!("{} is given to no machine, and is not checked", flow.source.name));
        traced.notices.extend(spare.iter().map(note));
    }
    traced.flows.extend(assertions::trace(context.flow_rules, &roots, &accounts)?);
    let first = traced.flows.len();
    let hosts = k0sctl::check(&k0sctl, context, &mut traced)?;
    traced.close(hosts, first);
    kubernetes::check(&manifests, !root_modules.is_empty(), context, &mut traced)?;
    let first = traced.flows.len();
    let hosts = order::check(&user_data, &mut traced)?;
    traced.close(hosts, first);
    Ok(traced)
}

impl Traced {
    /// Lists a reader's machines, whose flows start at `first`. Here the rule that nothing is dropped is held to: a
    /// machine or a step that has nothing to show for itself in the result gets a doubt.
    fn close(&mut self, accounts: Vec<Account>, first: usize) {
        let by_source = self.flows[first..].iter().into_group_map_by(|flow| &flow.source.id);
        let mut doubts = Vec::new();
        for account in &accounts {
            let own = by_source.get(&account.source.id).map_or(&[][..], Vec::as_slice);
            let is_traced = match account.role {
                MachineRole::Idle | MachineRole::SelfContained => true,
                MachineRole::Founder | MachineRole::JoinTarget => !by_source.is_empty(),
                MachineRole::Node | MachineRole::Host | MachineRole::Joiner | MachineRole::Task => !own.is_empty(),
            };
            if !is_traced {
                let help = "check it together with the rest of its cluster, and with the Terraform that starts it";
                let doubt = Obstacle::unknown("nothing that it dials could be traced", help);
                doubts.push(Flow::untraced(account.source.clone(), doubt));
                continue;
            }
            for debt in account.unpaid(own) {
                let help = "state what the step must reach with a [[flow]], and accept this unknown";
                let doubt = Obstacle::unknown("what this step does was not traced", help).at(debt.place.clone());
                doubts.push(Flow::untraced(account.source.clone(), doubt));
            }
        }
        self.flows.extend(doubts);
        let results = MachineResult::of_all(accounts, &self.flows[first..]);
        self.machines.extend(twins::restore(std::mem::take(&mut self.twins), results));
    }
}
