//! The verdict on one file, and what an update should write for it.

use std::borrow::Cow;

use itertools::Itertools;

use super::change::{Change, Edit, Line, Side};
use super::digests::Digests;
use super::layout::{self, Syntax};
use super::node::{DiffNode, LineOrigin};
use super::plan::{GoldenContents, Planner};
use super::read::{self, Opener};
use super::rules::ActiveRules;
use super::text::{self, without_last_newline};
use super::walk::{Differences, NodeComparison};
use crate::secrets::{self, Secrecy};
use crate::source::{Base, Source, Span};
use crate::tree::TreePath;

/// A file's contents, as far as they are text.
fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// Whether two files are the same but for CRLF and the last newline.
pub fn are_equal(old: &[u8], new: &[u8]) -> bool {
    let is_blank = |text: &str| matches!(text, "" | "\n" | "\r\n");
    let are_alike = |(old, new): (&str, &str)| old.lines().eq(new.lines()) || (is_blank(old) && is_blank(new));
    old == new || as_text(old).zip(as_text(new)).is_some_and(are_alike)
}

/// The change, if a script has gained CRLF. Only the old side's can be the work of a checkout.
pub fn gained_crlf(file: &TreePath, old: &[u8], new: &[u8]) -> Option<Change> {
    let count = |bytes: &[u8]| memchr::memmem::find_iter(bytes, b"\r\n").count();
    let has_gained = count(new) > 0 && count(old) == 0;
    if !has_gained || !is_script(file, as_text(new)?) {
        return None;
    }
    let edit = Edit::Changed { old: "LF line ends".to_owned(), new: "CRLF, which a shell does not take".to_owned() };
    Some(Change::to_file(file, edit))
}

/// Whether a file is a script, or holds one. YAML's own parser takes the CR out of what it holds.
fn is_script(file: &TreePath, text: &str) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| file.as_str().ends_with(ending));
    if ends_in(&[".yaml", ".yml", ".md"]) || text.starts_with("#cloud-config") {
        return false;
    }
    ends_in(&[".sh", ".bash"]) || text.lines().any(|line| line.trim_start().starts_with("#!"))
}

pub fn redact<'b>(bytes: &'b [u8], rules: &ActiveRules<'_>) -> Cow<'b, [u8]> {
    if !rules.redacts() {
        return Cow::Borrowed(bytes);
    }
    match as_text(bytes).map(|text| rules.redact(text)) {
        Some(Cow::Owned(masked)) => Cow::Owned(masked.into_bytes()),
        _ => Cow::Borrowed(bytes),
    }
}

/// A file that is not text is compared byte for byte.
pub fn decode(file: &TreePath, bytes: &[u8]) -> Option<Source> {
    Source::decode(Base::Tree, file.as_str(), bytes).ok()
}

/// A file as one node, which a walk opens further.
pub fn contents(file: &TreePath, bytes: &[u8]) -> Option<DiffNode> {
    match decode(file, bytes) {
        Some(source) => Some(DiffNode::whole_file(&source)),
        None => read::unpack(bytes, LineOrigin::File),
    }
}

pub struct FileComparison {
    pub found: Differences,
    /// The new file with ignored values as they were, if there are any to keep.
    pub patched: Option<String>,
}

/// Compares two files that are already masked, and not [equal](are_equal).
pub fn compare(
    file: &TreePath,
    old: &[u8],
    new: &[u8],
    rules: &ActiveRules<'_>,
    digests: &Digests<'_>,
) -> FileComparison {
    let Some((before, after)) = contents(file, old).zip(contents(file, new)) else {
        let found = Differences { changes: vec![Change::to_file(file, Edit::Binary)], ..Differences::default() };
        return FileComparison { found, patched: None };
    };
    let walk = |before: &DiffNode| match GoldenContents::in_file(before).zip(GoldenContents::in_file(&after)) {
        Some((old, new)) => Planner { file, rules, digests }.compare(old, &new),
        None => NodeComparison::run(file, before, &after, rules, digests),
    };
    let mut found = walk(&before);
    let patched = patch(&found.kept).filter(|patched| {
        // An alias could carry the old value to a place that is not ignored.
        walk(&DiffNode::text(patched, LineOrigin::File)).changes.is_empty()
    });
    let forgiven = found.forgiven || (patched.is_none() && !found.kept.is_empty()) || rules.forgives_formatting();
    let settled = patched.as_ref().map_or(new, String::as_bytes);
    if found.changes.is_empty() && found.hashes.is_empty() && !forgiven && !are_equal(old, settled) {
        found.changes.push(formatting(file, old, settled));
    }
    FileComparison { found, patched }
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
    let hunks = decode(file, old).zip(decode(file, new));
    let hunks =
        hunks.map(|(old, new)| text::hunks(without_last_newline(old.text()), without_last_newline(new.text()), false));
    let hunks = hunks.unwrap_or_default();
    let (old_line, new_line) = hunks.first().map_or((1, 1), |first| (first.old_index + 1, first.new_index + 1));
    let edit = Edit::Formatting(hunks.into_iter().flat_map(|hunk| hunk.lines).collect());
    Change { old_line, new_line, ..Change::to_file(file, edit) }
}

/// What a file that only one side has holds, without its secrets.
pub fn lay_out(file: &TreePath, bytes: &[u8], side: Side, rules: &ActiveRules<'_>) -> Vec<Line> {
    if bytes.is_empty() {
        return Vec::new();
    }
    let Some(node) = contents(file, bytes) else { return Vec::new() };
    if node.as_scalar().is_some_and(|text| text.is_secret(Secrecy::of_name(file.file_name()))) {
        return side.lines([secrets::HIDDEN.to_owned()]);
    }
    // Data is masked by its keys as well as by its text.
    let data = node.as_scalar().and_then(|text| Opener::new().open_data(text, file.as_str()));
    let text = layout::lines(data.as_ref().unwrap_or(&node), &mut Vec::new(), Syntax::Yaml).join("\n");
    side.lines(rules.redact(&text).split('\n').map(str::to_owned))
}

/// A file that only one side has, and the Terraform objects that come or go with it.
pub fn one_sided(
    file: &TreePath,
    bytes: &[u8],
    edit: Edit,
    rules: &ActiveRules<'_>,
    digests: &Digests<'_>,
) -> Vec<Change> {
    let nothing = DiffNode::map([], 1);
    let objects = decode(file, bytes).and_then(|source| read::terraform(&source, file.as_str(), LineOrigin::File));
    let objects = objects.map(|objects| match edit {
        Edit::FileAdded => NodeComparison::run(file, &nothing, &objects, rules, digests).changes,
        _ => NodeComparison::run(file, &objects, &nothing, rules, digests).changes,
    });
    std::iter::once(Change::to_file(file, edit)).chain(objects.into_iter().flatten()).collect()
}
