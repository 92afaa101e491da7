//! Routes, and the gateways that they lead to.

use ipnet::IpNet;

use super::{Hub, Range, ReservedAddress};
use crate::check::{Doubt, Id, Known, Obstacle};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct RouteTable {
    /// Without the implicit local ones.
    pub routes: Vec<Route>,
    /// What to report when no route matches, if it is not that the table lacks one.
    pub if_no_route: Option<Obstacle>,
    pub place: Option<Span>,
}

impl RouteTable {
    pub fn new(routes: Vec<Route>, place: Option<Span>) -> Self {
        Self { routes, if_no_route: None, place }
    }
}

#[derive(Clone, Debug)]
pub struct Route {
    pub id: Id,
    pub destination: Range,
    /// Of the longest prefixes, the one with the lowest wins.
    pub priority: i64,
    pub gateway: Known<Id>,
    /// A separate route on a table that has inline ones, which remove it at the next apply.
    pub overwritten: bool,
    /// Set if the route may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Route {
    pub fn new(id: Id, destination: Range, gateway: Known<Id>, place: Option<Span>) -> Self {
        Self { id, destination, priority: 0, gateway, overwritten: false, doubt: None, place }
    }
}

#[derive(Clone, Debug)]
pub enum Gateway {
    Internet,
    EgressOnly,
    Nat(Nat),
    /// A way to one of the cloud's services, which serves only what is routed to it.
    Endpoint,
    /// The interface of a machine that forwards for others.
    Instance(Id),
    /// Between two networks that are both in the files, and whether it is accepted.
    Peering([Id; 2], Known<bool>),
    Hub(Hub),
    Unseen(UnseenGateway),
    /// A next hop that takes nothing, or that is not known.
    DeadEnd(Box<Obstacle>),
}

#[derive(Clone, Debug)]
pub struct Nat {
    /// `None` for a regional gateway.
    pub subnet: Option<Id>,
    /// None for a private gateway.
    pub public_address: Known<Option<ReservedAddress>>,
    pub place: Option<Span>,
}

/// An existing gateway, or an appliance: its far side is not in the files.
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
