//! Finding a module's examples and test runs, and the `fixture.toml` that follows each.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use itertools::Itertools;

use crate::document::Notation;
use crate::generate::Generator;
use crate::generate::module::{ModuleUnderTest, Scenario};
use crate::source::{Diagnostic, Error, Result, limits};
use crate::suite::{CatalogEntry, Fixture, Suite, folders_in};
use crate::terraform::tftest::{self, TEST_DIRECTORY, TestFile};
use crate::terraform::{automatic_files, is_configuration};
use crate::tree::{Tree, TreePath};
use crate::wording;

const EXAMPLES: &str = "examples";
/// How many levels of folders below `examples` are searched.
const EXAMPLE_DEPTH: usize = 3;

/// What a fixture can follow. Paths start from the module's folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum FixtureSubject {
    Example(TreePath),
    Run { file: TreePath, name: String },
}

pub struct Proposal {
    pub subject: FixtureSubject,
    /// A valid name for its fixture, which another may have taken.
    pub name: String,
    /// The text of its `fixture.toml`.
    pub settings: String,
}

/// An example or a test file of which no fixture is made.
pub struct LeftOut {
    pub path: TreePath,
    pub reason: Error,
}

#[derive(Default)]
pub struct FoundScenarios {
    pub proposals: Vec<Proposal>,
    pub left_out: Vec<LeftOut>,
}

impl FoundScenarios {
    pub fn in_module(module: &Path) -> Result<Self> {
        let (tree, mut found) = (Tree::open(&module.join("."), &[])?, Self::default());
        if module.join(EXAMPLES).is_dir() {
            found.add_examples(module, &tree, &TreePath::new(EXAMPLES), 0);
        }
        for path in test_files(module, &tree)? {
            match TestFile::read(&tree, &path) {
                Ok(file) => found.add_runs(&file),
                Err(bad) => found.left_out.push(LeftOut { path, reason: bad.error }),
            }
        }
        Ok(found)
    }

    fn add_examples(&mut self, module: &Path, tree: &Tree, folder: &TreePath, depth: usize) {
        let listed = tree.files_in(folder).and_then(|files| Ok((files, folders_in(&module.join(folder.as_str()))?)));
        let (files, inner) = match listed {
            Ok(listed) => listed,
            Err(reason) => return self.left_out.push(LeftOut { path: folder.clone(), reason }),
        };
        let before = self.proposals.len() + self.left_out.len();
        let is_example = files.iter().any(is_configuration);
        if is_example {
            self.proposals.push(example(folder, &files));
        }
        // The folders inside an example are its own modules.
        if (depth == 0 || !is_example) && depth < EXAMPLE_DEPTH {
            for name in inner.iter().sorted() {
                self.add_examples(module, tree, &folder.join(name), depth + 1);
            }
        }
        if depth == 1 && self.proposals.len() + self.left_out.len() == before {
            let reason = Diagnostic::error("it holds no Terraform files").into();
            self.left_out.push(LeftOut { path: folder.clone(), reason });
        }
    }

    fn add_runs(&mut self, file: &TestFile) {
        let stem = tftest::stem(&file.path).unwrap_or_default();
        for run in &file.runs {
            let golden = if run.expects_refusal() { "golden = false\n\n" } else { "" };
            let (path, name) = (Notation::Toml.quote(file.path.as_str()), Notation::Toml.quote(&run.name));
            self.proposals.push(Proposal {
                subject: FixtureSubject::Run { file: file.path.clone(), name: run.name.clone() },
                name: plain_name(&format!("{stem}-{}", run.name)),
                settings: format!("{golden}[generator]\ntftest = {path}\nrun = {name}\n"),
            });
        }
    }
}

fn example(folder: &TreePath, files: &[TreePath]) -> Proposal {
    let mut settings = format!("[generator]\nexample = {}\n", Notation::Toml.quote(folder.as_str()));
    let automatic = automatic_files(files).collect_vec();
    let is_named_by_hand = |file: &&TreePath| file.as_str().ends_with(".tfvars") && !automatic.contains(file);
    // Of several, nothing says which go together.
    if let Ok(only) = files.iter().filter(is_named_by_hand).exactly_one() {
        settings += &format!("var-files = [{}]\n", Notation::Toml.quote(only.as_str()));
    }
    let name = folder.as_str().strip_prefix("examples/").unwrap_or(EXAMPLES);
    Proposal { subject: FixtureSubject::Example(folder.clone()), name: plain_name(name), settings }
}

/// Those that `terraform test` finds by itself, and those in folders such as `tests/unit`, for which it needs a flag.
fn test_files(module: &Path, tree: &Tree) -> Result<BTreeSet<TreePath>> {
    let tests = TreePath::new(TEST_DIRECTORY);
    let mut files = BTreeSet::from_iter(tftest::find_files(tree, &tests)?);
    if !module.join(TEST_DIRECTORY).is_dir() {
        return Ok(files);
    }
    for name in folders_in(&module.join(TEST_DIRECTORY))? {
        let folder = tests.join(&name);
        // Test files that lie in another module test that one.
        if !tree.files_in(&folder)?.iter().any(is_configuration) {
            files.extend(tftest::find_files(tree, &folder)?);
        }
    }
    Ok(files)
}

fn plain_name(text: &str) -> String {
    let name: String = text.chars().map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '-' }).collect();
    let name = name.trim_start_matches(|c: char| !c.is_alphanumeric());
    // Room is left for a number.
    let name = &name[..name.floor_char_boundary(limits::NAME_BYTES - 8)];
    if name.is_empty() { "fixture".to_owned() } else { name.to_owned() }
}

impl Suite {
    /// What these fixtures follow.
    pub(super) fn followed(&self, entries: &[CatalogEntry]) -> HashSet<FixtureSubject> {
        let mut subjects = HashSet::new();
        let fixtures =
            entries.iter().filter(|entry| entry.layer().is_some_and(|it| it.definition.settings.has_scenario()));
        // A fixture that cannot be loaded fails by itself.
        for fixture in fixtures.flat_map(|entry| Fixture::load(self, entry)) {
            let Generator::Module(ModuleUnderTest::Following(_, scenario)) = fixture.config.generator else { continue };
            subjects.insert(match scenario {
                Scenario::Example { folder, .. } => FixtureSubject::Example(TreePath::new(&folder)),
                Scenario::Run { file, name } => FixtureSubject::Run { file: TreePath::new(&file), name: name.value },
            });
        }
        subjects
    }

    /// In a suite that follows a module's test files, a warning of the runs that have been written since.
    pub fn unfollowed_runs(&self, entries: &[CatalogEntry]) -> Result<Option<Diagnostic>> {
        let Generator::Module(module) = &self.config.generator else { return Ok(None) };
        let followed = self.followed(entries);
        let follows_runs = followed.iter().any(|subject| matches!(subject, FixtureSubject::Run { .. }));
        let (Some(folder), true) = (module.under_test(&self.root), follows_runs) else { return Ok(None) };
        let mut missing = Vec::new();
        for proposal in FoundScenarios::in_module(&folder)?.proposals {
            if let (FixtureSubject::Run { file, name }, false) =
                (&proposal.subject, followed.contains(&proposal.subject))
            {
                missing.push(format!("`{name}` in {file}"));
            }
        }
        if missing.is_empty() {
            return Ok(None);
        }
        let problem = Diagnostic::warning(format!("no fixture follows the run {}", wording::list(&missing, 3)));
        Ok(Some(problem.help("`goldpath init --module DIR` adds the fixtures that a suite lacks")))
    }
}
