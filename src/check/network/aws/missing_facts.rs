//! The one finding for an existing network, with every fact that would describe it.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::check::{Id, Obstacle};
use crate::wording;

/// The root of every doubt that these facts would settle.
pub const EXISTING_NETWORK: &str = "existing network";

/// A key under `aws` in the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum Section {
    Vpcs,
    Subnets,
    Gateways,
    SecurityGroups,
    HostedZones,
}

impl Section {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Vpcs => "VPC",
            Self::Subnets => "subnet",
            Self::Gateways => "gateway",
            Self::SecurityGroups => "security group",
            Self::HostedZones => "zone",
        }
    }
}

/// Each thing's facts as a line of YAML: those that are given already, and usual values for the rest.
#[derive(Clone, Debug, Default)]
pub struct MissingFacts(BTreeMap<Section, BTreeMap<Id, String>>);

impl MissingFacts {
    pub fn add(&mut self, section: Section, id: &Id, fields: String) {
        self.0.entry(section).or_default().insert(id.clone(), fields);
    }

    pub fn has(&self, section: Section, id: &str) -> bool {
        self.0.get(&section).is_some_and(|entries| entries.contains_key(id))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self, section: Section) -> usize {
        self.0.get(&section).map_or(0, BTreeMap::len)
    }

    pub fn headline(&self) -> String {
        let counts = self.0.iter().map(|(section, entries)| wording::count(entries.len(), section.noun()));
        format!("the existing network is not described ({})", counts.format(", "))
    }

    pub fn help(&self) -> String {
        let mut help =
            "paste this into facts.yaml, correct each value, and check with `--facts facts.yaml`:\naws:".to_owned();
        for (section, entries) in &self.0 {
            help += &format!("\n  {section}:");
            help.extend(entries.iter().map(|(id, fields)| format!("\n    {}: {{{fields}}}", scalar(id))));
        }
        help
    }
}

/// The doubt over one existing thing. When the trace ends, the facts that are missing replace its help, if any are.
pub fn undescribed(reason: String, id: &str) -> Obstacle {
    Obstacle::unknown(reason, "name each VPC in one way, by its ID if you can, in the files and in facts.yaml")
        .rooted_in(EXISTING_NETWORK)
        .by(id)
}

/// A text as YAML, quoted unless it is plain.
pub fn scalar(text: &str) -> String {
    let is_plain =
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
