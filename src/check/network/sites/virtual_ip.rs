//! The control plane's virtual IP, which VRRP moves between the controllers.

use std::net::IpAddr;

use super::{DiallingHost, Sites, are_joined, network_of};
use crate::check::{Cause, Flow, Obstacle, Requirement, Trace};
use crate::facts::hosts::Interface;
use crate::source::Span;

const NAME_VRRP_INTERFACE: &str =
    "set the VRRP instance's `interface` to one that every controller has, on a network that all hosts share";

/// An address that one host at a time holds.
pub struct VirtualIp {
    pub address: IpAddr,
    pub span: Span,
    /// The hosts that can hold it, the leader first.
    pub holders: Vec<usize>,
    /// The default route's, if none is named.
    pub interface: Option<(String, Span)>,
    pub is_unicast: bool,
}

impl<'a> Sites<'a> {
    /// A virtual IP is on the network of its holder's VRRP interface. Only the leader holds it while the others join.
    pub(super) fn to_virtual_ip(&self, client: &DiallingHost<'_>, virtual_ip: &VirtualIp, trace: &mut Trace) {
        let count = if client.is_joining { 1 } else { usize::MAX };
        for holder in virtual_ip.holders.iter().take(count).filter(|holder| **holder != client.from) {
            let Some(interface) = self.vrrp_interface(*holder, virtual_ip, trace) else { continue };
            let name = self.name_of(*holder);
            trace.hop(format!("while {name} holds the virtual IP, it is on {}", interface.name));
            let siblings = self.hosts[*holder].interfaces.unwrap_or_default();
            self.route(&DiallingHost { help: NAME_VRRP_INTERFACE, ..*client }, interface, name, siblings, trace);
        }
    }

    fn vrrp_interface(&self, holder: usize, virtual_ip: &VirtualIp, trace: &mut Trace) -> Option<&'a Interface> {
        let (interfaces, host) = (self.interfaces(holder, trace)?, &self.hosts[holder]);
        let name = &host.source.name;
        let Some(device) = virtual_ip.interface.as_ref().map(|(device, _)| device.as_str()).or(host.default_interface)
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
                    .at(virtual_ip.interface.as_ref().map(|(_, place)| place.clone())),
            );
        }
        found
    }

    /// Controllers that do not hear one another's VRRP multicasts each take the virtual IP. Flows that use it say whether that is fatal.
    pub fn vrrp_flows(&self) -> Vec<Flow> {
        let mut flows = Vec::new();
        for virtual_ip in self.virtual_ips.iter().filter(|virtual_ip| !virtual_ip.is_unicast) {
            let [first, others @ ..] = virtual_ip.holders.as_slice() else { continue };
            for controller in others {
                let mut trace = Trace::default();
                let ends = [*controller, *first].map(|end| self.vrrp_interface(end, virtual_ip, &mut trace));
                if let [Some(own), Some(leaders)] = ends {
                    let (name, leader) = (self.name_of(*controller), self.name_of(*first));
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
                    self.hosts[*controller].source.clone(),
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
