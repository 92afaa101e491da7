//! Fills in what the user left out, as kOps does. Whatever the user wrote wins.
//!
//! This runs before validation, so it passes over values that it cannot use.

mod addons;
mod components;
mod group;
mod network;
mod table;

pub use group::{node_labels, warm_pool};
use serde_json::{Value, json};

use super::fields::{Fields, merged};
use super::mirrors::{host_and_path, join};
use super::model::{DnsMode, GroupRole, is_ipv6_only};
use super::problems::Problems;
use super::release::{Behaviour, Release};
use super::spec::{Document, Documents};
use crate::facts::Facts;
use crate::facts::cloud::RegionFacts;

pub fn complete(documents: &mut Documents, cloud: &RegionFacts, release: &Release, problems: &mut Problems) {
    let Documents { cluster: Document { name, spec, .. }, groups, .. } = documents;
    spec.fill("kubernetesVersion", release.setting("kubernetes"));
    settle_spellings(spec);
    fill_stores(spec, name, release);
    network::fill(spec, cloud, problems);
    fill_api(spec, name, groups, cloud);
    if release.does(Behaviour::ClassicBalancer) && spec.has("api.loadBalancer") {
        spec.fill("api.loadBalancer.class", "Classic");
    }
    fill_etcd(spec, release);
    fill_issuer(spec, name, cloud);
    inherit_kubelet(spec, groups);
    for sections in [components::DEFAULTS, addons::DEFAULTS] {
        table::apply(sections, spec, name, release);
    }
    for group in groups {
        group::fill(&mut group.spec, spec, cloud, release);
    }
}

/// The region of the first subnet whose zone the spec or the facts give.
pub fn region(spec: &Fields, facts: &Facts) -> Option<String> {
    let anywhere = RegionFacts::new(facts, "");
    spec.items("subnets").find_map(|subnet| {
        let zone = subnet.text("zone").or_else(|| anywhere.subnet(subnet.text("id")?)?.zone)?;
        region_of(zone).map(str::to_owned)
    })
}

pub fn region_of(zone: &str) -> Option<&str> {
    let region = zone.strip_suffix(|c: char| c.is_ascii_lowercase())?;
    let is_plain = region.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    (is_plain && region.ends_with(|c: char| c.is_ascii_digit())).then_some(region)
}

/// Where v1alpha2 has two ways to say one thing, keeps the one that kOps writes back.
fn settle_spellings(spec: &mut Fields) {
    if let Some(version) = spec.text("kubernetesVersion") {
        spec.set("kubernetesVersion", version.trim().trim_start_matches('v').to_owned());
    }
    for policies in ["additionalPolicies", "externalPolicies"] {
        if let Some(policy) = spec.take(&format!("{policies}.control-plane")) {
            spec.set(&format!("{policies}.master"), policy);
        }
    }
    if spec.flag("externalDns.disable") || spec.text("externalDns.provider") == Some("none") {
        spec.take("externalDns.provider");
        spec.set("externalDns.disable", true);
    }
    for index in 0..spec.items("hooks").count() {
        let path = format!("hooks.{index}.roles");
        if spec.has(&path) {
            let roles = spec.texts(&path).into_iter().map(|role| if role == "ControlPlane" { "Master" } else { role });
            spec.set(&path, roles.collect::<Value>());
        }
    }
    if spec.get("networking") == Some(&json!({})) {
        spec.take("networking");
    }
    if super::boot::oidc_settings(spec).is_some() {
        spec.fill("authentication", json!({}));
    }
}

fn fill_stores(spec: &mut Fields, name: &str, release: &Release) {
    let base = spec.text("configBase").map_or_else(|| join(release.state_store(), name), str::to_owned);
    spec.fill("keyStore", join(&base, "pki"));
    spec.fill("secretStore", join(&base, "secrets"));
    spec.fill("configBase", base);
}

fn fill_api(spec: &mut Fields, name: &str, groups: &[Document], cloud: &RegionFacts) {
    if !spec.has("api.dns") && !spec.has("api.loadBalancer") {
        let kinds = api_server_subnet_kinds(spec, groups);
        if kinds.iter().any(|kind| kind == "Private") {
            spec.set("api.loadBalancer", json!({}));
        } else if kinds.iter().any(|kind| kind == "Public") {
            spec.set("api.dns", json!({}));
        } else {
            spec.take("api");
        }
    }
    let dns = DnsMode::of(name, spec);
    let public_name = format!("api.{name}");
    if dns == DnsMode::Public {
        spec.fill("masterPublicName", public_name.as_str());
    }
    // kOps works the proxy's exceptions out before it names a private zone's API.
    network::fill_proxy_exceptions(spec, name);
    if dns != DnsMode::None {
        if dns.has_zone() && !spec.has("dnsZone") {
            spec.set("dnsZone", cloud.hosted_zone_for(name, dns == DnsMode::Private));
        }
        if spec.has("dnsZone") {
            spec.fill("masterPublicName", public_name);
        }
        if !spec.flag("externalDns.disable") {
            spec.fill("externalDns.provider", "dns-controller");
        }
    }
}

/// The types of the subnets of the API-server-only groups or, without any, of the control plane.
fn api_server_subnet_kinds(spec: &Fields, groups: &[Document]) -> Vec<Value> {
    let with = |role| groups.iter().filter(move |group| group.spec.view("role") == Ok(role));
    let role = if with(GroupRole::ApiServer).next().is_some() { GroupRole::ApiServer } else { GroupRole::ControlPlane };
    let names: std::collections::HashSet<_> = with(role).flat_map(|group| group.spec.texts("subnets")).collect();
    let used = spec.items("subnets").filter(|subnet| subnet.text("name").is_some_and(|name| names.contains(name)));
    used.map(|subnet| subnet.copy("type")).collect()
}

fn fill_etcd(spec: &mut Fields, release: &Release) {
    let base = spec.text("configBase").unwrap_or_default().to_owned();
    for index in 0..spec.items("etcdClusters").count() {
        let field = |name| format!("etcdClusters.{index}.{name}");
        let backups = join(&base, &format!("backups/etcd/{}", spec.text(&field("name")).unwrap_or_default()));
        spec.fill(&field("backups.backupStore"), backups);
        spec.fill(&field("manager.backupRetentionDays"), 90);
        spec.fill(&field("version"), release.setting("etcd"));
    }
}

fn fill_issuer(spec: &mut Fields, name: &str, cloud: &RegionFacts) {
    let issuer = (spec.text("kubeAPIServer.serviceAccountIssuer").map(str::to_owned))
        .or_else(|| discovery_store_url(spec, cloud))
        .or_else(|| spec.text("serviceAccountIssuerDiscovery.discoveryService.url").map(str::to_owned))
        .unwrap_or_else(|| format!("https://api.internal.{name}"));
    spec.fill("kubeAPIServer.serviceAccountJWKSURI", format!("{issuer}/openid/v1/jwks"));
    spec.fill("kubeAPIServer.serviceAccountIssuer", issuer);
}

/// Where the world reads the OIDC discovery store.
pub fn discovery_store_url(spec: &Fields, cloud: &RegionFacts) -> Option<String> {
    let store = spec.text("serviceAccountIssuerDiscovery.discoveryStore")?;
    let (bucket, key) = host_and_path(store)?;
    let origin = if store.starts_with("s3://") {
        let region = cloud.bucket_region(bucket);
        let stack = if is_ipv6_only(spec) { ".dualstack" } else { "" };
        let country = if region.starts_with("cn-") { ".cn" } else { "" };
        format!("https://{bucket}.s3{stack}.{region}.amazonaws.com{country}")
    } else {
        format!("https://{bucket}")
    };
    Some(join(&origin, key).trim_end_matches('/').to_owned())
}

/// The control plane's kubelet starts from what the user gave every kubelet.
fn inherit_kubelet(spec: &mut Fields, groups: &[Document]) {
    let is_flatcar = |image: &str| image.to_ascii_lowercase().contains("flatcar");
    if groups.iter().any(|group| group.spec.text("image").is_some_and(is_flatcar)) {
        spec.fill("kubelet.volumePluginDirectory", "/var/lib/kubelet/volumeplugins/");
    }
    spec.set("masterKubelet", merged(spec.copy("kubelet"), spec.get("masterKubelet")));
}
