//! One call, held against its role, its resource, the VPC endpoint that it passes and the key that it needs.

use super::iam::{
    Asker, Attached, Gate, IamDecision, IamDenial, OpenName, Question, RequestKey, ResourcePolicies, SOURCE_VPC,
    SOURCE_VPCE, decide, decide_alone,
};
use super::passage::CallPath;
use super::read::{Attachment, is_judged, is_regular, touches};
use super::ruling::{Allowance, CallOutcome, Ruling};
use super::subject::CalledResource;
use super::{Permissions, explain, keys};
use crate::check::{ApiCall, CallSubject, Clouds, Machine, Requirement};
use crate::terraform::Resource;

/// AWS answers this for anyone who has credentials.
const WHO_AM_I: &str = "sts:GetCallerIdentity";

/// A machine that asks for permissions.
#[derive(Clone, Copy)]
pub struct Applicant<'p, 'a> {
    pub permissions: &'p Permissions<'a>,
    pub machine: &'p Machine<'a>,
    pub clouds: &'p Clouds<'a>,
    /// `None` if it is not in the files. Only what refuses every role is then reported.
    pub role: Option<&'a Resource>,
    /// See [`crate::check::Signer::GeneratedInstance`].
    pub is_generated: bool,
}

impl<'a> Applicant<'_, 'a> {
    pub fn rulings(&self, call: &ApiCall) -> Vec<Ruling> {
        if call.action == WHO_AM_I {
            return Vec::new();
        }
        let inventory = &self.permissions.inventory;
        let subject = CalledResource::of(call, call.region.as_deref().or(self.machine.region), inventory);
        let mut rulings = Vec::new();
        if let Some(outcome) = self.on_every_passage(call, &subject) {
            let mut ruling = Ruling::of(wanted(&call.action, &subject), outcome).on_behalf_of(call);
            // A log group that Terraform makes is there already.
            if call.subject == CallSubject::LogGroup && subject.resource.is_some() {
                ruling.requirement = Requirement::Optional;
            }
            rulings.push(ruling);
        }
        if let Some(key) = keys::key_of(call, &subject, self.permissions) {
            let subject = CalledResource::of_resource(key.resource, inventory);
            let policies = self.permissions.attachments.of(key.resource, inventory);
            let outcome = self.ask(key.action, &subject, &ResourcePolicies::Required(&policies), &[]);
            let mut ruling =
                Ruling::of(format!("{} on {}", key.action, key.resource.address), outcome).on_behalf_of(call);
            if !key.is_certain {
                ruling.requirement = Requirement::Optional;
            }
            rulings.push(ruling);
        }
        // Of a role from outside the files, it is enough to say once that it is not checked.
        rulings.retain(|ruling| self.role.is_some() || matches!(ruling.outcome, CallOutcome::Stopped(_)));
        rulings
    }

    /// The worst outcome from any place where the machine can start. `None` if no policy has a say.
    fn on_every_passage(&self, call: &ApiCall, subject: &CalledResource<'a>) -> Option<CallOutcome> {
        let Permissions { inventory, attachments, gateways, .. } = self.permissions;
        let policies = match (&subject.holder, subject.resource) {
            (Some(_), Some(resource)) => attachments.of(resource, inventory),
            (Some((kind, name)), None) => attachments.of_outside(kind, name),
            (None, _) => Vec::new(),
        };
        let passages = match &call.via {
            Some(to) if gateways.have_policies || policies.iter().any(asks_for_endpoint) => {
                gateways.passages(self.machine.id(), to, self.clouds)
            }
            _ => vec![CallPath::NotTraced],
        };
        let mut outcomes = Vec::new();
        for passage in passages {
            let mut request = passage.request(inventory);
            if call.subject != CallSubject::ImageLayers {
                if let Some(role) = self.role {
                    request.push(RequestKey { key: "aws:PrincipalArn", value: Some(inventory.arn(role)) });
                }
                outcomes.push(self.ask(&call.action, subject, &ResourcePolicies::Optional(&policies), &request));
            }
            if let CallPath::Through(endpoint) = passage {
                outcomes.extend(self.ask_endpoint(endpoint, call, subject, &request));
            }
        }
        let worst = CallOutcome::worst_of(outcomes)?;
        if matches!(worst, CallOutcome::Allowed(_)) {
            return Some(worst);
        }
        Some(self.why_not_judged(&call.action).map_or(worst, CallOutcome::Unchecked))
    }

    /// Why a refusal of `action` would not be certain.
    fn why_not_judged(&self, action: &str) -> Option<String> {
        if is_judged(action) {
            return None;
        }
        if !is_regular(action) {
            return Some(format!("{action} is not among the actions that are judged"));
        }
        let policies = self.permissions.attachments.of(self.role?, &self.permissions.inventory);
        let managed = policies.iter().find(|policy| touches(policy.title(), action))?;
        Some(format!("{} may allow {action}", managed.title()))
    }

    fn asker(&self) -> Asker {
        Asker::Role(self.role.map_or_else(OpenName::anything, |role| self.permissions.inventory.arn(role)))
    }

    fn who(&self) -> &str {
        self.role.map_or(&self.machine.source.name, |role| role.address.as_str())
    }

    fn ask(
        &self,
        action: &str,
        subject: &CalledResource<'a>,
        of_resource: &ResourcePolicies<'_, Attachment<'a>>,
        request: &[RequestKey],
    ) -> CallOutcome {
        let Permissions { inventory, attachments, .. } = self.permissions;
        let of_role = self.role.map(|role| attachments.of(role, inventory)).unwrap_or_default();
        let boundary = self.role.and_then(|role| attachments.boundary_of(role)).map_or(&[][..], std::slice::from_ref);
        let asker = self.asker();
        let question = Question { asker: &asker, action, resource: subject.arn.as_ref(), request };
        let gate = match decide(&question, &of_role, boundary, of_resource) {
            IamDecision::Allowed(citation) => {
                return explain::allowed(&citation, &format!("allows it to {}", self.who()));
            }
            IamDecision::Undecided(policy) => return CallOutcome::Unchecked(policy.doubt()),
            IamDecision::Denied(IamDenial::ByStatement(citation)) => {
                return CallOutcome::Stopped(explain::denied(&citation, &question, self.who()));
            }
            IamDecision::Denied(IamDenial::NoAllow(gate)) => gate,
        };
        let Some(role) = self.role else { return CallOutcome::Unchecked("its role is not in the files".to_owned()) };
        if let Some(other) = self.may_allow_elsewhere(role, subject, gate) {
            return CallOutcome::Unchecked(format!("nothing in the files allows {action}, but {other} may"));
        }
        let resource = subject.as_written(inventory);
        match (gate, subject.resource) {
            (Gate::Resource, Some(key)) => {
                let principal = format!("${{{}.arn}}", role.address);
                CallOutcome::Stopped(explain::kept_from_key(key, self.who(), action, &principal, &[action]))
            }
            (Gate::Boundary, _) => {
                CallOutcome::Stopped(explain::outside(boundary, &question, "the permissions boundary", resource))
            }
            _ => {
                let allowance = Allowance { role: role.address.to_string(), action: action.to_owned(), resource };
                CallOutcome::Lacking(explain::lacking(role, &of_role, &question), allowance)
            }
        }
    }

    /// What is not read, and could add the Allow that `gate` lacks.
    fn may_allow_elsewhere(&self, role: &Resource, subject: &CalledResource<'a>, gate: Gate) -> Option<String> {
        let (inventory, handovers) = (&self.permissions.inventory, self.permissions.handovers());
        let given = [Some(role), subject.resource].into_iter().flatten();
        if let Some(code) = given.filter_map(|resource| handovers.code_given(resource, inventory)).next() {
            return Some(code.to_owned());
        }
        if self.is_generated {
            return None;
        }
        if let (Some((_, name)), None) = (&subject.holder, subject.resource) {
            return Some(format!("the policy of {name}"));
        }
        let output = handovers.output_of(role, inventory)?;
        (gate == Gate::Role).then(|| format!("whoever takes the role from {output}"))
    }

    /// An endpoint's policy grants nothing, but must allow the call too.
    fn ask_endpoint(
        &self,
        endpoint: &Resource,
        call: &ApiCall,
        subject: &CalledResource<'a>,
        request: &[RequestKey],
    ) -> Option<CallOutcome> {
        let inventory = &self.permissions.inventory;
        let policies = self.permissions.attachments.of(endpoint, inventory);
        if !policies.iter().any(Attached::is_certain) {
            return None;
        }
        let asker = if call.subject == CallSubject::ImageLayers { Asker::Stranger } else { self.asker() };
        let question = Question { asker: &asker, action: &call.action, resource: subject.arn.as_ref(), request };
        Some(match decide_alone(&question, &policies) {
            IamDecision::Allowed(citation) => explain::allowed(&citation, "lets it through"),
            IamDecision::Undecided(policy) => CallOutcome::Unchecked(policy.doubt()),
            IamDecision::Denied(IamDenial::ByStatement(citation)) => {
                CallOutcome::Stopped(explain::denied(&citation, &question, self.who()))
            }
            IamDecision::Denied(IamDenial::NoAllow(_)) => CallOutcome::Stopped(explain::outside(
                &policies,
                &question,
                "the endpoint's policy",
                subject.as_written(inventory),
            )),
        })
    }
}

fn wanted(action: &str, subject: &CalledResource<'_>) -> String {
    subject.arn.as_ref().map_or_else(|| action.to_owned(), |arn| format!("{action} on {arn}"))
}

fn asks_for_endpoint(attachment: &Attachment<'_>) -> bool {
    let statements = attachment.policy().into_iter().flat_map(|policy| &policy.statements);
    statements.flat_map(|it| &it.conditions).any(|test| test.is_about(SOURCE_VPCE) || test.is_about(SOURCE_VPC))
}
