//! The command line: one thin file a command.

use std::process::ExitCode;

/// Runs the `goldpath` command with this process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(2)
}
