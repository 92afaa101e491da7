//! Tables and patterns that are compiled in.
//!
//! A malformed one stops the program, and so fails every test that uses it. Going on without it would turn a check off,
//! or show a secret, in silence.

use std::fmt::Debug;

use regex::Regex;
use serde::de::DeserializeOwned;

#[track_caller]
#[expect(clippy::expect_used, reason = "no input reaches this, only constants")]
pub fn table<T, E: Debug>(parsed: Result<T, E>) -> T {
    parsed.expect("a built-in table is malformed")
}

#[track_caller]
pub fn toml<T: DeserializeOwned>(text: &'static str) -> T {
    table(toml::from_str(text))
}

#[track_caller]
pub fn regex(pattern: &str) -> Regex {
    table(Regex::new(pattern))
}
