//! Which route a subnet takes for an address, there and back.

use super::end::{End, Owner};
use super::walk::Walk;
use crate::check::model::known::exists;
use crate::check::network::model::{Family, Gateway, Id, NAT64, NetworkAddress, Range, Route, Subnet};
use std::cmp::Reverse;

use crate::check::{Cause, Doubt, Known, Obstacle};
use crate::logic::all;
use crate::source::Span;

impl<'a> Walk<'a> {
    /// Set if an address that seems to be in another network may be in the subnet's own.
    pub fn may_share_network(&self, subnet: &Subnet, address: &NetworkAddress) -> Option<&'a Doubt> {
        let networks =
            [&subnet.network, address.network.as_ref()?].into_iter().filter_map(|id| self.model.networks.get(id));
        networks.filter(|network| network.anonymous).find_map(|network| network.unseen.as_ref())
    }

    pub fn share_network(&self, one: &Subnet, other: &Subnet) -> Known<bool> {
        if one.network == other.network {
            return Ok(true);
        }
        self.may_share_network(one, &End::inside(other, Family::Ipv4, None).address).cloned().map_or(Ok(false), Err)
    }

    /// A route that is narrower than the network takes the place of the local one.
    pub(super) fn check_local_route(&mut self, subnet: &Subnet, to: &NetworkAddress) {
        if let Ok(id) = &subnet.route_table {
            self.pass(id);
        }
        let routes = subnet.route_table.as_ref().map(|id| self.model.routes_for(id, to)).unwrap_or_default();
        let ranges = self.model.networks.get(&subnet.network).map_or(&[][..], |network| &network.ranges);
        let diverts = |route: &&Route| {
            let Range::Net(net) = route.destination else { return false };
            let inside = ranges.iter().any(|range| matches!(range, Range::Net(whole) if whole.contains(&net)));
            inside && route.destination.covers(to, self.model.phrases) == Ok(true)
        };
        if let Some(Route { id, destination, place, .. }) = routes.into_iter().find(diverts) {
            let reason = format!("{id} diverts {destination} through a middlebox, whose rules are not modelled");
            let help = "accept this unknown if the middlebox lets the connection through";
            self.meet(Obstacle::unknown(reason, help).by(id.clone()).at(place.clone()));
        }
    }

    /// The longest prefix that covers `to`. A longer one that might leaves the way unknown.
    pub(super) fn choose_route(
        &mut self,
        subnet: &Subnet,
        table: &Known<Id>,
        to: &NetworkAddress,
        sender: Owner<'a>,
    ) -> Option<&'a Route> {
        let id = self.known_or_doubt(table.clone())?;
        self.pass(&id);
        let (overwritten, routes): (Vec<_>, Vec<_>) =
            self.model.routes_for(&id, to).into_iter().partition(|it| it.overwritten);
        let candidates = routes
            .into_iter()
            .map(|route| (route, all([route.destination.covers(to, self.model.phrases), exists(&route.doubt)])));
        let longest = candidates.filter(|(_, matches)| *matches != Ok(false)).max_by_key(|(route, matches)| {
            (route.destination.specificity(), Reverse(route.priority), matches.is_ok(), &route.id)
        });
        let lost = overwritten.into_iter().find(|route| {
            let is_longer = longest
                .as_ref()
                .is_none_or(|(kept, _)| route.destination.specificity() > kept.destination.specificity());
            is_longer
                && route.destination.covers(to, self.model.phrases) == Ok(true)
                && (longest.is_none() || !to.is_public())
        });
        match longest {
            _ if let Some(route) = lost => {
                let reason = format!("the inline routes of {id} overwrite {} at the next apply", route.id);
                let help = "write the table's routes either all inline or all separately";
                self.meet(Obstacle::new(Cause::NoRoute, reason, help).by(route.id.clone()).at(route.place.clone()));
                None
            }
            Some((route, matches)) => self.known_or_doubt(matches).map(|_| route),
            None if to.net() == Some(NAT64) => self.lacks_nat64_route(subnet),
            None => {
                self.meet(self.no_route(subnet, &id, to, sender));
                None
            }
        }
    }

    fn no_route(&self, subnet: &Subnet, table: &Id, to: &NetworkAddress, sender: Owner<'a>) -> Obstacle {
        if let Some(own) = self.model.route_tables.get(table).and_then(|table| table.if_no_route.as_ref()) {
            return own.clone();
        }
        let whose = match sender {
            Owner::Nat(id, _) => format!("subnet {}, where {id} sits,", subnet.name),
            _ => format!("subnet {}", subnet.name),
        };
        let wanted = if to.is_public() { to.family.everywhere().to_string() } else { to.to_string() };
        let phrases = self.model.phrases;
        let gateway = match (to.is_public(), to.family, sender) {
            (false, ..) => "the network that holds it, or correct the address",
            (true, Family::Ipv6, _) => phrases.ipv6_way_out,
            (true, Family::Ipv4, Owner::Nat(..)) => "an internet gateway",
            (true, Family::Ipv4, Owner::Interface(interface)) => {
                interface.advice.way_out.unwrap_or(phrases.ipv4_way_out)
            }
            (true, Family::Ipv4, Owner::Other) => phrases.ipv4_way_out,
        };
        let reason = format!("{whose} uses {table}, which has no route for {wanted}");
        Obstacle::new(Cause::NoRoute, reason, format!("add a route for {wanted} to {gateway}"))
            .rooted_in(format!("no route for {wanted}"))
            .by(table.clone())
            .at(self.table_place(subnet, table))
    }

    pub(super) fn lacks_nat64_route<T>(&mut self, subnet: &Subnet) -> Option<T> {
        let table = subnet.route_table.clone().ok()?;
        let reason = format!("subnet {} uses {table}, which does not send {NAT64} to a NAT gateway", subnet.name);
        let obstacle = Obstacle::new(Cause::NoRoute, reason, format!("add a route for {NAT64} to a NAT gateway"))
            .rooted_in("no NAT64 route")
            .plural(format!("the route tables of subnets {{}} do not send {NAT64} to a NAT gateway"), &subnet.name)
            .about_address("has only IPv4 addresses, so it needs NAT64");
        self.meet(obstacle.at(self.table_place(subnet, &table)).by(table));
        None
    }

    fn table_place(&self, subnet: &Subnet, table: &Id) -> Option<Span> {
        self.model.route_tables.get(table).and_then(|table| table.place.clone()).or(subnet.place.clone())
    }

    /// Replies to a source outside the network need a route of their own.
    pub fn check_return_route(&mut self, subnet: &'a Subnet, receiver: &End<'a>, seen: &End<'a>) {
        if seen.address.network.as_ref() == Some(&subnet.network) {
            return self.check_local_route(subnet, &seen.address);
        }
        if self.may_share_network(subnet, &seen.address).is_some() {
            return;
        }
        let table = receiver.route_table(subnet);
        let Some(route) = self.choose_route(subnet, table, &seen.address, Owner::Other) else { return };
        let Some(id) = self.known_or_doubt(route.gateway.clone()) else { return };
        let Some((id, gateway)) = self.model.gateways.get_key_value(&id) else { return };
        let source = seen.address.network.as_ref();
        let leads_back = match gateway {
            Gateway::Internet => seen.address.is_public(),
            Gateway::Hub(hub) if source.is_some() => return self.check_reply_through_hub(subnet, id, hub, seen),
            Gateway::Peering(networks, _) => source.is_some_and(|source| networks.contains(source)),
            Gateway::Instance(_) | Gateway::Unseen(_) => source.is_some(),
            _ => false,
        };
        if !leads_back {
            let reason = format!(
                "subnet {} sends replies for {} to {id}, not back the way they came",
                subnet.name, seen.address
            );
            let help = if seen.address.is_public() {
                "put what has a public address in a subnet that routes to an internet gateway, or dial its private one"
                    .to_owned()
            } else {
                format!("add a route back to the source's {}", self.model.phrases.network_noun)
            };
            let obstacle = Obstacle::new(Cause::NoRoute, reason, help).rooted_in(format!("replies from {}", subnet.id));
            self.meet(obstacle.by(route.id.clone()).at(route.place.clone()));
        }
    }
}
