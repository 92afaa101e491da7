//! A firewall that a machine's boot turns on, on the machine itself.

use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::{Direction, Doubt, Protocol};
use crate::source::Span;

/// As it stands at the end of the boot. It lets replies and the machine's own loopback through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostFirewall {
    /// Such as `ufw`.
    pub tool: String,
    /// The first that matches decides. What none matches gets through.
    pub rules: Vec<HostRule>,
    /// Why it may be off, or have more rules. A block is then only a doubt.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostRule {
    pub direction: Direction,
    pub allows: bool,
    /// `None` for any.
    pub protocol: Option<Protocol>,
    pub ports: RangeInclusive<u16>,
    /// `None` for any.
    pub peer: Option<IpNet>,
    /// Why it may not be there, or may not match.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl HostRule {
    pub fn for_all(direction: Direction, allows: bool) -> Self {
        Self { direction, allows, protocol: None, ports: 0..=u16::MAX, peer: None, doubt: None, place: None }
    }
}
