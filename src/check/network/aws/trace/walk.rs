//! One connection under way: from a sender, through whatever lies between, to its destination.

use super::end::{End, Owner};
use super::names::Destination;
use super::{Placement, best};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::AwsNetwork;
use crate::check::{Cause, Direction, Doubt, Known, Obstacle, Protocol, Trace};

pub struct Walk<'a> {
    pub network: &'a AwsNetwork,
    pub protocol: Protocol,
    pub port: u16,
    pub trace: Trace,
}

impl<'a> Walk<'a> {
    pub fn new(network: &'a AwsNetwork, protocol: Protocol, port: u16) -> Self {
        Self { network, protocol, port, trace: Trace::default() }
    }

    /// Tries one of several ways forward, on a trace of its own.
    pub fn leg(&self, steps: impl FnOnce(&mut Self)) -> Trace {
        let mut walk = Self::new(self.network, self.protocol, self.port);
        steps(&mut walk);
        walk.finish()
    }

    /// A missing rule, route or target is only a doubt if something that is not in the files may add it.
    pub fn finish(mut self) -> Trace {
        let unseen_addition = self.trace.blocker.as_ref().and_then(|blocker| {
            let is_an_omission = matches!(
                blocker.cause,
                Cause::SecurityGroup | Cause::NoRoute | Cause::NoListener | Cause::NoTarget | Cause::UnresolvableName
            );
            self.network.incomplete.get(blocker.resource.as_ref()?).filter(|_| is_an_omission)
        });
        if let Some(doubt) = unseen_addition {
            self.trace.blocker = None;
            self.doubt(doubt);
        }
        self.trace
    }

    pub fn doubt(&mut self, doubt: &Doubt) {
        self.trace.meet(doubt.obstacle());
    }

    /// The value if it is known; otherwise its doubt is recorded.
    pub fn known_or_doubt<T>(&mut self, value: Known<T>) -> Option<T> {
        value.inspect_err(|doubt| self.doubt(doubt)).ok()
    }

    /// "TCP 443".
    pub fn traffic(&self) -> String {
        format!("{} {}", self.protocol, self.port)
    }

    /// Follows the connection to `destination`'s address of one family.
    pub fn reach(&mut self, from: End<'a>, destination: &Destination<'a>, family: Family) {
        match destination {
            Destination::Outside(address) => {
                self.route_to(from, End::outside(address.clone()));
            }
            Destination::Machine(placement, ip) => {
                self.require_address(*placement, family);
                let to = End::of_machine(*placement, family).pinned(*ip);
                self.deliver(from, to.clone(), &to);
            }
            Destination::PublicSide(placement) => match self.known_or_doubt(placement.public_ipv4()) {
                Some(Some(address)) => self.deliver(from, End::outside(address), &End::of_machine(*placement, family)),
                Some(None) => self.trace.meet(placement.lacks_public_address()),
                None => {}
            },
            Destination::Endpoint(endpoint) => {
                let subnets = endpoint.subnets.iter().filter_map(|id| self.network.subnets.get(id));
                let ends = subnets.map(|subnet| End::inside(subnet, family, Some(&endpoint.membership)));
                let legs = ends.map(|to| self.leg(|walk| walk.deliver(from.clone(), to.clone(), &to)));
                let leg = best(legs).unwrap_or_default();
                self.trace.extend(leg);
            }
            Destination::Stated(subnet, ip) => {
                let to = End::inside(subnet, family, None).pinned(Some(*ip));
                self.deliver(from, to.clone(), &to);
            }
            Destination::Balancer(front) => self.through_balancer(from, front, family),
        }
    }

    /// Records why, if a machine that is dialled has no address of this family.
    pub fn require_address(&mut self, placement: Placement<'a>, family: Family) {
        if let Some(doubt) = &placement.machine.doubt {
            self.doubt(doubt);
        }
        if self.known_or_doubt(placement.has(family)) == Some(false) {
            let lack = placement.lacks(family);
            let help = format!("give {} an {family} address, or dial its other one", placement.machine.name);
            let root = format!("{} has no {family}", placement.machine.id);
            self.trace.meet(Obstacle { help, root, about_address: None, ..lack });
        }
    }

    /// Sends to `dialled`, which is `to` or its public side, and lets `to` take the connection in.
    pub fn deliver(&mut self, from: End<'a>, dialled: End<'a>, to: &End<'a>) {
        if let Some(seen) = self.route_to(from, dialled) {
            self.receive(&seen, to);
        }
    }

    /// The destination's side: its route back, its subnet's ACL and its groups.
    pub fn receive(&mut self, seen: &End<'a>, to: &End<'a>) {
        if let Some(subnet) = to.subnet.filter(|subnet| seen.subnet.is_none_or(|own| own.id != subnet.id)) {
            self.check_return_route(subnet, seen);
            self.check_acl(subnet, Direction::Ingress, &seen.address, seen.reply_ports());
        }
        self.enter_interface(to, seen);
    }

    pub fn enter_interface(&mut self, to: &End<'a>, seen: &End<'a>) {
        self.check_groups(Direction::Ingress, to, seen);
        if let Owner::Machine(machine) = to.owner {
            self.trace.hop_through(machine.id.clone(), format!("arrives at {}", machine.name));
            self.trace.arrival = Some((machine.id.clone(), self.port));
        }
    }
}

impl<'a> Placement<'a> {
    /// The connection to another machine's own address, in any family that both have.
    pub fn trace_to(self, network: &'a AwsNetwork, to: Self, protocol: Protocol, port: u16) -> Trace {
        let walk = Walk::new(network, protocol, port);
        let shared =
            Family::BOTH.into_iter().filter(|&family| self.has(family) != Ok(false) && to.has(family) != Ok(false));
        let attempts = shared.map(|family| {
            walk.leg(|walk| {
                walk.known_or_doubt(self.has(family));
                walk.reach(End::of_machine(self, family), &Destination::Machine(to, None), family);
            })
        });
        let missing = if self.has(Family::Ipv4) == Ok(false) { Family::Ipv4 } else { Family::Ipv6 };
        best(attempts).unwrap_or_else(|| self.lacks(missing).into())
    }
}
