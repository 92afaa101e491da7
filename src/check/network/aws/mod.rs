//! AWS networks: a model, how it is read from Terraform, and how a connection is traced through it.

mod address;
mod assertions;
mod index;
mod missing_facts;
mod model;
mod picture;
mod read;
mod readiness;
mod services;
mod trace;
mod zones;

use std::collections::BTreeSet;
use std::net::IpAddr;

use address::Range;
pub use read::Reader;
use trace::Placement;

use crate::check::{
    Cloud, Effect, Endpoint, Flow, FlowRule, FlowSource, Id, Launcher, LocalRange, Machine, Obstacle, Protocol,
    Publication, Topology, Trace,
};

impl model::AwsNetwork {
    fn placement_of(&self, source: &FlowSource) -> Option<Placement<'_>> {
        Some(Placement { machine: self.machines.get(&source.id)?, subnet: self.subnets.get(source.subnet.as_ref()?)? })
    }
}

impl<'a> Cloud<'a> for Reader<'a> {
    fn machines(&self) -> Vec<Machine<'a>> {
        self.launches.clone()
    }

    fn placements(&self, machine: &Id) -> Vec<FlowSource> {
        let network = &self.network;
        let placements = network.machines.get(machine).into_iter().flat_map(|machine| network.placements(machine));
        placements.map(|placement| network.flow_source(&placement)).collect()
    }

    fn trace(&self, from: &FlowSource, to: &Endpoint) -> Option<Trace> {
        let from = self.network.placement_of(from)?;
        let mut trace = self.network.trace(&from, to);
        if to.request.is_tried_once {
            trace.cautions.extend(self.boots_too_early(from, &trace));
        }
        Some(trace)
    }

    fn trace_between(&self, from: &FlowSource, to: &FlowSource, port: u16) -> Option<Trace> {
        let network = &self.network;
        Some(network.placement_of(from)?.trace_to(network, network.placement_of(to)?, Protocol::Tcp, port))
    }

    fn local_ranges(&self, from: &FlowSource) -> Vec<LocalRange> {
        let Some(Placement { subnet, .. }) = self.network.placement_of(from) else { return Vec::new() };
        let own = [&subnet.ipv4, &subnet.ipv6].into_iter().filter_map(|setting| {
            let Ok(Some(Range::Net(range))) = setting.value else { return None };
            Some(LocalRange { range, name: format!("subnet {}", subnet.name), place: setting.place.clone() })
        });
        let resolver = self.network.vpcs.get(&subnet.vpc).and_then(model::Vpc::resolver);
        let resolver =
            resolver.map(|ip| LocalRange { range: ip.into(), name: "the VPC's resolver".to_owned(), place: None });
        own.chain(resolver).collect()
    }

    fn publish(&mut self, name: &str, publication: &Result<Publication, Obstacle>) {
        self.network.dns.at_run_time.insert(name.to_owned(), publication.clone());
        if let Ok(Publication { zone: Some(zone), private: true, .. }) = publication {
            self.ask_for_zone(&zone.as_str().into());
        }
    }

    fn learn(&mut self, machine: &Id, effect: &Effect) {
        self.apply(machine, effect);
        self.network.index.take();
    }

    fn rename(&mut self, machine: &Id, name: &str) {
        self.network.machines.entry(machine.clone()).and_modify(|machine| machine.name = name.into());
    }

    fn launch(&mut self, launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        self.network.index.take();
        match launcher {
            Launcher::Object(object) => self.launch_node_class(object),
            Launcher::Template { template, subnet_tag } => self.launch_template(template, subnet_tag),
        }
    }

    fn is_stated(&self, address: IpAddr) -> Option<bool> {
        let is_listed = self.network.other_addresses.contains(&address);
        let lists_all = || self.network.balancers.values().any(|balancer| balancer.addresses_complete);
        (is_listed || lists_all()).then_some(is_listed)
    }

    fn audit(&self, boot_ports: &BTreeSet<u16>) -> Vec<Flow> {
        trace::audit_listeners(&self.network, boot_ports)
    }

    fn node_flows(&self, node: &Id, cluster: &Id) -> Vec<Flow> {
        self.network.node_flows(node, cluster)
    }

    fn trace_rule(&self, rule: &FlowRule) -> Vec<Flow> {
        assertions::trace_rule(&self.network, rule)
    }

    fn topology(&self) -> Topology {
        self.network.topology()
    }
}
