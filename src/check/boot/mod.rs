//! What each machine needs in order to boot, read from its boot config. Nothing here knows a cloud's network.

mod account;
mod aws;
mod bottlerocket;
mod calls;
mod discovery;
mod ec2;
pub mod ecs_tasks;
mod effects;
pub mod eks;
mod gke;
mod hosts;
mod ignition;
mod image_fit;
pub mod inbound;
pub mod k0sctl;
pub mod kops;
pub mod members;
pub mod mistakes;
mod needs;
mod opaque;
mod provisioners;
mod scripted;
mod startup_script;
mod stored;
pub mod strays;
mod talos;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

pub use account::account;

use super::events::{Boot, EventKind, Member, Role};
use super::{Doubt, Endpoint, Flow, Id, Known, Machine, Need, NeedKind, NetworkEffect, Obstacle, Requirement};
use crate::facts::Facts;
use crate::source::{Result, Span};
use crate::terraform::{Configuration, Value};
use crate::tree::Tree;
use crate::userdata::Branch;
use stored::Stored;

/// Reads a machine's boot config if it is of this format, and otherwise gives `None`.
type FormatReader = fn(&Machine<'_>, &Root<'_>) -> Result<Option<MachineBoot>>;

/// The first that takes a machine reads it.
const FORMATS: [FormatReader; 5] = [ecs_tasks::read, gke::read, bottlerocket::read, ignition::read, scripted::read];

/// Reads a format that spans machines, and adds to their boots or replaces them.
type ClusterFormat = for<'a> fn(&[Machine<'a>], &mut [Option<MachineBoot>], &Root<'a>);

/// Each has its turn once every machine has been read on its own.
const CLUSTER_FORMATS: [ClusterFormat; 4] = [talos::read, k0sctl::output::read, discovery::read, image_fit::check];

/// A root module, and all that a boot format may look things up in.
pub struct Root<'a> {
    pub configuration: &'a Configuration,
    pub tree: &'a Tree,
    pub facts: &'a Facts,
    pub setup: Setup,
}

/// What reaches machines other than through their user-data.
#[derive(Default)]
pub struct Setup {
    provisioning: HashMap<Id, provisioners::Provisioning>,
    stored: Stored,
}

impl Root<'_> {
    /// The file whose path is `value`, for an argument that the provider opens by itself.
    pub fn file(&self, value: &Value) -> Known<Value> {
        let doubt = |problem: &str| {
            let obstacle = Obstacle::unknown(problem, "check the folder that holds the file, or correct its path");
            Doubt::from(obstacle.at(value.span().first_line()))
        };
        if let Some(unknown) = value.why_unknown() {
            return Err(Doubt::from(&unknown));
        }
        let path = self.configuration.folder.join(value.as_str().unwrap_or_default());
        let bytes = self.tree.read(&path).map_err(|error| doubt(&error.to_string()))?;
        let bytes = bytes.ok_or_else(|| doubt(&format!("there is no file {path}")))?;
        Ok(Value::of_file(path, bytes, value.span()))
    }
}

/// What one machine does as it boots.
#[derive(Default)]
pub struct MachineBoot {
    pub needs: Vec<Need>,
    /// It starts a cluster that others join.
    pub founds: bool,
    pub effects: Vec<NetworkEffect>,
    pub unread: Vec<Unread>,
    /// What is wrong, or in doubt, whatever the network is.
    pub flows: Vec<Flow>,
    /// The scripts that were followed, whose waits are played against the other machines'.
    pub scripts: Vec<Boot>,
    pub notes: Vec<String>,
    /// The cluster that it joins, if the cloud runs its control plane.
    pub cluster: Option<super::Id>,
    /// Its format joins it, whatever its scripts do.
    pub always_joins: bool,
    /// A doubt for each opaque step that may hold its join.
    pub doubts: Vec<Flow>,
    /// What it must be allowed in AWS, and what kind of machine it is to IAM.
    pub calls: Vec<super::ApiCall>,
    pub signer: super::Signer,
}

impl MachineBoot {
    fn untraced(machine: &Machine<'_>, why: Doubt) -> Self {
        Self { flows: vec![Flow::untraced(machine.source.clone(), why)], ..Self::default() }
    }

    /// A machine with user-data always dials the metadata service.
    fn dials_nothing(&self) -> bool {
        !self.founds && self.needs.is_empty() && self.flows.is_empty() && self.doubts.is_empty()
    }

    /// Whether it founds or joins a cluster.
    fn takes_part(&self) -> bool {
        self.founds || self.needs.iter().any(|need| need.kind == NeedKind::Join)
    }

    fn extend(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.founds |= other.founds;
        self.always_joins |= other.always_joins;
        self.effects.extend(other.effects);
        self.unread.extend(other.unread);
        self.scripts.extend(other.scripts);
        self.calls.extend(other.calls);
    }

    /// What the events of all its scripts are.
    pub fn kinds(&self) -> impl Iterator<Item = &EventKind> {
        self.scripts.iter().flat_map(Boot::kinds)
    }

    /// The hosts that were cut from a sensitive value.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        let bound = self.scripts.iter().flat_map(Boot::members).flat_map(|member| &member.bindings);
        let endpoints = self.needs.iter().flat_map(|need| &need.endpoints).chain(bound.map(|it| &it.address));
        let with_onward = endpoints.flat_map(|endpoint: &Endpoint| endpoint.request.onward.iter().chain([endpoint]));
        with_onward.filter(|endpoint| endpoint.request.is_sensitive).map(|endpoint| endpoint.host.to_string())
    }
}

/// Something that is done to a machine, but is not followed.
#[derive(Clone)]
pub struct Unread {
    /// A script's URL or path, or what a tool does.
    pub name: String,
    /// It would be followed if the files held it.
    pub is_missing: bool,
    pub place: Option<Span>,
    pub branch: Branch,
}

impl Unread {
    fn at(written: &Value, name: String, is_missing: bool) -> Self {
        Self { name, is_missing, place: Some(written.span().first_line()), branch: Branch::default() }
    }
}

/// Each machine's boot, in order, and doubts about hosts outside the files. A machine that has no boot config and no
/// provisioner gets `None`.
pub fn read<'a>(
    machines: &[Machine<'a>],
    eks: &eks::Eks<'a>,
    root: &Root<'a>,
) -> Result<(Vec<Option<MachineBoot>>, Vec<Flow>)> {
    let (provisioning, doubts) = provisioners::read(machines, root);
    let mut root = Root { setup: Setup { provisioning, stored: Stored::default() }, ..*root };
    if !machines.is_empty() {
        root.setup.stored = Stored::by_terraform(root.configuration, |path| root.file(path).ok());
    }
    let read_one = |machine: &Machine<'a>, root: &Root<'a>| -> Result<_> {
        if let Some(node) = eks.read(machine) {
            return Ok(Some(node));
        }
        let boot = FORMATS.iter().find_map(|format| format(machine, root).transpose()).transpose()?;
        Ok(boot.or_else(|| Some(MachineBoot::untraced(machine, machine.user_data.clone().err()?))))
    };
    let mut boots = machines.iter().map(|machine| read_one(machine, &root)).collect::<Result<Vec<_>>>()?;

    // A machine that fetches what another one stores is read again, now that it is known what it gets.
    let scripts = || boots.iter().flatten().flat_map(|boot| &boot.scripts);
    let wanted: HashSet<_> = scripts().flat_map(stored::fetched_keys).collect();
    let learnt: HashSet<_> = scripts().flat_map(|script| root.setup.stored.learn(script, &wanted)).collect();
    for (machine, boot) in machines.iter().zip(&mut boots) {
        let scripts = boot.iter().flat_map(|boot| &boot.scripts);
        if scripts.flat_map(stored::fetched_keys).any(|key| learnt.contains(key)) {
            *boot = read_one(machine, &root)?;
        }
    }
    for format in CLUSTER_FORMATS {
        format(machines, &mut boots, &root);
    }
    for boot in boots.iter_mut().flatten() {
        opaque::apply_facts(boot, &root);
    }
    Ok((boots, doubts))
}

/// Whether any of the machines founds or joins a cluster.
pub fn has_cluster(boots: &[Option<MachineBoot>]) -> bool {
    // A server that founds nothing, as Vault's, may stand alone.
    let is_meant_to_join = |member: &Member| member.role != Some(Role::Server);
    boots
        .iter()
        .flatten()
        .any(|boot| boot.takes_part() || boot.kinds().filter_map(EventKind::member).any(is_meant_to_join))
}

/// Adds what the boot's mistakes and opaque steps cost, which depends on whether the root module has a cluster.
pub fn charge(machine: &Machine<'_>, boot: &mut MachineBoot, has_cluster: bool) {
    charge_scripts(machine, boot, has_cluster);
    let is_needed = !has_cluster || boot.takes_part() || !boot.doubts.is_empty();
    boot.flows.extend(ec2::refusal(machine, Requirement::required_if(is_needed)));
}

fn charge_scripts(machine: &Machine<'_>, boot: &mut MachineBoot, has_cluster: bool) {
    for script in &boot.scripts {
        boot.flows.extend(mistakes::flows(&machine.source, script, has_cluster));
        boot.flows.extend(mistakes::waits_for_cloud_init(&machine.source, script));
    }
    opaque::charge(machine, boot, has_cluster);
}
