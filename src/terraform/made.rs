//! Values that no expression gives, but that the checker puts together from those that do.

use std::sync::Arc;

use super::text::{Builder, Text};
use super::{Address, Kind, Reference, Step, Value};
use crate::source::Span;
use crate::tree::{Bytes, TreePath};

impl Value {
    /// What `file()` would give.
    pub fn of_file(path: TreePath, bytes: Bytes, span: &Span) -> Self {
        Self::new(Kind::String(Text::of_file(path, bytes)), span)
    }

    /// An attribute that is known only after apply.
    pub fn attribute_of(address: &Address, name: &str, span: &Span) -> Self {
        let whole = Reference { address: address.clone(), path: Arc::default() };
        Self::reference(whole.then(Step::Name(name.into())), span)
    }

    pub fn joined(parts: &[Self], span: &Span) -> Self {
        let mut text = Builder::default();
        parts.iter().for_each(|part| text.push(part));
        text.finish(span)
    }
}
