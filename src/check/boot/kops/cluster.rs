//! The machines of a root module that boot with nodeup.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::boot_config::{BootConfig, NodeupRole};
use super::needs::KopsGroup;
use super::services::Services;
use super::store::StateStore;
use super::{API_PORT, CONTROLLER_PORT, GROUP_TAG, existing, extra, karpenter, names};
use crate::check::boot::members::peers;
use crate::check::boot::{MachineBoot, Root};
use crate::check::{self, Account, Clouds, Flow, FlowSource, Id, Machine, Obstacle};
use crate::facts::Facts;
use crate::source::Result;
use crate::terraform::Value;
use crate::userdata::Text;

/// For the clusters `main` and `events`: etcd's own port, and etcd-manager's.
const ETCD_PEER_PORTS: [u16; 4] = [2380, 2381, 3996, 3997];

/// kOps's machines are read together, since what one dials depends on what the others publish and serve.
pub struct KopsCluster<'a> {
    groups: Vec<KopsGroup<'a>>,
    store: StateStore<'a>,
    /// The groups whose machines do not boot with nodeup, and so are judged as any other machine is.
    others: HashSet<&'a str>,
    /// What each group's `additionalUserData` does.
    extras: HashMap<Id, MachineBoot>,
}

impl<'a> KopsCluster<'a> {
    /// Takes kOps's machines out of `machines`, and tells the clouds of the machines and names that exist only once
    /// the cluster runs.
    pub fn claim(machines: &mut Vec<Machine<'a>>, clouds: &mut Clouds<'a>, root: &Root<'a>) -> Result<Self> {
        let store = StateStore::read(root)?;
        let listed = std::mem::take(machines).into_iter().chain(karpenter::templates(clouds, root.configuration));
        let mut candidates: Vec<_> = listed.map(|machine| (user_data(&machine), machine)).collect();
        let classes = karpenter::node_classes(clouds, &store)?;
        candidates.extend(classes.into_iter().map(|(machine, user_data)| (Some(user_data), machine)));
        let (mut groups, mut others) = (Vec::new(), HashSet::new());
        let mut extras = HashMap::new();
        for (user_data, mut machine) in candidates {
            let Some(boot) = user_data.clone().map(BootConfig::find).transpose()?.flatten() else {
                let group = machine.tag(GROUP_TAG).and_then(Value::as_str);
                if let Some(group) = group.filter(|group| store.groups().contains(group)) {
                    clouds.rename(&mut machine, group);
                    others.insert(group);
                    if matches!(machine.user_data, Ok(None)) {
                        machine.user_data = Err(unplaced(group, &store).at(machine.place.clone()).into());
                    }
                }
                machines.push(machine);
                continue;
            };
            // A node class has a name of its own already.
            if machine.resource.is_some() {
                clouds.rename(&mut machine, &boot.group);
            }
            if let Some(extra) = user_data.and_then(|text| extra::read(&machine, &text, root)) {
                extras.insert(machine.id().clone(), extra);
            }
            groups.push(KopsGroup::new(machine, boot, &store)?);
        }
        names::publish(clouds, &groups, &store, root.facts);
        if let Some(said) = existing::as_described(&store, root.facts) {
            clouds.suggest_facts(&said);
        }
        Ok(Self { groups, store, others, extras })
    }

    /// The ports of the cluster's own that machines dial while they boot.
    pub fn boot_ports(&self) -> &'static [u16] {
        if self.groups.is_empty() { &[] } else { &[API_PORT, CONTROLLER_PORT] }
    }

    pub fn flows(&self, clouds: &Clouds<'_>, facts: &Facts) -> Vec<Flow> {
        let services = Services::of(&self.groups, &self.store);
        let others = self.unplaced().map(|name| Flow::untraced(FlowSource::named(name), unplaced(name, &self.store)));
        let own = self.groups.iter().flat_map(|group| group.flows(clouds, &services, facts));
        own.chain(self.extra_flows(clouds)).chain(self.etcd(clouds)).chain(others).collect()
    }

    fn extra_flows(&self, clouds: &Clouds<'_>) -> Vec<Flow> {
        let mut flows = Vec::new();
        for id in self.groups.iter().map(|group| group.machine.id()) {
            let Some(extra) = self.extras.get(id) else { continue };
            flows.extend(clouds.trace_needs(id, &extra.needs));
            flows.extend(extra.flows.iter().chain(&extra.doubts).cloned());
        }
        flows
    }

    /// The etcd members of each cluster's control plane find one another through etcd-manager, and then replicate.
    fn etcd(&self, clouds: &Clouds<'_>) -> Vec<Flow> {
        let control_planes = self.groups.iter().filter(|group| group.boot.role == NodeupRole::ControlPlane);
        let clusters = control_planes.map(|group| (&group.cluster, &group.machine)).into_group_map();
        let clusters = clusters.into_iter().sorted_by_key(|(name, _)| *name);
        clusters.flat_map(|(_, machines)| peers::flows(&machines, &ETCD_PEER_PORTS, clouds)).collect()
    }

    /// Each group, with what it must be allowed.
    pub fn calls(&self) -> Vec<(&Machine<'a>, Vec<check::ApiCall>)> {
        self.groups.iter().map(|group| (&group.machine, super::calls::of(group, &self.store))).collect()
    }

    /// What a group's `additionalUserData` must be allowed. kOps does not write the policies for that.
    pub fn extra_calls(&self, group: &Id) -> &[check::ApiCall] {
        self.extras.get(group).map_or(&[], |extra| &extra.calls)
    }

    pub fn accounts(&self) -> impl Iterator<Item = Account> {
        let placed = self.groups.iter().map(|group| {
            let (role, note) = match group.boot.role {
                NodeupRole::ControlPlane => (check::MachineRole::Founder, None),
                NodeupRole::Bastion => (check::MachineRole::Idle, Some("a bastion runs no nodeup".to_owned())),
                NodeupRole::ApiServer | NodeupRole::Node => (check::MachineRole::Node, None),
            };
            let mut account =
                Account { role, notes: Vec::from_iter(note), ..Account::new(group.machine.source.clone()) };
            if let Some(extra) = self.extras.get(group.machine.id()) {
                extra.add_to(&mut account);
            }
            account
        });
        placed.chain(self.unplaced().map(|name| Account::new(FlowSource::named(name))))
    }

    /// The groups that have a nodeup config, but no machine.
    fn unplaced(&self) -> impl Iterator<Item = &'a str> {
        let placed: HashSet<&str> = self.groups.iter().map(|group| group.boot.group.as_str()).collect();
        self.store.groups().filter(move |name| !placed.contains(name) && !self.others.contains(name))
    }
}

fn user_data(machine: &Machine<'_>) -> Option<Text> {
    // With `gceUseStartupScript`, kOps gives its script to Google's guest agent.
    let value = machine.user_data.clone().ok()?.or(machine.metadata_at("startup-script"))?;
    Some(match value.file() {
        Some(file) => Text::from(&file.source().whole()),
        None => Text::derived(value.script().text(), Some(value.span().clone())),
    })
}

fn unplaced(group: &str, store: &StateStore<'_>) -> Obstacle {
    if store.has_script(group) {
        let reason = "Karpenter starts this group, and no EC2NodeClass in the files puts it in their subnets";
        let help = "check output that has kOps's add-on manifests, which the built-in generator leaves out";
        return Obstacle::unknown(reason, help);
    }
    Obstacle::unknown("the group has a nodeup config, but no machine in the files boots with it", "check its user-data")
}
