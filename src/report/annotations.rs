//! A report as messages at places in a repository, for SARIF and for GitHub.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::{Case, Report, ReportMode, remedy, rows, summary};
use crate::check::{Cause, Finding, Severity};
use crate::diff::{self, Change, Edit};
use crate::source::{Diagnostic, Label, Level};
use crate::tree::TreePath;
use crate::wording::count;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum AnnotationRule {
    #[strum(to_string = "{0}")]
    Cause(Cause),
    OutputChanged,
    NothingTraced,
    Configuration,
    Tftest,
    NotCovered,
}

pub struct Annotation {
    pub rule: AnnotationRule,
    pub level: Level,
    pub message: String,
    /// The first is the main place. Each is in a file, so there may be none.
    pub places: Vec<AnnotatedPlace>,
    /// Why a finding is accepted, if it is.
    pub accepted: Option<String>,
}

pub struct AnnotatedPlace {
    /// From the root of the repository, if the file is in one.
    pub file: String,
    pub line: usize,
    /// The first column, and the one after the last.
    pub columns: Option<(usize, usize)>,
    pub label: String,
}

/// The worst first, since GitHub shows only the first ten of a level.
pub fn collect(report: &Report) -> Vec<Annotation> {
    let collector = Collector { report, folder: std::env::current_dir().unwrap_or_default() };
    let nowhere = Case::default();
    let mut all = report.notices.iter().map(|notice| collector.diagnostic(&nowhere, notice)).collect_vec();
    all.extend(report.cases.iter().flat_map(|case| collector.case(case)));
    let cases = report.cases.iter().filter(|case| case.has_old_side()).collect_vec();
    let sections = diff::group(cases.iter().map(|case| (case.name.as_str(), &case.diff)));
    for section in sections.iter().rev() {
        let firsts = section.groups.iter().filter_map(|group| Some((group.places.first()?, group.places.len() - 1)));
        all.extend(firsts.map(|(&(case, change), others)| collector.change(cases[case], change, others)));
    }
    for block in report.coverage.iter().flat_map(super::Coverage::missed) {
        let message = format!("no fixture creates `{}`{}", block.address, block.remark());
        let places = vec![collector.line_in(&block.file, block.line)];
        all.push(Annotation { rule: AnnotationRule::NotCovered, level: Level::Note, message, places, accepted: None });
    }
    all.sort_by_key(|annotation| annotation.level);
    all
}

struct Collector<'a> {
    report: &'a Report,
    folder: PathBuf,
}

impl Collector<'_> {
    fn case(&self, case: &Case) -> Vec<Annotation> {
        let mode = self.report.mode;
        let mut all = case.diagnostics().map(|diagnostic| self.diagnostic(case, diagnostic)).collect_vec();
        all.extend(case.findings().iter().map(|finding| self.finding(case, finding)));
        let accepted = case.accepted().iter();
        all.extend(
            accepted.map(|it| Annotation { accepted: Some(it.reason.clone()), ..self.finding(case, &it.finding) }),
        );
        if let Some(sentence) = summary::presence(mode, case) {
            let message =
                format!("{}: {sentence}\n{}", case.name, remedy::commands(self.report, [case]).iter().join(""));
            all.push(self.annotation(case, AnnotationRule::OutputChanged, self.change_level(), &message, &[]));
        }
        if let Some(remark) = summary::untraced(mode, case) {
            let level = if case.strict { Level::Error } else { Level::Note };
            let message = format!("{}: {remark}", case.name);
            all.push(self.annotation(case, AnnotationRule::NothingTraced, level, &message, &[]));
        }
        all
    }

    fn annotation(
        &self,
        case: &Case,
        rule: AnnotationRule,
        level: Level,
        message: &str,
        labels: &[Label],
    ) -> Annotation {
        let place = |label: &Label| {
            let (span, path) = (label.span.first_line(), case.path_of(&label.span));
            let columns = Some((span.column(), span.column() + span.text().chars().count().max(1)));
            if !self.is_file(&path) {
                return None;
            }
            let file = self.in_repository(&path);
            Some(AnnotatedPlace { file, line: span.line(), columns, label: label.text.clone() })
        };
        let mut places = labels.iter().filter_map(place).collect_vec();
        // Code scanning refuses a result that has no place.
        if places.is_empty() {
            places.extend(self.any_file(case).map(|path| self.line_in(&path, 1)));
        }
        Annotation { rule, level, message: message.trim_end().to_owned(), places, accepted: None }
    }

    /// The sides of a diff may be in git alone. Elsewhere, output that is not on disk is not in the repository.
    fn is_file(&self, path: &str) -> bool {
        Path::new(path).is_file() || (self.report.mode == ReportMode::Diff && !Path::new(path).is_dir())
    }

    /// A file that stands for a whole case: its fixture's settings or input, or else the first of its output.
    fn any_file(&self, case: &Case) -> Option<String> {
        let first_in = |folder: &Path| {
            let entries = WalkDir::new(folder).sort_by_key(|it| (it.file_type().is_dir(), it.file_name().to_owned()));
            entries.into_iter().flatten().find(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
        };
        let config = case.config.as_deref();
        let fixture = if self.report.mode == ReportMode::Check { None } else { config.and_then(Path::parent) };
        let on_disk = config.filter(|config| config.is_file()).map(Path::to_owned);
        let on_disk = on_disk.or_else(|| first_in(fixture?)).or_else(|| first_in(&case.root));
        let changed = || case.diff.changes.first().map(|change| case.path_in_tree(change.file.as_str()));
        on_disk.map(|path| TreePath::of(&path).to_string()).or_else(|| changed().filter(|path| self.is_file(path)))
    }

    fn line_in(&self, path: &str, line: usize) -> AnnotatedPlace {
        AnnotatedPlace { file: self.in_repository(path), line, columns: None, label: String::new() }
    }

    fn diagnostic(&self, case: &Case, diagnostic: &Diagnostic) -> Annotation {
        let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
        let message = std::iter::once(diagnostic.message.clone()).chain(help).join("\n");
        let rule = if case.run.is_some() { AnnotationRule::Tftest } else { AnnotationRule::Configuration };
        self.annotation(case, rule, diagnostic.level, &message, &diagnostic.labels)
    }

    fn finding(&self, case: &Case, finding: &Finding) -> Annotation {
        let level = match finding.severity {
            _ if case.is_failed_by(finding) => Level::Error,
            Severity::Unknown => Level::Note,
            _ => Level::Warning,
        };
        let lines = std::iter::once(&finding.message).chain(finding.reasons.iter().take(3)).cloned();
        let mut lines = lines
            .chain(finding.cost.iter().map(|cost| format!("cost: {cost}")))
            .chain([format!("help: {}", finding.help)])
            .chain(remedy::accept(self.report.mode, case, finding).map(|remedy| remedy.to_string()));
        self.annotation(case, AnnotationRule::Cause(finding.cause), level, &lines.join("\n"), &finding.labels)
    }

    fn change_level(&self) -> Level {
        if self.report.mode.fails_on_changes() { Level::Error } else { Level::Note }
    }

    fn change(&self, case: &Case, change: &Change, others: usize) -> Annotation {
        // In a test, the file that the repository holds is the old one.
        let (file, line) = match (&change.edit, self.report.mode) {
            (Edit::FileRenamed { from }, ReportMode::Test) => (from.as_str(), 1),
            (_, ReportMode::Test) => (change.file.as_str(), change.old_line),
            _ => (change.file.as_str(), change.new_line),
        };
        let path = Some(case.path_in_tree(file)).filter(|path| self.is_file(path));
        let place = path.map(|path| (path, line)).or_else(|| Some((self.any_file(case)?, 1)));
        let others = (others > 0).then(|| format!("The same change is in {}.", count(others, "other place")));
        let remedies = remedy::commands(self.report, [case]).into_iter().map(|remedy| remedy.to_string());
        let message = std::iter::once(rows::describe(change)).chain(others).chain(remedies).join("\n");
        let places = place.iter().map(|(path, line)| self.line_in(path, *line)).collect();
        let (level, message) = (self.change_level(), message.trim_end().to_owned());
        Annotation { rule: AnnotationRule::OutputChanged, level, message, places, accepted: None }
    }

    /// SARIF viewers and GitHub resolve paths from the root of the repository, wherever the command was run.
    fn in_repository(&self, path: &str) -> String {
        let root = self.folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&self.folder);
        let whole = TreePath::of(&self.folder).join(path);
        let inside = Path::new(whole.as_str()).strip_prefix(root).ok().map(|it| TreePath::of(it).to_string());
        inside.filter(|inside| !inside.is_empty()).unwrap_or_else(|| path.to_owned())
    }
}
