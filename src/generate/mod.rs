//! The generators, each of which turns a fixture into a tree of files.

pub mod command;
pub mod input;
pub mod kops;
pub mod module;

use std::sync::Arc;

use crate::source::diagnostic::{Diagnostic, Result};
use crate::tree::Tree;
pub use input::Input;

/// Which generator a fixture uses. Each has a folder here, and an arm in [`Generator::run`].
#[derive(Clone, Default)]
pub enum Generator {
    #[default]
    BuiltIn,
    /// A program and its arguments.
    Command(Vec<String>),
    Function(Arc<command::Function>),
    Module(module::Module),
}

/// What a generator wrote, with its warnings and notes.
#[derive(Default)]
pub struct Generated {
    pub tree: Tree,
    pub notices: Vec<Diagnostic>,
    /// A load balancer's resource name, and the stand-in addresses that it got for `auto`.
    pub auto_addresses: Option<(String, Vec<String>)>,
    /// For a Terraform module, what the check runs on, since `tree` only describes it.
    pub module: Option<module::Evaluated>,
    pub local_paths: command::LocalPaths,
}

impl Generator {
    pub fn run(&self, input: &Input, settings: &command::Settings) -> Result<Generated> {
        match self {
            Self::BuiltIn => {
                kops::generate(input.files.spec()?, input.files.original(input::SSH_KEY_FILE)?.as_ref(), &input.facts)
            }
            Self::Command(words) => command::run(words, settings, input),
            Self::Module(module) => module.generate(input),
            Self::Function(function) => command::call(function.as_ref(), input),
        }
    }
}
