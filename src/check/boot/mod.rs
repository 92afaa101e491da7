//! What each machine needs in order to boot, read from its boot config. Nothing here knows a cloud's network.

mod discovery;
mod ec2;
pub mod eks;
mod hosts;
mod ignition;
mod image_fit;
pub mod k0sctl;
pub mod kops;
pub mod members;
mod provisioners;
pub mod script;
mod talos;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Account, Doubt, Effect, Flow, Id, Known, Machine, Need, NeedKind, Obstacle, Requirement, Role};
use crate::facts::Facts;
use crate::source::{Result, Span};
use crate::terraform::{Configuration, Value};
use crate::tree::Tree;

/// Reads a machine's boot config if it is of this format, and otherwise gives `None`.
type Format = fn(&Machine<'_>, &Root<'_>) -> Result<Option<MachineBoot>>;

/// The first that takes a machine reads it.
const FORMATS: [Format; 2] = [ignition::read, script::read];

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
    stored: script::Stored,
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
    pub effects: Vec<Effect>,
    pub unread: Vec<Unread>,
    /// What is wrong, or in doubt, whatever the network is.
    pub flows: Vec<Flow>,
    /// The scripts that were followed, whose waits are played against the other machines'.
    pub scripts: Vec<script::Boot>,
    pub notes: Vec<String>,
    /// The cluster that it joins, if the cloud runs its control plane.
    pub cluster: Option<super::Id>,
    /// Hosts that were cut from a sensitive value.
    pub secrets: Vec<String>,
}

impl MachineBoot {
    /// Only provisioners can leave it so, since user-data is itself fetched.
    fn is_empty(&self) -> bool {
        !self.founds && self.needs.is_empty() && self.flows.is_empty() && self.unread.is_empty()
    }

    /// Whether it founds or joins a cluster.
    fn takes_part(&self) -> bool {
        self.founds || self.needs.iter().any(|need| need.kind == NeedKind::Join)
    }

    fn extend(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.founds |= other.founds;
        self.scripts.extend(other.scripts);
        self.secrets.extend(other.secrets);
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
}

/// Each machine's boot, in order, and doubts about hosts outside the files. A machine that has no boot config and no
/// provisioner gets `None`.
pub fn read<'a>(
    machines: &[Machine<'a>],
    eks: &eks::Eks<'a>,
    root: &Root<'a>,
) -> Result<(Vec<Option<MachineBoot>>, Vec<Flow>)> {
    let (provisioning, doubts) = provisioners::read(machines, root);
    let mut root = Root { setup: Setup { provisioning, stored: script::Stored::default() }, ..*root };
    if !machines.is_empty() {
        root.setup.stored = script::Stored::by_terraform(root.configuration, |path| root.file(path).ok());
    }
    let read_one = |machine: &Machine<'a>, root: &Root<'a>| -> Result<_> {
        let by_format = || FORMATS.iter().find_map(|format| format(machine, root).transpose());
        Ok(eks.read(machine).map(Ok).or_else(by_format).transpose()?.or_else(|| {
            let flow = Flow::untraced(machine.source.clone(), machine.user_data.clone().err()?);
            Some(MachineBoot { flows: vec![flow], ..MachineBoot::default() })
        }))
    };
    let mut boots = machines.iter().map(|machine| read_one(machine, &root)).collect::<Result<Vec<_>>>()?;

    // A machine that fetches what another one stores is read again, now that it is known what it gets.
    let fetched = |boot: &Option<MachineBoot>| {
        boot.iter().flat_map(|boot| &boot.scripts).flat_map(script::Boot::fetched_keys).collect::<Vec<_>>()
    };
    let (wanted, mut learnt): (HashSet<_>, _) = (boots.iter().flat_map(fetched).collect(), HashSet::new());
    for (machine, boot) in machines.iter().zip(&boots).filter(|_| !wanted.is_empty()) {
        let scripts = boot.iter().flat_map(|boot| &boot.scripts);
        learnt.extend(scripts.flat_map(|script| root.setup.stored.learn(machine, script, &wanted)));
    }
    for (machine, boot) in machines.iter().zip(&mut boots).filter(|_| !learnt.is_empty()) {
        if fetched(boot).iter().any(|key| learnt.contains(key)) {
            *boot = read_one(machine, &root)?;
        }
    }
    CLUSTER_FORMATS.iter().for_each(|format| format(machines, &mut boots, &root));
    for (machine, boot) in machines.iter().zip(&mut boots) {
        let Some(boot) = boot else { continue };
        let skipped = boot.scripts.iter().flat_map(|script| script.skipped(&machine.source));
        let may_join = boot.founds || !boot.unread.is_empty() || boot.needs.iter().any(|it| it.kind == NeedKind::Join);
        let requirement = if may_join { Requirement::Required } else { Requirement::Optional };
        boot.flows.extend(skipped.chain(ec2::refusal(machine, requirement)));
    }
    Ok((boots, doubts))
}

/// What to say of a machine, and the doubts that remain if its join was not seen.
pub fn account(machine: &Machine<'_>, boot: Option<&MachineBoot>) -> (Account, Vec<Flow>) {
    let mut account = Account::new(machine.source.clone());
    let set_up_elsewhere = || membership(machine, boot).map(|because| not_set_up(machine, &because));
    let Some(boot) = boot.filter(|boot| !boot.is_empty()) else {
        let doubt = set_up_elsewhere();
        account.role = match (&doubt, boot) {
            (Some(_), _) => Role::Node,
            (None, Some(_)) => Role::SelfContained,
            (None, None) => Role::Idle,
        };
        account.notes.extend(boot.is_none().then(|| "no boot config".to_owned()));
        return (account, Vec::from_iter(doubt));
    };
    account.role = if boot.founds { Role::Founder } else { Role::Node };
    account.notes.clone_from(&boot.notes);
    account.notes.extend(boot.unread.iter().map(|script| format!("not followed: {}", script.name)).unique());
    let doubts = if boot.takes_part() {
        Vec::new()
    } else if boot.unread.is_empty() && boot.flows.iter().all(|flow| flow.requirement == Requirement::Optional) {
        Vec::from_iter(set_up_elsewhere())
    } else {
        boot.unread.iter().map(|script| may_join_in(machine, script)).collect()
    };
    (account, doubts)
}

/// What makes a machine a cluster's member. A bastion gets the cluster's tags, but never joins.
fn membership(machine: &Machine<'_>, boot: Option<&MachineBoot>) -> Option<String> {
    let mut keys = machine.tags.iter().map(|(key, _)| *key).filter(|_| machine.tag("k8s.io/role/bastion").is_none());
    let tag = keys.find(|key| key.starts_with("kubernetes.io/cluster/") || *key == "KubernetesCluster");
    let kubelet = || boot?.scripts.iter().any(script::Boot::sets_up_kubelet).then(|| "sets up a kubelet".to_owned());
    machine.member_because.clone().or(tag.map(|key| format!("has the cluster tag {key}"))).or_else(kubelet)
}

fn not_set_up(machine: &Machine<'_>, member_because: &str) -> Flow {
    let reason = format!("{} {member_because}, but nothing in the files joins it to a cluster", machine.source.name);
    let help = "if another tool sets it up, state what it must reach with a [[flow]], and accept this unknown";
    let doubt = Obstacle::unknown(reason, help).rooted_in("set up elsewhere").by(machine.id().clone());
    Flow::new(machine.source.clone(), "", "its cluster", doubt.at(machine.place.clone()).into())
}

fn may_join_in(machine: &Machine<'_>, script: &Unread) -> Flow {
    let (problem, help) = match script.is_missing {
        true => (
            "is not in the files",
            "put the script into the user-data, or state what it must reach with a [[flow]] and accept this unknown",
        ),
        false => ("is not followed", "state what the machine must reach with a [[flow]], and accept this unknown"),
    };
    let reason = format!("{} {problem}, and no join was found outside it", script.name);
    let doubt = Obstacle::unknown(reason, help).rooted_in(problem).at(script.place.clone());
    Flow::new(machine.source.clone(), "", "what its scripts dial", doubt.into())
}
