//! A reader that fills a [`Model`] is a whole cloud: traces, audits, asserted flows and the picture follow from that.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::model::{Model, Placement, PrivateNetwork, Range};
use super::trace::{self, CloudView, Ordinary, Platform};
use crate::check::{
    Cloud, Endpoint, Flow, FlowRule, FlowSource, Id, Launcher, LocalRange, Machine, NetworkEffect, Obstacle, Protocol,
    Publication, Topology, Trace,
};
use crate::facts::Facts;

pub trait CloudReader<'a> {
    fn model(&self) -> &Model;

    fn model_mut(&mut self) -> &mut Model;

    /// Each has an interface of the same ID in the model.
    fn machines(&self) -> Vec<Machine<'a>>;

    fn platform(&self) -> &dyn Platform {
        &Ordinary
    }

    /// Learns what a boot changes about what only this cloud has. It is called for the cloud's own machines.
    fn learn(&mut self, _machine: &Id, _effect: &NetworkEffect) {}

    /// Learns that machines will publish a name.
    fn expect(&mut self, _publication: &Publication) {}

    fn suggest_facts(&mut self, _said: &Facts) {}

    fn launch(&mut self, _launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        None
    }

    fn node_flows(&self, _node: &Id, _cluster: &Id) -> Vec<Flow> {
        Vec::new()
    }

    /// What stands in the way of a traced connection, by a rule that only this cloud has.
    fn objection(&self, _from: Placement<'_>, _to: &Endpoint, _trace: &Trace) -> Option<Obstacle> {
        None
    }

    /// Connections that the cloud itself makes to machines, besides a balancer's.
    fn own_flows(&self) -> Vec<Flow> {
        Vec::new()
    }

    /// The warning, if a connection that is tried only once passes something that may not exist yet.
    fn boots_too_early(&self, _from: Placement<'_>, _trace: &Trace) -> Option<Obstacle> {
        None
    }

    /// Where the cloud's resolver answers, if that is inside the network's range.
    fn resolver_address(&self, _network: &PrivateNetwork) -> Option<IpAddr> {
        None
    }

    fn view(&self) -> CloudView<'_> {
        CloudView { model: self.model(), platform: self.platform() }
    }
}

pub struct Modelled<R>(pub R);

impl<'a, R: CloudReader<'a>> Cloud<'a> for Modelled<R> {
    fn machines(&self) -> Vec<Machine<'a>> {
        self.0.machines()
    }

    fn placements(&self, machine: &Id) -> Vec<FlowSource> {
        let model = self.0.model();
        let Some(interface) = model.interfaces.get(machine) else { return Vec::new() };
        model.placements(interface).map(|placement| model.shown_source(placement)).collect()
    }

    fn trace(&self, from: &FlowSource, to: &Endpoint) -> Option<Trace> {
        let from = self.0.model().placement_of(from)?;
        let mut trace = self.0.view().trace(from, to);
        if let Some(obstacle) = self.0.objection(from, to, &trace) {
            trace.meet(obstacle);
        }
        if to.request.is_tried_once {
            trace.cautions.extend(self.0.boots_too_early(from, &trace));
        }
        Some(trace)
    }

    fn trace_between(&self, from: &FlowSource, to: &FlowSource, port: u16) -> Option<Trace> {
        let model = self.0.model();
        let (from, to) = (model.placement_of(from)?, model.placement_of(to)?);
        Some(self.0.view().trace_between(from, model.nearest_side(to, from), Protocol::Tcp, port))
    }

    fn trace_from_outside(&self, machine: &Id, port: u16) -> Option<Trace> {
        let model = self.0.model();
        let to = model.placements(model.interfaces.get(machine)?).next()?;
        Some(self.0.view().trace_from_anywhere(to, port))
    }

    fn machines_in_pool(&self, pool: &Id) -> Option<Vec<&Id>> {
        let model = self.0.model();
        if model.incomplete.contains_key(pool) {
            return None;
        }
        let group = model.target_groups.get(pool)?;
        model.members(group).map(|member| Some(&model.holder(member.ok()?.1.interface).id)).collect()
    }

    fn local_ranges(&self, from: &FlowSource) -> Vec<LocalRange> {
        let model = self.0.model();
        let Some(first) = model.placement_of(from) else { return Vec::new() };
        let mut ranges = Vec::new();
        for Placement { subnet, .. } in model.sides(first) {
            for setting in [&subnet.ipv4, &subnet.ipv6] {
                if let Ok(Some(Range::Net(range))) = setting.value {
                    let name = format!("subnet {}", subnet.name);
                    ranges.push(LocalRange { range, name, place: setting.place.clone() });
                }
            }
        }
        if let Some(ip) = model.networks.get(&first.subnet.network).and_then(|it| self.0.resolver_address(it)) {
            let name = format!("the {}'s resolver", model.phrases.network_noun);
            ranges.push(LocalRange { range: ip.into(), name, place: None });
        }
        ranges
    }

    fn publish(&mut self, name: &str, publication: &Result<Publication, Obstacle>) {
        self.0.model_mut().dns.at_run_time.insert(name.to_owned(), publication.clone());
        if let Ok(publication) = publication {
            self.0.expect(publication);
        }
    }

    fn learn(&mut self, machine: &Id, effect: &NetworkEffect) {
        if !self.0.model().interfaces.contains_key(machine) {
            return;
        }
        self.0.model_mut().learn(machine, effect);
        self.0.learn(machine, effect);
        self.0.model_mut().index.take();
    }

    fn suggest_facts(&mut self, said: &Facts) {
        self.0.suggest_facts(said);
    }

    fn rename(&mut self, machine: &Id, name: &str) {
        if let Some(interface) = self.0.model_mut().interfaces.get_mut(machine) {
            interface.name = name.into();
        }
    }

    fn launch(&mut self, launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        self.0.model_mut().index.take();
        self.0.launch(launcher)
    }

    fn is_stated(&self, address: IpAddr) -> Option<bool> {
        let model = self.0.model();
        let is_listed = model.other_addresses.contains(&address);
        let lists_all = || model.balancers.values().any(|balancer| balancer.addresses_complete);
        (is_listed || lists_all()).then_some(is_listed)
    }

    fn audit(&self, boot_ports: &BTreeSet<u16>) -> Vec<Flow> {
        [trace::audit_listeners(self.0.view(), boot_ports), self.0.own_flows()].concat()
    }

    fn node_flows(&self, node: &Id, cluster: &Id) -> Vec<Flow> {
        self.0.node_flows(node, cluster)
    }

    fn trace_rule(&self, rule: &FlowRule) -> Vec<Flow> {
        trace::trace_rule(self.0.view(), rule)
    }

    fn topology(&self) -> Topology {
        self.0.model().topology()
    }
}
