//! The machines' security groups: who may reach whom, inside the cluster and from outside it.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::builder::ModuleBuilder;
use super::hcl::HclExpr;
use super::network::Network;
use super::security_group::{RulePeer, RuleTraffic, SecurityGroup};
use crate::generate::kops::model::{Cluster, Cni, Group, GroupRole, has_classic_balancer};
use crate::source::Diagnostic;

pub const SSH: u16 = 22;
pub const HTTPS: u16 = 443;

/// The client and peer ports of the `main` and `events` etcd clusters.
const ETCD_PORTS: [u16; 4] = [4001, 2380, 4002, 2381];
const LEASES_ETCD_PORTS: [u16; 2] = [4004, 2383];
/// Nodes are clients of Cilium's etcd, so only its peer port is closed to them.
const CILIUM_ETCD_PEER_PORT: u16 = 2382;
const DEFAULT_NODE_PORTS: (u16, u16) = (30000, 32767);

/// Each role's groups: the overrides of its instance groups, then kOps's own if any of them uses it.
pub struct RoleGroups {
    pub control_plane: Vec<SecurityGroup>,
    pub nodes: Vec<SecurityGroup>,
    pub bastions: Vec<SecurityGroup>,
}

impl RoleGroups {
    /// The groups that a machine starts in: kOps's own, and then existing ones by ID.
    pub fn attached_to(&self, cluster: &Cluster, group: &Group) -> Vec<HclExpr> {
        let of_role = match group.role {
            GroupRole::ControlPlane | GroupRole::ApiServer => &self.control_plane,
            GroupRole::Node => &self.nodes,
            GroupRole::Bastion => &self.bastions,
        };
        let own = if override_of(group).is_some() { None } else { of_role.last() };
        let mut existing = group.spec.texts("additionalSecurityGroups");
        existing.extend(override_of(group));
        if group.role.runs_api_server() && !has_classic_balancer(&cluster.spec) {
            existing.extend(cluster.spec.texts("api.loadBalancer.additionalSecurityGroups"));
        }
        own.map(|own| own.id.clone()).into_iter().chain(existing.into_iter().sorted().map(HclExpr::from)).collect()
    }
}

fn override_of(group: &Group) -> Option<&str> {
    group.spec.text("securityGroupOverride")
}

pub fn build(b: &mut ModuleBuilder, network: &Network) -> RoleGroups {
    let firewall = RoleGroups {
        control_plane: groups_of(b, network, GroupRole::ControlPlane, "masters"),
        nodes: groups_of(b, network, GroupRole::Node, "nodes"),
        bastions: groups_of(b, network, GroupRole::Bastion, "bastion"),
    };
    let RoleGroups { control_plane, nodes, bastions } = &firewall;
    for (from, to, traffic) in [
        (control_plane, control_plane, vec![RuleTraffic::All]),
        (control_plane, nodes, vec![RuleTraffic::All]),
        (nodes, nodes, vec![RuleTraffic::All]),
        (nodes, control_plane, from_nodes_to_control_plane(b.cluster)),
        (bastions, control_plane, vec![RuleTraffic::tcp(SSH)]),
        (bastions, nodes, vec![RuleTraffic::tcp(SSH)]),
    ] {
        for (from, to, traffic) in iproduct!(from, to, traffic) {
            to.admit(b, RulePeer::Group(from), traffic);
        }
    }
    admit_outsiders(b, &firewall);
    firewall
}

fn groups_of(b: &mut ModuleBuilder, network: &Network, role: GroupRole, owner: &str) -> Vec<SecurityGroup> {
    let members = &b.cluster.groups;
    let overrides = members.iter().filter(|group| group.role == role).filter_map(override_of).unique();
    let existing =
        |id| SecurityGroup { name: format!("{id}-{role:?}"), id: HclExpr::from(id), suffix: format!("-{id}") };
    let mut groups: Vec<_> = overrides.map(existing).collect();

    // Machines that only run the API server share the control plane's group.
    let shares =
        |group: &Group| group.role == role || (group.role, role) == (GroupRole::ApiServer, GroupRole::ControlPlane);
    if members.iter().any(|group| shares(group) && override_of(group).is_none()) {
        groups.push(SecurityGroup::new(b, network, owner, owner, None));
    }
    for group in &groups {
        group.open_egress(b);
    }
    groups
}

/// Everything but etcd.
fn from_nodes_to_control_plane(cluster: &Cluster) -> Vec<RuleTraffic> {
    let mut closed = BTreeSet::from(ETCD_PORTS);
    if cluster.spec.items("etcdClusters").any(|etcd| etcd.text("name") == Some("leases")) {
        closed.extend(LEASES_ETCD_PORTS);
    }
    if cluster.spec.flag("networking.cilium.etcdManaged") {
        closed.insert(CILIUM_ETCD_PEER_PORT);
    }

    let starts = [1].into_iter().chain(closed.iter().map(|port| port + 1));
    let ends = closed.iter().map(|port| port - 1).chain([u16::MAX]);
    let gaps = starts.zip(ends).filter(|(from, to)| from <= to).map(|(from, to)| RuleTraffic::Tcp(from, to));
    let for_pods = match cluster.cni {
        Cni::Calico | Cni::KubeRouter => Some(RuleTraffic::IpInIp),
        Cni::AmazonVpc => Some(RuleTraffic::All),
        _ => None,
    };
    gaps.chain([RuleTraffic::Udp(1, u16::MAX)]).chain(for_pods).collect()
}

/// The access lists, where no load balancer stands in front.
fn admit_outsiders(b: &mut ModuleBuilder, RoleGroups { control_plane, nodes, bastions }: &RoleGroups) {
    let spec = &b.cluster.spec;
    check_rule_names(b, "sshAccess");
    check_rule_names(b, "kubernetesApiAccess");
    if bastions.is_empty() {
        for (group, range) in iproduct!(control_plane.iter().chain(nodes), spec.texts("sshAccess")) {
            group.admit(b, RulePeer::range(range), RuleTraffic::tcp(SSH));
        }
    }
    if !spec.has("api.loadBalancer") {
        for (group, range) in iproduct!(control_plane, spec.texts("kubernetesApiAccess")) {
            group.admit(b, RulePeer::range(range), RuleTraffic::tcp(HTTPS));
        }
    }
    let (from, to) = node_ports(b);
    for (group, range) in iproduct!(nodes, spec.texts("nodePortAccess")) {
        for (protocol, traffic) in [("tcp", RuleTraffic::Tcp(from, to)), ("udp", RuleTraffic::Udp(from, to))] {
            let name = format!("nodeport-{protocol}-external-to-node-{range}{}", group.suffix);
            group.admit_as(b, &name, RulePeer::range(range), traffic);
        }
    }
}

/// kOps names a prefix list's rule as it names that of `0.0.0.0/0`, and stops when two names meet.
fn check_rule_names(b: &mut ModuleBuilder, field: &str) {
    let spec = &b.cluster.spec;
    let ranges = spec.texts(field).into_iter().enumerate().unique_by(|(_, range)| *range);
    let mut alike = ranges.filter(|(_, range)| RulePeer::range(range).in_rule_name() == "0.0.0.0/0");
    if let Some(((_, first), (index, second))) = alike.next_tuple() {
        b.report(
            Diagnostic::error(format!("kOps cannot have both `{first}` and `{second}` in `{field}`"))
                .at(&spec.span(&format!("{field}.{index}")))
                .help("keep one prefix list, with no `0.0.0.0/0` beside it: kOps gives their rules the same name"),
        );
    }
}

fn node_ports(b: &mut ModuleBuilder) -> (u16, u16) {
    const FIELD: &str = "kubeAPIServer.serviceNodePortRange";
    let Some(text) = b.cluster.spec.text(FIELD) else { return DEFAULT_NODE_PORTS };
    port_range(text.trim()).unwrap_or_else(|| {
        let problem = Diagnostic::error(format!("`{text}` is not a range of ports")).at(&b.cluster.spec.span(FIELD));
        b.report(problem.help("write the first and the last port, as in `30000-32767`"));
        DEFAULT_NODE_PORTS
    })
}

/// `first-last`, `first+more`, or one port.
fn port_range(text: &str) -> Option<(u16, u16)> {
    let (first, second) = text.split_once(['-', '+']).unwrap_or((text, text));
    let (first, second): (u16, u16) = (first.parse().ok()?, second.parse().ok()?);
    let last = if text.contains('+') { first.checked_add(second)? } else { second };
    (first <= last).then_some((first, last))
}

#[cfg(test)]
mod tests {
    use super::port_range;

    #[test]
    fn port_ranges_are_read_as_kubernetes_reads_them() {
        for (text, range) in [
            ("28000-32767", Some((28000, 32767))),
            ("30000+10", Some((30000, 30010))),
            ("443", Some((443, 443))),
            ("2-1", None),
            ("65535+1", None),
            ("high", None),
        ] {
            assert_eq!(port_range(text), range, "{text}");
        }
    }
}
