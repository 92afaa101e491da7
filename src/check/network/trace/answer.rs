//! What a name or an address leads to, in each family.

use std::net::IpAddr;

use super::Placement;
use super::balancer::Front;
use crate::check::network::model::{Family, Id, ManagedService, Model, NetworkAddress, PublicEndpoint, Subnet};
use crate::check::{Cause, Doubt, Obstacle};

/// A blocker, or a doubt that leaves nothing to trace.
pub type Resolved<T> = Result<T, Box<Obstacle>>;

#[derive(Clone)]
pub enum Recipient<'a> {
    Interface(Placement<'a>, Option<IpAddr>),
    /// A machine, dialled at its public IPv4 address.
    PublicSide(Placement<'a>),
    Balancer(Front<'a>),
    Service(&'a ManagedService),
    /// A host in one of the subnets that only the facts know of.
    Stated(&'a Subnet, IpAddr),
    PublicEndpoint(&'a PublicEndpoint),
    Outside(NetworkAddress),
}

impl<'a> Recipient<'a> {
    /// The network whose address is dialled, if it is a private one.
    pub fn network(&self, model: &'a Model) -> Option<&'a Id> {
        let subnet = match self {
            Self::Interface(placement, _) => placement.subnet,
            Self::Balancer(front) if front.public => return None,
            Self::Balancer(Front { side: Some((subnet, _)), .. }) | Self::Stated(subnet, _) => subnet,
            Self::Balancer(front) => model.subnets_of(front.balancer).next()?,
            Self::Service(service) => model.subnets.get(service.subnets.first()?)?,
            Self::PublicSide(_) | Self::PublicEndpoint(_) | Self::Outside(_) => return None,
        };
        Some(&subnet.network)
    }
}

#[derive(Default)]
pub struct DnsAnswer<'a> {
    pub ipv4: Vec<Recipient<'a>>,
    pub ipv6: Vec<Recipient<'a>>,
    /// An AAAA record that may or may not exist.
    pub perhaps_ipv6: Option<(Doubt, Recipient<'a>)>,
    /// Set if a query gives only some of the destinations, and which is not known.
    pub choice: Option<Doubt>,
    /// Set if the name may have another answer, in case this one does not work.
    pub doubt_if_blocked: Option<Doubt>,
    /// DNS64 helps only where there was a query.
    pub from_dns: bool,
}

impl<'a> DnsAnswer<'a> {
    pub fn of(family: Family, destination: Recipient<'a>) -> Self {
        let mut answer = Self::default();
        answer.add(family, destination);
        answer
    }

    pub fn of_service(service: &'a ManagedService) -> Self {
        let mut answer = Self::looked_up();
        for &family in &service.families {
            answer.add(family, Recipient::Service(service));
        }
        answer
    }

    pub fn looked_up() -> Self {
        Self { from_dns: true, ..Self::default() }
    }

    pub fn merged(answers: impl Iterator<Item = Resolved<Self>>) -> Resolved<Self> {
        let mut all = Self::default();
        for answer in answers {
            all.merge(answer?, None);
        }
        Ok(all)
    }

    /// With `only`, it takes the addresses of that family alone.
    pub fn merge(&mut self, other: Self, only: Option<Family>) {
        if only != Some(Family::Ipv6) {
            self.ipv4.extend(other.ipv4);
        }
        if only != Some(Family::Ipv4) {
            self.ipv6.extend(other.ipv6);
            self.perhaps_ipv6 = self.perhaps_ipv6.take().or(other.perhaps_ipv6);
        }
        self.choice = self.choice.take().or(other.choice);
        self.doubt_if_blocked = self.doubt_if_blocked.take().or(other.doubt_if_blocked);
        self.from_dns |= other.from_dns;
    }

    pub fn add(&mut self, family: Family, destination: Recipient<'a>) {
        if family == Family::Ipv4 { &mut self.ipv4 } else { &mut self.ipv6 }.push(destination);
    }
}

pub fn unresolvable(reason: impl Into<String>, help: &str) -> Obstacle {
    Obstacle::new(Cause::UnresolvableName, reason, help)
}
