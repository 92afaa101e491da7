//! The report for scripts. `docs/reports.md` lists the fields; none is ever renamed or removed.

use serde::Serialize;

use super::{Baseline, Case, Presence, Report, ReportMode, Status, machines, plain, remedy, summary};
use crate::check::{self, Cause, FlowVerdict, MachineVerdict, Severity, Verdict};
use crate::diff::{self, DerivedKind, Edit, FlowEffect};
use crate::source::{self, Label, Level};

#[derive(Serialize)]
struct JsonReport<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    status: Status,
    summary: String,
    findings: Vec<JsonFinding<'a>>,
    accepted: Vec<JsonFinding<'a>>,
    changes: Vec<JsonChange<'a>>,
    diagnostics: Vec<JsonDiagnostic<'a>>,
    commands: Vec<String>,
    cases: Vec<CaseSummary<'a>>,
    machines: Vec<JsonMachine<'a>>,
    flows: Vec<JsonFlow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    runs: Vec<&'a super::runs::TestRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<super::coverage::CoverageJson<'a>>,
}

#[derive(Serialize)]
struct JsonMachine<'a> {
    case: &'a str,
    source: &'a str,
    name: &'a str,
    verdict: MachineVerdict,
    accepted: bool,
    joins: &'a [String],
    notes: &'a [String],
    summary: String,
}

#[derive(Serialize)]
struct CaseSummary<'a> {
    name: &'a str,
    root: String,
    status: Status,
    verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prior_verdict: Option<Verdict>,
    summary: String,
    only_in: Option<&'static str>,
    baseline: Option<&'a Baseline>,
    changes: usize,
    flows: usize,
    other_effects: &'a [FlowEffect],
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<diff::PlanSummary>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    case: &'a str,
    severity: Severity,
    cause: Cause,
    sources: &'a [String],
    destinations: &'a [String],
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    subnets: &'a [String],
    resources: &'a [String],
    reasons: &'a [String],
    places: Vec<JsonPlace<'a>>,
    cost: Option<&'a str>,
    help: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    accept: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted_because: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonPlace<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    label: &'a str,
}

#[derive(Serialize)]
struct JsonFlow<'a> {
    case: &'a str,
    source: &'a str,
    subnet: Option<&'a str>,
    destination: &'a str,
    purpose: &'a str,
    verdict: FlowVerdict,
    hops: Vec<String>,
}

#[derive(Serialize)]
struct JsonDiagnostic<'a> {
    case: Option<&'a str>,
    level: Level,
    message: &'a str,
    places: Vec<JsonPlace<'a>>,
    help: Option<&'a str>,
}

#[derive(Serialize)]
struct JsonChange<'a> {
    case: &'a str,
    kind: &'static str,
    file: &'a str,
    old_line: usize,
    new_line: usize,
    path: String,
    resource: Option<String>,
    old: Option<String>,
    new: Option<String>,
    hunk: Vec<String>,
    lines: Vec<String>,
    statement: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    danger: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fate: Option<diff::MoveOutcome>,
    folded: Vec<Folded<'a>>,
    effects: &'a [FlowEffect],
}

#[derive(Serialize)]
struct Folded<'a> {
    kind: DerivedKind,
    file: &'a str,
    line: usize,
    path: String,
}

pub fn render(report: &Report) -> String {
    let mode = report.mode;
    let worst = report.cases.iter().filter_map(|case| verdict(mode, case)).max();
    let mut document = JsonReport {
        verdict: if mode == ReportMode::Diff { None } else { worst },
        status: report.status(),
        summary: summary::run(report),
        findings: Vec::new(),
        accepted: Vec::new(),
        changes: Vec::new(),
        diagnostics: report.notices.iter().map(|notice| diagnostic(None, notice)).collect(),
        commands: remedy::commands(report, &report.cases).into_iter().map(|remedy| remedy.paste).collect(),
        cases: report.cases.iter().map(|case| case_summary(mode, case)).collect(),
        machines: Vec::new(),
        flows: Vec::new(),
        coverage: report.coverage.as_ref().map(super::Coverage::json),
        runs: report.cases.iter().filter_map(|case| case.run.as_ref()).collect(),
    };
    for case in &report.cases {
        document.findings.extend(case.findings().iter().map(|it| {
            let paste = remedy::accept(mode, case, it).map(|remedy| remedy.paste);
            match case.advice_for(it) {
                Some(super::Advice::Facts(_)) => JsonFinding { facts: paste, ..finding(case, it) },
                _ => JsonFinding { accept: paste, ..finding(case, it) },
            }
        }));
        let accepted = case.accepted().iter();
        (document.accepted).extend(
            accepted.map(|it| JsonFinding { accepted_because: Some(&it.reason), ..finding(case, &it.finding) }),
        );
        document.changes.extend(case.diff.changes.iter().map(|it| change(case, it)));
        document.diagnostics.extend(case.diagnostics().map(|it| diagnostic(Some(&case.name), it)));
        document.machines.extend(machines::with_accepted(case).map(|(machine, accepted)| JsonMachine {
            case: &case.name,
            source: &machine.source,
            name: &machine.name,
            verdict: machine.verdict,
            accepted,
            joins: &machine.joins,
            notes: &machine.notes,
            summary: machine.summary(),
        }));
        if mode != ReportMode::Diff {
            document.flows.extend(case.flows().iter().map(|it| flow(case, it)));
        }
    }
    serde_json::to_string_pretty(&document).unwrap_or_default() + "\n"
}

/// What could not be read is not known to be clean.
fn verdict(mode: ReportMode, case: &Case) -> Option<Verdict> {
    if !case.is_judged(mode) {
        return None;
    }
    match &case.checked {
        Some(checked) => Some(checked.verdict),
        None if case.errors.is_empty() => None,
        None => Some(Verdict::Unknown),
    }
}

fn case_summary(mode: ReportMode, case: &Case) -> CaseSummary<'_> {
    CaseSummary {
        name: &case.name,
        root: case.path_in_tree(""),
        status: case.status(mode),
        verdict: verdict(mode, case),
        summary: summary::case(mode, case),
        only_in: match case.presence {
            Presence::Both => None,
            Presence::OnlyNew => Some("new"),
            Presence::OnlyOld => Some("old"),
        },
        baseline: case.baseline.as_ref(),
        changes: case.diff.changes.len(),
        flows: case.checked.as_ref().map_or(0, |checked| checked.traced),
        prior_verdict: case.prior_verdict,
        other_effects: &case.diff.other_effects,
        plan: case.diff.plan,
    }
}

fn finding<'a>(case: &'a Case, finding: &'a check::Finding) -> JsonFinding<'a> {
    let places = places(&finding.labels);
    JsonFinding {
        case: &case.name,
        severity: finding.severity,
        cause: finding.cause,
        sources: &finding.sources,
        destinations: &finding.destinations,
        message: &finding.message,
        file: places.first().map(|place| place.file),
        line: places.first().map(|place| place.line),
        subnets: &finding.subnets,
        resources: &finding.resources,
        reasons: &finding.reasons,
        places,
        cost: finding.cost.as_deref(),
        help: &finding.help,
        accept: None,
        facts: None,
        accepted_because: None,
    }
}

fn places(labels: &[Label]) -> Vec<JsonPlace<'_>> {
    let places = labels.iter().map(|Label { span, text }| JsonPlace {
        file: span.source().path(),
        line: span.line(),
        column: span.column(),
        label: text,
    });
    places.collect()
}

fn flow<'a>(case: &'a Case, flow: &'a check::Flow) -> JsonFlow<'a> {
    JsonFlow {
        case: &case.name,
        source: &flow.source.id,
        subnet: flow.source.subnet.as_deref(),
        destination: flow.destination.as_str(),
        purpose: &flow.purpose,
        verdict: flow.verdict(),
        hops: plain::steps(flow).collect(),
    }
}

fn diagnostic<'a>(case: Option<&'a str>, diagnostic: &'a source::Diagnostic) -> JsonDiagnostic<'a> {
    let source::Diagnostic { level, message, labels, help } = diagnostic;
    JsonDiagnostic { case, level: *level, message, places: places(labels), help: help.as_deref() }
}

fn change<'a>(case: &'a Case, change: &'a diff::Change) -> JsonChange<'a> {
    let (old, new) = match change.edit.clone() {
        Edit::Added(new) => (None, Some(new)),
        Edit::Changed { old, new } => (Some(old), Some(new)),
        Edit::Reordered { from, to, .. } => (Some(from.to_string()), Some(to.to_string())),
        Edit::Removed(old)
        | Edit::Renamed { from: old }
        | Edit::Moved { from: old }
        | Edit::Readdressed { from: old, .. }
        | Edit::FileRenamed { from: old } => (Some(old), None),
        _ => (None, None),
    };
    let folded = change.derived.iter().map(|it| Folded {
        kind: it.kind,
        file: it.file.as_str(),
        line: it.line,
        path: it.path.to_string(),
    });
    JsonChange {
        case: &case.name,
        kind: (&change.edit).into(),
        file: change.file.as_str(),
        old_line: change.old_line,
        new_line: change.new_line,
        path: change.path.to_string(),
        resource: change.path.resource(),
        old,
        new,
        hunk: signed(change.edit.hunk()),
        lines: signed(&change.expanded.lines),
        statement: change.expanded.statement.as_deref(),
        danger: change.expanded.danger,
        fate: if let Edit::Readdressed { fate, .. } = change.edit { Some(fate) } else { None },
        folded: folded.collect(),
        effects: &change.effects,
    }
}

fn signed(lines: &[diff::Line]) -> Vec<String> {
    lines.iter().map(|line| format!("{}{}", line.side.sign(), line.text)).collect()
}
