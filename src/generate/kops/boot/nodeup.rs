//! A group's nodeup config: the part of the spec that its machines act on.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{SharedBootConfig, TEST_CA, control_plane, downloads};
use crate::generate::kops::fields::{Fields, merged, sparse};
use crate::generate::kops::model::{Cluster, Cni, DnsMode, Group, GroupRole, has_etcd_cluster};
use crate::generate::kops::release::{Behaviour, Release};

/// The serial number of the test CA, by which kOps names a key pair.
const TEST_KEYPAIR_ID: &str = "1";

/// Component settings that nodeup knows by another name than v1alpha2's.
const RENAMED: [(&str, &str); 8] = [
    ("authenticationTokenWebhookCacheTtl", "authenticationTokenWebhookCacheTTL"),
    ("authorizationRbacSuperUser", "authorizationRBACSuperUser"),
    ("authorizationWebhookCacheAuthorizedTtl", "authorizationWebhookCacheAuthorizedTTL"),
    ("authorizationWebhookCacheUnauthorizedTtl", "authorizationWebhookCacheUnauthorizedTTL"),
    ("clientCaFile", "clientCAFile"),
    ("concurrentRcSyncs", "concurrentRCSyncs"),
    ("etcdCaFile", "etcdCAFile"),
    ("ipvsExcludeCidrs", "ipvsExcludeCIDRs"),
];

/// What every group's config holds.
pub fn common(cluster: &Cluster, release: &Release) -> Value {
    let spec = &cluster.spec;
    let mut config = sparse([
        ("Assets", downloads::assets(cluster, release)),
        ("ClusterName", cluster.name.as_str().into()),
        ("InstallCNIAssets", downloads::needs_cni_plugins(cluster).into()),
        ("KubernetesVersion", spec.copy("kubernetesVersion")),
        ("NTPUnmanaged", (spec.boolean("ntp.managed") == Some(false)).into()),
        ("Networking", networking(cluster)),
        ("ServiceNodePortRange", spec.copy("kubeAPIServer.serviceNodePortRange")),
        ("UseCiliumEtcd", (cluster.cni == Cni::Cilium && has_etcd_cluster(&cluster.spec, "cilium")).into()),
        ("UsesKubenet", matches!(cluster.cni, Cni::Kubenet | Cni::Kopeio).into()),
        ("discoveryServiceWithUniverse", spec.copy("serviceAccountIssuerDiscovery.discoveryService")),
        ("useIPBasedNodeNames", spec.copy("cloudConfig.useIPBasedNodeNames")),
    ]);
    config["usesNoneDNS"] = (cluster.dns == DnsMode::None).into();
    if cluster.does(Behaviour::Gossip) {
        config["usesLegacyGossip"] = (cluster.dns == DnsMode::Gossip).into();
    }
    config
}

pub fn config(boot: &SharedBootConfig, group: &Group) -> Value {
    let (cluster, spec) = (boot.cluster, &boot.cluster.spec);
    let is_isolated = group.role == GroupRole::ControlPlane && spec.flag("isolateMasters");
    let runs_kube_proxy = !is_isolated && spec.boolean("kubeProxy.enabled") != Some(false);
    let counts_interfaces = cluster.cni == Cni::AmazonVpc || spec.text("networking.cilium.ipam") == Some("eni");
    let machine_type = group.spec.text("machineType").unwrap_or_default().split(',').next();
    let may_be_warm = group.role != GroupRole::ControlPlane && (spec.has("warmPool") || group.spec.has("warmPool"));
    let default_type = if counts_interfaces { machine_type } else { None };
    let own = sparse([
        ("DefaultMachineType", default_type.into()),
        ("EnableLifecycleHook", group.warm_pool.is_some_and(|pool| pool.enable_lifecycle_hook).into()),
        ("FileAssets", file_assets(boot, group)),
        ("Hooks", json!([hooks(&group.spec, group.role, false), hooks(spec, group.role, true)])),
        ("KubeletConfig", kubelet(spec, group)),
        ("SysctlParameters", sysctls(spec, group)),
        ("UpdatePolicy", group.spec.text("updatePolicy").or(spec.text("updatePolicy")).unwrap_or("automatic").into()),
        ("VolumeMounts", group.spec.copy("volumeMounts")),
        ("packages", [spec.texts("packages"), group.spec.texts("packages")].concat().into()),
        ("warmPoolImages", may_be_warm.then(|| downloads::warm_pool_images(cluster, group, boot.release)).into()),
    ]);
    let mut config = boot.common_config.clone();
    config["KubeProxy"] = runs_kube_proxy.then(|| as_nodeup_names(spec.copy("kubeProxy"), &[])).into();
    let parts = [own, container_runtime(boot, group), keys(cluster, group.role), control_plane::settings(boot, group)];
    for (key, value) in parts.into_iter().filter_map(into_map).flatten() {
        config[key] = value;
    }
    if cluster.reads_store(group.role) {
        config["configStore"] = json!({"keypairs": spec.get("keyStore"), "secrets": spec.get("secretStore")});
    }
    let gossips = cluster.dns == DnsMode::Gossip;
    if (gossips || group.role.runs_api_server()) && spec.has("egressProxy") {
        config["Networking"]["egressProxy"] = spec.copy("egressProxy");
    }
    if (gossips || group.role == GroupRole::ControlPlane) && spec.has("dnsZone") {
        config["DNSZone"] = spec.copy("dnsZone");
    }
    if gossips && spec.has("gossipConfig") {
        config["GossipConfig"] = spec.copy("gossipConfig");
    }
    if boot.runs_protokube(group.role) {
        downloads::add_protokube(&mut config["Assets"], spec, boot.release);
    }
    config
}

fn into_map(value: Value) -> Option<Map<String, Value>> {
    if let Value::Object(map) = value { Some(map) } else { None }
}

/// A component's settings under nodeup's names for them, but for the names to `keep`.
pub fn as_nodeup_names(mut settings: Value, keep: &[&str]) -> Value {
    if let Some(map) = settings.as_object_mut() {
        for (old, new) in RENAMED.into_iter().filter(|(old, _)| !keep.contains(old)) {
            if let Some(value) = map.remove(old) {
                map.insert(new.to_owned(), value);
            }
        }
    }
    settings
}

/// Machines learn which CNI runs, and only those of its settings that touch the host.
fn networking(cluster: &Cluster) -> Value {
    let spec = &cluster.spec;
    let mut networking = sparse(["nonMasqueradeCIDR", "serviceClusterIPRange"].map(|name| (name, spec.copy(name))));
    let (name, settings) = match cluster.cni {
        Cni::AmazonVpc => ("amazonVPC", json!({})),
        Cni::Calico => match spec.get("networking.calico.wireguardEnabled") {
            Some(enabled) => ("calico", json!({"wireguardEnabled": enabled})),
            None => ("calico", json!({})),
        },
        Cni::Cilium => {
            ("cilium", sparse([("ipam", spec.text("networking.cilium.ipam").filter(|&ipam| ipam == "eni").into())]))
        }
        Cni::Cni if spec.flag("networking.cni.usesSecondaryIP") => ("cni", json!({"usesSecondaryIP": true})),
        Cni::Flannel => ("flannel", json!({})),
        Cni::Kindnet => ("kindnet", json!({})),
        Cni::KubeRouter => ("kubeRouter", json!({})),
        Cni::Cni | Cni::Kopeio | Cni::Kubenet => return networking,
    };
    networking[name] = settings;
    networking
}

fn kubelet(spec: &Fields, group: &Group) -> Value {
    let inherited = spec.part(if group.role == GroupRole::ControlPlane { "masterKubelet" } else { "kubelet" });
    let mut kubelet = inherited.copy("");
    if !group.node_labels.is_empty() {
        kubelet["nodeLabels"] = json!(group.node_labels);
    }
    if spec.boolean("kubelet.anonymousAuth") == Some(false) {
        kubelet["anonymousAuth"] = false.into();
    }
    // A group may turn anonymous access on, but kOps turns it off again if it comes from the cluster.
    let inherits_anonymous_access = kubelet["anonymousAuth"] == true;
    let mut kubelet = merged(kubelet, group.spec.get("kubelet"));
    if inherits_anonymous_access {
        kubelet["anonymousAuth"] = false.into();
    }

    let written = [inherited.texts("taints"), spec.texts("kubelet.taints"), group.spec.texts("kubelet.taints")];
    let mut taints: BTreeSet<_> = written.into_iter().flatten().chain(group.spec.texts("taints")).collect();
    taints.extend(match group.role {
        GroupRole::ControlPlane => Some("node-role.kubernetes.io/control-plane=:NoSchedule"),
        GroupRole::ApiServer => Some("node-role.kubernetes.io/api-server=:NoSchedule"),
        GroupRole::Node | GroupRole::Bastion => group.karpenter.then_some("karpenter.sh/unregistered=:NoExecute"),
    });
    if !taints.is_empty() {
        kubelet["taints"] = taints.into_iter().collect();
    }
    as_nodeup_names(kubelet, &[])
}

fn container_runtime(boot: &SharedBootConfig, group: &Group) -> Value {
    let mut containerd = merged(boot.cluster.spec.copy("containerd"), group.spec.get("containerd"));
    let gpu = containerd
        .get("nvidiaGPU")
        .map(|gpu| merged(json!({"package": boot.release.setting("nvidia-driver")}), Some(gpu)));
    let sandboxed = group.spec.flag("containerd.gvisor.enabled");
    let gvisor = sandboxed.then(|| merged(json!({"platform": "systrap"}), group.spec.get("containerd.gvisor")));
    if !sandboxed && let Some(settings) = containerd.as_object_mut() {
        settings.remove("gvisor");
    }
    sparse([("containerdConfig", containerd), ("GVisor", gvisor.into()), ("NvidiaGPU", gpu.into())])
}

/// The CAs that a machine trusts, and the key pairs that it signs with.
fn keys(cluster: &Cluster, role: GroupRole) -> Value {
    let mut authorities = Vec::new();
    if role != GroupRole::Bastion && has_etcd_cluster(&cluster.spec, "cilium") {
        authorities.push("etcd-clients-ca-cilium".to_owned());
    }
    if role.runs_api_server() {
        authorities.extend(["apiserver-aggregator-ca", "etcd-clients-ca", "kubernetes-ca"].map(str::to_owned));
    }
    if role == GroupRole::Node && cluster.reads_store(role) {
        authorities.push("kubernetes-ca".to_owned());
    }
    if role == GroupRole::ControlPlane {
        for etcd in cluster.spec.items("etcdClusters") {
            let name = etcd.text("name").unwrap_or_default();
            authorities.extend([format!("etcd-manager-ca-{name}"), format!("etcd-peers-ca-{name}")]);
        }
    }
    let registers = cluster.spec.has("serviceAccountIssuerDiscovery.discoveryService");
    let named_only: &[_] = match role {
        GroupRole::ControlPlane if registers => &["discovery-ca", "service-account"],
        GroupRole::ControlPlane | GroupRole::ApiServer => &["service-account"],
        // A node that has a config server finds this CA in its boot config.
        GroupRole::Node => &["kubernetes-ca"],
        GroupRole::Bastion => &[],
    };
    let authorities = || authorities.iter().map(String::as_str);
    sparse([
        ("CAs", authorities().map(|name| (name, TEST_CA)).collect()),
        ("KeypairIDs", authorities().chain(named_only.iter().copied()).map(|name| (name, TEST_KEYPAIR_ID)).collect()),
    ])
}

/// The items of a list whose `roles` are empty or hold one of `names`, without their `roles`.
fn for_role(spec: &Fields, list: &str, names: &[&str]) -> Vec<Map<String, Value>> {
    let applying = spec
        .items(list)
        .filter(|item| !item.has("roles") || item.texts("roles").iter().any(|role| names.contains(role)));
    let mut items: Vec<_> = applying.filter_map(|item| into_map(item.copy(""))).collect();
    for item in &mut items {
        item.remove("roles");
    }
    items
}

fn file_assets(boot: &SharedBootConfig, group: &Group) -> Value {
    let written = [&group.spec, &boot.cluster.spec].map(|spec| for_role(spec, "fileAssets", &[group.role.name()]));
    let scheduler_config = (group.role.runs_api_server())
        .then(|| json!({"content": boot.scheduler_config, "path": "/var/lib/kube-scheduler/config.yaml"}));
    written.into_iter().flatten().map(Value::Object).chain(scheduler_config).collect()
}

/// kOps turns `disabled` into `enabled`, and negates it only on the cluster's hooks.
fn hooks(spec: &Fields, role: GroupRole, negate: bool) -> Value {
    let alias = if role == GroupRole::ControlPlane { "Master" } else { role.name() };
    let mut hooks = for_role(spec, "hooks", &[role.name(), alias]);
    for hook in &mut hooks {
        if let Some(disabled) = hook.remove("disabled") {
            hook.insert("enabled".to_owned(), (disabled != negate).into());
        }
    }
    (!hooks.is_empty()).then_some(hooks).into()
}

fn sysctls(spec: &Fields, group: &Group) -> Value {
    let mut lines = Vec::new();
    for (owner, spec) in [("instance group", &group.spec), ("cluster", spec)] {
        if spec.has("sysctlParameters") {
            lines.extend([format!("# Custom sysctl parameters from {owner} spec"), String::new()]);
            lines.extend(spec.texts("sysctlParameters").into_iter().map(str::to_owned));
        }
    }
    lines.into()
}
