//! A field of a spec, and where it was written.

use crate::document::edit::EditPath;
use crate::document::{Node, NodeValue};
use crate::generate::input::{EditedDocument, InputEdit};
use crate::generate::kops::{Cluster, ClusterSubnet, Group};
use crate::source::Span;

pub struct SpecField {
    /// `None` for a field of the Cluster.
    group: Option<String>,
    /// From the document's `spec`. A list's item goes by its name, if it has one.
    steps: Vec<String>,
    /// If the field is not there, the place of the nearest one that would hold it.
    span: Span,
}

impl SpecField {
    pub fn of_cluster(cluster: &Cluster, path: &str) -> Self {
        Self { group: None, steps: steps_of(path), span: cluster.spec.span(path) }
    }

    pub fn of_group(group: &Group, path: &str) -> Self {
        Self { group: Some(group.name.clone()), steps: steps_of(path), span: group.spec.span(path) }
    }

    pub fn of_subnet(cluster: &Cluster, subnet: &ClusterSubnet, key: &str) -> Self {
        let written = cluster.spec.items("subnets").find(|item| item.text("name") == Some(&subnet.name));
        let span = written.filter(|item| item.written().get(key).is_some()).map(|item| item.span(key));
        let steps = ["subnets", &subnet.name, key].map(str::to_owned).into();
        Self { group: None, steps, span: span.unwrap_or_else(|| subnet.span.clone()) }
    }

    pub fn name_of(group: &Group) -> Self {
        Self { group: Some(group.name.clone()), steps: Vec::new(), span: group.span.clone() }
    }

    pub fn name_of_cluster(cluster: &Cluster) -> Self {
        Self { group: None, steps: Vec::new(), span: cluster.span.clone() }
    }

    /// The fields of the Cluster and of these groups in which `word` is written.
    pub fn mentioning(word: &str, cluster: &Cluster, groups: &[&Group]) -> Vec<Self> {
        let mut found = Vec::new();
        for group in groups {
            find_word(word, group.spec.written(), Some(&group.name), &mut Vec::new(), &mut found);
        }
        find_word(word, cluster.spec.written(), None, &mut Vec::new(), &mut found);
        found
    }

    /// As the spec spells it, as far as the first list.
    pub fn name(&self) -> String {
        let keys = self.steps.iter().map(String::as_str).take_while(|step| step.parse::<usize>().is_err());
        keys.collect::<EditPath>().to_string()
    }

    /// Where it was written, or the edit that removed it.
    pub fn place(&self, edits: &[InputEdit]) -> Span {
        let removal = edits.iter().rfind(|edit| self.is_reached_by(edit)).filter(|edit| edit.value.is_none());
        removal.map_or(&self.span, |edit| &edit.place).clone()
    }

    /// Whether the edit is of this field, of one that holds it or of one inside it.
    fn is_reached_by(&self, edit: &InputEdit) -> bool {
        let is_same_document = match &edit.target {
            EditedDocument::Document(name) => self.group.as_ref() == Some(name),
            EditedDocument::Main | EditedDocument::File(_) => self.group.is_none(),
        };
        let Some(("spec", steps)) = edit.path.steps().split_first().map(|(first, rest)| (first.as_str(), rest)) else {
            return false;
        };
        is_same_document && !self.steps.is_empty() && steps.iter().zip(&self.steps).all(|(theirs, ours)| theirs == ours)
    }
}

fn steps_of(path: &str) -> Vec<String> {
    path.split('.').map(str::to_owned).collect()
}

fn find_word(word: &str, node: &Node, group: Option<&String>, steps: &mut Vec<String>, found: &mut Vec<SpecField>) {
    let children: Vec<(String, &Node)> = match &node.value {
        NodeValue::Scalar(scalar) => {
            if has_word(&scalar.text, word) {
                found.push(SpecField { group: group.cloned(), steps: steps.clone(), span: node.span.narrow(word) });
            }
            return;
        }
        NodeValue::List(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        NodeValue::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), &entry.node)).collect(),
    };
    for (step, child) in children {
        steps.push(step);
        find_word(word, child, group, steps, found);
        steps.pop();
    }
}

/// Whether a host or an ID stands in `text` as a whole, and not as a part of a longer one.
fn has_word(text: &str, word: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || c == '.' || c == '-';
    let is_whole =
        |(at, _): (usize, &str)| !text[..at].ends_with(continues) && !text[at + word.len()..].starts_with(continues);
    !word.is_empty() && text.match_indices(word).any(is_whole)
}
