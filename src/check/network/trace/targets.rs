//! From a load balancer to the machines in a target group.

use std::sync::LazyLock;

use ipnet::IpNet;

use super::balancer::AcceptedConnection;
use super::end::{End, Owner};
use super::walk::Walk;
use super::{Placement, best, worst};
use crate::check::model::known::exists;
use crate::check::network::model::{
    Balancer, Id, Interface, Membership, Model, NetworkAddress, Subnet, Target, TargetGroup, TargetQuestion,
};
use crate::check::{Cause, Direction, FlowVerdict, JOIN_PORTS, Known, Obstacle, Protocol, Proviso, Trace};
use crate::logic::{all, any};

/// To try so few costs less than to remember which is best.
const FEW_TARGETS: usize = 4;

impl<'a> Walk<'a> {
    /// One target is enough: health checks take the others out.
    pub fn forward_to_group(&mut self, id: &Id, accepted: &AcceptedConnection<'a, '_>) {
        let Some(group) = self.model.target_groups.get(id) else { return };
        let client = match accepted.client.owner {
            Owner::Interface(client) if accepted.client.subnet.is_some() => Some(client),
            _ => None,
        };
        let candidates = self.candidates(id, group, accepted, client);
        let legs = candidates.iter().filter_map(|target| self.try_target(id, group, target, accepted, client));
        let leg = best(legs).unwrap_or_else(|| {
            let reason = format!("no {} is attached to {id}", self.model.phrases.target_noun);
            let help = self.model.phrases.attach_target;
            let usual = Obstacle::new(Cause::NoTarget, reason, help).by(id.clone()).at(group.place.clone());
            self.leg(|walk| walk.meet(group.if_no_target.clone().unwrap_or(usual)))
        });
        self.trace.pool.get_or_insert_with(|| id.clone());
        self.trace.extend(leg);
        if let Some(client) = client
            && client.max_count > 0
            && preserves(group, &accepted.client) == Ok(true)
            && !self.model.attachments(id, &client.id).is_empty()
        {
            let headline =
                format!("{} times out whenever {} sends it to itself", client.name, accepted.front.balancer.name);
            self.trace.cautions.push(self.hairpin(id, group, client).headline(headline));
        }
    }

    /// The targets among which the best one is. Clients that look alike to the targets share the search for it.
    fn candidates(
        &self,
        id: &Id,
        group: &'a TargetGroup,
        accepted: &AcceptedConnection<'a, '_>,
        client: Option<&Interface>,
    ) -> &'a [Known<Target>] {
        // Through a passthrough balancer, targets see the client's labels too.
        if group.targets.len() <= FEW_TARGETS || group.passes_through {
            return &group.targets;
        }
        let may_be_seen = preserves(group, &accepted.client) != Ok(false);
        let question = TargetQuestion {
            group: id.clone(),
            balancer: accepted.front.balancer.id.clone(),
            subnet: accepted.subnet.id.clone(),
            is_dialled_by_name: accepted.front.side.is_none(),
            protocol: self.protocol,
            port: self.port,
            client_family: accepted.client.address.family,
            client: may_be_seen.then(|| self.model.as_rules_see(&accepted.client.address)),
        };
        let position = self.model.best_targets().answer(question, || self.best_for_outsider(id, group, accepted));
        let Some(position) = position else { return &[] };
        match (&group.targets[position], client) {
            // A hairpin may make this one worse than the others.
            (Ok(target), Some(client)) if target.interface == client.id => &group.targets,
            _ => &group.targets[position..=position],
        }
    }

    /// The position of the target that fares best with a client that is none of them; among equals, the first.
    fn best_for_outsider(
        &self,
        id: &Id,
        group: &'a TargetGroup,
        accepted: &AcceptedConnection<'a, '_>,
    ) -> Option<usize> {
        let mut failures = Vec::new();
        for (position, target) in group.targets.iter().enumerate() {
            match self.try_target(id, group, target, accepted, None).map(|leg| leg.verdict()) {
                Some(FlowVerdict::Reachable) => return Some(position),
                Some(verdict) => failures.push((verdict, position)),
                None => {}
            }
        }
        failures.into_iter().min().map(|(_, position)| position)
    }

    /// The best way to a place where the target can be running, if there is any such place.
    fn try_target(
        &self,
        id: &Id,
        group: &TargetGroup,
        target: &'a Known<Target>,
        accepted: &AcceptedConnection<'a, '_>,
        client: Option<&Interface>,
    ) -> Option<Trace> {
        best(self.model.places_of(target).into_iter().map(|member| {
            self.leg(|walk| {
                let Some((target, placement)) = walk.known_or_doubt(member) else { return };
                walk.require_zone(id, group, accepted, placement);
                let is_client = client.is_some_and(|client| client.id == target.interface);
                if is_client
                    && placement.interface.max_count <= 1
                    && walk.known_or_doubt(preserves(group, &accepted.client)) == Some(true)
                {
                    walk.meet(walk.hairpin(id, group, placement.interface));
                }
                walk.forward_to_target(id, group, target, placement, accepted);
            })
        }))
    }

    fn require_zone(
        &mut self,
        id: &Id,
        group: &TargetGroup,
        accepted: &AcceptedConnection<'a, '_>,
        target: Placement<'a>,
    ) {
        let balancer = accepted.front.balancer;
        let shares_zone = |subnet: &Subnet| subnet.shares_zone_with(target.subnet);
        let cross_zone = group.cross_zone.clone().and_then(|own| own.map_or_else(|| balancer.cross_zone.clone(), Ok));
        let from_here = any([Ok(accepted.front.side.is_none()), cross_zone, shares_zone(accepted.subnet)]);
        let (reason, help) =
            if self.known_or_doubt(any(self.model.subnets_of(balancer).map(shares_zone))) == Some(false) {
                (
                    format!("{} has no subnet in the zones of the targets of {id}", balancer.id),
                    "give it a subnet in their zones",
                )
            } else if self.known_or_doubt(from_here) == Some(false) {
                let reason = format!(
                    "{id} has no target in the zone of subnet {}, and cross-zone balancing is off",
                    accepted.subnet.name
                );
                (reason, self.model.phrases.turn_on_cross_zone)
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
        accepted: &AcceptedConnection<'a, '_>,
    ) {
        self.known_or_doubt(exists(&target.doubt));
        let port = if group.passes_through { Ok(self.port) } else { traffic_port(group, target) };
        let Some(port) = self.known_or_doubt(port) else { return };
        self.port = port;
        let text = format!("{id} forwards to {} on port {port}", placement.interface.name);
        self.trace.hop_through(id.clone(), text);
        let phrases = self.model.phrases;
        let own = self.side_towards(accepted.front.balancer, accepted.subnet, group, placement);
        if !group.fails_open {
            self.require_health(group, &own, placement);
        }
        if JOIN_PORTS.contains(&port) && group.sends_proxy_header.value != Ok(false) {
            let reason =
                format!("{id} starts each connection with a PROXY header, which a cluster's own servers refuse");
            let help = format!("{}, or accept this unknown if a proxy takes the connection", phrases.drop_proxy_header);
            self.meet(Obstacle::unknown(reason, help).by(id.clone()).at(group.sends_proxy_header.place.clone()));
        }
        if group.passes_through {
            self.require_address(placement, group.family);
            static ANYONE: LazyLock<Membership> =
                LazyLock::new(|| Membership { has_every_label: true, ..Membership::default() });
            let mut client = accepted.client.clone();
            if accepted.sender.is_none() && !accepted.subnet.is_on_internet {
                client.membership = Some(&ANYONE);
            }
            return self.enter_interface(&End::of_interface(placement, group.family), &client);
        }
        if !group.sends_from.is_empty() {
            return self.open_from_ranges(&group.sends_from, placement);
        }
        let is_far = self.share_network(accepted.subnet, placement.subnet) == Ok(false);
        if is_far && self.known_or_doubt(preserves(group, &accepted.client)) == Some(true) {
            let noun = phrases.network_noun;
            let reason =
                format!("{id} preserves clients' addresses, which works only for targets in the balancer's {noun}");
            let place = group.preserves_client.place.clone().or(group.place.clone());
            self.meet(Obstacle::new(Cause::NoTarget, reason, phrases.hide_clients).at(place));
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

    /// A balancer that is in several networks sends from the target's.
    pub fn side_towards(
        &self,
        balancer: &'a Balancer,
        usual: &'a Subnet,
        group: &TargetGroup,
        target: Placement<'a>,
    ) -> End<'a> {
        let mut subnets = std::iter::once(usual).chain(self.model.subnets_of(balancer));
        let subnet = subnets.find(|subnet| subnet.network == target.subnet.network).unwrap_or(usual);
        End::of_balancer(balancer, subnet, group.family)
    }

    fn require_health(&mut self, group: &TargetGroup, own: &End<'a>, target: Placement<'a>) {
        let Some(port) = self.known_or_doubt(group.health_check_port.clone()) else { return };
        let port = port.unwrap_or(self.port);
        let balancer = self.model.phrases.strict_balancer;
        if port == self.port && group.checks_in_plain_http {
            let reason = format!("{balancer} sends only to healthy targets, and checks port {port} without TLS");
            let doubt = Obstacle::unknown(reason, "check that port by TCP, or with TLS").at(group.place.clone());
            self.trace.provisos.push((Proviso::AnswersPlainHttp, doubt.into()));
        }
        if port == self.port && group.checks_from == group.sends_from {
            return;
        }
        if port != self.port {
            let reason = format!(
                "{balancer} sends only to healthy targets, and nothing on {} is seen to answer its health check on port {port}",
                target.interface.name
            );
            let help = format!("check port {}, or accept this unknown", self.port);
            let doubt = Obstacle::unknown(reason, help).at(group.place.clone());
            self.trace.provisos.push((Proviso::AlsoListensOn(port), doubt.into()));
        }
        let check = self.cloud().walk(Protocol::Tcp, port).leg(|walk| walk.check_health(group, own, target));
        for obstacle in check.obstacles().iter().cloned() {
            let reason = format!("{}, so the health check fails, and {balancer} sends it nothing", obstacle.reason);
            self.trace.meet(if obstacle.cause == Cause::Unknown { obstacle } else { Obstacle { reason, ..obstacle } });
        }
    }

    pub fn check_health(&mut self, group: &TargetGroup, own: &End<'a>, target: Placement<'a>) {
        if group.checks_from.is_empty() {
            self.open_to_target(own.clone(), &own.address, target);
        } else {
            self.open_from_ranges(&group.checks_from, target);
        }
    }

    /// What the cloud sends from its own ranges needs no route, but may come from any of them.
    fn open_from_ranges(&mut self, ranges: &[IpNet], target: Placement<'a>) {
        let legs = ranges.iter().map(|range| {
            let from = End::outside(NetworkAddress::within(*range));
            self.leg(|walk| walk.enter_interface(&End::of_interface(target, from.address.family), &from))
        });
        self.trace.extend(worst(legs).unwrap_or_default());
    }

    fn hairpin(&self, id: &Id, group: &TargetGroup, interface: &Interface) -> Obstacle {
        let name = &interface.name;
        let reason =
            format!("{id} sends {name} back to itself with its own address as the source (a hairpin), which times out");
        let help = format!("{}, or let targets dial each other directly", self.model.phrases.hide_clients);
        let place = group.preserves_client.place.clone().or(group.place.clone());
        Obstacle::new(Cause::NoTarget, reason, help).rooted_in(format!("hairpin {id}")).by(id.clone()).at(place)
    }

    /// The target's rules see `shown` as the source, with the balancer's labels and never the client's.
    fn open_to_target(&mut self, own: End<'a>, shown: &NetworkAddress, target: Placement<'a>) {
        self.require_address(target, own.address.family);
        let to = End::of_interface(target, own.address.family);
        let Some(seen) = self.route_to(own, to.clone()) else { return };
        if seen.address.network.as_ref().is_some_and(|network| *network != target.subnet.network) {
            self.check_return_route(target.subnet, &to, &seen);
        }
        if seen.subnet.is_none_or(|subnet| subnet.id != target.subnet.id) {
            self.check_edge(target.subnet, Direction::Ingress, shown, seen.reply_ports());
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

impl Model {
    /// Each place where one of the group's targets can be running.
    pub fn members<'a>(&'a self, group: &'a TargetGroup) -> impl Iterator<Item = Known<(&'a Target, Placement<'a>)>> {
        group.targets.iter().flat_map(|target| self.places_of(target))
    }

    fn places_of<'a>(&'a self, target: &'a Known<Target>) -> Vec<Known<(&'a Target, Placement<'a>)>> {
        match target {
            Ok(target) => {
                let interface = self.interfaces.get(&target.interface).filter(|interface| interface.max_count > 0);
                interface
                    .into_iter()
                    .flat_map(|interface| self.placements(interface))
                    .map(|it| Ok((target, it)))
                    .collect()
            }
            Err(doubt) => vec![Err(doubt.clone())],
        }
    }
}
