//! A resource's tags, from every place that can give it one.

use itertools::Itertools;

use super::Reader;
use super::eks::cluster_group;
use super::values::doubt_about;
use crate::check::{Doubt, Known};
use crate::terraform::{Resource, Value};

pub struct KnownTags<'t> {
    /// Of two with one key, the first counts.
    pub known: Vec<(&'t str, &'t Value)>,
    /// Set if there may be more.
    pub more: Option<Doubt>,
}

impl<'t> KnownTags<'t> {
    pub fn get(&self, key: &str) -> Known<Option<&'t Value>> {
        match self.known.iter().find(|(own, _)| *own == key) {
            Some((_, value)) => Ok(Some(value)),
            None => self.more.clone().map_or(Ok(None), Err),
        }
    }
}

impl Reader<'_> {
    /// Those of `aws_ec2_tag`, and those that EKS gives its cluster group.
    pub(super) fn index_added_tags(&mut self) {
        let declared = self.inventory.all(&["aws_ec2_tag"]).into_iter().filter_map(|tag| {
            let id = self.identity(tag.get("resource_id")?).ok()?;
            Some((id, (tag.get("key")?.spelled(), tag.get("value")?.clone())))
        });
        let of_clusters = self.eks.all.iter().filter_map(|cluster| {
            let name = cluster.get("name")?;
            let owned = (format!("kubernetes.io/cluster/{}", name.spelled()), Value::string("owned", name.span()));
            // It ends in a number that only a pattern can match.
            let own_name = Value::string(&format!("eks-cluster-sg-{}-${{id}}", name.spelled()), name.span());
            let tags = [("aws:eks:cluster-name".to_owned(), name.clone()), owned, ("Name".to_owned(), own_name)];
            Some(tags.map(|tag| (cluster_group(cluster), tag)))
        });
        self.added_tags = declared.chain(of_clusters.flatten()).into_group_map();
    }

    /// For an autoscaling group, the tags of its instances.
    pub(super) fn tags(&self, id: &str) -> KnownTags<'_> {
        let added = self.added_tags.get(id).into_iter().flatten().map(|(key, value)| (key.as_str(), value));
        let Some(resource) = self.inventory.made(id) else { return KnownTags { known: added.collect(), more: None } };
        let open =
            resource.get("tags").into_iter().chain(default_tags(resource)).find(|tags| tags.as_symbol().is_some());
        KnownTags {
            known: added.chain(instance_tags(resource, self.template_body(resource))).collect(),
            more: open.map(|tags| doubt_about(tags, "a map of tags")),
        }
    }
}

/// The provider gives an autoscaling group's instances none.
fn default_tags(resource: &Resource) -> Option<&Value> {
    if resource.address.kind() == "aws_autoscaling_group" {
        return None;
    }
    resource.provider.as_ref()?.body.items_of("default_tags").first()?.get("tags")
}

/// A resource's own tags come first, since they win over its template's and its provider's.
pub fn instance_tags<'a>(resource: &'a Resource, template: Option<&'a Value>) -> Vec<(&'a str, &'a Value)> {
    let is_propagated = |tag: &&Value| tag.get("propagate_at_launch").and_then(Value::as_bool) != Some(false);
    // An old autoscaling group has a list of such blocks under `tags`.
    let blocks = resource.items_of("tag").iter().chain(resource.items_of("tags")).filter(is_propagated);
    let of_group = blocks.filter_map(|tag| Some((tag.get("key")?.as_str()?, tag.get("value")?)));
    let specifications = template.into_iter().flat_map(|template| template.items_of("tag_specifications"));
    let for_instances = specifications.filter(|it| it.str_of("resource_type") == Some("instance"));
    let maps = [&resource.body].into_iter().chain(for_instances).filter_map(|block| block.get("tags"));
    of_group
        .chain(maps.chain(default_tags(resource)).flat_map(Value::entries).map(|tag| (tag.name.as_str(), &tag.value)))
        .collect()
}
