//! One result type, rendered for people and for CI.

mod model;

pub use model::{Case, Checked, Mode, Presence, Report, Status, stale_accept};

use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// JUnit XML, with a test case for each fixture
    Junit,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations, then the text report
    Github,
    /// For a pull-request comment
    Markdown,
    /// One self-contained page, with a picture of each network
    Html,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub format: Format,
    /// List every flow with its hops, and cut no list of changes short.
    pub verbose: bool,
    /// Write ANSI styles in the text format.
    pub colour: bool,
}

impl Options {
    /// Whether the report shows flows even of cases that pass.
    pub fn needs_flows(self) -> bool {
        self.verbose || matches!(self.format, Format::Json | Format::Html)
    }
}

pub fn render(report: Report, _options: Options) -> String {
    report.cases.iter().map(|case| format!("{} {}\n", case.status(report.mode), case.name)).collect()
}

/// Errors, warnings and notes with their excerpts, for standard error.
pub fn render_diagnostics(diagnostics: &[Diagnostic], _colour: bool) -> String {
    diagnostics.iter().map(|diagnostic| format!("{}: {diagnostic}\n", diagnostic.level)).collect()
}

/// The cases' errors, for standard error. The text format only names the cases that have one.
pub fn render_errors(report: &Report, colour: bool) -> String {
    report.cases.iter().map(|case| render_diagnostics(&case.errors, colour)).collect()
}
