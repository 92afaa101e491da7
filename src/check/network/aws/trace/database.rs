//! A database's name, and the connection to it.

use super::answer::{Answer, Destination, Resolved};
use super::end::End;
use super::walk::Walk;
use super::{Placement, worst};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::Database;
use crate::check::{Cause, Obstacle};

impl<'a> Walk<'a> {
    /// `has_port` is for an attribute such as an instance's `endpoint`, which ends in the port.
    pub fn name_of_database(
        &mut self,
        origin: Placement<'a>,
        database: &'a Database,
        has_port: bool,
    ) -> Resolved<Answer<'a>> {
        self.use_resolver(origin)?;
        let id = &database.id;
        let subnets = database.subnets.as_ref().map_err(|doubt| doubt.obstacle())?;
        let is_near =
            subnets.iter().filter_map(|id| self.network.subnets.get(id)).any(|it| it.vpc == origin.subnet.vpc);
        if !is_near && database.is_public != Ok(false) {
            let reason =
                format!("from another VPC, the name of {id} may give its public address, which is not modelled");
            return Err(Obstacle::unknown(reason, "accept this unknown if its groups admit the machine").into());
        }
        self.trace.hop_through(id.clone(), format!("the name gives the private address of {id}"));
        let refusal = |cause, reason: String, help: String| {
            Obstacle::new(cause, reason, help).by(id.clone()).at(database.place.clone())
        };
        if self.known_or_doubt(database.has_instance.clone()) == Some(false) {
            let help = "add an `aws_rds_cluster_instance`".to_owned();
            self.meet(refusal(Cause::NoTarget, format!("{id} has no instance to answer"), help));
        }
        match self.known_or_doubt(database.port.clone()) {
            Some(port) if has_port => self.port = port,
            Some(port) if port != self.port => {
                let reason = format!("{id} listens on {port}, not on {}", self.port);
                self.meet(refusal(Cause::NoListener, reason, format!("dial port {port}")));
            }
            _ => {}
        }
        let mut answer = Answer::looked_up();
        database.families.iter().for_each(|&family| answer.add(family, Destination::Database(database)));
        Ok(answer)
    }

    /// AWS may put it in any subnet of its group, and moves it on a failover.
    pub fn reach_database(&mut self, from: &End<'a>, database: &'a Database, family: Family) {
        let subnets = database.subnets.iter().flatten().filter_map(|id| self.network.subnets.get(id));
        let ends = subnets.map(|subnet| End::inside(subnet, family, Some(&database.membership)));
        let leg = worst(ends.map(|to| self.leg(|walk| drop(walk.deliver(from.clone(), to.clone(), &to)))));
        self.trace.extend(leg.unwrap_or_default());
    }
}
