//! A Pod, or the pods of a workload: labels, ports, DNS settings and mounted files.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;

use super::corefile::Corefile;
use super::objects::KubernetesObject;
use super::selector::Labels;
use crate::check::{FlowSource, Protocol};
use crate::document::Node;
use crate::source::Span;

/// Where a workload has its pod template, and where a CronJob has.
const TEMPLATES: [&str; 2] = ["spec.template", "spec.jobTemplate.spec.template"];

/// The data of ConfigMaps, by namespace and name.
pub type ConfigMaps<'a> = HashMap<(&'a str, &'a str), &'a Node>;

/// Where a pod's address lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    PodNetwork,
    Within(IpNet),
    /// In a pool that is not among the manifests.
    UnseenPool,
    /// The node's own: `hostNetwork`.
    Node,
}

pub struct Pod<'a> {
    pub source: FlowSource,
    pub namespace: &'a str,
    pub labels: Labels<'a>,
    pub addressing: Addressing,
    /// There is only one, so a connection to it from it stays inside it.
    pub is_single: bool,
    /// `None` for the cluster resolver when the manifests do not hold it.
    pub spec: Option<&'a Node>,
    pub place: Option<Span>,
    pub corefile: Option<Corefile<'a>>,
    /// The policies that select it, by their index among those of its namespace.
    pub policies: Vec<usize>,
}

pub struct Port<'a> {
    pub name: Option<&'a str>,
    pub number: u16,
}

/// The protocol of a port in a pod, Service or policy is TCP unless it says otherwise.
pub fn has_protocol(port: &Node, protocol: Protocol) -> bool {
    port.str_at("protocol").unwrap_or("TCP") == if protocol == Protocol::Udp { "UDP" } else { "TCP" }
}

pub fn port_number(node: &Node) -> Option<u16> {
    node.as_str()?.parse().ok()
}

/// The pod template of an object that makes pods.
pub fn template<'a>(object: &KubernetesObject<'a>) -> Option<&'a Node> {
    if object.is("Pod") {
        return Some(object.node);
    }
    let template = TEMPLATES.into_iter().find_map(|path| object.node.at(path))?;
    // Another project's kind, such as a Rollout, makes pods too if it holds a whole template.
    let has_pods = object.is(object.kind) || template.at("spec.containers").is_some();
    (has_pods && object.node.str_at("spec.replicas") != Some("0")).then_some(template)
}

impl<'a> Pod<'a> {
    /// `pool` is the addressing that annotations ask for.
    pub fn new(
        object: &KubernetesObject<'a>,
        template: &'a Node,
        pool: Option<Addressing>,
        config_maps: &ConfigMaps<'a>,
    ) -> Self {
        let address = object.node.str_at("status.podIP").and_then(|address| address.parse::<IpAddr>().ok());
        let addressing = match address {
            _ if template.is_on("spec.hostNetwork") => Addressing::Node,
            Some(address) => Addressing::Within(address.into()),
            None => pool.unwrap_or(Addressing::PodNetwork),
        };
        let mut pod = Self {
            source: object.flow_source(),
            namespace: object.namespace,
            labels: Labels::of(template.at("metadata.labels")),
            addressing,
            is_single: object.kind != "DaemonSet"
                && object.node.str_at("spec.replicas").is_none_or(|replicas| replicas == "1"),
            spec: template.get("spec"),
            place: Some(object.place()),
            corefile: None,
            policies: Vec::new(),
        };
        pod.corefile = pod.find_corefile(config_maps);
        pod
    }

    /// The cluster resolver as distributions run it.
    pub fn stand_in_resolver() -> Self {
        Self {
            source: FlowSource::named("kube-system/coredns"),
            namespace: "kube-system",
            labels: Labels { known: [("k8s-app", "kube-dns")].into(), is_partial: true },
            addressing: Addressing::PodNetwork,
            is_single: false,
            spec: None,
            place: None,
            corefile: None,
            policies: Vec::new(),
        }
    }

    pub fn field(&self, path: &str) -> Option<&'a Node> {
        self.spec?.at(path)
    }

    pub fn list(&self, path: &str) -> &'a [Node] {
        self.field(path).map_or(&[], Node::items)
    }

    pub fn node_name(&self) -> Option<&'a str> {
        self.field("nodeName").or_else(|| self.field("nodeSelector")?.get("kubernetes.io/hostname"))?.as_str()
    }

    pub fn containers(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.list("initContainers").iter().chain(self.list("containers"))
    }

    pub fn ports(&self, protocol: Protocol) -> Vec<Port<'a>> {
        if self.spec.is_none() {
            return vec![Port { name: Some(if protocol == Protocol::Udp { "dns" } else { "dns-tcp" }), number: 53 }];
        }
        let ports = self
            .containers()
            .flat_map(|container| container.items_at("ports"))
            .filter(|port| has_protocol(port, protocol));
        ports
            .filter_map(|port| {
                Some(Port { name: port.str_at("name"), number: port_number(port.get("containerPort")?)? })
            })
            .collect()
    }

    /// A port given by number, or by the name of one of the pod's own.
    pub fn port(&self, given: &Node, protocol: Protocol) -> Option<u16> {
        port_number(given)
            .or_else(|| self.ports(protocol).iter().find(|port| port.name == given.as_str()).map(|port| port.number))
    }

    /// The value of `-name` or `--name` on a container's command line.
    pub fn option(&self, name: &str) -> Option<&'a str> {
        let words = self.containers().flat_map(command_line).filter_map(Node::as_str);
        let mut from =
            words.map(|word| word.trim_start_matches('-')).skip_while(|word| word.split('=').next() != Some(name));
        from.next()?.split_once('=').map(|(_, value)| value).or_else(|| from.next())
    }

    /// The file that `-conf` names, or else any `Corefile`, in a ConfigMap that the pod mounts.
    fn find_corefile(&self, config_maps: &ConfigMaps<'a>) -> Option<Corefile<'a>> {
        let mounted = self.list("volumes").iter().filter_map(|volume| {
            let source = volume.get("configMap")?;
            Some((source, *config_maps.get(&(self.namespace, source.str_at("name")?))?))
        });
        let file = |name: &str| {
            mounted.clone().find_map(|(source, data)| {
                let renamed = source.items_at("items").iter().find(|item| item.str_at("path") == Some(name));
                data.get(renamed.and_then(|item| item.str_at("key")).unwrap_or(name))
            })
        };
        let is_coredns =
            self.containers().any(|container| container.str_at("image").is_some_and(|image| image.contains("dns")));
        let conf = if is_coredns { self.option("conf") } else { None };
        let named = conf.and_then(|path| file(path.rsplit('/').next()?));
        Corefile::parse(
            named.or_else(|| file("Corefile"))?,
            self.option("dns.port").and_then(|port| port.parse().ok()).unwrap_or(53),
            &file,
        )
    }
}

pub fn command_line(container: &Node) -> impl Iterator<Item = &Node> {
    container.items_at("command").iter().chain(container.items_at("args"))
}
