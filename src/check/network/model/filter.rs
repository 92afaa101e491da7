//! One filter for security groups, ACLs and every kind of firewall: ordered rules that allow or deny.

use std::ops::RangeInclusive;

use super::Range;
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
pub struct Filter {
    pub rules: Vec<Rule>,
    /// Replies need a rule of their own.
    pub is_stateless: bool,
    /// Set if it may have further rules that allow.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: Id,
    pub direction: Direction,
    /// Of the rules that match, the one with the lowest decides. On a tie, one that denies does.
    pub priority: Known<i64>,
    pub allows: Known<bool>,
    pub traffic: Known<Traffic>,
    pub peer: Known<Peer>,
    /// Set if the rule may not exist.
    pub doubt: Option<Doubt>,
    /// A separate rule on a filter that has inline ones, which remove it at the next apply.
    pub overwritten: bool,
    pub place: Option<Span>,
}

impl Rule {
    pub fn allowing(id: Id, direction: Direction, traffic: Known<Traffic>, peer: Known<Peer>) -> Self {
        Self {
            id,
            direction,
            priority: Ok(0),
            allows: Ok(true),
            traffic,
            peer,
            doubt: None,
            overwritten: false,
            place: None,
        }
    }
}

/// The other end of a connection, as a rule names it.
#[derive(Clone, Debug)]
pub enum Peer {
    Range(Range),
    /// The private addresses of the interfaces that have this filter or this label.
    Group(Id),
}

/// The filters on an interface. Their rules count as one list.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    pub filters: Vec<Id>,
    /// What else rules may know the interface by, such as its tags.
    pub labels: Vec<Id>,
    /// It stands for whichever client suits the rule.
    pub has_every_label: bool,
    /// Labels that it may have too.
    pub doubted_labels: Vec<(Id, Doubt)>,
    /// The directions in which a connection passes if no rule matches it.
    pub open_by_default: &'static [Direction],
    /// The resource that a missing rule would be added to, if that is not one of the filters.
    pub holder_of_rules: Option<Id>,
    /// Set if there may be more filters or labels.
    pub unseen: Option<Doubt>,
}

impl Membership {
    pub fn of(filters: Vec<Id>, unseen: Option<Doubt>) -> Self {
        Self { filters, unseen, ..Self::default() }
    }

    /// The first thing by which a rule could name the interface.
    pub fn known_as(&self) -> Option<&Id> {
        if self.holder_of_rules.is_some() { self.labels.first() } else { self.filters.first() }
    }

    pub fn add(&mut self, more: Self) {
        self.filters.extend(more.filters);
        self.unseen = self.unseen.take().or(more.unseen);
    }
}
