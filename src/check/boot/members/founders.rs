//! A server takes joins only once it is in a cluster itself, so every chain of joins must end at a founder.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::BootedMachine;
use crate::check::events::{Member, Role};
use crate::check::{Cause, Clouds, Flow, FlowVerdict, Host, Id, NeedKind, Obstacle};

/// Where a join may end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target<'a> {
    Machine(&'a Id),
    /// Any machine in this group of a balancer's.
    Pool(&'a Id),
    /// Any server of the software, since a name or a query may give several.
    AnyServer,
}

/// The servers of one software, by what each waits for.
#[derive(Default)]
struct Waits<'a> {
    /// For each target, those that are up once it is.
    followers: HashMap<Target<'a>, Vec<Target<'a>>>,
    /// The servers that can come up only by a join.
    joiners: HashSet<&'a Id>,
}

/// A flow for each server whose joins lead only to servers that are waiting to join too.
pub fn never_founded(nodes: &[BootedMachine<'_>], joins: &[&Flow], clouds: &Clouds<'_>) -> Vec<Flow> {
    let joins = joins.iter().copied().filter(|flow| flow.kind == NeedKind::Join);
    let by_source = joins.into_group_map_by(|flow| &flow.source.id);
    let servers = nodes.iter().flat_map(|node| Some((*node, only_server(*node)?)));
    let mut flows = Vec::new();
    let by_software = servers.into_group_map_by(|(_, member)| &member.software.name);
    for (_, servers) in by_software.into_iter().sorted_by_key(|(name, _)| *name) {
        let mut waits = Waits::default();
        for (node, member) in &servers {
            if must_join(*node, member) {
                waits.add(node.machine.id(), by_source.get(node.machine.id()).map_or(&[], Vec::as_slice), clouds);
            }
        }
        let has_other_server = nodes.iter().any(|node| !waits.joiners.contains(node.machine.id()) && may_serve(*node));
        let stuck = waits.stuck(has_other_server);
        let stuck = servers.iter().filter(|(node, _)| stuck.contains(node.machine.id()));
        flows.extend(stuck.map(|(node, member)| deadlock(*node, member)));
    }
    flows
}

/// Its one start, if that is as a server of software which forms no cluster by a vote.
fn only_server(node: BootedMachine<'_>) -> Option<&Member> {
    let member = node.members().filter(|member| member.software.needs_address).exactly_one().ok()?;
    (member.role == Some(Role::Server)).then_some(member)
}

fn must_join(node: BootedMachine<'_>, member: &Member) -> bool {
    let may_do_otherwise = member.founds || member.meets_elsewhere || member.is_open || !node.boot.unread.is_empty();
    member.joins_others() && !may_do_otherwise
}

fn may_serve(node: BootedMachine<'_>) -> bool {
    !node.boot.unread.is_empty() || node.members().any(|member| member.role != Some(Role::Agent))
}

impl<'a> Waits<'a> {
    /// A server with a join that is in trouble, or that leaves the files, is taken to come up.
    fn add(&mut self, server: &'a Id, joins: &[&'a Flow], clouds: &'a Clouds<'_>) {
        let targets: Option<Vec<_>> = joins.iter().map(|flow| self.target_of(flow, clouds)).collect();
        let Some(targets) = targets.filter(|targets| !targets.is_empty()) else { return };
        for target in targets {
            self.followers.entry(target).or_default().push(Target::Machine(server));
        }
        self.joiners.insert(server);
    }

    fn target_of(&mut self, flow: &'a Flow, clouds: &'a Clouds<'_>) -> Option<Target<'a>> {
        if flow.verdict() != FlowVerdict::Reachable {
            return None;
        }
        let (machine, _) = flow.trace.arrival.as_ref()?;
        if matches!(flow.destination.host()?, Host::Name(_)) {
            return Some(Target::AnyServer);
        }
        let Some(pool) = &flow.trace.pool else { return Some(Target::Machine(machine)) };
        if !self.followers.contains_key(&Target::Pool(pool)) {
            for member in clouds.machines_in_pool(pool)? {
                self.followers.entry(Target::Machine(member)).or_default().push(Target::Pool(pool));
            }
            self.followers.insert(Target::Pool(pool), Vec::new());
        }
        Some(Target::Pool(pool))
    }

    /// The joiners that never come up. Every other machine is taken to be up.
    fn stuck(mut self, has_other_server: bool) -> HashSet<&'a Id> {
        let is_up = |target: &&Target<'_>| match target {
            Target::Machine(id) => !self.joiners.contains(id),
            Target::Pool(_) => false,
            Target::AnyServer => has_other_server,
        };
        let mut up = self.followers.keys().filter(is_up).copied().collect_vec();
        while let Some(target) = up.pop() {
            if let Target::Machine(id) = target
                && self.joiners.remove(id)
            {
                up.push(Target::AnyServer);
            }
            up.extend(self.followers.remove(&target).unwrap_or_default());
        }
        self.joiners
    }
}

fn deadlock(node: BootedMachine<'_>, member: &Member) -> Flow {
    let software = &member.software.name;
    let reason = "this joins only at servers that have yet to join themselves";
    let help = "let the first server found the cluster, and put it behind the address at which the others join";
    let obstacle = Obstacle::new(Cause::Deadlock, reason, help).rooted_in(format!("no founder of {software}"));
    let obstacle = obstacle.headline(format!("the servers of {software} wait for a founder that they never reach"));
    node.complaint(member, "its cluster", obstacle.at(member.place.clone()))
}
