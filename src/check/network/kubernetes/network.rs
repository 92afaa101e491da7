//! Follows a pod's connection through a Service to the pods that listen.

use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;

use super::cache::is_link_local;
use super::cluster::{KubernetesCluster, KubernetesService, RESOLVER};
use super::pod::{Pod, has_protocol, port_number};
use super::policy::{Connection, PolicyPeer};
use super::resolve::{NameLookup, PodDestination};
use crate::check::{Cause, Direction, Endpoint, Host, Obstacle, Protocol, Trace};
use crate::net::{canonical_name, is_off_internet};

impl<'a> KubernetesCluster<'a> {
    pub fn trace(&'a self, pod: &'a Pod<'a>, endpoint: &Endpoint) -> Trace {
        let mut tracer = PodTracer { cluster: self, client: pod, protocol: endpoint.protocol, trace: Trace::default() };
        match &endpoint.host {
            Host::Ip(address) => tracer.connect(PodDestination::Address(*address), endpoint.port),
            host => tracer.connect_by_name(&host.to_string(), endpoint.port, true),
        }
        tracer.trace
    }
}

impl KubernetesService<'_> {
    /// The port of `pod` that `port` of the Service leads to, or why there is none.
    pub fn target_port(&self, pod: &Pod<'_>, port: u16, protocol: Protocol) -> Result<u16, String> {
        let ports = self.object.node.items_at("spec.ports");
        let entry = ports
            .iter()
            .find(|entry| entry.get("port").and_then(port_number) == Some(port) && has_protocol(entry, protocol));
        let entry = entry.ok_or_else(|| format!("Service {} has no {protocol} port {port}", self.object.path()))?;
        let Some(target) = entry.get("targetPort") else { return Ok(port) };
        pod.port(target, protocol).ok_or_else(|| {
            let name = target.as_str().unwrap_or_default();
            format!(
                "Service {} targets `{name}`, but {} has no {protocol} port of that name",
                self.object.path(),
                pod.source.name
            )
        })
    }
}

/// Traces one connection from one pod.
pub struct PodTracer<'a> {
    pub cluster: &'a KubernetesCluster<'a>,
    pub client: &'a Pod<'a>,
    pub protocol: Protocol,
    pub trace: Trace,
}

impl<'a> PodTracer<'a> {
    fn connect_by_name(&mut self, name: &str, port: u16, may_be_alias: bool) {
        match NameLookup::new(self.cluster, name, &mut self.trace).by_pod(self.client) {
            Ok(PodDestination::Service(service))
                if may_be_alias && let Some(alias) = service.object.node.str_at("spec.externalName") =>
            {
                self.trace.hop(format!("that is another name for {alias}"));
                self.connect_by_name(&canonical_name(alias), port, false);
            }
            Ok(destination) => self.connect(destination, port),
            Err(obstacle) => self.trace.meet(*obstacle),
        }
    }

    pub fn connect(&mut self, destination: PodDestination<'a>, port: u16) {
        match destination {
            PodDestination::Service(service) => self.through_service(service, port, true),
            PodDestination::Members(service) => self.through_service(service, port, false),
            PodDestination::Address(address) => self.reach_address(address, port),
            PodDestination::Internet => self.check_egress(PolicyPeer::Internet, "a public address", port),
            PodDestination::Existing => self.check_egress_to_unseen(port),
            PodDestination::StandInResolver => {
                self.trace
                    .assume("the cluster resolver is in kube-system, with the label k8s-app=kube-dns, on port 53");
                self.reach_pod(&self.cluster.stand_in_resolver, port, true);
            }
        }
    }

    fn reach_address(&mut self, address: IpAddr, port: u16) {
        let cluster = self.cluster;
        let is_near = |own: IpAddr| {
            IpNet::new(own, if own.is_ipv4() { 16 } else { 108 }).is_ok_and(|range| range.contains(&address))
        };
        let is_in_cluster = || {
            cluster.facts.pod_cidr.is_some_and(|range| range.contains(&address))
                || cluster.services.values().filter_map(KubernetesService::address).any(is_near)
        };
        if port == 53
            && let Some(cache) = cluster.cache_at(address)
        {
            self.trace.hop_through(
                cache.source.id.clone(),
                format!("{} answers at {address} on the pod's own node", cache.source.name),
            );
            self.check_egress(PolicyPeer::Address(address.into()), &address.to_string(), port);
            // On a node without the cache, the address is still the Service's.
            let is_elsewhere_too = cluster.cache.as_ref().is_some_and(|cache| !cache.is_on_every_node);
            if !is_elsewhere_too || cluster.possible_resolver_address() == Some(address) {
                return;
            }
            self.trace.assume("the pod can also land on a node without that cache");
        }
        if let Some(service) = cluster.service_at(address) {
            self.through_service(service, port, true);
        } else if let Some(pod) = cluster.pod_at(address) {
            self.reach_pod(pod, port, false);
        } else if !is_link_local(&address)
            && [cluster.facts.cluster_dns, cluster.resolver_address()].contains(&Some(address))
        {
            self.connect(PodDestination::resolver(cluster.services.get(&RESOLVER)), port);
        } else if !is_off_internet(address) || address.is_loopback() || is_link_local(&address) {
            self.check_egress(PolicyPeer::Address(address.into()), &address.to_string(), port);
        } else if cluster.is_complete() && is_in_cluster() {
            let help = "use the address of a Service or pod that exists, or fix the Service's `clusterIP`";
            self.trace.meet(Obstacle::new(
                Cause::NoListener,
                format!("no Service or pod has the address {address}"),
                help,
            ));
        } else if cluster.is_complete() {
            self.check_egress(PolicyPeer::Address(address.into()), &address.to_string(), port);
            self.trace.assume(format!("{address} is outside the cluster, and answers"));
        } else {
            let help = "check the manifests of what has this address too; if it is the cluster resolver, give it as `kubernetes.clusterDNS` in facts.yaml";
            self.trace.meet(Obstacle::unknown(
                format!("no Service or pod among the manifests has the address {address}"),
                help,
            ));
        }
    }

    /// Without `is_proxied`, the client dials the pods' own addresses and ports.
    fn through_service(&mut self, service: &'a KubernetesService<'a>, port: u16, is_proxied: bool) {
        let (object, backends) = (&service.object, self.cluster.backends(service));
        let at = |path| object.node.at(path).map(|node| node.span.first_line());
        if backends.is_empty() {
            let reason = format!("Service {} selects no pod", object.path());
            return match (at("spec.selector"), self.cluster.namespace_existed(object.namespace)) {
                (None, _) => self.check_egress_to_unseen(port),
                _ if self.cluster.leads_to_stand_in(service) => self.connect(PodDestination::StandInResolver, port),
                (place, had) if had == Ok(false) || self.cluster.is_complete() => {
                    self.trace.meet(
                        Obstacle::new(
                            Cause::NoTarget,
                            reason,
                            "make the Service's selector match the labels of its pods",
                        )
                        .at(place),
                    );
                }
                (place, _) => self.trace.meet(
                    Obstacle::unknown(format!("{reason} among the manifests"), "check the manifests of its pods too")
                        .at(place),
                ),
            };
        }
        let (served, failed): (Vec<_>, Vec<_>) = backends
            .iter()
            .map(|pod| {
                if is_proxied { service.target_port(pod, port, self.protocol) } else { Ok(port) }
                    .map(|port| (*pod, port))
            })
            .partition_result();
        // A pod without the named port is left out of the Service's endpoints.
        if served.is_empty()
            && let Some(reason) = failed.first()
        {
            let obstacle = Obstacle::new(
                Cause::NoListener,
                reason,
                "give the Service that port for this protocol, with a `targetPort` that the pod has",
            );
            self.trace.meet(obstacle.rooted_in(object.path()).by(object.flow_source().id).at(at("spec.ports")));
        }
        for (pod, target) in served {
            self.trace.hop_through(
                object.flow_source().id,
                format!("Service {} leads to {} on {} {target}", object.path(), pod.source.name, self.protocol),
            );
            self.reach_pod(pod, target, is_proxied);
        }
    }

    fn reach_pod(&mut self, server: &'a Pod<'a>, port: u16, is_proxied: bool) {
        if std::ptr::eq(server, self.client) && server.is_single {
            self.trace.hop("a pod can always reach itself");
        } else {
            let connection =
                Connection { peer: PolicyPeer::Pod(server), protocol: self.protocol, port, server: Some(server) };
            self.check_policies(self.client, Direction::Egress, &connection, &server.source.name);
            self.check_ingress(server, Connection { peer: PolicyPeer::Pod(self.client), ..connection }, is_proxied);
        }
        self.check_listening(server, port);
    }

    /// A container may listen on ports that it does not declare. Only a Corefile says for certain.
    fn check_listening(&mut self, server: &Pod<'_>, port: u16) {
        let (name, declared) = (&server.source.name, server.ports(self.protocol));
        let is_declared = declared.iter().any(|declared| declared.number == port);
        let is_dns = port == 53
            || server.ports(Protocol::Udp).iter().any(|declared| declared.number == port)
            || self.protocol == Protocol::Udp;
        match &server.corefile {
            Some(corefile) if corefile.listens_on(port) => {}
            Some(corefile) if is_dns => {
                let obstacle = Obstacle::new(
                    Cause::NoListener,
                    format!("the Corefile of {name} serves nothing on port {port}"),
                    "make the Service's `targetPort` the port in the Corefile",
                );
                self.trace.meet(obstacle.by(server.source.id.clone()).at(corefile.place.first_line()));
            }
            _ if is_declared => {}
            _ if declared.is_empty() => self.trace.assume(format!("{name} listens on {} {port}", self.protocol)),
            _ => {
                let reason = format!("{name} declares other ports, but not {} {port}", self.protocol);
                self.trace.meet(
                    Obstacle::unknown(
                        reason,
                        "declare the port in the container's `ports`, or dial one that is declared",
                    )
                    .at(server.place.clone()),
                );
            }
        }
    }
}
