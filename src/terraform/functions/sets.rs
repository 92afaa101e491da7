//! Functions of sets. Symbols that are spelt differently are taken to be different members.
#![expect(clippy::mutable_key_type, reason = "a value only caches its text, which does not change its order")]

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Arguments, Function, MANY};
use crate::terraform::Value;
use crate::terraform::collection::{ListKind, Ordered, holds_unknown};
use crate::terraform::stop::{Eval, check_size};
use crate::terraform::types::Type;

pub const FUNCTIONS: &[Function] = &[
    ("setintersection", 1..=MANY, |it| filtered(it, true)),
    ("setproduct", 2..=MANY, product),
    ("setsubtract", 2..=2, |it| filtered(it, false)),
    ("setunion", 1..=MANY, union),
];

fn union(it: &Arguments<'_>) -> Eval<Value> {
    let lists = it.values.iter().map(Value::require_items).collect::<Eval<Vec<_>>>()?;
    it.give_items(ListKind::Set, Type::Any.convert_all(lists.iter().flat_map(|items| items.iter()))?)
}

/// The members of the first set that are, or are not, in each of the others.
fn filtered(it: &Arguments<'_>, keep_shared: bool) -> Eval<Value> {
    let lists = it.values.iter().map(Value::require_all_items).collect::<Eval<Vec<_>>>()?;
    let mut all = Type::Any.convert_all(lists.iter().flat_map(|items| items.iter()))?.into_iter();
    if let Some(unknown) = it.values.iter().find(|list| holds_unknown(list)) {
        unknown.require_known()?;
    }
    let mut sets = lists.iter().map(|items| all.by_ref().take(items.len()).map(Ordered).collect::<BTreeSet<_>>());
    let mut members = sets.next().unwrap_or_default();
    for other in sets {
        members.retain(|member| other.contains(member) == keep_shared);
    }
    it.give_items(ListKind::Set, members.into_iter().map(|member| member.0).collect())
}

fn product(it: &Arguments<'_>) -> Eval<Value> {
    let lists = it.values.iter().map(|list| Type::Any.convert_all(list.require_all_items()?.iter()));
    let lists = lists.collect::<Eval<Vec<_>>>()?;
    let combinations = lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
    check_size(combinations.saturating_mul(lists.len() * size_of::<Value>()), it.span)?;
    let tuples = lists.into_iter().multi_cartesian_product().map(|items| Value::list(ListKind::Tuple, items, it.span));
    it.give_items(if it.values.iter().any(Value::is_set) { ListKind::Set } else { ListKind::List }, tuples.collect())
}
