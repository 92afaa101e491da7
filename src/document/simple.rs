//! A quick reader for the plain block style that programs write, as kOps does.
//!
//! The full parser takes about five times as long, which was a sixth of a suite's time. This reader gives up at
//! anything else, every mistake included, and leaves the whole text to that parser. A test holds the two to the same
//! nodes and places.

use std::ops::Range;

use super::parse::repeated_key;
use super::{MapEntry, Node, NodeValue, Scalar};
use crate::source::{Span, all_bytes, limits};

/// YAML limits the length of a key without a leading `?` to 1,024.
const LONGEST_KEY: usize = 1000;

/// The documents in `place`, or `None` if it needs the full parser.
pub fn documents(place: &Span) -> Option<Vec<Node>> {
    let text = place.text();
    if !all_bytes(text, |byte| matches!(byte, b'\n' | b' '..=b'~')) {
        return None;
    }
    let mut reader = Reader { place, text, line: 0..0, at: 0, values: 0 };
    reader.go_to_content(0);
    let mut documents = Vec::new();
    while !reader.rest().is_empty() {
        if !reader.is_at_document_end() {
            documents.push(reader.collection(0)?);
        }
        if !reader.is_at_document_end() {
            return None;
        }
        reader.next_line();
    }
    Some(documents)
}

struct Reader<'a> {
    place: &'a Span,
    text: &'a str,
    /// The line that is being read, without its line break.
    line: Range<usize>,
    at: usize,
    values: usize,
}

impl<'a> Reader<'a> {
    /// What is left of the line.
    fn rest(&self) -> &'a str {
        &self.text[self.at..self.line.end]
    }

    fn column(&self) -> usize {
        self.at - self.line.start
    }

    /// Moves past the indentation of the line that begins at `start`.
    fn go_to_line(&mut self, start: usize) {
        let start = start.min(self.text.len());
        let bytes = &self.text.as_bytes()[start..];
        self.line = start..start + memchr::memchr(b'\n', bytes).unwrap_or(bytes.len());
        self.at = start + bytes.iter().take_while(|byte| **byte == b' ').count();
    }

    /// Moves to the first line from `start` on that is neither blank nor a comment.
    fn go_to_content(&mut self, start: usize) {
        self.go_to_line(start);
        while self.at < self.text.len() && matches!(self.rest().as_bytes(), [] | [b'#', ..]) {
            self.go_to_line(self.line.end + 1);
        }
    }

    fn next_line(&mut self) {
        self.go_to_content(self.line.end + 1);
    }

    fn is_at_document_end(&self) -> bool {
        self.at == self.text.len() || (self.column() == 0 && self.rest() == "---")
    }

    fn is_at_item(&self) -> bool {
        self.rest().starts_with("- ")
    }

    fn count_value(&mut self, depth: usize) -> Option<()> {
        self.values += 1;
        if self.values > limits::VALUES || depth > limits::NESTING {
            return None;
        }
        Some(())
    }

    /// The place from `start` to the end of `last`.
    fn up_to(&self, start: usize, last: &Node) -> Span {
        self.place.source().span(self.place.range().start + start..last.span.range().end)
    }

    fn collection(&mut self, depth: usize) -> Option<Node> {
        self.count_value(depth)?;
        if self.is_at_item() { self.list(depth) } else { self.map(depth) }
    }

    fn list(&mut self, depth: usize) -> Option<Node> {
        let (start, column) = (self.at, self.column());
        let mut items = Vec::new();
        while self.column() == column && self.is_at_item() {
            self.at += "- ".len();
            let is_collection = self.is_at_item() || key_length(self.rest()).is_some();
            items.push(if is_collection { self.collection(depth + 1)? } else { self.leaf(column, depth + 1)? });
        }
        let span = self.up_to(start, items.last()?);
        Some(Node { value: NodeValue::List(items), span })
    }

    fn map(&mut self, depth: usize) -> Option<Node> {
        let (start, column) = (self.at, self.column());
        let mut entries = Vec::new();
        while self.column() == column && !self.is_at_document_end() {
            entries.push(self.entry(column, depth + 1)?);
        }
        if repeated_key(&entries).is_some() {
            return None;
        }
        let span = self.up_to(start, &entries.last()?.node);
        Some(Node { value: NodeValue::Map(entries), span })
    }

    fn entry(&mut self, column: usize, depth: usize) -> Option<MapEntry> {
        self.count_value(depth)?;
        let key = &self.rest()[..key_length(self.rest())?];
        let is_plain = key.starts_with(|first: char| first.is_ascii_alphanumeric()) && !key.ends_with(' ');
        if !is_plain || key.len() > LONGEST_KEY {
            return None;
        }
        let key_span = self.place.slice(self.at..self.at + key.len());
        self.at += key.len() + ":".len();
        let node = if self.rest().is_empty() {
            self.next_line();
            // A list may stand level with its key.
            let is_nested = self.column() > column || (self.column() == column && self.is_at_item());
            if is_nested { self.collection(depth)? } else { return None }
        } else {
            self.at += " ".len();
            self.leaf(column, depth)?
        };
        Some(MapEntry { key: key.into(), key_span, node })
    }

    /// A value that takes the rest of its line, in a collection at `column`.
    fn leaf(&mut self, column: usize, depth: usize) -> Option<Node> {
        self.count_value(depth)?;
        let value = match self.rest() {
            "|" | "|-" => return self.literal_block(column),
            "{}" => NodeValue::Map(Vec::new()),
            "[]" => NodeValue::List(Vec::new()),
            written => NodeValue::Scalar(scalar(written)?),
        };
        let span = self.place.slice(self.at..self.line.end);
        self.next_line();
        Some(Node { value, span })
    }

    fn literal_block(&mut self, column: usize) -> Option<Node> {
        let keeps_last_break = self.rest() == "|";
        self.go_to_line(self.line.end + 1);
        let (start, indent) = (self.at, self.column());
        if indent <= column || self.rest().is_empty() {
            return None;
        }
        let mut text = String::new();
        while self.line.start < self.text.len() && (self.line.is_empty() || self.column() >= indent) {
            text.push_str(self.text[self.line.clone()].get(indent..).unwrap_or_default());
            text.push('\n');
            self.go_to_line(self.line.end + 1);
        }
        // How a block ends has many rules. Here it must end with a whole line of text, right before other content.
        let has_plain_end = !text.ends_with("\n\n") && self.text[..self.line.start].ends_with('\n');
        let is_before_blank = self.rest().is_empty() && self.line.start < self.text.len();
        if !has_plain_end || is_before_blank || self.rest().starts_with('#') {
            return None;
        }
        if !keeps_last_break {
            text.pop();
        }
        let span = self.place.slice(start..self.at);
        Some(Node { value: NodeValue::Scalar(Scalar { text: text.into(), quoted: true }), span })
    }
}

/// The length of what stands before the first `: ` of a line, or before a colon at its end.
fn key_length(line: &str) -> Option<usize> {
    if line.starts_with(['"', '\'']) {
        return None;
    }
    let end = end_of_plain_text(line)?;
    (line.as_bytes()[end] == b':').then_some(end)
}

/// Where a comment or the colon after a key cuts the line short.
fn end_of_plain_text(line: &str) -> Option<usize> {
    let bytes = line.as_bytes();
    memchr::memchr2_iter(b':', b'#', bytes).find(|&at| match bytes[at] {
        b':' => matches!(bytes.get(at + 1), None | Some(b' ')),
        _ => bytes[..at].ends_with(b" "),
    })
}

/// Plain text, or text in quotes that has no escapes.
fn scalar(written: &str) -> Option<Scalar> {
    match written.as_bytes() {
        [quote @ (b'"' | b'\''), inside @ .., last] if last == quote => {
            let has_escapes = memchr::memchr2(*quote, b'\\', inside).is_some();
            (!has_escapes).then(|| Scalar { text: written[1..written.len() - 1].into(), quoted: true })
        }
        [.., b' '] | [b'-' | b':'] | [b'-' | b':', b' ', ..] => None,
        [first, ..] if first.is_ascii_alphanumeric() || matches!(first, b'/' | b'-' | b'.' | b':' | b'_' | b'$') => {
            end_of_plain_text(written).is_none().then(|| Scalar { text: written.into(), quoted: false })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::document::parse::parse_in_full;
    use crate::source::{Base, Source};

    /// Whether the quick reader takes the text. If it does, the full parser must read it alike.
    fn is_read_quickly(text: &str) -> bool {
        // A document may be a part of a file.
        let source = Source::new(Base::Tree, "f", format!("before\n{text}"));
        let place = source.span("before\n".len()..usize::MAX);
        let Some(quick) = documents(&place) else { return false };
        assert_eq!(format!("{:#?}", Some(quick)), format!("{:#?}", parse_in_full(&place).ok()), "{text}");
        true
    }

    #[test]
    fn what_kops_writes_is_read_quickly() {
        let mut files = 0;
        for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/expected")) {
            let path = entry.unwrap().into_path();
            if path.to_string_lossy().contains("nodeupconfig") {
                assert!(is_read_quickly(&std::fs::read_to_string(&path).unwrap()), "{}", path.display());
                files += 1;
            }
        }
        assert!(files > 0);
    }

    const INDENTS: &[&str] = &["", "", "", "  ", "  ", "    ", " "];
    const STARTS: &[&str] = &["a: ", "b: ", "c d: ", "e:f: ", "- ", "- ", "- a: ", "- - ", "-  ", "g : ", "<<: ", ""];
    const VALUES: &[&str] = &[
        "x", "x", "1.30", "--y=z", "::/0", "a#b", "a #b", "x y", "x ", "\"q: r\"", "''", "'it''s'", "\"\\n\"", "{}",
        "[]", "[x]", "|", "|-", "|+", ">", "&n x", "*n", "-", ":", "---", "...", "# c", "h:", "i:", "j:", "null", "",
    ];

    fn lines() -> impl Strategy<Value = String> {
        let line = (select(INDENTS), select(STARTS), select(VALUES)).prop_map(|parts| <[_; 3]>::from(parts).concat());
        let usual = select(&["k:", "l:", "  m:", "  n: 1", "o: 2", "- p", "  - q", "r: |", "  text", "---", ""][..]);
        prop_oneof![1 => line, 2 => usual.prop_map(str::to_owned)]
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(20_000))]

        #[test]
        fn any_text_is_left_alone_or_read_alike(lines in prop::collection::vec(lines(), 1..6), end in select(&["\n", ""][..])) {
            is_read_quickly(&(lines.join("\n") + end));
        }
    }
}
