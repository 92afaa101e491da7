//! The `resource` blocks of a module, whatever its inputs make of them.

use std::collections::{HashSet, VecDeque};

use super::eval::is_local;
use super::module::{Class, Module};
use super::{Mode, is_configuration};
use crate::source::{Result, Span};
use crate::tree::{Tree, TreePath};

pub struct ResourceBlock {
    /// Without keys, such as `module.dns.aws_route53_zone.private`.
    pub address: String,
    pub span: Span,
}

/// Those of the module at the tree's root, and of the local modules that it calls. A module that is called twice is
/// listed once, under the call that is nearest to the root.
pub fn resource_blocks(tree: &Tree) -> Result<Vec<ResourceBlock>> {
    let (mut blocks, mut seen) = (Vec::new(), HashSet::new());
    let mut queue = VecDeque::from([(TreePath::root(), String::new())]);
    while let Some((folder, prefix)) = queue.pop_front() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        tree.allow_in_work_tree(&folder, is_configuration);
        let Some(module) = Module::load(tree, &folder, &tree.files_in(&folder)?)? else { continue };
        for (_, resource) in module.of_class(Class::Resource(Mode::Managed)) {
            blocks.push(ResourceBlock { address: format!("{prefix}{}", resource.key()), span: resource.span.clone() });
        }
        for (_, call) in module.of_class(Class::Call) {
            if let Some(source) = call.body.get("source").and_then(|source| source.as_word())
                && is_local(source)
            {
                queue.push_back((folder.join(source), format!("{prefix}{}.", call.key())));
            }
        }
    }
    Ok(blocks)
}
