//! The suite under `cargo test` and cargo-nextest.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, ColorSetting, Conclusion, Failed, Trial};

use super::{CONFIG_FILE, Plan, Suite, SuiteAction};
use crate::generate::Generator;
use crate::report::{self, Report, Status};
use crate::source::{Diagnostic, Result};

const UPDATE_VARIABLE: &str = "UPDATE_GOLDEN";

/// Runs each fixture of a suite as a test of its own, under `cargo test` or cargo-nextest.
///
/// Declare a test without the standard harness in `Cargo.toml`:
///
/// ```toml
/// [[test]]
/// name = "golden"
/// harness = false
/// ```
///
/// and write `tests/golden.rs`:
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     goldpath::Harness::new(".").run()
/// }
/// ```
///
/// A test fails if its output differs from `expected/`, or if the check finds a fault in it.
/// With `UPDATE_GOLDEN=1` the tests update `expected/` instead, and still fail on a fault.
/// `UPDATE_GOLDEN=prune` also removes expected directories that have no fixture.
#[must_use = "no test runs until `run` is called"]
pub struct Harness {
    root: PathBuf,
    generator: Option<Generator>,
}

impl Harness {
    /// The suite whose `fixtures/` and `expected/` are in `root`. Cargo runs tests in the package's folder.
    ///
    /// The generator is the one that `goldpath.toml` names, or else the built-in one for kOps specs.
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self { root: root.as_ref().to_owned(), generator: None }
    }

    /// Generates with a program and its arguments, in which `{fixture}` and `{out}` stand for those folders.
    ///
    /// This takes the place of `command` in `goldpath.toml`. A `fixture.toml` can still override it.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     goldpath::Harness::new(".").command(["sh", "{fixture}/render.sh", "{out}"]).run()
    /// }
    /// ```
    pub fn command(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { generator: Some(Generator::Command(words.into_iter().map(Into::into).collect())), ..self }
    }

    /// Generates with a function, which is given a fixture's folder and an empty folder to write into.
    ///
    /// It is called from several threads at once, with no timeout. A `fixture.toml` can still override it.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     goldpath::Harness::new(".")
    ///         .generator(|fixture, out| {
    ///             let name = std::fs::read_to_string(fixture.join("name.txt"))?;
    ///             Ok(std::fs::write(out.join("main.tf"), format!("locals {{ name = {name:?} }}\n"))?)
    ///         })
    ///         .run()
    /// }
    /// ```
    pub fn generator(
        self,
        generate: impl Fn(&Path, &Path) -> Result<(), Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Self {
        Self { generator: Some(Generator::Function(Arc::new(generate))), ..self }
    }

    /// Runs the tests that this process's arguments select. Return the result from `main`.
    #[must_use = "return this from `main`, or failing tests will pass"]
    pub fn run(self) -> ExitCode {
        let update = env::var_os(UPDATE_VARIABLE).unwrap_or_default();
        let (arguments, filters) = parse(env::args_os());
        self.run_with(&arguments, &filters, &update.to_string_lossy()).exit_code()
    }

    fn run_with(self, arguments: &Arguments, filters: &[String], update: &str) -> Conclusion {
        let colour = match arguments.color {
            Some(ColorSetting::Always) => true,
            Some(ColorSetting::Never) => false,
            _ => anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never,
        };
        // A suite that cannot be read is one failing test, so that `--list` and nextest still work.
        let mut trials = self.trials(update, colour).unwrap_or_else(|error| {
            vec![Trial::test(CONFIG_FILE, move || Err(report::render_diagnostics(&error.0, colour).into()))]
        });
        let only = |filter: &String| Arguments { filter: Some(filter.clone()), ..arguments.clone() };
        trials.retain(|trial| filters.is_empty() || filters.iter().any(|filter| !only(filter).is_filtered_out(trial)));
        libtest_mimic::run(arguments, trials)
    }

    fn trials(self, update: &str, colour: bool) -> Result<Vec<Trial>> {
        let mut suite = Suite::open(&self.root)?;
        if let Some(generator) = self.generator {
            suite.config.generator = generator;
        }
        let plan =
            Plan { action: action(update)?, strict: false, shown: report::Options { colour, ..Default::default() } };
        let suite = Arc::new(suite);
        let entries = Arc::new(suite.entries()?);
        let mut trials = Vec::new();
        for entry in entries.iter().cloned() {
            let suite = suite.clone();
            trials.push(Trial::test(entry.name.clone(), move || {
                suite.recover(plan.action)?;
                conclude(Report::new(plan.action.mode(), vec![suite.run(&entry, plan).case]), plan.shown)
            }));
        }
        // A file whose accepts many tests share is a test itself, which fails if none of them needs one.
        for (index, shared) in suite.shared_settings(&entries).iter().enumerate() {
            if plan.action == SuiteAction::Test && shared.can_go_stale() {
                let (suite, entries) = (suite.clone(), entries.clone());
                trials.push(Trial::test(&shared.file, move || {
                    match &suite.shared_settings(&entries)[index].find_unused(&suite)?[..] {
                        [] => Ok(()),
                        stale => Err(report::render_diagnostics(stale, colour).into()),
                    }
                }));
            }
        }
        Ok(trials)
    }
}

impl std::fmt::Debug for Harness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Harness").field("root", &self.root).finish_non_exhaustive()
    }
}

/// Cargo hands `cargo test -- one two` to every test target, and libtest-mimic by itself takes only one filter.
fn parse(words: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> (Arguments, Vec<String>) {
    let command = Arguments::command().mut_args(|argument| match argument.get_id().as_str() {
        "filter" => argument.action(ArgAction::Append),
        "nocapture" => argument.alias("no-capture"),
        _ => argument,
    });
    let mut matches = command.get_matches_from(words);
    let filters = matches.try_remove_many("filter").into_iter().flatten().flatten().collect();
    (Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), filters)
}

fn action(update: &str) -> Result<SuiteAction> {
    match update {
        "" | "0" | "false" => Ok(SuiteAction::Test),
        "1" | "true" => Ok(SuiteAction::Update { dry_run: false, prune: false }),
        "prune" => Ok(SuiteAction::Update { dry_run: false, prune: true }),
        other => Err(Diagnostic::error(format!("{UPDATE_VARIABLE} is `{other}`"))
            .help("set it to 1 to update, to `prune` to remove orphans too, or to 0 to test")
            .into()),
    }
}

fn conclude(mut report: Report, shown: report::Options) -> Result<(), Failed> {
    let cargo_test = format!("cargo test --test {}", test_target());
    report.update_command = format!("{UPDATE_VARIABLE}=1 {cargo_test} -- --exact");
    report.prune_command = format!("{UPDATE_VARIABLE}=prune {cargo_test}");
    if report.status() != Status::Passed {
        return Err((report::render_errors(&report, shown.colour) + &report::render(report, shown)).into());
    }
    if report.cases.iter().any(|case| case.differs() || !case.notices.is_empty()) {
        anstream::eprint!("{}", report::render(report, shown));
    }
    Ok(())
}

/// Cargo names a test's executable after its target, and a hash.
fn test_target() -> String {
    let executable = PathBuf::from(env::args_os().next().unwrap_or_default());
    let stem = executable.file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit_once('-').map_or(&*stem, |(target, _)| target).to_owned()
}

#[cfg(test)]
mod tests;
