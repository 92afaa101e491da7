//! Kubernetes distributions, and the clients of their API.

use super::ProxySource::Unit;
use super::Subject::*;
use super::Target::*;
use super::order::RULE;
use super::{PROGRAM, Program, Rule};

pub const API_PORT: u16 = 6443;
pub const K0S_JOIN_PORT: u16 = 9443;
pub const RKE2_JOIN_PORT: u16 = 9345;
/// Ports that open with a host's control plane. Canonical Kubernetes takes joins on 6400.
pub const CONTROL_PLANE_PORTS: [u16; 4] = [API_PORT, 6400, RKE2_JOIN_PORT, K0S_JOIN_PORT];

/// These run as services that retry their joins for ever.
const SERVICE: &[Rule] = &[
    Rule { command: "install? server|controller", gives: &[OwnApi, OwnNode], starts: &[BuiltInNetwork], ..RULE },
    Rule { command: "install? agent|worker", starts: &[OwnNode], ..RULE },
];
const INSTALLS_CHARTS: &[Rule] =
    &[Rule { command: "install|upgrade", needs: &[ClusterApi], starts: &[InstalledNetwork], ..RULE }];

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program { names: "k3s rke2", valued: "-s -c --server --config --datastore-endpoint", bundles: "kubectl ctr crictl", order: SERVICE, ..PROGRAM },
    Program {
        names: "k0s",
        valued: "--token-file --config -c --data-dir --labels --taints --profile --cri-socket --kubelet-extra-args --env -e",
        bundles: "kubectl ctr",
        order: SERVICE,
        ..PROGRAM
    },
    Program { names: "microk8s", bundles: "kubectl helm", ..PROGRAM },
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
        proxy: &[Unit("/etc/systemd/")],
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
            Rule { command: "get", needs: &[ClusterApi, NamedNodes, NetworkIfAwaited], ..RULE },
            Rule { command: "label|taint|annotate|patch|describe", needs: &[ClusterApi, NamedNodes], ..RULE },
            Rule { command: "cluster-info", needs: &[ClusterApi], ..RULE },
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

/// k3s and RKE2 take the same settings under different names.
pub struct Rancher {
    pub product: &'static str,
    pub program: &'static str,
    pub url_variable: &'static str,
    /// The installer's variable for the arguments of the service.
    pub exec_variable: &'static str,
    /// The start of the paths of the configuration file and its drop-ins.
    pub config: &'static str,
    /// The starts of the paths of the service's environment files.
    pub environment_files: &'static [&'static str],
}

pub const RANCHER: [Rancher; 2] = [
    Rancher {
        product: "k3s",
        program: "k3s",
        url_variable: "K3S_URL",
        exec_variable: "INSTALL_K3S_EXEC",
        config: "/etc/rancher/k3s/config.yaml",
        environment_files: &["/etc/systemd/system/k3s", "/etc/default/k3s", "/etc/sysconfig/k3s"],
    },
    Rancher {
        product: "RKE2",
        program: "rke2",
        url_variable: "RKE2_URL",
        exec_variable: "INSTALL_RKE2_EXEC",
        config: "/etc/rancher/rke2/config.yaml",
        environment_files: &["/etc/systemd/system/rke2", "/etc/default/rke2", "/etc/sysconfig/rke2"],
    },
];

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
