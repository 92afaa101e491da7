//! Walks the old and the new contents of one file side by side.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::align::{self, Fingerprint, Pairing};
use super::change::{Change, Edit, Expanded, Line, Side};
use super::digests::Digests;
use super::layout::{self, Syntax};
use super::node::{DiffNode, DiffScalar, DiffValue, ScalarKind, step_to};
use super::path::{KeyPath, PathStep, secrecy_at};
use super::plan::PlanSummary;
use super::read::{self, Opener};
use super::rules::ActiveRules;
use super::{sets, statement, text};
use crate::secrets::{self, Secrecy};
use crate::source::Span;
use crate::tree::TreePath;

/// What a walk found.
#[derive(Default)]
pub struct Differences {
    pub changes: Vec<Change>,
    /// Changed hashes, each with the file that it is a digest of.
    pub hashes: Vec<(TreePath, Change)>,
    /// Ignored values that differ: the old text, and the new text that an update replaces with it.
    pub kept: Vec<(Span, Span)>,
    /// Whether the rules forgave a difference that `kept` does not undo.
    pub forgiven: bool,
    pub plan: Option<PlanSummary>,
}

pub struct NodeComparison<'a> {
    file: &'a TreePath,
    rules: &'a ActiveRules<'a>,
    digests: &'a Digests<'a>,
    opener: Opener,
    path: Vec<PathStep>,
    syntax: Syntax,
    /// The rest of the IAM statement that the walk is in.
    statement: Option<String>,
    found: Differences,
}

impl<'a> NodeComparison<'a> {
    pub fn run(
        file: &'a TreePath,
        old: &DiffNode,
        new: &DiffNode,
        rules: &'a ActiveRules<'a>,
        digests: &'a Digests<'a>,
    ) -> Differences {
        // A file comes as text, unless it is Terraform that has been read already.
        let syntax = if new.as_scalar().is_some() { Syntax::Yaml } else { Syntax::Hcl };
        let (opener, found) = (Opener::new(), Differences::default());
        let mut walk = Self { file, rules, digests, opener, path: Vec::new(), syntax, statement: None, found };
        walk.compare(old, new);
        walk.found
    }

    fn change(&self, (old_line, new_line): (usize, usize), edit: Edit) -> Change {
        Change { old_line, new_line, path: KeyPath(self.path.clone()), ..Change::to_file(self.file, edit) }
    }

    fn record(&mut self, lines: (usize, usize), edit: Edit) {
        self.record_with(lines, edit, Vec::new());
    }

    fn record_with(&mut self, lines: (usize, usize), edit: Edit, laid_out: Vec<Line>) {
        let expanded = Expanded { lines: laid_out, statement: self.statement.clone(), danger: None };
        self.found.changes.push(Change { expanded, ..self.change(lines, edit) });
    }

    fn secrecy(&self) -> Secrecy {
        if self.path.is_empty() { Secrecy::of_name(self.file.file_name()) } else { secrecy_at(&self.path) }
    }

    /// A value on one line. `redact` has not yet seen what was encoded.
    fn show(&mut self, node: &DiffNode) -> String {
        if self.path.is_empty() && node.as_scalar().is_some_and(|file| file.is_secret(self.secrecy())) {
            return secrets::HIDDEN.to_owned();
        }
        self.rules.redact(&node.show(&mut self.path)).into_owned()
    }

    /// Whether the one line of `shown` is too much to read as it is.
    fn needs_layout(&self, node: &DiffNode, shown: &str) -> bool {
        let is_block = match &node.value {
            DiffValue::Scalar(_) => true,
            DiffValue::Map(_) | DiffValue::Repeated(_) => self.syntax == Syntax::Hcl,
            DiffValue::List(_) | DiffValue::Lines(_) => false,
        };
        let is_object = self.path.last().is_some_and(|step| step.object().is_some());
        layout::is_compound(node) && (is_block || is_object || shown.len() > layout::ONE_LINE)
    }

    fn lay_out(&mut self, side: Side, node: &DiffNode) -> Vec<Line> {
        let text = layout::lines(node, &mut self.path, self.syntax).join("\n");
        side.lines(self.rules.redact(&text).split('\n').map(str::to_owned))
    }

    /// Runs `inside` one step down the path, unless the rules ignore that path.
    fn enter(&mut self, step: PathStep, pair: Option<(&DiffNode, &DiffNode)>, inside: impl FnOnce(&mut Self)) {
        self.path.push(step);
        if self.rules.ignores(self.file, &self.path) {
            let written = |node: &DiffNode| node.as_scalar()?.written().cloned();
            match pair.and_then(|(old, new)| written(old).zip(written(new))) {
                Some(spellings) => self.found.kept.push(spellings),
                None => self.found.forgiven = true,
            }
        } else {
            inside(self);
        }
        self.path.pop();
    }

    fn compare_at(&mut self, step: impl FnOnce() -> PathStep, old: &DiffNode, new: &DiffNode) {
        if old.hash != new.hash {
            self.enter(step(), Some((old, new)), |walk| walk.compare(old, new));
        }
    }

    /// A value that only one side has. `other_line` is that of what would hold it on the other.
    fn one_sided(&mut self, step: PathStep, side: Side, node: &DiffNode, other_line: usize) {
        self.enter(step, None, |walk| {
            let value = walk.show(node);
            let laid_out = if walk.needs_layout(node, &value) { walk.lay_out(side, node) } else { Vec::new() };
            match side {
                Side::Old => walk.record_with((node.line, other_line), Edit::Removed(value), laid_out),
                _ => walk.record_with((other_line, node.line), Edit::Added(value), laid_out),
            }
        });
    }

    fn compare(&mut self, old: &DiffNode, new: &DiffNode) {
        let lines = (old.line, new.line);
        match (&old.value, &new.value) {
            _ if old.hash == new.hash => {}
            (DiffValue::Map(before), DiffValue::Map(after)) => self.maps(before, after, lines),
            (DiffValue::Repeated(before), DiffValue::Repeated(after)) if before.len() == 1 && after.len() == 1 => {
                for (old, new) in before.iter().zip(after) {
                    self.compare(old, new);
                }
            }
            (
                DiffValue::List(before) | DiffValue::Repeated(before),
                DiffValue::List(after) | DiffValue::Repeated(after),
            ) => {
                self.lists(before, after, lines);
            }
            (DiffValue::Repeated(before), DiffValue::Map(_)) => self.lists(before, std::slice::from_ref(new), lines),
            (DiffValue::Map(_), DiffValue::Repeated(after)) => self.lists(std::slice::from_ref(old), after, lines),
            // One action means the same as a list of that action.
            (DiffValue::List(before), DiffValue::Scalar(after)) if self.is_list_of_one(after) => {
                self.lists(before, std::slice::from_ref(new), lines);
            }
            (DiffValue::Scalar(before), DiffValue::List(after)) if self.is_list_of_one(before) => {
                self.lists(std::slice::from_ref(old), after, lines);
            }
            (DiffValue::Scalar(before), DiffValue::Scalar(after)) if before.kind == after.kind => {
                self.scalars((old, before), (new, after));
            }
            (DiffValue::Lines(before), DiffValue::Lines(after)) => {
                let joined = |lines: &[(usize, String)]| lines.iter().map(|(_, text)| text).join("\n");
                let line = |lines: &[(usize, String)], index| lines.get(index).or(lines.last()).map_or(1, |it| it.0);
                let is_secret = self.secrecy() == Secrecy::Always;
                self.texts(&joined(before), &joined(after), is_secret, |old, new| {
                    (line(before, old), line(after, new))
                });
            }
            _ => self.replaced(old, new),
        }
    }

    fn is_list_of_one(&self, scalar: &DiffScalar) -> bool {
        scalar.kind == ScalarKind::Text && statement::is_actions(&self.path) && self.syntax != Syntax::Hcl
    }

    fn replaced(&mut self, old: &DiffNode, new: &DiffNode) {
        let (before, after) = (self.show(old), self.show(new));
        let mut laid_out = Vec::new();
        if self.needs_layout(old, &before) || self.needs_layout(new, &after) {
            laid_out = [self.lay_out(Side::Old, old), self.lay_out(Side::New, new)].concat();
        }
        self.record_with((old.line, new.line), Edit::Changed { old: before, new: after }, laid_out);
    }

    /// Runs `inside` for the key `step` of a map, noting first whether that is an IAM statement.
    fn in_map(&mut self, entries: &IndexMap<PathStep, DiffNode>, step: &PathStep, inside: impl FnOnce(&mut Self)) {
        let Some(statement) = statement::describe(entries, &self.path, step) else { return inside(self) };
        let outer = self.statement.replace(statement);
        inside(self);
        self.statement = outer;
    }

    fn maps(&mut self, old: &IndexMap<PathStep, DiffNode>, new: &IndexMap<PathStep, DiffNode>, lines: (usize, usize)) {
        let gone = old.iter().filter(|(step, _)| !new.contains_key(*step)).collect_vec();
        let arrived = new.iter().filter(|(step, _)| !old.contains_key(*step)).collect_vec();
        let renames = self.renames(&gone, &arrived);
        let renamed: HashMap<&PathStep, &PathStep> = renames.iter().map(|(new, (old, _))| (*old, *new)).collect();
        for (step, node) in gone.into_iter().filter(|(step, _)| !renamed.contains_key(step)) {
            self.in_map(new, step, |walk| walk.one_sided(step.clone(), Side::Old, node, lines.1));
        }
        for (step, node) in new {
            match (old.get(step), renames.get(step)) {
                (Some(before), _) if before.hash == node.hash => {}
                (Some(before), _) => self.in_map(new, step, |walk| walk.compare_at(|| step.clone(), before, node)),
                (None, Some((from, before))) => self.enter(step.clone(), None, |walk| {
                    walk.record((before.line, node.line), Edit::Renamed { from: from.plain() });
                    walk.compare(before, node);
                }),
                (None, None) => self.in_map(new, step, |walk| walk.one_sided(step.clone(), Side::New, node, lines.0)),
            }
        }
    }

    /// For each object that is an old one of its kind under a new name, that old one.
    fn renames<'n>(
        &self,
        gone: &[ComparedEntry<'n>],
        arrived: &[ComparedEntry<'n>],
    ) -> HashMap<&'n PathStep, ComparedEntry<'n>> {
        let by_kind = |entries: &[ComparedEntry<'n>]| {
            let heeded = entries.iter().filter(|(step, _)| !self.rules.ignores(self.file, std::slice::from_ref(step)));
            heeded.filter_map(|&(step, node)| Some((step.object()?.0, (step, node)))).into_group_map()
        };
        let features = |entries: &[ComparedEntry<'n>]| {
            let own_name =
                |step: &'n PathStep| step.object().and_then(|(_, name)| name.rsplit('/').next()).unwrap_or("");
            entries.iter().map(|(step, node)| Fingerprint::attributes(node, own_name(step))).collect_vec()
        };
        let (gone, mut renames) = (by_kind(gone), HashMap::new());
        for (kind, arrived) in by_kind(arrived) {
            let Some(gone) = gone.get(kind) else { continue };
            let pairs = align::renames(&features(gone), &features(&arrived));
            renames.extend(pairs.into_iter().map(|(from, to)| (arrived[to].0, gone[from])));
        }
        renames
    }

    fn lists(&mut self, old: &[DiffNode], new: &[DiffNode], lines: (usize, usize)) {
        let is_set = || sets::is_set(&self.path, self.syntax == Syntax::Hcl) || align::have_addresses(old, new);
        let is_unordered = self.rules.forgives_formatting() && is_set();
        for pairing in if is_unordered { align::members(old, new) } else { align::items(old, new) } {
            match pairing {
                Pairing::Both(from, to) if statement::is_actions(&self.path) && old[from].hash != new[to].hash => {
                    self.one_sided(step_to(old, from), Side::Old, &old[from], lines.1);
                    self.one_sided(step_to(new, to), Side::New, &new[to], lines.0);
                }
                Pairing::Both(from, to) => self.compare_at(|| step_to(new, to), &old[from], &new[to]),
                Pairing::Old(from) => self.one_sided(step_to(old, from), Side::Old, &old[from], lines.1),
                Pairing::New(to) => self.one_sided(step_to(new, to), Side::New, &new[to], lines.0),
                Pairing::Reordered(from, to) => self.enter(step_to(new, to), None, |walk| {
                    let value = walk.show(&new[to]);
                    walk.record((old[from].line, new[to].line), Edit::Reordered { value, from, to });
                    walk.compare(&old[from], &new[to]);
                }),
            }
        }
    }

    fn scalars(&mut self, (old, before): (&DiffNode, &DiffScalar), (new, after): (&DiffNode, &DiffScalar)) {
        let name = read::file_name(self.file, &self.path);
        let is_file = name.is_some();
        let is_secret = before.is_secret(self.secrecy()) || after.is_secret(self.secrecy());
        if before.kind != ScalarKind::Code
            && !is_secret
            && let Some((old, new, syntax)) = self.opener.open_both(before, after, name)
        {
            self.opener.depth += 1;
            let outer = std::mem::replace(&mut self.syntax, syntax);
            self.compare(&old, &new);
            self.syntax = outer;
            self.opener.depth -= 1;
            return;
        }
        let is_long = |text: &str| text::without_last_newline(text).contains('\n');
        let (old_text, new_text) = (text::without_last_newline(&before.text), text::without_last_newline(&after.text));
        if (is_file || is_long(&before.text) || is_long(&after.text)) && old_text != new_text {
            let lines = |old: usize, new: usize| (before.origin.line(old + 1), after.origin.line(new + 1));
            self.texts(old_text, new_text, is_secret, lines);
        } else if self.normalise(&before.text, &after.text, |_, _| (old.line, new.line)).is_some() {
            self.replaced(old, new);
        }
    }

    /// `lines` turns positions in the two texts into lines of the two files.
    fn texts(&mut self, old: &str, new: &str, is_secret: bool, lines: impl Fn(usize, usize) -> (usize, usize)) {
        let Some((old, new)) = self.normalise(old, new, &lines) else { return };
        for hunk in text::hunks(&old, &new, is_secret) {
            self.record(lines(hunk.old_index, hunk.new_index), Edit::Text(hunk.lines));
        }
    }

    /// Takes masks and derived hashes out of two texts, and returns them if they still differ.
    fn normalise(
        &mut self,
        old: &str,
        new: &str,
        lines: impl Fn(usize, usize) -> (usize, usize),
    ) -> Option<(String, String)> {
        let (mut old, new) = (self.rules.redact(old).into_owned(), self.rules.redact(new).into_owned());
        self.found.forgiven |= old == new;
        if let Some(followed) = self.digests.follow(&old, &new) {
            let (before, after) = (old.split('\n').collect_vec(), followed.text.split('\n').collect_vec());
            for (source, index) in followed.sources {
                let shown =
                    |lines: &[&str]| secrets::hide(lines.get(index).map_or("", |line| line.trim())).into_owned();
                let edit = Edit::Changed { old: shown(&before), new: shown(&after) };
                self.found.hashes.push((source, self.change(lines(index, index), edit)));
            }
            old = followed.text;
        }
        (old != new).then_some((old, new))
    }
}

type ComparedEntry<'n> = (&'n PathStep, &'n DiffNode);
