//! Golden tests for infrastructure-as-code output that also check that the nodes can boot.
//!
//! For each folder in `fixtures/`, goldpath generates output, compares it with that fixture's folder in `expected/`,
//! and traces every address in each machine's boot config through the network that the output describes. It works
//! offline, with no cloud account.
//!
//! # A test for each fixture
//!
//! ```toml
//! [dev-dependencies]
//! goldpath = { version = "0.1", default-features = false }
//!
//! [[test]]
//! name = "golden"
//! harness = false
//! ```
//!
//! ```no_run
//! // tests/golden.rs
//! fn main() -> std::process::ExitCode {
//!     goldpath::Harness::new(".").run()
//! }
//! ```
//!
//! `cargo test` then fails on a difference or a fault. `UPDATE_GOLDEN=1 cargo test` writes `expected/`, and still fails
//! on a fault.
//!
//! # What a fixture is
//!
//! | The fixture's folder holds | Its golden is |
//! |---|---|
//! | A kOps spec, `cluster.yaml` | The Terraform and data files of the built-in generator |
//! | `*.tfvars` for the suite's module, or `*.tf` of its own | The resources and outputs that the module evaluates to |
//! | Whatever [`Harness::command`] or [`Harness::generator`] reads | The files that it writes |
//! | Only a `fixture.toml` with `extends` | That of another fixture, with some settings changed |
//!
//! # Verdicts
//!
//! | Verdict | Meaning | The test |
//! |---|---|---|
//! | `clean` | Every connection that a boot needs gets through | passes |
//! | `unknown` | The files leave one open. The report names the fact that would settle it | passes, unless `strict` is set |
//! | `fault` | One is blocked | fails, unless an `[[accept]]` covers it |
//!
//! # Features
//!
//! `cli`, on by default, holds what only the `goldpath` binary needs: its allocator, progress bar, shell completions and
//! `test --watch`.
//!
//! The full manual is in the repository's `docs/` folder.

mod built_in;
mod check;
mod cli;
mod diff;
mod document;
mod facts;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod generate;
mod git;
mod glob;
mod gzip;
mod logic;
mod net;
mod report;
mod secrets;
mod short_names;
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
/// An address range, as [`select_control_plane_addresses`] takes it.
pub use ipnet::IpNet;
pub use suite::Harness;
