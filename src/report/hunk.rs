//! The lines of a hunk, a block or a file, as rows.

use std::ops::Range;

use itertools::Itertools;

use super::rows::{Row, RowKind};
use super::{Detail, escape};
use crate::diff::{Line, Side};
use crate::wording::count;

pub fn rows(hunk: &[Line], detail: Detail) -> Vec<Row> {
    let on = |side| hunk.iter().filter(move |line| line.side == side).map(|line| line.text.as_str());
    let (mut old_partners, mut new_partners) = (on(Side::New), on(Side::Old));
    let most = if on(Side::New).next().is_some() { detail.added_lines } else { detail.removed_lines };
    let mut rows = Vec::new();
    for Line { side, text } in hunk.iter().take(most) {
        let (kind, changed) = match side {
            Side::Old => (RowKind::Removed, changed_part(text, old_partners.next())),
            Side::New => (RowKind::Added, changed_part(text, new_partners.next())),
            Side::Both => (RowKind::Quiet, 0..0),
        };
        // Blanks at the end of a changed line may be all that changed.
        let content = text.trim_end_matches([' ', '\t']);
        let blanks = "·".repeat(if *side == Side::Both { 0 } else { text.len() - content.len() });
        // A window starts a quarter of its width before what it shows.
        let width = (changed.len() * 4 / 3 + 40).clamp(detail.width, detail.changed_width);
        let shown = escape::window(&format!("{content}{blanks}"), changed.start, width);
        rows.push(Row::new(kind, 3, format!("{} {shown}", side.sign()).trim_end_matches(' ')));
    }
    if hunk.len() > most {
        rows.push(left_out(hunk.len() - most, "more line"));
    }
    rows
}

/// The different hunks of one grouped change.
pub fn forms<'a>(hunks: impl Iterator<Item = &'a [Line]>, detail: Detail) -> Vec<Row> {
    let hunks = hunks.filter(|hunk| !hunk.is_empty()).collect_vec();
    let mut all = Vec::new();
    for hunk in hunks.iter().take(detail.forms) {
        if !all.is_empty() {
            all.push(Row::new(RowKind::Quiet, 4, "and elsewhere:"));
        }
        all.extend(rows(hunk, detail));
    }
    if hunks.len() > detail.forms {
        all.push(left_out(hunks.len() - detail.forms, "other form"));
    }
    all
}

fn left_out(number: usize, noun: &str) -> Row {
    Row::new(RowKind::Quiet, 4, &format!("and {}; --verbose shows them all", count(number, noun)))
}

/// From the first character that differs from the line's partner on the other side, to the last.
fn changed_part(text: &str, partner: Option<&str>) -> Range<usize> {
    let partner = partner.unwrap_or_default();
    let start = text.chars().zip(partner.chars()).take_while(|(a, b)| a == b).count();
    let end = text.chars().rev().zip(partner.chars().rev()).take_while(|(a, b)| a == b).count();
    start..(text.chars().count() - end).max(start)
}
