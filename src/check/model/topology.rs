//! The shape of the traced network, for drawing. Flows name these parts by `id`.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Topology {
    pub subnets: Vec<Area>,
    pub elements: Vec<Element>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Area {
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// As the picture names it. `None` for a cloud's public side.
    pub network: Option<Arc<str>>,
    pub zone: Option<String>,
    pub ranges: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub kind: ElementKind,
    /// The subnets that it sits in; none for a gateway at the network's edge.
    pub subnets: Vec<Arc<str>>,
    /// For one that is in no subnet, the network that uses it.
    pub network: Option<Arc<str>>,
    /// The addresses and DNS names that a balancer is known to have. They are never shown.
    pub hosts: Vec<String>,
}

impl Element {
    pub fn new(id: &Arc<str>, name: &Arc<str>, kind: ElementKind, subnets: &[Arc<str>]) -> Self {
        Self { id: id.clone(), name: name.clone(), kind, subnets: subnets.to_vec(), network: None, hosts: Vec::new() }
    }
}

/// An element in one of its subnets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spot {
    pub element: Arc<str>,
    pub subnet: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ElementKind {
    Machines,
    Balancer,
    /// A database, a cache or a mount target.
    Store,
    NatGateway,
    InternetGateway,
    EgressOnlyGateway,
    Endpoint,
    TransitGateway,
    /// A peering, an appliance, or a gateway that exists already.
    OtherGateway,
}
