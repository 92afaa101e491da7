//! One fixture from start to end: generate, check, compare, and perhaps update.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::{Entry, Fixture, Suite, fixture, generator, validate};
use crate::diff::{self, Pattern};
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
}

impl Outcome {
    /// Times `work` as it fills in the case. However it fails, the other cases still get their results.
    pub fn of(case: Case, work: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let started = Instant::now();
        let mut outcome = Self { case, unmatched: Vec::new() };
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

    pub fn run(&self, entry: &Entry, plan: Plan) -> Outcome {
        Outcome::of(Case::new(&entry.name, self.expected().join(&entry.name)), |outcome| {
            if entry.is_orphan {
                self.run_orphan(&mut outcome.case, plan.action)
            } else {
                self.run_fixture(&Fixture::load(self, &entry.name)?, plan, outcome)
            }
        })
    }

    fn run_orphan(&self, case: &mut Case, action: Action) -> Result<()> {
        case.presence = Presence::OnlyOld;
        if let Action::Update { dry_run, prune: true } = action {
            if !dry_run {
                Store::lock(&self.expected())?.remove(&case.name)?;
            }
            case.written = true;
        }
        Ok(())
    }

    fn run_fixture(&self, fixture: &Fixture, plan: Plan, outcome: &mut Outcome) -> Result<()> {
        let (case, config) = (&mut outcome.case, &fixture.config);
        case.config = Some(fixture.folder.join(fixture::CONFIG_FILE));
        case.strict = plan.strict || config.strict;

        let generated = generator::generate(fixture)?;
        // That a fixture's image IDs are stand-ins is no news.
        case.notices.extend(generated.notices.into_iter().filter(|it| plan.shown.verbose || it.level != Level::Note));
        let new = generated.tree;
        let mut traced = fixture.tracer().trace(&new)?;

        let old = Store::peek(&self.expected(), &fixture.name)?;
        let comparison = fixture.tracer().compare(old.as_ref().unwrap_or(&Tree::new()), &new, &mut traced);
        case.presence = if old.is_some() { Presence::Both } else { Presence::OnlyNew };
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

        if let Action::Update { dry_run, .. } = plan.action
            && case.differs()
            && !case.has_fault()
        {
            write::refuse_link(&case.root)?;
            if !dry_run {
                self.bless(fixture, old.as_ref(), &new, comparison.updated)?;
            }
            case.written = true;
        }
        Ok(())
    }

    /// Writes `updated`, which was made from `seen` and `new` before the lock was taken.
    fn bless(&self, fixture: &Fixture, seen: Option<&Tree>, new: &Tree, mut updated: Tree) -> Result<()> {
        let store = Store::lock(&self.expected())?;
        let old = store.read(&fixture.name)?;
        if old.as_ref().map(Tree::held) != seen.map(Tree::held) {
            updated = diff::compare(old.as_ref().unwrap_or(&Tree::new()), new, &fixture.config.rules).updated;
        }
        store.replace(&fixture.name, old.as_ref(), &updated)
    }
}
