//! A valid, completed cluster: a typed core that everything uses, and all the other fields by name.

use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap};

use ipnet::Ipv4Net;
use serde::Deserialize;
use serde_json::Value;

use super::fields::Fields;
use super::ipv6_range::Ipv6Range;
use super::release::{Behaviour, BuiltInRelease};
use crate::document::Node;
use crate::source::{Diagnostic, Span};

pub const KOPS_CONTROLLER_PORT: u16 = 3988;

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    /// Where it is named.
    pub span: Span,
    pub region: String,
    pub release: &'static BuiltInRelease,
    /// The completed `spec` of the Cluster document.
    pub spec: Fields,
    pub dns: DnsMode,
    pub ipv6_only: bool,
    pub cni: Cni,
    pub subnets: Vec<ClusterSubnet>,
    /// Sorted by name.
    pub groups: Vec<Group>,
    pub ssh_key: Option<SshKey>,
    subnet_positions: HashMap<String, usize>,
}

impl Cluster {
    pub fn new(
        name: String,
        span: Span,
        region: String,
        release: &'static BuiltInRelease,
        spec: Fields,
        mut groups: Vec<Group>,
        ssh_key: Option<SshKey>,
    ) -> Result<Self, Diagnostic> {
        let mut subnets = Vec::new();
        for item in spec.items("subnets") {
            let text = |name| item.text(name).map(str::to_owned);
            subnets.push(ClusterSubnet {
                name: item.view("name")?,
                zone: item.view("zone")?,
                kind: item.view("type")?,
                cidr: item.view("cidr")?,
                ipv6_cidr: item.text("ipv6CIDR").and_then(Ipv6Range::parse),
                id: text("id"),
                egress: text("egress"),
                public_ip: text("publicIP"),
                additional_routes: item.view::<Option<_>>("additionalRoutes")?.unwrap_or_default(),
                span: item.span("name"),
            });
        }
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self {
            dns: DnsMode::of(&name, &spec),
            name,
            span,
            region,
            release,
            ipv6_only: is_ipv6_only(&spec),
            cni: Cni::of(&spec),
            spec,
            subnet_positions: subnets.iter().map(|subnet| subnet.name.clone()).zip(0..).collect(),
            subnets,
            groups,
            ssh_key,
        })
    }

    pub fn does(&self, behaviour: Behaviour) -> bool {
        self.release.does(behaviour)
    }

    /// Whether nodes reach kops-controller at the API load balancer's addresses, which are then baked into them.
    pub fn bakes_addresses(&self) -> bool {
        match self.dns {
            DnsMode::None => true,
            DnsMode::Gossip => self.spec.text("api.loadBalancer.class") == Some("Network"),
            DnsMode::Public | DnsMode::Private => false,
        }
    }

    /// Whether machines of this role read their config from the state store, and not from kops-controller.
    pub fn reads_store(&self, role: GroupRole) -> bool {
        role.runs_api_server() || (self.dns == DnsMode::Gossip && !self.bakes_addresses())
    }

    pub fn subnet(&self, name: &str) -> Option<&ClusterSubnet> {
        self.subnets.get(*self.subnet_positions.get(name)?)
    }

    pub fn subnets_of<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a ClusterSubnet> {
        group.subnets.iter().filter_map(|name| self.subnet(name))
    }

    pub fn group(&self, name: &str) -> Option<&Group> {
        self.groups.get(self.groups.binary_search_by(|group| group.name.as_str().cmp(name)).ok()?)
    }
}

/// kOps tells an IPv6-only cluster by its pod range, not by its subnets.
pub fn is_ipv6_only(spec: &Fields) -> bool {
    spec.text("nonMasqueradeCIDR").is_some_and(|cidr| cidr.contains(':'))
}

pub fn has_etcd_cluster(spec: &Fields<impl Borrow<Value>, impl Borrow<Node>>, name: &str) -> bool {
    spec.items("etcdClusters").any(|etcd| etcd.text("name") == Some(name))
}

pub fn has_classic_balancer(spec: &Fields<impl Borrow<Value>, impl Borrow<Node>>) -> bool {
    spec.text("api.loadBalancer.class") == Some("Classic")
}

/// The termination handler's other mode polls each machine's metadata, and needs no resources.
pub fn drains_from_queue(spec: &Fields<impl Borrow<Value>, impl Borrow<Node>>) -> bool {
    let handler = spec.part("nodeTerminationHandler");
    handler.flag("enabled") && handler.boolean("enableSQSTerminationDraining") != Some(false)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum DnsMode {
    #[default]
    Public,
    Private,
    None,
    /// Asked for by the cluster's name, and not by `topology.dns.type`.
    #[serde(skip)]
    Gossip,
}

impl DnsMode {
    pub fn of(cluster_name: &str, spec: &Fields) -> Self {
        match spec.view("topology.dns.type").unwrap_or_default() {
            Self::Public | Self::Private if cluster_name.ends_with(".k8s.local") => Self::Gossip,
            written => written,
        }
    }

    /// Whether the cluster's names are records in a hosted zone.
    pub fn has_zone(self) -> bool {
        matches!(self, Self::Public | Self::Private)
    }
}

/// The key under `networking`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[expect(clippy::enum_variant_names, reason = "`cni` is kOps's name for bringing one's own")]
pub enum Cni {
    AmazonVpc,
    Calico,
    Cilium,
    #[default]
    Cni,
    Flannel,
    Kindnet,
    Kopeio,
    Kubenet,
    KubeRouter,
}

impl Cni {
    pub fn of(spec: &Fields) -> Self {
        let chosen = spec.get("networking").and_then(|networking| networking.as_object()?.keys().next()?.parse().ok());
        chosen.unwrap_or_default()
    }
}

#[derive(Debug)]
pub struct ClusterSubnet {
    pub name: String,
    pub zone: String,
    pub kind: SubnetKind,
    pub cidr: Option<Ipv4Net>,
    pub ipv6_cidr: Option<Ipv6Range>,
    /// Set for a subnet that already exists.
    pub id: Option<String>,
    pub egress: Option<String>,
    pub public_ip: Option<String>,
    pub additional_routes: Vec<AdditionalRoute>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum SubnetKind {
    Public,
    Private,
    DualStack,
    Utility,
}

#[derive(Debug, Deserialize)]
pub struct AdditionalRoute {
    pub cidr: String,
    pub target: String,
}

#[derive(Debug)]
pub struct Group {
    pub name: String,
    pub role: GroupRole,
    pub karpenter: bool,
    pub subnets: Vec<String>,
    /// The kubelet's, the role's and the group's own.
    pub node_labels: BTreeMap<String, String>,
    /// Merged with the cluster's, and there only if it is enabled.
    pub warm_pool: Option<WarmPool>,
    /// The completed `spec` of the InstanceGroup document.
    pub spec: Fields,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::IntoStaticStr)]
pub enum GroupRole {
    #[serde(alias = "Master")]
    ControlPlane,
    #[serde(rename = "APIServer")]
    #[strum(to_string = "APIServer")]
    ApiServer,
    Node,
    Bastion,
}

impl GroupRole {
    /// As nodeup spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn runs_api_server(self) -> bool {
        matches!(self, Self::ControlPlane | Self::ApiServer)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WarmPool {
    pub min_size: i64,
    pub max_size: Option<i64>,
    pub enable_lifecycle_hook: bool,
    pub lifecycle_hook_timeout: Option<i64>,
}

/// An SSH public key, from a key file or an SSHCredential document.
#[derive(Debug)]
pub struct SshKey {
    pub text: String,
    pub span: Span,
}
