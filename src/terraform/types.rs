//! Type constraints, and conversion to them.

use compact_str::CompactString;

use super::collection::{Entry, ListKind, Object, ObjectKind};
use super::stop::{Eval, Stop};
use super::text::Builder;
use super::{Kind, Step, Value};

pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(ListKind, Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Field>),
}

pub struct Field {
    pub name: CompactString,
    pub of: Type,
    /// What an absent or null attribute becomes. `None` if it is required.
    pub default: Option<Value>,
}

impl Type {
    /// Null and symbols fit every type.
    pub fn convert(&self, value: &Value) -> Eval<Value> {
        let span = value.span();
        match (self, value.kind()) {
            (Self::Any, _) | (_, Kind::Null | Kind::Symbol(_)) | (Self::String, Kind::String(_)) => Ok(value.clone()),
            (Self::Number | Self::Bool, Kind::String(_)) if !value.is_known() => {
                Ok(value.why_unknown().map_or(value.clone(), |why| Value::unknown(why, span)))
            }
            (Self::String, _) => Ok(Builder::of(value.require_scalar()?).finish(span)),
            (Self::Number, _) => Ok(Value::number(value.require_number()?, span).marked_if(value.is_sensitive())),
            (Self::Bool, _) => Ok(Value::bool(value.require_bool()?, span).marked_if(value.is_sensitive())),
            (Self::List(kind, item), Kind::List(list)) => Ok(Value::list(*kind, item.convert_all(list.items())?, span)),
            (Self::Tuple(types), Kind::List(list)) if types.len() == list.items().len() => {
                let items = types.iter().zip(list.items()).map(|(of, item)| of.convert(item));
                Ok(Value::list(ListKind::Tuple, items.collect::<Eval<_>>()?, span))
            }
            (Self::Tuple(_), Kind::List(list)) if list.first_gap().is_some() => Ok(value.clone()),
            (Self::Map(_), Kind::List(list)) if list.repeated().is_some() => Ok(value.clone()),
            (Self::Map(item), Kind::Object(object)) => {
                let values = item.convert_all(object.entries().iter().map(|entry| &entry.value))?;
                let entries = object.entries().iter().zip(values).map(|(entry, value)| entry.with_value(value));
                let map = Object::new(ObjectKind::Map, entries.collect());
                Ok(Value::of_object(map.with_rest(object.rest().cloned()), span))
            }
            (Self::Object(fields), Kind::Object(object)) => {
                let entries = fields.iter().map(|field| field.take(object, value));
                Ok(Value::object(ObjectKind::Object, entries.collect::<Eval<_>>()?, span))
            }
            (Self::Tuple(types), _) => Err(mismatch(&format!("a list of {} items", types.len()), value)),
            (Self::List(..), _) => Err(mismatch("a list", value)),
            (Self::Map(_) | Self::Object(_), _) => Err(mismatch("a map or an object", value)),
        }
    }

    /// A collection's items share one type, so with `any`, numbers and bools beside a string become strings.
    pub fn convert_all<'a>(&self, items: impl IntoIterator<Item = &'a Value, IntoIter: Clone>) -> Eval<Vec<Value>> {
        let items = items.into_iter();
        let is_any = matches!(self, Self::Any);
        let has_string = is_any && items.clone().any(|item| matches!(item.kind(), Kind::String(_)));
        items.map(|item| if has_string { &Self::String } else { self }.convert(item)).collect()
    }
}

impl Field {
    fn take(&self, object: &Object, whole: &Value) -> Eval<Entry> {
        let entry = object.entry(&self.name);
        let rest = object.rest().map(|rest| match rest.as_reference() {
            Some(block) => Value::reference(block.then(Step::Name(self.name.clone())), rest.span()),
            None => rest.clone(),
        });
        let given = entry.map(|entry| &entry.value).or(rest.as_ref());
        let value = given.filter(|given| !given.is_null()).or(self.default.as_ref()).or(given);
        let missing = || Stop::invalid(format!("the attribute `{}` is required", self.name), whole.span());
        let value = self.of.convert(value.ok_or_else(missing)?)?;
        Ok(Entry::new(self.name.clone(), entry.map_or(whole.span(), |entry| &entry.span), value))
    }
}

fn mismatch(wanted: &str, found: &Value) -> Stop {
    Stop::invalid(format!("expected {wanted}, found {}", found.type_name()), found.span())
}
