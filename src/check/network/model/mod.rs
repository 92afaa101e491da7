//! A cloud's network as plain data. A reader fills it from Terraform, and `trace` is a pure function of it.
//!
//! Every map that is walked is ordered by ID, so the order of resources in the files cannot change a verdict.

mod address;
mod balancer;
mod dns;
mod effects;
mod filter;
mod hub;
mod index;
mod interface;
mod memo;
mod phrases;
mod picture;
mod placement;
mod route;
mod service;
mod subnet;
mod zones;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;

use ipnet::IpNet;

pub use address::*;
pub use balancer::*;
pub use dns::*;
pub use filter::*;
pub use hub::*;
pub use interface::*;
pub use memo::{EdgeQuestion, TargetQuestion};
pub use phrases::Phrases;
pub use placement::Placement;
pub use route::*;
pub use service::*;
pub use subnet::*;
pub use zones::*;

pub use crate::check::Id;
use crate::check::{Doubt, Host, Obstacle};
use index::ModelIndex;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub phrases: &'static Phrases,
    pub networks: BTreeMap<Id, PrivateNetwork>,
    pub subnets: BTreeMap<Id, Subnet>,
    pub route_tables: BTreeMap<Id, RouteTable>,
    pub gateways: BTreeMap<Id, Gateway>,
    /// The network, if any, of each internet gateway that the files create.
    pub attachments: BTreeMap<Id, Option<Id>>,
    pub filters: BTreeMap<Id, Filter>,
    /// Rules whose filter is unknown. Each may be on any interface.
    pub stray_rules: Vec<Rule>,
    /// A machine's first interface has the machine's own ID.
    pub interfaces: BTreeMap<Id, Interface>,
    pub balancers: BTreeMap<Id, Balancer>,
    pub target_groups: BTreeMap<Id, TargetGroup>,
    pub services: BTreeMap<Id, ManagedService>,
    pub dns: Dns,
    /// Whose address each attribute or public literal is.
    pub owners: HashMap<Host, OwnedAddress>,
    /// The literal ranges at which the cloud's own services answer.
    pub service_ranges: Vec<IpNet>,
    /// Hosts that are in the subnets but not in the files, and that by the facts take any connection.
    pub other_addresses: Vec<IpAddr>,
    /// Set if something in the files has an address or a subnet that is not known, so that any literal may be its.
    pub unplaced: Option<Doubt>,
    /// Resources that something unseen may add to, such as a module that is not downloaded.
    /// What they lack is in doubt rather than missing.
    pub incomplete: BTreeMap<Id, Doubt>,
    /// Resources on which something acts that is not modelled. Whatever passes them is in doubt.
    pub unread: BTreeMap<Id, Doubt>,
    /// Resources that the cloud would refuse to make, or that would never work. Whatever passes them is blocked.
    pub refused: BTreeMap<Id, Obstacle>,
    /// Built by the first look-up, so whoever changes the model after that clears it.
    pub index: OnceCell<ModelIndex>,
}

impl Model {
    pub fn subnets_of<'a>(&'a self, balancer: &'a Balancer) -> impl Iterator<Item = &'a Subnet> {
        balancer.subnets.iter().filter_map(|id| self.subnets.get(id))
    }

    pub fn is_cloud_service(&self, address: &NetworkAddress) -> bool {
        match &address.extent {
            Extent::Internet { service, .. } => service.is_some(),
            Extent::Within(Range::Net(net)) => self.service_ranges.iter().any(|range| range.contains(net)),
            _ => false,
        }
    }
}
