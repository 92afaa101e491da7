//! Type constraints, and conversion to them.

use std::fmt;

use compact_str::CompactString;
use itertools::Itertools;

use super::collection::{Entry, List, ListKind, Object, ObjectKind};
use super::stop::{Eval, Stop};
use super::text::Builder;
use super::value::NullType;
use super::{AttributeStep, Kind, Value, long_numbers};
use crate::source::Span;

pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(ListKind, Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<AttributeType>),
    /// The types of an object's entries, in the order of their names.
    Entries(Vec<Type>),
}

pub struct AttributeType {
    pub name: CompactString,
    pub of: Type,
    /// What an absent or null attribute becomes. `None` if it is required.
    pub default: Option<Value>,
}

impl Type {
    /// Null and symbols fit every type.
    pub fn convert(&self, value: &Value) -> Eval<Value> {
        Ok(self.convert_contents(value)?.marked_if(value.is_marked()))
    }

    fn convert_contents(&self, value: &Value) -> Eval<Value> {
        let span = value.span();
        match (self, value.kind()) {
            (Self::Any, _) | (_, Kind::Symbol(_)) | (Self::String, Kind::String(_)) => Ok(value.clone()),
            (Self::String, Kind::Null) => Ok(Value::null_of(NullType::String, span)),
            (_, Kind::Null) => Ok(Value::null_of(NullType::Other, span)),
            (Self::Number, _) if let Some(text) = value.as_str().filter(|text| long_numbers::is_too_long(text)) => {
                Ok(long_numbers::kept(text, span).marked_if(value.is_sensitive()))
            }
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
            (Self::Entries(types), Kind::Object(object)) => {
                let entries =
                    types.iter().zip(object.entries()).map(|(of, it)| Ok(it.with_value(of.convert(&it.value)?)));
                Ok(Value::object(ObjectKind::Object, entries.collect::<Eval<_>>()?, span))
            }
            (Self::Tuple(types), _) => Err(mismatch(&format!("a list of {} items", types.len()), value)),
            (Self::List(..), _) => Err(mismatch("a list", value)),
            (Self::Map(_) | Self::Object(_) | Self::Entries(_), _) => Err(mismatch("a map or an object", value)),
        }
    }

    /// A collection's items share one type, so with `any` they are converted to the one that they have in common.
    pub fn convert_all<'a>(&self, items: impl IntoIterator<Item = &'a Value>) -> Eval<Vec<Value>> {
        let items: Vec<_> = items.into_iter().collect();
        let common = matches!(self, Self::Any).then(|| Self::common(&items));
        items.iter().map(|item| common.as_ref().unwrap_or(self).convert_item(item, common.is_some())).collect()
    }

    /// Terraform refuses collections whose items have no common type, but types are not tracked exactly enough
    /// here to follow it. So only a mix of strings and collections is refused.
    fn convert_item(&self, item: &Value, is_inferred: bool) -> Eval<Value> {
        match self.convert(item) {
            Err(_) if is_inferred && !matches!(self, Self::String) => Ok(item.clone()),
            converted => converted,
        }
    }

    /// The type that Terraform unifies the values' types to. `Any` if no value needs converting.
    pub fn common(values: &[&Value]) -> Self {
        let typed = values.iter().filter(|value| !matches!(value.kind(), Kind::Null | Kind::Symbol(_)));
        let (mut lists, mut objects, mut count, mut strings) = (Vec::new(), Vec::new(), 0, 0);
        for value in typed {
            count += 1;
            match value.kind() {
                Kind::List(list) => lists.push(&**list),
                Kind::Object(object) => objects.push(&**object),
                Kind::String(_) => strings += 1,
                _ => {}
            }
        }
        // A null has no contents to convert, so only scalars go by its type.
        let has_null_string = values.iter().any(|value| value.null_type() == NullType::String);
        let are_scalars = lists.is_empty() && objects.is_empty();
        match count {
            _ if strings == count => Self::Any,
            _ if strings > 0 || (has_null_string && are_scalars) => Self::String,
            2.. if lists.len() == count => Self::common_list(&lists),
            2.. if objects.len() == count => Self::common_object(&objects),
            _ => Self::Any,
        }
    }

    /// What a map of strings, numbers or bools holds, going by its first value. `Any` for anything else.
    pub fn of_values_in(map: &Value) -> Self {
        let is_map = matches!(map.kind(), Kind::Object(object) if object.kind() == ObjectKind::Map);
        let first = if is_map { map.entries().first() } else { None };
        match first.map(|entry| entry.value.kind()) {
            Some(Kind::String(_)) => Self::String,
            Some(Kind::Number(_)) => Self::Number,
            Some(Kind::Bool(_)) => Self::Bool,
            _ => Self::Any,
        }
    }

    /// The defaults of its optional attributes, in the shape of one item, as they are filled in one after another.
    /// There is a further round for the defaults inside an attribute that has one itself.
    pub fn defaults(&self, span: &Span) -> Vec<Value> {
        let fields = match self {
            Self::List(_, item) | Self::Map(item) => return item.defaults(span),
            Self::Object(fields) => fields,
            _ => return Vec::new(),
        };
        let mut rounds: Vec<Vec<Entry>> = Vec::new();
        for field in fields {
            let own = field.default.clone().filter(|it| !it.is_null());
            for (round, default) in own.into_iter().chain(field.of.defaults(span)).enumerate() {
                if round == rounds.len() {
                    rounds.push(Vec::new());
                }
                rounds[round].push(Entry::new(field.name.clone(), span, default));
            }
        }
        rounds.into_iter().map(|entries| Value::object(ObjectKind::Object, entries, span)).collect()
    }

    /// Whether it names attributes, and so drops any others from a value.
    pub fn has_attributes(&self) -> bool {
        match self {
            Self::List(_, item) | Self::Map(item) => item.has_attributes(),
            Self::Tuple(items) => items.iter().any(Self::has_attributes),
            _ => matches!(self, Self::Object(_)),
        }
    }

    fn common_list(lists: &[&List]) -> Self {
        let has = |kind| lists.iter().any(|list| list.kind() == kind);
        let is_plain_tuple = |list: &&List| list.kind() == ListKind::Tuple && list.first_gap().is_none();
        if let (true, Ok(length)) =
            (lists.iter().all(is_plain_tuple), lists.iter().map(|it| it.items().len()).all_equal_value())
        {
            return Self::by_position(length, |at| lists.iter().map(|list| &list.items()[at]).collect(), Self::Tuple);
        }
        let kind = if has(ListKind::Set) && !has(ListKind::List) { ListKind::Set } else { ListKind::List };
        Self::List(kind, Box::new(Self::common(&lists.iter().flat_map(|list| list.items()).collect_vec())))
    }

    fn common_object(objects: &[&Object]) -> Self {
        let same_names =
            |[a, b]: &[&Object; 2]| a.entries().iter().map(|it| &it.name).eq(b.entries().iter().map(|it| &it.name));
        if objects.iter().any(|object| object.rest().is_some() || object.may_exist().is_some()) {
            Self::Any
        } else if objects.iter().all(|it| it.kind() == ObjectKind::Object) && objects.array_windows().all(same_names) {
            let column = |at: usize| objects.iter().map(|object| &object.entries()[at].value).collect();
            Self::by_position(objects[0].entries().len(), column, Self::Entries)
        } else {
            let values = objects.iter().flat_map(|object| object.entries()).map(|entry| &entry.value);
            Self::Map(Box::new(Self::common(&values.collect_vec())))
        }
    }

    fn by_position<'a>(length: usize, column: impl Fn(usize) -> Vec<&'a Value>, whole: fn(Vec<Self>) -> Self) -> Self {
        let types = (0..length).map(|at| Self::common(&column(at))).collect_vec();
        if types.iter().all(|of| matches!(of, Self::Any)) { Self::Any } else { whole(types) }
    }
}

/// As it is written, but with its attributes in order and without their defaults.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any | Self::Entries(_) => f.write_str("any"),
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::List(ListKind::Set, item) => write!(f, "set({item})"),
            Self::List(_, item) => write!(f, "list({item})"),
            Self::Map(item) => write!(f, "map({item})"),
            Self::Tuple(items) => write!(f, "tuple([{}])", items.iter().format(", ")),
            Self::Object(fields) => {
                write!(f, "object({{{}}})", fields.iter().sorted_by_key(|it| &it.name).format(", "))
            }
        }
    }
}

impl fmt::Display for AttributeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.default {
            Some(_) => write!(f, "{} = optional({})", self.name, self.of),
            None => write!(f, "{} = {}", self.name, self.of),
        }
    }
}

impl AttributeType {
    fn take(&self, object: &Object, whole: &Value) -> Eval<Entry> {
        let entry = object.entry(&self.name);
        let rest = object.rest().map(|rest| match rest.as_reference() {
            Some(block) => Value::reference(block.then(AttributeStep::Name(self.name.clone())), rest.span()),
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
