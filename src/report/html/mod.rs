//! One self-contained page. It has no script, and its policy lets it load nothing.

mod balancers;
mod layout;
mod machines;
mod paths;
mod picture;

use std::cmp::Reverse;

use itertools::Itertools;

use super::excerpt::{Excerpts, run_notices};
use super::rows::{Row, RowKind};
use super::{Case, Detail, Report, ReportMode, Status, changes, escape, plain, remedy, summary};
use crate::check::Flow;
use crate::wording::count;

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;

/// Every change is listed, but a page of a thousand fixtures has no room for every name and flow.
const DETAIL: Detail = Detail { names: 30, flows: 3, ..Detail::FULL };
/// A longer block that was removed starts folded.
const MAX_OPEN_LINES: usize = 20;
/// The flows listed for one case, the worst first.
const MAX_FLOWS: usize = 500;

pub fn render(report: &Report, verbose: bool) -> String {
    let (title, class) = summary::title(report);
    let (summary, style) = (escape::html(&summary::run(report)), include_str!("style.css"));
    let mut page = format!("{HEAD}\n<title>goldpath: {title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n");
    page += &format!("<h1>goldpath: <span class=\"{class}\">{title}</span></h1>\n<p>{summary}</p>\n");
    page += &machines::table(&report.cases);
    page.extend(run_notices(report, false).iter().map(|notice| pre(notice)));
    page.extend(report.coverage.iter().map(|coverage| pre(&coverage.text())));
    for remedy in remedy::commands(report, &report.cases) {
        page += &format!("<p>{}:</p>\n{}", escape::html(&remedy.lead), pre(&remedy.paste));
    }

    let mode = report.mode;
    let writer = HtmlWriter { report, verbose, detail: if verbose { Detail::FULL } else { DETAIL } };
    let worst_first = report.cases.iter().sorted_by_key(|it| Reverse((it.status(mode), it.caveat(mode))));
    let (urgent, others): (Vec<_>, Vec<_>) = worst_first.partition(|case| needs_attention(mode, case));
    let (unremarkable, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|case| is_unremarkable(mode, case));
    page += &writer.cases("To look at", &urgent);
    let blocks = changes::of_report(report, writer.detail);
    if !blocks.is_empty() {
        page += "<h2>Changes, the rarest first</h2>\n";
        page.extend(
            blocks.iter().rev().map(|it| format!("<h3>{}</h3>\n{}", escape::html(&it.title()), rows(&it.rows))),
        );
    }
    let heading = format!("By {}", mode.noun());
    if unremarkable.len() == report.cases.len() && mode != ReportMode::Diff {
        page += &writer.cases(&heading, &unremarkable);
    } else {
        page += &(writer.cases(&heading, &others) + &writer.folded(&unremarkable));
    }
    page + "</body>\n</html>\n"
}

/// Whether there is more to a case than its changes.
fn needs_attention(mode: ReportMode, case: &Case) -> bool {
    let affects_flows = case.diff.changes.iter().any(|change| !change.effects.is_empty());
    affects_flows || !case.errors.is_empty() || (case.has_fault() && case.is_judged(mode))
}

fn is_unremarkable(mode: ReportMode, case: &Case) -> bool {
    let has_remarks = case.caveat(mode).is_some() || !case.findings().is_empty() || case.all_notices().next().is_some();
    case.status(mode) == Status::Passed && !case.differs() && !has_remarks
}

struct HtmlWriter<'a> {
    report: &'a Report,
    verbose: bool,
    detail: Detail,
}

impl HtmlWriter<'_> {
    fn cases(&self, heading: &str, cases: &[&Case]) -> String {
        let sections: String = cases.iter().map(|case| self.case(case)).collect();
        if cases.is_empty() { sections } else { format!("<h2>{heading}</h2>\n{sections}") }
    }

    /// One line that opens into the cases. An unchanged folder was not traced, so it has only its name.
    fn folded(&self, cases: &[&Case]) -> String {
        let (inside, what) = match self.report.mode {
            _ if cases.is_empty() => return String::new(),
            ReportMode::Diff => {
                (format!("<p>{}</p>", escape::html(&cases.iter().map(|it| &it.name).join(", "))), "unchanged")
            }
            ReportMode::Check => (cases.iter().map(|case| self.case(case)).collect(), "clean"),
            ReportMode::Tftest => (cases.iter().map(|case| self.case(case)).collect(), "passed"),
            _ => (cases.iter().map(|case| self.case(case)).collect(), "unchanged and clean"),
        };
        let number = count(cases.len(), self.report.mode.noun());
        format!("<details class=\"fold\"><summary>{number} {what}</summary>\n{inside}</details>\n")
    }

    fn case(&self, case: &Case) -> String {
        let (mode, is_alone, excerpts) = (self.report.mode, self.report.cases.len() == 1, Excerpts::new(case, false));
        let open = if needs_attention(mode, case) || is_alone { " open" } else { "" };
        let (name, summary) = (escape::html(&case.name), escape::html(&summary::case(mode, case)));
        let mut section = format!(
            "<details class=\"case\"{open}>\n<summary>{}<b>{name}</b> <span class=\"quiet\">{summary}</span></summary>\n",
            badge(&summary::outcome(mode, case)),
        );
        let diagnostics =
            case.errors.iter().chain(case.all_notices()).map(|diagnostic| excerpts.diagnostic(diagnostic));
        let texts = diagnostics.chain(plain::problems(mode, case, false)).chain([plain::accepted(case)]);
        section.extend(texts.filter(|text| !text.is_empty()).map(|text| pre(&text)));
        section.extend(case.checked.iter().filter_map(|checked| picture::draw(&checked.topology, &checked.flows)));
        if !is_alone && case.has_old_side() && !case.diff.is_empty() {
            let (number, own) = (count(case.diff.changes.len(), "change"), changes::of_case(mode, case, self.detail));
            section += &format!("<details class=\"fold\"><summary>{number}</summary>\n{}</details>\n", rows(&own));
        }
        section + &flows(case.flows(), if self.verbose { usize::MAX } else { MAX_FLOWS }) + "</details>\n"
    }
}

/// `word` is ours, and names its colour too.
fn badge(word: &str) -> String {
    format!("<span class=\"badge {word}\">{word}</span>")
}

fn pre(text: &str) -> String {
    format!("<pre>{}</pre>\n", escape::html(text))
}

fn rows(rows: &[Row]) -> String {
    let mut html = String::new();
    for change in rows.chunk_by(|_, next| next.indent > 2) {
        let Some((first, below)) = change.split_first() else { continue };
        let lines: String =
            below.iter().map(|line| format!("<div class=\"{}\">{}</div>\n", class(line), row(line))).collect();
        html += &if first.kind == RowKind::Removed && below.len() > MAX_OPEN_LINES {
            let (class, heading, number) = (class(first), row(first), count(below.len(), "line"));
            format!(
                "<details><summary class=\"{class}\">{heading} <span class=\"quiet\">({number})</span></summary>\n{lines}</details>\n"
            )
        } else {
            format!("<div class=\"{}\">{}</div>\n{lines}", class(first), row(first))
        };
    }
    if html.is_empty() { html } else { format!("<div class=\"rows\">\n{html}</div>\n") }
}

fn class(row: &Row) -> String {
    format!("{} indent-{}", row.kind, row.indent)
}

fn row(row: &Row) -> String {
    let wrap = |text: &str, open: &str, close: &str| {
        if text.is_empty() { String::new() } else { [open, &escape::html(text), close].concat() }
    };
    // A line's sign is set apart, or it would read as the dash of a YAML list.
    let (sign, text) = row.text.split_at_checked(usize::from(row.indent == 3)).unwrap_or(("", &row.text));
    let after = wrap(&row.aside, " <span class=\"quiet\">", "</span>") + &wrap(&row.effect, " <strong>", "</strong>");
    wrap(sign, "<i>", "</i>") + &escape::html(text) + &after
}

fn flows(flows: &[Flow], most: usize) -> String {
    if flows.is_empty() {
        return String::new();
    }
    let flow = |flow: &Flow| {
        let steps: String = plain::steps(flow).map(|step| format!("<li>{}</li>", escape::html(&step))).collect();
        let (verdict, title) = (flow.verdict(), escape::html(&plain::flow_title(flow)));
        format!(
            "<details><summary><span class=\"{verdict}\">{verdict}</span> {title}</summary><ol>{steps}</ol></details>\n"
        )
    };
    let worst_first = flows.iter().sorted_by_key(|flow| Reverse(flow.verdict()));
    let listed: String = worst_first.take(most).map(flow).collect();
    let cut = if flows.len() > most { format!(", the first {most} listed") } else { String::new() };
    format!("<details class=\"flows\"><summary>{}{cut}</summary>\n{listed}</details>\n", count(flows.len(), "flow"))
}
