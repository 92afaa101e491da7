//! What one start of a cluster's software joins, serves and claims.

use ipnet::IpNet;

use super::{Followed, Timing};
use crate::check::programs::clusters::{KUBEADM, Service, Software};
use crate::check::{Endpoint, Host, Need, NeedKind, Obstacle};
use crate::source::Span;
use crate::userdata::Text;

/// One start of a cluster's software. A boot has several where a branch that cannot be decided chooses the role.
pub struct Member {
    pub software: &'static Software,
    /// `None` where the files do not tell, so that it may serve anything.
    pub role: Option<Role>,
    pub place: Option<Span>,
    /// It is given no cluster to join, and so starts one.
    pub founds: bool,
    /// Where it joins, and what must answer there.
    pub joins: Vec<(Service, Need)>,
    /// What else it connects to, such as a datastore.
    pub needs: Vec<Need>,
    /// The port of each service. `None` for one that the files do not tell.
    pub serves: Vec<(Service, Option<u16>)>,
    pub store: Store,
    pub ranges: Vec<ClusterRange>,
    pub bindings: Vec<Binding>,
    /// Why the program does not start with these settings.
    pub refusals: Vec<Obstacle>,
    /// Nothing tells it which of its addresses to give its peers, so it takes that of the default route.
    pub advertises_default_address: bool,
    /// It joins at an address that is not in the files.
    pub lacks_address: bool,
    /// That address is inside its token.
    pub has_address_in_token: bool,
    /// It is given no pod range, so the pod network takes its own.
    pub leaves_pod_range_open: bool,
    /// If it runs as a service, when its own pod network comes, if at all.
    pub own_network: Option<Option<Timing>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Server,
    Agent,
}

/// Where a server keeps the cluster's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// Each server runs a member of it.
    Etcd,
    /// A database outside the cluster.
    Outside,
    /// A file on the only server.
    Single,
}

/// Addresses that the cluster routes to its own pods or Services.
pub struct ClusterRange {
    pub kind: RangeKind,
    pub range: IpNet,
    /// The setting that changes it.
    pub setting: &'static str,
    /// None for a default.
    pub written: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RangeKind {
    Pod,
    Service,
}

/// An address that a program listens on, and which must therefore be on one of the machine's interfaces.
pub struct Binding {
    pub setting: &'static str,
    pub address: Endpoint,
    /// The script asked the cloud, or a service on the internet, for its public address.
    pub is_looked_up_public: bool,
}

impl Member {
    pub fn new(software: &'static Software, role: Option<Role>) -> Self {
        Self {
            software,
            role,
            place: None,
            founds: false,
            joins: Vec::new(),
            needs: Vec::new(),
            serves: Vec::new(),
            store: Store::Etcd,
            ranges: Vec::new(),
            bindings: Vec::new(),
            refusals: Vec::new(),
            advertises_default_address: false,
            lacks_address: false,
            has_address_in_token: false,
            leaves_pod_range_open: false,
            own_network: None,
        }
    }

    /// `kubeadm init` dials an address too, but only to wait for itself.
    pub fn joins_others(&self) -> bool {
        let is_init = self.founds && self.software.name == KUBEADM.name;
        !is_init && !self.joins.is_empty()
    }

    pub fn serves_only_itself(&self) -> bool {
        let is_loopback = |binding: &Binding| matches!(binding.address.host, Host::Ip(ip) if ip.is_loopback());
        self.bindings.iter().any(|binding| binding.setting == "bind-address" && is_loopback(binding))
    }

    pub fn join(&mut self, service: Service, purpose: impl Into<String>, endpoint: Endpoint) {
        self.joins.push((service, Need::one(purpose, endpoint).of_kind(NeedKind::Join)));
    }

    /// Serves at each of the `written` ports, or else at the usual one.
    pub fn serve(&mut self, service: Service, written: &[Text]) {
        let ports = written.iter().map(|port| port.parse().ok());
        self.serves.extend(ports.chain(written.is_empty().then_some(Some(service.port()))).map(|port| (service, port)));
    }

    /// Claims the `written` ranges, or else the distribution's default.
    pub fn claim(&mut self, boot: &Followed, kind: RangeKind, setting: &'static str, written: &[Text]) {
        let default = if kind == RangeKind::Pod { self.software.pods } else { self.software.services };
        let given = written.iter().flat_map(|list| list.split(',').map(|range| list.part(range.trim())));
        let given = given.filter_map(|range| Some((range.parse().ok()?, boot.locate(range.place().as_ref()))));
        let ranges = given.chain(default.filter(|_| written.is_empty()).map(|range| (range, None)));
        self.ranges.extend(ranges.map(|(range, written)| ClusterRange { kind, range, setting, written }));
    }
}
