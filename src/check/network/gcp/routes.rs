//! Routes and peerings. A network has one table, but a route with `tags` holds only for the instances that have one.

use super::Google;
use super::machines::INSTANCES;
use super::networks::NETWORK;
use crate::check::model::known::exists;
use crate::check::network::model::{
    Family, Gateway, OwnedAddress, Range, Route, RouteTable, UnseenGateway, UnseenKind,
};
use crate::check::network::reading::parts::ipv4_range;
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, host, may_not_exist};
use crate::check::{Cause, Host, Id, Known, Obstacle};
use crate::logic::all;
use crate::net::PRIVATE;
use crate::terraform::{Resource, Value};

const INTERNET_GATEWAY: &str = "default-internet-gateway";
pub const DEFAULT_PRIORITY: i64 = 1000;

struct NetworkRoute<'a> {
    network: Id,
    tags: &'a [Value],
    route: Route,
}

impl<'a> Google<'a> {
    pub(super) fn read_routes(&mut self) {
        self.model.gateways.insert(INTERNET_GATEWAY.into(), Gateway::Internet);
        let mut routes = Vec::new();
        for resource in self.resources.all(&["google_compute_route"]) {
            routes.extend(self.route(resource));
        }
        routes.extend(self.peering_routes());
        for network in Vec::from_iter(self.model.networks.keys().cloned()) {
            if self.model.route_tables.contains_key(&network) {
                continue;
            }
            let mut table = self.default_table(&network);
            let own = routes.iter().filter(|it| it.network == network && it.tags.is_empty());
            table.routes.extend(own.map(|it| it.route.clone()));
            self.model.route_tables.insert(network, table);
        }
        for identity in &self.identities {
            let mut table = self.model.route_tables[&identity.network].clone();
            for NetworkRoute { tags, route, .. } in routes.iter().filter(|it| it.network == identity.network) {
                let applies = all([identity.has_any_tag(tags), exists(&route.doubt)]);
                if applies != Ok(false) {
                    table.routes.push(Route { doubt: applies.err(), ..route.clone() });
                }
            }
            if !identity.has_external_ipv6 {
                table.routes.retain(|route| route.destination != Range::Net(Family::Ipv6.everywhere()));
            }
            let id: Id = format!("the routes of {}", identity.interface).into();
            self.model
                .interfaces
                .entry(identity.interface.clone())
                .and_modify(|it| it.route_table = Some(Ok(id.clone())));
            self.model.route_tables.insert(id, table);
        }
    }

    /// The routes that Google Cloud gives a network, unless it is told to delete them.
    fn default_table(&self, network: &Id) -> RouteTable {
        let made = self.resources.all(NETWORK).into_iter().find(|it| *it.address.as_str() == **network);
        let deletes = made.map_or(false.into(), |made| made.body.flag_or("delete_default_routes_on_create", false));
        let place = deletes.place.or(made.and_then(header));
        let mut table = RouteTable::new(Vec::new(), place.clone());
        let (reason, help) = if deletes.value == Ok(true) {
            let help = "add a `google_compute_route` to `default-internet-gateway`: \
                external addresses, Cloud NAT and Private Google Access all need one";
            (format!("{network} deletes its default routes, and has no other that leads there"), help)
        } else {
            for family in Family::BOTH {
                let route = Route::new(
                    network.clone(),
                    Range::Net(family.everywhere()),
                    Ok(INTERNET_GATEWAY.into()),
                    place.clone(),
                );
                table.routes.push(Route { priority: DEFAULT_PRIORITY, doubt: deletes.value.clone().err(), ..route });
            }
            let help = "give the subnet `ipv6_access_type = \"EXTERNAL\"`, and the interface an `ipv6_access_config`";
            (format!("{network} gives only external IPv6 addresses a route out"), help)
        };
        table.if_no_route = Some(Obstacle::new(Cause::NoRoute, reason, help).by(network.clone()).at(place));
        table
    }

    fn route(&mut self, resource: &'a Resource) -> Option<NetworkRoute<'a>> {
        let network = self.network(resource.get("network"), resource);
        let destination = ipv4_range(&resource.body, "dest_range").value.ok()??;
        let priority = resource.body.number("priority");
        let gateway = self.next_hop(resource, &network);
        let mut route = Route::new(id_of(resource), destination, gateway, header(resource));
        route.doubt = may_not_exist(resource).or(priority.clone().err());
        // One whose priority is not known may be the first.
        route.priority = priority.map_or(0, |priority| priority.unwrap_or(DEFAULT_PRIORITY));
        Some(NetworkRoute { network, tags: resource.items_of("tags"), route })
    }

    fn next_hop(&mut self, route: &Resource, network: &Id) -> Known<Id> {
        let body = &route.body;
        if body.first(&["next_hop_gateway"]).is_some() {
            return Ok(INTERNET_GATEWAY.into());
        }
        if let Some(other) = body.first(&["next_hop_ilb", "next_hop_vpn_tunnel"]) {
            return Ok(self.unseen_gateway(other.spelled().into(), UnseenKind::Other));
        }
        let Some(value) = body.first(&["next_hop_instance", "next_hop_ip"]) else {
            return Err(doubt_about(body, "a route with a next hop"));
        };
        let instance = body.first(&["next_hop_instance"]).map(|it| self.require(INSTANCES, it, route)).transpose()?;
        let address = host(value);
        let is_meant = |id: &Id| match (instance, &address, self.model.owners.get(&address)) {
            (Some(instance), ..) => *self.model.holder(&self.model.interfaces[id]).id == *instance.address.as_str(),
            (None, _, Some(OwnedAddress::Interface(owner, _))) => owner == id,
            (None, Host::Ip(ip), _) => self.model.interfaces[id].fixed_addresses.contains(ip),
            _ => false,
        };
        let forwarder = self.identities.iter().find(|it| it.network == *network && is_meant(&it.interface));
        let id = forwarder.ok_or_else(|| doubt_about(value, "an instance of the network"))?.interface.clone();
        self.model.gateways.insert(id.clone(), Gateway::Instance(id.clone()));
        Ok(id)
    }

    fn unseen_gateway(&mut self, id: Id, kind: UnseenKind) -> Id {
        self.model.gateways.insert(id.clone(), Gateway::Unseen(UnseenGateway { kind, reaches: None }));
        id
    }

    /// A peering brings the routes to the peer's subnets. Of a peer outside the files, they may be any private ones.
    fn peering_routes(&mut self) -> Vec<NetworkRoute<'a>> {
        let mut peerings = Vec::new();
        for resource in self.resources.all(&["google_compute_network_peering"]) {
            let [own, peer] = ["network", "peer_network"].map(|name| self.network(resource.get(name), resource));
            peerings.push((resource, own, Some(peer)));
        }
        // Such a range is set aside for the network in which Google runs services.
        for resource in self.resources.all(&["google_compute_global_address"]) {
            if resource.body.is("purpose", "VPC_PEERING", "").value == Ok(true) {
                peerings.push((resource, self.network(resource.get("network"), resource), None));
            }
        }
        let mut routes = Vec::new();
        for (resource, own, peer) in &peerings {
            let id = id_of(resource);
            let ranges = match peer.as_ref().filter(|peer| self.model.networks[*peer].unseen.is_none()) {
                Some(peer) => {
                    let is_mutual = peerings.iter().any(|(_, from, to)| from == peer && to.as_ref() == Some(own));
                    self.model
                        .gateways
                        .insert(id.clone(), Gateway::Peering([own.clone(), peer.clone()], Ok(is_mutual)));
                    self.model.networks[peer].ranges.clone()
                }
                None => {
                    self.unseen_gateway(id.clone(), UnseenKind::Peering);
                    PRIVATE.map(Range::Net).into()
                }
            };
            for range in ranges {
                let route = Route {
                    doubt: may_not_exist(resource),
                    ..Route::new(id.clone(), range, Ok(id.clone()), header(resource))
                };
                routes.push(NetworkRoute { network: own.clone(), tags: &[], route });
            }
        }
        routes
    }
}
