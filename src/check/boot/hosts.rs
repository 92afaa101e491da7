//! Which machine an address in the configuration stands for.

use std::collections::HashMap;
use std::net::IpAddr;

use crate::check::{Host, Machine};
use crate::terraform::{Resource, Value};

/// Gives indices into a root module's machines.
pub struct HostIndex<'m> {
    by_id: HashMap<&'m str, usize>,
    by_address: HashMap<IpAddr, usize>,
}

impl<'m> HostIndex<'m> {
    pub fn new(machines: &'m [Machine<'_>]) -> Self {
        let ids = |(at, machine): (usize, &'m Machine<'_>)| {
            machine.aliases.iter().chain([machine.id()]).map(move |id| (&**id, at))
        };
        let addresses = machines.iter().enumerate().filter_map(|(at, machine)| Some((machine.address?, at)));
        Self { by_id: machines.iter().enumerate().flat_map(ids).collect(), by_address: addresses.collect() }
    }

    /// The machine that is this resource, or that has it for an interface or an address.
    pub fn of_resource(&self, address: &str) -> Option<usize> {
        self.by_id.get(address).copied()
    }

    pub fn of_host(&self, host: &Host) -> Option<usize> {
        match host {
            Host::Attribute { resource, .. } => self.of_resource(resource),
            Host::Ip(ip) => self.by_address.get(ip).copied(),
            Host::Name(_) | Host::Unknown { .. } => None,
        }
    }

    /// Each machine that `value` refers to, or whose fixed address it is.
    pub fn in_value(&self, value: &Value) -> Vec<usize> {
        let written = value.as_str().and_then(|text| self.of_host(&Host::parse(text)));
        let references = value.references();
        references.iter().filter_map(|it| self.of_resource(it.address.as_str())).chain(written).collect()
    }

    /// The first machine that one of these arguments of `resource` names.
    pub fn named_by(&self, resource: &Resource, arguments: &[&str]) -> Option<usize> {
        arguments.iter().filter_map(|name| resource.get(name)).flat_map(|address| self.in_value(address)).next()
    }
}

/// The address at which its neighbours reach a machine.
pub fn private_address(machine: &Machine<'_>) -> Host {
    Host::attribute(machine.id(), "private_ip")
}
