//! What the readers of all clouds share.

pub mod arguments;
pub mod values;
