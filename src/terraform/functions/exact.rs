//! Which calls can be worked out around an open value without assuming anything about it.
//!
//! For the checker, a function goes as far as it plausibly can: `lower` leaves an ID as it is. An exact evaluation
//! keeps every call as a formula, unless it is listed here.

use crate::terraform::collection::ListKind;
use crate::terraform::equality::proven_equal;
use crate::terraform::text::{Builder, HOLE};
use crate::terraform::{Kind, Value};

/// Attributes that are strings in every provider.
const STRING_ATTRIBUTES: [&str; 3] = ["arn", "id", "name"];

pub fn assumes_nothing(name: &str, arguments: &[Value]) -> bool {
    let Some(first) = arguments.first() else { return true };
    match name {
        // These only put text together, or take it apart where it is known.
        "base64decode" | "base64encode" | "base64gunzip" | "base64gzip" | "format" | "jsondecode" | "jsonencode"
        | "yamldecode" | "yamlencode" | "templatefile" | "templatestring" | "endswith" | "startswith"
        | "strcontains" => true,
        // These only move items about.
        "alltrue" | "anytrue" | "chunklist" | "coalescelist" | "concat" | "keys" | "length" | "merge"
        | "nonsensitive" | "one" | "reverse" | "sensitive" | "setproduct" | "setunion" | "tomap" | "toset"
        | "tostring" | "values" | "zipmap" => arguments.iter().all(Value::has_known_shape),
        "element" | "lookup" => first.has_known_shape(),
        "slice" => first.has_known_shape() || first.as_reference().is_some(),
        "join" => arguments[1..].iter().all(has_known_order),
        "tolist" => has_known_order(first),
        "formatlist" => arguments.iter().all(is_surely_list_or_not),
        "flatten" => first.has_known_shape() && is_surely_list_or_not(first),
        "distinct" | "sort" => first.has_known_shape() && first.items().len() < 2,
        "compact" => first.has_known_shape() && first.items().iter().all(|item| is_blank(item).is_some()),
        "coalesce" => is_blank(first) == Some(false),
        "contains" => first.has_known_shape() && first.items().is_empty(),
        "chomp" | "trimspace" => ends_in_known_text(first),
        _ => false,
    }
}

/// The arguments without those that the function is sure to pass over.
pub fn essential_arguments(name: &str, mut arguments: Vec<Value>) -> Vec<Value> {
    let may_count = |value: &Value| is_blank(value) != Some(true);
    match (name, arguments.as_mut_slice()) {
        ("coalesce", _) => arguments.retain(may_count),
        ("compact", [list]) if list.has_known_shape() => {
            let items = list.items().iter().filter(|item| may_count(item)).cloned().collect();
            *list = Value::list(ListKind::List, items, list.span());
        }
        _ => {}
    }
    arguments
}

/// Whether the value is null or the empty string, if that is certain.
fn is_blank(value: &Value) -> Option<bool> {
    if value.is_null() { Some(true) } else { proven_equal(value, &Value::string("", value.span())) }
}

fn has_known_order(list: &Value) -> bool {
    list.has_known_shape() && (!list.is_set() || list.is_known() || list.items().len() < 2)
}

/// Whether it is certain of the value, and of the items of lists at any depth, which are lists.
fn is_surely_list_or_not(value: &Value) -> bool {
    match (value.kind(), value.as_reference()) {
        (Kind::List(list), _) => list.items().iter().all(is_surely_list_or_not),
        (_, Some(reference)) => {
            reference.path.is_empty()
                || (reference.path.len() == 1 && STRING_ATTRIBUTES.contains(&reference.attribute()))
        }
        _ => value.as_symbol().is_none(),
    }
}

fn ends_in_known_text(value: &Value) -> bool {
    let text = Builder::of(value);
    !text.trim().starts_with(HOLE) && !text.trim().ends_with(HOLE)
}
