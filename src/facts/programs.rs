//! What the user says of the programs, units and scripts that the checker does not know.

use std::collections::BTreeMap;

use serde::Deserialize;

/// By the name that a finding or a machine's note gives: a program, a unit, an image, or a script's path or URL.
pub type ProgramFacts = BTreeMap<String, ProgramFact>;

/// One that is left blank says nothing.
#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProgramFact {
    /// It touches no network.
    pub inert: bool,
    /// All that it connects to: URLs, or `HOST:PORT`. A host may be an attribute, such as `aws_lb.api.dns_name`.
    pub dials: Vec<String>,
    /// Where it joins the machine to a cluster.
    pub joins: Vec<String>,
}

impl ProgramFact {
    pub fn is_blank(&self) -> bool {
        !self.inert && self.dials.is_empty() && self.joins.is_empty()
    }
}
