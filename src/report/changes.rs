//! Each change once, under a heading that names the cases which have it.

use itertools::Itertools;

use super::rows::{self, Row, RowKind, effects};
use super::{Case, Detail, Presence, Report, ReportMode, escape};
use crate::diff::{self, Section};
use crate::wording::{count, list};

/// The changes that a set of cases has in common.
pub struct SharedChanges {
    pub kind: BlockKind,
    pub heading: String,
    /// Kept apart from the heading, because it is the user's text.
    pub names: String,
    /// The cases that have these changes, by name.
    pub cases: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Changes,
    /// What the changes in other blocks come to: effects that no one of them explains, or the counts of a plan.
    Summary,
}

impl SharedChanges {
    pub fn title(&self) -> String {
        format!("{} {}", self.heading, self.names).trim_end().to_owned()
    }
}

pub fn of_report(report: &Report, detail: Detail) -> Vec<SharedChanges> {
    let cases = report.cases.iter().filter(|case| case.has_old_side() || report.mode == ReportMode::New);
    let new = report.cases.iter().filter(|case| report.mode == ReportMode::Diff && is_new(case));
    let new = new.filter_map(|case| {
        // Its findings say what it cannot reach, so the effects that no change explains are left out.
        if case.diff.is_empty() {
            return None;
        }
        let own = blocks(report.mode, &[case], detail).into_iter().next()?;
        let against =
            case.baseline.iter().map(|baseline| format!(" against {}", escape::line(&baseline.name))).join("");
        Some(SharedChanges { heading: "new:".to_owned(), names: format!("{}{against}", own.names), ..own })
    });
    blocks(report.mode, &cases.collect_vec(), detail).into_iter().chain(new).collect()
}

fn is_new(case: &Case) -> bool {
    case.presence == Presence::OnlyNew && !case.is_renamed()
}

pub fn of_case(mode: ReportMode, case: &Case, detail: Detail) -> Vec<Row> {
    let cases = Some(case).filter(|case| case.has_old_side() || (mode == ReportMode::Diff && is_new(case)));
    blocks(ReportMode::Test, cases.as_slice(), detail).into_iter().flat_map(|block| block.rows).collect()
}

fn blocks(mode: ReportMode, cases: &[&Case], detail: Detail) -> Vec<SharedChanges> {
    let sections = diff::group(cases.iter().map(|case| (case.name.as_str(), &case.diff)));
    let block = |section: &Section<'_>| {
        let (heading, names) = heading(mode, cases, &section.cases, detail);
        SharedChanges {
            kind: BlockKind::Changes,
            heading,
            cases: section.cases.iter().map(|&index| cases[index].name.clone()).collect(),
            names: escape::line(&names).into_owned(),
            rows: rows::of_section(section, detail),
        }
    };
    let unexplained = cases.iter().filter(|case| !case.diff.other_effects.is_empty()).map(|case| {
        let rows =
            vec![Row { effect: effects(case.diff.other_effects.iter(), detail), ..Row::new(RowKind::Quiet, 1, "") }];
        SharedChanges {
            kind: BlockKind::Summary,
            heading: match case.prior_verdict {
                Some(_) => "the effect of the plan for".to_owned(),
                None => "the joint effect of the changes in".to_owned(),
            },
            names: escape::line(&case.name).into_owned(),
            cases: vec![case.name.clone()],
            rows,
        }
    });
    sections.iter().map(block).chain(unexplained).chain(plans(cases, detail)).collect()
}

/// The counts of a plan, once for the cases that share them.
fn plans(cases: &[&Case], detail: Detail) -> Option<SharedChanges> {
    let mut alike = indexmap::IndexMap::<_, Vec<_>>::new();
    for (case, plan) in cases.iter().filter_map(|case| Some((case, case.diff.plan?))) {
        alike.entry(plan).or_default().push(&case.name);
    }
    let row = |(plan, names): (&diff::PlanSummary, &Vec<_>)| {
        let kind = if plan.destroy > 0 { RowKind::Removed } else { RowKind::Changed };
        Row::new(kind, 1, &format!("{}: {plan}", list(names, detail.names)))
    };
    let rows = alike.iter().map(row).collect_vec();
    (!rows.is_empty()).then(|| SharedChanges {
        kind: BlockKind::Summary,
        heading: "as a plan:".to_owned(),
        names: String::new(),
        cases: Vec::new(),
        rows,
    })
}

/// The heading's fixed words, and the names of the cases.
fn heading(mode: ReportMode, cases: &[&Case], changed: &[usize], detail: Detail) -> (String, String) {
    let (inside, outside): (Vec<_>, Vec<_>) = (0..cases.len()).partition(|case| changed.binary_search(case).is_ok());
    let names = |indices: &[usize]| list(&indices.iter().map(|&it| &cases[it].name).collect_vec(), detail.names);
    let changed_in = format!("changed in {}:", count(inside.len(), mode.noun()));
    let is_most = inside.len() > outside.len().max(Detail::BRIEF.names);
    match mode {
        ReportMode::New => ("different from its source in".to_owned(), names(&inside)),
        ReportMode::Diff if cases.len() == 1 => ("changed in".to_owned(), names(&inside)),
        _ if is_most && outside.is_empty() => (changed_in, "all".to_owned()),
        _ if is_most => (changed_in + " all but", names(&outside)),
        _ => (changed_in, names(&inside)),
    }
}
