//! `goldpath init`.

use std::path::{Path, PathBuf};

use super::Console;
use super::options::quoted;
use crate::report::{self, Mode, Report, Status};
use crate::source::Result;
use crate::suite::Suite;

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
  goldpath test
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
/// Writes goldpath.toml, fixtures/ and expected/, and schemas for editors in .goldpath/. It overwrites nothing.
#[derive(clap::Args)]
pub struct Init {
    /// Where to start it [default: this folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,

    /// Test this Terraform module, with one fixture for each set of variables
    #[arg(long, value_name = "DIR")]
    module: Option<PathBuf>,
}

impl Init {
    pub fn run(self, console: Console) -> Result<Status> {
        let root = self.folder.as_deref().unwrap_or(Path::new(""));
        let (case, steps) = match &self.module {
            Some(module) => (Suite::init_for_module(root, module)?, MODULE_STEPS),
            None => (Suite::init(root)?, NEXT_STEPS),
        };
        if !case.written {
            return console.report(Report::new(Mode::New, vec![case]), report::Options::default());
        }
        let root = self.folder.unwrap_or_else(|| ".".into());
        let place = if root == Path::new(".") { "here".to_owned() } else { format!("in {}", quoted(&root)) };
        let name = &case.name;
        let mut text = format!("Started a suite {place}: goldpath.toml, fixtures/{name}/ and expected/{name}/\n\n");
        text += &if root == Path::new(".") {
            steps.to_owned()
        } else {
            steps.replace("Next:", &format!("Next:\n  cd {}", quoted(&root)))
        };
        if Path::new("Cargo.toml").exists() {
            text += &CARGO_STEPS.replace("ROOT", &format!("{root:?}"));
        }
        console.print(&text)?;
        Ok(Status::Passed)
    }
}
