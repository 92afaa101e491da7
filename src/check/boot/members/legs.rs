//! What a machine dials once it has joined, at the addresses that its cluster tells it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::BootedMachine;
use super::clusters::JoinedCluster;
use crate::check::events::{Member, Role};
use crate::check::programs::software::{Leg, LegTarget};
use crate::check::{
    Cause, Clouds, Endpoint, Flow, FlowSource, FlowVerdict, Host, Id, Need, Obstacle, Requirement, Trace,
};

/// Clusters have at most seven servers, and a few of their other members stand for all.
const MAX_TARGETS: usize = 16;

pub struct Legs<'l, 'a, 'c> {
    pub cluster: &'l JoinedCluster<'a>,
    pub clouds: &'l Clouds<'c>,
    /// The joins that have been traced, by the machine that they start from.
    pub joins: &'l HashMap<&'l Id, Vec<&'l Flow>>,
}

/// The far end of a leg.
struct LegEnd<'p> {
    id: &'p Id,
    port: u16,
    /// The address that it tells others, if that is not its private one.
    advertised: Option<&'p Host>,
    /// It holds a public address itself, and takes that for its own.
    is_public: bool,
}

impl<'a> Legs<'_, 'a, '_> {
    pub fn flows(&self) -> Vec<Flow> {
        let servers = self.cluster.servers();
        let server_ids: HashSet<&Id> = servers.iter().map(|server| server.machine.id()).collect();
        let mut shared_legs = servers.first().map_or_else(Vec::new, |first| self.legs_of(*first));
        shared_legs.retain(|leg| self.is_shared(leg, &servers));
        let mut flows = Vec::new();
        for &node in &self.cluster.nodes {
            let is_server = server_ids.contains(node.machine.id());
            for leg in self.legs_of(node) {
                let found = match leg.to {
                    LegTarget::AnyServer if !is_server => self.to_any_server(node, leg, &servers),
                    LegTarget::EachServer if is_server && shared_legs.iter().any(|it| std::ptr::eq(*it, leg)) => {
                        self.to_each(node, leg, &servers)
                    }
                    LegTarget::EachMember => self.to_each(node, leg, &self.cluster.nodes),
                    LegTarget::Founder => self.to_founder(node, leg),
                    LegTarget::AnyServer | LegTarget::EachServer => continue,
                };
                flows.extend(found.into_iter().map(|flow| flow.optional_if(leg.is_optional)));
            }
        }
        flows
    }

    fn legs_of(&self, node: BootedMachine<'a>) -> Vec<&'static Leg> {
        let legs = node.members_of(self.cluster.family).flat_map(|member| member.legs.iter().copied());
        legs.unique_by(|leg| std::ptr::from_ref(*leg)).collect()
    }

    fn joins_of(&self, node: BootedMachine<'_>) -> &[&Flow] {
        self.joins.get(node.machine.id()).map_or(&[], Vec::as_slice)
    }

    /// Whether one server joins another, and none keeps the cluster's data elsewhere.
    fn is_shared(&self, leg: &Leg, servers: &[BootedMachine<'a>]) -> bool {
        let mut members = self.cluster.members().filter(|member| member.role == Some(Role::Server));
        let has_leg = |server: &BootedMachine<'a>| self.legs_of(*server).iter().any(|own| std::ptr::eq(*own, leg));
        members.any(|member| member.joins_others() || member.meets_elsewhere) && servers.iter().all(has_leg)
    }

    /// `None` if the files do not tell its port.
    fn peer(&self, node: BootedMachine<'a>, leg: &Leg) -> Option<LegEnd<'a>> {
        let members = || node.members_of(self.cluster.family);
        let served = members().flat_map(|member| &member.serves).find(|served| served.service == leg.service);
        let port = served.map_or(Some(leg.service.port()), |served| served.port)?;
        let advertised = if leg.at_advertised { members().find_map(|member| member.advertised.as_ref()) } else { None };
        let takes_public = |member: &Member| {
            member.advertises_default_address || member.bindings.first().is_some_and(|first| first.is_looked_up_public)
        };
        let is_public = node.machine.has_public_interface && members().all(takes_public);
        Some(LegEnd { id: node.machine.id(), port, advertised, is_public })
    }

    /// Whether one of the node's joins settles that way already.
    fn is_traced(&self, node: BootedMachine<'_>, peer: &LegEnd<'_>) -> bool {
        self.joins_of(node).iter().any(|flow| {
            let counts = flow.requirement == Requirement::Required || flow.verdict() == FlowVerdict::Reachable;
            let is_direct = flow.destination.host().is_some_and(|host| is_own_of(host, peer.id));
            let arrives = flow.trace.arrival.as_ref().is_some_and(|(id, port)| id == peer.id && *port == peer.port);
            counts && !peer.is_public && is_direct && arrives
        })
    }

    fn to_each(&self, node: BootedMachine<'a>, leg: &Leg, others: &[BootedMachine<'a>]) -> Vec<Flow> {
        let others =
            others.iter().filter(|other| other.machine.id() != node.machine.id() || node.machine.max_count > 1);
        let peers = others.take(MAX_TARGETS).filter_map(|other| self.peer(*other, leg));
        let is_later = |peer: &LegEnd<'_>| node.machine.starts_alone && peer.id == node.machine.id();
        let (later, first): (Vec<_>, Vec<_>) = peers.filter(|peer| !self.is_traced(node, peer)).partition(is_later);
        let mut flows = Vec::new();
        for from in self.clouds.placements(node.machine.id()) {
            flows.extend(self.trace(&from, leg, &first));
            // These matter only once the group is scaled up.
            flows.extend(self.trace(&from, leg, &later).into_iter().map(Flow::optional));
        }
        flows
    }

    fn to_any_server(&self, node: BootedMachine<'a>, leg: &Leg, servers: &[BootedMachine<'a>]) -> Vec<Flow> {
        let mut peers = servers.iter().take(MAX_TARGETS).filter_map(|server| self.peer(*server, leg)).collect_vec();
        if servers.is_empty() && !leg.or_join_address {
            peers = self.likely_servers(node, leg);
        }
        let will_do = |flow: &&Flow| {
            flow.purpose == leg.purpose && (flow.requirement == Requirement::Required || flow.trace.blocker.is_none())
        };
        if peers.iter().any(|peer| self.is_traced(node, peer))
            || (leg.or_join_address && self.joins_of(node).iter().any(will_do))
        {
            return Vec::new();
        }
        let mut flows = Vec::new();
        for from in self.clouds.placements(node.machine.id()) {
            let mut tried = self.trace(&from, leg, &peers);
            let best = tried.iter().map(Flow::verdict).min();
            for flow in tried.iter_mut().filter(|flow| Some(flow.verdict()) > best) {
                flow.requirement = Requirement::Optional;
            }
            flows.extend(tried);
        }
        flows
    }

    /// Where no machine is known to be a server, those that the node joins at are taken for servers.
    fn likely_servers(&self, node: BootedMachine<'a>, leg: &Leg) -> Vec<LegEnd<'_>> {
        let family = self.cluster.family;
        let is_agent = |id: &Id| {
            let mut same = self.cluster.nodes.iter().filter(|other| other.machine.id() == id);
            same.any(|other| other.members_of(family).all(|member| member.role == Some(Role::Agent)))
        };
        let is_own = |flow: &&&Flow| node.join_behind(flow).is_some_and(|join| join.member.software.family() == family);
        let arrivals =
            self.joins_of(node).iter().filter(is_own).filter_map(|flow| Some(&flow.trace.arrival.as_ref()?.0));
        let peer = |id| LegEnd { id, port: leg.service.port(), advertised: None, is_public: false };
        arrivals.unique().filter(|id| !is_agent(id)).take(MAX_TARGETS).map(peer).collect()
    }

    fn to_founder(&self, node: BootedMachine<'a>, leg: &Leg) -> Vec<Flow> {
        let founder = self.cluster.nodes.iter().find_map(|other| {
            let member = other.members_of(self.cluster.family).find(|member| member.founds && !member.is_open)?;
            Some((*other, member))
        });
        let Some((founder, member)) = founder else { return Vec::new() };
        let told = member.joins.first().and_then(|(_, need)| need.endpoints.first());
        let is_founders_own = |host: &Host| founder.boot.scripts.iter().any(|script| script.is_own(host));
        match told {
            Some(told) if matches!(told.host, Host::Ip(ip) if ip.is_loopback()) => {
                told_loopback(node, founder, leg, told)
            }
            Some(told) if !is_founders_own(&told.host) => {
                let is_traced = self.joins_of(node).iter().any(|flow| flow.destination.as_str() == told.to_string());
                let need = Need::one(&leg.purpose, told.clone());
                if is_traced { Vec::new() } else { self.clouds.trace_needs(node.machine.id(), &[need]) }
            }
            _ => self.to_each(node, leg, &[founder]),
        }
    }

    fn at_public_address(&self, from: &FlowSource, peer: &LegEnd<'_>) -> Trace {
        let host = Host::attribute(peer.id, "public_ip");
        let mut trace = self.clouds.trace(from, &Endpoint::tcp(host, peer.port));
        if let Some(blocker) = &mut trace.blocker {
            let advice = "a server tells others the address of its default route, which is the public one: give each its \
                private address as `node-ip`, or kubeadm as `advertiseAddress`";
            blocker.help = advice.to_owned();
        }
        trace
    }

    /// To each place where one of `peers` can start.
    fn trace(&self, from: &FlowSource, leg: &Leg, peers: &[LegEnd<'_>]) -> Vec<Flow> {
        let mut flows = Vec::new();
        for peer in peers {
            if let Some(host) = peer.advertised {
                let endpoint = Endpoint::tcp(host.clone(), peer.port);
                flows.push(Flow::new(from.clone(), &leg.purpose, &endpoint, self.clouds.trace(from, &endpoint)));
                continue;
            }
            for to in self.clouds.placements(peer.id) {
                let endpoint = Endpoint::tcp(Host::Name(to.name.to_string()), peer.port);
                let trace = if peer.is_public {
                    Some(self.at_public_address(from, peer))
                } else {
                    self.clouds.trace_between(from, &to, peer.port)
                };
                flows.extend(trace.map(|trace| Flow::new(from.clone(), &leg.purpose, &endpoint, trace)));
            }
        }
        flows
    }
}

/// Whether `host` is the machine's own address, and not that of a balancer before it or a name that may lead to one.
fn is_own_of(host: &Host, machine: &Id) -> bool {
    match host {
        Host::Attribute { resource, .. } => **resource == **machine && host.is_private_of_machine(),
        Host::Ip(_) => true,
        Host::Name(_) | Host::Unknown { .. } => false,
    }
}

/// A loopback address is each node itself, so each needs a relay there.
fn told_loopback(node: BootedMachine<'_>, founder: BootedMachine<'_>, leg: &Leg, told: &Endpoint) -> Vec<Flow> {
    if node.machine.id() == founder.machine.id() || node.relays(told.port) {
        return Vec::new();
    }
    let may_relay = node.boot.kinds().any(|kind| kind.opaque().is_some());
    let cause = if may_relay { Cause::Unknown } else { Cause::NoListener };
    let reason =
        format!("the cluster tells each machine to dial {told}, and nothing on this one is known to pass that on");
    let help = "give the cluster an address that leads to its servers, or run a proxy on each machine";
    let obstacle = Obstacle::new(cause, reason, help).by(founder.machine.id().clone()).at(told.written.clone());
    vec![Flow::new(node.machine.source.clone(), &leg.purpose, told, obstacle.into())]
}
