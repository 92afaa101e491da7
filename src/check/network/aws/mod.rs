//! AWS networks: a model, how it is read from Terraform, and how a connection is traced through it.

mod address;
mod assertions;
mod model;
mod picture;
mod read;
mod services;
mod trace;

pub use address::Family;
pub use assertions::trace_rules;
pub use model::{AwsNetwork, Id, Machine, Membership, Publication};
pub use read::{Launch, Reader};
pub use trace::{Placement, audit_listeners};
