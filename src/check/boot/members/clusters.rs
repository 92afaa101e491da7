//! Which machines form one cluster: those that their joins connect.

use std::collections::HashMap;

use itertools::Itertools;

use super::BootedMachine;
use crate::check::events::{Member, Role};
use crate::check::{Flow, Host};

/// The machines of one family of software, such as Kubernetes or Consul, that have joined one another.
pub struct JoinedCluster<'a> {
    pub family: &'static str,
    pub nodes: Vec<BootedMachine<'a>>,
}

impl<'a> JoinedCluster<'a> {
    pub fn members(&self) -> impl Iterator<Item = &'a Member> {
        self.nodes.iter().flat_map(|node| node.members_of(self.family))
    }

    /// A machine that may as well be an agent is none.
    pub fn servers(&self) -> Vec<BootedMachine<'a>> {
        let has = |node: &BootedMachine<'_>, role| node.members_of(self.family).any(|member| member.role == Some(role));
        self.nodes.iter().copied().filter(|node| has(node, Role::Server) && !has(node, Role::Agent)).collect()
    }
}

/// A node's place in one family, by the node's index.
type Seat = (&'static str, usize);

/// Each seat points at another of its cluster, and one of them at none.
#[derive(Default)]
struct Leaders(HashMap<Seat, usize>);

impl Leaders {
    fn of(&mut self, (family, start): Seat) -> usize {
        let mut at = start;
        while let Some(&next) = self.0.get(&(family, at)) {
            at = next;
        }
        if at != start {
            self.0.insert((family, start), at);
        }
        at
    }

    fn unite(&mut self, family: &'static str, one: usize, other: usize) {
        let (one, other) = (self.of((family, one)), self.of((family, other)));
        if one != other {
            self.0.insert((family, one), other);
        }
    }
}

/// `joins` are the flows by which the `nodes` join, or wait for a join's port.
pub fn of<'a>(nodes: &[BootedMachine<'a>], joins: &[&Flow]) -> Vec<JoinedCluster<'a>> {
    let by_id: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (&**node.machine.id(), at)).collect();
    let mut leaders = Leaders::default();
    let mut first_at_name = HashMap::new();
    for flow in joins {
        let Some(&from) = by_id.get(&*flow.source.id) else { continue };
        let own = nodes[from].join_behind(flow).map(|join| join.member.software.family());
        if let Some((machine, _)) = &flow.trace.arrival {
            let Some(&to) = by_id.get(&**machine) else { continue };
            for family in nodes[from].families().filter(|family| own.is_none_or(|own| own == *family)) {
                leaders.unite(family, from, to);
            }
        } else if let (Some(family), Some(Host::Name(name))) = (own, flow.destination.host()) {
            // Wherever a name leads, all that join at it are one cluster.
            let first = *first_at_name.entry((family, name)).or_insert(from);
            leaders.unite(family, from, first);
        }
    }
    unite_through_finders(nodes, &mut leaders);

    let seats = nodes.iter().enumerate().flat_map(|(at, node)| node.families().map(move |family| (family, at)));
    let groups = seats.into_group_map_by(|&(family, at)| (leaders.of((family, at)), family));
    let cluster = |((_, family), seats): (_, Vec<Seat>)| JoinedCluster {
        family,
        nodes: seats.iter().map(|(_, at)| nodes[*at]).collect(),
    };
    groups.into_iter().sorted().map(cluster).collect()
}

/// Nomad finds its servers in Consul, so one that is given no address joins those in its Consul cluster.
fn unite_through_finders(nodes: &[BootedMachine<'_>], leaders: &mut Leaders) {
    let (mut servers, mut seekers) = (HashMap::new(), Vec::new());
    for (at, node) in nodes.iter().enumerate() {
        for member in node.members() {
            let Some(finder) = member.software.finds_peers_through.as_deref() else { continue };
            let catalog = (member.software.family(), leaders.of((finder, at)));
            if member.role == Some(Role::Server) {
                servers.entry(catalog).or_insert(at);
            }
            if member.meets_elsewhere {
                seekers.push((catalog, at));
            }
        }
    }
    for (catalog, at) in seekers {
        if let Some(&server) = servers.get(&catalog) {
            leaders.unite(catalog.0, at, server);
        }
    }
}
