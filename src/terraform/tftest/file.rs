//! One test file, and its `run` blocks.

use super::grammar::{TEST_FILE, WrittenAddress, declared_twice};
use super::mocks::{self, StandIn, TestProvider};
use crate::source::{Diagnostic, Error, Result, Span};
use crate::terraform::meta::{Meta, ProviderName, unquoted};
use crate::terraform::module::{Class, Declaration};
use crate::terraform::syntax::{Attribute, Block, Body, Expr, Form, WrittenBody};
use crate::tree::{Tree, TreePath};

#[derive(Default)]
pub struct TestFile {
    pub path: TreePath,
    pub runs: Vec<Run>,
    /// The contents of the `variables` block.
    pub(in crate::terraform) variables: Vec<Attribute>,
    /// The `variable` blocks, which take their values from outside the file.
    pub(in crate::terraform) declared: Vec<Declaration>,
    pub(in crate::terraform) providers: Vec<TestProvider>,
    pub(in crate::terraform) overrides: Vec<StandIn>,
}

/// A file that Terraform would refuse.
pub struct BadTestFile {
    /// Empty if the file does not even parse.
    pub run_names: Vec<String>,
    pub error: Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RunCommand {
    Plan,
    Apply,
}

pub struct Run {
    pub name: String,
    pub span: Span,
    pub(in crate::terraform) command: RunCommand,
    pub(in crate::terraform) variables: Vec<Attribute>,
    pub(in crate::terraform) asserts: Vec<Assert>,
    pub(in crate::terraform) expected_failures: Vec<WrittenAddress>,
    /// The source of the module that it runs in place of the one under test.
    pub(in crate::terraform) module: Option<String>,
    /// Runs with the same key share their state.
    pub(in crate::terraform) state_key: String,
    /// The module's name for each provider that it is given, and the file's. If there are none, it gets them all.
    pub(in crate::terraform) providers: Vec<(ProviderName, ProviderName)>,
    pub(in crate::terraform) overrides: Vec<StandIn>,
    pub(in crate::terraform) options: PlanOptions,
}

pub struct Assert {
    pub condition: Expr,
    pub message: Expr,
}

#[derive(Default)]
pub struct PlanOptions {
    pub is_refresh_only: bool,
    pub replace: Vec<WrittenAddress>,
    pub target: Vec<WrittenAddress>,
}

impl TestFile {
    pub fn read(tree: &Tree, path: &TreePath) -> Result<Self, BadTestFile> {
        let body = parse(tree, path).map_err(|error| BadTestFile { run_names: Vec::new(), error })?;
        let runs = body.blocks.iter().filter(|block| block.keyword == "run");
        let run_names = runs.map(|block| block.labels.concat()).collect();
        Self::of(tree, path, body).map_err(|error| BadTestFile { run_names, error })
    }

    fn of(tree: &Tree, path: &TreePath, body: WrittenBody) -> Result<Self> {
        let mut problems = Vec::new();
        TEST_FILE.check(&body, &mut problems);
        if !problems.is_empty() {
            return Err(Error(problems));
        }
        let mut file = Self { path: path.clone(), ..Self::default() };
        for block in body.blocks {
            if let Err(error) = file.add(tree, block) {
                problems.extend(error.0);
            }
        }
        problems.extend(file.runs.iter().flat_map(|run| file.missing_providers(run)));
        if problems.is_empty() { Ok(file) } else { Err(Error(problems)) }
    }

    fn add(&mut self, tree: &Tree, block: Block<WrittenBody>) -> Result<()> {
        match block.keyword.as_str() {
            "run" => {
                let run = Run::read(block)?;
                if let Some(first) = self.runs.iter().find(|other| other.name == run.name) {
                    return Err(declared_twice(&format!("run.{}", run.name), &first.span, &run.span).into());
                }
                self.runs.push(run);
            }
            "provider" | "mock_provider" => {
                let provider = TestProvider::read(tree, block)?;
                if let Some(first) = self.providers.iter().find(|other| other.name == provider.name) {
                    return Err(declared_twice(&provider.name.name, &first.span, &provider.span).into());
                }
                self.providers.push(provider);
            }
            "variables" => self.variables = block.body.attributes,
            "variable" => self.declared.push(declaration(block)),
            // It only says whether runs may overlap in time.
            "test" => {}
            _ => mocks::add(&mut self.overrides, StandIn::read(block, RunCommand::Apply)?)?,
        }
        Ok(())
    }

    fn missing_providers(&self, run: &Run) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        for (_, wanted) in &run.providers {
            if self.providers.iter().all(|provider| provider.name != *wanted) {
                let alias = wanted.alias.as_ref().map(|alias| format!(".{alias}")).unwrap_or_default();
                let problem = Diagnostic::error(format!("this file has no provider `{}{alias}`", wanted.name));
                problems.push(problem.at(&run.span.first_line()).help("add a `provider` or `mock_provider` block"));
            }
        }
        problems
    }
}

fn parse(tree: &Tree, path: &TreePath) -> Result<WrittenBody> {
    let missing = || Diagnostic::error(format!("there is no test file {path}"));
    TEST_FILE.parse(&tree.source(path)?.ok_or_else(missing)?)
}

fn declaration(block: Block<WrittenBody>) -> Declaration {
    let mut attributes = Body::from(block.body).into_attributes();
    // JSON has a type in quotes.
    if let Some(at) = attributes.iter().position(|attribute| attribute.name == "type") {
        let written = attributes.remove(at);
        attributes.push(Attribute { value: unquoted(written.value), ..written });
    }
    Declaration::new(Class::Variable, "".into(), block.labels.concat().into(), block.span, Body::new(attributes))
}

impl Run {
    /// Whether the run expects Terraform to stop before it has planned everything.
    pub fn expects_refusal(&self) -> bool {
        self.expected_failures.iter().any(|address| !address.text.starts_with("check."))
    }

    fn read(mut block: Block<WrittenBody>) -> Result<Self> {
        let name = block.labels.concat();
        if !is_identifier(&name) {
            let problem = Diagnostic::error("this is not a valid name for a run").at(&block.span.first_line());
            return Err(problem.help("use letters, digits, `_` and `-`, and start with a letter or `_`").into());
        }
        let state_key = block.take_text("state_key")?;
        let mut run = Self {
            name,
            span: block.span.clone(),
            command: block.take_command("command")?.unwrap_or(RunCommand::Apply),
            variables: Vec::new(),
            asserts: Vec::new(),
            expected_failures: block.take_addresses("expect_failures")?,
            module: None,
            state_key: String::new(),
            providers: passed_providers(block.body.attributes),
            overrides: Vec::new(),
            options: PlanOptions::default(),
        };
        run.expected_failures.iter().try_for_each(check_can_fail)?;
        for mut inner in block.body.blocks {
            match inner.keyword.as_str() {
                "assert" => run.asserts.push(Assert::read(inner)?),
                "variables" => run.variables = inner.body.attributes,
                "module" => run.module = Some(module_source(&mut inner)?),
                "plan_options" => run.options = PlanOptions::read(inner)?,
                _ => mocks::add(&mut run.overrides, StandIn::read(inner, RunCommand::Apply)?)?,
            }
        }
        run.state_key = state_key.or_else(|| run.module.clone()).unwrap_or_default();
        Ok(run)
    }
}

impl Block<WrittenBody> {
    pub(super) fn take_command(&mut self, name: &str) -> Result<Option<RunCommand>> {
        let word = self.take_keyword(name, ["plan", "apply"])?;
        Ok(word.map(|word| if word == "plan" { RunCommand::Plan } else { RunCommand::Apply }))
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c == '_' || unicode_ident::is_xid_start(c))
        && name.chars().all(|c| c == '-' || unicode_ident::is_xid_continue(c))
}

/// A run's `providers` is written as a module call's is.
fn passed_providers(arguments: Vec<Attribute>) -> Vec<(ProviderName, ProviderName)> {
    Meta::take_from(&mut Body::new(arguments), false).providers.into_iter().collect()
}

fn module_source(block: &mut Block<WrittenBody>) -> Result<String> {
    block.take_text("source")?.ok_or_else(|| {
        let problem = Diagnostic::error("this `module` block has no `source`").at(&block.span.first_line());
        problem.help("name a folder, such as \"./tests/setup\"").into()
    })
}

fn check_can_fail(address: &WrittenAddress) -> Result<()> {
    if !["local.", "module.", "run.", "path."].iter().any(|start| address.text.starts_with(start)) {
        return Ok(());
    }
    let problem = Diagnostic::error(format!("`{}` cannot be expected to fail", address.text)).at(&address.span);
    Err(problem.help("name a variable, output, check, resource or data source of the module itself").into())
}

impl Assert {
    fn read(mut block: Block<WrittenBody>) -> Result<Self> {
        let condition = block.take_required("condition")?;
        let mut names_something = false;
        condition.visit_uses(&mut |used| names_something |= matches!(used.form, Form::Name(..)));
        if !names_something {
            let problem = Diagnostic::error("this condition refers to nothing, so it tests nothing");
            return Err(problem.at(&condition.span).help("use a variable, a resource or an output in it").into());
        }
        Ok(Self { condition, message: block.take_required("error_message")? })
    }
}

impl PlanOptions {
    fn read(mut block: Block<WrittenBody>) -> Result<Self> {
        Ok(Self {
            is_refresh_only: block.take_keyword("mode", ["normal", "refresh-only"])? == Some("refresh-only"),
            replace: block.take_addresses("replace")?,
            target: block.take_addresses("target")?,
        })
    }
}
