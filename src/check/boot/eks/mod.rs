//! Nodes of EKS: who gives each its join settings, and what it must reach before it is Ready.

mod add_ons;
mod bootstrap;
mod calls;
mod cni;
mod image;
mod mime;
mod misgiven;
mod needs;
mod node;
mod node_classes;
mod nodeadm;
mod proxy;
mod script;
mod settings;
#[cfg(test)]
mod tests;
mod user_data;
mod versions;

use std::collections::HashMap;

use itertools::Itertools;

use super::{MachineBoot, Root};
use crate::check::events::{Boot, BootingMachine, EventKind};
use crate::check::{Clouds, EksClusters, Endpoint, Flow, Host, Id, KnownImage, Machine, Obstacle};
use crate::source::Result;
use crate::terraform::{Resource, Value};
use cni::Plugins;
use image::Os;
use needs::NodeNeeds;
use node::{Compute, JoiningNode};
use proxy::NodeProxies;
use settings::JoinSettings;
use user_data::{UserData, may_join};

pub struct Eks<'a> {
    clusters: EksClusters<'a>,
    plugins: Plugins<'a>,
    /// The manifest of each machine that a node class starts.
    classes: HashMap<Id, Value>,
    /// A doubt for each node class whose nodes could not be placed, and each add-on that keeps all nodes from starting.
    pub flows: Vec<Flow>,
}

impl<'a> Eks<'a> {
    /// Adds the machines of the node classes in the files to `machines`.
    pub fn find(machines: &mut Vec<Machine<'a>>, clouds: &mut Clouds<'a>, root: &Root<'a>) -> Result<Self> {
        let clusters = EksClusters::of(root.configuration);
        let plugins = Plugins::of(root.configuration, &clusters);
        let flows = add_ons::deadlocks(root.configuration, &clusters);
        let mut eks = Self { clusters, plugins, classes: HashMap::new(), flows };
        eks.launch_node_classes(machines, clouds, root)?;
        Ok(eks)
    }

    /// `None` if the machine is no node of EKS.
    pub fn read(&self, machine: &Machine<'a>) -> Option<MachineBoot> {
        let node = JoiningNode::of(machine, self.classes.get(machine.id()));
        if !node.is_meant_to_join() && !node.user_data.is_some_and(may_join) {
            return None;
        }
        let script =
            node.user_data.map(|value| Boot::of_value(value, BootingMachine { image: node.image, ..machine.into() }));
        let user_data = node.user_data.zip(script.as_ref()).map(|(value, script)| UserData::new(value, script));
        let mut found = user_data.iter().flat_map(|user_data| user_data.settings(node.os)).collect::<Vec<_>>();
        let refusal = user_data.as_ref().and_then(|user_data| user_data.refusal(&node));
        let joins_otherwise = |script: &Boot| script.kinds().any(EventKind::joins_or_founds);
        if node.compute == Compute::SelfManaged
            && found.is_empty()
            && refusal.is_none()
            && (!node.is_meant_to_join() || script.as_ref().is_some_and(joins_otherwise))
        {
            return None;
        }
        // User-data may serve two kinds of image, of which each takes its own part.
        found.sort_by_key(|settings| (Some(settings.os) != node.os, !settings.missing.is_empty()));
        let settings = found.first().filter(|settings| node.os.is_none_or(|os| os == settings.os));

        let written = settings.and_then(|settings| settings.endpoint.clone());
        let cluster = self.cluster_of(&node, found.first());
        let endpoint = written.unwrap_or_else(|| endpoint_of(cluster, machine, found.first()));
        let mirrors = script.iter().flat_map(|boot| script::files_at(boot, "/etc/containerd/certs.d/"));
        let needs = NodeNeeds {
            node: &node,
            settings,
            plugin: self.plugins.calls(cluster),
            proxies: proxies_of(&node, settings, script.as_ref()),
            has_mirrors: mirrors.count() > 0 || settings.is_some_and(|it| it.has_mirrors),
        };
        let needs = needs.all(endpoint);

        let runs_scripts = node.os.or(settings.map(|settings| settings.os)).is_none_or(Os::has_cloud_init)
            && user_data.is_some_and(|user_data| user_data.is_for_cloud_init());
        let mut boot = match script {
            Some(script) if runs_scripts => MachineBoot::from(script),
            _ => MachineBoot::default(),
        };
        boot.always_joins = true;
        let fault =
            machine.cannot_start.clone().or(refusal).or_else(|| node.lacks_settings(settings, found.first(), &boot));
        let fault = fault.or_else(|| node.lacks_joiner(settings, &boot));
        let fault = fault.or_else(|| node.refuses_settings(settings, cluster));
        let fault = fault.or_else(|| node.misnames_cluster(settings, cluster));
        let obstacles = fault.into_iter().chain(machine.user_data.clone().err().map(|doubt| doubt.obstacle()));
        let obstacles = obstacles.chain(cluster.and_then(|cluster| self.plugins.obstacle(&node, cluster)));
        let flow = |why: Obstacle| Flow::about(&machine.source, "the cluster", why);
        boot.flows.extend(obstacles.chain(node.refuses_ipv6(settings, cluster)).map(flow));

        boot.calls.extend(calls::of(&node, settings, cluster, &needs));
        boot.signer = self.signer(&node, cluster);
        let is_new = |need: &_| !needs.iter().any(|own| needs::is_same(own, need));
        let further = std::mem::take(&mut boot.needs).into_iter().filter(is_new).collect::<Vec<_>>();
        boot.needs = [needs, further].concat();
        boot.cluster = cluster.map(|cluster| cluster.address.as_str().into());
        Some(boot)
    }

    fn cluster_of(&self, node: &JoiningNode<'_>, settings: Option<&JoinSettings>) -> Option<&'a Resource> {
        let by_alias = |alias: &str| self.clusters.by_alias.get(alias).copied();
        let Some(resource) = node.machine.resource else { return by_alias(node.machine.cluster?.address.as_str()) };
        let dialled = || by_alias(EksClusters::alias(&settings?.endpoint.as_ref()?.host)?);
        let named = || self.clusters.named(settings?.name.as_ref()?, resource);
        // A self-managed node whose user-data says nothing is taken to be meant for the only cluster.
        let is_silent = node.compute == Compute::SelfManaged
            && settings.is_none_or(|it| it.name.is_none() && it.endpoint.is_none());
        let only = || if is_silent { self.clusters.all.iter().copied().exactly_one().ok() } else { None };
        let own = by_alias(resource.address.as_str()).or_else(|| self.clusters.owning(resource));
        own.or_else(dialled).or_else(named).or_else(only)
    }
}

/// Whether the image is one of those that join EKS.
pub fn is_for_nodes(image: KnownImage) -> bool {
    Os::of(image).is_some()
}

fn proxies_of(node: &JoiningNode<'_>, settings: Option<&JoinSettings>, script: Option<&Boot>) -> NodeProxies {
    if let Some(settings) = settings {
        return settings.proxies.clone();
    }
    let of_units = script.map(NodeProxies::of_units).unwrap_or_default();
    // nodeadm runs before any script. The call of `bootstrap.sh` that EKS adds runs after them, and is not in view.
    let joiner = if node.os == Some(Os::Al2023) { None } else { of_units.of_pods().cloned() };
    NodeProxies { joiner, ..of_units }
}

fn endpoint_of(cluster: Option<&Resource>, machine: &Machine<'_>, settings: Option<&JoinSettings>) -> Endpoint {
    if let Some(cluster) = cluster {
        return Endpoint::tcp(Host::attribute(cluster.address.as_str(), "endpoint"), 443);
    }
    let given = machine.resource.and_then(|resource| resource.get("cluster_name")).map(Value::spelled);
    let name = given.or_else(|| settings?.name.clone()).unwrap_or_else(|| format!("of {}", machine.source.name));
    let Obstacle { reason, help, .. } = Obstacle::unseen_cluster(&name);
    Endpoint::tcp(Host::Unknown { reason, help }, 443)
}
