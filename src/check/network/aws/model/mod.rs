//! An AWS network as plain data. `read` builds one from Terraform; `trace` is a pure function of it.
//!
//! Every map is ordered by ID, so the order of resources in the files cannot change a verdict.

mod balancer;
mod dns;
mod machine;
mod rules;
mod vpc;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

pub use balancer::*;
pub use dns::*;
pub use machine::*;
pub use rules::*;
pub use vpc::*;

use super::index::Index;
use super::missing_facts::MissingFacts;
use crate::check::Doubt;
pub use crate::check::{Id, Publication};

#[derive(Clone, Debug, Default)]
pub struct AwsNetwork {
    pub vpcs: BTreeMap<Id, Vpc>,
    pub subnets: BTreeMap<Id, Subnet>,
    pub route_tables: BTreeMap<Id, RouteTable>,
    pub gateways: BTreeMap<Id, Gateway>,
    /// The VPC, if any, of each internet gateway that the files create.
    pub attachments: BTreeMap<Id, Option<Id>>,
    pub security_groups: BTreeMap<Id, SecurityGroup>,
    /// Rules whose group is unknown. Each may be in any group.
    pub stray_rules: Vec<Rule>,
    pub acls: BTreeMap<Id, Acl>,
    pub machines: BTreeMap<Id, Machine>,
    pub balancers: BTreeMap<Id, Balancer>,
    pub target_groups: BTreeMap<Id, TargetGroup>,
    pub endpoints: BTreeMap<Id, InterfaceEndpoint>,
    pub databases: BTreeMap<Id, Database>,
    /// By each key of [`crate::check::EksClusters::by_alias`].
    pub eks: BTreeMap<Id, Arc<EksCluster>>,
    pub dns: Dns,
    /// What each data source finds here, and what else is only another name for something.
    pub found: BTreeMap<Id, Vec<Id>>,
    /// The region of each bucket and repository, where that is known.
    pub regions: BTreeMap<Id, String>,
    /// Hosts that are in the subnets but not in the files, and that by the facts take any connection.
    pub other_addresses: Vec<IpAddr>,
    /// Set if something in the files has an address or a subnet that is not known, so that any literal may be its.
    pub unplaced: Option<Doubt>,
    /// Resources that something unseen may add to, such as a module that is not downloaded.
    /// What they lack is in doubt rather than missing.
    pub incomplete: BTreeMap<Id, Doubt>,
    /// Resources on which something acts that is not modelled. Whatever passes them is in doubt.
    pub unread: BTreeMap<Id, Doubt>,
    pub missing_facts: MissingFacts,
    /// Built by the first trace, so whoever changes the network after that clears it.
    pub index: OnceLock<Index>,
}
