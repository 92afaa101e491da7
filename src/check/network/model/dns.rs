//! What gives names their answers.

use std::collections::BTreeMap;

use super::Family;
use crate::check::{Doubt, Host, Id, Known, Obstacle, Publication, Setting};
use crate::facts::names::NameFacts;
use crate::source::Span;

/// Who answers the queries of a network, or of one machine.
#[derive(Clone, Debug)]
pub struct Resolver {
    /// The cloud's own resolver answers. It needs no route, and no filter stops it.
    pub is_on: Setting<bool>,
    pub serves_private_names: Setting<bool>,
    /// False if machines are told to ask other servers.
    pub is_asked: Setting<bool>,
    /// Those other servers, if a query must reach one of them.
    pub other_servers: Vec<Host>,
    pub search_domains: Vec<String>,
}

impl Default for Resolver {
    fn default() -> Self {
        Self {
            is_on: true.into(),
            serves_private_names: true.into(),
            is_asked: true.into(),
            other_servers: Vec::new(),
            search_domains: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Dns {
    pub zones: BTreeMap<Id, Zone>,
    pub records: Vec<Record>,
    /// The records of other types, such as TXT, by zone and name. No wildcard answers for such a name.
    pub other_records: BTreeMap<(Id, String), Id>,
    /// Names that software on the machines publishes once it runs, or why nothing will.
    pub at_run_time: BTreeMap<String, Result<Publication, Obstacle>>,
    pub forwarding: Vec<Forwarding>,
    /// The networks whose queries pass something that is not modelled, such as a DNS firewall.
    pub unread: BTreeMap<Id, Doubt>,
    pub facts: NameFacts,
}

/// A resolver rule, in one of its networks.
#[derive(Clone, Debug)]
pub struct Forwarding {
    pub network: Id,
    /// `None` if it is not known, or is the root.
    pub domain: Option<String>,
    /// It keeps its domain out of a wider rule.
    pub is_exception: bool,
    pub doubt: Doubt,
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub name: Option<String>,
    pub private: bool,
    pub networks: Vec<Id>,
    /// These files create it, so it has no other records.
    pub complete: bool,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub id: Id,
    pub zone: Id,
    pub name: Known<String>,
    /// `None` for a CNAME.
    pub family: Option<Family>,
    pub values: Vec<Host>,
    pub policy: RoutingPolicy,
    pub is_written_at_boot: bool,
    /// Set if the record may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Record {
    pub fn new(id: Id, zone: Id, name: Known<String>, family: Option<Family>, values: Vec<Host>) -> Self {
        let policy = RoutingPolicy::Always;
        Self { id, zone, name, family, values, policy, is_written_at_boot: false, doubt: None, place: None }
    }
}

/// When a zone answers with a record, of several that have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutingPolicy {
    /// For every query, or for a fixed share of them.
    Always,
    /// Depending on a health check, or on where the query comes from.
    Sometimes,
    /// Only if there is no other: it has weight 0, or is a failover's secondary.
    Standby,
}
