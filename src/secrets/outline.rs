//! Secrets by their position in indented text. YAML, HCL and JSON all show their nesting so, even if they do not parse.

use std::borrow::Cow;
use std::ops::Range;

use super::names::Secrecy;
use super::places::{KeyContext, is_payload, marked_by};
use super::values::{looks_random, quoted, secrets_in};
use super::{Credential, encoded, runs, shifted};

/// What is nested deeper is judged as a whole, by its place at this depth.
const MAX_DEPTH: usize = 64;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut outline = Outline { text, found: Vec::new() };
    outline.block(&lines_of(text), KeyContext::default(), 0);
    outline.found
}

/// The words that look random among the values of Kubernetes Secrets.
pub fn credentials(text: &str) -> Vec<Credential> {
    let mut outline = Outline { text, found: Vec::new() };
    if text.contains("Secret") {
        outline.kubernetes_secrets(&lines_of(text), 0);
    }
    outline.found.into_iter().map(|range| Credential { kind: "a value of a Kubernetes Secret", range }).collect()
}

fn lines_of(text: &str) -> Vec<OutlineLine<'_>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        lines.extend(OutlineLine::new(line, start));
        start += line.len();
    }
    lines
}

struct OutlineLine<'t> {
    /// Without its indentation and its list's dashes.
    content: &'t str,
    /// Where the content starts in the whole text.
    start: usize,
    /// Dashes count too, since a list may stand level with its key.
    indent: u16,
    /// It starts a list's item, a document or a table, so the lines above it are no siblings of it.
    starts_group: bool,
}

impl<'t> OutlineLine<'t> {
    fn new(line: &'t str, start: usize) -> Option<Self> {
        let mut content = line.trim_start();
        let starts_group = content.starts_with(['-', '[']);
        while let Some(item) = content.strip_prefix("- ") {
            content = item.trim_start();
        }
        if content.is_empty() {
            return None;
        }
        let indent = line.len() - content.len();
        let (start, indent) = (start + indent, u16::try_from(indent).unwrap_or(u16::MAX));
        Some(Self { content: content.trim_end(), start, indent, starts_group })
    }

    /// Its key, and the rest of it.
    fn entry(&self) -> Option<(Cow<'t, str>, &'t str)> {
        let (key, rest) = first_word(self.content)?;
        let is_spaced = |value: &&str| value.is_empty() || value.starts_with([' ', '\t']);
        let after_colon = rest.trim_start().strip_prefix(':').filter(is_spaced);
        let after_equals = rest.strip_prefix([' ', '\t']).and_then(|rest| rest.trim_start().strip_prefix('='));
        if let Some(value) = after_colon.or(after_equals.filter(is_spaced)) {
            return Some((key.into(), value.trim_start()));
        }
        // The head of a block: `set {`, `variable "a" {` or `resource "type" "name" {`.
        let labels = rest.strip_suffix('{').filter(|labels| labels.starts_with(' '))?;
        let labels: Vec<&str> = labels.split_whitespace().map(|label| label.trim_matches('"')).collect();
        Some(([&[key], labels.as_slice()].concat().join(".").into(), ""))
    }

    /// Where `rest` of the line stands in the whole text, less a comment or a comma at its end.
    fn range_of(&self, rest: &str) -> Range<usize> {
        let start = self.start + self.content.len() - rest.len();
        if quoted(rest).is_some() {
            return start..start + rest.len();
        }
        let value = if rest.starts_with("# ") { "" } else { rest.split(" #").next().unwrap_or(rest) };
        start..start + value.trim_end().trim_end_matches(',').len()
    }
}

/// The word that a text starts with, without its quotes, and what follows it.
fn first_word(text: &str) -> Option<(&str, &str)> {
    if let Some(inside) = quoted(text) {
        return Some((&text[inside.clone()], text.get(inside.end + inside.start..)?));
    }
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(byte)).count();
    (length > 0).then(|| text.split_at(length))
}

/// A line, and the lines that are indented under it.
struct Item<'a, 't> {
    line: &'a OutlineLine<'t>,
    children: &'a [OutlineLine<'t>],
}

fn items<'a, 't>(mut lines: &'a [OutlineLine<'t>]) -> Vec<Item<'a, 't>> {
    let mut items = Vec::new();
    while let [line, rest @ ..] = lines {
        let (children, later) = rest.split_at(rest.iter().take_while(|next| next.indent > line.indent).count());
        items.push(Item { line, children });
        lines = later;
    }
    items
}

struct Outline<'t> {
    text: &'t str,
    found: Vec<Range<usize>>,
}

impl Outline<'_> {
    fn kubernetes_secrets(&mut self, lines: &[OutlineLine<'_>], depth: usize) {
        for group in items(lines).chunk_by(|_, next| !next.line.starts_group) {
            let mut entries = group.iter().filter_map(|item| item.line.entry());
            let is_secret =
                entries.any(|(key, value)| key == "kind" && value.trim_matches(['"', '\'', ',']) == "Secret");
            for item in group {
                if is_secret && item.line.entry().is_some_and(|(key, _)| key == "data" || key == "stringData") {
                    self.random_values(item);
                } else if depth < MAX_DEPTH {
                    self.kubernetes_secrets(item.children, depth + 1);
                }
            }
        }
    }

    /// Only what follows a key counts, so that the lines of a certificate do not.
    fn random_values(&mut self, item: &Item<'_, '_>) {
        for line in std::iter::once(item.line).chain(item.children) {
            let Some((_, value)) = line.entry() else { continue };
            let range = line.range_of(value);
            let value = &self.text[range.clone()];
            let words = runs(value, |byte| byte.is_ascii_alphanumeric() || b"+/=_-.".contains(&byte));
            let random = words.filter(|word| looks_random(encoded::as_text(&value[word.clone()]).trim()));
            self.found.extend(shifted(random.collect(), range.start));
        }
    }

    fn block(&mut self, lines: &[OutlineLine<'_>], place: KeyContext, depth: usize) {
        for group in items(lines).chunk_by(|_, next| !next.line.starts_group) {
            let marks = group.iter().filter_map(|item| item.line.entry());
            let marks = marks.map(|(key, value)| marked_by(&key, value.trim_matches(['"', '\'', ','])));
            let mark = marks.max().unwrap_or_default();
            for item in group {
                self.item(item, place, mark, depth);
            }
        }
    }

    fn item(&mut self, item: &Item<'_, '_>, parent: KeyContext, mark: Secrecy, depth: usize) {
        let (place, value) = match item.line.entry() {
            Some((key, value)) if is_payload(&key) => (parent.enter(&key).marked(mark), value),
            Some((key, value)) => (parent.enter(&key), value),
            None => (parent, item.line.content),
        };
        let secrecy = place.secrecy();
        if secrecy != Secrecy::None {
            self.found.extend(secrets_in(self.text, item.line.range_of(value), secrecy));
        }
        let starts_text = value.starts_with(['|', '>', '<']);
        if (starts_text && secrecy == Secrecy::Always) || depth == MAX_DEPTH {
            let secrets = item.children.iter().filter(|line| secrecy.covers(line.content));
            self.found.extend(secrets.map(|line| line.start..line.start + line.content.len()));
        } else {
            self.block(item.children, place, depth + 1);
        }
    }
}
