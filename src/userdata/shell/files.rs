//! The files that a boot writes, and what is known of each.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::store::{Changes, Checkpoint, JournaledMap};
use super::variables::FOLDER;
use super::{ExitStatus, Shell};
use crate::userdata::{Hole, Text, Transcript, WrittenFile};

/// Folders that every image has, so that copying to one needs no `/` at the end.
const FOLDERS: &str =
    ". /tmp /opt /etc /root /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /etc/systemd/system";

#[derive(Default)]
pub struct WrittenFiles {
    texts: JournaledMap,
    states: HashMap<String, FileState>,
    /// Those that the boot makes, each with whether it is certain to be there.
    folders: HashMap<String, bool>,
    /// Each end of a link, with the other.
    links: HashMap<String, String>,
    /// The paths that have changed since the last step.
    changed: BTreeSet<String>,
}

#[derive(Clone, Copy, Default)]
struct FileState {
    /// How many steps had started when it was last written or removed.
    after_steps: usize,
    /// The boot did not only append to what the image may hold.
    is_whole: bool,
    /// Whether it exists depends on no undecided branch.
    is_certain: bool,
    /// The boot made it, and nothing can have made it executable.
    lacks_execute: bool,
    /// Something that is not followed may have changed it since.
    is_stale: bool,
}

impl WrittenFiles {
    pub fn get(&self, path: &str) -> Option<&Text> {
        self.texts.get(path)
    }

    pub fn set(&mut self, path: &str, text: Option<Text>) {
        self.changed.insert(path.to_owned());
        self.texts.set(path, text);
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.texts.checkpoint()
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) -> Changes {
        let changes = self.texts.rewind(checkpoint);
        self.changed.extend(changes.keys().cloned());
        changes
    }

    /// The files whose paths start with `prefix`, in the order of their names.
    pub fn under(&self, prefix: &str) -> Vec<(String, Text)> {
        self.texts.under(prefix).map(|(path, text)| (path.clone(), text.clone())).collect()
    }

    /// Keeps what the next step will find, and says how many bytes that took.
    pub fn snapshot(&mut self, transcript: &mut Transcript) -> usize {
        let is_log = |path: &String| path.starts_with("/var/log/") || path.ends_with(".log");
        let mut bytes = 0;
        for path in std::mem::take(&mut self.changed).into_iter().filter(|path| !is_log(path)) {
            let text = self.texts.get(&path).cloned();
            bytes += text.as_ref().map_or(0, Text::footprint);
            transcript.history.entry(path).or_default().push((transcript.steps.len(), text));
        }
        bytes
    }

    /// A file that was removed counts too if a step saw it, as one that is given to `--config` and then tidied away.
    pub fn finish(self, transcript: &Transcript) -> BTreeMap<String, WrittenFile> {
        let seen = transcript.history.iter().filter(|(path, _)| self.texts.get(path).is_none());
        let seen = seen.filter_map(|(path, versions)| {
            let last = versions.iter().rev().find_map(|(step, text)| Some((*step, text.clone()?)));
            last.map(|(after_steps, text)| (path.clone(), WrittenFile { text, after_steps, is_whole: true }))
        });
        let mut files: BTreeMap<_, _> = seen.collect();
        for (path, text) in self.texts.into_values() {
            let FileState { after_steps, is_whole, .. } = self.states.get(&path).copied().unwrap_or_default();
            files.insert(path, WrittenFile { text, after_steps, is_whole });
        }
        files
    }
}

impl Shell<'_> {
    pub fn write_file(&mut self, path: &str, text: Text, append: bool) {
        let path = self.resolve(path);
        if (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) || !self.spend(text.footprint()) {
            return;
        }
        if let Some(other) = self.files.links.get(&path).cloned() {
            self.mark_stale(&other);
        }
        let (exists, after_steps) = (self.files.get(&path).is_some(), self.step_count());
        let state = self
            .files
            .states
            .entry(path.clone())
            .or_insert(FileState { lacks_execute: !append, ..FileState::default() });
        state.after_steps = after_steps;
        state.is_stale &= append;
        state.is_whole |= !append && !self.context.conditional;
        state.is_certain = !self.context.conditional || (exists && state.is_certain);
        if append && let Some(before) = self.files.texts.get_mut(&path) {
            before.push(&text);
            self.files.changed.insert(path);
            return;
        }
        let text = match self.files.get(&path) {
            Some(before) if append => Text::join([before, &text], ""),
            _ => text,
        };
        self.spend(text.footprint());
        self.files.set(&path, Some(text));
    }

    /// Writes a file as a shell does, which makes no folder for it.
    pub(super) fn redirect_to(&mut self, path: &str, text: Text, append: bool) {
        let path = self.resolve(path);
        if self.files.get(&path).is_none()
            && let Some(at) = path.rfind('/')
        {
            let folder = &path[..=at];
            self.spend(self.files.folders.len());
            // A name that is not known, or that has braces, may stand for this one.
            let may_be_it =
                |made: &String| format!("{made}/").starts_with(folder) || made.contains('{') || self.is_open(made);
            if self.files.texts.under(folder).next().is_none() && !self.files.folders.keys().any(may_be_it) {
                self.transcript.redirected_blindly.insert(path.clone(), self.step_count());
            }
        }
        self.write_file(&path, text, append);
    }

    /// Edits a file in place, which changes nothing else that is known of it.
    pub(super) fn replace_text(&mut self, path: &str, text: Text) {
        let (path, after_steps) = (self.resolve(path), self.step_count());
        self.files.states.entry(path.clone()).or_default().after_steps = after_steps;
        self.files.set(&path, Some(text));
    }

    /// Notes that a known file may no longer hold what it did, and says whether `path` is one.
    pub(super) fn mark_stale(&mut self, path: &str) -> bool {
        self.files.states.get_mut(&self.resolve(path)).map(|state| state.is_stale = true).is_some()
    }

    pub(super) fn link(&mut self, path: &str, other: &str) {
        let (path, other) = (self.resolve(path), self.resolve(other));
        self.files.links.extend([(path.clone(), other.clone()), (other, path)]);
    }

    pub fn files_under(&self, prefix: &str) -> Vec<(String, Text)> {
        self.files.under(prefix)
    }

    /// Makes a path absolute where the working directory is known.
    pub(super) fn resolve(&self, path: &str) -> String {
        let folder = self.variables.get(FOLDER).filter(|folder| !path.starts_with('/') && !Hole::is_in(folder));
        let mut names = Vec::new();
        for name in folder.iter().flat_map(|folder| folder.split('/')).chain(path.split('/')) {
            match name {
                "~" if names.is_empty() || path.starts_with('~') => names = vec!["", "root"],
                ".." if names.last().is_some_and(|last| !matches!(*last, "" | "..")) => drop(names.pop()),
                "." => {}
                "" if !names.is_empty() => {}
                name => names.push(name),
            }
        }
        match names[..] {
            [] => ".".to_owned(),
            [""] if !path.is_empty() => "/".to_owned(),
            _ => names.join("/"),
        }
    }

    pub fn known_file(&mut self, path: &str) -> Option<Text> {
        if matches!(path, "-" | "/dev/stdin") {
            return self.streams.input.take();
        }
        let text = if path == "/dev/null" { Text::default() } else { self.files.get(&self.resolve(path))?.clone() };
        self.spend(text.footprint()).then_some(text)
    }

    /// A file of which nothing is missing, so that what it does not hold is known too.
    pub(super) fn whole_file(&mut self, path: &str) -> Option<Text> {
        let is_whole =
            self.files.states.get(&self.resolve(path)).is_some_and(|state| state.is_whole && !state.is_stale);
        if is_whole { self.known_file(path) } else { None }
    }

    pub(super) fn read_file(&mut self, path: &Text) -> Text {
        let is_stale = self.files.states.get(&self.resolve(path)).is_some_and(|state| state.is_stale);
        match self.known_file(path) {
            Some(text) if !is_stale => text,
            known => {
                let hole = self.transcript.mark(Hole::File(path.to_string()), path.place());
                self.either(known.into_iter().chain([hole]).collect()).unwrap_or_default()
            }
        }
    }

    pub(super) fn print_files(&mut self, paths: &[&Text]) -> ExitStatus {
        let mut status = ExitStatus::OK;
        for path in paths {
            if self.file_exists(path) != Some(true) && path.as_str() != "-" {
                status = ExitStatus::Unknown;
            }
            let text = self.read_file(path);
            self.print(&text);
        }
        status
    }

    pub(super) fn file_exists(&self, path: &str) -> Option<bool> {
        let path = self.resolve(path);
        let state = self.files.states.get(&path).filter(|state| state.is_certain && !state.is_stale)?;
        match self.files.get(&path) {
            // A download may have failed.
            Some(text) => (!text.chars().all(Hole::is_mark) || text.is_empty()).then_some(true),
            // Any program may have made it again.
            None => (state.after_steps == self.step_count()).then_some(false),
        }
    }

    /// The known files that a word with `*` names.
    pub(super) fn matching_files(&mut self, word: &Text) -> Vec<Text> {
        let pattern = self.resolve(word);
        let prefix = pattern.split(['*', '?', '[']).next().unwrap_or_default();
        let paths: Vec<String> = self.files.texts.under(prefix).map(|(path, _)| path.clone()).collect();
        let is_path = !paths.is_empty() && !word.contains("://") && word.contains('/') && self.spend(64 * paths.len());
        if !is_path {
            return Vec::new();
        }
        let Some(regex) = self.editor().path_pattern(&pattern) else { return Vec::new() };
        paths.iter().filter(|path| regex.is_match(path)).map(|path| Text::derived(path, word.place())).collect()
    }

    /// `path` itself, and all that is known inside it.
    fn tree(&mut self, path: &str) -> Vec<String> {
        let path = self.resolve(path);
        let inside: Vec<String> = self.files.texts.under(&format!("{path}/")).map(|(path, _)| path.clone()).collect();
        self.spend(64 * inside.len());
        inside.into_iter().chain([path]).collect()
    }

    pub(super) fn remove(&mut self, path: &str) {
        let gone = self.resolve(path);
        self.spend(self.files.folders.len());
        self.files.folders.retain(|folder, _| !folder.starts_with(&gone));
        for path in self.tree(path) {
            let is_certain = !self.context.conditional;
            let state = self.files.states.entry(path.clone()).or_default();
            *state = FileState { after_steps: self.transcript.steps.len(), is_whole: is_certain, is_certain, ..*state };
            self.files.set(&path, None);
        }
    }

    pub(super) fn make_folder(&mut self, path: &str) {
        *self.files.folders.entry(self.resolve(path)).or_default() |= !self.context.conditional;
    }

    /// Whether the boot has certainly made this folder.
    pub(super) fn is_folder(&self, path: &str) -> bool {
        self.files.folders.get(&self.resolve(path)) == Some(&true)
    }

    /// Where something called `source` lands when it is copied to `target`.
    pub(super) fn destination(&self, source: &str, target: &str) -> String {
        let path = self.resolve(target);
        let is_folder = target.ends_with(['/', '.'])
            || FOLDERS.split(' ').any(|folder| folder == path)
            || self.files.folders.contains_key(&path)
            || self.files.texts.under(&format!("{path}/")).next().is_some();
        if is_folder { format!("{path}/{}", source.rsplit('/').next().unwrap_or_default()) } else { path }
    }

    /// Copies a file or a folder, and says whether anything is known of either end.
    pub(super) fn copy(&mut self, source: &Text, target: &str) -> bool {
        let (from, to) = (self.resolve(source), self.destination(source, target));
        let mut is_known = false;
        for path in self.tree(source) {
            let target = format!("{to}{}", &path[from.len()..]);
            let replaces = self.files.get(&target).is_some();
            if let Some(text) = self.known_file(&path).or_else(|| replaces.then(|| self.read_file(source))) {
                let state = self.files.states.get(&path).copied().unwrap_or_default();
                self.write_file(&target, text, false);
                if let Some(copy) = self.files.states.get_mut(&target) {
                    copy.lacks_execute &= state.lacks_execute;
                    copy.is_whole &= state.is_whole;
                }
                is_known = true;
            }
        }
        is_known
    }

    /// `path` may be executable from now on, with all inside it. For a path that is not known, any file may.
    pub(super) fn allow_execute(&mut self, path: &str) {
        if self.is_open(path) || path.contains(['*', '?', '[', '{']) || self.resolve(path) == "." {
            self.spend(self.files.states.len());
            for state in self.files.states.values_mut() {
                state.lacks_execute = false;
            }
            return;
        }
        for path in self.tree(path) {
            self.files.states.entry(path).or_default().lacks_execute = false;
        }
    }

    pub fn set_executable(&mut self, path: &str, is_executable: bool) {
        self.files.states.entry(self.resolve(path)).or_default().lacks_execute = !is_executable;
    }

    pub(super) fn lacks_execute(&self, path: &str) -> bool {
        self.files.states.get(&self.resolve(path)).is_some_and(|state| state.lacks_execute)
    }
}
