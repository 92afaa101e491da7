//! What users write about flows in their configuration: `[[accept]]` and `[[flow]]`.

use serde::Deserialize;

use super::{Cause, Flow, Protocol};
use crate::glob::Glob;
use crate::source::Span;

/// A known fault, and why it is tolerated.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    pub cause: Cause,
    pub source: Option<Glob>,
    pub destination: Option<Glob>,
    pub reason: String,
    /// Set by whoever read the file.
    #[serde(skip)]
    pub written: Option<Span>,
}

impl Accept {
    /// A destination matches with its port or without.
    pub fn covers(&self, flow: &Flow, cause: Cause) -> bool {
        let matches_destination = |glob: &Glob| {
            glob.matches(flow.destination.as_str())
                || flow.destination.host().is_some_and(|host| glob.matches(&host.to_string()))
        };
        self.cause == cause
            && self.source.as_ref().is_none_or(|glob| flow.source.is_named_by(glob))
            && self.destination.as_ref().is_none_or(matches_destination)
    }
}

/// An assertion that one group can, or cannot, reach another group or an address.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FlowRule {
    pub from: Glob,
    /// Groups or balancers, or else an IP address or a host name.
    pub to: Glob,
    pub port: u16,
    #[serde(default)]
    pub protocol: Protocol,
    #[serde(default)]
    pub expect: Expectation,
    pub reason: Option<String>,
    /// Set by whoever read the file.
    #[serde(skip)]
    pub written: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expectation {
    #[default]
    Reachable,
    Blocked,
}
