//! The parts of a network that a report shows.

use std::collections::HashMap;

use super::{Family, Gateway, Id, Interface, Model, Placement, Range, ServiceKind, Subnet};
use crate::check::{Area, Element, ElementKind, Topology};

impl Model {
    pub fn topology(&self) -> Topology {
        let mut elements = Vec::new();
        for interface in self.interfaces.values().filter(|interface| self.shown_as(interface) == &interface.id) {
            let sides = self.placements(interface).flat_map(|first| self.sides(first));
            let has_address = |side: &Placement<'_>| Family::BOTH.iter().any(|family| side.has(*family) != Ok(false));
            let subnets: Vec<Id> = sides.filter(has_address).map(|side| side.subnet.id.clone()).collect();
            elements.push(Element::new(&interface.id, &interface.name, ElementKind::Machines, &subnets));
        }
        for balancer in self.balancers.values() {
            let hosts = balancer.addresses.iter().map(ToString::to_string).chain(balancer.names.iter().cloned());
            let element = Element::new(&balancer.id, &balancer.name, ElementKind::Balancer, &balancer.subnets);
            elements.push(Element { hosts: hosts.collect(), ..element });
        }
        for (id, service) in &self.services {
            let kind = match service.kind {
                ServiceKind::Endpoint => ElementKind::Endpoint,
                ServiceKind::Store => ElementKind::Store,
            };
            elements.push(Element::new(id, &service.name, kind, &service.subnets));
        }
        let users = self.networks_by_gateway();
        for (id, gateway) in &self.gateways {
            let network = users.get(id).map(|network| self.name_of_network(network));
            elements.extend(element_of(id, gateway).map(|element| Element { network, ..element }));
        }
        Topology { subnets: self.subnets.values().map(|subnet| self.area(subnet)).collect(), elements }
    }

    /// A machine that sends from several interfaces has a box of its own name in the subnet of each.
    pub fn shown_as<'a>(&'a self, interface: &'a Interface) -> &'a Id {
        let holder = self.holder(interface);
        if holder.others.contains(&interface.id) { &holder.id } else { &interface.id }
    }

    /// The first network that sends anything to each gateway.
    fn networks_by_gateway(&self) -> HashMap<&Id, &Id> {
        let mut tables: HashMap<&Id, &Id> = HashMap::new();
        let mut users = HashMap::new();
        for subnet in self.subnets.values().filter(|subnet| !subnet.is_on_internet) {
            tables.extend(subnet.route_table.iter().map(|table| (table, &subnet.network)));
            users.extend(subnet.translator.iter().flatten().map(|nat| (nat, &subnet.network)));
        }
        for (id, table) in &self.route_tables {
            let Some(network) = tables.get(id) else { continue };
            for gateway in table.routes.iter().flat_map(|route| &route.gateway) {
                users.entry(gateway).or_insert(*network);
            }
        }
        users
    }

    fn name_of_network(&self, id: &Id) -> Id {
        format!("{} {id}", self.phrases.network_noun).into()
    }

    fn area(&self, subnet: &Subnet) -> Area {
        let range = |family| match subnet.range(family).value.as_ref().ok()?.as_ref()? {
            Range::Net(net) => Some(net.to_string()),
            _ => Some(family.to_string()),
        };
        Area {
            id: subnet.id.clone(),
            name: subnet.name.clone(),
            network: if subnet.is_on_internet { None } else { Some(self.name_of_network(&subnet.network)) },
            zone: subnet.zone.as_ref().ok().map(ToString::to_string),
            ranges: Family::BOTH.into_iter().filter_map(range).collect(),
        }
    }
}

/// `None` for what is no box of its own, such as a machine that forwards.
fn element_of(id: &Id, gateway: &Gateway) -> Option<Element> {
    let (kind, subnets) = match gateway {
        Gateway::Internet => (ElementKind::InternetGateway, &[][..]),
        Gateway::EgressOnly => (ElementKind::EgressOnlyGateway, &[][..]),
        Gateway::Nat(nat) => (ElementKind::NatGateway, nat.subnet.as_slice()),
        Gateway::Endpoint => (ElementKind::Endpoint, &[][..]),
        Gateway::Hub(_) => (ElementKind::TransitGateway, &[][..]),
        Gateway::Peering(..) | Gateway::Unseen(_) => (ElementKind::OtherGateway, &[][..]),
        Gateway::Instance(_) | Gateway::DeadEnd(_) => return None,
    };
    Some(Element::new(id, id, kind, subnets))
}
