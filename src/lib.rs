//! Golden tests for infrastructure-as-code output that also check that the nodes can boot.

mod check;
mod cli;
mod diagnostic;
mod diff;
mod facts;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod glob;
mod gzip;
mod kops;
mod limits;
mod net;
mod report;
mod source;
mod suggest;
mod suite;
mod terraform;
#[cfg(test)]
mod testing;
mod tree;
mod userdata;
mod wording;
mod yaml;

#[doc(hidden)]
pub use cli::main as run_cli;
pub use kops::{CloudProvider, select_control_plane_addresses};
pub use suite::Harness;
