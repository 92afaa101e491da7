//! How much work an evaluation has done, held to its limits.

use crate::source::{Span, limits};
use crate::terraform::Value;
use crate::terraform::collection::Summary;
use crate::terraform::stop::{Eval, MAX_RESULT_BYTES, MAX_STEPS, Stop};

pub(super) struct Budget {
    /// How many expressions are being worked out inside one another.
    pub depth: usize,
    pub steps: usize,
    /// Of all the arguments and outputs so far.
    result: Summary,
}

impl Budget {
    pub fn new() -> Self {
        Self { depth: 0, steps: 0, result: Summary::LEAF }
    }

    /// Counts work towards [`MAX_STEPS`], so that no input can run for ever.
    pub fn spend(&mut self, steps: usize, span: &Span) -> Eval<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(Stop::over_limit(&format!("takes more than the limit of {MAX_STEPS} steps to evaluate"), span));
        }
        Ok(())
    }

    /// Instances may share a large value at no cost here, but the golden and the check read it once for each.
    pub fn add_to_result(&mut self, value: &Value, span: &Span) -> Eval<()> {
        // The leaf is for the value's name.
        self.result = self.result.with(value.summary()).with(Summary::LEAF);
        if self.result.values > limits::VALUES || self.result.size > MAX_RESULT_BYTES {
            let limit = format!("{} values or {} MiB", limits::VALUES, MAX_RESULT_BYTES >> 20);
            return Err(Stop::over_limit(&format!("evaluates to more than the limit of {limit}"), span));
        }
        Ok(())
    }
}
