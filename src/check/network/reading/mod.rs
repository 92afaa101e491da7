//! What the readers of all clouds share.

pub mod arguments;
pub mod parts;
pub mod resources;
#[cfg(test)]
pub mod testing;
pub mod values;
