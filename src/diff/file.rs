//! The verdict on one file, and what an update should write for it.

use std::borrow::Cow;

use itertools::Itertools;

use super::change::{Change, Edit};
use super::digests::Digests;
use super::node::{Node, Origin};
use super::read;
use super::rules::ActiveRules;
use super::text::{self, without_last_newline};
use super::walk::{Differences, Walk};
use crate::source::{Base, Source, Span};
use crate::tree::TreePath;

/// A file's contents, as far as they are text.
fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// Whether two files are the same but for CRLF and the last newline.
pub fn are_equal(old: &[u8], new: &[u8]) -> bool {
    let unix = |text: &str| text.replace("\r\n", "\n");
    old == new
        || as_text(old)
            .zip(as_text(new))
            .is_some_and(|(old, new)| without_last_newline(&unix(old)) == without_last_newline(&unix(new)))
}

pub fn redact<'b>(bytes: &'b [u8], rules: &ActiveRules<'_>) -> Cow<'b, [u8]> {
    match Some(bytes).filter(|_| rules.redacts()).and_then(as_text).map(|text| rules.redact(text)) {
        Some(Cow::Owned(masked)) => Cow::Owned(masked.into_bytes()),
        _ => Cow::Borrowed(bytes),
    }
}

/// A file that is not text is compared byte for byte.
pub fn decode(file: &TreePath, bytes: &[u8]) -> Option<Source> {
    Source::decode(Base::Tree, file.as_str(), bytes).ok()
}

/// A file as one node, which a walk opens further.
pub fn contents(file: &TreePath, bytes: &[u8]) -> Option<Node> {
    match decode(file, bytes) {
        Some(source) => Some(Node::text(source.text(), Origin::File)),
        None => read::unpack(bytes, Origin::File),
    }
}

pub struct Outcome {
    pub found: Differences,
    /// The new file with ignored values as they were, if there are any to keep.
    pub patched: Option<String>,
}

/// Compares two files that are already masked, and not [equal](are_equal).
pub fn compare(file: &TreePath, old: &[u8], new: &[u8], rules: &ActiveRules<'_>, digests: &Digests<'_>) -> Outcome {
    let Some((before, after)) = contents(file, old).zip(contents(file, new)) else {
        let found = Differences { changes: vec![Change::to_file(file, Edit::Binary)], ..Differences::default() };
        return Outcome { found, patched: None };
    };
    let mut found = Walk::run(file, &before, &after, rules, digests);
    let patched = patch(&found.kept).filter(|patched| {
        // An alias could carry the old value to a place that is not ignored.
        Walk::run(file, &Node::text(patched, Origin::File), &after, rules, digests).changes.is_empty()
    });
    let forgiven = found.forgiven || (patched.is_none() && !found.kept.is_empty()) || rules.forgives_formatting();
    let settled = patched.as_ref().map_or(new, String::as_bytes);
    if found.changes.is_empty() && found.hashes.is_empty() && !forgiven && !are_equal(old, settled) {
        found.changes.push(formatting(file, old, settled));
    }
    Outcome { found, patched }
}

fn patch(kept: &[(Span, Span)]) -> Option<String> {
    let text = kept.first()?.1.source().text();
    let (mut patched, mut at) = (String::new(), 0);
    for (old, new) in kept.iter().sorted_by_key(|(_, new)| new.range().start) {
        patched.extend([text.get(at..new.range().start)?, old.text()]);
        at = new.range().end;
    }
    Some(patched + text.get(at..)?)
}

fn formatting(file: &TreePath, old: &[u8], new: &[u8]) -> Change {
    let first_hunk = decode(file, old).zip(decode(file, new)).and_then(|(old, new)| {
        text::hunks(without_last_newline(old.text()), without_last_newline(new.text()), false).into_iter().next()
    });
    match first_hunk {
        Some(hunk) => {
            let change = Change::to_file(file, Edit::Formatting(hunk.lines));
            Change { old_line: hunk.old_index + 1, new_line: hunk.new_index + 1, ..change }
        }
        None => Change::to_file(file, Edit::Formatting(Vec::new())),
    }
}

/// A file that only one side has, and the Terraform objects that come or go with it.
pub fn one_sided(
    file: &TreePath,
    bytes: &[u8],
    edit: Edit,
    rules: &ActiveRules<'_>,
    digests: &Digests<'_>,
) -> Vec<Change> {
    let nothing = Node::map([], 1);
    let objects = decode(file, bytes).and_then(|source| read::terraform(&source, file.as_str(), Origin::File));
    let objects = objects.map(|objects| match edit {
        Edit::FileAdded => Walk::run(file, &nothing, &objects, rules, digests).changes,
        _ => Walk::run(file, &objects, &nothing, rules, digests).changes,
    });
    std::iter::once(Change::to_file(file, edit)).chain(objects.into_iter().flatten()).collect()
}
