//! Golden tests for infrastructure-as-code output that also check that the nodes can boot.

mod check;
mod cli;
mod diff;
mod document;
mod facts;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod glob;
mod gzip;
mod logic;
mod net;
mod report;
mod secrets;
mod source;
mod suggest;
mod suite;
mod terraform;
#[cfg(test)]
mod testing;
mod tree;
mod userdata;
mod wording;

#[doc(hidden)]
pub use cli::main as run_cli;
pub use generate::kops::{CloudProvider, select_control_plane_addresses};
pub use suite::Harness;
