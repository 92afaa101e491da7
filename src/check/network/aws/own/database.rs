//! A database's name, and whether anything answers there.

use crate::check::network::model::Placement;
use crate::check::network::trace::{Answer, Resolved, Walk};
use crate::check::{Cause, Doubt, Id, Known, Obstacle};
use crate::source::Span;

/// An RDS instance or an Aurora cluster. Its interfaces are the model's service of the same ID.
#[derive(Clone, Debug)]
pub struct Database {
    pub id: Id,
    /// Set if its subnets are not known.
    pub unplaced: Option<Doubt>,
    pub port: Known<u16>,
    pub is_public: Known<bool>,
    pub has_instance: Known<bool>,
    pub place: Option<Span>,
}

impl Database {
    /// `has_port` is for an attribute such as an instance's `endpoint`, which ends in the port.
    pub fn look_up<'a>(&self, walk: &mut Walk<'a>, origin: Placement<'a>, has_port: bool) -> Resolved<Answer<'a>> {
        walk.use_resolver(origin)?;
        let (id, model) = (&self.id, walk.model);
        if let Some(doubt) = &self.unplaced {
            return Err(doubt.obstacle().into());
        }
        let service = model.services.get(id).ok_or_else(|| Obstacle::not_modelled(id, "address"))?;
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
            let help = "add an `aws_rds_cluster_instance`".to_owned();
            walk.meet(refusal(Cause::NoTarget, format!("{id} has no instance to answer"), help));
        }
        match walk.known_or_doubt(self.port.clone()) {
            Some(port) if has_port => walk.port = port,
            Some(port) if port != walk.port => {
                let reason = format!("{id} listens on {port}, not on {}", walk.port);
                walk.meet(refusal(Cause::NoListener, reason, format!("dial port {port}")));
            }
            _ => {}
        }
        Ok(Answer::of_service(service))
    }
}
