//! Using an attribute whose type only its provider knows.
//!
//! A provider turns `["b", "a"]` into a list or a set, and `80` perhaps into `"80"`, and `==` tells all those apart.
//! Such a value is placed at the argument that sets it, and so is known again wherever it goes.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value as Json;

use super::Phase;
use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, order};
use crate::terraform::equality::{all, equal};
use crate::terraform::eval::Evaluator;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::types::Type;
use crate::terraform::value::NullType;
use crate::terraform::{Kind, Reason, Reference, Unknown, Value};

/// Attributes that take a value of any type as it is, by the start of their resource's type.
const ANY_TYPE: [(&str, &str); 7] = [
    ("terraform_data", "input"),
    ("terraform_data", "output"),
    ("terraform_data", "triggers_replace"),
    ("terraform_remote_state", "outputs"),
    ("azapi_", "body"),
    ("azapi_", "output"),
    ("kubernetes_manifest", "manifest"),
];

/// Attributes that are a map of strings wherever they are a map.
const STRING_MAPS: [&str; 6] = ["tags", "tags_all", "labels", "annotations", "triggers", "keepers"];

#[derive(Default)]
pub struct Untyped {
    /// The attribute that is set at each place: a file, and a stretch of it.
    attributes: HashMap<(String, Range<usize>), String>,
    /// Whether lists are put in the order that they would have as sets.
    pub as_sets: bool,
    /// The last attribute whose order has been used.
    pub ordered: Option<String>,
}

impl Untyped {
    fn attribute_of(&self, value: &Value) -> Option<&String> {
        self.attributes.get(&(value.span().source().path().to_owned(), value.span().range()))
    }

    fn equal(&self, a: &Value, b: &Value) -> Eval<bool> {
        let (attribute, untyped, other) = match (self.attribute_of(a), self.attribute_of(b)) {
            (Some(attribute), _) => (attribute, a, b),
            (None, Some(attribute)) => (attribute, b, a),
            (None, None) => return equal_with_types(a, b),
        };
        // `toset(...)`, `tolist(...)` and `tomap(...)` say which type the author has seen it to have. A bare
        // `[...]` or `{...}` equals no list, set or map.
        let is_other_untyped = self.attribute_of(other).is_some();
        let (same_contents, is_type_said) = match (untyped.kind(), other.kind()) {
            (Kind::List(x), Kind::List(y)) if x.first_gap().or(y.first_gap()).is_none() => {
                let as_set = |value: &Value| Value::list(ListKind::Set, value.items().to_vec(), value.span());
                if y.kind() != ListKind::Set && self.equal_items(untyped, other)? {
                    (true, y.kind() == ListKind::List || is_other_untyped)
                } else if y.kind() == ListKind::List && !is_other_untyped {
                    (false, true)
                } else {
                    (self.equal_sets(&as_set(untyped), &as_set(other))?, y.kind() == ListKind::Set)
                }
            }
            (Kind::Object(x), Kind::Object(y)) if x.open_keys().or(y.open_keys()).is_none() => {
                (self.equal_entries(untyped, other)?, y.kind() == ObjectKind::Map || is_other_untyped)
            }
            _ if untyped.type_name() != other.type_name() && untyped.to_str().is_some() && other.to_str().is_some() => {
                (untyped.to_str() == other.to_str(), false)
            }
            _ if untyped.as_str() != other.as_str() && is_same_json(untyped, other) => {
                let problem = "is JSON, which its provider may write in another way";
                let reason = Reason::Unrecorded { attribute: attribute.clone(), problem };
                return Err(Stop::Unknown(Unknown::new(reason, untyped.span())));
            }
            _ => return equal(a, b),
        };
        if same_contents && !is_type_said {
            return Err(Stop::Unknown(unknown_type(attribute, untyped.span())));
        }
        Ok(same_contents)
    }

    fn equal_items(&self, a: &Value, b: &Value) -> Eval<bool> {
        if a.items().len() != b.items().len() {
            return Ok(false);
        }
        all(a.items().iter().zip(b.items()).map(|(a, b)| self.equal(a, b)))
    }

    /// The members of sets that are not wholly known may be in any order, and may turn out to be the same.
    fn equal_sets(&self, a: &Value, b: &Value) -> Eval<bool> {
        if a.is_known() && b.is_known() { self.equal_items(a, b) } else { equal(a, b) }
    }

    /// A provider adds a null for each attribute that is left out of an object.
    fn equal_entries(&self, a: &Value, b: &Value) -> Eval<bool> {
        let set = |value: &Value| -> Vec<Entry> {
            value.entries().iter().filter(|it| !it.value.is_null()).cloned().collect()
        };
        let (a, b) = (set(a), set(b));
        if !a.iter().map(|entry| &entry.name).eq(b.iter().map(|entry| &entry.name)) {
            return Ok(false);
        }
        all(a.iter().zip(&b).map(|(a, b)| self.equal(&a.value, &b.value)))
    }
}

/// Two collections differ if a null has a type in one and none in the other, and not every null's type is followed.
fn equal_with_types(a: &Value, b: &Value) -> Eval<bool> {
    if !equal(a, b)? {
        return Ok(false);
    }
    let Some(null) = untyped_null_in(a).or_else(|| untyped_null_in(b)) else { return Ok(true) };
    let problem = "inside a collection equals another only if both have the same type";
    Err(Stop::Unknown(Unknown::new(Reason::Unrecorded { attribute: "null".to_owned(), problem }, null.span())))
}

fn untyped_null_in(value: &Value) -> Option<&Value> {
    let parts: Vec<&Value> = match value.kind() {
        Kind::List(list) => list.items().iter().collect(),
        _ => value.entries().iter().map(|entry| &entry.value).collect(),
    };
    let is_untyped = |part: &Value| part.is_null() && part.null_type() == NullType::NotKnown;
    parts.into_iter().find_map(|part| if is_untyped(part) { Some(part) } else { untyped_null_in(part) })
}

/// Whether two strings are one JSON document, but for spacing, order and what is empty.
fn is_same_json(a: &Value, b: &Value) -> bool {
    let document = |value: &Value| {
        let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']))?;
        serde_json::from_str(text).ok().map(|json| plainest(&json))
    };
    document(a).is_some_and(|a| Some(a) == document(b))
}

/// Empty for a value that a provider may leave out.
fn plainest(json: &Json) -> String {
    let mut parts: Vec<String> = match json {
        Json::Null | Json::Bool(false) => Vec::new(),
        zero if *zero == 0 || *zero == "" => Vec::new(),
        Json::Array(items) => items.iter().map(plainest).collect(),
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| (key, plainest(value)));
            entries.filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key:?}:{value}")).collect()
        }
        scalar => return scalar.to_string(),
    };
    parts.sort();
    if parts.is_empty() { String::new() } else { format!("({})", parts.join(",")) }
}

fn unknown_type(attribute: &str, span: &Span) -> Unknown {
    let problem = "has a type that only its provider knows";
    Unknown::new(Reason::Unrecorded { attribute: attribute.to_owned(), problem }, span)
}

/// The value, with all that it holds placed at `span`.
fn placed(value: &Value, span: &Span) -> Value {
    let whole = match value.kind() {
        Kind::List(list) => Value::list(list.kind(), list.items().iter().map(|it| placed(it, span)).collect(), span),
        Kind::Object(object) => {
            let entries = object.entries().iter().map(|it| it.with_value(placed(&it.value, span))).collect();
            let whole = Object::new(object.kind(), entries).with_rest(object.rest().cloned());
            Value::of_object(whole.with_may_exist(object.may_exist().cloned()), span)
        }
        _ => return value.clone().at(span),
    };
    whole.marked_if(value.is_marked())
}

impl Evaluator<'_> {
    /// The value of `attribute`, which is set at `span`, as its provider would give it back.
    pub(super) fn with_provider_type(&mut self, value: &Value, attribute: &Reference, span: &Span) -> Eval<Value> {
        let (kind, name) = (attribute.address.kind(), attribute.attribute());
        if ANY_TYPE.iter().any(|(start, any)| kind.starts_with(start) && name == *any) {
            return Ok(value.clone());
        }
        if STRING_MAPS.contains(&name)
            && let Ok(map) = Type::Map(Box::new(Type::String)).convert(value)
        {
            return Ok(map);
        }
        self.budget.spend(value.summary().values, span)?;
        if let Some(test) = &mut self.test {
            test.untyped.attributes.insert((span.source().path().to_owned(), span.range()), attribute.to_string());
        }
        Ok(placed(value, span))
    }

    pub(super) fn is_from_provider(&self, value: &Value) -> bool {
        self.test.as_ref().is_some_and(|test| test.untyped.attribute_of(value).is_some())
    }

    /// `==`.
    pub(in crate::terraform::eval) fn equal(&self, a: &Value, b: &Value) -> Eval<bool> {
        match &self.test {
            Some(test) if test.phase != Phase::Golden => test.untyped.equal(a, b),
            _ => equal(a, b),
        }
    }

    /// `value.name`, where the way it was written does not tell: a block that occurs once may be an object and no
    /// list, and an object may have attributes that were left out.
    pub(in crate::terraform::eval) fn untyped_attribute(
        &mut self,
        value: &Value,
        name: &str,
        span: &Span,
    ) -> Option<Eval<Value>> {
        let attribute = self.test.as_ref()?.untyped.attribute_of(value)?;
        match (value.kind(), value.items()) {
            (Kind::List(_), [block]) if matches!(block.kind(), Kind::Object(it) if it.rest().is_some()) => {
                Some(self.named(block, name, span))
            }
            (Kind::Object(object), _) if object.entry(name).is_none() && object.rest().is_none() => {
                Some(Err(Stop::Unknown(unknown_type(attribute, span))))
            }
            _ => None,
        }
    }

    /// A collection whose order is about to be used.
    pub(in crate::terraform::eval) fn in_provider_order(&mut self, value: Value) -> Value {
        let Some(Untyped { attributes, as_sets, ordered }) = self.test.as_mut().map(|test| &mut test.untyped) else {
            return value;
        };
        let place = (value.span().source().path().to_owned(), value.span().range());
        let (Some(attribute), [_, _, ..]) = (attributes.get(&place), value.items()) else { return value };
        *ordered = Some(attribute.clone());
        if !*as_sets {
            return value;
        }
        // A set of blocks is in the order of what they set. Where open values decide, any other order will do.
        let has_open_values = |block: &Value| block.entries().iter().any(|entry| !entry.value.is_known());
        let is_open = value.items().iter().any(|item| item.as_symbol().is_some() || has_open_values(item));
        let mut items = value.items().to_vec();
        if is_open {
            items.reverse();
        } else {
            items.sort_by(order);
        }
        Value::list(ListKind::List, items, value.span())
    }
}
