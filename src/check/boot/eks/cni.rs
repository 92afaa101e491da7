//! A node is Ready only once a network plugin runs on it, and Terraform waits for a managed group to be Ready.

use std::collections::{HashMap, HashSet};

use super::{Compute, JoiningNode};
use crate::check::programs::nodes::{NODES, PodNetworkRow};
use crate::check::{Cause, Doubt, EksClusters, Endpoint, Known, Need, Obstacle};
use crate::terraform::{Address, Configuration, Dependencies, Resource, Value};

const POD_IDENTITY_AGENT: &str = "eks-pod-identity-agent";

#[derive(Default)]
pub struct Plugins<'a> {
    /// Each cluster's `vpc-cni` add-on.
    add_ons: HashMap<&'a Address, CniInstaller<'a>>,
    /// Each cluster's agent of Pod Identity.
    agents: HashMap<&'a Address, CniInstaller<'a>>,
    /// The clusters that give the plugin's service account a role in a resource of its own.
    with_pod_identity: HashSet<&'a Address>,
    /// A release does not say which cluster it is for, so each counts for all.
    releases: Vec<CniInstaller<'a>>,
}

struct CniInstaller<'a> {
    resource: &'a Resource,
    waits_for: Dependencies<'a>,
}

/// What the plugin dials as it starts.
pub struct PluginCalls {
    pub calls_ec2: bool,
    pub calls_sts: bool,
    pub calls_pod_identity: bool,
    /// Where its images are, if another plugin takes its place.
    pub images: Option<Need>,
}

fn network_of(release: &Resource) -> Option<&'static PodNetworkRow> {
    let chart = release.get("chart")?.as_str()?;
    NODES.pod_network.iter().find(|network| chart.ends_with(&network.chart))
}

/// Whether EKS installs its own plugin with the cluster.
fn has_default_plugin(cluster: &Resource) -> Known<bool> {
    let Some(value) = cluster.get("bootstrap_self_managed_addons") else { return Ok(true) };
    value.why_unknown().map_or(Ok(value.as_bool() != Some(false)), |unknown| Err(Doubt::from(&unknown)))
}

impl<'a> Plugins<'a> {
    pub fn of(configuration: &'a Configuration, clusters: &EksClusters<'a>) -> Self {
        let mut plugins = Self::default();
        for resource in configuration.managed() {
            let text = |name| resource.str_of(name).unwrap_or_default();
            let cluster = || clusters.owning(resource).map(|cluster| &cluster.address);
            let installer = || CniInstaller { resource, waits_for: configuration.dependencies.of(&resource.address) };
            match resource.address.kind() {
                "aws_eks_addon" if text("addon_name") == "vpc-cni" => {
                    plugins.add_ons.extend(cluster().map(|it| (it, installer())))
                }
                "aws_eks_addon" if text("addon_name") == POD_IDENTITY_AGENT => {
                    plugins.agents.extend(cluster().map(|it| (it, installer())))
                }
                "aws_eks_pod_identity_association" if text("service_account") == "aws-node" => {
                    plugins.with_pod_identity.extend(cluster());
                }
                "helm_release" if network_of(resource).is_some() => plugins.releases.push(installer()),
                _ => {}
            }
        }
        plugins
    }

    /// Whether a chart installs a plugin, which may take the place of EKS's.
    pub fn has_release(&self) -> bool {
        !self.releases.is_empty()
    }

    pub fn calls(&self, cluster: Option<&Resource>) -> PluginCalls {
        let add_on = cluster.and_then(|cluster| self.add_ons.get(&cluster.address));
        let has =
            |name| add_on.is_some_and(|it| it.resource.items_of(name).iter().any(|value| value.as_str() != Some("")));
        let calls_pod_identity = has("pod_identity_association")
            || cluster.is_some_and(|cluster| self.with_pod_identity.contains(&cluster.address));
        let has_vpc_cni = add_on.is_some() || cluster.is_none_or(|cluster| has_default_plugin(cluster) != Ok(false));
        PluginCalls {
            calls_ec2: has_vpc_cni,
            calls_sts: has("service_account_role_arn"),
            calls_pod_identity,
            images: if has_vpc_cni { None } else { self.images_of_release() },
        }
    }

    fn images_of_release(&self) -> Option<Need> {
        let release = self.releases.first()?.resource;
        let network = network_of(release)?;
        let mut need =
            Need::one(format!("the images of {}", network.chart), Endpoint::https(network.registry.as_ref()?));
        if self.releases.len() > 1 || ["values", "set", "set_list"].iter().any(|it| !release.items_of(it).is_empty()) {
            let reason = format!("the values of {} may leave its images on the internet", release.address);
            let help = "accept this unknown if they name a registry that the nodes reach";
            need.doubt = Some(Obstacle::unknown(reason, help).at(release.span.first_line()));
        }
        Some(need)
    }

    /// Why the node may never get a plugin.
    pub fn obstacle(&self, node: &JoiningNode<'_>, cluster: &Resource) -> Option<Obstacle> {
        if node.has_own_network() || !cluster.address.is_managed() || has_default_plugin(cluster) == Ok(true) {
            return None;
        }
        let installers = || self.add_ons.get(&cluster.address).into_iter().chain(&self.releases);
        // A group that starts with no node is ready at once.
        let is_empty = |group: &Resource| {
            let size = group.items_of("scaling_config").first().and_then(|it| it.get("desired_size"));
            size.and_then(Value::as_i64) == Some(0)
        };
        let group = node.machine.resource.filter(|group| node.compute == Compute::NodeGroup && !is_empty(group));
        if self.calls(Some(cluster)).calls_pod_identity
            && let Some(agent) = self.agents.get(&cluster.address).filter(|it| !it.resource.is_applied())
            && let Some(place) = group.and_then(|group| agent.waits_for.on(&group.address))
        {
            // The plugin takes its credentials from the agent.
            return Some(deadlock(node, agent.resource).at(place.first_line()));
        }
        // One installer that does not wait for the group is enough, and so is one that has an ID and thus exists.
        if installers().any(|it| it.resource.is_applied()) {
            return None;
        }
        let waits = installers().map(|it| Some((it.resource, it.waits_for.on(&group?.address)?)));
        let waits: Vec<_> = waits.collect::<Option<_>>()?;
        if let Err(doubt) = has_default_plugin(cluster) {
            return Some(doubt.obstacle());
        }
        Some(match waits.first() {
            Some((installer, place)) => deadlock(node, installer).at(place.first_line()),
            None => no_plugin(cluster),
        })
    }
}

fn deadlock(node: &JoiningNode<'_>, installer: &Resource) -> Obstacle {
    let what = installer.get("addon_name").or(installer.get("chart")).map(Value::spelled).unwrap_or_default();
    let group = &node.machine.source.name;
    let reason = |groups: &str| {
        format!("{} waits for {groups}, whose nodes are not Ready until it has installed {what}", installer.address)
    };
    let help =
        "take the node groups out of its `depends_on`; with terraform-aws-modules/eks, set `before_compute = true`";
    Obstacle::new(Cause::Deadlock, reason(group), help)
        .rooted_in(installer.address.as_str())
        .plural(reason("{}"), group)
        .headline(format!("the nodes never get a network plugin: {what} is installed only once they are Ready"))
        .by(installer.address.as_str())
}

fn no_plugin(cluster: &Resource) -> Obstacle {
    let reason = "the cluster starts with no network plugin, and nothing in the files installs one";
    let help = "add the `vpc-cni` add-on, or accept this unknown if another tool installs a plugin";
    let place = cluster.body.entry("bootstrap_self_managed_addons").map(|entry| entry.span.first_line());
    Obstacle::unknown(reason, help)
        .rooted_in(format!("no plugin in {}", cluster.address))
        .headline(format!("cannot tell whether the nodes of {} become Ready", cluster.address))
        .by(cluster.address.as_str())
        .at(place)
}
