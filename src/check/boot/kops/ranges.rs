//! What the cluster's own spec rules out about a baked address, on any cloud.

use std::net::IpAddr;

use ipnet::IpNet;

use super::store::StateStore;
use crate::check::{Cause, Obstacle};
use crate::document::Node;
use crate::net::{Family, is_private};
use crate::wording;

/// Why no node can reach `ip`, if the spec's ranges are enough to tell.
pub fn rule_out(ip: IpAddr, store: &StateStore<'_>) -> Option<Obstacle> {
    let mut written = store.network_ranges();
    written.extend(store.spec_items("subnets").iter().flat_map(of_subnet));
    let pods = store.spec_at("nonMasqueradeCIDR")?;
    let is_ipv6 = |range: &Node| range.as_str().is_some_and(|range| range.contains(':'));
    let (family, help) = (Family::of(ip), "bake only addresses that the load balancer has in the cluster's network");
    let has_family = match family {
        Family::Ipv4 => !is_ipv6(pods),
        Family::Ipv6 => is_ipv6(pods) || written.iter().any(|range| is_ipv6(range)),
    };
    if !has_family {
        let obstacle =
            Obstacle::new(Cause::AddressFamily, format!("the cluster's nodes have no {family} address"), help);
        return Some(obstacle.at(pods.span.clone()).about_address(format!("an {family} address")));
    }
    // A public address may be a balancer's outside, and a network that exists already may be routed anywhere.
    let ranges: Vec<IpNet> = written.iter().filter_map(|range| range.as_str()?.parse().ok()).collect();
    let is_outside = ip.is_ipv4() && is_private(ip) && !ranges.iter().any(|range| range.contains(&ip));
    if !is_outside || store.spec_at("networkID").is_some() {
        return None;
    }
    let first = written.first()?;
    let reason = format!("the cluster's network has only {}", wording::list(&ranges, 4));
    let obstacle = Obstacle::new(Cause::NoRoute, reason, help).at(first.span.clone());
    Some(obstacle.about_address("outside the cluster's ranges"))
}

pub fn of_subnet(subnet: &Node) -> Vec<&Node> {
    ["cidr", "ipv6CIDR"].iter().filter_map(|key| subnet.get(key)).collect()
}
