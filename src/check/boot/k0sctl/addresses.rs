//! Which address k0sctl and k0s choose for each purpose, and by which rule.

use itertools::Itertools;

use super::config::{ConfigValue, K0sCluster, K0sHost};
use super::hooks::{API_ADDRESS, ETCD_ADDRESS};
use crate::check::Host;
use crate::check::model::url::Authority;
use crate::check::network::sites::GIVE_FACTS;
use crate::facts::hosts::Interface;
use crate::source::Span;

pub const OWN_ADDRESSES: &str = "leave `spec.api.address` out, set `spec.api.onlyBindToAddress: true`, and give each controller a \
    `privateAddress` on a network that all hosts share: k0sctl then gives each controller its own address";
const SET_PRIVATE_ADDRESS: &str = "set each controller's `privateAddress` to its address on a network that all hosts share; \
    discovery on `privateInterface` passes over the SSH address";

/// Starts of the names of the interfaces that k0s never takes its address from.
const IGNORED_INTERFACES: [&str; 5] = ["vxlan.calico", "kube-bridge", "dummyvip0", "veth", "cali"];

#[derive(Clone, Debug)]
pub struct ChosenAddress {
    pub host: Host,
    /// Where it is written with the address.
    pub port: Option<u16>,
    /// The machine that it is meant to lead to, unless one value serves them all.
    pub owner: Option<usize>,
    /// Why it is this address, as a clause.
    pub rule: String,
    pub written: Option<Span>,
    /// How to get another. Addresses with the same help go wrong for the same reason.
    pub help: &'static str,
}

impl ChosenAddress {
    fn written(setting: &ConfigValue, rule: &str, help: &'static str) -> Self {
        let written = Some(setting.span.clone());
        Self { host: setting.host(), port: None, owner: None, rule: rule.to_owned(), written, help }
    }

    fn on(interface: &Interface, machine: &K0sHost<'_>, rule: String, help: &'static str) -> Self {
        let address = interface.address.addr();
        let written = machine.facts.map(|facts| facts.span.narrow(&address.to_string()));
        Self { host: Host::Ip(address), port: None, owner: None, rule, written, help }
    }

    fn unknown(machine: &K0sHost<'_>, reason: String, help: &str) -> Self {
        Self {
            host: Host::Unknown { reason, help: help.to_owned() },
            ..Self::written(&machine.login, "the files do not say", GIVE_FACTS)
        }
    }

    fn because(self, why: &str) -> Self {
        Self { rule: format!("{why} {}", self.rule), ..self }
    }
}

impl K0sCluster<'_> {
    /// The `spec.api.address` that a controller ends up with.
    pub fn api_address(&self, controller: usize) -> ChosenAddress {
        if let Some(address) = self.set_by_hook(controller, API_ADDRESS) {
            return address;
        }
        if let Some(address) = self.setting("api.address") {
            let rule = "`spec.api.address` is given unchanged to every controller";
            return ChosenAddress::written(&address, rule, OWN_ADDRESSES);
        }
        let is_ipv6 = self.setting("network.primaryAddressFamily").is_some_and(|family| family.text == "IPv6");
        let choice = if self.turned_on("api.onlyBindToAddress").is_some() {
            self.host_address(controller).because("with `onlyBindToAddress`, k0sctl sets `spec.api.address` to")
        } else if is_ipv6 && self.node_local_balancing().is_some() {
            self.host_address(controller)
                .because("with node-local balancing over IPv6, k0sctl sets `spec.api.address` to")
        } else {
            self.first_address(controller, OWN_ADDRESSES)
                .because("`spec.api.address` is not set, and `privateAddress` does not set it, so k0s takes")
        };
        ChosenAddress { owner: Some(controller), ..choice }
    }

    fn set_by_hook(&self, controller: usize, path: &str) -> Option<ChosenAddress> {
        let address = self.hosts[controller].hooks.setting(path)?;
        let help = "have the hook set the controller's address on a network that all hosts share";
        let choice = ChosenAddress::written(address, &format!("a hook sets `{path}` to it"), help);
        Some(ChosenAddress { owner: Some(controller), ..choice })
    }

    pub fn etcd_address(&self, controller: usize) -> ChosenAddress {
        if let Some(address) = self.set_by_hook(controller, ETCD_ADDRESS) {
            return address;
        }
        let choice = if self.private_address(controller).is_some() || self.node("storage.etcd.peerAddress").is_some() {
            self.host_address(controller).because("k0sctl sets etcd's `peerAddress` to")
        } else {
            self.first_address(controller, SET_PRIVATE_ADDRESS)
                .because("k0sctl finds no private address besides the SSH address, so etcd takes")
        };
        ChosenAddress { owner: Some(controller), ..choice }
    }

    /// A setting that may carry a port, such as `api.externalAddress`.
    pub fn external_address(&self, path: &str) -> Option<ChosenAddress> {
        let setting = self.setting(path)?;
        let authority = Authority::parse(&setting.text);
        let host = if setting.is_variable() { setting.host() } else { Host::parse(authority.host) };
        let help = "use an address that every host reaches and that leads to the controllers on 6443, 8132 and 9443";
        let choice = ChosenAddress::written(&setting, &format!("it is `spec.{path}`"), help);
        Some(ChosenAddress { host, port: authority.port_number(), ..choice })
    }

    /// The address in the join tokens, which the leader issues.
    pub fn token_address(&self) -> ChosenAddress {
        self.external_address("api.externalAddress").unwrap_or_else(|| self.api_address(self.leader()))
    }

    /// The addresses behind the `kubernetes` Service, which both kinds of balancing spread over.
    pub fn api_endpoints(&self) -> Vec<ChosenAddress> {
        if self.control_plane_balancing().is_none()
            && let Some(external) = self.external_address("api.externalAddress")
        {
            return vec![external];
        }
        let each = self.controllers.iter().map(|controller| self.api_address(*controller));
        each.unique_by(|choice| (choice.host.clone(), choice.owner)).collect()
    }

    fn host_address(&self, machine: usize) -> ChosenAddress {
        let rule = "the SSH address, as the host has no private address";
        let login = || ChosenAddress::written(&self.hosts[machine].login, rule, SET_PRIVATE_ADDRESS);
        self.private_address(machine).unwrap_or_else(login)
    }

    /// `None` if the host is known to have none.
    pub fn private_address(&self, machine: usize) -> Option<ChosenAddress> {
        let machine = &self.hosts[machine];
        if let Some(address) = &machine.private_address {
            return Some(ChosenAddress::written(address, "the host's `privateAddress`", SET_PRIVATE_ADDRESS));
        }
        let unknown = |place: &str, help| {
            let reason = format!("k0sctl looks for the private address of {} on {place}", machine.source.name);
            Some(ChosenAddress::unknown(machine, reason, help))
        };
        if machine.facts.is_none() {
            return unknown("its interfaces", GIVE_FACTS);
        }
        let named = machine.private_interface.as_ref().map(|device| device.text.as_str());
        let Some(device) = named.or_else(|| default_interface(machine)) else {
            let help = "name the interface of the default route with `defaultInterface` in facts.yaml, or set `privateAddress`";
            return unknown("the interface of its default route", help);
        };
        let found = machine.interfaces().iter().find(|interface| {
            let address = Host::Ip(interface.address.addr());
            interface.name == device
                && interface.address.addr().is_ipv4()
                && address != machine.login.host()
                && self.virtual_ip(&address).is_none()
        })?;
        let rule = format!("the private address that it finds on {device}");
        Some(ChosenAddress::on(found, machine, rule, SET_PRIVATE_ADDRESS))
    }

    /// What k0s takes when it is told nothing. Routes play no part.
    fn first_address(&self, machine: usize, help: &'static str) -> ChosenAddress {
        let machine = &self.hosts[machine];
        let name = &machine.source.name;
        let is_fit = |it: &&Interface| is_ordinary(it) && it.address.addr().is_ipv4() && !it.secondary;
        let Some(first) = machine.interfaces().iter().find(is_fit) else {
            let reason = format!("k0s takes the first IPv4 address on the interfaces of {name}");
            return ChosenAddress::unknown(machine, reason, GIVE_FACTS);
        };
        ChosenAddress::on(first, machine, format!("the first address of {name}, on {}", first.name), help)
    }
}

fn is_ordinary(interface: &Interface) -> bool {
    !interface.address.addr().is_loopback() && !IGNORED_INTERFACES.iter().any(|start| interface.name.starts_with(start))
}

/// The one that is marked, or else the only one.
pub fn default_interface<'m>(machine: &'m K0sHost<'_>) -> Option<&'m str> {
    if let Some(marked) = machine.interfaces().iter().find(|interface| interface.default) {
        return Some(&marked.name);
    }
    let ordinary = machine.interfaces().iter().filter(|interface| is_ordinary(interface));
    ordinary.map(|interface| interface.name.as_str()).all_equal_value().ok()
}
