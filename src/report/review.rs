//! What `goldpath review` asks about.

use std::collections::HashMap;

use super::changes::BlockKind;
use super::{Detail, Options, Presence, Report, changes, escape, text};

/// Changes that are accepted or skipped as one.
pub struct ReviewQuestion {
    /// Positions in the report.
    pub cases: Vec<usize>,
    pub brief: String,
    /// With nothing cut short.
    pub full: String,
}

/// The changes that each set of cases shares, the most widely shared first, and then the new and the left-over
/// expected directories. `is_pending` tells which cases have something to write or remove.
pub fn questions(report: &Report, options: Options, is_pending: impl Fn(usize) -> bool) -> Vec<ReviewQuestion> {
    let positions: HashMap<&String, usize> = report.cases.iter().map(|case| &case.name).zip(0..).collect();
    let [brief, full] = [Detail::BRIEF, Detail::FULL].map(|detail| changes::of_report(report, detail));
    let draw = |block: &changes::SharedChanges| escape::log(&text::block(report, options, block));
    let ask = |(brief, full): (&changes::SharedChanges, &changes::SharedChanges)| ReviewQuestion {
        cases: brief.cases.iter().filter_map(|name| positions.get(name).copied()).collect(),
        brief: draw(if options.verbose { full } else { brief }),
        full: draw(full),
    };
    let mut questions: Vec<ReviewQuestion> = Vec::new();
    for (kind, own) in brief.iter().zip(&full).map(|blocks| (blocks.0.kind, ask(blocks))) {
        // A summary has nothing to accept, so it is shown with the last question about its case.
        let is_about_it = |earlier: &&mut ReviewQuestion| own.cases.iter().any(|case| earlier.cases.contains(case));
        if kind == BlockKind::Changes {
            questions.push(own);
        } else if let Some(last) = questions.iter_mut().rfind(is_about_it) {
            last.brief += &own.brief;
            last.full += &own.full;
        }
    }
    for (position, case) in report.cases.iter().enumerate().filter(|(position, _)| is_pending(*position)) {
        let folder = case.root.display();
        let text = match case.presence {
            Presence::OnlyNew => format!("{} is new: create {folder}", case.name),
            Presence::OnlyOld => format!("no fixture is compared with {folder}: remove it"),
            Presence::Both if case.diff.is_empty() => format!("{folder} holds text that `redact` covers: mask it"),
            Presence::Both => continue,
        };
        let text = escape::log(&format!("{}\n", escape::line(&text)));
        questions.push(ReviewQuestion { cases: vec![position], brief: text.clone(), full: text });
    }
    questions
}
