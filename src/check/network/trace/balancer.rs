//! Load balancers: the front that a client dials, up to the listener that takes the connection.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::best;
use super::end::{End, Owner};
use super::walk::Walk;
use crate::check::model::known::exists;
use crate::check::network::model::{
    Balancer, Extent, Family, Interface, Listener, NetworkAddress, Subnet, public_address,
};
use crate::check::{Cause, Doubt, Obstacle, Proviso};
use crate::logic::{all, any};
use crate::wording;

/// The side of a balancer that a client dials.
#[derive(Clone)]
pub struct Front<'a> {
    pub balancer: &'a Balancer,
    /// Dialled at its public IPv4 addresses.
    pub public: bool,
    /// An address leads to one interface, given by its subnet and its private address. A name leads to any of them.
    pub side: Option<(&'a Subnet, Option<IpAddr>)>,
}

/// A connection that a balancer has taken in.
pub struct AcceptedConnection<'a, 'b> {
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
        if let Some(own) = self.backend_that_answers_itself(&from, balancer) {
            let text = format!("{} is a backend of {}, so it holds that address itself", own.name, balancer.id);
            self.trace.hop_through(balancer.id.clone(), &text);
            let help = "join another server at its own address, or put a proxy balancer in front";
            let doubt = Obstacle::unknown(&text, help).by(balancer.id.clone()).at(balancer.place.clone());
            self.trace.provisos.push((Proviso::AnswersItself, doubt.into()));
            self.trace.arrival = Some((own.id.clone(), self.port));
            return;
        }
        let Some(listener) = self.listener(balancer) else { return };
        let subnets: Vec<&Subnet> = match front.side {
            Some((subnet, _)) => vec![subnet],
            None => self.model.subnets_of(balancer).collect(),
        };
        let legs = subnets.into_iter().map(|subnet| {
            self.leg(|walk| {
                let own = End::of_balancer(balancer, subnet, family).pinned(front.side.and_then(|(_, ip)| ip));
                let dialled = if front.public { End::outside(public_address(&balancer.id, None)) } else { own.clone() };
                // What is behind the balancer can be judged even if the way to it cannot.
                let client = walk.deliver(from.clone(), dialled, &own);
                let text = format!("{} listens on {}", balancer.id, walk.traffic());
                walk.trace.hop_through(balancer.id.clone(), text);
                walk.apply_rules(
                    listener,
                    &AcceptedConnection {
                        front,
                        subnet,
                        sender: Some(&from),
                        client: client.unwrap_or_else(|| anyone(family)),
                    },
                );
            })
        });
        let leg = best(legs).unwrap_or_default();
        self.trace.extend(leg);
    }

    /// The sender, if the balancer passes packets through to it.
    fn backend_that_answers_itself(&self, from: &End<'a>, balancer: &Balancer) -> Option<&'a Interface> {
        let Owner::Interface(sender) = from.owner else { return None };
        let groups = balancer.listeners.iter().flat_map(Listener::target_groups);
        for id in groups {
            let passes_through = self.model.target_groups.get(id).is_some_and(|group| group.passes_through);
            if passes_through && self.model.attachments(id, &sender.id).iter().any(|target| target.doubt.is_none()) {
                return Some(sender);
            }
        }
        None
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
            let help = self.model.phrases.add_listener.replace("{port}", &self.port.to_string());
            self.meet(
                Obstacle::new(Cause::NoListener, reason, help).by(balancer.id.clone()).at(balancer.place.clone()),
            );
        }
        None
    }
}

pub fn anyone<'a>(family: Family) -> End<'a> {
    End::outside(NetworkAddress::new(family, Extent::Anyone))
}
