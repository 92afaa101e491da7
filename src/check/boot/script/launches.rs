//! The machines of a root module whose user-data people wrote.

use std::collections::BTreeSet;

use super::{Boot, Dial, Machine};
use crate::check::network::aws::{AwsNetwork, Launch};
use crate::check::{Demand, Endpoint, Flow, Host, Need, order};
use crate::net::METADATA_IPV4;
use crate::terraform::Configuration;

/// Traces what each launch dials, and adds the cluster's own ports that it dials to `boot_ports`.
pub fn trace(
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
        let party = machine.flow_source();
        let user_data = match &launch.user_data {
            Ok(Some(user_data)) => user_data,
            Ok(None) => continue,
            Err(doubt) => {
                flows.push(Flow::untraced(party, doubt.clone()));
                continue;
            }
        };
        let address = machine.fixed_addresses.first().copied();
        let has_twins = machine.max_count > 1 || machine.id.ends_with(']');
        let boot = Boot::of_value(user_data, Machine { region, address, has_twins });
        let mut dials = boot.dials();
        // cloud-init fetches the user-data itself from there.
        let metadata = Endpoint::tcp(Host::Ip(METADATA_IPV4), 80);
        if !dials.is_empty()
            && !dials.iter().flat_map(|dial| &dial.need.endpoints).any(|dialled| dialled.host == metadata.host)
        {
            dials.push(Dial::from(Need::one("instance metadata", metadata)));
        }
        for dial in dials {
            let ports =
                dial.need.endpoints.iter().map(|endpoint| endpoint.port).filter(|port| !matches!(port, 80 | 443));
            boot_ports.extend(ports.filter(|_| dial.need.demand != Demand::Optional));
            flows.extend(network.placements(machine).flat_map(|placement| dial.trace(&network, &placement)));
        }
        boots.push((party, boot));
    }
    flows.extend(order::trace(&boots.iter().map(|(party, boot)| (party.clone(), boot)).collect::<Vec<_>>()));
    flows
}
