//! What changes do to reachability: the flows that they cut or open.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::change::{Change, Edit};
use super::path::PathStep;
use super::trial::{Trial, Trials};
use crate::check::{Cause, Flow, FlowVerdict, Requirement};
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
pub struct FlowEffect {
    #[serde(rename = "effect")]
    pub kind: EffectKind,
    pub source: String,
    pub destination: String,
}

/// Gives each flow whose verdict changed to the changes that caused it, and returns those that no change explains.
pub fn attribute(
    changes: &mut [Change],
    old: &[Flow],
    new: &[Flow],
    mut trials: Option<Trials<'_>>,
) -> Vec<FlowEffect> {
    let (old, new) = (worst_by_route(old), worst_by_route(new));
    let index = ChangeIndex::of(changes);
    let sources: HashSet<&str> = new.keys().map(|route| route.0).collect();
    let dropped = old.keys().filter(|route| !new.contains_key(*route) && sources.contains(route.0));
    let mut effects: IndexMap<Option<usize>, Vec<FlowEffect>> = IndexMap::new();
    for route in new.keys().chain(dropped) {
        let (before, after) = (old.get(route).copied(), new.get(route).copied());
        let Some((kind, flow, other)) = effect_on(before, after) else { continue };
        let effect =
            FlowEffect { kind, source: flow.source.name.to_string(), destination: flow.destination.to_string() };
        let suspects = index.suspects(changes, flow, other);
        let causes = match &mut trials {
            _ if changes.len() == 1 => vec![0],
            Some(trials) => Shift { route: *route, before: outcome(before), after: outcome(after) }
                .causes(changes, &suspects, trials),
            None => likeliest(changes, &suspects),
        };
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
type FlowPath<'a> = (&'a str, Option<&'a str>, &'a str);

/// A route's verdict, and what blocks it. `None` if it is not needed.
type PathVerdict = Option<(FlowVerdict, Option<Cause>)>;

fn outcome(flow: Option<&Flow>) -> PathVerdict {
    flow.map(|flow| (flow.verdict(), flow.trace.blocker.as_ref().map(|blocker| blocker.cause)))
}

/// A route whose verdict changed.
struct Shift<'a> {
    route: FlowPath<'a>,
    before: PathVerdict,
    after: PathVerdict,
}

impl Shift<'_> {
    /// The changes without which it would not have happened, or else those that are each enough for it.
    fn causes(&self, changes: &[Change], suspects: &[Vec<usize>], trials: &mut Trials<'_>) -> Vec<usize> {
        let mut result = |trial: Trial, index: usize| -> Option<PathVerdict> {
            let flows = trials.run(trial, changes, index)?.iter().filter(|flow| route_of(flow) == self.route);
            Some(outcome(flows.reduce(worse)))
        };
        let near = suspects.iter().flatten().copied().unique().collect_vec();
        let far = (0..changes.len()).filter(|index| !near.contains(index) && !is_label(&changes[*index])).collect_vec();
        for candidates in [&near, &far] {
            for (trial, sign_of_guilt) in [(Trial::Without, self.before), (Trial::Alone, self.after)] {
                let guilty =
                    candidates.iter().copied().filter(|&it| result(trial, it) == Some(sign_of_guilt)).collect_vec();
                if !guilty.is_empty() {
                    return guilty;
                }
            }
        }
        let mut is_cleared = |index: usize| {
            result(Trial::Without, index) == Some(self.after) && result(Trial::Alone, index) == Some(self.before)
        };
        let left = suspects.iter().map(|rank| rank.iter().copied().filter(|&it| !is_cleared(it)).collect_vec());
        likeliest(changes, &left.collect_vec())
    }
}

/// The first rank of suspects that has any. A change of size counts only if nothing else is suspected.
fn likeliest(changes: &[Change], suspects: &[Vec<usize>]) -> Vec<usize> {
    let is_size = |index: &usize| changes[*index].path.last_key().is_some_and(|key| SIZES.contains(&key));
    let has_other = !suspects.iter().flatten().all(is_size);
    let mut ranks =
        suspects.iter().map(|rank| rank.iter().copied().filter(|it| !(has_other && is_size(it))).collect_vec());
    ranks.find(|rank| !rank.is_empty()).unwrap_or_default()
}

const SIZES: [&str; 6] = ["min_size", "max_size", "desired_capacity", "desired_size", "instance_type", "volume_size"];

/// Tags and descriptions carry no traffic.
fn is_label(change: &Change) -> bool {
    let is_label = |step: &PathStep| matches!(step, PathStep::Key(key) if matches!(key.as_str(), "tag" | "tags" | "tags_all" | "description"));
    change.path.0.iter().any(is_label)
}

fn route_of(flow: &Flow) -> FlowPath<'_> {
    (&flow.source.id, flow.source.subnet.as_deref(), flow.destination.as_str())
}

fn worse<'a>(first: &'a Flow, second: &'a Flow) -> &'a Flow {
    if second.verdict() > first.verdict() { second } else { first }
}

fn worst_by_route(flows: &[Flow]) -> IndexMap<FlowPath<'_>, &Flow> {
    let mut routes = IndexMap::new();
    for flow in flows {
        let kept = routes.entry(route_of(flow)).or_insert(flow);
        *kept = worse(kept, flow);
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

/// Changes by the resource and by the file that they are in. Labels are left out.
struct ChangeIndex {
    by_resource: HashMap<String, Vec<usize>>,
    by_file: HashMap<String, Vec<usize>>,
}

impl ChangeIndex {
    fn of(changes: &[Change]) -> Self {
        let relevant = || changes.iter().zip(0..).filter(|(change, _)| !is_label(change));
        Self {
            by_resource: relevant()
                .filter_map(|(change, index)| Some((block_of(&change.path.resource()?).to_owned(), index)))
                .into_group_map(),
            by_file: relevant().map(|(change, index)| (change.file.to_string(), index)).into_group_map(),
        }
    }

    /// The changes that may be the cause, in ranks from the likeliest: the change that wrote a new address, and changes to
    /// the blocker, to the first hop that was lost, to the blamed line, to any lost hop, to the rest of the way, and to a
    /// data file that is blamed as a whole.
    fn suspects(&self, changes: &[Change], worse: &Flow, better: Option<&Flow>) -> Vec<Vec<usize>> {
        let obstacles = worse.trace.obstacles();
        let (passed, still_passed) = (better.map(resources).unwrap_or_default(), resources(worse));
        let lost = || passed.iter().copied().filter(|resource| !still_passed.contains(resource));
        let blamed = || obstacles.iter().flat_map(|obstacle| &obstacle.place);
        let ends = worse.source.subnet.as_deref().into_iter().chain([&*worse.source.id]);
        let in_data_file = |index: &usize| changes[*index].path.resource().is_none();
        vec![
            if better.is_none() { self.wrote_address(changes, worse) } else { Vec::new() },
            self.to(obstacles.iter().filter_map(|obstacle| obstacle.resource.as_deref())),
            self.to(lost().take(1)),
            blamed().flat_map(|place| self.at(changes, place)).collect(),
            self.to(lost()),
            self.to(still_passed.iter().copied().chain(ends)),
            blamed().flat_map(|place| self.beside(place)).filter(in_data_file).collect(),
        ]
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
