//! kOps output: what nodeup dials, read from each group's boot config and nodeup config.

mod boot_config;
mod calls;
mod cluster;
mod downloads;
mod existing;
mod extra;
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
/// The tag whose value is the name of an instance group.
const GROUP_TAG: &str = "kops.k8s.io/instancegroup";
