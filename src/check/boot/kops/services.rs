//! Getting through is not enough: the connection must end at a machine that runs the service.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::boot_config::Role;
use super::needs::Group;
use super::{API_PORT, CONTROLLER_PORT};
use crate::check::network::aws::{AwsNetwork, Id, Placement};
use crate::check::{Cause, Demand, Endpoint, Flow, FlowVerdict, Host, Need, Obstacle};

#[derive(Clone, Copy, strum::Display)]
pub enum Service {
    #[strum(to_string = "kops-controller")]
    Controller,
    #[strum(to_string = "the API server")]
    ApiServer,
}

impl Service {
    pub fn need(self, endpoints: Vec<Endpoint>) -> Need {
        Need { purpose: self.to_string(), demand: Demand::All, endpoints }
    }
}

/// What kOps writes where the real address is not known yet.
const PLACEHOLDERS: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(203, 0, 113, 123)), IpAddr::V6(Ipv6Addr::new(0xfd00, 0xdead, 0xadd, 0, 0, 0, 0, 0))];

pub struct Services {
    controllers: HashSet<Id>,
    api_servers: HashSet<Id>,
    /// The facts list the balancers' addresses, so one that is not among them is nobody's.
    addresses_are_known: bool,
    other_addresses: Vec<IpAddr>,
}

impl Services {
    pub fn of(groups: &[Group<'_>], network: &AwsNetwork) -> Self {
        let with = |roles: &[Role]| {
            groups.iter().filter(|group| roles.contains(&group.boot.role)).map(|group| group.machine.clone()).collect()
        };
        Self {
            controllers: with(&[Role::ControlPlane]),
            api_servers: with(&[Role::ControlPlane, Role::ApiServer]),
            addresses_are_known: network.balancers.values().any(|balancer| balancer.addresses_complete),
            other_addresses: network.other_addresses.clone(),
        }
    }

    /// Traces a need, and stops each of its flows that gets through to the wrong place.
    pub fn trace<'a>(&self, service: Service, need: &Need, network: &'a AwsNetwork, from: &Placement<'a>) -> Vec<Flow> {
        let mut flows = need.trace(&network, from);
        let (servers, port) = match service {
            Service::Controller => (&self.controllers, CONTROLLER_PORT),
            Service::ApiServer => (&self.api_servers, API_PORT),
        };
        for (flow, endpoint) in
            flows.iter_mut().zip(&need.endpoints).filter(|(flow, _)| flow.verdict() == FlowVerdict::Reachable)
        {
            let obstacle = match &flow.trace.arrival {
                Some((machine, at)) if servers.contains(machine) && *at == port => None,
                Some((machine, at)) => {
                    let reason = format!("it ends at port {at} of {machine}, where {service} does not listen");
                    Some(
                        Obstacle::new(
                            Cause::NoListener,
                            reason,
                            format!("send it to port {port} of the control plane"),
                        )
                        .by(machine.clone()),
                    )
                }
                None => self.foreign_address(&endpoint.host),
            };
            obstacle.into_iter().for_each(|obstacle| flow.trace.meet(obstacle));
        }
        flows
    }

    /// An address that the network lets through, but that is no machine's in the files.
    fn foreign_address(&self, host: &Host) -> Option<Obstacle> {
        let nobody = |why: &str| {
            Obstacle::new(Cause::NoListener, format!("{host} {why}"), "bake the load balancer's own addresses")
        };
        match host {
            Host::Ip(ip) if self.other_addresses.contains(ip) => None,
            Host::Ip(ip) if PLACEHOLDERS.contains(ip) => {
                Some(nobody("is kOps's placeholder for an address that is not ready"))
            }
            _ if host.is_loopback() => Some(nobody("is the node itself")),
            Host::Ip(_) if self.addresses_are_known => {
                Some(nobody("is not among the addresses that the facts give the load balancer"))
            }
            _ => Some(Obstacle::unknown(
                format!("nothing in the files says that {host} leads to the control plane"),
                "list it under `aws.loadBalancerAddresses` or `aws.otherAddresses` in facts.yaml",
            )),
        }
    }
}
