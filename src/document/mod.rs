//! YAML, JSON and TOML as values that remember their place and their spelling.
//!
//! Scalars stay as written until a reader asks for a type, so that `1.30`, `0644` and
//! `012345678901` survive in fields that hold text.

mod de;
pub mod edit;
mod embedded;
pub mod emit;
mod inline;
mod node;
mod parse;
mod simple;
pub mod toml;

pub use de::Spanned;
pub use inline::Notation;
pub use node::{MapEntry, Node, NodeValue, Scalar};
pub use parse::{YamlError, documents, repeated_key, single_document, try_documents};
