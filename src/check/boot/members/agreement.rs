//! Settings that a member must share with the rest of its cluster, and names that it must not.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::BootedMachine;
use super::clusters::JoinedCluster;
use crate::check::events::{AgreedSetting, Basis, Member, Role};
use crate::check::{Flow, Obstacle};
use crate::terraform::Configuration;

/// One machine's value of a setting.
struct Stance<'a> {
    node: BootedMachine<'a>,
    member: &'a Member,
    setting: &'a AgreedSetting,
}

impl Stance<'_> {
    fn is_of_server(&self) -> bool {
        self.member.role == Some(Role::Server)
    }
}

/// A flow for each machine that gives a shared setting another value than the founder, or else than the first server.
pub fn disagreements(cluster: &JoinedCluster<'_>) -> Vec<Flow> {
    let mut by_setting: IndexMap<&str, Vec<Stance<'_>>> = IndexMap::new();
    for &node in &cluster.nodes {
        // Where a branch chooses among starts, no value is certain.
        let Ok(member) = node.members_of(cluster.family).exactly_one() else { continue };
        for setting in &member.agreed {
            by_setting.entry(setting.name).or_default().push(Stance { node, member, setting });
        }
    }
    let mut flows = Vec::new();
    for stances in by_setting.values() {
        let Some(leader) = stances.iter().min_by_key(|it| (!it.member.founds, !it.is_of_server())) else { continue };
        let mut accepted = vec![&leader.setting.value];
        let servers = || stances.iter().filter(|it| it.is_of_server());
        accepted.extend(servers().flat_map(|it| &it.setting.alternative).unique());
        if leader.setting.may_federate {
            accepted.extend(servers().map(|it| &it.setting.value).unique());
        }
        let dissenters = stances.iter().filter(|stance| !accepted.contains(&&stance.setting.value));
        flows.extend(dissenters.map(|stance| refusal(stance, leader)));
    }
    flows
}

fn refusal(own: &Stance<'_>, leader: &Stance<'_>) -> Flow {
    let (name, software) = (own.setting.name, &own.member.software.name);
    let (machine, other) = (&own.node.machine.source.name, &leader.node.machine.source.name);
    let reason = format!("its `{name}` is not that of {other}");
    let help = format!("give both the same `{name}`");
    let basis = own.setting.basis.max(leader.setting.basis);
    let obstacle = match basis {
        Basis::Certain => {
            Obstacle::bad_config(reason, help).headline(format!("{software} refuses the join of {machine}"))
        }
        Basis::Likely => Obstacle::unknown(format!("{reason}, unless an image or an unread step sets it"), help)
            .headline(format!("cannot tell whether {software} admits {machine}")),
        Basis::UnlessInImage => Obstacle::bad_config(format!("{other} is given no `{name}`"), help).headline(format!(
            "{software} refuses the join of {machine}, unless the image of {other} has its `{name}`"
        )),
    };
    let flow = own.node.complaint(own.member, "its cluster", obstacle.at(own.member.place.clone()));
    // An image that is given by its ID is taken to have what its boot relies on.
    flow.optional_if(basis == Basis::UnlessInImage)
}

/// A flow for each machine that gives its node the name of an earlier one.
pub fn namesakes(cluster: &JoinedCluster<'_>) -> Vec<Flow> {
    let mut owners = HashMap::new();
    let mut flows = Vec::new();
    for node in &cluster.nodes {
        let Ok(member) = node.members_of(cluster.family).exactly_one() else { continue };
        let Some(given) = &member.node_name else { continue };
        let owner = *owners.entry(&given.name).or_insert(node.machine);
        let other = if owner.id() != node.machine.id() {
            &owner.source.name
        } else if node.machine.max_count > 1 && !node.machine.starts_alone {
            "every other instance of its group"
        } else {
            continue;
        };
        let reason = format!("it gives its node the same name as {other}");
        let obstacle = Obstacle::bad_config(reason, "give each node a name of its own, or leave it out");
        let headline = format!("{} refuses a second node of one name", member.software.name);
        flows.push(node.complaint(member, "its cluster", obstacle.at(given.place.clone()).headline(headline)));
    }
    flows
}

/// A doubt for each member that registers under a name which none of the root module's own clusters has.
pub fn misnamed_clusters(nodes: &[BootedMachine<'_>], configuration: &Configuration) -> Vec<Flow> {
    let mut flows = Vec::new();
    for node in nodes {
        for member in node.members() {
            let (Some(given), Some(row)) = (&member.cluster_name, &member.software.cluster) else { continue };
            let Some(names) = names_of(&row.resource, configuration) else { continue };
            // An ARN ends in the name.
            if names.is_empty() || given.name.rsplit('/').next().is_some_and(|name| names.contains(&name)) {
                continue;
            }
            let reason = format!("this `{}` is the name of no {} in the files", row.setting, row.resource);
            let help = "take it from the resource's `name`, or accept this unknown if the cluster is made elsewhere";
            let doubt = Obstacle::unknown(reason, help).at(given.place.clone());
            let headline = format!("cannot tell whether the cluster that {} names exists", node.machine.source.name);
            flows.push(node.complaint(member, "its cluster", doubt.headline(headline)));
        }
    }
    flows
}

/// The names of all that the root module makes of one type, unless one of them is not known.
fn names_of<'c>(kind: &str, configuration: &'c Configuration) -> Option<Vec<&'c str>> {
    let made = configuration.managed().filter(|resource| resource.address.kind() == kind);
    made.map(|resource| resource.get("name")?.as_str()).collect()
}
