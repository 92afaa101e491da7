//! JUnit XML: a test case for each fixture, whose failure reads by itself.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::excerpt::Excerpts;
use super::{Case, Detail, Report, Status, changes, escape, plain, remedy, rows, summary};
use crate::source::Level;

pub fn render(report: &Report, detail: Detail) -> String {
    let mut suite = TestSuite::new("goldpath");
    suite.add_test_cases(report.cases.iter().map(|case| test_case(report, case, detail)));
    // A failure of the run as a whole must not look green.
    let failures = report.notices.iter().filter(|notice| notice.level == Level::Error).cloned().collect_vec();
    if !failures.is_empty() {
        suite.add_test_case(test_case(report, &Case { errors: failures, ..Case::new("configuration", "") }, detail));
    }
    let mut document = quick_junit::Report::new("goldpath");
    document.add_test_suite(suite);
    document.to_string().unwrap_or_default()
}

fn test_case(report: &Report, case: &Case, detail: Detail) -> TestCase {
    let (mode, excerpts) = (report.mode, Excerpts::new(case, false));
    let diagnostics = case.errors.iter().chain(case.all_notices()).map(|diagnostic| excerpts.diagnostic(diagnostic));
    let parts = diagnostics.chain(plain::problems(mode, case, false)).chain([
        plain::accepted(case),
        rows::plain(&changes::of_case(mode, case, detail)),
        remedy::commands(report, [case]).iter().join(""),
    ]);
    let details = parts.filter(|part| !part.is_empty()).join("\n");
    let summary = escape::line(&summary::case(mode, case)).into_owned();

    let kind = match case.status(mode) {
        Status::Passed => None,
        Status::Failed => Some(NonSuccessKind::Failure),
        Status::Error => Some(NonSuccessKind::Error),
    };
    let mut test = TestCase::new(escape::line(&case.name), TestCaseStatus::success());
    // Some viewers ignore suites, and group by this.
    test.set_classname("goldpath").set_time(case.duration);
    if let Some(kind) = kind {
        test.status = TestCaseStatus::non_success(kind);
        test.status.set_message(summary).set_description(escape::lines(&details));
    } else if case.run.is_some() && case.is_undecided {
        test.status = TestCaseStatus::skipped();
        test.status.set_message(summary).set_description(escape::lines(&details));
    } else {
        test.set_system_out(escape::lines(&format!("{summary}\n{details}")));
    }
    test
}
