//! One connection under way: from a sender, through whatever lies between, to its destination.

use super::answer::Destination;
use super::balancer::anyone;
use super::end::{End, Owner};
use super::{Placement, best};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::missing_facts::EXISTING_NETWORK;
use crate::check::network::aws::model::{AwsNetwork, PublicAccess, Subnet};
use crate::check::{Cause, Direction, Doubt, Endpoint, Id, Known, Obstacle, Protocol, Trace};

pub struct Walk<'a> {
    pub network: &'a AwsNetwork,
    pub protocol: Protocol,
    pub port: u16,
    /// What a boot config dials, unless the network is checked on its own.
    pub dialled: Option<&'a Endpoint>,
    /// Only one redirect is followed, since two listeners may point at each other.
    pub is_redirected: bool,
    pub trace: Trace,
}

impl<'a> Walk<'a> {
    pub fn new(network: &'a AwsNetwork, protocol: Protocol, port: u16) -> Self {
        Self { network, protocol, port, dialled: None, is_redirected: false, trace: Trace::default() }
    }

    /// Tries one of several ways forward, on a trace of its own.
    pub fn leg(&self, steps: impl FnOnce(&mut Self)) -> Trace {
        let mut walk = Self { trace: Trace::default(), ..*self };
        steps(&mut walk);
        walk.finish()
    }

    /// Adds the doubts over what the hops passed, and gives those over an existing network their one help.
    pub fn finish(mut self) -> Trace {
        let network = self.network;
        let passed = self.trace.hops.iter().filter_map(|hop| network.unread.get(hop.resource.as_ref()?));
        passed.collect::<Vec<_>>().into_iter().for_each(|doubt| self.doubt(doubt));
        let existing = self.trace.doubts.iter_mut().filter(|it| it.root == EXISTING_NETWORK && it.headline.is_none());
        for doubt in existing.filter(|_| !network.missing_facts.is_empty()) {
            doubt.headline = Some(network.missing_facts.headline());
            doubt.help = network.missing_facts.help();
        }
        self.trace
    }

    /// A missing rule, route or target is only a doubt if something that is not in the files may add it.
    pub fn meet(&mut self, obstacle: Obstacle) {
        let is_an_omission = |id: &&Id| match obstacle.cause {
            Cause::SecurityGroup | Cause::NoPublicAddress | Cause::NoRoute | Cause::NoListener | Cause::NoTarget => {
                true
            }
            // A zone may get further records, but a VPC's DNS settings are all in its own block.
            Cause::UnresolvableName => !self.network.vpcs.contains_key(*id),
            _ => false,
        };
        match obstacle.resource.as_ref().filter(is_an_omission).and_then(|id| self.network.incomplete.get(id)) {
            Some(doubt) => self.doubt(doubt),
            None => self.trace.meet(obstacle),
        }
    }

    /// Records the doubt, if something that is not modelled acts on this resource.
    pub fn pass(&mut self, id: &Id) {
        if let Some(doubt) = self.network.unread.get(id) {
            self.doubt(doubt);
        }
    }

    pub fn pass_machine(&mut self, Placement { machine, subnet }: Placement<'a>) {
        let parts =
            [&machine.id, &subnet.id, &subnet.vpc].into_iter().chain(&machine.template).chain(&machine.interfaces);
        parts.for_each(|id| self.pass(id));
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
                Some(Some(address)) => {
                    drop(self.deliver(from, End::outside(address), &End::of_machine(*placement, family)))
                }
                Some(None) => self.meet(placement.lacks_public_address()),
                None => {}
            },
            Destination::Endpoint(endpoint) => {
                let subnets = endpoint.subnets.iter().filter_map(|id| self.network.subnets.get(id));
                let ends = subnets.map(|subnet| End::inside(subnet, family, Some(&endpoint.membership)));
                let legs = ends.map(|to| self.leg(|walk| drop(walk.deliver(from.clone(), to.clone(), &to))));
                let leg = best(legs).unwrap_or_default();
                self.trace.extend(leg);
            }
            Destination::Stated(subnet, ip) => {
                let to = End::inside(subnet, family, None).pinned(Some(*ip));
                self.deliver(from, to.clone(), &to);
            }
            Destination::Database(database) => self.reach_database(&from, database, family),
            Destination::Cluster(cluster) => self.enter_public_side(from, cluster, family),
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
            self.meet(Obstacle { help, root, about_address: None, ..lack });
        }
    }

    /// Sends to `dialled`, which is `to` or its public side, and gives the source as `to` sees it.
    /// If the way is in doubt, groups that admit nobody on the port still block for certain.
    pub fn deliver(&mut self, from: End<'a>, dialled: End<'a>, to: &End<'a>) -> Option<End<'a>> {
        let somebody = End { membership: from.membership, ..anyone(to.address.family) };
        let seen = self.route_to(from, dialled);
        match &seen {
            Some(seen) => self.receive(seen, to),
            None => self.enter_interface(to, &somebody),
        }
        seen
    }

    /// `is_egress_only` is for what passes a NAT gateway or an egress-only gateway on its way out.
    pub fn check_public_access(&mut self, subnet: &Subnet, is_egress_only: bool) {
        let what = match self.known_or_doubt(subnet.public_access.value.clone()) {
            Some(PublicAccess::Blocked) => "all traffic",
            Some(PublicAccess::EgressOnly) if !is_egress_only => "all but NAT and egress-only gateways' traffic",
            _ => return,
        };
        let reason = format!("VPC Block Public Access drops {what} between subnet {} and the internet", subnet.name);
        let help = "add an `aws_vpc_block_public_access_exclusion` for the subnet or its VPC";
        let obstacle = Obstacle::new(Cause::NoRoute, reason, help).rooted_in("Block Public Access");
        self.meet(obstacle.at(subnet.public_access.place.clone()));
    }

    /// The destination's side: its route back, its subnet's ACL and its groups.
    pub fn receive(&mut self, seen: &End<'a>, to: &End<'a>) {
        if let Some(subnet) = to.subnet.filter(|subnet| seen.subnet.is_none_or(|own| own.id != subnet.id)) {
            if seen.subnet.is_none() && seen.address.is_public() {
                self.check_public_access(subnet, false);
            }
            self.check_return_route(subnet, seen);
            self.check_acl(subnet, Direction::Ingress, &seen.address, seen.reply_ports());
        }
        self.enter_interface(to, seen);
    }

    pub fn enter_interface(&mut self, to: &End<'a>, seen: &End<'a>) {
        to.subnet.iter().flat_map(|subnet| [&subnet.id, &subnet.vpc]).for_each(|id| self.pass(id));
        self.check_groups(Direction::Ingress, to, seen);
        if let (Owner::Machine(machine), Some(subnet)) = (to.owner, to.subnet) {
            self.pass_machine(Placement { machine, subnet });
            self.trace.hop_through(machine.id.clone(), format!("arrives at {}", machine.name));
            let holder = machine.attached_to.clone().unwrap_or(Ok(machine.id.clone()));
            self.trace.arrival = self.known_or_doubt(holder).map(|id| (id, self.port));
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
                walk.pass_machine(self);
                walk.reach(End::of_machine(self, family), &Destination::Machine(to, None), family);
            })
        });
        let missing = if self.has(Family::Ipv4) == Ok(false) { Family::Ipv4 } else { Family::Ipv6 };
        best(attempts).unwrap_or_else(|| self.lacks(missing).into())
    }
}
