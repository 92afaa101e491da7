//! Address ranges that the spec leaves open: the VPC's, the pods', the services' and each subnet's.

use ipnet::{IpAdd, IpNet, Ipv4Net};

use crate::facts::cloud::RegionFacts;
use crate::generate::kops::fields::{Fields, FieldsPart};
use crate::generate::kops::model::is_ipv6_only;
use crate::generate::kops::problems::Problems;
use crate::net::overlap;

const DEFAULT_NETWORK: &str = "172.20.0.0/16";
/// kOps cuts a range into eight blocks at most.
const MAX_BLOCKS: usize = 8;

pub fn fill(spec: &mut Fields, cloud: &RegionFacts, problems: &mut Problems) {
    look_up_existing_subnets(spec, cloud);
    if !spec.has("networkCIDR") {
        let existing = spec.text("networkID").and_then(|id| cloud.vpc_cidr(id).or_else(|| range_around_subnets(spec)));
        let network = existing.map_or_else(|| DEFAULT_NETWORK.to_owned(), |cidr| cidr.to_string());
        if spec.has("networking.amazonvpc") && !is_ipv6_only(spec) {
            spec.set("nonMasqueradeCIDR", network.as_str());
        }
        spec.set("networkCIDR", network);
    }
    spec.fill("nonMasqueradeCIDR", "100.64.0.0/10");
    if let Some(upper_half) = spec.view("nonMasqueradeCIDR").ok().and_then(|range| split(range, 2).pop()) {
        spec.fill("podCIDR", upper_half.to_string());
    }
    spec.fill("serviceClusterIPRange", if is_ipv6_only(spec) { "fd00:5e4f:ce::/108" } else { "100.64.0.0/13" });
    if spec.items("subnets").any(|subnet| needs_cidr(&subnet)) {
        allot_subnets(spec, problems);
    }
}

/// A private subnet with an IPv6 range and no IPv4 one is IPv6-only by choice.
fn needs_cidr(subnet: &FieldsPart) -> bool {
    let ipv6_only = subnet.has("ipv6CIDR") && subnet.text("type") == Some("Private");
    !subnet.has("cidr") && !ipv6_only
}

fn look_up_existing_subnets(spec: &mut Fields, cloud: &RegionFacts) {
    if !spec.items("subnets").any(|subnet| needs_cidr(&subnet) || !subnet.has("zone")) {
        return;
    }
    for index in 0..spec.items("subnets").count() {
        let Some(existing) = spec.text(&format!("subnets.{index}.id")).and_then(|id| cloud.subnet(id)) else {
            continue;
        };
        if let Some(zone) = existing.zone {
            spec.fill(&format!("subnets.{index}.zone"), zone);
        }
        if let Some(cidr) = existing.cidr {
            spec.fill(&format!("subnets.{index}.cidr"), cidr.to_string());
        }
    }
}

/// A stand-in for an existing VPC's range: the /16, or the least above it, that holds every subnet.
fn range_around_subnets(spec: &Fields) -> Option<Ipv4Net> {
    let cidrs: Vec<Ipv4Net> = spec.items("subnets").filter_map(|subnet| subnet.view("cidr").ok()).collect();
    std::iter::successors(cidrs.first().copied(), Ipv4Net::supernet)
        .find(|range| range.prefix_len() <= 16 && cidrs.iter().all(|cidr| range.contains(cidr)))
}

/// Gives each subnet one equal block of the network, in order of zone. The utility subnets share the first block.
fn allot_subnets(spec: &mut Fields, problems: &mut Problems) {
    let Ok(network) = spec.view::<Ipv4Net>("networkCIDR") else { return };
    let cidr_of = |subnet: &FieldsPart| subnet.text("cidr")?.parse::<Ipv4Net>().ok();
    let mut subnets: Vec<_> = spec.items("subnets").enumerate().collect();
    subnets.retain(|(_, subnet)| cidr_of(subnet).is_none_or(|cidr| network.contains(&cidr.addr())));
    subnets.sort_by(|(_, a), (_, b)| a.text("zone").cmp(&b.text("zone")));
    let taken: Vec<_> = subnets.iter().filter_map(|(_, subnet)| cidr_of(subnet)).collect();
    let (utility, main): (Vec<_>, Vec<_>) =
        subnets.iter().partition(|(_, subnet)| subnet.text("type") == Some("Utility"));

    let mut blocks = split(network, main.len() + usize::from(!utility.is_empty())).into_iter();
    let mut free = blocks.by_ref().filter(|block| !taken.iter().any(|cidr| overlap(*cidr, *block)));
    let shared = if utility.is_empty() { None } else { free.next() };
    let mut small = shared.map(|block| split(block, MAX_BLOCKS)).unwrap_or_default().into_iter();

    let mut allotted = Vec::new();
    let queues: [(_, &mut dyn Iterator<Item = Ipv4Net>); 2] = [(utility, &mut small), (main, &mut free)];
    for (subnets, blocks) in queues {
        for (index, subnet) in subnets.into_iter().filter(|(_, subnet)| needs_cidr(subnet)) {
            match blocks.next() {
                Some(block) => allotted.push((*index, block)),
                None => {
                    let message = format!("no block of {network} is left for this subnet");
                    problems.error(&subnet.span("name"), message, "give it a `cidr`");
                }
            }
        }
    }
    for (index, block) in allotted {
        spec.set(&format!("subnets.{index}.cidr"), block.to_string());
    }
}

/// Equal blocks of a range: a power of two of them, enough for `wanted` if [`MAX_BLOCKS`] is.
fn split(range: Ipv4Net, wanted: usize) -> Vec<Ipv4Net> {
    let bits = wanted.min(MAX_BLOCKS).next_power_of_two().trailing_zeros() as u8;
    range.subnets(range.prefix_len() + bits).map(Iterator::collect).unwrap_or_default()
}

/// Adds the cluster's own names and ranges to what bypasses its proxy.
pub fn fill_proxy_exceptions(spec: &mut Fields, name: &str) {
    if !spec.has("egressProxy") {
        return;
    }
    let first_cluster_address = spec.view("nonMasqueradeCIDR").ok().map(|range| match range {
        IpNet::V4(range) => range.addr().saturating_add(1).to_string(),
        IpNet::V6(range) => range.addr().saturating_add(1).to_string(),
    });
    let own = [
        Some("127.0.0.1"),
        Some("localhost"),
        spec.text("clusterDNSDomain"),
        spec.text("masterPublicName"),
        Some(name),
        first_cluster_address.as_deref(),
        spec.text("nonMasqueradeCIDR"),
        Some("169.254.169.254"),
        spec.text("networkCIDR"),
    ];
    let given = spec.text("egressProxy.excludes");
    let own = own.into_iter().flatten().chain(spec.texts("additionalNetworkCIDRs"));
    let missing = own.filter(|exception| !given.is_some_and(|given| given.contains(exception)));
    spec.set("egressProxy.excludes", itertools::join(given.into_iter().chain(missing), ","));
}
