//! What gives names their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use super::Membership;
use crate::check::network::aws::address::Family;
use crate::check::network::aws::services::AwsService;
use crate::check::{Doubt, Host, Id, Known, Obstacle, Publication};
use crate::facts::names::NameFacts;
use crate::source::Span;

/// A VPC endpoint of type `Interface` that takes over its service's usual name.
#[derive(Clone, Debug)]
pub struct InterfaceEndpoint {
    pub vpc: Id,
    pub service: AwsService,
    pub private_dns: Known<bool>,
    pub families: Vec<Family>,
    pub subnets: Vec<Id>,
    /// Those that the files pin.
    pub addresses: Vec<IpAddr>,
    pub membership: Membership,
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
    /// The VPCs whose queries pass something that is not modelled, such as a DNS firewall.
    pub unread: BTreeMap<Id, Doubt>,
    /// The VPCs with an interface endpoint for a service that is not known.
    pub unknown_endpoints: BTreeMap<Id, Doubt>,
    /// The first VPC gets private addresses for the public names of the second's instances, as peers may.
    pub shared_names: BTreeSet<[Id; 2]>,
    pub facts: NameFacts,
}

/// A resolver rule, in one of its VPCs.
#[derive(Clone, Debug)]
pub struct Forwarding {
    pub vpc: Id,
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
    pub vpcs: Vec<Id>,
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

/// When Route 53 answers with a record, of several that have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutingPolicy {
    /// For every query, or for a fixed share of them.
    Always,
    /// Depending on a health check, or on where the query comes from.
    Sometimes,
    /// Only if there is no other: it has weight 0, or is a failover's secondary.
    Standby,
}
