//! `goldpath completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Console};
use crate::report::Status;
use crate::source::Result;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  goldpath completions bash > ~/.local/share/bash-completion/completions/goldpath")]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: Console) -> Result<Status> {
        // clap panics if its own write fails, as it would on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "goldpath", &mut script);
        console.print(&String::from_utf8_lossy(&script))?;
        Ok(Status::Passed)
    }
}
