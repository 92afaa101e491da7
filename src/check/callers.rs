//! Hands the calls of each boot in a root module to `permissions`.

use std::collections::HashMap;

use super::boot::kops::KopsCluster;
use super::boot::{MachineBoot, Root, ecs_tasks};
use super::permissions::Permissions;
use super::{Account, ApiCall, Clouds, Flow, FlowVerdict, Machine, Signer};
use crate::source::Diagnostic;

/// All that boots in one root module.
pub struct Callers<'c, 'a> {
    pub kops: &'c KopsCluster<'a>,
    pub machines: &'c [Machine<'a>],
    /// One for each of `machines`.
    pub boots: &'c [Option<MachineBoot>],
}

impl<'a> Callers<'_, 'a> {
    /// The flows of every call. What could not be checked is noted in the machine's account.
    pub fn check(
        &self,
        root: &Root<'a>,
        clouds: &Clouds<'a>,
        accounts: &mut [Account],
        notices: &mut Vec<Diagnostic>,
    ) -> Vec<Flow> {
        let permissions = Permissions::of(root.configuration);
        let mut flows = Vec::new();
        let mut notes = HashMap::new();
        let mut check = |machine: &Machine<'a>, signer: &Signer, calls: &[ApiCall]| {
            let entitlement = permissions.check(machine, signer, calls, clouds);
            flows.extend(entitlement.flows);
            notes.extend(entitlement.note.map(|note| (machine.id().clone(), note)));
        };
        for (machine, calls) in self.kops.calls() {
            check(machine, &Signer::GeneratedInstance, &calls);
            let extra = self.kops.extra_calls(machine.id());
            if !extra.is_empty() {
                check(machine, &Signer::Instance, extra);
            }
        }
        for (machine, boot) in self.machines.iter().zip(self.boots) {
            match boot {
                Some(boot) => check(machine, &boot.signer, &boot.calls),
                None => check(machine, &Signer::Instance, &[]),
            }
        }
        for account in accounts {
            account.notes.extend(notes.remove(&account.source.id));
        }

        // Tasks on hosts have no line of their own, so only what stops them is reported.
        for tasks in ecs_tasks::on_hosts(self.machines, root.configuration) {
            let own = permissions.check(&tasks.service, &tasks.signer, &tasks.calls, clouds).flows;
            flows.extend(own.into_iter().filter(|flow| flow.verdict() == FlowVerdict::Blocked));
        }
        notices.extend(permissions.problems());
        flows
    }
}
