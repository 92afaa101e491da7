//! Input variables: where their values come from, and their types.

use std::collections::BTreeMap;

use compact_str::CompactString;

use super::{Env, Evaluator};
use crate::secrets::{HIDDEN, is_secret_name, without_excerpts};
use crate::source::{Base, Diagnostic, Error, Source, Span};
use crate::suggest;
use crate::terraform::collection::{Entry, ListKind, holds_unknown};
use crate::terraform::formula::may_be_null;
use crate::terraform::module::{Class, Declaration, Module};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{self, Attribute, Body, Expr, Form};
use crate::terraform::target::DeclarationKey;
use crate::terraform::types::{AttributeType, Type};
use crate::terraform::{Input, Inputs, Kind, Reason, Unknown, Value};
use crate::tree::TreePath;

impl Evaluator<'_> {
    /// Reads the root module's inputs, from the weakest to the strongest.
    pub(super) fn assign_variables(&mut self, root: &Module, files: &[TreePath], inputs: &Inputs) -> Eval<()> {
        for (name, text) in &inputs.environment {
            if let Some(index) = root.find(DeclarationKey::new(Class::Variable, name)) {
                self.assign_text(&root.declarations[index], text, &format!("TF_VAR_{name}"))?;
            }
        }
        let automatic = if inputs.ignores_automatic_files { Vec::new() } else { automatic_files(files).collect() };
        for path in automatic {
            if let Some(source) = self.workdir.tree.source(path)? {
                self.assign_file(root, &source)?;
            }
        }
        for (_, variable) in root.of_class(Class::Variable) {
            if let Some(planned) = self.planned_variable(variable) {
                self.assign(variable, planned);
            }
        }
        for input in &inputs.arguments {
            match input {
                Input::File(source) => self.assign_file(root, source)?,
                Input::Edited { file, original, edits } => self.assign_edited(root, file, original, edits)?,
                Input::Var { name, value } => match root.find(DeclarationKey::new(Class::Variable, name)) {
                    Some(index) => self.assign_text(&root.declarations[index], value, &format!("--var {name}"))?,
                    None => self.notices.push(undeclared(root, name, "`--var`")),
                },
            }
        }
        Ok(())
    }

    fn assign_file(&mut self, root: &Module, source: &Source) -> Eval<()> {
        assignments(root, source)?.attributes().iter().try_for_each(|it| self.assign_written(root, it, None))
    }

    fn assign_edited(
        &mut self,
        root: &Module,
        file: &Source,
        original: &Source,
        edits: &BTreeMap<String, Span>,
    ) -> Eval<()> {
        let before = if original.text().is_empty() { Body::default() } else { assignments(root, original)? };
        for assignment in assignments(root, file)?.attributes() {
            let edit = edits.get(assignment.name.as_str());
            let unedited = if edit.is_some() { None } else { before.position(&assignment.name) };
            self.assign_written(root, unedited.map_or(assignment, |at| &before.attributes()[at]), edit)?;
        }
        Ok(())
    }

    /// `edit` is where the value was written, if not in the assignment itself.
    fn assign_written(&mut self, root: &Module, assignment: &Attribute, edit: Option<&Span>) -> Eval<()> {
        let Some(index) = root.find(DeclarationKey::new(Class::Variable, &assignment.name)) else {
            self.notices.push(undeclared(root, &assignment.name, &edit.unwrap_or(&assignment.span).to_string()));
            return Ok(());
        };
        let variable = &root.declarations[index];
        let value = self.constant(&assignment.value).map_err(|stop| refuse(variable, stop, has_secrets(root)))?;
        self.assign(variable, edit.map_or_else(|| value.clone(), |edit| placed_at(&value, edit)));
        Ok(())
    }

    fn assign_text(&mut self, variable: &Declaration, text: &str, origin: &str) -> Eval<()> {
        let value = self.text_value(variable, text, origin)?;
        self.assign(variable, value);
        Ok(())
    }

    /// On a command line, a value is a bare string unless the variable's type needs more.
    pub(super) fn text_value(&mut self, variable: &Declaration, text: &str, origin: &str) -> Eval<Value> {
        let span = Source::new(Base::WorkingDirectory, origin, text).whole();
        let kind = variable.body.get("type").map(Expr::as_word);
        let value = if matches!(kind, None | Some(Some("string" | "number" | "bool"))) {
            Value::string(text, &span)
        } else {
            let sensitive = variable.is_sensitive();
            let expr =
                syntax::expression(text.trim(), &span.narrow(text.trim())).map_err(|it| guarded(it, sensitive))?;
            self.constant(&expr).map_err(|stop| refuse(variable, stop, sensitive))?
        };
        Ok(value)
    }

    pub(super) fn assign(&mut self, variable: &Declaration, value: Value) {
        // Even a value that is overridden later must not show in an excerpt.
        if variable.is_sensitive() {
            self.secrets.note(&value);
        }
        self.assigned.insert(variable.name.clone(), value);
    }

    pub(super) fn constant(&mut self, expr: &Expr) -> Eval<Value> {
        self.eval(expr, &Env::Only(&Value::null(&expr.span)))
    }

    pub(super) fn variable(&mut self, scope: usize, variable: &Declaration) -> Eval<Value> {
        let result = self.given(scope, variable).and_then(|given| {
            self.once_for_inputs(variable, &variable.span, given.as_slice(), |this| {
                let value = this.with_default_and_type(scope, variable, given.clone())?;
                if !variable.is_sensitive() {
                    return Ok(value);
                }
                this.budget.spend(value.summary().size / 64, &variable.span)?;
                if scope == 0 {
                    this.secrets.origins.note(&value, &variable.key().to_string());
                }
                Ok(this.secrets.mark(&value))
            })
        });
        match result {
            Err(Stop::Unknown(why)) if scope == 0 => {
                self.unset_variables.push(why.clone());
                let value = self.missing_value(&why, variable.key().to_string(), &variable.span);
                match variable.body.get("type") {
                    Some(constraint) if self.is_exact() => {
                        let of = self.constraint(constraint)?;
                        self.with_open_conversions(&of, value)
                    }
                    _ => Ok(value),
                }
            }
            Err(stop @ Stop::Invalid(_)) if scope == 0 => Err(refuse(variable, stop, variable.is_sensitive())),
            other => other,
        }
    }

    fn given(&mut self, scope: usize, variable: &Declaration) -> Eval<Option<Value>> {
        let Some(caller) = self.scopes[scope].caller.clone() else { return Ok(self.assigned.remove(&variable.name)) };
        let module = self.scopes[caller.scope].module.clone();
        let argument = module.declarations[caller.declaration].body.get(&variable.name);
        argument.map(|argument| caller.binding.within(caller.scope, |env| self.eval(argument, env))).transpose()
    }

    pub(super) fn with_default_and_type(
        &mut self,
        scope: usize,
        variable: &Declaration,
        given: Option<Value>,
    ) -> Eval<Value> {
        let default = variable.body.get("default").map(|default| self.constant(default)).transpose()?;
        if variable.is_sensitive()
            && let Some(default) = &default
        {
            self.secrets.note(default);
        }
        let given = given.filter(|given| !given.is_null() || variable.flag("nullable") != Some(false));
        let given = match given {
            Some(open) if self.is_exact() && variable.flag("nullable") == Some(false) && may_be_null(&open) => {
                Some(self.with_open_default(open, default.clone())?)
            }
            other => other,
        };
        let Some(value) = given.or(default) else {
            let (name, span) = (&variable.name, variable.span.first_line());
            return Err(match self.scopes[scope].prefix.strip_suffix('.') {
                Some(module) => Stop::invalid(format!("`{module}` is not given its required `{name}`"), &span),
                None => Stop::Unknown(Unknown::new(Reason::UnsetVariable(name.clone()), &span)),
            });
        };
        let Some(constraint) = variable.body.get("type") else { return Ok(value) };
        self.budget.spend(value.summary().size / 64, &variable.span)?;
        let of = self.constraint(constraint)?;
        let converted = of.convert(&value)?;
        if !self.is_exact() {
            return Ok(converted);
        }
        if holds_unknown(&converted) && !holds_unknown(&value) {
            let of = Value::string(&constraint.to_string(), &constraint.span);
            return self.open_call("convert", &[value, of], false, &variable.span);
        }
        self.with_open_conversions(&of, converted)
    }

    pub(super) fn constraint(&mut self, expr: &Expr) -> Eval<Type> {
        let invalid = || Stop::invalid("this is not a type", &expr.span);
        let (name, argument) = match &expr.form {
            Form::Call(call) if call.arguments.len() == 1 => (call.name.as_str(), call.arguments.first()),
            _ => (expr.as_word().ok_or_else(invalid)?, None),
        };
        let mut item = || argument.map_or(Ok(Type::Any), |item| self.constraint(item)).map(Box::new);
        Ok(match (name, argument.map(|argument| &argument.form)) {
            ("any", None) => Type::Any,
            ("string", None) => Type::String,
            ("number", None) => Type::Number,
            ("bool", None) => Type::Bool,
            ("list", _) => Type::List(ListKind::List, item()?),
            ("set", _) => Type::List(ListKind::Set, item()?),
            ("map", _) => Type::Map(item()?),
            ("tuple", Some(Form::Tuple(items))) => {
                Type::Tuple(items.iter().map(|item| self.constraint(item)).collect::<Eval<_>>()?)
            }
            ("object", Some(Form::Object(fields))) => {
                Type::Object(fields.iter().map(|(name, of)| self.field(name, of)).collect::<Eval<_>>()?)
            }
            _ => return Err(invalid()),
        })
    }

    fn field(&mut self, name: &Expr, of: &Expr) -> Eval<AttributeType> {
        let invalid = |span: &Span| Stop::invalid("this is not an attribute of an object type", span);
        let name = CompactString::from(name.as_word().ok_or_else(|| invalid(&name.span))?);
        let (of, default) = match &of.form {
            Form::Call(call) if call.name == "optional" => match call.arguments.as_slice() {
                [inner] => (inner, Some(Value::null(&of.span))),
                [inner, default] => (inner, Some(self.constant(default)?)),
                _ => return Err(invalid(&of.span)),
            },
            _ => (of, None),
        };
        Ok(AttributeType { name, of: self.constraint(of)?, default })
    }
}

/// The tfvars files that Terraform finds by itself, from the weakest to the strongest.
pub fn automatic_files(files: &[TreePath]) -> impl Iterator<Item = &TreePath> {
    let standard = files.iter().filter(|it| matches!(it.file_name(), "terraform.tfvars" | "terraform.tfvars.json"));
    let automatic = files.iter().filter(|it| it.as_str().trim_end_matches(".json").ends_with(".auto.tfvars"));
    standard.chain(automatic)
}

fn has_secrets(root: &Module) -> bool {
    root.of_class(Class::Variable).any(|(_, variable)| variable.is_sensitive())
}

fn assignments(root: &Module, source: &Source) -> Eval<Body> {
    Ok(syntax::assignments(source).map_err(|error| guarded(error, has_secrets(root)))?)
}

/// A constant, as if all of it were written at `span`.
fn placed_at(value: &Value, span: &Span) -> Value {
    match value.kind() {
        Kind::List(list) => Value::list(list.kind(), list.items().iter().map(|it| placed_at(it, span)).collect(), span),
        Kind::Object(object) => {
            let entries =
                object.entries().iter().map(|it| Entry::new(it.name.clone(), span, placed_at(&it.value, span)));
            Value::object(object.kind(), entries.collect(), span)
        }
        _ => value.clone().at(span),
    }
}

fn guarded(error: Error, has_secrets: bool) -> Error {
    without_excerpts(error, |_| has_secrets)
}

/// A bad input to the root module is the user's to correct, so it ends the run.
pub(super) fn refuse(variable: &Declaration, stop: Stop, has_secrets: bool) -> Stop {
    let Stop::Invalid(why) = &stop else { return stop };
    let Reason::Invalid(problem) = why.reason() else { return stop };
    let help = format!("give a constant of the type that {} declares", variable.span);
    let mut problem = problem.to_string();
    if variable.is_sensitive() || is_secret_name(&variable.name) {
        // A value whose quotes were forgotten is reported as a name.
        problem = problem.split('`').step_by(2).collect::<Vec<_>>().join(HIDDEN);
    }
    let problem = Diagnostic::error(format!("invalid value for `{}`: {problem}", variable.key()));
    Stop::Fatal(guarded(problem.at(&why.span().first_line()).help(help).into(), has_secrets))
}

/// Has no excerpt: the value may be a secret under a misspelt name.
pub(super) fn undeclared(root: &Module, name: &str, origin: &str) -> Diagnostic {
    let near = suggest::nearest(name, root.of_class(Class::Variable).map(|(_, variable)| variable.name.as_str()));
    Diagnostic::warning(format!("{origin} sets `{name}`, which is not a variable of the root module"))
        .help(near.map_or("declare it, or remove the value".to_owned(), |near| format!("did you mean `{near}`?")))
}
