//! The generators, each of which turns a fixture into a tree of files.

pub mod command;
mod input;
pub mod kops;

use std::sync::Arc;

use crate::source::diagnostic::{Diagnostic, Result};
use crate::tree::Tree;
pub use input::{Input, read_if_there};

/// Which generator a fixture uses. Each has a folder here, and an arm in [`Generator::run`].
#[derive(Clone, Default)]
pub enum Generator {
    #[default]
    BuiltIn,
    /// A program and its arguments.
    Command(Vec<String>),
    Function(Arc<command::Function>),
}

/// What a generator wrote, with its warnings and notes.
pub struct Generated {
    pub tree: Tree,
    pub notices: Vec<Diagnostic>,
}

impl Generator {
    pub fn run(&self, input: &Input, settings: &command::Settings) -> Result<Generated> {
        match self {
            Self::BuiltIn => kops::generate(&input.spec()?, input.ssh_key()?.as_ref(), &input.facts),
            Self::Command(words) => command::run(words, settings, input),
            Self::Function(function) => command::call(function.as_ref(), input),
        }
    }
}
