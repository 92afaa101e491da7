//! The small values that say where the reader is in a script.

use std::rc::Rc;

use super::syntax::{ShellCommand, Word};
use crate::userdata::branch::BranchId;
use crate::userdata::{Stage, Text};

pub struct ShellScript {
    pub text: Text,
    pub here_documents: Vec<Word>,
}

#[derive(Clone)]
pub struct ShellFunction {
    /// Several, if undecided branches define it.
    pub bodies: Vec<(Rc<ShellScript>, Rc<ShellCommand>)>,
    pub exported: bool,
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Known(bool),
    /// On a boot that goes well: programs succeed.
    Likely(bool),
    Unknown,
}

impl ExitStatus {
    pub const OK: Self = Self::Known(true);

    pub fn negated(self) -> Self {
        match self {
            Self::Known(ok) => Self::Known(!ok),
            Self::Likely(ok) => Self::Likely(!ok),
            Self::Unknown => Self::Unknown,
        }
    }
}

/// A way out of the commands around, other than their end. The nearest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jump {
    /// Leaves this many loops, and then goes on with the next round of the one around them.
    Continue(usize),
    /// Leaves this many loops besides the innermost.
    Break(usize),
    Return {
        ok: bool,
    },
    Exit {
        ok: bool,
    },
}

/// What a command inherits from those around it.
#[derive(Clone, Copy, Default)]
pub struct CommandContext {
    /// It is in an arm of a branch that cannot be decided.
    pub conditional: bool,
    pub branch: BranchId,
    /// It is in a cron job.
    pub scheduled: bool,
    pub background: bool,
    /// Its status is tested, so `set -e` does not apply.
    pub tested: bool,
    /// It is followed once for many rounds of a loop, so counters are not known.
    pub repeated: bool,
    /// Inside `$(...)`, where Bash does not stop at a failure.
    pub substituted: bool,
    pub in_loop: bool,
    /// Inside a function or a sourced file.
    pub can_return: bool,
    pub stage: Option<Stage>,
}

/// What `set` changes, and which shell it is.
#[derive(Clone, Copy, Default)]
pub struct ShellOptions {
    pub errexit: bool,
    pub pipefail: bool,
    pub allexport: bool,
    pub nounset: bool,
    /// The shell is dash, which lacks what Bash adds to POSIX.
    pub is_dash: bool,
}

/// One call of a function or script.
#[derive(Default)]
pub struct Frame {
    /// The moment of the call, among the changes to variables.
    pub start: usize,
    pub is_function: bool,
    /// What `local` hides.
    pub shadowed: Vec<(String, Option<Text>)>,
    /// An undecided branch may already have returned with success.
    pub may_have_returned: bool,
    /// Or with failure.
    pub may_have_failed: bool,
    /// An undecided branch may already have left the innermost loop.
    pub may_have_broken: bool,
}

impl ShellScript {
    /// Text that commands are placed in, but that is not parsed.
    pub fn unparsed(text: Text) -> Rc<Self> {
        Rc::new(Self { text, here_documents: Vec::new() })
    }
}
