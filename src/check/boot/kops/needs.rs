//! Everything that one group needs in order to boot, by its role.

use super::boot_config::{BootConfig, NodeupRole};
use super::downloads::Downloads;
use super::retry::{NEVER, Retries};
use super::services::{KopsService, Services};
use super::store::{StateStore, StoredObject};
use super::{API_PORT, CONTROLLER_PORT, hash};
use crate::check::model::url::Authority;
use crate::check::{Cause, Clouds, Endpoint, Flow, FlowSource, FlowVerdict, Host, Machine, Need, Obstacle};
use crate::document::Node;
use crate::facts::Facts;
use crate::facts::cloud::RegionFacts;
use crate::source::Result;

/// The etcd clusters by client port. The config says 127.0.0.1; an API-server-only node swaps their names in.
pub const ETCD_CLUSTERS: [(u16, &str); 3] = [(4001, "main"), (4002, "events"), (4004, "leases")];

pub struct KopsGroup<'a> {
    pub machine: Machine<'a>,
    pub boot: BootConfig,
    pub cluster: String,
    /// The nodeup config.
    pub config: Option<Node>,
    object: Option<StoredObject<'a>>,
}

impl<'a> KopsGroup<'a> {
    pub fn new(machine: Machine<'a>, boot: BootConfig, store: &StateStore<'a>) -> Result<Self> {
        let object = store.nodeup_config(&boot.group);
        let config = object.as_ref().map(StoredObject::yaml).transpose()?.flatten();
        let cluster =
            boot.yaml.str_at("ClusterName").or(config.as_ref().and_then(|config| config.str_at("ClusterName")));
        let cluster = cluster.or(store.spec.as_ref().and_then(|spec| spec.str_at("metadata.name")));
        let cluster = cluster.unwrap_or_default().to_ascii_lowercase();
        Ok(Self { machine, boot, cluster, config, object })
    }

    pub fn uses_gossip(&self) -> bool {
        let flag = |name| self.config.as_ref().and_then(|config| config.get(name)?.as_bool());
        flag("usesLegacyGossip").unwrap_or(self.cluster.ends_with(".k8s.local") && flag("usesNoneDNS") != Some(true))
    }

    pub fn flows(&self, clouds: &Clouds<'_>, services: &Services<'_>, facts: &Facts) -> Vec<Flow> {
        if self.boot.role == NodeupRole::Bastion {
            return Vec::new();
        }
        let servers = self.config_servers();
        let architecture =
            self.machine.instance_type.map(|name| RegionFacts::new(facts, "").machine(name).architecture);
        let service_needs = self.service_needs(&servers);
        let mut needs = self.configured_needs();
        needs.extend(Downloads::of(&self.boot, self.config.as_ref(), architecture));
        needs.push(Need::metadata());

        let mut flows = Vec::new();
        let config = self.config_flow(self.machine.source.clone());
        for placement in clouds.placements(self.machine.id()) {
            let mut later = Vec::new();
            let mut doomed = config.verdict() == FlowVerdict::Blocked;
            let of_services =
                service_needs.iter().map(|(service, need)| services.trace(*service, need, clouds, &placement));
            let of_others = needs.iter().map(|need| need.trace(&placement, |to| clouds.trace(&placement, to)));
            for mut traced in of_services.chain(of_others) {
                if traced.iter().all(|flow| flow.verdict() == FlowVerdict::Blocked) {
                    doomed = true;
                    for flow in &mut traced {
                        flow.cost = Some(NEVER.to_owned());
                    }
                }
                later.extend(traced);
            }
            let mut first = services.trace(KopsService::Controller, &servers, clouds, &placement);
            for (flow, server) in first.iter_mut().zip(&servers.endpoints) {
                self.block_gossip_name(flow, server);
            }
            Retries::from(facts.nodeup).price(&mut first, doomed);
            flows.extend(first.into_iter().chain(later));
        }
        flows.push(config);
        flows
    }

    fn config_servers(&self) -> Need {
        let servers = self.boot.list("ConfigServer.servers", "ConfigServer.server").iter().filter_map(url_endpoint);
        let own_name = Host::Name(self.internal_name("kops-controller"));
        let endpoints = servers.flat_map(|server| match self.hosts_file(server.port) {
            pinned if server.host == own_name && !pinned.is_empty() => pinned,
            _ => vec![server],
        });
        let mut endpoints: Vec<_> = endpoints.collect();
        if endpoints.is_empty() && self.boot.role == NodeupRole::Node && self.boot.yaml.get("ConfigBase").is_none() {
            // With neither a server nor a store, a node is as lost as with a URL that has no host.
            let nowhere = Endpoint::tcp(Host::Name(String::new()), CONTROLLER_PORT);
            endpoints.push(nowhere.written_at(self.boot.yaml.span.first_line()));
        }
        KopsService::Controller.need(endpoints)
    }

    /// After its config, a node asks kops-controller for certificates, this time by name, and joins the API server.
    fn service_needs(&self, config_servers: &Need) -> Vec<(KopsService, Need)> {
        if self.boot.role == NodeupRole::ControlPlane {
            return Vec::new();
        }
        let mut controller = self.by_name("kops-controller", CONTROLLER_PORT);
        controller.retain(|again| !config_servers.endpoints.iter().any(|server| server.is_same_place(again)));
        let services = [(KopsService::Controller, controller), (KopsService::ApiServer, self.by_name("api", API_PORT))];
        let needed = services.into_iter().filter(|(_, endpoints)| !endpoints.is_empty());
        needed.map(|(service, endpoints)| (service, service.need(endpoints))).collect()
    }

    /// The cluster's own addresses that the nodeup config gives to components.
    fn configured_needs(&self) -> Vec<Need> {
        let Some(config) = &self.config else { return Vec::new() };
        let proxy = config.at("KubeProxy.master").and_then(url_endpoint);
        let lists = ["etcdServers", "etcdServersOverrides"]
            .map(|list| config.items_at(&format!("APIServerConfig.KubeAPIServer.{list}")));
        let etcd = lists.into_iter().flatten().filter_map(url_endpoint).filter_map(|server| self.etcd(server));
        let proxy = proxy.map(|server| Need::one("kube-proxy's API server", server));
        proxy.into_iter().chain(etcd.map(|server| Need::one("etcd", server))).collect()
    }

    fn etcd(&self, server: Endpoint) -> Option<Endpoint> {
        if !server.host.is_loopback() {
            return Some(server);
        }
        let (_, cluster) =
            ETCD_CLUSTERS.iter().find(|(port, _)| *port == server.port && self.boot.role == NodeupRole::ApiServer)?;
        Some(Endpoint { host: Host::Name(self.internal_name(&format!("{cluster}.etcd"))), ..server })
    }

    pub fn internal_name(&self, service: &str) -> String {
        format!("{service}.internal.{}", self.cluster)
    }

    /// nodeup writes `APIServerIPs` to /etc/hosts for both the API server's name and kops-controller's.
    fn hosts_file(&self, port: u16) -> Vec<Endpoint> {
        let pinned = |ip: &Node| Some(Endpoint::tcp(Host::parse(ip.as_str()?), port).written_at(ip.span.clone()));
        self.boot.list("APIServerIPs", "APIServerIP").iter().filter_map(pinned).collect()
    }

    fn by_name(&self, service: &str, port: u16) -> Vec<Endpoint> {
        let mut endpoints = self.hosts_file(port);
        if endpoints.is_empty() {
            let written = self.boot.yaml.get("ClusterName").map(|name| name.span.clone());
            endpoints.push(Endpoint { written, ..Endpoint::tcp(Host::Name(self.internal_name(service)), port) });
        }
        endpoints
    }

    /// Gossip names resolve only once nodeup has the config that installs the gossip agent.
    fn block_gossip_name(&self, flow: &mut Flow, server: &Endpoint) {
        if self.uses_gossip() && matches!(&server.host, Host::Name(name) if name.ends_with(&self.cluster)) {
            let name = &server.host;
            let reason = format!(
                "{name} is a gossip name, and the gossip agent is installed by the config that this server holds"
            );
            let help = "let nodes read their config from the state store, or bake the server's addresses";
            flow.trace =
                Obstacle::new(Cause::UnresolvableName, reason, help).about_address("does not resolve yet").into();
        }
    }

    fn config_flow(&self, source: FlowSource) -> Flow {
        let baked = self.boot.yaml.get("NodeupConfigHash");
        let trace = hash::verify(&self.boot.group, baked.and_then(Node::as_str), self.object.as_ref());
        Flow {
            cost: trace.blocker.is_some().then(|| NEVER.to_owned()),
            written: baked.map(|hash| hash.span.clone()),
            ..Flow::new(source, "", "its nodeup config", trace)
        }
    }
}

/// A URL in a field. An etcd override has the resources that it serves before a `#`.
fn url_endpoint(field: &Node) -> Option<Endpoint> {
    let authority = Authority::parse(field.as_str()?.rsplit('#').next()?);
    Some(authority.endpoint(API_PORT).written_at(field.span.narrow(authority.host)))
}
