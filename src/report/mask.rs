//! Takes secrets out of a report before any format sees it, and with them all of each file that is not to be shown.

use std::ops::Range;

use itertools::Itertools;

use super::{Case, Report};
use crate::check::{Finding, Flow};
use crate::diff::{Change, Effect, secrets};
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Label};

/// Hiding a shorter value wherever it occurs would garble the report, and so give the value away.
const SHORTEST_SECRET: usize = 4;

pub fn report(report: &mut Report) {
    let mask = Mask::default();
    report.notices.iter_mut().for_each(|notice| mask.diagnostic(notice));
    // Most are condensed already, and so cost little. No format may depend on that.
    report.cases.iter_mut().for_each(condense);
}

/// Masks a case. It then holds on to none of its files, so a suite's finished cases take next to no memory.
pub fn condense(case: &mut Case) {
    Mask::of(case).case(case);
}

#[derive(Default)]
pub struct Mask {
    /// What the checker knows to be sensitive, line by line and as it would be quoted.
    known: Vec<String>,
}

impl Mask {
    pub fn of(case: &Case) -> Self {
        let lines = case.checked.iter().flat_map(|checked| &checked.secrets).flat_map(|secret| secret.lines());
        let lines = lines.map(str::trim).filter(|line| line.len() >= SHORTEST_SECRET);
        let spellings = lines.flat_map(|line| [line.to_owned(), line.replace('\\', r"\\").replace('"', "\\\"")]);
        Self { known: spellings.unique().collect() }
    }

    /// Host names are put in lower case, so case does not count.
    fn known_ranges(&self, text: &str) -> Vec<Range<usize>> {
        let text = text.to_ascii_lowercase();
        let places = |secret: &String| {
            text.match_indices(&secret.to_ascii_lowercase()).map(|(at, found)| at..at + found.len()).collect_vec()
        };
        secrets::merge(self.known.iter().flat_map(places).collect())
    }

    fn without_known(&self, text: &str) -> String {
        secrets::cover(text, &self.known_ranges(text)).into_owned()
    }

    fn text(&self, text: &mut String) {
        let ranges = secrets::merge([self.known_ranges(text), secrets::find(text)].concat());
        *text = secrets::cover(text, &ranges).into_owned();
    }

    fn case(&self, case: &mut Case) {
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

    pub fn diagnostic(&self, diagnostic: &mut Diagnostic) {
        diagnostic.help.iter_mut().chain([&mut diagnostic.message]).for_each(|text| self.text(text));
        self.labels(&mut diagnostic.labels);
    }

    fn finding(&self, finding: &mut Finding) {
        let Finding { message, help, destinations, reasons, notes, cost, labels, .. } = finding;
        let texts = [message, help].into_iter().chain(destinations).chain(reasons).chain(notes).chain(cost);
        texts.for_each(|text| self.text(text));
        self.labels(labels);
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

    /// Points the labels into copies of their files that hold only the lines to be shown.
    fn labels(&self, labels: &mut [Label]) {
        let mut sources: Vec<Source> = Vec::new();
        for source in labels.iter().map(|label| label.span.source()) {
            if !sources.contains(source) {
                sources.push(source.clone());
            }
        }
        for source in sources {
            let mut in_file = labels.iter_mut().filter(|label| *label.span.source() == source).collect_vec();
            let numbers = shown_lines(in_file.iter().map(|label| label.span.line()));
            let excerpt = self.excerpt(&source, &numbers);
            for label in &mut in_file {
                let (line, Range { start, end }) = (label.span.line(), label.span.first_line().range());
                let (from, to) = (source.line(line).start, excerpt.line(line).start);
                label.span = excerpt.span(start - from + to..end - from + to);
            }
        }
        labels.iter_mut().for_each(|label| self.text(&mut label.text));
    }

    /// Every other line is left empty, and each byte of a secret is a star, so that lines and columns stay as they are.
    fn excerpt(&self, source: &Source, numbers: &[usize]) -> Source {
        let lines = || numbers.iter().map(|number| source.line(*number));
        let secrets = secrets::find_around(source.text(), lines());
        let (mut bytes, mut current) = (Vec::new(), 1);
        for (number, line) in numbers.iter().zip(lines()) {
            bytes.extend(std::iter::repeat_n(b'\n', number - current));
            current = *number;
            let text = source.text().get(line.clone()).unwrap_or_default();
            let found = secrets.iter().map(|it| it.start.saturating_sub(line.start)..it.end.saturating_sub(line.start));
            let start = bytes.len();
            bytes.extend(text.bytes());
            for secret in found.chain(self.known_ranges(text)) {
                bytes.iter_mut().take(start + secret.end).skip(start + secret.start).for_each(|byte| *byte = b'*');
            }
        }
        Source::new(source.base(), source.path(), String::from_utf8_lossy(&bytes) + "\n")
    }
}

/// The lines that are pointed at, in order. One line between two of them is drawn rather than left out.
fn shown_lines(pointed_at: impl Iterator<Item = usize>) -> Vec<usize> {
    let lines = pointed_at.sorted().dedup().collect_vec();
    let between =
        lines.iter().tuple_windows().filter(|(above, below)| **below == **above + 2).map(|(above, _)| above + 1);
    between.chain(lines.iter().copied()).sorted().collect()
}
