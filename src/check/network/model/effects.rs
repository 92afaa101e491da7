//! What a boot changes about the machine itself, in any cloud.

use super::{Family, Filter, Id, Model, Peer, Range, Rule, Traffic};
use crate::check::{Cause, HostFirewall, HostRule, NetworkEffect, Obstacle};

impl Model {
    pub fn learn(&mut self, machine: &Id, effect: &NetworkEffect) {
        let Some(interface) = self.interfaces.get_mut(machine) else { return };
        match effect {
            NetworkEffect::Masquerades => interface.masquerades = true,
            NetworkEffect::MasqueradesOnly(range) => interface.masqueraded_ranges.push(*range),
            NetworkEffect::FailsToForward(mistake) if !interface.masquerades => {
                interface.if_not_masquerading = Some(Box::new(Obstacle::clone(mistake).by(machine.clone())));
            }
            // Without a NAT rule it may be a transparent proxy, which needs no forwarding.
            NetworkEffect::Forwards(false) if interface.masquerades || !interface.masqueraded_ranges.is_empty() => {
                let reason = format!(
                    "the boot of {} turns IP forwarding off, so it drops what it should masquerade",
                    interface.name
                );
                let obstacle = Obstacle::new(Cause::NoRoute, reason, "set `net.ipv4.ip_forward` to 1");
                interface.if_not_masquerading =
                    Some(Box::new(obstacle.by(machine.clone()).at(interface.place.clone())));
            }
            NetworkEffect::Firewall(firewall) => {
                let id = Id::from(format!("{} on {machine}", firewall.tool));
                interface.host_firewalls.push(id.clone());
                self.filters.insert(id.clone(), filter(&id, firewall));
            }
            _ => {}
        }
    }
}

fn filter(id: &Id, firewall: &HostFirewall) -> Filter {
    let rules = firewall.rules.iter().zip(0..).flat_map(|(rule, position)| rules(id, rule, position));
    Filter {
        rules: rules.collect(),
        is_stateless: false,
        unseen: firewall.unseen.clone(),
        place: firewall.place.clone(),
    }
}

/// One for each family, if it names no peer.
fn rules(id: &Id, rule: &HostRule, position: i64) -> Vec<Rule> {
    let peers = rule.peer.map_or_else(|| Family::BOTH.map(Family::everywhere).to_vec(), |peer| vec![peer]);
    let traffic = Traffic { protocol: rule.protocol, ports: rule.ports.clone() };
    let for_peer = |peer| Rule {
        priority: Ok(position),
        allows: Ok(rule.allows),
        doubt: rule.doubt.clone(),
        place: rule.place.clone(),
        ..Rule::allowing(id.clone(), rule.direction, Ok(traffic.clone()), Ok(Peer::Range(Range::Net(peer))))
    };
    peers.into_iter().map(for_peer).collect()
}
