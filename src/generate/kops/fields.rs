//! A spec's fields as plain values, which defaults fill in, beside the YAML that they were written in.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::spec::schema::FieldKind;
use crate::document::{self, Node};
use crate::source::{Diagnostic, Span};

/// Fields by their v1alpha2 names. A path is dotted, with a number for a list's item (`etcdClusters.0.name`), and
/// the empty path is the whole.
#[derive(Clone, Debug)]
pub struct Fields<V = Value, N = Node> {
    value: V,
    origin: N,
    /// What the schema says of `value`. It is kept up only in tests.
    kind: &'static FieldKind,
}

/// A borrowed part of some [`Fields`].
pub type FieldsPart<'a> = Fields<&'a Value, &'a Node>;

impl<V: Borrow<Value>, N: Borrow<Node>> Fields<V, N> {
    /// A misspelt path would read as unset, so tests hold each path to the schema.
    fn kind_at(&self, path: &str) -> &'static FieldKind {
        let kind = if cfg!(test) { self.kind.at(path) } else { Some(self.kind) };
        assert!(kind.is_some(), "`{path}` is not a field of {:?}", self.kind);
        kind.unwrap_or(self.kind)
    }

    pub fn get(&self, path: &str) -> Option<&Value> {
        self.kind_at(path);
        let found = steps(path).try_fold(self.value.borrow(), |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        });
        found.filter(|value| !value.is_null())
    }

    /// A copy of the value, or null.
    pub fn copy(&self, path: &str) -> Value {
        self.get(path).cloned().unwrap_or_default()
    }

    pub fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        self.get(path)?.as_str()
    }

    pub fn boolean(&self, path: &str) -> Option<bool> {
        self.get(path)?.as_bool()
    }

    /// Whether the field is there and true.
    pub fn flag(&self, path: &str) -> bool {
        self.boolean(path) == Some(true)
    }

    pub fn int(&self, path: &str) -> Option<i64> {
        self.get(path)?.as_i64()
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        self.list(path).iter().filter_map(Value::as_str).collect()
    }

    /// A field that maps strings to strings, or an empty map.
    pub fn text_map(&self, path: &str) -> BTreeMap<String, String> {
        let entries = self.get(path).and_then(Value::as_object).into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into())).collect()
    }

    fn list(&self, path: &str) -> &[Value] {
        self.get(path).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn items(&self, path: &str) -> impl Iterator<Item = FieldsPart<'_>> + use<'_, V, N> {
        let (list, kind) = (self.nearest(path).0, self.kind_at(path).item());
        let items = self.list(path).iter().enumerate();
        items.map(move |(index, value)| Fields { value, origin: list.items().get(index).unwrap_or(list), kind })
    }

    pub fn part(&self, path: &str) -> FieldsPart<'_> {
        Fields { value: self.get(path).unwrap_or(&Value::Null), origin: self.nearest(path).0, kind: self.kind_at(path) }
    }

    /// The field as a type of the caller's own. An absent field is null, so ask for an `Option`.
    pub fn view<'a, T: Deserialize<'a>>(&'a self, path: &str) -> Result<T, Diagnostic> {
        T::deserialize(self.get(path).unwrap_or(&Value::Null)).map_err(|error| {
            Diagnostic::error(format!("cannot use this part of the spec: {error}")).at(&self.span(path))
        })
    }

    /// Where the field was written, or else the nearest field that would hold it: a scalar itself, or a block's key.
    pub fn span(&self, path: &str) -> Span {
        let (node, key) = self.nearest(path);
        match (node.as_str(), key) {
            (None, Some(key)) => key.clone(),
            _ => node.span.first_line(),
        }
    }

    /// Where the field's key was written, or else that of the nearest field that would hold it.
    pub fn key_span(&self, path: &str) -> Span {
        let (node, key) = self.nearest(path);
        key.cloned().unwrap_or_else(|| node.span.first_line())
    }

    /// The YAML that was written, without any default.
    pub fn written(&self) -> &Node {
        self.origin.borrow()
    }

    fn nearest(&self, path: &str) -> (&Node, Option<&Span>) {
        self.kind_at(path);
        let mut found = (self.origin.borrow(), None);
        for step in steps(path) {
            let next = match &found.0.value {
                document::NodeValue::List(items) => {
                    step.parse().ok().and_then(|index: usize| items.get(index)).zip(Some(None))
                }
                _ => found.0.entries().iter().find(|e| e.key == step).map(|e| (&e.node, Some(&e.key_span))),
            };
            let Some(next) = next else { break };
            found = next;
        }
        found
    }
}

impl Fields {
    pub fn new(value: Value, origin: Node, kind: &'static FieldKind) -> Self {
        Self { value, origin, kind }
    }

    /// Sets a field, making the maps that lead to it.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        if let Some(slot) = self.slot(path) {
            *slot = value.into();
        }
    }

    /// Sets a field unless it has a value.
    pub fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) {
            self.set(path, value);
        }
    }

    /// Removes a field, and gives back what it held.
    pub fn take(&mut self, path: &str) -> Option<Value> {
        self.get(path)?;
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        self.slot(parent)?.as_object_mut()?.remove(key)
    }

    fn slot(&mut self, path: &str) -> Option<&mut Value> {
        self.kind_at(path);
        steps(path).try_fold(&mut self.value, |value, step| {
            if value.is_null() {
                *value = Map::new().into();
            }
            match value {
                Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
                Value::Object(map) => Some(map.entry(step).or_insert(Value::Null)),
                _ => None,
            }
        })
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split_terminator('.')
}

/// `base` with `over` laid on it: maps merge key by key, and anything else is replaced.
pub fn merged(base: Value, over: Option<&Value>) -> Value {
    match (base, over) {
        (Value::Object(mut base), Some(Value::Object(over))) => {
            for (key, value) in over {
                let slot = base.entry(key).or_insert(Value::Null);
                *slot = merged(slot.take(), Some(value));
            }
            base.into()
        }
        (_, Some(over)) => over.clone(),
        (base, None) => base,
    }
}

/// A map of the entries that have a value, where null, false and an empty list count as none.
pub fn sparse<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let is_set = |value: &Value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        _ => true,
    };
    entries.into_iter().filter(|(_, value)| is_set(value)).collect()
}
