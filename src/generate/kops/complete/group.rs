//! An instance group's defaults, and what it inherits from its cluster.

use std::collections::BTreeMap;

use crate::facts::aws::Architecture;
use crate::facts::cloud::RegionFacts;
use crate::generate::kops::fields::Fields;
use crate::generate::kops::model::{GroupRole, WarmPool, is_ipv6_only};
use crate::generate::kops::release::{Release, for_architecture};

const API_SERVER_LABEL: &str = "node-role.kubernetes.io/api-server";
const CONTROL_PLANE_LABELS: &[&str] = &[
    "kops.k8s.io/kops-controller-pki",
    "node-role.kubernetes.io/control-plane",
    "node.kubernetes.io/exclude-from-external-load-balancers",
];

pub fn fill(group: &mut Fields, cluster: &Fields, cloud: &RegionFacts, release: &Release) {
    let Ok(role) = group.view::<GroupRole>("role") else { return };
    if group.text("manager") != Some("Karpenter") {
        let size = if matches!(role, GroupRole::ControlPlane | GroupRole::Bastion) { 1 } else { 2 };
        group.fill("minSize", size);
        group.fill("maxSize", size);
        let family = if group.text("image").is_some_and(|image| image.contains("arm64")) { "t4g" } else { "t3" };
        group.fill("machineType", format!("{family}.{}", if role == GroupRole::Bastion { "micro" } else { "medium" }));
    }
    let machine = group.text("machineType").map(|machine_type| cloud.machine(machine_type));
    if !group.has("image") {
        let architecture = machine.as_ref().map_or(Architecture::Amd64, |machine| machine.architecture);
        group.set("image", for_architecture(release.setting("machine-image"), architecture));
    }
    if !group.has("subnets") && role != GroupRole::ControlPlane {
        group.set("subnets", default_subnets(role, cluster));
    }
    let drives_gpus = [cluster, group].iter().any(|spec| spec.flag("containerd.nvidiaGPU.enabled"));
    if drives_gpus && machine.is_some_and(|machine| machine.gpu) {
        reserve_for_gpu_work(group);
    }
    if group.flag("containerd.gvisor.enabled") {
        add_label(group, "kops.k8s.io/gvisor");
    }
}

fn default_subnets(role: GroupRole, cluster: &Fields) -> Vec<String> {
    let of_kinds = |kinds: &[&str]| -> Vec<String> {
        let fitting =
            cluster.items("subnets").filter(|subnet| subnet.text("type").is_some_and(|kind| kinds.contains(&kind)));
        fitting.filter_map(|subnet| subnet.text("name").map(str::to_owned)).collect()
    };
    if role == GroupRole::ApiServer && is_ipv6_only(cluster) {
        return of_kinds(&["Public", "DualStack"]);
    }
    Some(of_kinds(&["Public", "Private"])).filter(|names| !names.is_empty()).unwrap_or_else(|| of_kinds(&["DualStack"]))
}

fn reserve_for_gpu_work(group: &mut Fields) {
    add_label(group, "kops.k8s.io/gpu");
    let mut taints: Vec<_> = group.texts("taints").into_iter().map(str::to_owned).collect();
    if !taints.iter().any(|taint| taint.starts_with("nvidia.com/gpu")) {
        taints.push("nvidia.com/gpu:NoSchedule".to_owned());
        group.set("taints", taints);
    }
}

fn add_label(group: &mut Fields, label: &str) {
    let mut labels = group.text_map("nodeLabels");
    labels.insert(label.to_owned(), "1".to_owned());
    group.set("nodeLabels", serde_json::Value::from_iter(labels));
}

/// A group's labels, from weakest to strongest: the cluster's kubelet's, its own kubelet's, its role's, its own.
///
/// Where there are API-server-only groups, the control plane carries their label too.
pub fn node_labels(
    group: &Fields,
    role: GroupRole,
    cluster: &Fields,
    has_api_servers: bool,
) -> BTreeMap<String, String> {
    let (inherited, of_role): (_, &[_]) = match role {
        GroupRole::ControlPlane => ("masterKubelet.nodeLabels", CONTROL_PLANE_LABELS),
        GroupRole::ApiServer | GroupRole::Bastion => ("kubelet.nodeLabels", &[]),
        GroupRole::Node => ("kubelet.nodeLabels", &["node-role.kubernetes.io/node"]),
    };
    let api_server = (has_api_servers && role.runs_api_server()).then_some(&API_SERVER_LABEL);
    let mut labels = cluster.text_map(inherited);
    labels.extend(group.text_map("kubelet.nodeLabels"));
    labels.extend(of_role.iter().chain(api_server).map(|&label| (label.to_owned(), String::new())));
    labels.extend(group.text_map("nodeLabels"));
    labels
}

/// The group's warm pool over the cluster's, unless there is none or its size is 0.
pub fn warm_pool(group: &Fields, role: GroupRole, cluster: &Fields) -> Option<WarmPool> {
    let pool_of = |spec: &Fields| spec.view::<Option<WarmPool>>("warmPool").ok().flatten();
    let inherited = if matches!(role, GroupRole::Node | GroupRole::ApiServer) { pool_of(cluster) } else { None };
    let pool = match (pool_of(group), inherited) {
        (Some(own), Some(inherited)) => WarmPool {
            min_size: if own.min_size == 0 { inherited.min_size } else { own.min_size },
            max_size: own.max_size.or(inherited.max_size),
            enable_lifecycle_hook: own.enable_lifecycle_hook || inherited.enable_lifecycle_hook,
            ..own
        },
        (own, inherited) => own.or(inherited)?,
    };
    (pool.max_size != Some(0)).then_some(pool)
}
