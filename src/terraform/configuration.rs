//! The result of evaluating a root module.

use super::{Address, Unknown, Value};
use crate::source::Span;
use crate::source::diagnostic::Diagnostic;
use crate::tree::TreePath;

#[derive(Debug, Default)]
pub struct Configuration {
    /// The root module's folder, where the paths in its values start.
    pub folder: TreePath,
    /// Every resource and data instance, in an order that the order of files and blocks does not change.
    pub resources: Vec<Resource>,
    pub missing_modules: Vec<MissingModule>,
    /// The folders that were read as called modules, and so are no root modules.
    pub module_folders: Vec<TreePath>,
    /// The root module's `provider` blocks.
    pub providers: Vec<Provider>,
    /// The text of every sensitive value, which no report may show.
    pub secrets: Vec<String>,
    /// Warnings about the input.
    pub notices: Vec<Diagnostic>,
}

impl Configuration {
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
}

/// A `remote-exec` or `file` provisioner that runs when its resource is created.
#[derive(Debug)]
pub struct Provisioner {
    pub body: Value,
    /// Its own `connection` block, or else its resource's.
    pub connection: Option<Value>,
}

impl Resource {
    /// The attribute `name`, unless it is absent or null.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.body.get(name)
    }

    /// The nested blocks, or the items of the list, under `name`.
    pub fn items_of(&self, name: &str) -> &[Value] {
        self.body.items_of(name)
    }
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
