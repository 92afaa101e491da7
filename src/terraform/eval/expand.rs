//! `count` and `for_each`.

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::address::InstanceKey;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, key_name};
use crate::terraform::module::{Declaration, Repeat};
use crate::terraform::require::Member;
use crate::terraform::stop::{Eval, MAX_INSTANCES, Stop};
use crate::terraform::symbol::Role;
use crate::terraform::value::best_reason;
use crate::terraform::{Kind, Unknown, Value};

/// One instance of a block.
pub(super) struct Repetition {
    pub key: InstanceKey,
    pub binding: Binding,
    pub may_exist: Option<Unknown>,
}

/// `count` or `each`, if the instance has one.
#[derive(Clone)]
pub(super) struct Binding(Option<(&'static str, Value)>);

impl Binding {
    pub fn within<T>(&self, scope: usize, body: impl FnOnce(&Env<'_>) -> T) -> T {
        match &self.0 {
            Some((name, value)) => body(&Env::Bound(name, value, &Env::Module(scope))),
            None => body(&Env::Module(scope)),
        }
    }
}

pub(super) struct Turn {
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
        let Some(repeat @ (Repeat::Count(expr) | Repeat::ForEach(expr))) = &declaration.repeat else {
            self.make_room(1, span)?;
            return make(self, Repetition { key: InstanceKey::Single, binding: Binding(None), may_exist: None });
        };
        let amount = self.eval_or_unknown(expr, &Env::Module(scope))?;
        let is_count = matches!(repeat, Repeat::Count(_));
        let turns = if is_count { self.count(&amount, &expr.span)? } else { self.for_each(&amount, &expr.span)? };
        self.make_room(turns.len(), &expr.span)?;
        let (mut made, mut doubt) = (Vec::with_capacity(turns.len()), None);
        for (at, Turn { key, value, may_exist }) in turns.into_iter().enumerate() {
            let instance_key = match &may_exist {
                Some(_) => InstanceKey::Any,
                None if is_count => InstanceKey::Index(at),
                None => InstanceKey::Name(key_name(&key)),
            };
            let binding = match is_count {
                true => ("count", Value::object(ObjectKind::Object, vec![Entry::new("index", span, value)], span)),
                false => ("each", iterator(key.clone(), value)),
            };
            doubt.clone_from(&may_exist);
            made.push((key, make(self, Repetition { key: instance_key, binding: Binding(Some(binding)), may_exist })?));
        }
        Ok(gather(made, doubt, is_count, span))
    }

    fn count(&mut self, amount: &Value, span: &Span) -> Eval<Vec<Turn>> {
        let negative = |_| Stop::invalid("`count` cannot be negative", span);
        match amount.require_whole().and_then(|count| usize::try_from(count).map_err(negative)) {
            Ok(count) => {
                self.make_room(count, span)?;
                let index = |at: usize| Value::number(at as f64, span);
                Ok((0..count).map(|at| Turn { key: index(at), value: index(at), may_exist: None }).collect())
            }
            Err(stop) => Ok(vec![doubtful(self.reason_for(stop, span)?, span)]),
        }
    }

    fn make_room(&self, more: usize, span: &Span) -> Eval<()> {
        if more.saturating_add(self.instances.len() + self.scopes.len() + self.missing_modules.len()) > MAX_INSTANCES {
            return Err(Stop::runaway(&format!("has more than the limit of {MAX_INSTANCES} instances"), span));
        }
        Ok(())
    }

    fn for_each(&mut self, collection: &Value, place: &Span) -> Eval<Vec<Turn>> {
        // Terraform makes a set of the list in `on ? ["a"] : toset([])`, from the branch that is not evaluated here.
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

    /// The turns that surely happen, then at most one that stands for all the others.
    pub(super) fn split_for_each(
        &mut self,
        collection: &Value,
        place: &Span,
        check_key: impl Fn(&Value) -> Eval<()>,
    ) -> Eval<Vec<Turn>> {
        let span = collection.span();
        let members = match collection.members() {
            Ok(members) => members,
            Err(stop) => return Ok(vec![doubtful(self.reason_for(stop, place)?, span)]),
        };
        let (mut turns, mut doubts) = (Vec::<Turn>::new(), Vec::new());
        let mut members = members.into_iter().peekable();
        while let Some(member) = members.next() {
            let repeat = members.next_if(|next| matches!(next, Member::Gap(gap) if gap.role() == Some(Role::Repeat)));
            match (member, repeat) {
                (Member::Gap(gap), _) => doubts.extend(gap.why_unknown().map(|why| doubtful(why, span))),
                (Member::Item { key, value }, Some(Member::Gap(repeat))) => {
                    doubts.push(Turn { key, value, may_exist: repeat.why_unknown() });
                }
                (Member::Item { key, value }, _) => match check_key(&key) {
                    Ok(()) => turns.push(Turn { key, value, may_exist: None }),
                    Err(stop) => doubts.push(doubtful(self.reason_for(stop, place)?, span)),
                },
            }
        }
        if doubts.len() > 1 {
            doubts = Vec::from_iter(
                best_reason(doubts.into_iter().filter_map(|it| it.may_exist)).map(|why| doubtful(why, span)),
            );
        }
        turns.append(&mut doubts);
        Ok(turns)
    }
}

fn doubtful(why: Unknown, span: &Span) -> Turn {
    let unknown = Value::unknown(why.clone(), span);
    Turn { key: unknown.clone(), value: unknown, may_exist: Some(why) }
}

/// `each`, or the iterator of a dynamic block.
pub(super) fn iterator(key: Value, value: Value) -> Value {
    let span = value.span().clone();
    Value::object(ObjectKind::Object, vec![Entry::new("key", &span, key), Entry::new("value", &span, value)], &span)
}

/// With a `doubt`, the last of `made` is the instance that stands for an unknown number.
fn gather(mut made: Vec<(Value, Value)>, doubt: Option<Unknown>, is_count: bool, span: &Span) -> Value {
    if is_count || (doubt.is_some() && made.len() == 1) {
        let repeat = doubt.map(|why| Value::unknown(why.with_role(Role::Repeat), span));
        return Value::list(ListKind::Tuple, made.into_iter().map(|(_, made)| made).chain(repeat).collect(), span);
    }
    made.truncate(made.len() - usize::from(doubt.is_some()));
    let entries = made.into_iter().map(|(key, made)| Entry::keyed(&key, key.span(), made)).collect();
    Value::of_object(
        Object::new(ObjectKind::Object, entries).with_rest(doubt.map(|why| Value::unknown(why, span))),
        span,
    )
}
