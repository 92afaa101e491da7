//! Is each machine allowed the calls that its boot makes?
//!
//! `read` turns resources into names and policies, `iam` decides one question, and the files here ask the questions
//! that a machine raises. Only a certain denial changes a verdict. What the files leave open goes on the machine's line.

mod calls;
mod credentials;
mod eks;
mod explain;
mod iam;
mod keys;
mod passage;
mod read;
mod ruling;
mod subject;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use crate::check::{ApiCall, Clouds, Flow, FlowVerdict, Machine, Requirement, Signer};
use crate::source::Diagnostic;
use crate::terraform::Configuration;
use calls::Applicant;
use credentials::Credentials;
use read::{Attachments, Handovers, Inventory};
use ruling::{CallOutcome, Ruling};

/// The roles and policies of one root module.
pub struct Permissions<'a> {
    inventory: Inventory<'a>,
    attachments: Attachments<'a>,
    /// Only a denial asks for these.
    handovers: OnceCell<Handovers>,
    clusters: eks::ClusterAccess<'a>,
    gateways: passage::Gateways<'a>,
    bucket_keys: keys::BucketKeys<'a>,
}

/// One machine's permissions.
#[derive(Default)]
pub struct Entitlement {
    /// One for each call, and for what its calls depend on.
    pub flows: Vec<Flow>,
    /// What could not be checked.
    pub note: Option<String>,
}

impl<'a> Permissions<'a> {
    pub fn of(configuration: &'a Configuration) -> Self {
        let inventory = Inventory::of(configuration);
        let attachments = Attachments::read(&inventory);
        Self {
            clusters: eks::ClusterAccess::of(&inventory),
            gateways: passage::Gateways::of(&inventory, &attachments),
            bucket_keys: keys::BucketKeys::of(&inventory),
            inventory,
            attachments,
            handovers: OnceCell::new(),
        }
    }

    pub fn check(&self, machine: &Machine<'a>, signer: &Signer, calls: &[ApiCall], clouds: &Clouds<'a>) -> Entitlement {
        let is_on_aws = machine.resource.is_none_or(|resource| resource.address.kind().starts_with("aws_"));
        if !is_on_aws {
            return Entitlement::default();
        }
        let mut rulings = keys::disk_rulings(self, machine);
        if calls.is_empty() {
            // A flow that gets through would pass off a machine of which nothing else is known as checked.
            let mut flows = ruling::conclude(rulings, &machine.source).flows;
            flows.retain(|flow| flow.verdict() == FlowVerdict::Blocked);
            return Entitlement { flows, note: None };
        }
        rulings.extend(self.boot_rulings(machine, signer, calls, clouds));
        ruling::conclude(rulings, &machine.source)
    }

    /// The policies that were needed, and that AWS would refuse.
    pub fn problems(&self) -> Vec<Diagnostic> {
        self.attachments.problems()
    }

    fn boot_rulings(
        &self,
        machine: &Machine<'a>,
        signer: &Signer,
        calls: &[ApiCall],
        clouds: &Clouds<'a>,
    ) -> Vec<Ruling> {
        let credentials = Credentials::of(machine, signer, &self.inventory);
        let mut signing = Ruling::of("AWS credentials", credentials.outcome(self, machine, signer));
        // Credentials matter as much as the call that matters most, and EKS starts no node without them.
        let weightiest =
            calls.iter().min_by_key(|call| (call.requirement != Requirement::Required, call.doubt.is_some()));
        if let Some(call) = weightiest
            && !matches!(signer, Signer::EksNode(_))
        {
            signing = signing.on_behalf_of(call);
        }
        if matches!(signing.outcome, CallOutcome::Stopped(_)) {
            return vec![signing];
        }

        let is_generated = matches!(signer, Signer::GeneratedInstance);
        let applicant = Applicant { permissions: self, machine, clouds, role: credentials.role(), is_generated };
        let mut rulings = vec![signing];
        rulings.extend(calls.iter().flat_map(|call| applicant.rulings(call)));
        if let Signer::EksNode(node) = signer {
            rulings.extend(eks::rulings(&applicant, node));
        }
        rulings
    }

    fn handovers(&self) -> &Handovers {
        self.handovers.get_or_init(|| Handovers::of(&self.inventory))
    }
}
