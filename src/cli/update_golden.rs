//! `goldpath update-golden`.

use super::Console;
use super::options::SuiteRun;
use crate::report::Status;
use crate::source::Result;
use crate::suite::SuiteAction;

/// Make expected/ match what the generator writes
///
/// Files are added, rewritten and deleted. A fixture with a fault that no `accept` covers is left as it was, and the
/// exit status is 1. The others are still updated.
#[derive(clap::Args)]
pub struct UpdateGolden {
    /// Say what would change, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,

    /// Also remove expected directories that have no fixture
    ///
    /// While any fixture is refused its first golden, none is removed, since that fixture may be an old one renamed.
    #[arg(long)]
    prune: bool,

    #[command(flatten)]
    run: SuiteRun,
}

impl UpdateGolden {
    pub fn run(self, console: Console) -> Result<Status> {
        self.run.run(SuiteAction::Update { dry_run: self.dry_run, prune: self.prune }, console)
    }
}
