//! YAML inside a [`Text`], such as a file that a script writes.

use super::{Node, NodeValue, documents};
use crate::source::{Base, Result, Source, Span, Text};

impl Text {
    /// The YAML documents in this text, with spans in the files that it came from.
    pub fn yaml(&self) -> Result<Vec<Node>> {
        if let Some(span) = self.verbatim() {
            return documents(span);
        }
        let mut roots = self.detached_yaml()?;
        for root in &mut roots {
            self.relocate(root);
        }
        Ok(roots)
    }

    /// The YAML documents in this text, with spans that count from its start, for [`Text::scalar`].
    pub fn detached_yaml(&self) -> Result<Vec<Node>> {
        documents(&Source::new(Base::Tree, "user-data", self.as_str()).whole()).map_err(|mut error| {
            for label in error.0.iter_mut().flat_map(|problem| &mut problem.labels) {
                self.relocate_span(&mut label.span);
            }
            error
        })
    }

    fn relocate_span(&self, span: &mut Span) {
        if let Some(place) = self.place_of(span.range()).or_else(|| self.place()) {
            *span = place;
        }
    }

    fn relocate(&self, node: &mut Node) {
        self.relocate_span(&mut node.span);
        match &mut node.value {
            NodeValue::Scalar(_) => {}
            NodeValue::List(items) => {
                for item in items.iter_mut() {
                    self.relocate(item);
                }
            }
            NodeValue::Map(entries) => {
                for entry in entries.iter_mut() {
                    self.relocate_span(&mut entry.key_span);
                    self.relocate(&mut entry.node);
                }
            }
        }
    }

    /// [`Text::scalar`] of what is at a dotted `path` below `node`.
    pub fn scalar_at(&self, node: &Node, path: &str) -> Option<Text> {
        self.scalar(node.at(path)?)
    }

    /// The value of a scalar from [`Text::detached_yaml`], lined up with its spelling so that each line keeps its place.
    pub fn scalar(&self, node: &Node) -> Option<Text> {
        let (mut value, mut at, end) = (node.as_str()?, node.span.range().start, node.span.range().end);
        let mut text = Self::default();
        while let (Some(wanted), Some(spelling)) = (value.chars().next(), self.get(at..end)) {
            let Some(found) = spelling.chars().next() else { break };
            let pairs = value.chars().zip(spelling.chars());
            let mut taken: usize = pairs.take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
            if taken > 0 {
                text.push_slice(self, at..at + taken);
                at += taken;
            } else if wanted.is_ascii_whitespace() {
                // A folded or escaped line break.
                text.push_str(wanted.encode_utf8(&mut [0; 4]));
                at += if spelling.starts_with("\\n") { 2 } else { 0 };
                taken = 1;
            } else {
                at += found.len_utf8();
            }
            value = value.get(taken..).unwrap_or_default();
        }
        text.push(&Self::derived(value, self.place_of(node.span.range())));
        Some(text)
    }
}
