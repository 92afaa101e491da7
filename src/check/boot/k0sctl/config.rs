//! The parts of a `k0sctl.yaml` that decide addresses.

use std::collections::HashMap;
use std::iter::repeat;

use itertools::Itertools;
use serde::Deserialize;

use super::addresses::default_interface;
use super::hooks::Hooks;
use crate::check::network::sites::{SiteHost, Sites, VirtualIp};
use crate::check::programs::software::Service;
use crate::check::{FlowSource, Host};
use crate::document::{Node, Spanned};
use crate::facts::hosts::{self, HostFacts};
use crate::source::{Diagnostic, Result, Span};

/// The keys under which a host says how it is logged in to.
pub const CONNECTIONS: [&str; 5] = ["ssh", "openSSH", "openssh", "winRM", "winrm"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HostRole {
    Controller,
    #[serde(rename = "controller+worker")]
    ControllerWorker,
    Single,
    Worker,
}

/// A value in the file, after k0sctl's substitution of variables.
#[derive(Clone, Debug)]
pub struct ConfigValue {
    pub text: String,
    pub span: Span,
}

pub struct K0sHost<'a> {
    pub source: FlowSource,
    pub role: HostRole,
    /// The address that k0sctl logs in to.
    pub login: ConfigValue,
    pub private_address: Option<ConfigValue>,
    pub private_interface: Option<ConfigValue>,
    pub flags: String,
    pub hooks: Hooks,
    pub facts: Option<&'a Spanned<hosts::Host>>,
}

pub struct K0sCluster<'a> {
    pub hosts: Vec<K0sHost<'a>>,
    /// Indices into `hosts`. The first is the leader.
    pub controllers: Vec<usize>,
    pub virtual_ips: Vec<VirtualIp>,
    pub facts: &'a HostFacts,
    /// The machines that have each address. Separate sites may well use the same one.
    pub holders: HashMap<Host, Vec<usize>>,
    /// The k0s configurations, the one that wins first.
    configs: Vec<&'a Node>,
}

impl ConfigValue {
    /// `${NAME:-default}` is taken at its default. Any other variable stays as written.
    pub fn of(node: &Node) -> Option<Self> {
        let written = node.as_str().filter(|text| !text.is_empty())?;
        let default =
            written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).and_then(|rest| rest.split_once(":-"));
        Some(Self { text: default.map_or(written, |(_, default)| default).to_owned(), span: node.span.clone() })
    }

    pub fn is_variable(&self) -> bool {
        self.text.contains('$')
    }

    pub fn host(&self) -> Host {
        if !self.is_variable() {
            return Host::parse(&self.text);
        }
        let help =
            "check the file with its variables filled in: `envsubst < k0sctl.yaml | goldpath check -`".to_owned();
        Host::Unknown { reason: format!("`{}` comes from the environment", self.text), help }
    }
}

impl K0sHost<'_> {
    pub fn runs_pods(&self) -> bool {
        self.role != HostRole::Controller
    }

    pub fn interfaces(&self) -> &[hosts::Interface] {
        self.facts.map_or(&[], |facts| &facts.interfaces)
    }

    fn addresses(&self) -> impl Iterator<Item = Host> {
        let written = self.private_address.iter().chain([&self.login]).map(ConfigValue::host);
        self.interfaces().iter().map(|interface| Host::Ip(interface.address.addr())).chain(written)
    }
}

impl<'a> K0sCluster<'a> {
    pub fn read(
        document: &'a Node,
        beside: impl DoubleEndedIterator<Item = &'a Node>,
        facts: &'a HostFacts,
    ) -> Result<Self> {
        let hosts = document.items_at("spec.hosts").iter().filter(|host| !host.is_on("reset"));
        let shared = hosts.clone().filter_map(login).counts_by(|(address, _)| address.text);
        let machines: Vec<K0sHost<'_>> = hosts.map(|host| machine(host, &shared, facts)).try_collect()?;
        let controllers = machines.iter().positions(|machine| machine.role != HostRole::Worker).collect_vec();
        if controllers.is_empty() {
            let place = document.at("spec.hosts").unwrap_or(document).span.first_line();
            let help = "list a host under `spec.hosts` with the role controller, controller+worker or single";
            return Err(Diagnostic::error("this k0sctl cluster has no controller").at(&place).help(help).into());
        }
        let configs = beside.rev().chain(document.at("spec.k0s.config")).collect();
        let holders =
            machines.iter().enumerate().flat_map(|(index, it)| it.addresses().zip(repeat(index))).into_group_map();
        let mut cluster = Self { hosts: machines, controllers, virtual_ips: Vec::new(), facts, holders, configs };
        cluster.virtual_ips =
            cluster.vrrp_instances().iter().flat_map(|it| virtual_ips(it, &cluster.controllers)).collect();
        Ok(cluster)
    }

    pub fn sites(&self) -> Sites<'_> {
        let hosts = self.hosts.iter().map(|machine| SiteHost {
            source: machine.source.clone(),
            login: (machine.login.host(), machine.login.span.clone()),
            interfaces: machine.facts.map(|facts| facts.interfaces.as_slice()),
            default_interface: default_interface(machine),
        });
        Sites { hosts: hosts.collect(), virtual_ips: &self.virtual_ips, facts: self.facts }
    }

    /// A field of the k0s configuration, by its path under `spec`.
    pub fn node(&self, path: &str) -> Option<&'a Node> {
        self.configs.iter().find_map(|config| config.get("spec")?.at(path))
    }

    pub fn setting(&self, path: &str) -> Option<ConfigValue> {
        self.node(path).and_then(ConfigValue::of)
    }

    /// Where a switch is turned on, if it is.
    pub fn turned_on(&self, path: &str) -> Option<Span> {
        self.node(path).filter(|node| node.as_bool() == Some(true)).map(|node| node.span.clone())
    }

    pub fn port(&self, path: &str, default: u16) -> u16 {
        self.setting(path).and_then(|port| port.text.parse().ok()).filter(|port| *port != 0).unwrap_or(default)
    }

    pub fn api_port(&self) -> u16 {
        self.port("api.port", Service::API.port())
    }

    pub fn join_port(&self) -> u16 {
        self.port("api.k0sApiPort", Service::K0S.port())
    }

    pub fn node_local_balancing(&self) -> Option<Span> {
        self.turned_on("network.nodeLocalLoadBalancing.enabled")
    }

    pub fn control_plane_balancing(&self) -> Option<Span> {
        self.turned_on("network.controlPlaneLoadBalancing.enabled")
    }

    pub fn vrrp_instances(&self) -> &'a [Node] {
        if self.control_plane_balancing().is_none() {
            return &[];
        }
        self.node("network.controlPlaneLoadBalancing.keepalived.vrrpInstances").map_or(&[], Node::items)
    }

    pub fn virtual_ip(&self, host: &Host) -> Option<&VirtualIp> {
        self.virtual_ips.iter().find(|virtual_ip| Host::Ip(virtual_ip.address) == *host)
    }

    pub fn leader(&self) -> usize {
        self.controllers.first().copied().unwrap_or_default()
    }

    pub fn name_of(&self, machine: usize) -> &str {
        &self.hosts[machine].source.name
    }

    pub fn is_single(&self) -> bool {
        self.hosts[self.leader()].role == HostRole::Single
    }
}

fn login(host: &Node) -> Option<(ConfigValue, Option<&str>)> {
    if let Some(local) = host.at("localhost.enabled").filter(|enabled| enabled.as_bool() == Some(true)) {
        return Some((ConfigValue { text: "127.0.0.1".to_owned(), span: local.span.clone() }, None));
    }
    let connection = CONNECTIONS.iter().find_map(|key| host.get(key))?;
    Some((ConfigValue::of(connection.get("address")?)?, connection.str_at("port")))
}

/// `shared` counts the hosts at each address: several behind one are told apart by their ports.
fn machine<'a>(host: &Node, shared: &HashMap<String, usize>, facts: &'a HostFacts) -> Result<K0sHost<'a>> {
    let incomplete = |what: &str, help: &str| {
        Diagnostic::error(format!("this host has no {what}")).at(&host.span.first_line()).help(help)
    };
    let role =
        host.get("role").ok_or_else(|| incomplete("role", "add `role: controller` or `role: worker`"))?.parse()?;
    let (login, port) = login(host)
        .ok_or_else(|| incomplete("address", "add `ssh.address`, `openSSH.address` or `localhost.enabled: true`"))?;
    let flags = host.items_at("installFlags").iter().filter_map(Node::as_str).join(" ");
    let has_flag = |flag: &str| flags.split(' ').any(|word| word == flag || word.strip_suffix("=true") == Some(flag));
    let role = match role {
        HostRole::Controller | HostRole::ControllerWorker if has_flag("--single") => HostRole::Single,
        HostRole::Controller if has_flag("--enable-worker") => HostRole::ControllerWorker,
        role => role,
    };
    let name = match shared.get(&login.text) {
        _ if host.is_on("localhost.enabled") => "localhost".to_owned(),
        Some(2..) => format!("{}:{}", login.text, port.unwrap_or("22")),
        _ => login.text.clone(),
    };
    let setting = |key| host.get(key).and_then(ConfigValue::of);
    let mut names = vec![Some(name.as_str()), host.str_at("hostname")];
    if name == "localhost" {
        names.push(Some(login.text.as_str()));
    }
    let facts = names.into_iter().flatten().find_map(|name| facts.get(name));
    Ok(K0sHost {
        source: FlowSource::named(&name),
        role,
        login,
        private_address: setting("privateAddress"),
        private_interface: setting("privateInterface"),
        flags,
        hooks: Hooks::of(host),
        facts,
    })
}

fn virtual_ips(instance: &Node, controllers: &[usize]) -> impl Iterator<Item = VirtualIp> {
    instance.items_at("virtualIPs").iter().filter_map(|entry| {
        Some(VirtualIp {
            address: ConfigValue::of(entry)?.text.split('/').next()?.parse().ok()?,
            span: entry.span.clone(),
            holders: controllers.to_vec(),
            interface: instance.get("interface").and_then(ConfigValue::of).map(|name| (name.text, name.span)),
            is_unicast: !instance.items_at("unicastPeers").is_empty(),
        })
    })
}
