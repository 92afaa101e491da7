//! The files and images that a machine fetches while it boots.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::facts::aws::Architecture;
use crate::generate::kops::fields::Fields;
use crate::generate::kops::mirrors;
use crate::generate::kops::model::{Cluster, Cni, Group};
use crate::generate::kops::release::{Behaviour, Release, for_architecture};

/// A warm pool pulls the add-on images whose names start like these, behind the cluster's mirror.
const WARM_PREFIXES: [&str; 6] = [
    "quay.io/calico/",
    "quay.io/cilium/",
    "registry.k8s.io/kube-proxy:",
    "registry.k8s.io/provider-aws/",
    "registry.k8s.io/sig-storage/csi-node-driver-registrar:",
    "registry.k8s.io/sig-storage/livenessprobe:",
];

pub struct HashedDownload {
    pub hash: String,
    /// Any one of these will do. They are separated by commas.
    pub urls: String,
}

impl HashedDownload {
    fn as_asset(&self) -> String {
        format!("{}@{}", self.hash, self.urls)
    }
}

/// One version of a file that the release knows.
pub fn locate(
    spec: &Fields,
    release: &Release,
    file: &str,
    version: &str,
    architecture: Architecture,
) -> HashedDownload {
    let pattern = release.setting(&format!("{file}-url"));
    let urls = for_architecture(pattern, architecture).replace("{version}", version);
    let origin = urls.split_whitespace().next().unwrap_or_default();
    HashedDownload {
        hash: release.hash(file, version, architecture, origin).to_owned(),
        urls: mirrors::file(spec, origin).unwrap_or_else(|| urls.split_whitespace().join(",")),
    }
}

/// The nodeup config's `Assets`.
pub fn assets(cluster: &Cluster, release: &Release) -> Value {
    let spec = &cluster.spec;
    let kubernetes = spec.text("kubernetesVersion").unwrap_or_default();
    let installs = !spec.flag("containerd.skipInstall");
    let pinned = |file| (file, release.setting(file), None);
    let chosen = |file, record| {
        let version = spec.text(&format!("{record}.version")).unwrap_or_default();
        (file, version, Some(record))
    };
    let files = [
        (true, ("kubelet", kubernetes, None)),
        (true, ("kubectl", kubernetes, None)),
        (true, pinned("ecr-credential-provider")),
        (needs_cni_plugins(cluster), pinned("cni-plugins")),
        (installs, chosen("containerd", "containerd")),
        (installs, chosen("runc", "containerd.runc")),
        (installs && spec.flag("containerd.installNerdCtl"), pinned("nerdctl")),
        (installs && spec.flag("containerd.installCriCtl"), pinned("crictl")),
    ];
    let list = |architecture| -> Value {
        let wanted = files.iter().filter_map(|&(wanted, file)| wanted.then_some(file));
        let downloads = wanted.map(|(file, version, record)| {
            let own = record.and_then(|record| own_package(spec, record, architecture));
            own.unwrap_or_else(|| locate(spec, release, file, version, architecture))
        });
        downloads.map(|download| download.as_asset()).collect()
    };
    Architecture::BOTH.into_iter().map(|architecture| (architecture.name(), list(architecture))).collect()
}

pub fn add_protokube(assets: &mut Value, spec: &Fields, release: &Release) {
    for architecture in Architecture::BOTH {
        let protokube = locate(spec, release, "protokube", release.setting("kops"), architecture);
        if let Some(list) = assets[architecture.name()].as_array_mut() {
            list.push(protokube.as_asset().into());
        }
    }
}

fn own_package(spec: &Fields, record: &str, architecture: Architecture) -> Option<HashedDownload> {
    let suffix = if architecture == Architecture::Amd64 { "Amd64" } else { "Arm64" };
    let url = spec.text(&format!("{record}.packages.url{suffix}"))?;
    let hash = spec.text(&format!("{record}.packages.hash{suffix}"))?;
    Some(HashedDownload {
        hash: hash.trim_start_matches("sha256:").to_ascii_lowercase(),
        urls: mirrors::file(spec, url).unwrap_or_else(|| url.to_owned()),
    })
}

/// Some CNIs bring the reference plugins with them.
pub fn needs_cni_plugins(cluster: &Cluster) -> bool {
    match cluster.cni {
        Cni::AmazonVpc | Cni::Calico => false,
        Cni::Cilium => {
            cluster.does(Behaviour::CiliumPortmap)
                && cluster.spec.text("networking.cilium.chainingMode") == Some("portmap")
        }
        _ => true,
    }
}

/// What an instance pulls before it waits in a warm pool.
pub fn warm_pool_images(cluster: &Cluster, group: &Group, release: &Release) -> Value {
    let mirrored = |image: &str| mirrors::image(&cluster.spec, image);
    let prefixes = WARM_PREFIXES.map(mirrored);
    let known = add_on_images(cluster, release).into_iter().map(|image| mirrored(&image));
    let mut images: BTreeSet<_> =
        known.filter(|image| prefixes.iter().any(|prefix| image.starts_with(prefix))).collect();
    images.extend(group.spec.texts("warmPool.additionalImages").into_iter().map(mirrored));
    images.into_iter().collect()
}

/// The images in the add-on manifests that [`WARM_PREFIXES`] could match.
fn add_on_images(cluster: &Cluster, release: &Release) -> Vec<String> {
    let spec = &cluster.spec;
    let mut images = vec![mirrors::kubernetes_image(spec, "kube-proxy")];
    images.extend(spec.text("cloudControllerManager.image").map(str::to_owned));
    if spec.boolean("cloudConfig.awsEBSCSIDriver.managed") != Some(false) {
        let version = spec.text("cloudConfig.awsEBSCSIDriver.version").unwrap_or_default();
        images.push(format!("registry.k8s.io/provider-aws/aws-ebs-csi-driver:{version}"));
        images.extend(["csi-liveness-image", "csi-registrar-image"].map(|name| release.setting(name).to_owned()));
    }
    let (cni, registry, mut names) = match cluster.cni {
        Cni::Calico => ("calico", "docker.io", vec!["cni", "kube-controllers", "node"]),
        Cni::Cilium => ("cilium", "quay.io", vec!["cilium", "operator"]),
        _ => return images,
    };
    let settings = spec.part(&format!("networking.{cni}"));
    if spec.has("networking.calico.typhaReplicas") {
        names.push("typha");
    }
    if spec.flag("networking.cilium.hubble.enabled") {
        names.push("hubble-relay");
    }
    let registry = settings.text("registry").unwrap_or(registry);
    let version = settings.text("version").unwrap_or(release.setting(cni));
    images.extend(names.iter().map(|name| format!("{registry}/{cni}/{name}:{version}")));
    images
}
