//! Grouped changes as rows, which the text, Markdown and HTML formats only have to colour.

use itertools::Itertools;

use super::{Case, Mode, Presence, Report, escape};
use crate::diff::{self, Change, Derived, DerivedKind, Edit, Effect, EffectKind, Group, Line, Section, Side};
use crate::wording::{count, list};

/// An old and a new value longer than this together get a line each.
const SIDE_BY_SIDE: usize = 100;
/// After a change longer than this, its effect on flows gets a line of its own.
const BESIDE: usize = 80;

/// How much is shown.
#[derive(Clone, Copy)]
pub struct Detail {
    /// Characters of one value or line.
    pub width: usize,
    pub hunk_lines: usize,
    /// Changes under one heading. Those that cut or open a flow always show.
    pub changes: usize,
    /// Names of cases, and flows beside a change.
    pub names: usize,
    pub flows: usize,
}

impl Detail {
    pub const BRIEF: Self = Self { width: 200, hunk_lines: 40, changes: 60, names: 5, flows: 1 };
    pub const FULL: Self =
        Self { width: 2000, hunk_lines: usize::MAX, changes: usize::MAX, names: usize::MAX, flows: usize::MAX };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RowKind {
    File,
    Added,
    Removed,
    Changed,
    Quiet,
}

/// All its texts are safe for a terminal.
pub struct Row {
    pub kind: RowKind,
    pub indent: usize,
    pub text: String,
    /// A dimmed note after the text.
    pub aside: String,
    /// What it does to flows.
    pub effect: String,
}

/// The changes that a set of cases has in common.
pub struct Block {
    pub heading: String,
    /// Kept apart from the heading, because it is the user's text.
    pub names: String,
    pub rows: Vec<Row>,
}

impl Block {
    pub fn title(&self) -> String {
        format!("{} {}", self.heading, self.names)
    }
}

impl Row {
    fn new(kind: RowKind, indent: usize, text: &str) -> Self {
        Self { kind, indent, text: escape::line(text).into_owned(), aside: String::new(), effect: String::new() }
    }

    /// The text and what follows it, without the indent.
    pub fn plain(&self) -> String {
        [&self.text, &self.aside, &self.effect].into_iter().filter(|text| !text.is_empty()).join("   ")
    }
}

pub fn of_report(report: &Report, detail: Detail) -> Vec<Block> {
    let cases = report.cases.iter().filter(|case| case.presence == Presence::Both || report.mode == Mode::New);
    blocks(report.mode, &cases.collect_vec(), detail)
}

pub fn of_case(case: &Case, detail: Detail) -> Vec<Row> {
    let cases = Some(case).filter(|case| case.presence == Presence::Both);
    blocks(Mode::Test, cases.as_slice(), detail).into_iter().flat_map(|block| block.rows).collect()
}

/// One change by itself, for an annotation.
pub fn describe(change: &Change) -> String {
    let (file, path, edit) = (change.file.to_string(), change.path.clone(), change.edit.clone());
    let mut rows = group_rows(&Group { file, path, edit, places: vec![(0, change)] }, Detail::BRIEF);
    rows.iter_mut().for_each(|row| row.indent = row.indent.saturating_sub(2));
    plain(&rows).trim_end().to_owned()
}

pub fn plain(rows: &[Row]) -> String {
    rows.iter().map(|row| format!("{}{}\n", "  ".repeat(row.indent), row.plain())).collect()
}

fn blocks(mode: Mode, cases: &[&Case], detail: Detail) -> Vec<Block> {
    let sections = diff::group(cases.iter().map(|case| (case.name.as_str(), &case.diff)));
    let block = |section: &Section<'_>| {
        let (heading, names) = heading(mode, cases, &section.cases, detail);
        Block { heading, names: escape::line(&names).into_owned(), rows: section_rows(section, detail) }
    };
    let unexplained = cases.iter().filter(|case| !case.diff.other_effects.is_empty()).map(|case| {
        let rows =
            vec![Row { effect: effects(case.diff.other_effects.iter(), detail), ..Row::new(RowKind::Quiet, 1, "") }];
        Block {
            heading: match case.prior_verdict {
                Some(_) => "the effect of the plan for".to_owned(),
                None => "the joint effect of the changes in".to_owned(),
            },
            names: escape::line(&case.name).into_owned(),
            rows,
        }
    });
    sections.iter().map(block).chain(unexplained).collect()
}

/// The heading's fixed words, and the names of the cases.
fn heading(mode: Mode, cases: &[&Case], changed: &[usize], detail: Detail) -> (String, String) {
    let (inside, outside): (Vec<_>, Vec<_>) = (0..cases.len()).partition(|case| changed.binary_search(case).is_ok());
    let names = |indices: &[usize]| list(&indices.iter().map(|&it| &cases[it].name).collect_vec(), detail.names);
    let changed_in = format!("changed in {}:", count(inside.len(), mode.noun()));
    let is_most = inside.len() > outside.len().max(Detail::BRIEF.names);
    match mode {
        Mode::New => ("different from its source in".to_owned(), names(&inside)),
        Mode::Diff if cases.len() == 1 => ("changed in".to_owned(), names(&inside)),
        _ if is_most && outside.is_empty() => (changed_in, "all".to_owned()),
        _ if is_most => (changed_in + " all but", names(&outside)),
        _ => (changed_in, names(&inside)),
    }
}

fn section_rows(section: &Section<'_>, detail: Detail) -> Vec<Row> {
    let affects_flows = |group: &Group<'_>| group.changes().any(|change| !change.effects.is_empty());
    let shown = section.groups.iter().enumerate().filter(|(index, it)| *index < detail.changes || affects_flows(it));
    let shown = shown.map(|(_, group)| group).collect_vec();
    let mut rows = Vec::new();
    for groups in shown.chunk_by(|a, b| a.file == b.file) {
        if let Some(group) = groups.iter().find(|group| !group.edit.is_about_file()) {
            let hashes = derived(groups.iter().copied(), DerivedKind::Hash);
            let aside = escape::line(&hash_note(&hashes)).into_owned();
            rows.push(Row { aside, ..Row::new(RowKind::File, 1, &group.file) });
        }
        rows.extend(groups.iter().flat_map(|group| group_rows(group, detail)));
    }
    if shown.len() < section.groups.len() {
        let more = count(section.groups.len() - shown.len(), "more change");
        rows.push(Row::new(RowKind::Quiet, 1, &format!("and {more}; --verbose shows them all")));
    }
    rows
}

fn derived<'a>(groups: impl Iterator<Item = &'a Group<'a>>, kind: DerivedKind) -> Vec<&'a Derived> {
    let all = groups.flat_map(Group::changes).flat_map(|change| &change.derived);
    all.filter(|it| it.kind == kind).collect()
}

fn hash_note(hashes: &[&Derived]) -> String {
    let names = hashes.iter().map(|hash| hash.path.last_key().unwrap_or("hash")).unique().collect_vec();
    match names.len() {
        0 => String::new(),
        1 => format!("(and the {} that follows from it)", list(&names, 1)),
        _ => format!("(and the {} that follow from it)", list(&names, 3)),
    }
}

fn group_rows(group: &Group<'_>, detail: Detail) -> Vec<Row> {
    let mut rows = edit_rows(group, detail);
    let cases = group.places.iter().map(|(case, _)| case).dedup().count();
    let references = derived(std::iter::once(group), DerivedKind::Reference).len();
    let asides = [
        (group.places.len() > cases).then(|| format!("({} places)", group.places.len())),
        (references > 0).then(|| format!("(and {} to it)", count(references, "reference"))),
        group.edit.is_about_file().then(|| hash_note(&derived(std::iter::once(group), DerivedKind::Hash))),
    ];
    if let Some(first) = rows.first_mut() {
        first.aside = escape::line(asides.into_iter().flatten().join(" ").trim_end()).into_owned();
        let effect = effects(group.changes().flat_map(|change| &change.effects), detail);
        if first.text.len() <= BESIDE {
            first.effect = effect;
        } else if !effect.is_empty() {
            rows.insert(1, Row { effect, ..Row::new(RowKind::Quiet, 4, "") });
        }
    }
    rows
}

fn edit_rows(group: &Group<'_>, detail: Detail) -> Vec<Row> {
    let (file, path) = (&group.file, escape::window(&group.path.to_string(), 0, detail.width));
    let lead = if path.is_empty() { String::new() } else { format!("{path}: ") };
    let cut = |value: &str| escape::window(value, 0, detail.width);
    let row = |kind, text: String| vec![Row::new(kind, if group.edit.is_about_file() { 1 } else { 2 }, &text)];
    let line = group.changes().map(|change| change.new_line).all_equal_value();
    let at_line = line.map_or("lines".to_owned(), |line| format!("line {line}"));
    match &group.edit {
        Edit::Added(value) if group.path.is_whole_object() => {
            [row(RowKind::Added, format!("+ {path}")), vec![Row::new(RowKind::Quiet, 4, &cut(value))]]
                .into_iter()
                .flatten()
                .collect()
        }
        Edit::Removed(_) if group.path.is_whole_object() => row(RowKind::Removed, format!("- {path}")),
        Edit::Added(value) => row(RowKind::Added, format!("+ {lead}{}", cut(value))),
        Edit::Removed(value) => row(RowKind::Removed, format!("- {lead}{}", cut(value))),
        Edit::Changed { old, new } if old.len() + new.len() <= SIDE_BY_SIDE => {
            row(RowKind::Changed, format!("~ {lead}{old} -> {new}"))
        }
        Edit::Changed { old, new } => {
            let hunk = [(Side::Old, old), (Side::New, new)].map(|(side, text)| Line { side, text: text.clone() });
            with_hunk(row(RowKind::Changed, format!("~ {path}")), &hunk, detail)
        }
        Edit::Reordered { value, from, to } => {
            row(RowKind::Changed, format!("~ {lead}moved from position {from} to {to}: {}", cut(value)))
        }
        Edit::Renamed { from } => row(RowKind::Changed, format!("~ {lead}renamed from {from}")),
        Edit::Moved { from } => row(RowKind::Changed, format!("~ {lead}moved here from {from}")),
        Edit::Text(hunk) => with_hunk(row(RowKind::Changed, format!("~ {lead}{at_line}")), hunk, detail),
        Edit::Formatting(hunk) if hunk.is_empty() => {
            row(RowKind::Changed, "~ formatting only: the encoding".to_owned())
        }
        Edit::Formatting(hunk) if group.places.len() == 1 => {
            let detail = Detail { hunk_lines: detail.hunk_lines.min(12), ..detail };
            with_hunk(row(RowKind::Changed, format!("~ formatting only, first at {at_line}")), hunk, detail)
        }
        Edit::Formatting(_) => row(RowKind::Changed, "~ formatting only".to_owned()),
        Edit::Binary => row(RowKind::Changed, format!("~ {file}: the bytes differ (binary, or not UTF-8)")),
        Edit::FileAdded => row(RowKind::Added, format!("+ {file}: new file")),
        Edit::FileRemoved => row(RowKind::Removed, format!("- {file}: file removed")),
        Edit::FileRenamed { from } => row(RowKind::Changed, format!("~ {file}: renamed from {from}")),
    }
}

fn with_hunk(mut rows: Vec<Row>, hunk: &[Line], detail: Detail) -> Vec<Row> {
    let on = |side| hunk.iter().filter(move |line| line.side == side).map(|line| line.text.as_str());
    let focuses = on(Side::Old).zip(on(Side::New)).map(|(old, new)| escape::first_difference(old, new)).collect_vec();
    let (mut old_focus, mut new_focus) = (focuses.iter(), focuses.iter());
    for Line { side, text } in hunk.iter().take(detail.hunk_lines) {
        let (kind, focus) = match side {
            Side::Old => (RowKind::Removed, old_focus.next()),
            Side::New => (RowKind::Added, new_focus.next()),
            Side::Both => (RowKind::Quiet, None),
        };
        let content = escape::window(text.trim_end_matches([' ', '\t']), focus.copied().unwrap_or(0), detail.width);
        // Blanks at the end of a changed line may be all that changed.
        let blanks = text.chars().rev().take_while(|c| *side != Side::Both && matches!(c, ' ' | '\t')).take(20).count();
        rows.push(Row::new(kind, 3, format!("{} {content}{}", side.sign(), "·".repeat(blanks)).trim_end()));
    }
    if hunk.len() > detail.hunk_lines {
        rows.push(Row::new(RowKind::Quiet, 4, &format!("and {}", count(hunk.len() - detail.hunk_lines, "more line"))));
    }
    rows
}

/// "cuts nodes -> dl.k8s.io:443, and 5 more flows".
fn effects<'a>(effects: impl Iterator<Item = &'a Effect>, detail: Detail) -> String {
    let effects = effects.unique().sorted_by_key(|effect| effect.kind).collect_vec();
    let phrase = |alike: &[&Effect]| {
        let verb = match alike.first()?.kind {
            EffectKind::Cuts => "cuts",
            EffectKind::Obscures => "makes unknown",
            EffectKind::Opens => "opens",
            EffectKind::Drops => "drops the blocked",
        };
        let mut flows = alike.iter().take(detail.flows).map(|it| format!("{} -> {}", it.source, it.destination));
        let more = alike.len().saturating_sub(detail.flows);
        let more = if more > 0 { format!(", and {}", count(more, "more flow")) } else { String::new() };
        Some(format!("{verb} {}{more}", flows.join(", ")))
    };
    escape::line(&effects.chunk_by(|a, b| a.kind == b.kind).filter_map(phrase).join("; ")).into_owned()
}
