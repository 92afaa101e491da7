//! IAM: a role for each kind of machine, and for each service account that has its own.

mod addon_grants;
mod addons;
mod broad_grants;
pub mod document;
mod machine_grants;
mod machines;
mod policy;
mod role;
mod service_accounts;

pub use machines::profile_of;

use super::builder::ModuleBuilder;

/// `zone` is the ID of the hosted zone, if the cluster publishes DNS records.
pub fn build(b: &mut ModuleBuilder, zone: Option<&str>) {
    machines::build(b, zone);
    service_accounts::build(b, zone);
}
