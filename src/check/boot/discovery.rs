//! Joins that are found at boot: a script or an agent asks the cloud for the instances that have some tags.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{MachineBoot, Root};
use crate::check::events::EventKind;
use crate::check::{Cause, Demand, Endpoint, Host, Lookup, Machine, NeedKind, Obstacle, TagFilter};
use crate::glob::Glob;

/// Instances of one block are alike, so a few stand for all. Otherwise each of a thousand would dial all the others.
const PEERS_OF_A_BLOCK: usize = 3;

/// A machine that a lookup finds.
struct DiscoveredPeer<'m, 'a> {
    machine: &'m Machine<'a>,
    /// The ports at which it is known to take joins.
    ports: Vec<u16>,
}

/// Puts the machines that each query matches in the place of its unknown address.
pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    let endpoints = boots.iter().flatten().flat_map(|boot| &boot.needs).flat_map(|need| &need.endpoints);
    let lookups = endpoints.filter_map(|endpoint| Some(&endpoint.request.query.as_ref()?.lookup)).unique();
    let answers: HashMap<_, _> = lookups.map(|lookup| (lookup.clone(), answer(lookup, machines, boots))).collect();
    let served: HashSet<u16> = boots.iter().flatten().flat_map(served_ports).collect();
    let are_tags_known = root.configuration.missing_modules.is_empty() && machines.iter().all(has_known_tags);
    for (machine, boot) in machines.iter().zip(boots).filter_map(|(machine, boot)| Some((machine, boot.as_mut()?))) {
        for need in &mut boot.needs {
            let [endpoint] = need.endpoints.as_slice() else { continue };
            let Some(query) = endpoint.request.query.clone() else { continue };
            let found = answers.get(&query.lookup).map_or(&[][..], Vec::as_slice);
            if found.is_empty() {
                if query.needs_all && need.kind == NeedKind::Join && served.contains(&endpoint.port) && are_tags_known {
                    let refusal = finds_nobody(&query.lookup).map(|it| Box::new(it.at(endpoint.written.clone())));
                    need.endpoints[0].request.malformed = refusal;
                }
                continue;
            }
            // Where the files do not tell which of them take the join, any one that answers will do.
            let serves = |peer: &DiscoveredPeer<'_, '_>| peer.ports.contains(&endpoint.port);
            let needs_all = query.needs_all && found.iter().any(serves);
            let mut peers = found.iter().filter(|peer| !needs_all || serves(peer)).collect_vec();
            peers.retain(|peer| peer.machine.id() != machine.id() || machine.max_count > 1);
            boot.founds |= peers.is_empty() && need.kind == NeedKind::Join;
            // A script takes one address, and joins another block's machine if there is one.
            let is_of_other_block = |peer: &&DiscoveredPeer<'_, '_>| block_of(peer.machine) != block_of(machine);
            if !query.needs_all && peers.iter().any(is_of_other_block) {
                peers.retain(is_of_other_block);
            }
            let attribute = if query.is_public { "public_ip" } else { "private_ip" };
            let host = |peer: &Machine<'_>| Host::attribute(peer.id(), attribute);
            need.endpoints =
                peers.iter().map(|peer| Endpoint { host: host(peer.machine), ..endpoint.clone() }).collect();
            if need.demand == Demand::All && !needs_all {
                need.demand = Demand::Any;
            }
        }
    }
}

fn answer<'m, 'a>(
    lookup: &Lookup,
    machines: &'m [Machine<'a>],
    boots: &[Option<MachineBoot>],
) -> Vec<DiscoveredPeer<'m, 'a>> {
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
            peers.push(DiscoveredPeer { machine, ports: boot.iter().flat_map(served_ports).collect() });
        }
    }
    peers
}

fn served_ports(boot: &MachineBoot) -> impl Iterator<Item = u16> {
    boot.kinds().filter_map(EventKind::member).flat_map(|member| &member.serves).filter_map(|served| served.port)
}

fn has_known_tags(machine: &Machine<'_>) -> bool {
    let map = machine.resource.and_then(|resource| resource.get("tags"));
    map.is_none_or(|map| map.as_symbol().is_none())
        && machine.tags.iter().all(|(_, value)| value.why_unknown().is_none())
}

/// For a query that misses the servers in the files.
fn finds_nobody(lookup: &Lookup) -> Option<Obstacle> {
    let Lookup::Tags(filters) = lookup else { return None };
    let (key, value) = filters.first().and_then(|filter| filter.keys.first().zip(filter.values.first()))?;
    if key.contains(['*', '$']) || value.contains(['*', '$']) {
        return None;
    }
    let reason =
        format!("the servers are in the files, and neither they nor any other machine has the tag {key}={value}");
    Some(Obstacle::new(Cause::NoTarget, reason, "ask for a tag that the servers have"))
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
