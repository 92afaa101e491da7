//! The role and instance profile of each kind of machine, and which grants each gets.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::addons::Addon;
use super::broad_grants;
use super::document::{self, Statement};
use super::machine_grants::*;
use super::policy::{Grant, Policy};
use super::role::{IamRole, role_name, users_statements};
use crate::generate::kops::aws::builder::ModuleBuilder;
use crate::generate::kops::aws::hcl::{BlockName, HclBody, HclExpr};
use crate::generate::kops::aws::names;
use crate::generate::kops::aws::store::StorePath;
use crate::generate::kops::model::{Cluster, Cni, Group, GroupRole};
use crate::generate::kops::release::Behaviour;
use crate::source::Diagnostic;

const PROFILE: &str = "aws_iam_instance_profile";

/// The name of the role, and of the profile, that kOps makes for one kind of machine.
pub fn machine_role_name(b: &ModuleBuilder, role: GroupRole) -> String {
    role_name(b, &format!("{}s", names::role_key(role)))
}

/// The instance profile that a group's machines start with.
pub fn profile_of(b: &ModuleBuilder, group: &Group) -> HclExpr {
    match group.spec.text("iam.profile") {
        Some(arn) => arn.rsplit('/').next().unwrap_or(arn).into(),
        None => BlockName::new(PROFILE, &machine_role_name(b, group.role)).id(),
    }
}

pub fn build(b: &mut ModuleBuilder, zone: Option<&str>) {
    let mut needed = BTreeSet::new();
    let mut first_users = HashMap::new();
    for group in &b.cluster.groups {
        let Some(profile) = group.spec.text("iam.profile") else {
            needed.insert(group.role);
            continue;
        };
        let first: &Group = first_users.entry(profile).or_insert(group);
        if first.role != group.role {
            b.report(
                Diagnostic::error(format!(
                    "groups `{}` and `{}` share a profile but not a role",
                    first.name, group.name
                ))
                .at(&group.spec.span("iam.profile"))
                .help("give each role an instance profile of its own"),
            );
        }
    }
    for role in needed {
        build_role(b, role, zone);
    }
}

fn build_role(b: &mut ModuleBuilder, kind: GroupRole, zone: Option<&str>) {
    let spec = &b.cluster.spec;
    let key = names::role_key(kind);
    let name = machine_role_name(b, kind);
    let tags = b.tags(&name);
    let trust = document::trust_service(&b.cloud.ec2_principal());
    let role = IamRole::new(b, &name, &format!("{key}s"), trust, &tags);
    b.add(PROFILE, &name, HclBody::new().set("name", &name).set("role", &role.reference).tags(&tags));

    role.allow(b, &name, &permissions(b, kind, zone), &spec.span("iam"));
    let field = format!("additionalPolicies.{key}");
    let span = spec.span(&field);
    let additional = users_statements(b, spec.text(&field), &span);
    role.allow(b, &format!("additional.{name}"), &additional, &span);
    role.attach(b, &format!("{key}-policyoverride"), &spec.texts(&format!("externalPolicies.{key}")));
}

fn permissions(b: &ModuleBuilder, role: GroupRole, zone: Option<&str>) -> Vec<Statement> {
    let Cluster { spec, cni, ipv6_only, groups, .. } = b.cluster;
    let is_broad = b.cluster.does(Behaviour::BroadPermissions);
    let mut policy = Policy::new(b);
    if role == GroupRole::Bastion {
        policy.grant(&[(is_broad, broad_grants::READ_REGIONS)]);
        return policy.into_statements();
    }
    let members = || groups.iter().filter(|group| group.role == role);
    let (control_plane, api_server) = (role == GroupRole::ControlPlane, role.runs_api_server());
    let hooked = members().any(|group| group.warm_pool.is_some_and(|pool| pool.enable_lifecycle_hook));
    let gpus = members().map(|group| &group.spec).chain([spec]).any(|spec| spec.flag("containerd.nvidiaGPU.enabled"));
    let encrypts_secrets = spec.flag("encryptionConfig");
    let amazon_vpc = *cni == Cni::AmazonVpc;
    let cilium_eni = spec.text("networking.cilium.ipam") == Some("eni");
    let calico_forwards = *cni == Cni::Calico && spec.text("networking.calico.awsSrcDstCheck") != Some("DoNothing");
    let (keys_directly, forward_on_instance) = if is_broad {
        (broad_grants::KEYS_DIRECTLY, broad_grants::FORWARD_ON_INSTANCE)
    } else {
        (KEYS_DIRECTLY, FORWARD_ON_INSTANCE)
    };

    policy.grant(&[(control_plane, ETCD_MANAGER), (control_plane, KOPS_CONTROLLER)]);
    if b.cluster.reads_store(role) {
        grant_state_store(&mut policy, b.cluster, role);
    }
    if control_plane && !spec.flag("iam.useServiceAccountExternalPermissions") {
        Addon::grant_to_control_plane(&mut policy, b, zone);
    } else if control_plane && b.cluster.does(Behaviour::Protokube) {
        // protokube publishes names whether or not dns-controller has a role of its own.
        Addon::DnsController.grant(&mut policy, b, zone);
    }
    policy.grant(&[
        (is_broad && control_plane, broad_grants::READ_REGIONS),
        (role == GroupRole::Node && b.cluster.reads_store(role), FIND_GOSSIP_PEERS),
        (*ipv6_only, ASSIGN_IPV6_PREFIX),
        (*ipv6_only && control_plane, READ_IPV6_PREFIXES),
        (is_broad || gpus || amazon_vpc || cilium_eni, READ_INSTANCE_TYPES),
        (hooked && !control_plane, WARM_POOL_HOOK),
        (api_server && !encrypts_secrets, keys_via_services(b.cluster)),
        (api_server && encrypts_secrets, keys_directly),
        (spec.flag("iam.allowContainerRegistry"), PULL_IMAGES),
        (spec.flag("containerd.useECRCredentialsForMirrors"), PULL_THROUGH_CACHE),
        (amazon_vpc || (cilium_eni && api_server), MANAGE_INTERFACES),
        ((amazon_vpc && !is_broad) || (cilium_eni && api_server), READ_SECURITY_GROUPS),
        (amazon_vpc, AMAZON_VPC_CNI),
        (cilium_eni && api_server, CILIUM_ENI),
        (calico_forwards && !ipv6_only, FORWARD_ON_INTERFACE),
        (*cni == Cni::Kindnet || (*cni == Cni::KubeRouter && !api_server), forward_on_instance),
    ]);
    policy.into_statements()
}

pub fn keys_via_services(cluster: &Cluster) -> Grant {
    if cluster.does(Behaviour::BroadPermissions) { broad_grants::KEYS_VIA_SERVICES } else { KEYS_VIA_SERVICES }
}

/// Reading the outermost of the cluster's stores and, for etcd's hosts, writing its backups.
fn grant_state_store(policy: &mut Policy, cluster: &Cluster, role: GroupRole) {
    let read = if role.runs_api_server() { READ_STORE } else { READ_NODE_CONFIG };
    let stores = ["configBase", "keyStore", "secretStore"].into_iter().filter_map(|field| cluster.spec.text(field));
    let stores = stores.map(|url| format!("{}/", url.trim_end_matches('/'))).sorted();
    let outermost =
        stores.coalesce(|outer, next| if next.starts_with(&outer) { Ok(outer) } else { Err((outer, next)) });
    let etcd = if role == GroupRole::ControlPlane { cluster.spec.items("etcdClusters").collect() } else { Vec::new() };
    let backups = etcd.iter().filter_map(|etcd| etcd.text("backups.backupStore").map(String::from)).unique();

    // kOps's tests have these names for a `memfs://` store.
    let reads = outermost.map(|url| (url, read, "placeholder-read-bucket"));
    let writes = backups.map(|url| (url, WRITE_STORE, "placeholder-write-bucket"));
    let mut buckets = BTreeSet::new();
    for (url, grant, placeholder) in reads.chain(writes) {
        let StorePath { bucket, key } = StorePath::of(&url);
        let bucket = bucket.unwrap_or(placeholder);
        policy.grant_on(grant, &[format!("{bucket}/{key}").trim_end_matches('/')]);
        buckets.insert(bucket.to_owned());
    }
    for bucket in &buckets {
        policy.grant_on(LIST_BUCKET, &[bucket]);
    }
}
