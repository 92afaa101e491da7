//! An interface in one of its subnets, and which of a machine's interfaces a connection uses.

use std::net::IpAddr;

use super::{Family, Interface, Model, NetworkAddress, Subnet, public_address};
use crate::check::{FlowSource, Id, Known};
use crate::logic::{all, any};

#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub interface: &'a Interface,
    pub subnet: &'a Subnet,
}

impl Placement<'_> {
    pub fn flow_source(&self) -> FlowSource {
        FlowSource { subnet: Some(self.subnet.id.clone()), ..self.interface.flow_source() }
    }

    pub fn has(&self, family: Family) -> Known<bool> {
        let Self { interface, subnet } = self;
        let is_given_one = match family {
            Family::Ipv4 => interface.wants_ipv4.clone(),
            Family::Ipv6 => any([interface.wants_ipv6.clone(), subnet.assigns_ipv6.clone()]),
        };
        all([subnet.has(family), is_given_one])
    }

    /// The public address that the cloud translates to its own.
    pub fn public_ipv4(&self) -> Known<Option<NetworkAddress>> {
        let Self { interface, subnet } = self;
        let has_one = interface.reserved_address.is_some()
            || interface.wants_public_ipv4.value.clone()?.map_or_else(|| subnet.assigns_public_ipv4.clone(), Ok)?;
        Ok(has_one.then(|| public_address(&interface.id, interface.reserved_address.as_ref())))
    }
}

impl Model {
    pub fn placements<'a>(&'a self, interface: &'a Interface) -> impl Iterator<Item = Placement<'a>> {
        let subnets = interface.subnets.iter().filter_map(|id| self.subnets.get(id));
        subnets.map(move |subnet| Placement { interface, subnet })
    }

    pub fn placement_of(&self, source: &FlowSource) -> Option<Placement<'_>> {
        let (interface, subnet) = (self.interfaces.get(&source.id)?, source.subnet.as_ref()?);
        if !interface.others.is_empty() && !interface.subnets.contains(subnet) {
            return self.placements(interface).next();
        }
        Some(Placement { interface, subnet: self.subnets.get(subnet)? })
    }

    /// The machine as the source of a flow, in the subnet of the first interface that has an address.
    pub fn shown_source(&self, first: Placement<'_>) -> FlowSource {
        let has_address = |side: &Placement<'_>| Family::BOTH.iter().any(|family| side.has(*family) != Ok(false));
        let side = self.sides(first).find(has_address).unwrap_or(first);
        Placement { subnet: side.subnet, ..first }.flow_source()
    }

    /// The first interface of the machine that has this one.
    pub fn holder<'a>(&'a self, interface: &'a Interface) -> &'a Interface {
        match &interface.attached_to {
            Some(Ok(machine)) => self.interfaces.get(machine).unwrap_or(interface),
            _ => interface,
        }
    }

    pub fn first_of_holder<'a>(&'a self, placement: Placement<'a>) -> Placement<'a> {
        if placement.interface.attached_to.is_none() {
            return placement;
        }
        self.placements(self.holder(placement.interface)).next().unwrap_or(placement)
    }

    /// Each interface that the machine sends from, starting with `first`.
    pub fn sides<'a>(&'a self, first: Placement<'a>) -> impl Iterator<Item = Placement<'a>> {
        let others = first.interface.others.iter().filter_map(|id| self.interfaces.get(id));
        std::iter::once(first).chain(others.flat_map(|other| self.placements(other)))
    }

    /// A machine sends from its interface in the destination's network, or else from the first that has the family.
    pub fn sender<'a>(&'a self, first: Placement<'a>, family: Family, network: Option<&Id>) -> Placement<'a> {
        if first.interface.others.is_empty() {
            return first;
        }
        let usable = || self.sides(first).filter(|side| side.has(family) != Ok(false));
        let in_network = usable().find(|side| Some(&side.subnet.network) == network);
        in_network.or_else(|| usable().next()).unwrap_or(first)
    }

    pub fn sender_to_literal<'a>(&'a self, first: Placement<'a>, ip: IpAddr) -> Placement<'a> {
        let holds = |side: &Placement<'_>| self.networks.get(&side.subnet.network).is_some_and(|it| it.holds(ip));
        self.sides(first).find(holds).unwrap_or(first)
    }

    /// The interface of the machine `to` that is in a private network with the machine `from`, or else its first.
    pub fn nearest_side<'a>(&'a self, to: Placement<'a>, from: Placement<'a>) -> Placement<'a> {
        let is_shared = |side: &Placement<'_>| self.sides(from).any(|own| own.subnet.network == side.subnet.network);
        self.sides(to).find(|side| !side.subnet.is_on_internet && is_shared(side)).unwrap_or(to)
    }
}
