//! The same change in many places, gathered so that it is read once.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::change::{Change, Edit, Side};
use super::effects::EffectKind;
use super::names::Names;
use super::path::{KeyPath, Step};
use super::{Diff, wildcard};

/// A change, and the position of its case among those that were grouped.
pub type Occurrence<'a> = (usize, &'a Change);

/// One change, wherever it was made.
pub struct Group<'a> {
    /// With placeholders and wildcards for whatever varies between the places.
    pub file: String,
    pub path: KeyPath,
    pub edit: Edit,
    pub places: Vec<Occurrence<'a>>,
}

/// The changes that were made in exactly the same cases.
pub struct Section<'a> {
    pub cases: Vec<usize>,
    pub groups: Vec<Group<'a>>,
}

/// Takes each case's name and diff. The commonest changes come first, so the rare ones are the last thing read.
pub fn group<'a>(cases: impl Iterator<Item = (&'a str, &'a Diff)>) -> Vec<Section<'a>> {
    let cases = cases.collect_vec();
    let names = cases.iter().map(|(name, diff)| diff.names.with_fixture(name)).collect_vec();
    let mut alike: IndexMap<Signature, Vec<Occurrence<'a>>> = IndexMap::new();
    for (case, (_, diff)) in cases.iter().enumerate() {
        for change in &diff.changes {
            alike.entry(Signature::of(change, str::to_owned)).or_default().push((case, change));
        }
    }
    // Names become placeholders in a second pass, because one case's name may be an ordinary value in the others.
    let mut merged: IndexMap<Signature, Vec<Occurrence<'a>>> = IndexMap::new();
    for (literal, places) in alike {
        let one_per_case = places.iter().dedup_by(|a, b| a.0 == b.0);
        let mut general = one_per_case.map(|&(case, change)| Signature::of(change, |it| names[case].generalise(it)));
        merged.entry(general.all_equal_value().unwrap_or(literal)).or_default().extend(places);
    }

    let mut sections: IndexMap<Vec<usize>, Vec<Group<'a>>> = IndexMap::new();
    for mut places in merged.into_values() {
        places.sort_by_key(|place| place.0);
        let cases = places.iter().map(|place| place.0).dedup().collect();
        sections.entry(cases).or_default().extend(Group::of(places, &names));
    }
    let sections = sections.into_iter().map(|(cases, groups)| Section { cases, groups: by_file(groups) });
    sections.sorted_by_key(|section| (Reverse(section.cases.len()), section.has_effects())).collect()
}

fn by_file(mut groups: Vec<Group<'_>>) -> Vec<Group<'_>> {
    let order: HashMap<String, usize> = groups.iter().map(|group| group.file.clone()).unique().zip(0..).collect();
    groups.sort_by_key(|group| order.get(&group.file).copied());
    groups
}

impl Section<'_> {
    fn has_effects(&self) -> bool {
        self.groups.iter().flat_map(Group::changes).any(|change| !change.effects.is_empty())
    }
}

/// What must be equal for two changes to be the same change.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    /// Only where the file is the thing that changed.
    file: Option<String>,
    path: Vec<Step>,
    edit: Edit,
    effects: Vec<EffectKind>,
}

impl Signature {
    fn of(change: &Change, rewrite: impl Fn(&str) -> String) -> Self {
        let step = |step: &Step| match step {
            _ if step.object().is_some() && change.path.0.len() == 1 => step.map_text(&rewrite),
            _ if step.variable().is_some() => step.with_variable(""),
            _ => step.map_text(&rewrite),
        };
        let edit = match &change.edit {
            Edit::Text(hunk) => Edit::Text(hunk.iter().filter(|line| line.side != Side::Both).cloned().collect()),
            Edit::Formatting(_) => Edit::Formatting(Vec::new()),
            // Once an object is gone, what it held no longer matters.
            Edit::Removed(_) if change.path.is_whole_object() => Edit::Removed(String::new()),
            other => other.clone(),
        };
        Self {
            file: edit.is_about_file().then(|| rewrite(change.file.as_str())),
            path: significant(change).iter().map(step).collect(),
            edit: edit.map_text(&rewrite),
            effects: change.effects.iter().map(|effect| effect.kind).sorted().dedup().collect(),
        }
    }
}

/// A script changes in the same way whether or not it is wrapped in MIME.
fn significant(change: &Change) -> &[Step] {
    let is_wrapping = |step: &Step| matches!(step, Step::Part(_) | Step::Around);
    &change.path.0[change.path.0.iter().take_while(|step| is_wrapping(step)).count()..]
}

impl<'a> Group<'a> {
    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.places.iter().map(|&(_, change)| change)
    }

    fn of(places: Vec<Occurrence<'a>>, names: &[Names]) -> Option<Self> {
        let &(first_case, first) = places.first()?;
        let generalise = |text: &str| names[first_case].generalise(text);
        let across_cases = places.iter().any(|&(case, _)| case != first_case);
        let spellings = |text_of: &dyn Fn(&Change) -> Option<String>| {
            let texts = places.iter().filter_map(|&(case, change)| Some((case, text_of(change)?))).collect_vec();
            let varies = across_cases && !texts.iter().map(|(_, text)| text).all_equal();
            texts
                .into_iter()
                .map(|(case, text)| if varies { names[case].generalise(&text) } else { text })
                .collect_vec()
        };
        let step = |(depth, step): (usize, &Step)| {
            if places.iter().all(|(_, change)| significant(change).get(depth) == Some(step)) {
                step.clone()
            } else if matches!(step, Step::Index(_)) {
                step.with_variable("*")
            } else if step.variable().is_some() {
                step.with_variable(&wildcard::for_names(&spellings(&|change| {
                    significant(change).get(depth)?.variable()
                })))
            } else {
                step.map_text(generalise)
            }
        };
        let wrapping = first.path.0.iter().take(first.path.0.len() - significant(first).len()).cloned();
        let is_literal = places.iter().map(|(_, change)| Signature::of(change, str::to_owned).edit).all_equal();
        Some(Self {
            file: wildcard::for_files(&spellings(&|change| Some(change.file.to_string()))),
            path: KeyPath(wrapping.chain(significant(first).iter().enumerate().map(step)).collect()),
            edit: if is_literal { first.edit.clone() } else { first.edit.map_text(generalise) },
            places,
        })
    }
}
