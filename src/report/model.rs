//! The one result that `test`, `update-golden`, `new`, `diff` and `check` all fill in.

use std::path::PathBuf;
use std::time::Duration;

use super::{Baseline, Checked, Relation, Standing};
use crate::check::{Accepted, Finding, Flow, Severity, Verdict};
use crate::diff::Diff;
use crate::source::{Base, Diagnostic, Span};
use crate::tree::TreePath;

/// The command that a report answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportMode {
    Test,
    Diff,
    Check,
    Tftest,
    Update {
        dry_run: bool,
    },
    /// The changes are those from the fixture that the new one was copied from.
    New,
}

impl ReportMode {
    pub fn fails_on_changes(self) -> bool {
        matches!(self, Self::Test | Self::Diff)
    }

    /// What the command's cases are called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Check => "path",
            Self::Diff => "folder",
            Self::Tftest => "run",
            _ => "fixture",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Report {
    pub mode: ReportMode,
    pub cases: Vec<Case>,
    /// About the run as a whole. One of level `Error` fails it.
    pub notices: Vec<Diagnostic>,
    /// For `test --coverage`.
    pub coverage: Option<super::Coverage>,
    /// Whether filters left some fixtures out.
    pub is_partial: bool,
    /// How this user updates goldens. Fixtures' names are put after it.
    pub update_command: String,
    /// How this user removes the expected directories that have no fixture.
    pub prune_command: String,
}

/// One fixture, checked path or compared folder.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub name: String,
    /// The folder that the paths in changes and findings start from, as the user would type it:
    /// the expected directory, the checked folder, or the new side of a diff.
    pub root: PathBuf,
    /// Where the paths in findings and errors start instead, if they point into a Terraform module.
    pub source_root: Option<PathBuf>,
    /// The file that an `[[accept]]` belongs in, whether or not it exists yet.
    pub config: Option<PathBuf>,
    pub duration: Duration,
    /// Whether an unknown fails.
    pub strict: bool,
    pub presence: Presence,
    /// For a new output, what `diff` compares it with.
    pub baseline: Option<Baseline>,
    pub diff: Diff,
    pub checked: Option<Checked>,
    /// For a plan against applied state, the verdict on that state.
    pub prior_verdict: Option<Verdict>,
    /// Bad input, or a generator that failed.
    pub errors: Vec<Diagnostic>,
    /// Other reasons to fail, such as a stale accept or a failed `validate`. Each help says what resolves it.
    pub failures: Vec<Diagnostic>,
    /// Warnings and notes.
    pub notices: Vec<Diagnostic>,
    /// Whether an update wrote, or in a dry run would write, the changes. For an orphan: whether it was pruned.
    pub written: bool,
    /// For `tftest`.
    pub run: Option<super::runs::TestRun>,
    /// Whether it is, or follows, a `run` block that could not be decided.
    pub is_undecided: bool,
    /// For a fixture that a matrix makes.
    pub combination: Option<super::Combination>,
    /// By the index of a finding.
    pub advice: std::collections::BTreeMap<usize, super::Advice>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    Both,
    /// A fixture with no expected directory yet, or a folder that only the new side has.
    OnlyNew,
    /// An expected directory with no fixture, or a folder that only the old side has.
    OnlyOld,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Error,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        self as u8
    }
}

impl Case {
    pub fn new(name: impl Into<String>, root: impl Into<PathBuf>) -> Self {
        Self { name: name.into(), root: root.into(), ..Self::default() }
    }

    pub fn findings(&self) -> &[Finding] {
        self.checked.as_ref().map_or(&[], |checked| &checked.findings)
    }

    pub fn accepted(&self) -> &[Accepted] {
        self.checked.as_ref().map_or(&[], |checked| &checked.accepted)
    }

    pub fn flows(&self) -> &[Flow] {
        self.checked.as_ref().map_or(&[], |checked| &checked.flows)
    }

    pub fn all_notices(&self) -> impl Iterator<Item = &Diagnostic> {
        self.notices.iter().chain(self.checked.iter().flat_map(|checked| &checked.notices))
    }

    /// Errors, failures and notices, in that order.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.errors.iter().chain(&self.failures).chain(self.all_notices())
    }

    /// `diff` traces flows only to say what changes do to them. A new output has no earlier check to rely on.
    pub(super) fn is_judged(&self, mode: ReportMode) -> bool {
        mode != ReportMode::Diff || self.presence == Presence::OnlyNew
    }

    pub(super) fn is_renamed(&self) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.relation == Relation::RenamedFrom)
    }

    /// Whether its changes are those from its own earlier state.
    pub(super) fn has_old_side(&self) -> bool {
        self.presence == Presence::Both || self.is_renamed()
    }

    /// Why a case that passes is not clean, if it is not.
    pub(super) fn caveat(&self, mode: ReportMode) -> Option<Standing> {
        let is_judged = mode != ReportMode::Diff && self.status(mode) == Status::Passed;
        if is_judged && self.is_undecided {
            return Some(Standing::Unknown);
        }
        self.checked.as_ref().map(Checked::standing).filter(|standing| is_judged && *standing != Standing::Clean)
    }

    /// A file of the case's tree, as it would be typed in the working directory.
    pub fn path_in_tree(&self, file: &str) -> String {
        TreePath::of(&self.root).join(file).to_string()
    }

    pub fn path_of(&self, span: &Span) -> String {
        match span.source().base() {
            Base::Tree => {
                TreePath::of(self.source_root.as_ref().unwrap_or(&self.root)).join(span.source().path()).to_string()
            }
            Base::WorkingDirectory => span.source().path().to_owned(),
        }
    }

    pub fn is_failed_by(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || (self.strict && finding.severity == Severity::Unknown)
    }

    /// Whether something is wrong that updating the goldens would not mend.
    pub fn has_fault(&self) -> bool {
        let verdict = self.checked.as_ref().map(|checked| checked.verdict);
        !self.failures.is_empty()
            || verdict == Some(Verdict::Fault)
            || (self.strict && verdict == Some(Verdict::Unknown))
    }

    pub fn differs(&self) -> bool {
        !self.diff.is_empty() || self.presence != Presence::Both
    }

    pub fn status(&self, mode: ReportMode) -> Status {
        if !self.errors.is_empty() {
            Status::Error
        } else if (self.has_fault() && mode != ReportMode::Diff) || (self.differs() && mode.fails_on_changes()) {
            Status::Failed
        } else {
            Status::Passed
        }
    }
}

impl Report {
    pub fn new(mode: ReportMode, cases: Vec<Case>) -> Self {
        let update_command = "goldpath update-golden".to_owned();
        Self {
            mode,
            cases,
            notices: Vec::new(),
            coverage: None,
            is_partial: false,
            prune_command: format!("{update_command} --prune"),
            update_command,
        }
    }

    pub(super) fn drop_judgements(&mut self) {
        let unjudged = self.cases.iter_mut().filter(|case| !case.is_judged(self.mode));
        for checked in unjudged.filter_map(|case| case.checked.as_mut()) {
            (checked.findings, checked.accepted, checked.notices, checked.machines) = Default::default();
        }
    }

    pub(super) fn caveat(&self) -> Option<Standing> {
        self.cases.iter().filter_map(|case| case.caveat(self.mode)).max()
    }

    pub fn status(&self) -> Status {
        let own = self.notices.iter().any(|notice| notice.level == crate::source::Level::Error);
        let cases = self.cases.iter().map(|case| case.status(self.mode));
        cases.chain(own.then_some(Status::Failed)).max().unwrap_or(Status::Passed)
    }
}
