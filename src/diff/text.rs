//! The unified diff, for text in no known format.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::change::{Line, Side};
use crate::secrets;

/// Unchanged lines shown on each side of a change.
const CONTEXT: usize = 2;

pub struct Hunk {
    /// Where the first changed line is, counted from 0.
    pub old_index: usize,
    pub new_index: usize,
    pub lines: Vec<Line>,
}

/// With `all_secret`, only the shape of the change shows.
pub fn hunks(old: &str, new: &str, all_secret: bool) -> Vec<Hunk> {
    let (old_lines, new_lines) = (old.split('\n').collect_vec(), new.split('\n').collect_vec());
    let groups = group_diff_ops(capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines), CONTEXT);
    if groups.is_empty() {
        return Vec::new();
    }
    let (old, new) = (secrets::hide(old), secrets::hide(new));
    let (old_shown, new_shown) = (old.split('\n').collect_vec(), new.split('\n').collect_vec());
    let show = |side, shown: &[&str], range: std::ops::Range<usize>| {
        let texts = shown.get(range).unwrap_or_default().iter();
        texts.map(|text| Line { side, text: if all_secret { secrets::HIDDEN } else { text }.to_owned() }).collect_vec()
    };
    let hunk = |operations: &Vec<similar::DiffOp>| {
        let first = operations.iter().find(|operation| operation.tag() != DiffTag::Equal)?;
        let lines = operations.iter().flat_map(|operation| match operation.as_tag_tuple() {
            (DiffTag::Equal, _, after) => show(Side::Both, &new_shown, after),
            (_, before, after) => [show(Side::Old, &old_shown, before), show(Side::New, &new_shown, after)].concat(),
        });
        Some(Hunk { old_index: first.old_range().start, new_index: first.new_range().start, lines: lines.collect() })
    };
    groups.iter().filter_map(hunk).collect()
}

pub fn without_last_newline(text: &str) -> &str {
    text.strip_suffix('\n').unwrap_or(text)
}
