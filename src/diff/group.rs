//! The same change in many places, gathered so that it is read once.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::change::{Change, Edit, Expanded, Side};
use super::effects::EffectKind;
use super::names::{GROUP, LEVELS, NamePlaceholders};
use super::path::{KeyPath, PathStep};
use super::wildcard::Spelling;
use super::{Diff, wildcard};
use crate::wording::list;

/// A change, and the position of its case among those that were grouped.
pub type Occurrence<'a> = (usize, &'a Change);

/// One change, wherever it was made.
pub struct ChangeGroup<'a> {
    /// With placeholders and wildcards for whatever varies between the places.
    pub file: String,
    pub path: KeyPath,
    pub edit: Edit,
    /// What the wildcards in `file` stand for.
    pub file_legend: Vec<String>,
    /// The same for `path` and `edit`.
    pub legend: Vec<String>,
    /// One, unless what was removed differs between the places.
    pub expanded: Vec<Expanded>,
    pub places: Vec<Occurrence<'a>>,
}

/// The changes that were made in exactly the same cases.
pub struct Section<'a> {
    pub cases: Vec<usize>,
    pub groups: Vec<ChangeGroup<'a>>,
}

/// Takes each case's name and diff. The commonest changes come first, so the rare ones are the last thing read.
pub fn group<'a>(cases: impl Iterator<Item = (&'a str, &'a Diff)>) -> Vec<Section<'a>> {
    let cases = cases.collect_vec();
    let labels = cases.iter().map(|(case, diff)| CaseNames { case, levels: diff.names.with_fixture(case).levels() });
    let labels = labels.collect_vec();
    let mut alike: IndexMap<Signature, Vec<Occurrence<'a>>> = IndexMap::new();
    for (case, (_, diff)) in cases.iter().enumerate() {
        for change in &diff.changes {
            alike.entry(Signature::of(change, str::to_owned)).or_default().push((case, change));
        }
    }
    // Names become placeholders bit by bit, because one case's name may be an ordinary value in the others.
    for level in 0..LEVELS {
        let mut merged: IndexMap<Signature, Vec<Occurrence<'a>>> = IndexMap::new();
        for (so_far, places) in alike {
            merged.entry(shared_signature(&places, &labels, level).unwrap_or(so_far)).or_default().extend(places);
        }
        alike = merged;
    }

    let mut sections: IndexMap<Vec<usize>, Vec<ChangeGroup<'a>>> = IndexMap::new();
    for mut places in alike.into_values() {
        places.sort_by_key(|place| place.0);
        let cases = places.iter().map(|place| place.0).dedup().collect();
        sections.entry(cases).or_default().extend(ChangeGroup::of(places, &labels));
    }
    let sections = sections.into_iter().map(|(cases, groups)| Section { cases, groups: by_file(groups) });
    sections.sorted_by_key(|section| (Reverse(section.cases.len()), section.has_effects())).collect()
}

/// A case's name, and the names in its output.
struct CaseNames<'a> {
    case: &'a str,
    levels: [NamePlaceholders; LEVELS],
}

/// The signature that all the places have once the names of `level` are placeholders.
fn shared_signature(places: &[Occurrence<'_>], labels: &[CaseNames<'_>], level: usize) -> Option<Signature> {
    let general =
        |&(case, change): &Occurrence<'_>| Signature::of(change, |it| labels[case].levels[level].generalise(it));
    let signature = places.iter().map(general).all_equal_value().ok()?;
    // Where only a name or a hash changed, placeholders would hide the change.
    let is_hidden = matches!(&signature.edit, Edit::Changed { old, new } if old == new);
    (!is_hidden).then_some(signature)
}

fn by_file(mut groups: Vec<ChangeGroup<'_>>) -> Vec<ChangeGroup<'_>> {
    let files = |group: &ChangeGroup<'_>| (group.file.clone(), group.file_legend.clone());
    let order: HashMap<_, usize> = groups.iter().map(files).unique().zip(0..).collect();
    groups.sort_by_cached_key(|group| order.get(&files(group)).copied());
    groups
}

impl Section<'_> {
    fn has_effects(&self) -> bool {
        self.groups.iter().flat_map(ChangeGroup::changes).any(|change| !change.effects.is_empty())
    }
}

/// What must be equal for two changes to be the same change.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    /// Only where the file is the thing that changed.
    file: Option<String>,
    path: Vec<PathStep>,
    edit: Edit,
    expanded: Expanded,
    effects: Vec<EffectKind>,
}

impl Signature {
    fn of(change: &Change, rewrite: impl Fn(&str) -> String) -> Self {
        let step = |step: &PathStep| match step {
            _ if step.object().is_some() && change.path.0.len() == 1 => step.map_text(&rewrite),
            _ if step.variable().is_some() => step.with_variable(""),
            _ => step.map_text(&rewrite),
        };
        let edit = match &change.edit {
            Edit::Text(hunk) => Edit::Text(hunk.iter().filter(|line| line.side != Side::Both).cloned().collect()),
            Edit::Formatting(_) => Edit::Formatting(Vec::new()),
            // A removed object is one change, whatever it held.
            Edit::Removed(_) if change.path.is_whole_object() => Edit::Removed(String::new()),
            other => other.clone(),
        };
        // Any other edit holds its own value.
        let lines = if edit == Edit::FileAdded { change.expanded.lines.clone() } else { Vec::new() };
        Self {
            expanded: Expanded { lines, statement: change.expanded.statement.clone(), ..change.expanded }
                .map_text(&rewrite),
            file: edit.is_about_file().then(|| rewrite(change.file.as_str())),
            path: significant(change).iter().map(step).collect(),
            edit: edit.map_text(&rewrite),
            effects: change.effects.iter().map(|effect| effect.kind).sorted().dedup().collect(),
        }
    }
}

/// A script changes in the same way whether or not it is wrapped in MIME.
fn significant(change: &Change) -> &[PathStep] {
    &change.path.0[wrapping(change).len()..]
}

fn wrapping(change: &Change) -> &[PathStep] {
    &change.path.0
        [..change.path.0.iter().take_while(|step| matches!(step, PathStep::Part(_) | PathStep::Around)).count()]
}

impl<'a> ChangeGroup<'a> {
    pub fn changes(&self) -> impl Iterator<Item = &'a Change> {
        self.places.iter().map(|&(_, change)| change)
    }

    pub fn alone(change: &'a Change) -> Self {
        let (file, path, edit) = (change.file.to_string(), change.path.clone(), change.edit.clone());
        let (file_legend, legend, expanded) = (Vec::new(), Vec::new(), vec![change.expanded.clone()]);
        Self { file, path, edit, file_legend, legend, expanded, places: vec![(0, change)] }
    }

    fn of(places: Vec<Occurrence<'a>>, labels: &[CaseNames<'_>]) -> Option<Self> {
        let &(first_case, first) = places.first()?;
        let level = (0..LEVELS).find(|&it| shared_signature(&places, labels, it).is_some()).unwrap_or(LEVELS - 1);
        let generalise = |text: &str| labels[first_case].levels[level].generalise(text);
        let across_cases = places.iter().any(|&(case, _)| case != first_case);
        let spellings = |text_of: &dyn Fn(&Change) -> Option<String>| -> Vec<Spelling<'_>> {
            let texts =
                places.iter().filter_map(|&(case, change)| Some((text_of(change)?, &labels[case]))).collect_vec();
            if !across_cases || texts.iter().map(|(text, _)| text).all_equal() {
                return texts.into_iter().map(|(text, labels)| (text, labels.case)).collect();
            }
            let spell = |level: usize| {
                texts.iter().map(|(text, labels)| (labels.levels[level].generalise(text), labels.case)).collect_vec()
            };
            // The last level is left out, since a reader must see which instance group is meant.
            let distinct = |spellings: &Vec<Spelling<'_>>| spellings.iter().map(|(text, _)| text).unique().count();
            (0..LEVELS - 1).map(spell).min_by_key(distinct).unwrap_or_default()
        };
        let mut legend = Vec::new();
        let mut abbreviate = |spellings: &[Spelling<'_>]| {
            let abbreviation = wildcard::for_names(spellings);
            legend.extend(abbreviation.legend);
            abbreviation.text
        };
        let mut path = wrapping(first).to_vec();
        let parts =
            spellings(&|change| wrapping(change).iter().rfind(|it| **it != PathStep::Around).map(PathStep::plain));
        if !parts.iter().map(|(part, _)| part).all_equal() {
            path = vec![PathStep::Part(abbreviate(&parts))];
        }
        for (depth, step) in significant(first).iter().enumerate() {
            path.push(if places.iter().all(|(_, change)| significant(change).get(depth) == Some(step)) {
                step.clone()
            } else if matches!(step, PathStep::Index(_)) {
                step.with_variable("*")
            } else if step.variable().is_some() {
                step.with_variable(&abbreviate(&spellings(&|change| significant(change).get(depth)?.variable())))
            } else {
                step.map_text(generalise)
            });
        }
        let path = KeyPath(path);
        let is_literal = places.iter().map(|(_, change)| Signature::of(change, str::to_owned).edit).all_equal();
        let edit = if is_literal { first.edit.clone() } else { first.edit.map_text(generalise) };
        let expanded = expansions(&places, labels, level);
        if format!("{path} {edit:?} {:?}", expanded.first()).contains(GROUP) {
            let text = |change: &Change| format!("{} {:?} {:?}", change.path, change.edit, change.expanded);
            let groups = places.iter().flat_map(|&(case, change)| labels[case].levels[level].groups_in(&text(change)));
            legend.push(format!("{GROUP} is {}", list(&groups.unique().collect_vec(), usize::MAX)));
        }
        let files = wildcard::for_files(&spellings(&|change| Some(change.file.to_string())));
        Some(Self { file: files.text, file_legend: files.legend, path, edit, legend, expanded, places })
    }
}

fn expansions(places: &[Occurrence<'_>], labels: &[CaseNames<'_>], level: usize) -> Vec<Expanded> {
    if let Ok(same) = places.iter().map(|(_, change)| &change.expanded).all_equal_value() {
        return vec![same.clone()];
    }
    let is_removal = places.iter().all(|(_, change)| matches!(change.edit, Edit::Removed(_) | Edit::FileRemoved));
    let general =
        places.iter().map(|&(case, change)| change.expanded.map_text(|it| labels[case].levels[level].generalise(it)));
    general.unique().take(if is_removal { usize::MAX } else { 1 }).collect()
}
