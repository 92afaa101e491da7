//! Both ends of each join: what answers where a machine joins, and what the machines of one cluster need of one another.

mod addresses;
mod listeners;
pub mod peers;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::MachineBoot;
use crate::check::events::{Member, Opaque, Role, Store};
use crate::check::{Cause, Clouds, Flow, JOIN_PORTS, Machine, NeedKind, Obstacle};

/// A machine whose boot config was read.
#[derive(Clone, Copy)]
struct Node<'a> {
    machine: &'a Machine<'a>,
    boot: &'a MachineBoot,
}

impl<'a> Node<'a> {
    fn members(self) -> impl Iterator<Item = &'a Member> {
        self.boot.scripts.iter().flat_map(|script| script.members())
    }

    /// Whether it gives its peers a public address that it holds itself, and not a private one.
    fn advertises_public_address(self) -> bool {
        let is_public = |member: &Member| {
            member.advertises_default_address || member.bindings.first().is_some_and(|first| first.is_looked_up_public)
        };
        self.machine.has_public_interface && self.members().all(is_public)
    }

    /// A flow for what is wrong with its own settings. If a branch may keep it from that setting, it is only a doubt.
    fn complaint(self, member: &Member, about: &str, obstacle: Obstacle) -> Flow {
        let may_be_skipped =
            self.boot.needs.iter().filter(|need| need.kind == NeedKind::Join).find_map(|need| need.doubt.as_ref());
        let obstacle = match may_be_skipped {
            Some(doubt) => Obstacle {
                cause: Cause::Unknown,
                reason: format!("{}; if it does, {}", doubt.reason, obstacle.reason),
                ..obstacle
            },
            None => obstacle,
        };
        let headline = format!("{} does not start on {}", member.software.name, self.machine.source.name);
        let obstacle = Obstacle { headline: obstacle.headline.or(Some(headline)), ..obstacle };
        Flow::new(self.machine.source.clone(), "", about, obstacle.by(self.machine.id().clone()).into())
    }
}

/// Stops each of `flows` that joins where nothing serves it, and adds the flows between the members of each cluster.
pub fn check(machines: &[Machine<'_>], boots: &[Option<MachineBoot>], clouds: &Clouds<'_>, flows: &mut Vec<Flow>) {
    let nodes = machines.iter().zip(boots).filter_map(|(machine, boot)| Some(Node { machine, boot: boot.as_ref()? }));
    let nodes = nodes.collect_vec();
    let by_id: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (&**node.machine.id(), at)).collect();
    let ids: HashSet<_> = machines.iter().map(Machine::id).collect();
    // Each node points at another of its cluster, and one of them at itself.
    let mut leaders = (0..nodes.len()).collect_vec();
    // A wait for a port where nothing listens never ends.
    let is_at_join_port = |flow: &Flow| flow.trace.arrival.as_ref().is_some_and(|(_, port)| JOIN_PORTS.contains(port));
    let is_wait =
        |flow: &Flow| flow.kind == NeedKind::Other && is_at_join_port(flow) && flow.purpose != Opaque::GIVEN_ADDRESS;
    for flow in flows.iter_mut().filter(|flow| flow.kind == NeedKind::Join || is_wait(flow)) {
        let Some(&from) = by_id.get(&*flow.source.id) else { continue };
        let to = flow.trace.arrival.as_ref().and_then(|(machine, _)| by_id.get(&**machine)).copied();
        // A control plane that the cloud runs is none of the machines, and has ports of its own.
        if flow.trace.arrival.as_ref().is_some_and(|(machine, _)| ids.contains(machine)) {
            listeners::check(flow, nodes[from], to.map(|to| nodes[to]));
        }
        if let Some(to) = to {
            let (from, to) = (leader(&mut leaders, from), leader(&mut leaders, to));
            leaders[from] = to;
        }
    }
    let clusters = (0..nodes.len()).into_group_map_by(|at| leader(&mut leaders, *at));
    for (_, cluster) in clusters.into_iter().sorted() {
        let cluster = cluster.into_iter().map(|at| nodes[at]).collect_vec();
        for node in &cluster {
            for member in node.members() {
                flows.extend(member.refusals.iter().map(|it| node.complaint(member, "its cluster", it.clone())));
                flows.extend(addresses::unbound(*node, member, clouds));
            }
        }
        flows.extend(addresses::overlaps(&cluster, clouds));
        flows.extend(etcd(&cluster, clouds));
    }
}

fn leader(leaders: &mut [usize], mut at: usize) -> usize {
    while leaders[at] != at {
        leaders[at] = leaders[leaders[at]];
        at = leaders[at];
    }
    at
}

/// Once one server joins another, each runs a member of etcd, unless the cluster's data is kept elsewhere.
fn etcd(cluster: &[Node<'_>], clouds: &Clouds<'_>) -> Vec<Flow> {
    let is_server = |member: &&Member| member.role == Some(Role::Server);
    let servers = || cluster.iter().flat_map(|node| node.members().filter(is_server));
    let joining = servers().find(|member| member.joins_others());
    let Some(joining) = joining.filter(|_| !servers().any(|member| member.store == Store::Outside)) else {
        return Vec::new();
    };
    // A machine that may as well be an agent is not certain to need etcd.
    let peers = cluster.iter().filter(|node| {
        node.members().any(|it| is_server(&it)) && node.members().all(|it| it.role != Some(Role::Agent))
    });
    let peers = peers.collect_vec();
    let public =
        peers.iter().filter(|node| node.advertises_public_address()).map(|node| node.machine.id()).collect_vec();
    peers::flows(&peers.iter().map(|node| node.machine).collect_vec(), &public, joining.software.etcd_ports, clouds)
}
