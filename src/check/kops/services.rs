//! Getting through is not enough: the connection must end at a machine that runs the service.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::boot_config::Role;
use super::needs::Boot;
use super::{API_PORT, CONTROLLER_PORT};
use crate::check::aws::{AwsNetwork, Id};
use crate::check::{Cause, Flow, FlowVerdict, Host, Need, Obstacle};

pub const CONTROLLER: &str = "kops-controller";
pub const API_SERVER: &str = "the API server";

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
    pub fn of(boots: &[Boot<'_>], network: &AwsNetwork) -> Self {
        let with = |roles: &[Role]| {
            boots.iter().filter(|boot| roles.contains(&boot.boot.role)).map(|boot| boot.machine.clone()).collect()
        };
        Self {
            controllers: with(&[Role::ControlPlane]),
            api_servers: with(&[Role::ControlPlane, Role::ApiServer]),
            addresses_are_known: network.balancers.values().any(|balancer| balancer.addresses_complete),
            other_addresses: network.other_addresses.clone(),
        }
    }

    /// Stops each of a need's flows that gets through to the wrong place.
    pub fn confirm(&self, need: &Need, flows: &mut [Flow]) {
        let (servers, port) = match need.purpose.as_str() {
            CONTROLLER => (&self.controllers, CONTROLLER_PORT),
            API_SERVER => (&self.api_servers, API_PORT),
            _ => return,
        };
        for (flow, endpoint) in
            flows.iter_mut().zip(&need.endpoints).filter(|(flow, _)| flow.verdict() == FlowVerdict::Reachable)
        {
            let obstacle = match &flow.trace.arrival {
                Some((machine, at)) if servers.contains(machine) && *at == port => None,
                Some((machine, at)) => {
                    let reason = format!("it ends at port {at} of {machine}, where {} does not listen", need.purpose);
                    Some(
                        Obstacle::new(
                            Cause::NoListener,
                            reason,
                            format!("send it to port {port} of the control plane"),
                        )
                        .by(machine.clone()),
                    )
                }
                None => self.stranger(&endpoint.host),
            };
            obstacle.into_iter().for_each(|obstacle| flow.trace.meet(obstacle));
        }
    }

    /// An address that the network lets through, but that is no machine's in the files.
    fn stranger(&self, host: &Host) -> Option<Obstacle> {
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
