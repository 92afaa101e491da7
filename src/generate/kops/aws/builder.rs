//! What every part of the cluster shares: the module being written, the problems found, and tags.

use super::hcl::{BlockName, HclBody, HclModule, Tags};
use super::{names, termination};
use crate::facts::cloud::RegionFacts;
use crate::generate::Generated;
use crate::generate::kops::model::{Cluster, Group, GroupRole};
use crate::source::{Diagnostic, Error, Level, Result};

const NODE_TEMPLATE: &str = "k8s.io/cluster-autoscaler/node-template";

pub struct ModuleBuilder<'a> {
    pub cluster: &'a Cluster,
    pub cloud: &'a RegionFacts<'a>,
    pub module: HclModule,
    problems: Vec<Diagnostic>,
    /// The tags of everything that the cluster owns.
    common_tags: Tags,
}

impl<'a> ModuleBuilder<'a> {
    pub fn new(cluster: &'a Cluster, cloud: &'a RegionFacts<'a>) -> Self {
        let mut module = HclModule::default();
        module.output("cluster_name", &cluster.name);
        module.output("region", &cluster.region);
        let mut provider = Tags::from([("region".into(), cluster.region.clone())]);
        provider.extend(cluster.spec.text_map("target.terraform.providerExtraConfig"));
        module.provider(&provider);

        let mut common_tags = Tags::from([
            ("KubernetesCluster".into(), cluster.name.clone()),
            (names::ownership_tag(cluster), "owned".into()),
        ]);
        common_tags.extend(cluster.spec.text_map("cloudLabels"));
        Self { cluster, cloud, module, problems: Vec::new(), common_tags }
    }

    pub fn add(&mut self, kind: &'static str, name: &str, body: HclBody) -> BlockName {
        self.module.add(kind, name, body)
    }

    pub fn report(&mut self, problem: Diagnostic) {
        self.problems.push(problem);
    }

    /// `name` under the cluster's domain.
    pub fn qualify(&self, name: &str) -> String {
        [name, &self.cluster.name].join(".")
    }

    /// The tags of an owned resource. A `Name` among the cloud labels wins.
    pub fn tags(&self, name: &str) -> Tags {
        let mut tags = self.common_tags.clone();
        tags.entry("Name".into()).or_insert_with(|| name.into());
        tags
    }

    /// The tags of an owned resource that kOps finds by its `Name`, which no label may change.
    pub fn identifying_tags(&self, name: &str) -> Tags {
        let mut tags = self.common_tags.clone();
        tags.insert("Name".into(), name.into());
        tags
    }

    /// The tags of a group's machines, from which the cluster autoscaler learns their labels and taints.
    pub fn group_tags(&self, group: &Group) -> Tags {
        let mut tags = self.tags(&names::scaling_group(self.cluster, group));
        tags.extend(group.spec.text_map("cloudLabels"));
        if let Some(tag) = termination::managed_tag(self.cluster) {
            tags.entry(tag.into()).or_default();
        }
        tags.extend(
            group.node_labels.iter().map(|(key, value)| (format!("{NODE_TEMPLATE}/label/{key}"), value.clone())),
        );
        tags.extend(group.spec.texts("taints").into_iter().filter_map(taint_tag));
        tags.extend(role_tags(group.role));
        tags.insert("kops.k8s.io/instancegroup".into(), group.name.clone());
        tags
    }

    pub fn finish(mut self) -> Result<Generated> {
        let failed = self.problems.iter().any(|problem| problem.level == Level::Error);
        match self.module.finish() {
            Ok(tree) if !failed => return Ok(Generated { tree, notices: self.problems, ..Generated::default() }),
            Err(name) if !failed => self.problems.push(
                Diagnostic::error(format!("two parts of this cluster would both be called `{name}`"))
                    .at(&self.cluster.spec.span(""))
                    .help("rename one: Terraform's names do not tell `.` from `-`"),
            ),
            _ => {}
        }
        Err(Error(self.problems))
    }
}

pub fn role_tags(role: GroupRole) -> impl Iterator<Item = (String, String)> {
    let newer_name = (role == GroupRole::ControlPlane).then_some("control-plane");
    newer_name.into_iter().chain([names::role_key(role)]).map(|name| (format!("k8s.io/role/{name}"), "1".into()))
}

/// `key=value:Effect` or `key:Effect` as a tag. A taint with no effect has none.
fn taint_tag(taint: &str) -> Option<(String, String)> {
    let (pair, effect) = taint.split_once(':').filter(|(_, effect)| !effect.is_empty())?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Some((format!("{NODE_TEMPLATE}/taint/{key}"), format!("{value}:{effect}")))
}
