//! The network interfaces of machines.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Extent, Family, Membership, NetworkAddress, Resolver};
use crate::check::{Doubt, FlowSource, Id, Known, Obstacle, Setting};
use crate::source::Span;

/// An interface of one machine, or of each in a group of like ones. The first also stands for the machine.
#[derive(Clone, Debug)]
pub struct Interface {
    pub id: Id,
    pub name: Arc<str>,
    /// It is in any one of them.
    pub subnets: Vec<Id>,
    pub membership: Membership,
    pub wants_ipv4: Known<bool>,
    pub wants_ipv6: Known<bool>,
    /// Whether the cloud translates a public address to it. `None` leaves that to the subnet.
    pub wants_public_ipv4: Setting<Option<bool>>,
    pub reserved_address: Option<ReservedAddress>,
    pub fixed_addresses: Vec<IpAddr>,
    /// The other resources that declare it, and whose attributes are its addresses.
    pub declared_as: Vec<Id>,
    /// For an interface besides a machine's first, that machine.
    pub attached_to: Option<Known<Id>>,
    /// On a first interface, the machine's others that it is sure to send from.
    pub others: Vec<Id>,
    /// Replaces its subnet's.
    pub route_table: Option<Known<Id>>,
    /// On a first interface, replaces its network's.
    pub resolver: Option<Box<Resolver>>,
    /// The cloud then drops packets that are neither from it nor to it.
    pub checks_source: Setting<bool>,
    /// On a first interface: the machine forwards for others, under its own address.
    pub masquerades: bool,
    /// If it does not masquerade all packets, the senders whose packets it does.
    pub masqueraded_ranges: Vec<ipnet::IpNet>,
    /// On a first interface: set if the machine is known to drop what is routed to it.
    pub if_not_masquerading: Option<Box<Obstacle>>,
    /// On a first interface: the filters that the machine's boot turns on, on the machine itself.
    pub host_firewalls: Vec<Id>,
    /// Its group replaces a machine that fails a balancer's health check.
    pub is_replaced_if_unhealthy: bool,
    pub template: Option<Id>,
    /// How many machines there can be at once.
    pub max_count: u32,
    /// Set if there may be no machine to dial.
    pub doubt: Option<Doubt>,
    pub advice: InterfaceAdvice,
    pub place: Option<Span>,
}

/// Each replaces one of the cloud's [`super::Phrases`], for a kind of machine that is set up differently.
#[derive(Clone, Copy, Debug, Default)]
pub struct InterfaceAdvice {
    pub give_public_address: Option<&'static str>,
    pub way_out: Option<&'static str>,
}

impl Interface {
    /// That of one machine, with an IPv4 address and nothing else.
    pub fn new(id: Id, name: Arc<str>) -> Self {
        Self {
            id,
            name,
            subnets: Vec::new(),
            membership: Membership::default(),
            wants_ipv4: Ok(true),
            wants_ipv6: Ok(false),
            wants_public_ipv4: None.into(),
            reserved_address: None,
            fixed_addresses: Vec::new(),
            declared_as: Vec::new(),
            attached_to: None,
            others: Vec::new(),
            route_table: None,
            resolver: None,
            checks_source: true.into(),
            masquerades: false,
            masqueraded_ranges: Vec::new(),
            if_not_masquerading: None,
            host_firewalls: Vec::new(),
            is_replaced_if_unhealthy: false,
            template: None,
            max_count: 1,
            doubt: None,
            advice: InterfaceAdvice::default(),
            place: None,
        }
    }

    /// The machine as the source of a flow, whichever subnet it is in.
    pub fn flow_source(&self) -> FlowSource {
        FlowSource { id: self.id.clone(), name: self.name.clone(), subnet: None }
    }

    /// The other resources whose attributes are its addresses.
    pub fn aliases(&self) -> impl Iterator<Item = &Id> {
        self.declared_as.iter().chain(self.reserved_address.as_ref().map(|address| &address.id))
    }
}

/// A public IPv4 address that is a resource of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReservedAddress {
    pub id: Id,
    /// Allocated by these files, so that no literal can name it.
    pub fresh: bool,
    /// It is given to a machine that runs already.
    pub is_attached_later: bool,
    /// As a plan or a state has recorded it.
    pub number: Option<IpAddr>,
}

impl ReservedAddress {
    pub fn new(id: Id, fresh: bool) -> Self {
        Self { id, fresh, is_attached_later: false, number: None }
    }
}

/// The public IPv4 address of `owner`.
pub fn public_address(owner: &Id, reserved: Option<&ReservedAddress>) -> NetworkAddress {
    let mut owners = Vec::new();
    // A machine's own attribute does not hold the address that is attached to it later.
    if reserved.is_none_or(|reserved| !reserved.is_attached_later) {
        owners.push(owner.clone());
    }
    owners.extend(reserved.map(|reserved| reserved.id.clone()));
    let extent = Extent::Allocated { fresh: reserved.is_none_or(|reserved| reserved.fresh) };
    let number = reserved.and_then(|reserved| reserved.number);
    NetworkAddress { owners, number, ..NetworkAddress::new(Family::Ipv4, extent) }
}
