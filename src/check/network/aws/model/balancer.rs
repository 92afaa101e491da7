//! Load balancers, from their listeners to their targets.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Membership, Traffic};
use crate::check::network::aws::address::Family;
use crate::check::{Doubt, Id, Known, Setting};
use crate::glob::Glob;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Balancer {
    pub id: Id,
    pub name: Arc<str>,
    pub internal: Setting<bool>,
    pub dual_stack: Setting<bool>,
    pub cross_zone: Known<bool>,
    pub subnets: Vec<Id>,
    /// `None` for a network balancer without groups, which filters nothing.
    pub membership: Option<Membership>,
    pub listeners: Vec<Listener>,
    /// From facts, or pinned in the files. If it has any of a family in a subnet, it has no other there.
    pub addresses: Vec<IpAddr>,
    /// Facts gave `addresses`, so they are all that it has.
    pub addresses_complete: bool,
    /// Its DNS names, from facts.
    pub names: Vec<String>,
    /// Each with its subnet.
    pub elastic_ips: Vec<(Id, Id)>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Listener {
    pub id: Id,
    pub traffic: Known<Traffic>,
    /// It speaks TLS or HTTP with the client itself, and does not only pass bytes on.
    pub terminates: bool,
    /// In order. The last is the default, and has no conditions.
    pub rules: Vec<ListenerRule>,
    /// Set if the listener may not exist.
    pub doubt: Option<Doubt>,
    pub place: Option<Span>,
}

impl Listener {
    pub fn target_groups(&self) -> impl Iterator<Item = &Id> {
        self.rules.iter().flat_map(|rule| match &rule.action {
            Ok(Action::Forward(groups)) => groups.as_slice(),
            _ => &[],
        })
    }
}

#[derive(Clone, Debug)]
pub struct ListenerRule {
    pub id: Id,
    pub conditions: Vec<Condition>,
    pub action: Known<Action>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Path(Vec<Glob>),
    Host(Vec<Glob>),
    /// It may or may not hold.
    Other,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Each of these target groups gets a share.
    Forward(Vec<Id>),
    /// It sends the client to this port of the same host.
    Redirect(u16),
    /// It answers by itself, or sends the client elsewhere.
    Answer,
    /// It answers with this error status.
    Refuse(i64),
}

#[derive(Clone, Debug)]
pub struct TargetGroup {
    pub vpc: Option<Id>,
    /// With every target unhealthy, it sends to all of them. A classic balancer sends to none.
    pub fails_open: bool,
    /// Each connection starts with a PROXY header.
    pub sends_proxy_header: Setting<bool>,
    pub port: Known<u16>,
    /// `None` is the traffic port.
    pub health_check_port: Known<Option<u16>>,
    pub family: Family,
    pub preserves_client: Setting<bool>,
    /// `None` leaves it to the balancer.
    pub cross_zone: Known<Option<bool>>,
    pub targets: Vec<Known<Target>>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub machine: Id,
    /// Overrides the group's.
    pub port: Known<Option<u16>>,
    /// Set if it may not be attached.
    pub doubt: Option<Doubt>,
}
