//! kOps output: what nodeup dials, read from each group's boot config and nodeup config.

mod boot_config;
mod downloads;
mod hash;
mod karpenter;
mod launches;
mod names;
mod needs;
mod retry;
mod services;
mod store;

pub use launches::Cluster;

const API_PORT: u16 = 443;
const CONTROLLER_PORT: u16 = 3988;
