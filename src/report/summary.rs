//! The sentences that sum up a case and a run, in every format.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Case, Presence, Report, ReportMode, Standing, Status};
use crate::check::Severity;
use crate::wording::{count, list};

/// What it means that only one side has the case.
pub fn presence(mode: ReportMode, case: &Case) -> Option<String> {
    let described = case.baseline.as_ref().map(|baseline| baseline.describe(case.diff.is_empty()));
    if mode == ReportMode::Diff && described.is_some() {
        return described;
    }
    let said = one_sided(mode, case).map(str::to_owned);
    described.into_iter().chain(said).reduce(|first, second| format!("{first}; {second}"))
}

fn one_sided(mode: ReportMode, case: &Case) -> Option<&'static str> {
    Some(match (case.presence, mode) {
        (Presence::Both, _) | (_, ReportMode::Check | ReportMode::New | ReportMode::Tftest) => return None,
        (Presence::OnlyNew, ReportMode::Test) => "there is no expected directory yet",
        (Presence::OnlyNew, ReportMode::Diff) => "the folder is new",
        (Presence::OnlyOld, ReportMode::Diff) => "the folder is gone",
        (Presence::OnlyNew, ReportMode::Update { .. }) if !case.written => return None,
        (Presence::OnlyNew, ReportMode::Update { dry_run: false }) => "created the expected directory",
        (Presence::OnlyNew, ReportMode::Update { dry_run: true }) => "would create the expected directory",
        (Presence::OnlyOld, ReportMode::Update { dry_run: false }) if case.written => "removed the expected directory",
        (Presence::OnlyOld, ReportMode::Update { dry_run: true }) if case.written => {
            "would remove the expected directory"
        }
        (Presence::OnlyOld, ReportMode::Update { .. }) => "the expected directory has no fixture; --prune removes it",
        (Presence::OnlyOld, ReportMode::Test) => "the expected directory has no fixture",
    })
}

/// What to say of a case in which nothing was traced.
pub fn untraced(mode: ReportMode, case: &Case) -> Option<&'static str> {
    let checked = case.checked.as_ref().filter(|checked| checked.traced == 0 && mode != ReportMode::Diff)?;
    Some(match (checked.machines.is_empty(), case.strict) {
        (true, false) => "nothing was traced: no machine was found in the output",
        (true, true) => {
            "nothing was traced: no machine was found in the output, which fails unless `strict` is turned off"
        }
        (false, false) => "nothing was traced: every machine is idle",
        (false, true) => "nothing was traced: every machine is idle, which fails unless `strict` is turned off",
    })
}

/// The word for how a case went, in a heading or on a badge.
pub fn outcome(mode: ReportMode, case: &Case) -> String {
    match (mode, case.status(mode)) {
        (ReportMode::Diff, Status::Passed) => "unchanged".to_owned(),
        (ReportMode::Diff, Status::Failed) => kind_of_difference(case).to_owned(),
        (_, status) => case.caveat(mode).map_or(status.to_string(), |caveat| caveat.to_string()),
    }
}

fn kind_of_difference(case: &Case) -> &'static str {
    match case.presence {
        _ if case.is_renamed() => "renamed",
        Presence::Both => "changed",
        Presence::OnlyNew => "new",
        Presence::OnlyOld => "gone",
    }
}

/// The title of a report, and the word of [`outcome`] that goes with it.
pub fn title(report: &Report) -> (&'static str, &'static str) {
    match (report.mode, report.status(), report.caveat()) {
        (_, Status::Error, _) => ("could not be run", "error"),
        (ReportMode::Diff, Status::Passed, _) => ("no changes", "unchanged"),
        (ReportMode::Diff, Status::Failed, _)
            if report.cases.iter().any(|it| it.is_judged(ReportMode::Diff) && it.has_fault()) =>
        {
            ("new output has a fault", "fault")
        }
        (ReportMode::Diff, Status::Failed, _) => ("the output changed", "changed"),
        (_, Status::Failed, _) => ("failed", "failed"),
        (_, Status::Passed, None) => ("passed", "passed"),
        (_, Status::Passed, Some(Standing::Accepted)) => ("passed with accepted findings", "accepted"),
        (_, Status::Passed, Some(_)) => ("passed with unknowns", "unknown"),
    }
}

/// What can be said of a case in a few words, once for all the cases of which it is true, and their names.
pub fn remarks(report: &Report, most_names: usize) -> impl Iterator<Item = (String, String)> {
    let mut said: IndexMap<String, Vec<&str>> = IndexMap::new();
    for case in report.cases.iter().filter(|case| case.errors.is_empty()) {
        for remark in presence(report.mode, case).into_iter().chain(untraced(report.mode, case).map(str::to_owned)) {
            said.entry(remark).or_default().push(&case.name);
        }
    }
    said.into_iter().map(move |(remark, names)| (list(&names, most_names), remark))
}

/// One line on how a case went.
pub fn case(mode: ReportMode, case: &Case) -> String {
    let problems = case.errors.iter().chain(&case.failures).map(|problem| problem.message.as_str());
    let findings = case.findings().iter().filter(|finding| case.is_failed_by(finding)).map(|it| it.message.as_str());
    let (presence, untraced) = (presence(mode, case), untraced(mode, case));
    let changes = (case.presence == Presence::Both && case.differs()).then(|| count(case.diff.changes.len(), "change"));
    let mut parts = problems.chain(findings).chain(presence.as_deref()).chain(changes.as_deref()).chain(untraced);
    let first = parts.next().and_then(|text| text.lines().next());
    match (first, parts.count(), &case.checked) {
        (Some(first), 0, _) => first.to_owned(),
        (Some(first), more, _) => format!("{first} (and {more} more)"),
        (None, _, Some(checked)) if mode != ReportMode::Diff => {
            format!("{}: {}", checked.standing(), tally([case]))
        }
        (None, ..) if mode == ReportMode::Tftest => outcome(mode, case),
        (None, ..) => "no changes".to_owned(),
    }
}

/// One line on how a run went.
pub fn run(report: &Report) -> String {
    let (mode, cases) = (report.mode, &report.cases);
    let having = |test: &dyn Fn(&Case) -> bool| cases.iter().filter(|case| test(case)).count();
    let with = |status| having(&|case| case.status(mode) == status);
    let (passed, failed) = (with(Status::Passed), with(Status::Failed));
    let total = count(cases.len(), mode.noun());
    let (head, counts) = match (mode, cases.as_slice()) {
        (ReportMode::Tftest, _) => return super::runs::summary(report),
        (ReportMode::New, [only]) => return created(report, only),
        (ReportMode::Check, [Case { checked: Some(checked), .. }]) => {
            return format!("{}: {}", checked.standing(), tally(&report.cases));
        }
        (ReportMode::Diff, [only]) if only.errors.is_empty() => return self::case(mode, only),
        (ReportMode::Diff, _) => {
            let of_kind =
                |kind| having(&|case| case.status(mode) == Status::Failed && kind_of_difference(case) == kind);
            let kinds = ["changed", "new", "renamed", "gone"].map(|kind| (of_kind(kind), kind));
            (total, kinds.into_iter().chain([(passed, "unchanged")]).collect())
        }
        (ReportMode::Update { dry_run }, _) => {
            let written = (having(&|case| case.written), if dry_run { "would be updated" } else { "updated" });
            let unchanged = having(&|case| !case.written && case.status(mode) == Status::Passed);
            (total, vec![written, (failed, "refused"), (unchanged, "unchanged")])
        }
        _ => (total, vec![(passed, "passed"), (failed, "failed")]),
    };
    let counts = counts.into_iter().chain([(with(Status::Error), "could not be run")]).filter(|it| it.0 > 0);
    let counts = counts.map(|(number, what)| format!("{number} {what}")).join(", ");
    match mode {
        _ if cases.is_empty() => head,
        ReportMode::Diff if cases.iter().all(|case| case.findings().is_empty()) => format!("{head}: {counts}"),
        ReportMode::Diff => format!("{head}: {counts} ({})", tally(cases.iter().filter(|case| case.is_judged(mode)))),
        _ => format!("{head}: {counts} ({}){}", tally(cases), caveats(report)),
    }
}

fn created(report: &Report, case: &Case) -> String {
    let folder = case.config.as_deref().and_then(std::path::Path::parent);
    let fixture = folder.map_or(case.name.clone(), |folder| folder.display().to_string());
    match case.written {
        true => format!("wrote {fixture} and {} ({})", case.root.display(), tally(&report.cases)),
        false => format!("wrote {fixture}, but no expected directory ({})", tally(&report.cases)),
    }
}

/// How many of the cases that passed are not clean.
fn caveats(report: &Report) -> String {
    let counts = report.cases.iter().filter_map(|case| case.caveat(report.mode)).counts();
    let kinds = [(Standing::Unknown, "with an unknown verdict"), (Standing::Accepted, "with accepted findings")];
    let said = kinds.iter().filter_map(|(kind, words)| Some(format!("{} {words}", counts.get(kind)?))).join(", ");
    if said.is_empty() { said } else { format!("; {said}") }
}

fn tally<'a>(cases: impl IntoIterator<Item = &'a Case> + Clone) -> String {
    let checked = || cases.clone().into_iter().filter_map(|case| case.checked.as_ref());
    let findings = |severity| checked().flat_map(|it| &it.findings).filter(|it| it.severity == severity).count();
    let counts = [
        (findings(Severity::Error), "error"),
        (findings(Severity::Unknown), "unknown"),
        (findings(Severity::Warning), "warning"),
        (checked().map(|it| it.accepted.len()).sum(), "accepted finding"),
    ];
    let flows = format!("{} traced", count(checked().map(|it| it.traced).sum(), "flow"));
    counts.into_iter().filter(|it| it.0 > 0).map(|(number, noun)| count(number, noun)).chain([flows]).join(", ")
}
