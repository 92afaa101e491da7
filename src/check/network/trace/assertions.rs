//! Users' own flows: `[[flow]]`.

use super::answer::{DnsAnswer, Recipient};
use super::balancer::Front;
use super::{CloudView, Walk};
use crate::check::network::model::{Balancer, Family, ManagedService, Model, Placement};
use crate::check::{AddressSide, Cause, Endpoint, Expectation, Flow, FlowRule, Host, Obstacle, Requirement, Trace};
use crate::glob::Glob;

/// One of the things that a rule's `to` names.
enum Asserted<'a> {
    Machine(Placement<'a>),
    Balancer(&'a Balancer),
    Service(&'a ManagedService),
    Host(Host),
}

/// Each rule, from every subnet of its source to every subnet of its destination.
pub fn trace_rule(cloud: CloudView<'_>, rule: &FlowRule) -> Vec<Flow> {
    let destinations = destinations(cloud.model, &rule.to);
    let requirement = if rule.expect == Expectation::Blocked { Requirement::Forbidden } else { Requirement::Required };
    let mut flows = Vec::new();
    for source in placements(cloud.model, &rule.from) {
        for destination in &destinations {
            let endpoint = Endpoint { protocol: rule.protocol, ..Endpoint::tcp(destination.host(rule), rule.port) };
            let trace = destination.trace(cloud, source, &endpoint, rule.address);
            let flow = Flow::new(source.flow_source(), "", &endpoint, trace);
            flows.push(Flow { requirement, written: rule.written.clone(), ..flow });
        }
    }
    flows
}

impl<'a> Asserted<'a> {
    fn host(&self, rule: &FlowRule) -> Host {
        match self {
            Self::Machine(to) if rule.address == Some(AddressSide::Public) => {
                Host::Name(format!("{} (public)", to.interface.name))
            }
            Self::Machine(to) => Host::Name(to.interface.name.to_string()),
            Self::Balancer(it) => Host::Attribute { resource: it.id.to_string(), attribute: "dns_name".into() },
            Self::Service(service) => Host::Name(service.id.to_string()),
            Self::Host(host) => host.clone(),
        }
    }

    fn trace(&self, cloud: CloudView<'a>, from: Placement<'a>, to: &Endpoint, side: Option<AddressSide>) -> Trace {
        let walk = Walk { dialled: Some(to), ..cloud.walk(to.protocol, to.port) };
        match *self {
            Self::Machine(target) if side != Some(AddressSide::Public) => {
                cloud.trace_between(from, cloud.model.nearest_side(target, from), to.protocol, to.port)
            }
            Self::Machine(target) if target.subnet.is_on_internet => {
                cloud.trace_between(from, target, to.protocol, to.port)
            }
            Self::Machine(target) => {
                walk.leg(|walk| walk.dial(from, &DnsAnswer::of(Family::Ipv4, Recipient::PublicSide(target))))
            }
            Self::Balancer(balancer) => walk.leg(|walk| walk.dial_balancer(from, balancer, side)),
            Self::Service(service) if side == Some(AddressSide::Public) => {
                let reason = format!("the public address of {} is not modelled", service.id);
                Obstacle::unknown(reason, "remove `address` to check its private one").into()
            }
            Self::Host(ref host) if side.is_some() => {
                let reason = format!("`address` picks one of a group's or a balancer's, and {host} is neither");
                Obstacle::unknown(reason, "remove `address`, or name the group in `to`").into()
            }
            Self::Service(service) => walk.leg(|walk| {
                let id = &service.id;
                walk.trace.hop_through(id.clone(), format!("goes to the private address of {id}"));
                match &service.unplaced {
                    Some(doubt) => walk.doubt(doubt),
                    None => walk.dial(from, &DnsAnswer { from_dns: false, ..DnsAnswer::of_service(service) }),
                }
            }),
            Self::Host(_) => cloud.trace(from, to),
        }
    }
}

impl<'a> Walk<'a> {
    /// Without a `side`, at whichever its name gives.
    fn dial_balancer(&mut self, from: Placement<'a>, balancer: &'a Balancer, side: Option<AddressSide>) {
        let Some(side) = side else {
            return match self.name_of_balancer(from, balancer) {
                Ok(answer) => self.dial(from, &answer),
                Err(obstacle) => self.meet(*obstacle),
            };
        };
        let public = side == AddressSide::Public;
        if public && self.known_or_doubt(balancer.internal.value.clone()) == Some(true) {
            let reason = format!("{} is internal, so it has no public address", balancer.id);
            let obstacle = Obstacle::new(Cause::NoPublicAddress, reason, "dial its private address");
            return self.meet(obstacle.by(balancer.id.clone()).at(balancer.internal.place.clone()));
        }
        let mut front = Front { balancer, public, side: None };
        // One that holds its public addresses itself is dialled in the subnet of the side that is meant.
        if self.model.subnets_of(balancer).any(|subnet| subnet.is_on_internet) {
            let Some(subnet) = self.model.subnets_of(balancer).find(|subnet| subnet.is_on_internet == public) else {
                let obstacle = Obstacle::new(
                    Cause::NoRoute,
                    format!("{} has no private address", balancer.id),
                    "dial its public one",
                );
                return self.meet(obstacle.by(balancer.id.clone()).at(balancer.place.clone()));
            };
            front = Front { balancer, public: false, side: Some((subnet, None)) };
        }
        self.dial(from, &DnsAnswer::of(Family::Ipv4, Recipient::Balancer(front)));
    }
}

fn placements<'a>(model: &'a Model, glob: &Glob) -> Vec<Placement<'a>> {
    let named = model.interfaces.values().filter(|interface| interface.flow_source().is_named_by(glob));
    named.flat_map(|interface| model.placements(interface)).collect()
}

/// The machines that `to` names, or else the balancers, the services, or the address or host name that it is.
fn destinations<'a>(model: &'a Model, to: &Glob) -> Vec<Asserted<'a>> {
    let mut found: Vec<_> = placements(model, to).into_iter().map(Asserted::Machine).collect();
    if found.is_empty() {
        let balancers = model.balancers.values().filter(|it| to.matches(&it.id) || to.matches(&it.name));
        found.extend(balancers.map(Asserted::Balancer));
    }
    if found.is_empty() {
        let services = model.services.values().filter(|service| to.matches(&service.id));
        found.extend(services.map(Asserted::Service));
    }
    // A misspelt group must not pass for a host name, or an assertion that it is blocked would hold.
    let is_host = to.0.contains(['.', ':']) && !to.0.contains(['*', '?', '_', '/']) && !to.0.starts_with("module.");
    if found.is_empty() && is_host {
        found.push(Asserted::Host(Host::parse(&to.0)));
    }
    found
}
