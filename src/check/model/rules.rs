//! What users write about flows in their configuration: `[[accept]]` and `[[flow]]`.

use serde::Deserialize;

use super::{Cause, Flow, Protocol};
use crate::glob::{Glob, Globs};
use crate::source::Span;

/// A known fault, and why it is tolerated.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    /// The fixtures that it is for, by name, or the checked folders, by the end of their paths. In this and the other
    /// globs, only `*` and `?` are special.
    pub case: Option<Globs>,
    /// The word in the finding's brackets, or `unknown`.
    pub cause: Cause,
    /// Groups, by name or by address.
    pub source: Option<Globs>,
    /// Hosts, with or without their ports.
    pub destination: Option<Globs>,
    /// Why the fault is tolerated. The `(say why)` of a suggested accept gets a warning.
    pub reason: String,
    /// Set by whoever read the file.
    #[serde(skip)]
    pub written: Option<Span>,
}

impl Accept {
    /// What a suggested accept has in place of a reason.
    pub const NO_REASON: &str = "(say why)";

    pub fn is_for(&self, case: &str) -> bool {
        names(self.case.as_ref(), case)
    }

    /// A destination matches with its port or without.
    pub fn covers(&self, flow: &Flow, cause: Cause) -> bool {
        let matches_destination = |glob: &Glob| {
            glob.matches(flow.destination.as_str())
                || flow.destination.host().is_some_and(|host| glob.matches(&host.to_string()))
        };
        self.cause == cause
            && self.source.as_ref().is_none_or(|globs| globs.any(|glob| flow.source.is_named_by(glob)))
            && self.destination.as_ref().is_none_or(|globs| globs.any(matches_destination))
    }
}

/// An assertion that one group can, or cannot, reach another group or an address.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FlowRule {
    /// As for an accept. One that matches no fixture fails the run, and under `check` it is a warning.
    pub case: Option<Globs>,
    /// The groups that dial, as a glob.
    pub from: Glob,
    /// Groups, balancers, databases, caches or mount targets, or else an IP address or a host name.
    pub to: Glob,
    /// Which address of a group or a balancer is dialled. By default a group's private one, and what a balancer's name gives.
    pub address: Option<AddressSide>,
    /// The port that is dialled.
    pub port: u16,
    /// The default is `tcp`.
    #[serde(default)]
    pub protocol: Protocol,
    /// The default is `reachable`.
    #[serde(default)]
    pub expect: Expectation,
    /// Why it matters.
    pub reason: Option<String>,
    /// Set by whoever read the file.
    #[serde(skip)]
    pub written: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Expectation {
    #[default]
    Reachable,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AddressSide {
    Private,
    Public,
}

impl FlowRule {
    pub fn is_for(&self, case: &str) -> bool {
        names(self.case.as_ref(), case)
    }
}

/// `case` is a fixture's name or a folder's path. A glob is held against as many of its last parts as it has itself.
fn names(globs: Option<&Globs>, case: &str) -> bool {
    let fits = |glob: &Glob| {
        let glob = Glob(glob.0.trim_start_matches("./").trim_end_matches('/').to_owned());
        let start = case.rmatch_indices('/').nth(glob.0.matches('/').count()).map_or(0, |(at, _)| at + 1);
        glob.matches(&case[start..])
    };
    globs.is_none_or(|globs| globs.any(fits))
}
