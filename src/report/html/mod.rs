//! One self-contained page. It has no script, and its policy lets it load nothing.

mod layout;
mod picture;

use itertools::Itertools;

use super::changes::{self, Detail, Row};
use super::escape;
use super::excerpt::{Excerpts, run_notices};
use super::{Case, Mode, Report, machines, plain, remedy, summary};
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
/// The flows listed for one case, the worst first.
const MAX_FLOWS: usize = 500;

pub fn render(report: &Report) -> String {
    let ((title, class), summary, style) =
        (summary::title(report), escape::html(&summary::run(report)), include_str!("style.css"));
    let mut page = format!("{HEAD}\n<title>goldpath: {title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n");
    page += &format!("<h1>goldpath <span class=\"{class}\">{title}</span></h1>\n<p>{summary}</p>\n");
    page.extend(run_notices(report, false).iter().map(|notice| pre(notice)));
    for remedy in remedy::commands(report, &report.cases) {
        page += &format!("<p>{}:</p>\n{}", escape::html(&remedy.lead), pre(&remedy.paste));
    }
    let blocks = changes::of_report(report, DETAIL);
    if !blocks.is_empty() {
        page += "<h2>Changes, the rarest first</h2>\n";
        page.extend(
            blocks.iter().rev().map(|it| format!("<h3>{}</h3>\n{}", escape::html(&it.title()), rows(&it.rows))),
        );
    }
    page += &format!("<h2>{}</h2>\n", count(report.cases.len(), report.mode.noun()));
    let worst_first = report.cases.iter().sorted_by_key(|it| {
        std::cmp::Reverse((it.status(report.mode), needs_attention(report.mode, it), it.caveat(report.mode)))
    });
    page.extend(worst_first.map(|it| case(report, it)));
    page + "</body>\n</html>\n"
}

/// Whether there is more to a case than the changes that the page has already shown.
fn needs_attention(mode: Mode, case: &Case) -> bool {
    let affects_flows = case.diff.changes.iter().any(|change| !change.effects.is_empty());
    affects_flows || !case.errors.is_empty() || (case.has_fault() && mode != Mode::Diff)
}

fn case(report: &Report, case: &Case) -> String {
    let (mode, excerpts) = (report.mode, Excerpts::new(case, false));
    let status = summary::outcome(mode, case);
    let open = if needs_attention(mode, case) || report.cases.len() == 1 { " open" } else { "" };
    let (name, summary) = (escape::html(&case.name), escape::html(&summary::case(mode, case)));
    let mut section = format!(
        "<details class=\"case\"{open}>\n<summary><span class=\"badge {status}\">{status}</span><b>{name}</b> \
         <span class=\"quiet\">{summary}</span></summary>\n"
    );
    section += &machine_table(case);
    let diagnostics = case.errors.iter().chain(case.all_notices()).map(|diagnostic| excerpts.diagnostic(diagnostic));
    let texts = diagnostics.chain(plain::problems(mode, case, false)).chain([plain::accepted(case)]);
    section.extend(texts.filter(|text| !text.is_empty()).map(|text| pre(&text)));
    section.extend(case.checked.iter().filter_map(|checked| picture::draw(&checked.topology, &checked.flows)));
    if report.cases.len() > 1 && !case.diff.is_empty() {
        section += &rows(&changes::of_case(case, DETAIL));
    }
    section + &flows(case.flows()) + "</details>\n"
}

fn machine_table(case: &Case) -> String {
    let row = |group: &machines::Group| {
        let verdict = group.standing.map_or("idle".to_owned(), |standing| standing.to_string());
        let (name, summary) = (escape::html(&group.name), escape::html(group.summary.trim_start_matches("idle: ")));
        format!("<tr><td><span class=\"badge {verdict}\">{verdict}</span></td><th>{name}</th><td>{summary}</td></tr>\n")
    };
    let rows: String = machines::groups(case).iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("<table>\n{rows}</table>\n") }
}

fn pre(text: &str) -> String {
    format!("<pre>{}</pre>\n", escape::html(text))
}

fn rows(rows: &[Row]) -> String {
    let row = |row: &Row| {
        let wrap = |text: &str, open: &str, close: &str| {
            if text.is_empty() { String::new() } else { [open, &escape::html(text), close].concat() }
        };
        let after =
            wrap(&row.aside, " <span class=\"quiet\">", "</span>") + &wrap(&row.effect, " <strong>", "</strong>");
        format!("<div class=\"{} indent-{}\">{}{after}</div>\n", row.kind, row.indent, escape::html(&row.text))
    };
    if rows.is_empty() {
        return String::new();
    }
    format!("<div class=\"rows\">\n{}</div>\n", rows.iter().map(row).collect::<String>())
}

fn flows(flows: &[Flow]) -> String {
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
    let worst_first = flows.iter().sorted_by_key(|flow| std::cmp::Reverse(flow.verdict()));
    let listed: String = worst_first.take(MAX_FLOWS).map(flow).collect();
    let cut = if flows.len() > MAX_FLOWS { format!(", the first {MAX_FLOWS} listed") } else { String::new() };
    format!("<details class=\"flows\"><summary>{}{cut}</summary>\n{listed}</details>\n", count(flows.len(), "flow"))
}
