//! Module calls: finding their files, and reading their outputs.

use std::sync::Arc;

use super::expand::{InstanceBinding, Repetition};
use super::workdir::NotLoaded;
use super::{CellId, Env, Evaluator};
use crate::source::{Diagnostic, Span, limits};
use crate::terraform::collection::{Entry, Object, ObjectKind};
use crate::terraform::module::{Class, Declaration, Module};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::Access;
use crate::terraform::target::DeclarationKey;
use crate::terraform::{Kind, MissingModule, Reason, Unknown, Value, is_configuration};

/// The block that calls a module instance.
#[derive(Clone)]
pub(super) struct Caller {
    pub scope: usize,
    pub declaration: usize,
    pub binding: InstanceBinding,
}

impl Evaluator<'_> {
    /// A call evaluates to the numbers of its instances' scopes, which only [`Self::outputs`] reads.
    /// An instance of a missing module is an unknown.
    pub(super) fn expand_call(&mut self, scope: usize, index: usize) -> Eval<Value> {
        let module = self.scopes[scope].module.clone();
        let call = &module.declarations[index];
        let source = match call.body.get("source") {
            Some(source) => self.eval_or_unknown(source, &Env::Module(scope))?,
            None => Value::null(&call.span),
        };
        let mut found = None;
        self.expand(scope, call, |this, Repetition { key, binding, may_exist }| {
            let address = format!("{}module.{}{key}", this.scopes[scope].prefix, call.name);
            let caller = Caller { scope, declaration: index, binding };
            // A call with no instances needs no files.
            let found = match &mut found {
                Some(found) => found,
                unread => unread.insert(this.find_module(scope, call, source.as_str())?),
            };
            let block = format!("{}{}", this.scopes[scope].prefix, call.key());
            let called = match (this.override_module(&address, &block, found.as_deref().ok(), &call.span), found) {
                (Some(stand_in), _) => stand_in,
                (None, Ok(called)) => called.clone(),
                (None, Err(not_loaded)) => return this.missing(address, not_loaded, &caller),
            };
            this.budget.spend(called.declarations.len(), &call.span)?;
            let may_exist = this.scopes[scope].may_exist.clone().or(may_exist);
            this.open_scope(called, address + ".", Some(caller), may_exist);
            Ok(Value::number((this.scopes.len() - 1) as f64, &call.span))
        })
    }

    fn missing(&mut self, address: String, not_loaded: &NotLoaded, caller: &Caller) -> Eval<Value> {
        let module = self.scopes[caller.scope].module.clone();
        let call = &module.declarations[caller.declaration];
        let (problem, help) = (not_loaded.problem.clone(), not_loaded.help.clone());
        let reason = Reason::MissingModule { address: address.clone(), problem, help };
        let reason = Unknown::new(reason, &call.span.first_line());
        let (span, arguments) = (call.span.clone(), Value::null(&call.span));
        let outputs = self.missing_value(&reason, address.clone(), &call.span);
        self.missing_modules.push(MissingModule { address, span, arguments, reason });
        self.missing_callers.push(caller.clone());
        Ok(outputs)
    }

    /// Done last: two missing modules may each be given the other's outputs.
    pub(super) fn evaluate_missing_arguments(&mut self) -> Eval<()> {
        for (at, caller) in std::mem::take(&mut self.missing_callers).into_iter().enumerate() {
            let module = self.scopes[caller.scope].module.clone();
            let call = &module.declarations[caller.declaration];
            let arguments = caller.binding.within(caller.scope, |env| self.body(&call.body, &call.span, env))?;
            self.missing_modules[at].arguments = Value::of_object(arguments, &call.span);
        }
        Ok(())
    }

    fn find_module(
        &mut self,
        scope: usize,
        call: &Declaration,
        source: Option<&str>,
    ) -> Eval<Result<Arc<Module>, NotLoaded>> {
        let mut names = vec![call.name.to_string()];
        let mut inner = scope;
        while let Some(caller) = &self.scopes[inner].caller {
            names.push(self.scopes[caller.scope].module.declarations[caller.declaration].name.to_string());
            inner = caller.scope;
        }
        if names.len() > limits::NESTING {
            let problem =
                Diagnostic::error(format!("modules nest deeper than the limit of {} levels", limits::NESTING));
            let help = "look for a module that calls itself";
            return Err(Stop::Fatal(problem.at(&call.span.first_line()).help(help).into()));
        }
        names.reverse();
        let folder = match source.map(|source| source.replace('\\', "/")) {
            None => return Ok(Err(NotLoaded::new("has no known `source`", "write its `source` as a plain string"))),
            Some(path) if is_local(&path) => {
                let folder = self.scopes[scope].module.folder.join(&path);
                self.workdir.tree.allow_in_work_tree(&self.workdir.in_tree(&folder), is_configuration);
                folder
            }
            Some(remote) => {
                let get = "run `terraform get` in the checked folder";
                let Some(record) = self.workdir.download(&names.join("."))? else {
                    return Ok(Err(NotLoaded::new("is not downloaded", get)));
                };
                let version = call.body.get("version").map(|it| self.eval_or_unknown(it, &Env::Module(scope)));
                if let Some(problem) = record.mismatch(&remote, version.transpose()?.as_ref().and_then(Value::as_str)) {
                    return Ok(Err(NotLoaded::new(problem, get)));
                }
                self.workdir.use_download(&record, call)
            }
        };
        let found = self.workdir.load_module(folder, &mut self.refusals)?;
        if let Ok(called) = &found {
            self.refusals.check_arguments(call, called);
            self.check_own_providers(scope, call, called);
        }
        Ok(found)
    }

    /// A provider is configured once and first, so no call that leads to one can be repeated or wait.
    fn check_own_providers(&mut self, scope: usize, call: &Declaration, called: &Module) {
        let mut settings = called.providers.iter().flat_map(|provider| provider.body.attributes());
        if settings.all(|setting| matches!(setting.name.as_str(), "alias" | "version")) {
            return;
        }
        let (mut scope, mut call) = (scope, call);
        while call.repeat().is_none() && call.meta.depends_on.is_empty() {
            let Some(caller) = &self.scopes[scope].caller else { return };
            (scope, call) = (caller.scope, &self.scopes[caller.scope].module.declarations[caller.declaration]);
        }
        let problem = "a module that configures a provider takes no `count`, `for_each` or `depends_on`";
        self.refusals.refuse(
            problem,
            &call.span,
            "configure the provider in the caller, and pass it under `providers`",
        );
    }

    /// Follows `path` from a call. Only the outputs that it names are worked out, as in Terraform,
    /// so that a module may be given one of its own outputs.
    pub(super) fn outputs(&mut self, mut call: Value, mut path: &[Access], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let is_repeated = |call: &Value| matches!(call.kind(), Kind::List(_) | Kind::Object(_));
        if let [Access::Index(_) | Access::Name(_), rest @ ..] = path
            && is_repeated(&call)
        {
            call = self.access(call, &path[..1], span, env)?;
            path = rest;
        }
        let wanted = match path {
            [Access::Name(name), ..] => Some(name.as_str()),
            [Access::Splat(_), Access::Name(name), ..] if !matches!(call.kind(), Kind::Object(_)) => {
                Some(name.as_str())
            }
            _ => None,
        };
        let value = self.instance_outputs(&call, wanted, span)?;
        self.access(value, path, span, env)
    }

    fn instance_outputs(&mut self, call: &Value, wanted: Option<&str>, span: &Span) -> Eval<Value> {
        self.budget.spend(1, span)?;
        match call.kind() {
            Kind::Number(scope) if let Some(outputs) = self.overridden_outputs(*scope as usize) => Ok(outputs),
            Kind::Number(scope) => {
                let (scope, mut entries) = (*scope as usize, Vec::new());
                let module = self.scopes[scope].module.clone();
                let named = wanted.map(|name| module.find(DeclarationKey::new(Class::Output, name)));
                let all = || module.of_class(Class::Output).map(|(index, _)| index).collect();
                for index in named.map_or_else(all, Vec::from_iter) {
                    let output = &module.declarations[index];
                    self.budget.spend(1, span)?;
                    let value = self.force(CellId::Declaration { scope, index })?;
                    entries.push(Entry::new(output.name.clone(), &output.span, value));
                }
                Ok(Value::object(ObjectKind::Object, entries, span))
            }
            Kind::List(list) => {
                let items = list.items().iter().map(|instance| self.instance_outputs(instance, wanted, span));
                Ok(Value::list(list.kind(), items.collect::<Eval<_>>()?, span))
            }
            Kind::Object(object) => {
                let entries = object.entries().iter();
                let entries = entries.map(|it| Ok(it.with_value(self.instance_outputs(&it.value, wanted, span)?)));
                let outputs = Object::new(object.kind(), entries.collect::<Eval<_>>()?);
                Ok(Value::of_object(outputs.with_rest(object.rest().cloned()), span))
            }
            _ => Ok(call.clone().at(span)),
        }
    }
}

pub fn is_local(source: &str) -> bool {
    matches!(source.split('/').next(), Some("." | ".."))
}
