//! Nodes of GKE. Google gives them their boot config, so what they dial is always the same.

use super::{MachineBoot, Root};
use crate::check::{Demand, Endpoint, Host, Machine, Need, NeedKind};
use crate::source::Result;

pub fn read(machine: &Machine<'_>, _: &Root<'_>) -> Result<Option<MachineBoot>> {
    let Some(cluster) = machine.cluster.filter(|cluster| cluster.address.kind() == "google_container_cluster") else {
        return Ok(None);
    };
    let endpoint = Host::attribute(cluster.address.as_str(), "endpoint");
    // The way to a registry is the same whatever the region in its name.
    let registries = vec![Endpoint::https("gke.gcr.io"), Endpoint::https("*-docker.pkg.dev")];
    let needs = vec![
        Need::one("its control plane", Endpoint::tcp(endpoint, 443)).of_kind(NeedKind::Join),
        Need::download("its binaries in Cloud Storage", Endpoint::https("storage.googleapis.com")),
        Need::new("GKE's images", Demand::InOrder, registries).of_kind(NeedKind::Download),
        Need::metadata(),
    ];
    Ok(Some(MachineBoot { needs, always_joins: true, ..MachineBoot::default() }))
}
