//! Which EKS cluster a name stands for. Both a node's boot config and its network ask.

use std::collections::HashMap;

use super::url::Authority;
use super::{Host, Id, Obstacle};
use crate::terraform::{Configuration, Resource, Value};

#[derive(Default)]
pub struct EksClusters<'a> {
    /// Those whose settings are known: made here, or looked up and answered by a plan or by facts.
    pub all: Vec<&'a Resource>,
    /// By name, as [`Value::spelled`] gives it. Two regions may each have a cluster of one name.
    by_name: HashMap<String, Vec<&'a Resource>>,
    /// By its own address, by that of a data source that finds it, and by its endpoint's host name.
    pub by_alias: HashMap<Id, &'a Resource>,
}

impl<'a> EksClusters<'a> {
    pub fn of(configuration: &'a Configuration) -> Self {
        let mut clusters = Self::default();
        let resources = configuration.resources.iter().filter(|it| it.address.kind() == "aws_eks_cluster");
        let (made, looked_up): (Vec<_>, Vec<_>) = resources.partition(|it| it.address.is_managed());
        for resource in made.into_iter().chain(looked_up) {
            let name = resource.get("name").map(Value::spelled);
            let is_lookup = !resource.address.is_managed();
            let looked_up = match &name {
                Some(name) if is_lookup => clusters.named(name, resource),
                _ => None,
            };
            let cluster = match looked_up {
                Some(cluster) => cluster,
                None if is_lookup && resource.get("vpc_config").is_none() => continue,
                None => {
                    clusters.all.push(resource);
                    resource
                }
            };
            let references = ["id", "name"].map(|attribute| format!("${{{}.{attribute}}}", resource.address));
            for name in name.into_iter().chain(references) {
                clusters.by_name.entry(name).or_default().push(cluster);
            }
            let url = resource.str_of("endpoint");
            let host = url.map(|url| Host::parse(Authority::parse(url).host).to_string());
            let aliases = host.as_deref().into_iter().chain([resource.address.as_str()]);
            clusters.by_alias.extend(aliases.map(|alias| (alias.into(), cluster)));
        }
        clusters
    }

    /// Of several with the name, the one whose module is nearest to that of `asker`.
    pub fn named(&self, name: &str, asker: &Resource) -> Option<&'a Resource> {
        let nearness = |cluster: &&Resource| {
            let parts = cluster.address.as_str().split('.').zip(asker.address.as_str().split('.'));
            parts.take_while(|(own, theirs)| own == theirs).count()
        };
        self.by_name.get(name)?.iter().copied().max_by_key(nearness)
    }

    /// The cluster in a resource's `cluster_name`.
    pub fn owning(&self, resource: &Resource) -> Option<&'a Resource> {
        self.named(&resource.get("cluster_name")?.spelled(), resource)
    }

    /// The key in [`EksClusters::by_alias`] of the cluster whose endpoint `host` may be.
    pub fn alias(host: &Host) -> Option<&str> {
        match host {
            Host::Attribute { resource, attribute } if attribute == "endpoint" => Some(resource),
            Host::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Obstacle {
    /// `which` completes "the EKS cluster".
    pub fn unseen_cluster(which: &str) -> Self {
        let reason = format!("the EKS cluster {which} is not in the files, so who may reach its endpoint is not known");
        let help = "check with `--state` of the root module that makes the cluster, or with `--plan` if a data source finds it";
        Self::unknown(reason, help).rooted_in("unseen EKS cluster")
    }
}
