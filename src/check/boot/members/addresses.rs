//! Addresses that a cluster's software takes for its own: those that it listens on, and its pod and Service ranges.

use ipnet::IpNet;
use itertools::Itertools;

use super::BootedMachine;
use super::clusters::JoinedCluster;
use crate::check::events::{Binding, ClusterRange, Member, RangeKind};
use crate::check::{Cause, Clouds, Flow, FlowSource, Host, Obstacle};
use crate::net::{is_off_internet, overlap};

/// A flow for each address that `member` listens on, but that is on none of the machine's interfaces.
pub fn unbound(node: BootedMachine<'_>, member: &Member, clouds: &Clouds<'_>) -> Vec<Flow> {
    let unbound = member.bindings.iter().filter_map(|binding| {
        let is_literal = matches!(binding.address.host, Host::Ip(ip) if !is_off_internet(ip));
        if node.machine.has_public_interface && (binding.is_looked_up_public || is_literal) {
            return None;
        }
        // Where the network is not modelled, even a public address may be on an interface.
        let placements = clouds.placements(node.machine.id());
        let placed = placements.iter().filter(|from| from.subnet.is_some());
        let why = placed.map(|from| why_not_own(binding, from, clouds)).collect::<Option<Vec<_>>>()?.pop()?;
        let reason = format!("{} must be on one of the machine's interfaces, and {why}", binding.setting);
        let help = "use the machine's private address here, and give the other only as a name for the certificate";
        let obstacle = Obstacle::bad_config(reason, help).at(binding.address.written.clone());
        Some(node.complaint(member, "its own address", obstacle))
    });
    unbound.collect()
}

fn why_not_own(binding: &Binding, from: &FlowSource, clouds: &Clouds<'_>) -> Option<String> {
    const TRANSLATED: &str = "is a public address, which the cloud translates on the way";
    let host = &binding.address.host;
    let is_in_subnet = |ip| clouds.local_ranges(from).iter().any(|local| local.range.contains(ip));
    match host {
        _ if binding.is_looked_up_public => Some(format!("this {TRANSLATED}")),
        Host::Attribute { attribute, .. } if attribute == "public_ip" || attribute.ends_with(".nat_ip") => {
            Some(format!("{host} {TRANSLATED}"))
        }
        Host::Ip(ip) if host.is_loopback() || ip.is_ipv6() => None,
        Host::Ip(ip) if !is_off_internet(*ip) && !clouds.local_ranges(from).is_empty() && !is_in_subnet(ip) => {
            Some(format!("{host} {TRANSLATED}"))
        }
        Host::Ip(_) | Host::Attribute { .. } => {
            let trace = clouds.trace(from, &binding.address);
            match (trace.arrival, trace.blocker) {
                (Some((owner, _)), _) => (owner != from.id).then(|| format!("{host} leads to {owner}")),
                (None, Some(blocker)) if blocker.cause == Cause::NoListener => Some(format!("it does not have {host}")),
                (None, _) => None,
            }
        }
        Host::Name(_) | Host::Unknown { .. } => None,
    }
}

/// A flow for each place where a range of the cluster covers addresses that one of its machines needs.
pub fn overlaps(cluster: &JoinedCluster<'_>, clouds: &Clouds<'_>) -> Vec<Flow> {
    let founders = cluster.members().filter(|member| member.founds);
    let ranges = founders.flat_map(|member| member.ranges.iter().map(move |range| (member, range)));
    let ranges = ranges.unique_by(|(_, claimed)| claimed.range).collect_vec();
    if ranges.is_empty() {
        return Vec::new();
    }
    let mut flows = Vec::new();
    for from in cluster.nodes.iter().flat_map(|node| clouds.placements(node.machine.id())) {
        let locals = clouds.local_ranges(&from);
        for (member, claimed) in &ranges {
            let Some(local) = locals.iter().find(|local| overlap(local.range, claimed.range)) else { continue };
            let ClusterRange { kind, range, setting, written, .. } = claimed;
            let whose =
                if written.is_some() { "the".to_owned() } else { format!("{}'s default", member.software.name) };
            let reason = format!("{} is {}, which the cluster then routes to its own {kind}s", local.name, local.range);
            let obstacle =
                Obstacle::new(Cause::AddressOverlap, reason, format!("set `{setting}` to a range outside the network"))
                    .rooted_in(range.to_string())
                    .at(local.place.clone())
                    .about_address(format!("the {kind} range is {range}"))
                    .headline(format!("{whose} {kind} range {range} covers addresses that the machines need"));
            let is_sure =
                used_parts(claimed, cluster).iter().any(|part| locals.iter().any(|local| overlap(local.range, *part)));
            let flow = Flow::about(&from, "its own network", obstacle).optional_if(!is_sure);
            flows.push(flow.written_at(written.clone().or_else(|| member.place.clone())));
        }
    }
    flows
}

/// Only the addresses that are given out are taken over: each node's block, and the start of a wide default for Services.
fn used_parts(claimed: &ClusterRange, cluster: &JoinedCluster<'_>) -> Vec<IpNet> {
    let (length, count) = match claimed.node_prefix {
        Some(length) => (length, cluster.nodes.len()),
        None if claimed.kind == RangeKind::Service && claimed.written.is_none() => (16, 1),
        None => return vec![claimed.range],
    };
    claimed.range.subnets(length).map_or_else(|_| vec![claimed.range], |parts| parts.take(count).collect())
}
