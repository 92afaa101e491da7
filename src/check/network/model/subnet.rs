//! Private networks and their subnets.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

use super::{AvailabilityZone, Family, Range, Resolver};
use crate::check::{Doubt, Id, Known, Setting};
use crate::source::Span;

/// Subnets that reach one another with no route, such as a VPC's.
#[derive(Clone, Debug, Default)]
pub struct PrivateNetwork {
    pub ranges: Vec<Range>,
    /// Set unless these files create it, and so show all that is in it.
    pub unseen: Option<Doubt>,
    /// Its ID is not known, so it may be the same network as another.
    pub anonymous: bool,
    pub resolver: Resolver,
    pub region: Option<String>,
    /// What each flow that starts in it takes on trust.
    pub assumption: Option<&'static str>,
}

impl PrivateNetwork {
    pub fn holds(&self, ip: IpAddr) -> bool {
        self.ranges.iter().any(|range| matches!(range, Range::Net(net) if net.contains(&ip)))
    }
}

/// What a setting of the whole account leaves open between a subnet and the internet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicAccess {
    Open,
    /// Only through a NAT gateway or an egress-only gateway.
    EgressOnly,
    Blocked,
}

/// How many addresses the cloud keeps for itself at each end of a subnet's range.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reserved {
    pub first: u128,
    pub last: u128,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub id: Id,
    pub name: Arc<str>,
    pub network: Id,
    /// It stands for a cloud's public side: it has no range, and each interface in it holds public addresses itself.
    pub is_on_internet: bool,
    pub zone: Known<AvailabilityZone>,
    pub ipv4: Setting<Option<Range>>,
    pub ipv6: Setting<Option<Range>>,
    pub reserved: Reserved,
    pub assigns_ipv6: Known<bool>,
    pub assigns_public_ipv4: Known<bool>,
    pub dns64: Setting<bool>,
    pub public_access: Setting<PublicAccess>,
    pub route_table: Known<Id>,
    /// The NAT gateway that needs no route: it translates what reaches the internet gateway without a public address.
    pub translator: Known<Option<Id>>,
    /// What reaches the internet gateway without a public address still gets to the cloud's own services.
    pub reaches_services: Known<bool>,
    /// The filter on whatever enters or leaves it. `None` lets everything through.
    pub edge_filter: Known<Option<Id>>,
    /// Set unless these files create it, and so show all that is in it.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

impl Subnet {
    /// One that has no range yet, and that goes by its ID.
    pub fn new(id: Id, network: Id, route_table: Known<Id>) -> Self {
        Self {
            name: id.clone(),
            id,
            network,
            is_on_internet: false,
            zone: Ok(AvailabilityZone::Every),
            ipv4: None.into(),
            ipv6: None.into(),
            reserved: Reserved::default(),
            assigns_ipv6: Ok(false),
            assigns_public_ipv4: Ok(false),
            dns64: false.into(),
            public_access: PublicAccess::Open.into(),
            route_table,
            translator: Ok(None),
            reaches_services: Ok(false),
            edge_filter: Ok(None),
            unseen: None,
            place: None,
        }
    }

    pub fn range(&self, family: Family) -> &Setting<Option<Range>> {
        if family == Family::Ipv4 { &self.ipv4 } else { &self.ipv6 }
    }

    pub fn has(&self, family: Family) -> Known<bool> {
        if self.is_on_internet {
            return Ok(true);
        }
        self.range(family).value.as_ref().map(Option::is_some).map_err(Doubt::clone)
    }

    /// Whether it may have a range of this family whose numbers the files do not give.
    pub fn is_unnumbered(&self, family: Family) -> bool {
        !matches!(self.range(family).value, Ok(Some(Range::Net(_)) | None))
    }

    pub fn holds(&self, ip: IpAddr) -> Option<IpNet> {
        match self.range(Family::of(ip)).value {
            Ok(Some(Range::Net(net))) if net.contains(&ip) => Some(net),
            _ => None,
        }
    }

    /// Whether what is in `other` is sure to have a zone in common with it.
    pub fn shares_zone_with(&self, other: &Self) -> Known<bool> {
        if self.id == other.id {
            return Ok(true);
        }
        self.zone.as_ref().map_err(Doubt::clone)?.holds(other.zone.as_ref().map_err(Doubt::clone)?)
    }

    pub fn reserves(&self, ip: IpAddr) -> bool {
        let Some(net) = self.holds(ip) else { return false };
        let number = |ip: IpAddr| match ip {
            IpAddr::V4(ip) => u128::from(ip.to_bits()),
            IpAddr::V6(ip) => ip.to_bits(),
        };
        number(ip) - number(net.network()) < self.reserved.first
            || number(net.broadcast()) - number(ip) < self.reserved.last
    }
}
