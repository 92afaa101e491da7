//! Joins that are found at boot: a script or an agent asks the cloud for the instances that have some tags.

use std::collections::HashMap;

use itertools::Itertools;

use super::script::TagQuery;
use super::{MachineBoot, Root};
use crate::check::{Demand, Endpoint, Host, Machine};
use crate::glob::Glob;

/// Instances of one block are alike, so a few stand for all. Otherwise each of a thousand would dial all the others.
const PEERS_OF_A_BLOCK: usize = 3;

/// Puts the machines that each query matches in the place of its unknown address.
pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], _: &Root<'a>) {
    let mut answers: HashMap<TagQuery, Vec<&Machine<'_>>> = HashMap::new();
    for (machine, boot) in machines.iter().zip(boots).filter_map(|(machine, boot)| Some((machine, boot.as_mut()?))) {
        for need in &mut boot.needs {
            let [endpoint] = need.endpoints.as_slice() else { continue };
            let Some(query) = boot.scripts.iter().find_map(|script| script.query_for(&endpoint.host)) else { continue };
            let matched = answers.entry(query.clone()).or_insert_with(|| matching(&query, machines));
            let mut peers = matched.iter().filter(|it| it.id() != machine.id() || machine.max_count > 1).collect_vec();
            if matched.is_empty() {
                continue;
            }
            boot.founds |= peers.is_empty();
            // A script takes one address, and joins another block's machine if there is one.
            if !query.needs_all && peers.iter().any(|it| block_of(it) != block_of(machine)) {
                peers.retain(|it| block_of(it) != block_of(machine));
            }
            let attribute = if query.is_public { "public_ip" } else { "private_ip" };
            let host = |peer: &Machine<'_>| Host::Attribute {
                resource: peer.id().to_string(),
                attribute: attribute.to_owned(),
            };
            need.endpoints = peers.iter().map(|peer| Endpoint { host: host(peer), ..endpoint.clone() }).collect();
            if need.demand == Demand::All && !query.needs_all {
                need.demand = Demand::Any;
            }
        }
    }
}

fn matching<'m, 'a>(query: &TagQuery, machines: &'m [Machine<'a>]) -> Vec<&'m Machine<'a>> {
    let mut taken: HashMap<&str, usize> = HashMap::new();
    let matches = |machine: &&Machine<'_>| {
        let group = machine.resource.filter(|it| it.address.kind().ends_with("_autoscaling_group"));
        let own_name = group.and_then(|group| Some((TagQuery::GROUP_NAME, group.get("name")?)));
        query.filters.iter().all(|filter| {
            let fits = |pattern: &String, text: &str| Glob(pattern.clone()).matches(text);
            machine.tags.iter().copied().chain(own_name).any(|(key, value)| {
                filter.keys.iter().any(|it| fits(it, key)) && filter.values.iter().any(|it| fits(it, &value.spelled()))
            })
        })
    };
    let is_among_first = |machine: &&'m Machine<'a>| {
        let count = taken.entry(block_of(machine)).or_default();
        *count += 1;
        *count <= PEERS_OF_A_BLOCK
    };
    machines.iter().filter(|machine| machine.max_count > 0).filter(matches).filter(is_among_first).collect()
}

/// The machine's address without its own `count` index or `for_each` key.
fn block_of<'m>(machine: &'m Machine<'_>) -> &'m str {
    machine.id().strip_suffix(']').and_then(|id| id.rsplit_once('[')).map_or(machine.id(), |(block, _)| block)
}
