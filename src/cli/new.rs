//! `goldpath new`.

use super::Console;
use super::options::{Reporting, SuiteLocation};
use crate::generate::input::InputEdit;
use crate::report::{ReportMode, Status};
use crate::source::Result;
use crate::suite::{FixtureName, FixtureOrigin};

const EXAMPLES: &str = "\
Examples:
  goldpath new no-dns --extends starter --set spec.topology.dns.type=None
  goldpath new production --from clusters/production/ --unset spec.sshAccess
  goldpath new gpu --extends starter --set 'gpu:spec={role: Node, machineType: g5.xlarge, subnets: [public-a]}'
  goldpath new large --from starter --set nodes:spec.maxSize=50
  goldpath new moved --from starter --set 'spec.subnets[public-a].cidr=10.20.64.0/20'";

/// Write a fixture and its expected directory
///
/// The fixture is generated and checked, and the report says how its output differs from its source's. If an edit makes
/// the input invalid, nothing is kept. If it causes a fault, the fixture is kept without an expected directory, and the
/// exit status is 1.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct New {
    /// The folder to make under fixtures/ and expected/
    name: FixtureName,

    /// A fixture to copy, or a kOps spec to import: a file, a folder or `-` [default: a small kOps cluster]
    ///
    /// A copy keeps its source's comments and order. Given edits for a fixture that has edits or a base of its own, it
    /// extends that fixture instead. From a folder, facts.yaml and id_rsa.pub are copied too. If a cluster without DNS
    /// has no facts for its load balancer's addresses, stand-ins are written.
    #[arg(long, value_name = "FIXTURE|PATH")]
    from: Option<String>,

    /// Write a fixture.toml that extends this fixture, in place of a copy
    #[arg(long, value_name = "FIXTURE", conflicts_with = "from")]
    extends: Option<String>,

    /// Change a value of the Cluster; with `GROUP:` or `FILE.yaml:` before the path, of that group or file
    ///
    /// The value is one line of YAML. In a module's fixture, the path starts with a variable.
    #[arg(long = "set", value_name = "PATH=VALUE")]
    assignments: Vec<String>,

    /// Remove a field or a list's item; `GROUP:` alone removes that group
    #[arg(long = "unset", value_name = "PATH")]
    removals: Vec<String>,

    #[command(flatten)]
    location: SuiteLocation,
    #[command(flatten)]
    reporting: Reporting,
}

impl New {
    pub fn run(self, console: Console) -> Result<Status> {
        let shown = self.reporting.options();
        let removals = self.removals.iter().map(|path| InputEdit::from_unset_flag(path));
        let edits =
            removals.chain(self.assignments.iter().map(|it| InputEdit::from_set_flag(it))).collect::<Result<_>>()?;
        let suite = self.location.open()?;
        let origin = match (&self.from, &self.extends) {
            (Some(typed), _) => suite.origin(typed)?,
            (_, Some(base)) => FixtureOrigin::Extend(suite.fixture_named(base)?),
            (None, None) => FixtureOrigin::Starter,
        };
        let case = suite.add(&self.name, &origin, edits, shown)?;
        console.report(self.location.report(ReportMode::New, vec![case]), shown)
    }
}
