//! Joins that are found at boot: a script or an agent asks the cloud for the instances that have some tags.

use std::collections::HashMap;

use itertools::Itertools;

use super::{MachineBoot, Root};
use crate::check::events::{EventKind, Offer};
use crate::check::programs::agents::SERVER_PORTS;
use crate::check::{Demand, Endpoint, Host, Lookup, Machine, NeedKind, TagFilter};
use crate::glob::Glob;

/// Instances of one block are alike, so a few stand for all. Otherwise each of a thousand would dial all the others.
const PEERS_OF_A_BLOCK: usize = 3;

/// A machine that a lookup finds.
struct Peer<'m, 'a> {
    machine: &'m Machine<'a>,
    /// It is known to be a server of Consul or Nomad.
    is_server: bool,
}

/// Puts the machines that each query matches in the place of its unknown address.
pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], _: &Root<'a>) {
    let endpoints = boots.iter().flatten().flat_map(|boot| &boot.needs).flat_map(|need| &need.endpoints);
    let lookups = endpoints.filter_map(|endpoint| Some(&endpoint.request.query.as_ref()?.lookup)).unique();
    let answers: HashMap<_, _> = lookups.map(|lookup| (lookup.clone(), answer(lookup, machines, boots))).collect();
    for (machine, boot) in machines.iter().zip(boots).filter_map(|(machine, boot)| Some((machine, boot.as_mut()?))) {
        for need in &mut boot.needs {
            let [endpoint] = need.endpoints.as_slice() else { continue };
            let Some(query) = endpoint.request.query.clone() else { continue };
            let Some(found) = answers.get(&query.lookup).filter(|found| !found.is_empty()) else { continue };
            let mut needs_all = query.needs_all;
            let mut peers = found.iter().collect_vec();
            if SERVER_PORTS.contains(&endpoint.port) {
                // Where the files do not tell the servers, any one that answers will do, and only for the join itself.
                needs_all &= found.iter().any(|peer| peer.is_server);
                peers.retain(|peer| if needs_all { peer.is_server } else { need.kind == NeedKind::Join });
            }
            peers.retain(|peer| peer.machine.id() != machine.id() || machine.max_count > 1);
            boot.founds |= peers.is_empty() && need.kind == NeedKind::Join;
            // A script takes one address, and joins another block's machine if there is one.
            let is_of_other_block = |peer: &&Peer<'_, '_>| block_of(peer.machine) != block_of(machine);
            if !query.needs_all && peers.iter().any(is_of_other_block) {
                peers.retain(is_of_other_block);
            }
            let attribute = if query.is_public { "public_ip" } else { "private_ip" };
            let host = |peer: &Machine<'_>| Host::Attribute {
                resource: peer.id().to_string(),
                attribute: attribute.to_owned(),
            };
            need.endpoints =
                peers.iter().map(|peer| Endpoint { host: host(peer.machine), ..endpoint.clone() }).collect();
            if need.demand == Demand::All && !needs_all {
                need.demand = Demand::Any;
            }
        }
    }
}

fn answer<'m, 'a>(lookup: &Lookup, machines: &'m [Machine<'a>], boots: &[Option<MachineBoot>]) -> Vec<Peer<'m, 'a>> {
    let (mut peers, mut taken) = (Vec::new(), HashMap::new());
    for (machine, boot) in machines.iter().zip(boots).filter(|(machine, _)| machine.max_count > 0) {
        let kinds = || boot.iter().flat_map(MachineBoot::kinds);
        let is_match = match lookup {
            Lookup::Tags(filters) => filters.iter().all(|filter| has_tag(machine, filter)),
            Lookup::StoredId(place) => {
                kinds().any(|kind| matches!(kind, EventKind::Stores(key, _) if key.to_string() == *place))
            }
        };
        let count = taken.entry(block_of(machine)).or_insert(0);
        if is_match && *count < PEERS_OF_A_BLOCK {
            *count += 1;
            let is_server =
                kinds().any(|kind| matches!(kind, EventKind::Serves(it) if matches!(it.offer, Offer::AgentServer)));
            peers.push(Peer { machine, is_server });
        }
    }
    peers
}

fn has_tag(machine: &Machine<'_>, filter: &TagFilter) -> bool {
    let group = machine.resource.filter(|it| it.address.kind().ends_with("_autoscaling_group"));
    let own_name = group.and_then(|group| Some((TagFilter::GROUP_NAME, group.get("name")?)));
    let fits = |patterns: &[String], text: &str| patterns.iter().any(|pattern| Glob(pattern.clone()).matches(text));
    let mut tags = machine.tags.iter().copied().chain(own_name);
    tags.any(|(key, value)| fits(&filter.keys, key) && fits(&filter.values, &value.spelled()))
}

/// The machine's address without its own `count` index or `for_each` key.
fn block_of<'m>(machine: &'m Machine<'_>) -> &'m str {
    machine.id().strip_suffix(']').and_then(|id| id.rsplit_once('[')).map_or(machine.id(), |(block, _)| block)
}
