//! Writing new suites and fixtures.

mod import;
mod init;
mod release;
mod scenarios;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::fixture::CONFIG_FILE;
use super::{CatalogEntry, Fixture, FixtureName, Plan, SchemaKind, Suite, SuiteAction, no_such_fixture};
use crate::document::Notation;
use crate::document::edit::{EditPath, text};
use crate::generate::input::{FACTS_FILE, Files, InputEdit, SPEC_FILES, read_if_there};
use crate::generate::kops;
use crate::report::{self, Case, Presence};
use crate::source::{Base, Diagnostic, Error, Result, Source};
use crate::tree::Tree;
use crate::tree::write::{self, Store};
pub use init::{Defaults, NewSuite};

const STARTER_SPEC: &str = include_str!("../starter/cluster.yaml");
/// A fixture's files are this many folders below the suite's root.
const DEPTH: usize = 2;
const UPDATE: SuiteAction = SuiteAction::Update { dry_run: false, prune: false };

/// What a new fixture is made from.
pub enum FixtureOrigin {
    Starter,
    Import(PathBuf),
    Copy(CatalogEntry),
    Extend(CatalogEntry),
}

impl Suite {
    /// What `--from` names: a fixture, by its name or its folder, or else a spec.
    pub fn origin(&self, typed: &str) -> Result<FixtureOrigin> {
        let path = Path::new(typed);
        let name = path.file_name().unwrap_or_default();
        let real = |path: &Path| path.canonicalize().ok();
        let is_ours = [self.fixtures(), self.expected()].iter().any(|parent| match real(&parent.join(name)) {
            Some(folder) => folder.is_dir() && (path == name || real(path) == Some(folder)),
            None => false,
        });
        let is_path = path.exists() || typed.contains(['/', '\\']) || typed.ends_with(".yaml") || typed == "-";
        match self.fixture_named(typed) {
            Ok(entry) if is_ours || !path.exists() => Ok(FixtureOrigin::Copy(entry)),
            Err(error) if is_ours || !is_path => Err(error),
            _ => Ok(FixtureOrigin::Import(path.to_owned())),
        }
    }

    pub fn fixture_named(&self, typed: &str) -> Result<CatalogEntry> {
        let name = Path::new(typed).file_name().and_then(|name| name.to_str()).unwrap_or(typed);
        let fixtures = self.entries()?.into_iter().filter(|entry| !entry.is_orphan()).collect_vec();
        let missing = || no_such_fixture(format!("there is no fixture `{typed}`"), name, &fixtures).into();
        fixtures.iter().find(|entry| entry.name == name).cloned().ok_or_else(missing)
    }

    /// Writes a fixture and its expected directory. The case's changes are those from the fixture it was made from.
    ///
    /// After an error nothing is left, so that the command can be put right and run again. After a fault the
    /// fixture stays, since the fault may be what it is meant to guard.
    pub fn add(
        &self,
        name: &FixtureName,
        origin: &FixtureOrigin,
        edits: Vec<InputEdit>,
        shown: report::Options,
    ) -> Result<Case> {
        let folder = self.fixtures().join(&name.0);
        if let Some(taken) = [&folder, &self.expected().join(&name.0)].iter().find(|it| it.symlink_metadata().is_ok()) {
            let problem = Diagnostic::error(format!("{} already exists", taken.display()));
            return Err(problem.help("choose another name, or remove it first").into());
        }
        // Read before the new folder is made, which may lie inside the imported one.
        let imported = if let FixtureOrigin::Import(path) = origin { import::import(path)? } else { Tree::new() };
        let created = fs::create_dir_all(self.fixtures()).and_then(|()| fs::create_dir(&folder));
        created.map_err(|error| Diagnostic::io("create", &folder, &error))?;
        let filled = write::merge_into(&folder, &imported).and_then(|()| self.fill(&folder, &name.0, origin, edits));
        let mut case = filled.and_then(|notes| self.bless_new(&name.0, notes, shown)).map_err(|mut error| {
            if fs::remove_dir_all(&folder).is_ok() {
                error.0.push(Diagnostic::note(format!("{} was not kept", folder.display())));
            }
            error
        })?;
        // Against the missing expected directory, every line of the output is a change.
        case.diff = Default::default();
        if let FixtureOrigin::Copy(source) | FixtureOrigin::Extend(source) = origin {
            self.compare_with_source(&mut case, &source.name)?;
        }
        Ok(case)
    }

    /// Writes the fixture's files, and gives the notes on what it did unasked.
    fn fill(
        &self,
        folder: &Path,
        name: &str,
        origin: &FixtureOrigin,
        edits: Vec<InputEdit>,
    ) -> Result<Vec<Diagnostic>> {
        match origin {
            FixtureOrigin::Extend(base) => return self.extend(folder, name, base, edits),
            FixtureOrigin::Copy(source) => {
                let files = Fixture::load(self, source)?.input.files;
                let is_combination = source.folder.as_ref() != Some(&source.name);
                if is_combination || (!files.is_plain() && !edits.is_empty()) {
                    let note =
                        Diagnostic::note(format!("{name} extends {}, which is no plain copy itself", source.name));
                    return Ok([note].into_iter().chain(self.extend(folder, name, source, edits)?).collect());
                }
                Files::of(files.folder()).copy_into(folder)?;
            }
            FixtureOrigin::Starter => {
                // The language server reads the comment of each document apart.
                let comment = SchemaKind::Spec.comment(&self.root, DEPTH);
                let spec = comment.clone() + &STARTER_SPEC.replace("---\n", &format!("---\n{comment}"));
                write::create_file(&folder.join(SPEC_FILES[0]), spec.as_bytes())?;
            }
            FixtureOrigin::Import(_) => {}
        }
        let names_release = release::is_named_in(&edits);
        if !edits.is_empty() {
            let fixture = Fixture::load(self, &self.fixture_named(name)?)?;
            let is_built_in = fixture.is_built_in();
            let files = fixture.input.files.with_edits(edits);
            // An edit that cannot be made at all is reported as it is saved.
            if is_built_in && let Ok(spec) = files.spec() {
                kops::refuse_misspelt_edits(spec)?;
            }
            files.save_edits(folder)?;
        }
        let release = if names_release { None } else { self.write_down_release(folder, name, origin)? };
        Ok(release.into_iter().chain(self.add_stand_in_addresses(folder, name)?).collect())
    }

    fn extend(
        &self,
        folder: &Path,
        name: &str,
        base: &CatalogEntry,
        mut edits: Vec<InputEdit>,
    ) -> Result<Vec<Diagnostic>> {
        let file = folder.join(CONFIG_FILE);
        let head = SchemaKind::Config.comment(&self.root, DEPTH);
        rewrite(&file, &(head.clone() + &extension(&base.name, &edits)))?;
        let mut notes = Vec::new();
        if let Some((edit, note)) = self.release_edit(&file, name, &edits)? {
            edits.push(edit);
            notes.push(note);
            rewrite(&file, &(head.clone() + &extension(&base.name, &edits)))?;
        }
        if self.missing_addresses(name)?.is_empty() {
            return Ok(notes);
        }
        edits.push(InputEdit::from_set_flag(&format!("{FACTS_FILE}:aws.loadBalancerAddresses.api=auto"))?);
        rewrite(&file, &(head + &extension(&base.name, &edits)))?;
        notes.push(stand_in_note(&file, "auto"));
        Ok(notes)
    }

    /// A cluster without DNS bakes its balancer's addresses into its nodes, and without any it could not boot.
    fn missing_addresses(&self, name: &str) -> Result<Vec<String>> {
        let fixture = Fixture::load(self, &self.fixture_named(name)?)?;
        if !fixture.is_built_in() || fixture.config.expect_error.is_some() {
            return Ok(Vec::new());
        }
        kops::stand_in_addresses(fixture.input.files.spec()?, &fixture.input.facts)
    }

    fn add_stand_in_addresses(&self, folder: &Path, name: &str) -> Result<Option<Diagnostic>> {
        let addresses = self.missing_addresses(name)?;
        if addresses.is_empty() {
            return Ok(None);
        }
        let file = folder.join(FACTS_FILE);
        let header = SchemaKind::Facts.comment(&self.root, DEPTH);
        let facts = read_if_there(&file)?.unwrap_or_else(|| Source::new(Base::WorkingDirectory, FACTS_FILE, header));
        let list = format!("[{}]", addresses.iter().map(|address| format!("\"{address}\"")).format(", "));
        let path = EditPath::from_iter(["aws", "loadBalancerAddresses", "api"]);
        let key = "\n  loadBalancerAddresses:\n";
        let explained = format!("\n  # Stand-ins for the addresses that AWS would give the API load balancer.{key}");
        rewrite(&file, &text::set(&facts, 0, &path, &list)?.text().replacen(key, &explained, 1))?;
        Ok(Some(stand_in_note(&file, &addresses.join(", "))))
    }

    fn bless_new(&self, name: &str, notes: Vec<Diagnostic>, shown: report::Options) -> Result<Case> {
        let plan = Plan { action: UPDATE, strict: false, shown };
        let mut case = self.run(&self.fixture_named(name)?, plan).case;
        case.notices.extend(notes);
        if case.errors.is_empty() { Ok(case) } else { Err(Error(case.errors)) }
    }

    fn compare_with_source(&self, case: &mut Case, from: &str) -> Result<()> {
        let (Some(old), Some(new)) = (Store::peek(&self.expected(), from)?, Store::peek(&self.expected(), &case.name)?)
        else {
            return Ok(());
        };
        let mut fixture = Fixture::load(self, &self.fixture_named(&case.name)?)?;
        if fixture.is_built_in() {
            // This settles the addresses that are `auto`.
            fixture.generate()?;
        }
        let mut traced = fixture.tracer().trace(&new)?;
        case.diff = crate::diff::compare(&old, &new, &fixture.config.rules).diff;
        case.notices.extend(fixture.tracer().add_effects(&mut case.diff, &old, &new, &mut traced));
        case.presence = Presence::Both;
        if let Some(checked) = &mut case.checked {
            checked.secrets.extend(traced.secrets);
        }
        Ok(())
    }
}

/// The text of a `fixture.toml` that makes these edits, each of which comes from a flag.
fn extension(base: &str, edits: &[InputEdit]) -> String {
    let (mut unset, mut set) = (Vec::new(), indexmap::IndexMap::new());
    for edit in edits {
        let mut path = edit.place.text().to_owned();
        // TOML has no null, and takes each key once.
        match edit.value.as_ref().filter(|value| !value.node.is_null()) {
            None => unset.push(Notation::Toml.quote(&path)),
            Some(value) => {
                if set.contains_key(&path) {
                    path = path.replace("[+]", &format!("[+{}]", set.len() + 1));
                }
                set.shift_remove(&path);
                set.insert(path, value.node.inline(Notation::Toml));
            }
        }
    }
    let unset = if unset.is_empty() { String::new() } else { format!("unset = [{}]\n", unset.join(", ")) };
    let lines = set.iter().map(|(path, value)| format!("{} = {value}\n", Notation::Toml.quote(path))).join("");
    format!("extends = {}\n{unset}{}{lines}", Notation::Toml.quote(base), if set.is_empty() { "" } else { "\n[set]\n" })
}

fn stand_in_note(file: &Path, addresses: &str) -> Diagnostic {
    Diagnostic::note(format!("wrote stand-in load-balancer addresses into {}: {addresses}", file.display()))
        .help("this cluster's nodes dial the balancer by address; put real ones there if you have them")
}

/// Only for files in a folder that this run made.
fn rewrite(file: &Path, text: &str) -> Result<()> {
    Ok(fs::write(file, text).map_err(|error| Diagnostic::io("write", file, &error))?)
}
