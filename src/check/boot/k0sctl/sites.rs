//! The network that host facts describe: a host reaches an address if it is on that address's network.

use std::collections::HashMap;

use itertools::Itertools;

use super::addresses::{Choice, GIVE_FACTS};
use super::config::{Cluster, Machine, Role};
use crate::check::{Cause, Endpoint, FlowSource, Host, Network, Obstacle, Trace};
use crate::facts::hosts::Interface;
use crate::net::is_off_internet;
use crate::wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Service {
    #[strum(to_string = "the k0s join API")]
    Join,
    #[strum(to_string = "etcd")]
    Etcd,
    #[strum(to_string = "the API server")]
    Api,
    #[strum(to_string = "konnectivity")]
    Konnectivity,
}

/// A machine, and what it means to reach.
pub struct Dialler<'a> {
    pub from: usize,
    pub service: Service,
    pub choice: &'a Choice,
}

pub struct Sites<'a> {
    pub cluster: &'a Cluster<'a>,
    /// The machines that have each address. Separate sites may well use the same one.
    holders: HashMap<Host, Vec<usize>>,
}

impl<'a> Network for Sites<'a> {
    type Origin = Dialler<'a>;

    fn flow_source(&self, dialler: &Dialler<'_>) -> FlowSource {
        self.cluster.machines[dialler.from].party.clone()
    }

    fn trace(&self, dialler: &Dialler<'_>, endpoint: &Endpoint) -> Trace {
        let mut trace = Trace::default();
        let holders = self.holders(&endpoint.host);
        let controller = holders.iter().find(|holder| self.cluster.machines[**holder].role != Role::Worker);
        let owner = dialler.choice.owner.or(controller.or(holders.first()).copied());
        if !matches!(endpoint.host, Host::Unknown { .. }) {
            trace.hop(format!("the address is {}: {}", endpoint.host, dialler.choice.rule));
        }
        match (&endpoint.host, self.cluster.virtual_ip(&endpoint.host), owner) {
            (_, None, Some(owner)) if owner == dialler.from && dialler.service != Service::Join => {
                trace.hop("that is the host itself")
            }
            (Host::Unknown { reason, help }, ..) => trace.meet(Obstacle::unknown(reason, help).rooted_in(help)),
            (_, Some(virtual_ip), _) => self.to_virtual_ip(dialler, virtual_ip, &mut trace),
            (host, None, Some(owner)) => self.to_machine(dialler, owner, host, &mut trace),
            (host, None, None) => self.to_outside(dialler, host, &mut trace),
        }
        if let Some((reason, help)) = self.why_not_listening(dialler, endpoint, owner) {
            trace.meet(
                Obstacle::new(Cause::NoListener, reason, help).rooted_in(help).about_address(&dialler.choice.rule),
            );
        }
        trace
    }
}

impl<'a> Sites<'a> {
    pub fn new(cluster: &'a Cluster<'a>) -> Self {
        let addresses = |(index, machine): (usize, &'a Machine<'a>)| {
            let written = machine.private_address.iter().chain([&machine.login]).map(|address| address.host());
            machine
                .interfaces()
                .iter()
                .map(|interface| Host::Ip(interface.address.addr()))
                .chain(written)
                .unique()
                .map(move |host| (host, index))
        };
        Self { cluster, holders: cluster.machines.iter().enumerate().flat_map(addresses).into_group_map() }
    }

    pub fn holders(&self, host: &Host) -> &[usize] {
        self.holders.get(host).map_or(&[], Vec::as_slice)
    }

    /// The interfaces of a machine, or else a doubt in `trace`.
    pub(super) fn interfaces(&self, machine: usize, trace: &mut Trace) -> Option<&'a [Interface]> {
        let machine = &self.cluster.machines[machine];
        if machine.facts.is_none() {
            let reason = format!("no facts say which networks {} is on", machine.party.name);
            trace.meet(Obstacle::unknown(reason, GIVE_FACTS).rooted_in(GIVE_FACTS));
        }
        machine.facts.map(|facts| facts.interfaces.as_slice())
    }

    fn to_machine(&self, dialler: &Dialler<'_>, owner: usize, host: &Host, trace: &mut Trace) {
        let name = self.cluster.name_of(owner);
        if host.is_loopback() {
            return trace.meet(self.no_route(dialler, format!("{host} leads every host to itself")));
        }
        let Some(interfaces) = self.interfaces(owner, trace) else { return };
        match interfaces.iter().find(|interface| Host::Ip(interface.address.addr()) == *host) {
            Some(interface) => self.route(dialler, interface, name, interfaces, trace),
            None if *host == self.cluster.machines[owner].login.host() => {
                trace.assume(format!("{host}, by which k0sctl logs in, leads to {name} from the other hosts too"))
            }
            None => trace.meet(self.no_route(dialler, format!("no interface of {name} has the address {host}"))),
        }
    }

    /// To a load balancer, which facts may describe like a host.
    fn to_outside(&self, dialler: &Dialler<'_>, host: &Host, trace: &mut Trace) {
        let has = |interface: &&Interface| Host::Ip(interface.address.addr()) == *host;
        let covers = |interface: &&Interface| matches!(host, Host::Ip(address) if interface.address.contains(address));
        let Some(own) = self.interfaces(dialler.from, trace) else { return };
        let described = || self.cluster.facts.values().flat_map(|facts| &facts.interfaces);
        let named = self.cluster.facts.get(&host.to_string()).and_then(|facts| facts.interfaces.first());
        match described().find(has).or(named).or_else(|| own.iter().find(covers)).or_else(|| described().find(covers)) {
            Some(interface) => {
                self.route(
                    dialler,
                    &Interface { address: interface.address.trunc(), ..interface.clone() },
                    &host.to_string(),
                    &[],
                    trace,
                );
                trace.assume(format!("{host} is a load balancer that forwards this port to the controllers"));
            }
            None => {
                let help = format!("describe {host} under `hosts` in facts.yaml, with the network that it is on");
                trace.meet(Obstacle::unknown(format!("{host} is on none of the hosts' networks"), help));
            }
        }
    }

    /// `siblings` are all the interfaces of `owner`, the holder of `target`.
    pub(super) fn route(
        &self,
        dialler: &Dialler<'_>,
        target: &Interface,
        owner: &str,
        siblings: &[Interface],
        trace: &mut Trace,
    ) {
        let Some(own) = self.interfaces(dialler.from, trace) else { return };
        let (name, address) = (self.cluster.name_of(dialler.from), target.address.addr());
        if own.iter().any(|interface| interface.address.addr() == address) {
            return trace.meet(
                self.no_route(dialler, format!("{name} has the address {address} itself, so it never gets to {owner}")),
            );
        }
        if let Some(way) = own.iter().find(|interface| are_joined(interface, target)) {
            return trace.hop(format!("{} of {name} is on {}, as {owner} is", way.name, network_of(target)));
        }
        let is_stated = target.network.is_some() && own.iter().all(|interface| interface.network.is_some());
        let shared = own.iter().find(|interface| siblings.iter().any(|sibling| are_joined(interface, sibling)));
        let networks = wording::list(&own.iter().map(network_of).unique().collect_vec(), 4);
        let reason = format!("{owner} has this address on {}, but {name} is only on {networks}", network_of(target));
        if !is_stated && !is_off_internet(address) {
            trace.assume(format!("{name} reaches the public address {address} by its default route"));
        } else if is_stated {
            trace.meet(self.no_route(dialler, reason));
        } else if let Some(shared) = shared {
            trace.assume(format!("hosts that meet on {} have no route between their other subnets; `networks` in the facts can say otherwise", network_of(shared)));
            trace.meet(self.no_route(dialler, reason));
        } else {
            let help = "say which subnets are routed to one another: give their interfaces the same name under `networks` in facts.yaml";
            trace.meet(Obstacle::unknown(reason, help).rooted_in(help));
        }
    }

    fn no_route(&self, dialler: &Dialler<'_>, reason: String) -> Obstacle {
        let Choice { help, rule, .. } = dialler.choice;
        let place = self.cluster.machines[dialler.from].login.span.clone();
        Obstacle::new(Cause::NoRoute, reason, *help).rooted_in(*help).about_address(rule).at(place)
    }
}

/// By their networks' names, or by their subnets where a name is missing.
pub(super) fn are_joined(a: &Interface, b: &Interface) -> bool {
    match (&a.network, &b.network) {
        (Some(a), Some(b)) => a == b,
        _ => a.address.contains(&b.address.addr()),
    }
}

pub(super) fn network_of(interface: &Interface) -> String {
    interface.network.clone().unwrap_or_else(|| interface.address.trunc().to_string())
}
