//! The functions that read files. All go through the tree, which refuses what is outside its roots.

use std::sync::Arc;

use super::{Env, Evaluator};
use crate::source::{Error, Span};
use crate::terraform::collection::ListKind;
use crate::terraform::functions::Arguments;
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::syntax::{self, Form, TemplatePart};
use crate::terraform::text::{Builder, LoadedFile, Text};
use crate::terraform::{Kind, Reason, Unknown, Value};
use crate::tree::TreePath;

/// How many steps reading a file costs.
const FILE_STEPS: usize = 200;

impl Evaluator<'_> {
    pub(super) fn file(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        self.read_file(arguments.get(0)?, arguments.span)
    }

    pub(super) fn read_file(&mut self, path: &Value, span: &Span) -> Eval<Value> {
        self.budget.spend(FILE_STEPS, span)?;
        let place = self.tree_path(path, span)?;
        match self.workdir.tree.read(&place) {
            Ok(Some(bytes)) => {
                self.files_read.push(place.clone());
                Ok(Value::new(Kind::String(Text::of_file(place, bytes)), span))
            }
            Ok(None) if self.is_exact() && !path.is_sensitive() => {
                Err(Stop::invalid(format!("there is no file {place}"), span))
            }
            // The file may be one that the apply writes, or that only its author has.
            Ok(None) => {
                Err(no_file(path, format!("there is no file {place}"), "add the file, or correct the path", span))
            }
            Err(error) => Err(unreadable(path, &error, span)),
        }
    }

    pub(super) fn absolute_path(&self, arguments: &Arguments<'_>) -> Eval<Value> {
        let path = arguments.str(0)?;
        Ok(Value::string(&TreePath::new(&self.workdir.portable_path()).join(&path).to_string(), arguments.span))
    }

    /// The workspace that the user named, or else the one that `terraform workspace select` chose.
    pub(super) fn workspace(&mut self, span: &Span) -> Eval<Value> {
        if let Some(name) = self.joined.workspace.as_ref().or(self.workdir.inputs.workspace.as_ref()) {
            return Ok(Value::string(name, span));
        }
        self.budget.spend(FILE_STEPS, span)?;
        if let Ok(Some(chosen)) =
            self.workdir.tree.source(&self.workdir.in_tree(&TreePath::new(".terraform/environment")))
        {
            return Ok(Value::string(chosen.text().trim(), span));
        }
        // A plan may have been made in any workspace. Left unknown, what depends on it is taken from the plan.
        if self.answers.plan.is_some() {
            let problem = "is not recorded in the plan; set TF_WORKSPACE to the workspace that it was made in";
            let reason = Reason::Unrecorded { attribute: "terraform.workspace".to_owned(), problem };
            return Err(Stop::Unknown(Unknown::new(reason, span)));
        }
        Ok(Value::string("default", span))
    }

    pub(super) fn file_exists(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        let (path, span) = (arguments.get(0)?, arguments.span);
        self.budget.spend(FILE_STEPS, span)?;
        let bytes =
            self.workdir.tree.read(&self.tree_path(path, span)?).map_err(|error| unreadable(path, &error, span))?;
        Ok(Value::bool(bytes.is_some(), span))
    }

    pub(super) fn file_set(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        let (path, span) = (arguments.get(0)?, arguments.span);
        let (folder, pattern) = (self.tree_path(path, span)?, arguments.str(1)?);
        let glob = globset::GlobBuilder::new(TreePath::new(&pattern).as_str()).literal_separator(true).build();
        let glob = glob.map_err(|_| arguments.invalid("the pattern is not a glob"))?.compile_matcher();
        let is_deep = pattern.contains('/') || pattern.contains("**");
        let files = if is_deep { self.workdir.tree.files_under(&folder) } else { self.workdir.tree.files_in(&folder) };
        let files = files.map_err(|error| unreadable(path, &error, span))?;
        self.budget.spend(FILE_STEPS * (1 + files.len()), span)?;
        let prefix = if folder == TreePath::root() { String::new() } else { format!("{folder}/") };
        let names = files.iter().filter_map(|file| file.as_str().strip_prefix(&prefix));
        let names = names.filter(|name| glob.is_match(name)).map(|name| Value::string(name, span));
        Ok(Value::list(ListKind::Set, names.collect(), span))
    }

    pub(super) fn template_file(&mut self, arguments: &Arguments<'_>) -> Eval<Value> {
        let place = self.tree_path(arguments.get(0)?, arguments.span)?;
        if !self.templates.contains_key(&place) {
            let file = self.file(arguments)?;
            self.templates.insert(place.clone(), Arc::new(parse(&file)?));
        }
        let template = self.templates[&place].clone();
        self.render_template(&template, arguments.get(1)?).map(|text| text.at(arguments.span))
    }

    pub(super) fn template_string(&mut self, template: &Value, variables: &Value) -> Eval<Value> {
        let text = template.require_text()?;
        if template.as_symbol().is_none() && !text.contains("${") && !text.contains("%{") {
            return Ok(template.clone());
        }
        self.budget.spend(text.footprint() / 16, template.span())?;
        let rendered = self.render_template(&parse(template)?, variables)?;
        Ok(rendered.marked_if(template.is_sensitive()))
    }

    pub(super) fn tree_path(&self, path: &Value, span: &Span) -> Eval<TreePath> {
        let text = path.require_str()?;
        if text.starts_with('~') {
            return Err(no_file(
                path,
                format!("{text} is in a home folder"),
                "move the file into the checked folder",
                span,
            ));
        }
        // Whether it is there yet depends on what has been run on this machine.
        if self.is_exact() && self.written_files.contains(&*text) {
            return Err(Stop::Unknown(Unknown::new(Reason::Function("file".into()), span)));
        }
        let below = text.strip_prefix(&self.workdir.portable_path()).and_then(|rest| rest.strip_prefix('/'));
        Ok(self.workdir.in_tree(&TreePath::new(&below.unwrap_or(&text).replace('\\', "/"))))
    }

    fn render_template(&mut self, template: &syntax::Expr, variables: &Value) -> Eval<Value> {
        let is_open = if self.is_exact() { variables.as_symbol().is_some() } else { variables.as_unknown().is_some() };
        if !is_open {
            variables.require_object()?;
        }
        let value = self.eval(template, &Env::Only(variables))?;
        Ok(match value.kind() {
            Kind::Bool(_) | Kind::Number(_) => Builder::of(&value).finish(value.span()),
            _ => value,
        })
    }
}

fn parse(template: &Value) -> Eval<syntax::Expr> {
    let text = template.require_str()?;
    let (text, place) = match template.file() {
        Some(file) => (file.source().text(), file.source().whole()),
        None => (&*text, template.span().narrow(&text)),
    };
    let mut parsed = syntax::template(text, &place).map_err(|error| match error.0.first() {
        Some(problem) => Stop::invalid(&problem.message, problem.labels.first().map_or(&place, |label| &label.span)),
        None => Stop::Fatal(error),
    })?;
    if let (Form::Template(parts), true) = (&mut parsed.form, template.file().is_some_and(LoadedFile::has_crlf)) {
        restore_crlf(parts);
    }
    Ok(parsed)
}

fn restore_crlf(parts: &mut [TemplatePart]) {
    for part in parts {
        match part {
            TemplatePart::Text(text, _) => *text = text.replace('\n', "\r\n").into(),
            TemplatePart::Value(_) => {}
            TemplatePart::If(_, then, otherwise) => {
                for parts in [then, otherwise] {
                    restore_crlf(parts);
                }
            }
            TemplatePart::For(_, body) => restore_crlf(body),
        }
    }
}

fn unreadable(path: &Value, error: &Error, span: &Span) -> Stop {
    let first = error.0.first();
    let help = first.and_then(|it| it.help.as_deref()).unwrap_or("check the path and its permissions");
    no_file(path, first.map(|it| it.message.clone()).unwrap_or_default(), help, span)
}

fn no_file(path: &Value, problem: String, help: &str, span: &Span) -> Stop {
    let problem = if path.is_sensitive() { "a file with a sensitive path cannot be read".to_owned() } else { problem };
    Stop::Unknown(Unknown::new(Reason::File { path: path.to_string(), problem, help: help.to_owned() }, span))
}
