//! Both ends of each join: what answers where a machine joins, and what the machines of one cluster need of one another.

mod addresses;
mod agreement;
mod clusters;
mod founders;
mod legs;
mod listeners;
pub mod peers;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{MachineBoot, Root};
use crate::check::events::{Member, Role};
use crate::check::programs::software::Service;
use crate::check::{
    Cause, Clouds, Demand, Destination, Flow, FlowVerdict, JOIN_PORTS, Machine, Need, NeedKind, Obstacle, Requirement,
};
use legs::Legs;

/// A machine whose boot config was read.
#[derive(Clone, Copy)]
struct BootedMachine<'a> {
    machine: &'a Machine<'a>,
    boot: &'a MachineBoot,
}

/// One of a member's joins.
#[derive(Clone, Copy)]
struct MemberJoin<'a> {
    member: &'a Member,
    service: &'a Service,
    need: &'a Need,
}

impl<'a> BootedMachine<'a> {
    fn members(self) -> impl Iterator<Item = &'a Member> {
        self.boot.scripts.iter().flat_map(|script| script.members())
    }

    fn members_of(self, family: &str) -> impl Iterator<Item = &'a Member> {
        self.members().filter(move |member| member.software.family() == family)
    }

    fn families(self) -> impl Iterator<Item = &'static str> {
        self.members().map(|member| member.software.family()).unique()
    }

    /// The join that `flow` traces. A query or a relay changes its address, but keeps its purpose.
    fn join_behind(self, flow: &Flow) -> Option<MemberJoin<'a>> {
        let joins = || {
            self.members()
                .flat_map(|member| member.joins.iter().map(move |(service, need)| MemberJoin { member, service, need }))
        };
        let is_at_destination =
            |join: &MemberJoin<'_>| join.need.endpoints.iter().any(|it| Destination::from(it) == flow.destination);
        joins().find(is_at_destination).or_else(|| joins().find(|join| join.need.purpose == flow.purpose))
    }

    /// A flow for what is wrong with its own settings. If a branch may keep it from that setting, it is only a doubt.
    fn complaint(self, member: &Member, about: &str, mut obstacle: Obstacle) -> Flow {
        let may_be_skipped =
            self.boot.needs.iter().filter(|need| need.kind == NeedKind::Join).find_map(|need| need.doubt.as_ref());
        if let Some(doubt) = may_be_skipped {
            obstacle.cause = Cause::Unknown;
            obstacle.reason = format!("{}; if it does, {}", doubt.reason, obstacle.reason);
        }
        let headline = format!("{} does not start on {}", member.software.name, self.machine.source.name);
        let place = obstacle.place.clone().or(self.machine.place.clone());
        let obstacle = Obstacle { headline: obstacle.headline.or(Some(headline)), place, ..obstacle };
        // A group that can have no instance harms nothing yet.
        self.machine.complaint(about, obstacle).optional_if(self.machine.max_count == 0)
    }
}

/// Stops each of `flows` that joins where nothing serves it, and adds the flows between the members of each cluster.
pub fn check(
    machines: &[Machine<'_>],
    boots: &[Option<MachineBoot>],
    root: &Root<'_>,
    clouds: &Clouds<'_>,
    flows: &mut Vec<Flow>,
) {
    let nodes =
        machines.iter().zip(boots).filter_map(|(machine, boot)| Some(BootedMachine { machine, boot: boot.as_ref()? }));
    let nodes = nodes.collect_vec();
    check_far_ends(machines, &nodes, flows);

    let joins = flows.iter().filter(|flow| is_join_or_wait(flow)).collect_vec();
    let by_source = joins.iter().copied().into_group_map_by(|flow| &flow.source.id);
    let mut found = Vec::new();
    for cluster in clusters::of(&nodes, &joins) {
        for node in &cluster.nodes {
            for member in node.members_of(cluster.family) {
                found.extend(member.refusals.iter().map(|it| node.complaint(member, "its cluster", it.clone())));
                found.extend(addresses::unbound(*node, member, clouds));
            }
        }
        found.extend(agreement::disagreements(&cluster));
        found.extend(agreement::namesakes(&cluster));
        found.extend(addresses::overlaps(&cluster, clouds));
        found.extend(Legs { cluster: &cluster, clouds, joins: &by_source }.flows());
    }
    found.extend(founders::never_founded(&nodes, &joins, clouds));
    found.extend(short_of_quorum(&nodes));
    found.extend(never_meet(&nodes));
    found.extend(agreement::misnamed_clusters(&nodes, root.configuration));
    flows.extend(found);
}

/// A doubt for each server that waits for more servers than the root module can have.
fn short_of_quorum(nodes: &[BootedMachine<'_>]) -> Vec<Flow> {
    let mut flows = Vec::new();
    let mut most_servers: HashMap<&str, u32> = HashMap::new();
    for node in nodes {
        for family in node.families() {
            if node.members_of(family).any(|member| member.role != Some(Role::Agent)) {
                let most = most_servers.entry(family).or_default();
                *most = most.saturating_add(node.machine.max_count);
            }
        }
    }
    for node in nodes {
        for member in node.members() {
            let (name, most) = (&member.software.name, most_servers.get(member.software.family()).copied());
            let (Some(wanted), Some(most)) = (member.quorum, most) else { continue };
            if most < wanted {
                let reason =
                    format!("{name} elects no leader until {wanted} servers have met, and the files start {most}");
                let doubt =
                    Obstacle::unknown(reason, "lower `bootstrap_expect`, or accept this unknown if there are more");
                let doubt = doubt.headline(format!("cannot tell whether {name} ever has a leader"));
                flows.push(node.complaint(member, "its cluster", doubt.at(member.place.clone())));
            }
        }
    }
    flows
}

/// A doubt for each of several servers that keep their data among themselves, if none of them joins another.
fn never_meet(nodes: &[BootedMachine<'_>]) -> Vec<Flow> {
    let members = nodes.iter().flat_map(|node| node.members().map(move |member| (*node, member)));
    let mut flows = Vec::new();
    for (name, servers) in &members.sorted_by_key(|(_, it)| &it.software.name).chunk_by(|(_, it)| &it.software.name) {
        let servers = servers.collect_vec();
        if servers.iter().any(|(_, member)| !member.joins.is_empty() || member.lacks_address) {
            continue;
        }
        let peers = servers.iter().filter(|(_, member)| member.has_peers).collect_vec();
        if peers.len() < 2 && peers.iter().all(|(node, _)| node.machine.max_count < 2) {
            continue;
        }
        for (node, member) in peers {
            let help = "give each server the others' addresses, or accept this unknown if they are joined by hand";
            let doubt = Obstacle::unknown(format!("no server of {name} is given another to join"), help);
            let doubt = doubt.headline(format!("cannot tell whether the machines that run {name} form one cluster"));
            flows.push(node.complaint(member, "its cluster", doubt.at(member.place.clone())));
        }
    }
    flows
}

/// A wait for a port where nothing listens never ends.
fn is_join_or_wait(flow: &Flow) -> bool {
    let is_at_join_port = flow.trace.arrival.as_ref().is_some_and(|(_, port)| JOIN_PORTS.contains(port));
    flow.kind == NeedKind::Join
        || (flow.kind == NeedKind::Other && is_at_join_port && flow.purpose != Need::GIVEN_ADDRESS)
}

fn check_far_ends(machines: &[Machine<'_>], nodes: &[BootedMachine<'_>], flows: &mut [Flow]) {
    let by_id: HashMap<&str, BootedMachine<'_>> = nodes.iter().map(|node| (&**node.machine.id(), *node)).collect();
    let ids: HashSet<_> = machines.iter().map(Machine::id).collect();
    let (mut answered, mut with_alternatives) = (HashSet::new(), Vec::new());
    for flow in flows.iter_mut().filter(|flow| is_join_or_wait(flow)) {
        let Some(&from) = by_id.get(&*flow.source.id) else { continue };
        // A control plane that the cloud runs is none of the machines, and has ports of its own.
        if let Some((machine, _)) = flow.trace.arrival.clone().filter(|(machine, _)| ids.contains(machine)) {
            listeners::check(flow, from, by_id.get(&*machine).copied());
        }
        let attempt = (flow.source.id.clone(), flow.source.subnet.clone(), flow.purpose.clone());
        if flow.verdict() == FlowVerdict::Reachable {
            answered.insert(attempt);
        } else if from.boot.needs.iter().any(|need| need.purpose == flow.purpose && need.demand == Demand::Any) {
            with_alternatives.push((attempt, flow));
        }
    }
    // Of a list of peers, one that answers is enough.
    for (attempt, flow) in with_alternatives {
        if answered.contains(&attempt) {
            flow.requirement = Requirement::Optional;
        }
    }
}
