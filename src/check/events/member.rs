//! What one start of a cluster's software joins, serves and claims.

use ipnet::IpNet;

use super::{Followed, Timing};
use crate::check::programs::software::{Leg, LegTarget, RefusalRow, Role, Service, Software};
use crate::check::{Endpoint, Host, Need, NeedKind, Obstacle};
use crate::source::Span;
use crate::userdata::Text;

/// One start of a cluster's software. A boot has several where a branch that cannot be decided chooses the role.
pub struct Member {
    pub software: &'static Software,
    /// `None` where the files do not tell, so that it may serve anything.
    pub role: Option<Role>,
    pub place: Option<Span>,
    /// A part of its settings is not known.
    pub is_open: bool,
    /// It is given no cluster to join, and so starts one.
    pub founds: bool,
    /// It needs no address of its peers: they share a database, or find one another through other software.
    pub meets_elsewhere: bool,
    /// It is meant to keep its data with other servers, if there are any.
    pub has_peers: bool,
    /// How many servers it waits for before they elect a leader.
    pub quorum: Option<u32>,
    /// Where it joins, and what must answer there.
    pub joins: Vec<(Service, Need)>,
    /// It dials those addresses only to wait for itself.
    pub waits_for_itself: bool,
    /// It joins at an address that is not in the files.
    pub lacks_address: bool,
    /// That address is inside its token.
    pub has_address_in_token: bool,
    /// What it dials next, at the addresses that the cluster tells it.
    pub legs: Vec<&'static Leg>,
    /// What else it connects to in order to join.
    pub needs: Vec<Need>,
    pub serves: Vec<Served>,
    /// The address that it tells others, if that is not its private one.
    pub advertised: Option<Host>,
    /// Nothing tells it which of its addresses to give its peers, so it takes that of the default route.
    pub advertises_default_address: bool,
    pub ranges: Vec<ClusterRange>,
    /// It is given no pod range, so the pod network takes its own.
    pub leaves_pod_range_open: bool,
    /// If it runs as a service, when its own pod network comes, if at all.
    pub own_network: Option<Option<Timing>>,
    pub bindings: Vec<Binding>,
    /// Why the program does not start with these settings.
    pub refusals: Vec<Obstacle>,
    pub takes_no_servers: Option<&'static RefusalRow>,
    pub agreed: Vec<AgreedSetting>,
    /// The name of the cluster that it registers in, if the cloud runs that and the name is written out.
    pub cluster_name: Option<WrittenName>,
    /// The name of its node, if that is written out.
    pub node_name: Option<WrittenName>,
}

pub struct WrittenName {
    pub name: String,
    pub place: Option<Span>,
}

/// A setting that must be the same on a member's peers.
pub struct AgreedSetting {
    pub name: &'static str,
    pub value: String,
    /// A second value that it takes from its peers.
    pub alternative: Option<String>,
    pub basis: Basis,
    pub may_federate: bool,
}

/// How sure it is that a setting has its value, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Certain,
    /// An image, or a step that is not followed, may change it.
    Likely,
    /// It is a secret that the boot leaves out, and an image that is not stock may have been built with it.
    UnlessInImage,
}

pub struct Served {
    pub service: Service,
    /// `None` where the files do not tell.
    pub port: Option<u16>,
    /// The setting that keeps it on the machine's loopback.
    pub hidden_by: Option<&'static str>,
}

/// Addresses that the cluster routes to its own pods or Services.
pub struct ClusterRange {
    pub kind: RangeKind,
    pub range: IpNet,
    /// The setting that changes it.
    pub setting: &'static str,
    /// None for a default.
    pub written: Option<Span>,
    /// Each node gets the next block of this length, and the rest of the range stays unused.
    pub node_prefix: Option<u8>,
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
            is_open: false,
            founds: false,
            meets_elsewhere: false,
            has_peers: false,
            quorum: None,
            joins: Vec::new(),
            waits_for_itself: false,
            lacks_address: false,
            has_address_in_token: false,
            legs: Vec::new(),
            needs: Vec::new(),
            serves: Vec::new(),
            advertised: None,
            advertises_default_address: false,
            ranges: Vec::new(),
            leaves_pod_range_open: false,
            own_network: None,
            bindings: Vec::new(),
            refusals: Vec::new(),
            takes_no_servers: None,
            agreed: Vec::new(),
            cluster_name: None,
            node_name: None,
        }
    }

    pub fn joins_others(&self) -> bool {
        !self.waits_for_itself && !self.joins.is_empty()
    }

    pub fn join(&mut self, service: &Service, purpose: impl Into<String>, endpoint: Endpoint) {
        self.joins.push((service.clone(), Need::one(purpose, endpoint).of_kind(NeedKind::Join)));
    }

    /// Serves at each of the `written` ports, or else at the usual one.
    pub fn serve(&mut self, service: &Service, written: &[Text]) {
        let mut ports: Vec<Option<u16>> = written.iter().map(|port| port.parse().ok()).collect();
        if ports.is_empty() {
            ports.push(Some(service.port()));
        }
        self.serves.extend(ports.into_iter().map(|port| Served { service: service.clone(), port, hidden_by: None }));
    }

    /// Takes the legs by which its servers keep the cluster's data among themselves.
    pub fn share_data(&mut self) {
        self.legs.extend(self.software.legs.iter().filter(|leg| leg.to == LegTarget::EachServer));
    }

    /// Claims the `written` ranges, or else the distribution's default.
    pub fn claim(&mut self, boot: &Followed, kind: RangeKind, written: &[Text]) {
        let row = if kind == RangeKind::Pod { &self.software.pods } else { &self.software.services };
        let Some(row) = row else { return };
        let mut add = |range, written| {
            self.ranges.push(ClusterRange { kind, range, setting: &row.setting, written, node_prefix: None })
        };
        for text in written.iter().flat_map(|list| list.split(',').map(|range| list.part(range.trim()))) {
            if let Ok(range) = text.parse() {
                add(range, boot.locate(text.place().as_ref()));
            }
        }
        if written.is_empty()
            && let Some(range) = row.default
        {
            add(range, None);
        }
    }
}
