//! What a script asks EC2 in order to find the machines to join.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Followed, stored};
use crate::check::{Endpoint, Host, Lookup, PeerQuery, TagFilter};
use crate::userdata::{Hole, Step, Text};

/// The endpoint, at no port yet, that `text` is if it is an address from `aws ec2 describe-instances`.
pub fn behind(boot: &Followed, text: &str) -> Option<Endpoint> {
    if !text.chars().all(Hole::is_mark) {
        return None;
    }
    let steps = steps_behind(boot, text);
    let asks_for = |field: &str| steps.iter().flat_map(|step| step.arguments()).any(|word| word.contains(field));
    let is_public = !asks_for("PrivateIp") && !asks_for("PrivateDns");
    if is_public && !asks_for("PublicIp") && !asks_for("PublicDns") {
        return None;
    }
    let calls = steps.iter().copied().filter(|step| step.program() == "aws").collect_vec();
    let ids = calls.iter().flat_map(|step| instance_ids(step)).collect_vec();
    if let Some(instance) = ids.iter().flat_map(|id| boot.placeholders(id)).find_map(|id| id.symbol.root().ok()) {
        let attribute = if is_public { "public_ip" } else { "private_ip" }.to_owned();
        return Some(Endpoint::tcp(Host::Attribute { resource: instance.address.to_string(), attribute }, 0));
    }
    let filters = calls.iter().flat_map(|step| tag_filters(boot, step)).unique().collect_vec();
    let lookup = if !filters.is_empty() {
        Lookup::Tags(filters)
    } else if !ids.is_empty() {
        let key = calls.iter().find_map(|step| stored::fetched_by(step, |text| boot.spell(text)))?;
        Lookup::StoredId(key.to_string())
    } else {
        return None;
    };
    Some(PeerQuery { lookup, is_public, needs_all: false }.endpoint(0))
}

/// What only the running machine knows may be anything.
pub fn glob(boot: &Followed, text: &str) -> String {
    boot.spell(&text.trim_matches(['"', '\'', ' ', '\n', '\t']).replace(Hole::is_mark, "*"))
}

/// The steps whose output went into `text`, through pipes or through the instance IDs that a later call is given.
fn steps_behind<'b>(boot: &'b Followed, text: &str) -> Vec<&'b Step> {
    let steps = &boot.transcript.steps;
    let mut found = BTreeSet::new();
    let mut open = Vec::from_iter(boot.transcript.sources(text));
    while let Some(index) = open.pop() {
        if found.insert(index) {
            open.extend(steps.get(index).into_iter().flat_map(instance_ids).flat_map(|id| boot.transcript.sources(id)));
        }
    }
    found.into_iter().filter_map(|index| steps.get(index)).collect()
}

fn instance_ids(step: &Step) -> impl Iterator<Item = &Text> {
    step.arguments().iter().skip_while(|word| !word.starts_with("--instance-id")).take(2)
}

/// A filter that every instance passes is left out.
fn tag_filters(boot: &Followed, step: &Step) -> Vec<TagFilter> {
    let any = || vec!["*".to_owned()];
    let mut filters = Vec::new();
    for (name, values) in step.arguments().iter().flat_map(|word| filters_in(word)) {
        let values = values.split(',').map(|value| glob(boot, value)).collect();
        filters.push(match name.strip_prefix("tag:") {
            Some(key) => TagFilter { keys: vec![glob(boot, key)], values },
            None if name == "tag-key" => TagFilter { keys: values, values: any() },
            None if name == "tag-value" => TagFilter { keys: any(), values },
            None => continue,
        });
    }
    if let Some(name) = step.arguments().iter().skip_while(|word| !word.starts_with("--auto-scaling-group-name")).nth(1)
    {
        filters.push(TagFilter { keys: vec![TagFilter::GROUP_NAME.to_owned()], values: vec![glob(boot, name)] });
    }
    filters.retain(|it| it.values != ["*"] || !matches!(it.keys[0].as_str(), "*" | "Name" | TagFilter::GROUP_NAME));
    filters
}

/// The name and the values of each filter, in the CLI's shorthand `Name=N,Values=A,B` or in JSON.
fn filters_in(word: &str) -> impl Iterator<Item = (&str, &str)> {
    const PUNCTUATION: [char; 8] = ['"', '=', ':', ',', '[', ' ', '\t', '\n'];
    word.match_indices("Values").filter_map(|(at, key)| {
        let before = word[..at].trim_end_matches(PUNCTUATION);
        let start = ["Name=", "Name\""].iter().filter_map(|key| before.rfind(key)).max()? + "Name".len();
        let values = word[at + key.len()..].trim_start_matches(PUNCTUATION).split([']', '}']).next()?;
        Some((before[start..].trim_start_matches(PUNCTUATION), values))
    })
}
