//! What only AWS has, beside the model: its names and attributes, its metadata service, and EKS.

mod attributes;
mod database;
mod efs;
mod eks;
mod eks_nodes;
mod hypervisor;
mod names;
mod settings;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::ops::ControlFlow;
use std::sync::Arc;

use ipnet::IpNet;

use attributes::AddressAttribute;
pub use database::Database;
pub use efs::{FileSystem, MountTarget};
pub use eks::EksCluster;
pub use eks_nodes::EksCompute;
pub use hypervisor::{is_resolver, resolver_address};
pub use names::InterfaceEndpoint;
pub use settings::{Ec2Settings, HostnameType};

use super::missing_facts::{EXISTING_NETWORK, FactsSection, MissingFacts, undescribed};
use crate::check::network::model::{OwnedAddress, Placement, Reserved, holds_no_public_host};
use crate::check::network::trace::{DnsAnswer, Platform, Resolved, Walk};
use crate::check::{Doubt, Host, Id, Obstacle, Trace};
use crate::net::v4;

/// In every subnet, and in both families.
pub const RESERVED: Reserved = Reserved { first: 4, last: 1 };

#[derive(Clone, Debug, Default)]
pub struct AwsParts {
    /// By machine.
    pub settings: HashMap<Id, Ec2Settings>,
    pub subnet_naming: HashMap<Id, HostnameType>,
    pub endpoints: BTreeMap<Id, InterfaceEndpoint>,
    /// The VPCs with an interface endpoint for a service that is not known.
    pub unknown_endpoints: BTreeMap<Id, Doubt>,
    /// The first VPC gets private addresses for the public names of the second's instances, as peers may.
    pub shared_names: BTreeSet<[Id; 2]>,
    pub databases: BTreeMap<Id, Database>,
    pub file_systems: HashMap<Id, FileSystem>,
    pub mount_targets: HashMap<Id, MountTarget>,
    /// The attribute that each recorded name or public address is.
    pub recorded: HashMap<Host, Host>,
    /// Set if a balancer that exists has public addresses that are not recorded.
    pub unrecorded_front: Option<Doubt>,
    /// By each key of [`crate::check::EksClusters::by_alias`].
    pub eks: BTreeMap<Id, Arc<EksCluster>>,
    pub balancers_elastic_ips: HashMap<Id, OwnedAddress>,
    /// What each data source finds here, and what else is only another name for something.
    pub found: BTreeMap<Id, Vec<Id>>,
    /// The region of each bucket and repository, where that is known.
    pub regions: BTreeMap<Id, String>,
    pub missing_facts: MissingFacts,
}

impl AwsParts {
    fn settings_of(&self, placement: Placement<'_>) -> Cow<'_, Ec2Settings> {
        self.settings.get(&placement.interface.id).map(Cow::Borrowed).unwrap_or_default()
    }
}

/// Whether AWS could have handed the address out. The public resolvers that people probe with are not its own.
fn may_be_amazons(ip: IpAddr) -> bool {
    const RESOLVERS: [IpNet; 5] = [v4(8, 8, 8, 24), v4(8, 8, 4, 24), v4(1, 1, 1, 24), v4(1, 0, 0, 24), v4(9, 9, 9, 24)];
    ip.is_ipv4() && !holds_no_public_host(ip.into()) && !RESOLVERS.iter().any(|range| range.contains(&ip))
}

impl Platform for AwsParts {
    fn dial_own<'a>(&'a self, walk: &mut Walk<'a>, origin: Placement<'a>, host: &Host) -> ControlFlow<()> {
        match (host, self.cluster_at(walk.model, host)) {
            (Host::Ip(ip), _) if hypervisor::is_on_link(walk, origin, *ip) => self.on_link(walk, origin, *ip),
            (_, Some(Ok(cluster))) => cluster.dial(walk, origin),
            (_, Some(Err(doubt))) => walk.doubt(&doubt),
            (_, None) if let Some(attribute) = self.recorded.get(host) => walk.dial_host(origin, attribute),
            (Host::Ip(ip), None)
                if let Some(doubt) = &self.unrecorded_front
                    && may_be_amazons(*ip) =>
            {
                // If nothing lets it out, it is blocked whoever has it.
                walk.doubt(doubt);
                return ControlFlow::Continue(());
            }
            (_, None) => return ControlFlow::Continue(()),
        }
        ControlFlow::Break(())
    }

    fn attribute<'a>(
        &'a self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        resource: &str,
        attribute: &str,
        depth: usize,
    ) -> Resolved<DnsAnswer<'a>> {
        let name = attribute.split(['[', '.']).next().unwrap_or_default();
        let Some(found) = self.found.get(resource) else {
            return self.follow_field(walk, origin, AddressAttribute { resource, name }, depth);
        };
        DnsAnswer::merged(
            found.iter().map(|resource| self.follow_field(walk, origin, AddressAttribute { resource, name }, depth)),
        )
    }

    fn own_name<'a>(
        &'a self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        name: &str,
    ) -> Resolved<Option<DnsAnswer<'a>>> {
        self.look_up_own(walk, origin, name)
    }

    fn doubt_over_existing(&self, id: &Id, usual: Obstacle) -> Obstacle {
        let is_asked_for =
            [FactsSection::Gateways, FactsSection::HostedZones].iter().any(|it| self.missing_facts.has(*it, id));
        if is_asked_for { undescribed(usual.reason, id) } else { usual }
    }

    /// Gives the doubts over an existing network their one help.
    fn finish(&self, trace: &mut Trace) {
        if self.missing_facts.is_empty() {
            return;
        }
        for doubt in trace.doubts.iter_mut().filter(|it| it.root == EXISTING_NETWORK && it.headline.is_none()) {
            doubt.headline = Some(self.missing_facts.headline());
            doubt.help = self.missing_facts.help();
        }
    }
}
