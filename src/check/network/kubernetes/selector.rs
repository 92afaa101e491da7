//! Labels and their selectors, where some labels may not be known.

use std::collections::BTreeMap;

use crate::document::Node;

/// Ordered so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Maybe,
    Yes,
}

impl Match {
    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().min().unwrap_or(Self::Yes)
    }

    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().max().unwrap_or(Self::No)
    }
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Labels<'a> {
    pub known: BTreeMap<&'a str, &'a str>,
    /// The object is not in the manifests, and may have more.
    pub is_open: bool,
}

impl<'a> Labels<'a> {
    pub fn of(map: Option<&'a Node>) -> Self {
        let entries = map.into_iter().flat_map(Node::entries);
        Self {
            known: entries.map(|entry| (entry.key.as_str(), entry.node.as_str().unwrap_or_default())).collect(),
            is_open: false,
        }
    }

    fn test(&self, key: &str, holds: impl Fn(Option<&str>) -> bool) -> Match {
        match self.known.get(key) {
            None if self.is_open => Match::Maybe,
            value => holds(value.copied()).into(),
        }
    }

    /// A plain map, as in a Service.
    pub fn include(&self, wanted: &Node) -> Match {
        Match::all(
            wanted
                .entries()
                .iter()
                .map(|entry| self.test(&entry.key, |value| value == Some(entry.node.as_str().unwrap_or_default()))),
        )
    }

    /// `matchLabels` and `matchExpressions`. An empty selector selects everything.
    pub fn selected_by(&self, selector: &Node) -> Match {
        let expression = |expression: &Node| {
            let is_listed = |value: Option<&str>| {
                value.is_some() && expression.items_at("values").iter().any(|listed| listed.as_str() == value)
            };
            self.test(expression.str_at("key").unwrap_or_default(), |value| match expression.str_at("operator") {
                Some("In") => is_listed(value),
                Some("NotIn") => !is_listed(value),
                Some("Exists") => value.is_some(),
                Some("DoesNotExist") => value.is_none(),
                _ => false,
            })
        };
        let labels = selector.get("matchLabels").map(|wanted| self.include(wanted));
        Match::all(labels.into_iter().chain(selector.items_at("matchExpressions").iter().map(expression)))
    }
}
