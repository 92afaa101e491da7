//! Evaluating one fixture: generate, check and compare. Nothing is written.

use std::path::Path;

use regex::Regex;

use super::coverage::Created;
use super::custody::{self, Custody, FileOwner};
use super::prune::DirectoryState;
use super::run::{Pending, Update};
use super::{CatalogEntry, FinishedCase, Fixture, Plan, Suite, fixture, storable, unused, validate};
use crate::check::{Finding, Traced, judge};
use crate::diff::{self, Pattern};
use crate::document::Spanned;
use crate::generate::input::FACTS_FILE;
use crate::generate::{Failure, Generated, Generator, kops, module};
use crate::report::{Advice, Case, Checked, NextStep, Presence, stale_accept};
use crate::secrets::Mask;
use crate::source::{Diagnostic, Error, Level, Result, Span};
use crate::tree::write::Store;
use crate::tree::{Tree, TreePath};

impl Suite {
    pub fn evaluate(&self, entry: &CatalogEntry, plan: Plan) -> FinishedCase {
        FinishedCase::of(Case::new(&entry.name, self.expected().join(&entry.name)), |outcome| {
            let Some(folder) = &entry.folder else {
                outcome.case.presence = Presence::OnlyOld;
                outcome.pending = Some(Pending::Prune(DirectoryState::of(&outcome.case.root)?));
                return Ok(());
            };
            outcome.case.config = Some(self.fixtures().join(folder).join(fixture::CONFIG_FILE));
            outcome.case.combination = entry.layer().and_then(|layer| layer.combination.clone());
            let mut fixture = Fixture::load(self, entry)?;
            outcome.case.strict = plan.strict || fixture.config.strict;
            if let Generator::Module(module) = &fixture.config.generator {
                outcome.case.source_root = Some(module.folder(&fixture.input)?);
            }
            match fixture.config.expect_error.clone() {
                Some(expected) => outcome.case.failures = check_refusal(&mut fixture, &expected)?,
                None => self.evaluate_output(entry, &mut fixture, plan, outcome)?,
            }
            if !fixture.config.keeps_golden() && outcome.case.root.symlink_metadata().is_ok() {
                let message = format!("{} is not compared: this fixture keeps no golden", outcome.case.root.display());
                outcome.case.notices.push(Diagnostic::warning(message).help("delete it"));
                outcome.case.presence = Presence::OnlyOld;
                if !outcome.case.has_fault() {
                    outcome.pending = Some(Pending::Prune(DirectoryState::of(&outcome.case.root)?));
                }
            }
            Ok(())
        })
    }

    fn evaluate_output(
        &self,
        entry: &CatalogEntry,
        fixture: &mut Fixture,
        plan: Plan,
        outcome: &mut FinishedCase,
    ) -> Result<()> {
        let mut generated = fixture.generate()?;
        let (case, config) = (&mut outcome.case, &fixture.config);
        // Notes on stand-ins would repeat for every fixture.
        case.notices.extend(generated.notices.drain(..).filter(|it| plan.shown.verbose || it.level != Level::Note));
        let is_module = generated.module.is_some();
        if let (Some(module), Some(folder)) = (&generated.module, &case.source_root) {
            outcome.created = Created::in_module(&module.configuration, folder)?;
        }
        if let Some(result) = generated.run.take() {
            case.add_run_result(result);
        }
        case.failures.extend(validate::run(config.validators, &generated)?);
        let provenance = generated.provenance.take();
        let mut traced = fixture.tracer().trace_generated(&mut generated)?;

        let update = if config.golden {
            self.compare_with_golden(entry, fixture, generated, &mut traced, outcome)?
        } else {
            None
        };
        let case = &mut outcome.case;
        let mut checked = Checked::new(traced, &config.accepts, plan.shown.needs_flows());
        if let Some(provenance) = &provenance {
            super::point_at_spec(&mut checked, provenance);
        }

        // What the suite or a matrix shares is judged over all its fixtures, and what a base says is judged there.
        if let Some(own) = entry.layer().filter(|layer| layer.combination.is_none()) {
            let own = super::Config::default().with(own.definition.settings.clone().without_generator())?;
            case.failures.extend(own.accepts.iter().filter(|accept| !checked.used(accept)).map(stale_accept));
            case.failures.extend(unused::unused_flows(&own.flow_rules, &[&entry.name]));
            case.notices
                .extend(own.patterns().filter(|it| outcome.unmatched.contains(it)).map(Pattern::matched_nothing));
        }
        // Most modules start no machine, and then there is nothing to have a verdict on.
        if is_module && checked.traced == 0 && checked.machines.is_empty() {
            case.notices.extend(Mask::new(&checked.secrets).guard(Error(checked.notices)).0);
        } else {
            case.checked = Some(checked);
        }

        if case.has_fault() {
            offer_facts(fixture, case)?;
        } else {
            outcome.pending = update.map(Pending::Write);
        }
        Ok(())
    }

    /// Gives the case its diff, and whatever keeps the output from being stored. `None` if no update is due.
    fn compare_with_golden(
        &self,
        entry: &CatalogEntry,
        fixture: &Fixture,
        mut generated: Generated,
        traced: &mut Traced,
        outcome: &mut FinishedCase,
    ) -> Result<Option<Update>> {
        let (case, config) = (&mut outcome.case, &fixture.config);
        let is_module = matches!(config.generator, Generator::Module(_));
        let seen = Store::peek(&self.expected(), &case.name)?;
        if is_module {
            case.notices.extend(seen.as_ref().and_then(module::upgrade_notice));
        }
        let golden = seen.clone().unwrap_or_default();
        let others = sort_out_other_files(&case.root, &golden, &mut generated.tree).unwrap_or_else(|error| {
            // Without git's answer nothing may be deleted, but the changes can still be shown.
            case.failures.extend(error.0);
            OtherFiles::default()
        });
        let (old, new, mut comparison) = compare(golden, generated, fixture);
        // What is no part of the golden stays as it is, whatever a `redact` matches in it.
        comparison.unredacted.retain(|file| !others.of_checkout.held().contains_key(file));
        for (file, bytes) in others.of_checkout.held() {
            comparison.updated.insert(file.clone(), bytes.as_slice());
        }
        let lost = Vec::from_iter(others.of_user.iter().filter(|file| !comparison.updated.held().contains_key(*file)));
        if !lost.is_empty() {
            case.failures.push(custody::would_lose(&case.root, &lost));
        }
        case.failures.extend(storable::case_clash(&comparison.updated));
        if matches!(config.generator, Generator::Command(_) | Generator::Function(_)) {
            case.failures.extend(storable::new_credentials(&case.root, &old, &comparison.updated, &config.test_data));
        }
        if !is_module {
            case.notices.extend(fixture.tracer().add_effects(&mut comparison.diff, &old, &new, traced));
        } else if seen.is_some() && !comparison.diff.is_empty() {
            fixture.tracer().add_cuts(&mut comparison.diff, traced);
        }
        case.presence = if seen.is_some() { Presence::Both } else { Presence::OnlyNew };
        case.notices.extend(comparison.unredacted_warning());
        (case.diff, outcome.unmatched) = (comparison.diff, comparison.unmatched);
        if seen.is_none() {
            entry.orphans.show_rename(&self.expected(), &new, fixture.tracer(), traced, case);
        }
        let is_due = case.differs() || !comparison.unredacted.is_empty();
        Ok(is_due.then(|| Update { seen, updated: comparison.updated }))
    }
}

/// The files that only the expected directory has, and that no update may delete.
#[derive(Default)]
struct OtherFiles {
    of_user: Vec<TreePath>,
    /// Those that git ignores.
    of_checkout: Tree,
}

/// Those that git ignores are added to the output, so that they are neither a change nor deleted.
fn sort_out_other_files(directory: &Path, golden: &Tree, output: &mut Tree) -> Result<OtherFiles> {
    let others = Vec::from_iter(golden.held().iter().filter(|(file, _)| !output.held().contains_key(*file)));
    let mut sorted = OtherFiles::default();
    if others.is_empty() {
        return Ok(sorted);
    }
    let custody = Custody::of(directory)?;
    for (file, bytes) in others {
        match custody.owner(file) {
            FileOwner::Golden | FileOwner::Unknown => {}
            FileOwner::ThisCheckout => {
                output.insert(file.clone(), bytes.as_slice());
                sorted.of_checkout.insert(file.clone(), bytes.as_slice());
            }
            FileOwner::User => sorted.of_user.push(file.clone()),
        }
    }
    Ok(sorted)
}

/// Both trees as they were compared. Paths of this checkout are taken out only if the trees differ with them in,
/// since a golden may hold them, or a `redact` cover them.
fn compare(old: Tree, generated: Generated, fixture: &Fixture) -> (Tree, Tree, diff::Comparison) {
    let (rules, mut paths) = (&fixture.config.rules, generated.local_paths);
    let comparison = diff::compare(&old, &generated.tree, rules);
    if comparison.diff.is_empty() {
        return (old, generated.tree, comparison);
    }
    let Some(new) = paths.replaced_in(&generated.tree) else { return (old, generated.tree, comparison) };
    let replaced_old = paths.replaced_in(&old).unwrap_or_else(|| old.clone());
    let comparison = diff::compare(&replaced_old, &new, rules);
    // Telling fixed text from a path of this checkout means reading the suite, which a pass has no need of.
    if comparison.diff.is_empty() || !paths.spare_fixed_text(&generated.tree) {
        return (replaced_old, new, comparison);
    }
    let new = paths.replaced_in(&generated.tree).unwrap_or(generated.tree);
    let old = paths.replaced_in(&old).unwrap_or(old);
    let comparison = diff::compare(&old, &new, rules);
    (old, new, comparison)
}

/// What is wrong, unless the generator refuses the fixture with a matching message.
fn check_refusal(fixture: &mut Fixture, expected: &Spanned<Regex>) -> Result<Vec<Diagnostic>> {
    // An edit that cannot be made is a mistake in the fixture, and no refusal of it.
    let files = &fixture.input.files;
    if files.edits().next().is_some() {
        if fixture.is_built_in() { files.spec().map(drop) } else { files.edited().map(drop) }?;
    }
    let failure = |message: &str, place: &Span, help: &str| Diagnostic::error(message).at(place).help(help);
    let refusal = match fixture.generate() {
        Err(Failure::Refused(refusal)) => refusal,
        Err(Failure::Broke(error)) => return Err(error),
        // A run reports a failed validation as its own result.
        Ok(Generated { run: Some(run), .. }) if !run.failures.is_empty() => Error(run.failures),
        Ok(_) => {
            let help = "mend the generator, or remove `expect-error` if this input is now valid";
            return Ok(vec![failure("the generator took a fixture that it should refuse", &expected.span, help)]);
        }
    };
    let errors: Vec<_> = refusal.0.into_iter().filter(|problem| problem.level == Level::Error).collect();
    if errors.iter().any(|error| expected.is_match(&error.message)) {
        return Ok(Vec::new());
    }
    let help = "if the generator's message below is the right one, make the pattern match it";
    let mismatch = failure("the generator refused this fixture, but with another message", &expected.span, help);
    Ok([vec![mismatch], errors].concat())
}

/// Offers the load balancer's addresses, in place of an accept, for each finding that goes away once it has some.
fn offer_facts(fixture: &mut Fixture, case: &mut Case) -> Result<()> {
    let input = &mut fixture.input;
    if !matches!(fixture.config.generator, Generator::BuiltIn)
        || kops::stand_in_addresses(input.files.spec()?, &input.facts)?.is_empty()
    {
        return Ok(());
    }
    input.facts.aws.load_balancer_addresses.insert("api".to_owned(), crate::facts::aws::Addresses::AUTO);
    let tree = fixture.generate()?.tree;
    let left = judge(&fixture.tracer().trace(&tree)?.flows, &fixture.config.accepts).findings;
    let is_mended = |old: &Finding| left.iter().all(|it| (it.cause, &it.sources) != (old.cause, &old.sources));
    let file = fixture.input.files.folder().join(FACTS_FILE);
    let remedy = NextStep {
        lead: format!("To give the load balancer stand-in addresses, add to {}", file.display()),
        paste: "aws:\n  loadBalancerAddresses:\n    api: auto".to_owned(),
    };
    let mended: Vec<usize> = itertools::Itertools::positions(case.findings().iter(), is_mended).collect();
    case.advice.extend(mended.into_iter().map(|index| (index, Advice::Facts(remedy.clone()))));
    Ok(())
}
