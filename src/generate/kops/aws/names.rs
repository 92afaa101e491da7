//! What things are called, and how a name is cut to fit AWS's limits.

use crate::generate::kops::model::{Cluster, Group, Role};

/// A role's name in outputs, tags and the keys of `additionalPolicies`.
pub fn role_key(role: Role) -> &'static str {
    match role {
        Role::ControlPlane => "master",
        Role::ApiServer => "apiserver",
        Role::Node => "node",
        Role::Bastion => "bastion",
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
    with_hash(&format!("{prefix}-{}", cluster.name.replace('.', "-")), 32)
}

/// `name` if it fits, or else its start and a hash of the whole.
pub fn fit(name: &str, limit: usize) -> String {
    if name.len() <= limit { name.into() } else { with_hash(name, limit) }
}

fn with_hash(name: &str, limit: usize) -> String {
    let start = &name[..name.floor_char_boundary(limit - "-123456".len())];
    let hash = fnv1a(name);
    // The hash's top 30 bits, as six digits of base 32.
    let digits = (0..6).filter_map(|digit| char::from_digit((hash >> (27 - 5 * digit)) & 31, 32));
    start.chars().chain(['-']).chain(digits).collect()
}

/// The 32-bit FNV-1a hash.
pub fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_too_long_is_cut() {
        // FNV-1a's published hash of "foobar" is 0xbf9cf968.
        assert_eq!(with_hash("foobar", 10), "foo-nuefiq");
        assert_eq!(fit("0123456789", 10), "0123456789");
        assert_eq!(fit("ééééééé", 10).len(), 9);
    }
}
