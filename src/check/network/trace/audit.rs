//! Each load balancer on its own, whoever dials it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::balancer::{AcceptedConnection, Front, anyone};
use super::targets::traffic_port;
use super::{CloudView, best, worst};
use crate::check::network::model::{Balancer, Family, Id, Placement, Target, TargetGroup};

use crate::check::{Flow, FlowSource, FlowVerdict, Protocol, Requirement, Trace};

/// Does each listener reach a target, and do its health checks? Only on `boot_ports` is a "no" an error.
pub fn audit_listeners(cloud: CloudView<'_>, boot_ports: &BTreeSet<u16>) -> Vec<Flow> {
    let model = cloud.model;
    let mut flows = Vec::new();
    for balancer in model.balancers.values() {
        let front = Front { balancer, public: false, side: None };
        let source = FlowSource {
            id: balancer.id.clone(),
            name: format!("load balancer {}", balancer.name).into(),
            subnet: None,
        };
        for listener in &balancer.listeners {
            let Ok(traffic) = &listener.traffic else { continue };
            let groups: BTreeSet<&Id> = listener.target_groups().collect();
            // Of a range, only the ports that machines dial are known to be meant.
            let dialled = boot_ports.iter().copied().find(|port| traffic.ports.contains(port));
            let Some(port) = traffic.ports.clone().exactly_one().ok().or(dialled) else { continue };
            let walk = cloud.walk(traffic.protocol.unwrap_or(Protocol::Tcp), port);
            let legs = model.subnets_of(balancer).map(|subnet| {
                walk.leg(|walk| {
                    walk.apply_rules(
                        listener,
                        &AcceptedConnection { front: &front, subnet, sender: None, client: anyone(Family::Ipv4) },
                    )
                })
            });
            if groups.is_empty() {
                continue;
            }
            let Some(trace) = best(legs) else { continue };
            let works = trace.verdict() != FlowVerdict::Blocked;
            let requirement = if boot_ports.contains(&port) && listener.doubt.is_none() {
                Requirement::Required
            } else {
                Requirement::Optional
            };
            let flow = Flow::new(source.clone(), "", format!("the targets of its listener on port {port}"), trace);
            flows.push(Flow { requirement, written: listener.place.clone(), ..flow });
            for (id, group) in groups.iter().filter_map(|id| model.target_groups.get_key_value(*id)) {
                let flow = |trace| Flow::new(source.clone(), "", format!("the health-check port of {id}"), trace);
                let of_listener = if listener.doubt.is_none() { Requirement::Required } else { Requirement::Optional };
                flows.extend(
                    vital_check(cloud, balancer, group).map(|it| Flow { requirement: of_listener, ..flow(it) }),
                );
                if works && group.fails_open {
                    let check = optional_check(cloud, balancer, group);
                    flows.extend(check.map(|it| Flow { requirement: Requirement::Optional, ..flow(it) }));
                }
            }
        }
    }
    flows
}

/// With every target unhealthy a balancer may send to all of them, so a blocked check alone is a warning.
fn optional_check<'a>(cloud: CloudView<'a>, balancer: &'a Balancer, group: &'a TargetGroup) -> Option<Trace> {
    let members = cloud.model.members(group).flatten().filter(|(target, to)| !is_replaced(target, *to));
    worst(members.filter_map(|(target, to)| health_check(cloud, balancer, group, target, to)))
}

/// A group that replaces its unhealthy machines does so for ever if the check is blocked.
fn vital_check<'a>(cloud: CloudView<'a>, balancer: &'a Balancer, group: &'a TargetGroup) -> Option<Trace> {
    let members = cloud.model.members(group).flatten().filter(|(target, to)| is_replaced(target, *to));
    worst(members.filter_map(|(target, to)| {
        let mut trace = health_check(cloud, balancer, group, target, to)?;
        if let Some(blocker) = &mut trace.blocker {
            let (machines, balancer) = (&to.interface.name, &balancer.name);
            let headline =
                format!("{machines} fails the health check of {balancer}, and replaces its machines for ever");
            blocker.headline = Some(headline);
        }
        Some(trace)
    }))
}

fn is_replaced(target: &Target, placement: Placement<'_>) -> bool {
    placement.interface.is_replaced_if_unhealthy && target.doubt.is_none()
}

fn health_check<'a>(
    cloud: CloudView<'a>,
    balancer: &'a Balancer,
    group: &TargetGroup,
    target: &Target,
    placement: Placement<'a>,
) -> Option<Trace> {
    let port = group.health_check_port.clone().ok()?.or(traffic_port(group, target).ok())?;
    let walk = cloud.walk(Protocol::Tcp, port);
    best(cloud.model.subnets_of(balancer).map(|subnet| {
        let own = walk.side_towards(balancer, subnet, group, placement);
        walk.leg(|walk| walk.check_health(group, &own, placement))
    }))
}
