//! What became of each thing that a machine must be allowed, and those rulings as flows.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Entitlement;
use crate::check::{ApiCall, Cause, Flow, FlowSource, NeedKind, Obstacle, Requirement, Trace};
use crate::source::Span;

pub struct Ruling {
    /// What is asked for, such as "s3:GetObject on arn:aws:s3:::state/token".
    pub wanted: String,
    pub outcome: CallOutcome,
    pub requirement: Requirement,
    purpose: String,
    written: Option<Span>,
    /// Why the boot may never ask.
    doubt: Option<Obstacle>,
}

pub enum CallOutcome {
    Allowed(Trace),
    Stopped(Obstacle),
    /// The same, where a statement in the role's policies would mend it.
    Lacking(Obstacle, Allowance),
    /// Why the files do not settle it. That changes no verdict.
    Unchecked(String),
}

/// The least that a role must be allowed for one call.
pub struct Allowance {
    pub role: String,
    pub action: String,
    /// As Terraform would have it. `None` if the action takes no resource.
    pub resource: Option<String>,
}

impl CallOutcome {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Stopped(_) | Self::Lacking(..))
    }

    /// The first refusal, or else the first doubt, or else all that allow.
    pub fn worst_of(outcomes: Vec<Self>) -> Option<Self> {
        outcomes.into_iter().reduce(|first, next| match (first, next) {
            (Self::Allowed(mut trace), Self::Allowed(mut more)) => {
                more.hops.retain(|hop| !trace.hops.contains(hop));
                trace.extend(more);
                Self::Allowed(trace)
            }
            (Self::Allowed(_), worse) | (Self::Unchecked(_), worse @ (Self::Stopped(_) | Self::Lacking(..))) => worse,
            (first, _) => first,
        })
    }
}

impl Ruling {
    pub fn of(wanted: impl Into<String>, outcome: CallOutcome) -> Self {
        let requirement = Requirement::Required;
        Self { wanted: wanted.into(), outcome, requirement, purpose: String::new(), written: None, doubt: None }
    }

    pub fn on_behalf_of(self, call: &ApiCall) -> Self {
        let (purpose, written, doubt) = (call.purpose.clone(), call.written.clone(), call.doubt.clone());
        Self { requirement: call.requirement, purpose, written, doubt, ..self }
    }

    pub fn written_at(self, place: Span) -> Self {
        Self { written: Some(place), ..self }
    }

    fn into_flow(self, source: &FlowSource, fix: Option<&String>) -> Flow {
        let mut requirement = self.requirement;
        let unsure = format!("cannot tell whether {} will be refused {}", source.name, self.wanted);
        let stopped = |obstacle: Obstacle| match self.doubt {
            Some(doubt) if obstacle.cause != Cause::Unknown => {
                let reason = format!("{}; if the call is needed, {}", doubt.reason, obstacle.reason);
                let help = format!("{}; or accept this unknown if the machine does without the call", obstacle.help);
                Obstacle { reason, help, ..doubt }.headline(unsure).into()
            }
            _ => Trace::from(obstacle),
        };
        let trace = match self.outcome {
            CallOutcome::Allowed(trace) => trace,
            CallOutcome::Stopped(obstacle) => stopped(obstacle),
            CallOutcome::Lacking(obstacle, allowance) => {
                let mut trace = Trace::default();
                trace.assume(format!("nothing outside the files adds a policy to {}", allowance.role));
                trace.extend(stopped(Obstacle { help: fix.cloned().unwrap_or_default(), ..obstacle }));
                trace
            }
            CallOutcome::Unchecked(why) => {
                requirement = Requirement::Optional;
                Obstacle::unknown(why, "check this permission in the account").into()
            }
        };
        let flow = Flow::new(source.clone(), self.purpose, self.wanted, trace);
        Flow { kind: NeedKind::Permission, written: self.written, requirement, ..flow }
    }
}

/// A flow for each ruling. A role that lacks several permissions gets one fix for them all.
pub fn conclude(mut rulings: Vec<Ruling>, source: &FlowSource) -> Entitlement {
    // Of two like calls, the one that matters more is kept.
    rulings.sort_by_key(|ruling| (ruling.requirement != Requirement::Required, ruling.doubt.is_some()));
    let rulings = rulings.into_iter().unique_by(|ruling| ruling.wanted.clone()).collect_vec();
    let mut lacking: IndexMap<&str, Vec<&Allowance>> = IndexMap::new();
    let mut unchecked = None;
    for ruling in &rulings {
        match &ruling.outcome {
            CallOutcome::Lacking(_, allowance) => lacking.entry(&allowance.role).or_default().push(allowance),
            CallOutcome::Unchecked(why) => unchecked = unchecked.or(Some(why)),
            CallOutcome::Allowed(_) | CallOutcome::Stopped(_) => {}
        }
    }
    let note = unchecked.map(|why| format!("permissions not checked: {why}"));
    let fixes: IndexMap<String, String> =
        lacking.iter().map(|(role, all)| (role.to_string(), fix(role, all))).collect();
    let flow = |ruling: Ruling| {
        let fix = match &ruling.outcome {
            CallOutcome::Lacking(_, allowance) => fixes.get(&allowance.role),
            _ => None,
        };
        ruling.into_flow(source, fix)
    };
    Entitlement { flows: rulings.into_iter().map(flow).collect(), note }
}

/// The narrowest statements that allow all that a role lacks.
fn fix(role: &str, allowances: &[&Allowance]) -> String {
    let mut by_resource: IndexMap<Option<&str>, Vec<&str>> = IndexMap::new();
    for allowance in allowances {
        by_resource.entry(allowance.resource.as_deref()).or_default().push(&allowance.action);
    }
    let statement = |(resource, actions): (&Option<&str>, &Vec<&str>)| match resource {
        Some(resource) => format!("{{ Effect = \"Allow\", Action = {actions:?}, Resource = \"{resource}\" }}"),
        None => format!(
            "{{ Effect = \"Allow\", Action = {actions:?}, Resource = \"*\" }} (IAM takes no narrower resource here)"
        ),
    };
    format!("add to a policy of {role}: {}", by_resource.iter().map(statement).join(" and "))
}
