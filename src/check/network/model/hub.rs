//! A router between networks that has route tables of its own, such as a transit gateway.

use std::collections::BTreeMap;

use crate::check::{Doubt, Id, Known};
use crate::source::Span;

/// Its tables are among the model's. Their routes lead to its `exits`, and not to gateways.
#[derive(Clone, Debug)]
pub struct Hub {
    pub exits: BTreeMap<Id, HubExit>,
    /// Whether a rule in one network can name a filter in another.
    pub passes_labels: Known<bool>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct HubExit {
    pub leads_to: FarSide,
    /// The table for what comes in this way. With none, that is dropped.
    pub route_table: Known<Option<Id>>,
    /// Set if it may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum FarSide {
    /// Only the zones of these subnets can send to the hub.
    Network {
        id: Id,
        subnets: Vec<Id>,
        carries_ipv6: Known<bool>,
    },
    /// Another hub, which has an exit of the same ID.
    Hub(Id),
    Blackhole,
    Unseen(Doubt),
}

impl Hub {
    /// The exit that leads to a network.
    pub fn exit_to(&self, network: &Id) -> Option<(&Id, &HubExit)> {
        self.exits.iter().find(|(_, exit)| matches!(&exit.leads_to, FarSide::Network { id, .. } if id == network))
    }
}
