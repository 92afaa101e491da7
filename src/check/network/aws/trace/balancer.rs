//! Load balancers: the front that a client dials, up to the listener that takes the connection.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::best;
use super::end::{End, public_address};
use super::walk::Walk;
use crate::check::model::known::exists;
use crate::check::network::aws::address::{Address, Extent, Family};
use crate::check::network::aws::model::{AwsNetwork, Balancer, Listener, Subnet};
use crate::check::{Cause, Doubt, Obstacle};
use crate::logic::{all, any};
use crate::wording;

/// The side of a balancer that a client dials.
#[derive(Clone)]
pub struct Front<'a> {
    pub balancer: &'a Balancer,
    /// Dialled at its public IPv4 addresses.
    pub public: bool,
    /// An address leads to one interface, given by its subnet and its private address. A name leads to any of them.
    pub interface: Option<(&'a Subnet, Option<IpAddr>)>,
}

/// A connection that a balancer has taken in.
pub struct Accepted<'a, 'b> {
    pub front: &'b Front<'a>,
    pub subnet: &'a Subnet,
    /// The client as it set out, unless the balancer is checked on its own.
    pub sender: Option<&'b End<'a>>,
    /// The client as the balancer sees it.
    pub client: End<'a>,
}

impl<'a> Walk<'a> {
    pub fn through_balancer(&mut self, from: End<'a>, front: &Front<'a>, family: Family) {
        let balancer = front.balancer;
        let Some(listener) = self.listener(balancer) else { return };
        let subnets: Vec<&Subnet> = match front.interface {
            Some((subnet, _)) => vec![subnet],
            None => self.network.subnets_of(balancer).collect(),
        };
        let legs = subnets.into_iter().map(|subnet| {
            self.leg(|walk| {
                let own = End::inside(subnet, family, balancer.membership.as_ref())
                    .pinned(front.interface.and_then(|(_, ip)| ip));
                let dialled = if front.public { End::outside(public_address(&balancer.id, None)) } else { own.clone() };
                // What is behind the balancer can be judged even if the way to it cannot.
                let client = walk.deliver(from.clone(), dialled, &own);
                let text = format!("{} listens on {}", balancer.id, walk.traffic());
                walk.trace.hop_through(balancer.id.clone(), text);
                walk.apply_rules(
                    listener,
                    &Accepted { front, subnet, sender: Some(&from), client: client.unwrap_or_else(|| anyone(family)) },
                );
            })
        });
        let leg = best(legs).unwrap_or_default();
        self.trace.extend(leg);
    }

    fn listener(&mut self, balancer: &'a Balancer) -> Option<&'a Listener> {
        let listens = |listener: &Listener| {
            let traffic = listener.traffic.as_ref().map_err(Doubt::clone);
            all([traffic.map(|on| on.carries(self.protocol) && on.ports.contains(&self.port)), exists(&listener.doubt)])
        };
        if let Some(listener) = balancer.listeners.iter().find(|listener| listens(listener) == Ok(true)) {
            return Some(listener);
        }
        if self.known_or_doubt(any(balancer.listeners.iter().map(listens).collect::<Vec<_>>())) == Some(false) {
            let open =
                balancer.listeners.iter().filter_map(|listener| Some(*listener.traffic.as_ref().ok()?.ports.start()));
            let open: Vec<u16> = open.collect::<BTreeSet<_>>().into_iter().collect();
            let only = if open.is_empty() { String::new() } else { format!(", only for {}", wording::list(&open, 6)) };
            let reason = format!("{} has no listener for {}{only}", balancer.id, self.traffic());
            let help = format!("add a listener and a target group for port {}", self.port);
            self.meet(
                Obstacle::new(Cause::NoListener, reason, help).by(balancer.id.clone()).at(balancer.place.clone()),
            );
        }
        None
    }
}

pub fn anyone<'a>(family: Family) -> End<'a> {
    End::outside(Address::new(family, Extent::Anyone))
}

impl AwsNetwork {
    pub fn subnets_of<'a>(&'a self, balancer: &'a Balancer) -> impl Iterator<Item = &'a Subnet> {
        balancer.subnets.iter().filter_map(|id| self.subnets.get(id))
    }
}
