//! The aws-auth ConfigMap, whose `mapRoles` admits roles to a cluster.

use super::Belongings;
use crate::check::permissions::iam::{OpenName, Scopes};
use crate::check::permissions::read::Inventory;
use crate::logic::{Truth, Undecided, all, any};
use crate::source::Span;
use crate::terraform::{Address, Dependencies, Resource, Value};

const NAME: &str = "aws-auth";
const NAMESPACE: &str = "kube-system";
const NODES: &str = "system:nodes";

/// This one sets only the keys that it has. The others replace the whole.
const PATCH: &str = "kubernetes_config_map_v1_data";
const CONFIG_MAPS: [&str; 3] = [PATCH, "kubernetes_config_map", "kubernetes_config_map_v1"];
const MANIFESTS: [(&str, &str); 2] = [("kubernetes_manifest", "manifest"), ("kubectl_manifest", "yaml_body")];

/// One resource that writes `mapRoles`.
pub struct AwsAuth<'a> {
    pub resource: &'a Resource,
    pub place: Span,
    mappings: Vec<RoleMapping>,
    /// It may admit more than its mappings say, or be another cluster's, or not be written at all.
    is_open: bool,
    waits_for: Dependencies<'a>,
}

struct RoleMapping {
    role: OpenName,
    is_for_nodes: Truth,
}

impl<'a> AwsAuth<'a> {
    pub fn all(belongings: &Belongings<'_, 'a>) -> Vec<Self> {
        let inventory = belongings.inventory;
        let mut written: Vec<(&Resource, Value)> = Vec::new();
        for resource in CONFIG_MAPS.iter().flat_map(|kind| inventory.all(kind)) {
            written.push((resource, resource.body.clone()));
        }
        for (kind, argument) in MANIFESTS {
            for resource in inventory.all(kind) {
                let objects = resource.get(argument).map(objects_in).unwrap_or_default();
                written.extend(objects.into_iter().map(|object| (*resource, object)));
            }
        }
        written.iter().filter_map(|(resource, object)| Self::read(resource, object, belongings)).collect()
    }

    fn read(resource: &'a Resource, object: &Value, belongings: &Belongings<'_, 'a>) -> Option<Self> {
        let metadata = object.items_of("metadata").first()?;
        let is_received = belongings.receives(resource);
        let namespace = resource.get("override_namespace").or(metadata.get("namespace"));
        let is_elsewhere = namespace.and_then(Value::as_str).is_some_and(|namespace| namespace != NAMESPACE);
        if metadata.get("name")?.as_str() != Some(NAME) || is_elsewhere || is_received == Some(false) {
            return None;
        }
        let data = object.get("data");
        let map_roles = data.and_then(|data| data.get("mapRoles").or(data.as_symbol().map(|_| data)));
        if map_roles.is_none() && resource.address.kind() == PATCH {
            return None;
        }
        let inventory = belongings.inventory;
        let mappings = map_roles.map_or(Some(Vec::new()), |text| mappings_in(text, inventory));
        // An unknown value may be any stretch of the YAML.
        let has_gaps = map_roles.is_some_and(|text| inventory.spell(text).has_free_text());
        Some(Self {
            resource,
            place: map_roles.map_or(&resource.span, Value::span).first_line(),
            is_open: mappings.is_none() || has_gaps || is_received.is_none() || resource.may_exist.is_some(),
            mappings: mappings.unwrap_or_default(),
            waits_for: inventory.configuration.dependencies.of(&resource.address),
        })
    }

    /// `arn` is the role's ARN without its path, as a node presents it.
    pub fn admits(&self, arn: &OpenName) -> Truth {
        let admits = |it: &RoleMapping| all([it.role.covers(arn, Scopes::Match), it.is_for_nodes]);
        any(self.mappings.iter().map(admits).chain(self.is_open.then_some(Err(Undecided))))
    }

    pub fn lists(&self, arn: &OpenName) -> bool {
        self.mappings.iter().any(|mapping| mapping.role.covers(arn, Scopes::Match) == Ok(true))
    }

    pub fn is_written_after(&self, other: &Address) -> bool {
        self.waits_for.on(other).is_some()
    }
}

/// `manifest` is an object, or YAML. What is not plain YAML is not known to be aws-auth.
fn objects_in(manifest: &Value) -> Vec<Value> {
    if !manifest.entries().is_empty() {
        return vec![manifest.clone()];
    }
    if !manifest.script().text().contains(NAME) {
        return Vec::new();
    }
    manifest.documents().unwrap_or_default()
}

/// `None` if it is not a list of objects.
fn mappings_in(map_roles: &Value, inventory: &Inventory<'_>) -> Option<Vec<RoleMapping>> {
    let documents = map_roles.documents().ok()?;
    let mut mappings = Vec::new();
    for item in documents.iter().flat_map(Value::items) {
        // The authenticator's YAML reader takes keys in any case.
        let field = |name| item.entries().iter().find(|entry| entry.name.eq_ignore_ascii_case(name));
        let groups = field("groups").map_or(&[][..], |entry| entry.value.items());
        let is_in =
            |name: &str| any(groups.iter().map(|group| inventory.spell(group).covers(&name.into(), Scopes::Match)));
        let user = field("username").and_then(|entry| entry.value.as_str());
        let acts_as_node = any([Ok(user.is_none_or(may_name_a_node)), is_in("system:masters")]);
        let role = inventory.spell(&field("rolearn")?.value);
        mappings.push(RoleMapping { role, is_for_nodes: all([is_in(NODES), acts_as_node]) });
    }
    Some(mappings)
}

/// A kubelet may act only for the node that its user is named after, by a template or by EC2's name for one instance.
fn may_name_a_node(user: &str) -> bool {
    user.strip_prefix("system:node:")
        .is_some_and(|node| ["{{", "ip-", "i-"].iter().any(|start| node.starts_with(start)))
}
