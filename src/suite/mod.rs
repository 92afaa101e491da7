//! A suite on disk: finding its fixtures, running them, and updating `expected/`.

mod author;
mod blame;
mod config;
mod coverage;
mod custody;
mod evaluate;
mod fixture;
mod harness;
pub mod outputs;
mod prune;
mod renamed;
mod run;
mod schema;
mod storable;
mod tracer;
mod unused;
mod validate;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::generate::input::{SPEC_FILES, read_if_there};
use crate::glob::Glob;
use crate::source::{Diagnostic, Result};
use crate::suggest;
pub use author::{Defaults, FixtureOrigin, NewSuite};
pub use blame::point_at_spec;
pub use config::Config;
pub use custody::keep_copies;
use fixture::Fixture;
pub use fixture::FixtureName;
pub use fixture::catalog::CatalogEntry;
pub use harness::Harness;
pub use run::{FinishedCase, Pending, Plan, SuiteAction};
pub use schema::SchemaKind;
pub use tracer::Tracer;
pub use unused::{full_name, unused_in, unused_settings};

const CONFIG_FILE: &str = "goldpath.toml";
const FIXTURES: &str = "fixtures";
const EXPECTED: &str = "expected";

pub struct Suite {
    /// As the user would type it, so empty for the working folder.
    root: PathBuf,
    config: Config,
}

impl Suite {
    /// The root of the suite in the working folder, or of the nearest one above it.
    pub fn find_root() -> Result<PathBuf> {
        let here = env::current_dir().map_err(|error| Diagnostic::io("read", Path::new("."), &error))?;
        let levels = here.ancestors().position(is_suite).or(here.join(FIXTURES).is_dir().then_some(0));
        let levels = levels.ok_or_else(|| {
            Diagnostic::error(format!("there is no suite in or above {}", here.display()))
                .help("start one with `goldpath init`, or name one with `--suite DIR`")
        })?;
        Ok(std::iter::repeat_n("..", levels).collect())
    }

    pub fn open(root: &Path) -> Result<Self> {
        let here = env::current_dir().unwrap_or_default();
        let root = root.strip_prefix(here).or_else(|_| root.strip_prefix(".")).unwrap_or(root).to_owned();
        let defaults = read_if_there(&root.join(CONFIG_FILE))?;
        let config = defaults.iter().try_fold(Config::default(), Config::with_file)?;
        Ok(Self { root, config })
    }

    fn fixtures(&self) -> PathBuf {
        self.root.join(FIXTURES)
    }

    fn expected(&self) -> PathBuf {
        self.root.join(EXPECTED)
    }

    /// Every fixture and orphan, by name. A suite with no fixture is an error: it would pass whatever happened.
    pub fn entries(&self) -> Result<Vec<CatalogEntry>> {
        let fixtures = folders_in(&self.fixtures())?;
        if fixtures.is_empty() {
            fs::read_dir(self.root.join(".")).map_err(|error| Diagnostic::io("read", &self.root, &error))?;
            let problem = Diagnostic::error(format!("there is no fixture in {}", self.fixtures().display()));
            return Err(problem.help("add one with `goldpath new NAME`").into());
        }
        let expected = folders_in(&self.expected())?.into_iter().collect();
        Ok(fixture::catalog::entries(&self.fixtures(), &fixtures, expected))
    }
}

#[cfg(feature = "cli")]
impl Suite {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether a change at any of these paths, from the suite's root, may change the entry's result.
    pub fn is_affected<'a>(&self, entry: &CatalogEntry, mut paths: impl Iterator<Item = &'a Path>) -> bool {
        // Any other generator may read whatever is under the root, the other fixtures' folders aside.
        let reads_more = std::cell::LazyCell::new(|| Fixture::load(self, entry).is_ok_and(|it| !it.is_built_in()));
        paths.any(|path| match path.iter().map(|part| part.to_str().unwrap_or_default()).collect::<Vec<_>>()[..] {
            [] | [CONFIG_FILE | FIXTURES | EXPECTED] => true,
            [FIXTURES, name, ..] if name.starts_with('.') || self.fixtures().join(name).is_file() => {
                !entry.is_orphan() && *reads_more
            }
            [FIXTURES, folder, ..] => entry.depends_on(folder) || (entry.is_orphan() && entry.name.starts_with(folder)),
            [EXPECTED, name, ..] => entry.name == name,
            _ => !entry.is_orphan() && *reads_more,
        })
    }
}

/// The entries that any filter picks, or all if there is none. Each filter must pick something.
pub fn select(entries: &[CatalogEntry], filters: &[String]) -> Result<Vec<CatalogEntry>> {
    let mut picked = vec![filters.is_empty(); entries.len()];
    for typed in filters {
        // A shell completes a fixture's name as its path.
        let filter = Path::new(typed).file_name().and_then(|name| name.to_str()).unwrap_or(typed);
        // A whole name picks only itself, or its matrix's combinations. Else updating `minimal` would bless `minimal-ipv6` unseen.
        let is_named = |entry: &CatalogEntry| entry.name == filter || entry.folder.as_deref() == Some(filter);
        let is_whole = entries.iter().any(is_named);
        let glob = Glob(if filter.contains(['*', '?']) { filter.to_owned() } else { format!("*{filter}*") });
        let picks = |entry: &CatalogEntry| if is_whole { is_named(entry) } else { glob.matches(&entry.name) };
        if !entries.iter().any(picks) {
            return Err(no_such_fixture(format!("no fixture matches `{typed}`"), filter, entries).into());
        }
        for (picked, entry) in picked.iter_mut().zip(entries) {
            *picked |= picks(entry);
        }
    }
    Ok(entries.iter().zip(picked).filter(|(_, picked)| *picked).map(|(entry, _)| entry.clone()).collect())
}

fn no_such_fixture(message: String, typed: &str, entries: &[CatalogEntry]) -> Diagnostic {
    Diagnostic::error(message).help(match suggest::nearest(typed, entries.iter().map(|entry| entry.name.as_str())) {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`goldpath test --list` shows the names".to_owned(),
    })
}

/// Many projects have a `fixtures` folder for other purposes, so that alone is not enough.
fn is_suite(folder: &Path) -> bool {
    let fixtures = folder.join(FIXTURES);
    let is_fixture = |name: &String| {
        let mut marks = SPEC_FILES.iter().chain([&fixture::CONFIG_FILE]);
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
        let entries = ["ha", "ha-ipv6", "ipv6"].map(|name| CatalogEntry::orphan(name.to_owned()));
        for (filter, picked) in
            [("ha", "ha"), ("fixtures/ha-ipv6/", "ha-ipv6"), ("ha*", "ha ha-ipv6"), ("v6", "ha-ipv6 ipv6")]
        {
            let names: Vec<_> = select(&entries, &[filter.to_owned()]).unwrap().into_iter().map(|e| e.name).collect();
            assert_eq!(names.join(" "), picked);
        }
    }
}
