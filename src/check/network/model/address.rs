//! Addresses that are only partly known before apply, and the ranges that rules and routes name.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;

use super::Phrases;
use crate::check::{Doubt, Id, Known, Obstacle};
pub use crate::net::Family;
use crate::net::{PRIVATE, is_private, v4, v6};

pub const NAT64: IpNet = v6(0x64, 0xff9b, 96);
const GLOBAL_IPV6: IpNet = v6(0x2000, 0, 3);
/// No real host is in these, though a literal from one often stands in for a public address.
const RESERVED: [IpNet; 10] = [
    v4(0, 0, 0, 8),
    v4(127, 0, 0, 8),
    v4(192, 0, 2, 24),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(198, 18, 0, 15),
    v4(169, 254, 0, 16),
    v4(224, 0, 0, 3),
    v6(0x2001, 0xdb8, 32),
    NAT64,
];

/// What a rule, a route or a subnet covers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    Net(IpNet),
    /// Part of a network's block that has no numbers yet.
    Carved(Carved),
    /// One resource's own address, given by reference.
    Single {
        owner: Id,
        family: Family,
        public: bool,
    },
    /// The addresses of one of the cloud's own services.
    Service(CloudService),
    Unknown(Family, Doubt),
}

/// One of the cloud's own services, which a network may reach without the internet.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CloudService {
    pub name: String,
    /// `None` where the host name does not say, which is taken to mean the network's own.
    pub region: Option<String>,
}

impl CloudService {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), region: None }
    }

    /// Whether an endpoint for this service also serves `host`.
    pub fn serves(&self, host: &Self) -> bool {
        self.name == host.name
            && self.region.as_ref().zip(host.region.as_ref()).is_none_or(|(own, theirs)| own == theirs)
    }
}

/// An address by whose it is. Only a reader knows which attributes and literals stand for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OwnedAddress {
    /// The address that an interface itself has.
    Interface(Id, Family),
    /// The public IPv4 address that the cloud translates to an interface's own.
    Public(Id),
    /// A balancer's address: that in one subnet, or else whichever works.
    Balancer { id: Id, subnet: Option<Id>, family: Family, public: bool },
    /// A name, which is then looked up.
    Name(String),
    /// An address that is switched off.
    Nobody(Box<Obstacle>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Carved {
    pub network: Id,
    pub family: Family,
    /// The files create the network. The cloud then picks its IPv6 block at apply, so no literal can mean that.
    pub managed: bool,
    /// The `newbits` and `netnum` of `cidrsubnet`; no bits is the whole block.
    pub bits: u8,
    pub number: u64,
}

impl Carved {
    fn contains(&self, other: &Self) -> bool {
        let extra = other.bits.checked_sub(self.bits);
        self.network == other.network
            && extra.is_some_and(|extra| other.number.checked_shr(extra.into()).unwrap_or(0) == self.number)
    }
}

/// One end of a connection, as precisely as the files give it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NetworkAddress {
    pub family: Family,
    pub extent: Extent,
    /// Set for an interface's own address.
    pub network: Option<Id>,
    /// The resources that have it as an attribute.
    pub owners: Vec<Id>,
    /// For an allocated address, the one that it turned out to be.
    pub number: Option<IpAddr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Within(Range),
    /// A public address from the cloud. One that is `fresh` is picked at apply or at launch.
    Allocated {
        fresh: bool,
    },
    /// A host on the internet, or one of the cloud's services there.
    Internet {
        name: String,
        service: Option<CloudService>,
    },
    /// Whichever client suits the rule, to ask whether a listener works for anyone at all.
    Anyone,
}

impl NetworkAddress {
    pub fn new(family: Family, extent: Extent) -> Self {
        Self { family, extent, network: None, owners: Vec::new(), number: None }
    }

    pub fn literal(ip: IpAddr) -> Self {
        Self::within(ip.into())
    }

    pub fn within(net: IpNet) -> Self {
        Self::new(Family::of(net.addr()), Extent::Within(Range::Net(net)))
    }

    /// An address that DNS64 made up.
    pub fn synthesised() -> Self {
        Self::new(Family::Ipv6, Extent::Within(Range::Net(NAT64)))
    }

    pub fn net(&self) -> Option<IpNet> {
        match self.extent {
            Extent::Within(Range::Net(net)) => Some(net),
            _ => None,
        }
    }

    /// Whether a packet for it could be delivered from the internet.
    pub fn is_public(&self) -> bool {
        match &self.extent {
            Extent::Within(_) if self.network.is_some() && self.family == Family::Ipv4 => false,
            Extent::Within(Range::Net(net)) => !is_private(net.addr()) && !NAT64.contains(net),
            _ => true,
        }
    }
}

impl fmt::Display for NetworkAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.extent, self.owners.first()) {
            (Extent::Within(Range::Net(net)), _) if net.prefix_len() == net.max_prefix_len() => net.addr().fmt(f),
            (Extent::Within(range), _) => range.fmt(f),
            (Extent::Allocated { .. }, Some(owner)) => write!(f, "the public address of {owner}"),
            (Extent::Allocated { .. }, None) => f.write_str("a public address"),
            (Extent::Internet { name, .. }, _) => f.write_str(name),
            (Extent::Anyone, _) => f.write_str("any client"),
        }
    }
}

impl Range {
    pub fn family(&self) -> Family {
        match self {
            Self::Net(net) => Family::of(net.addr()),
            Self::Carved(Carved { family, .. }) | Self::Single { family, .. } | Self::Unknown(family, _) => *family,
            Self::Service(_) => Family::Ipv4,
        }
    }

    /// The prefix length by which routes are ranked. A range that could be anything outranks all.
    pub fn specificity(&self) -> u8 {
        match self {
            Self::Net(net) => net.prefix_len(),
            Self::Carved(carved) => carved.bits.saturating_add(if carved.family == Family::Ipv4 { 16 } else { 56 }),
            Self::Service(_) => 15,
            Self::Single { .. } | Self::Unknown(..) => u8::MAX,
        }
    }

    /// Whether the range holds the address, whichever one that turns out to be.
    pub fn covers(&self, address: &NetworkAddress, phrases: &Phrases) -> Known<bool> {
        if self.family() != address.family {
            return Ok(false);
        }
        match (self, &address.extent) {
            (_, Extent::Anyone) => Ok(true),
            (Self::Net(net), _) => net_covers(*net, address, phrases),
            (Self::Unknown(_, doubt), _) => Err(doubt.clone()),
            (Self::Single { owner, public, .. }, extent) => {
                Ok(address.owners.contains(owner) && *public == matches!(extent, Extent::Allocated { .. }))
            }
            (Self::Service(wanted), Extent::Internet { service, .. }) => {
                Ok(service.as_ref().is_some_and(|host| wanted.serves(host)))
            }
            (Self::Service(_), _) => Ok(false),
            (Self::Carved(block), _) if address.network.as_ref() != Some(&block.network) => match address.network {
                Some(_) if !block.managed => Err(may_cover(self, address, phrases.give_ranges)),
                _ => Ok(false),
            },
            (Self::Carved(block), _) if block.bits == 0 => Ok(true),
            (Self::Carved(block), Extent::Within(Self::Carved(subnet)))
                if !subnet.contains(block) || block == subnet =>
            {
                Ok(block.contains(subnet))
            }
            (Self::Carved(_), _) => Err(may_cover(self, address, "write both ranges in the same terms")),
        }
    }
}

pub fn holds_no_public_host(net: IpNet) -> bool {
    PRIVATE.iter().chain(&RESERVED).any(|range| range.contains(&net))
}

fn net_covers(net: IpNet, address: &NetworkAddress, phrases: &Phrases) -> Known<bool> {
    let may = |help: &str| Err(may_cover(&Range::Net(net), address, help));
    let holds_no_real_host = holds_no_public_host(net);
    // Someone's own network is narrow, and the cloud will not hand out an address from it.
    let is_narrow = net.prefix_len() >= if address.family == Family::Ipv4 { 12 } else { 24 };
    match &address.extent {
        _ if net.prefix_len() == 0 => Ok(true),
        _ if let Some(number) = address.number => Ok(net.contains(&number)),
        Extent::Within(Range::Net(inner)) if net.contains(inner) => Ok(true),
        Extent::Within(Range::Net(inner)) if inner.contains(&net) => may("cover the whole subnet, or pin the address"),
        Extent::Within(Range::Net(_)) => Ok(false),
        Extent::Within(Range::Unknown(_, doubt)) => Err(doubt.clone()),
        _ if net.contains(&GLOBAL_IPV6) => Ok(true),
        Extent::Within(Range::Carved(block))
            if block.managed && block.family == Family::Ipv6 && (holds_no_real_host || is_narrow) =>
        {
            Ok(false)
        }
        Extent::Within(_) => may(phrases.give_ranges),
        _ if holds_no_real_host => Ok(false),
        Extent::Allocated { fresh: true } if is_narrow => Ok(false),
        Extent::Internet { .. } if phrases.unpublished_ranges.iter().any(|range| range.contains(&net)) => Ok(false),
        Extent::Internet { name, .. } => may(&format!("give its addresses under `names.\"{name}\"` in facts.yaml")),
        _ => may(phrases.name_by_reference),
    }
}

fn may_cover(range: &Range, address: &NetworkAddress, help: &str) -> Doubt {
    Doubt::new(format!("{range} may or may not hold {address}"), help)
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Net(net) => net.fmt(f),
            Self::Carved(Carved { network, family, bits: 0, .. }) => write!(f, "the {family} block of {network}"),
            Self::Carved(Carved { network, family, number, .. }) => {
                write!(f, "part {number} of the {family} block of {network}")
            }
            Self::Single { owner, .. } => write!(f, "the address of {owner}"),
            Self::Service(service) => write!(f, "the prefix list of {}", service.name),
            Self::Unknown(family, _) => write!(f, "an unknown {family} range"),
        }
    }
}
