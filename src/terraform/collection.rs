//! Lists, sets, maps and objects, which may be known only in part.

use std::cmp::Ordering;

use compact_str::CompactString;

use super::symbol::StandsFor;
use super::syntax::position_of;
use super::text::Builder;
use super::value::best_reason;
use super::{Kind, Symbol, Unknown, Value};
use crate::source::Span;

/// What a value holds at any depth. Kept with each collection, so that asking costs nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub known: bool,
    pub sensitive: bool,
    /// About how many bytes it would take with nothing shared.
    pub size: usize,
    /// How many values and keys it holds, itself included.
    pub values: usize,
    pub depth: usize,
}

impl Summary {
    pub const LEAF: Self = Self { known: true, sensitive: false, size: 16, values: 1, depth: 0 };

    pub fn with(self, other: Self) -> Self {
        Self {
            known: self.known && other.known,
            sensitive: self.sensitive || other.sensitive,
            size: self.size.saturating_add(other.size),
            values: self.values.saturating_add(other.values),
            depth: self.depth.max(other.depth),
        }
    }

    fn around(parts: impl Iterator<Item = Self>) -> Self {
        let all = parts.fold(Self::LEAF, Self::with);
        Self { depth: all.depth + 1, ..all }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ListKind {
    Tuple,
    List,
    Set,
}

pub struct List {
    kind: ListKind,
    items: Vec<Value>,
    first_gap: Option<usize>,
    summary: Summary,
}

impl List {
    pub(super) fn new(kind: ListKind, mut items: Vec<Value>) -> Self {
        // A `Role::Repeat` must stay right after the item that it repeats, so such a set is not sorted.
        if kind == ListKind::Set && !items.iter().any(Value::is_gap) {
            items.sort_by(order);
            items.dedup_by(|a, b| identical(a, b));
            if items.iter().all(Value::is_known)
                && items.iter().any(|item| item.summary().depth > 0 && item.as_str().is_none())
            {
                items.sort_by_cached_key(|item| (item.is_null(), sort_key(item)));
            }
        }
        let summary = Summary::around(items.iter().map(Value::summary));
        Self { kind, first_gap: items.iter().position(Value::is_gap), items, summary }
    }

    pub(super) fn kind(&self) -> ListKind {
        self.kind
    }

    pub(super) fn items(&self) -> &[Value] {
        &self.items
    }

    /// Where the items stop being certain, and why.
    pub(super) fn first_gap(&self) -> Option<(usize, &Unknown)> {
        let at = self.first_gap?;
        Some((at, self.items.get(at)?.as_unknown()?))
    }

    /// The one item, if the list is only that item an unknown number of times.
    pub(super) fn repeated(&self) -> Option<&Value> {
        match self.items.as_slice() {
            [item, repeat] if repeat.role() == Some(StandsFor::Repeat) => Some(item),
            _ => None,
        }
    }

    pub(super) fn summary(&self) -> Summary {
        self.summary
    }

    pub(super) fn map(&self, change: impl FnMut(&Value) -> Value) -> Self {
        Self::new(self.kind, self.items.iter().map(change).collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ObjectKind {
    Object,
    Map,
}

#[derive(Clone)]
pub struct Entry {
    pub name: CompactString,
    /// The whole `name = value`, or the first of the nested blocks.
    pub span: Span,
    pub value: Value,
    /// The key, when it is more than its name: sensitive, or with symbols inside.
    key: Option<Box<Value>>,
}

impl Entry {
    pub(super) fn new(name: impl Into<CompactString>, span: &Span, value: Value) -> Self {
        Self { name: name.into(), span: span.clone(), value, key: None }
    }

    /// A key with references inside is named by its spelling, so zones read from a data source can be keys.
    pub(super) fn keyed(key: &Value, span: &Span, value: Value) -> Self {
        let plain = key.is_known() && !key.is_sensitive();
        Self { key: (!plain).then(|| Box::new(key.clone())), ..Self::new(key_name(key), span, value) }
    }

    pub(super) fn key(&self) -> Value {
        self.key.as_deref().cloned().unwrap_or_else(|| Value::string(&self.name, &self.span))
    }

    pub(super) fn with_value(&self, value: Value) -> Self {
        Self { name: self.name.clone(), span: self.span.clone(), value, key: self.key.clone() }
    }

    fn summary(&self) -> Summary {
        let key = Summary { size: self.name.len(), ..Summary::LEAF };
        self.value.summary().with(self.key.as_ref().map_or(key, |key| key.summary()))
    }
}

pub(super) fn key_name(key: &Value) -> CompactString {
    key.to_str().map_or_else(|| Builder::of(key).spelling().into(), Into::into)
}

#[derive(Clone)]
pub struct Object {
    kind: ObjectKind,
    /// Sorted by name.
    entries: Vec<Entry>,
    /// Where attributes that are not listed come from.
    rest: Option<Value>,
    may_exist: Option<Unknown>,
    is_block: bool,
    summary: Summary,
}

impl Object {
    pub(super) fn new(kind: ObjectKind, mut entries: Vec<Entry>) -> Self {
        if !entries.is_sorted_by(|a, b| a.name < b.name) {
            entries.reverse();
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            entries.dedup_by(|a, b| a.name == b.name);
        }
        let summary = Summary::around(entries.iter().map(Entry::summary));
        Self { kind, entries, rest: None, may_exist: None, is_block: false, summary }
    }

    /// The arguments of a block.
    pub(super) fn of_block(entries: Vec<Entry>) -> Self {
        Self { is_block: true, ..Self::new(ObjectKind::Object, entries) }
    }

    pub(super) fn is_block(&self) -> bool {
        self.is_block
    }

    pub(super) fn map(&self, mut change: impl FnMut(&Value) -> Value) -> Self {
        let entries = self.entries.iter().map(|entry| entry.with_value(change(&entry.value))).collect();
        Self::new(self.kind, entries).with_rest(self.rest.clone()).with_may_exist(self.may_exist.clone())
    }

    /// `rest` is a symbol: an unknown map that was merged in, or the resource that holds this block.
    pub(super) fn with_rest(mut self, rest: Option<Value>) -> Self {
        self.summary.known &= rest.is_none();
        Self { rest, ..self }
    }

    pub(super) fn with_may_exist(self, may_exist: Option<Unknown>) -> Self {
        Self { may_exist, ..self }
    }

    pub(super) fn kind(&self) -> ObjectKind {
        self.kind
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.get(position_of(name, &self.entries, |entry| &entry.name)?)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        let unknown_rest = || self.rest.as_ref().filter(|rest| rest.as_unknown().is_some());
        self.entry(name).map(|entry| &entry.value).or_else(unknown_rest)
    }

    pub(super) fn rest(&self) -> Option<&Value> {
        self.rest.as_ref()
    }

    pub(super) fn may_exist(&self) -> Option<&Unknown> {
        self.may_exist.as_ref()
    }

    /// Why a name that is not listed may be a key all the same.
    pub(super) fn open_keys(&self) -> Option<Unknown> {
        if self.summary.known {
            return None;
        }
        let keys = self.entries.iter().filter_map(|entry| entry.key.as_deref());
        self.rest.iter().chain(keys).find_map(Value::why_unknown)
    }

    pub(super) fn why_unknown(&self) -> Option<Unknown> {
        best_reason(self.entries.iter().filter_map(|entry| entry.value.why_unknown()).chain(self.open_keys()))
    }

    pub(super) fn summary(&self) -> Summary {
        self.summary
    }

    /// With the mark put on each key and value, or taken off.
    pub(super) fn marked(&self, sensitive: bool) -> Self {
        let mark = |it: &Entry| Entry::keyed(&it.key().marked(sensitive), &it.span, it.value.marked(sensitive));
        let entries = self.entries.iter().map(mark).collect();
        Self::new(self.kind, entries).with_rest(self.rest.clone()).with_may_exist(self.may_exist.clone())
    }
}

/// Whether two values are surely the same.
pub(super) fn identical(a: &Value, b: &Value) -> bool {
    order(a, b).is_eq() && !holds_unknown(a)
}

/// Whether anything inside is unknown, rather than a reference, a range cut from one, or a formula.
pub(super) fn holds_unknown(value: &Value) -> bool {
    match value.kind() {
        _ if value.is_known() => false,
        Kind::Symbol(symbol) => matches!(symbol, Symbol::Unknown(unknown) if unknown.formula().is_none()),
        Kind::String(text) => text.holds_unknown(),
        Kind::List(list) => list.items.iter().any(holds_unknown),
        Kind::Object(object) => object.entries.iter().map(|entry| &entry.value).chain(&object.rest).any(holds_unknown),
        Kind::Null | Kind::Bool(_) | Kind::Number(_) => false,
    }
}

/// The order of a set's members. Symbols come last, by their spelling.
pub(super) fn order(a: &Value, b: &Value) -> Ordering {
    let rank = |value: &Value| match value.kind() {
        Kind::Bool(_) => 0,
        Kind::Number(_) => 1,
        Kind::String(_) if value.is_known() => 2,
        Kind::List(_) => 3,
        Kind::Object(_) => 4,
        Kind::String(_) | Kind::Symbol(_) => 5,
        Kind::Null => 6,
    };
    rank(a).cmp(&rank(b)).then_with(|| match (a.kind(), b.kind()) {
        (Kind::Null, _) => Ordering::Equal,
        (Kind::Bool(a), Kind::Bool(b)) => a.cmp(b),
        (Kind::Number(a), Kind::Number(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
        (Kind::List(a), Kind::List(b)) => in_turn(&a.items, &b.items, order),
        (Kind::Object(a), Kind::Object(b)) => {
            in_turn(&a.entries, &b.entries, |a, b| a.name.cmp(&b.name).then_with(|| order(&a.value, &b.value)))
        }
        _ if a.is_known() => a.as_str().cmp(&b.as_str()),
        _ => key_name(a).cmp(&key_name(b)),
    })
}

/// Terraform orders a set of collections by this spelling of each.
fn sort_key(value: &Value) -> String {
    match value.kind() {
        Kind::Bool(flag) => if *flag { "T" } else { "F" }.to_owned(),
        Kind::Number(_) => value.to_str().unwrap_or_default().into_owned(),
        Kind::String(_) => serde_json::Value::from(value.as_str()).to_string(),
        Kind::List(list) => {
            let items: String = list.items.iter().map(|item| sort_key(item) + ";").collect();
            if list.kind == ListKind::Tuple { format!("<{items}>") } else { format!("[{items}]") }
        }
        Kind::Object(object) if object.kind == ObjectKind::Map => {
            let entry = |entry: &Entry| format!("{}:{};", sort_key(&entry.key()), sort_key(&entry.value));
            format!("{{{}}}", object.entries.iter().map(entry).collect::<String>())
        }
        Kind::Object(object) => {
            format!("<{}>", object.entries.iter().map(|it| sort_key(&it.value) + ";").collect::<String>())
        }
        Kind::Null | Kind::Symbol(_) => "~".to_owned(),
    }
}

fn in_turn<T>(a: &[T], b: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
    a.iter().zip(b).map(|(a, b)| compare(a, b)).find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
}

/// A value as a member of a `BTreeSet`.
pub(super) struct Ordered(pub Value);

impl Ord for Ordered {
    fn cmp(&self, other: &Self) -> Ordering {
        order(&self.0, &other.0)
    }
}

impl PartialOrd for Ordered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ordered {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ordered {}
