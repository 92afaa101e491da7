//! The part of a nodeup config that only machines with an API server get.

use serde_json::{Map, Value, json};

use super::SharedBootConfig;
use super::nodeup::as_nodeup_names;
use crate::document::emit::emit;
use crate::generate::kops::fields::{Fields, merged, sparse};
use crate::generate::kops::mirrors::join;
use crate::generate::kops::model::{Group, GroupRole};
use crate::generate::kops::scalar::Quantity;

/// The public half of the stand-in key that signs service-account tokens.
const TEST_PUBLIC_KEY: &str = include_str!("keys/service-account.pem");

/// The API server's OIDC flags, and their names under `Authentication.oidc`.
const OIDC_FIELDS: [(&str, &str); 7] = [
    ("oidcClientID", "clientID"),
    ("oidcGroupsClaim", "groupsClaims"),
    ("oidcGroupsPrefix", "groupsPrefix"),
    ("oidcIssuerURL", "issuerURL"),
    ("oidcRequiredClaim", "requiredClaims"),
    ("oidcUsernameClaim", "usernameClaim"),
    ("oidcUsernamePrefix", "usernamePrefix"),
];

pub fn settings(boot: &SharedBootConfig, group: &Group) -> Value {
    if !group.role.runs_api_server() {
        return Value::Null;
    }
    let spec = &boot.cluster.spec;
    let healthcheck = "kube-apiserver-healthcheck";
    let mut settings = json!({
        "APIServerConfig": api_server(boot),
        "staticManifests": [{"key": healthcheck, "path": format!("manifests/static/{healthcheck}.yaml")}],
    });
    if !boot.balancer.is_empty() {
        settings["ApiserverAdditionalIPs"] = boot.balancer.as_slice().into();
    }
    for name in ["disableSecurityGroupIngress", "elbSecurityGroup", "nlbSecurityGroupMode", "nodeIPFamilies"] {
        if let Some(value) = spec.part("cloudConfig").get(name) {
            settings[name] = value.clone();
        }
    }
    merged(settings, (group.role == GroupRole::ControlPlane).then(|| controllers_and_etcd(spec, group)).as_ref())
}

fn api_server(boot: &SharedBootConfig) -> Value {
    let spec = &boot.cluster.spec;
    let mut flags = as_nodeup_names(spec.copy("kubeAPIServer"), &["authenticationTokenWebhookCacheTtl"]);
    if let Some(flags) = flags.as_object_mut() {
        flags.retain(|name, _| OIDC_FIELDS.iter().all(|(flag, _)| flag != name));
    }
    let api = sparse([
        ("additionalSANs", spec.copy("additionalSans")),
        ("dns", spec.copy("api.dns")),
        (
            "loadBalancer",
            spec.flag("api.loadBalancer.useForInternalApi").then(|| json!({"useForInternalAPI": true})).into(),
        ),
        ("publicName", spec.copy("masterPublicName")),
    ]);
    let authentication = spec.has("authentication").then(|| {
        sparse([
            ("aws", spec.has("authentication.aws").then(Map::new).into()),
            ("kopeio", spec.copy("authentication.kopeio")),
            ("oidc", oidc_settings(spec).into()),
        ])
    });
    sparse([
        ("API", api),
        ("Authentication", authentication.into()),
        ("ClusterDNSDomain", spec.copy("clusterDNSDomain")),
        (
            "EncryptionConfigSecretHash",
            spec.flag("encryptionConfig").then(|| boot.release.encryption_config_hash()).into(),
        ),
        ("KubeAPIServer", flags),
        ("ServiceAccountPublicKeys", TEST_PUBLIC_KEY.into()),
    ])
}

/// The API server's OIDC flags in nodeup's form, if there are any.
pub fn oidc_settings(spec: &Fields) -> Option<Map<String, Value>> {
    let flags = spec.part("kubeAPIServer");
    let converted = OIDC_FIELDS.into_iter().filter(|(flag, _)| flags.has(flag)).map(|(flag, name)| {
        let value = match name {
            "groupsClaims" => flags.text(flag).unwrap_or_default().split(',').collect(),
            "requiredClaims" => flags.texts(flag).into_iter().filter_map(|claim| claim.split_once('=')).collect(),
            _ => flags.copy(flag),
        };
        (name.to_owned(), value)
    });
    Some(converted.collect::<Map<_, _>>()).filter(|settings| !settings.is_empty())
}

fn controllers_and_etcd(spec: &Fields, group: &Group) -> Value {
    let in_store = |path: &str| join(spec.text("configBase").unwrap_or_default(), path);
    let mut manifests = Vec::new();
    for etcd in spec.items("etcdClusters") {
        if etcd.items("etcdMembers").any(|member| member.text("instanceGroup") == Some(&group.name)) {
            manifests.push(in_store(&format!(
                "manifests/etcd/{}-{}.yaml",
                etcd.text("name").unwrap_or_default(),
                group.name
            )));
        }
    }
    let controllers = json!({
        "KubeControllerManager": as_nodeup_names(spec.copy("kubeControllerManager"), &[]),
        "KubeScheduler": spec.get("kubeScheduler"),
    });
    sparse([
        ("ControlPlaneConfig", controllers),
        ("EtcdClusterNames", spec.items("etcdClusters").map(|etcd| etcd.copy("name")).collect()),
        ("channelsManifest", in_store("manifests/channels/kops-channels.yaml").into()),
        ("etcdManifests", manifests.into()),
    ])
}

/// The scheduler's config file, over the user's own if there is one. The settings that it takes leave the spec.
pub fn take_scheduler_config(spec: &mut Fields, own: Option<Value>) -> String {
    let qps = spec.take("kubeScheduler.qps").and_then(|qps| Quantity::parse(qps.as_str()?)).map(Quantity::to_f64);
    let connection = sparse([
        ("burst", spec.take("kubeScheduler.burst").into()),
        ("kubeconfig", "/var/lib/kube-scheduler/kubeconfig".into()),
        ("qps", qps.map(|qps| if qps.fract() == 0.0 { json!(qps as i64) } else { json!(qps) }).into()),
    ]);
    let base = own.unwrap_or_else(
        || json!({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}),
    );
    emit(&merged(base, Some(&json!({"clientConnection": connection}))))
}
