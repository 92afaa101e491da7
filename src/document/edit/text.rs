//! Changing one value in YAML text, and leaving its comments, order and spelling as they are.

use std::ops::Range;

use super::{APPEND, EditPath, child_index, inside_a_scalar, item_index};
use crate::document::{self, MapEntry, Node, NodeValue, Notation, Scalar};
use crate::source::{Base, Diagnostic, Result, Source, Span};

/// `source` with `value` at `path` in the document of that index, and with any maps on the way that were missing.
///
/// The value is read as one line of YAML if it is one, and is otherwise text.
pub fn set(source: &Source, document: usize, path: &EditPath, value: &str) -> Result<Source> {
    let text = source.text();
    let (range, replacement) = match document::documents(&source.whole())?.get(document) {
        Some(root) => locate(root, &path.0)?.splice(text, value),
        None => {
            let start = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            (text.len()..text.len(), format!("{start}{}\n", block(&path.0, 0, value).trim_start()))
        }
    };
    let mut edited = text.to_owned();
    edited.replace_range(range, &replacement);
    let edited = Source::new(source.base(), source.path(), edited);
    if !reads_back(&edited, document, path, value) {
        let problem = Diagnostic::error(format!("cannot set `{path}` in {}", source.path()));
        return Err(problem.help("make this change in an editor").into());
    }
    Ok(edited)
}

/// `source` without the field or the item at `path` in the document of that index, or with no path, without that.
pub fn unset(source: &Source, document: usize, path: &EditPath) -> Result<Source> {
    let (text, documents) = (source.text(), document::documents(&source.whole())?);
    let Some(root) = documents.get(document) else { return Ok(source.clone()) };
    let without = |range: Range<usize>| {
        Source::new(source.base(), source.path(), [&text[..range.start], &text[range.end.min(text.len())..]].concat())
    };
    let Some((last, above)) = path.0.split_last() else {
        let start = text[..root.span.range().start].rfind("\n---").map(|at| at + 1);
        let end = text[root.span.range().start..].find("\n---").map(|at| root.span.range().start + at + 1);
        return Ok(without(start.unwrap_or(0)..end.unwrap_or(text.len())));
    };
    let mut wanted = root.clone();
    wanted.unset(path)?;
    let parent = locate(root, above)?.node;
    let index = child_index(parent, last)?;
    let first = parent.entries().get(index).map_or_else(|| &parent.items()[index].span, |entry| &entry.key_span);
    let line = source.line(first.line());
    let indent = text[line.clone()].len() - text[line.clone()].trim_start_matches(' ').len();
    // An item ends at the next dash in its column, while a key's list may stand in the key's own.
    let edited = without(line.start..1 + block_end(text, line.start, indent, parent.items().is_empty()));
    let read_back = document::documents(&edited.whole()).unwrap_or_default();
    if read_back.len() == documents.len() && read_back[document].inline(Notation::Json) == wanted.inline(Notation::Json)
    {
        return Ok(edited);
    }
    // It shares its lines with other values, or was the last of its kind.
    let mut rest = parent.clone();
    rest.unset(&EditPath(vec![last.clone()]))?;
    set(source, document, &EditPath(above.to_vec()), &rest.inline(Notation::Yaml))
}

/// The value that [`set`] would write, with `place` as its place.
pub fn read_value(value: &str, place: &Span) -> Node {
    let text = Node { value: NodeValue::Scalar(Scalar { text: value.into(), quoted: true }), span: place.clone() };
    parse_value(&one_line(value, false)).map_or(text, |node| node.placed_at(place))
}

/// The deepest value that a path reaches, and the steps that are left.
struct PathEnd<'a> {
    node: &'a Node,
    key: Option<&'a Span>,
    in_flow: bool,
    missing: &'a [String],
}

fn locate<'a>(root: &'a Node, steps: &'a [String]) -> Result<PathEnd<'a>> {
    let mut place = PathEnd { node: root, key: None, in_flow: false, missing: steps };
    while let Some((step, rest)) = place.missing.split_first() {
        let parent = place.node;
        let (node, key) = match &parent.value {
            NodeValue::Map(entries) => match entries.iter().find(|entry| entry.key == step) {
                Some(entry) if is_own(parent, entry) || !rest.is_empty() => (&entry.node, Some(&entry.key_span)),
                _ => break,
            },
            NodeValue::List(_) if step == APPEND => break,
            NodeValue::List(_) => (item(parent, step)?, None),
            NodeValue::Scalar(_) if parent.is_null() => break,
            NodeValue::Scalar(_) => return Err(inside_a_scalar(parent, step).into()),
        };
        // What an alias copies keeps the place of its anchor, which comes earlier.
        let earliest = key.map_or(0, |key| key.range().start).max(parent.span.range().start);
        if node.span.range().start < earliest {
            let problem = Diagnostic::error(format!("`{step}` is shared through a YAML alias"));
            return Err(problem.at(&node.span.first_line()).help("set it at its anchor, or in an editor").into());
        }
        place = PathEnd { node, key, in_flow: place.in_flow || is_flow(parent), missing: rest };
    }
    Ok(place)
}

fn item<'a>(list: &'a Node, step: &str) -> Result<&'a Node> {
    Ok(&list.items()[item_index(list, step)?])
}

impl PathEnd<'_> {
    /// The stretch of text to replace, and what with.
    fn splice(&self, text: &str, value: &str) -> (Range<usize>, String) {
        let span = &self.node.span;
        match self.node.value {
            NodeValue::Map(_) | NodeValue::List(_) if !self.missing.is_empty() && is_flow(self.node) => {
                let inside = span.text().strip_suffix([']', '}']).unwrap_or_default().trim_end();
                let comma = if inside.ends_with(['[', '{', ',']) { "" } else { ", " };
                let added = flow(self.missing, value, true);
                let end = span.range().start + inside.len();
                (end..end, format!("{comma}{}", added.get(1..added.len() - 1).unwrap_or_default()))
            }
            NodeValue::Map(_) | NodeValue::List(_) if !self.missing.is_empty() => self.add_to_block(text, value),
            _ => self.replace(text, value),
        }
    }

    fn add_to_block(&self, text: &str, value: &str) -> (Range<usize>, String) {
        let last_key = self.node.entries().iter().rfind(|entry| is_own(self.node, entry)).map(|entry| &entry.key_span);
        let start = last_key.unwrap_or(&self.node.span);
        let indent = start.column() - 1;
        let end = block_end(text, start.range().start, indent, true);
        (end..end, block(self.missing, indent, value))
    }

    fn replace(&self, text: &str, value: &str) -> (Range<usize>, String) {
        let span = &self.node.span;
        let Some(key) = self.key else { return (span.range(), flow(self.missing, value, self.in_flow)) };
        let is_blank = self.node.is_null() && !span.text().starts_with(['~', 'n', 'N']);
        let is_inline = span.line() == key.line() && !span.text().starts_with(['|', '>']);
        if !is_blank && (self.in_flow || is_inline) {
            return (span.range(), flow(self.missing, value, self.in_flow));
        }
        let after_key = key.range().end;
        let start = text.get(after_key..).and_then(|rest| rest.find(':')).map_or(after_key, |at| after_key + at + 1);
        let indent = key.column() - 1;
        let end = if is_blank { start } else { block_end(text, start, indent, true) };
        if self.in_flow || self.missing.is_empty() {
            (start..end, format!(" {}", flow(self.missing, value, self.in_flow)))
        } else {
            (start..end, block(self.missing, indent + 2, value))
        }
    }
}

/// Whether the entry is written in this map, rather than merged in with `<<`.
fn is_own(map: &Node, entry: &MapEntry) -> bool {
    entry.key_span.range().start >= map.span.range().start
}

fn is_flow(node: &Node) -> bool {
    node.as_scalar().is_none() && node.span.text().starts_with(['[', '{'])
}

/// Where the last line ends of the entry or list that starts at `from`, in the column `indent`.
fn block_end(text: &str, from: usize, indent: usize, takes_items: bool) -> usize {
    let (mut end, mut next) = (from, from);
    for line in text.get(from..).unwrap_or_default().split('\n') {
        let content = line.trim_start_matches(' ');
        let depth = line.len() - content.len();
        let is_item = takes_items && depth == indent && (content == "-" || content.starts_with("- "));
        if next == from || is_item || (depth > indent && !content.is_empty()) {
            end = next + line.len();
        } else if !content.is_empty() && !content.starts_with('#') {
            break;
        }
        next += line.len() + 1;
    }
    end
}

/// The steps as nested lines, each after a line break, down to the value.
fn block(steps: &[String], indent: usize, value: &str) -> String {
    let mut text = String::new();
    for (depth, step) in steps.iter().enumerate() {
        let head = if step == APPEND { "-".to_owned() } else { format!("{}:", one_line(step, false)) };
        text += &format!("\n{}{head}", " ".repeat(indent + 2 * depth));
    }
    format!("{text} {}", one_line(value, false))
}

/// The steps as nested brackets around the value.
fn flow(steps: &[String], value: &str, in_flow: bool) -> String {
    steps.iter().rfold(one_line(value, in_flow || !steps.is_empty()), |inner, step| match step.as_str() {
        APPEND => format!("[{inner}]"),
        key => format!("{{{}: {inner}}}", one_line(key, true)),
    })
}

/// `value` itself if it can stand after a key, and otherwise in quotes.
fn one_line(value: &str, in_flow: bool) -> String {
    let is_whole = |node: &Node| node.span.text() == value && !value.is_empty() && !value.contains('\n');
    let fits = |node: &Node| match node.as_scalar() {
        Some(scalar) if scalar.quoted => value.starts_with(['"', '\'']),
        Some(_) => !(in_flow && value.contains([',', '[', ']', '{', '}', ':'])),
        None => is_flow(node),
    };
    match parse_value(value) {
        Some(node) if is_whole(&node) && fits(&node) => value.to_owned(),
        _ => serde_json::Value::from(value).to_string(),
    }
}

fn parse_value(value: &str) -> Option<Node> {
    let source = Source::new(Base::WorkingDirectory, "", format!("key: {value}"));
    document::single_document(&source.whole()).ok()?.entries().first().map(|entry| entry.node.clone())
}

/// Parses the edited text again and compares the value, since YAML has spellings that the edit may get wrong.
fn reads_back(edited: &Source, document: usize, path: &EditPath, value: &str) -> bool {
    let documents = document::documents(&edited.whole()).unwrap_or_default();
    let found = documents.get(document).and_then(|root| {
        path.0.iter().try_fold(root, |node, step| match &node.value {
            NodeValue::List(items) if step == APPEND => items.last(),
            // An edit may change the very name that chose the item.
            NodeValue::List(items) => {
                let is_renamed =
                    |item: &&Node| item.str_at("name") == Some(value) || item.span.text() == one_line(value, true);
                item(node, step).ok().or(items.iter().find(is_renamed))
            }
            _ => node.entries().iter().find(|entry| entry.key == step).map(|entry| &entry.node),
        })
    });
    found.is_some_and(|node| [true, false].iter().any(|&in_flow| node.span.text() == one_line(value, in_flow)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(text: &str, assignment: &str) -> Result<String> {
        let (path, value) = assignment.split_once('=').unwrap();
        Ok(set(&Source::new(Base::Tree, "f", text), 0, &path.parse().unwrap(), value)?.text().to_owned())
    }

    #[test]
    fn only_the_named_value_changes() {
        for (before, assignment, after) in [
            ("# é\na: 'x' # why\nb: 1\n", "a=None", "# é\na: None # why\nb: 1\n"),
            ("a: &n 1\nb: *n\n", "a=2", "a: &n 2\nb: *n\n"),
            ("a:\n  b: 1 # why\n\n# next\nc: 2\n", "a.d.e=f", "a:\n  b: 1 # why\n  d:\n    e: f\n\n# next\nc: 2\n"),
            ("a:\n- x\n---\nb: 1\n", "c=1", "a:\n- x\nc: 1\n---\nb: 1\n"),
            ("a:\n  b: 1\n  c: 2\nd: 3\n", "a={x: y}", "a: {x: y}\nd: 3\n"),
            ("a: |\n  one\n  two\nb: 1\n", "a=x", "a: x\nb: 1\n"),
            ("a:\nb: 1\n", "a=x", "a: x\nb: 1\n"),
            ("a:\nb: 1\n", "a.c=x", "a:\n  c: x\nb: 1\n"),
            ("a: {}\n", "a.b.c=::/0", "a: {b: {c: \"::/0\"}}\n"),
            ("a: { b: 1 }\n", "a.c=2", "a: { b: 1, c: 2 }\n"),
            ("a: [x]\n", "a[+]=y", "a: [x, y]\n"),
            ("a:\n- x\nb: 1", "a[+]=y", "a:\n- x\n- y\nb: 1"),
            ("a:\n- x\n- y\n", "a.1=z", "a:\n- x\n- z\n"),
            ("a:\n- name: p\n- name: q\n", "a[p].v=1", "a:\n- name: p\n  v: 1\n- name: q\n"),
            ("a:\n- name: p\n", "a[p].name=q", "a:\n- name: q\n"),
            ("a: 1\n", "b[k8s.io/role]=x: y # z", "a: 1\nb:\n  k8s.io/role: \"x: y # z\"\n"),
            ("a: 1\n", "a=", "a: \"\"\n"),
            ("a: 1\n", "a=null", "a: null\n"),
            ("# nothing yet", "a.b=[1, 2]", "# nothing yet\na:\n  b: [1, 2]\n"),
            ("a: &m {x: 1}\nb:\n  <<: *m\n  y: 2\n", "b.x=3", "a: &m {x: 1}\nb:\n  <<: *m\n  y: 2\n  x: 3\n"),
        ] {
            assert_eq!(edit(before, assignment).as_deref(), Ok(after), "{assignment} in {before:?}");
        }
    }

    #[test]
    fn only_the_named_value_is_removed() {
        for (before, path, after) in [
            ("a: 1 # why\nb:\n- x\n# next\nc: 2\n", "b", "a: 1 # why\n# next\nc: 2\n"),
            ("a:\n- name: p\n  v: 1\n- name: q\n", "a[p]", "a:\n- name: q\n"),
            ("a:\n- name: p\n  v: 1\n", "a[p].v", "a:\n- name: p\n"),
            ("a:\n- v: 1\n  w: 2\n", "a[0].v", "a:\n- {w: 2}\n"),
            ("a: [x, 10.0.0.0/8]\nb: 1\n", "a[10.0.0.0/8]", "a: [x]\nb: 1\n"),
            ("a:\n  b: 1\nc: 2", "a.b", "a: {}\nc: 2"),
            ("a: 1\nc: 2", "c", "a: 1\n"),
        ] {
            let edited = unset(&Source::new(Base::Tree, "f", before), 0, &path.parse().unwrap()).unwrap();
            assert_eq!(edited.text(), after, "{path} in {before:?}");
        }
    }

    #[test]
    fn what_cannot_be_set_is_refused() {
        for (text, assignment, reason) in [
            ("a: 1\n", "a.b=2", "inside `1`"),
            ("a: [x]\n", "a[3]=y", "an index below 1"),
            ("a:\n- name: main\n", "a[mian].b=y", "did you mean `main`?"),
            ("a: &m {x: 1}\nb: *m\n", "b.x=2", "shared through a YAML alias"),
            ("a: &m\n  x: 1\nb: *m\n", "a=2", "cannot set `a`"),
        ] {
            let error = edit(text, assignment).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
