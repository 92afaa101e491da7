//! Getting through is not enough: the connection must end at a machine that runs the service.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::boot_config::NodeupRole;
use super::needs::KopsGroup;
use super::store::StateStore;
use super::{API_PORT, CONTROLLER_PORT, ranges};
use crate::check::{
    Cause, Clouds, Demand, Endpoint, Flow, FlowSource, FlowVerdict, Host, Id, Need, NeedKind, Obstacle,
};

#[derive(Clone, Copy, strum::Display)]
pub enum KopsService {
    #[strum(to_string = "kops-controller")]
    Controller,
    #[strum(to_string = "the API server")]
    ApiServer,
}

impl KopsService {
    pub fn need(self, endpoints: Vec<Endpoint>) -> Need {
        Need::new(self.to_string(), Demand::All, endpoints).of_kind(NeedKind::Join)
    }
}

/// What kOps writes where the real address is not known yet.
const PLACEHOLDERS: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(203, 0, 113, 123)), IpAddr::V6(Ipv6Addr::new(0xfd00, 0xdead, 0xadd, 0, 0, 0, 0, 0))];

pub struct Services<'s> {
    controllers: HashSet<Id>,
    api_servers: HashSet<Id>,
    store: &'s StateStore<'s>,
}

impl<'s> Services<'s> {
    pub fn of(groups: &[KopsGroup<'_>], store: &'s StateStore<'s>) -> Self {
        let with = |roles: &[NodeupRole]| {
            groups.iter().filter(|it| roles.contains(&it.boot.role)).map(|it| it.machine.id().clone()).collect()
        };
        Self {
            controllers: with(&[NodeupRole::ControlPlane]),
            api_servers: with(&[NodeupRole::ControlPlane, NodeupRole::ApiServer]),
            store,
        }
    }

    /// Traces a need, and stops each of its flows that gets through to the wrong place.
    pub fn trace(&self, service: KopsService, need: &Need, clouds: &Clouds<'_>, from: &FlowSource) -> Vec<Flow> {
        let mut flows = need.trace(from, |to| clouds.trace(from, to));
        let (servers, port) = match service {
            KopsService::Controller => (&self.controllers, CONTROLLER_PORT),
            KopsService::ApiServer => (&self.api_servers, API_PORT),
        };
        for (flow, endpoint) in flows.iter_mut().zip(&need.endpoints) {
            let obstacle = match (flow.verdict(), &flow.trace.arrival, &endpoint.host) {
                // Where no subnet is modelled, the spec's ranges are all that there is to go by.
                (FlowVerdict::Unknown, _, Host::Ip(ip)) if from.subnet.is_none() => {
                    surely_foreign(&endpoint.host).or_else(|| ranges::rule_out(*ip, self.store))
                }
                (FlowVerdict::Unknown | FlowVerdict::Blocked, ..) => None,
                (_, Some((machine, at)), _) if servers.contains(machine) && *at == port => None,
                (_, Some((machine, at)), _) => {
                    let reason = format!("it ends at port {at} of {machine}, where {service} does not listen");
                    let help = format!("send it to port {port} of the control plane");
                    Some(Obstacle::new(Cause::NoListener, reason, help).by(machine.clone()))
                }
                (_, None, host) => foreign_address(host, clouds),
            };
            if let Some(obstacle) = obstacle {
                flow.trace.meet(obstacle);
            }
        }
        flows
    }
}

/// An address that the network lets through, but that is no machine's in the files.
fn foreign_address(host: &Host, clouds: &Clouds<'_>) -> Option<Obstacle> {
    let is_stated = if let Host::Ip(ip) = host { clouds.is_stated(*ip) } else { None };
    Some(match (is_stated, surely_foreign(host)) {
        (Some(true), _) => return None,
        (_, Some(obstacle)) => obstacle,
        (Some(false), _) => nobody(host, "is not among the addresses that the facts give the load balancer"),
        (None, None) => Obstacle::unknown(
            format!("nothing in the files says that {host} leads to the control plane"),
            "list it under `aws.loadBalancerAddresses` or `aws.otherAddresses` in facts.yaml",
        ),
    })
}

fn surely_foreign(host: &Host) -> Option<Obstacle> {
    match host {
        Host::Ip(ip) if PLACEHOLDERS.contains(ip) => {
            Some(nobody(host, "is kOps's placeholder for an address that is not ready"))
        }
        _ => host.is_loopback().then(|| nobody(host, "is the node itself")),
    }
}

fn nobody(host: &Host, why: &str) -> Obstacle {
    Obstacle::new(Cause::NoListener, format!("{host} {why}"), "bake the load balancer's own addresses")
}
