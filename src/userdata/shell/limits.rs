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
    /// Which limit was passed, until the shell has put that in its transcript.
    unreported: Option<String>,
}

impl ScriptBudget {
    /// Counts copied text against its limit, and says whether to go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.copied_bytes = self.copied_bytes.saturating_add(bytes);
        if self.copied_bytes > MAX_COPIED_BYTES {
            self.exhaust(format!("it builds more than the limit of {} MiB of text", MAX_COPIED_BYTES >> 20));
        }
        !self.is_exhausted
    }

    fn exhaust(&mut self, why: String) {
        if !self.is_exhausted {
            self.is_exhausted = true;
            self.unreported = Some(why);
        }
    }
}

impl Shell<'_> {
    pub(super) fn count_command(&mut self) {
        self.budget.commands += 1;
        if self.budget.commands > MAX_COMMANDS {
            self.budget.exhaust(format!("it runs more than the limit of {MAX_COMMANDS} commands"));
        }
        self.report_limit();
    }

    pub(super) fn nested(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        if self.budget.depth >= MAX_DEPTH {
            self.budget.exhaust(format!("its commands nest deeper than the limit of {MAX_DEPTH}"));
        }
        if self.budget.is_exhausted {
            self.report_limit();
            return ExitStatus::Unknown;
        }
        self.budget.depth += 1;
        let status = run(self);
        self.budget.depth -= 1;
        status
    }

    /// See [`ScriptBudget::spend`].
    pub fn spend(&mut self, bytes: usize) -> bool {
        let goes_on = self.budget.spend(bytes);
        self.report_limit();
        goes_on
    }

    pub(super) fn report_limit(&mut self) {
        let Some(why) = self.budget.unreported.take() else { return };
        let place = self.script.text.place().map(|place| place.first_line());
        self.add_gap(Gap { reason: format!("the script is not followed to its end: {why}"), place });
    }
}
