//! Findings and diagnostics as a compiler would show them, with the lines that they are about.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;

use super::{Case, Report, escape};
use crate::check::{Finding, Severity};
use crate::source::{self, Diagnostic, Label};

/// Longer lines of source are cut down to the part that is pointed at.
const WIDTH: usize = 140;

pub struct Excerpts<'a> {
    case: &'a Case,
    renderer: Renderer,
}

impl<'a> Excerpts<'a> {
    pub fn new(case: &'a Case, colour: bool) -> Self {
        Self { case, renderer: if colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH) }
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let level = match diagnostic.level {
            source::Level::Error => Level::ERROR,
            source::Level::Warning => Level::WARNING,
            source::Level::Note => Level::NOTE,
        };
        let (title, rest) = diagnostic.message.split_once('\n').unwrap_or((&diagnostic.message, ""));
        let group = Group::with_title(level.primary_title(escape::line(title).into_owned()));
        let detail = (!rest.trim().is_empty()).then(|| Level::NOTE.no_name().message(escape::lines(rest)));
        let help = diagnostic.help.as_deref().map(|help| Level::HELP.message(escape::lines(help)));
        self.draw(group.elements(self.snippets(&diagnostic.labels)).elements(detail).elements(help))
    }

    pub fn finding(&self, finding: &Finding) -> String {
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Unknown => Level::WARNING.with_name("unknown"),
        };
        let mut title = level.primary_title(escape::line(&finding.message).into_owned());
        if finding.severity != Severity::Unknown {
            title = title.id(finding.cause.to_string());
        }
        let notes = finding.notes.iter().map(|note| Level::NOTE.message(escape::lines(note)));
        let cost = finding.cost.as_deref().map(|cost| Level::NOTE.with_name("cost").message(escape::lines(cost)));
        let help = (!finding.help.is_empty()).then(|| Level::HELP.message(escape::lines(&finding.help)));
        let group = Group::with_title(title).elements(self.snippets(&finding.labels));
        self.draw(group.elements(notes).elements(cost).elements(help))
    }

    fn draw(&self, group: Group<'_>) -> String {
        let drawn = self.renderer.render(&[group]);
        // Drop the empty gutter line under a title that has no excerpt.
        let is_margin = |line: &str| anstream::adapter::strip_str(line).to_string().trim() == "|";
        let lines = drawn.lines().enumerate().filter(|&(index, line)| index != 1 || !is_margin(line));
        // A second file is marked `:::`, which a CI runner would take for the start of a command.
        let is_next_file = |line: &str| anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::: ");
        let mend = |line: &str| if is_next_file(line) { line.replacen(":::", "-->", 1) } else { line.to_owned() };
        lines.map(|(_, line)| mend(line) + "\n").collect()
    }

    /// One for each file. Only the first line of each place is shown.
    fn snippets<'l>(&self, labels: &'l [Label]) -> Vec<Snippet<'l, annotate_snippets::Annotation<'l>>> {
        let path = |label: &Label| self.case.path_of(&label.span);
        let files = labels.iter().unique_by(|label| path(label));
        let snippet = |(position, first): (usize, &'l Label)| {
            let in_file = labels.iter().filter(|label| label.span.source() == first.span.source());
            let mut said = None;
            let annotations = in_file.sorted_by_key(|label| label.span.range().start).map(|label| {
                let is_main = position == 0 && (label == first || (label.text == first.text && !first.text.is_empty()));
                let kind = if is_main { AnnotationKind::Primary } else { AnnotationKind::Context };
                // Adjacent labels with the same text show it once.
                let is_new = said.replace(&label.text) != Some(&label.text) && !label.text.is_empty();
                let text = is_new.then(|| escape::line(&label.text).into_owned());
                kind.span(label.span.first_line().range()).label(text)
            });
            let name = escape::line(&path(first)).into_owned();
            Snippet::source(without_c1(first.span.source().text())).path(name).annotations(annotations)
        };
        files.enumerate().map(snippet).collect()
    }
}

/// The notices about a run as a whole, which belong to no case.
pub fn run_notices(report: &Report, colour: bool) -> Vec<String> {
    report.notices.iter().map(|notice| Excerpts::new(&Case::default(), colour).diagnostic(notice)).collect()
}

/// annotate-snippets replaces the other control characters itself. The stand-in is as many bytes long.
fn without_c1(text: &str) -> std::borrow::Cow<'_, str> {
    let is_c1 = |c| matches!(c, '\u{80}'..='\u{9f}');
    if text.is_ascii() { text.into() } else { text.replace(is_c1, "¿").into() }
}
