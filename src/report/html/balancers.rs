//! Which balancer's box a flow ends at, even if it is stopped long before it gets there.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use itertools::Itertools;

use super::layout::{PictureLayout, Point};
use crate::check::{ElementKind, Flow, Host, Topology};

/// A balancer has a box in each of its subnets.
struct BalancerBox {
    corner: Point,
    ranges: Vec<IpNet>,
    /// No machine starts in its subnet, so an address from there can only be a balancer's.
    is_apart: bool,
}

impl BalancerBox {
    fn holds(&self, address: &IpAddr) -> bool {
        self.ranges.iter().any(|range| range.contains(address))
    }
}

#[derive(Default)]
pub struct BalancerBoxes {
    nodes: HashMap<Arc<str>, Vec<BalancerBox>>,
    /// From each address and DNS name.
    owners: HashMap<String, Arc<str>>,
}

impl BalancerBoxes {
    pub fn of(topology: &Topology, layout: &PictureLayout<'_>) -> Self {
        let ranges: HashMap<&str, &[String]> = topology.subnets.iter().map(|it| (&*it.id, &it.ranges[..])).collect();
        let machines = topology.elements.iter().filter(|element| element.kind == ElementKind::Machines);
        let with_machines: HashSet<&str> = machines.flat_map(|it| &it.subnets).map(|subnet| &**subnet).collect();
        let mut balancers = Self::default();
        for placed in layout.boxes.iter().filter(|placed| placed.element.kind == ElementKind::Balancer) {
            let (id, own) = (&placed.element.id, placed.subnet.and_then(|subnet| ranges.get(subnet).copied()));
            let ranges = own.into_iter().flatten().filter_map(|range| range.parse().ok()).collect();
            let is_apart = placed.subnet.is_some_and(|subnet| !with_machines.contains(subnet));
            balancers.nodes.entry(id.clone()).or_default().push(BalancerBox {
                corner: placed.corner,
                ranges,
                is_apart,
            });
            balancers.owners.extend(placed.element.hosts.iter().map(|host| (host.clone(), id.clone())));
        }
        balancers
    }

    /// The address of the balancer that a flow dials, if that one is drawn.
    fn dialled_by<'a>(&'a self, flow: &'a Flow) -> Option<&'a str> {
        let named = match flow.destination.host() {
            Some(Host::Attribute { resource, .. }) => Some(resource.as_str()),
            Some(Host::Ip(address)) => {
                self.owners.get(&address.to_string()).or_else(|| self.only_one_at(address)).map(|id| &**id)
            }
            Some(Host::Name(name)) => self.owners.get(name).map(|id| &**id),
            _ => None,
        };
        let passed = flow.trace.hops.iter().filter_map(|hop| hop.resource.as_deref());
        named.into_iter().chain(passed).find(|id| self.nodes.contains_key(*id))
    }

    fn only_one_at(&self, address: &IpAddr) -> Option<&Arc<str>> {
        let there =
            self.nodes.iter().filter(|(_, nodes)| nodes.iter().any(|node| node.is_apart && node.holds(address)));
        there.map(|(id, _)| id).exactly_one().ok()
    }

    /// The box in the subnet that holds the dialled address, or else the nearest to `start`.
    pub fn box_for(&self, flow: &Flow, start: Point) -> Option<Point> {
        let holds_address =
            |node: &BalancerBox| matches!(flow.destination.host(), Some(Host::Ip(it)) if node.holds(it));
        let nodes = self.nodes.get(self.dialled_by(flow)?)?.iter();
        nodes.min_by_key(|node| (!holds_address(node), node.corner.y.abs_diff(start.y))).map(|node| node.corner)
    }
}
