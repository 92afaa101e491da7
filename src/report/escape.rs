//! Escapes and shortens text that comes from the input.

use std::borrow::Cow;

/// Whether a character could steer a terminal, or reorder or hide what stands around it.
pub fn is_unsafe(c: char) -> bool {
    let reorders = matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || matches!(c, '\u{200b}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') || (c.is_control() && c != '\t')
}

/// One line, with anything unsafe spelt as an escape.
pub fn line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect())
}

/// As [`line`], but line breaks stay.
pub fn lines(text: &str) -> String {
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// At most `width` characters of a text, from a little before the character `focus`.
pub fn window(text: &str, focus: usize, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.to_owned();
    }
    let start = focus.saturating_sub(width / 4).min(length - width);
    let mark = |is_cut| if is_cut { "..." } else { "" };
    let kept: String = text.chars().skip(start).take(width).collect();
    [mark(start > 0), &kept, mark(start + width < length)].concat()
}

/// Respells what a CI runner would obey in a job's log: `::` at the start of a line, and `##[` anywhere.
/// `colon` replaces the first colon, and `bracket` the bracket.
pub fn without_commands(text: &str, colon: &str, bracket: &str) -> String {
    let defuse =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen(':', colon, 1) } else { line.into() };
    let text: String = text.split_inclusive('\n').map(defuse).collect();
    text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}"))
}

/// [`without_commands`] for plain text, which has no escapes that a reader would undo.
pub fn log(text: &str) -> String {
    without_commands(text, "|:", " [")
}

/// For HTML text and attributes.
pub fn html(text: &str) -> String {
    let text = if text.contains('\n') { Cow::Owned(lines(text)) } else { line(text) };
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}
