//! Connections to what the cloud runs: endpoints and stores in the subnets, and public endpoints.

use super::{End, Walk, best, worst};
use crate::check::network::model::{Extent, Family, ManagedService, NetworkAddress, PublicEndpoint, ServiceKind};
use crate::check::{Cause, Obstacle};
use crate::logic::any;

impl<'a> Walk<'a> {
    pub(super) fn reach_service(&mut self, from: &End<'a>, service: &'a ManagedService, family: Family) {
        let subnets = service.subnets.iter().filter_map(|id| self.model.subnets.get(id));
        let legs = subnets.map(|subnet| {
            let to = End::inside(subnet, family, Some(&service.membership));
            self.leg(|walk| {
                walk.head_for(&service.id, subnet);
                walk.deliver(from.clone(), to.clone(), &to);
            })
        });
        let leg = match service.kind {
            ServiceKind::Endpoint => best(legs),
            ServiceKind::Store => worst(legs),
        };
        self.trace.extend(leg.unwrap_or_default());
    }

    pub(super) fn reach_public_endpoint(&mut self, from: End<'a>, endpoint: &PublicEndpoint, family: Family) {
        let PublicEndpoint { owner, admitted, argument, help, place } = endpoint;
        let name = format!("the public endpoint of {owner}");
        let to = End::outside(NetworkAddress::new(family, Extent::Internet { name, service: None }));
        let Some(seen) = self.route_to(from, to) else { return };
        let admits = any(admitted.iter().map(|range| range.covers(&seen.address, self.model.phrases)));
        match self.known_or_doubt(admits) {
            Some(true) => self.trace.hop(format!("`{argument}` admits {}", seen.address)),
            Some(false) => {
                let reason = format!("`{argument}` does not hold {}", seen.address);
                let obstacle = Obstacle::new(Cause::SecurityGroup, reason, help).by(owner.clone());
                self.trace.meet(obstacle.rooted_in(format!("public side of {owner}")).at(place.clone()));
            }
            None => {}
        }
    }
}
