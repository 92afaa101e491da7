//! The ports and commands of Kubernetes that code names. `software.toml` has the rest.

/// The family of the rows that are distributions of it.
pub const KUBERNETES: &str = "kubernetes";

pub const API_PORT: u16 = 6443;
pub const ETCD_CLIENT_PORT: u16 = 2379;
pub const ETCD_PEER_PORT: u16 = 2380;
/// Where k0s's konnectivity agents connect to.
pub const KONNECTIVITY_PORT: u16 = 8132;
/// Ports that open with a host's control plane. Canonical Kubernetes, RKE2 and k0s take joins on the last three.
pub const CONTROL_PLANE_PORTS: [u16; 4] = [API_PORT, 6400, 9345, 9443];

/// Text that tells a node's boot script from any other script.
pub const NODE_COMMANDS: [&str; 7] =
    ["kubeadm init", "kubeadm join", "k8s bootstrap", "k8s join-cluster", "k0s install", "get.k3s.io", "get.rke2.io"];
/// These set up a node too, but are as often words in a helper script's comment, so they tell no file apart.
pub const FURTHER_NODE_COMMANDS: [&str; 3] = ["k3s agent", "k3s server", "docker swarm join"];

/// The words of a command that prints a way to join, and that way, with `{}` for the address. The options that
/// kubeadm adds are left open, since it prints one join for control planes and one for workers.
pub const PRINTED_JOINS: [(&str, &str); 6] = [
    ("kubeadm init", "kubeadm join {} \"$STORED_OPTIONS\"\n"),
    ("kubeadm --print-join-command", "kubeadm join {} \"$STORED_OPTIONS\"\n"),
    ("docker swarm init", "docker swarm join --token SWMTKN {} \n"),
    ("docker swarm join-token", "docker swarm join --token SWMTKN {} \n"),
    ("microk8s add-node", "microk8s join {} \n"),
    ("k0s token create", "clusters: [{cluster: {server: \"{}\"}}]\n"),
];

/// Where a cluster's server may listen without being told to: SSH, an ingress, etcd, and the parts of Kubernetes.
pub const USUAL_PORTS: [u16; 10] = [22, 80, 443, ETCD_CLIENT_PORT, 2380, KONNECTIVITY_PORT, 10250, 10256, 10257, 10259];

/// With this annotation, a `k8s` control-plane join does not look for other Nodes.
pub const SKIPS_NODE_CHECK: &str = "k8sd/v1alpha/lifecycle/disable-separate-feature-upgrades";
