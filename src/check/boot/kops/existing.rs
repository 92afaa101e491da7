//! What the completed spec says of a network that existed before the cluster.

use ipnet::IpNet;

use super::store::StateStore;
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::aws::{ExistingSubnet, ExistingVpc};

/// `None` if the cluster makes its own network.
pub fn as_described(store: &StateStore<'_>, given: &Facts) -> Option<Facts> {
    let vpc = store.spec_at("networkID")?.as_str()?;
    let ranges = |id: &str, written: Vec<&Node>| -> Vec<IpNet> {
        if given.aws.made_up_ranges.contains(id) {
            return Vec::new();
        }
        written.into_iter().filter_map(|range| range.as_str()?.parse().ok()).collect()
    };
    let mut said = Facts::default();
    let cidrs = ranges(vpc, store.network_ranges());
    said.aws.vpcs.insert(vpc.to_owned(), ExistingVpc { cidrs, ..ExistingVpc::default() });
    for subnet in store.spec_items("subnets") {
        let Some(id) = subnet.str_at("id") else { continue };
        let described = ExistingSubnet {
            vpc: Some(vpc.to_owned()),
            zone: subnet.str_at("zone").map(str::to_owned),
            cidrs: ranges(id, super::ranges::of_subnet(subnet)),
            ..ExistingSubnet::default()
        };
        said.aws.subnets.insert(id.to_owned(), described);
    }
    Some(said)
}
