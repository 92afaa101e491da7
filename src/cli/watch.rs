//! `goldpath test --watch`: runs again the fixtures that a saved file affects.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anstyle::Style;
use itertools::Itertools;
use notify::event::{EventKind, ModifyKind};
use notify::{Event, RecursiveMode, Watcher};

use super::Console;
use super::options::SuiteRun;
use crate::report::Status;
use crate::source::{Diagnostic, Result};
use crate::suite::{self, SuiteAction};
use crate::wording::list;

/// An editor or a checkout writes several files in a burst, and one run should see them all.
const QUIET: Duration = Duration::from_millis(100);
/// A file that changes during so many runs in a row is written by the run itself, as a log is.
const ECHOES: usize = 2;
/// What builds write.
const IGNORED: [&str; 3] = ["target", "node_modules", "__pycache__"];

/// Returns only on an error.
pub fn run(tests: &SuiteRun, console: Console) -> Result<Status> {
    let shown_root = tests.location.root()?;
    let root =
        Path::new(".").join(&shown_root).canonicalize().map_err(|it| Diagnostic::io("watch", &shown_root, &it))?;
    let failed = |error: notify::Error| Diagnostic::error(format!("cannot watch {}: {error}", root.display()));
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).map_err(failed)?;
    watcher.watch(&root, RecursiveMode::NonRecursive).map_err(failed)?;
    let (mut changed, mut watched, mut echoes) = (None, BTreeSet::new(), HashMap::<PathBuf, usize>::new());
    loop {
        // Folder by folder, to keep out of `target` and `.git`. One that has changed may be a new one.
        let folders = fs::read_dir(&root).map_err(|it| Diagnostic::io("watch", &root, &it))?.flatten();
        for name in folders.map(|entry| PathBuf::from(entry.file_name())).filter(|name| !is_ignored(name)) {
            let is_new = watched.insert(name.clone()) || changed.as_ref().is_some_and(|it: &Paths| it.contains(&name));
            if is_new && root.join(&name).is_dir() {
                watcher.watch(&root.join(name), RecursiveMode::Recursive).map_err(failed)?;
            }
        }
        // A mistake in a file is reported, and the next save may mend it.
        let has_run = run_affected(tests, changed.as_ref(), console).unwrap_or_else(|error| {
            console.tell(&error.0);
            true
        });
        if has_run {
            console.status(Style::new().dimmed(), "watching for changes; Ctrl-C ends it\n");
        }
        let mut paths = gather(&events, &root, None);
        echoes = paths.iter().map(|path| (path.clone(), echoes.get(path).map_or(1, |count| count + 1))).collect();
        paths.retain(|path| echoes[path] <= ECHOES);
        while paths.is_empty() {
            let first = events.recv().map_err(|_| Diagnostic::error("the watch of the suite has ended"))?;
            paths = gather(&events, &root, Some(first));
        }
        changed = Some(paths);
    }
}

/// From the suite's root.
type Paths = BTreeSet<PathBuf>;

/// The files that change until all is quiet.
fn gather(events: &Receiver<notify::Result<Event>>, root: &Path, first: Option<notify::Result<Event>>) -> Paths {
    let mut paths = Paths::new();
    for event in first.into_iter().chain(std::iter::from_fn(|| events.recv_timeout(QUIET).ok())) {
        match event {
            Ok(Event { kind: EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)), .. }) => {}
            Ok(event) if !event.need_rescan() => {
                let inside = event.paths.iter().filter_map(|path| path.strip_prefix(root).ok());
                paths.extend(inside.filter(|path| !is_ignored(path)).map(Path::to_owned));
            }
            // Events were lost, so anything may have changed.
            _ => drop(paths.insert(PathBuf::new())),
        }
    }
    paths
}

/// Hidden files, builds, and what editors keep beside the file that they save.
fn is_ignored(path: &Path) -> bool {
    // A fixture may have any name, and a hidden folder beside the fixtures may hold what they share.
    let is_in_fixtures = path.starts_with("fixtures") && path.iter().count() > 2;
    path.iter().map(|part| part.to_string_lossy()).enumerate().any(|(depth, part)| {
        let is_scratch = part.starts_with(['.', '#']) || part.ends_with('~') || IGNORED.contains(&&*part);
        is_scratch && !(is_in_fixtures && depth == 1)
    })
}

/// Says whether anything was run. With no `changed`, all is.
fn run_affected(tests: &SuiteRun, changed: Option<&Paths>, console: Console) -> Result<bool> {
    let suite = tests.location.open()?;
    let all = suite.entries()?;
    let mut chosen = suite::select(&all, &tests.filters)?;
    if let Some(changed) = changed {
        chosen.retain(|entry| suite.is_affected(entry, changed.iter().map(PathBuf::as_path)));
        if chosen.is_empty() {
            return Ok(false);
        }
        // An editor's temporary file is gone by now.
        let (there, gone): (Vec<_>, Vec<_>) = changed.iter().partition(|path| suite.root().join(path).is_file());
        let names = if there.is_empty() { gone } else { there }.into_iter().map(|path| path.display()).collect_vec();
        console.status(Style::new().bold(), &format!("\n{} changed\n", crate::report::escape_line(&list(&names, 3))));
    }
    tests.run_entries(&suite, &all, &chosen, SuiteAction::Test, console).map(|_| true)
}
