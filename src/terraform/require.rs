//! Reading a value as the type that an operator or a function needs.

use std::borrow::Cow;

use super::collection::{ListKind, Object, holds_unknown};
use super::stop::{Eval, Stop};
use super::symbol::StandsFor;
use super::text::Builder;
use super::{AttributeStep, Kind, Value, idioms, long_numbers};

/// What one iteration of a loop is given.
pub enum LoopItem {
    Item {
        key: Value,
        value: Value,
    },
    /// Any number of items, or of repeats of the item before.
    Gap(Value),
}

impl Value {
    /// Unknown if this may yet turn out to be what is `wanted`, or else invalid.
    pub(super) fn expected(&self, wanted: &str) -> Stop {
        match (self.kind(), self.why_unknown()) {
            (Kind::Symbol(_) | Kind::String(_), Some(unknown)) => Stop::Unknown(unknown),
            _ => Stop::invalid(format!("expected {wanted}, found {}", self.type_name()), self.span()),
        }
    }

    pub(super) fn require_known(&self) -> Eval<&Self> {
        self.why_unknown().map_or(Ok(self), |unknown| Err(Stop::Unknown(unknown)))
    }

    pub(super) fn require_bool(&self) -> Eval<bool> {
        self.as_bool().ok_or_else(|| self.expected("a bool"))
    }

    pub(super) fn require_number(&self) -> Eval<f64> {
        if self.as_str().is_some_and(long_numbers::is_too_long) {
            return Err(Stop::Unknown(long_numbers::why(self.span())));
        }
        self.as_f64().ok_or_else(|| self.expected("a number"))
    }

    pub(super) fn require_whole(&self) -> Eval<i64> {
        if self.as_str().is_some_and(long_numbers::is_too_long) {
            return Err(Stop::Unknown(long_numbers::why(self.span())));
        }
        self.as_i64().ok_or_else(|| self.expected("a whole number"))
    }

    pub(super) fn require_str(&self) -> Eval<Cow<'_, str>> {
        self.to_str().ok_or_else(|| self.expected("a string"))
    }

    /// Something that can stand in a string, known or not.
    pub(super) fn require_scalar(&self) -> Eval<&Self> {
        match self.kind() {
            Kind::Null | Kind::List(_) | Kind::Object(_) => Err(self.expected("a string")),
            _ => Ok(self),
        }
    }

    pub(super) fn require_text(&self) -> Eval<Builder> {
        self.require_scalar().map(Builder::of)
    }

    /// A string that can name an entry: it may have references inside, but no unknown.
    pub(super) fn require_key(&self) -> Eval<&Self> {
        if holds_unknown(self.require_scalar()?) { Err(self.expected("a string")) } else { Ok(self) }
    }

    pub(super) fn require_object(&self) -> Eval<&Object> {
        match self.kind() {
            Kind::Object(object) => Ok(object),
            _ => Err(self.expected("a map or an object")),
        }
    }

    /// The items of a list or set, gaps included. An unknown list is one gap.
    pub(super) fn require_items(&self) -> Eval<Cow<'_, [Value]>> {
        match self.kind() {
            Kind::List(list) => Ok(list.items().into()),
            Kind::Symbol(symbol) => {
                Ok(match self.as_reference().and_then(|list| Some((list, idioms::length(list)?))) {
                    Some((list, length)) => (0..length)
                        .map(|at| Self::reference(list.then(AttributeStep::Index(at)), self.span()))
                        .collect(),
                    None => vec![Self::gap(&symbol.to_unknown(self.span()), self.span())].into(),
                })
            }
            _ => Err(Stop::invalid(format!("expected a list, found {}", self.type_name()), self.span())),
        }
    }

    /// The items of a list or set whose length is known.
    pub(super) fn require_all_items(&self) -> Eval<Cow<'_, [Value]>> {
        let items = self.require_items()?;
        let gap = match self.kind() {
            Kind::List(list) => list.first_gap().map(|(_, gap)| gap),
            _ => items.first().and_then(Self::as_unknown),
        };
        match gap {
            Some(gap) => Err(Stop::Unknown(gap.with_role(StandsFor::Value))),
            None => Ok(items),
        }
    }

    /// What a loop over a list, set, map or object sees.
    pub(super) fn members(&self) -> Eval<Vec<LoopItem>> {
        if let Kind::Object(object) = self.kind() {
            let items = object.entries().iter().map(|it| LoopItem::Item { key: it.key(), value: it.value.clone() });
            let rest =
                object.rest().and_then(Self::why_unknown).map(|rest| LoopItem::Gap(Self::gap(&rest, self.span())));
            return Ok(items.chain(rest).collect());
        }
        let items = self.require_items()?;
        let gap = items.iter().position(Self::is_gap);
        let is_repeat = |gap: usize| items[gap].role() == Some(StandsFor::Repeat);
        let member = |(at, item): (usize, &Self)| {
            let key = match gap.filter(|&gap| at + usize::from(is_repeat(gap)) >= gap) {
                _ if item.is_gap() => return LoopItem::Gap(item.clone()),
                _ if self.is_set() => item.clone(),
                Some(gap) => items[gap].why_unknown().map_or(item.clone(), |why| Self::unknown(why, item.span())),
                None => Self::number(at as f64, item.span()),
            };
            LoopItem::Item { key, value: item.clone() }
        };
        Ok(items.iter().enumerate().map(member).collect())
    }

    pub(super) fn is_set(&self) -> bool {
        matches!(self.kind(), Kind::List(list) if list.kind() == ListKind::Set)
    }

    /// The one item, if this is only that item an unknown number of times.
    pub(super) fn repeated(&self) -> Option<&Self> {
        match self.kind() {
            Kind::List(list) => list.repeated(),
            _ => None,
        }
    }
}
