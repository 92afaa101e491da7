//! The provisioners that run when their resource is created.

use super::{Env, Evaluator};
use crate::terraform::stop::Eval;
use crate::terraform::syntax::Expr;
use crate::terraform::{Provisioner, Reference, Value};

/// The bare words that `when` and `on_failure` take.
const KEYWORDS: [&str; 4] = ["create", "destroy", "continue", "fail"];

impl Evaluator<'_> {
    pub(super) fn provisioners(&mut self, instance: usize) -> Eval<Vec<Provisioner>> {
        let module = self.scopes[self.instances[instance].scope].module.clone();
        let declaration = &module.declarations[self.instances[instance].declaration];
        let Some(blocks) = &declaration.meta.provisioner else { return Ok(Vec::new()) };
        let blocks = self.with_self(instance, blocks)?;
        let shared = declaration.meta.connection.as_ref().map(|block| self.with_self(instance, block)).transpose()?;
        // The provisioner's type is a key around its arguments.
        let types = ["remote-exec", "file", "local-exec"];
        let bodies = blocks.items().iter().map(|block| types.iter().find_map(|it| block.get(it)).unwrap_or(block));
        let runs_at_creation = |body: &&Value| body.get("when").and_then(Value::as_str) != Some("destroy");
        let provisioner = |body: &Value| Provisioner {
            connection: body.get("connection").or(shared.as_ref()).and_then(|blocks| blocks.items().first()).cloned(),
            body: body.clone(),
        };
        Ok(bodies.filter(runs_at_creation).map(provisioner).collect())
    }

    fn with_self(&mut self, instance: usize, expr: &Expr) -> Eval<Value> {
        let instance = &self.instances[instance];
        let own = Reference::to(&instance.address);
        let keywords = KEYWORDS.map(|word| (word, Value::string(word, &expr.span)));
        let names: Vec<_> = keywords.into_iter().chain([("self", Value::reference(own, &expr.span))]).collect();
        let value = instance.binding.clone().within(instance.scope, |env| self.with_names(&names, expr, env));
        self.refusals.or_unknown(value, &expr.span)
    }

    fn with_names(&mut self, names: &[(&str, Value)], expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        match names {
            [] => self.eval(expr, env),
            [(name, value), rest @ ..] => self.with_names(rest, expr, &Env::Bound(name, value, env)),
        }
    }
}
