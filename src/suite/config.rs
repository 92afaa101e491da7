//! `goldpath.toml`, `fixture.toml` and `--config`, which share one format.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use super::validate::Validator;
use crate::check::{Accept, FlowRule};
use crate::diff::{Compare, Pattern, Rules};
use crate::document::{Node, Spanned, toml};
use crate::generate::{Generator, command};
use crate::glob::Glob;
use crate::source::Source;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::suggest;
use crate::tree::TreePath;

/// The settings in force, after any number of files.
#[derive(Clone, Default)]
pub struct Config {
    pub strict: bool,
    /// The programs that may validate the output, the preferred one first. None: do not validate.
    pub validators: &'static [Validator],
    pub generator: Generator,
    /// How [`Generator::Command`] runs.
    pub command: command::Settings,
    pub accepts: Vec<Accept>,
    pub flow_rules: Vec<FlowRule>,
    pub rules: Rules,
    compare: Compare,
    ignore: Vec<Pattern>,
    redact: Vec<Pattern>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    strict: Option<bool>,
    validate: Option<Spanned<String>>,
    compare: Option<Compare>,
    ignore: Vec<Spanned<String>>,
    redact: Vec<Spanned<String>>,
    generator: GeneratorTable,
    accept: Vec<Spanned<Accept>>,
    flow: Vec<Spanned<FlowRule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct GeneratorTable {
    command: Option<Spanned<Vec<String>>>,
    builtin: bool,
    timeout: Option<Spanned<String>>,
    stdout: Option<Spanned<String>>,
    env: BTreeMap<String, String>,
    pass_env: Vec<Glob>,
}

impl Config {
    /// These settings with a file's on top: its values replace these, and its lists add to these.
    pub fn with_file(mut self, source: &Source) -> Result<Self> {
        let document = toml::parse(source)?;
        refuse_shell_line(&document)?;
        let file: File = document.parse()?;
        self.strict = file.strict.unwrap_or(self.strict);
        self.validators = file.validate.as_ref().map_or(Ok(self.validators), validators)?;
        self.apply_generator(file.generator)?;
        for Spanned { value, span } in file.accept {
            if value.reason.trim().is_empty() {
                let problem = Diagnostic::error("this [[accept]] gives no reason").at(&span.first_line());
                return Err(problem.help("say why the fault is tolerated, for whoever meets it next").into());
            }
            self.accepts.push(Accept { written: Some(span), ..value });
        }
        self.flow_rules.extend(file.flow.into_iter().map(|rule| FlowRule { written: Some(rule.span), ..rule.value }));
        let pattern = |written: Spanned<String>| Pattern { text: written.value, written: Some(written.span) };
        self.with_rules(file.compare, file.ignore.into_iter().map(pattern), file.redact.into_iter().map(pattern))
    }

    /// These settings with further rules for the comparison.
    pub fn with_rules(
        mut self,
        compare: Option<Compare>,
        ignore: impl Iterator<Item = Pattern>,
        redact: impl Iterator<Item = Pattern>,
    ) -> Result<Self> {
        let before = (self.compare, self.ignore.len(), self.redact.len());
        self.compare = compare.unwrap_or(self.compare);
        self.ignore.extend(ignore);
        self.redact.extend(redact);
        if before != (self.compare, self.ignore.len(), self.redact.len()) {
            self.rules = Rules::new(self.compare, self.ignore.clone(), self.redact.clone())?;
        }
        Ok(self)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.ignore.iter().chain(&self.redact)
    }

    fn apply_generator(&mut self, table: GeneratorTable) -> Result<()> {
        match table.command {
            Some(command) if table.builtin => {
                let problem = Diagnostic::error("a generator cannot be both built in and a command").at(&command.span);
                return Err(problem.help("remove `builtin` or `command`").into());
            }
            Some(command) if command.is_empty() => {
                let problem = Diagnostic::error("the command is empty").at(&command.span);
                return Err(problem.help(r#"name a program and its arguments: ["sh", "render.sh", "{out}"]"#).into());
            }
            Some(command) => {
                self.generator = Generator::Command(command.value);
                self.command.stdout = None;
            }
            None if table.builtin => self.generator = Generator::BuiltIn,
            None => {}
        }
        self.command.timeout = table.timeout.as_ref().map_or(Ok(self.command.timeout), timeout)?;
        if let Some(name) = &table.stdout {
            self.command.stdout = Some(output_file(name)?);
        }
        self.command.env.extend(table.env);
        self.command.pass_env.extend(table.pass_env);
        Ok(())
    }
}

/// The likeliest slip in a `[generator]` deserves more than "expected a list".
fn refuse_shell_line(document: &Node) -> Result<()> {
    let Some(command) = document.at("generator.command") else { return Ok(()) };
    let Some(line) = command.as_str() else { return Ok(()) };
    let words = serde_json::Value::from(shlex::split(line).unwrap_or_default()).to_string().replace("\",\"", "\", \"");
    let problem = Diagnostic::error("the command must be a list, since no shell splits it").at(&command.span);
    Err(problem.help(format!(r#"write {words}, or ["sh", "-c", "..."] for a shell"#)).into())
}

fn validators(setting: &Spanned<String>) -> Result<&'static [Validator]> {
    match setting.as_str() {
        "false" => Ok(&[]),
        "true" => Ok(&[Validator::Tofu, Validator::Terraform]),
        "tofu" => Ok(&[Validator::Tofu]),
        "terraform" => Ok(&[Validator::Terraform]),
        other => {
            let problem = Diagnostic::error(format!("unknown value `{other}`")).at(&setting.span);
            Err(problem.help(suggest::choices(other, &["true", "false", "tofu", "terraform"])).into())
        }
    }
}

fn timeout(setting: &Spanned<String>) -> Result<Duration> {
    humantime::parse_duration(setting).ok().filter(|limit| !limit.is_zero()).ok_or_else(|| {
        let problem = Diagnostic::error(format!("`{}` is not a length of time", setting.value)).at(&setting.span);
        problem.help(r#"give a number above zero and its unit, such as "90s" or "5m""#).into()
    })
}

fn output_file(setting: &Spanned<String>) -> Result<TreePath> {
    let path = TreePath::new(setting);
    if !path.is_inside() || path == TreePath::root() {
        let problem = Diagnostic::error("`stdout` must name a file inside the output").at(&setting.span);
        return Err(problem.help(r#"give a plain name, such as "manifests.yaml""#).into());
    }
    Ok(path)
}
