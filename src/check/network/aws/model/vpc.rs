//! VPCs, their subnets, and the routes and gateways between them.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

use super::Naming;
use crate::check::network::aws::address::{Family, Range};
use crate::check::network::aws::zones::AvailabilityZone;
use crate::check::{Doubt, Host, Id, Known, Setting};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Vpc {
    pub ranges: Vec<Range>,
    /// Set unless these files create it, and so show all that is in it.
    pub unseen: Option<Doubt>,
    /// Its ID is not known, so it may be the same VPC as another.
    pub anonymous: bool,
    pub dns_support: Setting<bool>,
    pub dns_hostnames: Setting<bool>,
    /// False if DHCP options name other servers.
    pub amazon_resolver: Setting<bool>,
    /// Those other servers, if a query must reach one of them.
    pub dns_servers: Vec<Host>,
    pub search_domains: Vec<String>,
    pub region: Option<String>,
    /// It is the account's default VPC, taken to be as AWS makes it.
    pub is_default: bool,
}

impl Vpc {
    pub fn holds(&self, ip: IpAddr) -> bool {
        self.ranges.iter().any(|range| matches!(range, Range::Net(net) if net.contains(&ip)))
    }

    /// Amazon's resolver is at the third address of the first range.
    pub fn resolver(&self) -> Option<IpAddr> {
        let Some(Range::Net(net)) = self.ranges.first() else { return None };
        net.hosts().nth(1)
    }

    /// It also has a link-local address in each family.
    pub fn is_resolver(&self, ip: IpAddr) -> bool {
        self.resolver() == Some(ip)
            || ip == IpAddr::from([169, 254, 169, 253])
            || ip == IpAddr::from([0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x253])
    }
}

/// What VPC Block Public Access leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicAccess {
    Open,
    /// Only through a NAT gateway or an egress-only gateway.
    EgressOnly,
    Blocked,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub id: Id,
    pub name: Arc<str>,
    pub vpc: Id,
    pub zone: Known<AvailabilityZone>,
    pub ipv4: Setting<Option<Range>>,
    pub ipv6: Setting<Option<Range>>,
    pub assigns_ipv6: Known<bool>,
    pub assigns_public_ipv4: Known<bool>,
    pub dns64: Setting<bool>,
    pub naming: Naming,
    pub public_access: Setting<PublicAccess>,
    pub route_table: Known<Id>,
    /// The resource that gives it that table, unless it has the main one.
    pub association: Option<Id>,
    /// `None` lets everything through, as a new VPC's default ACL does.
    pub acl: Known<Option<Id>>,
    /// Set unless these files create it, and so show all that is in it.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

impl Subnet {
    pub fn range(&self, family: Family) -> &Setting<Option<Range>> {
        if family == Family::Ipv4 { &self.ipv4 } else { &self.ipv6 }
    }

    pub fn has(&self, family: Family) -> Known<bool> {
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
}

#[derive(Clone, Debug, Default)]
pub struct RouteTable {
    /// Without the implicit local ones.
    pub routes: Vec<Route>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub id: Id,
    pub destination: Range,
    pub gateway: Known<Id>,
    /// A separate route on a table that has inline ones, which remove it at the next apply.
    pub overwritten: bool,
    /// Set if the route may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Route {
    pub fn new(id: Id, destination: Range, gateway: Known<Id>, place: Option<Span>) -> Self {
        Self { id, destination, gateway, overwritten: false, doubt: None, place }
    }
}

#[derive(Clone, Debug)]
pub enum Gateway {
    Internet,
    EgressOnly,
    Nat(Nat),
    /// A gateway endpoint, which serves only the prefix list routed to it.
    Endpoint,
    /// A machine that forwards for others.
    Instance(Id),
    /// Between two VPCs that are both in the files, and whether it is accepted.
    Peering([Id; 2], Known<bool>),
    Unseen(UnseenGateway),
}

#[derive(Clone, Debug)]
pub struct Nat {
    /// `None` for a regional gateway.
    pub subnet: Option<Id>,
    /// Its Elastic IP; none for a private gateway.
    pub public_address: Known<Option<ElasticIp>>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElasticIp {
    pub id: Id,
    /// Allocated by these files, so that no literal can name it.
    pub fresh: bool,
    /// It is given to an instance that runs already.
    pub is_attached_later: bool,
}

/// A transit gateway, an existing NAT gateway, an appliance: its far side is not in the files.
#[derive(Clone, Debug)]
pub struct UnseenGateway {
    pub kind: UnseenKind,
    /// From facts.
    pub reaches: Option<Vec<IpNet>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum UnseenKind {
    #[strum(to_string = "NAT gateway")]
    Nat,
    #[strum(to_string = "transit gateway")]
    Transit,
    #[strum(to_string = "peering connection")]
    Peering,
    #[strum(to_string = "gateway")]
    Other,
}
