//! Takes a connection past the policies at each of its ends, and says what would let it through.

use ipnet::IpNet;
use itertools::Itertools;

use super::cluster::GIVE_NAMESPACE;
use super::network::PodTracer;
use super::pod::{Addressing, Pod};
use super::policy::{self, Connection, Decision, NetworkPolicy, PolicyPeer};
use crate::check::{Cause, Direction, Obstacle, Trace};
use crate::logic::Undecided;
use crate::wording;

/// How many of a namespace's policies are searched for one that was meant to allow a connection.
const MAX_SUGGESTED: usize = 100;

const GIVE_POD_FACTS: &str =
    "give `podCIDR`, `existingNamespaces` and `tunnelAddresses` under `kubernetes` in facts.yaml";

impl<'a> PodTracer<'a> {
    /// kube-proxy masquerades Service traffic from outside the pod network, so the server's policies see the client's node.
    pub(super) fn check_ingress(&mut self, server: &'a Pod<'a>, connection: Connection<'a>, is_proxied: bool) {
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
        let peer = tunnel
            .map(|(_, address)| IpNet::from(address))
            .or(facts.pod_cidr)
            .map_or(PolicyPeer::Unknown, PolicyPeer::Address);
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

    pub(super) fn check_egress(&mut self, peer: PolicyPeer<'a>, peer_name: &str, port: u16) {
        self.check_policies(
            self.client,
            Direction::Egress,
            &Connection { peer, protocol: self.protocol, port, server: None },
            peer_name,
        );
    }

    /// Policies see a Service's backends and their ports, and those are not known here.
    pub(super) fn check_egress_to_unseen(&mut self, port: u16) {
        let mut tracer = PodTracer { trace: Trace::default(), ..*self };
        tracer.check_egress(PolicyPeer::Unknown, "backends that are not among the manifests", port);
        if let Some(blocker) = tracer.trace.blocker.take() {
            tracer.trace.meet(Obstacle { cause: Cause::Unknown, ..blocker });
        }
        self.trace.extend(tracer.trace);
    }

    /// Tests a connection against the policies of `pod`. `peer_name` names the other end.
    pub(super) fn check_policies(
        &mut self,
        pod: &Pod<'_>,
        direction: Direction,
        connection: &Connection<'_>,
        peer_name: &str,
    ) {
        let (name, toward) = (&pod.source.name, if direction == Direction::Ingress { "from" } else { "to" });
        let traffic = format!("{} {} {toward} {peer_name}", connection.protocol, connection.port);
        if let Some(unread) = policy::unread(self.cluster, pod, direction) {
            let reason = format!("this {} may allow or deny {direction} on {traffic}, and is not read", unread.kind);
            let doubt = Obstacle::unknown(reason, "check its rules by hand, and accept this unknown");
            return self.trace.meet(doubt.rooted_in(unread.path()).by(unread.flow_source().id).at(unread.place()));
        }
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
                if let Some(policy) = policies.first() {
                    obstacle = obstacle.by(policy.object.flow_source().id).at(policy.object.place());
                }
                if let Some((unless, help)) = self.why_it_may_pass(pod, connection) {
                    obstacle = obstacle.unless(unless);
                    obstacle.help = format!("{}; or {help}", obstacle.help);
                }
                self.trace.meet(obstacle);
            }
        }
    }

    /// Why a connection that the manifests deny may get through in the cluster, and the fact that would settle that.
    fn why_it_may_pass(&self, pod: &Pod<'_>, connection: &Connection<'_>) -> Option<(String, &'static str)> {
        // Policies only add to one another.
        if self.cluster.may_have_more_policies(pod.namespace) {
            let help = "if it has no other policy, say so with `kubernetes.existingPolicies: []` in facts.yaml";
            return Some((format!("a policy that {} has already does", pod.namespace), help));
        }
        let PolicyPeer::Pod(peer) = connection.peer else { return None };
        let is_named_by_rule = self.cluster.policies_in(pod.namespace).iter().any(NetworkPolicy::selects_namespaces);
        if self.cluster.may_be_elsewhere(peer.namespace) && (is_named_by_rule || pod.namespace != peer.namespace) {
            return Some(("the objects that name no namespace go to one that it admits".to_owned(), GIVE_NAMESPACE));
        }
        None
    }

    fn remedy(&self, pod: &Pod<'_>, direction: Direction, connection: &Connection<'_>) -> String {
        if let (Direction::Ingress, PolicyPeer::Address(_), Some(pods)) =
            (direction, connection.peer, self.cluster.facts.pod_cidr)
        {
            return format!(
                "add an ingress rule with `ipBlock: {{cidr: {pods}}}`: a tunnel address belongs to no pod, so no selector matches it"
            );
        }
        if let PolicyPeer::Address(address) = connection.peer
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
