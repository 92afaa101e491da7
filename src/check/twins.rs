//! Instances of one block that nothing tells apart are traced once, so that a large `count` costs little.

use std::collections::{HashMap, HashSet};

use super::{FlowSource, Id, Machine, MachineResult};
use crate::terraform::{Configuration, Resource, Value};

/// So many twins are traced one by one, which gives each of a small group its own flows in a report.
const MAX_TRACED: usize = 10;

/// A machine that is not traced, and the one whose result it shares.
#[derive(Clone, Debug)]
pub struct Twin {
    source: FlowSource,
    of: Id,
}

/// Takes the twins out of `machines`.
pub fn take(machines: &mut Vec<Machine<'_>>, configuration: &Configuration) -> Vec<Twin> {
    if machines.len() <= MAX_TRACED {
        return Vec::new();
    }
    // A rule, a record or an attachment that names an instance sets it apart.
    let values = configuration.resources.iter().flat_map(|resource| {
        let provisioners = resource.provisioners.iter().flat_map(|it| it.connection.iter().chain([&it.body]));
        provisioners.chain([&resource.body])
    });
    let named: HashSet<String> = values.flat_map(Value::references).map(|it| it.address.to_string()).collect();
    let picked_by_name = configuration.resources.iter().any(picks_by_name);
    let (mut firsts, mut twins) = (HashMap::new(), Vec::new());
    machines.retain(|machine| {
        let is_plain = |it: &&Resource| it.provisioners.is_empty() && !named.contains(it.address.as_str());
        let Some(resource) = machine.resource.filter(is_plain) else { return true };
        let block = (resource.span.source().path(), resource.span.range());
        let (first, traced) = firsts.entry(block).or_insert_with(|| (machine.clone(), 0));
        let name_matters = picked_by_name || reads_own_tags(resource);
        if !are_alike(first, machine) || (name_matters && !have_one_name(first, machine)) {
            return true;
        }
        *traced += 1;
        if *traced > MAX_TRACED {
            twins.push(Twin { source: machine.source.clone(), of: first.id().clone() });
        }
        *traced <= MAX_TRACED
    });
    twins
}

/// Whether Systems Manager runs a document on the instances that have some `Name` tag.
fn picks_by_name(resource: &Resource) -> bool {
    let is_name = |target: &Value| target.get("key").is_some_and(|key| key.as_str().is_none_or(|it| it == "tag:Name"));
    resource.address.kind() == "aws_ssm_association" && resource.items_of("targets").iter().any(is_name)
}

fn reads_own_tags(instance: &Resource) -> bool {
    let options = instance.items_of("metadata_options").iter();
    options.filter_map(|it| it.get("instance_metadata_tags")).any(|setting| setting.as_str() != Some("disabled"))
}

fn have_one_name(a: &Machine<'_>, b: &Machine<'_>) -> bool {
    a.tag("Name").map(Value::spelled) == b.tag("Name").map(Value::spelled)
}

/// Only the `Name` tag may differ.
fn are_alike(a: &Machine<'_>, b: &Machine<'_>) -> bool {
    fn settings<'a>(machine: &'a Machine<'_>) -> Vec<(&'a str, &'a Value)> {
        let arguments = machine.resource.into_iter().flat_map(|resource| resource.body.entries());
        let all = arguments.map(|entry| (entry.name.as_str(), &entry.value)).chain(machine.tags.iter().copied());
        all.filter(|(name, _)| !matches!(*name, "tags" | "Name")).collect()
    }
    let (own, other) = (settings(a), settings(b));
    (a.region, a.address, own.len()) == (b.region, b.address, other.len())
        && own.iter().zip(&other).all(|(own, other)| own.0 == other.0 && own.1.is_identical_to(other.1))
}

/// Adds each twin to `results`, with the result of the machine that was traced for it.
pub fn restore(twins: Vec<Twin>, results: Vec<MachineResult>) -> Vec<MachineResult> {
    let mut by_first: HashMap<Id, Vec<FlowSource>> = HashMap::new();
    for twin in twins {
        by_first.entry(twin.of).or_default().push(twin.source);
    }
    let mut copies = Vec::new();
    for result in &results {
        let sources = by_first.remove(&result.source).into_iter().flatten();
        copies.extend(sources.map(|source| MachineResult { source: source.id, name: source.name, ..result.clone() }));
    }
    [results, copies].concat()
}
