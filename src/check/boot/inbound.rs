//! The connections that Terraform itself makes to a machine in order to set it up.
//!
//! The files do not say where Terraform runs. But what it dials at a public address must admit some range of addresses.

use itertools::Itertools;

use super::Root;
use super::hosts::HostIndex;
use crate::check::programs::nodes::NODES;
use crate::check::{Clouds, Endpoint, Flow, Host, Machine, Obstacle, Requirement};
use crate::terraform::{Resource, Value};

const SSH_PORT: u16 = 22;

/// One connection, as a resource writes it.
struct Inbound<'a> {
    resource: &'a Resource,
    host: &'a Value,
    port: u16,
    /// Completes "cannot reach …".
    purpose: &'static str,
    requirement: Requirement,
}

/// A flow for each such connection that the machine's own filters shut out, wherever it comes from.
pub fn blocked(machines: &[Machine<'_>], clouds: &Clouds<'_>, root: &Root<'_>) -> Vec<Flow> {
    let hosts = HostIndex::new(machines);
    let mut flows = Vec::new();
    for connection in root.configuration.resources.iter().flat_map(connections) {
        let Inbound { resource, host, port, purpose, requirement } = connection;
        if host.as_reference().is_none_or(|reference| !reference.attribute().starts_with("public_")) {
            continue;
        }
        let Some(machine) = hosts.in_value(host).first().map(|at| &machines[*at]) else { continue };
        let trace = clouds.0.iter().find_map(|cloud| cloud.trace_from_outside(machine.id(), port));
        let Some(blocker) = trace.and_then(|trace| trace.blocker) else { continue };
        let headline = format!("Terraform cannot reach {purpose} on {}, wherever it runs", machine.source.name);
        let help = format!("admit TCP {port} from where Terraform runs, for {}", resource.address);
        let obstacle = Obstacle { help, ..blocker }.headline(headline);
        let endpoint = Endpoint::tcp(Host::Name(machine.source.name.to_string()), port);
        let flow = Flow::new(machine.source.clone(), purpose, &endpoint, obstacle.into());
        flows.push(Flow { requirement, written: Some(host.span().first_line()), ..flow });
    }
    flows.into_iter().unique_by(|flow| flow.destination.as_str().to_owned()).collect()
}

fn connections(resource: &Resource) -> Vec<Inbound<'_>> {
    let mut found = Vec::new();
    let talos = &NODES.talos;
    if talos.appliers.iter().chain(&talos.bootstrappers).any(|kind| kind == resource.address.kind())
        && let Some(host) = resource.get("endpoint").or(resource.get("node"))
    {
        let port = talos.api_port;
        found.push(Inbound { resource, host, port, purpose: "Talos's API", requirement: Requirement::Required });
    }
    // The boot that a provisioner describes is judged as if it ran. Terraform itself says so if it cannot log in.
    for provisioner in resource.provisioners.iter().filter(|it| it.body.entry("command").is_none()) {
        let Some(connection) = provisioner.connection.as_ref().filter(|it| is_plain_ssh(it)) else { continue };
        let port = connection.get("port").map_or(Some(SSH_PORT), |port| port.as_i64()?.try_into().ok());
        if let Some((host, port)) = connection.get("host").zip(port) {
            found.push(Inbound { resource, host, port, purpose: "SSH", requirement: Requirement::Optional });
        }
    }
    found
}

fn is_plain_ssh(connection: &Value) -> bool {
    let is_ssh = connection.get("type").is_none_or(|kind| kind.as_str() == Some("ssh"));
    is_ssh && connection.get("bastion_host").is_none() && connection.get("proxy_host").is_none()
}
