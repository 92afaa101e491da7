//! Running git, which is only ever asked questions.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::source::{Diagnostic, Result};

/// What a git command prints, when run in `folder`.
pub fn run(folder: &Path, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A partial clone would otherwise go to the network for what it lacks.
    command.arg("-C").arg(folder).args(arguments).stdin(input).env("GIT_NO_LAZY_FETCH", "1");
    command.env("GIT_LITERAL_PATHSPECS", "1");
    let output =
        command.output().map_err(|error| Diagnostic::io("run", Path::new("git"), &error).help("install git"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let why = said.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
        let problem = Diagnostic::error(format!("git cannot read {}: {why}", folder.display()));
        return Err(problem.help("this needs a folder inside a git repository that git can use").into());
    }
    Ok(output.stdout)
}

/// The records that a command prints under `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty()).map(|it| String::from_utf8_lossy(it).into())
}
