//! Whose address a literal is.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Placement;
use super::answer::{Destination, Resolved};
use super::balancer::Front;
use super::end::End;
use super::walk::Walk;
use crate::check::network::aws::address::{Address, Family, Range};
use crate::check::network::aws::model::{Balancer, Gateway, Id, Subnet};
use crate::check::{Cause, Obstacle};
use crate::net::is_private;

impl<'a> Walk<'a> {
    pub fn identify(&mut self, origin: Placement<'a>, ip: IpAddr) -> Resolved<Destination<'a>> {
        let network = self.network;
        // Several VPCs may use one range. The sender's own has it first, and then one that it has a route to.
        let own = &origin.subnet.vpc;
        let is_local = network.vpcs.get(own).is_some_and(|vpc| vpc.holds(ip));
        let is_elsewhere = |subnet: &Subnet| {
            subnet.vpc != *own
                && self.may_share_vpc(origin.subnet, &End::inside(subnet, Family::of(ip), None).address).is_none()
        };
        let holders = network.subnets.values().filter(|it| it.holds(ip).is_some() && !(is_local && is_elsewhere(it)));
        let subnet = holders.min_by_key(|subnet| (subnet.vpc != *own, !self.is_routed_to(origin, ip, &subnet.vpc)));
        let is_candidate = |other: &Subnet| match subnet {
            Some(subnet) if other.holds(ip).is_some() => other.vpc == subnet.vpc,
            _ => !(is_local && is_elsewhere(other)),
        };
        let mut balancers = network.balancers.values().filter(|balancer| balancer.addresses.contains(&ip));
        if let Some(balancer) = balancers.find(|balancer| network.subnets_of(balancer).all(is_candidate)) {
            return self.known_balancer_address(balancer, subnet, ip);
        }
        let mut endpoints = network.endpoints.values().filter(|endpoint| endpoint.addresses.contains(&ip));
        if let Some(endpoint) = endpoints.find(|endpoint| subnet.is_some_and(|subnet| subnet.vpc == endpoint.vpc)) {
            return Ok(Destination::Endpoint(endpoint));
        }
        let mut owners = network.machines_at(ip).flat_map(|machine| network.placements(machine));
        if let Some(placement) = owners.find(|placement| is_candidate(placement.subnet)) {
            self.trace.hop_through(placement.machine.id.clone(), format!("{ip} belongs to {}", placement.machine.id));
            return Ok(Destination::Machine(placement, Some(ip)));
        }
        match subnet {
            Some(subnet) if network.other_addresses.contains(&ip) => {
                self.trace.hop(format!("by the facts, a host at {ip} takes any connection"));
                Ok(Destination::Stated(subnet, ip))
            }
            Some(subnet) => self.owner_in_subnet(subnet, ip),
            None => self.in_no_subnet(origin, ip),
        }
    }

    fn is_routed_to(&self, origin: Placement<'a>, ip: IpAddr, vpc: &Id) -> bool {
        let routes = origin.subnet.route_table.iter().flat_map(|id| self.network.routes_for(id, &Address::literal(ip)));
        let mut gateways = routes.filter_map(|route| self.network.gateways.get(route.gateway.as_ref().ok()?));
        gateways.any(|gateway| matches!(gateway, Gateway::Peering(vpcs, _) if vpcs.contains(vpc)))
    }

    fn known_balancer_address(
        &mut self,
        balancer: &'a Balancer,
        subnet: Option<&'a Subnet>,
        ip: IpAddr,
    ) -> Resolved<Destination<'a>> {
        self.trace.hop_through(balancer.id.clone(), format!("{ip} is given as an address of {}", balancer.id));
        self.require_family(balancer, ip)?;

        let interface = match subnet {
            Some(subnet) if balancer.subnets.contains(&subnet.id) => Some((subnet, Some(ip))),
            None if self.network.subnets_of(balancer).any(|subnet| subnet.is_unnumbered(Family::of(ip))) => None,
            None if ip.is_ipv4() && !is_private(ip) && balancer.internal.value != Ok(true) => {
                return Ok(Destination::Balancer(Front { balancer, public: true, interface: None }));
            }
            _ => {
                let reason = format!("{ip} lies in none of the subnets of {}", balancer.id);
                let obstacle =
                    Obstacle::new(Cause::NoListener, reason, STALE).rooted_in(format!("stale {}", balancer.id));
                return Err(obstacle.by(balancer.id.clone()).at(balancer.place.clone()).into());
            }
        };
        Ok(Destination::Balancer(Front { balancer, public: false, interface }))
    }

    fn require_family(&mut self, balancer: &Balancer, ip: IpAddr) -> Resolved<()> {
        if ip.is_ipv6() && self.known_or_doubt(balancer.dual_stack.value.clone()) == Some(false) {
            let reason = format!("{} has no IPv6 address", balancer.id);
            let help = "set `ip_address_type = \"dualstack\"` on the load balancer";
            let place = balancer.dual_stack.place.clone().or(balancer.place.clone());
            let obstacle = Obstacle::new(Cause::AddressFamily, reason, help).about_address("an IPv6 address");
            return Err(obstacle.by(balancer.id.clone()).at(place).into());
        }
        Ok(())
    }

    fn owner_in_subnet(&mut self, subnet: &'a Subnet, ip: IpAddr) -> Resolved<Destination<'a>> {
        let nobody = |reason: String| {
            let obstacle = Obstacle::new(Cause::NoListener, reason, STALE).rooted_in("nobody's address");
            Box::new(obstacle.by(subnet.id.clone()).at(subnet.place.clone()))
        };
        if subnet.holds(ip).is_some_and(|net| is_reserved(net, ip)) {
            return Err(nobody(format!("{ip} is one of the addresses that AWS reserves in subnet {}", subnet.name)));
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
        let candidates = || self.network.balancers.values().filter(could_own);
        let owner = candidates().find(listens).or(candidates().next().filter(|_| subnet.unseen.is_none()));
        match (owner, subnet.unseen.as_ref().or(self.network.unplaced.as_ref())) {
            (Some(balancer), _) => {
                self.trace.assume(format!(
                    "{ip} belongs to {}, which has an interface in subnet {}",
                    balancer.id, subnet.name
                ));
                self.require_family(balancer, ip)?;
                Ok(Destination::Balancer(Front { balancer, public: false, interface: Some((subnet, Some(ip))) }))
            }
            (None, Some(doubt)) if subnet.unseen.is_none() => Err(doubt.obstacle().into()),
            (None, Some(_)) => Err(unknown_owner(ip).into()),
            (None, None) => Err(nobody(format!("nothing in subnet {} is given the address {ip}", subnet.name))),
        }
    }

    fn in_no_subnet(&mut self, origin: Placement<'a>, ip: IpAddr) -> Resolved<Destination<'a>> {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id) else { return Err(unknown_owner(ip).into()) };
        let siblings = || self.network.subnets.values().filter(|subnet| subnet.vpc == *id);

        let in_range = vpc.holds(ip);
        let has_ranges =
            vpc.ranges.iter().any(|range| matches!(range, Range::Net(net) if net.addr().is_ipv4() == ip.is_ipv4()));
        let could_be_inside = in_range || (!has_ranges && (ip.is_ipv6() || is_private(ip)));
        if could_be_inside && (vpc.unseen.is_some() || siblings().any(|subnet| subnet.is_unnumbered(Family::of(ip)))) {
            return Err(unknown_owner(ip).into());
        }
        if in_range {
            let reason = format!("{ip} lies in the range of {id}, but in none of its subnets");
            return Err(Obstacle::new(Cause::NoRoute, reason, STALE).rooted_in("in no subnet").by(id.clone()).into());
        }
        Ok(Destination::Outside(Address::literal(ip)))
    }
}

const STALE: &str = "bake the address that the load balancer or server has now; \
                     if another host has this one, list it under `aws.otherAddresses` in facts.yaml";

fn unknown_owner(ip: IpAddr) -> Obstacle {
    let help = "if it is a load balancer's, list it under `aws.loadBalancerAddresses` in facts.yaml; \
                if it is outside the VPC, give the VPC's ranges under `aws.vpcs`";
    Obstacle::unknown(format!("the files do not say what has the address {ip}"), help).rooted_in("whose address")
}

/// The first four addresses of a subnet, and the last.
fn is_reserved(net: IpNet, ip: IpAddr) -> bool {
    let number = |ip: IpAddr| match ip {
        IpAddr::V4(ip) => u128::from(ip.to_bits()),
        IpAddr::V6(ip) => ip.to_bits(),
    };
    number(ip).saturating_sub(number(net.network())) < 4 || ip == net.broadcast()
}
