//! The software that clusters are made of.

use ipnet::IpNet;

use crate::net::v4;

pub const API_PORT: u16 = 6443;
pub const ETCD_CLIENT_PORT: u16 = 2379;
pub const ETCD_PEER_PORT: u16 = 2380;
/// Where k0s's konnectivity agents connect to.
pub const KONNECTIVITY_PORT: u16 = 8132;
/// Ports that open with a host's control plane. Canonical Kubernetes takes joins on 6400.
pub const CONTROL_PLANE_PORTS: [u16; 4] = [API_PORT, 6400, Service::Rke2.port(), Service::K0s.port()];

/// Text that tells a node's boot script from any other script.
pub const NODE_COMMANDS: [&str; 7] =
    ["kubeadm init", "kubeadm join", "k8s bootstrap", "k8s join-cluster", "k0s install", "get.k3s.io", "get.rke2.io"];
/// These set up a node too, but are as often words in a helper script's comment, so they tell no file apart.
pub const FURTHER_NODE_COMMANDS: [&str; 3] = ["k3s agent", "k3s server", "docker swarm join"];

/// What must answer where a node joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// The Kubernetes API.
    Api,
    /// The supervisors of k3s and RKE2.
    K3s,
    Rke2,
    /// The API at which k0s's controllers join.
    K0s,
    /// A manager of Docker Swarm.
    Swarm,
    /// The cluster agent of MicroK8s.
    MicroK8s,
}

impl Service {
    /// Its port, unless a setting moves it.
    pub const fn port(self) -> u16 {
        match self {
            Self::Api | Self::K3s => API_PORT,
            Self::Rke2 => 9345,
            Self::K0s => 9443,
            Self::Swarm => 2377,
            Self::MicroK8s => 25000,
        }
    }
}

/// A distribution of Kubernetes, or another orchestrator.
pub struct Software {
    pub name: &'static str,
    /// The ports at which its servers reach one another's etcd.
    pub etcd_ports: &'static [u16],
    /// The default ranges of its pods and Services.
    pub pods: Option<IpNet>,
    pub services: Option<IpNet>,
}

pub const KUBELET: Software = Software { name: "the kubelet", etcd_ports: &[], pods: None, services: None };
pub const KUBEADM: Software = Software {
    name: "kubeadm",
    etcd_ports: &[ETCD_CLIENT_PORT, ETCD_PEER_PORT],
    pods: None,
    services: Some(v4(10, 96, 0, 12)),
};
/// Its controllers add a member through their own join API, so only the peers' port is dialled.
pub const K0S: Software =
    Software { name: "k0s", etcd_ports: &[ETCD_PEER_PORT], pods: Some(v4(10, 244, 0, 16)), ..KUBEADM };
pub const CANONICAL: Software = Software {
    name: "Canonical Kubernetes",
    pods: Some(v4(10, 1, 0, 16)),
    services: Some(v4(10, 152, 183, 24)),
    ..KUBELET
};
pub const TALOS: Software = Software { name: "Talos", pods: Some(v4(10, 244, 0, 16)), ..KUBEADM };
const K3S: Software =
    Software { name: "k3s", pods: Some(v4(10, 42, 0, 16)), services: Some(v4(10, 43, 0, 16)), ..KUBEADM };

/// A distribution with one subcommand for its first node, and one whose last operand is the address to join at.
pub struct Plain {
    pub software: Software,
    pub program: &'static str,
    pub founds: &'static str,
    pub joins: &'static str,
    pub service: Service,
    pub purpose: &'static str,
}

#[rustfmt::skip]
pub static PLAIN: [Plain; 2] = [
    Plain { software: Software { name: "Docker Swarm", ..KUBELET }, program: "docker", founds: "swarm init", joins: "swarm join", service: Service::Swarm, purpose: "the swarm's manager" },
    Plain { software: Software { name: "MicroK8s", ..KUBELET }, program: "microk8s", founds: "add-node", joins: "join", service: Service::MicroK8s, purpose: "the MicroK8s cluster" },
];

/// k3s and RKE2 take the same settings under different names.
pub struct Rancher {
    pub software: Software,
    pub program: &'static str,
    /// How the names of its variables start.
    pub prefix: &'static str,
    pub service: Service,
    /// Its installer writes a unit with the arguments and variables that it is given, and starts it.
    pub installer_starts_it: bool,
}

#[rustfmt::skip]
pub static RANCHER: [Rancher; 2] = [
    Rancher { software: K3S, program: "k3s", prefix: "K3S_", service: Service::K3s, installer_starts_it: true },
    Rancher { software: Software { name: "RKE2", ..K3S }, program: "rke2", prefix: "RKE2_", service: Service::Rke2, installer_starts_it: false },
];

/// The words of a command that prints a way to join, and that way, with `{}` for the address. The options that
/// kubeadm adds are left open, since it prints one join for control planes and one for workers.
pub const PRINTED_JOINS: [(&str, &str); 6] = [
    ("kubeadm init", "kubeadm join {} \"$STORED_OPTIONS\"\n"),
    ("kubeadm --print-join-command", "kubeadm join {} \"$STORED_OPTIONS\"\n"),
    ("docker swarm init", "docker swarm join {} \n"),
    ("docker swarm join-token", "docker swarm join {} \n"),
    ("microk8s add-node", "microk8s join {} \n"),
    ("k0s token create", "clusters: [{cluster: {server: \"{}\"}}]\n"),
];

/// The packages that only a cluster's node has a use for.
pub const NODE_PACKAGES: [&str; 7] = ["kubelet", "kubeadm", "k3s", "rke2", "k0s", "k8s", "microk8s"];

/// Where a cluster's server may listen without being told to: SSH, an ingress, etcd, and the parts of Kubernetes.
pub const USUAL_PORTS: [u16; 10] = [22, 80, 443, ETCD_CLIENT_PORT, 2380, KONNECTIVITY_PORT, 10250, 10256, 10257, 10259];

/// With this annotation, a `k8s` control-plane join does not look for other Nodes.
pub const SKIPS_NODE_CHECK: &str = "k8sd/v1alpha/lifecycle/disable-separate-feature-upgrades";
