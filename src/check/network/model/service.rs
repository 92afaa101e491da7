//! What the cloud runs for its users, as destinations.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Family, Membership, Range};
use crate::check::{Doubt, Id};
use crate::source::Span;

/// Something that has interfaces in the subnets and is no machine.
#[derive(Clone, Debug)]
pub struct ManagedService {
    pub id: Id,
    pub name: Arc<str>,
    pub kind: ServiceKind,
    pub subnets: Vec<Id>,
    /// Set if its subnets are not known.
    pub unplaced: Option<Doubt>,
    pub membership: Membership,
    pub families: Vec<Family>,
    /// Those that the files pin.
    pub addresses: Vec<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceKind {
    /// It is in each of its subnets, and a client finds one that works.
    Endpoint,
    /// It may be in any of its subnets, and moves on a failover. So each must work.
    Store,
}

/// A service on the internet that admits clients by their addresses, such as a managed cluster's API.
#[derive(Clone, Debug)]
pub struct PublicEndpoint {
    pub owner: Id,
    pub admitted: Vec<Range>,
    /// The argument that lists them.
    pub argument: &'static str,
    /// What to do about a client that it does not admit.
    pub help: String,
    pub place: Option<Span>,
}
