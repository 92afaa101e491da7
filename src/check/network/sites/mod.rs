//! The network that host facts describe: a host reaches an address if it is on that address's network.

mod virtual_ip;

use itertools::Itertools;

use crate::check::{Cause, Endpoint, FlowSource, Host, Obstacle, Trace};
use crate::facts::hosts::{HostFacts, Interface};
use crate::net::is_off_internet;
use crate::source::Span;
use crate::wording;
pub use virtual_ip::VirtualIp;

pub const GIVE_FACTS: &str =
    "list each host's interfaces under `hosts` in facts.yaml, or paste its `ip -json address` there";

pub struct Sites<'a> {
    pub hosts: Vec<SiteHost<'a>>,
    pub virtual_ips: &'a [VirtualIp],
    /// They may also describe load balancers, which are not among `hosts`.
    pub facts: &'a HostFacts,
}

pub struct SiteHost<'a> {
    pub source: FlowSource,
    /// The address at which it is logged in to, and where that is written.
    pub login: (Host, Span),
    /// `None` if no facts describe it.
    pub interfaces: Option<&'a [Interface]>,
    pub default_interface: Option<&'a str>,
}

/// A host that opens a connection, and why it uses the address that it does.
pub struct DiallingHost<'a> {
    /// An index into [`Sites::hosts`], as `to` is.
    pub from: usize,
    /// The host that the address is meant to lead to, if it is one of them.
    pub to: Option<usize>,
    /// It is not a member yet, so it can neither answer itself nor hold a virtual IP.
    pub is_joining: bool,
    /// Why it is this address, as a clause.
    pub rule: &'a str,
    /// How to get another address.
    pub help: &'static str,
}

impl Sites<'_> {
    pub fn trace(&self, client: &DiallingHost<'_>, endpoint: &Endpoint) -> Trace {
        let mut trace = Trace::default();
        if !matches!(endpoint.host, Host::Unknown { .. }) {
            trace.hop(format!("the address is {}: {}", endpoint.host, client.rule));
        }
        let virtual_ip = self.virtual_ips.iter().find(|it| Host::Ip(it.address) == endpoint.host);
        match (&endpoint.host, virtual_ip, client.to) {
            (_, None, Some(owner)) if owner == client.from && !client.is_joining => {
                trace.hop("that is the host itself")
            }
            (Host::Unknown { reason, help }, ..) => trace.meet(Obstacle::unknown(reason, help).rooted_in(help)),
            (_, Some(virtual_ip), _) => self.to_virtual_ip(client, virtual_ip, &mut trace),
            (host, None, Some(owner)) => self.to_host(client, owner, host, &mut trace),
            (host, None, None) => self.to_outside(client, host, &mut trace),
        }
        trace
    }
}

impl<'a> Sites<'a> {
    fn name_of(&self, host: usize) -> &str {
        &self.hosts[host].source.name
    }

    /// The interfaces of a host, or else a doubt in `trace`.
    fn interfaces(&self, host: usize, trace: &mut Trace) -> Option<&'a [Interface]> {
        let interfaces = self.hosts[host].interfaces;
        if interfaces.is_none() {
            let reason = format!("no facts say which networks {} is on", self.name_of(host));
            trace.meet(Obstacle::unknown(reason, GIVE_FACTS).rooted_in(GIVE_FACTS));
        }
        interfaces
    }

    fn to_host(&self, client: &DiallingHost<'_>, owner: usize, host: &Host, trace: &mut Trace) {
        let name = self.name_of(owner);
        if host.is_loopback() {
            return trace.meet(self.no_route(client, format!("{host} leads every host to itself")));
        }
        let Some(interfaces) = self.interfaces(owner, trace) else { return };
        match interfaces.iter().find(|interface| Host::Ip(interface.address.addr()) == *host) {
            Some(interface) => self.route(client, interface, name, interfaces, trace),
            None if *host == self.hosts[owner].login.0 => {
                trace.assume(format!("{host}, by which k0sctl logs in, leads to {name} from the other hosts too"))
            }
            None => trace.meet(self.no_route(client, format!("no interface of {name} has the address {host}"))),
        }
    }

    /// To a load balancer, which facts may describe like a host.
    fn to_outside(&self, client: &DiallingHost<'_>, host: &Host, trace: &mut Trace) {
        let has = |interface: &&Interface| Host::Ip(interface.address.addr()) == *host;
        let covers = |interface: &&Interface| matches!(host, Host::Ip(address) if interface.address.contains(address));
        let Some(own) = self.interfaces(client.from, trace) else { return };
        let described = || self.facts.values().flat_map(|facts| &facts.interfaces);
        let named = self.facts.get(&host.to_string()).and_then(|facts| facts.interfaces.first());
        match described().find(has).or(named).or_else(|| own.iter().find(covers)).or_else(|| described().find(covers)) {
            Some(interface) => {
                self.route(
                    client,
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
    fn route(
        &self,
        client: &DiallingHost<'_>,
        target: &Interface,
        owner: &str,
        siblings: &[Interface],
        trace: &mut Trace,
    ) {
        let Some(own) = self.interfaces(client.from, trace) else { return };
        let (name, address) = (self.name_of(client.from), target.address.addr());
        if own.iter().any(|interface| interface.address.addr() == address) {
            return trace.meet(
                self.no_route(client, format!("{name} has the address {address} itself, so it never gets to {owner}")),
            );
        }
        if let Some(way) = own.iter().find(|interface| are_joined(interface, target)) {
            if let Some(doubt) = self.may_be_another_site(client.from, way, target, owner) {
                return trace.meet(doubt);
            }
            return trace.hop(format!("{} of {name} is on {}, as {owner} is", way.name, network_of(target)));
        }
        let is_stated = target.network.is_some() && own.iter().all(|interface| interface.network.is_some());
        let shared = own.iter().find(|interface| siblings.iter().any(|sibling| are_joined(interface, sibling)));
        let networks = wording::list(&own.iter().map(network_of).unique().collect_vec(), 4);
        let reason = format!("{owner} has this address on {}, but {name} is only on {networks}", network_of(target));
        if !is_stated && !is_off_internet(address) {
            trace.assume(format!("{name} reaches the public address {address} by its default route"));
        } else if is_stated {
            trace.meet(self.no_route(client, reason));
        } else if let Some(shared) = shared {
            trace.assume(format!("hosts that meet on {} have no route between their other subnets; `networks` in the facts can say otherwise", network_of(shared)));
            trace.meet(self.no_route(client, reason));
        } else {
            let help = "say which subnets are routed to one another: give their interfaces the same name under `networks` in facts.yaml";
            trace.meet(Obstacle::unknown(reason, help).rooted_in(help));
        }
    }

    /// Hosts that are logged in to through a tunnel may each sit behind a router of their own, on the same range.
    fn may_be_another_site(&self, from: usize, way: &Interface, target: &Interface, owner: &str) -> Option<Obstacle> {
        let SiteHost { source, login: (login, place), interfaces, .. } = &self.hosts[from];
        let tunnel = (*interfaces)?.iter().find(|it| Host::Ip(it.address.addr()) == *login && is_tunnel(it))?;
        let is_stated = way.network.is_some() && target.network.is_some();
        if is_stated || is_tunnel(way) || !is_off_internet(target.address.addr()) {
            return None;
        }
        let (name, range) = (&source.name, target.address.trunc());
        let reason =
            format!("{name} and {owner} meet on {}, so their {range} may be two networks of one range", tunnel.name);
        let help = "name each interface's network under `networks` in facts.yaml: the same name where they are one";
        Some(Obstacle::unknown(reason, help).rooted_in(help).at(place.clone()))
    }

    fn no_route(&self, client: &DiallingHost<'_>, reason: String) -> Obstacle {
        let DiallingHost { help, rule, from, .. } = *client;
        let place = self.hosts[from].login.1.clone();
        Obstacle::new(Cause::NoRoute, reason, help).rooted_in(help).about_address(rule).at(place)
    }
}

fn is_tunnel(interface: &Interface) -> bool {
    const STARTS: [&str; 7] = ["wg", "tailscale", "zt", "tun", "tap", "nebula", "wt"];
    STARTS.iter().any(|start| interface.name.starts_with(start))
}

/// By their networks' names, or by their subnets where a name is missing.
fn are_joined(a: &Interface, b: &Interface) -> bool {
    match (&a.network, &b.network) {
        (Some(a), Some(b)) => a == b,
        _ => a.address.contains(&b.address.addr()),
    }
}

fn network_of(interface: &Interface) -> String {
    interface.network.clone().unwrap_or_else(|| interface.address.trunc().to_string())
}
