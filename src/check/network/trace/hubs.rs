//! Through a hub: in by the sender's attachment, by that attachment's table, and out into another network.

use super::Walk;
use super::end::{End, Owner};
use super::gateways::{Next, Packet};
use crate::check::model::known::exists;
use crate::check::network::model::{Family, FarSide, Gateway, Hub, HubExit, Id, NetworkAddress, Route, Subnet};
use crate::check::{Cause, Direction, Known, Obstacle};
use crate::logic::any;

/// How many hubs a packet passes in a row before it is taken to loop.
const MOST_HUBS: usize = 8;

/// The subnets in which a hub takes a packet in and hands it on.
struct HubCrossing<'a> {
    entry: &'a Subnet,
    exit: &'a Subnet,
    passes_labels: Known<bool>,
}

impl<'a> Walk<'a> {
    pub(super) fn through_hub(&mut self, mut packet: Packet<'a>, id: &'a Id, hub: &'a Hub) -> Option<Next<'a>> {
        let HubCrossing { entry, exit, passes_labels } = self.cross_hub(packet.at, id, hub, &packet.to.address)?;
        if packet.passed.contains(&&exit.id) {
            let reason = format!("{id} sends it to subnet {}, whose routes lead back to {id}", exit.name);
            let help = format!("give subnet {} a route that leads on to {}", exit.name, packet.to.address);
            self.meet(Obstacle::new(Cause::NoRoute, reason, help).by(exit.id.clone()).at(exit.place.clone()));
            return None;
        }
        packet.passed.push(&exit.id);
        if entry.id != packet.at.id {
            self.check_edge(entry, Direction::Ingress, &packet.from.address, packet.from.reply_ports());
        } else if packet.from.subnet.is_some_and(|own| own.id == entry.id) {
            self.doubt_own_edge(entry, id, &packet.from);
        }
        if self.known_or_doubt(passes_labels) == Some(false) {
            packet.from.membership = None;
        }
        Some(Next::Continue(Packet { at: exit, ..packet }))
    }

    /// A hub that shares the sender's subnet takes the packet in through that subnet's filter once more.
    fn doubt_own_edge(&mut self, subnet: &Subnet, hub: &Id, sender: &End<'a>) {
        let edge = self.leg(|walk| walk.check_edge(subnet, Direction::Ingress, &sender.address, sender.reply_ports()));
        if let Some(denial) = edge.blocker {
            let reason = format!("{}, which may stop it on its way to {hub}", denial.reason);
            let help = "attach the network by a subnet of its own, or let the subnet's own range in";
            self.trace.meet(Obstacle::unknown(reason, help).rooted_in(denial.root).at(denial.place));
        }
    }

    /// Replies take the tables of the other direction, and must end in the sender's network.
    pub(super) fn check_reply_through_hub(&mut self, from: &'a Subnet, id: &'a Id, hub: &'a Hub, sender: &End<'a>) {
        let mut reply = self.leg(|walk| {
            let Some(HubCrossing { exit, .. }) = walk.cross_hub(from, id, hub, &sender.address) else { return };
            if sender.address.network.as_ref() != Some(&exit.network) {
                let reason =
                    format!("{id} sends the reply into {}, and its way from there is not modelled", exit.network);
                walk.meet(Obstacle::unknown(reason, "accept this unknown if that network sends it on").by(id.clone()));
            }
        });
        reply.hops.clear();
        if let Some(blocker) = &mut reply.blocker {
            blocker.reason = format!("the reply is lost: {}", blocker.reason);
        }
        self.trace.extend(reply);
    }

    fn cross_hub(
        &mut self,
        from: &'a Subnet,
        mut id: &'a Id,
        mut hub: &'a Hub,
        to: &NetworkAddress,
    ) -> Option<HubCrossing<'a>> {
        let Some((mut way_in, mut attachment)) = hub.exit_to(&from.network) else {
            self.meet(self.not_attached(id, hub, from));
            return None;
        };
        let entry = self.entry_for(from, id, way_in, attachment, to.family)?;
        let mut passes_labels = hub.passes_labels.clone();
        for _ in 0..MOST_HUBS {
            self.pass(id);
            let route = self.hub_route(from, id, way_in, attachment, to)?;
            let (way_out, exit) = hub.exits.get_key_value(&self.known_or_doubt(route.gateway.clone())?)?;
            self.known_or_doubt(exists(&exit.doubt));
            self.trace.hop_through(id.clone(), format!("{id} sends {} to {way_out}", route.destination));
            match &exit.leads_to {
                FarSide::Network { subnets, carries_ipv6, .. } => {
                    self.pass(way_out);
                    self.require_hub_family(way_out, exit, carries_ipv6, to.family);
                    // It stays in its zone if it can.
                    let subnets = subnets.iter().filter_map(|id| self.model.subnets.get(id));
                    let exit = subnets.min_by_key(|subnet| subnet.shares_zone_with(from) != Ok(true))?;
                    return Some(HubCrossing { entry, exit, passes_labels });
                }
                FarSide::Hub(peer) => {
                    let Some((peer, Gateway::Hub(far))) = self.model.gateways.get_key_value(peer) else { break };
                    (id, hub, way_in, attachment) = (peer, far, way_out, far.exits.get(way_out)?);
                    passes_labels = Ok(false);
                }
                FarSide::Blackhole => {
                    let reason = format!("{} drops {}", route.id, route.destination);
                    let obstacle = Obstacle::new(Cause::NoRoute, reason, "remove it, or add a narrower route");
                    self.meet(obstacle.by(route.id.clone()).at(route.place.clone()));
                    return None;
                }
                FarSide::Unseen(doubt) => {
                    self.doubt(doubt);
                    return None;
                }
            }
        }
        let reason = format!("{id} and its peers send {to} back and forth");
        self.meet(Obstacle::new(Cause::NoRoute, reason, "correct their routes").by(id.clone()).at(hub.place.clone()));
        None
    }

    fn not_attached(&self, id: &Id, hub: &Hub, from: &Subnet) -> Obstacle {
        let network = &from.network;
        match self.model.networks.get(network).and_then(|network| network.unseen.as_ref()) {
            // One network may go by several names.
            Some(doubt) => doubt.obstacle(),
            None => Obstacle::new(Cause::NoRoute, format!("{network} is not attached to {id}"), "attach it")
                .by(id.clone())
                .at(hub.place.clone()),
        }
    }

    /// The attachment's subnet in the sender's zone.
    fn entry_for(
        &mut self,
        from: &'a Subnet,
        hub: &Id,
        id: &Id,
        attachment: &'a HubExit,
        family: Family,
    ) -> Option<&'a Subnet> {
        let FarSide::Network { subnets, carries_ipv6, .. } = &attachment.leads_to else { return None };
        self.pass(id);
        self.known_or_doubt(exists(&attachment.doubt));
        self.require_hub_family(id, attachment, carries_ipv6, family);
        let subnets = || subnets.iter().filter_map(|id| self.model.subnets.get(id));
        if let Some(entry) = subnets().find(|subnet| subnet.shares_zone_with(from) == Ok(true)) {
            return Some(entry);
        }
        let (first, is_in_zone) = (subnets().next(), any(subnets().map(|subnet| subnet.shares_zone_with(from))));
        if self.known_or_doubt(is_in_zone) == Some(false) {
            let reason =
                format!("{id} has no subnet in the zone of subnet {}, so that cannot send to {hub}", from.name);
            let obstacle =
                Obstacle::new(Cause::NoRoute, reason, "give the attachment a subnet in each zone that uses it");
            self.meet(obstacle.rooted_in(format!("zones of {id}")).by(id.clone()).at(attachment.place.clone()));
        }
        first
    }

    fn require_hub_family(&mut self, id: &Id, attachment: &HubExit, carries_ipv6: &Known<bool>, family: Family) {
        if family == Family::Ipv6 && self.known_or_doubt(carries_ipv6.clone()) == Some(false) {
            let obstacle =
                Obstacle::new(Cause::AddressFamily, format!("{id} carries no IPv6"), "turn on its IPv6 support");
            self.meet(obstacle.by(id.clone()).at(attachment.place.clone()));
        }
    }

    fn hub_route(
        &mut self,
        from: &Subnet,
        hub: &Id,
        id: &Id,
        attachment: &HubExit,
        to: &NetworkAddress,
    ) -> Option<&'a Route> {
        let Some(table) = self.known_or_doubt(attachment.route_table.clone())? else {
            let reason = format!("{id} is associated with no route table of {hub}");
            let obstacle = Obstacle::new(Cause::NoRoute, reason, "associate it with one");
            self.meet(obstacle.by(id.clone()).at(attachment.place.clone()));
            return None;
        };
        if self.model.routes_for(&table, to).iter().any(|it| it.destination.covers(to, self.model.phrases) != Ok(false))
        {
            return self.choose_route(from, &Ok(table), to, Owner::Other);
        }
        let reason = format!("{id} uses {table}, which has no route for {to}");
        // Networks that other root modules attach add routes of their own.
        let obstacle = if to.network.is_none() && !to.is_public() {
            Obstacle::unknown(reason, self.model.phrases.describe_gateway.replace("{gateway}", hub))
        } else {
            Obstacle::new(Cause::NoRoute, reason, "add a route to it, or propagate the destination's attachment there")
        };
        let place = self.model.route_tables.get(&table).and_then(|table| table.place.clone());
        self.meet(obstacle.rooted_in(format!("routes of {table}")).by(table).at(place));
        None
    }
}
