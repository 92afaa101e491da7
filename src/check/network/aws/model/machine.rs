//! What runs in the subnets: machines, EKS clusters and databases.

use std::net::IpAddr;
use std::sync::Arc;

use super::{ElasticIp, Membership};
use crate::check::network::aws::address::{Family, Range};
use crate::check::{Doubt, FlowSource, Id, Known, Setting};
use crate::source::Span;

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
    /// For an interface besides a machine's first, that machine.
    pub attached_to: Option<Known<Id>>,
    pub metadata: Setting<bool>,
    pub metadata_over_ipv6: Setting<bool>,
    pub metadata_without_token: Setting<bool>,
    pub naming: Naming,
    /// AWS then drops packets that are neither from it nor to it.
    pub checks_source: Setting<bool>,
    pub masquerades: bool,
    pub template: Option<Id>,
    /// The files give its region. If not, a service's name without a region may be one that goldpath made up.
    pub has_region: bool,
    pub eks: Option<EksCompute>,
    /// How many instances there can be at once.
    pub max_count: u32,
    /// Set if there may be no instance to dial.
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
            attached_to: None,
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
