//! `validation`, `precondition` and `postcondition`. One that cannot be decided is taken to hold.

use itertools::Itertools;

use super::testing::CheckedCondition;
use super::{CellId, Env, Evaluator};
use crate::source::{Diagnostic, Span};
use crate::terraform::dependencies::BlockId;
use crate::terraform::module::Class;
use crate::terraform::stop::Eval;
use crate::terraform::syntax::{Block, Expr};
use crate::terraform::{Reference, RefusalKind, Value};

/// What a rule is about.
struct RuleSubject<'a> {
    address: &'a str,
    /// `None` for a `check`, at whose failure nothing stops.
    block: Option<BlockId>,
    /// Where the value that the rule judges was written.
    given: Option<&'a Span>,
}

impl Evaluator<'_> {
    /// Runs when every value has been worked out.
    pub(super) fn check_conditions(&mut self) -> Eval<()> {
        for scope in 0..self.scopes.len() {
            let module = self.scopes[scope].module.clone();
            self.refusals.is_muted = self.scopes[scope].may_exist.is_some();
            if self.test.is_some() {
                module.checks.iter().try_for_each(|check| self.check_asserts(scope, check))?;
            }
            for (class, keyword) in [(Class::Variable, "validation"), (Class::Output, "precondition")] {
                for (index, declaration) in module.of_class(class) {
                    for rule in declaration.body.get(keyword).into_iter().flat_map(Expr::each) {
                        let value = self.force(CellId::Declaration { scope, index })?;
                        let address = &format!("{}{}", self.scopes[scope].prefix, declaration.key());
                        let given = (class == Class::Variable).then(|| value.span());
                        let subject = RuleSubject { address, block: Some(BlockId { scope, index }), given };
                        self.check_rule(rule, keyword, &subject, &Env::Module(scope))?;
                    }
                }
            }
        }
        (0..self.instances.len()).try_for_each(|instance| self.check_lifecycle(instance))?;
        self.refusals.is_muted = false;
        Ok(())
    }

    /// Terraform only warns of a `check` that fails, but a test fails with it.
    fn check_asserts(&mut self, scope: usize, check: &Block) -> Eval<()> {
        let address = &format!("{}check.{}", self.scopes[scope].prefix, check.labels.concat());
        let subject = RuleSubject { address, block: None, given: None };
        let mut rules = check.body.get("assert").into_iter().flat_map(Expr::each);
        rules.try_for_each(|rule| self.check_rule(rule, "assert", &subject, &Env::Module(scope)))
    }

    fn check_lifecycle(&mut self, instance: usize) -> Eval<()> {
        let instance = &self.instances[instance];
        let (scope, module) = (instance.scope, self.scopes[instance.scope].module.clone());
        let declaration = &module.declarations[instance.declaration];
        let (address, binding) = (instance.address.clone(), instance.binding.clone());
        self.refusals.is_muted = instance.may_exist.is_some();
        let block = Some(BlockId { scope, index: instance.declaration });
        let subject = RuleSubject { address: address.as_str(), block, given: None };
        for keyword in ["precondition", "postcondition"] {
            for rule in declaration.meta.in_lifecycle(keyword) {
                let own = Value::reference(Reference::to(&address), &rule.span);
                binding
                    .within(scope, |env| self.check_rule(rule, keyword, &subject, &Env::Bound("self", &own, env)))?;
            }
        }
        Ok(())
    }

    fn check_rule(&mut self, rule: &Expr, keyword: &str, subject: &RuleSubject<'_>, env: &Env<'_>) -> Eval<()> {
        let Some(condition) = rule.field("condition") else { return Ok(()) };
        let value = self.eval_or_unknown(condition, env)?;
        let failure = match value.require_bool() {
            _ if self.refusals.is_muted => return Ok(()),
            Ok(true) => return Ok(()),
            Ok(false) => {
                Ok(self.failure_of(rule, keyword, subject, env)?.label(&condition.span.first_line(), "this is false"))
            }
            Err(stop) => Err(self.refusals.reason_for(stop, &condition.span)?),
        };
        // A test may expect the failure, and must not take what is undecided to hold.
        if let Some(test) = &mut self.test {
            let (block, span) = (subject.block, condition.span.clone());
            test.conditions.push(CheckedCondition { subject: subject.address.to_owned(), block, span, failure });
        } else if let Ok(problem) = failure {
            self.refusals.add(RefusalKind::Condition, &condition.span, problem);
        }
        Ok(())
    }

    fn failure_of(&mut self, rule: &Expr, keyword: &str, subject: &RuleSubject<'_>, env: &Env<'_>) -> Eval<Diagnostic> {
        let message = rule.field("error_message").map(|message| self.eval_or_unknown(message, env)).transpose()?;
        // On one line, so that `expect-error` need not know where a heredoc was wrapped.
        let message =
            message.map(|it| format!(": {}", it.to_string().split_whitespace().join(" "))).unwrap_or_default();
        Ok(Diagnostic::warning(format!("`{}` fails its {keyword}{message}", subject.address)).near(subject.given))
    }
}
