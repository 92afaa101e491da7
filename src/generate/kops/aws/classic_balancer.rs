//! The classic load balancer in front of the API servers, in the releases that have one.

use super::builder::ModuleBuilder;
use super::firewall::HTTPS;
use super::hcl::{BlockName, HclBody, HclExpr};
use super::names;
use super::network::Network;
use super::security_group::SecurityGroup;
use crate::generate::kops::model::ClusterSubnet;

const IDLE_SECONDS: i64 = 300;
const DRAINING_SECONDS: i64 = 300;

pub fn build(b: &mut ModuleBuilder, network: &Network, subnets: &[&ClusterSubnet], group: &SecurityGroup) -> BlockName {
    let cluster = b.cluster;
    let settings = cluster.spec.part("api.loadBalancer");
    let listener = HclBody::new()
        .set("lb_port", HTTPS)
        .set("lb_protocol", "TCP")
        .set("instance_port", HTTPS)
        .set("instance_protocol", "TCP");
    let health_check = HclBody::new()
        .set("target", "SSL:443")
        .set("interval", 10)
        .set("timeout", 5)
        .set("healthy_threshold", 2)
        .set("unhealthy_threshold", 2);
    let access_logs = settings.has("accessLog").then(|| {
        HclBody::new()
            .set("enabled", true)
            .set("interval", settings.int("accessLog.interval").unwrap_or(0))
            .maybe("bucket", settings.text("accessLog.bucket"))
            .maybe("bucket_prefix", settings.text("accessLog.bucketPrefix"))
    });
    let more_groups = settings.texts("additionalSecurityGroups").into_iter().map(HclExpr::from);
    let name = b.qualify("api");
    let tags = b.identifying_tags(&name);
    let body = HclBody::new()
        .set("name", &names::balancer_part(cluster, "api"))
        .maybe("internal", (settings.text("type") == Some("Internal")).then_some(true))
        .sorted_list("subnets", subnets.iter().map(|subnet| network.subnet_id(subnet)))
        .sorted_list("security_groups", more_groups.chain([group.id.clone()]))
        .set("connection_draining", true)
        .set("connection_draining_timeout", DRAINING_SECONDS)
        .set("cross_zone_load_balancing", settings.flag("crossZoneLoadBalancing"))
        .set("idle_timeout", settings.int("idleTimeoutSeconds").unwrap_or(IDLE_SECONDS))
        .block("listener", listener)
        .block("health_check", health_check)
        .blocks("access_logs", access_logs)
        .tags(&tags);
    b.add("aws_elb", &name, body)
}
