//! Hides known values, and whatever looks like a secret, in texts and in excerpts of files.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::{cover, merge, unfit_to_show};
use crate::source::{Diagnostic, Error, Label, Source, Span};

/// Hiding a shorter value wherever it occurs would garble the report, and so give the value away.
const SHORTEST_SECRET: usize = 4;

#[derive(Default)]
pub struct Mask {
    /// Finds each line of each known value, as it is and as it would be quoted. `None` if there are none.
    known: Option<Result<AhoCorasick, aho_corasick::BuildError>>,
}

impl Mask {
    pub fn new<'a>(known: impl IntoIterator<Item = &'a String>) -> Self {
        let lines = known.into_iter().flat_map(|secret| secret.lines()).map(str::trim);
        let lines = lines.filter(|line| line.len() >= SHORTEST_SECRET);
        let spellings = lines.flat_map(|line| [line.to_owned(), line.replace('\\', r"\\").replace('"', "\\\"")]);
        let spellings = spellings.unique().collect_vec();
        // Host names are reported in lower case.
        let build = || AhoCorasick::builder().ascii_case_insensitive(true).build(&spellings);
        Self { known: (!spellings.is_empty()).then(build) }
    }

    pub fn knows_values(&self) -> bool {
        self.known.is_some()
    }

    pub(super) fn known_ranges(&self, text: &str) -> Vec<Range<usize>> {
        match &self.known {
            None => Vec::new(),
            Some(Ok(known)) => merge(known.find_overlapping_iter(text).map(|found| found.range()).collect()),
            // With too many values to search for, hide the whole text.
            Some(Err(_)) => std::iter::once(0..text.len()).collect(),
        }
    }

    /// Hides the known values only.
    pub fn without_known(&self, text: &str) -> String {
        cover(text, &self.known_ranges(text)).into_owned()
    }

    pub fn text(&self, text: &mut String) {
        let ranges = merge([self.known_ranges(text), unfit_to_show(text, 0..text.len())].concat());
        *text = cover(text, &ranges).into_owned();
    }

    pub fn diagnostic(&self, diagnostic: &mut Diagnostic) {
        for text in diagnostic.help.iter_mut().chain([&mut diagnostic.message]) {
            self.text(text);
        }
        self.labels(&mut diagnostic.labels);
    }

    /// For an error that is reported without this mask: drops each excerpt that would show a known value.
    pub fn guard(&self, error: Error) -> Error {
        without_excerpts(error, |span| {
            let source = span.source();
            let lines = source.line(span.line()).start..source.line(source.line_of(span.range().end)).end;
            let lines = source.text().get(lines).unwrap_or_default();
            // In a file that does not parse, no value is known.
            let may_be_a_sensitive_default = lines.contains("default") && source.text().contains("sensitive");
            may_be_a_sensitive_default || !self.known_ranges(lines).is_empty()
        })
    }

    /// Points the labels into copies of their files that hold only the lines to be shown.
    pub fn labels(&self, labels: &mut [Label]) {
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
        for label in labels.iter_mut() {
            self.text(&mut label.text);
        }
    }

    /// Every other line is left empty, and each byte of a secret is a star, so that lines and columns stay as they are.
    fn excerpt(&self, source: &Source, numbers: &[usize]) -> Source {
        let lines = || numbers.iter().map(|number| source.line(*number));
        let secrets = lines().flat_map(|line| unfit_to_show(source.text(), line)).collect_vec();
        let (mut bytes, mut current) = (Vec::new(), 1);
        for (number, line) in numbers.iter().zip(lines()) {
            bytes.extend(std::iter::repeat_n(b'\n', number - current));
            current = *number;
            let text = source.text().get(line.clone()).unwrap_or_default();
            let found = secrets.iter().map(|it| it.start.saturating_sub(line.start)..it.end.saturating_sub(line.start));
            let start = bytes.len();
            bytes.extend(text.bytes());
            for secret in found.chain(self.known_ranges(text)) {
                for byte in bytes.iter_mut().take(start + secret.end).skip(start + secret.start) {
                    *byte = b'*';
                }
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

/// Each problem with a place that `is_secret` gives its place in words, and has no excerpt.
pub fn without_excerpts(mut error: Error, is_secret: impl Fn(&Span) -> bool) -> Error {
    for problem in error.0.iter_mut().filter(|problem| problem.labels.iter().any(|label| is_secret(&label.span))) {
        if let Some(label) = std::mem::take(&mut problem.labels).first() {
            problem.message = format!("{}: {}", label.span, problem.message);
        }
    }
    error
}
