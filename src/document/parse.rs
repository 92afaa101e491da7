//! Parser events to [`Node`]s, with anchors, merge keys and limits.

use std::collections::HashMap;

use foldhash::{HashSet, HashSetExt};
use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{MapEntry, Node, NodeValue, Scalar, simple};
use crate::source::{Diagnostic, Error, Span, limits};

type Result<T, E = YamlError> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum YamlError {
    /// YAML forbids it, but some tools let it pass.
    RepeatedKey(Diagnostic),
    Invalid(Diagnostic),
}

impl From<Diagnostic> for YamlError {
    fn from(problem: Diagnostic) -> Self {
        Self::Invalid(problem)
    }
}

impl From<YamlError> for Error {
    fn from((YamlError::RepeatedKey(problem) | YamlError::Invalid(problem)): YamlError) -> Self {
        problem.into()
    }
}

/// Every document in `text` that is not empty. For a whole file, pass `&source.whole()`.
pub fn documents(text: &Span) -> Result<Vec<Node>, Error> {
    Ok(try_documents(text)?)
}

/// [`documents`], for a caller that tells one kind of error from another.
pub fn try_documents(text: &Span) -> Result<Vec<Node>> {
    simple::documents(text).map_or_else(|| parse_in_full(text), Ok)
}

pub(super) fn parse_in_full(text: &Span) -> Result<Vec<Node>> {
    let (mut documents, mut copied, mut values) = (Vec::new(), Size::default(), 0);
    for stream in joined_files(text) {
        let mut loader = Loader {
            text: &stream,
            parser: Parser::new_from_str(stream.text()),
            anchors: HashMap::new(),
            copied,
            values,
        };
        loader.read_into(&mut documents)?;
        (copied, values) = (loader.copied, loader.values);
    }
    // Templates write `{}` for a document that they leave out.
    if documents.len() > 1 {
        documents.retain(|document| !matches!(&document.value, NodeValue::Map(entries) if entries.is_empty()));
    }
    Ok(documents)
}

/// Files that each began with a BOM keep it when they are joined, before or after the `---` between them.
fn joined_files(text: &Span) -> Vec<Span> {
    const BOM_LINE: &str = "\n\u{feff}";
    let (whole, mut files) = (text.text(), Vec::new());
    let mut start = whole.len() - whole.trim_start_matches('\u{feff}').len();
    for at in memchr::memmem::find_iter(whole.as_bytes(), BOM_LINE) {
        if whole[..at].ends_with("---") || whole[at + BOM_LINE.len()..].starts_with("---") {
            files.push(text.slice(start..at + 1));
            start = at + BOM_LINE.len();
        }
    }
    files.push(text.slice(start..whole.len()));
    files
}

/// The one document in `text`; null if there is none.
pub fn single_document(text: &Span) -> Result<Node, Error> {
    let mut documents = documents(text)?.into_iter();
    let first = documents.next();
    if let Some(second) = documents.next() {
        let problem = Diagnostic::error("expected one YAML document, found another").at(&second.span.first_line());
        return Err(problem.help("merge the documents into one").into());
    }
    Ok(first.unwrap_or_else(|| Node::null(&text.slice(0..0))))
}

struct Loader<'a> {
    text: &'a Span,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, (Node, Size)>,
    copied: Size,
    values: usize,
}

#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn of(node: &Node) -> Self {
        let own = Self { values: 1, bytes: node.as_str().map_or(0, str::len), depth: 0 };
        let keys = node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
        let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
        children.map(Self::of).fold(Self { bytes: own.bytes + keys, ..own }, Self::holding)
    }

    fn holding(self, child: Self) -> Self {
        Self {
            values: self.values + child.values,
            bytes: self.bytes + child.bytes,
            depth: self.depth.max(child.depth + 1),
        }
    }
}

impl<'a> Loader<'a> {
    fn read_into(&mut self, documents: &mut Vec<Node>) -> Result<()> {
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(()),
                (Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. }, _) => {}
                (event, span) => documents.extend(Some(self.node(event, span, 0)?).filter(|it| !it.is_null())),
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.text.slice(span.byte_range().unwrap_or(0..0)))),
            Some(Err(error)) => {
                let at = error.marker().byte_offset().unwrap_or(0);
                let problem = Diagnostic::error(format!("invalid YAML: {}", error.info()));
                let help = "check the indentation (spaces, not tabs), quotes and brackets here and on the lines above";
                Err(problem.at(&self.text.slice(at..at + 1)).help(help).into())
            }
            None => Ok((Event::stream_end(), self.text.slice(usize::MAX..usize::MAX))),
        }
    }

    fn node(&mut self, event: Event<'a>, start: Span, depth: usize) -> Result<Node> {
        check_depth(depth, &start)?;
        self.values += 1;
        if self.values > limits::VALUES {
            return Err(limits::too_many_values(start.source().path()).into());
        }
        let (node, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let quoted = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let value = NodeValue::Scalar(Scalar { text: value.into(), quoted });
                (Node { value, span: start }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(&start, depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(&start, depth)?, anchor_id),
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, &start, depth),
            _ => return Err(Diagnostic::error("invalid YAML: expected a value").at(&start).into()),
        };
        if anchor != 0 {
            let size = Size::of(&node);
            self.charge(size, &node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn list(&mut self, start: &Span, depth: usize) -> Result<Node> {
        let mut items: Vec<Node> = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, end) => {
                    let span = extent(&first_dash(start, items.first()), items.last(), &end);
                    return Ok(Node { value: NodeValue::List(items), span });
                }
                (event, span) => items.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, start: &Span, depth: usize) -> Result<Node> {
        let mut entries: Vec<MapEntry> = Vec::new();
        let mut merges = Vec::new();
        let end = loop {
            let key = match self.next()? {
                (Event::MappingEnd { .. }, end) => break end,
                (event, span) => self.node(event, span, depth + 1)?,
            };
            let NodeValue::Scalar(name) = key.value else {
                let problem = Diagnostic::error("a key must be plain text").at(&key.span.first_line());
                return Err(problem.help("if this is a template, render it first").into());
            };
            let (event, span) = self.next()?;
            let node = self.node(event, span, depth + 1)?;
            if name.text == "<<" && !name.quoted {
                merges.push(node);
            } else {
                entries.push(MapEntry { key: name.text, key_span: key.span, node });
            }
        };
        refuse_repeated_keys(&entries)?;
        let span = extent(start, entries.last().map(|entry| &entry.node), &end);
        merges.into_iter().try_for_each(|merged| merge(&mut entries, merged))?;
        Ok(Node { value: NodeValue::Map(entries), span })
    }

    fn alias(&mut self, anchor: usize, span: &Span, depth: usize) -> Result<Node> {
        let inside_itself = || Diagnostic::error("this alias is inside the value that it names").at(span);
        let size = self.anchors.get(&anchor).ok_or_else(inside_itself)?.1;
        check_depth(depth + size.depth, span)?;
        self.charge(size, span)?;
        Ok(self.anchors.get(&anchor).ok_or_else(inside_itself)?.0.clone())
    }

    fn charge(&mut self, size: Size, span: &Span) -> Result<()> {
        self.copied = self.copied.holding(size);
        if self.copied.values > limits::ALIASED_VALUES || self.copied.bytes as u64 > limits::FILE_BYTES {
            let (values, mebibytes) = (limits::ALIASED_VALUES, limits::FILE_BYTES >> 20);
            let message = format!("YAML aliases copy more than the limit of {values} values or {mebibytes} MiB");
            return Err(Diagnostic::error(message).at(&span.first_line()).into());
        }
        Ok(())
    }
}

fn check_depth(depth: usize, span: &Span) -> Result<()> {
    if depth > limits::NESTING {
        let message = format!("YAML is nested deeper than the limit of {} levels", limits::NESTING);
        return Err(Diagnostic::error(message).at(span).into());
    }
    Ok(())
}

/// A collection ends at its bracket, or else with its last value: the parser puts the end of a
/// block collection after any comments that follow it.
fn extent(start: &Span, last: Option<&Node>, end: &Span) -> Span {
    let end = match last {
        Some(last) if end.text().is_empty() => last.span.range().end,
        _ => end.range().end,
    };
    start.source().span(start.range().start..end)
}

/// The parser starts a list that is not indented under its key after the first dash.
fn first_dash(start: &Span, first: Option<&Node>) -> Span {
    let (before, rest) = start.source().text().split_at(start.range().start);
    let is_at_first_item = first.is_some_and(|first| first.span.range().start == start.range().start);
    let is_after_dash = is_at_first_item || !rest.starts_with(['-', '[']);
    match before.trim_end_matches(' ').strip_suffix('-') {
        Some(ahead) if is_after_dash => start.source().span(ahead.len()..ahead.len()),
        _ => start.clone(),
    }
}

/// The first entry whose key comes again, and the entry that repeats it.
pub fn repeated_key(entries: &[MapEntry]) -> Option<(&MapEntry, &MapEntry)> {
    // Comparing pairs beats hashing for the small maps that are the rule.
    let is_large = entries.len() > 16;
    let mut seen = HashSet::with_capacity(if is_large { entries.len() } else { 0 });
    for (index, entry) in entries.iter().enumerate() {
        if is_large && seen.insert(entry.key.as_str()) {
            continue;
        }
        if let Some(first) = entries[..index].iter().find(|earlier| earlier.key == entry.key) {
            return Some((first, entry));
        }
    }
    None
}

fn refuse_repeated_keys(entries: &[MapEntry]) -> Result<()> {
    let Some((first, again)) = repeated_key(entries) else { return Ok(()) };
    let problem = Diagnostic::error(format!("the key `{}` is given twice", again.key))
        .label(&again.key_span, "again here")
        .label(&first.key_span, "first here");
    Err(YamlError::RepeatedKey(problem.help("keep one of them; between two documents, put a `---` line")))
}

fn merge(entries: &mut Vec<MapEntry>, merged: Node) -> Result<()> {
    match merged.value {
        NodeValue::List(maps) => maps.into_iter().try_for_each(|map| merge(entries, map)),
        NodeValue::Map(inherited) => {
            let own: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            entries.extend(inherited.into_iter().filter(|entry| !own.contains(&entry.key)));
            Ok(())
        }
        NodeValue::Scalar(_) => Err(Diagnostic::error("`<<` needs a map, or a list of maps").at(&merged.span).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Base, Source};

    fn load(text: &str) -> Result<Vec<Node>, Error> {
        documents(&Source::new(Base::Tree, "f.yaml", text).whole())
    }

    #[test]
    fn scalars_keep_their_spelling_and_place() {
        let documents = load("---\n# nothing\n---\né: x\nversion: 1.30\nlist:\n- a\n- [b]\n# after\nz: 1\n").unwrap();
        let [document] = &documents[..] else { panic!("{documents:?}") };
        assert_eq!(document.str_at("version"), Some("1.30"));
        assert_eq!(document.at("version").unwrap().span.to_string(), "f.yaml:5");
        assert_eq!(document.at("list").unwrap().span.text(), "- a\n- [b]");
    }

    #[test]
    fn a_list_starts_at_its_own_dash() {
        for list in ["- --flag", "- - a", "- [a]"] {
            let documents = parse_in_full(&Source::new(Base::Tree, "f", format!("list:\n{list}\n")).whole()).unwrap();
            assert_eq!(documents[0].get("list").unwrap().span.text(), list);
        }
    }

    #[test]
    fn joined_files_may_keep_their_boms_and_leave_a_document_out() {
        let documents = load("a: 1\n---\n\u{feff}a: 2\n\u{feff}---\na: 3\n---\n{}\n").unwrap();
        let places: Vec<_> = documents.iter().map(|document| document.get("a").unwrap().span.to_string()).collect();
        assert_eq!(places, ["f.yaml:1", "f.yaml:3", "f.yaml:5"]);
    }

    #[test]
    fn own_keys_win_over_merged_ones() {
        let documents = load("base: &base {a: 1, b: 2}\nnext:\n  <<: *base\n  b: 3\n").unwrap();
        assert_eq!((documents[0].str_at("next.a"), documents[0].str_at("next.b")), (Some("1"), Some("3")));
    }

    #[test]
    fn bad_input_is_refused_with_its_reason() {
        let bomb = (1..12).fold("a0: &a0 x\n".to_owned(), |text, level| {
            format!("{text}a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9))
        });
        for (text, reason) in [
            ("a: 1\na: 2\n", "f.yaml:2: the key `a` is given twice"),
            ("a: [1\nb: 2\n", "invalid YAML"),
            ("a: &a [*a]\n", "inside the value"),
            (&"- ".repeat(100_000), "limit"),
            (&"[".repeat(100_000), "limit"),
            (&bomb, "aliases copy more"),
        ] {
            let error = load(text).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
