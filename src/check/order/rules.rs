//! What each command needs, waits for and provides. To teach the checker a command, add a row.

use Subject::*;

/// Something that a command depends on or brings about. `subjects.rs` works out which one a command line means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The API server on this host.
    OwnApi,
    /// Any API server, unless no host starts one: the cluster is then somebody else's.
    ClusterApi,
    /// The API server that `kubeadm join` is pointed at.
    JoinedApi,
    /// The bootstrap token that `kubeadm join` is given.
    UsedToken,
    /// The bootstrap token that kubeadm is told to create.
    CreatedToken,
    OwnNode,
    AnyNode,
    /// Another host's Node, if the `k8s` join token is one for the control plane.
    PeerNode,
    /// The Nodes that a `kubectl` command names or looks for.
    NamedNodes,
    /// A pod network, without which no Node is Ready.
    Network,
    /// The network, if a `kubectl` command looks for something that needs it.
    NetworkIfAwaited,
    /// The network, unless the distribution's own is turned off.
    BuiltInNetwork,
    /// The network, if that is what the command installs.
    InstalledNetwork,
    /// The port on another host that the command connects to.
    DialledPort,
    /// The file that the command fetches from another host.
    FetchedFile,
    /// The port that the command listens on.
    ServedPort,
}

pub struct Rule {
    /// The program and subcommands, with `|` between spellings.
    pub command: &'static str,
    /// The rule holds only if a word of the command starts with this.
    pub word: &'static str,
    /// It fails at once without these. In a retry loop they are waits.
    pub needs: &'static [Subject],
    /// It blocks for these, until its own timeout.
    pub waits: &'static [Subject],
    /// These hold when it returns.
    pub gives: &'static [Subject],
    /// These follow some time after it returns.
    pub starts: &'static [Subject],
}

const NOTHING: Rule = Rule { command: "", word: "", needs: &[], waits: &[], gives: &[], starts: &[] };

/// The first rule that fits a command holds.
#[rustfmt::skip]
pub const RULES: &[Rule] = &[
    // Canonical Kubernetes
    Rule { command: "k8s bootstrap", gives: &[OwnApi], starts: &[OwnNode, BuiltInNetwork], ..NOTHING },
    Rule { command: "k8s status", word: "--wait-ready", needs: &[OwnApi], waits: &[AnyNode, Network], ..NOTHING },
    Rule { command: "k8s get-join-token", needs: &[OwnApi], ..NOTHING },
    Rule { command: "k8s join-cluster", needs: &[ClusterApi, PeerNode], gives: &[OwnApi], starts: &[OwnNode], ..NOTHING },
    Rule { command: "k8s enable", word: "network", needs: &[OwnApi], starts: &[Network], ..NOTHING },
    Rule { command: "k8s set", word: "network.enabled=true", needs: &[OwnApi], starts: &[Network], ..NOTHING },
    // kubeadm
    Rule { command: "kubeadm init phase", ..NOTHING },
    Rule { command: "kubeadm init", gives: &[OwnApi, OwnNode, CreatedToken], ..NOTHING },
    Rule { command: "kubeadm token create", needs: &[ClusterApi], gives: &[CreatedToken], ..NOTHING },
    Rule { command: "kubeadm join", word: "--control-plane", waits: &[JoinedApi, UsedToken], gives: &[OwnApi, OwnNode], ..NOTHING },
    Rule { command: "kubeadm join", waits: &[JoinedApi, UsedToken], gives: &[OwnNode], ..NOTHING },
    // k3s, RKE2 and k0s run as services that retry their joins for ever.
    Rule { command: "k3s|rke2|k0s server|controller", gives: &[OwnApi, OwnNode], starts: &[BuiltInNetwork], ..NOTHING },
    Rule { command: "k3s|rke2|k0s agent|worker", starts: &[OwnNode], ..NOTHING },
    // Clients of the API
    Rule { command: "kubectl wait", word: "--for=create", needs: &[ClusterApi], waits: &[NamedNodes], ..NOTHING },
    Rule { command: "kubectl wait|rollout", needs: &[ClusterApi, NamedNodes], waits: &[NetworkIfAwaited], ..NOTHING },
    Rule { command: "kubectl apply|create", needs: &[ClusterApi], starts: &[InstalledNetwork], ..NOTHING },
    Rule { command: "kubectl get", needs: &[ClusterApi, NamedNodes, NetworkIfAwaited], ..NOTHING },
    Rule { command: "kubectl label|taint|annotate|patch|describe", needs: &[ClusterApi, NamedNodes], ..NOTHING },
    Rule { command: "kubectl cluster-info", needs: &[ClusterApi], ..NOTHING },
    Rule { command: "helm|cilium install|upgrade", needs: &[ClusterApi], starts: &[InstalledNetwork], ..NOTHING },
    // Hand-overs between hosts
    Rule { command: "curl|wget", word: "--retry-all-errors", waits: &[DialledPort, FetchedFile], ..NOTHING },
    Rule { command: "curl|wget", word: "--retry-connrefused", needs: &[FetchedFile], waits: &[DialledPort], ..NOTHING },
    Rule { command: "curl|wget", needs: &[DialledPort, FetchedFile], ..NOTHING },
    Rule { command: "nc|ncat|netcat", needs: &[DialledPort], ..NOTHING },
    Rule { command: "python|python3", word: "http.server", starts: &[ServedPort], ..NOTHING },
];

/// Ports that open with a host's control plane.
pub const API_PORTS: [u16; 4] = [6443, 6400, 9345, 9443];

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

/// Programs that may start a server of some kind.
pub const MAY_SERVE: [&str; 15] = [
    "systemctl",
    "service",
    "docker",
    "podman",
    "apt-get",
    "apt",
    "yum",
    "dnf",
    "#packages",
    "nginx",
    "caddy",
    "busybox",
    "socat",
    "nc",
    "python3",
];
