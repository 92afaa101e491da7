//! Work that would give the same result again is done once, and its result is shared.
//!
//! Without this, a block with a thousand instances would decode a file, or copy a map, a thousand times.

use foldhash::HashMap;

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::Value;
use crate::terraform::stop::Eval;
use crate::terraform::syntax::Expr;

/// Cheaper work is not worth remembering.
const FEWEST_STEPS: usize = 64;

/// The latest result of each piece of work that was costly.
pub(super) type Results = HashMap<Work, Done>;

/// A piece of syntax, by its place in memory, and for which scope it was worked out. `None` is any.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Work {
    syntax: usize,
    scope: Option<usize>,
}

pub(super) struct Done {
    /// Tells the syntax from other syntax that has since taken its place in memory.
    span: Span,
    inputs: Vec<Value>,
    value: Value,
    open_steps: usize,
}

impl Work {
    fn new<T>(syntax: &T, scope: Option<usize>) -> Self {
        Self { syntax: std::ptr::from_ref(syntax).addr(), scope }
    }
}

impl Evaluator<'_> {
    /// Evaluates `expr` with `work`, unless it depends on no instance or loop and has been evaluated before.
    pub(super) fn once_for_all_instances(
        &mut self,
        expr: &Expr,
        env: &Env<'_>,
        work: impl FnOnce(&mut Self) -> Eval<Value>,
    ) -> Eval<Value> {
        let Some(scope) = env.scope() else { return work(self) };
        // A validation is also evaluated for any value of its variable, and must then not be given this one's result.
        if env.binds("var") {
            return work(self);
        }
        let (in_scope, anywhere) = (Work::new(expr, Some(scope)), Work::new(expr, None));
        if let Some(value) = self.recall(in_scope, &expr.span, &[]).or_else(|| self.recall(anywhere, &expr.span, &[])) {
            return Ok(value);
        }
        let (steps, open_steps) = (self.budget.steps, self.open_steps);
        let value = work(self)?;
        if self.budget.steps - steps >= FEWEST_STEPS {
            let names = expr.free_names();
            if !names.iter().any(|name| env.binds(name)) {
                let work = if names.iter().all(|name| *name == "path") { anywhere } else { in_scope };
                self.remember(work, &expr.span, &[], &value, open_steps);
            }
        }
        Ok(value)
    }

    /// Does `work`, which `syntax` and `inputs` settle, unless it was last done for the very same inputs.
    pub(super) fn once_for_inputs<T>(
        &mut self,
        syntax: &T,
        span: &Span,
        inputs: &[Value],
        work: impl FnOnce(&mut Self) -> Eval<Value>,
    ) -> Eval<Value> {
        if let Some(value) = self.recall(Work::new(syntax, None), span, inputs) {
            return Ok(value);
        }
        let (steps, open_steps) = (self.budget.steps, self.open_steps);
        let value = work(self)?;
        if self.budget.steps - steps >= FEWEST_STEPS {
            self.remember(Work::new(syntax, None), span, inputs, &value, open_steps);
        }
        Ok(value)
    }

    /// Counts the open steps of the earlier work again, since `try` goes by them.
    fn recall(&mut self, work: Work, span: &Span, inputs: &[Value]) -> Option<Value> {
        // A test evaluates one expression several times, with its lists in other orders.
        if self.test.is_some() && !self.is_exact() {
            return None;
        }
        let done = self.results.get(&work)?;
        let same_inputs =
            done.inputs.len() == inputs.len() && done.inputs.iter().zip(inputs).all(|(a, b)| a.is_shared_with(b));
        if done.span != *span || !same_inputs {
            return None;
        }
        self.open_steps += done.open_steps;
        Some(done.value.clone())
    }

    fn remember(&mut self, work: Work, span: &Span, inputs: &[Value], value: &Value, open_steps_before: usize) {
        let open_steps = self.open_steps - open_steps_before;
        self.results
            .insert(work, Done { span: span.clone(), inputs: inputs.to_vec(), value: value.clone(), open_steps });
    }
}
