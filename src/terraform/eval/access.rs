//! Names, attributes, indexes and splats.

use super::refusals::not_declared;
use super::{CellId, Env, Evaluator};
use crate::source::{Span, limits};
use crate::terraform::collection::{List, ListKind, Object, identical, key_name};
use crate::terraform::formula::Operation;
use crate::terraform::module::Class;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::symbol::StandsFor;
use crate::terraform::syntax::Access;
use crate::terraform::target::NameMeaning;
use crate::terraform::{AttributeStep, Kind, Reference, Symbol, Value};

impl Evaluator<'_> {
    pub(super) fn name(&mut self, name: &str, accesses: &[Access], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let mut outer = env;
        let root = loop {
            match *outer {
                Env::Bound(bound, value, _) if bound == name => break Some(value),
                Env::Bound(_, _, next) => outer = next,
                Env::Only(open) if self.is_exact() && !open.has_known_shape() => {
                    let (result, key) = (self.named(open, name, span), Value::string(name, span));
                    let root = self.or_formula(result, &Operation::Index { collection: open, key: &key }, span)?;
                    return self.access(root, accesses, span, env);
                }
                Env::Only(variables) => break variables.entry(name).map(|it| &it.value).or(variables.get(name)),
                Env::Module(scope) => return self.module_name(scope, name, accesses, span, env),
            }
        };
        let root = root.ok_or_else(|| Stop::invalid(format!("`{name}` is not defined here"), span))?;
        self.access(root.clone(), accesses, span, env)
    }

    fn module_name(&mut self, scope: usize, root: &str, path: &[Access], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let undefined = || Stop::invalid(format!("`{root}` is not defined here"), span);
        let (key, rest) = match NameMeaning::of(root, path).ok_or_else(undefined)? {
            (NameMeaning::ModulePath, _) => {
                return Ok(Value::string(&self.scopes[scope].module.folder.to_string(), span));
            }
            (NameMeaning::RootPath, _) => return Ok(Value::string(&self.scopes[0].module.folder.to_string(), span)),
            (NameMeaning::WorkingDirectory, _) => return Ok(Value::string(&self.workdir.portable_path(), span)),
            (NameMeaning::Workspace, _) => return self.workspace(span),
            (NameMeaning::Applying, _) => return Ok(Value::bool(false, span)),
            (NameMeaning::Declaration(key), rest) => (key, rest),
        };
        let Some(index) = self.scopes[scope].module.find(key) else {
            self.budget.spend(self.scopes[scope].module.declarations.len(), span)?;
            return Err(Stop::invalid(not_declared(&self.scopes[scope].module, key), span));
        };
        let value = self.force(CellId::Declaration { scope, index })?;
        match key.class {
            Class::Call => self.outputs(value, rest, span, env),
            Class::Resource(_) => self.access(value.at(span), rest, span, env),
            _ => self.access(value, rest, span, env),
        }
    }

    pub(super) fn access(&mut self, mut value: Value, mut path: &[Access], span: &Span, env: &Env<'_>) -> Eval<Value> {
        self.budget.spend(path.len(), span)?;
        while let Some((access, rest)) = path.split_first() {
            path = rest;
            let (result, key) = match access {
                Access::Name(name) => match self.named(&value, name, span) {
                    Ok(found) => {
                        value = found;
                        continue;
                    }
                    failed => (failed, Value::string(name, span)),
                },
                Access::Index(key) => {
                    let key = self.eval(key, env)?;
                    (self.index(&value, &key, span), key)
                }
                Access::Splat(length) => {
                    let (each, after) = rest.split_at((*length).min(rest.len()));
                    path = after;
                    value = self.deeper(span, |this| this.splat(&value, each, span, env))?;
                    continue;
                }
            };
            value = self.or_formula(result, &Operation::Index { collection: &value, key: &key }, span)?;
        }
        Ok(value)
    }

    fn splat(&mut self, value: &Value, each: &[Access], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let items = match value.kind() {
            Kind::Symbol(Symbol::Reference(whole)) if whole.path.is_empty() => value.items().into(),
            Kind::Symbol(symbol) if self.is_exact() => {
                let why = symbol.to_unknown(span);
                let any_item = self.formula(&why, &Operation::Splat(value), span)?;
                let items = self.access(any_item, each, span, env)?;
                return self.formula(&why, &Operation::Group(&items), span);
            }
            Kind::Symbol(_) => value.require_items()?,
            _ => value.items().into(),
        };
        self.budget.spend(items.len(), span)?;
        let mut results = Vec::with_capacity(items.len());
        for item in items.iter() {
            results.push(match item.is_gap() {
                true => item.clone(),
                false => match self.access(item.clone(), each, span, env) {
                    Err(Stop::Unknown(why)) => Value::unknown(why, span),
                    other => other?,
                },
            });
        }
        let is_list = matches!(value.kind(), Kind::List(list) if list.kind() != ListKind::Tuple);
        Ok(Value::list(if is_list { ListKind::List } else { ListKind::Tuple }, results, span))
    }

    pub(super) fn named(&mut self, value: &Value, name: &str, span: &Span) -> Eval<Value> {
        if let Some(attribute) = self.untyped_attribute(value, name, span) {
            return attribute;
        }
        match value.kind() {
            Kind::Object(object) => self.entry(object, name, span),
            Kind::Symbol(Symbol::Reference(reference)) => self.step(reference, AttributeStep::Name(name.into()), span),
            _ => value.repeated().cloned().ok_or_else(|| cannot_index(value, span)),
        }
    }

    fn entry(&mut self, object: &Object, name: &str, span: &Span) -> Eval<Value> {
        match (object.entry(name), object.rest()) {
            // A provider fills in what a nested block sets to null, as it does what the block leaves out.
            (Some(entry), Some(rest)) if entry.value.is_null() => self.named(rest, name, span),
            (Some(entry), _) => Ok(entry.value.clone()),
            (None, Some(rest)) => self.named(rest, name, span),
            (None, None) => Err(match object.open_keys() {
                Some(why) => Stop::Unknown(why),
                None => {
                    let problem = self.joined.missing_output(object, name);
                    let hint = if name == "default" { "; if that is the workspace, set `TF_WORKSPACE`" } else { "" };
                    Stop::invalid(
                        problem.unwrap_or_else(|| format!("there is no attribute or key `{name}`{hint}")),
                        span,
                    )
                }
            }),
        }
    }

    fn step(&mut self, reference: &Reference, step: AttributeStep, span: &Span) -> Eval<Value> {
        match &step {
            AttributeStep::Name(name) if reference.path.is_empty() => self.read(reference, name, span),
            AttributeStep::Index(_) if reference.path.is_empty() => {
                Err(Stop::invalid(format!("`{}` has no `count` or `for_each`", reference.address), span))
            }
            _ if reference.path.len() >= limits::NESTING => Err(Stop::invalid("the path is too long", span)),
            _ => {
                // A path into what a provider fills in may lead nowhere.
                self.open_steps += 1;
                Ok(Value::reference(reference.then(step), span))
            }
        }
    }

    pub(super) fn index(&mut self, value: &Value, key: &Value, span: &Span) -> Eval<Value> {
        let result = match value.kind() {
            Kind::List(list) => item(list, key, span),
            Kind::Object(object) if key.is_known() => self.entry(object, &key.require_str()?, span),
            Kind::Object(object) if object.entries().is_empty() && object.rest().is_none() => {
                Err(Stop::invalid("the map is empty", span))
            }
            Kind::Object(object) => object
                .entry(&key_name(key.require_key()?))
                .map(|it| it.value.clone())
                .ok_or_else(|| key.expected("a key")),
            Kind::Symbol(Symbol::Reference(reference)) => match key.kind() {
                Kind::Number(_) => self.step(reference, AttributeStep::Index(position(key, span)?), span),
                _ if key.is_sensitive() => Err(value.expected("a map")),
                _ => self.step(reference, AttributeStep::Name(key.require_str()?.into()), span),
            },
            _ => Err(cannot_index(value, span)),
        };
        match result {
            Err(Stop::Invalid(_)) if key.is_sensitive() => Err(Stop::invalid("there is no such key", span)),
            other => other,
        }
    }
}

fn item(list: &List, key: &Value, span: &Span) -> Eval<Value> {
    if let Some(item) = list.repeated() {
        return Ok(item.clone());
    }
    if list.kind() == ListKind::Set {
        return Err(Stop::invalid("the members of a set have no index", span));
    }
    if let [first, others @ ..] = list.items()
        && !key.is_known()
        && list.first_gap().is_none()
        && others.iter().all(|other| identical(first, other))
    {
        return Ok(first.clone());
    }
    let at = position(key, span)?;
    match (list.items().get(at), list.first_gap()) {
        (_, Some((gap, why))) if at >= gap => Err(Stop::Unknown(why.with_role(StandsFor::Value))),
        (Some(item), _) => Ok(item.clone()),
        (None, _) => {
            Err(Stop::invalid(format!("index {at} is past the end of a list of {}", list.items().len()), span))
        }
    }
}

fn position(key: &Value, span: &Span) -> Eval<usize> {
    usize::try_from(key.require_whole()?).map_err(|_| Stop::invalid("an index cannot be negative", span))
}

fn cannot_index(value: &Value, span: &Span) -> Stop {
    match value.as_symbol() {
        Some(symbol) => Stop::Unknown(symbol.to_unknown(span)),
        None => Stop::invalid(format!("{} has no such attribute or item", value.type_name()), span),
    }
}
