//! Labels and their selectors, where some labels may not be known.

use std::collections::BTreeMap;

use crate::document::Node;
use crate::logic::{Truth, Undecided, all};

#[derive(Clone, Debug, Default)]
pub struct Labels<'a> {
    pub known: BTreeMap<&'a str, &'a str>,
    /// The object is not in the manifests, and may have more.
    pub is_partial: bool,
}

impl<'a> Labels<'a> {
    pub fn of(map: Option<&'a Node>) -> Self {
        let entries = map.into_iter().flat_map(Node::entries);
        Self {
            known: entries.map(|entry| (entry.key.as_str(), entry.node.as_str().unwrap_or_default())).collect(),
            is_partial: false,
        }
    }

    fn test(&self, key: &str, holds: impl Fn(Option<&str>) -> bool) -> Truth {
        match self.known.get(key) {
            None if self.is_partial => Err(Undecided),
            value => Ok(holds(value.copied())),
        }
    }

    /// A plain map, as in a Service.
    pub fn include(&self, wanted: &Node) -> Truth {
        all(wanted
            .entries()
            .iter()
            .map(|entry| self.test(&entry.key, |value| value == Some(entry.node.as_str().unwrap_or_default()))))
    }

    /// `matchLabels` and `matchExpressions`. An empty selector selects everything.
    pub fn selected_by(&self, selector: &Node) -> Truth {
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
        all(labels.into_iter().chain(selector.items_at("matchExpressions").iter().map(expression)))
    }
}
