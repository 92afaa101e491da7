//! Escapes and shortens text that comes from the input.

use std::borrow::Cow;

/// Whether a character could steer a terminal, or reorder or hide what stands around it.
fn is_unsafe(c: char) -> bool {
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

/// How many characters two texts share at their start.
pub fn first_difference(old: &str, new: &str) -> usize {
    old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count()
}

/// For HTML text and attributes.
pub fn html(text: &str) -> String {
    let text = if text.contains('\n') { Cow::Owned(lines(text)) } else { line(text) };
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}
