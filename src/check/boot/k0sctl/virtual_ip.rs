//! The control plane's virtual IP, which VRRP moves between the controllers.

use super::addresses::{Choice, default_interface};
use super::config::VirtualIp;
use super::sites::{Dialler, Service, Sites, are_joined, network_of};
use crate::check::{Cause, Flow, Obstacle, Requirement, Trace};
use crate::facts::hosts::Interface;

const NAME_VRRP_INTERFACE: &str =
    "set the VRRP instance's `interface` to one that every controller has, on a network that all hosts share";

impl<'a> Sites<'a> {
    /// A virtual IP is on the network of its holder's VRRP interface. Only the leader holds it while the others join.
    pub(super) fn to_virtual_ip(&self, dialler: &Dialler<'_>, virtual_ip: &VirtualIp, trace: &mut Trace) {
        let count = if dialler.service == Service::Join { 1 } else { usize::MAX };
        for holder in self.cluster.controllers.iter().take(count).filter(|holder| **holder != dialler.from) {
            let Some(interface) = self.vrrp_interface(*holder, virtual_ip, trace) else { continue };
            let name = self.cluster.name_of(*holder);
            trace.hop(format!("while {name} holds the virtual IP, it is on {}", interface.name));
            let choice = Choice { help: NAME_VRRP_INTERFACE, ..dialler.choice.clone() };
            self.route(
                &Dialler { choice: &choice, ..*dialler },
                interface,
                name,
                self.cluster.machines[*holder].interfaces(),
                trace,
            );
        }
    }

    fn vrrp_interface(&self, holder: usize, virtual_ip: &VirtualIp, trace: &mut Trace) -> Option<&'a Interface> {
        let (interfaces, machine) = (self.interfaces(holder, trace)?, &self.cluster.machines[holder]);
        let name = &machine.party.name;
        let Some(device) =
            virtual_ip.interface.as_ref().map(|device| device.text.as_str()).or_else(|| default_interface(machine))
        else {
            trace.meet(Obstacle::unknown(
                format!("the virtual IP goes on the interface of the default route of {name}"),
                NAME_VRRP_INTERFACE,
            ));
            return None;
        };
        let found = interfaces.iter().find(|interface| interface.name == device);
        if found.is_none() {
            let obstacle = Obstacle::new(
                Cause::NoRoute,
                format!("{name} has no interface {device} to hold the virtual IP"),
                NAME_VRRP_INTERFACE,
            );
            trace.meet(
                obstacle
                    .rooted_in(NAME_VRRP_INTERFACE)
                    .at(virtual_ip.interface.as_ref().map(|device| device.span.clone())),
            );
        }
        found
    }

    /// Controllers that do not hear one another's VRRP multicasts each take the virtual IP. Flows that use it say whether that is fatal.
    pub fn vrrp_flows(&self) -> Vec<Flow> {
        let (cluster, mut flows) = (self.cluster, Vec::new());
        for virtual_ip in cluster.virtual_ips.iter().filter(|virtual_ip| !virtual_ip.is_unicast) {
            for controller in cluster.controllers.iter().skip(1) {
                let mut trace = Trace::default();
                let ends = [*controller, cluster.leader()].map(|end| self.vrrp_interface(end, virtual_ip, &mut trace));
                if let [Some(own), Some(leaders)] = ends {
                    let (name, leader) = (cluster.name_of(*controller), cluster.name_of(cluster.leader()));
                    let text =
                        format!("{name} speaks VRRP on {}, and {leader} on {}", network_of(own), network_of(leaders));
                    if are_joined(own, leaders) {
                        trace.hop(text)
                    } else {
                        trace.meet(
                            Obstacle::new(Cause::NoRoute, text, NAME_VRRP_INTERFACE).rooted_in(NAME_VRRP_INTERFACE),
                        )
                    }
                }
                let flow = Flow::new(
                    cluster.machines[*controller].party.clone(),
                    "",
                    format!("the VRRP peers of {}", virtual_ip.address),
                    trace,
                );
                flows.push(Flow { requirement: Requirement::Optional, written: Some(virtual_ip.span.clone()), ..flow });
            }
        }
        flows
    }
}
