//! The cluster as it stands once the manifests are applied.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::net::IpAddr;

use indexmap::IndexMap;
use ipnet::IpNet;
use itertools::Itertools;

use super::cache::NodeCache;
use super::objects::KubernetesObject;
use super::pod::{self, Addressing, ConfigMaps, Pod};
use super::policy::NetworkPolicy;
use super::selector::{LabelIndex, Labels};
use crate::document::Node;
use crate::facts::kubernetes::KubernetesFacts;
use crate::logic::{Truth, Undecided, all, any};
use crate::source::Result;

const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];
const POOL_ANNOTATION: &str = "cni.projectcalico.org/ipv4pools";
pub const GIVE_NAMESPACE: &str = "give the namespace that they are applied to as `kubernetes.namespace` in facts.yaml";
/// The cluster resolver's Service.
pub const RESOLVER: (&str, &str) = ("kube-system", "kube-dns");

pub struct KubernetesService<'a> {
    pub object: KubernetesObject<'a>,
    backends: OnceCell<Vec<usize>>,
}

impl KubernetesService<'_> {
    pub fn address(&self) -> Option<IpAddr> {
        self.object.node.str_at("spec.clusterIP")?.parse().ok()
    }

    pub fn is_headless(&self) -> bool {
        self.object.node.str_at("spec.clusterIP") == Some("None")
    }
}

pub struct KubernetesCluster<'a> {
    pub facts: &'a KubernetesFacts,
    pub pods: Vec<Pod<'a>>,
    pub stand_in_resolver: Pod<'a>,
    pub services: IndexMap<(&'a str, &'a str), KubernetesService<'a>>,
    pub config_maps: ConfigMaps<'a>,
    pub cache: Option<NodeCache>,
    /// The policies of network plugins and of administrators, whose rules are not read.
    pub unread_policies: Vec<KubernetesObject<'a>>,
    /// Some objects name no namespace and the facts give none, so `default` is only a guess for those.
    guesses_namespace: bool,
    /// By namespace.
    policies: HashMap<&'a str, Vec<NetworkPolicy<'a>>>,
    pods_by_label: LabelIndex<'a>,
    /// The pods that have a Corefile.
    nameservers: Vec<usize>,
    is_complete: OnceCell<bool>,
    namespaces: HashMap<&'a str, &'a Node>,
    service_addresses: HashMap<IpAddr, usize>,
    pod_addresses: HashMap<IpNet, usize>,
}

impl<'a> KubernetesCluster<'a> {
    pub fn new(objects: &[KubernetesObject<'a>], facts: &'a KubernetesFacts) -> Result<Self> {
        let mut cluster = Self {
            facts,
            pods: Vec::new(),
            stand_in_resolver: Pod::stand_in_resolver(),
            services: IndexMap::new(),
            config_maps: HashMap::new(),
            unread_policies: Vec::new(),
            guesses_namespace: facts.namespace.is_none()
                && objects.iter().any(|object| object.is_namespaced() && !object.names_namespace()),
            policies: HashMap::new(),
            pods_by_label: LabelIndex::default(),
            nameservers: Vec::new(),
            is_complete: OnceCell::new(),
            cache: None,
            namespaces: objects
                .iter()
                .filter(|object| object.is("Namespace"))
                .map(|object| (object.name, object.node))
                .collect(),
            service_addresses: HashMap::new(),
            pod_addresses: HashMap::new(),
        };
        // The API server refuses an object whose namespace is missing.
        let created =
            objects.iter().filter(|object| cluster.has_namespace(object.namespace) != Ok(false)).collect_vec();
        for object in &created {
            let key = (object.namespace, object.name);
            if object.is("ConfigMap") {
                cluster.config_maps.extend(object.node.get("data").map(|data| (key, data)));
            } else if object.is("Service") {
                cluster.services.insert(key, KubernetesService { object: **object, backends: OnceCell::new() });
            } else if object.is("NetworkPolicy") {
                cluster.policies.entry(object.namespace).or_default().push(NetworkPolicy::new(**object)?);
            } else if object.kind.ends_with("NetworkPolicy") && !object.kind.starts_with("Staged") {
                cluster.unread_policies.push(**object);
            }
        }
        let pools = objects.iter().filter(|object| object.kind == "IPPool");
        let pools: HashMap<&str, IpNet> =
            pools.filter_map(|pool| Some((pool.name, pool.node.str_at("spec.cidr")?.parse().ok()?))).collect();
        for (object, template) in created.iter().filter_map(|object| Some((object, pod::template(object)?))) {
            let pod =
                Pod::new(object, template, cluster.pool(template, object.namespace, &pools), &cluster.config_maps);
            if let Addressing::Within(range) = pod.addressing {
                cluster.pod_addresses.insert(range, cluster.pods.len());
            }
            cluster.pods_by_label.add(object.namespace, &pod.labels, cluster.pods.len());
            if pod.corefile.is_some() {
                cluster.nameservers.push(cluster.pods.len());
            }
            cluster.pods.push(pod);
        }
        cluster.service_addresses = cluster
            .services
            .values()
            .enumerate()
            .filter_map(|(index, service)| Some((service.address()?, index)))
            .collect();
        cluster.apply_policies();
        cluster.cache = NodeCache::find(&cluster.pods);
        // The cache also serves the stub domains in this ConfigMap, which are not followed.
        if cluster.config_maps.get(&RESOLVER).is_some_and(|data| data.get("stubDomains").is_some()) {
            let caches = cluster.pods.iter_mut().filter(|pod| pod.option("localip").is_some());
            for corefile in caches.flat_map(|pod| &mut pod.corefile) {
                corefile.is_partial = true;
            }
        }
        Ok(cluster)
    }

    /// Tells each pod which policies select it.
    fn apply_policies(&mut self) {
        for (namespace, policies) in &self.policies {
            for (index, policy) in policies.iter().enumerate() {
                let selector = policy.object.node.at("spec.podSelector");
                let select = |pod: &mut Pod<'_>| {
                    if selector.is_none_or(|selector| pod.labels.selected_by(selector) == Ok(true)) {
                        pod.policies.push(index);
                    }
                };
                for pod in self.pods_by_label.selectable(namespace, selector) {
                    select(&mut self.pods[pod]);
                }
                if *namespace == RESOLVER.0 {
                    select(&mut self.stand_in_resolver);
                }
            }
        }
    }

    pub fn nameservers(&self) -> impl Iterator<Item = &Pod<'a>> {
        self.nameservers.iter().map(|index| &self.pods[*index])
    }

    /// Whether `service` leads to the cluster resolver, and the manifests do not hold that.
    pub fn leads_to_stand_in(&self, service: &KubernetesService<'_>) -> bool {
        let selects = |selector| self.stand_in_resolver.labels.include(selector) == Ok(true);
        let is_resolvers =
            service.object.name == RESOLVER.1 || service.object.node.at("spec.selector").is_some_and(selects);
        // A cache, or any other pod on its node's network, is not the resolver under another label.
        let mut neighbours = self.pods_by_label.including(RESOLVER.0, None).iter().map(|index| &self.pods[*index]);
        service.object.namespace == RESOLVER.0
            && is_resolvers
            && neighbours.all(|pod| pod.addressing == Addressing::Node)
    }

    /// The Calico pool that a pod, or its namespace, asks for by name or by range.
    fn pool(&self, template: &Node, namespace: &str, pools: &HashMap<&str, IpNet>) -> Option<Addressing> {
        let mut annotated = [template].into_iter().chain(self.namespaces.get(namespace).copied());
        let list = annotated.find_map(|node| node.at("metadata.annotations")?.get(POOL_ANNOTATION)?.as_str())?;
        let first = serde_json::from_str::<Vec<String>>(list).ok()?.into_iter().next()?;
        Some(
            pools
                .get(first.as_str())
                .copied()
                .or(first.parse().ok())
                .map_or(Addressing::UnseenPool, Addressing::Within),
        )
    }

    pub fn domain(&self) -> &str {
        self.facts.cluster_domain.as_deref().unwrap_or("cluster.local")
    }

    /// Whether a namespace is there before the manifests are applied, and so may hold objects that they do not show.
    pub fn namespace_existed(&self, name: &str) -> Truth {
        match &self.facts.existing_namespaces {
            _ if BUILT_IN_NAMESPACES.contains(&name) => Ok(true),
            Some(existing) => Ok(existing.iter().any(|existing| existing == name)),
            None => Err(Undecided),
        }
    }

    pub fn has_namespace(&self, name: &str) -> Truth {
        any([self.namespace_existed(name), Ok(self.namespaces.contains_key(name))])
    }

    /// Whether what is taken to be in `namespace` may go to another, as a chart's objects do.
    pub fn may_be_elsewhere(&self, namespace: &str) -> bool {
        self.guesses_namespace && namespace == "default"
    }

    /// Whether the manifests have a Service of this name that is in `namespace` if the guessed one is another.
    pub fn may_have_service(&self, namespace: &str, name: &str) -> bool {
        let mut namesakes = self.services.keys().filter(|(_, own)| *own == name);
        namesakes.any(|(own, _)| self.may_be_elsewhere(own) || self.may_be_elsewhere(namespace))
    }

    /// Whether the facts say that a namespace exists already, and leave open what policies an operator keeps there.
    pub fn may_have_more_policies(&self, namespace: &str) -> bool {
        match &self.facts.existing_policies {
            Some(existing) => existing.iter().any(|it| it.split_once('/').is_some_and(|(own, _)| own == namespace)),
            None if BUILT_IN_NAMESPACES.contains(&namespace) || self.namespaces.contains_key(namespace) => false,
            None => self.namespace_existed(namespace) == Ok(true),
        }
    }

    /// Whether a Service that is not in the manifests is in the cluster.
    pub fn service_existed(&self, namespace: &str, name: &str) -> Truth {
        match &self.facts.existing_services {
            _ if [RESOLVER, ("default", "kubernetes")].contains(&(namespace, name)) => Ok(true),
            Some(existing) => Ok(existing.iter().any(|existing| existing.split_once('/') == Some((namespace, name)))),
            None => all([self.namespace_existed(namespace), Err(Undecided)]),
        }
    }

    /// Whether the manifests show the whole cluster: the facts list its namespaces, and the manifests have Services in each.
    pub fn is_complete(&self) -> bool {
        *self.is_complete.get_or_init(|| self.shows_every_namespace())
    }

    fn shows_every_namespace(&self) -> bool {
        let is_shown = |namespace: &String| {
            BUILT_IN_NAMESPACES.contains(&namespace.as_str()) || self.services.keys().any(|(own, _)| own == namespace)
        };
        self.facts.existing_services.as_ref().is_none_or(Vec::is_empty)
            && self.services.contains_key(&RESOLVER)
            && self.facts.existing_namespaces.as_ref().is_some_and(|existing| existing.iter().all(is_shown))
    }

    pub fn namespace_labels(&self, name: &'a str) -> Labels<'a> {
        let declared = self.namespaces.get(name);
        let mut labels = Labels::of(declared.and_then(|namespace| namespace.at("metadata.labels")));
        let stated = self.facts.namespace_labels.get(name);
        labels.known.extend(stated.into_iter().flatten().map(|(key, value)| (key.as_str(), value.as_str())));
        labels.known.insert("kubernetes.io/metadata.name", name);
        labels.is_partial = declared.is_none() && stated.is_none() && self.facts.existing_namespaces.is_none();
        labels
    }

    pub fn policies_in(&self, namespace: &str) -> &[NetworkPolicy<'a>] {
        self.policies.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub fn service(&self, namespace: &str, name: &str) -> Option<&KubernetesService<'a>> {
        self.services.get_index(self.services.get_index_of(&(namespace, name))?).map(|(_, service)| service)
    }

    pub fn service_at(&self, address: IpAddr) -> Option<&KubernetesService<'a>> {
        self.services.get_index(*self.service_addresses.get(&address)?).map(|(_, service)| service)
    }

    pub fn pod_at(&self, address: IpAddr) -> Option<&Pod<'a>> {
        self.pods.get(*self.pod_addresses.get(&address.into())?)
    }

    /// The pods that a Service selects.
    pub fn backends<'s>(&'s self, service: &'s KubernetesService<'a>) -> Vec<&'s Pod<'a>> {
        let indices = service.backends.get_or_init(|| {
            let Some(selector) = service.object.node.at("spec.selector") else { return Vec::new() };
            let neighbours = self.pods_by_label.including(service.object.namespace, Some(selector)).iter().copied();
            neighbours.filter(|index| self.pods[*index].labels.include(selector) == Ok(true)).collect()
        });
        indices.iter().map(|index| &self.pods[*index]).collect()
    }

    /// The range that a pod's address is in, if that is known.
    pub fn range_of(&self, pod: &Pod<'_>) -> Option<IpNet> {
        match pod.addressing {
            Addressing::Within(range) => Some(range),
            Addressing::PodNetwork => self.facts.pod_cidr,
            Addressing::UnseenPool | Addressing::Node => None,
        }
    }
}
