//! The table that a page starts with: every group of machines, the worst first.

use std::cmp::Reverse;

use itertools::Itertools;

use super::badge;
use crate::report::machines::{MachineLine, groups};
use crate::report::{Case, escape};
use crate::wording::count;

/// The rest are folded away, so that what follows the table stays in reach.
const OPEN_ROWS: usize = 12;

pub fn table(cases: &[Case]) -> String {
    let all = cases.iter().flat_map(|case| groups(case).into_iter().map(move |group| (case, group)));
    let names_cases = cases.len() > 1;
    let row = |(case, MachineLine { name, standing, summary }): (&Case, MachineLine)| {
        let verdict = badge(&standing.map_or("idle".to_owned(), |standing| standing.to_string()));
        let place = if names_cases { format!("<td>{}</td>", escape::html(&case.name)) } else { String::new() };
        let (name, summary) = (escape::html(&name), escape::html(summary.trim_start_matches("idle: ")));
        format!("<tr><td>{verdict}</td>{place}<td><b>{name}</b></td><td>{summary}</td></tr>\n")
    };
    let rows = all.sorted_by_key(|(_, group)| Reverse(group.standing)).map(row).collect_vec();
    let table = |rows: &[String]| {
        let place = if names_cases { "<th class=\"name\">In</th>" } else { "" };
        let head = format!(
            "<tr><th class=\"verdict\">Verdict</th>{place}<th class=\"name\">Machines</th><th>At boot</th></tr>"
        );
        format!("<table>\n{head}\n{}</table>\n", rows.concat())
    };
    match rows.split_at(rows.len().min(OPEN_ROWS)) {
        ([], _) => String::new(),
        (open, []) => table(open),
        (open, rest) => {
            let more = count(rest.len(), "more group");
            format!("{}<details class=\"fold\"><summary>{more}</summary>\n{}</details>\n", table(open), table(rest))
        }
    }
}
