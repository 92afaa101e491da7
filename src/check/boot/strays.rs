//! Machines that boot well, and yet end up outside the cluster: they found one of their own, join themselves, or never join.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::account::not_set_up;
use super::{MachineBoot, needs};
use crate::check::events::{Boot, EventKind, Member, Role};
use crate::check::{Cause, Flow, FlowVerdict, Id, Machine, Need, NeedKind, NetworkEffect, Obstacle, Requirement};

/// A machine whose boot config was read.
type Booted<'a> = (&'a Machine<'a>, &'a MachineBoot);

/// The flows that say so, given all the `flows` that have been traced.
pub fn flows(machines: &[Machine<'_>], boots: &[Option<MachineBoot>], flows: &[Flow]) -> Vec<Flow> {
    let booted = machines.iter().zip(boots).filter_map(|(machine, boot)| Some((machine, boot.as_ref()?))).collect_vec();
    let mut found = Vec::new();
    for (machine, boot) in &booted {
        found.extend(boot.scripts.iter().flat_map(|script| joins_at_itself(machine, script)));
    }
    // Where a join cannot be followed to its end, there is a finding already, and no telling who is left out.
    let is_in_trouble =
        |flow: &Flow| flow.requirement == Requirement::Required && flow.verdict() != FlowVerdict::Reachable;
    if flows.iter().any(|flow| flow.kind == NeedKind::Join && is_in_trouble(flow)) {
        return found;
    }
    let founders = booted.iter().filter_map(|node| Some((*node, founding(node.1)?))).collect_vec();
    let joins = flows.iter().filter(|flow| flow.kind == NeedKind::Join);
    let arrivals = joins.filter_map(|flow| Some((&flow.source.id, &flow.trace.arrival.as_ref()?.0)));
    let joined: HashSet<&Id> = arrivals.filter(|(from, to)| from != to).map(|(_, to)| to).collect();
    found.extend(rival_founders(&founders, &joined));

    let troubled: HashSet<&Id> = flows.iter().filter(|flow| is_in_trouble(flow)).map(|flow| &flow.source.id).collect();
    let outsiders = booted.iter().filter(|(machine, boot)| !boot.takes_part() && !troubled.contains(machine.id()));
    let has_joiner = booted.iter().any(|(_, boot)| joins_others(boot));
    let callers = callers_of(&founders, flows);
    for (machine, boot) in outsiders {
        if let Some(founder) = callers.get(machine.id()) {
            found.push(not_set_up(machine, &format!("waits for the cluster on {founder}")));
        } else if let Some(((founder, _), _)) = founders.first()
            && !has_joiner
            && !boot.dials_nothing()
            && !has_other_job(boot)
        {
            found.push(not_set_up(machine, &format!("boots beside {}, which no machine joins", founder.source.name)));
        }
    }
    found
}

/// The start by which a script founds a cluster that no other founder can share.
fn founding(boot: &MachineBoot) -> Option<&Member> {
    let events = boot.scripts.iter().flat_map(|script| &script.events).filter(|event| event.step.is_some());
    events.filter_map(|event| event.kind.member()).find(|member| member.founds && !member.meets_elsewhere)
}

fn joins_others(boot: &MachineBoot) -> bool {
    let is_join = |kind: &EventKind| match kind.member() {
        Some(member) => member.joins_others() || member.lacks_address,
        None => kind.is_join(),
    };
    boot.kinds().any(is_join)
}

/// A doubt for each machine that can only found, where there is another founder and nothing joins this one.
fn rival_founders(founders: &[(Booted<'_>, &Member)], joined: &HashSet<&Id>) -> Vec<Flow> {
    let only_founds = |boot: &MachineBoot| !joins_others(boot) && boot.doubts.is_empty();
    // A refusal may say already why a machine founds.
    let founders = founders.iter().filter(|(_, member)| member.refusals.is_empty()).collect_vec();
    let all = founders.iter().counts_by(|(_, member)| member.software.name.as_str());
    let sole = founders.iter().filter(|((_, boot), _)| only_founds(boot)).collect_vec();
    let sole_counts = sole.iter().counts_by(|(_, member)| member.software.name.as_str());
    let mut flows = Vec::new();
    for ((machine, _), member) in sole {
        let software = member.software.name.as_str();
        // A join through a balancer is traced to one of its targets, which stands for all.
        let rivals = if machine.member_because.is_some() { sole_counts[software] } else { all[software] };
        let reason = if machine.max_count > 1 {
            format!("each instance starts {software} with no address to join at, and so founds a cluster of its own")
        } else if rivals > 1 && !joined.contains(machine.id()) {
            format!("this starts {software} with no address to join at, though another machine founds a cluster too")
        } else {
            continue;
        };
        let help = "give all but the first server the address to join at, or accept this unknown if they are separate clusters";
        let doubt = Obstacle::unknown(reason, help).rooted_in(format!("several founders of {software}"));
        let doubt = doubt.headline(format!("cannot tell whether the machines that run {software} form one cluster"));
        flows.push(machine.complaint("its cluster", doubt.at(member.place.clone())));
    }
    flows
}

/// Each machine that waits at a port where a founder takes joins, and that founder's name.
fn callers_of<'a>(founders: &[(Booted<'a>, &Member)], flows: &'a [Flow]) -> HashMap<&'a Id, &'a str> {
    let mut served = HashMap::new();
    for ((machine, _), member) in founders {
        let ports = member.serves.iter().filter_map(|served| served.port);
        served.extend(ports.map(|port| ((machine.id().clone(), port), &*machine.source.name)));
    }
    let waits = flows.iter().filter(|flow| flow.kind == NeedKind::Other);
    waits.filter_map(|flow| Some((&flow.source.id, *served.get(flow.trace.arrival.as_ref()?)?))).collect()
}

/// Whether the machine is there for something: it runs a service, changes the network, or is the cluster's client.
fn has_other_job(boot: &MachineBoot) -> bool {
    let is_service = |kind: &EventKind| match kind {
        EventKind::Starts(unit) => !["docker", "containerd", "crio"].contains(&unit.as_str()),
        EventKind::Installs(package) => ["kubectl", "helm"].contains(&package.as_str()),
        _ => matches!(kind, EventKind::Serves(_)),
    };
    boot.effects.iter().any(|effect| *effect != NetworkEffect::ForwardsNothing) || boot.kinds().any(is_service)
}

/// A flow for each join at the machine's own address, where nothing is known to pass it on.
fn joins_at_itself(machine: &Machine<'_>, boot: &Boot) -> Vec<Flow> {
    if boot.founds_cluster() {
        return Vec::new();
    }
    let joins = boot.members().flat_map(|member| member.joins.iter().map(move |(_, join)| (member, join)));
    let unrelayed = joins.filter(|(member, join)| needs::relayed(boot, member, join).is_none());
    unrelayed.filter_map(|(member, join)| join_at_itself(machine, boot, member, join)).collect()
}

fn join_at_itself(machine: &Machine<'_>, boot: &Boot, member: &Member, join: &Need) -> Option<Flow> {
    let endpoint = join.endpoints.iter().find(|endpoint| boot.is_own(&endpoint.host))?;
    // A bare kubelet's own static pods may be the control plane.
    let role = member.role?;
    let may_listen = role == Role::Server
        || join.doubt.is_some()
        || boot.listeners().any(|listener| listener.port == endpoint.port)
        || boot.kinds().any(|kind| kind.opaque().is_some());
    let reason =
        format!("this is the machine's own address, and nothing on it is known to pass port {} on", endpoint.port);
    let cause = if may_listen { Cause::Unknown } else { Cause::NoListener };
    let obstacle = Obstacle::new(cause, reason, "join at the address of a server, or of a balancer before the servers");
    let flow = Flow::new(machine.source.clone(), &join.purpose, endpoint, obstacle.by(machine.id().clone()).into());
    Some(Flow { written: endpoint.written.clone(), kind: NeedKind::Join, ..flow })
}
