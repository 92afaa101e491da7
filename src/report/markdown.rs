//! Markdown that fits a pull-request comment. Text from fixtures stands only in code, where it cannot
//! become a link, an image or a mention.

use itertools::Itertools;

use super::changes::{self, SharedChanges};
use super::excerpt::{Excerpts, run_notices};
use super::rows::{Row, RowKind};
use super::{Case, Detail, Report, ReportMode, Status, escape, machines, plain, remedy, summary};
use crate::wording::count;

/// GitHub takes 65,536 characters; the rest is room for whatever a job adds.
const MAX_BYTES: usize = 60_000;
/// No one section may crowd out the others.
const MAX_SECTION_BYTES: usize = 12_000;
/// Longer lists of changes start folded.
const MAX_OPEN_ROWS: usize = 30;

pub fn render(report: &Report, detail: Detail) -> String {
    let title = format!("### goldpath: {}\n", summary::title(report).0);
    let summary = summary::run(report);
    let summary = if report.cases.len() == 1 { code(&summary) } else { summary } + "\n";
    let remedies = remedy::commands(report, &report.cases);
    let ending = remedies.iter().map(|it| format!("{}:\n\n{}", it.lead, fence("sh", &escape::line(&it.paste))));
    let ending = ending.collect_vec();

    // What matters most comes first, so that it is what fits: failures, then the rare changes.
    let (failing, passing): (Vec<_>, Vec<_>) =
        report.cases.iter().partition(|it| it.status(report.mode) != Status::Passed);
    let notices = run_notices(report, false).into_iter().map(|notice| fence("text", &notice));
    let blocks = changes::of_report(report, detail);
    let remarks = summary::remarks(report, detail.names);
    let sections = notices
        .chain(remarks.map(|(names, remark)| format!("{}\n", code(&format!("{names}: {remark}")))))
        .chain(failing.into_iter().filter_map(|it| case(report.mode, it)))
        .chain(blocks.iter().rev().map(changed))
        .chain(report.coverage.iter().map(|coverage| fence("text", &coverage.text())))
        .chain(passing.into_iter().filter_map(|it| case(report.mode, it)));

    let mut room = MAX_BYTES.saturating_sub(ending.iter().map(String::len).sum::<usize>() + summary.len() + 500);
    let (shown, left_out): (Vec<_>, Vec<_>) =
        sections.partition(|section| room.checked_sub(section.len() + 1).map(|left| room = left).is_some());
    let left_out = (!left_out.is_empty())
        .then(|| format!("{} did not fit. `--format html` shows everything.\n", count(left_out.len(), "more section")));
    [title, summary].into_iter().chain(shown).chain(left_out).chain(ending).join("\n")
}

fn case(mode: ReportMode, case: &Case) -> Option<String> {
    let excerpts = Excerpts::new(case, false);
    let doubts = if case.is_undecided { case.notices.as_slice() } else { &[] };
    let errors = case.errors.iter().chain(doubts).map(|error| excerpts.diagnostic(error));
    let machines =
        matches!(mode, ReportMode::Check | ReportMode::Diff).then(|| machines::table(case, |_, word| word.to_owned()));
    let parts = errors.chain(plain::problems(mode, case, false)).chain([plain::accepted(case)]).chain(machines);
    let details = parts.filter(|part| !part.is_empty()).join("\n");
    let heading = format!("#### {}: {}", code(&case.name), summary::outcome(mode, case));
    (!details.is_empty()).then(|| format!("{heading}\n\n{}", fence("text", &details)))
}

fn changed(SharedChanges { heading, names, rows, .. }: &SharedChanges) -> String {
    // Diff highlighting goes by a line's first character.
    let line = |row: &Row| {
        let sign = match row.kind {
            RowKind::Added => '+',
            RowKind::Removed => '-',
            RowKind::Changed => '!',
            RowKind::File => return format!("# {}\n", row.plain()),
            RowKind::Quiet => return format!("{}{}\n", "  ".repeat(row.indent - 1), row.plain()),
        };
        let text = row.plain();
        format!("{sign}{}{}\n", "  ".repeat(row.indent - 1), text.strip_prefix(['+', '-', '~']).unwrap_or(&text))
    };
    let heading = format!("{heading} {}", code(names));
    let body = fence("diff", &rows.iter().map(line).collect::<String>());
    match rows.len() > MAX_OPEN_ROWS {
        true => format!("#### {heading}\n\n<details><summary>{} lines</summary>\n\n{body}\n</details>\n", rows.len()),
        false => format!("#### {heading}\n\n{body}"),
    }
}

/// More backticks than `text` has in a row.
fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let text = escape::window(&escape::line(text), 0, 500);
    let (ticks, pad) = (backticks(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

fn fence(language: &str, text: &str) -> String {
    let kept = text.get(..text.floor_char_boundary(MAX_SECTION_BYTES)).unwrap_or(text);
    let (ticks, cut) = (backticks(kept, 3), if kept.len() < text.len() { "\n... (cut short)" } else { "" });
    format!("{ticks}{language}\n{}{cut}\n{ticks}\n", kept.trim_end())
}
