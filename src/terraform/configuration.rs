//! The result of evaluating a root module.

use std::ops::Range;
use std::sync::Arc;

use compact_str::CompactString;

use super::dependencies::{ApplyOrder, Graph};
use super::spelling::SecretOrigins;
use super::steering::Steering;
use super::{Address, Move, Reference, Unknown, Value};
use crate::source::{Diagnostic, Span};
use crate::tree::TreePath;

#[derive(Debug, Default)]
pub struct Configuration {
    /// The root module's folder, where the paths in its values start.
    pub folder: TreePath,
    /// Every resource and data instance, in an order that the order of files and blocks does not change.
    pub resources: Vec<Resource>,
    /// The stretches of `resources` that come from the source of other root modules, whose state this one reads.
    pub joined: Vec<Range<usize>>,
    pub missing_modules: Vec<MissingModule>,
    /// The folders that were read as called modules, and so are no root modules.
    pub module_folders: Vec<TreePath>,
    pub downloads: Vec<Download>,
    /// The files that `file()` and its kin have read.
    pub files_read: Vec<TreePath>,
    /// The root module's `provider` blocks.
    pub providers: Vec<Arc<Provider>>,
    /// The root module's outputs, by name.
    pub outputs: Vec<Output>,
    /// The `moved` blocks of every module instance.
    pub moves: Vec<Move>,
    pub dependencies: Graph,
    pub refusals: Vec<Refusal>,
    /// The addresses and host names that a plan or a state has recorded, each with the attribute that it is.
    pub recorded_hosts: Vec<(String, Reference)>,
    /// The text of every sensitive value, which no report may show.
    pub secrets: Vec<String>,
    /// Warnings about the input.
    pub notices: Vec<Diagnostic>,
    /// The required variables that have no value.
    pub unset_variables: Vec<Unknown>,
    pub secret_origins: SecretOrigins,
    /// Empty unless the evaluation is exact.
    pub steering: Steering,
    /// `None` unless the evaluation is exact.
    pub apply_order: Option<ApplyOrder>,
}

impl Configuration {
    /// The notices, and what Terraform would refuse.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.notices.iter().chain(self.refusals.iter().map(|refusal| &refusal.warning))
    }

    /// Whether another root module makes the resource, so that it exists already and is checked there.
    pub fn is_of_other_root(&self, resource: &Resource) -> bool {
        resource.origin == Origin::OtherRoot || self.joined.iter().any(|it| it.contains(&resource.address.serial()))
    }

    /// An object of an instance's meta-arguments, if the evaluation is exact.
    pub fn meta_arguments(&self, address: &Address) -> Option<&Value> {
        self.steering.of_resources.get(address.serial())
    }

    /// The resources that the root module makes.
    pub fn managed(&self) -> impl Iterator<Item = &Resource> + Clone {
        self.resources.iter().filter(|resource| resource.address.is_managed())
    }

    /// The instances that `value` refers to.
    pub fn referred_by(&self, value: &Value) -> Vec<&Resource> {
        value.references().iter().filter_map(|reference| self.resource(&reference.address)).collect()
    }

    /// The instance that a reference of this configuration names.
    pub fn resource(&self, address: &Address) -> Option<&Resource> {
        self.resources.get(address.serial()).filter(|resource| resource.address == *address)
    }
}

#[derive(Debug)]
pub struct Resource {
    pub address: Address,
    /// The whole block.
    pub span: Span,
    /// An object of attributes and nested blocks, without meta-arguments.
    pub body: Value,
    /// Set when its `count` or `for_each`, or its module's, is unknown. It then stands for any
    /// number of instances, none included.
    pub may_exist: Option<Unknown>,
    pub provisioners: Vec<Provisioner>,
    /// The `provider` block that it uses, if the files have one.
    pub provider: Option<Arc<Provider>>,
    /// The arguments that `ignore_changes` names as a whole, or `all`.
    pub ignored_arguments: Vec<CompactString>,
    pub origin: Origin,
}

/// Where a resource was read from. Outside the source, its body also holds what the provider filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Source,
    /// The state or plan that is being checked.
    Recorded,
    /// The state of another root module. It exists already, and is not checked itself.
    OtherRoot,
}

/// A provisioner that runs when its resource is created.
#[derive(Debug)]
pub struct Provisioner {
    pub body: Value,
    /// Its own `connection` block, or else its resource's.
    pub connection: Option<Value>,
}

impl Resource {
    /// Its own `region` argument, or else its provider's.
    pub fn region(&self) -> Option<&Value> {
        self.get("region").or_else(|| self.provider.as_ref()?.body.get("region"))
    }

    /// The same, if it is known.
    pub fn region_name(&self) -> Option<&str> {
        self.region()?.as_str()
    }

    /// Whether a state or a plan gives its ID, so that it exists already.
    pub fn is_applied(&self) -> bool {
        self.get("id").is_some_and(Value::is_known)
    }

    /// The attribute `name`, unless it is absent or null.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.body.get(name)
    }

    /// The attribute `name`, if it is a known string.
    pub fn str_of(&self, name: &str) -> Option<&str> {
        self.body.str_of(name)
    }

    /// The nested blocks, or the items of the list, under `name`.
    pub fn items_of(&self, name: &str) -> &[Value] {
        self.body.items_of(name)
    }
}

/// A module that `terraform get` downloaded, and that is therefore not in the user's repository.
#[derive(Clone, Debug)]
pub struct Download {
    pub folder: TreePath,
    /// The user's own `module` block that leads to it.
    pub call: Span,
}

/// A module that could not be read, and so may hold anything.
#[derive(Debug)]
pub struct MissingModule {
    /// Such as `module.vpc`.
    pub address: String,
    /// The whole block.
    pub span: Span,
    /// An object of the arguments that it is called with.
    pub arguments: Value,
    /// What each of its outputs evaluates to.
    pub reason: Unknown,
}

#[derive(Debug)]
pub struct Provider {
    pub name: String,
    pub body: Value,
}

#[derive(Debug)]
pub struct Output {
    pub name: CompactString,
    pub value: Value,
    /// Whether its block says `sensitive = true`.
    pub is_sensitive: bool,
}

/// A reason why Terraform would not plan the configuration.
#[derive(Debug)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub warning: Diagnostic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// A `validation`, `precondition` or `postcondition` is false.
    Condition,
    Expression,
}
