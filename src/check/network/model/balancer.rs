//! Load balancers, from their listeners to their targets.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

use super::{Family, Membership, Traffic};
use crate::check::{Doubt, Host, Id, Known, Obstacle, Setting};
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
    /// `None` if nothing filters its connections.
    pub membership: Option<Membership>,
    pub listeners: Vec<Listener>,
    /// From facts, or pinned in the files. If it has any of a family in a subnet, it has no other there.
    pub addresses: Vec<IpAddr>,
    /// Facts gave `addresses`, so they are all that it has.
    pub addresses_complete: bool,
    /// Its DNS names, from facts.
    pub names: Vec<String>,
    pub place: Option<Span>,
}

impl Balancer {
    /// A public IPv4 balancer with no listener yet.
    pub fn new(id: Id, name: Arc<str>, subnets: Vec<Id>) -> Self {
        Self {
            id,
            name,
            internal: false.into(),
            dual_stack: false.into(),
            cross_zone: Ok(true),
            subnets,
            membership: None,
            listeners: Vec::new(),
            addresses: Vec::new(),
            addresses_complete: false,
            names: Vec::new(),
            place: None,
        }
    }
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
    /// One that hands every connection on to one target group.
    pub fn forwarding(id: Id, traffic: Known<Traffic>, group: Id) -> Self {
        let action = Ok(ListenerAction::Forward(vec![group]));
        let rule = ListenerRule { id: id.clone(), conditions: Vec::new(), action, place: None };
        Self { id, traffic, terminates: false, rules: vec![rule], doubt: None, place: None }
    }

    pub fn target_groups(&self) -> impl Iterator<Item = &Id> {
        self.rules.iter().flat_map(|rule| match &rule.action {
            Ok(ListenerAction::Forward(groups)) => groups.as_slice(),
            _ => &[],
        })
    }
}

#[derive(Clone, Debug)]
pub struct ListenerRule {
    pub id: Id,
    pub conditions: Vec<RequestCondition>,
    pub action: Known<ListenerAction>,
    pub place: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum RequestCondition {
    Path(Vec<Glob>),
    /// Patterns, and attributes that are known only after apply.
    Host(Vec<Glob>, Vec<Host>),
    /// It may or may not hold.
    Other,
}

#[derive(Clone, Debug)]
pub enum ListenerAction {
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
    pub network: Option<Id>,
    /// With every target unhealthy, it sends to all of them, and not to none.
    pub fails_open: bool,
    /// Each connection starts with a PROXY header.
    pub sends_proxy_header: Setting<bool>,
    pub port: Known<u16>,
    /// `None` is the traffic port.
    pub health_check_port: Known<Option<u16>>,
    /// The health check is a request without TLS.
    pub checks_in_plain_http: bool,
    pub family: Family,
    pub preserves_client: Setting<bool>,
    /// `None` leaves it to the balancer.
    pub cross_zone: Known<Option<bool>>,
    /// Packets reach a target as the client sent them: on the same port, and with the client's labels.
    /// Each target holds the balancer's address, so one that dials it answers itself.
    pub passes_through: bool,
    /// The cloud's own ranges that connections come from. Empty if they come from the balancer's subnets.
    pub sends_from: Vec<IpNet>,
    /// The same, for health checks.
    pub checks_from: Vec<IpNet>,
    pub targets: Vec<Known<Target>>,
    /// What to report when it has none, if it is not that none is attached.
    pub if_no_target: Option<Obstacle>,
    pub place: Option<Span>,
}

impl TargetGroup {
    /// The targets of a plain proxy, which opens its own IPv4 connection to a healthy one.
    pub fn new(port: Known<u16>, place: Option<Span>) -> Self {
        Self {
            network: None,
            fails_open: false,
            sends_proxy_header: false.into(),
            port,
            health_check_port: Ok(None),
            checks_in_plain_http: false,
            family: Family::Ipv4,
            preserves_client: false.into(),
            cross_zone: Ok(None),
            passes_through: false,
            sends_from: Vec::new(),
            checks_from: Vec::new(),
            targets: Vec::new(),
            if_no_target: None,
            place,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Target {
    pub interface: Id,
    /// Overrides the group's.
    pub port: Known<Option<u16>>,
    /// Set if it may not be attached.
    pub doubt: Option<Doubt>,
}
