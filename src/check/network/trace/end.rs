//! The two ends of a connection: their addresses, filters and subnets.

use std::ops::RangeInclusive;

use super::{Placement, Walk};
use crate::check::network::model::{
    Balancer, Extent, Family, Id, Interface, Membership, Nat, NetworkAddress, Range, Subnet, public_address,
};
use crate::check::{Cause, Known, Obstacle};

/// What owns an end, where that changes how it behaves.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Interface(&'a Interface),
    Nat(&'a Id, &'a Nat),
    Other,
}

#[derive(Clone)]
pub struct End<'a> {
    pub owner: Owner<'a>,
    pub address: NetworkAddress,
    /// `None` if nothing filters it, and only a range can match it.
    pub membership: Option<&'a Membership>,
    /// `None` outside the networks.
    pub subnet: Option<&'a Subnet>,
}

impl<'a> End<'a> {
    pub fn outside(address: NetworkAddress) -> Self {
        Self { owner: Owner::Other, address, membership: None, subnet: None }
    }

    /// An interface somewhere in the subnet's range.
    pub fn inside(subnet: &'a Subnet, family: Family, membership: Option<&'a Membership>) -> Self {
        let extent = match &subnet.range(family).value {
            Ok(Some(range)) => Extent::Within(range.clone()),
            Ok(None) => Extent::Allocated { fresh: true },
            Err(doubt) => Extent::Within(Range::Unknown(family, doubt.clone())),
        };
        let address = NetworkAddress { network: Some(subnet.network.clone()), ..NetworkAddress::new(family, extent) };
        Self { owner: Owner::Other, address, membership, subnet: Some(subnet) }
    }

    pub fn of_interface(placement: Placement<'a>, family: Family) -> Self {
        let interface = placement.interface;
        let mut end = Self::inside(placement.subnet, family, Some(&interface.membership));
        end.owner = Owner::Interface(interface);
        end.address.owners = std::iter::once(&interface.id).chain(&interface.declared_as).cloned().collect();
        end.pinned(interface.fixed_addresses.iter().copied().find(|ip| Family::of(*ip) == family))
    }

    pub fn of_balancer(balancer: &'a Balancer, subnet: &'a Subnet, family: Family) -> Self {
        let mut end = Self::inside(subnet, family, balancer.membership.as_ref());
        end.address.owners.push(balancer.id.clone());
        end
    }

    pub fn pinned(mut self, ip: Option<std::net::IpAddr>) -> Self {
        if let Some(ip) = ip {
            self.address.extent = Extent::Within(Range::Net(ip.into()));
        }
        self
    }

    /// The routes that it sends by, from `subnet`.
    pub fn route_table(&self, subnet: &'a Subnet) -> &'a Known<Id> {
        match self.owner {
            Owner::Interface(Interface { route_table: Some(own), .. }) => own,
            _ => &subnet.route_table,
        }
    }

    /// The ports that replies to this end come back to.
    pub fn reply_ports(&self) -> RangeInclusive<u16> {
        match self.owner {
            Owner::Interface(_) => 32768..=60999,
            Owner::Nat(..) | Owner::Other => 1024..=65535,
        }
    }

    /// The IPv4 address that an internet gateway gives this end's packets.
    pub fn public_ipv4(&self) -> Known<Option<NetworkAddress>> {
        match (self.owner, self.subnet) {
            (_, Some(subnet)) if subnet.is_on_internet => Ok(Some(self.address.clone())),
            (Owner::Interface(interface), Some(subnet)) => Placement { interface, subnet }.public_ipv4(),
            (Owner::Nat(id, nat), _) => {
                Ok(nat.public_address.clone()?.map(|reserved| public_address(id, Some(&reserved))))
            }
            _ => Ok(None),
        }
    }
}

impl Walk<'_> {
    pub fn lacks(&self, Placement { interface, subnet }: Placement<'_>, family: Family) -> Obstacle {
        let other = if family == Family::Ipv4 { Family::Ipv6 } else { Family::Ipv4 };
        let obstacle = if subnet.has(family) == Ok(false) {
            let help = format!("bake only {other} addresses for these machines, or start them in dual-stack subnets");
            let reason = format!("subnet {} gives its instances no {family} address", subnet.name);
            let place = subnet.range(family).place.clone().or(subnet.place.clone());
            Obstacle::new(Cause::AddressFamily, reason, help)
                .plural(format!("subnets {{}} give their instances no {family} address"), &subnet.name)
                .by(subnet.id.clone())
                .at(place)
        } else {
            let reason = match (family, subnet.is_on_internet) {
                (_, true) => format!("{} has no public {family} address", interface.name),
                (Family::Ipv4, _) => format!("{} asks for no IPv4 address", interface.name),
                (Family::Ipv6, _) => {
                    format!("{} asks for no IPv6 address, and subnet {} assigns none", interface.name, subnet.name)
                }
            };
            let phrases = self.model.phrases;
            let help = if family == Family::Ipv4 { phrases.give_ipv4 } else { phrases.give_ipv6 };
            Obstacle::new(Cause::AddressFamily, reason, help).by(interface.id.clone()).at(interface.place.clone())
        };
        obstacle.rooted_in(format!("no {family}")).about_address(format!("an {family} address"))
    }

    pub fn lacks_public_address(&self, Placement { interface, subnet }: Placement<'_>) -> Obstacle {
        let reason = format!("{} gets no public IPv4 address, which an internet gateway needs", interface.name);
        let phrases = self.model.phrases;
        let own = interface.advice.give_public_address.unwrap_or(phrases.give_public_address);
        let help = format!("{own}, or {}", phrases.use_nat.replace("{subnet}", &subnet.name));
        let place = interface.wants_public_ipv4.place.clone().or(interface.place.clone());
        let root = place.as_ref().map_or_else(|| interface.id.to_string(), ToString::to_string);
        Obstacle::new(Cause::NoPublicAddress, reason, help).rooted_in(root).by(interface.id.clone()).at(place)
    }
}
