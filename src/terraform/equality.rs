//! `==`, as far as it can be told with symbols on either side.

use super::collection::identical;
use super::formula::may_be_null;
use super::functions::characters;
use super::stop::{Eval, Stop};
use super::text::{Builder, HOLE};
use super::value::best_reason;
use super::{Kind, Reason, Unknown, Value, idioms};
use crate::logic;

pub fn equal(a: &Value, b: &Value) -> Eval<bool> {
    let unknown = || {
        best_reason([a, b].into_iter().filter_map(Value::why_unknown)).map_or(Ok(false), |why| Err(Stop::Unknown(why)))
    };
    match (a.kind(), b.kind()) {
        (Kind::List(x), Kind::List(y)) if x.first_gap().or(y.first_gap()).is_some() => unknown(),
        (Kind::List(x), Kind::List(y)) if x.kind() == y.kind() && x.items().len() == y.items().len() => {
            if a.is_set() && !(a.is_known() && b.is_known()) && !identical(a, b) {
                return unknown();
            }
            all(x.items().iter().zip(y.items()).map(|(a, b)| equal(a, b)))
        }
        (Kind::Object(x), Kind::Object(y)) if x.open_keys().or(y.open_keys()).is_some() => unknown(),
        (Kind::Object(x), Kind::Object(y)) if x.kind() == y.kind() && x.entries().len() == y.entries().len() => {
            let pairs = x.entries().iter().zip(y.entries());
            all(pairs.map(|(a, b)| if a.name == b.name { equal(&a.value, &b.value) } else { Ok(false) }))
        }
        (Kind::List(_), Kind::List(_)) | (Kind::Object(_), Kind::Object(_)) => Ok(false),
        _ if identical(a, b) => Ok(true),
        _ if a.as_str().zip(b.as_str()).is_some_and(|(a, b)| may_normalise_alike(a, b)) => {
            let problem = "has accents that Terraform may join to their letters";
            Err(Stop::Unknown(Unknown::new(Reason::Unrecorded { attribute: "string".to_owned(), problem }, a.span())))
        }
        _ if (a.is_known() && b.is_known()) || surely_differs(a, b) || surely_differs(b, a) => Ok(false),
        _ => unknown(),
    }
}

/// Terraform takes `é` for the same as `e` followed by an accent. That needs tables that are not built in here.
fn may_normalise_alike(a: &str, b: &str) -> bool {
    if a.is_ascii() || b.is_ascii() || characters(a).count() != characters(b).count() {
        return false;
    }
    let is_composed = |character: &str| character.chars().count() > 1;
    characters(a).zip(characters(b)).all(|(a, b)| a == b || is_composed(a) || is_composed(b))
}

/// Like [`equal`], but with nothing assumed of what a symbol turns out to be. `None` if that matters.
pub fn proven_equal(a: &Value, b: &Value) -> Option<bool> {
    if a.is_known() && b.is_known() {
        return equal(a, b).ok();
    }
    if identical(a, b) {
        return Some(true);
    }
    if proven_to_differ(a, b) || proven_to_differ(b, a) { Some(false) } else { None }
}

fn proven_to_differ(open: &Value, other: &Value) -> bool {
    match (open.kind(), other.kind()) {
        (_, Kind::Null) => !may_be_null(open),
        (Kind::Null | Kind::Symbol(_), _) | (_, Kind::Symbol(_)) => false,
        (Kind::String(_), Kind::String(_)) => other.as_str().is_some_and(|known| {
            let text = Builder::of(open);
            let pieces: Vec<&str> = text.split(HOLE).collect();
            let ends_fit = known.starts_with(pieces[0]) && known.ends_with(pieces[pieces.len() - 1]);
            !ends_fit || !pieces.iter().all(|piece| known.contains(piece))
        }),
        // Open members of a set may turn out to be one, and so may open keys.
        (Kind::List(x), Kind::List(y)) if open.is_set() || other.is_set() => {
            x.items().is_empty() != y.items().is_empty()
        }
        (Kind::List(x), Kind::List(y)) => x.items().len() != y.items().len(),
        (Kind::Object(x), Kind::Object(y)) => !x.entries().is_empty() && y.entries().is_empty() && y.rest().is_none(),
        _ => true,
    }
}

/// [`logic::all`], where an error ends the evaluation.
pub fn all(tests: impl IntoIterator<Item = Eval<bool>>) -> Eval<bool> {
    let answers = tests.into_iter().map(|test| match test {
        Err(Stop::Unknown(why)) => Ok(Err(why)),
        decided => decided.map(Ok),
    });
    itertools::process_results(answers, |answers| logic::all(answers))?.map_err(Stop::Unknown)
}

pub fn any(tests: impl IntoIterator<Item = Eval<bool>>) -> Eval<bool> {
    logic::not(all(tests.into_iter().map(logic::not)))
}

/// Whether the value is null or the empty string.
pub fn is_blank(value: &Value) -> Eval<bool> {
    Ok(value.is_null() || equal(value, &Value::string("", value.span()))?)
}

/// Whether `open`, whatever its symbols turn out to be, differs from `other`.
fn surely_differs(open: &Value, other: &Value) -> bool {
    match (open.kind(), other.kind()) {
        (Kind::Symbol(symbol), _) => idioms::cannot_be(symbol, other),
        (_, Kind::Symbol(_)) => false,
        (Kind::String(_), Kind::String(_)) => other.as_str().is_some_and(|known| {
            let text = Builder::of(open);
            let pieces = || text.split(HOLE);
            let ends_fit = pieces().next().is_some_and(|first| known.starts_with(first))
                && pieces().next_back().is_some_and(|last| known.ends_with(last));
            known.is_empty() && text.runs().any(|(_, run)| run.tag.hole.as_deref().is_none_or(is_present)) || !ends_fit
        }),
        _ => true,
    }
}

fn is_present(hole: &Value) -> bool {
    hole.as_symbol().is_none_or(idioms::is_present)
}
