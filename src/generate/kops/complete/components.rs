//! Defaults for the cluster itself and for what runs on its machines: Kubernetes and containerd.

use ipnet::Ipv6Net;
use serde_json::Value;

use super::table::AppliesWhen::*;
use super::table::DefaultsSection;
use super::table::Is::*;
use crate::generate::kops::fields::Fields;
use crate::generate::kops::scalar::Minor;

const KUBELETS: &[&str] = &["kubelet", "masterKubelet"];
const CONTROLLER_MANAGERS: &[&str] = &["kubeControllerManager", "cloudControllerManager"];

const ADMISSION_PLUGINS: [&str; 11] = [
    "DefaultStorageClass",
    "DefaultTolerationSeconds",
    "LimitRanger",
    "MutatingAdmissionWebhook",
    "NamespaceLifecycle",
    "NodeRestriction",
    "ResourceQuota",
    "RuntimeClass",
    "ServiceAccount",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionWebhook",
];

const EVICTION_THRESHOLDS: &str =
    "memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%,imagefs.available<10%,imagefs.inodesFree<5%";

pub const DEFAULTS: &[DefaultsSection] = &[
    DefaultsSection {
        under: &[""],
        when: &[],
        values: &[
            ("channel", Text("stable")),
            ("cloudConfig.manageStorageClasses", Bool(true)),
            ("clusterDNSDomain", Text("cluster.local")),
            ("topology.dns.type", Text("Public")),
        ],
    },
    DefaultsSection { under: &["api.loadBalancer"], when: &[Given], values: &[("type", Text("Public"))] },
    DefaultsSection { under: &["authorization"], when: &[OwnUnset("alwaysAllow")], values: &[("rbac", Empty)] },
    DefaultsSection { under: &["egressProxy"], when: &[Given], values: &[("httpProxy", Empty)] },
    DefaultsSection { under: &["iam"], when: &[Given], values: &[("legacy", Bool(false))] },
    DefaultsSection {
        under: &[""],
        when: &[Ipv6],
        values: &[
            ("cloudConfig.nodeIPFamilies", List(&["ipv6", "ipv4"])),
            ("kubeAPIServer.bindAddress", Text("::")),
            ("kubeControllerManager.controllers", List(&["*", "-nodeipam"])),
            ("kubeDNS.upstreamNameservers", List(&["fd00:ec2::253"])),
        ],
    },
    // The API server.
    DefaultsSection {
        under: &["kubeAPIServer"],
        when: &[Has("authentication.kopeio")],
        values: &[("authenticationTokenWebhookConfigFile", Text("/etc/kubernetes/authn.config"))],
    },
    DefaultsSection {
        under: &["kubeAPIServer"],
        when: &[Has("authorization.alwaysAllow")],
        values: &[("authorizationMode", Text("AlwaysAllow"))],
    },
    DefaultsSection {
        under: &["kubeAPIServer"],
        when: &[Flag("metricsServer.enabled")],
        values: &[("enableAggregatorRouting", Bool(true))],
    },
    DefaultsSection {
        under: &["kubeAPIServer"],
        when: &[KubernetesBefore(Minor(1, 33))],
        values: &[("cloudProvider", Text("external"))],
    },
    DefaultsSection {
        under: &["kubeAPIServer"],
        when: &[],
        values: &[
            ("allowPrivileged", Bool(true)),
            ("anonymousAuth", Bool(false)),
            ("apiAudiences", List(&["kubernetes.svc.default"])),
            ("apiServerCount", Derived(main_etcd_members)),
            ("authorizationMode", Text("Node,RBAC")),
            ("bindAddress", Text("0.0.0.0")),
            ("enableAdmissionPlugins", Derived(admission_plugins)),
            ("etcdServers", List(&["https://127.0.0.1:4001"])),
            ("etcdServersOverrides", Derived(etcd_overrides)),
            ("image", KubernetesImage("kube-apiserver")),
            ("kubeletPreferredAddressTypes", List(&["InternalIP", "Hostname", "ExternalIP"])),
            ("logLevel", Int(2)),
            ("requestheaderAllowedNames", List(&["aggregator"])),
            ("requestheaderExtraHeaderPrefixes", List(&["X-Remote-Extra-"])),
            ("requestheaderGroupHeaders", List(&["X-Remote-Group"])),
            ("requestheaderUsernameHeaders", List(&["X-Remote-User"])),
            ("securePort", Int(443)),
            ("serviceClusterIPRange", SameAs("serviceClusterIPRange")),
            ("storageBackend", Text("etcd3")),
        ],
    },
    // The controller managers and the scheduler. In an IPv6 cluster, kops-controller hands out the pod ranges.
    DefaultsSection { under: CONTROLLER_MANAGERS, when: &[Ipv6], values: &[("allocateNodeCIDRs", Bool(false))] },
    DefaultsSection {
        under: CONTROLLER_MANAGERS,
        when: &[Not(&Ipv6)],
        values: &[("allocateNodeCIDRs", Bool(true)), ("clusterCIDR", SameAs("podCIDR"))],
    },
    DefaultsSection {
        under: CONTROLLER_MANAGERS,
        when: &[],
        values: &[
            ("clusterName", ClusterName),
            ("configureCloudRoutes", Derived(|spec| spec.has("networking.kubenet").into())),
            ("leaderElection.leaderElect", Bool(true)),
        ],
    },
    DefaultsSection {
        under: &["cloudControllerManager"],
        when: &[],
        values: &[("image", Pinned("cloud-controller-image"))],
    },
    DefaultsSection {
        under: &["kubeControllerManager"],
        when: &[],
        values: &[
            ("attachDetachReconcileSyncPeriod", Text("1m0s")),
            ("cloudProvider", Text("external")),
            ("image", KubernetesImage("kube-controller-manager")),
            ("logLevel", Int(2)),
            ("nodeCIDRMaskSize", Derived(ipv6_node_prefix)),
            ("useServiceAccountCredentials", Bool(true)),
        ],
    },
    DefaultsSection {
        under: &["kubeScheduler"],
        when: &[OwnUnset("leaderElection")],
        values: &[("leaderElection.leaderElect", Bool(true))],
    },
    DefaultsSection {
        under: &["kubeScheduler"],
        when: &[],
        values: &[("image", KubernetesImage("kube-scheduler")), ("logLevel", Int(2))],
    },
    // Services.
    DefaultsSection {
        under: &["kubeProxy"],
        when: &[Not(&Ipv6), Not(&Has("networking.amazonvpc"))],
        values: &[("clusterCIDR", SameAs("kubeControllerManager.clusterCIDR"))],
    },
    DefaultsSection {
        under: &["kubeProxy"],
        when: &[],
        values: &[("cpuRequest", Text("100m")), ("image", KubernetesImage("kube-proxy")), ("logLevel", Int(2))],
    },
    DefaultsSection {
        under: &["kubeDNS"],
        when: &[],
        values: &[
            ("cacheMaxConcurrent", Int(150)),
            ("cacheMaxSize", Int(1000)),
            ("cpuRequest", Text("100m")),
            ("domain", SameAs("clusterDNSDomain")),
            ("memoryLimit", Text("170Mi")),
            ("memoryRequest", Text("70Mi")),
            ("nodeLocalDNS.cpuRequest", Text("25m")),
            ("nodeLocalDNS.enabled", Bool(false)),
            ("nodeLocalDNS.image", Pinned("node-local-dns-image")),
            ("nodeLocalDNS.memoryRequest", Text("5Mi")),
            ("provider", Text("CoreDNS")),
            ("serverIP", DnsServiceAddress),
        ],
    },
    DefaultsSection {
        under: &["kubeDNS.nodeLocalDNS"],
        when: &[OwnFlag("enabled"), Ipv6],
        values: &[("localIP", Text("fd00:90de:d95::1"))],
    },
    DefaultsSection {
        under: &["kubeDNS.nodeLocalDNS"],
        when: &[OwnFlag("enabled")],
        values: &[("forwardToKubeDNS", Bool(false)), ("localIP", Text("169.254.20.10"))],
    },
    // The kubelets.
    DefaultsSection {
        under: &["masterKubelet"],
        when: &[Flag("isolateMasters")],
        values: &[("enableDebuggingHandlers", Bool(false)), ("hairpinMode", Text("none"))],
    },
    DefaultsSection {
        under: &["masterKubelet"],
        when: &[KubernetesBefore(Minor(1, 36)), ImageVolumes],
        values: &[("featureGates.ImageVolume", Text("true"))],
    },
    DefaultsSection {
        under: KUBELETS,
        when: &[KubernetesBefore(Minor(1, 34))],
        values: &[("registerSchedulable", Bool(true))],
    },
    DefaultsSection {
        under: KUBELETS,
        when: &[Flag("kubeDNS.nodeLocalDNS.enabled")],
        values: &[("clusterDNS", SameAs("kubeDNS.nodeLocalDNS.localIP"))],
    },
    DefaultsSection {
        under: KUBELETS,
        when: &[Has("networking.amazonvpc")],
        values: &[("shutdownGracePeriod", Text("0s")), ("shutdownGracePeriodCriticalPods", Text("0s"))],
    },
    DefaultsSection {
        under: KUBELETS,
        when: &[OwnUnset("shutdownGracePeriod")],
        values: &[("shutdownGracePeriod", Text("30s")), ("shutdownGracePeriodCriticalPods", Text("10s"))],
    },
    DefaultsSection {
        under: KUBELETS,
        when: &[],
        values: &[
            ("cgroupDriver", Text("systemd")),
            ("cgroupRoot", Text("/")),
            ("cloudProvider", Text("external")),
            ("clusterDNS", DnsServiceAddress),
            ("clusterDomain", SameAs("clusterDNSDomain")),
            ("enableDebuggingHandlers", Bool(true)),
            ("evictionHard", Text(EVICTION_THRESHOLDS)),
            ("kubeconfigPath", Text("/var/lib/kubelet/kubeconfig")),
            ("logLevel", Int(2)),
            ("podManifestPath", Text("/etc/kubernetes/manifests")),
            ("protectKernelDefaults", Bool(true)),
        ],
    },
    // The container runtime.
    DefaultsSection {
        under: &["containerd"],
        when: &[OwnUnset("version")],
        values: &[("runc.version", Pinned("runc")), ("version", Pinned("containerd"))],
    },
    DefaultsSection {
        under: &["containerd"],
        when: &[],
        values: &[("logLevel", Text("info")), ("sandboxImage", PinnedImage("sandbox-image"))],
    },
    DefaultsSection {
        under: &["containerd.nvidiaGPU"],
        when: &[OwnFlag("enabled")],
        values: &[("image", Pinned("nvidia-plugin-image")), ("package", Pinned("nvidia-driver"))],
    },
];

fn main_etcd_members(spec: &Fields) -> Value {
    let main = spec.items("etcdClusters").find(|etcd| etcd.text("name") == Some("main"));
    main.map(|etcd| etcd.items("etcdMembers").count()).into()
}

fn admission_plugins(spec: &Fields) -> Value {
    ADMISSION_PLUGINS.into_iter().chain(spec.texts("kubeAPIServer.appendAdmissionPlugins")).collect()
}

fn etcd_overrides(spec: &Fields) -> Value {
    let overrides: Vec<_> = (spec.items("etcdClusters"))
        .filter_map(|etcd| match etcd.text("name")? {
            "events" => Some("/events#https://127.0.0.1:4002"),
            "leases" => Some("coordination.k8s.io/leases#https://127.0.0.1:4004"),
            _ => None,
        })
        .collect();
    (!overrides.is_empty()).then_some(overrides).into()
}

/// An IPv6 pod range gives half of its free bits to the nodes, and 16 at most.
fn ipv6_node_prefix(spec: &Fields) -> Value {
    let range = spec.text("kubeControllerManager.clusterCIDR").and_then(|cidr| cidr.parse::<Ipv6Net>().ok());
    range.map(|range| range.prefix_len() + ((128 - range.prefix_len()) / 2).min(16)).into()
}
