//! What changes do to reachability: the flows that they cut or open.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::change::{Change, Edit};
use super::path::Step;
use crate::check::{Flow, FlowVerdict, Requirement};
use crate::source::Span;

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectKind {
    /// Blocked now, and either not blocked or not needed before.
    Cuts,
    /// Reachable before, and unknown now.
    Obscures,
    /// Blocked before, and not now.
    Opens,
    /// Blocked before, and no longer needed.
    Drops,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Effect {
    #[serde(rename = "effect")]
    pub kind: EffectKind,
    pub source: String,
    pub destination: String,
}

/// Gives each flow whose verdict changed to the changes that caused it, and returns those that no change explains.
pub fn attribute(changes: &mut [Change], old: &[Flow], new: &[Flow]) -> Vec<Effect> {
    let (old, new) = (worst_by_route(old), worst_by_route(new));
    let index = Index::of(changes);
    let sources: HashSet<&str> = new.keys().map(|route| route.0).collect();
    let dropped = old.keys().filter(|route| !new.contains_key(*route) && sources.contains(route.0));
    let mut effects: IndexMap<Option<usize>, Vec<Effect>> = IndexMap::new();
    for route in new.keys().chain(dropped) {
        let (before, after) = (old.get(route).copied(), new.get(route).copied());
        let Some((kind, flow, other)) = effect_on(before, after) else { continue };
        let effect = Effect { kind, source: flow.source.name.to_string(), destination: flow.destination.to_string() };
        let causes = index.causes(changes, flow, other);
        for cause in if causes.is_empty() { vec![None] } else { causes.into_iter().map(Some).collect() } {
            effects.entry(cause).or_default().push(effect.clone());
        }
    }
    let mut unexplained = Vec::new();
    for (cause, effects) in effects {
        let effects = effects.into_iter().unique().sorted_by_key(|effect| effect.kind).collect();
        *cause.map_or(&mut unexplained, |cause| &mut changes[cause].effects) = effects;
    }
    unexplained
}

/// Who, from which subnet, to where.
type Route<'a> = (&'a str, Option<&'a str>, &'a str);

fn worst_by_route(flows: &[Flow]) -> IndexMap<Route<'_>, &Flow> {
    let mut routes = IndexMap::new();
    for flow in flows {
        let kept =
            routes.entry((&*flow.source.id, flow.source.subnet.as_deref(), flow.destination.as_str())).or_insert(flow);
        if flow.verdict() > kept.verdict() {
            *kept = flow;
        }
    }
    routes
}

/// How a route's verdict changed, with the worse of its two flows and then the better.
fn effect_on<'a>(old: Option<&'a Flow>, new: Option<&'a Flow>) -> Option<(EffectKind, &'a Flow, Option<&'a Flow>)> {
    use FlowVerdict::{Blocked, Reachable, Unknown};
    match (old.map(Flow::verdict), new.map(Flow::verdict)) {
        (Some(Blocked), Some(Blocked)) => None,
        // A new assertion that a flow is blocked cuts nothing.
        (None, _) if new?.requirement == Requirement::Forbidden => None,
        (_, Some(Blocked)) => Some((EffectKind::Cuts, new?, old)),
        (Some(Reachable), Some(Unknown)) => Some((EffectKind::Obscures, new?, old)),
        (Some(Blocked), Some(_)) => Some((EffectKind::Opens, old?, new)),
        (Some(Blocked), None) => Some((EffectKind::Drops, old?, None)),
        _ => None,
    }
}

/// Changes by the resource and by the file that they are in. Tags carry no traffic, and are left out.
struct Index {
    by_resource: HashMap<String, Vec<usize>>,
    by_file: HashMap<String, Vec<usize>>,
}

impl Index {
    fn of(changes: &[Change]) -> Self {
        let is_tag =
            |step: &Step| matches!(step, Step::Key(key) if matches!(key.as_str(), "tag" | "tags" | "tags_all"));
        let relevant = || changes.iter().zip(0..).filter(|(change, _)| !change.path.0.iter().any(is_tag));
        Self {
            by_resource: relevant()
                .filter_map(|(change, index)| Some((block_of(&change.path.resource()?).to_owned(), index)))
                .into_group_map(),
            by_file: relevant().map(|(change, index)| (change.file.to_string(), index)).into_group_map(),
        }
    }

    /// The likeliest causes, trying in turn: the change that wrote a new address, and changes to
    /// the blocker, to the first hop that was lost, to the blamed line, to any lost hop, to the rest of the way, and to a
    /// data file that is blamed as a whole.
    fn causes(&self, changes: &[Change], worse: &Flow, better: Option<&Flow>) -> Vec<usize> {
        let obstacles = worse.trace.obstacles();
        let (passed, still_passed) = (better.map(resources).unwrap_or_default(), resources(worse));
        let lost = || passed.iter().copied().filter(|resource| !still_passed.contains(resource));
        let blamed = || obstacles.iter().flat_map(|obstacle| &obstacle.place);
        let ends = worse.source.subnet.as_deref().into_iter().chain([&*worse.source.id]);
        let kinds: [&dyn Fn() -> Vec<usize>; 7] = [
            &|| if better.is_none() { self.wrote_address(changes, worse) } else { Vec::new() },
            &|| self.to(obstacles.iter().filter_map(|obstacle| obstacle.resource.as_deref())),
            &|| self.to(lost().take(1)),
            &|| blamed().flat_map(|place| self.at(changes, place)).collect(),
            &|| self.to(lost()),
            &|| self.to(still_passed.iter().copied().chain(ends.clone())),
            &|| {
                blamed()
                    .flat_map(|place| self.beside(place))
                    .filter(|&it| changes[it].path.resource().is_none())
                    .collect()
            },
        ];
        let found = kinds.iter().map(|kind| kind()).find(|causes| !causes.is_empty());
        // If there is only one change, it is the cause.
        found.unwrap_or_else(|| if changes.len() == 1 { vec![0] } else { Vec::new() })
    }

    fn to<'r>(&self, resources: impl Iterator<Item = &'r str>) -> Vec<usize> {
        resources.filter_map(|resource| self.by_resource.get(block_of(resource))).flatten().copied().unique().collect()
    }

    fn beside(&self, place: &Span) -> impl Iterator<Item = usize> {
        self.by_file.get(place.source().path()).into_iter().flatten().copied()
    }

    /// The place may be on either side of the diff.
    fn at(&self, changes: &[Change], place: &Span) -> Vec<usize> {
        self.beside(place).filter(|&it| [changes[it].old_line, changes[it].new_line].contains(&place.line())).collect()
    }

    fn wrote_address(&self, changes: &[Change], flow: &Flow) -> Vec<usize> {
        let Some(written) = &flow.written else { return Vec::new() };
        let host = &flow.destination.host().map_or_else(|| flow.destination.to_string(), ToString::to_string);
        let mentions_host = |&index: &usize| match &changes[index].edit {
            Edit::Added(value) | Edit::Removed(value) => value.contains(host),
            Edit::Changed { old, new } => old.contains(host) || new.contains(host),
            other => other.hunk().iter().any(|line| line.text.contains(host)),
        };
        let on_its_line = self.at(changes, written).into_iter().filter(mentions_host).collect_vec();
        if on_its_line.is_empty() { self.beside(written).filter(mentions_host).collect() } else { on_its_line }
    }
}

fn resources(flow: &Flow) -> Vec<&str> {
    flow.trace.hops.iter().filter_map(|hop| hop.resource.as_deref()).collect()
}

/// `aws_route.nat` for `module.vpc.aws_route.nat[0]`.
fn block_of(address: &str) -> &str {
    let mut rest = address;
    while let Some((_, inner)) = rest.strip_prefix("module.").and_then(|call| call.split_once('.')) {
        rest = inner;
    }
    rest.split('[').next().unwrap_or(rest)
}
