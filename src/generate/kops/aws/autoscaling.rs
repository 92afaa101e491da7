//! How many machines an instance group has, where, of which types, and behind what.

use super::balancers::Balancers;
use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody, HclExpr};
use super::launch_template::Launch;
use super::names;
use super::network::Network;
use crate::generate::kops::fields::Fields;
use crate::generate::kops::model::{Group, GroupRole};
use crate::generate::kops::scalar::duration_seconds;
use crate::source::Diagnostic;

const METRICS: &[&str] = &[
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
];

const WARM_POOL_METRICS: &[&str] = &[
    "GroupAndWarmPoolDesiredCapacity",
    "GroupAndWarmPoolTotalCapacity",
    "WarmPoolDesiredCapacity",
    "WarmPoolMinSize",
    "WarmPoolPendingCapacity",
    "WarmPoolTerminatingCapacity",
    "WarmPoolTotalCapacity",
    "WarmPoolWarmedCapacity",
];

const WARM_POOL_HOOK_SECONDS: i64 = 600;

pub fn build(
    b: &mut ModuleBuilder,
    group: &Group,
    launch: Launch,
    template: &BlockName,
    network: &Network,
    balancers: &Balancers,
) -> BlockName {
    let (cluster, spec) = (b.cluster, &group.spec);
    let name = names::scaling_group(cluster, group);
    let Launch { mut tags, security_groups, .. } = launch;
    tags.extend([("Name".into(), name.clone()), ("KubernetesCluster".into(), cluster.name.clone())]);
    let tags = tags
        .iter()
        .map(|(key, value)| HclBody::new().set("key", key).set("value", value).set("propagate_at_launch", true));
    let subnets: Vec<_> = cluster.subnets_of(group).map(|subnet| network.subnet_id(subnet)).collect();
    let external =
        |field| spec.items("externalLoadBalancers").filter_map(move |item| item.text(field).map(HclExpr::from));
    let metrics = METRICS.iter().chain(group.warm_pool.iter().flat_map(|_| WARM_POOL_METRICS));
    let warm_pool = group
        .warm_pool
        .map(|pool| HclBody::new().set("min_size", pool.min_size).maybe("max_group_prepared_capacity", pool.max_size));

    let body = instances(b, spec, template)
        .set("name", &name)
        .maybe("min_size", spec.int("minSize"))
        .maybe("max_size", spec.int("maxSize"))
        .set("max_instance_lifetime", spec.text("maxInstanceLifetime").and_then(duration_seconds).unwrap_or(0))
        .set("protect_from_scale_in", spec.flag("instanceProtection"))
        .maybe("capacity_rebalance", spec.boolean("capacityRebalance"))
        .list("suspended_processes", spec.texts("suspendProcesses"))
        .set("metrics_granularity", "1Minute")
        .sorted_list("enabled_metrics", metrics.copied().map(HclExpr::from))
        .list("vpc_zone_identifier", &subnets)
        .sorted_list("load_balancers", balancers.classic(group.role).into_iter().chain(external("loadBalancerName")))
        .sorted_list("target_group_arns", balancers.target_groups(group.role).chain(external("targetGroupArn")))
        .blocks("warm_pool", warm_pool)
        .blocks("tag", tags);
    let scaling_group = b.add("aws_autoscaling_group", &name, body);
    warm_pool_hook(b, group, &scaling_group);

    let role = names::role_key(group.role);
    b.module.output_items(&format!("{role}_autoscaling_group_ids"), [scaling_group.id()]);
    b.module.output_items(&format!("{role}_security_group_ids"), security_groups);
    if group.role == GroupRole::Node {
        b.module.output_items("node_subnet_ids", subnets);
    }
    scaling_group
}

/// The launch template, alone or inside a policy that mixes instance types and markets.
fn instances<'a>(b: &mut ModuleBuilder, spec: &Fields, template: &BlockName) -> HclBody<'a> {
    let latest =
        |id_attribute| HclBody::new().set(id_attribute, template.id()).set("version", template.get("latest_version"));
    if !spec.has("mixedInstancesPolicy") {
        return HclBody::new().block("launch_template", latest("id"));
    }
    if spec.has("mixedInstancesPolicy.instanceRequirements") {
        b.report(
            Diagnostic::warning("kOps ignores `instanceRequirements` when it writes Terraform")
                .at(&spec.span("mixedInstancesPolicy.instanceRequirements"))
                .help("list the instance types under `instances`"),
        );
    }
    let types = spec.texts("mixedInstancesPolicy.instances");
    let launch = HclBody::new()
        .block("launch_template_specification", latest("launch_template_id"))
        .blocks("override", types.into_iter().map(|name| HclBody::new().set("instance_type", name)));
    let distribution = HclBody::new()
        .maybe("on_demand_allocation_strategy", spec.text("mixedInstancesPolicy.onDemandAllocationStrategy"))
        .maybe("on_demand_base_capacity", spec.int("mixedInstancesPolicy.onDemandBase"))
        .maybe("on_demand_percentage_above_base_capacity", spec.int("mixedInstancesPolicy.onDemandAboveBase"))
        .maybe("spot_allocation_strategy", spec.text("mixedInstancesPolicy.spotAllocationStrategy"))
        .maybe("spot_instance_pools", spec.int("mixedInstancesPolicy.spotInstancePools"))
        .set("spot_max_price", spec.text("maxPrice").unwrap_or_default());
    let policy = HclBody::new().block("launch_template", launch).block("instances_distribution", distribution);
    HclBody::new().block("mixed_instances_policy", policy)
}

/// Holds a new machine until nodeup says that it is warm.
fn warm_pool_hook(b: &mut ModuleBuilder, group: &Group, scaling_group: &BlockName) {
    let Some(pool) = group.warm_pool.filter(|pool| pool.enable_lifecycle_hook) else { return };
    let hook = HclBody::new()
        .set("name", "kops-warmpool")
        .set("autoscaling_group_name", scaling_group.id())
        .set("lifecycle_transition", "autoscaling:EC2_INSTANCE_LAUNCHING")
        .set("default_result", "ABANDON")
        .set("heartbeat_timeout", pool.lifecycle_hook_timeout.unwrap_or(WARM_POOL_HOOK_SECONDS));
    b.add("aws_autoscaling_lifecycle_hook", &format!("kops-warmpool-{}", group.name), hook);
}
