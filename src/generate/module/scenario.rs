//! Fixtures that follow what a module's author has written already: an example, or a run of a test file.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Evaluated, evaluate, generated, golden, has_terraform, no_module};
use crate::document::Spanned;
use crate::generate::{Failure, Generated, GeneratorInput};
use crate::source::{Diagnostic, Error, Result, Source};
use crate::suggest;
use crate::terraform::tftest::{FileRunner, TestFile};
use crate::terraform::{self, Configuration, Inputs};
use crate::tree::{Tree, TreePath};

/// Each path starts from the module's folder.
#[derive(Clone)]
pub enum Scenario {
    Example { folder: Spanned<String>, variable_files: Vec<Spanned<String>> },
    Run { file: Spanned<String>, name: Spanned<String> },
}

impl Scenario {
    /// Where Terraform would be run.
    pub fn folder(&self, module: &Path) -> PathBuf {
        match self {
            Self::Example { folder, .. } => module.join(&folder.value),
            Self::Run { .. } => module.to_owned(),
        }
    }

    pub(super) fn generate(&self, module: &Path, input: &GeneratorInput, inputs: Inputs) -> Result<Generated, Failure> {
        let folder = Path::new(".").join(self.folder(module));
        let opened = Tree::open(&folder, &[input.suite_root.join("."), module.join(".")]);
        match self {
            Self::Example { folder: written, variable_files } => {
                let files = opened.ok().filter(|files| has_terraform(&folder, files));
                let files = files.ok_or_else(|| Error::from(no_module(&self.folder(module)).at(&written.span)))?;
                let mut arguments = Vec::new();
                for file in variable_files {
                    arguments.push(terraform::Input::File(Source::read(&module.join(&file.value))?));
                }
                arguments.extend(inputs.arguments.iter().cloned());
                // An example's terraform.tfvars is a part of it.
                let inputs = Inputs { arguments, ignores_automatic_files: false, ..inputs };
                evaluate(files, &inputs)
            }
            Self::Run { file, name } => run(opened?, file, name, inputs),
        }
    }
}

fn run(files: Tree, path: &Spanned<String>, name: &Spanned<String>, mut inputs: Inputs) -> Result<Generated, Failure> {
    let file = TestFile::read(&files, &TreePath::new(path)).map_err(|bad| bad.error)?;
    let Some(at) = file.runs.iter().position(|run| run.name == name.value) else {
        let help = match suggest::nearest(name, file.runs.iter().map(|run| run.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("name one of {}, or delete this fixture", file.runs.iter().map(|it| &it.name).join(", ")),
        };
        let problem = Diagnostic::error(format!("{} has no run `{}`", path.value, name.value));
        return Err(Error::from(problem.at(&name.span).help(help)).into());
    };
    // The fixture's own tfvars win over the run's variables. A run's `terraform.tfvars` is the author's to commit.
    let forced = std::mem::take(&mut inputs.arguments);
    inputs.ignores_automatic_files = false;
    let mut runner = FileRunner::new(&files, &file, &inputs)?;
    let run = &file.runs[at];
    runner.run_those_before(at);
    // What Terraform is expected to refuse creates nothing.
    let described = if run.expects_refusal() { Ok(None) } else { runner.describe(run, &forced) };
    let mut result = runner.run(run, &forced);
    if !result.errors.is_empty() {
        return Err(Failure::Refused(Error(result.errors)));
    }
    // The run has judged these, and has said all that there is to say.
    let [exact, traced] =
        described?.unwrap_or_default().map(|it| Configuration { refusals: Vec::new(), notices: Vec::new(), ..it });
    // The asserts and the rest of the golden count even so.
    if let Some(missing) = exact.missing_modules.first() {
        let doubt = Diagnostic::warning(format!("{}, so nothing in it is in the golden", missing.reason));
        result.doubts.push(doubt.at(missing.reason.span()).help(missing.reason.help()));
    }
    let golden = golden(&exact).text;
    Ok(Generated { run: Some(result), ..generated(golden, Evaluated { files: files.clone(), configuration: traced }) })
}
