//! The unified diff, for text in no known format.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::change::{Line, Side};
use crate::secrets;

/// Unchanged lines shown on each side of a change.
const CONTEXT: usize = 2;
/// The most lines from the first change to the last that are compared one by one.
const MAX_LINES: usize = 1_000_000;

pub struct Hunk {
    /// Where the first changed line is, counted from 0.
    pub old_index: usize,
    pub new_index: usize,
    pub lines: Vec<Line>,
}

/// With `all_secret`, only the shape of the change shows.
pub fn hunks(old: &str, new: &str, all_secret: bool) -> Vec<Hunk> {
    // Only the stretch that differs is held line by line, as a large file would otherwise take gigabytes.
    let head = old.split('\n').zip(new.split('\n')).take_while(|(old, new)| old == new).count();
    let counts = [old, new].map(|text| 1 + memchr::memchr_iter(b'\n', text.as_bytes()).count());
    let ends = old.rsplit('\n').zip(new.rsplit('\n')).take(counts[0].min(counts[1]) - head);
    let tail = ends.take_while(|(old, new)| old == new).count();
    let (head, tail) = (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT));
    let [old_count, new_count] = counts.map(|count| count - head - tail);
    if old_count.max(new_count) > MAX_LINES {
        let summary = |side, count| Line { side, text: format!("({count} lines, too many to compare)") };
        let lines = vec![summary(Side::Old, old_count), summary(Side::New, new_count)];
        return vec![Hunk { old_index: head, new_index: head, lines }];
    }
    let stretch = |text, count| str::split(text, '\n').skip(head).take(count).collect_vec();
    let operations = capture_diff_slices(Algorithm::Myers, &stretch(old, old_count), &stretch(new, new_count));
    let groups = group_diff_ops(operations, CONTEXT);
    if groups.is_empty() {
        return Vec::new();
    }
    let (old, new) = (secrets::hide(old), secrets::hide(new));
    let (old_shown, new_shown) = (stretch(&old, old_count), stretch(&new, new_count));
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
        let (old_index, new_index) = (head + first.old_range().start, head + first.new_range().start);
        Some(Hunk { old_index, new_index, lines: lines.collect() })
    };
    groups.iter().filter_map(hunk).collect()
}

pub fn without_last_newline(text: &str) -> &str {
    text.strip_suffix('\n').unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_keeps_its_place_and_context_in_a_text_of_any_length() {
        let shown = |old: &str, new: &str| {
            let show = |hunk: &Hunk| format!("{}: {}", hunk.new_index, hunk.lines.iter().map(|it| &it.text).join(" "));
            hunks(old, new, false).iter().map(show).join("; ")
        };
        let same = "=\n".repeat(MAX_LINES);
        assert_eq!(shown(&format!("{same}a\n=\n=\n="), &format!("{same}b\n=\n=\n=")), "1000000: = = a b = =");
        assert_eq!(shown("=\n=", "=\n=\n="), "2: = = =");
        assert!(shown(&format!("a\n{same}a"), &format!("b\n{same}b")).contains("1000002 lines, too many"));
    }
}
