//! One Terraform root module, from its resources to its flows.

use std::collections::HashSet;

use super::boot::{kops, script};
use super::network::aws::{self, AwsNetwork, Reader};
use super::{Context, Doubt, Flow, FlowSource, Obstacle, Requirement, Traced};
use crate::source::diagnostic::Result;
use crate::terraform::{Configuration, Mode, Resource};

/// Resources that start machines somewhere that is not modelled.
const OTHER_MACHINES: [&str; 16] = [
    "aws_ec2_fleet",
    "aws_spot_fleet_request",
    "azurerm_linux_virtual_machine",
    "azurerm_linux_virtual_machine_scale_set",
    "azurerm_virtual_machine",
    "digitalocean_droplet",
    "google_compute_instance",
    "google_compute_instance_template",
    "hcloud_server",
    "linode_instance",
    "oci_core_instance",
    "openstack_compute_instance_v2",
    "scaleway_instance_server",
    "spotinst_elastigroup_aws",
    "spotinst_ocean_aws",
    "vsphere_virtual_machine",
];

/// Adds the module's flows, and gives its network for the user's own.
pub fn check(configuration: &Configuration, context: Context<'_>, traced: &mut Traced) -> Result<AwsNetwork> {
    let mut reader = Reader::read(configuration, context.facts);
    let cluster = kops::Cluster::claim(&mut reader, context.facts)?;
    let network = &reader.network;
    let mut flows = cluster.flows(network, context.facts);
    let mut boot_ports = cluster.boot_ports().iter().copied().collect();
    flows.extend(script::trace(&reader.launches, network, configuration, &mut boot_ports));
    flows.extend(configuration.resources.iter().filter_map(not_modelled));
    if flows.is_empty() {
        // The machines may all be inside a module that could not be read.
        let modules = configuration.missing_modules.iter();
        flows.extend(
            modules.map(|module| Flow::untraced(FlowSource::named(&module.address), Doubt::from(&module.reason))),
        );
    } else {
        let audit = aws::audit_listeners(network, &boot_ports);
        add_new_blockers(&mut flows, audit);
    }
    traced.flows.extend(flows);
    let topology = network.topology();
    traced.topology.subnets.extend(topology.subnets);
    traced.topology.elements.extend(topology.elements);
    Ok(reader.network)
}

/// A listener that a machine's own flow already found dead is not reported a second time.
fn add_new_blockers(flows: &mut Vec<Flow>, mut audit: Vec<Flow>) {
    let root = |flow: &Flow| flow.trace.blocker.as_ref().map(|blocker| (blocker.cause, blocker.root.clone()));
    let reported: HashSet<_> =
        flows.iter().filter(|flow| flow.requirement == Requirement::Required).filter_map(root).collect();
    audit.retain(|flow| root(flow).is_none_or(|root| !reported.contains(&root)));
    flows.extend(audit);
}

fn not_modelled(resource: &Resource) -> Option<Flow> {
    let kind = resource.address.kind();
    (resource.address.mode() == Mode::Managed && OTHER_MACHINES.contains(&kind)).then(|| {
        let reason = format!("the network around a {kind} is not modelled");
        let help = "goldpath traces AWS instances and autoscaling groups; accept this with `cause = \"unknown\"`";
        let obstacle = Obstacle::unknown(reason, help).by(resource.address.as_str()).at(resource.span.first_line());
        Flow::untraced(FlowSource::named(resource.address.as_str()), obstacle)
    })
}
