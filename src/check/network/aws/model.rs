//! An AWS network as plain data. `read` builds one from Terraform; `trace` is a pure function of it.
//!
//! Every map is ordered by ID, so the order of resources in the files cannot change a verdict.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ipnet::IpNet;

use super::address::{Family, Range};
use super::services::AwsService;
use crate::check::model::known::{Doubt, Known, Setting};
use crate::check::{Direction, FlowSource, Host, Obstacle, Protocol};
pub use crate::check::{Id, Publication};
use crate::facts::names::NameFacts;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct AwsNetwork {
    pub vpcs: BTreeMap<Id, Vpc>,
    pub subnets: BTreeMap<Id, Subnet>,
    pub route_tables: BTreeMap<Id, RouteTable>,
    pub gateways: BTreeMap<Id, Gateway>,
    /// The VPC, if any, of each internet gateway that the files create.
    pub attachments: BTreeMap<Id, Option<Id>>,
    pub security_groups: BTreeMap<Id, SecurityGroup>,
    /// Rules whose group is unknown. Each may be in any group.
    pub stray_rules: Vec<Rule>,
    pub acls: BTreeMap<Id, Acl>,
    pub machines: BTreeMap<Id, Machine>,
    pub balancers: BTreeMap<Id, Balancer>,
    pub target_groups: BTreeMap<Id, TargetGroup>,
    pub endpoints: BTreeMap<Id, InterfaceEndpoint>,
    pub dns: Dns,
    /// Hosts that are in the subnets but not in the files, and that by the facts take any connection.
    pub other_addresses: Vec<IpAddr>,
    /// Set if something in the files has an address or a subnet that is not known, so that any literal may be its.
    pub unplaced: Option<Doubt>,
    /// Resources that something unseen may add to, such as a module that is not downloaded.
    /// What they lack is in doubt rather than missing.
    pub incomplete: BTreeMap<Id, Doubt>,
}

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
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub id: Id,
    pub name: Arc<str>,
    pub vpc: Id,
    pub zone: Known<String>,
    pub ipv4: Setting<Option<Range>>,
    pub ipv6: Setting<Option<Range>>,
    pub assigns_ipv6: Known<bool>,
    pub assigns_public_ipv4: Known<bool>,
    pub dns64: Setting<bool>,
    pub route_table: Known<Id>,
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
    /// Set if the route may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Gateway {
    Internet,
    EgressOnly,
    Nat(Nat),
    /// A gateway endpoint, which serves only the prefix list routed to it.
    Endpoint,
    /// Between two VPCs that are both in the files.
    Peering([Id; 2]),
    Unseen(UnseenGateway),
}

#[derive(Clone, Debug)]
pub struct Nat {
    pub subnet: Id,
    /// Its Elastic IP; none for a private gateway.
    pub public_address: Known<Option<ElasticIp>>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElasticIp {
    pub id: Id,
    /// Allocated by these files, so that no literal can name it.
    pub fresh: bool,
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traffic {
    /// `None` is every protocol.
    pub protocol: Option<Protocol>,
    pub ports: RangeInclusive<u16>,
}

impl Traffic {
    pub const ALL: Self = Self { protocol: None, ports: 0..=u16::MAX };

    pub fn carries(&self, protocol: Protocol) -> bool {
        self.protocol.is_none_or(|own| own == protocol)
    }
}

#[derive(Clone, Debug, Default)]
pub struct SecurityGroup {
    pub rules: Vec<Rule>,
    /// Set if it may have further rules.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: Id,
    pub direction: Direction,
    pub traffic: Known<Traffic>,
    pub peer: Known<Peer>,
    /// Set if the rule may not exist.
    pub doubt: Option<Doubt>,
    /// A separate rule on a group that has inline ones, which remove it at the next apply.
    pub overwritten: bool,
}

impl Rule {
    pub fn new(id: Id, direction: Direction, traffic: Known<Traffic>, peer: Known<Peer>) -> Self {
        Self { id, direction, traffic, peer, doubt: None, overwritten: false }
    }
}

#[derive(Clone, Debug)]
pub enum Peer {
    Range(Range),
    Group(Id),
}

/// The security groups on an interface.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    pub groups: Vec<Id>,
    /// Set if there may be more.
    pub unseen: Option<Doubt>,
}

#[derive(Clone, Debug, Default)]
pub struct Acl {
    pub entries: Vec<AclEntry>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct AclEntry {
    pub direction: Direction,
    pub number: Known<i64>,
    pub allows: Known<bool>,
    pub traffic: Known<Traffic>,
    pub range: Range,
    /// Set if the entry may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

/// An instance, or a group of like ones.
#[derive(Clone, Debug)]
pub struct Machine {
    pub id: Id,
    pub name: Arc<str>,
    pub subnets: Vec<Id>,
    pub membership: Membership,
    /// `None` leaves it to the subnet.
    pub wants_public_ipv4: Setting<Option<bool>>,
    pub elastic_ip: Option<ElasticIp>,
    pub wants_ipv6: Known<bool>,
    pub fixed_addresses: Vec<IpAddr>,
    /// Interfaces and Elastic IP associations declared on their own, whose attributes are this machine's.
    pub interfaces: Vec<Id>,
    pub metadata: Setting<bool>,
    pub metadata_over_ipv6: Setting<bool>,
    /// How many instances there can be at once.
    pub max_count: u32,
    /// Set if it may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Machine {
    /// The machine as the source of a flow, whichever subnet it is in.
    pub fn flow_source(&self) -> FlowSource {
        FlowSource { id: self.id.clone(), name: self.name.clone(), subnet: None }
    }

    /// A machine with AWS's defaults.
    pub fn new(id: Id, name: Arc<str>) -> Self {
        Self {
            id,
            name,
            subnets: Vec::new(),
            membership: Membership::default(),
            wants_public_ipv4: None.into(),
            elastic_ip: None,
            wants_ipv6: Ok(false),
            fixed_addresses: Vec::new(),
            interfaces: Vec::new(),
            metadata: true.into(),
            metadata_over_ipv6: false.into(),
            max_count: 1,
            doubt: None,
            place: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Balancer {
    pub id: Id,
    pub name: Arc<str>,
    pub internal: Setting<bool>,
    pub dual_stack: Setting<bool>,
    pub cross_zone: Known<bool>,
    pub subnets: Vec<Id>,
    /// `None` for a network balancer without groups, which filters nothing.
    pub membership: Option<Membership>,
    pub listeners: Vec<Listener>,
    /// From facts, or pinned in the files. If it has any of a family in a subnet, it has no other there.
    pub addresses: Vec<IpAddr>,
    /// Facts gave `addresses`, so they are all that it has.
    pub addresses_complete: bool,
    /// Its DNS names, from facts.
    pub names: Vec<String>,
    pub elastic_ips: Vec<Id>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Listener {
    pub traffic: Known<Traffic>,
    /// Empty if the balancer answers by itself, as with a redirect.
    pub target_groups: Known<Vec<Id>>,
    /// Set if the listener may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct TargetGroup {
    pub port: Known<u16>,
    /// `None` is the traffic port.
    pub health_check_port: Known<Option<u16>>,
    pub family: Family,
    pub preserves_client: Setting<bool>,
    /// `None` leaves it to the balancer.
    pub cross_zone: Known<Option<bool>>,
    pub targets: Vec<Known<Target>>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub machine: Id,
    /// Overrides the group's.
    pub port: Known<Option<u16>>,
    /// Set if it may not be attached.
    pub doubt: Option<Doubt>,
}

/// A VPC endpoint of type `Interface` that takes over its service's usual name.
#[derive(Clone, Debug)]
pub struct InterfaceEndpoint {
    pub vpc: Id,
    pub service: AwsService,
    pub private_dns: Known<bool>,
    pub families: Vec<Family>,
    pub subnets: Vec<Id>,
    pub membership: Membership,
}

#[derive(Clone, Debug, Default)]
pub struct Dns {
    pub zones: BTreeMap<Id, Zone>,
    pub records: Vec<Record>,
    /// Names that software on the machines publishes once it runs, or why nothing will.
    pub at_run_time: BTreeMap<String, Result<Publication, Obstacle>>,
    /// Set if resolver rules forward some names elsewhere.
    pub forwarding: Option<Doubt>,
    pub facts: NameFacts,
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub name: Option<String>,
    pub private: bool,
    pub vpcs: Vec<Id>,
    /// These files create it, so it has no other records.
    pub complete: bool,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub id: Id,
    pub zone: Id,
    pub name: Known<String>,
    /// `None` for a CNAME.
    pub family: Option<Family>,
    pub values: Vec<Host>,
    /// Set if the record may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}
