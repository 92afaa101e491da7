//! Terraform's resources as names and policies.

mod attachments;
mod document;
mod handovers;
mod inventory;
mod managed;
mod names;

pub use attachments::{Attachment, Attachments, ENDPOINT};
pub use handovers::Handovers;
pub use inventory::{Inventory, Referent};
pub use managed::{is_judged, is_regular, touches};
pub use names::{BUCKET, KEY, PARAMETER, POLICY, PROFILE, REPOSITORY, ROLE, SECRET, parameter_path, secret_suffix};

use crate::terraform::Value;

/// An argument, unless it is unset or empty.
pub fn given<'v>(block: &'v Value, name: &str) -> Option<&'v Value> {
    block.get(name).filter(|value| value.as_str() != Some(""))
}
