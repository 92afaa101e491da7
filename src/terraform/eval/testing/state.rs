//! Who fills in a resource's other attributes and when, and what one run leaves to the next.

use std::collections::HashMap;

use super::Phase;
use super::stand_ins::Mocked;
use crate::source::Span;
use crate::terraform::collection::{Entry, Object, ObjectKind, identical};
use crate::terraform::eval::rendered::rendered_attributes;
use crate::terraform::eval::{CellId, Evaluator};
use crate::terraform::module::Class;
use crate::terraform::stop::Eval;
use crate::terraform::syntax::{Expr, Form};
use crate::terraform::target::NameMeaning;
use crate::terraform::tftest::{RunCommand, WrittenAddress};
use crate::terraform::{Address, Configuration, Kind, Mode, Reason, Reference, Unknown, Value};

/// What gives the attributes that an instance's block does not set.
#[derive(Clone)]
pub struct Filler {
    /// What references to them start with. It names the run that created the instance.
    pub address: Address,
    pub mocked: Option<Mocked>,
    /// In a plan, the resource that has to be applied before they are known: itself, or one that it waits for.
    pub waits_for: Option<Address>,
    /// Whether it may have kept values from an earlier run, or may have been replaced.
    pub may_be_replaced: bool,
}

/// The managed resources that exist, by address.
#[derive(Clone, Default)]
pub struct State(HashMap<String, Applied>);

#[derive(Clone)]
struct Applied {
    arguments: Value,
    filler: Filler,
}

impl State {
    pub fn forget(&mut self, replaced: &[WrittenAddress]) {
        for address in replaced {
            self.0.remove(&address.text);
        }
    }

    /// The arguments that an instance was last applied with.
    pub fn arguments(&self, address: &Address) -> Option<&Value> {
        Some(&self.0.get(address.as_str())?.arguments)
    }
}

impl Evaluator<'_> {
    pub(super) fn filler(&mut self, address: &Address) -> Eval<Filler> {
        if let Some(filler) = self.test.as_ref().and_then(|test| test.fillers.get(&address.serial())) {
            return Ok(filler.clone());
        }
        let filler = match self.kept_filler(address)? {
            Some(filler) => filler,
            None => self.new_filler(address)?,
        };
        if let Some(test) = &mut self.test {
            test.fillers.insert(address.serial(), filler.clone());
        }
        Ok(filler)
    }

    /// That of an earlier run, if the resource is surely not replaced.
    fn kept_filler(&mut self, address: &Address) -> Eval<Option<Filler>> {
        let Some(applied) = self.test.as_ref().and_then(|test| test.state.0.get(address.as_str())).cloned() else {
            return Ok(None);
        };
        let instance = &self.instances[address.serial()];
        let meta = &self.scopes[instance.scope].module.declarations[instance.declaration].meta;
        let may_be_triggered = meta.in_lifecycle("replace_triggered_by").next().is_some();
        // A mock never asks for a replacement. Only the real provider knows which changes need one.
        let is_mocked = applied.filler.mocked.is_some() && self.mocked(address).is_some();
        if !may_be_triggered && (is_mocked || identical(&applied.arguments, &self.arguments(address.serial())?)) {
            return Ok(Some(applied.filler));
        }
        let filler = self.new_filler(address)?;
        Ok(Some(Filler { may_be_replaced: true, ..filler }))
    }

    fn new_filler(&mut self, address: &Address) -> Eval<Filler> {
        let mocked = self.mocked(address);
        let (phase, prefix) = self.test.as_ref().map_or((Phase::Apply, ""), |test| (test.phase, &test.prefix));
        let detached = address.detached(prefix);
        let waits_for = match address.mode() {
            _ if phase != Phase::Plan => None,
            Mode::Managed if mocked.as_ref().is_some_and(|mocked| mocked.during == RunCommand::Plan) => None,
            Mode::Managed => Some(address.clone()),
            Mode::Data | Mode::Ephemeral => self.deferred_by(address.serial())?,
        };
        Ok(Filler { address: detached, mocked, waits_for, may_be_replaced: false })
    }

    /// The resource that puts off the reading of a data source until the apply.
    fn deferred_by(&mut self, instance: usize) -> Eval<Option<Address>> {
        if let Some(awaited) = awaited_in(&self.arguments(instance)?) {
            return Ok(Some(awaited.address));
        }
        let (scope, index) = (self.instances[instance].scope, self.instances[instance].declaration);
        let module = self.scopes[scope].module.clone();
        let declaration = &module.declarations[index];
        // Naming a managed resource in a data source counts as `depends_on`.
        let mut named = Vec::new();
        for expr in declaration.expressions().chain(&declaration.meta.depends_on) {
            expr.visit_uses(&mut |used| named.extend(self.managed_block(scope, used)));
        }
        for index in named {
            let instances = self.force(CellId::Declaration { scope, index })?;
            let is_new =
                |it: &Reference| self.test.as_ref().is_some_and(|test| test.state.arguments(&it.address).is_none());
            if let Some(new) = instances.references().into_iter().find(is_new) {
                return Ok(Some(new.address));
            }
        }
        Ok(None)
    }

    fn managed_block(&self, scope: usize, used: &Expr) -> Option<usize> {
        let Form::Name(root, path) = &used.form else { return None };
        match NameMeaning::of(root, path)? {
            (NameMeaning::Declaration(key), _) if key.class == Class::Resource(Mode::Managed) => {
                self.scopes[scope].module.find(key)
            }
            _ => None,
        }
    }

    pub(super) fn state_after_apply(&mut self, configuration: &Configuration) -> Eval<State> {
        let mut state = State::default();
        for resource in configuration.managed() {
            let applied = Applied { arguments: resource.body.clone(), filler: self.filler(&resource.address)? };
            state.0.insert(resource.address.to_string(), applied);
        }
        Ok(state)
    }

    pub(super) fn outputs_for_later_runs(&mut self, configuration: &Configuration, span: &Span) -> Eval<Value> {
        let mut outputs = Vec::new();
        for output in &configuration.outputs {
            outputs.push(Entry::new(output.name.clone(), span, self.spelt_out(&output.value)?));
        }
        Ok(Value::object(ObjectKind::Object, outputs, span))
    }

    /// The value with an object for each whole resource in it, since no other evaluation can look those up.
    fn spelt_out(&mut self, value: &Value) -> Eval<Value> {
        let span = value.span();
        match (value.kind(), value.as_reference()) {
            _ if value.is_known() => Ok(value.clone()),
            (Kind::List(list), _) => {
                let items = list.items().iter().map(|item| self.spelt_out(item)).collect::<Eval<_>>()?;
                Ok(Value::list(list.kind(), items, span))
            }
            (Kind::Object(object), _) => {
                let entries = object.entries().iter().map(|it| Ok(it.with_value(self.spelt_out(&it.value)?)));
                let spelt = Object::new(object.kind(), entries.collect::<Eval<_>>()?);
                Ok(Value::of_object(spelt.with_rest(object.rest().cloned()), span))
            }
            (_, Some(whole)) if whole.path.is_empty() => self.whole_resource(whole, span),
            _ => Ok(value.clone()),
        }
    }

    fn whole_resource(&mut self, whole: &Reference, span: &Span) -> Eval<Value> {
        let filler = self.filler(&whole.address)?;
        let arguments = self.arguments(whole.address.serial())?;
        let mocked = filler.mocked.as_ref().and_then(|mocked| mocked.values.as_ref());
        let given = arguments.entries().iter().chain(mocked.map_or(&[][..], Value::entries));
        let mut entries = Vec::new();
        for name in given.map(|entry| entry.name.as_str()).chain(rendered_attributes(&whole.address).iter().copied()) {
            let value = self.read(whole, name, span)?;
            entries.push(Entry::new(name, span, self.spelt_out(&value)?));
        }
        let rest = filler.open(whole, span);
        Ok(Value::of_object(Object::new(ObjectKind::Object, entries).with_rest(Some(rest)), span))
    }
}

impl Filler {
    /// Whether a mock makes up each attribute that the test gives no value.
    pub fn makes_up_the_rest(&self) -> bool {
        self.mocked.is_some() && !self.may_be_replaced
    }

    /// An attribute that nothing gives a value. A reference equals itself, but what a plan does not know equals nothing.
    pub fn open(&self, attribute: &Reference, span: &Span) -> Value {
        let awaited = match &self.waits_for {
            None => return Value::reference(Reference { address: self.address.clone(), ..attribute.clone() }, span),
            Some(resource) if *resource == attribute.address => attribute.clone(),
            Some(resource) => Reference::to(resource),
        };
        Value::unknown(Unknown::new(Reason::AfterApply(awaited), span), span)
    }
}

/// What a plan does not know yet, if that is the reason for an unknown.
pub fn awaited(why: &Unknown) -> Option<&Reference> {
    match why.reason() {
        Reason::AfterApply(reference) if !reference.address.is_detached() => Some(reference),
        _ => None,
    }
}

/// The first part of a value that a plan does not know yet.
pub fn awaited_in(value: &Value) -> Option<Reference> {
    match value.kind() {
        _ if value.is_known() => None,
        Kind::List(_) => value.items().iter().find_map(awaited_in),
        Kind::Object(_) => value.entries().iter().find_map(|entry| awaited_in(&entry.value)),
        Kind::String(text) => text.holes().find_map(awaited_in),
        _ => awaited(value.as_unknown()?).cloned(),
    }
}
