//! The outcome of evaluating a fixture, and blessing it as a second step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::prune::DirectoryState;
use super::{CatalogEntry, Suite, custody};
use crate::diff::Pattern;
use crate::report::{self, Case, ReportMode};
use crate::source::{Diagnostic, Level, Result};
use crate::tree::Tree;
use crate::tree::write::{self, Store};

/// How often an update starts over when others keep writing the same directory.
const TRIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuiteAction {
    Test,
    Update { dry_run: bool, prune: bool },
}

impl SuiteAction {
    pub fn mode(self) -> ReportMode {
        match self {
            Self::Test => ReportMode::Test,
            Self::Update { dry_run, .. } => ReportMode::Update { dry_run },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub action: SuiteAction,
    /// Whether an unknown fails, whatever the configuration says.
    pub strict: bool,
    /// How the result will be shown. What that does not need is dropped at once.
    pub shown: report::Options,
}

/// A case, with the patterns that found nothing in it.
pub struct FinishedCase {
    pub case: Case,
    pub unmatched: Vec<Pattern>,
    /// Set if `expected/` differs, and the output has no fault.
    pub pending: Option<Pending>,
    pub created: super::coverage::Created,
}

/// A change to `expected/` that [`Suite::bless`] can make.
pub enum Pending {
    Write(Update),
    /// With what the directory held when it was reported.
    Prune(DirectoryState),
}

pub struct Update {
    /// What the expected directory held when the changes were reported.
    pub(super) seen: Option<Tree>,
    pub(super) updated: Tree,
}

/// How an attempt to change `expected/` ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blessing {
    Written,
    Refused,
    /// Something else has changed the directory since it was compared.
    Overtaken,
}

impl FinishedCase {
    /// Times `work` as it fills in the case. However it fails, the other cases still get their results.
    pub fn of(case: Case, work: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let started = Instant::now();
        let mut outcome = Self { case, unmatched: Vec::new(), pending: None, created: Default::default() };
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut outcome)));
        let panicked = |_| Err(Diagnostic::error("the run of this case panicked; the message is above").into());
        if let Err(error) = result.unwrap_or_else(panicked) {
            outcome.case.errors = error.0;
        }
        report::condense(&mut outcome.case);
        outcome.case.duration = started.elapsed();
        outcome
    }
}

impl Suite {
    /// Before an update, clears up after any that was killed.
    pub fn recover(&self, action: SuiteAction) -> Result<()> {
        if matches!(action, SuiteAction::Update { dry_run: false, .. }) && self.expected().exists() {
            Store::lock(&self.expected())?;
        }
        Ok(())
    }

    /// Evaluates an entry, and blesses it if the plan is an update.
    pub fn run(&self, entry: &CatalogEntry, plan: Plan) -> FinishedCase {
        let mut tries_left = TRIES;
        loop {
            let mut outcome = self.evaluate(entry, plan);
            let (Some(pending), SuiteAction::Update { dry_run, prune }) = (outcome.pending.take(), plan.action) else {
                return outcome;
            };
            if matches!(pending, Pending::Prune(_)) && !prune {
                return outcome;
            }
            tries_left -= 1;
            if self.bless(&mut outcome.case, pending, dry_run) != Blessing::Overtaken || tries_left == 0 {
                return outcome;
            }
        }
    }

    /// Makes the change, and records in the case that it was written, or why not.
    pub fn bless(&self, case: &mut Case, pending: Pending, dry_run: bool) -> Blessing {
        let result = match pending {
            Pending::Write(update) => self.write(case, &update, dry_run),
            Pending::Prune(seen) => self.prune(case, &seen, dry_run),
        };
        let blessing = result.unwrap_or_else(|error| {
            case.errors = error.0;
            Blessing::Refused
        });
        case.written = blessing == Blessing::Written;
        if blessing == Blessing::Overtaken {
            let message = format!("{} has changed since it was compared, and is left as it is", case.root.display());
            case.failures
                .push(Diagnostic::error(message).help("run this again, to see the changes from what it holds now"));
        }
        blessing
    }

    fn write(&self, case: &mut Case, Update { seen, updated }: &Update, dry_run: bool) -> Result<Blessing> {
        write::refuse_link(&case.root)?;
        if dry_run {
            return Ok(Blessing::Written);
        }
        let store = Store::lock(&self.expected())?;
        let old = store.read(&case.name)?;
        let held = old.as_ref().map(Tree::held);
        if held != seen.as_ref().map(Tree::held) && held != Some(updated.held()) {
            return Ok(Blessing::Overtaken);
        }
        let deleted = held.iter().flat_map(|held| held.keys()).filter(|file| !updated.held().contains_key(*file));
        case.notices.extend(custody::keep_copies(&self.root, &case.root, &Vec::from_iter(deleted))?);
        store.replace(&case.name, old.as_ref(), updated)?;
        if let Err(error) = custody::record_written(&case.root, old.as_ref(), updated) {
            // Without the record, a later update only asks before it deletes these files.
            let warn = |problem| Diagnostic { level: Level::Warning, ..problem };
            case.notices.extend(error.0.into_iter().map(warn));
        }
        Ok(Blessing::Written)
    }

    fn prune(&self, case: &mut Case, seen: &DirectoryState, dry_run: bool) -> Result<Blessing> {
        if let Some(objection) = self.objection_to_pruning(&case.name, seen)? {
            case.failures.push(objection);
            return Ok(Blessing::Refused);
        }
        if dry_run {
            return Ok(Blessing::Written);
        }
        let store = Store::lock(&self.expected())?;
        let now = DirectoryState::of(&case.root)?;
        if now != *seen && !now.is_empty() {
            return Ok(Blessing::Overtaken);
        }
        case.notices.extend(custody::keep_copies(&self.root, &case.root, &Vec::from_iter(&now.paths()))?);
        store.remove(&case.name)?;
        Ok(Blessing::Written)
    }
}
