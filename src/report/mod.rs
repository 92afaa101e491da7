//! One result type, rendered for people and for CI.

mod accept;
mod annotations;
mod baseline;
mod changes;
mod checked;
mod condense;
mod coverage;
mod detail;
mod escape;
mod excerpt;
mod github;
mod html;
mod hunk;
mod json;
mod junit;
mod machines;
mod markdown;
mod model;
mod plain;
mod remedy;
mod review;
mod rows;
mod runs;
mod sarif;
mod summary;
mod sweep;
#[cfg(test)]
mod tests;
mod text;

pub use accept::Advice;
pub use baseline::{Baseline, Relation};
pub use checked::{Checked, stale_accept};
pub use condense::condense;
pub use coverage::{Coverage, CoveredBlock};
pub use escape::line as escape_line;
pub use model::{Case, Presence, Report, ReportMode, Status};
pub use remedy::NextStep;
pub use review::{ReviewQuestion, questions};
pub use sweep::{Axis, Combination, Sweep};

use crate::secrets::Mask;
use crate::source::Diagnostic;
use checked::Standing;
use detail::Detail;
use excerpt::Excerpts;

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
    /// List every flow with its hops, and cut nothing short.
    pub verbose: bool,
    /// Write ANSI styles in the text format.
    pub colour: bool,
}

impl Options {
    fn detail(self) -> Detail {
        if self.verbose { Detail::FULL } else { Detail::BRIEF }
    }

    /// Whether the report shows flows even of cases that pass.
    pub fn needs_flows(self) -> bool {
        self.verbose || matches!(self.format, Format::Json | Format::Html)
    }
}

/// The report, for standard output.
pub fn render(mut report: Report, options: Options) -> String {
    report.drop_judgements();
    for notice in &mut report.notices {
        Mask::default().diagnostic(notice);
    }
    // Most cases are condensed already, but no format may rely on that.
    report.cases.iter_mut().for_each(condense);
    if report.mode == ReportMode::Check {
        accept::name_checked_folders(&mut report);
    }
    sweep::share_findings(&mut report, matches!(options.format, Format::Text | Format::Github | Format::Markdown));
    let json = |text: String| escape::without_commands(&text, ":", r"\u005b");
    let markup = |text: String| escape::without_commands(&text, "&#58;", "&#91;");
    match options.format {
        Format::Text => escape::log(&text::render(&report, options)),
        Format::Json => json(json::render(&report)),
        Format::Junit => markup(junit::render(&report, options.detail())),
        Format::Sarif => json(sarif::render(&report)),
        Format::Github => github::render(&report, options),
        Format::Markdown => escape::log(&markdown::render(&report, options.detail())),
        Format::Html => markup(html::render(&report, options.verbose)),
    }
}

/// Only the faults, as text.
pub fn render_faults(mut report: Report, options: Options) -> String {
    sweep::share_findings(&mut report, true);
    escape::log(&text::faults(&report, Options { verbose: false, ..options }))
}

/// Errors, warnings and notes with their excerpts, for standard error.
pub fn render_diagnostics(diagnostics: &[Diagnostic], colour: bool) -> String {
    draw_masked(diagnostics, &Case::default(), colour)
}

/// The cases' errors, for standard error. The text format only names the cases that have one.
pub fn render_errors(report: &Report, colour: bool) -> String {
    let mut alike: indexmap::IndexMap<String, Vec<&Case>> = indexmap::IndexMap::new();
    for case in report.cases.iter().filter(|case| !case.errors.is_empty()) {
        alike.entry(draw_masked(&case.errors, case, colour)).or_default().push(case);
    }
    let draw = |(errors, cases): (String, Vec<&Case>)| {
        let common = if cases.len() > 1 { sweep::Common::of(&cases, &report.cases) } else { None };
        let heading = match common {
            Some(common) => common.describe(),
            None => format!("in {}", crate::wording::list(&cases.iter().map(|it| &it.name).collect::<Vec<_>>(), 5)),
        };
        if report.cases.len() > 1 { escape::log(&format!("{}:\n", escape::line(&heading))) + &errors } else { errors }
    };
    alike.into_iter().map(draw).collect()
}

fn draw_masked(diagnostics: &[Diagnostic], case: &Case, colour: bool) -> String {
    let (mask, excerpts) = (case.mask(), Excerpts::new(case, colour));
    let draw = |mut diagnostic: Diagnostic| {
        mask.diagnostic(&mut diagnostic);
        excerpts.diagnostic(&diagnostic)
    };
    escape::log(&diagnostics.iter().cloned().map(draw).collect::<Vec<_>>().join("\n"))
}
