//! Follows a pod's connection through a Service and kube-proxy, and past the policies at both ends.

use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;

use super::cluster::{Cluster, RESOLVER, Service};
use super::pod::{Addressing, Pod, has_protocol, port_number};
use super::policy::{self, Connection, Decision, Peer};
use super::resolve::{Destination, Lookup};
use crate::check::{Cause, Direction, Endpoint, FlowSource, Host, Network, Obstacle, Protocol, Trace};
use crate::logic::Undecided;
use crate::net::{canonical_name, is_off_internet};
use crate::wording;

/// How many of a namespace's policies are searched for one that was meant to allow a connection.
const MAX_SUGGESTED: usize = 100;

const GIVE_POD_FACTS: &str =
    "give `podCIDR`, `existingNamespaces` and `tunnelAddresses` under `kubernetes` in facts.yaml";

impl<'a> Network for &'a Cluster<'a> {
    type Origin = &'a Pod<'a>;

    fn flow_source(&self, pod: &Self::Origin) -> FlowSource {
        pod.source.clone()
    }

    fn trace(&self, pod: &Self::Origin, endpoint: &Endpoint) -> Trace {
        let mut tracer = Tracer { cluster: self, client: pod, protocol: endpoint.protocol, trace: Trace::default() };
        match &endpoint.host {
            Host::Ip(address) => tracer.connect(Destination::Address(*address), endpoint.port),
            host => tracer.connect_by_name(&host.to_string(), endpoint.port, true),
        }
        tracer.trace
    }
}

impl Service<'_> {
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
pub struct Tracer<'a> {
    pub cluster: &'a Cluster<'a>,
    pub client: &'a Pod<'a>,
    pub protocol: Protocol,
    pub trace: Trace,
}

impl<'a> Tracer<'a> {
    fn connect_by_name(&mut self, name: &str, port: u16, may_be_alias: bool) {
        match Lookup::new(self.cluster, name, &mut self.trace).by_pod(self.client) {
            Ok(Destination::Service(service))
                if let Some(alias) = service.object.node.str_at("spec.externalName").filter(|_| may_be_alias) =>
            {
                self.trace.hop(format!("that is another name for {alias}"));
                self.connect_by_name(&canonical_name(alias), port, false);
            }
            Ok(destination) => self.connect(destination, port),
            Err(obstacle) => self.trace.meet(*obstacle),
        }
    }

    pub fn connect(&mut self, destination: Destination<'a>, port: u16) {
        match destination {
            Destination::Service(service) => self.through_service(service, port, true),
            Destination::Members(service) => self.through_service(service, port, false),
            Destination::Address(address) => self.reach_address(address, port),
            Destination::Internet => self.check_egress(Peer::Internet, "a public address", port),
            Destination::Existing => self.check_egress_to_unseen(port),
            Destination::StandInResolver => {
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
                || cluster.services.values().filter_map(Service::address).any(is_near)
        };
        if let Some(cache) = cluster.cache_at(address).filter(|_| port == 53) {
            self.trace.hop_through(
                cache.source.id.clone(),
                format!("{} answers at {address} on the pod's own node", cache.source.name),
            );
            self.check_egress(Peer::Address(address.into()), &address.to_string(), port);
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
        } else if cluster.facts.cluster_dns == Some(address) || cluster.resolver_address() == Some(address) {
            self.connect(Destination::resolver(cluster.services.get(&RESOLVER)), port);
        } else if !is_off_internet(address)
            || address.is_loopback()
            || matches!(address, IpAddr::V4(v4) if v4.is_link_local())
        {
            self.check_egress(Peer::Address(address.into()), &address.to_string(), port);
        } else if cluster.is_complete() && is_in_cluster() {
            let help = "use the address of a Service or pod that exists, or fix the Service's `clusterIP`";
            self.trace.meet(Obstacle::new(
                Cause::NoListener,
                format!("no Service or pod has the address {address}"),
                help,
            ));
        } else if cluster.is_complete() {
            self.check_egress(Peer::Address(address.into()), &address.to_string(), port);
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
    fn through_service(&mut self, service: &'a Service<'a>, port: u16, is_proxied: bool) {
        let (object, backends) = (&service.object, self.cluster.backends(service));
        let at = |path| object.node.at(path).map(|node| node.span.first_line());
        if backends.is_empty() {
            let reason = format!("Service {} selects no pod", object.path());
            return match (at("spec.selector"), self.cluster.namespace_existed(object.namespace)) {
                (None, _) => self.check_egress_to_unseen(port),
                _ if self.cluster.leads_to_stand_in(service) => self.connect(Destination::StandInResolver, port),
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
        if let Some(reason) = failed.first().filter(|_| served.is_empty()) {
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
                Connection { peer: Peer::Pod(server), protocol: self.protocol, port, server: Some(server) };
            self.check_policies(self.client, Direction::Egress, &connection, &server.source.name);
            self.check_ingress(server, Connection { peer: Peer::Pod(self.client), ..connection }, is_proxied);
        }
        self.check_listening(server, port);
    }

    /// kube-proxy masquerades Service traffic from outside the pod network, so the server's policies see the client's node.
    fn check_ingress(&mut self, server: &'a Pod<'a>, connection: Connection<'a>, is_proxied: bool) {
        let (client, facts) = (self.client, self.cluster.facts);
        let is_masqueraded = match (client.addressing, facts.pod_cidr) {
            _ if !is_proxied => Ok(false),
            (Addressing::Within(own), Some(pods)) => Ok(!pods.contains(&own)),
            (Addressing::Within(own), None) if own.prefix_len() < own.max_prefix_len() => Err(Undecided),
            (Addressing::UnseenPool, _) => Err(Undecided),
            _ => Ok(false),
        };
        let is_from_node = is_masqueraded == Ok(true) || client.addressing == Addressing::Node;
        if is_from_node && client.node_name().is_some() && client.node_name() == server.node_name() {
            return self.trace.hop("it arrives from the server's own node, which policies always admit");
        }
        let tunnel = client.node_name().and_then(|node| Some((node, *facts.tunnel_addresses.get(node)?)));
        let peer =
            tunnel.map(|(_, address)| IpNet::from(address)).or(facts.pod_cidr).map_or(Peer::Unknown, Peer::Address);
        let from = tunnel.map_or("its node's tunnel address".to_owned(), |(node, address)| {
            format!("{address}, the tunnel address of {node}")
        });
        let masqueraded = Connection { peer, ..connection };
        if is_masqueraded == Ok(true) {
            self.trace.hop(format!(
                "{} is outside the pod network, so kube-proxy rewrites its source to {from}",
                client.source.name
            ));
            if client.node_name().is_none() || server.node_name().is_none() {
                self.trace.assume("the two pods can land on different nodes");
            }
            return self.check_policies(
                server,
                Direction::Ingress,
                &masqueraded,
                &format!("{from}, which is how {} arrives after SNAT", client.source.name),
            );
        }
        let admits = |connection| match policy::decide(self.cluster, server, Direction::Ingress, connection) {
            Decision::NotIsolated | Decision::Allowed(_) => Ok(true),
            Decision::Undecided(_) => Err(Undecided),
            Decision::Denied(_) => Ok(false),
        };
        if is_masqueraded == Ok(false) || admits(&connection) == admits(&masqueraded) {
            return self.check_policies(server, Direction::Ingress, &connection, &client.source.name);
        }
        let reason = format!(
            "if the IP pool of {} is outside the pod network, it arrives from {from}, which policies treat otherwise",
            client.source.name
        );
        self.trace.meet(Obstacle::unknown(reason, format!("{GIVE_POD_FACTS}, and check the IPPool too")));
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

    fn check_egress(&mut self, peer: Peer<'a>, peer_name: &str, port: u16) {
        self.check_policies(
            self.client,
            Direction::Egress,
            &Connection { peer, protocol: self.protocol, port, server: None },
            peer_name,
        );
    }

    /// Policies see a Service's backends and their ports, and those are not known here.
    fn check_egress_to_unseen(&mut self, port: u16) {
        let mut tracer = Tracer { trace: Trace::default(), ..*self };
        tracer.check_egress(Peer::Unknown, "backends that are not among the manifests", port);
        if let Some(blocker) = tracer.trace.blocker.take() {
            tracer.trace.meet(Obstacle { cause: Cause::Unknown, ..blocker });
        }
        self.trace.extend(tracer.trace);
    }

    /// Tests a connection against the policies of `pod`. `peer_name` names the other end.
    fn check_policies(&mut self, pod: &Pod<'_>, direction: Direction, connection: &Connection<'_>, peer_name: &str) {
        let (name, toward) = (&pod.source.name, if direction == Direction::Ingress { "from" } else { "to" });
        let traffic = format!("{} {} {toward} {peer_name}", connection.protocol, connection.port);
        match policy::decide(self.cluster, pod, direction, connection) {
            Decision::NotIsolated => self.trace.hop(format!("no policy restricts the {direction} of {name}")),
            Decision::Allowed(policy) => self.trace.hop_through(
                policy.object.flow_source().id,
                format!("NetworkPolicy {} allows {direction} on {traffic}", policy.object.path()),
            ),
            Decision::Undecided(policy) => {
                let reason = format!(
                    "whether this allows {direction} on {traffic} depends on addresses or labels that are not among the manifests"
                );
                self.trace.meet(
                    Obstacle::unknown(reason, GIVE_POD_FACTS)
                        .rooted_in(policy.object.path())
                        .by(policy.object.flow_source().id)
                        .at(policy.object.place()),
                );
            }
            Decision::Denied(policies) => {
                let names = wording::list(&policies.iter().map(|policy| policy.object.name).collect_vec(), 4);
                let reason = format!("no {direction} rule of {name} allows {traffic} (isolated by {names})");
                let mut obstacle = Obstacle::new(Cause::NetworkPolicy, reason, self.remedy(pod, direction, connection));
                // One side's policies that fail the same peer are one fault, whatever the port.
                obstacle.root = format!(
                    "{direction} {} {}",
                    pod.namespace,
                    if direction == Direction::Ingress { name } else { peer_name }
                );
                self.trace.meet(policies.first().into_iter().fold(obstacle, |obstacle, policy| {
                    obstacle.by(policy.object.flow_source().id).at(policy.object.place())
                }));
            }
        }
    }

    fn remedy(&self, pod: &Pod<'_>, direction: Direction, connection: &Connection<'_>) -> String {
        if let (Direction::Ingress, Peer::Address(_), Some(pods)) =
            (direction, connection.peer, self.cluster.facts.pod_cidr)
        {
            return format!(
                "add an ingress rule with `ipBlock: {{cidr: {pods}}}`: a tunnel address belongs to no pod, so no selector matches it"
            );
        }
        if let Peer::Address(address) = connection.peer
            && let Some(cache) = self.cluster.cache_at(address.addr())
        {
            return format!(
                "add an egress rule with `ipBlock: {{cidr: {address}}}` for UDP and TCP 53: {} answers there on each node, so no selector matches it",
                cache.source.name
            );
        }
        let mut policies = self.cluster.policies_in(pod.namespace).iter().take(MAX_SUGGESTED);
        if let Some(unused) = policies.find(|policy| policy.would_allow(self.cluster, direction, connection)) {
            return format!(
                "NetworkPolicy {} would allow it, but its `podSelector` or `policyTypes` leave {} out",
                unused.object.path(),
                pod.source.name
            );
        }
        format!(
            "add an {direction} rule in {}; policies see the backend pod and the `targetPort`, and DNS needs both UDP and TCP",
            pod.namespace
        )
    }
}
