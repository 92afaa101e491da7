//! Terraform's plans and state.
//!
//! A [`Snapshot`] is turned into what the evaluator would give for the same resources, so that the checker
//! needs no second reader: `parse` finds the records, `holes` and `aws` tidy each, `view` makes it a value
//! with a place, and `link` turns the IDs in it back into references.

mod aws;
mod configuration;
mod data;
mod holes;
mod link;
mod lookup;
mod parse;
mod public_names;
mod repeats;
#[cfg(test)]
mod tests;
mod versions;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde_json::value::RawValue;

use super::address::{InstanceKey, without_keys};
use super::{Address, Mode};
use crate::source::Base;
pub use configuration::lay_over;
pub(super) use data::Data;
pub(super) use lookup::{find, outputs};
pub use parse::is_snapshot;
pub(super) use view::View;

pub(super) const USE_THE_SOURCE: &str = "check the source, with `goldpath check DIR --plan FILE`";

/// A plan, or a state.
pub struct Snapshot {
    base: Base,
    /// As the user wrote it.
    path: String,
    /// The state; for a plan, the one that it starts from.
    before: Records,
    /// For a plan, what applying it leaves.
    after: Option<Records>,
    variables: BTreeMap<String, Data>,
    outputs: BTreeMap<String, Data>,
    /// What a plan says of the source, by the address of each block.
    blocks: HashMap<String, holes::BlockSummary>,
    region: Option<String>,
    /// Inline rules, routes and members that only repeat a separate resource.
    repeats: OnceLock<repeats::Repeats>,
    only_new: OnceLock<holes::OnlyNew>,
}

/// Which side of a plan to read. A state has only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlanSide {
    Before,
    #[default]
    After,
}

impl Snapshot {
    pub fn is_plan(&self) -> bool {
        self.after.is_some()
    }

    /// Whether it is a plan that starts from applied state.
    pub fn is_later_plan(&self) -> bool {
        self.is_plan() && self.before.managed().next().is_some()
    }

    fn records(&self, stage: PlanSide) -> &Records {
        match &self.after {
            Some(after) if stage == PlanSide::After => after,
            _ => &self.before,
        }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Data> {
        self.variables.get(name)
    }

    /// An instance's attributes exactly as the plan has them.
    pub(super) fn planned(&self, address: &Address) -> Option<&Data> {
        self.records(PlanSide::After).get(address.as_str()).map(StateRecord::cached)
    }

    /// An instance's attributes as someone would have written them.
    pub(super) fn planned_arguments(&self, address: &Address) -> Option<Data> {
        self.records(PlanSide::After).get(address.as_str()).map(|record| self.tidied(record))
    }

    /// The keys of the instances that the plan gives a block. `block` has the keys of its modules.
    pub(super) fn planned_keys(&self, block: &str) -> impl Iterator<Item = &InstanceKey> {
        self.records(PlanSide::After).of_block(block).map(|record| &record.key)
    }

    fn tidied(&self, record: &StateRecord) -> Data {
        let mut data = record.data();
        if let Some(block) = self.block_of(record) {
            block.settle(&mut data, &record.module);
            self.only_new.get_or_init(|| holes::OnlyNew::of(self.records(PlanSide::After))).fill(&mut data);
        }
        self.repeats.get_or_init(|| repeats::Repeats::of(&self.before)).remove(&record.kind, &mut data);
        data.prune();
        aws::tidy(&record.kind, &mut data);
        data
    }

    fn block_of(&self, record: &StateRecord) -> Option<&holes::BlockSummary> {
        self.blocks.get(&without_keys(&record.block()))
    }

    /// Where values from this file are shown, under the name of what they belong to.
    pub(super) fn view(&self, subject: &str) -> View<'_> {
        View::new(self.base, &self.path, subject)
    }
}

/// Only its name, since it holds secrets.
impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

/// One resource instance. Its attributes stay JSON text until they are needed, which keeps a large file small.
struct StateRecord {
    /// Empty, or ending in a dot.
    module: String,
    mode: Mode,
    kind: String,
    name: String,
    key: InstanceKey,
    values: Option<Box<RawValue>>,
    /// Which attributes are sensitive.
    sensitive: Option<Box<RawValue>>,
    /// Which are known only after apply.
    unknown: Option<Box<RawValue>>,
    depends_on: Vec<String>,
    cache: OnceLock<Data>,
}

impl StateRecord {
    fn address(&self, prefix: &str, serial: usize) -> Address {
        Address::new(&[prefix, &self.module].concat(), self.mode, &self.kind, &self.name, &self.key, serial)
    }

    fn block(&self) -> String {
        [&self.module, self.mode.prefix(), &self.kind, ".", &self.name].concat()
    }

    /// Its address, as text.
    fn full_name(&self) -> String {
        format!("{}{}", self.block(), self.key)
    }

    /// Whether the plan creates it, or reads it only during the apply.
    fn is_new(&self) -> bool {
        let marks = self.unknown.as_ref().and_then(|raw| serde_json::from_str::<serde_json::Value>(raw.get()).ok());
        marks.is_some_and(|marks| marks["id"] == true)
    }

    fn data(&self) -> Data {
        let json = |raw: &Option<Box<RawValue>>| raw.as_ref().map(|raw| serde_json::from_str(raw.get())).transpose();
        let (Ok(Some(values)), Ok(sensitive), Ok(unknown)) =
            (json(&self.values), json(&self.sensitive), json(&self.unknown))
        else {
            return Data::Open(data::Absence::Unreadable);
        };
        let mut data = Data::of(values);
        if let Some(marks) = &sensitive {
            data.mark_sensitive(marks);
        }
        data.mark_secret_names(&self.kind);
        if let Some(marks) = &unknown {
            data.mark_unknown(marks);
        }
        data
    }

    fn cached(&self) -> &Data {
        self.cache.get_or_init(|| self.data())
    }
}

#[derive(Default)]
struct Records {
    all: Vec<Arc<StateRecord>>,
    by_address: HashMap<String, usize>,
    by_block: HashMap<String, Vec<usize>>,
    /// Managed resources only.
    by_kind: HashMap<String, Vec<usize>>,
}

impl Records {
    /// Of two records with one address, the first is kept.
    fn push(&mut self, record: Arc<StateRecord>) {
        let (index, block) = (self.all.len(), record.block());
        if *self.by_address.entry(format!("{block}{}", record.key)).or_insert(index) != index {
            return;
        }
        self.by_block.entry(block).or_default().push(index);
        if record.mode == Mode::Managed {
            self.by_kind.entry(record.kind.clone()).or_default().push(index);
        }
        self.all.push(record);
    }

    fn get(&self, address: &str) -> Option<&StateRecord> {
        self.by_address.get(address).map(|&index| &*self.all[index])
    }

    fn managed(&self) -> impl Iterator<Item = &StateRecord> {
        self.all.iter().map(Arc::as_ref).filter(|record| record.mode == Mode::Managed)
    }

    fn of_block(&self, block: &str) -> impl Iterator<Item = &StateRecord> + use<'_> {
        self.by_block.get(block).into_iter().flatten().map(|&index| &*self.all[index])
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &StateRecord> + use<'_> {
        self.by_kind.get(kind).into_iter().flatten().map(|&index| &*self.all[index])
    }
}
