//! Takes secrets out of a report once, before any format sees it.

use std::ops::Range;

use itertools::Itertools;

use super::{Case, Report};
use crate::check::{Finding, Flow};
use crate::diagnostic::{Diagnostic, Label};
use crate::diff::{Change, Effect, secrets};
use crate::source::Source;

/// Hiding a shorter value wherever it occurs would garble the report, and so give the value away.
const SHORTEST_SECRET: usize = 4;

pub fn report(report: &mut Report) {
    let mut mask = Mask::default();
    report.notices.iter_mut().for_each(|notice| mask.diagnostic(notice));
    report.cases.iter_mut().for_each(|case| Mask::of(case).case(case));
}

#[derive(Default)]
pub struct Mask {
    /// What the checker knows to be sensitive, line by line and as it would be quoted.
    known: Vec<String>,
    /// Files that excerpts are taken from, each with its masked copy.
    sources: Vec<(Source, Source)>,
}

impl Mask {
    pub fn of(case: &Case) -> Self {
        let lines = case.checked.iter().flat_map(|checked| &checked.secrets).flat_map(|secret| secret.lines());
        let lines = lines.map(str::trim).filter(|line| line.len() >= SHORTEST_SECRET);
        let spellings = lines.flat_map(|line| [line.to_owned(), line.replace('\\', r"\\").replace('"', "\\\"")]);
        Self { known: spellings.unique().collect(), sources: Vec::new() }
    }

    /// Host names are put in lower case, so case does not count.
    fn known_ranges(&self, text: &str) -> Vec<Range<usize>> {
        let text = text.to_ascii_lowercase();
        let places = |secret: &String| {
            text.match_indices(&secret.to_ascii_lowercase()).map(|(at, found)| at..at + found.len()).collect_vec()
        };
        secrets::merge(self.known.iter().flat_map(places).collect())
    }

    fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        secrets::merge([self.known_ranges(text), secrets::find(text)].concat())
    }

    fn without_known(&self, text: &str) -> String {
        secrets::cover(text, &self.known_ranges(text)).into_owned()
    }

    fn text(&self, text: &mut String) {
        *text = secrets::cover(text, &self.ranges(text)).into_owned();
    }

    fn case(&mut self, case: &mut Case) {
        let diagnostics = case.errors.iter_mut().chain(&mut case.failures).chain(&mut case.notices);
        diagnostics.for_each(|diagnostic| self.diagnostic(diagnostic));
        if let Some(checked) = &mut case.checked {
            checked.notices.iter_mut().for_each(|notice| self.diagnostic(notice));
            let accepted = checked.accepted.iter_mut().map(|accepted| &mut accepted.finding);
            checked.findings.iter_mut().chain(accepted).for_each(|finding| self.finding(finding));
            if !self.known.is_empty() {
                let ranges = checked.topology.subnets.iter_mut().flat_map(|subnet| &mut subnet.ranges);
                for text in checked.flows.iter_mut().flat_map(Flow::texts_mut).chain(ranges) {
                    *text = self.without_known(text);
                }
                case.diff.changes.iter_mut().for_each(|change| self.change(change));
                self.effects(&mut case.diff.other_effects);
            }
        }
    }

    pub fn diagnostic(&mut self, diagnostic: &mut Diagnostic) {
        diagnostic.help.iter_mut().chain([&mut diagnostic.message]).for_each(|text| self.text(text));
        diagnostic.labels.iter_mut().for_each(|label| self.label(label));
    }

    fn finding(&mut self, finding: &mut Finding) {
        let Finding { message, help, destinations, reasons, notes, cost, labels, .. } = finding;
        let texts = [message, help].into_iter().chain(destinations).chain(reasons).chain(notes).chain(cost);
        texts.for_each(|text| self.text(text));
        labels.iter_mut().for_each(|label| self.label(label));
    }

    /// The diff has already hidden what looks like a secret.
    fn change(&self, change: &mut Change) {
        change.edit = change.edit.map_text(|text| self.without_known(text));
        change.path.0.iter_mut().for_each(|step| *step = step.map_text(|text| self.without_known(text)));
        self.effects(&mut change.effects);
    }

    fn effects(&self, effects: &mut [Effect]) {
        effects.iter_mut().for_each(|effect| effect.destination = self.without_known(&effect.destination));
    }

    fn label(&mut self, label: &mut Label) {
        self.text(&mut label.text);
        let source = label.span.source();
        let masked = self.sources.iter().find(|(original, _)| original == source).map(|(_, masked)| masked.clone());
        let masked = masked.unwrap_or_else(|| {
            let masked = self.source(source);
            self.sources.push((source.clone(), masked.clone()));
            masked
        });
        label.span = masked.span(label.span.range());
    }

    /// A star for each byte, so that every place in the file stays where it is.
    fn source(&self, source: &Source) -> Source {
        let ranges = self.ranges(source.text());
        if ranges.is_empty() {
            return source.clone();
        }
        let mut bytes = source.text().as_bytes().to_vec();
        for range in ranges {
            bytes.get_mut(range).into_iter().flatten().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b'*');
        }
        Source::new(source.base(), source.path(), String::from_utf8_lossy(&bytes))
    }
}
