//! Users' own flows: `[[flow]]`.

use super::model::AwsNetwork;
use super::trace::Placement;
use crate::check::{Endpoint, Expectation, Flow, FlowRule, Host, Requirement};
use crate::glob::Glob;

/// Each rule, from every subnet of its source to every subnet of its destination.
pub fn trace_rule(network: &AwsNetwork, rule: &FlowRule) -> Vec<Flow> {
    let targets = placements(network, &rule.to);
    let hosts = if targets.is_empty() { hosts(network, &rule.to) } else { Vec::new() };
    let requirement = if rule.expect == Expectation::Blocked { Requirement::Forbidden } else { Requirement::Required };
    let endpoint = |host| Endpoint { protocol: rule.protocol, ..Endpoint::tcp(host, rule.port) };
    let mut flows = Vec::new();
    for source in placements(network, &rule.from) {
        let to_machines = targets.iter().map(|target| {
            let trace = source.trace_to(network, *target, rule.protocol, rule.port);
            (endpoint(Host::Name(target.machine.name.to_string())), trace)
        });
        let to_hosts =
            hosts.iter().map(|host| (endpoint(host.clone()), network.trace(&source, &endpoint(host.clone()))));
        flows.extend(to_machines.chain(to_hosts).map(|(endpoint, trace)| Flow {
            requirement,
            written: rule.written.clone(),
            ..Flow::new(network.flow_source(&source), "", &endpoint, trace)
        }));
    }
    flows
}

fn placements<'a>(network: &'a AwsNetwork, glob: &Glob) -> Vec<Placement<'a>> {
    let named = network.machines.values().filter(|machine| machine.flow_source().is_named_by(glob));
    named.flat_map(|machine| network.placements(machine)).collect()
}

/// The balancers that `to` names, or else the address or host name that it is.
fn hosts(network: &AwsNetwork, to: &Glob) -> Vec<Host> {
    let balancers =
        network.balancers.values().filter(|balancer| to.matches(&balancer.id) || to.matches(&balancer.name));
    let mut hosts: Vec<Host> = balancers
        .map(|balancer| Host::Attribute { resource: balancer.id.to_string(), attribute: "dns_name".into() })
        .collect();
    // A misspelt group must not pass for a host name, or an assertion that it is blocked would hold.
    let is_host = to.0.contains(['.', ':']) && !to.0.contains(['*', '?', '_', '/']) && !to.0.starts_with("module.");
    if hosts.is_empty() && is_host {
        hosts.push(Host::parse(&to.0));
    }
    hosts
}
