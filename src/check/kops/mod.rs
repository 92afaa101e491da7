//! kOps output: what nodeup dials, read from each group's boot config and nodeup config.

mod boot_config;
mod downloads;
mod hash;
mod karpenter;
mod names;
mod needs;
mod retry;
mod services;
mod store;

pub use boot_config::BootConfig;
pub use karpenter::node_classes;
pub use names::publish;
pub use needs::Boot;
pub use services::Services;
pub use store::Store;

pub const API_PORT: u16 = 443;
pub const CONTROLLER_PORT: u16 = 3988;
