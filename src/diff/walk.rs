//! Walks the old and the new contents of one file side by side.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::align::{self, Fingerprint, Pairing};
use super::change::{Change, Edit};
use super::digests::Digests;
use super::node::{Node, Scalar, ScalarKind, Value, step_to};
use super::path::{KeyPath, Step, is_secret_place};
use super::read::{self, Opener};
use super::rules::ActiveRules;
use super::text;
use crate::secrets;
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
}

pub struct Walk<'a> {
    file: &'a TreePath,
    rules: &'a ActiveRules<'a>,
    digests: &'a Digests<'a>,
    opener: Opener,
    path: Vec<Step>,
    found: Differences,
}

impl<'a> Walk<'a> {
    pub fn run(
        file: &'a TreePath,
        old: &Node,
        new: &Node,
        rules: &'a ActiveRules<'a>,
        digests: &'a Digests<'a>,
    ) -> Differences {
        let mut walk =
            Self { file, rules, digests, opener: Opener::new(), path: Vec::new(), found: Differences::default() };
        walk.compare(old, new);
        walk.found
    }

    fn change(&self, (old_line, new_line): (usize, usize), edit: Edit) -> Change {
        Change { old_line, new_line, path: KeyPath(self.path.clone()), ..Change::to_file(self.file, edit) }
    }

    fn record(&mut self, lines: (usize, usize), edit: Edit) {
        self.found.changes.push(self.change(lines, edit));
    }

    /// Runs `inside` one step down the path, unless the rules ignore that path.
    fn enter(&mut self, step: Step, pair: Option<(&Node, &Node)>, inside: impl FnOnce(&mut Self)) {
        self.path.push(step);
        if self.rules.ignores(self.file, &self.path) {
            let written = |node: &Node| node.as_scalar()?.written.clone();
            match pair.and_then(|(old, new)| written(old).zip(written(new))) {
                Some(spellings) => self.found.kept.push(spellings),
                None => self.found.forgiven = true,
            }
        } else {
            inside(self);
        }
        self.path.pop();
    }

    fn compare_at(&mut self, step: impl FnOnce() -> Step, old: &Node, new: &Node) {
        if old.hash != new.hash {
            self.enter(step(), Some((old, new)), |walk| walk.compare(old, new));
        }
    }

    fn added(&mut self, step: Step, old_line: usize, new: &Node) {
        self.enter(step, None, |walk| {
            let value = new.show(&mut walk.path);
            walk.record((old_line, new.line), Edit::Added(value));
        });
    }

    fn removed(&mut self, step: Step, old: &Node, new_line: usize) {
        self.enter(step, None, |walk| {
            let value = old.show(&mut walk.path);
            walk.record((old.line, new_line), Edit::Removed(value));
        });
    }

    fn compare(&mut self, old: &Node, new: &Node) {
        let lines = (old.line, new.line);
        match (&old.value, &new.value) {
            _ if old.hash == new.hash => {}
            (Value::Map(before), Value::Map(after)) => self.maps(before, after, lines),
            (Value::Repeated(before), Value::Repeated(after)) if before.len() == 1 && after.len() == 1 => {
                before.iter().zip(after).for_each(|(old, new)| self.compare(old, new));
            }
            (Value::List(before) | Value::Repeated(before), Value::List(after) | Value::Repeated(after)) => {
                self.lists(before, after, lines);
            }
            (Value::Repeated(before), Value::Map(_)) => self.lists(before, std::slice::from_ref(new), lines),
            (Value::Map(_), Value::Repeated(after)) => self.lists(std::slice::from_ref(old), after, lines),
            (Value::Scalar(before), Value::Scalar(after)) if before.kind == after.kind => {
                self.scalars((old, before), (new, after));
            }
            (Value::Lines(before), Value::Lines(after)) => {
                let joined = |lines: &[(usize, String)]| lines.iter().map(|(_, text)| text).join("\n");
                let line = |lines: &[(usize, String)], index| lines.get(index).or(lines.last()).map_or(1, |it| it.0);
                self.texts(&joined(before), &joined(after), |old, new| (line(before, old), line(after, new)));
            }
            _ => self.replaced(old, new),
        }
    }

    fn replaced(&mut self, old: &Node, new: &Node) {
        let edit = Edit::Changed { old: old.show(&mut self.path), new: new.show(&mut self.path) };
        self.record((old.line, new.line), edit);
    }

    fn maps(&mut self, old: &IndexMap<Step, Node>, new: &IndexMap<Step, Node>, lines: (usize, usize)) {
        let gone = old.iter().filter(|(step, _)| !new.contains_key(*step)).collect_vec();
        let arrived = new.iter().filter(|(step, _)| !old.contains_key(*step)).collect_vec();
        let renames = self.renames(&gone, &arrived);
        let renamed: HashMap<&Step, &Step> = renames.iter().map(|(new, (old, _))| (*old, *new)).collect();
        for (step, node) in gone.into_iter().filter(|(step, _)| !renamed.contains_key(step)) {
            self.removed(step.clone(), node, lines.1);
        }
        for (step, node) in new {
            match (old.get(step), renames.get(step)) {
                (Some(before), _) => self.compare_at(|| step.clone(), before, node),
                (None, Some((from, before))) => self.enter(step.clone(), None, |walk| {
                    walk.record((before.line, node.line), Edit::Renamed { from: from.plain() });
                    walk.compare(before, node);
                }),
                (None, None) => self.added(step.clone(), lines.0, node),
            }
        }
    }

    /// For each object that is an old one of its kind under a new name, that old one.
    fn renames<'n>(&self, gone: &[Entry<'n>], arrived: &[Entry<'n>]) -> HashMap<&'n Step, Entry<'n>> {
        let by_kind = |entries: &[Entry<'n>]| {
            let heeded = entries.iter().filter(|(step, _)| !self.rules.ignores(self.file, std::slice::from_ref(step)));
            heeded.filter_map(|&(step, node)| Some((step.object()?.0, (step, node)))).into_group_map()
        };
        let features = |entries: &[Entry<'n>]| {
            let own_name = |step: &'n Step| step.object().and_then(|(_, name)| name.rsplit('/').next()).unwrap_or("");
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

    fn lists(&mut self, old: &[Node], new: &[Node], lines: (usize, usize)) {
        for pairing in align::items(old, new) {
            match pairing {
                Pairing::Both(from, to) => self.compare_at(|| step_to(new, to), &old[from], &new[to]),
                Pairing::Old(from) => self.removed(step_to(old, from), &old[from], lines.1),
                Pairing::New(to) => self.added(step_to(new, to), lines.0, &new[to]),
                Pairing::Reordered(from, to) => self.enter(step_to(new, to), None, |walk| {
                    let value = new[to].show(&mut walk.path);
                    walk.record((old[from].line, new[to].line), Edit::Reordered { value, from, to });
                    walk.compare(&old[from], &new[to]);
                }),
            }
        }
    }

    fn scalars(&mut self, (old, before): (&Node, &Scalar), (new, after): (&Node, &Scalar)) {
        let name = read::file_name(self.file, &self.path);
        let is_file = name.is_some();
        let is_secret = is_secret_place(&self.path);
        if before.kind != ScalarKind::Code
            && !is_secret
            && let Some((old, new)) = self.opener.open_both(before, after, name)
        {
            self.opener.depth += 1;
            self.compare(&old, &new);
            self.opener.depth -= 1;
            return;
        }
        let is_long = |text: &str| text::without_last_newline(text).contains('\n');
        let (old_text, new_text) = (text::without_last_newline(&before.text), text::without_last_newline(&after.text));
        if (is_file || is_long(&before.text) || is_long(&after.text)) && old_text != new_text {
            self.texts(old_text, new_text, |old, new| (before.origin.line(old + 1), after.origin.line(new + 1)));
        } else if self.normalise(&before.text, &after.text, |_, _| (old.line, new.line)).is_some() {
            self.replaced(old, new);
        }
    }

    /// `lines` turns positions in the two texts into lines of the two files.
    fn texts(&mut self, old: &str, new: &str, lines: impl Fn(usize, usize) -> (usize, usize)) {
        let Some((old, new)) = self.normalise(old, new, &lines) else { return };
        for hunk in text::hunks(&old, &new, is_secret_place(&self.path)) {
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

type Entry<'n> = (&'n Step, &'n Node);
