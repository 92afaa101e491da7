//! The machines of a root module that boot with nodeup.

use std::collections::HashSet;

use super::boot_config::BootConfig;
use super::needs::Group;
use super::services::Services;
use super::store::Store;
use super::{API_PORT, CONTROLLER_PORT, karpenter, names};
use crate::check::network::aws::{AwsNetwork, Launch, Reader};
use crate::check::{Flow, FlowSource, Obstacle};
use crate::facts::Facts;
use crate::source::diagnostic::Result;
use crate::userdata::Text;

pub struct Cluster<'a> {
    groups: Vec<Group<'a>>,
    store: Store<'a>,
}

impl<'a> Cluster<'a> {
    /// Takes kOps's launches out of the reader, and adds to its network the machines and names that exist only once
    /// the cluster runs.
    pub fn claim(reader: &mut Reader<'a>, facts: &Facts) -> Result<Self> {
        let store = Store::read(reader)?;
        let mut groups = Vec::new();
        for launch in std::mem::take(&mut reader.launches) {
            let Some(boot) = boot_config(&launch)? else {
                reader.launches.push(launch);
                continue;
            };
            if let Some(machine) = reader.network.machines.get_mut(&launch.machine) {
                machine.name = boot.group.as_str().into();
            }
            groups.push(Group::new(launch.machine, boot, launch.instance_type, &store)?);
        }
        for (machine, user_data) in karpenter::node_classes(reader, &store)? {
            if let Some(boot) = BootConfig::find(user_data)?.filter(|_| !machine.subnets.is_empty()) {
                groups.push(Group::new(machine.id.clone(), boot, None, &store)?);
                reader.network.machines.insert(machine.id.clone(), machine);
            }
        }
        names::publish(&mut reader.network, &groups, &store, facts);
        Ok(Self { groups, store })
    }

    /// The ports of the cluster's own that machines dial while they boot.
    pub fn boot_ports(&self) -> &'static [u16] {
        if self.groups.is_empty() { &[] } else { &[API_PORT, CONTROLLER_PORT] }
    }

    pub fn flows(&self, network: &AwsNetwork, facts: &Facts) -> Vec<Flow> {
        let services = Services::of(&self.groups, network);
        let placed: HashSet<&str> = self.groups.iter().map(|group| group.boot.group.as_str()).collect();
        let others = self.store.groups().filter(|name| !placed.contains(name)).map(|name| unplaced(name, &self.store));
        self.groups.iter().flat_map(|group| group.flows(network, &services, facts)).chain(others).collect()
    }
}

fn boot_config(launch: &Launch<'_>) -> Result<Option<BootConfig>> {
    let Ok(Some(value)) = launch.user_data else { return Ok(None) };
    let text = match value.file() {
        Some(file) => Text::from(&file.source().whole()),
        None => Text::derived(value.script().text(), Some(value.span().clone())),
    };
    BootConfig::find(text)
}

fn unplaced(group: &str, store: &Store<'_>) -> Flow {
    let (reason, help) = if store.has_script(group) {
        (
            "Karpenter starts this group, and no EC2NodeClass in the files puts it in their subnets",
            "check output that has kOps's add-on manifests, which the built-in generator leaves out",
        )
    } else {
        (
            "the group has a nodeup config, but no AWS machine in the files boots with it",
            "check its launch template's user-data",
        )
    };
    Flow::untraced(FlowSource::named(group), Obstacle::unknown(reason, help))
}
