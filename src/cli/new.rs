//! `goldpath new`.

use super::Console;
use super::options::{Location, Reporting};
use crate::report::{Mode, Status};
use crate::source::diagnostic::Result;
use crate::suite::{Assignment, FixtureName};

const EXAMPLES: &str = "\
Examples:
  goldpath new no-dns --from starter --set spec.topology.dns.type=None
  goldpath new large --from starter --set nodes:spec.maxSize=50
  goldpath new moved --from starter --set 'spec.subnets[public-a].cidr=10.20.64.0/20'";

/// Write a fixture and its expected directory
///
/// A copy keeps its source's comments and order. It is generated and checked, and the report says how its
/// output differs from its source's.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct New {
    /// The folder to make under fixtures/ and expected/
    name: FixtureName,

    /// The fixture to copy [default: a small kOps cluster]
    #[arg(long, value_name = "FIXTURE")]
    from: Option<String>,

    /// Change a value of the Cluster; with `GROUP:` or `FILE.yaml:` before the path, of that group or file
    #[arg(long = "set", value_name = "PATH=VALUE")]
    assignments: Vec<Assignment>,

    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    reporting: Reporting,
}

impl New {
    pub fn run(self, console: Console) -> Result<Status> {
        let shown = self.reporting.options();
        let case = self.location.open()?.add(&self.name, self.from.as_deref(), &self.assignments, shown)?;
        console.report(self.location.report(Mode::New, vec![case]), shown)
    }
}
