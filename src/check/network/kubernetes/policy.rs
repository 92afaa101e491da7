//! NetworkPolicy: which pods a policy isolates, and what its rules let through.

use ipnet::IpNet;

use super::cluster::KubernetesCluster;
use super::objects::KubernetesObject;
use super::pod::{Addressing, Pod, has_protocol, port_number};
use crate::check::{Direction, Protocol};
use crate::document::Node;
use crate::logic::{Truth, Undecided, all, any};
use crate::net::{is_off_internet, overlap};
use crate::source::Result;

/// The other end of a connection, as a policy sees it.
#[derive(Clone, Copy)]
pub enum PolicyPeer<'a> {
    Pod(&'a Pod<'a>),
    /// An address in this range that belongs to no pod.
    Address(IpNet),
    /// Some public address.
    Internet,
    /// A pod or an address, but the manifests do not say which.
    Unknown,
}

pub struct Connection<'a> {
    pub peer: PolicyPeer<'a>,
    pub protocol: Protocol,
    pub port: u16,
    /// The destination, in whose ports a port's name is looked up.
    pub server: Option<&'a Pod<'a>>,
}

pub struct NetworkPolicy<'a> {
    pub object: KubernetesObject<'a>,
}

/// What a pod's policies make of a connection in one direction.
pub enum Decision<'a> {
    NotIsolated,
    Allowed(&'a NetworkPolicy<'a>),
    /// This policy may allow it.
    Undecided(&'a NetworkPolicy<'a>),
    /// By the policies that isolate the pod, the one that comes closest to allowing it first.
    Denied(Vec<&'a NetworkPolicy<'a>>),
}

impl<'a> NetworkPolicy<'a> {
    /// Refuses a malformed range, as the API server would.
    pub fn new(object: KubernetesObject<'a>) -> Result<Self> {
        let policy = Self { object };
        for direction in [Direction::Ingress, Direction::Egress] {
            for block in policy
                .rules(direction)
                .iter()
                .flat_map(|rule| peers(rule, direction))
                .filter_map(|peer| peer.get("ipBlock"))
            {
                block
                    .get("cidr")
                    .into_iter()
                    .chain(block.items_at("except"))
                    .try_for_each(|range| range.parse::<IpNet>().map(drop))?;
            }
        }
        Ok(policy)
    }

    fn rules(&self, direction: Direction) -> &'a [Node] {
        self.object.node.items_at(if direction == Direction::Ingress { "spec.ingress" } else { "spec.egress" })
    }

    fn covers(&self, direction: Direction) -> bool {
        match self.object.node.items_at("spec.policyTypes") {
            [] => direction == Direction::Ingress || !self.rules(direction).is_empty(),
            types => {
                types.iter().filter_map(Node::as_str).any(|listed| listed.eq_ignore_ascii_case(&direction.to_string()))
            }
        }
    }

    /// Whether a rule picks its peers by their namespace, other than the cluster's own.
    pub fn selects_namespaces(&self) -> bool {
        let of = |direction| self.rules(direction).iter().flat_map(move |rule| peers(rule, direction));
        let mut selectors =
            of(Direction::Ingress).chain(of(Direction::Egress)).filter_map(|peer| peer.get("namespaceSelector"));
        selectors.any(|selector| {
            let name =
                selector.get("matchLabels").and_then(|labels| labels.get("kubernetes.io/metadata.name")?.as_str());
            name != Some("kube-system") && !selector.entries().is_empty()
        })
    }

    /// Whether a rule allows the connection, whichever pods the policy selects.
    pub fn would_allow(
        &self,
        cluster: &KubernetesCluster<'_>,
        direction: Direction,
        connection: &Connection<'_>,
    ) -> bool {
        self.match_rules(cluster, direction, connection).any(|matches| matches == (Ok(true), Ok(true)))
    }

    /// For each rule, whether its peers and whether its ports match.
    fn match_rules(
        &self,
        cluster: &KubernetesCluster<'_>,
        direction: Direction,
        connection: &Connection<'_>,
    ) -> impl Iterator<Item = (Truth, Truth)> {
        let any_of = |entries: &[Node], matches: &dyn Fn(&Node) -> Truth| {
            if entries.is_empty() { Ok(true) } else { any(entries.iter().map(matches)) }
        };
        self.rules(direction).iter().map(move |rule| {
            let peer = any_of(peers(rule, direction), &|entry| self.peer_matches(cluster, entry, connection.peer));
            (peer, any_of(rule.items_at("ports"), &|entry| port_matches(entry, connection)))
        })
    }

    fn peer_matches(&self, cluster: &KubernetesCluster<'_>, entry: &Node, peer: PolicyPeer<'_>) -> Truth {
        if let Some(block) = entry.get("ipBlock") {
            return block_matches(cluster, block, peer);
        }
        let pod = match peer {
            PolicyPeer::Pod(pod) => pod,
            PolicyPeer::Unknown => return Err(Undecided),
            PolicyPeer::Address(_) | PolicyPeer::Internet => return Ok(false),
        };
        let namespace = match entry.get("namespaceSelector") {
            Some(selector) => cluster.namespace_labels(pod.namespace).selected_by(selector),
            None => Ok(pod.namespace == self.object.namespace),
        };
        // Whether selectors see a pod on the host's network is up to the network plugin.
        let is_seen = if pod.addressing == Addressing::Node { Err(Undecided) } else { Ok(true) };
        all([namespace, is_seen]
            .into_iter()
            .chain(entry.get("podSelector").map(|selector| pod.labels.selected_by(selector))))
    }
}

pub fn decide<'c>(
    cluster: &'c KubernetesCluster<'c>,
    pod: &Pod<'_>,
    direction: Direction,
    connection: &Connection<'_>,
) -> Decision<'c> {
    let isolating = pod
        .policies
        .iter()
        .filter_map(|index| cluster.policies_in(pod.namespace).get(*index))
        .filter(|policy| pod.addressing != Addressing::Node && policy.covers(direction));
    let rank = |matches: Truth| matches.map_or(1, |yes| 2 * u8::from(yes));
    let closeness = |(peer, port): &(Truth, Truth)| [all([*peer, *port]), *peer, *port].map(rank);
    let mut judged: Vec<_> = isolating
        .map(|policy| {
            let closest = policy.match_rules(cluster, direction, connection).max_by_key(closeness);
            (closest.unwrap_or((Ok(false), Ok(false))), policy)
        })
        .collect();
    judged.sort_by_key(|(rule, _)| std::cmp::Reverse(closeness(rule)));
    match judged.first().map(|((peer, port), policy)| (all([*peer, *port]), *policy)) {
        None => Decision::NotIsolated,
        Some((Ok(true), policy)) => Decision::Allowed(policy),
        Some((Err(Undecided), policy)) => Decision::Undecided(policy),
        Some(_) => Decision::Denied(judged.into_iter().map(|(_, policy)| policy).collect()),
    }
}

/// A policy of a kind that is not read, which may have a say in this direction of `pod`.
pub fn unread<'c>(
    cluster: &'c KubernetesCluster<'c>,
    pod: &Pod<'_>,
    direction: Direction,
) -> Option<&'c KubernetesObject<'c>> {
    let way = direction.to_string().to_ascii_lowercase();
    cluster.unread_policies.iter().find(|policy| {
        let spec = |key: &str| policy.node.get("spec")?.get(key);
        let types = policy.node.items_at("spec.types").iter().filter_map(Node::as_str);
        let has_rules = spec(&way).or(spec(&format!("{way}Deny"))).or(policy.node.get("specs")).is_some();
        // Cilium's selector is Kubernetes's, but for labels of its own that have a prefix.
        let labels = policy.node.at("spec.endpointSelector.matchLabels");
        let labels =
            labels.filter(|map| map.entries().iter().all(|it| !it.key.contains(':') && !it.key.starts_with("io.")));
        (has_rules || types.into_iter().any(|listed| listed.eq_ignore_ascii_case(&way)))
            && (!policy.is_namespaced() || policy.namespace == pod.namespace)
            && labels.is_none_or(|labels| pod.labels.include(labels) != Ok(false))
    })
}

fn peers(rule: &Node, direction: Direction) -> &[Node] {
    rule.items_at(if direction == Direction::Ingress { "from" } else { "to" })
}

fn port_matches(entry: &Node, connection: &Connection<'_>) -> Truth {
    let Some(port) = entry.get("port") else { return Ok(has_protocol(entry, connection.protocol)) };
    let first = port_number(port).or_else(|| connection.server?.port(port, connection.protocol));
    let in_range = match first {
        Some(first) => {
            Ok((first..=entry.get("endPort").and_then(port_number).unwrap_or(first)).contains(&connection.port))
        }
        None if connection.server.is_none() && matches!(connection.peer, PolicyPeer::Unknown) => Err(Undecided),
        None => Ok(false),
    };
    all([in_range, Ok(has_protocol(entry, connection.protocol))])
}

fn block_matches(cluster: &KubernetesCluster<'_>, block: &Node, peer: PolicyPeer<'_>) -> Truth {
    let range = |node: &Node| node.as_str()?.parse::<IpNet>().ok();
    let Some(cidr) = block.get("cidr").and_then(range) else { return Ok(false) };
    let mut except = block.items_at("except").iter().filter_map(range);
    let known = match peer {
        PolicyPeer::Pod(pod) => cluster.range_of(pod),
        PolicyPeer::Address(range) => Some(range),
        PolicyPeer::Internet | PolicyPeer::Unknown => None,
    };
    match (known, peer) {
        (Some(known), _) if !overlap(cidr, known) || except.clone().any(|hole| hole.contains(&known)) => Ok(false),
        (Some(known), _) if cidr.contains(&known) && !except.any(|hole| overlap(hole, known)) => Ok(true),
        (None, PolicyPeer::Internet) if is_off_internet(cidr) => Ok(false),
        (None, PolicyPeer::Internet) if cidr.prefix_len() == 0 && except.all(is_off_internet) => Ok(true),
        (None, _) if cidr.prefix_len() == 0 && block.items_at("except").is_empty() => Ok(true),
        _ => Err(Undecided),
    }
}
