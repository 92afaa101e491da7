//! kOps output: what nodeup dials, read from each group's boot config and nodeup config.

mod boot_config;
mod cluster;
mod downloads;
mod hash;
mod karpenter;
mod names;
mod needs;
mod ranges;
mod retry;
mod services;
mod store;

pub use cluster::KopsCluster;

const API_PORT: u16 = 443;
const CONTROLLER_PORT: u16 = 3988;
