//! Users' own flows: `[[flow]]`.

use super::model::AwsNetwork;
use crate::check::{Endpoint, Expectation, Flow, FlowRule, Glob, Host, Network, Stake};
use crate::diagnostic::{Diagnostic, Result};
use crate::suggest;

/// Each rule, from every subnet of its source to every subnet of its destination.
pub fn trace_rules(network: &AwsNetwork, rules: &[FlowRule]) -> Result<Vec<Flow>> {
    let machines = |glob: &Glob| {
        let named =
            network.machines.values().filter(|machine| glob.matches(&machine.id) || glob.matches(&machine.name));
        named.flat_map(|machine| network.placements(machine)).collect::<Vec<_>>()
    };
    let mut flows = Vec::new();
    for rule in rules {
        let (sources, targets) = (machines(&rule.from), machines(&rule.to));
        let hosts = if targets.is_empty() { hosts(network, &rule.to) } else { Vec::new() };
        if sources.is_empty() || (targets.is_empty() && hosts.is_empty()) {
            return Err(matches_nothing(network, rule, if sources.is_empty() { &rule.from } else { &rule.to }).into());
        }
        let stake = if rule.expect == Expectation::Blocked { Stake::Forbidden } else { Stake::Required };
        let endpoint = |host| Endpoint { protocol: rule.protocol, ..Endpoint::tcp(host, rule.port) };
        for source in &sources {
            let to_machines = targets.iter().map(|target| {
                (
                    endpoint(Host::Name(target.machine.name.to_string())),
                    source.trace_to(network, *target, rule.protocol, rule.port),
                )
            });
            let to_hosts = hosts.iter().cloned().map(endpoint).map(|endpoint| {
                let trace = network.trace(source, &endpoint);
                (endpoint, trace)
            });
            flows.extend(to_machines.chain(to_hosts).map(|(endpoint, trace)| Flow {
                stake,
                written: rule.written.clone(),
                ..Flow::new(network.party(source), "", endpoint.to_string(), trace)
            }));
        }
    }
    Ok(flows)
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

fn matches_nothing(network: &AwsNetwork, rule: &FlowRule, glob: &Glob) -> Diagnostic {
    let names: Vec<&str> = network.machines.values().map(|machine| &*machine.name).collect();
    let help = if names.is_empty() {
        "the output has no AWS machines; remove the [[flow]]".to_owned()
    } else {
        suggest::choices(&glob.0, &names)
    };
    let problem = Diagnostic::error(format!("`{}` in this [[flow]] matches no group", glob.0)).help(help);
    rule.written.iter().fold(problem, |problem, span| problem.at(&span.narrow(&glob.0).first_line()))
}
