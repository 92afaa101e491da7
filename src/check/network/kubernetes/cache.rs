//! NodeLocal DNSCache: a DaemonSet that takes over nameserver addresses on each node, so that queries to them never reach a pod.

use std::net::IpAddr;

use super::cluster::{KubernetesCluster, KubernetesService, RESOLVER};
use super::pod::{Addressing, Pod};
use super::resolve::PodDestination;

pub struct NodeCache {
    /// Its index among the pods.
    pod: usize,
    pub addresses: Vec<IpAddr>,
    /// No selector keeps it off some of the nodes.
    pub is_on_every_node: bool,
}

impl NodeCache {
    pub fn find(pods: &[Pod<'_>]) -> Option<Self> {
        let mut on_nodes =
            pods.iter().enumerate().filter(|(_, pod)| pod.addressing == Addressing::Node && !pod.is_single);
        on_nodes.find_map(|(index, pod)| {
            let given = pod.option("localip").into_iter().flat_map(|list| list.split(','));
            let bound =
                pod.corefile.iter().flat_map(|corefile| &corefile.blocks).flat_map(|block| block.bound.iter().copied());
            let addresses = given.chain(bound).filter_map(|address| address.trim().parse::<IpAddr>().ok());
            let addresses: Vec<_> = addresses.filter(|it| !it.is_loopback() && !it.is_unspecified()).collect();
            let selected = pod.field("nodeSelector").into_iter().flat_map(|selector| selector.entries());
            let terms =
                pod.list("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
            let required = terms.iter().flat_map(|term| term.items_at("matchExpressions"));
            let required = required.filter(|it| matches!(it.str_at("operator"), Some("In" | "Exists")));
            let mut labels = selected.map(|label| label.key.as_str()).chain(required.filter_map(|it| it.str_at("key")));
            let is_on_every_node =
                labels.all(|key| key.ends_with("kubernetes.io/os") || key.ends_with("kubernetes.io/arch"));
            (!addresses.is_empty()).then_some(Self { pod: index, addresses, is_on_every_node })
        })
    }
}

pub fn is_link_local(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        // The cache's manual suggests a unique local address here.
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[..2] == [0xfd00, 0],
    }
}

impl<'a> KubernetesCluster<'a> {
    /// The cache, if it has taken over `address`.
    pub fn cache_at(&self, address: IpAddr) -> Option<&Pod<'a>> {
        self.pods.get(self.cache.as_ref().filter(|cache| cache.addresses.contains(&address))?.pod)
    }

    /// The address that the kubelet gives pods. Besides its own, a cache binds only that one.
    pub fn resolver_address(&self) -> Option<IpAddr> {
        let bound = || self.cache.as_ref()?.addresses.iter().copied().find(|address| !is_link_local(address));
        let stated = self.facts.cluster_dns;
        let service = || self.services.get(&RESOLVER).and_then(KubernetesService::address);
        stated.filter(|address| self.cache_at(*address).is_some()).or_else(service).or(stated).or_else(bound)
    }

    /// The cache's own address, if the kubelet may give pods that in place of the resolver's.
    pub fn possible_resolver_address(&self) -> Option<IpAddr> {
        let addresses = &self.cache.as_ref()?.addresses;
        if self.facts.cluster_dns.is_some() || !addresses.iter().all(is_link_local) {
            return None;
        }
        addresses.first().copied()
    }

    /// Whether `pod` has a nameserver on its own node or in itself, where the manifests show none.
    pub fn lacks_local_nameserver(&self, pod: &Pod<'_>, address: IpAddr) -> bool {
        let may_have_own = pod.addressing == Addressing::Node || pod.corefile.is_some() || pod.containers().count() > 1;
        let is_shown = self.cache_at(address).is_some() || self.facts.cluster_dns == Some(address);
        let is_clouds = matches!(address, IpAddr::V4(it) if it.octets()[2] == 169);
        if address.is_loopback() { !may_have_own } else { is_link_local(&address) && !is_shown && !is_clouds }
    }

    /// The Service that `cache` asks for the cluster's names.
    pub fn upstream_of(&self, cache: &Pod<'_>) -> Option<&KubernetesService<'a>> {
        self.service(RESOLVER.0, cache.option("upstreamsvc").unwrap_or(RESOLVER.1))
    }
}

impl<'a> PodDestination<'a> {
    /// The cluster resolver's pods, through `service` if that is among the manifests.
    pub fn resolver(service: Option<&'a KubernetesService<'a>>) -> Self {
        service.map_or(Self::StandInResolver, Self::Service)
    }
}
