//! Each argument of a resource is read, listed as not mattering, or a doubt. AWS's `arguments.toml` gives the format.

use foldhash::HashSet;
use serde::Deserialize;

use super::values::Attributes;
use crate::check::{Doubt, Obstacle};
use crate::terraform::{Origin, Resource, Value};

pub const ACCEPT_UNREAD: &str = "accept this unknown if it lets the connection through";

/// A reader's `arguments.toml`.
#[derive(Deserialize)]
pub struct ArgumentTable {
    everywhere: NameSet,
    pub unread: UnreadTypes,
    resource: Vec<ArgumentRow>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UnreadTypes {
    pub harmless: NameSet,
    pub other_providers: NameSet,
    pub doubted: NameSet,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ArgumentRow {
    types: NameSet,
    blocks: NameSet,
    read: NameSet,
    harmless: NameSet,
    former: NameSet,
    doubted: NameSet,
}

#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct NameSet {
    whole: HashSet<String>,
    starts: Vec<String>,
}

impl From<String> for NameSet {
    fn from(list: String) -> Self {
        let (starts, whole): (Vec<_>, Vec<_>) = list.split_whitespace().partition(|name| name.ends_with('*'));
        let starts = starts.into_iter().map(|start| start.trim_end_matches('*').to_owned()).collect();
        Self { whole: whole.into_iter().map(str::to_owned).collect(), starts }
    }
}

impl NameSet {
    pub fn has(&self, name: &str) -> bool {
        self.whole.contains(name) || self.starts.iter().any(|start| name.starts_with(start))
    }
}

impl ArgumentTable {
    /// `None` for a type that is not read.
    pub fn row(&self, kind: &str) -> Option<&ArgumentRow> {
        self.resource.iter().find(|row| row.types.has(kind))
    }

    /// The doubt over the first argument that is set, and that is neither read nor harmless.
    pub fn unread_argument(&self, row: &ArgumentRow, resource: &Resource) -> Option<Doubt> {
        let (block, name) = self.unread_in(row, &resource.body, resource.origin == Origin::Source)?;
        let reason = format!("`{name}` of {} is not modelled", resource.address);
        Some(Obstacle::unknown(reason, ACCEPT_UNREAD).by(resource.address.as_str()).at(block.line(name)).into())
    }

    /// State and plans also hold what the provider computes, so there only those that are known to matter count.
    fn unread_in<'v>(&self, row: &ArgumentRow, block: &'v Value, is_source: bool) -> Option<(&'v Value, &'v str)> {
        block.entries().iter().find_map(|entry| {
            let (name, value) = (entry.name.as_str(), &entry.value);
            if row.blocks.has(name) {
                return value.items().iter().find_map(|nested| self.unread_in(row, nested, is_source));
            }
            let is_listed = [&row.read, &row.harmless, &self.everywhere, &row.former].iter().any(|it| it.has(name));
            let is_off = value.items().is_empty() || matches!(value.to_str().as_deref(), Some("" | "false" | "0"));
            (!is_listed && !is_off && (is_source || row.doubted.has(name))).then_some((block, name))
        })
    }
}
