//! The software that clusters are made of, and the clients of the Kubernetes API.

use ipnet::IpNet;

use super::Subject::*;
use super::Target::*;
use super::containers::{CRI_MIRRORS, CRI_PROXY};
use super::order::RULE;
use super::{Invocation, PROGRAM, Program, Rule};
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

/// These run as services that retry their joins for ever.
const SERVICE: &[Rule] = &[
    Rule { command: "install? server|controller", gives: &[OwnApi, OwnNode], starts: &[BuiltInNetwork], ..RULE },
    Rule { command: "install? agent|worker", starts: &[OwnNode], ..RULE },
];
const INSTALLS_CHARTS: &[Rule] =
    &[Rule { command: "install|upgrade", needs: &[ClusterApi], starts: &[InstalledNetwork], ..RULE }];

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program {
        names: "k3s rke2",
        valued: "-s -c -t -i -d -o -v --server --config --token --token-file --agent-token --agent-token-file --data-dir \
            --datastore-endpoint --datastore-cafile --datastore-certfile --datastore-keyfile --system-default-registry \
            --https-listen-port --supervisor-port --bind-address --advertise-address --advertise-port --tls-san --node-ip \
            --node-external-ip --node-name --node-label --node-taint --cluster-cidr --service-cidr --cluster-dns --cluster-domain \
            --disable --flannel-backend --flannel-iface --cni --write-kubeconfig --write-kubeconfig-mode --private-registry \
            --kubelet-arg --kube-apiserver-arg --kube-controller-manager-arg --kube-cloud-controller-manager-arg --kube-proxy-arg \
            --kube-scheduler-arg --etcd-arg --etcd-s3-bucket --etcd-s3-folder --etcd-s3-region --etcd-s3-endpoint \
            --etcd-s3-access-key --etcd-s3-secret-key --etcd-snapshot-schedule-cron --etcd-snapshot-retention --resolv-conf \
            --cloud-provider-name --container-runtime-endpoint --pause-image --snapshotter --profile --vpn-auth",
        bundles: "kubectl ctr crictl",
        order: SERVICE,
        ..PROGRAM
    },
    Program {
        names: "k0s",
        valued: "--token-file --config -c --data-dir --labels --taints --profile --cri-socket --kubelet-extra-args --env -e",
        bundles: "kubectl ctr",
        order: SERVICE,
        ..PROGRAM
    },
    Program { names: "microk8s", valued: "--token --token-ttl --format", bundles: "kubectl helm", ..PROGRAM },
    Program {
        names: "k8s",
        valued: "--file --name --address --expires-in --output-format --timeout",
        bundles: "kubectl helm",
        order: &[
            Rule { command: "bootstrap", gives: &[OwnApi], starts: &[OwnNode, BuiltInNetwork], ..RULE },
            Rule { command: "status", word: "--wait-ready", needs: &[OwnApi], waits: &[AnyNode, Network], ..RULE },
            Rule { command: "get-join-token", needs: &[OwnApi], ..RULE },
            Rule { command: "join-cluster", needs: &[ClusterApi, PeerNode], gives: &[OwnApi], starts: &[OwnNode], ..RULE },
            Rule { command: "enable", word: "network", needs: &[OwnApi], starts: &[Network], ..RULE },
            Rule { command: "set", word: "network.enabled=true", needs: &[OwnApi], starts: &[Network], ..RULE },
        ],
        ..PROGRAM
    },
    Program {
        names: "kubeadm",
        valued: "--token --config --discovery-token --discovery-token-ca-cert-hash --discovery-file --tls-bootstrap-token \
            --certificate-key --node-name --cri-socket --apiserver-advertise-address --apiserver-bind-port --control-plane-endpoint \
            --ignore-preflight-errors --skip-phases --patches --pod-network-cidr --service-cidr --kubernetes-version --token-ttl \
            --apiserver-cert-extra-sans --image-repository --kubeconfig --ttl -v --v",
        dials: &[("init", &[KubeadmImages]), ("config images pull", &[KubeadmImages])],
        proxy: &CRI_PROXY,
        mirrors: CRI_MIRRORS,
        order: &[
            Rule { command: "init phase", ..RULE },
            Rule { command: "init", gives: &[OwnApi, OwnNode, CreatedToken], ..RULE },
            Rule { command: "token create", needs: &[ClusterApi], gives: &[CreatedToken], ..RULE },
            Rule { command: "join", word: "--control-plane", waits: &[JoinedApi, UsedToken], gives: &[OwnApi, OwnNode], ..RULE },
            Rule { command: "join", waits: &[JoinedApi, UsedToken], gives: &[OwnNode], ..RULE },
        ],
        ..PROGRAM
    },
    Program {
        names: "kubectl",
        valued: "-f -k -n -o -s -l -p -c --filename --kustomize --namespace --output --server --selector --kubeconfig --context \
            --for --timeout --raw",
        dials: &[("config", &[]), ("", &[UrlOptions("-f -k -s --filename --kustomize --server")])],
        order: &[
            Rule { command: "wait", word: "--for=create", needs: &[ClusterApi], waits: &[NamedNodes], ..RULE },
            Rule { command: "wait|rollout", needs: &[ClusterApi, NamedNodes], waits: &[NetworkIfAwaited], ..RULE },
            Rule { command: "apply|create", needs: &[ClusterApi], starts: &[InstalledNetwork], ..RULE },
            Rule { command: "get", needs: &[ClusterApi, NamedNodes, NetworkIfAwaited], only_prints: true, ..RULE },
            Rule { command: "describe", needs: &[ClusterApi, NamedNodes], only_prints: true, ..RULE },
            Rule { command: "label|taint|annotate|patch", needs: &[ClusterApi, NamedNodes], ..RULE },
            Rule { command: "cluster-info", needs: &[ClusterApi], only_prints: true, ..RULE },
        ],
        ..PROGRAM
    },
    Program {
        names: "helm",
        valued: "-f -n --namespace --kubeconfig --repo --values --set --set-string --set-json",
        dials: &[("repo|install|upgrade|pull", &[UrlOperands, UrlOptions("-f --repo --values")])],
        order: INSTALLS_CHARTS,
        ..PROGRAM
    },
    Program { names: "cilium", order: INSTALLS_CHARTS, ..PROGRAM },
];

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

impl Rancher {
    /// If `run` starts or enables one of its units, what follows the program's name there: `agent` for `rke2-agent`.
    pub fn unit_started_by<'r>(&self, run: &'r Invocation<'_>) -> Option<&'r str> {
        let units =
            run.after("systemctl", "start|restart|enable")?.iter().map(|unit| unit.trim_end_matches(".service"));
        let endings = units.filter_map(|unit| unit.strip_prefix(self.program));
        endings.filter_map(|ending| ending.strip_prefix('-').or(ending.is_empty().then_some(ending))).next()
    }
}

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

/// A boot with none of these in its commands and files sets up no cluster.
pub const CLUSTER_SIGNS: [&str; 6] = ["k3s", "rke2", "k0s", "k8s", "kube", "swarm"];

/// Where a cluster's server may listen without being told to: SSH, an ingress, etcd, and the parts of Kubernetes.
pub const USUAL_PORTS: [u16; 10] = [22, 80, 443, ETCD_CLIENT_PORT, 2380, KONNECTIVITY_PORT, 10250, 10256, 10257, 10259];

/// Networks that give pods addresses of the VPC itself.
pub const VPC_NETWORKS: [&str; 5] = ["vpc-cni", "aws-k8s-cni", "aws-node", "eni.enabled", "ipam.mode=eni"];

/// A manifest or chart with one of these in its name or text is a pod network.
pub const NETWORKS: [&str; 11] =
    ["calico", "flannel", "cilium", "weave", "canal", "antrea", "kube-router", "tigera", "kindnet", "kube-ovn", "-cni"];

/// Settings that turn off the network that k3s, RKE2 or k0s bring.
pub const NETWORK_OFF: [&str; 6] = [
    "flannel-backend=none",
    "flannel-backend none",
    "flannel-backend: none",
    "cni=none",
    "cni: none",
    "provider: custom",
];

/// With this annotation, a `k8s` control-plane join does not look for other Nodes.
pub const SKIPS_NODE_CHECK: &str = "k8sd/v1alpha/lifecycle/disable-separate-feature-upgrades";

/// Manifests whose network has a pod range of its own where kubeadm is given none, and the variable that changes it.
pub const NETWORK_RANGES: [(&str, &str, &str); 2] = [
    ("/calico.yaml", "192.168.0.0/16", "CALICO_IPV4POOL_CIDR"),
    ("/weave-daemonset-k8s", "10.32.0.0/12", "IPALLOC_RANGE"),
];
