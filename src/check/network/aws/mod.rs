//! AWS: how its Terraform fills the model, and what it has beside that.

mod missing_facts;
mod own;
mod phrases;
mod read;
mod readiness;
mod services;
#[cfg(test)]
mod tests;
mod zones;

use std::net::IpAddr;

pub use read::Reader;

use super::model::{Model, Placement, PrivateNetwork};
use super::modelled::CloudReader;
use super::trace::Platform;
use crate::check::{Flow, Id, Launcher, Machine, NetworkEffect, Obstacle, Publication, Trace};
use crate::facts::Facts;

impl<'a> CloudReader<'a> for Reader<'a> {
    fn model(&self) -> &Model {
        &self.model
    }

    fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    fn machines(&self) -> Vec<Machine<'a>> {
        self.launches.clone()
    }

    fn platform(&self) -> &dyn Platform {
        &self.own
    }

    fn learn(&mut self, machine: &Id, effect: &NetworkEffect) {
        self.apply(machine, effect);
    }

    fn expect(&mut self, publication: &Publication) {
        if let Publication { zone: Some(zone), private: true, .. } = publication {
            self.ask_for_zone(&zone.as_str().into());
        }
    }

    fn suggest_facts(&mut self, said: &Facts) {
        self.own.missing_facts.suggest(&said.aws);
    }

    fn launch(&mut self, launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        match launcher {
            Launcher::Object(object) => self.launch_node_class(object),
            Launcher::Template { template, subnet_tag } => self.launch_template(template, subnet_tag),
        }
    }

    fn node_flows(&self, node: &Id, cluster: &Id) -> Vec<Flow> {
        self.own.node_flows(&self.model, node, cluster)
    }

    fn boots_too_early(&self, from: Placement<'_>, trace: &Trace) -> Option<Obstacle> {
        self.boots_before_its_route(from, trace).or_else(|| self.boots_before_its_mount_target(from, trace))
    }

    fn resolver_address(&self, vpc: &PrivateNetwork) -> Option<IpAddr> {
        own::resolver_address(vpc)
    }
}
