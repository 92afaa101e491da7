//! NAT gateways and NAT instances, which send a packet on under their own address.

use itertools::Itertools;

use super::end::{End, Owner};
use super::gateways::{Next, Packet};
use super::walk::Walk;
use crate::check::network::model::{Family, Id, Interface, Nat, NetworkAddress, Range, Route, Subnet, public_address};
use crate::check::{Cause, Direction, Obstacle};
use crate::source::Span;

impl<'a> Walk<'a> {
    pub(super) fn through_nat(
        &mut self,
        mut packet: Packet<'a>,
        id: &'a Id,
        nat: &'a Nat,
        route: &Route,
    ) -> Option<Next<'a>> {
        let Some(home) = &nat.subnet else { return self.through_regional_nat(packet, id, nat) };
        let home = self.model.subnets.get(home)?;
        self.enter_subnet_of_nat(&mut packet, id, home, route, nat.place.as_ref())?;
        let what = if packet.behind_nat64.is_some() { "translates it to IPv4" } else { "takes it on" };
        self.trace.hop_through(id.clone(), format!("{id} {what}, from subnet {}", home.name));
        let mut from = End { owner: Owner::Nat(id, nat), ..End::inside(home, Family::Ipv4, None) };
        from.address.owners.push(id.clone());
        let to = packet.behind_nat64.unwrap_or(packet.to);
        Some(Next::Continue(Packet { from, to, at: home, behind_nat64: None, passed: packet.passed }))
    }

    /// It is in no subnet: the cloud gives it a table of its own, with a route to the network's internet gateway.
    fn through_regional_nat(&mut self, packet: Packet<'a>, id: &'a Id, nat: &'a Nat) -> Option<Next<'a>> {
        let (model, subnet) = (self.model, packet.at);
        let is_new = model.networks.get(&subnet.network).is_some_and(|network| network.unseen.is_none());
        let obstacle = if !packet.behind_nat64.unwrap_or(packet.to).address.is_public() {
            let cloud = model.phrases.cloud;
            let reason = format!(
                "the route table of {id} is {cloud}'s own, and where it sends private addresses is not modelled"
            );
            Obstacle::unknown(reason, "accept this unknown if that table has a route there")
        } else if is_new && !model.attachments.values().any(|network| network.as_ref() == Some(&subnet.network)) {
            let reason = format!("{id} needs an internet gateway, and {} has none", subnet.network);
            Obstacle::new(Cause::NoRoute, reason, model.phrases.add_internet_gateway)
        } else {
            self.check_public_access(subnet, true);
            let address = public_address(id, nat.public_address.as_ref().ok().and_then(Option::as_ref));
            self.trace.hop_through(id.clone(), format!("{id} sends it out from {address}"));
            return Some(Next::Break(End { owner: Owner::Nat(id, nat), ..End::outside(address) }));
        };
        self.meet(obstacle.by(id.clone()).at(nat.place.clone()));
        None
    }

    /// Unlike a gateway, an instance has filters, and forwards only if it is set up to.
    pub(super) fn through_instance(
        &mut self,
        mut packet: Packet<'a>,
        id: &'a Id,
        interface: &Id,
        route: &Route,
    ) -> Option<Next<'a>> {
        let interface = self.model.interfaces.get(interface)?;
        let home = self.model.placements(interface).next()?;
        let phrases = self.model.phrases;
        if self.known_or_doubt(interface.checks_source.value.clone()) == Some(true) {
            let reason = format!(
                "{} checks source and destination, so {} drops what it should forward",
                interface.id, phrases.cloud
            );
            let place = interface.checks_source.place.clone().or(interface.place.clone());
            let obstacle = Obstacle::new(Cause::NoRoute, reason, phrases.allow_forwarding);
            self.meet(obstacle.by(interface.id.clone()).at(place));
        }
        self.enter_subnet_of_nat(&mut packet, id, home.subnet, route, interface.place.as_ref())?;
        let family = packet.from.address.family;
        self.check_filters(Direction::Ingress, &End::of_interface(home, family), &packet.from);
        let home = self.model.sender(self.model.first_of_holder(home), family, None);
        let (interface, from) = (self.model.holder(interface), End::of_interface(home, family));
        if let Some(fault) = &interface.if_not_masquerading
            && packet.to.address.is_public()
        {
            self.meet(Obstacle::clone(fault));
            return None;
        }
        // What has a private address may lie at the far end of a tunnel.
        let has_rule = interface.masquerades || !interface.masqueraded_ranges.is_empty();
        if !has_rule || !packet.to.address.is_public() || from.address.family == Family::Ipv6 {
            let reason =
                format!("the files do not show what {} does with the packets that are routed to it", interface.id);
            let help = phrases.describe_gateway.replace("{gateway}", id);
            self.meet(Obstacle::unknown(reason, help).by(interface.id.clone()).at(route.place.clone()));
            return None;
        }
        if !interface.masquerades {
            self.check_masqueraded_ranges(interface, &packet.from.address);
        }
        self.trace
            .hop_through(id.clone(), format!("{} masquerades it, from subnet {}", interface.id, home.subnet.name));
        self.check_filters(Direction::Egress, &from, &packet.to);
        Some(Next::Continue(Packet { from, at: home.subnet, ..packet }))
    }

    fn check_masqueraded_ranges(&mut self, nat: &Interface, sender: &NetworkAddress) {
        let mut doubt = None;
        for range in &nat.masqueraded_ranges {
            match Range::Net(*range).covers(sender, self.model.phrases) {
                Ok(true) => return,
                Ok(false) => {}
                Err(why) => doubt = Some(why.obstacle()),
            }
        }
        let ranges = nat.masqueraded_ranges.iter().join(", ");
        let reason = format!("{} masquerades only what comes from {ranges}", nat.id);
        let fault = Obstacle::new(Cause::NoRoute, reason, format!("widen `-s` in its rule, to cover {sender}"));
        self.meet(doubt.unwrap_or(fault.by(nat.id.clone()).at(nat.place.clone())));
    }

    /// `None` if the packet has been here before.
    fn enter_subnet_of_nat(
        &mut self,
        packet: &mut Packet<'a>,
        id: &'a Id,
        home: &'a Subnet,
        route: &Route,
        place: Option<&Span>,
    ) -> Option<()> {
        if packet.passed.contains(&id) {
            let reason =
                format!("{id} sits in subnet {}, whose route for {} leads back to it", home.name, route.destination);
            let help = "move it to a subnet that routes to an internet gateway";
            self.meet(Obstacle::new(Cause::NoRoute, reason, help).by(id.clone()).at(place.cloned()));
            return None;
        }
        packet.passed.push(id);
        self.pass(&home.id);
        if packet.from.subnet.is_some_and(|own| own.id != home.id) {
            self.check_return_route(home, &End::inside(home, packet.from.address.family, None), &packet.from);
            self.check_edge(home, Direction::Ingress, &packet.from.address, packet.from.reply_ports());
        }
        Some(())
    }
}
