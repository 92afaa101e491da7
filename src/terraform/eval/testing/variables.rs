//! A run's variables. From the weakest: `TF_VAR_*`, the module's tfvars files, `--var` and `--var-file`, the tfvars
//! files beside the test file, the file's `variables`, and the run's.

use std::collections::HashMap;

use compact_str::CompactString;

use super::FileRunner;
use crate::source::{Base, Result, Source, Span, limits};
use crate::suggest;
use crate::terraform::collection::{Entry, ObjectKind};
use crate::terraform::eval::variables::{automatic_files, refuse, undeclared};
use crate::terraform::eval::{Env, Evaluator};
use crate::terraform::module::{Class, Declaration, Module};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{self, Access, Expr, Form};
use crate::terraform::target::DeclarationKey;
use crate::terraform::tftest::Run;
use crate::terraform::{Input, Inputs, Reason, Unknown, Value};
use crate::tree::{Tree, TreePath};

/// The values that come from outside the test file, by name.
#[derive(Default)]
pub struct Outside(HashMap<CompactString, GivenValue>);

enum GivenValue {
    /// From a command line or the environment. How it is read depends on the variable's type.
    Text {
        text: String,
        origin: String,
    },
    Written(Expr),
}

impl Outside {
    /// `folder` holds the test file.
    pub fn read(tree: &Tree, folder: &TreePath, inputs: &Inputs) -> Result<Self> {
        let mut outside = Self::default();
        for (name, text) in &inputs.environment {
            outside.0.insert(name.into(), GivenValue::Text { text: text.clone(), origin: format!("TF_VAR_{name}") });
        }
        if !inputs.ignores_automatic_files {
            outside.add_automatic_files(tree, &TreePath::root())?;
        }
        for input in &inputs.arguments {
            match input {
                Input::File(file) | Input::Edited { file, .. } => outside.add_file(file)?,
                Input::Var { name, value } => {
                    outside
                        .0
                        .insert(name.into(), GivenValue::Text { text: value.clone(), origin: format!("--var {name}") });
                }
            }
        }
        if *folder != TreePath::root() {
            outside.add_automatic_files(tree, folder)?;
        }
        Ok(outside)
    }

    fn add_automatic_files(&mut self, tree: &Tree, folder: &TreePath) -> Result<()> {
        for path in automatic_files(&tree.files_in(folder)?) {
            if let Some(source) = tree.source(path)? {
                self.add_file(&source)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, source: &Source) -> Result<()> {
        // Which of its values are secret is not known yet.
        let body = syntax::assignments(source).map_err(|error| crate::secrets::without_excerpts(error, |_| true))?;
        self.0.extend(body.into_attributes().into_iter().map(|it| (it.name, GivenValue::Written(it.value))));
        Ok(())
    }

    fn value(&self, evaluator: &mut Evaluator<'_>, name: &str, variable: Option<&Declaration>) -> Eval<Option<Value>> {
        let value = match (self.0.get(name), variable) {
            (None, _) => return Ok(None),
            (Some(GivenValue::Written(expr)), None) => evaluator.constant(expr)?,
            (Some(GivenValue::Written(expr)), Some(variable)) => {
                evaluator.constant(expr).map_err(|stop| refuse(variable, stop, variable.is_sensitive()))?
            }
            (Some(GivenValue::Text { text, origin }), Some(variable)) => {
                evaluator.text_value(variable, text, origin)?
            }
            // With no type to go by, Terraform takes it for an expression if it is one.
            (Some(GivenValue::Text { text, origin }), None) => {
                let span = Source::new(Base::WorkingDirectory, origin, text).whole();
                let parsed = syntax::expression(text, &span).ok().and_then(|expr| evaluator.constant(&expr).ok());
                parsed.unwrap_or_else(|| Value::string(text, &span))
            }
        };
        Ok(Some(value))
    }
}

impl FileRunner<'_> {
    /// Gives the module its inputs. The result holds the other variables that the run sets or its asserts use.
    pub(super) fn assign_variables(
        &self,
        evaluator: &mut Evaluator<'_>,
        run: &Run,
        module: &Module,
        forced: &[Input],
    ) -> Eval<HashMap<CompactString, Value>> {
        let mut scope = FileScope::new(self);
        let mut values = HashMap::new();
        for assignment in &run.variables {
            values.insert(assignment.name.clone(), scope.eval(evaluator, &assignment.value)?);
        }
        for (_, variable) in module.of_class(Class::Variable) {
            let value = match values.remove(&variable.name) {
                Some(value) => Some(value),
                None => scope.variable(evaluator, &variable.name, Some(variable))?,
            };
            if let Some(value) = value {
                evaluator.assign(variable, value);
            }
        }
        let forced = Inputs { arguments: forced.to_vec(), ..Inputs::default() };
        evaluator.assign_variables(module, &[], &forced)?;
        module.of_class(Class::Variable).try_for_each(|(_, variable)| check_not_null(evaluator, variable))?;

        let asserted = run.asserts.iter().flat_map(|assert| [&assert.condition, &assert.message]);
        let asserted: Vec<&str> = asserted.flat_map(|expr| names_under("var", expr)).map(|(name, _)| name).collect();
        for assignment in &run.variables {
            if values.contains_key(&assignment.name) && !asserted.contains(&assignment.name.as_str()) {
                evaluator.notices.push(undeclared(module, &assignment.name, &assignment.span.to_string()));
            }
        }
        for name in asserted {
            if module.find(DeclarationKey::new(Class::Variable, name)).is_none()
                && !values.contains_key(name)
                && let Some(value) = scope.variable(evaluator, name, None)?
            {
                values.insert(name.into(), value);
            }
        }
        Ok(values)
    }
}

/// A required variable is refused if it is null and must not be. If it has no value at all, the run may be meant to
/// get one from the environment, so it is left open.
fn check_not_null(evaluator: &Evaluator<'_>, variable: &Declaration) -> Eval<()> {
    let is_strict = variable.body.get("default").is_none() && variable.flag("nullable") == Some(false);
    match evaluator.assigned.get(&variable.name) {
        Some(value) if is_strict && value.is_null() => {
            Err(Stop::invalid(format!("`{}` must not be null", variable.key()), value.span()))
        }
        _ => Ok(()),
    }
}

/// What an expression outside an assert can name: the file's variables, those from outside, and earlier runs.
pub struct FileScope<'r> {
    runner: &'r FileRunner<'r>,
    /// The file's variables that are being worked out, outermost first.
    running: Vec<&'r str>,
    done: HashMap<&'r str, Value>,
}

impl<'r> FileScope<'r> {
    pub fn new(runner: &'r FileRunner<'r>) -> Self {
        Self { runner, running: Vec::new(), done: HashMap::new() }
    }

    pub fn eval(&mut self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Eval<Value> {
        let span = &expr.span;
        let mut variables = Vec::new();
        for (name, place) in names_under("var", expr) {
            let value = self.variable(evaluator, name, None)?;
            variables.push(Entry::new(name, place, value.unwrap_or_else(|| unset(evaluator, name, place))));
        }
        let names = vec![
            Entry::new("var", span, Value::object(ObjectKind::Object, variables, span)),
            Entry::new("run", span, runs_named_in(expr, &self.runner.outputs)?),
        ];
        evaluator.eval(expr, &Env::Only(&Value::object(ObjectKind::Object, names, span)))
    }

    /// `input` is the module's variable that the value is for, if it is for one.
    fn variable(
        &mut self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        input: Option<&Declaration>,
    ) -> Eval<Option<Value>> {
        let FileRunner { file, outside, .. } = self.runner;
        if let Some(declared) = file.declared.iter().find(|declared| declared.name == name) {
            let given = outside.value(evaluator, name, Some(declared))?;
            if given.is_none() && declared.body.get("default").is_none() {
                return Ok(Some(unset(evaluator, name, &declared.span)));
            }
            let value = evaluator.with_default_and_type(0, declared, given)?;
            return Ok(Some(if declared.is_sensitive() { evaluator.secrets.mark(&value) } else { value }));
        }
        // In `name = var.name`, the second is the value from outside.
        let is_itself = self.running.last() == Some(&name);
        let Some(assignment) = file.variables.iter().find(|it| it.name == name && !is_itself) else {
            return outside.value(evaluator, name, input);
        };
        if let Some(value) = self.done.get(name) {
            return Ok(Some(value.clone()));
        }
        if self.running.contains(&name) || self.running.len() > limits::NESTING {
            let problem = format!("`var.{name}` depends on itself, or on too long a chain of others");
            return Err(Stop::invalid(problem, &assignment.span));
        }
        self.running.push(&assignment.name);
        let value = self.eval(evaluator, &assignment.value);
        self.running.pop();
        let value = value?;
        self.done.insert(&assignment.name, value.clone());
        Ok(Some(value))
    }
}

/// The value of a variable that only the environment of a real run could give.
fn unset(evaluator: &mut Evaluator<'_>, name: &str, place: &Span) -> Value {
    let why = Unknown::new(Reason::UnsetVariable(name.into()), &place.first_line());
    evaluator.unset_variables.push(why.clone());
    Value::unknown(why, place)
}

/// Each `NAME` in a `root.NAME` of the expression, with its place.
pub fn names_under<'e>(root: &str, expr: &'e Expr) -> Vec<(&'e str, &'e Span)> {
    let mut names = Vec::new();
    expr.visit_uses(&mut |used| {
        let Form::Name(first, path) = &used.form else { return };
        let name = match path.first() {
            Some(Access::Name(name)) => Some(name.as_str()),
            Some(Access::Index(key)) => key.as_word(),
            _ => None,
        };
        if let Some(name) = name
            && first == root
        {
            names.push((name, &used.span));
        }
    });
    names
}

/// The value of `run` in an expression.
pub fn runs_named_in(expr: &Expr, outputs: &HashMap<String, Value>) -> Eval<Value> {
    let mut runs = Vec::new();
    for (name, place) in names_under("run", expr) {
        let Some(outputs) = outputs.get(name) else {
            let near = suggest::nearest(name, outputs.keys().map(String::as_str));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            return Err(Stop::invalid(format!("no run `{name}` comes before this one{hint}"), place));
        };
        runs.push(Entry::new(name, place, outputs.clone()));
    }
    Ok(Value::object(ObjectKind::Object, runs, &expr.span))
}

/// The outputs of a run that did not come to its end.
pub fn no_outputs(run: &Run) -> Value {
    let reason = Reason::Unrecorded { attribute: format!("run.{}", run.name), problem: "left no outputs" };
    Value::unknown(Unknown::new(reason, &run.span.first_line()), &run.span)
}
