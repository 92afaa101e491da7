//! Following one connection through a [`Model`]: name, address family, then the path itself.
//!
//! It is a pure function, and names no cloud. What only one cloud has, it asks of a [`Platform`].

mod answer;
mod assertions;
mod audit;
mod balancer;
mod edge_filters;
mod end;
mod filter;
mod gateways;
mod host_firewall;
mod hubs;
mod interface_filters;
mod listener;
mod literal;
mod names;
mod nat;
mod platform;
mod records;
mod resolver;
mod routes;
mod services;
mod targets;
mod walk;

use itertools::Itertools;

pub use answer::{DnsAnswer, Recipient, Resolved, unresolvable};
pub use assertions::trace_rule;
pub use audit::audit_listeners;
pub use end::End;
pub use platform::{Ordinary, Platform};
pub use walk::Walk;

use super::model::{Family, Model, Placement};
use crate::check::{Cause, Endpoint, FlowVerdict, Host, Known, Obstacle, Protocol, Trace};
use crate::logic::all;

/// All that a trace knows of a cloud.
#[derive(Clone, Copy)]
pub struct CloudView<'a> {
    pub model: &'a Model,
    pub platform: &'a dyn Platform,
}

impl<'a> CloudView<'a> {
    pub fn walk(self, protocol: Protocol, port: u16) -> Walk<'a> {
        let Self { model, platform } = self;
        Walk { model, platform, protocol, port, dialled: None, is_redirected: false, trace: Trace::default() }
    }

    pub fn trace(self, origin: Placement<'a>, endpoint: &'a Endpoint) -> Trace {
        let mut walk = Walk { dialled: Some(endpoint), ..self.walk(endpoint.protocol, endpoint.port) };
        walk.dial_host(origin, &endpoint.host);
        if let (Host::Attribute { resource, .. }, Some(blocker)) = (&endpoint.host, &mut walk.trace.blocker)
            && let Some(Ok(name)) = self.model.record(resource).map(|record| &record.name)
        {
            blocker.about_address.get_or_insert_with(|| format!("this is {name}"));
        }
        walk.finish()
    }

    /// Any rule for a range admits it, and no rule for a group does.
    pub fn trace_from_anywhere(self, to: Placement<'a>, port: u16) -> Trace {
        let walk = self.walk(Protocol::Tcp, port);
        let families = Family::BOTH.into_iter().filter(|family| to.has(*family) != Ok(false));
        let enter =
            |family| walk.leg(|walk| walk.enter_interface(&End::of_interface(to, family), &balancer::anyone(family)));
        best(families.map(enter)).unwrap_or_default()
    }

    /// The connection to an interface's own address, in any family that both ends have.
    pub fn trace_between(self, from: Placement<'a>, to: Placement<'a>, protocol: Protocol, port: u16) -> Trace {
        let walk = self.walk(protocol, port);
        let attempts = Family::BOTH.into_iter().filter_map(|family| {
            let sender = self.model.sender(from, family, Some(&to.subnet.network));
            if sender.has(family) == Ok(false) || to.has(family) == Ok(false) {
                return None;
            }
            Some(walk.leg(|walk| {
                walk.known_or_doubt(sender.has(family));
                walk.pass_interface(sender);
                if sender.interface.id != from.interface.id {
                    walk.trace
                        .hop_through(sender.subnet.id.clone(), format!("leaves from subnet {}", sender.subnet.name));
                }
                walk.reach(End::of_interface(sender, family), &Recipient::Interface(to, None), family);
            }))
        });
        let missing = if from.has(Family::Ipv4) == Ok(false) { Family::Ipv4 } else { Family::Ipv6 };
        best(attempts).unwrap_or_else(|| walk.lacks(from, missing).into())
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
pub fn worst(traces: impl IntoIterator<Item = Trace>) -> Option<Trace> {
    traces.into_iter().min_by_key(|trace| std::cmp::Reverse(trace.verdict()))
}

impl<'a> Walk<'a> {
    pub fn dial_host(&mut self, origin: Placement<'a>, host: &Host) {
        if host.is_loopback() {
            return self.trace.hop("stays on the machine");
        }
        self.meet_refusal(&origin.interface.id);
        let platform = self.platform;
        if platform.dial_own(self, origin, host).is_break() {
            return;
        }
        match host {
            Host::Ip(std::net::IpAddr::V4(ip)) if ip.is_link_local() => {
                self.trace.hop("the hypervisor answers, so no route or filter applies");
            }
            // The kernel refuses this before anything could tell whose address it is.
            Host::Ip(ip) if self.can_send(origin, Family::of(*ip)) == Ok(false) => {
                self.meet(self.lacks(origin, Family::of(*ip)));
            }
            _ => match self.resolve(origin, host) {
                Ok(answer) => self.dial(origin, &answer),
                Err(obstacle) => self.meet(*obstacle),
            },
        }
    }

    /// Whether any of the machine's interfaces has an address of this family.
    fn can_send(&self, origin: Placement<'a>, family: Family) -> Known<bool> {
        self.model.sender(origin, family, None).has(family)
    }

    pub fn dial(&mut self, origin: Placement<'a>, answer: &DnsAnswer<'a>) {
        let surely = self.try_each_family(origin, answer, &answer.ipv6);
        let leg = match &answer.perhaps_ipv6 {
            Some((doubt, destination)) if self.can_send(origin, Family::Ipv6) != Ok(false) => {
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
    fn try_each_family(&self, origin: Placement<'a>, answer: &DnsAnswer<'a>, ipv6: &[Recipient<'a>]) -> Trace {
        let synthesises = Ok(answer.from_dns && ipv6.is_empty());
        let dns64 = all([synthesises, self.can_send(origin, Family::Ipv6), self.dns64(origin)]);
        let ways = [
            (self.can_send(origin, Family::Ipv4), Translation::Direct(Family::Ipv4), answer.ipv4.as_slice()),
            (self.can_send(origin, Family::Ipv6), Translation::Direct(Family::Ipv6), ipv6),
            (dns64, Translation::Nat64, answer.ipv4.as_slice()),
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
        best(attempts).unwrap_or_else(|| self.no_common_family(origin, answer).into())
    }

    fn attempt(&mut self, origin: Placement<'a>, way: Translation, open: &Known<bool>, destination: &Recipient<'a>) {
        self.known_or_doubt(open.clone());
        let (own, theirs) = match way {
            Translation::Direct(family) => (family, family),
            Translation::Nat64 => (Family::Ipv6, Family::Ipv4),
        };
        let sender = self.model.sender(origin, own, destination.network(self.model));
        let subnet = sender.subnet;
        if let Some(assumption) = self.model.networks.get(&subnet.network).and_then(|network| network.assumption) {
            self.trace.assume(assumption);
        }
        self.pass_interface(sender);
        let text = match subnet.is_on_internet {
            true => format!("leaves from its public {own} address"),
            false => format!("leaves from an {own} address in subnet {}", subnet.name),
        };
        self.trace.hop_through(subnet.id.clone(), text);
        if way == Translation::Nat64 {
            self.trace.hop("the name has no AAAA record, so DNS64 makes one up");
        }
        self.reach(End::of_interface(sender, own), destination, theirs);
    }

    fn no_common_family(&self, origin: Placement<'a>, answer: &DnsAnswer<'_>) -> Obstacle {
        if answer.ipv4.is_empty() {
            return self.lacks(origin, Family::Ipv6);
        }
        let (Some(help), true) = (self.model.phrases.turn_on_dns64, answer.from_dns) else {
            return self.lacks(origin, Family::Ipv4);
        };
        let subnet = origin.subnet;
        let reason = format!("subnet {} gives its instances no IPv4 address, and has no DNS64", subnet.name);
        Obstacle::new(Cause::AddressFamily, reason, help)
            .rooted_in("no DNS64")
            .plural("subnets {} give their instances no IPv4 address, and have no DNS64", &subnet.name)
            .by(subnet.id.clone())
            .at(subnet.dns64.place.clone().or(subnet.ipv4.place.clone()))
            .about_address("has only IPv4 addresses")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Translation {
    Direct(Family),
    Nat64,
}
