//! Settings that many cases share, and that none of them had a use for.

use std::path::Path;

use itertools::Itertools;

use super::{CatalogEntry, Config, FinishedCase, Fixture, Suite};
use crate::check::{Accept, FlowRule, judge};
use crate::generate::Generator;
use crate::report::{Case, Presence, stale_accept};
use crate::source::{Diagnostic, Level, Result};
use crate::tree::TreePath;
use crate::tree::write::Store;

/// Settings, and the fixtures that they are written for: the suite's, or one matrix's.
pub struct Shared<'a> {
    /// The file that holds the settings, from the suite's root.
    pub file: String,
    config: Config,
    entries: Vec<&'a CatalogEntry>,
}

/// An error for each shared accept, and a warning for each shared pattern, that matched in no case.
///
/// `outcomes` must be of every case that shares `shared`.
pub fn unused_settings<'a>(shared: &Config, outcomes: impl IntoIterator<Item = &'a FinishedCase>) -> Vec<Diagnostic> {
    let outcomes = outcomes.into_iter().collect_vec();
    // The case that could not be run may be the one that needs them.
    if outcomes.iter().any(|outcome| !outcome.case.errors.is_empty()) {
        return Vec::new();
    }
    let checked = || outcomes.iter().filter_map(|outcome| outcome.case.checked.as_ref());
    let accepts = shared.accepts.iter().filter(|accept| !checked().any(|checked| checked.used(accept)));
    let live = || outcomes.iter().filter(|outcome| outcome.case.presence != Presence::OnlyOld);
    let patterns = shared.patterns().filter(|pattern| live().all(|outcome| outcome.unmatched.contains(pattern)));
    accepts.map(stale_accept).chain(patterns.map(|pattern| pattern.matched_nothing())).collect()
}

/// A checked folder's path from the root of the file system, which is what `case` is held against.
pub fn full_name(case: &Case) -> String {
    let path = std::path::absolute(Path::new(".").join(&case.root)).unwrap_or_else(|_| case.root.clone());
    TreePath::of(&path).to_string()
}

/// What `check` made no use of. One file may serve more folders than were named, so their settings are not stale.
pub fn unused_in(mut config: Config, outcomes: &[FinishedCase]) -> Vec<Diagnostic> {
    let names = outcomes.iter().map(|outcome| full_name(&outcome.case)).collect_vec();
    config.accepts.retain(|accept| names.iter().any(|name| accept.is_for(name)));
    let flows =
        unused_flows(&config.flow_rules, &names).into_iter().map(|it| Diagnostic { level: Level::Warning, ..it });
    unused_settings(&config, outcomes).into_iter().chain(flows).collect()
}

/// An error for each `[[flow]]` whose `case` matches none of these names, and which so asserts nothing.
pub fn unused_flows(rules: &[FlowRule], names: &[impl AsRef<str>]) -> Vec<Diagnostic> {
    let is_unused = |rule: &&FlowRule| !names.iter().any(|name| rule.is_for(name.as_ref()));
    let report = |rule: &FlowRule| {
        let problem = Diagnostic::error("the `case` of this [[flow]] matches no name, so it asserts nothing");
        problem.near(rule.written.as_ref()).help("correct the `case`, or delete the [[flow]]")
    };
    rules.iter().filter(is_unused).map(report).collect()
}

impl Suite {
    pub fn shared_settings<'a>(&self, entries: &'a [CatalogEntry]) -> Vec<Shared<'a>> {
        let fixtures = entries.iter().filter(|entry| !entry.is_orphan()).collect_vec();
        let in_a_matrix = fixtures.iter().filter(|entry| entry.layer().is_some_and(|it| it.combination.is_some()));
        let matrices = in_a_matrix.copied().into_group_map_by(|entry| &entry.folder).into_values();
        let matrices = matrices.filter_map(|entries| {
            let definition = &entries.first()?.layer()?.definition;
            // If the settings are wrong, each combination says so.
            let config = Config::default().with(definition.settings.clone()).ok()?;
            Some(Shared { file: format!("{}/{}", definition.name, super::fixture::CONFIG_FILE), config, entries })
        });
        let matrices = matrices.sorted_by(|a, b| a.file.cmp(&b.file));
        let file = super::CONFIG_FILE.to_owned();
        [Shared { file, config: self.config.clone(), entries: fixtures }].into_iter().chain(matrices).collect()
    }

    /// What is unused among the settings whose fixtures have all been run.
    pub fn unused(&self, all: &[CatalogEntry], outcomes: &[FinishedCase]) -> Vec<Diagnostic> {
        let by_name: std::collections::HashMap<_, _> = outcomes.iter().map(|it| (&it.case.name, it)).collect();
        let unused = |shared: Shared<'_>| {
            let ran: Vec<_> = shared.entries.iter().map(|it| by_name.get(&it.name).copied()).collect::<Option<_>>()?;
            let is_whole = ran.iter().all(|outcome| outcome.case.errors.is_empty());
            Some([unused_settings(&shared.config, ran), if is_whole { shared.unused_flows() } else { vec![] }].concat())
        };
        self.shared_settings(all).into_iter().filter_map(unused).flatten().collect()
    }
}

impl Shared<'_> {
    pub fn can_go_stale(&self) -> bool {
        !self.config.accepts.is_empty() || self.config.flow_rules.iter().any(|rule| rule.case.is_some())
    }

    fn unused_flows(&self) -> Vec<Diagnostic> {
        unused_flows(&self.config.flow_rules, &self.entries.iter().map(|entry| &entry.name).collect_vec())
    }

    /// For tests, which may each have a process of their own and cannot pool their results. This goes by
    /// `expected/`, which those tests hold equal to the output, in place of a slow command.
    pub fn find_unused(&self, suite: &Suite) -> Result<Vec<Diagnostic>> {
        let mut stale: Vec<Accept> = self.config.accepts.clone();
        for entry in &self.entries {
            if !stale.iter().any(|accept| accept.is_for(&entry.name)) {
                continue;
            }
            let mut fixture = Fixture::load(suite, entry)?;
            let is_ours = matches!(fixture.config.generator, Generator::BuiltIn | Generator::Module(_));
            let traced = match Store::peek(&suite.expected(), &entry.name)? {
                _ if fixture.config.expect_error.is_some() => continue,
                Some(golden) if !is_ours => fixture.tracer().trace(&golden)?,
                _ => {
                    let mut generated = fixture.generate()?;
                    fixture.tracer().trace_generated(&mut generated)?
                }
            };
            let mut used = judge(&traced.flows, &stale).accept_was_used.into_iter();
            stale.retain(|accept| used.next() != Some(true) || !accept.is_for(&entry.name));
        }
        Ok(stale.iter().map(stale_accept).chain(self.unused_flows()).collect())
    }
}
