//! `goldpath init`.

use std::path::{Path, PathBuf};

use super::Console;
use super::options::quoted;
use crate::report::{self, Case, Report, ReportMode, Status};
use crate::source::{Diagnostic, Result};
use crate::suite::{Defaults, NewSuite, Suite};
use crate::tree::TreePath;
use crate::wording::{count, list};

const NEXT_STEPS: &str = "\
Next:
  goldpath test
  goldpath new no-dns --extends starter --set spec.topology.dns.type=None
  To test the output of another tool, name it under [generator] in goldpath.toml.
";

const MODULE_STEPS: &str = "\
Next:
  Set variables in fixtures/defaults/terraform.tfvars, and run `goldpath update-golden`.
  goldpath new another --extends defaults --set NAME=VALUE
  goldpath test --coverage
";

const FOLLOWER_STEPS: &str = "\
Next:
  goldpath test --coverage
";

const CARGO_STEPS: &str = "
To make each fixture a test under `cargo test`, add goldpath to [dev-dependencies], and to Cargo.toml:
  [[test]]
  name = \"golden\"
  harness = false
and write tests/golden.rs:
  fn main() -> std::process::ExitCode {
      goldpath::Harness::new(ROOT).run()
  }
";

/// Start a suite, with one passing fixture
///
/// Writes goldpath.toml, fixtures/ and expected/, and schemas for editors in .goldpath/. It overwrites nothing: where
/// those names are taken, give it a folder, such as tests/golden.
#[derive(clap::Args)]
pub struct Init {
    /// Where to start it [default: this folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,

    /// Test this Terraform module, with a fixture for its defaults, each example and each run of its test files
    ///
    /// It looks in examples/, and for test files in the module's folder, in tests/ and in the folders of tests/. An
    /// example that cannot be evaluated gets no fixture, and nor do defaults that the module refuses. Run it again to
    /// add the fixtures that are missing.
    #[arg(long, value_name = "DIR")]
    module: Option<PathBuf>,
}

impl Init {
    pub fn run(self, console: Console) -> Result<Status> {
        let root = self.folder.as_deref().unwrap_or(Path::new(""));
        let Some(module) = &self.module else { return self.finish(Suite::init(root)?, "", NEXT_STEPS, console) };
        let started = Suite::init_for_module(root, module)?;
        tell_left_out(&started, module, console);
        let more = describe_followers(&started);
        match started.defaults {
            Defaults::Kept(defaults) => return self.finish(defaults, &more, MODULE_STEPS, console),
            Defaults::Refused(defaults) => {
                console.tell(&[Diagnostic::warning("the module's defaults have no fixture, for this reason:")]);
                console.tell_errors(&Report::new(ReportMode::New, vec![defaults]));
                self.announce("goldpath.toml, fixtures/ and expected/", &more, FOLLOWER_STEPS, console)?;
            }
            Defaults::NotTried if more.is_empty() => console.print("Added no fixture.\n")?,
            Defaults::NotTried => console.print(&more)?,
        }
        Ok(Status::Passed)
    }

    /// `case` is the suite's first fixture, and `more` tells of the others.
    fn finish(&self, case: Case, more: &str, steps: &str, console: Console) -> Result<Status> {
        if !case.written {
            console.print(more)?;
            return console.report(Report::new(ReportMode::New, vec![case]), report::Options::default());
        }
        let name = &case.name;
        self.announce(&format!("goldpath.toml, fixtures/{name}/ and expected/{name}/"), more, steps, console)?;
        Ok(Status::Passed)
    }

    fn announce(&self, written: &str, more: &str, steps: &str, console: Console) -> Result<()> {
        let root = self.folder.as_deref().unwrap_or(Path::new("."));
        let place = if root == Path::new(".") { "here".to_owned() } else { format!("in {}", quoted(root)) };
        let mut text = format!("Started a suite {place}: {written}\n{more}\n");
        text += &if root == Path::new(".") {
            steps.to_owned()
        } else {
            steps.replace("Next:", &format!("Next:\n  cd {}", quoted(root)))
        };
        if Path::new("Cargo.toml").exists() {
            text += &CARGO_STEPS.replace("ROOT", &format!("{root:?}"));
        }
        console.print(&text)
    }
}

/// Names each example and test file that has no fixture, with its reason.
fn tell_left_out(started: &NewSuite, module: &Path, console: Console) {
    let unread = started
        .left_out
        .iter()
        .map(|it| (module.join(it.path.as_str()), Case { errors: it.reason.0.clone(), ..Case::new("", module) }));
    let refused = started.refused_examples.iter().map(|it| (it.source_root.clone().unwrap_or_default(), it.clone()));
    for (path, case) in unread.chain(refused) {
        console.tell(&[Diagnostic::warning(format!("{} has no fixture, for this reason:", TreePath::of(&path)))]);
        console.tell_errors(&Report::new(ReportMode::New, vec![case]));
    }
}

/// A line on the fixtures that follow examples and runs, and one on those of them that fail.
fn describe_followers(started: &NewSuite) -> String {
    let kinds = [(started.examples.len(), "example"), (started.runs.len(), "test run")];
    let kinds: Vec<String> =
        kinds.into_iter().filter(|it| it.0 > 0).map(|(number, noun)| count(number, noun)).collect();
    if kinds.is_empty() {
        return String::new();
    }
    let mut text = format!("Added a fixture for each of {}.\n", list(&kinds, 2));
    let failing = started.examples.iter().chain(&started.runs).filter(|it| it.has_fault() || !it.errors.is_empty());
    let failing: Vec<&str> = failing.map(|case| case.name.as_str()).collect();
    if !failing.is_empty() {
        text +=
            &format!("Failing already, and so without a golden: {}. `goldpath test` says why.\n", list(&failing, 5));
    }
    text
}
