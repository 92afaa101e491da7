//! The bounds on how much of one machine's boot is followed.

use super::{ExitStatus, Shell};
use crate::userdata::Gap;

/// How many commands are followed in one machine's user-data, loops and functions included.
const MAX_COMMANDS: usize = 20_000;
/// How much text its expansions and files may copy in all.
const MAX_COPIED_BYTES: usize = 32 << 20;
/// How deeply commands, functions and scripts may run inside one another.
const MAX_DEPTH: usize = 64;
/// How many rounds of a loop that counts are followed one by one.
pub const MAX_ROUNDS: usize = 32;

/// How much of each limit is used.
#[derive(Default)]
pub struct ScriptBudget {
    pub commands: usize,
    copied_bytes: usize,
    depth: usize,
    pub is_exhausted: bool,
}

impl Shell<'_> {
    pub(super) fn count_command(&mut self) {
        self.budget.commands += 1;
        if self.budget.commands > MAX_COMMANDS {
            self.stop_at_limit(format!("it runs more than the limit of {MAX_COMMANDS} commands"));
        }
    }

    pub(super) fn nested(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        if self.budget.depth >= MAX_DEPTH {
            self.stop_at_limit(format!("its commands nest deeper than the limit of {MAX_DEPTH}"));
        }
        if self.budget.is_exhausted {
            return ExitStatus::Unknown;
        }
        self.budget.depth += 1;
        let status = run(self);
        self.budget.depth -= 1;
        status
    }

    /// Counts copied text against its limit, and says whether to go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget.copied_bytes = self.budget.copied_bytes.saturating_add(bytes);
        if self.budget.copied_bytes > MAX_COPIED_BYTES {
            self.stop_at_limit(format!("it builds more than the limit of {} MiB of text", MAX_COPIED_BYTES >> 20));
        }
        !self.budget.is_exhausted
    }

    fn stop_at_limit(&mut self, why: String) {
        if !std::mem::replace(&mut self.budget.is_exhausted, true) {
            let place = self.script.text.place().map(|place| place.first_line());
            self.add_gap(Gap { reason: format!("the script is not followed to its end: {why}"), place });
        }
    }
}
