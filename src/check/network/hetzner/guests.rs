//! What Hetzner leaves to a server's own system. A private interface comes with neither a default route nor a resolver.

use std::net::IpAddr;

use super::Hetzner;
use crate::check::network::model::{Gateway, Interface, Placement, Range, Resolver, Route, RouteTable};
use crate::check::{Cause, Endpoint, Host, Id, NetworkEffect, Obstacle, Trace};

/// Hetzner's own resolvers, which no firewall filters.
const RESOLVERS: [&str; 4] = ["185.12.64.1", "185.12.64.2", "2a01:4ff:ff00::add:1", "2a01:4ff:ff00::add:2"];

#[derive(Default)]
pub struct Guest {
    /// Its image is Hetzner's own, so only its boot config can have set anything up.
    is_stock: bool,
    /// The gateway of each default route that it sets, where that is known.
    gateways: Vec<Option<IpAddr>>,
    resolvers: Vec<Host>,
    drops_given_resolvers: bool,
    /// The addresses that it adds to its interfaces.
    pub added: Vec<Host>,
    /// It has them assigned to itself, through the API.
    pub assigns_addresses: bool,
}

impl Guest {
    pub fn new(is_stock: bool) -> Self {
        Self { is_stock, ..Self::default() }
    }

    /// What its boot config lacks, a snapshot may have.
    fn lacks(&self, fault: Obstacle) -> Obstacle {
        if self.is_stock {
            return fault;
        }
        fault.unless("its image has one")
    }
}

impl Hetzner<'_> {
    pub(super) fn set_up_guests(&mut self) {
        for server in Vec::from_iter(self.guests.keys().cloned()) {
            self.set_up(&server);
        }
    }

    pub(super) fn learn_of_guest(&mut self, server: &Id, effect: &NetworkEffect) {
        let Some(guest) = self.guests.get_mut(server) else { return };
        match effect {
            NetworkEffect::SetsDefaultRoute(gateway) => guest.gateways.push(*gateway),
            NetworkEffect::SetsResolvers(resolvers) => guest.resolvers.extend(resolvers.iter().cloned()),
            NetworkEffect::DropsGivenResolvers => guest.drops_given_resolvers = true,
            NetworkEffect::Holds(address) => guest.added.push(address.clone()),
            NetworkEffect::TakesAddress => guest.assigns_addresses = true,
            // A mistake in its own rule says more.
            NetworkEffect::ForwardsNothing if self.model.interfaces[server].if_not_masquerading.is_some() => return,
            NetworkEffect::ForwardsNothing if guest.is_stock => {
                let reason =
                    format!("the route ends at {server}, whose boot config does not make it forward and masquerade");
                let help = "set `net.ipv4.ip_forward=1` there, and add a MASQUERADE rule for the network's range";
                let place = self.model.interfaces[server].place.clone();
                let fault = Obstacle::new(Cause::NoRoute, reason, help).by(server.clone()).at(place);
                self.model
                    .interfaces
                    .entry(server.clone())
                    .and_modify(|it| it.if_not_masquerading = Some(fault.into()));
            }
            _ => return,
        }
        self.set_up(server);
        self.bring_up_addresses(server);
    }

    /// Gives a server the routes and the resolvers that its guest is known to have.
    fn set_up(&mut self, server: &Id) {
        let has_way_out = self.set_up_routes(server);
        let resolver = self.resolver(&self.model.interfaces[server], has_way_out);
        self.model.interfaces.entry(server.clone()).and_modify(|first| first.resolver = resolver.map(Box::new));
    }

    /// Whether a server without public IPv4 has a default route, both in its network and in its guest.
    fn set_up_routes(&mut self, server: &Id) -> bool {
        let first = &self.model.interfaces[server];
        let Some(private) = first.others.first().cloned() else { return false };
        let network = &self.model.subnets[&self.model.interfaces[&private].subnets[0]].network;
        let is_narrow = |route: &Route| matches!(route.destination, Range::Net(range) if range.prefix_len() > 0);
        // Without a route in the network, that is the fault to report.
        if first.wants_ipv4 == Ok(true) || self.model.route_tables[network].routes.iter().all(is_narrow) {
            return false;
        }
        let if_no_route = self.lacks_default_route(first, network);
        let has_default_route = if_no_route.is_none();
        let own_table = if has_default_route { None } else { Some(Ok(private.clone())) };
        self.model.route_tables.insert(private.clone(), RouteTable { if_no_route, ..RouteTable::default() });
        self.model.interfaces.entry(private).and_modify(|interface| interface.route_table = own_table);
        has_default_route
    }

    /// Only the network's gateway, which has the first address of its range, is a next hop.
    fn lacks_default_route(&self, server: &Interface, network: &Id) -> Option<Obstacle> {
        let guest = &self.guests[&server.id];
        let gateway = match self.model.networks[network].ranges[..] {
            [Range::Net(range)] => range.hosts().next(),
            _ => None,
        };
        if guest.gateways.iter().any(|written| written.is_none() || gateway.is_none() || *written == gateway) {
            return None;
        }
        let gateway = gateway.map_or("the network's first address".to_owned(), |gateway| gateway.to_string());
        let reason = format!("it has no public IPv4 address, and its boot config sets no default route by {gateway}");
        let help = format!(
            "run `ip route add default via {gateway}` before the first download, or apply the file that has the route"
        );
        let fault = Obstacle::new(Cause::NoRoute, reason, help).by(server.id.clone()).at(server.place.clone());
        Some(guest.lacks(fault))
    }

    /// `None` if it asks Hetzner's, which come with a public address.
    fn resolver(&self, server: &Interface, has_way_out: bool) -> Option<Resolver> {
        let guest = &self.guests[&server.id];
        let names_hetzners = RESOLVERS.iter().any(|own| guest.resolvers.contains(&Host::parse(own)));
        if !is_private_only(server) && (names_hetzners || !guest.drops_given_resolvers) {
            return None;
        }
        let mut resolver = Resolver { other_servers: guest.resolvers.clone(), ..Resolver::default() };
        if !resolver.other_servers.is_empty() {
            resolver.is_asked = false.into();
        } else if has_way_out && is_private_only(server) {
            // Some images fall back on public resolvers by themselves.
            let reason = "it has no public address, so Hetzner gives it no resolver, and its boot config names none";
            let help = "put `DNS=185.12.64.1 185.12.64.2` into /etc/systemd/resolved.conf and restart systemd-resolved, before the first download";
            resolver.is_on.value =
                Err(Obstacle::unknown(reason, help).by(server.id.clone()).at(server.place.clone()).into());
        }
        Some(resolver)
    }

    /// Why a connection fails that needs the guest's route or resolvers, and is made before the boot sets them.
    pub(super) fn comes_too_early(&self, from: Placement<'_>, to: &Endpoint, trace: &Trace) -> Option<Obstacle> {
        let (server, request) = (from.interface, &to.request);
        let mut passed = trace.hops.iter().filter_map(|hop| self.model.gateways.get(hop.resource.as_ref()?));
        let is_routed = passed.any(|gateway| matches!(gateway, Gateway::Instance(_)));
        let (cause, setting) = if request.is_before_default_route && is_routed {
            (Cause::NoRoute, "default route")
        } else if request.is_before_resolvers && is_private_only(server) && matches!(to.host, Host::Name(_)) {
            (Cause::Unknown, "resolvers")
        } else {
            return None;
        };
        let reason = format!("it has no public IPv4 address, and dials this before its boot config sets its {setting}");
        let help = format!(
            "set the {setting} earlier, as in `bootcmd`: cloud-init installs `packages` before it runs `runcmd`"
        );
        let fault =
            Obstacle::new(cause, reason, help).by(server.id.clone()).at(to.written.clone().or(server.place.clone()));
        // Over IPv6 it may get there all the same.
        let is_certain = server.wants_ipv6 == Ok(false);
        let fault = self.guests.get(&server.id)?.lacks(fault);
        Some(if is_certain { fault } else { Obstacle { cause: Cause::Unknown, ..fault } })
    }
}

fn is_private_only(server: &Interface) -> bool {
    server.wants_ipv4 == Ok(false) && server.wants_ipv6 == Ok(false)
}
