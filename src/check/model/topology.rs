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
    /// The VPC's address.
    pub network: Arc<str>,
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
    /// The addresses and DNS names that a balancer is known to have. They are never shown.
    pub hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ElementKind {
    Machines,
    Balancer,
    NatGateway,
    InternetGateway,
    EgressOnlyGateway,
    Endpoint,
    /// A transit gateway, a peering or an appliance.
    OtherGateway,
}
