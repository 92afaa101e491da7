//! Resource instances and their attributes.

use super::expand::InstanceBinding;
use super::expr::entry_for;
use super::rendered::is_rendered;
use super::{Cell, CellId, Evaluator};
use crate::secrets::{self, Secrecy};
use crate::source::Span;
use crate::terraform::address::without_keys;
use crate::terraform::collection::{Entry, ListKind, Object};
use crate::terraform::stop::Eval;
use crate::terraform::symbol::StandsFor;
use crate::terraform::syntax::Body;
use crate::terraform::{Address, AttributeStep, Kind, Mode, Origin, Reference, Resource, Unknown, Value};

/// The arguments that name a file which their block writes.
pub(super) const FILE_WRITERS: [(&str, &str); 3] =
    [("archive_file", "output_path"), ("local_file", "filename"), ("local_sensitive_file", "filename")];

pub(super) struct Instance {
    pub address: Address,
    pub scope: usize,
    pub declaration: usize,
    pub binding: InstanceBinding,
    pub may_exist: Option<Unknown>,
    pub cells: Vec<Cell>,
}

impl Evaluator<'_> {
    /// A resource's name evaluates to references to its instances; no attribute is worked out yet.
    pub(super) fn expand_resource(&mut self, scope: usize, index: usize, mode: Mode) -> Eval<Value> {
        let module = self.scopes[scope].module.clone();
        let declaration = &module.declarations[index];
        let attributes = declaration.body.attributes().len();
        self.expand(scope, declaration, |this, repetition| {
            this.budget.spend(attributes, &declaration.span)?;
            let (home, serial) = (&this.scopes[scope], this.instances.len());
            let address =
                Address::new(&home.prefix, mode, &declaration.kind, &declaration.name, &repetition.key, serial);
            this.instances.push(Instance {
                address: address.clone(),
                scope,
                declaration: index,
                binding: repetition.binding,
                may_exist: home.may_exist.clone().or(repetition.may_exist),
                cells: vec![Cell::Waiting; attributes + 1],
            });
            Ok(Value::reference(Reference::to(&address), &declaration.span))
        })
    }

    pub(super) fn attribute(&mut self, instance: usize, index: usize) -> Eval<Value> {
        let Instance { scope, declaration, ref binding, .. } = self.instances[instance];
        let (module, binding) = (self.scopes[scope].module.clone(), binding.clone());
        let declaration = &module.declarations[declaration];
        match declaration.body.attributes().get(index) {
            Some(attribute) => {
                let result = binding.within(scope, |env| self.eval(&attribute.value, env));
                let value = self.or_planned(instance, &attribute.name, result)?;
                self.budget.add_to_result(&value, &attribute.span).map(|()| value)
            }
            None => self.render(instance, &declaration.span),
        }
    }

    /// `name` of the instance that `whole` refers to: as configured, as answered, or else a reference.
    pub(super) fn read(&mut self, whole: &Reference, name: &str, span: &Span) -> Eval<Value> {
        let value = self.read_unmarked(whole, name, span)?;
        if !self.is_exact() || value.as_reference().is_some() {
            return Ok(value);
        }
        if FILE_WRITERS.contains(&(whole.address.kind(), name)) {
            self.written_files.extend(value.as_str().map(str::to_owned));
        }
        // A number or a flag is no secret, and asking takes time.
        if matches!(value.kind(), Kind::Bool(_) | Kind::Number(_))
            || !secrets::is_secret_argument(whole.address.kind(), name)
        {
            return Ok(value);
        }
        // The provider marks it, so whatever is made of it is a secret too.
        let origin = format!("{}.{name}", without_keys(whole.address.as_str()));
        Ok(value.map_leaves(&mut |leaf| match leaf.as_str() {
            Some(text) if !leaf.is_sensitive() && Secrecy::Always.covers(text) => {
                self.secrets.guessed.insert(text.to_owned());
                self.secrets.origins.note(leaf, &origin);
                self.secrets.mark(leaf)
            }
            _ => leaf.clone(),
        }))
    }

    fn read_unmarked(&mut self, whole: &Reference, name: &str, span: &Span) -> Eval<Value> {
        if let Some(value) = self.read_in_test(whole, name, span)? {
            return Ok(value);
        }
        let instance = whole.address.serial();
        let Instance { scope, declaration, .. } = self.instances[instance];
        let module = self.scopes[scope].module.clone();
        let body = &module.declarations[declaration].body;
        let reference = || whole.then(AttributeStep::Name(name.into()));
        let index = if is_rendered(&whole.address, name) { Some(body.attributes().len()) } else { body.position(name) };
        if body.position(name).is_none()
            && let Some(answer) = self.answer(whole, name)?
        {
            return Ok(answer);
        }
        let Some(index) = index else {
            if self.is_exact() {
                return Ok(Value::reference(reference(), span));
            }
            if let Some(computed) = self.computed(whole, name, span)? {
                return Ok(computed);
            }
            return match self.found_by_id(whole, span)? {
                Some(managed) => self.read(&managed, name, span),
                None => Ok(Value::reference(reference(), span)),
            };
        };
        let written = body.attributes().get(index).map_or_else(Vec::new, |it| it.value.block_bodies());
        let mut value = self.force(CellId::Attribute { instance, index })?;
        if index == body.attributes().len() {
            value = value.get(name).cloned().unwrap_or_else(|| Value::null(span));
        }
        Ok(match value {
            unset if unset.is_null() => {
                self.answer(whole, name)?.unwrap_or_else(|| Value::reference(reference(), span))
            }
            blocks if self.is_exact() && !written.is_empty() && has_open_blocks(&blocks) => {
                Value::reference(reference(), span)
            }
            blocks if !written.is_empty() => with_computed_attributes(&blocks, &written, &reference(), span),
            value if self.is_exact() => value,
            value => self.read_back(whole, name, value, span)?,
        })
    }

    /// The resource that a data source finds, if it asks by the ID or ARN of one that is made here.
    fn found_by_id(&mut self, data: &Reference, span: &Span) -> Eval<Option<Reference>> {
        let Instance { scope, declaration, .. } = self.instances[data.address.serial()];
        let body = &self.scopes[scope].module.declarations[declaration].body;
        let is_set = |name: &&str| data.address.mode() == Mode::Data && body.position(name).is_some();
        let Some(name) = ["id", "arn"].into_iter().find(is_set) else { return Ok(None) };
        let key = self.read(data, name, span)?;
        let found = key
            .as_reference()
            .filter(|key| key.attribute() == name && !key.address.is_detached())
            .map(|key| &key.address);
        let found = found.filter(|found| found.is_managed() && found.kind() == data.address.kind());
        Ok(found.map(Reference::to))
    }

    /// An object of all that an instance's block sets.
    pub(super) fn arguments(&mut self, instance: usize) -> Eval<Value> {
        let module = self.scopes[self.instances[instance].scope].module.clone();
        let declaration = &module.declarations[self.instances[instance].declaration];
        let mut entries = Vec::with_capacity(declaration.body.attributes().len());
        for (index, attribute) in declaration.body.attributes().iter().enumerate() {
            entries.extend(entry_for(attribute, self.force(CellId::Attribute { instance, index })?));
        }
        Ok(Value::of_object(Object::of_block(entries), &declaration.span))
    }

    pub(super) fn resource(&mut self, instance: usize) -> Eval<Resource> {
        let Instance { address, scope, declaration, may_exist, .. } = &self.instances[instance];
        let declaration = &self.scopes[*scope].module.declarations[*declaration];
        Ok(Resource {
            address: address.clone(),
            span: declaration.span.clone(),
            may_exist: may_exist.clone(),
            ignored_arguments: declaration.meta.ignored_arguments(),
            body: self.arguments(instance)?,
            origin: Origin::Source,
            provisioners: if self.is_exact() { Vec::new() } else { self.provisioners(instance)? },
            provider: self.provider_block(instance).map(|block| self.provider(block)).transpose()?,
        })
    }
}

/// Whether there is a block in the value, at any depth, that stands for an unknown number of them.
fn has_open_blocks(value: &Value) -> bool {
    match value.kind() {
        Kind::List(list) => list.items().iter().any(has_open_blocks),
        Kind::Object(block) if block.is_block() => {
            block.may_exist().is_some() || block.entries().iter().any(|entry| has_open_blocks(&entry.value))
        }
        _ => false,
    }
}

/// A provider may fill in what a nested block leaves out or sets to null, at any depth, and add blocks where there are none.
/// `written` are the bodies that `blocks` were evaluated from.
fn with_computed_attributes(blocks: &Value, written: &[&Body], list: &Reference, span: &Span) -> Value {
    if blocks.items().is_empty() {
        return Value::reference(list.clone(), span);
    }
    let mut items = Vec::new();
    for (at, block) in blocks.items().iter().enumerate() {
        let own = list.then(AttributeStep::Index(at));
        let complete = |entry: &Entry| {
            let inner = written.iter().filter_map(|body| body.get(&entry.name)).flat_map(|it| it.block_bodies());
            let (inner, list) = (inner.collect::<Vec<_>>(), own.then(AttributeStep::Name(entry.name.clone())));
            match inner.is_empty() {
                true if entry.value.is_null() => entry.with_value(Value::reference(list, span)),
                true => entry.clone(),
                false => entry.with_value(with_computed_attributes(&entry.value, &inner, &list, span)),
            }
        };
        items.push(match block.kind() {
            Kind::Object(object) => {
                let whole = Object::new(object.kind(), object.entries().iter().map(complete).collect());
                let whole =
                    whole.with_rest(Some(Value::reference(own, span))).with_may_exist(block.may_exist().cloned());
                Value::of_object(whole, block.span())
            }
            _ => block.clone(),
        });
        items.extend(block.may_exist().map(|why| Value::unknown(why.with_role(StandsFor::Repeat), span)));
    }
    Value::list(ListKind::List, items, blocks.span())
}
