//! Builds a Terraform module and lays it out as kOps does. Knows nothing of clusters.

mod body;
mod expr;
mod module;

pub use body::{HclBody, Tags};
pub use expr::{BlockName, HclExpr, identifier};
pub use module::HclModule;
