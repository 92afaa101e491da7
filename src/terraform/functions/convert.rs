//! Type conversion, and sensitivity.

use super::{Arguments, Function};
use crate::terraform::Value;
use crate::terraform::collection::ListKind;
use crate::terraform::stop::Eval;
use crate::terraform::types::Type;

pub const FUNCTIONS: &[Function] = &[
    ("ephemeralasnull", 1..=1, |it| it.get(0).cloned()),
    ("issensitive", 1..=1, |it| it.give_bool(it.get(0)?.require_known()?.is_sensitive())),
    ("nonsensitive", 1..=1, |it| Ok(it.get(0)?.marked(false))),
    ("tobool", 1..=1, |it| Type::Bool.convert(it.get(0)?)),
    ("tolist", 1..=1, |it| Type::List(ListKind::List, Box::new(Type::Any)).convert(it.get(0)?)),
    ("tomap", 1..=1, |it| Type::Map(Box::new(Type::Any)).convert(it.get(0)?)),
    ("tonumber", 1..=1, |it| Type::Number.convert(it.get(0)?)),
    ("toset", 1..=1, toset),
    ("tostring", 1..=1, |it| Type::String.convert(it.get(0)?)),
];

fn toset(it: &Arguments<'_>) -> Eval<Value> {
    let list = it.get(0)?;
    let spelt_out = list.as_reference().and_then(|_| it.items(0).ok()).map(|items| it.give_list(items.into_owned()));
    Type::List(ListKind::Set, Box::new(Type::Any)).convert(spelt_out.transpose()?.as_ref().unwrap_or(list))
}
