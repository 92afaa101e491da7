//! The generators, each of which turns a fixture into a tree of files.

pub mod command;
pub mod input;
pub mod kops;
pub mod module;

use std::sync::Arc;

use crate::source::{Diagnostic, Error, Result};
use crate::tree::Tree;
pub use input::GeneratorInput;

/// Which generator a fixture uses. Each has a folder here, and an arm in [`Generator::run`].
#[derive(Clone, Default)]
pub enum Generator {
    #[default]
    BuiltIn,
    /// A program and its arguments.
    Command(Vec<String>),
    Function(Arc<command::GeneratorFunction>),
    Module(module::ModuleUnderTest),
}

/// What a generator wrote, with its warnings and notes.
#[derive(Default)]
pub struct Generated {
    pub tree: Tree,
    pub notices: Vec<Diagnostic>,
    /// For the built-in generator, the spec behind the output.
    pub provenance: Option<kops::Provenance>,
    /// For a Terraform module, what the check runs on, since `tree` only describes it.
    pub module: Option<module::Evaluated>,
    /// For a fixture that follows a run of a test file, how that went.
    pub run: Option<crate::terraform::tftest::RunResult>,
    pub local_paths: command::LocalPaths,
}

/// Why a generator gave no output.
pub enum Failure {
    /// It turned the input down, which a fixture may expect.
    Refused(Error),
    /// It could not be started, or did not come to its own end.
    Broke(Error),
}

impl From<Failure> for Error {
    fn from((Failure::Refused(error) | Failure::Broke(error)): Failure) -> Self {
        error
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Broke(error)
    }
}

impl Generator {
    pub fn run(&self, input: &GeneratorInput, settings: &command::CommandSettings) -> Result<Generated, Failure> {
        match self {
            Self::BuiltIn => {
                let key = input.files.original(input::SSH_KEY_FILE)?;
                let generated = input.files.spec().and_then(|spec| kops::generate(spec, key.as_ref(), &input.facts));
                generated.map_err(Failure::Refused)
            }
            Self::Command(words) => command::run(words, settings, input),
            Self::Module(module) => module.generate(input),
            Self::Function(function) => command::call(function.as_ref(), input),
        }
    }
}
