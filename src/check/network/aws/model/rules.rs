//! Security groups and network ACLs.

use std::ops::RangeInclusive;

use crate::check::network::aws::address::Range;
use crate::check::{Direction, Doubt, Id, Known, Protocol};
use crate::source::Span;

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
