//! GKE: each cluster's control plane, and its pools of nodes as machines.

use std::collections::BTreeSet;

use super::Google;
use super::firewalls::Identity;
use super::links::{SelfLink, is_same, project_of};
use super::networks::SUBNET;
use crate::check::network::model::{Family, Interface, InterfaceAdvice, Placement, Subnet};
use crate::check::network::reading::parts::{ipv4_range, may_be_absent};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header};
use crate::check::network::trace::{DnsAnswer, Recipient, Walk};
use crate::check::{FlowSource, Id, Machine, Setting};
use crate::logic;
use crate::terraform::{Resource, Value};

const CLUSTER: &[&str] = &["google_container_cluster"];

pub struct ControlPlane {
    id: Id,
    nodes: BTreeSet<Id>,
}

impl ControlPlane {
    /// Where the cluster's own nodes find it. Authorised networks never shut those out.
    pub fn endpoint_for<'a>(&self, walk: &mut Walk<'a>, node: Placement<'a>, attribute: &str) -> Option<DnsAnswer<'a>> {
        if attribute != "endpoint" || !self.nodes.contains(&node.interface.id) {
            return None;
        }
        if walk.known_or_doubt(node.public_ipv4()).flatten().is_some() {
            return Some(walk.on_internet(&format!("the public endpoint of {}", self.id), None, Some(&[Family::Ipv4])));
        }
        Some(DnsAnswer::of(Family::Ipv4, Recipient::Service(walk.model.services.get(&self.id)?)))
    }
}

/// Nodes that are set up alike.
struct NodePool<'a> {
    id: Id,
    resource: &'a Resource,
    /// The block that holds `node_config` and `network_config`.
    block: &'a Value,
}

impl<'a> Google<'a> {
    pub(super) fn read_clusters(&mut self) {
        for cluster in self.resources.all(CLUSTER) {
            let (id, region) = (id_of(cluster), self.region_of(cluster));
            let subnet = self.subnet(&cluster.body, cluster, &region);
            self.add_private_endpoint(cluster, &subnet, region);
            let mut nodes = BTreeSet::new();
            for pool in self.pools(cluster) {
                nodes.insert(pool.id.clone());
                self.add_pool(cluster, &subnet, pool);
            }
            self.control_planes.insert(id.clone(), ControlPlane { id, nodes });
        }
    }

    /// The cluster itself stands for its first pool. That boots even if `remove_default_node_pool` then removes it.
    fn pools(&self, cluster: &'a Resource) -> Vec<NodePool<'a>> {
        let mut pools = Vec::new();
        for (at, block) in cluster.items_of("node_pool").iter().enumerate() {
            let id = if at == 0 { id_of(cluster) } else { format!("{}.node_pool[{at}]", cluster.address).into() };
            pools.push(NodePool { id, resource: cluster, block });
        }
        if pools.is_empty() {
            pools.push(NodePool { id: id_of(cluster), resource: cluster, block: &cluster.body });
        }
        for resource in self.resources.all(&["google_container_node_pool"]) {
            if resource.get("cluster").is_some_and(|named| self.names(named, resource, cluster) == Ok(true)) {
                pools.push(NodePool { id: id_of(resource), resource, block: &resource.body });
            }
        }
        pools
    }

    /// It is in `master_ipv4_cidr_block`, or else in a subnet of the network.
    fn add_private_endpoint(&mut self, cluster: &Resource, subnet_of_nodes: &Id, region: String) {
        let config = cluster.items_of("private_cluster_config").first();
        let named = config
            .and_then(|config| self.find(SUBNET, config.first(&["private_endpoint_subnetwork"])?, cluster).ok()?);
        let mut subnet = named.map_or(subnet_of_nodes.clone(), id_of);
        if let Some(config) = config.filter(|config| config.first(&["master_ipv4_cidr_block"]).is_some()) {
            let network = self.model.subnets[subnet_of_nodes].network.clone();
            let mut own =
                Subnet::new(format!("the control plane of {}", cluster.address).into(), network.clone(), Ok(network));
            own.ipv4 = ipv4_range(config, "master_ipv4_cidr_block");
            own.place = header(cluster);
            subnet = self.add_subnet(own, region);
            self.model.pick_address(&subnet, cluster);
        }
        self.add_service(cluster, subnet);
    }

    fn add_pool(
        &mut self,
        cluster: &'a Resource,
        subnet_of_cluster: &Id,
        NodePool { id, resource, block }: NodePool<'a>,
    ) {
        let network_config = block.items_of("network_config").first();
        let subnet = match network_config.filter(|config| config.first(&["subnetwork"]).is_some()) {
            Some(config) => self.subnet(config, cluster, &self.region_of(cluster)),
            None => subnet_of_cluster.clone(),
        };
        let is_private = is_private(cluster, network_config);
        self.model.pick_address(&subnet, resource);
        // GKE turns Private Google Access on for private nodes, but cannot in another project's network.
        if is_private.value == Ok(true) && !self.is_in_shared_vpc(cluster) {
            self.model.subnets.entry(subnet.clone()).and_modify(|subnet| subnet.reaches_services = Ok(true));
        }

        let mut config = block.items_of("node_config").first();
        if config.is_none() && resource.address == cluster.address {
            config = cluster.items_of("node_config").first();
        }
        let mut tags = config.map(|config| config.items_of("tags")).unwrap_or_default();
        if cluster.body.flag_or("enable_autopilot", false).value == Ok(true) {
            let blocks = cluster.items_of("node_pool_auto_config").iter().flat_map(|it| it.items_of("network_tags"));
            tags = blocks.map(|it| it.items_of("tags")).next().unwrap_or_default();
        }
        self.identities.push(Identity {
            interface: id.clone(),
            network: self.model.subnets[&subnet].network.clone(),
            tags,
            account: config.and_then(|config| config.first(&["service_account"])),
            has_external_ipv6: false,
            is_gke_node: true,
        });

        let mut interface = Interface::new(id.clone(), id.clone());
        interface.subnets = vec![subnet];
        interface.wants_public_ipv4 =
            Setting { value: logic::not(is_private.value).map(Some), place: is_private.place };
        interface.advice = InterfaceAdvice {
            give_public_address: Some("set `private_ip_google_access = true` on the subnet"),
            way_out: None,
        };
        interface.template = Some(id_of(cluster));
        interface.max_count = 2;
        interface.doubt = may_be_absent(resource, block);
        interface.place = header(resource);
        self.model.interfaces.insert(id.clone(), interface);

        let mut machine = Machine::new(FlowSource::named(&id), Some(resource));
        machine.cluster = Some(cluster);
        machine.max_count = 2;
        self.machines.push(machine);
    }

    fn is_in_shared_vpc(&self, cluster: &Resource) -> bool {
        let Some(value) = cluster.body.first(&["subnetwork"]) else { return false };
        let project = match (self.find(SUBNET, value, cluster), SelfLink::parse(value).project) {
            (Ok(Some(subnet)), _) => project_of(subnet),
            (_, Some(project)) => project,
            _ => return false,
        };
        is_same(&project, &project_of(cluster)) != Ok(true)
    }
}

/// Whether a pool's nodes go without external addresses. Its own setting comes before the cluster's.
fn is_private(cluster: &Resource, network_config: Option<&Value>) -> Setting<bool> {
    let mut blocks = network_config.into_iter().chain(cluster.items_of("private_cluster_config"));
    match blocks.find(|block| block.get("enable_private_nodes").is_some()) {
        Some(block) => match may_be_absent(cluster, block) {
            Some(doubt) if cluster.may_exist.is_none() => Setting { value: Err(doubt), place: None },
            _ => block.flag_or("enable_private_nodes", false),
        },
        None => false.into(),
    }
}
