//! One connection under way: from a sender, through whatever lies between, to its destination.

use super::answer::Recipient;
use super::balancer::anyone;
use super::end::{End, Owner};
use super::{CloudView, Placement, Platform};
use crate::check::network::model::{Family, Model, PublicAccess, Subnet};
use crate::check::{Cause, Direction, Doubt, Endpoint, Id, Known, Obstacle, Protocol, Spot, Trace};

pub struct Walk<'a> {
    pub model: &'a Model,
    pub platform: &'a dyn Platform,
    pub protocol: Protocol,
    pub port: u16,
    /// What a boot config dials, unless the network is checked on its own.
    pub dialled: Option<&'a Endpoint>,
    /// Only one redirect is followed, since two listeners may point at each other.
    pub is_redirected: bool,
    pub trace: Trace,
}

impl<'a> Walk<'a> {
    pub fn cloud(&self) -> CloudView<'a> {
        CloudView { model: self.model, platform: self.platform }
    }

    /// Tries one of several ways forward, on a trace of its own.
    pub fn leg(&self, steps: impl FnOnce(&mut Self)) -> Trace {
        let mut walk = Self { trace: Trace::default(), ..*self };
        steps(&mut walk);
        walk.finish()
    }

    /// Adds the doubts over what the hops passed.
    pub fn finish(mut self) -> Trace {
        let model = self.model;
        let passed = self.trace.hops.iter().filter_map(|hop| model.unread.get(hop.resource.as_ref()?));
        for doubt in passed.collect::<Vec<_>>() {
            self.doubt(doubt);
        }
        if let Some(refusal) = self.trace.hops.iter().find_map(|hop| model.refused.get(hop.resource.as_ref()?)) {
            self.trace.blocker = Some(refusal.clone());
        }
        self.platform.finish(&mut self.trace);
        self.trace
    }

    /// A missing rule, route or target is only a doubt if something that is not in the files may add it.
    pub fn meet(&mut self, obstacle: Obstacle) {
        let is_an_omission = |id: &&Id| match obstacle.cause {
            Cause::SecurityGroup | Cause::NoPublicAddress | Cause::NoRoute | Cause::NoListener | Cause::NoTarget => {
                true
            }
            // A zone may get further records, but a network's DNS settings are all in its own block.
            Cause::UnresolvableName => !self.model.networks.contains_key(*id),
            _ => false,
        };
        match obstacle.resource.as_ref().filter(is_an_omission).and_then(|id| self.model.incomplete.get(id)) {
            Some(doubt) => self.doubt(doubt),
            None => self.trace.meet(obstacle),
        }
    }

    /// Records the doubt, if something that is not modelled acts on this resource.
    pub fn pass(&mut self, id: &Id) {
        if let Some(doubt) = self.model.unread.get(id) {
            self.doubt(doubt);
        }
        self.meet_refusal(id);
    }

    pub(super) fn meet_refusal(&mut self, id: &Id) {
        if let Some(refusal) = self.model.refused.get(id) {
            self.trace.meet(refusal.clone());
        }
    }

    pub fn pass_interface(&mut self, Placement { interface, subnet }: Placement<'a>) {
        let parts = [&interface.id, &subnet.id, &subnet.network]
            .into_iter()
            .chain(interface.attached_to.iter().flatten())
            .chain(&interface.template)
            .chain(&interface.declared_as);
        for id in parts {
            self.pass(id);
        }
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
    pub fn reach(&mut self, from: End<'a>, destination: &Recipient<'a>, family: Family) {
        if let Recipient::Interface(to, _) | Recipient::PublicSide(to) = destination {
            self.head_for(self.model.shown_as(to.interface), to.subnet);
        }
        match destination {
            Recipient::Outside(address) => {
                self.route_to(from, End::outside(address.clone()));
            }
            Recipient::Interface(placement, ip) => {
                self.require_address(*placement, family);
                let to = End::of_interface(*placement, family).pinned(*ip);
                self.deliver(from, to.clone(), &to);
            }
            Recipient::PublicSide(placement) => match self.known_or_doubt(placement.public_ipv4()) {
                Some(Some(address)) => {
                    drop(self.deliver(from, End::outside(address), &End::of_interface(*placement, family)))
                }
                Some(None) => self.meet(self.lacks_public_address(*placement)),
                None => {}
            },
            Recipient::Service(service) => self.reach_service(&from, service, family),
            Recipient::Stated(subnet, ip) => {
                let to = End::inside(subnet, family, None).pinned(Some(*ip));
                self.deliver(from, to.clone(), &to);
            }
            Recipient::PublicEndpoint(endpoint) => self.reach_public_endpoint(from, endpoint, family),
            Recipient::Balancer(front) => self.through_balancer(from, front, family),
        }
    }

    pub(super) fn head_for(&mut self, element: &Id, subnet: &Subnet) {
        self.trace.bound_for.get_or_insert_with(|| Spot { element: element.clone(), subnet: subnet.id.clone() });
    }

    /// Records why, if a machine that is dialled has no address of this family.
    pub fn require_address(&mut self, placement: Placement<'a>, family: Family) {
        if let Some(doubt) = &placement.interface.doubt {
            self.doubt(doubt);
        }
        if self.known_or_doubt(placement.has(family)) == Some(false) {
            let lack = self.lacks(placement, family);
            let help = format!("give {} an {family} address, or dial its other one", placement.interface.name);
            let root = format!("{} has no {family}", placement.interface.id);
            self.meet(Obstacle { help, root, about_address: None, ..lack });
        }
    }

    /// Sends to `dialled`, which is `to` or its public side, and gives the source as `to` sees it.
    /// If the way is in doubt, filters that admit nobody on the port still block for certain.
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
        let phrases = self.model.phrases;
        let block = phrases.public_access_block;
        let reason = format!("{block} drops {what} between subnet {} and the internet", subnet.name);
        let obstacle = Obstacle::new(Cause::NoRoute, reason, phrases.allow_public_access).rooted_in(block);
        self.meet(obstacle.at(subnet.public_access.place.clone()));
    }

    /// The destination's side: its route back, its subnet's filter and its own.
    pub fn receive(&mut self, seen: &End<'a>, to: &End<'a>) {
        if let Some(subnet) = to.subnet.filter(|subnet| seen.subnet.is_none_or(|own| own.id != subnet.id)) {
            if seen.subnet.is_none() && seen.address.is_public() {
                self.check_public_access(subnet, false);
            }
            self.check_return_route(subnet, to, seen);
            self.check_edge(subnet, Direction::Ingress, &seen.address, seen.reply_ports());
        }
        self.enter_interface(to, seen);
    }

    pub fn enter_interface(&mut self, to: &End<'a>, seen: &End<'a>) {
        for id in to.subnet.iter().flat_map(|subnet| [&subnet.id, &subnet.network]) {
            self.pass(id);
        }
        self.check_filters(Direction::Ingress, to, seen);
        self.check_host_firewall(Direction::Ingress, to, seen);
        if let (Owner::Interface(interface), Some(subnet)) = (to.owner, to.subnet) {
            self.pass_interface(Placement { interface, subnet });
            self.trace.hop_through(interface.id.clone(), format!("arrives at {}", interface.name));
            let holder = interface.attached_to.clone().unwrap_or(Ok(interface.id.clone()));
            self.trace.arrival = self.known_or_doubt(holder).map(|id| (id, self.port));
        }
    }
}
