//! A packet from gateway to gateway, until it arrives or is dropped.

use std::ops::ControlFlow;

use super::Placement;
use super::end::{End, Owner};
use super::walk::Walk;
use crate::check::network::aws::address::{Address, Extent, Family, Range};
use crate::check::network::aws::missing_facts::{Section, undescribed};
use crate::check::network::aws::model::{Gateway, Id, Route, Subnet, UnseenGateway, UnseenKind};
use crate::check::{Cause, Direction, Obstacle};
use crate::logic::any;

/// A packet on its way. NAT gateways rewrite both of its ends.
pub struct Packet<'a> {
    pub from: End<'a>,
    pub to: End<'a>,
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
        let mut packet = if from.address.family == to.address.family {
            Packet { from, to, behind_nat64: None, passed: Vec::new() }
        } else {
            Packet { from, to: End::outside(Address::synthesised()), behind_nat64: Some(to), passed: Vec::new() }
        };
        self.check_groups(Direction::Egress, &packet.from, &packet.to);
        loop {
            match self.forward(packet)? {
                Next::Break(seen) => return Some(seen),
                Next::Continue(onward) => packet = onward,
            }
        }
    }

    fn forward(&mut self, packet: Packet<'a>) -> Option<Next<'a>> {
        let subnet = packet.from.subnet?;
        if packet.to.subnet.is_some_and(|theirs| theirs.id == subnet.id) {
            self.trace.hop("stays inside the subnet");
            return Some(Next::Break(packet.from));
        }
        self.check_acl(subnet, Direction::Egress, &packet.to.address, packet.from.reply_ports());
        if packet.to.address.vpc.as_ref() == Some(&subnet.vpc) {
            self.check_local_route(subnet, &packet.to.address);
            self.trace.hop("takes the VPC's local route");
            return Some(Next::Break(packet.from));
        }
        if let Some(doubt) = self.may_share_vpc(subnet, &packet.to.address) {
            self.doubt(doubt);
            return Some(Next::Break(packet.from));
        }
        let route = self.choose_route(subnet, &packet.to.address, &packet.from)?;
        let id = route.gateway.as_ref().inspect_err(|doubt| self.doubt(doubt)).ok()?;
        let (id, gateway) = self.network.gateways.get_key_value(id)?;
        self.trace.hop_through(route.id.clone(), format!("{} sends {} to {id}", route.id, route.destination));
        let dead_end = |why: &str, help: &str| {
            Obstacle::new(Cause::NoRoute, format!("the route for {} leads to {id}, {why}", route.destination), help)
                .rooted_in(format!("{id} {why}"))
                .by(route.id.clone())
                .at(route.place.clone())
        };
        let translates = matches!(gateway, Gateway::Nat(_) | Gateway::Instance(_) | Gateway::Unseen(_));
        let obstacle = match gateway {
            _ if packet.behind_nat64.is_some() && !translates => return self.lacks_nat64_route(subnet),
            Gateway::Nat(_) if packet.to.address.family == Family::Ipv6 && packet.behind_nat64.is_none() => {
                dead_end("which carries no IPv6 but NAT64", "route ::/0 to an egress-only or internet gateway")
            }
            Gateway::Nat(nat) => return self.through_nat(packet, id, nat, route),
            Gateway::Instance(machine) => return self.through_instance(packet, id, machine, route),
            Gateway::Internet | Gateway::EgressOnly if !packet.to.address.is_public() => dead_end(
                "and the internet does not carry private addresses",
                "correct the address, or add a route to the network that holds it",
            )
            .about_address("a private address outside the VPC"),
            Gateway::Internet if self.is_attached_elsewhere(id, subnet) => {
                dead_end("which is not attached to this VPC", "set the gateway's `vpc_id`")
            }
            Gateway::EgressOnly if packet.to.address.family == Family::Ipv4 => {
                dead_end("which carries only IPv6", "route IPv4 to a NAT gateway")
            }
            Gateway::Internet | Gateway::EgressOnly => {
                let is_egress_only =
                    matches!(gateway, Gateway::EgressOnly) || matches!(packet.from.owner, Owner::Nat(..));
                self.check_public_access(subnet, is_egress_only);
                return self.leave_for_internet(packet.from, id);
            }
            Gateway::Endpoint => {
                self.trace.hop_through(id.clone(), format!("{id} serves it inside AWS"));
                return Some(Next::Break(packet.from));
            }
            Gateway::Peering(vpcs, is_accepted)
                if packet.to.address.vpc.as_ref().is_some_and(|vpc| vpcs.contains(vpc)) =>
            {
                if self.known_or_doubt(is_accepted.clone()) == Some(false) {
                    let reason = format!("nothing in the files accepts {id}, and until then it carries nothing");
                    let help = "set `auto_accept = true`, or add an `aws_vpc_peering_connection_accepter`";
                    self.meet(Obstacle::unknown(reason, help).by(id.clone()).at(route.place.clone()));
                }
                self.trace.hop_through(id.clone(), format!("{id} joins the two VPCs"));
                return Some(Next::Break(packet.from));
            }
            Gateway::Unseen(unseen) if unseen.kind != UnseenKind::Peering || !is_on_internet(&packet) => {
                return self.through_unseen(packet, id, unseen, route);
            }
            Gateway::Peering(..) | Gateway::Unseen(_) => {
                dead_end("which reaches only the peer VPC's own ranges", "give this VPC a NAT gateway of its own")
            }
        };
        self.meet(obstacle);
        None
    }

    fn is_attached_elsewhere(&self, gateway: &Id, subnet: &Subnet) -> bool {
        let is_identified = |id: &Id| self.network.vpcs.get(id).is_some_and(|vpc| !vpc.anonymous);
        let is_another = |vpc: &Id| *vpc != subnet.vpc && is_identified(vpc) && is_identified(&subnet.vpc);
        self.network.attachments.get(gateway).is_some_and(|vpc| vpc.as_ref().is_none_or(is_another))
    }

    fn leave_for_internet(&mut self, from: End<'a>, gateway: &Id) -> Option<Next<'a>> {
        let address = match from.address.family {
            Family::Ipv4 => self.known_or_doubt(from.public_ipv4())?,
            Family::Ipv6 => Some(from.address.clone()),
        };
        match (address, from.owner, from.subnet) {
            (Some(address), owner, _) => {
                self.trace.hop_through(gateway.clone(), format!("{gateway} sends it out from {address}"));
                return Some(Next::Break(End { owner, ..End::outside(address) }));
            }
            (None, Owner::Machine(machine), Some(subnet)) => {
                self.meet(Placement { machine, subnet }.lacks_public_address());
            }
            (None, Owner::Nat(id, nat), _) => {
                let reason = format!("{id} has no public address, so an internet gateway drops its traffic");
                let help = "make it a public NAT gateway, with an `allocation_id`";
                self.meet(Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(nat.place.clone()));
            }
            (None, ..) => {
                let reason = "a load balancer cannot reach its targets through an internet gateway";
                self.meet(Obstacle::new(Cause::NoRoute, reason, "put the targets in the balancer's VPC"));
            }
        }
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
        let fact = format!("`aws.gateways.\"{id}\".reaches` in facts.yaml");
        let Some(reaches) = &gateway.reaches else {
            let reason = format!("what lies behind the {} {id} is not in the files", gateway.kind);
            let obstacle = match self.network.missing_facts.has(Section::Gateways, id) {
                true => undescribed(reason, id),
                false => Obstacle::unknown(reason, format!("list the ranges that it reaches under {fact}")),
            };
            self.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        };
        if !self.known_or_doubt(any(reaches.iter().map(|net| Range::Net(*net).covers(&to))))? {
            let reason =
                format!("the route for {} leads to {id}, which by the facts does not reach it", route.destination);
            let obstacle = Obstacle::new(Cause::NoRoute, reason, format!("route it elsewhere, or correct {fact}"));
            self.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        }
        self.trace.hop_through(id.clone(), format!("by the facts, {id} reaches {to}"));
        let seen = if to.is_public() && to.family == Family::Ipv4 {
            Address { owners: vec![id.clone()], ..Address::new(Family::Ipv4, Extent::Allocated { fresh: false }) }
        } else {
            packet.from.address
        };
        Some(Next::Break(End { owner: packet.from.owner, ..End::outside(seen) }))
    }
}

fn is_on_internet(packet: &Packet<'_>) -> bool {
    matches!(packet.to.address.extent, Extent::Internet { .. } | Extent::Allocated { .. })
}
