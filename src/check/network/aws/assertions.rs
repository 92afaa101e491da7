//! Users' own flows: `[[flow]]`.

use super::model::AwsNetwork;
use super::trace::Placement;
use crate::check::{Endpoint, Expectation, Flow, FlowRule, Host, Network, Requirement};
use crate::glob::Glob;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::suggest;

/// Each rule, from every subnet of its source to every subnet of its destination.
pub fn trace_rules(networks: &[AwsNetwork], rules: &[FlowRule]) -> Result<Vec<Flow>> {
    let mut flows = Vec::new();
    for rule in rules {
        let traced: Vec<Flow> = networks.iter().flat_map(|network| trace_rule(network, rule)).collect();
        if traced.is_empty() {
            let has_source = networks.iter().any(|network| !placements(network, &rule.from).is_empty());
            return Err(matches_nothing(networks, rule, if has_source { &rule.to } else { &rule.from }).into());
        }
        flows.extend(traced);
    }
    Ok(flows)
}

fn trace_rule(network: &AwsNetwork, rule: &FlowRule) -> Vec<Flow> {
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
            ..Flow::new(network.flow_source(&source), "", endpoint.to_string(), trace)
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

fn matches_nothing(networks: &[AwsNetwork], rule: &FlowRule, glob: &Glob) -> Diagnostic {
    let names: Vec<&str> =
        networks.iter().flat_map(|network| network.machines.values()).map(|machine| &*machine.name).collect();
    let help = if names.is_empty() {
        "the output has no AWS machines; remove the [[flow]]".to_owned()
    } else {
        suggest::choices(&glob.0, &names)
    };
    let problem = Diagnostic::error(format!("`{}` in this [[flow]] matches no group", glob.0)).help(help);
    problem.near(rule.written.as_ref().map(|span| span.narrow(&glob.0)).as_ref())
}
