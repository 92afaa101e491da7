//! How kOps's node agent retries: the `nodeup` key.

use serde::Deserialize;

/// A release's policy, with any of its parameters replaced.
#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NodeupFacts {
    /// Without it, that of the built-in generator's release, or else the newest.
    pub retry_policy: Option<RetryPolicy>,
    /// Replaces the policy's number of attempts.
    pub attempts_per_server: Option<u16>,
    /// Replaces the policy's longest sleep.
    pub sleep_cap_seconds: Option<u32>,
    /// Replaces the time that an attempt takes when packets are dropped.
    pub attempt_timeout_seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RetryPolicy {
    /// From kOps commit 80ca0b9c20: a few attempts, then the next server.
    #[default]
    Cycling,
    /// From commit ff2f69c031: 100 attempts, at most 30 s apart.
    Capped,
    /// From commit 3b99b499fd: 100 attempts, with sleeps that double without end.
    Uncapped,
}
