//! What the checker needs of values, and no expression does.

use super::collection::identical;
use super::text::{Builder, Text};
use super::{Address, AttributeStep, Kind, Reference, Value};
use crate::source::Span;
use crate::tree::{Bytes, TreePath};

impl Value {
    /// What `file()` would give.
    pub fn of_file(path: TreePath, bytes: Bytes, span: &Span) -> Self {
        Self::new(Kind::String(Text::of_file(path, bytes)), span)
    }

    /// An attribute that is known only after apply.
    pub fn attribute_of(address: &Address, name: &str, span: &Span) -> Self {
        Self::reference(Reference::to(address).then(AttributeStep::Name(name.into())), span)
    }

    pub fn joined(parts: &[Self], span: &Span) -> Self {
        let mut text = Builder::default();
        for part in parts {
            text.push(part);
        }
        text.finish(span)
    }

    /// Whether both are the same value, with the same symbols in the same places.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        identical(self, other)
    }

    /// Whether a map may turn out to have other keys than its entries'.
    pub fn may_have_more_keys(&self) -> bool {
        match self.kind() {
            Kind::Object(object) => object.open_keys().is_some(),
            _ => self.as_symbol().is_some(),
        }
    }

    /// Each reference in the value: on its own, in a string, or at any depth of a collection.
    pub fn references(&self) -> Vec<Reference> {
        match self.kind() {
            _ if self.is_known() => Vec::new(),
            Kind::List(list) => list.items().iter().flat_map(Self::references).collect(),
            Kind::Object(_) => self.entries().iter().flat_map(|entry| entry.value.references()).collect(),
            _ => {
                let script = self.script();
                script.placeholders().iter().filter_map(|it| it.symbol.root().ok()).cloned().collect()
            }
        }
    }
}
