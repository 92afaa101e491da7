//! Boot order: what each step waits for and provides, and whether the hosts, booting side by side, can all finish.
//!
//! `plan` turns each host's events into actions, `schedule` plays the plans against one another, and `verdicts` turns
//! the outcome into flows.

mod cluster;
mod plan;
mod schedule;
#[cfg(test)]
mod tests;
mod verdicts;

use std::collections::HashSet;

use itertools::Itertools;

use super::boot::mistakes;
use super::events::{Boot, EventKind, HostChange, OpaqueForm};
use super::programs::clusters::NODE_COMMANDS;
use super::{Account, Flow, FlowSource, Host, MachineRole, Obstacle, Traced};
use crate::source::{Diagnostic, Result, Source};
use crate::userdata::code_lines;
use cluster::{BootingCluster, World};

/// File names that say nothing of the host, which is then named by its folder.
const GENERIC_NAMES: [&str; 5] = ["user-data", "user_data", "userdata", "cloud-init", "cloud-config"];

/// Takes each of `files` for the user-data of one host, and adds what it traces.
pub fn check(files: &[Source], traced: &mut Traced) -> Result<Vec<Account>> {
    let boots = files.iter().map(|file| Boot::of_file(file, host_name(file.path()))).collect_vec();
    let hosts = boots.iter().map(|boot| (FlowSource::named(&boot.own_names().concat()), boot)).collect_vec();
    let (first, mut accounts) = (traced.flows.len(), Vec::new());
    let mut cluster = BootingCluster::new(&hosts, World::Closed);
    for (host, file) in files.iter().enumerate() {
        cluster.add_name(host_name(file.path()), host);
    }
    traced.flows.extend(verdicts::flows(&cluster));
    let waiting: HashSet<_> = traced.flows[first..].iter().map(|flow| flow.source.id.clone()).collect();
    for (file, (source, boot)) in files.iter().zip(&hosts) {
        // Any script may lie beside manifests, so one that cannot be read matters only if it could be a node's.
        let mut signs = ["k8s", "kubeadm"].into_iter().chain(NODE_COMMANDS);
        if !file.text().starts_with("#!") || signs.any(|sign| code_lines(file.text()).any(|line| line.contains(sign))) {
            traced.flows.extend(unread(source, boot).chain(mistakes::flows(source, boot, true)));
        } else if !waiting.contains(&source.id) {
            continue;
        }
        // A plain script may be run by something other than cloud-init.
        if !file.text().starts_with("#!") {
            traced.flows.extend(mistakes::waits_for_cloud_init(source, boot));
        }
        let notes = vec!["only its boot order is checked, as its network is not in the files".to_owned()];
        accounts.push(Account { role: role(boot), notes, ..Account::new(source.clone()) });
    }
    traced.notices.extend(mixed_channels(&boots));
    Ok(accounts)
}

/// Traces the waits of machines whose images and surroundings may provide more than their scripts show.
pub fn trace(hosts: &[(FlowSource, &Boot)]) -> Vec<Flow> {
    verdicts::flows(&BootingCluster::new(hosts, World::Open))
}

fn host_name(path: &str) -> &str {
    let mut names = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    let own = names.next().unwrap_or_default();
    names.next().filter(|folder| GENERIC_NAMES.contains(&own) && !folder.is_empty()).unwrap_or(own)
}

/// Its part in a cluster, though its joins are not traced.
fn role(boot: &Boot) -> MachineRole {
    if boot.founds_cluster() {
        MachineRole::Founder
    } else if boot.members().next().is_some() {
        MachineRole::Joiner
    } else {
        MachineRole::Node
    }
}

fn unread(source: &FlowSource, boot: &Boot) -> impl Iterator<Item = Flow> {
    boot.events.iter().filter_map(|event| {
        let OpaqueForm::Unreadable(Host::Unknown { reason, .. }) = &event.kind.opaque()?.form else { return None };
        let doubt = Obstacle::unknown(reason, "correct the user-data, or simplify this part of it");
        let doubt = doubt.at(event.place.clone()).headline(format!("cannot tell what {} waits for", source.name));
        Some(Flow::about(source, "the rest of its user-data", doubt))
    })
}

/// Canonical Kubernetes refuses a control-plane node whose version differs from the cluster's.
fn mixed_channels(boots: &[Boot]) -> Option<Diagnostic> {
    let channels = boots.iter().flat_map(Boot::kinds).filter_map(|kind| match kind {
        EventKind::Sets(HostChange::SnapChannel(channel)) => Some(channel),
        _ => None,
    });
    let (first, second) =
        channels.unique_by(|channel| channel.split(['-', '/']).next().map(str::to_owned)).next_tuple()?;
    let warning = Diagnostic::warning("the hosts install different versions of the k8s snap");
    let help = "use one channel: a control-plane join is refused on any other version";
    Some(warning.at(&second.place()?).at(&first.place()?).help(help))
}
