//! Route tables and the gateways that they lead to.

use std::ops::ControlFlow;

use super::Placement;
use super::end::{End, Holder};
use super::walk::Walk;
use crate::check::aws::address::{Address, Extent, Family, NAT64, Range};
use crate::check::aws::known::{Doubt, all, any, exists};
use crate::check::aws::model::{Gateway, Id, Nat, Route, Subnet, UnseenGateway, UnseenKind};
use crate::check::{Cause, Direction, Obstacle};

/// A packet on its way. NAT gateways rewrite both of its ends.
struct Packet<'a> {
    from: End<'a>,
    to: End<'a>,
    /// The IPv4 end that `to` stands for, until a NAT gateway translates it.
    behind_nat64: Option<End<'a>>,
    passed: Vec<&'a Id>,
}

/// The source as the destination sees it once the packet has arrived, or else the packet as it goes on.
type Next<'a> = ControlFlow<End<'a>, Packet<'a>>;

impl<'a> Walk<'a> {
    /// Takes a connection from `from` to the edge of `to`, and gives the source as `to` sees it.
    /// `None` means that the way could not be followed to its end; the trace says why.
    pub fn carry(&mut self, from: End<'a>, to: End<'a>) -> Option<End<'a>> {
        let mut packet = if from.address.family == to.address.family {
            Packet { from, to, behind_nat64: None, passed: Vec::new() }
        } else {
            Packet { from, to: End::outside(Address::synthesised()), behind_nat64: Some(to), passed: Vec::new() }
        };
        self.pass_groups(Direction::Egress, &packet.from, &packet.to);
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
        self.cross_acl(subnet, Direction::Egress, &packet.to.address, packet.from.reply_ports());
        if packet.to.address.vpc.as_ref() == Some(&subnet.vpc) {
            self.take_local_route(subnet, &packet.to.address);
            return Some(Next::Break(packet.from));
        }
        if let Some(doubt) = self.may_share_vpc(subnet, &packet.to.address) {
            self.doubt(doubt);
            return Some(Next::Break(packet.from));
        }
        let route = self.look_up(subnet, &packet.to.address, &packet.from)?;
        let id = route.gateway.as_ref().inspect_err(|doubt| self.doubt(doubt)).ok()?;
        let (id, gateway) = self.network.gateways.get_key_value(id)?;
        self.trace.hop_through(route.id.clone(), format!("{} sends {} to {id}", route.id, route.destination));
        let dead_end = |why: &str, help: &str| {
            Obstacle::new(Cause::NoRoute, format!("the route for {} leads to {id}, {why}", route.destination), help)
                .rooted_in(format!("{id} {why}"))
                .by(route.id.clone())
                .at(route.place.clone())
        };
        let translates = matches!(gateway, Gateway::Nat(_) | Gateway::Unseen(_));
        let obstacle = match gateway {
            _ if packet.behind_nat64.is_some() && !translates => return self.lacks_nat64_route(subnet),
            Gateway::Nat(_) if packet.to.address.family == Family::Ipv6 && packet.behind_nat64.is_none() => {
                dead_end("which carries no IPv6 but NAT64", "route ::/0 to an egress-only or internet gateway")
            }
            Gateway::Nat(nat) => return self.through_nat(packet, id, nat, route),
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
            Gateway::Internet | Gateway::EgressOnly => return self.leave_for_internet(packet.from, id),
            Gateway::Endpoint => {
                self.trace.hop_through(id.clone(), format!("{id} serves it inside AWS"));
                return Some(Next::Break(packet.from));
            }
            Gateway::Peering(vpcs) if packet.to.address.vpc.as_ref().is_some_and(|vpc| vpcs.contains(vpc)) => {
                self.trace.hop_through(id.clone(), format!("{id} joins the two VPCs"));
                return Some(Next::Break(packet.from));
            }
            Gateway::Unseen(unseen) if unseen.kind != UnseenKind::Peering || !is_on_internet(&packet) => {
                return self.through_unseen(packet, id, unseen, route);
            }
            Gateway::Peering(_) | Gateway::Unseen(_) => {
                dead_end("which reaches only the peer VPC's own ranges", "give this VPC a NAT gateway of its own")
            }
        };
        self.trace.meet(obstacle);
        None
    }

    /// Set if an address that seems to be in another VPC may be in the subnet's own.
    fn may_share_vpc(&self, subnet: &Subnet, address: &Address) -> Option<&'a Doubt> {
        let vpcs = [&subnet.vpc, address.vpc.as_ref()?].into_iter().filter_map(|id| self.network.vpcs.get(id));
        vpcs.filter(|vpc| vpc.anonymous).find_map(|vpc| vpc.unseen.as_ref())
    }

    fn is_attached_elsewhere(&self, gateway: &Id, subnet: &Subnet) -> bool {
        let is_identified = |id: &Id| self.network.vpcs.get(id).is_some_and(|vpc| !vpc.anonymous);
        let is_another = |vpc: &Id| *vpc != subnet.vpc && is_identified(vpc) && is_identified(&subnet.vpc);
        self.network.attachments.get(gateway).is_some_and(|vpc| vpc.as_ref().is_none_or(is_another))
    }

    fn take_local_route(&mut self, subnet: &Subnet, to: &Address) {
        let table = subnet.route_table.as_ref().ok().and_then(|id| self.network.route_tables.get(id));
        let vpc_ranges = self.network.vpcs.get(&subnet.vpc).map_or(&[][..], |vpc| &vpc.ranges);
        let diverts = |route: &&Route| {
            let Range::Net(net) = route.destination else { return false };
            let inside = vpc_ranges.iter().any(|range| matches!(range, Range::Net(whole) if whole.contains(&net)));
            inside && route.destination.covers(to) == Ok(true)
        };
        match table.and_then(|table| table.routes.iter().find(diverts)) {
            Some(route) => self.trace.meet(
                Obstacle::unknown(
                    format!(
                        "{} diverts {} through a middlebox, whose rules are not modelled",
                        route.id, route.destination
                    ),
                    "accept this unknown if the middlebox lets the connection through",
                )
                .by(route.id.clone())
                .at(route.place.clone()),
            ),
            None => self.trace.hop("takes the VPC's local route"),
        }
    }

    /// The longest prefix that covers `to`. A longer one that might leaves the way unknown.
    fn look_up(&mut self, subnet: &Subnet, to: &Address, from: &End<'a>) -> Option<&'a Route> {
        let id = self.holds(subnet.route_table.clone())?;
        let routes = self.network.route_tables.get(&id).map_or(&[][..], |table| &table.routes);
        let candidates = routes.iter().map(|route| (route, all([route.destination.covers(to), exists(&route.doubt)])));
        let longest = candidates
            .filter(|(_, matches)| *matches != Ok(false))
            .max_by_key(|(route, matches)| (route.destination.specificity(), matches.is_ok(), &route.id));
        match longest {
            Some((route, matches)) => self.holds(matches).map(|_| route),
            None if to.net() == Some(NAT64) => self.lacks_nat64_route(subnet),
            None => {
                self.trace.meet(self.no_route(subnet, &id, to, from));
                None
            }
        }
    }

    fn no_route(&self, subnet: &Subnet, table: &Id, to: &Address, from: &End<'a>) -> Obstacle {
        let whose = match from.holder {
            Holder::Nat(id, _) => format!("subnet {}, where {id} sits,", subnet.name),
            _ => format!("subnet {}", subnet.name),
        };
        let wanted = if to.is_public() { to.family.everywhere().to_string() } else { to.to_string() };
        let gateway = match (to.is_public(), to.family, from.holder) {
            (false, ..) => "the network that holds it, or correct the address",
            (true, Family::Ipv6, _) => "an egress-only or internet gateway",
            (true, Family::Ipv4, Holder::Nat(..)) => "an internet gateway",
            (true, Family::Ipv4, _) => "a NAT or internet gateway",
        };
        let reason = format!("{whose} uses {table}, which has no route for {wanted}");
        Obstacle::new(Cause::NoRoute, reason, format!("add a route for {wanted} to {gateway}"))
            .rooted_in(format!("no route for {wanted}"))
            .by(table.clone())
            .at(self.table_place(subnet))
    }

    fn lacks_nat64_route<T>(&mut self, subnet: &Subnet) -> Option<T> {
        let table = subnet.route_table.clone().ok()?;
        let reason = format!("subnet {} uses {table}, which does not send {NAT64} to a NAT gateway", subnet.name);
        let obstacle = Obstacle::new(Cause::NoRoute, reason, format!("add a route for {NAT64} to a NAT gateway"))
            .rooted_in("no NAT64 route")
            .plural(format!("the route tables of subnets {{}} do not send {NAT64} to a NAT gateway"), &subnet.name)
            .about_address("has only IPv4 addresses, so it needs NAT64");
        self.trace.meet(obstacle.by(table).at(self.table_place(subnet)));
        None
    }

    fn table_place(&self, subnet: &Subnet) -> Option<crate::source::Span> {
        let table = subnet.route_table.as_ref().ok().and_then(|id| self.network.route_tables.get(id));
        table.and_then(|table| table.place.clone()).or(subnet.place.clone())
    }

    fn through_nat(&mut self, mut packet: Packet<'a>, id: &'a Id, nat: &'a Nat, route: &Route) -> Option<Next<'a>> {
        let home = self.network.subnets.get(&nat.subnet)?;
        if packet.passed.contains(&id) {
            let reason =
                format!("{id} sits in subnet {}, whose route for {} leads back to it", home.name, route.destination);
            let help = "move the NAT gateway to a subnet that routes to an internet gateway";
            self.trace.meet(Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(nat.place.clone()));
            return None;
        }
        if packet.from.subnet.is_some_and(|own| own.id != home.id) {
            self.cross_acl(home, Direction::Ingress, &packet.from.address, packet.from.reply_ports());
        }
        let what = if packet.behind_nat64.is_some() { "translates it to IPv4" } else { "takes it on" };
        self.trace.hop_through(id.clone(), format!("{id} {what}, from subnet {}", home.name));
        packet.passed.push(id);
        let mut from = End { holder: Holder::Nat(id, nat), ..End::inside(home, Family::Ipv4, None) };
        from.address.owners.push(id.clone());
        let to = packet.behind_nat64.unwrap_or(packet.to);
        Some(Next::Continue(Packet { from, to, behind_nat64: None, passed: packet.passed }))
    }

    fn leave_for_internet(&mut self, from: End<'a>, gateway: &Id) -> Option<Next<'a>> {
        let address = match from.address.family {
            Family::Ipv4 => self.holds(from.public_ipv4())?,
            Family::Ipv6 => Some(from.address.clone()),
        };
        match (address, from.holder, from.subnet) {
            (Some(address), holder, _) => {
                self.trace.hop_through(gateway.clone(), format!("{gateway} sends it out from {address}"));
                return Some(Next::Break(End { holder, ..End::outside(address) }));
            }
            (None, Holder::Machine(machine), Some(subnet)) => {
                self.trace.meet(Placement { machine, subnet }.lacks_public_address());
            }
            (None, Holder::Nat(id, nat), _) => {
                let reason = format!("{id} has no public address, so an internet gateway drops its traffic");
                let help = "make it a public NAT gateway, with an `allocation_id`";
                self.trace.meet(Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(nat.place.clone()));
            }
            (None, ..) => {
                let reason = "a load balancer cannot reach its targets through an internet gateway";
                self.trace.meet(Obstacle::new(Cause::NoRoute, reason, "put the targets in the balancer's VPC"));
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
            let obstacle = Obstacle::unknown(reason, format!("list the ranges that it reaches under {fact}"));
            self.trace.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        };
        if !self.holds(any(reaches.iter().map(|net| Range::Net(*net).covers(&to))))? {
            let reason =
                format!("the route for {} leads to {id}, which by the facts does not reach it", route.destination);
            let obstacle = Obstacle::new(Cause::NoRoute, reason, format!("route it elsewhere, or correct {fact}"));
            self.trace.meet(obstacle.by(id.clone()).at(route.place.clone()));
            return None;
        }
        self.trace.hop_through(id.clone(), format!("by the facts, {id} reaches {to}"));
        let seen = if to.is_public() && to.family == Family::Ipv4 {
            Address { owners: vec![id.clone()], ..Address::new(Family::Ipv4, Extent::Allocated { fresh: false }) }
        } else {
            packet.from.address
        };
        Some(Next::Break(End { holder: packet.from.holder, ..End::outside(seen) }))
    }

    /// Replies to a source outside the VPC need a route of their own.
    pub fn route_back(&mut self, subnet: &Subnet, seen: &End<'a>) {
        if seen.address.vpc.as_ref() == Some(&subnet.vpc) || self.may_share_vpc(subnet, &seen.address).is_some() {
            return;
        }
        let Some(route) = self.look_up(subnet, &seen.address, &End::outside(seen.address.clone())) else { return };
        let Some(id) = self.holds(route.gateway.clone()) else { return };
        let leads_back = match self.network.gateways.get(&id) {
            Some(Gateway::Internet) => seen.address.is_public(),
            Some(Gateway::Peering(_) | Gateway::Unseen(_)) => seen.address.vpc.is_some(),
            _ => false,
        };
        if !leads_back {
            let reason = format!(
                "subnet {} sends replies for {} to {id}, not back the way they came",
                subnet.name, seen.address
            );
            let help = if seen.address.is_public() {
                "put what has a public address in a subnet that routes to an internet gateway, or dial its private one"
            } else {
                "add a route back to the source's VPC"
            };
            let obstacle = Obstacle::new(Cause::NoRoute, reason, help).rooted_in(format!("replies from {}", subnet.id));
            self.trace.meet(obstacle.by(route.id.clone()).at(route.place.clone()));
        }
    }
}

fn is_on_internet(packet: &Packet<'_>) -> bool {
    matches!(packet.to.address.extent, Extent::Internet { .. } | Extent::Allocated { .. })
}
