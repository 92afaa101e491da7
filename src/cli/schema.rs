//! `goldpath schema`.

use super::Console;
use crate::report::Status;
use crate::source::Result;
use crate::suite::SchemaKind;

/// Print a JSON Schema, with which an editor completes and checks a file
///
/// `goldpath init` saves all three in .goldpath/, and names them in the files that it writes.
#[derive(clap::Args)]
pub struct Schema {
    /// The kind of file
    kind: SchemaKind,
}

impl Schema {
    pub fn run(self, console: Console) -> Result<Status> {
        console.print(&self.kind.text())?;
        Ok(Status::Passed)
    }
}
