//! Who publishes a cluster's `*.internal` names. Terraform never does, bar an alias of the API's.

use super::boot_config::NodeupRole;
use super::needs::{ETCD_CLUSTERS, KopsGroup};
use super::store::StateStore;
use crate::check::{Cause, Clouds, Obstacle, Publication};
use crate::document::Node;
use crate::facts::Facts;
use crate::net::{Family, canonical_name, is_in_zone};
use crate::source::Span;

const ADD_ONS: [&str; 2] = ["dns-controller", "external-dns"];

/// Tells the clouds which names will exist once the control plane runs, and why the others will not.
pub fn publish(clouds: &mut Clouds<'_>, groups: &[KopsGroup<'_>], store: &StateStore<'_>, facts: &Facts) {
    let Some(any) = groups.first() else { return };
    let publisher = publisher(any, store, facts);
    let etcd = ETCD_CLUSTERS.map(|(_, cluster)| (format!("{cluster}.etcd"), "/manifests/etcd/"));
    let services = [("api".to_owned(), ""), ("kops-controller".to_owned(), "/addons/kops-controller")];
    for (service, manifest) in services.into_iter().chain(etcd) {
        let name = any.internal_name(&service);
        let serves = |group: &&KopsGroup<'_>| {
            group.boot.role == NodeupRole::ControlPlane
                || (group.boot.role == NodeupRole::ApiServer && service == "api")
        };
        let running = groups.iter().filter(serves).map(|group| &group.machine).filter(|it| it.max_count > 0);
        let machines: Vec<_> = running.map(|machine| machine.id().clone()).collect();
        let publication = publisher.clone().and_then(|publication| {
            if machines.is_empty() {
                let reason = "no control-plane group in the files can start an instance";
                return Err(nobody(reason, "add one, or raise its `max_size`", None));
            }
            announced(&name, manifest, store)?;
            Ok(Publication { machines, ..publication })
        });
        clouds.publish(&name, &publication.map_err(|obstacle| *obstacle));
    }
}

fn nobody(reason: impl Into<String>, help: impl Into<String>, place: Option<Span>) -> Box<Obstacle> {
    Obstacle::new(Cause::UnresolvableName, reason, help).about_address("nobody publishes this name").at(place).into()
}

/// A DNS add-on publishes a pod's name only if the pod's manifest asks for it.
fn announced(name: &str, folder: &str, store: &StateStore<'_>) -> Result<(), Box<Obstacle>> {
    let manifests: Vec<Span> =
        store.under(folder).take_while(|_| !folder.is_empty()).filter_map(|object| object.text()).collect();
    let asks = |manifest: &Span| {
        manifest.text().lines().any(|line| line.contains(name) && line.contains("dns.alpha.kubernetes.io/"))
    };
    match manifests.first() {
        Some(first) if !manifests.iter().any(asks) => {
            let help = "generate the output again; for etcd's names, with the APIServerNodes feature flag";
            Err(nobody(format!("no manifest here asks for {name} to be published"), help, Some(first.first_line())))
        }
        _ => Ok(()),
    }
}

fn publisher(group: &KopsGroup<'_>, store: &StateStore<'_>, facts: &Facts) -> Result<Publication, Box<Obstacle>> {
    let in_config = |path| group.config.as_ref().and_then(|config| config.at(path));
    let pod_range = in_config("Networking.nonMasqueradeCIDR").or(store.spec_at("nonMasqueradeCIDR"));
    let is_ipv6 = pod_range.and_then(Node::as_str).is_some_and(|range| range.contains(':'));
    let family = if is_ipv6 { Family::Ipv6 } else { Family::Ipv4 };
    let mode = store.spec_at("topology.dns.type");
    let is_mode = |name: &str| mode.and_then(Node::as_str).is_some_and(|mode| mode.eq_ignore_ascii_case(name));
    let by = |publisher: &str| Publication {
        publisher: publisher.to_owned(),
        machines: Vec::new(),
        family,
        zone: None,
        private: is_mode("Private"),
        assumption: None,
    };

    let none = in_config("usesNoneDNS").filter(|flag| flag.as_bool() == Some(true));
    let turned_off = if is_mode("None") { mode.or(none) } else { none };
    if let Some(setting) = turned_off {
        let help = if group.boot.is_on_aws() {
            "kOps bakes the load balancer's addresses only if it exists and has some of the cluster's family: \
             use a DNS zone, or give them under `aws.loadBalancerAddresses` in facts.yaml and generate again"
        } else {
            "kOps bakes the load balancer's addresses only if it exists: \
             use a DNS zone, or create the balancer, run `kops update cluster` again and replace the nodes"
        };
        let reason = "the cluster has no DNS, and no address is baked in the name's place";
        return Err(nobody(reason, help, Some(setting.span.clone())));
    }
    if group.uses_gossip() {
        return Ok(by("the gossip agent"));
    }
    let (add_on, manifest) = add_on(store)?;
    let flagged = manifest.as_ref().and_then(|manifest| {
        let zones = manifest.text().lines().filter_map(|line| line.trim().strip_prefix("- --zone="));
        zones.filter(|zone| *zone != "*/*").map(|zone| (zone.trim_start_matches("*/"), manifest.narrow(zone))).next()
    });
    let specified = store.spec_at("dnsZone").and_then(|zone| Some((zone.as_str()?, zone.span.clone())));
    let mut publication = by(add_on);
    for (zone, place) in flagged.into_iter().chain(specified) {
        let apex = if zone.contains('.') {
            Some(zone)
        } else {
            facts.aws.hosted_zones.get(zone).map(|zone| zone.name.as_str())
        };
        match apex.map(canonical_name) {
            Some(apex) if !is_in_zone(&group.internal_name("api"), &apex) => {
                let reason =
                    format!("{add_on} may write only to the zone {apex}, and the cluster's names lie outside it");
                let help = format!("set `dnsZone` to a zone that holds {}", group.cluster);
                return Err(nobody(reason, help, Some(place)));
            }
            Some(_) => {}
            None => publication.assumption = Some(format!("the hosted zone {zone} covers the cluster's names")),
        }
        publication.zone = Some(zone.trim_end_matches('.').to_owned());
    }
    Ok(publication)
}

/// The DNS add-on that runs, with its manifest. The manifest of one that does not run is there too, but blank.
fn add_on(store: &StateStore<'_>) -> Result<(&'static str, Option<Span>), Box<Obstacle>> {
    let help = "set `externalDns.provider` to dns-controller or external-dns";
    // The built-in generator writes no manifests, so the spec has to say.
    if store.under("/addons/").next().is_none() {
        let Some(spec) = &store.spec else {
            let reason = "neither the add-ons nor the completed spec are in the files";
            return Err(Obstacle::unknown(reason, "check the whole of kOps's output").into());
        };
        let provider = spec.str_at("spec.externalDns.provider");
        if spec.is_on("spec.externalDns.disable") || provider == Some("none") {
            return Err(nobody("the spec turns the DNS add-on off", help, None));
        }
        return Ok((ADD_ONS.into_iter().find(|name| Some(*name) == provider).unwrap_or(ADD_ONS[0]), None));
    }
    let mut blank = None;
    for name in ADD_ONS {
        for object in store.under(&format!("/addons/{name}")) {
            object.bytes().map_err(|doubt| doubt.obstacle())?;
            match object.text() {
                Some(manifest) if runs(manifest.text()) => return Ok((name, Some(manifest))),
                manifest => blank = manifest.map(|manifest| manifest.first_line()),
            }
        }
    }
    Err(nobody("no add-on runs dns-controller or external-dns", help, blank))
}

fn runs(manifest: &str) -> bool {
    let has = |wanted: &str| manifest.lines().any(|line| line.trim_end() == wanted);
    has("kind: Deployment") && !has("  replicas: 0")
}
