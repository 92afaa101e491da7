//! The `run` blocks of `tftest`, each of which is a case.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Case, Report, Standing, escape};
use crate::source::{Diagnostic, Level};
use crate::terraform::tftest::{RunResult, RunStatus};
use crate::wording::count;

#[derive(Clone, Debug, Serialize)]
pub struct TestRun {
    /// From the module's folder.
    pub file: String,
    /// Empty for a file whose runs cannot be made out.
    pub name: String,
    pub status: RunStatus,
}

impl Case {
    /// `module` is the folder of the module under test.
    pub fn of_run(module: &Path, file: &str, result: RunResult, strict: bool) -> Self {
        let name = if result.name.is_empty() { file.to_owned() } else { format!("{file}: {}", result.name) };
        let run = TestRun { file: file.to_owned(), name: result.name.clone(), status: result.status() };
        let mut case = Self { run: Some(run), duration: result.duration, strict, ..Self::new(name, module) };
        case.add_run_result(result);
        case
    }

    pub fn add_run_result(&mut self, result: RunResult) {
        self.is_undecided = !result.doubts.is_empty();
        self.errors.extend(result.errors);
        self.failures.extend(result.failures);
        if self.strict {
            self.failures.extend(result.doubts.into_iter().map(|doubt| Diagnostic { level: Level::Error, ..doubt }));
        } else {
            self.notices.extend(result.doubts);
        }
        self.notices.extend(result.notices);
    }
}

/// Each file, and under it each of its runs with its status.
pub fn table(report: &Report, paint: impl Fn(Standing, &str) -> String) -> String {
    let mut text = String::new();
    for (file, runs) in &report.cases.iter().filter_map(|case| case.run.as_ref()).chunk_by(|run| &run.file) {
        text += &format!("{}\n", escape::line(file));
        for run in runs {
            let standing = match run.status {
                RunStatus::Pass => Standing::Clean,
                RunStatus::Unknown => Standing::Unknown,
                RunStatus::Fail | RunStatus::Error => Standing::Fault,
            };
            let name = if run.name.is_empty() { "(the whole file)" } else { &run.name };
            text +=
                &format!("  {} {}\n", paint(standing, &format!("{:8}", run.status.to_string())), escape::line(name));
        }
    }
    text
}

/// "3 runs: 2 passed, 1 unknown".
pub fn summary(report: &Report) -> String {
    let counts = report.cases.iter().filter_map(|case| case.run.as_ref()).map(|run| run.status).counts();
    let words = [
        (RunStatus::Pass, "passed"),
        (RunStatus::Fail, "failed"),
        (RunStatus::Unknown, "unknown"),
        (RunStatus::Error, "could not be run"),
    ];
    let mut said = words.iter().filter_map(|(status, word)| Some(format!("{} {word}", counts.get(status)?)));
    format!("{}: {}", count(report.cases.len(), "run"), said.join(", "))
}
