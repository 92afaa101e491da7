//! Changes as rows, which the text, Markdown and HTML formats only have to colour.

use itertools::Itertools;

use super::{Detail, escape, hunk};
use crate::diff::{
    Change, ChangeGroup, Derived, DerivedKind, Edit, EffectKind, FlowEffect, Line, MoveOutcome, Section, Side,
};
use crate::wording::{count, list};

/// An old and a new value longer than this together get a line each.
const SIDE_BY_SIDE: usize = 100;
/// After a change longer than this, its effect on flows gets a line of its own.
const BESIDE: usize = 80;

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

impl Row {
    pub fn new(kind: RowKind, indent: usize, text: &str) -> Self {
        Self { kind, indent, text: escape::line(text).into_owned(), aside: String::new(), effect: String::new() }
    }

    /// The text and what follows it, without the indent.
    pub fn plain(&self) -> String {
        [&self.text, &self.aside, &self.effect].into_iter().filter(|text| !text.is_empty()).join("   ")
    }
}

/// One change by itself, for an annotation.
pub fn describe(change: &Change) -> String {
    let mut rows = group_rows(&ChangeGroup::alone(change), Detail::BRIEF);
    for row in &mut rows {
        row.indent = row.indent.saturating_sub(2);
    }
    plain(&rows).trim_end().to_owned()
}

pub fn plain(rows: &[Row]) -> String {
    rows.iter().map(|row| format!("{}{}\n", "  ".repeat(row.indent), row.plain())).collect()
}

pub fn of_section(section: &Section<'_>, detail: Detail) -> Vec<Row> {
    let stands_out = |change: &Change| !change.effects.is_empty() || change.expanded.danger.is_some();
    let must_show = |group: &ChangeGroup<'_>| group.changes().any(stands_out);
    let shown = section.groups.iter().enumerate().filter(|(index, it)| *index < detail.changes || must_show(it));
    let shown = shown.map(|(_, group)| group).collect_vec();
    let mut rows = Vec::new();
    for groups in shown.chunk_by(|a, b| (&a.file, &a.file_legend) == (&b.file, &b.file_legend)) {
        if let Some(group) = groups.iter().find(|group| !group.edit.is_about_file()) {
            let hashes = derived(groups.iter().copied(), DerivedKind::Hash);
            let aside = asides([legend(&group.file_legend), hash_note(&hashes)]);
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

fn derived<'a>(groups: impl Iterator<Item = &'a ChangeGroup<'a>>, kind: DerivedKind) -> Vec<&'a Derived> {
    let all = groups.flat_map(ChangeGroup::changes).flat_map(|change| &change.derived);
    all.filter(|it| it.kind == kind).collect()
}

fn hash_note(hashes: &[&Derived]) -> Option<String> {
    let names = hashes.iter().map(|hash| hash.path.last_key().unwrap_or("hash")).unique().collect_vec();
    let follow = if names.len() == 1 { "follows" } else { "follow" };
    (!names.is_empty()).then(|| format!("and the {} that {follow} from it", list(&names, 3)))
}

fn legend(legend: &[String]) -> Option<String> {
    (!legend.is_empty()).then(|| legend.join("; "))
}

fn asides(asides: impl IntoIterator<Item = Option<String>>) -> String {
    escape::line(&asides.into_iter().flatten().map(|aside| format!("({aside})")).join(" ")).into_owned()
}

fn group_rows(group: &ChangeGroup<'_>, detail: Detail) -> Vec<Row> {
    let mut rows = edit_rows(group, detail);
    let cases = group.places.iter().map(|(case, _)| case).dedup().count();
    let references = derived(std::iter::once(group), DerivedKind::Reference).len();
    let statement = group.expanded.first().and_then(|it| it.statement.as_deref());
    let is_about_file = group.edit.is_about_file();
    let aside = asides([
        statement.map(|statement| escape::window(statement, 0, detail.changed_width)),
        (group.places.len() > cases).then(|| format!("{} places", group.places.len())),
        legend(&group.legend),
        if is_about_file { legend(&group.file_legend) } else { None },
        (references > 0).then(|| format!("and {} to it", count(references, "reference"))),
        if is_about_file { hash_note(&derived(std::iter::once(group), DerivedKind::Hash)) } else { None },
    ]);
    if let Some(first) = rows.first_mut() {
        first.aside = aside;
        let effect = effects(group.changes().flat_map(|change| &change.effects), detail);
        if first.text.len() <= BESIDE {
            first.effect = effect;
        } else if !effect.is_empty() {
            rows.insert(1, Row { effect, ..Row::new(RowKind::Quiet, 4, "") });
        }
    }
    if let Some(danger) = group.expanded.first().and_then(|it| it.danger) {
        rows.push(Row { effect: format!("danger: {danger}"), ..Row::new(RowKind::Quiet, 4, "") });
    }
    rows
}

fn edit_rows(group: &ChangeGroup<'_>, detail: Detail) -> Vec<Row> {
    use RowKind::{Added, Changed, Removed};
    let cut = |value: &str| escape::window(value, 0, detail.changed_width);
    let (file, path) = (&group.file, cut(&group.path.to_string()));
    let lead = if path.is_empty() { String::new() } else { format!("{path}: ") };
    let line = group.changes().map(|change| change.new_line).all_equal_value().ok();
    let at_line = line.map_or("lines".to_owned(), |line| format!("line {line}"));
    let mut below = hunk::forms(group.expanded.iter().map(|it| &it.lines[..]), detail);
    let is_laid_out = !below.is_empty();
    let (kind, text) = match &group.edit {
        Edit::Added(_) if is_laid_out => (Added, format!("+ {path}")),
        Edit::Removed(_) if is_laid_out => (Removed, format!("- {path}")),
        Edit::Changed { .. } if is_laid_out => (Changed, format!("~ {path}")),
        Edit::Added(value) => (Added, format!("+ {lead}{}", cut(value))),
        Edit::Removed(value) => (Removed, format!("- {lead}{}", cut(value))),
        Edit::Changed { old, new } if old.len() + new.len() <= SIDE_BY_SIDE => {
            (Changed, format!("~ {lead}{old} -> {new}"))
        }
        Edit::Changed { old, new } => {
            let lines = [(Side::Old, old), (Side::New, new)].map(|(side, text)| Line { side, text: text.clone() });
            below = hunk::rows(&lines, detail);
            (Changed, format!("~ {path}"))
        }
        Edit::Reordered { value, from, to } => {
            let value = escape::window(value, 0, detail.width);
            (Changed, format!("~ {lead}moved from position {from} to {to}: {value}"))
        }
        Edit::Renamed { from } => (Changed, format!("~ {lead}renamed from {from}")),
        Edit::Moved { from } => (Changed, format!("~ {lead}moved here from {from}")),
        Edit::Readdressed { from, fate: MoveOutcome::Kept } => {
            (Changed, format!("~ {lead}moved from {from}, and kept"))
        }
        Edit::Readdressed { from, fate: MoveOutcome::Recreated } => {
            (Removed, format!("-/+ {from} would be destroyed only because it is now {path}; to keep it, add:"))
        }
        Edit::Readdressed { from, fate: MoveOutcome::RecreatedWithChanges } => {
            (Removed, format!("-/+ {from} would be destroyed, and {path} is much like it; if it is the same, add:"))
        }
        Edit::Readdressed { from, fate: MoveOutcome::Shifted } => {
            let advice = "Terraform cannot make this move while either address stays in use: run `terraform state mv`, \
                or key the block by name with `for_each` and move each instance to its name";
            below.push(Row::new(RowKind::Quiet, 4, advice));
            (Removed, format!("-/+ {from} would be destroyed or rewritten only because its values shifted to {path}"))
        }
        Edit::Text(lines) => {
            below = hunk::rows(lines, detail);
            (Changed, format!("~ {lead}{at_line}"))
        }
        Edit::Formatting(lines) if lines.is_empty() => (Changed, "~ formatting only: the encoding".to_owned()),
        Edit::Formatting(_) => {
            let few = Detail { added_lines: detail.formatting_lines, removed_lines: detail.formatting_lines, ..detail };
            below = hunk::forms(group.changes().map(|change| change.edit.hunk()).unique(), few);
            let place = line.map(|line| format!(", first at line {line}")).unwrap_or_default();
            (Changed, format!("~ formatting only{place}"))
        }
        Edit::Binary => (Changed, format!("~ {file}: the bytes differ (binary, or not UTF-8)")),
        Edit::FileAdded => (Added, format!("+ {file}: new file")),
        Edit::FileRemoved => (Removed, format!("- {file}: file removed")),
        Edit::FileRenamed { from } => (Changed, format!("~ {file}: renamed from {from}")),
    };
    std::iter::once(Row::new(kind, if group.edit.is_about_file() { 1 } else { 2 }, &text)).chain(below).collect()
}

/// "cuts nodes -> dl.k8s.io:443, and 5 more flows".
pub fn effects<'a>(effects: impl Iterator<Item = &'a FlowEffect>, detail: Detail) -> String {
    let effects = effects.unique().sorted_by_key(|effect| effect.kind).collect_vec();
    let phrase = |alike: &[&FlowEffect]| {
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
