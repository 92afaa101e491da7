//! The hosts that boot together, the names that they go by, and what one host's conditions are to the others.

use std::collections::HashMap;

use super::plan::Fact;
use crate::check::events::{Boot, Condition, EventKind, HostChange, Offer, ServedFile, Ticket};
use crate::check::programs::clusters::CONTROL_PLANE_PORTS;
use crate::check::{Endpoint, FlowSource, Host};

const SSH_PORT: u16 = 22;

/// An index into [`BootingCluster::hosts`].
pub type HostId = usize;

/// Whether the scripts are all that there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// They were given to be checked: what none of them provides never happens, and a doubt is reported.
    Closed,
    /// They came with Terraform: an image may bring its own services, and only a sure fault is reported.
    Open,
}

pub struct BootingCluster<'a> {
    pub hosts: &'a [(FlowSource, &'a Boot)],
    pub world: World,
    /// By host name, address or Terraform address.
    names: HashMap<String, HostId>,
    /// The join tokens, by the host that each is for.
    tickets: HashMap<&'a str, &'a Ticket>,
    /// The names and addresses at which some host joins, or waits for its own cluster.
    join_hosts: Vec<&'a Host>,
    /// Some host turns off the test for other Nodes that a `k8s` control-plane join makes.
    skips_node_check: bool,
}

/// What a [`Condition`] is to all the hosts.
pub enum Meaning {
    Sure(Fact),
    /// It hangs on a token that is not in the files.
    Possible(Fact),
    /// Something of a host that is not here.
    Foreign(String),
    Nothing,
}

impl<'a> BootingCluster<'a> {
    pub fn new(hosts: &'a [(FlowSource, &'a Boot)], world: World) -> Self {
        let (names, tickets) = (HashMap::new(), HashMap::new());
        let mut cluster = Self { hosts, world, names, tickets, join_hosts: Vec::new(), skips_node_check: false };
        for (host, (source, boot)) in hosts.iter().enumerate() {
            cluster.add_name(&source.id, host);
            for name in boot.own_names() {
                cluster.add_name(&name, host);
            }
            for kind in boot.kinds() {
                match kind {
                    EventKind::Sets(HostChange::SkipsNodeCheck) => cluster.skips_node_check = true,
                    EventKind::Issues(ticket @ Ticket::Token { host: Some(name), .. }) => {
                        cluster.tickets.entry(name).or_insert(ticket);
                    }
                    _ => {}
                }
            }
            let joins = boot.members().flat_map(|member| &member.joins).flat_map(|(_, need)| &need.endpoints);
            cluster.join_hosts.extend(joins.map(|endpoint| &endpoint.host));
        }
        cluster
    }

    pub fn add_name(&mut self, name: &str, host: HostId) {
        self.names.entry(name.to_ascii_lowercase()).or_insert(host);
    }

    pub fn named(&self, name: &str) -> Option<HostId> {
        self.names.get(&name.to_ascii_lowercase()).copied()
    }

    pub fn name_of(&self, host: HostId) -> &str {
        &self.hosts[host].0.name
    }

    pub fn boot(&self, host: HostId) -> &'a Boot {
        self.hosts[host].1
    }

    pub fn meaning(&self, host: HostId, condition: &Condition) -> Meaning {
        let fact = match condition {
            Condition::OwnApi => Some(Fact::Api(Some(host))),
            Condition::AnyApi => Some(Fact::Api(None)),
            Condition::ApiAt(endpoint) => Some(Fact::Api(self.host_at(host, endpoint))),
            Condition::OwnNode => Some(Fact::Node(Some(host))),
            Condition::AnyNode => Some(Fact::Node(None)),
            Condition::NodeNamed(name) => match self.named(name) {
                Some(named) => Some(Fact::Node(Some(named))),
                None => return Meaning::Foreign(format!("the Node of {name}")),
            },
            Condition::NodeAmong(words) => Some(Fact::Node(words.iter().find_map(|word| self.named(word)))),
            Condition::PeerNode(downloads) => return self.peer_node(host, downloads),
            Condition::Network => Some(Fact::Network),
            Condition::Token(token) => Some(Fact::Token(token.clone())),
            Condition::Port(endpoint) => self.port(host, endpoint),
            Condition::File(endpoint) => self.served_path(host, endpoint).map(|(at, path)| Fact::File(at, path)),
            Condition::SomeToken | Condition::SomethingServed => None,
        };
        fact.map_or(Meaning::Nothing, Meaning::Sure)
    }

    /// `None` for a balancer, the internet, or a host whose script is not here.
    fn host_at(&self, from: HostId, endpoint: &Endpoint) -> Option<HostId> {
        match &endpoint.host {
            own if own.is_loopback() => Some(from),
            Host::Ip(address) => self.named(&address.to_string()),
            Host::Name(name) if self.world == World::Closed => {
                self.named(name).or_else(|| self.named(name.split('.').next()?))
            }
            Host::Name(name) | Host::Attribute { resource: name, .. } => self.named(name),
            Host::Unknown { .. } => None,
        }
    }

    fn port(&self, from: HostId, endpoint: &Endpoint) -> Option<Fact> {
        let is_api_port = CONTROL_PLANE_PORTS.contains(&endpoint.port);
        match self.host_at(from, endpoint) {
            Some(host) if is_api_port => Some(Fact::Api(Some(host))),
            // What else listens on its own host is the image's business.
            Some(host) if host != from && endpoint.port != SSH_PORT => Some(Fact::Port(host, endpoint.port)),
            // The port alone does not make some other address the cluster's.
            None if is_api_port && self.join_hosts.contains(&&endpoint.host) => Some(Fact::Api(None)),
            _ => None,
        }
    }

    fn peer_node(&self, host: HostId, downloads: &[Endpoint]) -> Meaning {
        if self.skips_node_check {
            return Meaning::Nothing;
        }
        let fetched = downloads.iter().find_map(|endpoint| self.ticket_at(host, endpoint));
        match fetched.or_else(|| self.tickets.get(self.name_of(host)).copied()) {
            Some(Ticket::Token { is_for_worker: true, .. }) => Meaning::Nothing,
            Some(Ticket::Token { .. }) => Meaning::Sure(Fact::Node(None)),
            Some(Ticket::JoinCommand) | None => Meaning::Possible(Fact::Node(None)),
        }
    }

    /// The host and the path that `endpoint` names, if that host serves a folder there.
    fn served_path(&self, from: HostId, endpoint: &Endpoint) -> Option<(HostId, String)> {
        let host = self.host_at(from, endpoint)?;
        let path = endpoint.request.path.as_ref().filter(|path| !path.ends_with('/'))?;
        let folder = self.boot(host).listeners().find_map(|listener| match &listener.offer {
            Offer::Files(folder) if listener.port == endpoint.port => Some(folder),
            _ => None,
        })?;
        match &folder.path {
            Some(folder) => Some((host, format!("{folder}{path}"))),
            None => Some((host, path.trim_start_matches('/').to_owned())),
        }
    }

    /// The file at `path`, or in some folder under that name, if `host` writes one.
    pub fn served_file(&self, host: HostId, path: &str) -> Option<&'a ServedFile> {
        let is_it =
            |file: &&ServedFile| file.path.strip_suffix(path).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        self.boot(host).listeners().find_map(|listener| match &listener.offer {
            Offer::Files(folder) => folder.files.iter().find(is_it),
            _ => None,
        })
    }

    /// What another host has issued into the file that `from` fetches at `endpoint`.
    pub fn ticket_at(&self, from: HostId, endpoint: &Endpoint) -> Option<&'a Ticket> {
        let (host, path) = self.served_path(from, endpoint)?;
        let step = self.served_file(host, &path)?.made_by?;
        self.boot(host).events.iter().find_map(|event| match &event.kind {
            EventKind::Issues(ticket) if event.step == Some(step) => Some(ticket),
            _ => None,
        })
    }
}
