//! `count` and `for_each`.

use super::open::named;
use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::address::InstanceKey;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, key_name};
use crate::terraform::formula::{Formula, Operation};
use crate::terraform::meta::Repeat;
use crate::terraform::module::{Class, Declaration};
use crate::terraform::require::LoopItem;
use crate::terraform::stop::{Eval, MAX_INSTANCES, Stop};
use crate::terraform::symbol::StandsFor;
use crate::terraform::value::best_reason;
use crate::terraform::{Kind, Symbol, Unknown, Value};

/// One instance of a block.
pub(super) struct Repetition {
    pub key: InstanceKey,
    pub binding: InstanceBinding,
    pub may_exist: Option<Unknown>,
}

/// `count` or `each`, if the instance has one.
#[derive(Clone)]
pub(super) struct InstanceBinding(Option<(&'static str, Value)>);

impl InstanceBinding {
    pub fn within<T>(&self, scope: usize, body: impl FnOnce(&Env<'_>) -> T) -> T {
        match &self.0 {
            Some((name, value)) => body(&Env::Bound(name, value, &Env::Module(scope))),
            None => body(&Env::Module(scope)),
        }
    }
}

/// One pass of `count` or `for_each`. With `may_exist`, it stands for any number of passes.
pub(super) struct Iteration {
    pub key: Value,
    pub value: Value,
    pub may_exist: Option<Unknown>,
}

impl Evaluator<'_> {
    /// Calls `make` for each instance, and gathers the results as Terraform gathers instances:
    /// alone, in a list or in a map.
    pub(super) fn expand(
        &mut self,
        scope: usize,
        declaration: &Declaration,
        mut make: impl FnMut(&mut Self, Repetition) -> Eval<Value>,
    ) -> Eval<Value> {
        let span = &declaration.span;
        let Some(repeat @ (Repeat::Count(expr) | Repeat::ForEach(expr))) = &declaration.meta.repeat else {
            self.check_instance_limit(1, span)?;
            let enabled = self.enabled(scope, declaration)?;
            if self.is_exact() && !enabled.is_known() {
                return self.expand_open(scope, declaration, enabled, make);
            }
            let may_exist = match enabled.require_bool() {
                Ok(true) => None,
                Ok(false) => return Ok(Value::null(span)),
                Err(stop) => Some(self.refusals.reason_for(stop, span)?),
            };
            return make(self, Repetition { key: InstanceKey::Single, binding: InstanceBinding(None), may_exist });
        };
        let amount = self.eval_or_unknown(expr, &Env::Module(scope))?;
        let is_count = matches!(repeat, Repeat::Count(_));
        if self.is_exact() {
            self.check_repeat(repeat, &amount);
            if !amount.has_known_shape() || (is_count && !amount.is_known()) {
                return self.expand_open(scope, declaration, amount, make);
            }
        } else if amount.is_known() {
            self.refusals.check_for_each_type(repeat, &amount);
        } else if is_count {
            self.check_open_count(&amount, &expr.span);
        }
        let iterations = if is_count { self.count(&amount, &expr.span)? } else { self.for_each(&amount, &expr.span)? };
        let iterations = self.or_planned_instances(scope, declaration, iterations);
        self.check_instance_limit(iterations.len(), &expr.span)?;
        let (mut made, mut unknown_count) = (Vec::with_capacity(iterations.len()), None);
        for (at, Iteration { key, value, may_exist }) in iterations.into_iter().enumerate() {
            let instance_key = match &may_exist {
                Some(_) => InstanceKey::Any,
                None if is_count => InstanceKey::Index(at),
                None => InstanceKey::Name(key_name(&key)),
            };
            let binding = match is_count {
                true => ("count", counter(value, span)),
                false => ("each", iterator(key.clone(), value)),
            };
            unknown_count.clone_from(&may_exist);
            made.push((
                key,
                make(self, Repetition { key: instance_key, binding: InstanceBinding(Some(binding)), may_exist })?,
            ));
        }
        Ok(gather(made, unknown_count, is_count, span))
    }

    /// Makes one instance that stands for however many `amount` turns out to ask for. Other expressions cannot look
    /// into it, and only name its block.
    fn expand_open(
        &mut self,
        scope: usize,
        declaration: &Declaration,
        amount: Value,
        make: impl FnOnce(&mut Self, Repetition) -> Eval<Value>,
    ) -> Eval<Value> {
        let span = &declaration.span;
        let Some(why) = amount.why_unknown() else { return Ok(Value::null(span)) };
        let block = format!("{}{}", self.scopes[scope].prefix, declaration.key());
        // A resource inside the module may have a `count` or an `each` of its own.
        let owner = if declaration.class == Class::Call { format!("{block}[*].") } else { String::new() };
        let any = |name: &str| named(&why, format!("{owner}{name}"));
        let (key, binding) = match declaration.meta.repeat {
            None => (InstanceKey::Single, None),
            Some(Repeat::Count(_)) => (InstanceKey::Any, Some(("count", counter(any("count.index"), span)))),
            Some(Repeat::ForEach(_)) => {
                (InstanceKey::Any, Some(("each", iterator(any("each.key"), any("each.value")))))
            }
        };
        let may_exist = self.formula(&why, &Operation::Group(&amount), span)?.as_unknown().cloned();
        self.open_amounts.insert((scope, declaration.key().to_string()), amount);
        let made = make(self, Repetition { key, binding: InstanceBinding(binding), may_exist })?;
        let sources = Vec::from_iter(made.as_reference().cloned().map(Symbol::Reference));
        Ok(Value::unknown(why.with_formula(Formula::name(block, sources)), span))
    }

    /// OpenTofu's `lifecycle { enabled = … }`.
    fn enabled(&mut self, scope: usize, declaration: &Declaration) -> Eval<Value> {
        match declaration.meta.in_lifecycle("enabled").next() {
            Some(enabled) => self.eval_or_unknown(enabled, &Env::Module(scope)),
            None => Ok(Value::bool(true, &declaration.span)),
        }
    }

    fn count(&mut self, amount: &Value, span: &Span) -> Eval<Vec<Iteration>> {
        let negative = |_| Stop::invalid("`count` cannot be negative", span);
        match amount.require_whole().and_then(|count| usize::try_from(count).map_err(negative)) {
            Ok(count) => {
                self.check_instance_limit(count, span)?;
                let index = |at: usize| Value::number(at as f64, span);
                Ok((0..count).map(|at| Iteration { key: index(at), value: index(at), may_exist: None }).collect())
            }
            Err(stop) => Ok(vec![unknown_iterations(self.refusals.reason_for(stop, span)?, span)]),
        }
    }

    fn check_instance_limit(&self, more: usize, span: &Span) -> Eval<()> {
        if more.saturating_add(self.instances.len() + self.scopes.len() + self.missing_modules.len()) > MAX_INSTANCES {
            return Err(Stop::over_limit(&format!("has more than the limit of {MAX_INSTANCES} instances"), span));
        }
        Ok(())
    }

    fn for_each(&mut self, collection: &Value, place: &Span) -> Eval<Vec<Iteration>> {
        // A conditional makes a set of a list if its other branch is one, which does not always show here.
        let as_set = match collection.kind() {
            Kind::List(list) => Some(Value::list(ListKind::Set, list.items().to_vec(), collection.span())),
            _ => None,
        };
        self.split_for_each(as_set.as_ref().unwrap_or(collection), place, |key| {
            match key.require_key()?.is_sensitive() {
                true => Err(Stop::invalid("a sensitive value cannot be a key of `for_each`", key.span())),
                false => Ok(()),
            }
        })
    }

    /// The iterations that surely happen, then at most one that stands for all the others.
    pub(super) fn split_for_each(
        &mut self,
        collection: &Value,
        place: &Span,
        check_key: impl Fn(&Value) -> Eval<()>,
    ) -> Eval<Vec<Iteration>> {
        let span = collection.span();
        let members = match collection.members() {
            Ok(members) => members,
            Err(stop) => return Ok(vec![unknown_iterations(self.refusals.reason_for(stop, place)?, span)]),
        };
        let (mut iterations, mut uncertain) = (Vec::<Iteration>::new(), Vec::new());
        let mut members = members.into_iter().peekable();
        while let Some(member) = members.next() {
            let repeat =
                members.next_if(|next| matches!(next, LoopItem::Gap(gap) if gap.role() == Some(StandsFor::Repeat)));
            match (member, repeat) {
                (LoopItem::Gap(gap), _) => uncertain.extend(gap.why_unknown().map(|why| unknown_iterations(why, span))),
                (LoopItem::Item { key, value }, Some(LoopItem::Gap(repeat))) => {
                    uncertain.push(Iteration { key, value, may_exist: repeat.why_unknown() });
                }
                (LoopItem::Item { key, value }, _) => match check_key(&key) {
                    Ok(()) => iterations.push(Iteration { key, value, may_exist: None }),
                    Err(stop) => uncertain.push(unknown_iterations(self.refusals.reason_for(stop, place)?, span)),
                },
            }
        }
        if uncertain.len() > 1 {
            uncertain = Vec::from_iter(
                best_reason(uncertain.into_iter().filter_map(|it| it.may_exist))
                    .map(|why| unknown_iterations(why, span)),
            );
        }
        iterations.append(&mut uncertain);
        Ok(iterations)
    }
}

fn unknown_iterations(why: Unknown, span: &Span) -> Iteration {
    let unknown = Value::unknown(why.clone(), span);
    Iteration { key: unknown.clone(), value: unknown, may_exist: Some(why) }
}

/// `count`.
fn counter(index: Value, span: &Span) -> Value {
    Value::object(ObjectKind::Object, vec![Entry::new("index", span, index)], span)
}

/// `each`, or the iterator of a dynamic block.
pub(super) fn iterator(key: Value, value: Value) -> Value {
    let span = value.span().clone();
    Value::object(ObjectKind::Object, vec![Entry::new("key", &span, key), Entry::new("value", &span, value)], &span)
}

/// With an `unknown_count`, the last of `made` is the instance that stands for an unknown number.
fn gather(mut made: Vec<(Value, Value)>, unknown_count: Option<Unknown>, is_count: bool, span: &Span) -> Value {
    if is_count || (unknown_count.is_some() && made.len() == 1) {
        let repeat = unknown_count.map(|why| Value::unknown(why.with_role(StandsFor::Repeat), span));
        return Value::list(ListKind::Tuple, made.into_iter().map(|(_, made)| made).chain(repeat).collect(), span);
    }
    made.truncate(made.len() - usize::from(unknown_count.is_some()));
    let entries = made.into_iter().map(|(key, made)| Entry::keyed(&key, key.span(), made)).collect();
    Value::of_object(
        Object::new(ObjectKind::Object, entries).with_rest(unknown_count.map(|why| Value::unknown(why, span))),
        span,
    )
}
