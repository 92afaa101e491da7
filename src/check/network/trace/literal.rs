//! Whose address a literal is.

use std::net::IpAddr;

use super::Placement;
use super::answer::{Recipient, Resolved};
use super::balancer::Front;
use super::walk::Walk;
use crate::check::network::model::{Balancer, Family, Gateway, Id, NetworkAddress, Range, Subnet};
use crate::check::{Cause, Obstacle};
use crate::net::is_private;

impl<'a> Walk<'a> {
    pub fn identify(&mut self, origin: Placement<'a>, ip: IpAddr) -> Resolved<Recipient<'a>> {
        let (model, origin) = (self.model, self.model.sender_to_literal(origin, ip));
        // Several networks may use one range. The sender's own has it first, and then one that it has a route to.
        let own = &origin.subnet.network;
        let is_local = model.networks.get(own).is_some_and(|network| network.holds(ip));
        let is_elsewhere = |subnet: &Subnet| self.share_network(origin.subnet, subnet) == Ok(false);
        let holders = model.subnets.values().filter(|it| it.holds(ip).is_some() && !(is_local && is_elsewhere(it)));
        let subnet =
            holders.min_by_key(|subnet| (subnet.network != *own, !self.is_routed_to(origin, ip, &subnet.network)));
        let is_candidate = |other: &Subnet| match subnet {
            Some(subnet) if other.holds(ip).is_some() => other.network == subnet.network,
            _ => !(is_local && is_elsewhere(other)),
        };
        let mut balancers = model.balancers.values().filter(|balancer| balancer.addresses.contains(&ip));
        if let Some(balancer) = balancers.find(|balancer| model.subnets_of(balancer).all(is_candidate)) {
            return self.known_balancer_address(balancer, subnet, ip);
        }
        let is_here = |id| model.subnets.get(id).zip(subnet).is_some_and(|(own, subnet)| own.network == subnet.network);
        let mut services = model.services.values().filter(|service| service.addresses.contains(&ip));
        if let Some(service) = services.find(|service| service.subnets.iter().any(is_here)) {
            return Ok(Recipient::Service(service));
        }
        let mut owners = model.interfaces_at(ip).flat_map(|interface| model.placements(interface));
        if let Some(placement) = owners.find(|placement| is_candidate(placement.subnet)) {
            self.trace
                .hop_through(placement.interface.id.clone(), format!("{ip} belongs to {}", placement.interface.id));
            return Ok(Recipient::Interface(placement, Some(ip)));
        }
        match subnet {
            Some(subnet) if model.other_addresses.contains(&ip) => {
                self.trace.hop(format!("by the facts, a host at {ip} takes any connection"));
                Ok(Recipient::Stated(subnet, ip))
            }
            Some(subnet) => self.owner_in_subnet(subnet, ip),
            None => self.in_no_subnet(origin, ip),
        }
    }

    fn is_routed_to(&self, origin: Placement<'a>, ip: IpAddr, network: &Id) -> bool {
        let routes =
            origin.subnet.route_table.iter().flat_map(|id| self.model.routes_for(id, &NetworkAddress::literal(ip)));
        let mut gateways = routes.filter_map(|route| self.model.gateways.get(route.gateway.as_ref().ok()?));
        gateways.any(|gateway| match gateway {
            Gateway::Peering(networks, _) => networks.contains(network),
            Gateway::Hub(hub) => hub.exit_to(network).is_some(),
            _ => false,
        })
    }

    fn known_balancer_address(
        &mut self,
        balancer: &'a Balancer,
        subnet: Option<&'a Subnet>,
        ip: IpAddr,
    ) -> Resolved<Recipient<'a>> {
        self.trace.hop_through(balancer.id.clone(), format!("{ip} is given as an address of {}", balancer.id));
        self.require_family(balancer, ip)?;

        let side = match subnet {
            Some(subnet) if balancer.subnets.contains(&subnet.id) => Some((subnet, Some(ip))),
            None if self.model.subnets_of(balancer).any(|subnet| subnet.is_unnumbered(Family::of(ip))) => None,
            None if ip.is_ipv4() && !is_private(ip) && balancer.internal.value != Ok(true) => {
                return Ok(Recipient::Balancer(Front { balancer, public: true, side: None }));
            }
            _ => {
                let reason = format!("{ip} lies in none of the subnets of {}", balancer.id);
                let obstacle = Obstacle::new(Cause::NoListener, reason, self.model.phrases.correct_address)
                    .rooted_in(format!("stale {}", balancer.id));
                return Err(obstacle.by(balancer.id.clone()).at(balancer.place.clone()).into());
            }
        };
        Ok(Recipient::Balancer(Front { balancer, public: false, side }))
    }

    fn require_family(&mut self, balancer: &Balancer, ip: IpAddr) -> Resolved<()> {
        if ip.is_ipv6() && self.known_or_doubt(balancer.dual_stack.value.clone()) == Some(false) {
            let reason = format!("{} has no IPv6 address", balancer.id);
            let help = self.model.phrases.give_balancer_ipv6;
            let place = balancer.dual_stack.place.clone().or(balancer.place.clone());
            let obstacle = Obstacle::new(Cause::AddressFamily, reason, help).about_address("an IPv6 address");
            return Err(obstacle.by(balancer.id.clone()).at(place).into());
        }
        Ok(())
    }

    fn owner_in_subnet(&mut self, subnet: &'a Subnet, ip: IpAddr) -> Resolved<Recipient<'a>> {
        let phrases = self.model.phrases;
        let nobody = |reason: String| {
            let obstacle =
                Obstacle::new(Cause::NoListener, reason, phrases.correct_address).rooted_in("nobody's address");
            Box::new(obstacle.by(subnet.id.clone()).at(subnet.place.clone()))
        };
        if subnet.reserves(ip) {
            return Err(nobody(format!(
                "{ip} is one of the addresses that {} reserves in subnet {}",
                phrases.cloud, subnet.name
            )));
        }
        let could_own = |balancer: &&Balancer| {
            let has_another =
                balancer.addresses.iter().any(|own| own.is_ipv4() == ip.is_ipv4() && subnet.holds(*own).is_some());
            balancer.subnets.contains(&subnet.id) && !balancer.addresses_complete && !has_another
        };
        let listens = |balancer: &&Balancer| {
            balancer
                .listeners
                .iter()
                .any(|listener| listener.traffic.as_ref().is_ok_and(|on| on.ports.contains(&self.port)))
        };
        let candidates = || self.model.balancers.values().filter(could_own);
        let mut owner = candidates().find(listens);
        if owner.is_none() && subnet.unseen.is_none() {
            owner = candidates().next();
        }
        match (owner, subnet.unseen.as_ref().or(self.model.unplaced.as_ref())) {
            (Some(balancer), _) => {
                self.trace.assume(format!(
                    "{ip} belongs to {}, which has an interface in subnet {}",
                    balancer.id, subnet.name
                ));
                self.require_family(balancer, ip)?;
                Ok(Recipient::Balancer(Front { balancer, public: false, side: Some((subnet, Some(ip))) }))
            }
            (None, Some(doubt)) if subnet.unseen.is_none() => Err(doubt.obstacle().into()),
            (None, Some(_)) => Err(self.unknown_owner(ip).into()),
            (None, None) => Err(nobody(format!("nothing in subnet {} is given the address {ip}", subnet.name))),
        }
    }

    fn in_no_subnet(&mut self, origin: Placement<'a>, ip: IpAddr) -> Resolved<Recipient<'a>> {
        let id = &origin.subnet.network;
        let Some(network) = self.model.networks.get(id) else { return Err(self.unknown_owner(ip).into()) };
        let siblings = || self.model.subnets.values().filter(|subnet| subnet.network == *id);

        let in_range = network.holds(ip);
        let has_ranges =
            network.ranges.iter().any(|range| matches!(range, Range::Net(net) if net.addr().is_ipv4() == ip.is_ipv4()));
        let could_be_inside = in_range || (!has_ranges && (ip.is_ipv6() || is_private(ip)));
        if could_be_inside
            && (network.unseen.is_some() || siblings().any(|subnet| subnet.is_unnumbered(Family::of(ip))))
        {
            return Err(self.unknown_owner(ip).into());
        }
        if in_range {
            let reason = format!("{ip} lies in the range of {id}, but in none of its subnets");
            return Err(Obstacle::new(Cause::NoRoute, reason, self.model.phrases.correct_address)
                .rooted_in("in no subnet")
                .by(id.clone())
                .into());
        }
        Ok(Recipient::Outside(NetworkAddress::literal(ip)))
    }

    fn unknown_owner(&self, ip: IpAddr) -> Obstacle {
        let reason = format!("the files do not say what has the address {ip}");
        Obstacle::unknown(reason, self.model.phrases.describe_address).rooted_in("whose address")
    }
}
