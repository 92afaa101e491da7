//! One difference, with its place.

use crate::tree::TreePath;

#[derive(Clone, Debug)]
pub struct Change {
    pub file: TreePath,
    pub edit: Edit,
}

#[derive(Clone, Debug)]
pub enum Edit {
    Binary,
}
