//! Why an expression has no value, and the limits on evaluation.

use super::{Reason, Unknown};
use crate::source::{Diagnostic, Error, Span};

/// The most resource and module instances in one configuration.
pub const MAX_INSTANCES: usize = 100_000;
/// The most work in one configuration: about one step for each expression and item, and for each 256 bytes read.
/// What is built stays in memory, so this bounds that too.
pub const MAX_STEPS: usize = 5_000_000;
/// How many bytes of new text cost one step.
pub const BUILT_BYTES_PER_STEP: usize = 64;
/// The most bytes in all resources and outputs together, as if nothing in them were shared.
pub const MAX_RESULT_BYTES: usize = 256 << 20;
/// The largest value, in bytes as if nothing in it were shared.
pub const MAX_VALUE_BYTES: usize = 32 << 20;
/// How deeply expressions may nest, counted through every reference.
pub const MAX_DEPTH: usize = 10_000;

pub type Eval<T> = Result<T, Stop>;

pub enum Stop {
    /// It needs a value that is not known. The expression's value is that unknown.
    Unknown(Unknown),
    /// Terraform would refuse it. `try` catches this; failing that, the whole attribute is unknown.
    Invalid(Unknown),
    /// The evaluation ends.
    Fatal(Error),
}

impl Stop {
    /// For a stop that nothing has turned into an unknown value.
    pub fn into_error(self) -> Error {
        match self {
            Self::Fatal(error) => error,
            Self::Unknown(why) | Self::Invalid(why) => Diagnostic::error(why.to_string()).into(),
        }
    }

    /// `problem` must not hold a sensitive value.
    pub fn invalid(problem: impl Into<String>, span: &Span) -> Self {
        Self::Invalid(Unknown::new(Reason::Invalid(problem.into()), span))
    }

    /// `what` ends a sentence that starts "the configuration".
    pub fn over_limit(what: &str, span: &Span) -> Self {
        let problem = Diagnostic::error(format!("the configuration {what}")).at(&span.first_line());
        Self::Fatal(problem.help("look for a `count`, a loop or a value that grows by mistake").into())
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// Refuses a value of `bytes` bytes, if that is too many.
pub fn check_size(bytes: usize, span: &Span) -> Eval<()> {
    if bytes > MAX_VALUE_BYTES {
        return Err(Stop::over_limit(&format!("builds a value over the limit of {} MiB", MAX_VALUE_BYTES >> 20), span));
    }
    Ok(())
}
