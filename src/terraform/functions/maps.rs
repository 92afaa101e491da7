//! Functions of maps and objects.

use std::collections::BTreeMap;

use super::{Arguments, Function, MANY};
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind};
use crate::terraform::stop::Eval;
use crate::terraform::{Kind, Value};

pub const FUNCTIONS: &[Function] = &[
    ("keys", 1..=1, |it| listed(it, Entry::key)),
    ("merge", 0..=MANY, merge),
    ("transpose", 1..=1, transpose),
    ("values", 1..=1, values),
    ("zipmap", 2..=2, zipmap),
];

fn listed(it: &Arguments<'_>, part: fn(&Entry) -> Value) -> Eval<Value> {
    if it.get(0)?.repeated().is_some() {
        it.items(0)?;
    }
    let object = it.get(0)?.require_object()?;
    // Unknown keys could sort anywhere, so no position is certain.
    let gap = object.rest().and_then(Value::why_unknown).map(|why| Value::gap(&why, it.span));
    let kind = if object.kind() == ObjectKind::Map { ListKind::List } else { ListKind::Tuple };
    it.give_items(kind, gap.into_iter().chain(object.entries().iter().map(part)).collect())
}

fn values(it: &Arguments<'_>) -> Eval<Value> {
    match it.get(0)? {
        instances if instances.repeated().is_some() => Ok(instances.clone()),
        _ => listed(it, |entry| entry.value.clone()),
    }
}

fn merge(it: &Arguments<'_>) -> Eval<Value> {
    let (mut entries, mut rest) = (Vec::<Entry>::new(), None);
    let mut kind = if it.values.is_empty() { ObjectKind::Object } else { ObjectKind::Map };
    for map in it.values.iter().filter(|map| !map.is_null()) {
        let open = match map.kind() {
            Kind::Object(object) => object.rest().cloned(),
            Kind::Symbol(_) => Some(map.clone()),
            Kind::List(_) if map.repeated().is_some() => map.items().last().cloned(),
            _ => return Err(it.invalid("every argument must be a map or an object")),
        };
        // What is not known may replace any entry before it.
        if let Some(why) = open.as_ref().and_then(Value::why_unknown) {
            for entry in &mut entries {
                *entry = entry.with_value(Value::unknown(why.clone(), map.span()));
            }
            let is_instance = rest.is_none() && map.as_reference().is_some_and(|it| it.path.is_empty());
            rest = Some(if is_instance { map.clone() } else { Value::unknown(why, map.span()) });
        }
        if !matches!(map.kind(), Kind::Object(object) if object.kind() == ObjectKind::Map) {
            kind = ObjectKind::Object;
        }
        entries.extend_from_slice(map.entries());
    }
    Ok(Value::of_object(Object::new(kind, entries).with_rest(rest), it.span))
}

fn transpose(it: &Arguments<'_>) -> Eval<Value> {
    let mut groups = BTreeMap::<String, Vec<Value>>::new();
    for entry in it.read(it.get(0)?).require_known()?.require_object()?.entries() {
        for item in entry.value.require_all_items()?.iter() {
            groups.entry(item.require_str()?.into()).or_default().push(entry.key());
        }
    }
    let entries =
        groups.into_iter().map(|(name, keys)| Entry::new(name, it.span, Value::list(ListKind::List, keys, it.span)));
    Ok(Value::object(ObjectKind::Map, entries.collect(), it.span))
}

fn zipmap(it: &Arguments<'_>) -> Eval<Value> {
    let (keys, values) = (it.items(0)?, it.items(1)?);
    if keys.len() != values.len() {
        return Err(it.invalid("there must be as many keys as values"));
    }
    let entry = |(key, value): (&Value, &Value)| Ok(Entry::keyed(key.require_key()?, value.span(), value.clone()));
    let is_tuple = matches!(it.get(1)?.kind(), Kind::List(list) if list.kind() == ListKind::Tuple);
    let kind = if is_tuple { ObjectKind::Object } else { ObjectKind::Map };
    Ok(Value::object(kind, keys.iter().zip(values.iter()).map(entry).collect::<Eval<_>>()?, it.span))
}
