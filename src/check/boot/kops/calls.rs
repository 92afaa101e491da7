//! What nodeup must be allowed: to read the state store, or to prove to kops-controller who it is.

use super::boot_config::NodeupRole;
use super::needs::KopsGroup;
use super::store::StateStore;
use crate::check::{ApiCall, CallSubject, GivenName};
use crate::document::Node;
use crate::terraform::Value;

/// kOps's tests put `memfs://` in place of S3, and this bucket into the policies that let it be read.
const TEST_BUCKET: &str = "placeholder-read-bucket";

pub fn of(group: &KopsGroup<'_>, store: &StateStore<'_>) -> Vec<ApiCall> {
    if group.boot.role == NodeupRole::Bastion || !group.boot.is_on_aws() {
        return Vec::new();
    }
    let mut calls = vec![ApiCall::new("sts:GetCallerIdentity", CallSubject::Nothing, "nodeup")];
    // A store that is not S3 itself comes with keys of its own.
    if group.boot.variable("S3_ENDPOINT").is_some() {
        return calls;
    }
    let Some(base) = group.boot.yaml.get("ConfigBase") else { return calls };
    let config = store.nodeup_config(&group.boot.group);
    if let Some((_, rest)) = config.and_then(|object| object.key.split_once("igconfig/")) {
        calls.extend(read(group, base, &format!("/igconfig/{rest}"), "its nodeup config"));
    }
    if group.boot.role != NodeupRole::ControlPlane {
        return calls;
    }
    let Some(config) = &group.config else { return calls };
    if let Some(keypairs) = config.at("configStore.keypairs") {
        calls.extend(read(group, keypairs, "/private/kubernetes-ca/keyset.yaml", "the cluster's keys"));
    }
    if let Some(secrets) = config.at("configStore.secrets")
        && let Some(mut call) = read(group, secrets, "/", "the cluster's secrets")
    {
        call.name = call.name.map(|folder| GivenName { is_whole: false, ..folder });
        calls.push(call);
    }
    for manifest in config.items_at("etcdManifests").iter().chain(config.get("channelsManifest")) {
        calls.extend(read(group, manifest, "", "a static pod's manifest"));
    }
    calls
}

/// The read of what is at `url`, with `path` after it.
fn read(group: &KopsGroup<'_>, url: &Node, path: &str, purpose: &str) -> Option<ApiCall> {
    let (scheme, place) = url.as_str()?.trim_end_matches('/').split_once("://")?;
    let object = match scheme {
        "s3" => format!("{place}{path}"),
        "memfs" => format!("{TEST_BUCKET}/{place}{path}"),
        _ => return None,
    };
    // Whether a proxy takes it is not worked out here, so its way is then left open.
    let via = group.boot.variable("https_proxy").is_none().then(|| group.boot.s3("s3.dualstack"));
    let call = ApiCall { via, ..ApiCall::new("s3:GetObject", CallSubject::Object, purpose) };
    Some(call.named(Value::string(&object, &url.span)))
}
