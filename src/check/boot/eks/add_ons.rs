//! Terraform waits until an add-on is healthy, which most are not before there is a node to run them.

use itertools::Itertools;

use crate::check::programs::nodes::NODES;
use crate::check::{Cause, EksClusters, Flow, FlowSource, Obstacle};
use crate::terraform::{Configuration, Resource};

/// A flow for each add-on that needs a node, while all that could start one waits for the add-on.
pub fn deadlocks(configuration: &Configuration, clusters: &EksClusters<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    for cluster in clusters.all.iter().filter(|it| it.address.is_managed() && !has_auto_mode(it)) {
        let is_its = |resource: &Resource| clusters.owning(resource).is_some_and(|it| it.address == cluster.address);
        let may_start_nodes = |resource: &&Resource| match resource.address.kind() {
            "aws_eks_node_group" | "aws_eks_fargate_profile" => is_its(resource),
            kind => kind == "aws_autoscaling_group",
        };
        let mut add_ons = configuration.managed().filter(|it| needs_nodes(it) && is_its(it)).collect_vec();
        let mut wait = None;
        for compute in configuration.managed().filter(may_start_nodes) {
            if add_ons.is_empty() {
                break;
            }
            let dependencies = configuration.dependencies.of(&compute.address);
            add_ons.retain(|add_on| dependencies.on(&add_on.address).is_some());
            let place = add_ons.first().and_then(|add_on| dependencies.on(&add_on.address));
            wait = place.map(|place| (compute, place.first_line()));
        }
        let (Some(add_on), Some((compute, place))) = (add_ons.first(), wait) else { continue };
        let reason =
            format!("{} waits for {}, which stays degraded until there is a node", compute.address, add_on.address);
        let help = "take the add-on out of its `depends_on`, and let the add-on wait for the nodes instead";
        let obstacle = Obstacle::new(Cause::Deadlock, reason, help)
            .headline(format!("{} never gets a node", cluster.address))
            .by(add_on.address.as_str())
            .at(place);
        flows.push(Flow::new(FlowSource::named(compute.address.as_str()), "", "the cluster", obstacle.into()));
    }
    flows
}

fn has_auto_mode(cluster: &Resource) -> bool {
    let configs = cluster.items_of("compute_config").iter();
    configs.filter_map(|config| config.get("enabled")).any(|enabled| enabled.as_bool() != Some(false))
}

fn needs_nodes(resource: &Resource) -> bool {
    if resource.address.kind() != "aws_eks_addon" || resource.is_applied() {
        return false;
    }
    let name = resource.str_of("addon_name");
    NODES.add_ons.need_nodes.iter().any(|it| Some(it.as_str()) == name)
}
