//! What EKS asks of a node's role besides its own calls: that the cluster admits it, and that the VPC CNI may work.

mod admission;
mod aws_auth;
mod cni;

use std::collections::HashMap;

use super::Permissions;
use super::calls::Applicant;
use super::credentials::trust;
use super::read::{Inventory, ROLE};
use super::ruling::{CallOutcome, Ruling};
use crate::check::{EksClusters, EksNode};
use crate::terraform::Resource;

/// What the files say of each cluster that they make, by its address.
pub struct ClusterAccess<'a>(HashMap<&'a str, MadeCluster<'a>>);

struct MadeCluster<'a> {
    resource: &'a Resource,
    roster: admission::Roster<'a>,
    cni: cni::CniSetup<'a>,
}

/// The resources that belong to a cluster, or that may.
struct Belongings<'b, 'a> {
    cluster: &'a Resource,
    clusters: &'b EksClusters<'a>,
    inventory: &'b Inventory<'a>,
}

impl<'a> Belongings<'_, 'a> {
    /// Those of one type that do not name another cluster in the files.
    fn of_kind(&self, kind: &str) -> Vec<&'a Resource> {
        let is_own =
            |it: &&Resource| self.clusters.owning(it).is_none_or(|owner| owner.address == self.cluster.address);
        self.inventory.all(kind).iter().copied().filter(is_own).collect()
    }

    /// Whether a resource of a Kubernetes provider goes to this cluster. `None` if its provider does not tell.
    fn receives(&self, resource: &Resource) -> Option<bool> {
        let references = resource.provider.iter().flat_map(|provider| provider.body.references());
        match references.filter_map(|it| self.clusters.by_alias.get(it.address.as_str())).next() {
            Some(target) => Some(target.address == self.cluster.address),
            None if self.clusters.all.len() == 1 => Some(true),
            None => None,
        }
    }
}

impl<'a> ClusterAccess<'a> {
    pub fn of(inventory: &Inventory<'a>) -> Self {
        let clusters = EksClusters::of(inventory.configuration);
        let made = clusters.all.iter().filter(|cluster| cluster.address.is_managed());
        let read = |cluster: &&'a Resource| {
            let belongings = Belongings { cluster, clusters: &clusters, inventory };
            let (roster, cni) = (admission::Roster::of(&belongings), cni::CniSetup::of(&belongings));
            (cluster.address.as_str(), MadeCluster { resource: cluster, roster, cni })
        };
        Self(made.map(read).collect())
    }
}

pub fn rulings(applicant: &Applicant<'_, '_>, node: &EksNode) -> Vec<Ruling> {
    let clusters = &applicant.permissions.clusters.0;
    let Some(cluster) = node.cluster.as_deref().and_then(|address| clusters.get(address)) else {
        let why = "who may join its cluster is not in the files".to_owned();
        return vec![Ruling::of("admission to its cluster", CallOutcome::Unchecked(why))];
    };
    let mut rulings = Vec::from_iter(distrust(applicant.permissions, cluster.resource));
    if let Some(role) = applicant.role {
        rulings.push(cluster.roster.ruling(applicant, role, cluster.resource));
    }
    if node.runs_vpc_cni {
        rulings.extend(cluster.cni.rulings(applicant, cluster.resource));
    }
    rulings
}

/// Set if EKS may not assume the cluster's own role, so that there is no cluster to join.
fn distrust(permissions: &Permissions<'_>, cluster: &Resource) -> Option<Ruling> {
    let role = permissions.inventory.find(ROLE, cluster.get("role_arn")?)?;
    // On an Outpost the control plane is made of the account's own instances.
    let service = if cluster.items_of("outpost_config").is_empty() { "eks.amazonaws.com" } else { "ec2.amazonaws.com" };
    let outcome = trust(permissions, role, service);
    matches!(outcome, CallOutcome::Stopped(_))
        .then(|| Ruling::of(format!("a control plane for {}", cluster.address), outcome))
}
