//! What things are called, and how a name is cut to fit AWS's limits.

use crate::generate::kops::model::{Cluster, Group, GroupRole};
use crate::short_names::{BALANCER_LIMIT, with_hash};
pub use crate::short_names::{fit, fnv1a};

/// A role's name in outputs, tags and the keys of `additionalPolicies`.
pub fn role_key(role: GroupRole) -> &'static str {
    match role {
        GroupRole::ControlPlane => "master",
        GroupRole::ApiServer => "apiserver",
        GroupRole::Node => "node",
        GroupRole::Bastion => "bastion",
    }
}

pub fn ownership_tag(cluster: &Cluster) -> String {
    format!("kubernetes.io/cluster/{}", cluster.name)
}

/// The name of a group's autoscaling group and launch template.
pub fn scaling_group(cluster: &Cluster, group: &Group) -> String {
    if group.role.runs_api_server() {
        format!("{}.{}s.{}", group.name, role_key(group.role), cluster.name)
    } else {
        format!("{}.{}", group.name, cluster.name)
    }
}

/// The name of a load balancer or a target group, which always ends in a hash.
pub fn balancer_part(cluster: &Cluster, prefix: &str) -> String {
    with_hash(&format!("{prefix}-{}", cluster.name.replace('.', "-")), BALANCER_LIMIT)
}
