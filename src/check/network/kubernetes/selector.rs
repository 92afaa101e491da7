//! Labels and their selectors, where some labels may not be known.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::document::Node;
use crate::logic::{Truth, Undecided, all};

#[derive(Clone, Debug, Default)]
pub struct Labels<'a> {
    pub known: BTreeMap<&'a str, &'a str>,
    /// The object is not in the manifests, and may have more.
    pub is_partial: bool,
}

/// Pods by namespace and label, so that a selector is tried only on those that it may select.
#[derive(Default)]
pub struct LabelIndex<'a> {
    namespaces: HashMap<&'a str, Vec<usize>>,
    labels: HashMap<[&'a str; 3], Vec<usize>>,
}

impl<'a> LabelIndex<'a> {
    pub fn add(&mut self, namespace: &'a str, labels: &Labels<'a>, pod: usize) {
        self.namespaces.entry(namespace).or_default().push(pod);
        for (key, value) in &labels.known {
            self.labels.entry([namespace, key, value]).or_default().push(pod);
        }
    }

    fn with(&self, namespace: &'a str, key: &'a str, value: &'a Node) -> &[usize] {
        self.labels.get(&[namespace, key, value.as_str().unwrap_or_default()]).map_or(&[], Vec::as_slice)
    }

    /// The pods that have the rarest label of a plain map.
    pub fn including(&self, namespace: &'a str, wanted: Option<&'a Node>) -> &[usize] {
        let lists = wanted.into_iter().flat_map(Node::entries).map(|it| self.with(namespace, &it.key, &it.node));
        lists.min_by_key(|pods| pods.len()).unwrap_or(self.namespaces.get(namespace).map_or(&[], Vec::as_slice))
    }

    /// The pods that meet the narrowest of a selector's labels and `In` expressions.
    pub fn selectable(&self, namespace: &'a str, selector: Option<&'a Node>) -> Vec<usize> {
        let expressions = selector.into_iter().flat_map(|selector| selector.items_at("matchExpressions"));
        let listed = expressions.filter(|it| it.str_at("operator") == Some("In")).map(|expression| {
            let key = expression.str_at("key").unwrap_or_default();
            expression.items_at("values").iter().map(|value| self.with(namespace, key, value)).collect()
        });
        let labelled = vec![self.including(namespace, selector.and_then(|selector| selector.get("matchLabels")))];
        let narrowest = listed.chain([labelled]).min_by_key(|lists| lists.iter().map(|pods| pods.len()).sum::<usize>());
        narrowest.unwrap_or_default().concat().into_iter().unique().collect()
    }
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
