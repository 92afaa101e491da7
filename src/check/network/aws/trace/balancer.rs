//! Load balancers: the front that a client dials, then a listener, then the targets behind it.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::end::{End, Owner, public_address};
use super::walk::Walk;
use super::{Placement, best};
use crate::check::model::known::exists;
use crate::check::network::aws::address::{Address, Extent, Family};
use crate::check::network::aws::model::{AwsNetwork, Balancer, Id, Listener, Subnet, Target, TargetGroup};
use crate::check::{Cause, Direction, Doubt, JOIN_PORTS, Known, Obstacle, Protocol};
use crate::logic::{all, any};
use crate::wording;

/// The side of a balancer that a client dials.
#[derive(Clone)]
pub struct Front<'a> {
    pub balancer: &'a Balancer,
    /// Dialled at its public IPv4 addresses.
    pub public: bool,
    /// A baked literal is one interface, in one zone; a name is any of them.
    pub literal: Option<(&'a Subnet, IpAddr)>,
}

/// A connection that a balancer has taken in.
pub struct Accepted<'a, 'b> {
    pub front: &'b Front<'a>,
    pub subnet: &'a Subnet,
    pub client: End<'a>,
}

impl<'a> Walk<'a> {
    pub fn through_balancer(&mut self, from: End<'a>, front: &Front<'a>, family: Family) {
        let balancer = front.balancer;
        let Some(listener) = self.listener(balancer) else { return };
        let subnets: Vec<&Subnet> = match front.literal {
            Some((subnet, _)) => vec![subnet],
            None => self.network.subnets_of(balancer).collect(),
        };
        let legs = subnets.into_iter().map(|subnet| {
            self.leg(|walk| {
                let own =
                    End::inside(subnet, family, balancer.membership.as_ref()).pinned(front.literal.map(|(_, ip)| ip));
                let dialled = if front.public { End::outside(public_address(&balancer.id, None)) } else { own.clone() };
                // What is behind the balancer can be judged even if the way to it cannot.
                let client = walk.deliver(from.clone(), dialled, &own);
                let text = format!("{} listens on {}", balancer.id, walk.traffic());
                walk.trace.hop_through(balancer.id.clone(), text);
                walk.apply_rules(
                    listener,
                    &Accepted { front, subnet, client: client.unwrap_or_else(|| anyone(family)) },
                );
            })
        });
        let leg = best(legs).unwrap_or_default();
        self.trace.extend(leg);
    }

    fn listener(&mut self, balancer: &'a Balancer) -> Option<&'a Listener> {
        let listens = |listener: &Listener| {
            let traffic = listener.traffic.as_ref().map_err(Doubt::clone);
            all([traffic.map(|on| on.carries(self.protocol) && on.ports.contains(&self.port)), exists(&listener.doubt)])
        };
        if let Some(listener) = balancer.listeners.iter().find(|listener| listens(listener) == Ok(true)) {
            return Some(listener);
        }
        if self.known_or_doubt(any(balancer.listeners.iter().map(listens).collect::<Vec<_>>())) == Some(false) {
            let open =
                balancer.listeners.iter().filter_map(|listener| Some(*listener.traffic.as_ref().ok()?.ports.start()));
            let open: Vec<u16> = open.collect::<BTreeSet<_>>().into_iter().collect();
            let only = if open.is_empty() { String::new() } else { format!(", only for {}", wording::list(&open, 6)) };
            let reason = format!("{} has no listener for {}{only}", balancer.id, self.traffic());
            let help = format!("add a listener and a target group for port {}", self.port);
            self.meet(
                Obstacle::new(Cause::NoListener, reason, help).by(balancer.id.clone()).at(balancer.place.clone()),
            );
        }
        None
    }

    /// One target is enough: health checks take the others out.
    pub fn forward_to_group(&mut self, id: &Id, accepted: &Accepted<'a, '_>) {
        let Some(group) = self.network.target_groups.get(id) else { return };
        let members = self.network.members(group);
        let is_client = |placement: &Placement<'_>| match accepted.client.owner {
            Owner::Machine(client) => client.id == placement.machine.id && accepted.client.subnet.is_some(),
            _ => false,
        };
        let loops_back =
            |placement: &Placement<'_>| all([Ok(is_client(placement)), preserves(group, &accepted.client)]);
        let legs = members.iter().map(|member| {
            self.leg(|walk| {
                let Some((target, placement)) = walk.known_or_doubt(member.clone()) else { return };
                walk.require_zone(id, group, accepted, placement);
                if placement.machine.max_count <= 1 && walk.known_or_doubt(loops_back(&placement)) == Some(true) {
                    walk.meet(hairpin(id, group, placement));
                }
                walk.forward_to_target(id, group, target, placement, accepted);
            })
        });
        let leg = best(legs).unwrap_or_else(|| {
            let reason = format!("no instance or autoscaling group is attached to {id}");
            let help = "name it in an autoscaling group's `target_group_arns`, or in an attachment";
            self.leg(|walk| {
                walk.meet(Obstacle::new(Cause::NoTarget, reason, help).by(id.clone()).at(group.place.clone()))
            })
        });
        self.trace.extend(leg);
        if let Some((_, placement)) = members.iter().flatten().find(|(_, placement)| loops_back(placement) == Ok(true))
        {
            self.trace.cautions.push(hairpin(id, group, *placement).headline(format!(
                "{} times out whenever {} sends it to itself",
                placement.machine.name, accepted.front.balancer.name
            )));
        }
    }

    fn require_zone(&mut self, id: &Id, group: &TargetGroup, accepted: &Accepted<'a, '_>, target: Placement<'a>) {
        let balancer = accepted.front.balancer;
        let shares_zone = |subnet: &Subnet| -> Known<bool> {
            if subnet.id == target.subnet.id {
                return Ok(true);
            }
            subnet.zone.clone()?.holds(&target.subnet.zone.clone()?)
        };
        let cross_zone = group.cross_zone.clone().and_then(|own| own.map_or_else(|| balancer.cross_zone.clone(), Ok));
        let from_here = any([Ok(accepted.front.literal.is_none()), cross_zone, shares_zone(accepted.subnet)]);
        let (reason, help) =
            if self.known_or_doubt(any(self.network.subnets_of(balancer).map(shares_zone))) == Some(false) {
                (
                    format!("{} has no subnet in the zones of the targets of {id}", balancer.id),
                    "give it a subnet in their zones",
                )
            } else if self.known_or_doubt(from_here) == Some(false) {
                let reason = format!(
                    "{id} has no target in the zone of subnet {}, and cross-zone balancing is off",
                    accepted.subnet.name
                );
                (reason, "set `enable_cross_zone_load_balancing = true`")
            } else {
                return;
            };
        let obstacle = Obstacle::new(Cause::NoTarget, reason, help).rooted_in(format!("{} {help}", balancer.id));
        self.meet(obstacle.by(balancer.id.clone()).at(balancer.place.clone()));
    }

    fn forward_to_target(
        &mut self,
        id: &Id,
        group: &TargetGroup,
        target: &Target,
        placement: Placement<'a>,
        accepted: &Accepted<'a, '_>,
    ) {
        self.known_or_doubt(exists(&target.doubt));
        let Some(port) = self.known_or_doubt(traffic_port(group, target)) else { return };
        self.port = port;
        let text = format!("{id} forwards to {} on port {port}", placement.machine.name);
        self.trace.hop_through(id.clone(), text);
        let own = End::inside(accepted.subnet, group.family, accepted.front.balancer.membership.as_ref());
        if !group.fails_open {
            self.require_health(group, &own, placement);
        }
        if JOIN_PORTS.contains(&port) && group.sends_proxy_header.value != Ok(false) {
            let reason =
                format!("{id} starts each connection with a PROXY header, which a cluster's own servers refuse");
            let help = "turn `proxy_protocol_v2` off, or accept this unknown if a proxy takes the connection";
            self.meet(Obstacle::unknown(reason, help).by(id.clone()).at(group.sends_proxy_header.place.clone()));
        }
        let is_far = accepted.subnet.vpc != placement.subnet.vpc
            && self.may_share_vpc(accepted.subnet, &End::of_machine(placement, group.family).address).is_none();
        if is_far && self.known_or_doubt(preserves(group, &accepted.client)) == Some(true) {
            let reason =
                format!("{id} preserves clients' addresses, which works only for targets in the balancer's VPC");
            let place = group.preserves_client.place.clone().or(group.place.clone());
            self.meet(Obstacle::new(Cause::NoTarget, reason, "set `preserve_client_ip = false`").at(place));
        }
        let shown = |preserved: bool| if preserved { &accepted.client.address } else { &own.address };
        let leg = |preserved| self.leg(|walk| walk.open_to_target(own.clone(), shown(preserved), placement));
        let leg = match preserves(group, &accepted.client) {
            Ok(preserved) => leg(preserved),
            Err(doubt) => {
                let (on, off) = (leg(true), leg(false));
                if on.verdict() == off.verdict() { on } else { doubt.into() }
            }
        };
        self.trace.extend(leg);
    }

    fn require_health(&mut self, group: &TargetGroup, own: &End<'a>, target: Placement<'a>) {
        let Some(Some(port)) = self.known_or_doubt(group.health_check_port.clone()) else { return };
        let check = Walk::new(self.network, Protocol::Tcp, port)
            .leg(|walk| walk.open_to_target(own.clone(), &own.address, target));
        for obstacle in check.obstacles().iter().filter(|_| port != self.port).cloned().collect::<Vec<_>>() {
            let reason =
                format!("{}, so the health check fails, and a classic balancer sends it nothing", obstacle.reason);
            self.trace.meet(if obstacle.cause == Cause::Unknown { obstacle } else { Obstacle { reason, ..obstacle } });
        }
    }

    /// The target's rules see `shown` as the source, with the balancer's groups and never the client's.
    pub fn open_to_target(&mut self, own: End<'a>, shown: &Address, target: Placement<'a>) {
        self.require_address(target, own.address.family);
        let to = End::of_machine(target, own.address.family);
        let Some(seen) = self.route_to(own, to.clone()) else { return };
        if seen.subnet.is_none_or(|subnet| subnet.id != target.subnet.id) {
            self.check_acl(target.subnet, Direction::Ingress, shown, seen.reply_ports());
        }
        self.enter_interface(&to, &End { address: shown.clone(), ..seen });
    }
}

pub fn anyone<'a>(family: Family) -> End<'a> {
    End::outside(Address::new(family, Extent::Anyone))
}

fn preserves(group: &TargetGroup, client: &End<'_>) -> Known<bool> {
    all([Ok(client.address.family == group.family), group.preserves_client.value.clone()])
}

pub fn traffic_port(group: &TargetGroup, target: &Target) -> Known<u16> {
    target.port.clone()?.map_or_else(|| group.port.clone(), Ok)
}

fn hairpin(id: &Id, group: &TargetGroup, placement: Placement<'_>) -> Obstacle {
    let name = &placement.machine.name;
    let reason =
        format!("{id} sends {name} back to itself with its own address as the source (a hairpin), which times out");
    let place = group.preserves_client.place.clone().or(group.place.clone());
    Obstacle::new(Cause::NoTarget, reason, "set `preserve_client_ip = false`, or let targets dial each other directly")
        .rooted_in(format!("hairpin {id}"))
        .by(id.clone())
        .at(place)
}

impl AwsNetwork {
    pub fn subnets_of<'a>(&'a self, balancer: &'a Balancer) -> impl Iterator<Item = &'a Subnet> {
        balancer.subnets.iter().filter_map(|id| self.subnets.get(id))
    }

    /// Each place where one of the group's targets can be running.
    pub fn members<'a>(&'a self, group: &'a TargetGroup) -> Vec<Known<(&'a Target, Placement<'a>)>> {
        let mut members = Vec::new();
        for target in &group.targets {
            match target {
                Ok(target) => {
                    let machine = self.machines.get(&target.machine).filter(|machine| machine.max_count > 0);
                    let placements = machine.into_iter().flat_map(|machine| self.placements(machine));
                    members.extend(placements.map(|placement| Ok((target, placement))));
                }
                Err(doubt) => members.push(Err(doubt.clone())),
            }
        }
        members
    }
}
