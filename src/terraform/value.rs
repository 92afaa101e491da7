//! Evaluated values, each with the place where it was written.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::collection::{Entry, List, ListKind, Object, ObjectKind, Summary};
use super::formula::Formula;
use super::symbol::StandsFor;
use super::text::{Builder, LoadedFile, Text};
use super::{Reference, Script, Symbol, Unknown};
use crate::gzip;
use crate::source::Span;

/// What is printed in place of a sensitive value.
pub(super) const SENSITIVE: &str = "(sensitive value)";

/// Clones are cheap. `Display` is always safe to print.
#[derive(Clone)]
pub struct Value {
    kind: Kind,
    span: Span,
    sensitive: bool,
    null_type: NullType,
}

/// The type that a null was converted to. It counts in a conditional, and inside what `==` compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NullType {
    /// It has none, or has one that was not followed, or is no null.
    NotKnown,
    String,
    Other,
}

#[derive(Clone)]
pub enum Kind {
    Null,
    Bool(bool),
    Number(f64),
    /// It may have symbols inside, but is never one symbol alone.
    String(Text),
    List(Arc<List>),
    Object(Arc<Object>),
    Symbol(Symbol),
}

impl Value {
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The line to edit: where the value was written, which may be a default or a tfvars file.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// Whether it, or any part of it, is sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.summary().sensitive
    }

    /// Whether no symbol is anywhere inside.
    pub fn is_known(&self) -> bool {
        self.summary().known
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// A string without symbols.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(text) => text.as_str(),
            _ => None,
        }
    }

    /// A known string, number or bool as Terraform converts it: `protocol = -1` gives `"-1"`.
    pub fn to_str(&self) -> Option<Cow<'_, str>> {
        match &self.kind {
            Kind::Bool(flag) => Some(if *flag { "true" } else { "false" }.into()),
            Kind::Number(number) => Some((number + 0.0).to_string().into()),
            _ => self.as_str().map(Into::into),
        }
    }

    /// A bool, or a string that Terraform converts to one.
    pub fn as_bool(&self) -> Option<bool> {
        match (&self.kind, self.as_str()) {
            (Kind::Bool(flag), _) => Some(*flag),
            (_, Some("true" | "1")) => Some(true),
            (_, Some("false" | "0")) => Some(false),
            _ => None,
        }
    }

    /// A number, or a string that Terraform converts to one.
    pub fn as_f64(&self) -> Option<f64> {
        match &self.kind {
            Kind::Number(number) => Some(*number),
            _ => self.as_str()?.parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    /// [`Value::as_f64`], if it is whole.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 2f64.powi(63)).map(|number| number as i64)
    }

    pub fn as_symbol(&self) -> Option<&Symbol> {
        match &self.kind {
            Kind::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    pub fn as_reference(&self) -> Option<&Reference> {
        match self.as_symbol()? {
            Symbol::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    /// The reason, if the value as a whole is unknown.
    pub fn as_unknown(&self) -> Option<&Unknown> {
        match self.as_symbol()? {
            Symbol::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// Why the value is not fully known, if it is not. Prefers a reason that the user can remove.
    pub fn why_unknown(&self) -> Option<Unknown> {
        match &self.kind {
            _ if self.is_known() => None,
            Kind::Symbol(symbol) => Some(symbol.to_unknown(&self.span)),
            Kind::String(text) => text.why_unknown(),
            Kind::List(list) => best_reason(list.items().iter().filter_map(Self::why_unknown)),
            Kind::Object(object) => object.why_unknown(),
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => None,
        }
    }

    /// The items of a list or set, nested blocks included. Null has none, and any other value is
    /// its own one item. An unknown item may stand for any number of them.
    pub fn items(&self) -> &[Value] {
        match &self.kind {
            Kind::Null => &[],
            Kind::List(list) => list.items(),
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of an object, a map or a block, by name; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            Kind::Object(object) => object.entries(),
            _ => &[],
        }
    }

    pub fn entry(&self, name: &str) -> Option<&Entry> {
        match &self.kind {
            Kind::Object(object) => object.entry(name),
            _ => None,
        }
    }

    /// The attribute `name`, unless it is absent or null. Every attribute of an unknown is that unknown.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match &self.kind {
            Kind::Symbol(Symbol::Unknown(_)) => Some(self),
            Kind::Object(object) => object.get(name).filter(|value| !value.is_null()),
            _ => None,
        }
    }

    /// The attribute `name`, if it is a known string.
    pub fn str_of(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The nested blocks, or the items of the list, under `name`.
    pub fn items_of(&self, name: &str) -> &[Value] {
        self.get(name).map_or(&[], Self::items)
    }

    /// For a `dynamic` block whose `for_each` is unknown, the reason: it may occur any number of times.
    pub fn may_exist(&self) -> Option<&Unknown> {
        match &self.kind {
            Kind::Object(object) => object.may_exist(),
            _ => None,
        }
    }

    /// The file, if this is one `file()` or `filebase64()`, however it was encoded after that.
    pub fn file(&self) -> Option<&LoadedFile> {
        match &self.decoded().kind {
            Kind::String(text) => text.file(),
            _ => None,
        }
    }

    /// The text with `base64encode`, `base64gzip` and `filebase64` undone, and a word for each symbol.
    pub fn script(&self) -> Script {
        Script::new(self.decoded())
    }

    /// The text with `${aws_lb.api.dns_name}` for each symbol, so that two that are written alike compare equal.
    pub fn spelled(&self) -> String {
        let script = self.script();
        script.spell(script.text())
    }

    /// Whether it is the result of `base64encode` or its kin. Asking does not do the encoding.
    pub fn is_encoded(&self) -> bool {
        matches!(&self.kind, Kind::String(text) if text.encoded().is_some())
    }

    /// Whether it is the result of `base64gzip`, or of a data source that does the same.
    pub fn is_gzipped(&self) -> bool {
        matches!(&self.kind, Kind::String(text) if matches!(text.encoded(), Some((super::text::Encoding::Base64Gzip, _))))
    }

    /// A gzip file is not text, so its base64 is kept, and the reader of user-data unpacks it.
    fn is_gzip_file(&self) -> bool {
        matches!(&self.kind, Kind::String(text) if text.file().is_some_and(|file| gzip::is_gzip(file.bytes())))
    }

    pub(super) fn decoded(&self) -> &Value {
        let mut value = self;
        while let Kind::String(text) = &value.kind
            && let Some((_, inner)) = text.encoded()
            && !inner.is_gzip_file()
        {
            value = inner;
        }
        value
    }
}

/// What only the evaluator needs.
impl Value {
    pub(super) fn new(kind: Kind, span: &Span) -> Self {
        Self { kind, span: span.clone(), sensitive: false, null_type: NullType::NotKnown }
    }

    pub(super) fn null_of(null_type: NullType, span: &Span) -> Self {
        Self { null_type, ..Self::null(span) }
    }

    pub(super) fn null_type(&self) -> NullType {
        self.null_type
    }

    pub(super) fn null(span: &Span) -> Self {
        Self::new(Kind::Null, span)
    }

    pub(super) fn bool(flag: bool, span: &Span) -> Self {
        Self::new(Kind::Bool(flag), span)
    }

    pub(super) fn number(number: f64, span: &Span) -> Self {
        Self::new(Kind::Number(number), span)
    }

    pub fn string(text: &str, span: &Span) -> Self {
        Self::new(Kind::String(Text::literal(text)), span)
    }

    pub(super) fn symbol(symbol: Symbol, span: &Span) -> Self {
        Self::new(Kind::Symbol(symbol), span)
    }

    pub(super) fn reference(reference: Reference, span: &Span) -> Self {
        Self::symbol(Symbol::Reference(reference), span)
    }

    pub(super) fn unknown(unknown: Unknown, span: &Span) -> Self {
        Self::symbol(Symbol::Unknown(unknown), span)
    }

    /// A list item that stands for any number of items.
    pub(super) fn gap(unknown: &Unknown, span: &Span) -> Self {
        Self::unknown(unknown.with_role(StandsFor::Gap), span)
    }

    pub(super) fn list(kind: ListKind, items: Vec<Value>, span: &Span) -> Self {
        Self::new(Kind::List(Arc::new(List::new(kind, items))), span)
    }

    /// Of two entries with one name, the later is kept.
    pub(super) fn object(kind: ObjectKind, entries: Vec<Entry>, span: &Span) -> Self {
        Self::of_object(Object::new(kind, entries), span)
    }

    pub(super) fn of_object(object: Object, span: &Span) -> Self {
        Self::new(Kind::Object(Arc::new(object)), span)
    }

    pub(super) fn at(self, span: &Span) -> Self {
        Self { span: span.clone(), ..self }
    }

    pub(super) fn role(&self) -> Option<StandsFor> {
        self.as_unknown().map(Unknown::role)
    }

    pub(super) fn formula(&self) -> Option<&Formula> {
        self.as_unknown()?.formula()
    }

    /// Whether it is known what kind of value this is, and for a collection which items or keys it has.
    pub(super) fn has_known_shape(&self) -> bool {
        match &self.kind {
            Kind::Symbol(_) => false,
            Kind::List(list) => list.first_gap().is_none(),
            Kind::Object(object) => object.rest().is_none(),
            _ => true,
        }
    }

    /// Whether both are the very same value, and not only equal. This takes no time.
    pub(super) fn is_shared_with(&self, other: &Self) -> bool {
        let same_contents = match (&self.kind, &other.kind) {
            (Kind::Null, Kind::Null) => self.null_type == other.null_type,
            (Kind::Bool(a), Kind::Bool(b)) => a == b,
            (Kind::Number(a), Kind::Number(b)) => a == b,
            (Kind::String(a), Kind::String(b)) => a.is_shared_with(b),
            (Kind::List(a), Kind::List(b)) => Arc::ptr_eq(a, b),
            (Kind::Object(a), Kind::Object(b)) => Arc::ptr_eq(a, b),
            _ => false,
        };
        same_contents && self.sensitive == other.sensitive
    }

    pub(super) fn is_gap(&self) -> bool {
        matches!(self.role(), Some(StandsFor::Gap | StandsFor::Repeat))
    }

    pub(super) fn summary(&self) -> Summary {
        let own = Summary { sensitive: self.sensitive, ..Summary::LEAF };
        let around = |inner: Summary| Summary { values: inner.values, ..own.with(inner) };
        match &self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => own,
            Kind::Symbol(Symbol::Unknown(unknown)) if let Some(formula) = unknown.formula() => {
                Summary { known: false, size: formula.text.len(), ..own }
            }
            Kind::Symbol(_) => Summary { known: false, ..own },
            Kind::String(text) => around(text.summary()),
            Kind::List(list) => around(list.summary()),
            Kind::Object(object) => around(object.summary()),
        }
    }

    /// Whether the whole is marked, and not only a part.
    pub(super) fn is_marked(&self) -> bool {
        self.sensitive
    }

    /// Marks the value and all that it holds as sensitive, or takes the marks off.
    pub(super) fn marked(&self, sensitive: bool) -> Self {
        let kind = match &self.kind {
            Kind::List(list) => Kind::List(Arc::new(list.map(|item| item.marked(sensitive)))),
            Kind::Object(object) => Kind::Object(Arc::new(object.marked(sensitive))),
            Kind::String(text) if !sensitive => Kind::String(text.unmarked()),
            other => other.clone(),
        };
        // A symbol only names a value, so showing it reveals no secret, unless a string is written in its formula.
        let is_only_a_name = self.as_symbol().is_some() && !self.formula().is_some_and(|formula| formula.holds_text);
        Self { kind, span: self.span.clone(), sensitive: sensitive && !is_only_a_name && !self.is_null(), ..*self }
    }

    /// Marks what a collection holds, but not the collection or its keys.
    pub(super) fn marked_in_parts(&self) -> Self {
        self.map_leaves(&mut |leaf| leaf.marked(true))
    }

    /// A choice shows something of the value that made it, and so is as sensitive.
    pub(super) fn chosen_by(self, chooser: &Self) -> Self {
        if chooser.is_sensitive() { self.marked_in_parts() } else { self }
    }

    /// With `change` applied to everything in it that is no collection.
    pub(super) fn map_leaves(&self, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        let kind = match &self.kind {
            Kind::List(list) => Kind::List(Arc::new(list.map(|item| item.map_leaves(change)))),
            Kind::Object(object) => Kind::Object(Arc::new(object.map(|value| value.map_leaves(change)))),
            _ => return change(self),
        };
        Self { kind, span: self.span.clone(), ..*self }
    }

    pub(super) fn marked_if(self, sensitive: bool) -> Self {
        if sensitive { self.marked(true) } else { self }
    }

    /// What this is, for "expected a list, found …".
    pub(super) fn type_name(&self) -> &'static str {
        match &self.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "a bool",
            Kind::Number(_) => "a number",
            Kind::String(_) => "a string",
            Kind::List(list) if list.kind() == ListKind::Set => "a set",
            Kind::List(_) => "a list",
            Kind::Object(_) => "an object",
            Kind::Symbol(_) => "an unknown value",
        }
    }
}

/// The first reason that the user can remove, or else the first.
pub(super) fn best_reason(reasons: impl IntoIterator<Item = Unknown>) -> Option<Unknown> {
    reasons.into_iter().find_or_first(Unknown::can_be_supplied)
}

/// A string is shown bare, with `${…}` for each symbol; inside a collection it is quoted.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            _ if self.sensitive => f.write_str(SENSITIVE),
            Kind::Null => f.write_str("null"),
            Kind::Bool(_) | Kind::Number(_) => f.write_str(&self.to_str().unwrap_or_default()),
            Kind::String(_) => Builder::of(self).fmt(f),
            Kind::Symbol(symbol) => symbol.fmt(f),
            Kind::List(list) => write!(f, "[{:?}]", list.items().iter().format(", ")),
            Kind::Object(object) => {
                let entries = object.entries().iter();
                write!(
                    f,
                    "{{{}}}",
                    entries.format_with(", ", |it, f| f(&format_args!("{} = {:?}", it.key(), it.value)))
                )
            }
        }
    }
}

/// Only what can be written as a literal is shown.
impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::String(text) => text.as_str().fmt(f),
            _ => f.write_str(".."),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::String(_) if !self.sensitive => write!(f, "{:?}", self.to_string()),
            _ => fmt::Display::fmt(self, f),
        }
    }
}
