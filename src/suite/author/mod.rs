//! Writing new suites and fixtures.

mod assignment;

use std::fs;
use std::path::Path;
use std::str::FromStr;

use itertools::Itertools;
use walkdir::WalkDir;

use super::fixture::FACTS_FILE;
use super::{Action, CONFIG_FILE, EXPECTED, Entry, FIXTURES, Fixture, Plan, Suite, no_such_fixture};
use crate::document::edit;
use crate::generate::{Generator, Input, kops, read_if_there};
use crate::report::{self, Case, Presence};
use crate::source::diagnostic::{Diagnostic, Error, Result};
use crate::source::{Base, Source};
use crate::tree::write::{self, Store};
pub use assignment::Assignment;

const STARTER_NAME: &str = "starter";
const STARTER_SPEC: &str = include_str!("../starter/cluster.yaml");
const STARTER_CONFIG: &str = include_str!("../starter/goldpath.toml");
/// Longer than this, and a file system may refuse the name.
const NAME_BYTES: usize = 200;

/// A name that is one visible folder on every platform, and safe to paste into a shell.
#[derive(Clone, Debug)]
pub struct FixtureName(String);

impl FromStr for FixtureName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !is_plain || !name.starts_with(char::is_alphanumeric) || name.len() > NAME_BYTES {
            return Err("use letters, digits, `-`, `_` and `.`, and start with a letter or a digit".to_owned());
        }
        Ok(Self(name.to_owned()))
    }
}

impl Suite {
    /// Starts a suite in `root`, with one fixture and its expected directory. Nothing is overwritten.
    pub fn init(root: &Path) -> Result<Case> {
        let is_taken = |path: &Path| fs::read_dir(path).map_or(path.symlink_metadata().is_ok(), |it| it.count() > 0);
        if let Some(taken) = [CONFIG_FILE, FIXTURES, EXPECTED].into_iter().find(|name| is_taken(&root.join(name))) {
            let help = "add to a suite with `goldpath new NAME`, or start one elsewhere with `goldpath init DIR`";
            let problem = Diagnostic::error(format!("{} already exists", root.join(taken).display()));
            return Err(problem.help(help).into());
        }
        fs::create_dir_all(root).map_err(|error| Diagnostic::io("create", root, &error))?;
        write::create_file(&root.join(CONFIG_FILE), STARTER_CONFIG.as_bytes())?;
        Self::open(root)?.add(&FixtureName(STARTER_NAME.to_owned()), None, &[], report::Options::default())
    }

    /// Writes a fixture and its expected directory. The case's changes are those from the fixture it was copied from.
    ///
    /// After an error nothing is left, so that the command can be put right and run again. After a fault the
    /// fixture stays, since the fault may be what it is meant to guard.
    pub fn add(
        &self,
        name: &FixtureName,
        from: Option<&str>,
        assignments: &[Assignment],
        shown: report::Options,
    ) -> Result<Case> {
        let from = from.map(|typed| self.fixture_named(typed)).transpose()?;
        let folder = self.fixtures().join(&name.0);
        if let Some(taken) = [&folder, &self.expected().join(&name.0)].iter().find(|it| it.symlink_metadata().is_ok()) {
            let problem = Diagnostic::error(format!("{} already exists", taken.display()));
            return Err(problem.help("choose another name, or remove it first").into());
        }
        let created = fs::create_dir_all(self.fixtures()).and_then(|()| fs::create_dir(&folder));
        created.map_err(|error| Diagnostic::io("create", &folder, &error))?;
        let mut case = self.fill(&name.0, from.as_deref(), assignments, shown).map_err(|mut error| {
            if fs::remove_dir_all(&folder).is_ok() {
                error.0.push(Diagnostic::note(format!("{} was not kept", folder.display())));
            }
            error
        })?;
        if let Some(from) = &from {
            self.compare_with_source(&mut case, from)?;
        }
        Ok(case)
    }

    fn fixture_named(&self, typed: &str) -> Result<String> {
        let name = Path::new(typed).file_name().and_then(|name| name.to_str()).unwrap_or(typed);
        let fixtures = self.entries()?.into_iter().filter(|entry| !entry.is_orphan).collect_vec();
        if fixtures.iter().all(|entry| entry.name != name) {
            return Err(no_such_fixture(format!("there is no fixture `{typed}` to copy"), name, &fixtures).into());
        }
        Ok(name.to_owned())
    }

    fn fill(&self, name: &str, from: Option<&str>, assignments: &[Assignment], shown: report::Options) -> Result<Case> {
        let folder = self.fixtures().join(name);
        match from {
            Some(from) => copy_folder(&self.fixtures().join(from), &folder)?,
            None => write::create_file(&folder.join(Input::SPEC_FILES[0]), STARTER_SPEC.as_bytes())?,
        }
        for assignment in assignments {
            let (file, edited) = assignment.apply(&folder)?;
            rewrite(&file, &edited)?;
        }
        let note = add_stand_in_addresses(&Fixture::load(self, name)?)?;
        let plan = Plan { action: Action::Update { dry_run: false, prune: false }, strict: false, shown };
        let mut case = self.run(&Entry { name: name.to_owned(), is_orphan: false }, plan).case;
        case.notices.extend(note);
        if case.errors.is_empty() { Ok(case) } else { Err(Error(case.errors)) }
    }

    fn compare_with_source(&self, case: &mut Case, from: &str) -> Result<()> {
        let (Some(old), Some(new)) = (Store::peek(&self.expected(), from)?, Store::peek(&self.expected(), &case.name)?)
        else {
            return Ok(());
        };
        let fixture = Fixture::load(self, &case.name)?;
        let mut traced = fixture.tracer().trace(&new)?;
        case.diff = crate::diff::compare(&old, &new, &fixture.config.rules).diff;
        case.notices.extend(fixture.tracer().add_effects(&mut case.diff, &old, &mut traced));
        case.presence = Presence::Both;
        if let Some(checked) = &mut case.checked {
            checked.secrets.extend(traced.secrets);
        }
        Ok(())
    }
}

/// A cluster without DNS bakes its balancer's addresses into its nodes, and without any it could not boot.
fn add_stand_in_addresses(fixture: &Fixture) -> Result<Option<Diagnostic>> {
    if !matches!(fixture.config.generator, Generator::BuiltIn) {
        return Ok(None);
    }
    let addresses = kops::stand_in_addresses(&fixture.input.spec()?, &fixture.input.facts)?;
    if addresses.is_empty() {
        return Ok(None);
    }
    let file = fixture.input.folder.join(FACTS_FILE);
    let header = "# Stand-ins for the addresses that AWS would give the API load balancer.\n";
    let facts = read_if_there(&file)?.unwrap_or_else(|| Source::new(Base::WorkingDirectory, FACTS_FILE, header));
    let list = format!("[{}]", addresses.iter().map(|address| format!("\"{address}\"")).format(", "));
    let path = edit::KeyPath::from_iter(["aws", "loadBalancerAddresses", "api"]);
    rewrite(&file, &edit::set(&facts, 0, &path, &list)?)?;
    let message = format!("wrote stand-in load-balancer addresses into {}: {}", file.display(), addresses.join(", "));
    Ok(Some(
        Diagnostic::note(message)
            .help("this cluster's nodes dial the balancer by address; put real ones there if you have them"),
    ))
}

/// Only for files in a folder that this run made.
fn rewrite(file: &Path, source: &Source) -> Result<()> {
    Ok(fs::write(file, source.text()).map_err(|error| Diagnostic::io("write", file, &error))?)
}

/// Keeps scripts executable, and turns links into copies so that no later edit reaches the source.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).min_depth(1).follow_links(true) {
        let entry = entry.map_err(|error| Diagnostic::error(format!("cannot copy {}: {error}", from.display())))?;
        let target = to.join(entry.path().strip_prefix(from).unwrap_or(Path::new("")));
        let copied = match entry.file_type().is_dir() {
            true => fs::create_dir(&target),
            false => fs::copy(entry.path(), &target).map(drop),
        };
        copied.map_err(|error| Diagnostic::io("copy", entry.path(), &error))?;
    }
    Ok(())
}
