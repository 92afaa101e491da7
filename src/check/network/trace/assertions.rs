//! Users' own flows: `[[flow]]`.

use super::CloudView;
use crate::check::network::model::{Model, Placement};
use crate::check::{Endpoint, Expectation, Flow, FlowRule, Host, Requirement};
use crate::glob::Glob;

/// Each rule, from every subnet of its source to every subnet of its destination.
pub fn trace_rule(cloud: CloudView<'_>, rule: &FlowRule) -> Vec<Flow> {
    let model = cloud.model;
    let targets = placements(model, &rule.to);
    let hosts = if targets.is_empty() { hosts(model, &rule.to) } else { Vec::new() };
    let requirement = if rule.expect == Expectation::Blocked { Requirement::Forbidden } else { Requirement::Required };
    let endpoint = |host| Endpoint { protocol: rule.protocol, ..Endpoint::tcp(host, rule.port) };
    let mut flows = Vec::new();
    for source in placements(model, &rule.from) {
        let to_machines = targets.iter().map(|target| {
            let trace = cloud.trace_between(source, model.nearest_side(*target, source), rule.protocol, rule.port);
            (endpoint(Host::Name(target.interface.name.to_string())), trace)
        });
        let to_hosts = hosts.iter().map(|host| (endpoint(host.clone()), cloud.trace(source, &endpoint(host.clone()))));
        flows.extend(to_machines.chain(to_hosts).map(|(endpoint, trace)| Flow {
            requirement,
            written: rule.written.clone(),
            ..Flow::new(source.flow_source(), "", &endpoint, trace)
        }));
    }
    flows
}

fn placements<'a>(model: &'a Model, glob: &Glob) -> Vec<Placement<'a>> {
    let named = model.interfaces.values().filter(|interface| interface.flow_source().is_named_by(glob));
    named.flat_map(|interface| model.placements(interface)).collect()
}

/// The balancers that `to` names, or else the address or host name that it is.
fn hosts(model: &Model, to: &Glob) -> Vec<Host> {
    let balancers = model.balancers.values().filter(|balancer| to.matches(&balancer.id) || to.matches(&balancer.name));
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
