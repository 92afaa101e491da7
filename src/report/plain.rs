//! Findings and flows as plain text, which several formats share.

use itertools::Itertools;

use super::excerpt::Excerpts;
use super::{Advice, Case, ReportMode, escape, remedy};
use crate::check::{Accepted, Flow, Requirement};

/// A case's failures and findings, each with what resolves it.
pub fn problems(mode: ReportMode, case: &Case, colour: bool) -> Vec<String> {
    let excerpts = Excerpts::new(case, colour);
    let findings = case.findings().iter().filter(|it| !matches!(case.advice_for(it), Some(Advice::Repeated)));
    let findings = findings.map(|finding| {
        excerpts.finding(finding) + &remedy::accept(mode, case, finding).map(|it| it.to_string()).unwrap_or_default()
    });
    findings.chain(case.failures.iter().map(|failure| excerpts.diagnostic(failure))).collect()
}

/// A line for each accepted finding.
pub fn accepted(case: &Case) -> String {
    let line = |it: &Accepted| {
        let text = format!("accepted[{}]: {} ({})", it.finding.cause, it.finding.message, it.reason);
        format!("{}\n", escape::line(&text))
    };
    case.accepted().iter().map(line).collect()
}

/// A flow's hops, and then what stands in its way.
pub fn steps(flow: &Flow) -> impl Iterator<Item = String> {
    let hops = flow.trace.hops.iter().map(|hop| format!("{}{}", if hop.assumed { "assumed: " } else { "" }, hop.text));
    let obstacles = flow.trace.obstacles().iter().chain(&flow.trace.cautions);
    hops.chain(obstacles.map(|obstacle| format!("{}: {}", obstacle.cause, obstacle.reason)))
}

/// "nodes in aws_subnet.a -> dl.k8s.io:443 (downloads)".
pub fn flow_title(flow: &Flow) -> String {
    let subnet = flow.source.subnet.as_ref().map(|subnet| format!(" in {subnet}")).unwrap_or_default();
    let requirement = match flow.requirement {
        Requirement::Required => None,
        Requirement::Optional => Some("not essential"),
        Requirement::Forbidden => Some("must be blocked"),
    };
    let about = Some(flow.purpose.as_str()).filter(|it| !it.is_empty()).into_iter().chain(requirement).join("; ");
    let about = if about.is_empty() { about } else { format!(" ({about})") };
    format!("{}{subnet} -> {}{about}", flow.source.name, flow.destination)
}
