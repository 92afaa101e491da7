//! `validation`, `precondition` and `postcondition`. One that cannot be decided is taken to hold.

use itertools::Itertools;

use super::{CellId, Env, Evaluator};
use crate::source::{Diagnostic, Span};
use crate::terraform::module::Class;
use crate::terraform::stop::Eval;
use crate::terraform::syntax::Expr;
use crate::terraform::{Reference, RefusalKind, Value};

impl Evaluator<'_> {
    /// Runs when every value has been worked out.
    pub(super) fn check_conditions(&mut self) -> Eval<()> {
        for scope in 0..self.scopes.len() {
            let module = self.scopes[scope].module.clone();
            self.refusals.is_muted = self.scopes[scope].may_exist.is_some();
            for (class, keyword) in [(Class::Variable, "validation"), (Class::Output, "precondition")] {
                for (index, declaration) in module.of_class(class) {
                    for rule in declaration.body.get(keyword).into_iter().flat_map(Expr::each) {
                        let value = self.force(CellId::Declaration { scope, index })?;
                        let subject = format!("{}{}", self.scopes[scope].prefix, declaration.key());
                        let given = (class == Class::Variable).then(|| value.span());
                        self.check_rule(rule, keyword, &subject, given, &Env::Module(scope))?;
                    }
                }
            }
        }
        (0..self.instances.len()).try_for_each(|instance| self.check_lifecycle(instance))?;
        self.refusals.is_muted = false;
        Ok(())
    }

    fn check_lifecycle(&mut self, instance: usize) -> Eval<()> {
        let instance = &self.instances[instance];
        let (scope, module) = (instance.scope, self.scopes[instance.scope].module.clone());
        let declaration = &module.declarations[instance.declaration];
        let (address, binding) = (instance.address.clone(), instance.binding.clone());
        self.refusals.is_muted = instance.may_exist.is_some();
        for keyword in ["precondition", "postcondition"] {
            for rule in declaration.meta.in_lifecycle(keyword) {
                let own = Value::reference(Reference::to(&address), &rule.span);
                binding.within(scope, |env| {
                    self.check_rule(rule, keyword, address.as_str(), None, &Env::Bound("self", &own, env))
                })?;
            }
        }
        Ok(())
    }

    /// `given` is where the value that the rule judges was written.
    fn check_rule(
        &mut self,
        rule: &Expr,
        keyword: &str,
        subject: &str,
        given: Option<&Span>,
        env: &Env<'_>,
    ) -> Eval<()> {
        let Some(condition) = rule.field("condition") else { return Ok(()) };
        if self.eval_or_unknown(condition, env)?.as_bool() != Some(false) || self.refusals.is_muted {
            return Ok(());
        }
        let message = rule.field("error_message").map(|message| self.eval_or_unknown(message, env)).transpose()?;
        // On one line, so that `expect-error` need not know where a heredoc was wrapped.
        let message =
            message.map(|it| format!(": {}", it.to_string().split_whitespace().join(" "))).unwrap_or_default();
        let problem = Diagnostic::warning(format!("`{subject}` fails its {keyword}{message}"));
        let problem = given.iter().fold(problem, |problem, given| problem.at(&given.first_line()));
        self.refusals.add(
            RefusalKind::Condition,
            &condition.span,
            problem.label(&condition.span.first_line(), "this is false"),
        );
        Ok(())
    }
}
