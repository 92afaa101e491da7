//! Tests that drive the real binary in throw-away folders.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod accounting;
mod approving;
mod boot_formats;
mod bootstrappers;
mod check;
mod diff;
mod generate_resources;
mod generate_spec;
mod harness;
mod module_scenarios;
mod modules;
mod permissions;
mod plans;
mod readme;
mod reports;
mod roots;
mod specs;
mod support;
mod terraform;
mod tftest;
mod user_data;
mod walk_through;
