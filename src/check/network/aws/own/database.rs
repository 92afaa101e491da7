//! A database's or a cache's name, and whether anything answers there.

use std::ops::RangeInclusive;

use crate::check::network::model::Placement;
use crate::check::network::trace::{DnsAnswer, Resolved, Walk};
use crate::check::{Cause, Id, Known, Obstacle};
use crate::source::Span;

/// Its interfaces are the model's service of the same ID.
#[derive(Clone, Debug)]
pub struct Database {
    pub id: Id,
    /// The attributes that hold its name.
    pub addresses: &'static [&'static str],
    /// Those that hold its name and its port.
    pub endpoints: &'static [&'static str],
    pub ports: Known<RangeInclusive<u16>>,
    pub is_public: Known<bool>,
    pub has_instance: Known<bool>,
    pub instance_type: &'static str,
    pub place: Option<Span>,
}

impl Database {
    /// `None` unless the attribute holds its name.
    pub fn follow_field<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        name: &str,
    ) -> Option<Resolved<DnsAnswer<'a>>> {
        if !self.addresses.contains(&name) && !self.endpoints.contains(&name) {
            return None;
        }
        let has_port = walk.dialled.is_some_and(|dialled| dialled.request.has_port_of_host);
        Some(self.look_up(walk, origin, has_port || self.endpoints.contains(&name)))
    }

    /// With `has_port`, the client takes the port from the database too.
    fn look_up<'a>(&self, walk: &mut Walk<'a>, origin: Placement<'a>, has_port: bool) -> Resolved<DnsAnswer<'a>> {
        walk.use_resolver(origin)?;
        let (id, model) = (&self.id, walk.model);
        let service = model.services.get(id).ok_or_else(|| Obstacle::not_modelled(id, "address"))?;
        if let Some(doubt) = &service.unplaced {
            return Err(doubt.obstacle().into());
        }
        let mut subnets = service.subnets.iter().filter_map(|id| model.subnets.get(id));
        if !subnets.any(|subnet| subnet.network == origin.subnet.network) && self.is_public != Ok(false) {
            let reason =
                format!("from another VPC, the name of {id} may give its public address, which is not modelled");
            return Err(Obstacle::unknown(reason, "accept this unknown if its groups admit the machine").into());
        }
        walk.trace.hop_through(id.clone(), format!("the name gives the private address of {id}"));
        let refusal = |cause, reason: String, help: String| {
            Obstacle::new(cause, reason, help).by(id.clone()).at(self.place.clone())
        };
        if walk.known_or_doubt(self.has_instance.clone()) == Some(false) {
            let help = format!("add an `{}`", self.instance_type);
            walk.meet(refusal(Cause::NoTarget, format!("{id} has no instance to answer"), help));
        }
        match walk.known_or_doubt(self.ports.clone()) {
            Some(ports) if has_port => walk.port = *ports.start(),
            Some(ports) if !ports.contains(&walk.port) => {
                let port = ports.start();
                let reason = format!("{id} listens on {port}, not on {}", walk.port);
                walk.meet(refusal(Cause::NoListener, reason, format!("dial port {port}")));
            }
            _ => {}
        }
        Ok(DnsAnswer::of_service(service))
    }
}
