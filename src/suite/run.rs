//! Evaluating a fixture (generate, check, compare), and blessing the result as a second step.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::{Entry, Fixture, Suite, fixture, validate};
use crate::diff::{self, Pattern, Rules};
use crate::report::{self, Case, Checked, Mode, Presence, stale_accept};
use crate::source::diagnostic::{Diagnostic, Level, Result};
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
    seen: Option<Tree>,
    new: Tree,
    updated: Tree,
    rules: Rules,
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
            && (prune || !entry.is_orphan)
        {
            self.bless(&mut outcome.case, pending, dry_run);
        }
        outcome
    }

    /// Writes nothing.
    pub fn evaluate(&self, entry: &Entry, plan: Plan) -> Outcome {
        Outcome::of(Case::new(&entry.name, self.expected().join(&entry.name)), |outcome| {
            if entry.is_orphan {
                (outcome.case.presence, outcome.pending) = (Presence::OnlyOld, Some(Pending::Prune));
                return Ok(());
            }
            self.evaluate_fixture(&Fixture::load(self, &entry.name)?, plan, outcome)
        })
    }

    fn evaluate_fixture(&self, fixture: &Fixture, plan: Plan, outcome: &mut Outcome) -> Result<()> {
        let (case, config) = (&mut outcome.case, &fixture.config);
        case.config = Some(fixture.input.folder.join(fixture::CONFIG_FILE));
        case.strict = plan.strict || config.strict;

        let generated = config.generator.run(&fixture.input, &config.command)?;
        // Notes on stand-ins would repeat for every fixture.
        case.notices.extend(generated.notices.into_iter().filter(|it| plan.shown.verbose || it.level != Level::Note));
        let new = generated.tree;
        let mut traced = fixture.tracer().trace(&new)?;

        let old = Store::peek(&self.expected(), &case.name)?;
        let none = Tree::new();
        let mut comparison = diff::compare(old.as_ref().unwrap_or(&none), &new, &config.rules);
        case.notices.extend(fixture.tracer().add_effects(
            &mut comparison.diff,
            old.as_ref().unwrap_or(&none),
            &mut traced,
        ));
        case.presence = if old.is_some() { Presence::Both } else { Presence::OnlyNew };
        case.notices.extend(comparison.unredacted_warning());
        case.diff = comparison.diff;
        let checked = Checked::new(traced, &config.accepts, plan.shown.needs_flows());

        // The suite's own accepts and patterns come first in the lists, and are judged over all its fixtures.
        let own_accepts = config.accepts.iter().zip(&checked.accept_was_used).skip(self.config.accepts.len());
        case.failures.extend(own_accepts.filter(|(_, used)| !**used).map(|(accept, _)| stale_accept(accept)));
        let is_shared = |pattern: &Pattern| self.config.patterns().any(|shared| shared == pattern);
        let (shared, own): (Vec<_>, Vec<_>) = comparison.unmatched.into_iter().partition(is_shared);
        case.notices.extend(own.iter().map(Pattern::matched_nothing));
        outcome.unmatched = shared;
        case.checked = Some(checked);
        case.failures.extend(validate::run(config.validators, &new)?);

        if (case.differs() || !comparison.unredacted.is_empty()) && !case.has_fault() {
            let update = Update { seen: old, new, updated: comparison.updated, rules: config.rules.clone() };
            outcome.pending = Some(Pending::Write(Box::new(update)));
        }
        Ok(())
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
