//! What the completed spec says of a network that existed before the cluster.

use ipnet::IpNet;

use super::store::StateStore;
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::aws::{ExistingSubnet, ExistingVpc};

/// `None` if the cluster makes its own network.
pub fn as_described(store: &StateStore<'_>, given: &Facts) -> Option<Facts> {
    let vpc = store.spec_at("networkID")?.as_str()?;
    let ranges = |id: &str, written: Vec<Option<&Node>>| -> Vec<IpNet> {
        if given.aws.made_up_ranges.contains(id) {
            return Vec::new();
        }
        written.into_iter().filter_map(|range| range?.as_str()?.parse().ok()).collect()
    };
    let mut said = Facts::default();
    let mut networks = vec![store.spec_at("networkCIDR")];
    networks.extend(store.spec_at("additionalNetworkCIDRs").into_iter().flat_map(Node::items).map(Some));
    said.aws.vpcs.insert(vpc.to_owned(), ExistingVpc { cidrs: ranges(vpc, networks), ..ExistingVpc::default() });
    for subnet in store.spec_at("subnets").into_iter().flat_map(Node::items) {
        let Some(id) = subnet.str_at("id") else { continue };
        let described = ExistingSubnet {
            vpc: Some(vpc.to_owned()),
            zone: subnet.str_at("zone").map(str::to_owned),
            cidrs: ranges(id, vec![subnet.get("cidr"), subnet.get("ipv6CIDR")]),
            ..ExistingSubnet::default()
        };
        said.aws.subnets.insert(id.to_owned(), described);
    }
    Some(said)
}
