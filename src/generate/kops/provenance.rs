//! What some output was generated from, kept so that a finding in the output can be traced back to the spec.

use super::model::{Cluster, ClusterSubnet, Group};
use super::{aws, boot, stand_ins};
use crate::facts::Facts;
use crate::facts::nodeup::RetryPolicy;
use crate::generate::input::InputEdit;

pub struct Provenance {
    pub cluster: Cluster,
    /// Those of a fixture's edits that were made in the spec.
    pub edits: Vec<InputEdit>,
    /// The name and addresses that the API load balancer was taken to have.
    pub(super) balancer: Vec<String>,
    /// They are stand-ins, which the facts asked for with `auto`.
    pub(super) is_auto: bool,
    /// That of the release's nodeup.
    pub(super) retry_policy: Option<RetryPolicy>,
}

impl Provenance {
    /// Adds what the generator settled, which the check of its output must know too.
    pub fn complete_facts(&self, facts: &mut Facts) {
        if self.is_auto {
            facts.aws.give_balancer(aws::api_load_balancer_name(&self.cluster.name), self.balancer.clone());
        }
        facts.nodeup.retry_policy = facts.nodeup.retry_policy.or(self.retry_policy);
        let spec = &self.cluster.spec;
        if spec.written().get("networkCIDR").is_none() {
            facts.aws.made_up_ranges.extend(spec.text("networkID").map(str::to_owned));
        }
        let subnets = spec.written().items_at("subnets").iter().filter(|subnet| subnet.get("cidr").is_none());
        facts.aws.made_up_ranges.extend(subnets.filter_map(|subnet| subnet.str_at("id")).map(str::to_owned));
    }

    /// Whether the output is that of a cluster whose load balancer does not exist yet.
    pub fn is_first_apply(&self) -> bool {
        self.balancer.is_empty()
    }

    /// Whether the load balancer, once it exists, has any address that kOps would give to nodes.
    pub fn balancer_will_have_usable_addresses(&self) -> bool {
        // Stand-ins cannot be made for an existing subnet whose IPv6 range the spec leaves out.
        let subnets = self.balancer_subnets();
        subnets.iter().any(|subnet| subnet.id.is_some())
            || !boot::baked_addresses(&self.cluster, &stand_ins::balancer_addresses(&self.cluster)).is_empty()
    }

    pub fn balancer_subnets(&self) -> Vec<&ClusterSubnet> {
        aws::api_load_balancer_subnets(&self.cluster)
    }

    /// The Terraform address of the API load balancer's security group, or the ID of the one in its place.
    pub fn balancer_security_group(&self) -> String {
        match self.cluster.spec.text("api.loadBalancer.securityGroupOverride") {
            Some(id) => id.to_owned(),
            None => aws::api_security_group_address(&self.cluster),
        }
    }

    /// The path of the Cluster's field that adds statements to a group's role.
    pub fn additional_policy_field(group: &Group) -> String {
        format!("additionalPolicies.{}", aws::role_key(group.role))
    }

    /// Whether `source` is a group's name or its autoscaling group's address.
    pub fn is_source(&self, group: &Group, source: &str) -> bool {
        source == group.name || source == aws::scaling_group_address(&self.cluster, group)
    }
}
