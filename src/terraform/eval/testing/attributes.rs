//! Reading a resource's attributes in a test.

use super::Phase;
use super::state::Filler;
use crate::source::Span;
use crate::terraform::collection::{Entry, ListKind, Object, ObjectKind, identical};
use crate::terraform::eval::rendered::is_rendered;
use crate::terraform::eval::{CellId, Evaluator};
use crate::terraform::stop::Eval;
use crate::terraform::symbol::StandsFor;
use crate::terraform::syntax::{Body, Form};
use crate::terraform::{AttributeStep, Kind, Mode, Reason, Reference, Unknown, Value};

impl Evaluator<'_> {
    /// `None` if the attribute is read as it is outside a test.
    pub(in crate::terraform::eval) fn read_in_test(
        &mut self,
        whole: &Reference,
        name: &str,
        span: &Span,
    ) -> Eval<Option<Value>> {
        let attribute = || whole.then(AttributeStep::Name(name.into()));
        if whole.address.is_detached() {
            return Ok(Some(Value::reference(attribute(), span)));
        }
        let Some(test) = &self.test else { return Ok(None) };
        let instance = whole.address.serial();
        let module = self.scopes[self.instances[instance].scope].module.clone();
        let body = &module.declarations[self.instances[instance].declaration].body;
        let attribute = attribute();
        if test.phase == Phase::Golden {
            if whole.address.mode() != Mode::Data || body.position(name).is_some() {
                return Ok(None);
            }
            return Ok(self.mocked(&whole.address).and_then(|mocked| mocked.values?.get(name).cloned()));
        }
        let Some(index) = body.position(name) else { return self.unset(&attribute, span).map(Some) };
        let argument = &body.attributes()[index];
        let value = self.force(CellId::Attribute { instance, index })?;
        // The value of a write-only argument is kept in no plan or state.
        if name.ends_with("_wo") {
            return Ok(Some(Value::null(span)));
        }
        if let Some(why) = self.ignored_change(&attribute, &value, span) {
            return Ok(Some(Value::unknown(why, span)));
        }
        if value.is_null() {
            return self.unset(&attribute, span).map(Some);
        }
        let value = match argument.value.block_bodies().as_slice() {
            [] => value,
            written => self.filler(&whole.address)?.blocks(&value, written, &attribute, span),
        };
        self.with_provider_type(&value, &attribute, &argument.span).map(Some)
    }

    /// An attribute that the block does not set, or sets to null.
    fn unset(&mut self, attribute: &Reference, span: &Span) -> Eval<Value> {
        let (address, name) = (&attribute.address, attribute.attribute());
        // Terraform's own resource has no defaults.
        let is_built_in = address.kind() == "terraform_data";
        if is_built_in && matches!(name, "input" | "triggers_replace") {
            return Ok(Value::null(span));
        }
        let filler = self.filler(address)?;
        if filler.waits_for.is_none() && filler.mocked.is_none() {
            if let Some(answer) = self.answer(&Reference::to(address), name)? {
                return Ok(answer);
            }
            if is_rendered(address, name) {
                let instance = address.serial();
                let index = self.instances[instance].cells.len() - 1;
                match self.force(CellId::Attribute { instance, index })?.get(name) {
                    Some(value) => return Ok(value.clone()),
                    None if is_built_in => return Ok(Value::null(span)),
                    None => {}
                }
            }
        }
        match filler.mocked_value(attribute) {
            Some(value) => self.with_provider_type(&filler.completed(&value, attribute, span), attribute, value.span()),
            None => Ok(filler.open(attribute, span)),
        }
    }

    /// Why an argument is open, if it has changed since it was applied and `ignore_changes` names it. It then keeps
    /// its old value, unless the resource is replaced.
    fn ignored_change(&self, attribute: &Reference, value: &Value, span: &Span) -> Option<Unknown> {
        let name = attribute.attribute();
        let applied = self.test.as_ref()?.state.arguments(&attribute.address)?;
        if applied.entry(name).is_some_and(|old| identical(&old.value, value)) {
            return None;
        }
        let instance = &self.instances[attribute.address.serial()];
        let meta = &self.scopes[instance.scope].module.declarations[instance.declaration].meta;
        let is_ignored = meta.in_lifecycle("ignore_changes").any(|ignored| match &ignored.form {
            Form::Name(first, _) => first == name || first == "all",
            _ => ignored.as_word() == Some(name),
        });
        let problem = "has changed since it was applied, and is under `ignore_changes`";
        is_ignored.then(|| Unknown::new(Reason::Unrecorded { attribute: attribute.to_string(), problem }, span))
    }
}

impl Filler {
    /// A mock gives one object for all the nested blocks of a name, so indexes are passed over.
    fn mocked_value(&self, attribute: &Reference) -> Option<Value> {
        if self.waits_for.is_some() || self.may_be_replaced {
            return None;
        }
        let mut value = self.mocked.as_ref()?.values.as_ref()?;
        for step in attribute.path.iter() {
            if let AttributeStep::Name(name) = step {
                value = &value.entry(name)?.value;
            }
        }
        Some(value.clone())
    }

    /// A mock makes up the attributes that are left out of the objects in a list.
    fn completed(&self, value: &Value, attribute: &Reference, span: &Span) -> Value {
        let Kind::List(list) = value.kind() else { return value.clone() };
        let complete = |(at, item): (usize, &Value)| match item.kind() {
            Kind::Object(object) => {
                let rest = self.open(&attribute.then(AttributeStep::Index(at)), span);
                Value::of_object(Object::clone(object).with_rest(Some(rest)), item.span())
            }
            _ => item.clone(),
        };
        Value::list(list.kind(), list.items().iter().enumerate().map(complete).collect(), value.span())
    }

    /// Nested blocks, with what they leave out filled in. `written` are the bodies that they were evaluated from.
    fn blocks(&self, blocks: &Value, written: &[&Body], list: &Reference, span: &Span) -> Value {
        // A real provider may add blocks where there are none. A mock never does.
        if blocks.items().is_empty() && self.mocked.is_none() {
            return self.open(list, span);
        }
        let mut items = Vec::new();
        for (at, block) in blocks.items().iter().enumerate() {
            items.push(self.block(block, written, &list.then(AttributeStep::Index(at)), span));
            items.extend(block.may_exist().map(|why| Value::unknown(why.with_role(StandsFor::Repeat), span)));
        }
        Value::list(ListKind::List, items, blocks.span())
    }

    fn block(&self, block: &Value, written: &[&Body], own: &Reference, span: &Span) -> Value {
        let Kind::Object(object) = block.kind() else { return block.clone() };
        let mut entries = self.mocked_value(own).map(|mocked| mocked.entries().to_vec()).unwrap_or_default();
        for attribute in written.iter().flat_map(|body| body.attributes()) {
            // A `dynamic` block with no instances leaves no entry.
            if self.mocked.is_some() && matches!(attribute.value.form, Form::Blocks(_)) {
                entries.push(Entry::new(attribute.name.clone(), span, Value::list(ListKind::List, Vec::new(), span)));
            }
        }
        for entry in object.entries().iter().filter(|entry| !entry.value.is_null()) {
            let inner = written.iter().filter_map(|body| body.get(&entry.name)).flat_map(|it| it.block_bodies());
            entries.push(match inner.collect::<Vec<_>>().as_slice() {
                [] => entry.clone(),
                inner => entry.with_value(self.blocks(
                    &entry.value,
                    inner,
                    &own.then(AttributeStep::Name(entry.name.clone())),
                    span,
                )),
            });
        }
        let whole = Object::new(ObjectKind::Object, entries).with_rest(Some(self.open(own, span)));
        Value::of_object(whole.with_may_exist(block.may_exist().cloned()), block.span())
    }
}
