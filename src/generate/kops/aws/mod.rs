//! A completed cluster as AWS resources.
//!
//! Each part adds its resources to one [`ModuleBuilder`], and hands later parts what they must refer to.

mod autoscaling;
mod balancers;
mod builder;
mod classic_balancer;
mod dns;
mod firewall;
mod hcl;
mod iam;
mod key_pair;
mod launch_template;
mod names;
mod network;
mod routing;
mod security_group;
mod store;
mod termination;
mod volumes;

use std::collections::BTreeMap;

pub use balancers::{api_load_balancer_name, api_load_balancer_subnets};
use builder::ModuleBuilder;
pub use names::role_key;
pub use store::StoreObject;

use super::Generated;
use super::model::{Cluster, Group};
use crate::facts::cloud::RegionFacts;
use crate::source::Result;

/// The Terraform address of a group's autoscaling group.
pub fn scaling_group_address(cluster: &Cluster, group: &Group) -> String {
    hcl::BlockName::new("aws_autoscaling_group", &names::scaling_group(cluster, group)).to_string()
}

pub fn api_security_group_address(cluster: &Cluster) -> String {
    hcl::BlockName::new("aws_security_group", &format!("api-elb.{}", cluster.name)).to_string()
}

/// The files that the resources carry to the machines.
pub struct Payload {
    pub objects: Vec<StoreObject>,
    /// By the name of the instance group.
    pub user_data: BTreeMap<String, String>,
}

/// Writes `kubernetes.tf` and `data/`. An error holds every problem found, warnings included.
pub fn render(cluster: &Cluster, mut payload: Payload, cloud: &RegionFacts) -> Result<Generated> {
    let mut builder = ModuleBuilder::new(cluster, cloud);
    let b = &mut builder;
    let network = network::build(b);
    routing::build(b, &network);
    let firewall = firewall::build(b, &network);
    let balancers = balancers::build(b, &network, &firewall);
    let zone = dns::build(b, &network, &balancers);
    iam::build(b, zone);
    let key = key_pair::build(b);
    volumes::build_for_etcd(b);
    termination::build_queue(b);
    store::build(b, payload.objects);

    // Karpenter starts its own machines, from the script in the state store.
    for group in cluster.groups.iter().filter(|group| !group.karpenter) {
        let launch = launch_template::Launch {
            tags: b.group_tags(group),
            security_groups: firewall.attached_to(cluster, group),
            profile: iam::profile_of(b, group),
            key: key.as_ref(),
        };
        let template = launch_template::build(b, group, &launch, payload.user_data.remove(&group.name));
        let scaling_group = autoscaling::build(b, group, launch, &template, &network, &balancers);
        termination::build_hook(b, group, &scaling_group);
    }
    builder.finish()
}
