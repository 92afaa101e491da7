//! The firewall that a machine's boot turns on, on the machine itself.

use std::ops::RangeInclusive;

use super::Walk;
use super::end::{End, Owner};
use super::filter::{Crossing, FilterVerdict};
use crate::check::network::model::{Filter, Interface};
use crate::check::{Cause, Direction, Id, Obstacle};

/// Kubernetes forwards these to pods, past the rules for the machine itself.
const NODE_PORTS: RangeInclusive<u16> = 30000..=32767;

impl<'a> Walk<'a> {
    pub(super) fn check_host_firewall(&mut self, direction: Direction, own: &End<'a>, peer: &End<'a>) {
        let Owner::Interface(interface) = own.owner else { return };
        let machine = self.model.holder(interface);
        let is_loopback = matches!(peer.owner, Owner::Interface(other) if other.id == interface.id)
            && peer.subnet.is_some()
            && machine.max_count <= 1;
        if is_loopback {
            return;
        }
        for id in &machine.host_firewalls {
            if let Some(filter) = self.model.filters.get(id) {
                self.pass_host_filter(id, filter, machine, direction, peer);
            }
        }
    }

    fn pass_host_filter(
        &mut self,
        id: &Id,
        filter: &Filter,
        machine: &Interface,
        direction: Direction,
        peer: &End<'a>,
    ) {
        let traffic = self.traffic();
        let crossing = Crossing { passes_by_default: true, ..self.crossing(direction, &peer.address) };
        let denial = match crossing.judge(&filter.rules) {
            FilterVerdict::Denied(denial) => denial,
            FilterVerdict::InDoubt(doubt) => return self.doubt(&doubt),
            _ if direction == Direction::Egress => return,
            _ => return self.trace.hop(format!("{id} lets {traffic} in")),
        };
        let (way, to) = if direction == Direction::Ingress { ("from", "in") } else { ("to", "out") };
        let reason = format!("{id} denies {traffic} {way} {}", peer.address);
        let help = format!("let {traffic} {to} before the boot of {} turns the firewall on", machine.name);
        let caveat = match &filter.unseen {
            Some(doubt) => Some(doubt.obstacle().reason),
            None if direction == Direction::Egress => Some("the boot may dial it before that".to_owned()),
            None if NODE_PORTS.contains(&self.port) => Some("a node port gets past it".to_owned()),
            None => None,
        };
        let obstacle = match caveat {
            Some(caveat) => Obstacle::unknown(format!("{reason}, but {caveat}"), help),
            None => Obstacle::new(Cause::SecurityGroup, reason, help),
        };
        let place = denial.by.and_then(|rule| rule.place.clone()).or(filter.place.clone());
        let root = place.as_ref().map_or_else(|| id.to_string(), ToString::to_string);
        self.trace.meet(obstacle.rooted_in(format!("{direction} {root}")).by(machine.id.clone()).at(place));
    }
}
