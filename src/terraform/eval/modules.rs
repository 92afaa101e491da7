//! Module calls: finding their files, and reading their outputs.

use std::sync::Arc;

use super::expand::{Binding, Repetition};
use super::{CellId, Env, Evaluator};
use crate::source::{Diagnostic, Error, Span, limits};
use crate::terraform::collection::{Entry, Object, ObjectKind};
use crate::terraform::module::{Class, Declaration, Module, is_override};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::Access;
use crate::terraform::target::Key;
use crate::terraform::{Download, Kind, MissingModule, Reason, Unknown, Value, is_configuration};
use crate::tree::TreePath;

/// The block that calls a module instance.
#[derive(Clone)]
pub(super) struct Caller {
    pub scope: usize,
    pub declaration: usize,
    pub binding: Binding,
}

/// Why a module's files cannot be had.
pub(super) struct NotLoaded {
    pub problem: String,
    pub help: String,
}

impl NotLoaded {
    fn new(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: problem.into(), help: help.into() }
    }

    fn unreadable(error: &Error) -> Self {
        let first = error.0.first();
        let help = first.and_then(|it| it.help.as_deref()).unwrap_or("check the module's `source`");
        Self::new(format!("cannot be read: {}", first.map_or("", |it| &it.message)), help)
    }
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
            this.spend(called.declarations.len(), &call.span)?;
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
                self.tree.allow_in_work_tree(&self.in_tree(&folder), is_configuration);
                folder
            }
            Some(remote) => {
                let get = "run `terraform get` in the checked folder";
                let Some(record) = self.download(&names.join("."))? else {
                    return Ok(Err(NotLoaded::new("is not downloaded", get)));
                };
                let version = call.body.get("version").map(|it| self.eval_or_unknown(it, &Env::Module(scope)));
                if let Some(problem) = record.mismatch(&remote, version.transpose()?.as_ref().and_then(Value::as_str)) {
                    return Ok(Err(NotLoaded::new(problem, get)));
                }
                let folder = self.folder_of(&record);
                if !self.modules.contains_key(&folder) {
                    self.downloads.push(Download { folder: self.in_tree(&folder), call: self.own_call(call) });
                }
                folder
            }
        };
        let found = self.load_module(folder)?;
        if let Ok(called) = &found {
            self.check_arguments(call, called);
        }
        Ok(found)
    }

    /// Done before anything is evaluated, so that `file()` may read from these whichever comes first.
    pub(super) fn allow_local_modules(&self, module: &Module) {
        let sources = module.of_class(Class::Call).filter_map(|(_, call)| call.body.get("source")?.as_word());
        for source in sources.filter(|source| is_local(source)) {
            let folder = self.in_tree(&module.folder.join(source));
            self.tree.allow_in_work_tree(&folder, is_configuration);
        }
    }

    /// The outermost block that calls a download on the way to `call`.
    fn own_call(&self, call: &Declaration) -> Span {
        let file = TreePath::new(call.span.source().path());
        let outer = self.downloads.iter().find(|download| file.is_under(&download.folder));
        outer.map_or_else(|| call.span.first_line(), |download| download.call.clone())
    }

    /// The files in a folder of the tree. Roots often share a file through a link, which may lead anywhere in the
    /// git work tree.
    pub(super) fn files_of_module(&self, folder: &TreePath) -> crate::source::Result<Vec<TreePath>> {
        let is_terraform = |path: &TreePath| is_configuration(path) || path.file_name().contains(".tfvars");
        let mut files = self.tree.files_in(folder)?;
        // Git ignores a download as a whole, and yet everyone has the same one.
        let is_download = self.downloads.iter().any(|it| it.folder == *folder || folder.is_under(&it.folder));
        if self.inputs.is_for_any_checkout && !is_download {
            files.retain(|file| !(is_override(file) && self.tree.is_ignored_by_git(file)));
        }
        for file in files.iter().filter(|file| is_terraform(file)) {
            self.tree.allow_link_in_work_tree(file, is_terraform);
        }
        Ok(files)
    }

    pub(super) fn load_module(&mut self, folder: TreePath) -> Eval<Result<Arc<Module>, NotLoaded>> {
        if let Some(module) = self.modules.get(&folder) {
            return Ok(Ok(module.clone()));
        }
        let files = match self.files_of_module(&self.in_tree(&folder)) {
            Ok(files) => files,
            Err(error) => return Ok(Err(NotLoaded::unreadable(&error))),
        };
        let Some(module) = self.parse_module(&folder, &files)? else {
            let help = "check the module's `source`, or run `terraform get`";
            return Ok(Err(NotLoaded::new(format!("has no Terraform files in {folder}"), help)));
        };
        self.modules.insert(folder, module.clone());
        Ok(Ok(module))
    }

    /// `None` if the files hold no Terraform.
    pub(super) fn parse_module(&mut self, folder: &TreePath, files: &[TreePath]) -> Eval<Option<Arc<Module>>> {
        if let Some(module) = self.parsed.get(folder) {
            return Ok(Some(module.clone()));
        }
        let Some(module) = Module::load(self.tree, folder, files)?.map(Arc::new) else { return Ok(None) };
        self.check_names(&module);
        self.parsed.insert(folder.clone(), module.clone());
        Ok(Some(module))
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
        self.spend(1, span)?;
        match call.kind() {
            Kind::Number(scope) if let Some(outputs) = self.overridden_outputs(*scope as usize) => Ok(outputs),
            Kind::Number(scope) => {
                let (scope, mut entries) = (*scope as usize, Vec::new());
                let module = self.scopes[scope].module.clone();
                let named = wanted.map(|name| module.find(Key::new(Class::Output, name)));
                let all = || module.of_class(Class::Output).map(|(index, _)| index).collect();
                for index in named.map_or_else(all, Vec::from_iter) {
                    let output = &module.declarations[index];
                    self.spend(1, span)?;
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
