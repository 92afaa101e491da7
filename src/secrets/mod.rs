//! Keeps secrets out of everything that is printed.
//!
//! A secret is recognised by its name or shape ([`hide`]), or is known by its value because
//! Terraform marks it as sensitive ([`Mask`]). Mask a text while it is whole: a few lines from the
//! middle of a private key look like nothing.

mod commands;
mod declared;
mod files;
mod mask;
mod names;
mod plan;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

pub use commands::{ends_in_secret, last_argument};
pub use declared::{declared, may_declare};
pub use files::written;
pub use mask::{Mask, without_excerpts};
pub use names::{is_harmless, is_secret_name};

/// What a report shows in place of a secret.
pub const HIDDEN: &str = "********";
/// What `redact` puts in place of a match. As a bare word it leaves YAML and HCL readable.
pub const REDACTED: &str = "REDACTED";

/// The text without its secrets, and with as many lines.
pub fn hide(text: &str) -> Cow<'_, str> {
    cover(text, &shapes::find(text))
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
