//! An AWS network as plain data. `read` builds one from Terraform; `trace` is a pure function of it.
//!
//! Every map is ordered by ID, so the order of resources in the files cannot change a verdict.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use ipnet::IpNet;

use super::address::{Family, Range};
use super::index::Index;
use super::missing_facts::MissingFacts;
use super::services::AwsService;
use super::zones::AvailabilityZone;
use crate::check::model::known::{Doubt, Known, Setting};
use crate::check::{Direction, FlowSource, Host, Obstacle, Protocol};
pub use crate::check::{Id, Publication};
use crate::facts::names::NameFacts;
use crate::glob::Glob;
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
    pub databases: BTreeMap<Id, Database>,
    /// By each key of [`crate::check::EksClusters::by_alias`].
    pub eks: BTreeMap<Id, Arc<EksCluster>>,
    pub dns: Dns,
    /// What each data source finds here, and what else is only another name for something.
    pub found: BTreeMap<Id, Vec<Id>>,
    /// The region of each bucket and repository, where that is known.
    pub regions: BTreeMap<Id, String>,
    /// Hosts that are in the subnets but not in the files, and that by the facts take any connection.
    pub other_addresses: Vec<IpAddr>,
    /// Set if something in the files has an address or a subnet that is not known, so that any literal may be its.
    pub unplaced: Option<Doubt>,
    /// Resources that something unseen may add to, such as a module that is not downloaded.
    /// What they lack is in doubt rather than missing.
    pub incomplete: BTreeMap<Id, Doubt>,
    /// Resources on which something acts that is not modelled. Whatever passes them is in doubt.
    pub unread: BTreeMap<Id, Doubt>,
    pub missing_facts: MissingFacts,
    /// Built by the first trace, so whoever changes the network after that clears it.
    pub index: OnceLock<Index>,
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

    /// Amazon's resolver is at the third address of the first range, and at a link-local address in each family.
    pub fn is_resolver(&self, ip: IpAddr) -> bool {
        let is_third = matches!(self.ranges.first(), Some(Range::Net(net)) if net.hosts().nth(1) == Some(ip));
        is_third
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

/// How an instance's private host name is made. `None` leaves it to the subnet, and then to AWS.
#[derive(Clone, Copy, Debug, Default)]
pub struct Naming {
    /// From its ID, and not from its IPv4 address.
    pub by_resource: Option<bool>,
    pub a_record: Option<bool>,
    pub aaaa_record: Option<bool>,
}

impl Naming {
    pub fn or(self, other: Self) -> Self {
        Self {
            by_resource: self.by_resource.or(other.by_resource),
            a_record: self.a_record.or(other.a_record),
            aaaa_record: self.aaaa_record.or(other.aaaa_record),
        }
    }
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

impl Membership {
    pub fn add(&mut self, more: Self) {
        self.groups.extend(more.groups);
        self.unseen = self.unseen.take().or(more.unseen);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Acl {
    pub entries: Vec<AclEntry>,
    /// It has separate rules beside inline ones, which remove them at the next apply.
    pub has_overwritten_rules: bool,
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
    pub metadata_without_token: Setting<bool>,
    pub naming: Naming,
    /// AWS then drops packets that are neither from it nor to it.
    pub checks_source: Setting<bool>,
    pub masquerades: bool,
    pub template: Option<Id>,
    /// The files give its region. Otherwise the names of the services that it calls are made without one.
    pub has_region: bool,
    pub eks: Option<EksCompute>,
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

    /// The other resources whose attributes are its addresses.
    pub fn aliases(&self) -> impl Iterator<Item = &Id> {
        self.interfaces.iter().chain(self.elastic_ip.as_ref().map(|address| &address.id))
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
            metadata_without_token: true.into(),
            naming: Naming::default(),
            checks_source: true.into(),
            masquerades: false,
            template: None,
            has_region: false,
            eks: None,
            max_count: 1,
            doubt: None,
            place: None,
        }
    }
}

/// The kinds of node that EKS, or a controller in it, starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EksCompute {
    NodeGroup,
    Fargate,
    AutoMode,
    NodeClass,
}

#[derive(Clone, Debug)]
pub struct EksCluster {
    pub id: Id,
    /// The machine that stands for the control plane's interfaces in the VPC.
    pub interfaces: Id,
    pub private: Setting<bool>,
    pub public: Setting<bool>,
    /// The clients that the public endpoint admits.
    pub admitted: Vec<Range>,
    pub admitted_at: Option<Span>,
    pub ipv6: Setting<bool>,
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
    pub id: Id,
    pub traffic: Known<Traffic>,
    /// In order. The last is the default, and has no conditions.
    pub rules: Vec<ListenerRule>,
    /// Set if the listener may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Listener {
    pub fn target_groups(&self) -> impl Iterator<Item = &Id> {
        self.rules.iter().flat_map(|rule| match &rule.action {
            Ok(Action::Forward(groups)) => groups.as_slice(),
            _ => &[],
        })
    }
}

#[derive(Clone, Debug)]
pub struct ListenerRule {
    pub id: Id,
    pub conditions: Vec<Condition>,
    pub action: Known<Action>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Path(Vec<Glob>),
    Host(Vec<Glob>),
    /// It may or may not hold.
    Other,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Each of these target groups gets a share.
    Forward(Vec<Id>),
    /// The balancer answers by itself, as with a redirect.
    Answer,
    /// It answers with this error status.
    Refuse(i64),
}

#[derive(Clone, Debug)]
pub struct TargetGroup {
    pub vpc: Option<Id>,
    /// With every target unhealthy, it sends to all of them. A classic balancer sends to none.
    pub fails_open: bool,
    /// Each connection starts with a PROXY header.
    pub sends_proxy_header: Setting<bool>,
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
    /// Those that the files pin.
    pub addresses: Vec<IpAddr>,
    pub membership: Membership,
}

/// An RDS instance or an Aurora cluster.
#[derive(Clone, Debug)]
pub struct Database {
    pub id: Id,
    pub subnets: Known<Vec<Id>>,
    pub membership: Membership,
    pub port: Known<u16>,
    pub families: Vec<Family>,
    pub is_public: Known<bool>,
    pub has_instance: Known<bool>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Dns {
    pub zones: BTreeMap<Id, Zone>,
    pub records: Vec<Record>,
    /// Names that software on the machines publishes once it runs, or why nothing will.
    pub at_run_time: BTreeMap<String, Result<Publication, Obstacle>>,
    pub forwarding: Vec<Forwarding>,
    /// The VPCs whose queries pass something that is not modelled, such as a DNS firewall.
    pub unread: BTreeMap<Id, Doubt>,
    /// The VPCs with an interface endpoint for a service that is not known.
    pub unknown_endpoints: BTreeMap<Id, Doubt>,
    pub facts: NameFacts,
}

/// A resolver rule, in one of its VPCs.
#[derive(Clone, Debug)]
pub struct Forwarding {
    pub vpc: Id,
    /// `None` if it is not known, or is the root.
    pub domain: Option<String>,
    /// It keeps its domain out of a wider rule.
    pub is_exception: bool,
    pub doubt: Doubt,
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
    pub policy: RoutingPolicy,
    pub is_written_at_boot: bool,
    /// Set if the record may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Record {
    pub fn new(id: Id, zone: Id, name: Known<String>, family: Option<Family>, values: Vec<Host>) -> Self {
        let policy = RoutingPolicy::Always;
        Self { id, zone, name, family, values, policy, is_written_at_boot: false, doubt: None, place: None }
    }
}

/// When Route 53 answers with a record, of several that have one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutingPolicy {
    /// For every query, or for a fixed share of them.
    Always,
    /// Depending on a health check, or on where the query comes from.
    Sometimes,
    /// Only if there is no other: it has weight 0, or is a failover's secondary.
    Standby,
}
