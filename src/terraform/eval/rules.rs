//! A condition as a golden shows it: `2 < 5`, and not `true`, so that loosening one that holds is a change.

use super::loops::bind;
use super::{Env, Evaluator};
use crate::secrets::is_secret_name;
use crate::source::Span;
use crate::terraform::collection::ListKind;
use crate::terraform::formula::Operation;
use crate::terraform::module::Class;
use crate::terraform::require::LoopItem;
use crate::terraform::stop::Eval;
use crate::terraform::syntax::{Access, BinaryOperator as Op, Call, Expr, For, Form};
use crate::terraform::target::NameMeaning;
use crate::terraform::{Reason, Unknown, Value};

/// Functions that judge their arguments.
const PREDICATES: [&str; 4] = ["contains", "endswith", "startswith", "strcontains"];

impl Evaluator<'_> {
    /// The value of a condition, in which each comparison is a formula of the values that it compares.
    pub(super) fn spelt_rule(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let result = self.deeper(&expr.span, |this| this.spell_rule(expr, env));
        self.if_reached(result, &expr.span)
    }

    fn spell_rule(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let span = &expr.span;
        match &expr.form {
            Form::Binary(operator @ (Op::And | Op::Or), sides) => {
                let sides = [self.spelt_rule(&sides[0], env)?, self.spelt_rule(&sides[1], env)?];
                self.joined_rules(expr, &sides, &Operation::Binary(*operator, &sides), env)
            }
            Form::Binary(operator, sides) => {
                let sides = [self.compared(&sides[0], env)?, self.compared(&sides[1], env)?];
                self.as_written(&Operation::Binary(*operator, &sides), span)
            }
            Form::Not(operand) => {
                let operand = [self.spelt_rule(operand, env)?];
                self.joined_rules(expr, &operand, &Operation::Unary("!", &operand[0]), env)
            }
            Form::Conditional(parts) => {
                let [test, yes, no] = &**parts;
                let parts = [self.spelt_rule(test, env)?, self.spelt_rule(yes, env)?, self.spelt_rule(no, env)?];
                self.joined_rules(expr, &parts, &Operation::Conditional(parts.each_ref()), env)
            }
            Form::Call(call) => self.spell_call(expr, call, env),
            Form::Tuple(items) => {
                let items = items.iter().map(|item| self.spelt_rule(item, env)).collect::<Eval<_>>()?;
                Ok(Value::list(ListKind::Tuple, items, span))
            }
            Form::For(each) if each.key.is_none() => self.spell_each(expr, each, env),
            // A condition reads the same when it is moved to a local.
            Form::Name(root, path)
                if !env.binds(root)
                    && let Some(scope) = env.scope()
                    && let Some((NameMeaning::Declaration(key), [])) = NameMeaning::of(root, path)
                    && key.class == Class::Local =>
            {
                let module = self.scopes[scope].module.clone();
                match module.find(key).and_then(|index| module.declarations[index].body.get("value")) {
                    Some(value) => self.spelt_rule(value, &Env::Module(scope)),
                    None => self.eval(expr, env),
                }
            }
            _ => self.eval(expr, env),
        }
    }

    fn spell_call(&mut self, expr: &Expr, call: &Call, env: &Env<'_>) -> Eval<Value> {
        let arguments = match (call.name.as_str(), call.arguments.as_slice()) {
            ("alltrue" | "anytrue" | "try", rules) => {
                rules.iter().map(|rule| self.spelt_rule(rule, env)).collect::<Eval<_>>()?
            }
            ("can", [Expr { form: Form::Call(tried), span }]) => vec![self.call_as_written(tried, span, env)?],
            (name, _) if PREDICATES.contains(&name) => return self.call_as_written(call, &expr.span, env),
            _ => return self.eval(expr, env),
        };
        let operation = Operation::Call { name: &call.name, arguments: &arguments, spread: call.spread };
        self.joined_rules(expr, &arguments, &operation, env)
    }

    /// A list with the condition for each item.
    fn spell_each(&mut self, expr: &Expr, each: &For, env: &Env<'_>) -> Eval<Value> {
        let whole = self.eval(expr, env)?;
        if !whole.has_known_shape() {
            return Ok(whole);
        }
        let (collection, mut rules) = (self.eval(&each.over.collection, env)?, Vec::new());
        for member in self.members(&collection, &each.over)? {
            let LoopItem::Item { key, value } = member else { continue };
            bind(&each.over, &key, &value, env, |env| -> Eval<()> {
                let filter = each.filter.as_ref().map(|filter| self.eval(filter, env)).transpose()?;
                if filter.is_none_or(|filter| filter.as_bool() == Some(true)) {
                    rules.push(self.spelt_rule(&each.value, env)?);
                }
                Ok(())
            })?;
        }
        Ok(Value::list(ListKind::Tuple, rules, &expr.span))
    }

    /// Where the `parts` are plain flags, there is no comparison to show.
    fn joined_rules(&mut self, expr: &Expr, parts: &[Value], operation: &Operation<'_>, env: &Env<'_>) -> Eval<Value> {
        if parts.iter().all(Value::is_known) { self.eval(expr, env) } else { self.as_written(operation, &expr.span) }
    }

    fn call_as_written(&mut self, call: &Call, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let arguments: Vec<Value> = call.arguments.iter().map(|it| self.compared(it, env)).collect::<Eval<_>>()?;
        self.as_written(&Operation::Call { name: &call.name, arguments: &arguments, spread: call.spread }, span)
    }

    /// A formula drops the name that would have marked a value as a secret, so it is marked here.
    fn compared(&mut self, expr: &Expr, env: &Env<'_>) -> Eval<Value> {
        let result = self.eval(expr, env);
        let value = self.if_reached(result, &expr.span)?;
        let Form::Name(_, path) = &expr.form else { return Ok(value) };
        let is_secret = matches!(path.last(), Some(Access::Name(name)) if is_secret_name(name));
        Ok(if is_secret { value.marked_in_parts() } else { value })
    }

    fn as_written(&mut self, operation: &Operation<'_>, span: &Span) -> Eval<Value> {
        let reason = Reason::Unrecorded { attribute: "condition".to_owned(), problem: "is not worked out" };
        self.formula(&Unknown::new(reason, span), operation, span)
    }
}
