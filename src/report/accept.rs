//! The `[[accept]]` that a report suggests, which covers its finding and nothing else.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::{Case, NextStep, Report, ReportMode};
use crate::check::{Accept, Finding};
use crate::document::Notation;

/// What to offer for one finding of a case, other than an accept of its own.
#[derive(Clone, Debug)]
pub enum Advice {
    /// Facts would mend it.
    Facts(NextStep),
    /// One accept is for all the cases that have it.
    Accept { cases: Vec<String>, destinations: Vec<String> },
    /// It is shown with an earlier case.
    Repeated,
}

impl Case {
    pub(super) fn advice_for(&self, finding: &Finding) -> Option<&Advice> {
        self.advice.get(&self.findings().iter().position(|own| std::ptr::eq(own, finding))?)
    }
}

/// What resolves a finding, if it fails its case.
pub fn remedy(mode: ReportMode, case: &Case, finding: &Finding) -> Option<NextStep> {
    let (cases, destinations) = match case.advice_for(finding) {
        _ if !case.is_failed_by(finding) => return None,
        Some(Advice::Facts(remedy)) => return Some(remedy.clone()),
        Some(Advice::Accept { cases, destinations }) => (cases.clone(), destinations),
        _ => (case.combination.iter().map(|_| case.name.clone()).collect(), &finding.destinations),
    };
    let lead = match (&case.config, mode) {
        (Some(config), _) => format!("If this is known and tolerated, add to {}", config.display()),
        (None, ReportMode::Check | ReportMode::Diff) => {
            "If this is known and tolerated, put this in a file and pass it with --config".to_owned()
        }
        (None, _) => "If this is known and tolerated, add to the fixture's fixture.toml".to_owned(),
    };
    let [cases, sources, destinations] =
        [("case", &cases), ("source", &finding.sources), ("destination", destinations)].map(setting);
    let (cause, reason) = (finding.cause, Accept::NO_REASON);
    Some(NextStep {
        lead,
        paste: format!("[[accept]]\n{cases}cause = \"{cause}\"\n{sources}{destinations}reason = \"{reason}\""),
    })
}

fn setting((key, texts): (&str, &Vec<String>)) -> String {
    let quoted = texts.iter().map(|text| Notation::Toml.quote(text)).collect_vec();
    match &quoted[..] {
        [] => String::new(),
        [only] => format!("{key} = {only}\n"),
        few if few.iter().map(String::len).sum::<usize>() < 80 => format!("{key} = [{}]\n", few.join(", ")),
        many => format!("{key} = [\n  {},\n]\n", many.join(",\n  ")),
    }
}

/// One `--config` may serve many folders, so each accept names its own: by the end of its path, if that is unique.
pub fn name_checked_folders(report: &mut Report) {
    let last = |case: &Case| Some(Path::new(&case.name).file_name()?.to_string_lossy().into_owned());
    let shared: HashSet<String> = report.cases.iter().filter_map(last).duplicates().collect();
    for case in report.cases.iter_mut().filter(|case| case.root == Path::new(&case.name)) {
        let Some(last) = last(case) else { continue };
        let parts = case.name.split(['/', std::path::MAIN_SEPARATOR]).filter(|part| !matches!(*part, "." | ".."));
        let name = if shared.contains(&last) { parts.format("/").to_string() } else { last };
        let advice = |it: &Finding| Advice::Accept { cases: vec![name.clone()], destinations: it.destinations.clone() };
        case.advice = case.findings().iter().map(advice).enumerate().collect();
    }
}
