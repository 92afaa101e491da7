//! What the machines are sent: the files in the state store, and each group's user-data.

use serde_json::json;

use super::aws::{Payload, StoreObject};
use super::boot::{SharedBootConfig, TEST_KEY_SET};
use super::complete::discovery_store_url;
use super::fields::Fields;
use super::mirrors::join;
use super::model::{Cluster, GroupRole};
use super::release::Release;
use super::spec::API_VERSION;
use crate::document::emit::emit;
use crate::facts::cloud::RegionFacts;

pub fn payload(
    cluster: &Cluster,
    metadata: &Fields,
    boot: &SharedBootConfig,
    cloud: &RegionFacts,
    release: &Release,
) -> Payload {
    let spec = &cluster.spec;
    let base = spec.text("configBase").unwrap_or_default();
    let completed =
        json!({"apiVersion": API_VERSION, "kind": "Cluster", "metadata": metadata.get(""), "spec": spec.get("")});
    let at_root = |name: &str, content| private(name.to_owned(), join(base, name), content);
    let mut objects = vec![
        at_root("cluster-completed.spec", emit(&completed)),
        at_root("kops-version.txt", release.setting("kops").to_owned()),
    ];
    objects.extend(etcd_cluster_specs(spec));
    objects.extend(discovery_documents(spec, cloud).into_iter().flatten());

    let mut user_data = std::collections::BTreeMap::new();
    for group in &cluster.groups {
        let Some(files) = boot.files(group) else { continue };
        let folder = join(base, &format!("igconfig/{}/{}", folder_name(group.role), group.name));
        objects.push(private(
            format!("nodeupconfig-{}", group.name),
            join(&folder, "nodeupconfig.yaml"),
            files.nodeup_config,
        ));
        if group.karpenter {
            objects.push(private(
                format!("nodeupscript-{}", group.name),
                join(&folder, "nodeupscript.sh"),
                files.script,
            ));
        } else {
            user_data.insert(group.name.clone(), files.user_data);
        }
    }
    Payload { objects, user_data }
}

fn private(name: String, url: String, content: String) -> StoreObject {
    StoreObject { name, url, content, public: false }
}

fn folder_name(role: GroupRole) -> &'static str {
    match role {
        GroupRole::ControlPlane => "control-plane",
        GroupRole::ApiServer => "apiserver",
        GroupRole::Node => "node",
        GroupRole::Bastion => "bastion",
    }
}

/// What etcd-manager should bring each etcd cluster to.
fn etcd_cluster_specs(spec: &Fields) -> impl Iterator<Item = StoreObject> {
    spec.items("etcdClusters").map(|etcd| {
        let wanted = json!({"memberCount": etcd.items("etcdMembers").count(), "etcdVersion": etcd.get("version")});
        let url = join(etcd.text("backups.backupStore").unwrap_or_default(), "control/etcd-cluster-spec");
        private(format!("etcd-cluster-spec-{}", etcd.text("name").unwrap_or_default()), url, format!("{wanted:#}"))
    })
}

/// The OpenID Connect documents by which AWS verifies a service account's token.
fn discovery_documents(spec: &Fields, cloud: &RegionFacts) -> Option<[StoreObject; 2]> {
    let store = spec.text("serviceAccountIssuerDiscovery.discoveryStore")?;
    let issuer = spec.text("kubeAPIServer.serviceAccountIssuer")?;
    let configuration = json!({
        "authorization_endpoint": "urn:kubernetes:programmatic_authorization",
        "claims_supported": ["sub", "iss"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "issuer": issuer,
        "jwks_uri": format!("{issuer}/openid/v1/jwks"),
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
    });
    // With another issuer, something else serves the bucket's files to the world.
    let public = discovery_store_url(spec, cloud).as_deref() == Some(issuer);
    let object =
        |name: &str, path, content| StoreObject { name: name.to_owned(), url: join(store, path), content, public };
    Some([
        object("discovery.json", ".well-known/openid-configuration", format!("{configuration:#}")),
        object("keys.json", "openid/v1/jwks", TEST_KEY_SET.to_owned()),
    ])
}
