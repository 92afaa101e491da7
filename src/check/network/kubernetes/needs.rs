//! What the manifests need: a namespace for each object, and for each pod its nameservers, upstreams and URLs.

use itertools::Itertools;

use super::cache::is_link_local;
use super::cluster::{KubernetesCluster, RESOLVER};
use super::corefile::Upstream;
use super::network::PodTracer;
use super::objects::KubernetesObject;
use super::pod::Pod;
use super::resolve::{NameLookup, Nameserver, PodDestination, nameservers};
use crate::check::{Cause, Endpoint, Flow, Host, Need, Obstacle, Protocol, Trace};
use crate::logic::Undecided;
use crate::source::Span;

/// An answer that is too long for UDP is asked for again over TCP.
const DNS_PROTOCOLS: [Protocol; 2] = [Protocol::Udp, Protocol::Tcp];

/// A flow for each object whose namespace is, or may be, missing.
pub fn namespaces(cluster: &KubernetesCluster<'_>, objects: &[KubernetesObject<'_>]) -> Vec<Flow> {
    let flow = |object: &KubernetesObject<'_>| {
        let KubernetesObject { kind, name, namespace, .. } = object;
        let obstacle = match cluster.has_namespace(namespace) {
            Ok(true) => return None,
            Ok(false) => {
                let reason = format!(
                    "the API server refuses {kind} {name}: the namespace {namespace} is neither declared nor among `existingNamespaces`"
                );
                let help =
                    "declare the Namespace, or move the object; a `namespaceSelector` that matches nothing is harmless";
                Obstacle::new(Cause::MissingNamespace, reason, help)
                    .headline(format!("objects are placed in the namespace {namespace}, which does not exist"))
            }
            Err(Undecided) => {
                let help = "list the cluster's namespaces under `kubernetes.existingNamespaces` in facts.yaml";
                Obstacle::unknown(format!("the manifests do not declare {namespace}"), help)
                    .headline(format!("cannot tell whether the namespace {namespace} exists"))
            }
        };
        let obstacle = obstacle.rooted_in(*namespace).about_address(format!("{kind} {name}"));
        let written = object.node.at("metadata.namespace").map(|node| node.span.clone());
        Some(Flow { written, ..Flow::new(object.flow_source(), "its namespace", *namespace, obstacle.into()) })
    };
    objects.iter().filter(|object| object.is_namespaced()).filter_map(flow).collect()
}

pub fn pods<'a>(cluster: &'a KubernetesCluster<'a>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for pod in &cluster.pods {
        let servers = nameservers(pod);
        if servers.is_empty() {
            let obstacle = Obstacle::new(
                Cause::UnresolvableName,
                "`dnsPolicy: None` leaves it without one",
                "list an address under `dnsConfig.nameservers`",
            );
            flows.push(Flow::new(
                pod.source.clone(),
                "",
                "a nameserver",
                obstacle.at(pod.field("dnsPolicy").map(|policy| policy.span.clone())).into(),
            ));
        }
        for (server, written) in servers {
            flows.extend(to_nameserver(cluster, pod, server, &DNS_PROTOCOLS, "its nameserver", written));
        }
        if cluster.cache.is_none() && pod.option("localip").is_some_and(|list| list.contains("__PILLAR__")) {
            let reason = "this node-local cache still has placeholders for its addresses, so it is left out";
            let doubt = Obstacle::unknown(reason, "replace each `__PILLAR__` name in `-localip` with its address");
            flows.push(Flow::untraced(pod.source.clone(), doubt.at(pod.place.clone())));
        }
        flows.extend(forwarding(cluster, pod));
        let urls = pod.urls(&cluster.config_maps).into_iter().unique_by(|(_, endpoint)| endpoint.to_string());
        flows.extend(urls.flat_map(|(name, endpoint)| {
            let need = Need::one(format!("its {}", if name.is_empty() { "URL" } else { &name }), endpoint);
            need.trace(&pod.source, |to| cluster.trace(pod, to))
        }));
    }
    flows
}

fn to_nameserver<'a>(
    cluster: &'a KubernetesCluster<'a>,
    pod: &'a Pod<'a>,
    server: Nameserver,
    protocols: &[Protocol],
    purpose: &str,
    written: Option<Span>,
) -> Vec<Flow> {
    let resolver = cluster.services.get(&RESOLVER);
    let by_name = |service: &str| Host::parse(&format!("{service}.{}.svc", RESOLVER.0));
    let (host, port, destination) = match server {
        Nameserver::At(address, port) => (Host::Ip(address), port, PodDestination::Address(address)),
        Nameserver::Cluster => match cluster.resolver_address() {
            Some(address) if cluster.cache_at(address).is_some() || is_link_local(&address) => {
                (Host::Ip(address), 53, PodDestination::Address(address))
            }
            address => (address.map_or(by_name(RESOLVER.1), Host::Ip), 53, PodDestination::resolver(resolver)),
        },
        Nameserver::BehindCache => {
            let upstream = cluster.upstream_of(pod);
            (by_name(upstream.map_or(RESOLVER.1, |it| it.object.name)), 53, PodDestination::resolver(upstream))
        }
        Nameserver::Node => {
            let mut trace = Trace::default();
            trace.assume("the node's resolver works");
            return vec![Flow { written, ..Flow::new(pod.source.clone(), purpose, "the node's resolver", trace) }];
        }
    };
    let flow = |protocol: &Protocol| {
        let mut tracer = PodTracer { cluster, client: pod, protocol: *protocol, trace: Trace::default() };
        tracer.connect(destination, port);
        if matches!(server, Nameserver::At(address, _) if cluster.lacks_local_nameserver(pod, address)) {
            let help = "check the manifests of the node-local cache too, or give its address as `kubernetes.clusterDNS` in facts.yaml";
            tracer.trace.meet(Obstacle::unknown(format!("nothing among the manifests answers at {host}"), help));
        }
        if server == Nameserver::Cluster
            && let Some(local) = cluster.possible_resolver_address()
        {
            let mut cached = PodTracer { trace: Trace::default(), ..tracer };
            cached.connect(PodDestination::Address(local), port);
            if cached.trace.blocker.is_some() != tracer.trace.blocker.is_some() {
                let reason = format!(
                    "policies allow only one of {host} and the node-local cache at {local}, and the kubelet may give pods either"
                );
                tracer.trace =
                    Obstacle::unknown(reason, "give the kubelet's as `kubernetes.clusterDNS` in facts.yaml").into();
            }
        }
        let endpoint = Endpoint { protocol: *protocol, ..Endpoint::tcp(host.clone(), port) };
        Flow { written: written.clone(), ..Flow::new(pod.source.clone(), purpose, endpoint.to_string(), tracer.trace) }
    };
    protocols.iter().map(flow).collect()
}

/// A CoreDNS must reach the upstreams that its Corefile names, and they must not lead back to it.
fn forwarding<'a>(cluster: &'a KubernetesCluster<'a>, pod: &'a Pod<'a>) -> Vec<Flow> {
    let Some(corefile) = &pod.corefile else { return Vec::new() };
    let mut flows = Vec::new();
    for upstream in
        corefile.blocks.iter().flat_map(|block| &block.forwards).flat_map(|forward| &forward.upstreams).unique()
    {
        let (server, only_tcp, written) = match *upstream {
            Upstream::Address { address, port, only_tcp } => {
                (Nameserver::At(address, port), only_tcp, address.to_string())
            }
            Upstream::BehindCache { only_tcp } => (Nameserver::BehindCache, only_tcp, "forward".to_owned()),
            Upstream::ResolvConf | Upstream::Unknown => continue,
        };
        let protocols = if only_tcp { &[Protocol::Tcp][..] } else { &DNS_PROTOCOLS };
        let written = Some(corefile.place.narrow(&written));
        flows.extend(to_nameserver(cluster, pod, server, protocols, "its upstream nameserver", written));
    }
    for block in &corefile.blocks {
        for ((zone, port), forward) in block.zones.iter().cartesian_product(&block.forwards) {
            let narrowest =
                [*zone, forward.zone].map(|zone| zone.trim_end_matches('.')).into_iter().max_by_key(|zone| zone.len());
            let probe = format!("any-name.{}", narrowest.filter(|zone| !zone.is_empty()).unwrap_or("example"));
            let mut trace = Trace::default();
            if let Err(obstacle) = NameLookup::new(cluster, &probe, &mut trace).at_server(pod, *port)
                && obstacle.cause == Cause::ForwardingLoop
            {
                trace.meet(*obstacle);
                flows.push(Flow::new(
                    pod.source.clone(),
                    "its upstream nameserver",
                    format!("the zone {}", forward.zone),
                    trace,
                ));
            }
        }
    }
    flows
}
