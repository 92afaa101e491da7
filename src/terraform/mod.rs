//! A tree's Terraform as resource instances.
//!
//! Nothing is planned and no provider is asked. What a provider fills in stays a [`Reference`], and
//! what the files do not say is an [`Unknown`] that names it.

pub mod address;
mod backend;
mod blocks;
mod collection;
mod configuration;
mod dependencies;
mod equality;
mod eval;
mod export;
mod for_checker;
mod formula;
mod functions;
mod idioms;
mod language;
mod long_numbers;
mod meta;
mod mistakes;
mod module;
mod moves;
mod require;
mod script;
mod snapshot;
mod spelling;
mod steering;
mod stop;
mod symbol;
pub mod syntax;
mod target;
mod text;
pub mod tftest;
mod types;
mod value;

#[cfg(test)]
mod tests;

pub use address::{Address, Mode};
pub use backend::OtherRoot;
pub use blocks::resource_blocks;
pub use configuration::{
    Configuration, Download, MissingModule, Origin, Output, Provider, Provisioner, Refusal, RefusalKind, Resource,
};
pub use dependencies::Dependencies;
pub use eval::{automatic_files, evaluate_both_ways, evaluate_exactly, evaluate_in, is_computed_here, self_contained};
pub use export::{EVALUATION_HEADER, Exporter, StringExport};
pub use idioms::EndpointShape;
#[cfg(test)]
pub use language::left_out_arguments;
pub use moves::{Move, Moves};
pub use script::{Placeholder, Script};
pub use snapshot::{PlanSide, Snapshot, is_snapshot, lay_over};
pub use steering::{GoldenSection, SteeringBlock};
pub use symbol::{AttributeStep, HostOfRange, Reason, Reference, SubnetOfRange, SubnetSize, Symbol, Unknown};
pub use value::{Kind, Value};

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::document::Node;
use crate::facts::Facts;
use crate::source::{Result, Source, Span};
use crate::tree::{Tree, TreePath};

/// How an evaluation treats a value that is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Precision {
    /// It goes on with what is likely, as [`idioms`] lists, so that the checker can follow a reference.
    Assuming,
    /// It assumes nothing, and keeps each operation on an open value as a [formula](formula).
    Exact,
}

/// Values for the root module's variables, besides the tfvars files that Terraform finds by itself.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// `TF_VAR_*`, as names without the prefix and their values. Every other source overrides these.
    pub environment: Vec<(String, String)>,
    /// `--var` and `--var-file` in the order given; the last wins.
    pub arguments: Vec<Input>,
    pub answers: Answers,
    /// Leaves out the tfvars files that Terraform finds by itself.
    pub ignores_automatic_files: bool,
    /// `terraform.workspace`, in place of the one that `terraform workspace select` chose.
    pub workspace: Option<String>,
    /// Leaves out what differs between checkouts: override files that git ignores, and the name of the top folder.
    pub is_for_any_checkout: bool,
    /// The folder that takes the place of `.terraform`, from the root module.
    pub data_folder: Option<TreePath>,
}

/// `TF_DATA_DIR`.
pub fn data_folder() -> Option<TreePath> {
    std::env::var_os("TF_DATA_DIR").filter(|folder| !folder.is_empty()).map(|folder| TreePath::of(folder.as_ref()))
}

impl Inputs {
    pub fn with_facts(mut self, facts: &Facts) -> Self {
        self.answers.facts =
            facts.terraform.values.iter().map(|(address, it)| (address.clone(), it.0.clone())).collect();
        self.workspace = facts.terraform.workspace.clone().or(self.workspace);
        self
    }
}

/// What is known of the live world, for the data sources and attributes that the source leaves open.
#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Attributes, by the address of an instance or of its whole block.
    pub facts: BTreeMap<String, Node>,
    /// This root module's own plan.
    pub plan: Option<Arc<Snapshot>>,
    /// The state of other root modules.
    pub states: Vec<Arc<Snapshot>>,
    /// The root modules around this one, whose source says what their state will hold.
    pub roots: Arc<[OtherRoot]>,
}

#[derive(Clone, Debug)]
pub enum Input {
    Var {
        name: String,
        value: String,
    },
    File(Source),
    /// A tfvars file that was edited in memory. Nobody can look at that text, so a value takes its place from `edits`,
    /// by its variable's name, or else from the `original` file.
    Edited {
        file: Source,
        original: Source,
        edits: BTreeMap<String, Span>,
    },
}

/// The variables of the module at a tree's root that have no default.
pub fn required_variables(tree: &Tree) -> Result<Vec<String>> {
    let root = TreePath::root();
    let module = module::Module::load(tree, &root, &tree.files_in(&root)?)?.unwrap_or_default();
    let variables = module.of_class(module::Class::Variable).map(|(_, variable)| variable);
    Ok(variables.filter(|it| it.body.get("default").is_none()).map(|it| it.name.to_string()).collect())
}

/// Whether Terraform would load this file as part of its folder's module.
pub fn is_configuration(path: &TreePath) -> bool {
    let name = path.file_name();
    !name.starts_with('.') && [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|ending| name.ends_with(ending))
}
