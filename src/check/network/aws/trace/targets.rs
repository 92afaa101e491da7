//! From a load balancer to the machines in a target group.

use super::balancer::Accepted;
use super::end::{End, Owner};
use super::walk::Walk;
use super::{Placement, best};
use crate::check::model::known::exists;
use crate::check::network::aws::address::Address;
use crate::check::network::aws::model::{AwsNetwork, Id, Machine, Subnet, Target, TargetGroup};
use crate::check::{Cause, Direction, JOIN_PORTS, Known, Obstacle, Protocol, Proviso};
use crate::logic::{all, any};

impl<'a> Walk<'a> {
    /// One target is enough: health checks take the others out.
    pub fn forward_to_group(&mut self, id: &Id, accepted: &Accepted<'a, '_>) {
        let Some(group) = self.network.target_groups.get(id) else { return };
        let client = match accepted.client.owner {
            Owner::Machine(client) if accepted.client.subnet.is_some() => Some(client),
            _ => None,
        };
        let loops_back =
            |machine: &Id| all([Ok(client.is_some_and(|it| it.id == *machine)), preserves(group, &accepted.client)]);
        let legs = self.network.members(group).map(|member| {
            self.leg(|walk| {
                let Some((target, placement)) = walk.known_or_doubt(member) else { return };
                walk.require_zone(id, group, accepted, placement);
                if placement.machine.max_count <= 1 && walk.known_or_doubt(loops_back(&target.machine)) == Some(true) {
                    walk.meet(hairpin(id, group, placement.machine));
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
        let is_target = |client: &&Machine| group.targets.iter().flatten().any(|target| target.machine == client.id);
        if let Some(client) = client.filter(|it| loops_back(&it.id) == Ok(true) && it.max_count > 0).filter(is_target) {
            let headline =
                format!("{} times out whenever {} sends it to itself", client.name, accepted.front.balancer.name);
            self.trace.cautions.push(hairpin(id, group, client).headline(headline));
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
        let from_here = any([Ok(accepted.front.interface.is_none()), cross_zone, shares_zone(accepted.subnet)]);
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
        if port == self.port {
            return;
        }
        let reason = format!(
            "a classic balancer sends only to healthy targets, and nothing on {} is seen to answer its health check on port {port}",
            target.machine.name
        );
        let help = format!("check port {}, or accept this unknown", self.port);
        let doubt = Obstacle::unknown(reason, help).at(group.place.clone());
        self.trace.provisos.push((Proviso::AlsoListensOn(port), doubt.into()));
        let check = Walk::new(self.network, Protocol::Tcp, port)
            .leg(|walk| walk.open_to_target(own.clone(), &own.address, target));
        for obstacle in check.obstacles().iter().cloned() {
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

fn preserves(group: &TargetGroup, client: &End<'_>) -> Known<bool> {
    all([Ok(client.address.family == group.family), group.preserves_client.value.clone()])
}

pub fn traffic_port(group: &TargetGroup, target: &Target) -> Known<u16> {
    target.port.clone()?.map_or_else(|| group.port.clone(), Ok)
}

fn hairpin(id: &Id, group: &TargetGroup, machine: &Machine) -> Obstacle {
    let name = &machine.name;
    let reason =
        format!("{id} sends {name} back to itself with its own address as the source (a hairpin), which times out");
    let place = group.preserves_client.place.clone().or(group.place.clone());
    Obstacle::new(Cause::NoTarget, reason, "set `preserve_client_ip = false`, or let targets dial each other directly")
        .rooted_in(format!("hairpin {id}"))
        .by(id.clone())
        .at(place)
}

impl AwsNetwork {
    /// Each place where one of the group's targets can be running.
    pub fn members<'a>(&'a self, group: &'a TargetGroup) -> impl Iterator<Item = Known<(&'a Target, Placement<'a>)>> {
        group.targets.iter().flat_map(|target| match target {
            Ok(target) => {
                let machine = self.machines.get(&target.machine).filter(|machine| machine.max_count > 0);
                machine.into_iter().flat_map(|machine| self.placements(machine)).map(|it| Ok((target, it))).collect()
            }
            Err(doubt) => vec![Err(doubt.clone())],
        })
    }
}
