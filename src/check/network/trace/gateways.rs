//! A packet from gateway to gateway, until it arrives or is dropped.

use std::ops::ControlFlow;

use super::Placement;
use super::end::{End, Owner};
use super::walk::Walk;
use crate::check::network::model::{
    Extent, Family, Gateway, Id, NetworkAddress, Range, Route, Subnet, UnseenGateway, UnseenKind, public_address,
};
use crate::check::{Cause, Direction, Obstacle};
use crate::logic::{all, any};

/// A packet on its way. NAT gateways rewrite both of its ends.
pub struct Packet<'a> {
    pub from: End<'a>,
    pub to: End<'a>,
    /// Where it is now. Behind a hub, that is not where `from` is.
    pub at: &'a Subnet,
    /// The IPv4 end that `to` stands for, until a NAT gateway translates it.
    pub behind_nat64: Option<End<'a>>,
    pub passed: Vec<&'a Id>,
}

/// The source as the destination sees it once the packet has arrived, or else the packet as it goes on.
pub type Next<'a> = ControlFlow<End<'a>, Packet<'a>>;

impl<'a> Walk<'a> {
    /// Takes a connection from `from` to the edge of `to`, and gives the source as `to` sees it.
    /// `None` means that the way could not be followed to its end; the trace says why.
    pub fn route_to(&mut self, from: End<'a>, to: End<'a>) -> Option<End<'a>> {
        let mut packet = Packet { at: from.subnet?, from, to, behind_nat64: None, passed: Vec::new() };
        if packet.from.address.family != packet.to.address.family {
            packet.behind_nat64 = Some(std::mem::replace(&mut packet.to, End::outside(NetworkAddress::synthesised())));
        }
        self.check_host_firewall(Direction::Egress, &packet.from, &packet.to);
        self.check_filters(Direction::Egress, &packet.from, &packet.to);
        loop {
            match self.forward(packet)? {
                Next::Break(seen) => return Some(seen),
                Next::Continue(onward) => packet = onward,
            }
        }
    }

    fn forward(&mut self, packet: Packet<'a>) -> Option<Next<'a>> {
        let subnet = packet.at;
        let noun = self.model.phrases.network_noun;
        if packet.to.subnet.is_some_and(|theirs| theirs.id == subnet.id) {
            let has_stayed = packet.from.subnet.is_some_and(|own| own.id == subnet.id);
            self.trace.hop(match (subnet.is_on_internet, has_stayed) {
                (true, _) => "goes to a public address",
                (false, true) => "stays inside the subnet",
                (false, false) => "comes out in the destination's subnet",
            });
            return Some(Next::Break(packet.from));
        }
        self.check_edge(subnet, Direction::Egress, &packet.to.address, packet.from.reply_ports());
        if packet.to.address.network.as_ref() == Some(&subnet.network) {
            self.check_local_route(subnet, &packet.to.address);
            self.trace.hop(format!("takes the {noun}'s local route"));
            return Some(Next::Break(packet.from));
        }
        if let Some(doubt) = self.may_share_network(subnet, &packet.to.address) {
            self.doubt(doubt);
            return Some(Next::Break(packet.from));
        }
        let is_at_home = packet.from.address.network.as_ref() == Some(&subnet.network);
        let table = if is_at_home { packet.from.route_table(subnet) } else { &subnet.route_table };
        let route = self.choose_route(subnet, table, &packet.to.address, packet.from.owner)?;
        self.follow_route(packet, route, is_at_home)
    }

    /// Hands the packet to the route's gateway. One that `is_at_home` is still in the network that it was sent from.
    fn follow_route(&mut self, packet: Packet<'a>, route: &'a Route, is_at_home: bool) -> Option<Next<'a>> {
        let (subnet, noun) = (packet.at, self.model.phrases.network_noun);
        let id = route.gateway.as_ref().inspect_err(|doubt| self.doubt(doubt)).ok()?;
        let (id, gateway) = self.model.gateways.get_key_value(id)?;
        self.trace.hop_through(route.id.clone(), format!("{} sends {} to {id}", route.id, route.destination));
        let dead_end = |why: &str, help: &str| {
            Obstacle::new(Cause::NoRoute, format!("the route for {} leads to {id}, {why}", route.destination), help)
                .rooted_in(format!("{id} {why}"))
                .by(route.id.clone())
                .at(route.place.clone())
        };
        let translates =
            matches!(gateway, Gateway::Nat(_) | Gateway::Instance(_) | Gateway::Hub(_) | Gateway::Unseen(_));
        let obstacle = match gateway {
            _ if packet.behind_nat64.is_some() && !translates => return self.lacks_nat64_route(subnet),
            Gateway::Nat(_) if packet.to.address.family == Family::Ipv6 && packet.behind_nat64.is_none() => {
                dead_end("which carries no IPv6 but NAT64", "route ::/0 to an egress-only or internet gateway")
            }
            Gateway::DeadEnd(obstacle) => Obstacle::clone(obstacle),
            Gateway::Nat(nat) => return self.through_nat(packet, id, nat, route),
            Gateway::Instance(interface) => return self.through_instance(packet, id, interface, route),
            Gateway::Hub(hub) => return self.through_hub(packet, id, hub),
            Gateway::Internet | Gateway::EgressOnly | Gateway::Endpoint | Gateway::Peering(..) if !is_at_home => {
                dead_end(
                    &format!("which carries nothing that comes from another {noun}"),
                    "route it to a NAT gateway first",
                )
            }
            Gateway::Internet | Gateway::EgressOnly if !packet.to.address.is_public() => dead_end(
                "and the internet does not carry private addresses",
                "correct the address, or add a route to the network that holds it",
            )
            .about_address(format!("a private address outside the {noun}")),
            Gateway::Internet if self.is_attached_elsewhere(id, subnet) => {
                dead_end(&format!("which is not attached to this {noun}"), self.model.phrases.attach_gateway)
            }
            Gateway::EgressOnly if packet.to.address.family == Family::Ipv4 => {
                dead_end("which carries only IPv6", "route IPv4 to a NAT gateway")
            }
            Gateway::Internet | Gateway::EgressOnly => {
                let is_egress_only =
                    matches!(gateway, Gateway::EgressOnly) || matches!(packet.from.owner, Owner::Nat(..));
                self.check_public_access(subnet, is_egress_only);
                return self.leave_for_internet(packet, id);
            }
            Gateway::Endpoint => {
                self.trace.hop_through(id.clone(), format!("{id} serves it inside {}", self.model.phrases.cloud));
                return Some(Next::Break(packet.from));
            }
            Gateway::Peering(networks, is_accepted)
                if networks.contains(&subnet.network)
                    && packet.to.address.network.as_ref().is_some_and(|network| networks.contains(network)) =>
            {
                if self.known_or_doubt(is_accepted.clone()) == Some(false) {
                    let reason = format!("nothing in the files accepts {id}, and until then it carries nothing");
                    let help = self.model.phrases.accept_peering;
                    self.meet(Obstacle::unknown(reason, help).by(id.clone()).at(route.place.clone()));
                }
                self.trace.hop_through(id.clone(), format!("{id} joins the two {noun}s"));
                return Some(Next::Break(packet.from));
            }
            Gateway::Unseen(unseen) if unseen.kind != UnseenKind::Peering || !is_on_internet(&packet) => {
                return self.through_unseen(packet, id, unseen, route);
            }
            Gateway::Peering(..) | Gateway::Unseen(_) => {
                let help = format!("give this {noun} a NAT gateway of its own");
                dead_end(&format!("which reaches only the peer {noun}'s own ranges"), &help)
            }
        };
        self.meet(obstacle);
        None
    }

    fn is_attached_elsewhere(&self, gateway: &Id, subnet: &Subnet) -> bool {
        let is_identified = |id: &Id| self.model.networks.get(id).is_some_and(|network| !network.anonymous);
        let is_another =
            |network: &Id| *network != subnet.network && is_identified(network) && is_identified(&subnet.network);
        self.model.attachments.get(gateway).is_some_and(|network| network.as_ref().is_none_or(is_another))
    }

    fn leave_for_internet(&mut self, packet: Packet<'a>, gateway: &Id) -> Option<Next<'a>> {
        let Packet { from, to, .. } = packet;
        let address = match from.address.family {
            Family::Ipv4 => self.known_or_doubt(from.public_ipv4())?,
            Family::Ipv6 => Some(from.address.clone()),
        };
        match (address, from.owner, from.subnet) {
            (Some(address), owner, _) => {
                self.trace.hop_through(gateway.clone(), format!("{gateway} sends it out from {address}"));
                return Some(Next::Break(End { owner, ..End::outside(address) }));
            }
            (None, Owner::Interface(interface), Some(subnet)) => {
                return self.leave_without_public_address(Placement { interface, subnet }, &to.address);
            }
            (None, Owner::Nat(id, nat), _) => {
                let reason = format!("{id} has no public address, so an internet gateway drops its traffic");
                let help = self.model.phrases.make_nat_public;
                self.meet(Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(nat.place.clone()));
            }
            (None, ..) => {
                let reason = "a load balancer cannot reach its targets through an internet gateway";
                let help = format!("put the targets in the balancer's {}", self.model.phrases.network_noun);
                self.meet(Obstacle::new(Cause::NoRoute, reason, help));
            }
        }
        None
    }

    /// Some clouds translate at the internet gateway, and let their own services be reached with no translation.
    fn leave_without_public_address(&mut self, sender: Placement<'a>, to: &NetworkAddress) -> Option<Next<'a>> {
        let subnet = sender.subnet;
        let reaches_service = all([Ok(self.model.is_cloud_service(to)), subnet.reaches_services.clone()]);
        if let Ok(Some(id)) = &subnet.translator
            && let Some((id, Gateway::Nat(nat))) = self.model.gateways.get_key_value(id)
        {
            let reserved = self.known_or_doubt(nat.public_address.clone())?;
            let address = public_address(id, reserved.as_ref());
            self.trace.hop_through(id.clone(), format!("{id} sends it out from {address}"));
            return Some(Next::Break(End { owner: Owner::Nat(id, nat), ..End::outside(address) }));
        }
        if self.known_or_doubt(reaches_service)? {
            let cloud = self.model.phrases.cloud;
            self.trace.hop(format!("subnet {} reaches the services of {cloud} without a public address", subnet.name));
            return Some(Next::Break(End::of_interface(sender, Family::Ipv4)));
        }
        self.known_or_doubt(subnet.translator.clone())?;
        self.meet(self.lacks_public_address(sender));
        None
    }

    fn through_unseen(
        &mut self,
        packet: Packet<'a>,
        id: &Id,
        gateway: &UnseenGateway,
        route: &Route,
    ) -> Option<Next<'a>> {
        let to = packet.behind_nat64.unwrap_or(packet.to).address;
        let phrases = self.model.phrases;
        let Some(reaches) = &gateway.reaches else {
            let reason = format!("what lies behind the {} {id} is not in the files", gateway.kind);
            let help = phrases.describe_gateway.replace("{gateway}", id);
            let obstacle = self.platform.doubt_over_existing(id, Obstacle::unknown(reason, help));
            self.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        };
        if !self.known_or_doubt(any(reaches.iter().map(|net| Range::Net(*net).covers(&to, phrases))))? {
            let reason =
                format!("the route for {} leads to {id}, which by the facts does not reach it", route.destination);
            let obstacle = Obstacle::new(Cause::NoRoute, reason, phrases.correct_gateway.replace("{gateway}", id));
            self.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        }
        self.trace.hop_through(id.clone(), format!("by the facts, {id} reaches {to}"));
        let seen = if to.is_public() && to.family == Family::Ipv4 {
            NetworkAddress {
                owners: vec![id.clone()],
                ..NetworkAddress::new(Family::Ipv4, Extent::Allocated { fresh: false })
            }
        } else {
            packet.from.address
        };
        Some(Next::Break(End { owner: packet.from.owner, ..End::outside(seen) }))
    }
}

fn is_on_internet(packet: &Packet<'_>) -> bool {
    matches!(packet.to.address.extent, Extent::Internet { .. } | Extent::Allocated { .. })
}
