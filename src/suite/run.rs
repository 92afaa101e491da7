//! The outcome of evaluating a fixture, and blessing it as a second step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::{Entry, Suite};
use crate::diff::{self, Pattern, Rules};
use crate::report::{self, Case, Mode};
use crate::source::{Diagnostic, Result};
use crate::tree::Tree;
use crate::tree::write::{self, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Test,
    Update { dry_run: bool, prune: bool },
}

impl Action {
    pub fn mode(self) -> Mode {
        match self {
            Self::Test => Mode::Test,
            Self::Update { dry_run, .. } => Mode::Update { dry_run },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub action: Action,
    /// Whether an unknown fails, whatever the configuration says.
    pub strict: bool,
    /// How the result will be shown. What that does not need is dropped at once.
    pub shown: report::Options,
}

/// A case, with the patterns that found nothing in it.
pub struct Outcome {
    pub case: Case,
    pub unmatched: Vec<Pattern>,
    /// Set if `expected/` differs, and the output has no fault.
    pub pending: Option<Pending>,
}

/// A change to `expected/` that [`Suite::bless`] can make.
pub enum Pending {
    Write(Box<Update>),
    Prune,
}

/// `updated` is what `rules` make of `new`, given that the expected directory holds `seen`.
pub struct Update {
    pub(super) seen: Option<Tree>,
    pub(super) new: Tree,
    pub(super) updated: Tree,
    pub(super) rules: Rules,
}

impl Outcome {
    /// Times `work` as it fills in the case. However it fails, the other cases still get their results.
    pub fn of(case: Case, work: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let started = Instant::now();
        let mut outcome = Self { case, unmatched: Vec::new(), pending: None };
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
    pub fn recover(&self, action: Action) -> Result<()> {
        if matches!(action, Action::Update { dry_run: false, .. }) && self.expected().exists() {
            Store::lock(&self.expected())?;
        }
        Ok(())
    }

    /// Evaluates an entry, and blesses it if the plan is an update.
    pub fn run(&self, entry: &Entry, plan: Plan) -> Outcome {
        let mut outcome = self.evaluate(entry, plan);
        if let (Some(pending), Action::Update { dry_run, prune }) = (outcome.pending.take(), plan.action)
            && (prune || !matches!(pending, Pending::Prune))
        {
            self.bless(&mut outcome.case, pending, dry_run);
        }
        outcome
    }

    /// Makes the change, and records in the case that it was written, or why not.
    pub fn bless(&self, case: &mut Case, pending: Pending, dry_run: bool) {
        let written = match pending {
            Pending::Prune if dry_run => Ok(()),
            Pending::Prune => Store::lock(&self.expected()).and_then(|store| store.remove(&case.name)),
            Pending::Write(_) if dry_run => write::refuse_link(&case.root),
            Pending::Write(update) => Store::lock(&self.expected()).and_then(|store| {
                let Update { seen, new, mut updated, rules } = *update;
                // Another process may have written since the fixture was evaluated.
                let old = store.read(&case.name)?;
                if old.as_ref().map(Tree::held) != seen.as_ref().map(Tree::held) {
                    updated = diff::compare(old.as_ref().unwrap_or(&Tree::new()), &new, &rules).updated;
                }
                store.replace(&case.name, old.as_ref(), &updated)
            }),
        };
        match written {
            Ok(()) => case.written = true,
            Err(error) => case.errors = error.0,
        }
    }
}
