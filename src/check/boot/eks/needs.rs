//! What a node dials before it is Ready.

use super::cni::PluginCalls;
use super::image::Os;
use super::settings::JoinSettings;
use super::{Compute, Node};
use crate::check::model::url::bypasses_proxy;
use crate::check::{Demand, Endpoint, Host, Need, NeedKind, Obstacle};

pub fn of(node: &Node<'_>, endpoint: Endpoint, settings: Option<&JoinSettings>, plugin: &PluginCalls) -> Vec<Need> {
    // The way to a service is the same whatever the region or the account in its name.
    let region = node.machine.region.unwrap_or("*");
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let at = |purpose: &str, name: String| Need::one(purpose, Endpoint::tcp(Host::Name(name), 443));
    let service = |purpose: &str, name: &str| at(purpose, format!("{name}.{region}.{domain}"));
    let has = |setting: fn(&JoinSettings) -> bool| settings.is_some_and(setting);

    let mut needs = vec![Need::one("the Kubernetes API", endpoint).of_kind(NeedKind::Join)];
    // AWS does not publish what else Fargate and Auto Mode dial.
    let is_on_ec2 = !matches!(node.compute, Compute::Fargate | Compute::AutoMode);
    if is_on_ec2 {
        if !has(|it| it.names_itself) || plugin.calls_ec2 {
            needs.push(service("the EC2 API", "ec2"));
        }
        // Bottlerocket gives up after five minutes and guesses, and only calls at all if nothing tells it.
        let gives_up = has(|it| it.os == Os::Bottlerocket);
        if has(|it| it.describes_cluster) && !(gives_up && node.is_given_settings) {
            let demand = if gives_up { Demand::Optional } else { Demand::All };
            needs.push(Need { demand, ..service("the EKS API", "eks") });
        }
        needs.extend(plugin.calls_sts.then(|| service("STS for the CNI", "sts")));
        needs.extend(
            plugin.calls_pod_identity.then(|| at("Pod Identity for the CNI", format!("eks-auth.{region}.api.aws"))),
        );
    }
    let mirrors = has(|it| it.has_mirrors).then(|| {
        Obstacle::unknown(
            "the node has registry mirrors, so it may never dial ECR",
            "accept this unknown if they serve EKS's images",
        )
    });
    let layers = node.machine.region.map_or("s3".to_owned(), |it| format!("prod-{it}-starport-layer-bucket.s3"));
    let images = [
        service("the ECR API", "api.ecr"),
        service("EKS's images", "*.dkr.ecr"),
        service("the images' layers in S3", &layers),
    ];
    needs.extend(images.map(|need| Need { doubt: mirrors.clone(), ..need.of_kind(NeedKind::Download) }));

    if let Some((proxy, bypassed)) = settings.and_then(|settings| settings.proxy.as_ref()) {
        for need in
            needs.iter_mut().filter(|need| !need.endpoints.iter().all(|to| bypasses(bypassed, &to.host, region)))
        {
            need.purpose = "its proxy".to_owned();
            need.endpoints = need.endpoints.iter().map(|to| to.clone().through(proxy.clone())).collect();
        }
    }
    needs.extend(is_on_ec2.then(Need::metadata));
    needs
}

fn bypasses(list: &str, host: &Host, region: &str) -> bool {
    match host {
        Host::Name(_) | Host::Ip(_) => bypasses_proxy(list, host),
        // A cluster's endpoint has a name of this shape.
        _ => bypasses_proxy(list, &Host::Name(format!("id.gr7.{region}.eks.amazonaws.com"))),
    }
}

pub fn is_same(one: &Need, other: &Need) -> bool {
    let places = |need: &Need| need.endpoints.iter().map(ToString::to_string).collect::<Vec<_>>();
    let is_unknown = |need: &Need| need.endpoints.iter().any(|to| matches!(to.host, Host::Unknown { .. }));
    places(one) == places(other) && one.demand != Demand::Optional && !is_unknown(other)
}
