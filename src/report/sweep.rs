//! What many combinations of a matrix share, said once with the options that they have in common.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Advice, Case, Report};
use crate::glob::Glob;
use crate::wording::{count, list};

/// A matrix's names.
#[derive(Debug)]
pub struct Sweep {
    pub name: String,
    pub axes: Vec<Axis>,
}

#[derive(Debug)]
pub struct Axis {
    pub name: String,
    pub options: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Combination {
    pub sweep: Arc<Sweep>,
    /// The index of an option, for each axis.
    pub choices: Vec<usize>,
}

impl Combination {
    /// Each axis with its option.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sweep.axes.iter().zip(&self.choices).map(|(axis, &it)| (axis.name.as_str(), axis.options[it].as_str()))
    }

    pub fn name(&self) -> String {
        std::iter::once(self.sweep.name.as_str()).chain(self.settings().map(|(_, option)| option)).join("-")
    }
}

impl fmt::Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.settings().map(|(axis, option)| format!("{axis}={option}")).format(", "))
    }
}

/// The options that some combinations of one matrix have between them.
pub struct Common<'a> {
    sweep: &'a Sweep,
    /// For each axis. `None` where they have every option, so that the axis does not matter.
    options: Vec<Option<BTreeSet<usize>>>,
    members: Vec<&'a Combination>,
    /// All of the matrix that were run.
    run: Vec<&'a Combination>,
}

impl<'a> Common<'a> {
    /// `None` unless `members` are all of one matrix.
    pub fn of(members: &[&'a Case], all: &'a [Case]) -> Option<Self> {
        let members: Vec<_> = members.iter().map(|case| case.combination.as_ref()).collect::<Option<_>>()?;
        let sweep = &members.first()?.sweep;
        let is_sibling = |other: &&Combination| Arc::ptr_eq(&other.sweep, sweep);
        let options = sweep.axes.iter().enumerate().map(|(index, axis)| {
            let used: BTreeSet<usize> = members.iter().filter_map(|it| it.choices.get(index).copied()).collect();
            (used.len() < axis.options.len()).then_some(used)
        });
        let (options, run) = (options.collect(), all.iter().filter_map(|it| it.combination.as_ref()));
        let run = run.filter(is_sibling).collect();
        members.iter().all(is_sibling).then_some(Self { sweep, options, members, run })
    }

    /// How many of the combinations that were run have these options.
    fn matching(&self) -> usize {
        let fits =
            |(used, choice): (&Option<BTreeSet<usize>>, &usize)| used.as_ref().is_none_or(|it| it.contains(choice));
        self.run.iter().filter(|it| self.options.iter().zip(&it.choices).all(fits)).count()
    }

    fn axes(&self) -> impl Iterator<Item = (&str, Option<Vec<&str>>)> {
        self.sweep.axes.iter().zip(&self.options).map(|(axis, used)| {
            (axis.name.as_str(), used.as_ref().map(|used| used.iter().map(|&it| axis.options[it].as_str()).collect()))
        })
    }

    /// "whenever family=ipv4 and dns=none (6 combinations of families)".
    pub fn describe(&self) -> String {
        let settings = self.axes().filter_map(|(axis, used)| Some(format!("{axis}={}", used?.join("|")))).collect_vec();
        let (condition, name) = (list(&settings, usize::MAX), &self.sweep.name);
        let size = count(self.members.len(), "combination");
        let names = || list(&self.members.iter().map(|it| it.name()).collect_vec(), 3);
        match (self.matching() == self.members.len(), settings.is_empty()) {
            (true, true) => format!("in all {size} of {name}"),
            (true, false) => format!("whenever {condition} ({size} of {name})"),
            (false, true) => format!("in {size} of {name}, with no option in common: {}", names()),
            (false, false) => format!("in {size} of the {} with {condition}: {}", self.matching(), names()),
        }
    }

    /// Globs that match the members' names and no others, or else those names.
    fn globs(&self) -> Vec<String> {
        let parts = self.axes().map(|(_, used)| used.unwrap_or(vec!["*"])).multi_cartesian_product();
        let glob = |parts: Vec<&str>| {
            let parts = parts.into_iter().dedup_by(|a, b| *a == "*" && *b == "*");
            Glob(std::iter::once(self.sweep.name.as_str()).chain(parts).join("-"))
        };
        let globs = parts.take(self.members.len() + 1).map(glob).collect_vec();
        let names = self.members.iter().map(|it| it.name()).collect_vec();
        let matched = self.run.iter().map(|it| it.name()).filter(|name| globs.iter().any(|glob| glob.matches(name)));
        let is_exact = globs.len() < names.len() && matched.eq(names.iter().cloned());
        if is_exact { globs.into_iter().map(|glob| glob.0).collect() } else { names }
    }
}

/// Notes on each finding which combinations have it. With `fold`, only the first of them shows it.
pub fn share_findings(report: &mut Report, fold: bool) {
    // Addresses and subnets differ from one combination to the next, while the fault is the same.
    let mut alike: IndexMap<_, Vec<(usize, usize)>> = IndexMap::new();
    for (position, case) in report.cases.iter().enumerate() {
        let Some(combination) = &case.combination else { continue };
        let mut seen: HashMap<_, usize> = HashMap::new();
        for (index, it) in case.findings().iter().enumerate() {
            let has_facts = matches!(case.advice.get(&index), Some(Advice::Facts(_)));
            let key = (&combination.sweep.name, it.severity, it.cause, &it.sources, has_facts);
            let nth = *seen.entry(key).and_modify(|count| *count += 1).or_default();
            alike.entry((key, nth)).or_default().push((position, index));
        }
    }
    let mut shared = Vec::new();
    for places in alike.into_values() {
        let members = places.iter().map(|&(position, _)| &report.cases[position]).collect_vec();
        let Some(common) = Common::of(&members, &report.cases).filter(|it| it.run.len() > 1) else { continue };
        let findings = members.iter().zip(&places).map(|(case, &(_, index))| &case.findings()[index]).collect_vec();
        let verb = if members[0].is_failed_by(findings[0]) { "fails" } else { "appears" };
        let destinations = findings.iter().flat_map(|it| &it.destinations).unique().cloned().collect();
        let accept = Advice::Accept { cases: common.globs(), destinations };
        shared.push((format!("{verb} {}", common.describe()), accept, places));
    }
    for (note, accept, places) in shared {
        for (nth, (position, index)) in places.into_iter().enumerate() {
            let case = &mut report.cases[position];
            if fold && nth > 0 {
                case.advice.insert(index, Advice::Repeated);
            } else if let Some(checked) = &mut case.checked {
                checked.findings[index].notes.push(note.clone());
                if nth == 0 {
                    case.advice.entry(index).or_insert_with(|| accept.clone());
                }
            }
        }
    }
}

/// The cases, less each combination that could not be run when an earlier one of its matrix could not either.
pub fn without_repeated_errors(cases: &[Case]) -> impl Iterator<Item = &Case> {
    let mut broken = BTreeSet::new();
    let is_first = move |case: &&Case| match &case.combination {
        Some(combination) if !case.errors.is_empty() => broken.insert(combination.sweep.name.clone()),
        _ => true,
    };
    cases.iter().filter(is_first)
}
