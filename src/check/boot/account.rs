//! What to say of a machine, and what each of its steps has to show for itself.

use super::{MachineBoot, opaque};
use crate::check::events::{Boot, EventKind, OpaqueForm};
use crate::check::programs::clusters::KUBERNETES;
use crate::check::programs::software::{self, Software};
use crate::check::{Account, Debt, Flow, Machine, MachineRole, Obstacle, Proof, Requirement, Signer};

/// The machine's account, and the doubts that remain if its join was not seen.
pub fn account(machine: &Machine<'_>, boot: Option<&MachineBoot>, has_cluster: bool) -> (Account, Vec<Flow>) {
    let mut account = Account::new(machine.source.clone());
    account.notes.extend(machine.notes.iter().cloned());
    let because = membership(machine, boot, has_cluster);
    let not_set_up = because.map(|because| not_set_up(machine, &because));
    let Some(boot) = boot else {
        account.role = if not_set_up.is_some() { MachineRole::Node } else { MachineRole::Idle };
        account.lacks_boot_config = true;
        account.notes.push("no boot config".to_owned());
        return (account, Vec::from_iter(not_set_up));
    };
    if boot.founds {
        account.role = MachineRole::Founder;
    } else if matches!(boot.signer, Signer::Task { .. }) {
        account.role = MachineRole::Task;
    } else if boot.dials_nothing() && not_set_up.is_none() {
        account.role = MachineRole::SelfContained;
    } else if !has_cluster && !boot.always_joins && not_set_up.is_none() && boot.doubts.is_empty() {
        account.role = MachineRole::Host;
    }
    boot.add_to(&mut account);

    let mut doubts = boot.doubts.clone();
    let has_finding = !doubts.is_empty() || boot.flows.iter().any(|flow| flow.requirement != Requirement::Optional);
    let is_refused = boot.kinds().filter_map(EventKind::member).any(|member| !member.refusals.is_empty());
    if !boot.takes_part() && !has_finding && !is_refused {
        doubts.extend(not_set_up);
    }
    (account, doubts)
}

impl MachineBoot {
    pub fn add_to(&self, account: &mut Account) {
        account.notes.extend(self.notes.iter().cloned());
        account.debts.extend(self.scripts.iter().flat_map(debts));
    }
}

/// What the result must hold for each step of `boot` that does more than change the machine itself.
fn debts(boot: &Boot) -> Vec<Debt> {
    let mut debts = Vec::new();
    let mut has_event = vec![false; boot.step_count()];
    for event in &boot.events {
        if let Some(step) = event.step {
            has_event[step] = true;
        }
        let proofs = proofs(boot, &event.kind).into_iter();
        debts.extend(proofs.map(|proof| Debt { place: event.place.clone(), proof }));
    }
    let unread = (0..boot.step_count()).filter(|step| !has_event[*step]);
    debts.extend(unread.map(|step| Debt { place: boot.place_of(step), proof: Proof::Impossible }));
    debts
}

fn proofs(boot: &Boot, kind: &EventKind) -> Vec<Proof> {
    let needs = match kind {
        EventKind::Opaque(step) if matches!(step.form, OpaqueForm::Unreadable(_)) => return Vec::new(),
        EventKind::Opaque(step) => return vec![Proof::Note(opaque::note(&step.name))],
        EventKind::Dials(need) => vec![need],
        _ => kind.member().iter().flat_map(|member| &member.joins).map(|(_, join)| join).collect(),
    };
    // Later endpoints may be fallbacks that are never tried. Those that are looked up are replaced by what is found.
    let firsts = needs.into_iter().filter_map(|need| need.endpoints.first());
    let dialled = firsts.filter(|endpoint| endpoint.request.query.is_none() && !boot.is_own(&endpoint.host));
    dialled.map(|endpoint| Proof::Flow(endpoint.to_string())).collect()
}

/// What makes a machine a cluster's member. A bastion gets the cluster's tags, but never joins.
fn membership(machine: &Machine<'_>, boot: Option<&MachineBoot>, has_cluster: bool) -> Option<String> {
    if let Some(because) = &machine.member_because {
        return Some(because.clone());
    }
    let is_cluster_tag = |key: &&str| key.starts_with("kubernetes.io/cluster/") || *key == "KubernetesCluster";
    if machine.tag("k8s.io/role/bastion").is_none()
        && let Some(key) = machine.tags.iter().map(|(key, _)| *key).find(is_cluster_tag)
    {
        return Some(format!("has the cluster tag {key}"));
    }
    boot?.kinds().find_map(|kind| match kind {
        EventKind::Installs(name) | EventKind::Starts(name) if matches!(name.as_str(), "kubelet" | "kubeadm") => {
            Some("sets up a kubelet".to_owned())
        }
        // On its own, it may be a cluster of one.
        EventKind::Installs(name) if has_cluster && is_for_nodes(name) => Some(format!("installs {name}")),
        EventKind::Joins(member)
            if has_cluster && member.joins.is_empty() && member.role != Some(software::Role::Server) =>
        {
            Some(format!("has settings for {}", member.software.name))
        }
        _ => None,
    })
}

/// Whether a package is of no use but to a cluster's node.
fn is_for_nodes(package: &str) -> bool {
    Software::all().iter().any(|row| row.family() == KUBERNETES && row.packages.has(package))
}

pub fn not_set_up(machine: &Machine<'_>, member_because: &str) -> Flow {
    let reason = format!("{} {member_because}, but nothing in the files joins it to a cluster", machine.source.name);
    let help = "if another tool sets it up, state what it must reach with a [[flow]], and accept this unknown";
    let doubt = Obstacle::unknown(reason, help).rooted_in("set up elsewhere");
    machine.complaint("its cluster", doubt.at(machine.place.clone()))
}
