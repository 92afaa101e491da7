//! `for` expressions and `dynamic` blocks.

use std::collections::BTreeMap;

use super::expand::iterator;
use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, key_name};
use crate::terraform::formula::{OpenLoop, Operation};
use crate::terraform::require::LoopItem;
use crate::terraform::stop::{Eval, Stop, check_size};
use crate::terraform::symbol::StandsFor;
use crate::terraform::syntax::{Expr, For, Loop, Nested};
use crate::terraform::{Kind, Unknown, Value};

impl Evaluator<'_> {
    pub(super) fn members(&mut self, collection: &Value, over: &Loop) -> Eval<Vec<LoopItem>> {
        let members = self.in_provider_order(self.as_collection(collection.clone())).members()?;
        self.budget.spend(members.len(), &over.collection.span)?;
        Ok(members)
    }

    pub(super) fn for_expr(&mut self, each: &For, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let collection = self.eval(&each.over.collection, env)?;
        if self.is_exact() && !collection.has_known_shape() {
            return self.open_for(each, &collection, &collection, span, env);
        }
        let mut results = Vec::new();
        let (mut kept, mut size) = (false, 0);
        for member in self.members(&collection, &each.over)? {
            let result = match member {
                // If the filter dropped an item, the marker that repeats it is dropped too.
                LoopItem::Gap(gap) if gap.role() == Some(StandsFor::Repeat) && !kept => None,
                LoopItem::Gap(gap) => Some(LoopItem::Gap(gap)),
                LoopItem::Item { key, value } => {
                    match bind(&each.over, &key, &value, env, |env| self.pass(each, span, env))? {
                        LoopYield::Kept { key, value } => Some(LoopItem::Item { key, value }),
                        LoopYield::Dropped => None,
                        LoopYield::Undecided(filter) if self.is_exact() => {
                            return self.open_for(each, &collection, &filter, span, env);
                        }
                        LoopYield::Undecided(filter) => {
                            filter.why_unknown().map(|why| LoopItem::Gap(Value::gap(&why, span)))
                        }
                    }
                }
            };
            kept = matches!(result, Some(LoopItem::Item { .. }));
            if let Some(LoopItem::Item { value, .. }) = &result {
                size += value.summary().size;
                check_size(size, span)?;
            }
            results.extend(result);
        }
        let is_repeat = matches!(results.as_slice(), [_, LoopItem::Gap(gap)] if gap.role() == Some(StandsFor::Repeat));
        match results.as_slice() {
            [LoopItem::Gap(gap)] => Err(gap.expected("a collection")),
            _ if each.key.is_some() && (each.grouped || !is_repeat) => collect_object(results, each.grouped, span),
            _ => {
                let items = results.into_iter().map(|(LoopItem::Item { value, .. } | LoopItem::Gap(value))| value);
                Ok(Value::list(ListKind::Tuple, items.collect(), span))
            }
        }
    }

    fn pass(&mut self, each: &For, span: &Span, env: &Env<'_>) -> Eval<LoopYield> {
        if let Some(filter) = &each.filter {
            let filter = self.eval(filter, env)?;
            match filter.require_bool() {
                Ok(true) => {}
                Ok(false) => return Ok(LoopYield::Dropped),
                Err(Stop::Unknown(_)) => return Ok(LoopYield::Undecided(filter)),
                Err(stop) => return Err(stop),
            }
        }
        let key = each.key.as_ref().map_or(Ok(Value::null(span)), |key| self.eval(key, env))?;
        Ok(LoopYield::Kept { key, value: self.eval(&each.value, env)? })
    }

    /// The loop as a formula, because `cause` is open: its collection, or its filter for one of the items.
    fn open_for(&mut self, each: &For, collection: &Value, cause: &Value, span: &Span, env: &Env<'_>) -> Eval<Value> {
        let Some(why) = cause.why_unknown() else { return Err(cause.expected("a collection")) };
        let used = each.key.iter().chain([&each.value]).chain(&each.filter).flat_map(Expr::free_names).collect();
        let open = self.in_open_loop(&each.over, used, &why, env, |this, variables, env| {
            let mut part = |expr: &Expr| {
                let result = this.eval(expr, env);
                this.if_reached(result, span)
            };
            Ok(OpenLoop {
                variables,
                collection: collection.clone(),
                key: each.key.as_ref().map(&mut part).transpose()?,
                value: part(&each.value)?,
                grouped: each.grouped,
                filter: each.filter.as_ref().map(&mut part).transpose()?.filter(|it| it.as_bool() != Some(true)),
                cause: cause.clone(),
            })
        })?;
        self.formula(&why, &Operation::For(&open), span)
    }

    /// Runs `body` with a loop's names standing for any item. It is also given how they are written after `for`.
    pub(super) fn in_open_loop<T>(
        &mut self,
        over: &Loop,
        mut used: Vec<&str>,
        why: &Unknown,
        env: &Env<'_>,
        body: impl FnOnce(&mut Self, String, &Env<'_>) -> Eval<T>,
    ) -> Eval<T> {
        let uses_key = over.key.as_ref().is_some_and(|key| used.contains(&key.as_str()));
        used.retain(|name| *name != over.value && Some(*name) != over.key.as_deref());
        self.for_any_item(why, &used, env, |this, any| {
            bind(over, &any.key, &any.value, env, |env| body(this, any.spelled(uses_key), env))
        })
    }

    pub(super) fn blocks(&mut self, blocks: &[Nested], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let mut items = Vec::with_capacity(blocks.len());
        for block in blocks {
            match block {
                Nested::Static(body) => items.push(self.eval(body, env)?),
                Nested::Dynamic { for_each, iterator, content } => {
                    self.dynamic(for_each, iterator, content, env, &mut items)?;
                }
            }
        }
        Ok(Value::list(ListKind::List, items, span))
    }

    fn dynamic(&mut self, each: &Expr, name: &str, content: &Expr, env: &Env<'_>, out: &mut Vec<Value>) -> Eval<()> {
        let collection = self.eval_or_unknown(each, env)?;
        if self.is_exact()
            && !collection.has_known_shape()
            && let Some(why) = collection.why_unknown()
        {
            out.push(self.open_dynamic(&collection, &why, name, content, env)?);
            return Ok(());
        }
        for iteration in self.split_for_each(&collection, &each.span, |_| Ok(()))? {
            let iterator = iterator(iteration.key, iteration.value);
            let was_muted = self.refusals.is_muted;
            self.refusals.is_muted |= iteration.may_exist.is_some();
            let block = self.eval_or_unknown(content, &Env::Bound(name, &iterator, env))?;
            self.refusals.is_muted = was_muted;
            out.push(mark_may_exist(block, iteration.may_exist));
        }
        Ok(())
    }

    /// One block that stands for any number of them.
    fn open_dynamic(
        &mut self,
        collection: &Value,
        why: &Unknown,
        name: &str,
        content: &Expr,
        env: &Env<'_>,
    ) -> Eval<Value> {
        let mut used = content.free_names();
        used.retain(|used| *used != name);
        self.for_any_item(why, &used, env, |this, any| {
            let was_muted = std::mem::replace(&mut this.refusals.is_muted, true);
            let block =
                this.eval_or_unknown(content, &Env::Bound(name, &iterator(any.key.clone(), any.value.clone()), env))?;
            this.refusals.is_muted = was_muted;
            let head =
                this.formula(why, &Operation::Dynamic { variables: &any.spelled(true), collection }, &content.span)?;
            Ok(mark_may_exist(block, head.as_unknown().cloned()))
        })
    }
}

/// What the body of a `for` expression makes of one item.
enum LoopYield {
    Kept {
        key: Value,
        value: Value,
    },
    Dropped,
    /// The filter has this value, which is open.
    Undecided(Value),
}

/// Runs `body` with a loop's names set.
pub(super) fn bind<T>(over: &Loop, key: &Value, value: &Value, env: &Env<'_>, body: impl FnOnce(&Env<'_>) -> T) -> T {
    let env = Env::Bound(&over.value, value, env);
    match &over.key {
        Some(name) => body(&Env::Bound(name, key, &env)),
        None => body(&env),
    }
}

fn mark_may_exist(block: Value, may_exist: Option<Unknown>) -> Value {
    match block.kind() {
        Kind::Object(object) if may_exist.is_some() => {
            Value::of_object(Object::clone(object).with_may_exist(may_exist), block.span())
        }
        _ => block,
    }
}

fn collect_object(results: Vec<LoopItem>, grouped: bool, span: &Span) -> Eval<Value> {
    let mut groups = BTreeMap::<_, (Value, Vec<Value>)>::new();
    let mut rest = None;
    for result in results {
        let (key, value) = match result {
            LoopItem::Item { key, value } => (key, value),
            LoopItem::Gap(gap) => (gap.clone(), gap),
        };
        match key.require_key() {
            Ok(_) => groups.entry(key_name(&key)).or_insert((key, Vec::new())).1.push(value),
            // An unknown key could join any group.
            Err(Stop::Unknown(why)) if !grouped => rest = Some(Value::unknown(why, span)),
            Err(stop) => return Err(stop),
        }
    }
    let entry = |(key, mut values): (Value, Vec<Value>)| {
        let value = match values.len() {
            _ if grouped => Value::list(ListKind::Tuple, values, span),
            1 => values.swap_remove(0),
            _ => return Err(Stop::invalid(format!("two items have the key `{key}`; group them with `...`"), span)),
        };
        Ok(Entry::keyed(&key, &value.span().clone(), value))
    };
    let entries = groups.into_values().map(entry).collect::<Eval<_>>()?;
    Ok(Value::of_object(Object::new(ObjectKind::Object, entries).with_rest(rest), span))
}
