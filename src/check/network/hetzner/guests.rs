//! What Hetzner leaves to a server's own system. A private interface comes with neither a default route nor a resolver,
//! and a further address answers only once the guest has added it.

use std::net::IpAddr;

use super::Hetzner;
use crate::check::network::model::{
    Family, Gateway, Interface, OwnedAddress, Placement, Range, Resolver, Route, RouteTable,
};
use crate::check::{Cause, Effect, Endpoint, Host, Id, Obstacle, Trace};

pub struct Guest {
    /// Its image is Hetzner's own, so only its boot config can have set anything up.
    is_stock: bool,
    /// The gateway of each default route that it sets, where that is known.
    gateways: Vec<Option<IpAddr>>,
    resolvers: Vec<Host>,
}

impl Guest {
    pub fn new(is_stock: bool) -> Self {
        Self { is_stock, gateways: Vec::new(), resolvers: Vec::new() }
    }

    /// What its boot config lacks, a snapshot may have.
    fn lacks(&self, fault: Obstacle) -> Obstacle {
        if self.is_stock {
            return fault;
        }
        Obstacle { cause: Cause::Unknown, reason: format!("{}, unless its image has one", fault.reason), ..fault }
    }
}

impl Hetzner<'_> {
    pub(super) fn set_up_guests(&mut self) {
        for server in Vec::from_iter(self.guests.keys().cloned()) {
            self.set_up(&server);
        }
    }

    pub(super) fn learn_of_guest(&mut self, server: &Id, effect: &Effect) {
        let Some(guest) = self.guests.get_mut(server) else { return };
        match effect {
            Effect::SetsDefaultRoute(gateway) => guest.gateways.push(*gateway),
            Effect::SetsResolvers(resolvers) => guest.resolvers.extend(resolvers.iter().cloned()),
            Effect::Holds(address) => self.hold(server, address),
            Effect::ForwardsNothing if guest.is_stock => {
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
    }

    /// Gives a server without public IPv4 the routes and the resolvers that its guest is known to have.
    fn set_up(&mut self, server: &Id) {
        let first = &self.model.interfaces[server];
        let Some(private) = first.others.first().cloned() else { return };
        if first.wants_ipv4 == Ok(true) {
            return;
        }
        let network = &self.model.subnets[&self.model.interfaces[&private].subnets[0]].network;
        // Without a route in the network, that is the fault to report.
        let is_narrow = |route: &Route| matches!(route.destination, Range::Net(range) if range.prefix_len() > 0);
        let has_way_out = !self.model.route_tables[network].routes.iter().all(is_narrow);
        let lacks_route = if has_way_out { self.lacks_default_route(first, network) } else { None };
        let resolver = self.resolver(first, has_way_out && lacks_route.is_none());

        let own_table = lacks_route.is_some().then(|| Ok(private.clone()));
        self.model
            .route_tables
            .insert(private.clone(), RouteTable { if_no_route: lacks_route, ..RouteTable::default() });
        self.model.interfaces.entry(private).and_modify(|interface| interface.route_table = own_table);
        self.model.interfaces.entry(server.clone()).and_modify(|first| first.resolver = resolver.map(Box::new));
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
        let help = format!("run `ip route add default via {gateway}` before the first download");
        let fault = Obstacle::new(Cause::NoRoute, reason, help).by(server.id.clone()).at(server.place.clone());
        Some(guest.lacks(fault))
    }

    /// `None` if it has Hetzner's, which come with a public address and which no firewall filters.
    fn resolver(&self, server: &Interface, has_way_out: bool) -> Option<Resolver> {
        if server.wants_ipv4 != Ok(false) || server.wants_ipv6 != Ok(false) {
            return None;
        }
        let mut resolver = Resolver { other_servers: self.guests[&server.id].resolvers.clone(), ..Resolver::default() };
        if !resolver.other_servers.is_empty() {
            resolver.is_asked = false.into();
        } else if has_way_out {
            // Some images fall back on public resolvers by themselves.
            let reason = "it has no public address, so Hetzner gives it no resolver, and its boot config names none";
            let help = "put `DNS=185.12.64.1 185.12.64.2` into /etc/systemd/resolved.conf before the first download";
            resolver.is_on.value =
                Err(Obstacle::unknown(reason, help).by(server.id.clone()).at(server.place.clone()).into());
        }
        Some(resolver)
    }

    /// An alias is on the interface whose network holds it, and a floating IP on the public one.
    fn hold(&mut self, server: &Id, address: &Host) {
        let Some(first) = self.model.placements(&self.model.interfaces[server]).next() else { return };
        let side = match address {
            Host::Ip(ip) => self.model.sender_to_literal(first, *ip),
            _ => first,
        };
        let owner = OwnedAddress::Interface(side.interface.id.clone(), Family::Ipv4);
        self.model.owners.entry(address.clone()).or_insert(owner);
    }

    /// Why a connection fails that needs the guest's route or resolvers, and is made before the boot sets them.
    pub(super) fn comes_too_early(&self, from: Placement<'_>, to: &Endpoint, trace: &Trace) -> Option<Obstacle> {
        let (server, request) = (from.interface, &to.request);
        let mut passed = trace.hops.iter().filter_map(|hop| self.model.gateways.get(hop.resource.as_ref()?));
        let is_routed = passed.any(|gateway| matches!(gateway, Gateway::Instance(_)));
        let (cause, setting) = if request.is_before_default_route && is_routed {
            (Cause::NoRoute, "default route")
        } else if request.is_before_resolvers && server.resolver.is_some() && matches!(to.host, Host::Name(_)) {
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
