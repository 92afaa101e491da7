//! Nodes of EKS: who gives each its join settings, and what it must reach before it is Ready.
//!
//! `settings` reads the four kinds of user-data, `image` tells which of them a machine's image takes, `needs` lists
//! what a node dials, `cni` says whether it gets a network plugin, and `node_classes` finds Karpenter's nodes.

mod cni;
mod image;
mod needs;
mod node_classes;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use super::script::{Boot, Instance};
use super::{MachineBoot, Root};
use crate::check::{Cause, Clouds, EksClusters, Endpoint, Flow, Host, Id, Machine, Obstacle};
use crate::source::diagnostic::Result;
use crate::terraform::{Resource, Value};
use crate::wording;
use cni::Plugins;
use image::Os;
use settings::{JoinSettings, UserData};

pub struct Eks<'a> {
    clusters: EksClusters<'a>,
    plugins: Plugins<'a>,
    /// The manifest of each machine that a node class starts.
    classes: HashMap<Id, Value>,
    /// A doubt for each node class whose nodes could not be placed.
    pub flows: Vec<Flow>,
}

/// What starts a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Compute {
    NodeGroup,
    /// An autoscaling group or an instance.
    SelfManaged,
    Karpenter,
    Fargate,
    AutoMode,
}

struct Node<'n> {
    machine: &'n Machine<'n>,
    compute: Compute,
    /// `None` for an image that is not known to be one of EKS's.
    os: Option<Os>,
    /// EKS or Karpenter adds the join settings to the user-data.
    is_given_settings: bool,
    user_data: Option<&'n Value>,
}

impl<'a> Eks<'a> {
    /// Adds the machines of the node classes in the files to `machines`.
    pub fn find(machines: &mut Vec<Machine<'a>>, clouds: &mut Clouds<'a>, root: &Root<'a>) -> Result<Self> {
        let clusters = EksClusters::of(root.configuration);
        let plugins = Plugins::of(root.configuration, &clusters);
        let mut eks = Self { clusters, plugins, classes: HashMap::new(), flows: Vec::new() };
        eks.launch_node_classes(machines, clouds, root)?;
        Ok(eks)
    }

    /// `None` if the machine is no node of EKS.
    pub fn read(&self, machine: &Machine<'a>, root: &Root<'a>) -> Option<MachineBoot> {
        let node = self.node(machine, root);
        let user_data =
            node.user_data.filter(|value| node.compute != Compute::SelfManaged || settings::may_join(value));
        if node.compute == Compute::SelfManaged && user_data.is_none() {
            return None;
        }
        let script = user_data.map(|value| Boot::of_value(value, Instance::from(machine)));
        let user_data = user_data.zip(script.as_ref()).map(|(value, script)| UserData::new(value, script));
        let mut found = user_data.iter().flat_map(|user_data| user_data.settings(node.os)).collect::<Vec<_>>();
        let refusal = user_data.as_ref().and_then(|user_data| user_data.refusal(&node));
        if node.compute == Compute::SelfManaged && found.is_empty() && refusal.is_none() {
            return None;
        }
        // User-data may serve two kinds of image, of which each takes its own part.
        found.sort_by_key(|settings| (Some(settings.os) != node.os, !settings.missing.is_empty()));
        let settings = found.first().filter(|settings| node.os.is_none_or(|os| os == settings.os));

        let written = settings.and_then(|settings| settings.endpoint.clone());
        let cluster = self.cluster_of(&node, found.first());
        let endpoint = written.unwrap_or_else(|| endpoint_of(cluster, machine, found.first()));
        let needs = needs::of(&node, endpoint, settings, &self.plugins.calls(cluster));

        let runs_scripts = node.os.or(settings.map(|settings| settings.os)).is_none_or(Os::has_cloud_init)
            && user_data.is_some_and(|user_data| user_data.is_for_cloud_init());
        let mut boot = script.filter(|_| runs_scripts).map(MachineBoot::from).unwrap_or_default();
        boot.unread.retain(|script| !script.name.ends_with(settings::BOOTSTRAP));
        let fault = refusal.or_else(|| node.lacks_settings(settings, found.first(), &boot));
        let obstacles = fault.into_iter().chain(machine.user_data.clone().err().map(|doubt| doubt.obstacle()));
        let obstacles = obstacles.chain(cluster.and_then(|cluster| self.plugins.obstacle(&node, cluster)));
        let flow = |why: Obstacle| Flow::new(machine.source.clone(), "", "the cluster", why.into());
        boot.flows.extend(obstacles.chain(node.refuses_ipv6(settings, cluster)).map(flow));

        let is_new = |need: &_| !needs.iter().any(|own| needs::is_same(own, need));
        let further = std::mem::take(&mut boot.needs).into_iter().filter(is_new).collect::<Vec<_>>();
        boot.needs = [needs, further].concat();
        boot.cluster = cluster.map(|cluster| cluster.address.as_str().into());
        Some(boot)
    }

    fn node<'n>(&'n self, machine: &'n Machine<'a>, root: &Root<'a>) -> Node<'n> {
        let (user_data, os) =
            (machine.user_data.clone().ok().flatten(), machine.image.and_then(|it| Os::of_image(it, root)));
        let node = Node { machine, compute: Compute::SelfManaged, os, is_given_settings: true, user_data };
        match machine.resource.map(|resource| (resource.address.kind(), resource)) {
            Some(("aws_eks_fargate_profile", _)) => Node { compute: Compute::Fargate, ..node },
            Some(("aws_eks_cluster", _)) => Node { compute: Compute::AutoMode, ..node },
            Some(("aws_eks_node_group", group)) => {
                let typed = group.get("ami_type").and_then(|it| Os::of_family(it.as_str()?));
                // EKS refuses an image together with a type, so one that is not known is then not set.
                let may_be_unset = |image: &Value| image.as_unknown().is_some() && typed.is_some();
                let is_given_settings = machine.image.is_none_or(may_be_unset);
                let os = if is_given_settings { typed } else { os };
                Node { compute: Compute::NodeGroup, os, is_given_settings, ..node }
            }
            _ => match self.classes.get(machine.id()) {
                Some(class) => node_classes::node(class, node),
                None => Node { is_given_settings: false, ..node },
            },
        }
    }

    fn cluster_of(&self, node: &Node<'_>, settings: Option<&JoinSettings>) -> Option<&'a Resource> {
        let by_alias = |alias: &str| self.clusters.by_alias.get(alias).copied();
        let Some(resource) = node.machine.resource else { return by_alias(node.machine.cluster?.address.as_str()) };
        let dialled = || by_alias(EksClusters::alias(&settings?.endpoint.as_ref()?.host)?);
        let named = || self.clusters.named(settings?.name.as_ref()?, resource);
        by_alias(resource.address.as_str()).or_else(|| self.clusters.owning(resource)).or_else(dialled).or_else(named)
    }
}

fn endpoint_of(cluster: Option<&Resource>, machine: &Machine<'_>, settings: Option<&JoinSettings>) -> Endpoint {
    let host = match cluster {
        Some(cluster) => Host::Attribute { resource: cluster.address.to_string(), attribute: "endpoint".to_owned() },
        None => {
            let given = machine.resource.and_then(|resource| resource.get("cluster_name")).map(Value::spelled);
            let name =
                given.or_else(|| settings?.name.clone()).unwrap_or_else(|| format!("of {}", machine.source.name));
            let Obstacle { reason, help, .. } = Obstacle::unseen_cluster(&name);
            Host::Unknown { reason, help }
        }
    };
    Endpoint::tcp(host, 443)
}

impl Node<'_> {
    fn bad_config(&self, reason: String, help: impl Into<String>) -> Obstacle {
        let place = self.user_data.map(|value| value.span().first_line()).or(self.machine.place.clone());
        Obstacle::new(Cause::BadBootConfig, reason, help).by(self.machine.id().clone()).at(place)
    }

    /// Why the node is never told where to join. `any` may be settings that its image does not take.
    fn lacks_settings(
        &self,
        own: Option<&JoinSettings>,
        any: Option<&JoinSettings>,
        boot: &MachineBoot,
    ) -> Option<Obstacle> {
        if let Some(doubt) = own.and_then(|settings| settings.not_modelled.clone()) {
            return Some(doubt);
        }
        if self.is_given_settings || own.is_some_and(|settings| settings.missing.is_empty()) {
            return None;
        }
        let obstacle = match (own, any.zip(self.os)) {
            (Some(JoinSettings { os, missing, place, .. }), _) => {
                let missing: Vec<_> = missing.iter().map(|name| format!("`{name}`")).collect();
                let reason = format!("{} lacks {}", os.join_config(), wording::list(&missing, 4));
                let obstacle = self.bad_config(reason, "fill in what is missing from the cluster's attributes");
                Obstacle { place: place.clone().or(obstacle.place.clone()), ..obstacle }
            }
            (None, Some((other, os))) => self.bad_config(
                format!("the image is {os}, which does not join by {}", other.os.join_config()),
                format!("write {} in its place", os.join_config()),
            ),
            (None, None) => self.bad_config(
                "nothing adds join settings for an image of your own choice, and the user-data has none".to_owned(),
                "join the cluster in the user-data, or leave the choice of image to EKS",
            ),
        };
        let is_open = self.user_data.is_some_and(settings::may_hide_settings)
            || self.compute == Compute::NodeGroup && self.machine.image.is_some_and(|it| it.as_unknown().is_some())
            || own.is_some_and(|settings| settings.may_have_more)
            || !boot.unread.is_empty();
        let reason = format!("{}, unless that is in a part that could not be read", obstacle.reason);
        Some(if is_open { Obstacle { cause: Cause::Unknown, reason, ..obstacle } } else { obstacle })
    }

    fn refuses_ipv6(&self, settings: Option<&JoinSettings>, cluster: Option<&Resource>) -> Option<Obstacle> {
        let family = cluster?.items_of("kubernetes_network_config").first()?.get("ip_family")?;
        let is_windows = self.os.or(settings.map(|settings| settings.os)) == Some(Os::Windows);
        (is_windows && family.as_str() == Some("ipv6")).then(|| {
            let reason = "Windows nodes cannot join an IPv6 cluster";
            Obstacle::new(Cause::AddressFamily, reason, "run them in an IPv4 cluster").at(family.span().first_line())
        })
    }
}
