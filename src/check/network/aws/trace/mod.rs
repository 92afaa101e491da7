//! Following one connection through an [`AwsNetwork`]: name, address family, then the path itself.

mod acl;
mod answer;
mod attributes;
mod audit;
mod balancer;
mod database;
mod eks;
mod end;
mod gateways;
mod hypervisor;
mod listener;
mod literal;
mod names;
mod nat;
mod resolver;
mod route53;
mod routes;
mod security_groups;
mod targets;
mod walk;

use itertools::Itertools;

use answer::{Answer, Destination};
pub use audit::audit_listeners;
use end::End;
use walk::Walk;

use super::address::Family;
use super::model::{AwsNetwork, Machine, Subnet};
use crate::check::{Cause, Endpoint, FlowSource, FlowVerdict, Host, Known, Obstacle, Trace};
use crate::logic::all;

/// A machine in one of its subnets.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub machine: &'a Machine,
    pub subnet: &'a Subnet,
}

impl AwsNetwork {
    pub fn placements<'a>(&'a self, machine: &'a Machine) -> impl Iterator<Item = Placement<'a>> {
        machine.subnets.iter().filter_map(|id| self.subnets.get(id)).map(move |subnet| Placement { machine, subnet })
    }

    pub fn flow_source(&self, origin: &Placement<'_>) -> FlowSource {
        FlowSource { subnet: Some(origin.subnet.id.clone()), ..origin.machine.flow_source() }
    }

    pub fn trace<'a>(&'a self, origin: &Placement<'a>, endpoint: &Endpoint) -> Trace {
        let mut walk = Walk { dialled: Some(endpoint), ..Walk::new(self, endpoint.protocol, endpoint.port) };
        match endpoint.host {
            ref host if host.is_loopback() => walk.trace.hop("stays on the machine"),
            Host::Ip(ip) if self.is_on_link(*origin, ip, endpoint.port) => walk.on_link(*origin, ip),
            // The kernel refuses this before anything could tell whose address it is.
            Host::Ip(ip) if origin.has(Family::of(ip)) == Ok(false) => {
                walk.meet(origin.lacks(Family::of(ip)));
            }
            ref host if let Some(cluster) = self.cluster_at(host) => match cluster {
                Ok(cluster) => walk.dial_cluster(*origin, cluster),
                Err(doubt) => walk.doubt(&doubt),
            },
            ref host => match walk.resolve(*origin, host) {
                Ok(answer) => walk.dial(*origin, &answer),
                Err(obstacle) => walk.meet(*obstacle),
            },
        }
        if let (Host::Attribute { resource, .. }, Some(blocker)) = (&endpoint.host, &mut walk.trace.blocker)
            && let Some(Ok(name)) = self.record(resource).map(|record| &record.name)
        {
            blocker.about_address.get_or_insert_with(|| format!("this is {name}"));
        }
        walk.finish()
    }
}

/// The trace that fares best; among equals, the first. It looks no further than one that gets through.
fn best(traces: impl IntoIterator<Item = Trace>) -> Option<Trace> {
    let mut best: Option<Trace> = None;
    for trace in traces {
        if trace.verdict() == FlowVerdict::Reachable {
            return Some(trace);
        }
        if best.as_ref().is_none_or(|best| trace.verdict() < best.verdict()) {
            best = Some(trace);
        }
    }
    best
}

/// The trace that fares worst; among equals, the first.
fn worst(traces: impl IntoIterator<Item = Trace>) -> Option<Trace> {
    traces.into_iter().min_by_key(|trace| std::cmp::Reverse(trace.verdict()))
}

impl<'a> Walk<'a> {
    fn dial(&mut self, origin: Placement<'a>, answer: &Answer<'a>) {
        let surely = self.try_each_family(origin, answer, &answer.ipv6);
        let leg = match &answer.perhaps_ipv6 {
            Some((doubt, destination)) if origin.has(Family::Ipv6) != Ok(false) => {
                let otherwise = self.try_each_family(origin, answer, std::slice::from_ref(destination));
                if surely.verdict() == otherwise.verdict() { surely } else { doubt.clone().into() }
            }
            _ => surely,
        };
        let leg = match &answer.doubt_if_blocked {
            Some(doubt) if leg.verdict() == FlowVerdict::Blocked => doubt.clone().into(),
            _ => leg,
        };
        self.trace.extend(leg);
    }

    /// A client falls back from one family to the other, but within one it may be sent to any address.
    fn try_each_family(&self, origin: Placement<'a>, answer: &Answer<'a>, ipv6: &[Destination<'a>]) -> Trace {
        let synthesises = Ok(answer.from_dns && ipv6.is_empty());
        let dns64 = all([synthesises, origin.has(Family::Ipv6), self.dns64(origin.subnet)]);
        let ways = [
            (origin.has(Family::Ipv4), Way::Direct(Family::Ipv4), answer.ipv4.as_slice()),
            (origin.has(Family::Ipv6), Way::Direct(Family::Ipv6), ipv6),
            (dns64, Way::Nat64, answer.ipv4.as_slice()),
        ];
        let attempts =
            ways.into_iter().filter(|(open, ..)| *open != Ok(false)).filter_map(|(open, way, destinations)| {
                let legs = destinations
                    .iter()
                    .map(|destination| self.leg(|walk| walk.attempt(origin, way, &open, destination)));
                let legs: Vec<Trace> = legs.collect();
                match &answer.choice {
                    Some(doubt) if !legs.iter().map(Trace::verdict).all_equal() => Some(doubt.clone().into()),
                    _ => worst(legs),
                }
            });
        best(attempts).unwrap_or_else(|| no_common_family(origin, answer).into())
    }

    fn attempt(&mut self, origin: Placement<'a>, way: Way, open: &Known<bool>, destination: &Destination<'a>) {
        self.known_or_doubt(open.clone());
        let (own, theirs) = match way {
            Way::Direct(family) => (family, family),
            Way::Nat64 => (Family::Ipv6, Family::Ipv4),
        };
        let subnet = origin.subnet;
        if self.network.vpcs.get(&subnet.vpc).is_some_and(|vpc| vpc.is_default) {
            self.trace.assume("the default VPC is as AWS makes it, but for what the files and the facts say");
        }
        self.pass_machine(origin);
        self.trace.hop_through(subnet.id.clone(), format!("leaves from an {own} address in subnet {}", subnet.name));
        if way == Way::Nat64 {
            self.trace.hop("the name has no AAAA record, so DNS64 makes one up");
        }
        self.reach(End::of_machine(origin, own), destination, theirs);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Direct(Family),
    Nat64,
}

fn no_common_family(origin: Placement<'_>, answer: &Answer<'_>) -> Obstacle {
    let subnet = origin.subnet;
    match (answer.ipv4.is_empty(), answer.from_dns) {
        (true, _) => origin.lacks(Family::Ipv6),
        (false, false) => origin.lacks(Family::Ipv4),
        (false, true) => Obstacle::new(
            Cause::AddressFamily,
            format!("subnet {} gives its instances no IPv4 address, and has no DNS64", subnet.name),
            "set `enable_dns64 = true` on the subnet, and route 64:ff9b::/96 to a NAT gateway",
        )
        .rooted_in("no DNS64")
        .plural("subnets {} give their instances no IPv4 address, and have no DNS64", &subnet.name)
        .by(subnet.id.clone())
        .at(subnet.dns64.place.clone().or(subnet.ipv4.place.clone()))
        .about_address("has only IPv4 addresses"),
    }
}

#[cfg(test)]
mod tests;
