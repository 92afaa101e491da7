//! One Terraform root module, from its resources to its flows.

use std::collections::{BTreeSet, HashSet};

use super::aws::{self, AwsNetwork, Launch, Reader};
use super::kops::{self, BootConfig, Store};
use super::{Context, Demand, Endpoint, Flow, Host, Need, Obstacle, Party, Stake, Trace, Traced, boot_order, scripts};
use crate::diagnostic::Result;
use crate::terraform::{Configuration, Mode, Resource};
use crate::userdata::Text;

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
    let store = Store::read(&reader)?;
    let mut flows = Vec::new();
    let (mut kops_boots, mut hand_written) = (Vec::new(), Vec::new());
    for launch in std::mem::take(&mut reader.launches) {
        match kops_boot_config(&launch)? {
            Some(boot) => {
                reader
                    .network
                    .machines
                    .entry(launch.machine.clone())
                    .and_modify(|it| it.name = boot.group.as_str().into());
                kops_boots.push(kops::Boot::new(launch.machine, boot, launch.instance_type, &store)?);
            }
            None => hand_written.push(launch),
        }
    }
    for (machine, user_data) in kops::node_classes(&reader, &store)? {
        if let Some(boot) = BootConfig::find(user_data)?.filter(|_| !machine.subnets.is_empty()) {
            kops_boots.push(kops::Boot::new(machine.id.clone(), boot, None, &store)?);
            reader.network.machines.insert(machine.id.clone(), machine);
        }
    }
    kops::publish(&mut reader.network, &kops_boots, &store, context.facts);

    let network = &reader.network;
    let services = kops::Services::of(&kops_boots, network);
    flows.extend(kops_boots.iter().flat_map(|boot| boot.flows(network, &services, context.facts)));
    let booted: HashSet<&str> = kops_boots.iter().map(|boot| boot.boot.group.as_str()).collect();
    flows.extend(store.groups().filter(|group| !booted.contains(group)).map(|group| unplaced(group, &store)));
    let mut boot_ports = BTreeSet::new();
    if !kops_boots.is_empty() {
        boot_ports.extend([kops::API_PORT, kops::CONTROLLER_PORT]);
    }
    flows.extend(trace_scripts(&hand_written, network, configuration, &mut boot_ports));
    flows.extend(configuration.resources.iter().filter_map(not_modelled));
    if flows.is_empty() {
        // The machines may all be inside a module that could not be read.
        let modules = configuration.missing_modules.iter();
        flows.extend(modules.map(|module| untraced(Party::named(&module.address), aws::Doubt::from(&module.reason))));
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

/// Traces user-data that people wrote, and adds the cluster's own ports that it dials to `boot_ports`.
fn trace_scripts(
    launches: &[Launch<'_>],
    network: &AwsNetwork,
    configuration: &Configuration,
    boot_ports: &mut BTreeSet<u16>,
) -> Vec<Flow> {
    let providers = configuration
        .providers
        .iter()
        .filter(|provider| provider.name == "aws" && provider.body.get("alias").is_none());
    let region = providers.filter_map(|provider| provider.body.get("region")?.as_str()).next();
    let (mut flows, mut boots) = (Vec::new(), Vec::new());
    for launch in launches {
        let Some(machine) = network.machines.get(&launch.machine) else { continue };
        let party = machine.party();
        let user_data = match &launch.user_data {
            Ok(Some(user_data)) => user_data,
            Ok(None) => continue,
            Err(doubt) => {
                flows.push(untraced(party, doubt.clone()));
                continue;
            }
        };
        let address = machine.fixed_addresses.first().copied();
        let has_twins = machine.most > 1 || machine.id.ends_with(']');
        let boot = scripts::Boot::of_value(user_data, scripts::Machine { region, address, has_twins });
        let mut dials = boot.dials();
        // cloud-init fetches the user-data itself from there.
        let metadata = Endpoint::tcp(Host::Ip(aws::METADATA_IPV4), 80);
        if !dials.is_empty()
            && !dials.iter().flat_map(|dial| &dial.need.endpoints).any(|dialled| dialled.host == metadata.host)
        {
            dials.push(scripts::Dial::from(Need::one("instance metadata", metadata)));
        }
        for dial in dials {
            let ports =
                dial.need.endpoints.iter().map(|endpoint| endpoint.port).filter(|port| !matches!(port, 80 | 443));
            boot_ports.extend(ports.filter(|_| dial.need.demand != Demand::Optional));
            flows.extend(network.placements(machine).flat_map(|placement| dial.trace(&network, &placement)));
        }
        boots.push((party, boot));
    }
    flows.extend(boot_order::trace(&boots.iter().map(|(party, boot)| (party.clone(), boot)).collect::<Vec<_>>()));
    flows
}

fn kops_boot_config(launch: &Launch<'_>) -> Result<Option<BootConfig>> {
    let Ok(Some(value)) = launch.user_data else { return Ok(None) };
    let text = match value.file() {
        Some(file) => Text::from(&file.source().whole()),
        None => Text::derived(value.script().text(), Some(value.span().clone())),
    };
    BootConfig::find(text)
}

/// A listener that a machine's own flow already found dead is not reported a second time.
fn add_new_blockers(flows: &mut Vec<Flow>, mut audit: Vec<Flow>) {
    let root = |flow: &Flow| flow.trace.blocker.as_ref().map(|blocker| (blocker.cause, blocker.root.clone()));
    let reported: HashSet<_> = flows.iter().filter(|flow| flow.stake == Stake::Required).filter_map(root).collect();
    audit.retain(|flow| root(flow).is_none_or(|root| !reported.contains(&root)));
    flows.extend(audit);
}

fn untraced(source: Party, trace: impl Into<Trace>) -> Flow {
    Flow::new(source, "", "what it needs to boot", trace.into())
}

fn unplaced(group: &str, store: &Store<'_>) -> Flow {
    let (reason, help) = if store.has_script(group) {
        (
            "Karpenter starts this group, and no EC2NodeClass in the files puts it in their subnets",
            "check output that has kOps's add-on manifests, which the built-in generator leaves out",
        )
    } else {
        (
            "the group has a nodeup config, but no AWS machine in the files boots with it",
            "check its launch template's user-data",
        )
    };
    untraced(Party::named(group), Obstacle::unknown(reason, help))
}

fn not_modelled(resource: &Resource) -> Option<Flow> {
    let kind = resource.address.kind();
    (resource.address.mode() == Mode::Managed && OTHER_MACHINES.contains(&kind)).then(|| {
        let reason = format!("the network around a {kind} is not modelled");
        let help = "goldpath traces AWS instances and autoscaling groups; accept this with `cause = \"unknown\"`";
        let obstacle = Obstacle::unknown(reason, help).by(resource.address.as_str()).at(resource.span.first_line());
        untraced(Party::named(resource.address.as_str()), obstacle)
    })
}
