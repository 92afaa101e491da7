//! The references that stand anywhere inside a value.

use super::{Kind, Reference, Value};

impl Value {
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
