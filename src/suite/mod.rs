//! A suite on disk: finding its fixtures, running them, and updating `expected/`.

mod author;
mod config;
mod fixture;
mod harness;
pub mod outputs;
mod run;
mod tracer;
mod unused;
mod validate;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::generate::{Input, read_if_there};
use crate::glob::Glob;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::suggest;
pub use author::{Assignment, FixtureName};
pub use config::Config;
use fixture::Fixture;
pub use harness::Harness;
pub use run::{Action, Outcome, Plan};
pub use tracer::Tracer;
pub use unused::unused_settings;

const CONFIG_FILE: &str = "goldpath.toml";
const FIXTURES: &str = "fixtures";
const EXPECTED: &str = "expected";

pub struct Suite {
    /// As the user would type it, so empty for the working folder.
    root: PathBuf,
    config: Config,
}

/// A name under `fixtures/`, `expected/` or both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// Only `expected/` has it.
    pub is_orphan: bool,
}

impl Suite {
    /// The suite in the working folder, or the nearest one above it.
    pub fn find() -> Result<Self> {
        let here = env::current_dir().map_err(|error| Diagnostic::io("read", Path::new("."), &error))?;
        let levels = here.ancestors().position(is_suite).or(here.join(FIXTURES).is_dir().then_some(0));
        let levels = levels.ok_or_else(|| {
            Diagnostic::error(format!("there is no suite in or above {}", here.display()))
                .help("start one with `goldpath init`, or name one with `--suite DIR`")
        })?;
        Self::open(&std::iter::repeat_n("..", levels).collect::<PathBuf>())
    }

    pub fn open(root: &Path) -> Result<Self> {
        let here = env::current_dir().unwrap_or_default();
        let root = root.strip_prefix(here).or_else(|_| root.strip_prefix(".")).unwrap_or(root).to_owned();
        let defaults = read_if_there(&root.join(CONFIG_FILE))?;
        let config = defaults.iter().try_fold(Config::default(), Config::with_file)?;
        Ok(Self { root, config })
    }

    /// The settings that every fixture starts from.
    pub fn config(&self) -> &Config {
        &self.config
    }

    fn fixtures(&self) -> PathBuf {
        self.root.join(FIXTURES)
    }

    fn expected(&self) -> PathBuf {
        self.root.join(EXPECTED)
    }

    /// Every fixture and orphan, by name. A suite with no fixture is an error: it would pass whatever happened.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let fixtures = folders_in(&self.fixtures())?;
        if fixtures.is_empty() {
            fs::read_dir(self.root.join(".")).map_err(|error| Diagnostic::io("read", &self.root, &error))?;
            let problem = Diagnostic::error(format!("there is no fixture in {}", self.fixtures().display()));
            return Err(problem.help("add one with `goldpath new NAME`").into());
        }
        let expected = folders_in(&self.expected())?.into_iter().map(|name| (name, true));
        let by_name: BTreeMap<String, bool> = expected.chain(fixtures.into_iter().map(|name| (name, false))).collect();
        Ok(by_name.into_iter().map(|(name, is_orphan)| Entry { name, is_orphan }).collect())
    }
}

/// The entries that any filter picks, or all if there is none. Each filter must pick something.
pub fn select(entries: &[Entry], filters: &[String]) -> Result<Vec<Entry>> {
    let mut picked = vec![filters.is_empty(); entries.len()];
    for typed in filters {
        // A shell completes a fixture's name as its path.
        let filter = Path::new(typed).file_name().and_then(|name| name.to_str()).unwrap_or(typed);
        // A whole name picks only itself, or updating `minimal` would bless `minimal-ipv6` unseen.
        let is_whole = entries.iter().any(|entry| entry.name == filter);
        let glob = Glob(if filter.contains(['*', '?']) { filter.to_owned() } else { format!("*{filter}*") });
        let picks = |entry: &Entry| if is_whole { entry.name == filter } else { glob.matches(&entry.name) };
        if !entries.iter().any(picks) {
            return Err(no_such_fixture(format!("no fixture matches `{typed}`"), filter, entries).into());
        }
        picked.iter_mut().zip(entries).for_each(|(picked, entry)| *picked |= picks(entry));
    }
    Ok(entries.iter().zip(picked).filter(|(_, picked)| *picked).map(|(entry, _)| entry.clone()).collect())
}

fn no_such_fixture(message: String, typed: &str, entries: &[Entry]) -> Diagnostic {
    Diagnostic::error(message).help(match suggest::nearest(typed, entries.iter().map(|entry| entry.name.as_str())) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`goldpath test --list` shows the names".to_owned(),
    })
}

/// Many projects have a `fixtures` folder for other purposes, so that alone is not enough.
fn is_suite(folder: &Path) -> bool {
    let fixtures = folder.join(FIXTURES);
    let is_fixture = |name: &String| {
        let mut marks = Input::SPEC_FILES.iter().chain([&fixture::CONFIG_FILE]);
        marks.any(|file| fixtures.join(name).join(file).exists())
    };
    folder.join(CONFIG_FILE).exists() || folders_in(&fixtures).unwrap_or_default().iter().any(is_fixture)
}

/// The names of the folders in `parent` that are not hidden. A broken link counts, or its goldens would be pruned.
fn folders_in(parent: &Path) -> Result<Vec<String>> {
    let failed = |error| Diagnostic::io("read", parent, &error);
    let listing = match fs::read_dir(parent) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.map_err(failed)?,
    };
    let mut names = Vec::new();
    for entry in listing {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && !entry.path().is_file()));
        if is_folder && !name.starts_with('.') {
            names.push(name);
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_a_whole_name_a_path_a_glob_or_a_part() {
        let entries = ["ha", "ha-ipv6", "ipv6"].map(|name| Entry { name: name.to_owned(), is_orphan: false });
        for (filter, picked) in
            [("ha", "ha"), ("fixtures/ha-ipv6/", "ha-ipv6"), ("ha*", "ha ha-ipv6"), ("v6", "ha-ipv6 ipv6")]
        {
            let names: Vec<_> = select(&entries, &[filter.to_owned()]).unwrap().into_iter().map(|e| e.name).collect();
            assert_eq!(names.join(" "), picked);
        }
    }
}
