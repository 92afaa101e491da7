//! Functions of lists.
#![expect(clippy::mutable_key_type, reason = "a value only caches its text, which does not change its order")]

use std::collections::BTreeSet;

use super::{Arguments, Function, MANY, as_decimal};
use crate::terraform::collection::{ListKind, Ordered, holds_unknown, order};
use crate::terraform::equality::{all, any, equal, is_blank};
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::symbol::StandsFor;
use crate::terraform::types::Type;
use crate::terraform::{AttributeStep, Kind, Reference, Value};

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub const FUNCTIONS: &[Function] = &[
    ("alltrue", 1..=1, |it| it.give_bool(all(it.some_items(0)?.iter().map(truth))?)),
    ("anytrue", 1..=1, |it| it.give_bool(any(it.items(0)?.iter().map(truth))?)),
    ("chunklist", 2..=2, chunklist),
    ("coalesce", 1..=MANY, coalesce),
    ("coalescelist", 1..=MANY, coalescelist),
    ("compact", 1..=1, compact),
    ("concat", 1..=MANY, concat),
    ("contains", 2..=2, contains),
    ("distinct", 1..=1, |it| it.give_list(distinct(Type::Any.convert_all(it.some_items(0)?.iter())?))),
    ("element", 2..=2, element),
    ("flatten", 1..=1, flatten),
    ("index", 2..=2, index),
    ("length", 1..=1, length),
    ("matchkeys", 3..=3, matchkeys),
    ("one", 1..=1, one),
    ("range", 1..=3, range),
    ("reverse", 1..=1, |it| it.give_items(kind_of(it.get(0)?), it.items(0)?.iter().rev().cloned().collect())),
    ("slice", 3..=3, slice),
    ("sort", 1..=1, sort),
];

fn truth(item: &Value) -> Eval<bool> {
    if item.is_null() { Ok(false) } else { item.require_bool() }
}

/// Tuples stay tuples, and sets become lists.
fn kind_of(list: &Value) -> ListKind {
    match list.kind() {
        Kind::List(list) if list.kind() == ListKind::Tuple => ListKind::Tuple,
        _ => ListKind::List,
    }
}

fn ordered<'a>(it: &Arguments<'_>, list: &'a Value) -> Eval<&'a Value> {
    if list.is_set() { Err(it.invalid("a set has no order; use `tolist`")) } else { Ok(list) }
}

fn nth(list: &Reference, at: usize, it: &Arguments<'_>) -> Value {
    Value::reference(list.then(AttributeStep::Index(at)), it.span)
}

fn chunklist(it: &Arguments<'_>) -> Eval<Value> {
    let size = usize::try_from(it.whole(1)?).map_err(|_| it.invalid("the size cannot be negative"))?;
    let items = Type::Any.convert_all(it.items(0)?.iter())?;
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size });
    it.give_list(chunks.map(|chunk| Value::list(ListKind::List, chunk.to_vec(), it.span)).collect())
}

fn coalesce(it: &Arguments<'_>) -> Eval<Value> {
    for value in Type::Any.convert_all(it.values)? {
        if !is_blank(&value)? {
            return Ok(value);
        }
    }
    Err(it.invalid("every argument is null or empty"))
}

fn coalescelist(it: &Arguments<'_>) -> Eval<Value> {
    for (at, list) in it.values.iter().enumerate().filter(|(_, list)| !list.is_null()) {
        let surely_has_one = list.repeated().is_none() && list.require_items()?.iter().any(|item| !item.is_gap());
        if surely_has_one || !it.items(at)?.is_empty() {
            return Ok(list.clone());
        }
    }
    Err(it.invalid("every list is empty"))
}

fn compact(it: &Arguments<'_>) -> Eval<Value> {
    let mut kept = Vec::new();
    for item in Type::String.convert_all(it.some_items(0)?.iter())? {
        match is_blank(&item) {
            Ok(true) => {}
            Err(Stop::Unknown(why)) if holds_unknown(&item) && !item.is_gap() => {
                kept.push(Value::gap(&why, item.span()))
            }
            // A reference that may be empty is worth more than a gap: it still says what it names.
            _ => kept.push(item),
        }
    }
    it.give_list(kept)
}

fn concat(it: &Arguments<'_>) -> Eval<Value> {
    check_size(it.values.iter().map(|list| list.summary().size).sum(), it.span)?;
    let mut items = Vec::new();
    for list in it.values {
        items.extend_from_slice(&ordered(it, list)?.require_items()?);
    }
    let any_tuple = it.values.iter().any(|list| kind_of(list) == ListKind::Tuple);
    match any_tuple {
        true => it.give_items(ListKind::Tuple, items),
        false => it.give_list(Type::Any.convert_all(&items)?),
    }
}

fn contains(it: &Arguments<'_>) -> Eval<Value> {
    let (list, wanted) = (it.get(0)?, it.get(1)?);
    if wanted.is_null() {
        return Err(it.invalid("the value cannot be null"));
    }
    let items = if list.repeated().is_some() { it.items(0)? } else { it.some_items(0)? };
    it.give_bool(any(items.iter().map(|item| equal(item, wanted)))?)
}

fn distinct(mut items: Vec<Value>) -> Vec<Value> {
    let mut seen = BTreeSet::new();
    items.retain(|item| holds_unknown(item) || seen.insert(Ordered(item.clone())));
    items
}

fn element(it: &Arguments<'_>) -> Eval<Value> {
    let list = ordered(it, it.get(0)?)?;
    if let Some(item) = list.repeated() {
        return Ok(item.clone());
    }
    let items = list.require_items()?;
    if let [only] = &*items
        && !only.is_gap()
    {
        return Ok(only.clone());
    }
    let at = it.whole(1)?;
    match (list.as_reference(), usize::try_from(at)) {
        (Some(list), Ok(at)) if items.len() == 1 => return Ok(nth(list, at, it)),
        (None, Ok(at)) if matches!(list.kind(), Kind::List(list) if list.first_gap().is_some_and(|(gap, _)| at < gap)) =>
        {
            return Ok(items[at].clone());
        }
        _ => {}
    }
    let items = it.items(0)?;
    let at = at.checked_rem_euclid(items.len() as i64).ok_or_else(|| it.invalid("the list is empty"))?;
    Ok(items[at as usize].clone())
}

fn flatten(it: &Arguments<'_>) -> Eval<Value> {
    fn add(items: &[Value], flat: &mut Vec<Value>) {
        for item in items {
            match item.kind() {
                Kind::List(list) => add(list.items(), flat),
                // The marker still holds only if the item that it repeats flattens to one item.
                _ if item.role() == Some(StandsFor::Repeat)
                    && items.first().is_some_and(|it| it.items().len() == 1) =>
                {
                    flat.push(item.clone());
                }
                _ => flat.push(item.as_unknown().map_or_else(|| item.clone(), |why| Value::gap(why, item.span()))),
            }
        }
    }
    let mut flat = Vec::new();
    add(&it.some_items(0)?, &mut flat);
    it.give_items(ListKind::Tuple, flat)
}

fn index(it: &Arguments<'_>) -> Eval<Value> {
    let (items, wanted) = (ordered(it, it.get(0)?)?.require_all_items()?, it.get(1)?);
    if wanted.is_null() {
        return Err(it.invalid("the value cannot be null"));
    }
    // A symbol is found where it stands, though another could turn out to have the same value.
    let found = items.iter().position(|item| matches!(equal(item, wanted), Ok(true)));
    if wanted.is_known() || found.is_none() {
        any(items.iter().take(found.unwrap_or(usize::MAX)).map(|item| equal(item, wanted)))?;
    }
    it.give_number(found.ok_or_else(|| it.invalid("the item is not in the list"))? as f64)
}

fn length(it: &Arguments<'_>) -> Eval<Value> {
    let value = it.get(0)?;
    let length = match value.kind() {
        Kind::Object(object) => {
            object.rest().map(Value::require_known).transpose()?;
            object.entries().len()
        }
        Kind::String(_) => super::strings::characters(&it.str(0)?).count(),
        _ => it.items(0)?.len(),
    };
    it.give_number(length as f64)
}

fn matchkeys(it: &Arguments<'_>) -> Eval<Value> {
    let (values, keys, wanted) = (Type::Any.convert_all(it.items(0)?.iter())?, it.items(1)?, it.items(2)?);
    if values.len() != keys.len() {
        return Err(it.invalid("there must be as many keys as values"));
    }
    if !it.get(1)?.is_known() || !it.get(2)?.is_known() {
        check_size(keys.len().saturating_mul(wanted.len()), it.span)?;
        let mut matches = Vec::new();
        for (value, key) in values.iter().zip(keys.iter()) {
            if any(wanted.iter().map(|wanted| equal(key, wanted)))? {
                matches.push(value.clone());
            }
        }
        return it.give_list(matches);
    }
    let mut keys = Type::Any.convert_all(keys.iter().chain(wanted.iter()))?;
    let wanted: BTreeSet<_> = keys.drain(values.len()..).map(Ordered).collect();
    let matches = values.iter().zip(keys).filter(|(_, key)| wanted.contains(&Ordered(key.clone())));
    it.give_list(matches.map(|(value, _)| value.clone()).collect())
}

fn one(it: &Arguments<'_>) -> Eval<Value> {
    let list = it.get(0)?;
    if let Some(item) = list.repeated().cloned().or_else(|| Some(nth(list.as_reference()?, 0, it))) {
        return Ok(item);
    }
    match &*it.items(0)? {
        [] => Ok(Value::null(it.span)),
        [only] => Ok(only.clone()),
        _ => Err(it.invalid("there is more than one item")),
    }
}

fn range(it: &Arguments<'_>) -> Eval<Value> {
    let (start, end) = if it.values.len() == 1 { (0.0, it.number(0)?) } else { (it.number(0)?, it.number(1)?) };
    let step = if it.values.len() == 3 {
        it.number(2)?
    } else if end < start {
        -1.0
    } else {
        1.0
    };
    if step == 0.0 || (end - start) * step < 0.0 {
        return Err(it.invalid("the step does not lead from the start to the end"));
    }
    let numbers =
        (0..=LONGEST_RANGE).map(|at| as_decimal(start + at as f64 * step)).take_while(|next| (end - next) * step > 0.0);
    let numbers: Vec<_> = numbers.map(|number| Value::number(number, it.span)).collect();
    if numbers.len() > LONGEST_RANGE {
        return Err(it.invalid("Terraform allows at most 1024 numbers"));
    }
    it.give_list(numbers)
}

fn slice(it: &Arguments<'_>) -> Eval<Value> {
    let list = ordered(it, it.get(0)?)?;
    let outside = || it.invalid("the range is not inside the list");
    let bound = |at| usize::try_from(it.whole(at)?).map_err(|_| outside());
    let range = bound(1)?..bound(2)?;
    if range.end <= LONGEST_RANGE
        && let Some(list) = list.as_reference()
    {
        return it.give_list(range.map(|at| nth(list, at, it)).collect());
    }
    it.give_items(kind_of(list), it.items(0)?.get(range).ok_or_else(outside)?.to_vec())
}

fn sort(it: &Arguments<'_>) -> Eval<Value> {
    if it.get(0)?.as_reference().is_some() {
        return it.get(0).cloned();
    }
    let mut items = Type::String.convert_all(it.some_items(0)?.iter())?;
    items.iter().try_for_each(|item| item.require_scalar().map(drop))?;
    if !items.iter().any(Value::is_gap) {
        items.sort_by(order);
    }
    it.give_list(items)
}
