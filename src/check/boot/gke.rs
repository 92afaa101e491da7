//! Nodes of GKE. Google gives them their boot config, so what they dial is always the same.

use super::{MachineBoot, Root};
use crate::check::{Demand, Endpoint, Host, Machine, Need, NeedKind};
use crate::source::Result;

pub fn read(machine: &Machine<'_>, _: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Some(cluster) = machine.cluster.filter(|cluster| cluster.address.kind() == "google_container_cluster") else {
        return Ok(None);
    };
    let at = |name| Endpoint::tcp(Host::parse(name), 443);
    let endpoint = Host::Attribute { resource: cluster.address.to_string(), attribute: "endpoint".to_owned() };
    // The way to a registry is the same whatever the region in its name.
    let registries = vec![at("gke.gcr.io"), at("*-docker.pkg.dev")];
    let needs = vec![
        Need::one("its control plane", Endpoint::tcp(endpoint, 443)).of_kind(NeedKind::Join),
        Need::one("its binaries in Cloud Storage", at("storage.googleapis.com")).of_kind(NeedKind::Download),
        Need::new("GKE's images", Demand::InOrder, registries).of_kind(NeedKind::Download),
        Need::metadata(),
    ];
    Ok(Some(MachineBoot { needs, always_joins: true, ..MachineBoot::default() }))
}
