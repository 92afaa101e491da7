//! The parts of a network that a report shows.

use super::{Family, Gateway, Id, Model, Range, ServiceKind, Subnet};
use crate::check::{Area, Element, ElementKind, Topology};

impl Model {
    pub fn topology(&self) -> Topology {
        let element = |id: &Id, name: &Id, kind, subnets: &[Id]| Element {
            id: id.clone(),
            name: name.clone(),
            kind,
            subnets: subnets.to_vec(),
            hosts: Vec::new(),
        };
        let machines = self.interfaces.values().map(|it| element(&it.id, &it.name, ElementKind::Machines, &it.subnets));
        let balancers = self.balancers.values().map(|it| Element {
            hosts: it.addresses.iter().map(ToString::to_string).chain(it.names.iter().cloned()).collect(),
            ..element(&it.id, &it.name, ElementKind::Balancer, &it.subnets)
        });
        let endpoints = self.services.iter().filter(|(_, service)| service.kind == ServiceKind::Endpoint);
        let endpoints = endpoints.map(|(id, it)| element(id, &it.name, ElementKind::Endpoint, &it.subnets));
        let gateways = self.gateways.iter().map(|(id, gateway)| match gateway {
            Gateway::Internet => element(id, &"internet gateway".into(), ElementKind::InternetGateway, &[]),
            Gateway::EgressOnly => element(id, &"egress-only gateway".into(), ElementKind::EgressOnlyGateway, &[]),
            Gateway::Nat(nat) => element(id, &"NAT gateway".into(), ElementKind::NatGateway, nat.subnet.as_slice()),
            Gateway::Endpoint => element(id, id, ElementKind::Endpoint, &[]),
            Gateway::Peering(..) | Gateway::Instance(_) | Gateway::Unseen(_) | Gateway::DeadEnd(_) => {
                element(id, id, ElementKind::OtherGateway, &[])
            }
        });
        Topology {
            subnets: self.subnets.values().map(area).collect(),
            elements: machines.chain(balancers).chain(endpoints).chain(gateways).collect(),
        }
    }
}

fn area(subnet: &Subnet) -> Area {
    let ranges =
        Family::BOTH.into_iter().filter_map(|family| match subnet.range(family).value.as_ref().ok()?.as_ref()? {
            Range::Net(net) => Some(net.to_string()),
            _ => Some(family.to_string()),
        });
    Area {
        id: subnet.id.clone(),
        name: subnet.name.clone(),
        network: subnet.network.clone(),
        zone: subnet.zone.as_ref().ok().map(ToString::to_string),
        ranges: ranges.collect(),
    }
}
