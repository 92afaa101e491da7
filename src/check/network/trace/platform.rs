//! What only one cloud has. Each method has a default, so a cloud that has nothing of the kind needs none.

use std::ops::ControlFlow;

use super::{DnsAnswer, Resolved, Walk};
use crate::check::network::model::Placement;
use crate::check::{Host, Id, Obstacle, Trace};

pub trait Platform {
    /// Traces a whole connection to something of the cloud's own, and then breaks.
    fn dial_own<'a>(&'a self, _walk: &mut Walk<'a>, _origin: Placement<'a>, _host: &Host) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Where an attribute leads that is not among the model's `owners`. `depth` counts the records that led to it.
    fn attribute<'a>(
        &'a self,
        _walk: &mut Walk<'a>,
        _origin: Placement<'a>,
        resource: &str,
        attribute: &str,
        _depth: usize,
    ) -> Resolved<DnsAnswer<'a>> {
        Err(Obstacle::not_modelled(resource, attribute).into())
    }

    /// The answer for a name that no zone in the files has, if it is one of the cloud's own.
    fn own_name<'a>(
        &'a self,
        _walk: &mut Walk<'a>,
        _origin: Placement<'a>,
        _name: &str,
    ) -> Resolved<Option<DnsAnswer<'a>>> {
        Ok(None)
    }

    /// The doubt to raise over a gateway or a zone that exists already, in place of the usual one.
    fn doubt_over_existing(&self, _id: &Id, usual: Obstacle) -> Obstacle {
        usual
    }

    /// Has the last word on each trace.
    fn finish(&self, _trace: &mut Trace) {}
}

/// A cloud of which the model says all.
pub struct Ordinary;

impl Platform for Ordinary {}

impl Obstacle {
    pub fn not_modelled(resource: &str, attribute: &str) -> Self {
        let reason = format!("what answers at {resource}.{attribute} is not in the files, or is not modelled");
        Self::unknown(reason, "accept this unknown if the address is reachable")
    }
}
