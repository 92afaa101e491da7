//! The one finder of secrets, for goldens and for everything that is printed.
//!
//! | A secret is known by | In |
//! |---|---|
//! | its name | `names`, with `assignments` for names in a text |
//! | its shape | `shapes`, and `encoded` for what base64 holds |
//! | its position | `places` in data, `outline` in indented text, `commands` and `files` in scripts |
//! | where it came from | `declared` and `plan`, which give a [`Mask`] its values |
//!
//! Search a text while it is whole: a few lines from the middle of a private key look like nothing.

mod assignments;
mod commands;
mod declared;
mod encoded;
mod files;
mod mask;
mod names;
mod outline;
mod pattern;
mod places;
mod plan;
mod shapes;
mod stored;
#[cfg(test)]
mod tests;
mod values;
mod word_list;

use std::borrow::Cow;
use std::ops::Range;

pub use commands::{ends_in_secret, last_argument};
pub use declared::{declared, may_declare};
pub use files::written;
pub use mask::{Mask, without_excerpts};
pub use names::{Secrecy, is_secret_name};
pub use places::{KeyContext, is_payload, is_secret_argument, marked_by};
pub use stored::{DIGEST_DIGITS, conceal, conceal_with, stored};
pub use values::is_expression;

/// What a report shows in place of a secret.
pub const HIDDEN: &str = "********";
/// What `redact` puts in place of a match. As a bare word it leaves YAML and HCL readable.
pub const REDACTED: &str = "REDACTED";

/// How far from a secret the name, command or file that marks it may stand, in an excerpt.
const LINES_AROUND: usize = 20;
/// How far from a secret the block or document that holds it may start or end.
const LINES_IN_BLOCK: usize = 1000;

/// What nobody could take for anything but a credential.
pub struct Credential {
    /// Such as "a private key".
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// The private keys and the tokens of known services in a text, base64 included, and what is random in a Kubernetes Secret.
pub fn credentials(text: &str) -> Vec<Credential> {
    let mut found = shapes::credentials(text);
    found.extend(encoded::credentials(text));
    found.extend(outline::credentials(text));
    found
}

/// The text as a report shows it: without its secrets, and with as many lines.
pub fn hide(text: &str) -> Cow<'_, str> {
    cover(text, &unfit_to_show(text, 0..text.len()))
}

/// Like [`hide`], for a value in a place of that secrecy. Of an expression, only the strings are hidden.
pub fn hide_value(value: &str, secrecy: Secrecy) -> Cow<'_, str> {
    let strings = if is_expression(value) { values::secrets_in(value, 0..value.len(), secrecy) } else { Vec::new() };
    cover(value, &merge([strings, unfit_to_show(value, 0..value.len())].concat()))
}

/// Where the secrets are, in order and without overlap.
fn find(text: &str) -> Vec<Range<usize>> {
    merge([find_unencoded(text), encoded::find(text)].concat())
}

fn find_unencoded(text: &str) -> Vec<Range<usize>> {
    [shapes::private_keys(text), also_unescaped(text, outline::find), also_unescaped(text, find_in_lines)].concat()
}

/// Searches a text as it is, and as the lines that its strings stand for: in `"…\nmysql -p…"`, the escape would
/// otherwise hide the program's name.
fn also_unescaped(text: &str, find: fn(&str) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let mut found = find(text);
    if text.contains(r"\n") {
        // Each replacement is as long as its escape, so that the ranges fit the text.
        found.extend(find(&text.replace(r"\\\n", " \\\n ").replace(r"\n", "\n ").replace(r"\t", "  ")));
    }
    found
}

/// The secrets whose marks stand on their own line, or close to it.
fn find_in_lines(text: &str) -> Vec<Range<usize>> {
    [assignments::find(text), shapes::tokens(text), commands::find(text), files::find(text)].concat()
}

/// What a report must cover in `part` of a text, and perhaps around it. That is more than the secrets:
/// a golden's digest of one, and base64 too long to read, which could hold a value that only a [`Mask`] knows.
fn unfit_to_show(text: &str, part: Range<usize>) -> Vec<Range<usize>> {
    let within =
        |window: &Range<usize>, find: fn(&str) -> Vec<Range<usize>>| shifted(find(&text[window.clone()]), window.start);
    let (own_lines, block) = (widen(text, &part, 0), block_around(text, &part));
    let found = [
        shapes::private_keys(text),
        within(&block, |text| also_unescaped(text, outline::find)),
        within(&block, encoded::find),
        within(&widen(text, &part, LINES_AROUND), |text| also_unescaped(text, find_in_lines)),
        within(&own_lines, encoded::unreadable),
        within(&own_lines, stored::find),
    ];
    merge(found.concat())
}

/// The top-level HCL blocks or the YAML documents that `part` stands in.
fn block_around(text: &str, part: &Range<usize>) -> Range<usize> {
    let Range { mut start, mut end } = widen(text, part, 0);
    let is_inside = |line: &&str| !matches!(line.trim_end(), "}" | "---");
    for line in text[..start].split_inclusive('\n').rev().take(LINES_IN_BLOCK).take_while(is_inside) {
        start -= line.len();
    }
    for line in text[end..].split_inclusive('\n').take(LINES_IN_BLOCK).take_while(is_inside) {
        end += line.len();
    }
    start..end
}

/// The whole lines of `part`, and so many more on each side.
fn widen(text: &str, part: &Range<usize>, lines: usize) -> Range<usize> {
    let above = text.get(..part.start).unwrap_or_default().rmatch_indices('\n').nth(lines);
    let below = text.get(part.end..).unwrap_or_default().match_indices('\n').nth(lines);
    let start = above.map_or(0, |(at, _)| at + 1);
    let end = below.map_or(text.len(), |(at, _)| part.end + at);
    start..end
}

fn shifted(ranges: Vec<Range<usize>>, by: usize) -> Vec<Range<usize>> {
    ranges.into_iter().map(|range| range.start + by..range.end + by).collect()
}

/// The longest stretches of a text whose bytes all belong.
fn runs(text: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(|byte| belongs(*byte))?;
        at = start + text.as_bytes()[start..].iter().take_while(|byte| belongs(**byte)).count();
        Some(start..at)
    })
}

/// Replaces each line's share of each range by [`HIDDEN`].
fn cover<'a>(text: &'a str, ranges: &[Range<usize>]) -> Cow<'a, str> {
    if ranges.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut shown, mut at) = (String::new(), 0);
    for range in ranges {
        shown.push_str(text.get(at..range.start).unwrap_or_default());
        for line in text.get(range.clone()).unwrap_or_default().split_inclusive('\n') {
            let content = line.trim();
            shown.push_str(&if content.is_empty() { line.to_owned() } else { line.replacen(content, HIDDEN, 1) });
        }
        at = range.end;
    }
    Cow::Owned(shown + text.get(at..).unwrap_or_default())
}

/// Sorts ranges, and joins those that touch.
fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
