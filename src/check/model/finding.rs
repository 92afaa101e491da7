//! Flows to findings: one for each root cause, however many machines, subnets and flows share it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Accept, Cause, Flow, FlowVerdict, Host, Obstacle, Requirement};
use crate::source::{Label, Span};
use crate::wording;

/// From worst to mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Unknown,
    Warning,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Clean,
    Unknown,
    Fault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub severity: Severity,
    pub cause: Cause,
    /// One line: who cannot reach what.
    pub message: String,
    pub sources: Vec<String>,
    pub subnets: Vec<String>,
    pub destinations: Vec<String>,
    /// The resources that block the flows, or that should have let them through.
    pub resources: Vec<String>,
    /// Every distinct reason, in full.
    pub reasons: Vec<String>,
    /// A few excerpts: the baked addresses first, then what blocks them.
    pub labels: Vec<Label>,
    /// Reasons that no label shows.
    pub notes: Vec<String>,
    pub cost: Option<String>,
    pub help: String,
}

/// A finding that an `[[accept]]` covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accepted {
    pub finding: Finding,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// `Unknown`, with no finding, if nothing was traced.
    pub verdict: Verdict,
    /// The worst first.
    pub findings: Vec<Finding>,
    pub accepted: Vec<Accepted>,
    /// For each accept, in order, whether it covered anything.
    pub accept_was_used: Vec<bool>,
}

/// How many excerpts of each kind a finding shows.
const EXCERPTS: usize = 3;

pub fn judge(flows: &[Flow], accepts: &[Accept]) -> Judgement {
    let mut accept_was_used = vec![false; accepts.len()];
    let mut groups: IndexMap<_, Vec<(&Flow, Obstacle)>> = IndexMap::new();
    for flow in flows {
        for (severity, obstacle) in complaints(flow) {
            let covering = accepts.iter().positions(|accept| accept.covers(flow, obstacle.cause)).collect_vec();
            for &index in &covering {
                accept_was_used[index] = true;
            }
            let key = (covering.first().copied(), obstacle.cause, obstacle.root.clone(), severity);
            groups.entry(key).or_default().push((flow, obstacle));
        }
    }
    // A spare flow that dies of the same thing as a required one is part of that error.
    let errors = groups.keys().filter(|key| key.3 == Severity::Error).cloned().collect_vec();
    for (accept, cause, root, severity) in errors {
        if let Some(spare) = groups.shift_remove(&(accept, cause, root.clone(), Severity::Warning)) {
            groups.entry((accept, cause, root, severity)).or_default().extend(spare);
        }
    }

    let (mut findings, mut accepted) = (Vec::new(), Vec::new());
    for ((accept, cause, _, severity), members) in groups {
        let finding = Finding::of(severity, cause, &members);
        match accept {
            Some(index) => accepted.push(Accepted { finding, reason: accepts[index].reason.clone() }),
            None => findings.push(finding),
        }
    }
    findings.sort_by_key(|finding| finding.severity);
    let verdict = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Error) => Verdict::Fault,
        Some(Severity::Unknown) => Verdict::Unknown,
        _ if flows.is_empty() => Verdict::Unknown,
        _ => Verdict::Clean,
    };
    Judgement { verdict, findings, accepted, accept_was_used }
}

pub(super) fn complaints(flow: &Flow) -> Vec<(Severity, Obstacle)> {
    let severity = match (flow.requirement, flow.verdict()) {
        (Requirement::Forbidden, FlowVerdict::Reachable) => return vec![(Severity::Error, forbidden_flow(flow))],
        (_, FlowVerdict::Reachable) => {
            return flow.trace.cautions.iter().map(|caution| (Severity::Warning, caution.clone())).collect();
        }
        (Requirement::Required, FlowVerdict::Blocked) => Severity::Error,
        (Requirement::Optional, FlowVerdict::Blocked) => Severity::Warning,
        (Requirement::Required | Requirement::Forbidden, FlowVerdict::Unknown) => Severity::Unknown,
        _ => return Vec::new(),
    };
    flow.trace.obstacles().iter().map(|obstacle| (severity, obstacle.clone())).collect()
}

/// Blames the last resource that let a forbidden flow through.
fn forbidden_flow(flow: &Flow) -> Obstacle {
    let arrival = flow.trace.arrival.as_ref().map(|(machine, _)| machine);
    let last = flow.trace.hops.iter().rev().find(|hop| hop.resource.is_some() && hop.resource.as_ref() != arrival);
    let reason = last.map_or("nothing blocks it", |hop| hop.text.as_str());
    let help = "narrow what admits it, or remove the [[flow]] if the connection is now intended";
    Obstacle {
        resource: last.and_then(|hop| hop.resource.clone()),
        ..Obstacle::new(Cause::ForbiddenFlow, reason, help)
    }
    .about_address("asserted to be blocked")
}

impl Finding {
    fn of(severity: Severity, cause: Cause, members: &[(&Flow, Obstacle)]) -> Self {
        let flows = || members.iter().map(|(flow, _)| *flow);
        let obstacles = || members.iter().map(|(_, obstacle)| obstacle);
        let purpose = flows().next().map(|flow| &flow.purpose);
        let baked = members.iter().filter(|(flow, _)| Some(&flow.purpose) == purpose).filter_map(|(flow, obstacle)| {
            // A doubt about a whole network is not about any one address.
            let is_about_network = cause == Cause::Unknown && obstacle.headline.is_some() && obstacle.place.is_some();
            if is_about_network && flow.destination.host().is_some() {
                return None;
            }
            Some(Label { span: flow.written.clone()?, text: obstacle.about_address.clone().unwrap_or_default() })
        });
        let said = reasons_with_places(obstacles());
        let blocking =
            said.iter().filter_map(|(reason, place)| Some(Label { span: (*place)?.clone(), text: reason.clone() }));
        let labels = [excerpts(baked), excerpts(blocking)].concat();
        let reasons = distinct(said.iter().map(|(reason, _)| reason.as_str()));
        let unplaced = said.iter().filter(|(_, place)| place.is_none()).map(|(reason, _)| reason.as_str());
        Self {
            severity,
            cause,
            message: headline(cause, members),
            sources: distinct(flows().map(|flow| &*flow.source.id)),
            subnets: distinct(flows().filter_map(|flow| flow.source.subnet.as_deref())),
            destinations: distinct(flows().map(|flow| flow.destination.as_str())),
            resources: distinct(obstacles().filter_map(|obstacle| obstacle.resource.as_deref())),
            reasons,
            labels,
            notes: distinct(unplaced).into_iter().take(EXCERPTS).collect(),
            cost: flows().find_map(|flow| flow.cost.clone()),
            help: match &distinct(obstacles().map(|obstacle| obstacle.help.as_str()))[..] {
                [first, _, ..] => format!("{first}, and likewise for the others"),
                helps => helps.concat(),
            },
        }
    }
}

/// Each distinct reason and its first place, with like reasons said as one.
fn reasons_with_places<'a>(obstacles: impl Iterator<Item = &'a Obstacle>) -> Vec<(String, Option<&'a Span>)> {
    let mut alike: IndexMap<&str, Vec<&Obstacle>> = IndexMap::new();
    for obstacle in obstacles.unique_by(|obstacle| &obstacle.reason) {
        alike
            .entry(obstacle.plural.as_ref().map_or(&obstacle.reason, |plural| &plural.sentence))
            .or_default()
            .push(obstacle);
    }
    let said = alike.into_iter().filter_map(|(sentence, obstacles)| {
        let first = obstacles.first()?;
        let subjects = obstacles.iter().filter_map(|obstacle| Some(&obstacle.plural.as_ref()?.subject)).collect_vec();
        let reason = if subjects.len() > 1 {
            sentence.replacen("{}", &wording::list(&subjects, 6), 1)
        } else {
            first.reason.clone()
        };
        Some((reason, first.place.as_ref()))
    });
    said.collect()
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    texts.unique().map(str::to_owned).collect()
}

fn excerpts(labels: impl Iterator<Item = Label>) -> Vec<Label> {
    labels.unique_by(|label| (label.span.source().path().to_owned(), label.span.range())).take(EXCERPTS).collect()
}

fn headline(cause: Cause, members: &[(&Flow, Obstacle)]) -> String {
    let Some((first, obstacle)) = members.first() else { return String::new() };
    if let Some(headline) = &obstacle.headline {
        return headline.clone();
    }
    let flows = || members.iter().map(|(flow, _)| *flow);
    let sources = distinct(flows().map(|flow| &*flow.source.name));
    let who = wording::list(&sources, 3);
    if cause == Cause::Permission {
        let refused = distinct(flows().map(|flow| flow.destination.as_str()));
        return format!("{who} will be refused {}", wording::list(&refused, 2));
    }
    let (alike, others): (Vec<&Flow>, Vec<&Flow>) = flows().partition(|flow| flow.purpose == first.purpose);
    let places = distinct(alike.iter().map(|flow| flow.destination.as_str()));
    let (purpose, at) = (&first.purpose, wording::list(&places, 2));
    let mut what = if purpose.is_empty() {
        at
    } else if at == *purpose || alike.iter().all(|flow| matches!(flow.destination.host(), Some(Host::Unknown { .. }))) {
        purpose.clone()
    } else {
        format!("{purpose} at {at}")
    };
    let more = distinct(
        others.iter().map(|flow| if flow.purpose.is_empty() { flow.destination.as_str() } else { &flow.purpose }),
    );
    if !more.is_empty() {
        what = format!(
            "{what}, {} {}",
            if cause == Cause::Unknown { "or" } else { "nor" },
            wording::list(&more, 2).replace(" and ", " or ")
        );
    }
    if sources.len() > 1 {
        what = what.split(' ').map(|word| if word == "its" { "their" } else { word }).join(" ");
    }
    match cause {
        Cause::Unknown => format!("cannot tell whether {who} can reach {what}"),
        Cause::ForbiddenFlow => format!("{who} can reach {what}, and must not"),
        _ => format!("{who} cannot reach {what}"),
    }
}
