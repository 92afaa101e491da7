//! Talos: a machine config that is a machine's user-data, or that the `talos` provider applies to it.

mod config;
mod firewall;
mod node;

use std::collections::HashMap;

use itertools::Itertools;

use super::hosts::HostIndex;
use super::{MachineBoot, Root};
use crate::check::programs::nodes::NODES;
use crate::check::{Flow, Machine, Obstacle};
use crate::terraform::{Resource, Value};

use config::{Sources, TalosConfig};

pub fn is_config<'a>(user_data: &'a Value, root: &Root<'a>) -> bool {
    Sources::of(user_data, root).is_some()
}

pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    let mut sources = machines.iter().map(|it| Sources::of(it.user_data.clone().ok()??, root)).collect_vec();
    let hosts = HostIndex::new(machines);
    for resource in resources_of(&NODES.talos.appliers, root) {
        let Some(config) = NODES.talos.config_arguments.iter().find_map(|name| resource.get(name)) else { continue };
        let Some(at) = hosts.named_by(resource, &["node", "endpoint"]) else { continue };
        let mut applied = Sources::of(config, root).unwrap_or(Sources { generated: None, documents: vec![config] });
        applied.documents.extend(resource.items_of("config_patches"));
        sources[at] = Some(applied);
    }
    let configs = machines.iter().zip(sources).map(|(machine, it)| Some(TalosConfig::new(machine, it?))).collect_vec();
    let configured = machines.iter().zip(&configs).filter_map(|(machine, config)| Some((machine, config.as_ref()?)));
    let control_planes = configured.filter(|(_, config)| config.is_control_plane());
    let control_planes = control_planes.map(|(machine, config)| (config.cluster(), machine)).into_group_map();
    let mut misplaced = misplaced_bootstraps(&configs, &hosts, root);
    misplaced.extend(strangers(&configs));
    for (at, ((machine, config), boot)) in machines.iter().zip(configs).zip(boots).enumerate() {
        let Some(config) = config else { continue };
        let own = control_planes.get(&config.cluster()).map_or(&[][..], Vec::as_slice);
        let boot = boot.insert(config.into_boot(machine, own));
        if let Some(obstacle) = misplaced.remove(&at) {
            boot.flows.push(Flow::about(&machine.source, "its cluster", obstacle));
        }
    }
}

fn resources_of<'a>(kinds: &[String], root: &Root<'a>) -> Vec<&'a Resource> {
    root.configuration.resources.iter().filter(|it| kinds.iter().any(|kind| kind == it.address.kind())).collect()
}

/// What is wrong with each machine on which etcd is started, by its index. It must be one control plane of a cluster.
fn misplaced_bootstraps(
    configs: &[Option<TalosConfig<'_>>],
    hosts: &HostIndex<'_>,
    root: &Root<'_>,
) -> HashMap<usize, Obstacle> {
    let (mut misplaced, mut first_of_cluster) = (HashMap::new(), HashMap::new());
    for resource in resources_of(&NODES.talos.bootstrappers, root) {
        let Some(at) = hosts.named_by(resource, &["node"]) else { continue };
        let Some(config) = configs[at].as_ref().filter(|config| config.doubts.is_empty()) else { continue };
        let obstacle = if config.machine_type().as_deref() == Some("worker") {
            let reason = format!("{} starts etcd on a worker, which Talos refuses", resource.address);
            Obstacle::bad_config(reason, "give it a control plane's address as its `node`")
        } else if *first_of_cluster.entry(config.cluster()).or_insert(at) != at {
            let reason =
                format!("{} starts etcd on a second control plane, which may split the cluster", resource.address);
            Obstacle::unknown(reason, "bootstrap only one control plane; the others join it")
        } else {
            continue;
        };
        misplaced.insert(at, obstacle.by(resource.address.as_str()).at(resource.span.first_line()));
    }
    misplaced
}

/// The workers whose secrets no control plane at their endpoint shares, by their indices.
fn strangers(configs: &[Option<TalosConfig<'_>>]) -> HashMap<usize, Obstacle> {
    let servers = configs.iter().flatten().filter(|config| config.is_control_plane());
    let trusted = servers.map(|config| (config.cluster(), config.secrets())).into_group_map();
    let mut strangers = HashMap::new();
    for (at, config) in configs.iter().enumerate() {
        let Some(config) = config else { continue };
        let (Some(own), Some(trusted)) = (config.secrets(), trusted.get(&config.cluster())) else { continue };
        if trusted.iter().all(|other| other.is_some_and(|other| other != own)) {
            let reason = format!("its config is made from {own}, and its control plane's from other secrets");
            let help = "give every config of a cluster the same `machine_secrets`";
            let place = config.sources.generated.map(|data| data.span.first_line());
            strangers.insert(at, Obstacle::bad_config(reason, help).by(own.as_str()).at(place));
        }
    }
    strangers
}
