//! What the checker asks of a cloud: its machines, and where a connection from one of them ends.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;

use super::{Endpoint, Flow, FlowRule, FlowSource, Id, Machine, Need, NetworkEffect, Obstacle, Topology, Trace};
use crate::facts::Facts;
use crate::net::Family;
use crate::source::Span;
use crate::terraform::{Resource, Value};

/// A name that software on some machines publishes once it runs.
#[derive(Clone, Debug)]
pub struct Publication {
    pub publisher: String,
    pub machines: Vec<Id>,
    pub family: Family,
    /// The ID or name of the hosted zone that it goes into, if it goes into one.
    pub zone: Option<String>,
    /// The machine's network must then be associated with that zone.
    pub private: bool,
    pub assumption: Option<String>,
}

/// Addresses that a machine must reach outside any cluster's network.
pub struct LocalRange {
    pub range: IpNet,
    /// Such as "subnet private-a".
    pub name: String,
    pub place: Option<Span>,
}

/// What a controller in the cluster starts machines from, where no resource does.
pub enum Launcher<'a, 'n> {
    /// A Kubernetes object, such as an `EC2NodeClass`.
    Object(&'n Value),
    /// A launch template that no group uses, in the subnets that have a tag.
    Template { template: &'a Resource, subnet_tag: &'n str },
}

/// One cloud's part of a root module. It answers only for its own machines.
pub trait Cloud<'a> {
    fn machines(&self) -> Vec<Machine<'a>>;

    /// The machine in each place where it can start. Empty for another cloud's.
    fn placements(&self, machine: &Id) -> Vec<FlowSource>;

    /// `None` for another cloud's machine.
    fn trace(&self, from: &FlowSource, to: &Endpoint) -> Option<Trace>;

    /// A TCP connection to another machine's own address. `None` unless both are this cloud's.
    fn trace_between(&self, _from: &FlowSource, _to: &FlowSource, _port: u16) -> Option<Trace> {
        None
    }

    /// A TCP connection into a machine from wherever suits it best, as from the host that runs Terraform.
    fn trace_from_outside(&self, _machine: &Id, _port: u16) -> Option<Trace> {
        None
    }

    /// The machines in a balancer's group. `None` if it is another cloud's, or may hold more than the files show.
    fn machines_in_pool(&self, _pool: &Id) -> Option<Vec<&Id>> {
        None
    }

    /// The machine's subnet and its resolver, as far as their addresses are known.
    fn local_ranges(&self, _from: &FlowSource) -> Vec<LocalRange> {
        Vec::new()
    }

    /// Learns that a name will exist once the machines run, or why it will not.
    fn publish(&mut self, name: &str, publication: &Result<Publication, Obstacle>);

    /// Learns what a machine's boot changes about the network. Another cloud's machine changes nothing.
    fn learn(&mut self, _machine: &Id, _effect: &NetworkEffect) {}

    /// Learns what other files say of an existing network. That is offered to the user, and proves nothing.
    fn suggest_facts(&mut self, _said: &Facts) {}

    /// Gives a machine the name that its boot config knows it by.
    fn rename(&mut self, machine: &Id, name: &str);

    /// Adds the machines that `launcher` starts, if they start in this cloud's network.
    fn launch(&mut self, _launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        None
    }

    /// Whether the facts say that something besides the machines has this address. `None` if they do not say.
    fn is_stated(&self, _address: IpAddr) -> Option<bool> {
        None
    }

    /// Flows of the network's own, such as a balancer's to its targets. Only those on `boot_ports` are required.
    fn audit(&self, _boot_ports: &BTreeSet<u16>) -> Vec<Flow> {
        Vec::new()
    }

    /// What a control plane that the cloud runs asks of the network between itself and one of its nodes.
    fn node_flows(&self, _node: &Id, _cluster: &Id) -> Vec<Flow> {
        Vec::new()
    }

    /// The flows that a user's `[[flow]]` stands for.
    fn trace_rule(&self, _rule: &FlowRule) -> Vec<Flow> {
        Vec::new()
    }

    fn topology(&self) -> Topology {
        Topology::default()
    }
}

/// All the clouds of a root module, as one network.
pub struct Clouds<'a>(pub Vec<Box<dyn Cloud<'a> + 'a>>);

impl<'a> Clouds<'a> {
    pub fn placements(&self, machine: &Id) -> Vec<FlowSource> {
        self.0.iter().flat_map(|cloud| cloud.placements(machine)).collect()
    }

    /// Every need, from every place where the machine can start.
    pub fn trace_needs(&self, machine: &Id, needs: &[Need]) -> Vec<Flow> {
        let placements = self.placements(machine);
        needs
            .iter()
            .flat_map(|need| placements.iter().flat_map(|from| need.trace(from, |to| self.trace(from, to))))
            .collect()
    }

    pub fn trace_between(&self, from: &FlowSource, to: &FlowSource, port: u16) -> Option<Trace> {
        self.0.iter().find_map(|cloud| cloud.trace_between(from, to, port))
    }

    pub fn machines_in_pool(&self, pool: &Id) -> Option<Vec<&Id>> {
        self.0.iter().find_map(|cloud| cloud.machines_in_pool(pool))
    }

    pub fn local_ranges(&self, from: &FlowSource) -> Vec<LocalRange> {
        self.0.iter().flat_map(|cloud| cloud.local_ranges(from)).collect()
    }

    pub fn publish(&mut self, name: &str, publication: &Result<Publication, Obstacle>) {
        for cloud in &mut self.0 {
            cloud.publish(name, publication);
        }
    }

    pub fn learn(&mut self, machine: &Id, effect: &NetworkEffect) {
        for cloud in &mut self.0 {
            cloud.learn(machine, effect);
        }
    }

    pub fn suggest_facts(&mut self, said: &Facts) {
        for cloud in &mut self.0 {
            cloud.suggest_facts(said);
        }
    }

    pub fn rename(&mut self, machine: &mut Machine<'_>, name: &str) {
        machine.source.name = name.into();
        for cloud in &mut self.0 {
            cloud.rename(machine.id(), name);
        }
    }

    pub fn launch(&mut self, launcher: &Launcher<'a, '_>) -> Option<Machine<'a>> {
        self.0.iter_mut().find_map(|cloud| cloud.launch(launcher))
    }

    pub fn is_stated(&self, address: IpAddr) -> Option<bool> {
        self.0.iter().find_map(|cloud| cloud.is_stated(address))
    }

    pub fn trace(&self, from: &FlowSource, to: &Endpoint) -> Trace {
        self.0.iter().find_map(|cloud| cloud.trace(from, to)).unwrap_or_else(|| {
            Obstacle::unknown(format!("the files do not say where {} starts", from.name), "give it a subnet").into()
        })
    }
}
