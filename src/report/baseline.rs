//! The other output that a new one is shown against.

use crate::diff::{self, Comparison, Rules, relatives};
use crate::tree::Tree;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Baseline {
    pub name: String,
    pub relation: Relation,
    /// Its cluster's name, if that was read as the new output's.
    pub cluster: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    RenamedFrom,
    /// The most similar of the outputs beside it.
    Sibling,
}

impl Baseline {
    pub fn new(name: &str, relation: Relation) -> Self {
        Self { name: name.to_owned(), relation, cluster: None }
    }

    /// `own` is the baseline's output. A different cluster name would change nearly every line, so that is
    /// noted once and taken out.
    pub fn compare(&mut self, own: &Tree, new: &Tree, rules: &Rules) -> Comparison {
        let renamed;
        (renamed, self.cluster) = relatives::with_cluster_of(new, own).unzip();
        diff::compare(renamed.as_ref().unwrap_or(own), new, rules)
    }

    /// `is_same` says that no change is left to show.
    pub(super) fn describe(&self, is_same: bool) -> String {
        let name = &self.name;
        let said = match (self.relation, is_same) {
            (Relation::RenamedFrom, true) => format!("renamed from {name}, and the same"),
            (Relation::RenamedFrom, false) => format!("renamed from {name}"),
            (Relation::Sibling, true) => format!("the folder is new, and the same as {name}"),
            (Relation::Sibling, false) => format!("the folder is new, and is shown against {name}"),
        };
        match &self.cluster {
            Some(cluster) => format!("{said}, apart from that one's cluster being called {cluster}"),
            None => said,
        }
    }
}
