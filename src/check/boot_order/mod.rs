//! Boot order: what each step waits for and provides.

use super::Traced;
use crate::diagnostic::Result;
use crate::source::Source;

/// Picks its own kind of file out of `files` by content, and adds what it traces.
pub fn check(_files: &[Source], _traced: &mut Traced) -> Result<()> {
    Ok(())
}
