//! Builds a Terraform module and lays it out as kOps does. Knows nothing of clusters.

mod body;
mod expr;
mod module;

pub use body::{Body, Tags};
pub use expr::{Address, Expr, identifier};
pub use module::Module;
