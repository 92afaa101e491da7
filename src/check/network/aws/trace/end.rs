//! The two ends of a connection: their addresses, groups and subnets.

use std::ops::RangeInclusive;

use super::Placement;
use crate::check::network::aws::address::{Address, Extent, Family, Range};
use crate::check::network::aws::model::{EksCompute, ElasticIp, Id, Machine, Membership, Nat, Subnet};
use crate::check::{Cause, Known, Obstacle};
use crate::logic::{all, any};

/// What owns an end, where that changes how it behaves.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Machine(&'a Machine),
    Nat(&'a Id, &'a Nat),
    Other,
}

#[derive(Clone)]
pub struct End<'a> {
    pub owner: Owner<'a>,
    pub address: Address,
    /// `None` if no group filters it, and no group reference matches it.
    pub membership: Option<&'a Membership>,
    /// `None` outside the VPCs.
    pub subnet: Option<&'a Subnet>,
}

impl<'a> End<'a> {
    pub fn outside(address: Address) -> Self {
        Self { owner: Owner::Other, address, membership: None, subnet: None }
    }

    /// An interface somewhere in the subnet's range.
    pub fn inside(subnet: &'a Subnet, family: Family, membership: Option<&'a Membership>) -> Self {
        let extent = match &subnet.range(family).value {
            Ok(Some(range)) => Extent::Within(range.clone()),
            Ok(None) => Extent::Allocated { fresh: true },
            Err(doubt) => Extent::Within(Range::Unknown(family, doubt.clone())),
        };
        let address = Address { vpc: Some(subnet.vpc.clone()), ..Address::new(family, extent) };
        Self { owner: Owner::Other, address, membership, subnet: Some(subnet) }
    }

    pub fn of_machine(placement: Placement<'a>, family: Family) -> Self {
        let machine = placement.machine;
        let mut end = Self::inside(placement.subnet, family, Some(&machine.membership));
        end.owner = Owner::Machine(machine);
        end.address.owners = std::iter::once(&machine.id).chain(&machine.interfaces).cloned().collect();
        end.pinned(machine.fixed_addresses.iter().copied().find(|ip| Family::of(*ip) == family))
    }

    pub fn pinned(mut self, ip: Option<std::net::IpAddr>) -> Self {
        if let Some(ip) = ip {
            self.address.extent = Extent::Within(Range::Net(ip.into()));
        }
        self
    }

    /// The ports that replies to this end come back to.
    pub fn reply_ports(&self) -> RangeInclusive<u16> {
        match self.owner {
            Owner::Machine(_) => 32768..=60999,
            Owner::Nat(..) | Owner::Other => 1024..=65535,
        }
    }

    /// The IPv4 address that an internet gateway gives this end's packets.
    pub fn public_ipv4(&self) -> Known<Option<Address>> {
        match (self.owner, self.subnet) {
            (Owner::Machine(machine), Some(subnet)) => Placement { machine, subnet }.public_ipv4(),
            (Owner::Nat(id, nat), _) => {
                Ok(nat.public_address.clone()?.map(|elastic| public_address(id, Some(&elastic))))
            }
            _ => Ok(None),
        }
    }
}

pub fn public_address(owner: &Id, elastic: Option<&ElasticIp>) -> Address {
    let extent = Extent::Allocated { fresh: elastic.is_none_or(|elastic| elastic.fresh) };
    // An instance's own `public_ip` is not the address that is attached to it later.
    let own = Some(owner).filter(|_| elastic.is_none_or(|elastic| !elastic.is_attached_later));
    let owners = own.into_iter().chain(elastic.map(|elastic| &elastic.id)).cloned().collect();
    Address { owners, ..Address::new(Family::Ipv4, extent) }
}

impl Placement<'_> {
    pub fn has(&self, family: Family) -> Known<bool> {
        match family {
            Family::Ipv4 => self.subnet.has(family),
            Family::Ipv6 => {
                all([self.subnet.has(family), any([self.machine.wants_ipv6.clone(), self.subnet.assigns_ipv6.clone()])])
            }
        }
    }

    pub fn public_ipv4(&self) -> Known<Option<Address>> {
        let Self { machine, subnet } = self;
        let has_one = machine.elastic_ip.is_some()
            || machine.wants_public_ipv4.value.clone()?.map_or_else(|| subnet.assigns_public_ipv4.clone(), Ok)?;
        Ok(has_one.then(|| public_address(&machine.id, machine.elastic_ip.as_ref())))
    }

    pub fn lacks(&self, family: Family) -> Obstacle {
        let Self { machine, subnet } = self;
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
            let reason = format!("{} asks for no IPv6 address, and subnet {} assigns none", machine.name, subnet.name);
            let help = "set `ipv6_address_count = 1`, or `assign_ipv6_address_on_creation` on the subnet";
            Obstacle::new(Cause::AddressFamily, reason, help).by(machine.id.clone()).at(machine.place.clone())
        };
        obstacle.rooted_in(format!("no {family}")).about_address(format!("an {family} address"))
    }

    pub fn lacks_public_address(&self) -> Obstacle {
        let Self { machine, subnet } = self;
        let reason = format!("{} gets no public IPv4 address, which an internet gateway needs", machine.name);
        let own = match machine.eks {
            Some(EksCompute::Fargate) => "give the profile only private subnets",
            Some(EksCompute::NodeGroup | EksCompute::AutoMode) => "set `map_public_ip_on_launch = true` on the subnet",
            Some(EksCompute::NodeClass) => "set `associatePublicIPAddress: true`",
            None => "set `associate_public_ip_address = true`",
        };
        let help = format!("{own}, or route subnet {} through a NAT gateway in another subnet", subnet.name);
        let place = machine.wants_public_ipv4.place.clone().or(machine.place.clone());
        let root = place.as_ref().map_or_else(|| machine.id.to_string(), ToString::to_string);
        Obstacle::new(Cause::NoPublicAddress, reason, help).rooted_in(root).by(machine.id.clone()).at(place)
    }
}
