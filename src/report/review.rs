//! What `goldpath review` asks about.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Detail, Options, Presence, Report, changes, escape, text};

/// Changes that are accepted or skipped as one.
pub struct Question {
    /// Positions in the report.
    pub cases: Vec<usize>,
    pub brief: String,
    /// With nothing cut short.
    pub full: String,
}

/// The changes that each set of cases shares, the most widely shared first, and then the new and the left-over
/// expected directories. `is_pending` tells which cases have something to write or remove.
pub fn questions(report: &Report, options: Options, is_pending: impl Fn(usize) -> bool) -> Vec<Question> {
    let positions: HashMap<&String, usize> = report.cases.iter().map(|case| &case.name).zip(0..).collect();
    let [brief, full] = [Detail::BRIEF, Detail::FULL].map(|detail| changes::of_report(report, detail));
    let draw = |block: &changes::Block| escape::log(&text::block(report, options, block));
    let ask = |(brief, full): (&changes::Block, &changes::Block)| Question {
        cases: brief.cases.iter().filter_map(|name| positions.get(name).copied()).collect(),
        brief: draw(if options.verbose { full } else { brief }),
        full: draw(full),
    };
    // The counts of a plan only sum up the other blocks, so there is nothing in them to accept.
    let mut questions = brief.iter().zip(&full).filter(|(block, _)| !block.cases.is_empty()).map(ask).collect_vec();
    for (position, case) in report.cases.iter().enumerate().filter(|(position, _)| is_pending(*position)) {
        let folder = case.root.display();
        let text = match case.presence {
            Presence::OnlyNew => format!("{} is new: create {folder}", case.name),
            Presence::OnlyOld => format!("no fixture is compared with {folder}: remove it"),
            Presence::Both if case.diff.is_empty() => format!("{folder} holds text that `redact` covers: mask it"),
            Presence::Both => continue,
        };
        let text = escape::log(&format!("{}\n", escape::line(&text)));
        questions.push(Question { cases: vec![position], brief: text.clone(), full: text });
    }
    questions
}
