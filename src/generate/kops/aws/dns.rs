//! Route 53: the records that point at load balancers. Machines' own names are published at run time.

use super::balancers::Balancers;
use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody};
use super::network::Network;
use crate::generate::kops::model::DnsMode;

/// Gives the ID of the hosted zone, if the cluster uses DNS.
pub fn build<'a>(b: &mut ModuleBuilder<'a>, network: &Network, balancers: &Balancers) -> Option<&'a str> {
    let (cluster, spec) = (b.cluster, &b.cluster.spec);
    if !cluster.dns.has_zone() {
        return None;
    }
    let zone = spec.text("dnsZone")?;
    let private = cluster.dns == DnsMode::Private;
    let id = if zone.contains('.') { b.cloud.hosted_zone_named(zone, private) } else { zone };
    let id = id.trim_start_matches('/').trim_start_matches("hostedzone/");
    let zone_id = format!("/hostedzone/{id}");

    if private && !network.existing_vpc.is_some_and(|vpc| b.cloud.zone_serves(id, vpc)) {
        b.add(
            "aws_route53_zone_association",
            zone,
            HclBody::new().set("zone_id", &zone_id).set("vpc_id", &network.vpc),
        );
    }
    let internal_name = spec.flag("api.loadBalancer.useForInternalApi").then(|| b.qualify("api.internal"));
    for (name, balancer) in [
        (spec.text("masterPublicName"), &balancers.api),
        (internal_name.as_deref(), &balancers.api),
        (spec.text("topology.bastion.bastionPublicName"), &balancers.bastion),
    ] {
        if let (Some(name), Some(balancer)) = (name, balancer) {
            alias(b, &zone_id, name, balancer);
        }
    }
    Some(id)
}

/// kOps writes the AAAA record even for a balancer that has no IPv6 address.
fn alias(b: &mut ModuleBuilder, zone_id: &str, name: &str, balancer: &BlockName) {
    for (kind, suffix) in [("A", ""), ("AAAA", "-AAAA")] {
        let alias = HclBody::new()
            .set("name", balancer.get("dns_name"))
            .set("zone_id", balancer.get("zone_id"))
            .set("evaluate_target_health", false);
        let record = HclBody::new().set("name", name).set("type", kind).set("zone_id", zone_id).block("alias", alias);
        b.add("aws_route53_record", &format!("{name}{suffix}"), record);
    }
}
