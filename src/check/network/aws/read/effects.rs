//! What boot scripts change about the network.

use std::net::IpAddr;

use super::Reader;
use crate::check::network::model::{Family, Record, Subnet, Target};
use crate::check::{Doubt, Host, Id, NetworkEffect, Obstacle};
use crate::net::{canonical_name, is_in_zone};

impl Reader<'_> {
    pub fn apply(&mut self, id: &Id, effect: &NetworkEffect) {
        let model = &mut self.model;
        let Some(machine) = model.interfaces.get_mut(id) else { return };
        let (name, place) = (machine.name.clone(), machine.place.clone());
        let doubt = |does: &str| {
            let help = "declare the result as a resource, or accept this unknown";
            Doubt::from(Obstacle::unknown(format!("{name} {does} as it boots"), help).at(place.clone()))
        };
        let mut add_to = |ids: Vec<Id>, does: &str| {
            let doubt = doubt(does);
            model.incomplete.extend(ids.into_iter().map(|id| (id, doubt.clone())));
        };
        match effect {
            NetworkEffect::Masquerades | NetworkEffect::MasqueradesOnly(_) | NetworkEffect::FailsToForward(_) => {}
            NetworkEffect::Forwards(_) | NetworkEffect::Firewall(_) => {}
            NetworkEffect::SetsDefaultRoute(gateway) => {
                let doubt = doubt("sets a default route of its own");
                self.leave_another_way(id, *gateway, doubt);
            }
            // The subnet gives every instance its resolver.
            NetworkEffect::ForwardsNothing
            | NetworkEffect::SetsResolvers(_)
            | NetworkEffect::DropsGivenResolvers
            | NetworkEffect::Holds(_) => {}
            NetworkEffect::DisablesSourceCheck => machine.checks_source = false.into(),
            NetworkEffect::TakesAddress => {
                model.unplaced = Some(doubt("takes a further address"));
                // Any spare interface may be the one that it takes.
                for interface in model.interfaces.values_mut() {
                    if matches!(interface.attached_to, Some(Err(_))) {
                        interface.attached_to = None;
                    }
                }
            }
            NetworkEffect::ChangesRoutes => add_to(model.route_tables.keys().cloned().collect(), "changes routes"),
            NetworkEffect::OpensGroups => add_to(model.filters.keys().cloned().collect(), "adds rules to groups"),
            NetworkEffect::WritesRecord(None) => {
                add_to(model.dns.zones.keys().cloned().collect(), "writes DNS records")
            }
            NetworkEffect::WritesRecord(Some(record)) => self.add_record(id, &canonical_name(record)),
            NetworkEffect::RegistersTarget(None) => {
                add_to(model.target_groups.keys().cloned().collect(), "registers targets")
            }
            NetworkEffect::RegistersTarget(Some(front)) => {
                let front = self.by_name.get(&("aws_elb", front.to_string())).unwrap_or(front).clone();
                self.attach_to(front, &Ok(Target { interface: id.clone(), port: Ok(None), doubt: None }));
            }
        }
    }

    /// A default route to a neighbour, or by an interface in another subnet, passes the subnet's route table by.
    fn leave_another_way(&mut self, id: &Id, gateway: Option<IpAddr>, doubt: Doubt) {
        let model = &self.model;
        let Some(first) = model.interfaces.get(id) else { return };
        let is_usual_way = match gateway {
            Some(gateway) => model.placements(first).any(|placement| is_router_of(placement.subnet, gateway)),
            None => {
                let mut own = model.interfaces.values().filter(|other| model.holder(other).id == *id);
                own.all(|other| other.subnets == first.subnets)
            }
        };
        if !is_usual_way && let Some(first) = self.model.interfaces.get_mut(id) {
            first.route_table = Some(Err(doubt));
        }
    }

    /// In a private zone it is taken to hold the machine's own address. It replaces a declared record of that name.
    fn add_record(&mut self, machine: &Id, name: &str) {
        let dns = &mut self.model.dns;
        let covering =
            dns.zones.iter().filter(|(_, zone)| zone.name.as_ref().is_some_and(|apex| is_in_zone(name, apex)));
        let zone = covering.max_by_key(|(_, zone)| (zone.private, zone.name.as_ref().map(String::len)));
        let value = match zone {
            Some((_, zone)) if zone.private => Host::attribute(machine, "private_ip"),
            _ => Host::Unknown {
                reason: format!("{machine} writes the record for {name} as it boots"),
                help: format!("give its `addresses` under `names.\"{name}\"` in facts.yaml"),
            },
        };
        let zone = zone.map_or(machine, |(id, _)| id).clone();
        let id = format!("the boot config of {machine}").into();
        let record = Record::new(id, zone, Ok(name.to_owned()), Some(Family::Ipv4), vec![value]);
        dns.records.push(Record { is_written_at_boot: true, ..record });
    }
}

/// AWS's router has the first address of each subnet.
fn is_router_of(subnet: &Subnet, address: IpAddr) -> bool {
    subnet.holds(address).is_some_and(|range| range.hosts().next() == Some(address))
}
