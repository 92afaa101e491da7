//! What a machine must reach in order to boot. Readers produce needs; a network traces them.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use super::PeerQuery;
use super::flow::{Flow, FlowSource, FlowVerdict, Obstacle, Requirement, Trace};
use crate::net::{METADATA_IPV4, canonical_name};
use crate::source::Span;
use crate::terraform::Reference;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::Display,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[strum(serialize_all = "UPPERCASE")]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Ingress,
    Egress,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    Ip(IpAddr),
    /// In lower case, without a final dot.
    Name(String),
    /// Known only after apply, such as the `dns_name` of `aws_lb.api`.
    Attribute {
        resource: String,
        attribute: String,
    },
    /// Text that could not be worked out: what it depends on, and how to supply that.
    Unknown {
        reason: String,
        help: String,
    },
}

impl Host {
    /// A literal, with or without brackets, or else a name.
    pub fn parse(text: &str) -> Self {
        match text.trim_matches(['[', ']']).parse() {
            Ok(ip) => Self::Ip(ip),
            Err(_) => Self::Name(canonical_name(text)),
        }
    }

    pub fn attribute(resource: &str, attribute: &str) -> Self {
        Self::Attribute { resource: resource.to_owned(), attribute: attribute.to_owned() }
    }

    /// The attribute that `reference` names. In a block that holds several addresses, the whole path tells which.
    pub fn of_reference(reference: &Reference) -> Self {
        let resource = reference.address.to_string();
        let attribute = match reference.attribute() {
            "network" | "network_interface" => reference.to_string().split_off(resource.len() + 1),
            first => first.to_owned(),
        };
        Self::Attribute { resource, attribute }
    }

    /// Whether it is a literal, or an attribute that holds a bare address or name, and not a whole URL or an ID.
    pub fn is_address(&self) -> bool {
        const ATTRIBUTES: [&str; 8] =
            ["dns_name", "fqdn", "private_ip", "public_ip", "private_dns", "public_dns", "ip_address", "address"];
        match self {
            Self::Ip(_) => true,
            Self::Attribute { attribute, .. } => ATTRIBUTES.contains(&attribute.as_str()),
            Self::Name(_) | Self::Unknown { .. } => false,
        }
    }

    /// Whether it is an attribute that holds a machine's own private address or name.
    pub fn is_private_of_machine(&self) -> bool {
        let Self::Attribute { attribute, .. } = self else { return false };
        attribute.starts_with("private_") || (attribute.starts_with("network") && !attribute.ends_with("nat_ip"))
    }

    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Ip(ip) => ip.is_loopback() || ip.is_unspecified(),
            Self::Name(name) => name == "localhost",
            _ => false,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(ip) => ip.fmt(f),
            Self::Name(name) => f.write_str(name),
            Self::Attribute { resource, attribute } => write!(f, "{resource}.{attribute}"),
            Self::Unknown { .. } => f.write_str("(unknown)"),
        }
    }
}

/// It displays as `host:port`, with `/udp` after a UDP port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: Host,
    pub port: u16,
    pub protocol: Protocol,
    /// Where the host is written, if it is.
    pub written: Option<Span>,
    pub request: Request,
}

/// What is known of the request that goes over a connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The URL's path, by which a balancer's rules may choose.
    pub path: Option<String>,
    /// Its port is the `port` attribute of the resource that is its host, which only the network knows.
    pub has_port_of_host: bool,
    /// It asks the metadata service without a session token, and has no other way to fall back on.
    pub lacks_token: bool,
    /// Why it is no address at all, on any network.
    pub malformed: Option<Box<Obstacle>>,
    /// Nothing retries it, so it fails if the network is not ready yet.
    pub is_tried_once: bool,
    /// The boot sets a default route, but only later.
    pub is_before_default_route: bool,
    /// The boot names its resolvers, but only later.
    pub is_before_resolvers: bool,
    /// If it goes to a proxy, the places that it asks for. The proxy must reach one of them.
    pub onward: Vec<Endpoint>,
    /// Its host is whatever this finds at boot.
    pub query: Option<PeerQuery>,
    /// Its host was cut from a sensitive value.
    pub is_sensitive: bool,
}

impl Endpoint {
    pub fn tcp(host: Host, port: u16) -> Self {
        Self { host, port, protocol: Protocol::Tcp, written: None, request: Request::default() }
    }

    pub fn https(name: &str) -> Self {
        Self::tcp(Host::parse(name), 443)
    }

    /// The connection to `proxy` that takes the place of this one.
    pub fn through(self, mut proxy: Self) -> Self {
        proxy.request.onward.push(self);
        proxy
    }

    pub fn is_proxy(&self) -> bool {
        !self.request.onward.is_empty()
    }

    pub fn is_same_place(&self, other: &Self) -> bool {
        self.host == other.host && self.port == other.port
    }

    pub fn written_at(self, place: impl Into<Option<Span>>) -> Self {
        Self { written: place.into(), ..self }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Host::Ip(ip) => SocketAddr::new(*ip, self.port).fmt(f)?,
            host if self.request.has_port_of_host && self.port == 0 => host.fmt(f)?,
            host => write!(f, "{host}:{}", self.port)?,
        }
        if self.protocol == Protocol::Udp { f.write_str("/udp") } else { Ok(()) }
    }
}

/// How many of a need's endpoints must work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Cluster addresses: each dead one costs a booting machine time, even beside a live one.
    All,
    /// Mirrors: a dead one beside a live one is a warning.
    Any,
    /// Fallbacks: each is tried only if those before it fail, and any one will do.
    InOrder,
    /// The boot goes on without it, so a dead one is a warning.
    Optional,
}

/// What a need is to the machine, as its line in a report counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NeedKind {
    /// Where it joins its cluster.
    Join,
    Download,
    /// No connection, but what a call must be allowed.
    Permission,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// Completes "nodes cannot reach …", as in "kops-controller" or "the nodeup download".
    pub purpose: String,
    pub demand: Demand,
    pub endpoints: Vec<Endpoint>,
    pub kind: NeedKind,
    /// Why the boot may never get to it. A block on the way is then only an unknown.
    pub doubt: Option<Obstacle>,
}

impl Need {
    /// The purpose of a need for an address that a program may dial.
    pub const GIVEN_ADDRESS: &str = "an address that it is given";

    pub fn new(purpose: impl Into<String>, demand: Demand, endpoints: Vec<Endpoint>) -> Self {
        Self { purpose: purpose.into(), demand, endpoints, kind: NeedKind::Other, doubt: None }
    }

    pub fn one(purpose: impl Into<String>, endpoint: Endpoint) -> Self {
        Self::new(purpose, Demand::All, vec![endpoint])
    }

    pub fn download(purpose: impl Into<String>, endpoint: Endpoint) -> Self {
        Self::one(purpose, endpoint).of_kind(NeedKind::Download)
    }

    /// Every first boot fetches its user-data from there.
    pub fn metadata() -> Self {
        Self::one("instance metadata", Endpoint::tcp(Host::Ip(METADATA_IPV4), 80))
    }

    pub fn of_kind(self, kind: NeedKind) -> Self {
        Self { kind, ..self }
    }

    /// One flow for each endpoint, in order.
    pub fn trace(&self, source: &FlowSource, follow: impl Fn(&Endpoint) -> Trace) -> Vec<Flow> {
        let follow = |endpoint: &Endpoint| match &endpoint.request.malformed {
            Some(obstacle) => Obstacle::clone(obstacle).into(),
            None => follow(endpoint),
        };
        let trace = |endpoint: &Endpoint| Flow {
            written: endpoint.written.clone(),
            kind: self.kind,
            onward: endpoint.request.onward.clone(),
            ..Flow::new(source.clone(), &self.purpose, endpoint, follow(endpoint))
        };
        let mut flows: Vec<Flow> = self.endpoints.iter().map(trace).collect();
        if self.demand == Demand::InOrder
            && let Some(last) = flows.iter().position(|flow| flow.verdict() == FlowVerdict::Reachable)
        {
            flows.truncate(last + 1);
        }
        let best = flows.iter().map(Flow::verdict).min().unwrap_or(FlowVerdict::Reachable);
        for flow in &mut flows {
            let has_better_mirror = matches!(self.demand, Demand::Any | Demand::InOrder) && flow.verdict() > best;
            if has_better_mirror || self.demand == Demand::Optional {
                flow.requirement = Requirement::Optional;
            }
            if let Some(doubt) = &self.doubt
                && let Some(blocker) = flow.trace.blocker.take()
            {
                let reason = format!("{}; if it does, {}", doubt.reason, blocker.reason);
                flow.trace.meet(Obstacle { reason, ..doubt.clone() });
            }
        }
        flows
    }
}
