//! The report for a terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use itertools::Itertools;

use super::excerpt::{Excerpts, run_notices};
use super::plain::{accepted, flow_title, problems, steps};
use super::rows::{Row, RowKind};
use super::{
    Case, Detail, Options, Report, ReportMode, Standing, Status, changes, escape, machines, remedy, summary, sweep,
};
use crate::check::{Flow, FlowVerdict};
use crate::source::Diagnostic;
use crate::wording::list;

/// How many warnings and unknowns the run of a suite lists.
const MAX_WARNINGS: usize = 3;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

pub fn render(report: &Report, options: Options) -> String {
    let writer = Writer { report, options };
    let detail = options.detail();
    let mut paragraphs = run_notices(report, options.colour);
    paragraphs.push(super::runs::table(report, |standing, word| writer.paint(style_of(standing), word)));
    paragraphs.extend(if writer.is_terse() { vec![writer.warnings()] } else { writer.notices(detail) });
    paragraphs.extend(sweep::without_repeated_errors(&report.cases).map(|case| writer.case(case)));
    let remarks = summary::remarks(report, detail.names);
    paragraphs
        .push(remarks.map(|(names, remark)| escape::line(&format!("{names}: {remark}")).into_owned() + "\n").collect());
    let blocks = changes::of_report(report, detail);
    paragraphs.push(blocks.iter().map(|it| block(report, options, it)).collect());
    paragraphs.extend(report.coverage.as_ref().map(super::Coverage::text));
    let style = match report.status() {
        Status::Passed => report.caveat().map_or(GREEN, style_of),
        Status::Failed if report.mode == ReportMode::Diff => YELLOW,
        _ => RED,
    };
    // The machines of one path follow its verdict. Of many paths, the total comes last.
    let mut last_lines = String::new();
    match (report.mode, &report.cases[..]) {
        (ReportMode::Check, [only]) => last_lines = writer.machines(only),
        (ReportMode::Check | ReportMode::Diff, cases) => {
            paragraphs.push(cases.iter().map(|case| writer.named_machines(case)).collect())
        }
        _ => {}
    }
    let remedies = remedy::commands(report, &report.cases).iter().join("");
    let summary = writer.paint(style.bold(), &escape::line(&summary::run(report)));
    paragraphs.push(format!("{summary}\n{last_lines}{remedies}"));
    paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).join("\n")
}

pub fn block(report: &Report, options: Options, block: &changes::SharedChanges) -> String {
    let writer = Writer { report, options };
    writer.paint(BOLD, &block.title()) + "\n" + &writer.rows(&block.rows)
}

pub fn faults(report: &Report, options: Options) -> String {
    let faults = report.cases.iter().filter(|case| case.has_fault()).map(|case| Writer { report, options }.case(case));
    faults.filter(|text| !text.is_empty()).map(|text| text + "\n").collect()
}

fn style_of(standing: Standing) -> Style {
    match standing {
        Standing::Clean => GREEN,
        Standing::Accepted | Standing::Unknown => YELLOW,
        Standing::Fault => RED,
    }
}

struct Writer<'a> {
    report: &'a Report,
    options: Options,
}

impl Writer<'_> {
    fn paint(&self, style: Style, text: &str) -> String {
        if self.options.colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// Whether to shorten warnings to a line each, so that they do not bury a suite's failures.
    fn is_terse(&self) -> bool {
        let is_suite =
            matches!(self.report.mode, ReportMode::Test | ReportMode::Update { .. }) && self.report.cases.len() > 1;
        is_suite && !self.options.verbose
    }

    /// A line for each of the first few warnings and unknowns that fail no case.
    fn warnings(&self) -> String {
        let cases = || self.report.cases.iter();
        let findings = cases().filter(|case| !case.has_fault()).flat_map(|case| {
            case.findings().iter().map(move |it| (format!("{}: {}", it.severity, it.message), &case.name))
        });
        let notices = cases().flat_map(|case| {
            let first_line =
                |it: &Diagnostic| format!("{}: {}", it.level, it.message.lines().next().unwrap_or_default());
            case.all_notices().map(move |it| (first_line(it), &case.name))
        });
        let mut warnings: IndexMap<String, Vec<&String>> = IndexMap::new();
        for (text, name) in findings.chain(notices) {
            warnings.entry(text).or_default().push(name);
        }
        let lines = warnings.iter().take(MAX_WARNINGS).map(|(text, names)| {
            format!("{}   (in {})", escape::window(text, 0, 160), list(&names.iter().dedup().collect_vec(), 2))
        });
        let more = match warnings.len().saturating_sub(MAX_WARNINGS) {
            0 => String::new(),
            more => format!("and {more} more; "),
        };
        let hint =
            (!warnings.is_empty()).then(|| format!("{more}--verbose, or one fixture's name, shows them in full"));
        lines.chain(hint).map(|line| self.paint(DIM, &escape::line(&line)) + "\n").collect()
    }

    /// A notice that many cases share is shown once.
    fn notices(&self, detail: Detail) -> Vec<String> {
        let mut shared: IndexMap<&str, (&Diagnostic, Vec<&Case>)> = IndexMap::new();
        for case in &self.report.cases {
            for notice in case.all_notices() {
                shared.entry(&notice.message).or_insert((notice, Vec::new())).1.push(case);
            }
        }
        let draw = |notice, case| Excerpts::new(case, self.options.colour).diagnostic(notice);

        let shared = shared.values().filter_map(|(notice, cases)| {
            let names = cases.iter().map(|case| escape::line(&case.name)).dedup().collect_vec();
            let place = self.paint(DIM, &format!("  in {}", list(&names, detail.names))) + "\n";
            Some(draw(notice, cases.first()?) + if self.report.cases.len() > 1 { &place } else { "" })
        });
        shared.collect()
    }

    fn case(&self, case: &Case) -> String {
        let mode = self.report.mode;
        let is_summarised = self.is_terse() && !case.has_fault();
        let mut parts = if is_summarised { Vec::new() } else { problems(mode, case, self.options.colour) };
        if self.options.verbose && mode != ReportMode::Diff {
            parts.extend([accepted(case), case.flows().iter().map(|flow| self.flow(flow)).collect()]);
            if mode != ReportMode::Check {
                parts.push(self.machines(case));
            }
        }
        parts.retain(|part| !part.is_empty());
        let is_alone = self.report.cases.len() == 1 && matches!(mode, ReportMode::Check | ReportMode::New);
        let (style, word) = match case.status(mode) {
            Status::Error => (RED, "ERROR"),
            _ if parts.is_empty() || is_alone => return parts.join("\n"),
            Status::Failed if matches!(mode, ReportMode::Update { .. }) => (RED, "REFUSED"),
            Status::Failed if mode == ReportMode::Diff => (YELLOW, "NEW"),
            Status::Failed => (RED, "FAIL"),
            Status::Passed => match case.caveat(mode) {
                Some(Standing::Accepted) => (YELLOW, "ACCEPTED"),
                Some(_) => (YELLOW, "UNKNOWN"),
                None => (GREEN, "PASS"),
            },
        };
        format!("{} {}\n{}", self.paint(style.bold(), word), escape::line(&case.name), parts.join("\n"))
    }

    fn machines(&self, case: &Case) -> String {
        machines::table(case, |standing, word| self.paint(style_of(standing), word))
    }

    fn named_machines(&self, case: &Case) -> String {
        let Some(checked) = case.checked.as_ref().filter(|it| !it.machines.is_empty()) else { return String::new() };
        let standing = self.paint(style_of(checked.standing()), &checked.standing().to_string());
        format!("{}: {standing}\n{}", escape::line(&case.name), self.machines(case))
    }

    fn flow(&self, flow: &Flow) -> String {
        let style = match flow.verdict() {
            FlowVerdict::Reachable => GREEN,
            FlowVerdict::Unknown => YELLOW,
            FlowVerdict::Blocked => RED,
        };
        let verdict = self.paint(style, &format!("{:9}", flow.verdict().to_string()));
        let steps: String = steps(flow).map(|step| format!("{:12}{}\n", "", escape::line(&step))).collect();
        format!("{verdict} {}\n{steps}", escape::line(&flow_title(flow)))
    }

    fn rows(&self, rows: &[Row]) -> String {
        let mut text = String::new();
        for row in rows {
            let style = match row.kind {
                RowKind::File => AnsiColor::Cyan.on_default(),
                RowKind::Added => GREEN,
                RowKind::Removed => RED,
                RowKind::Changed => YELLOW,
                RowKind::Quiet => DIM,
            };
            let pieces = [(style, &row.text), (DIM, &row.aside), (BOLD, &row.effect)];
            let pieces = pieces.into_iter().filter(|(_, text)| !text.is_empty());
            let line = pieces.map(|(style, text)| self.paint(style, text)).join("   ");
            let _ = writeln!(text, "{}{line}", "  ".repeat(row.indent));
        }
        text
    }
}
