//! What users write about flows in their configuration: `[[accept]]` and `[[flow]]`.

use serde::Deserialize;

use super::url::Authority;
use super::{Cause, Flow, Party, Protocol};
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
        let matches_destination =
            |glob: &Glob| glob.matches(&flow.destination) || glob.matches(Authority::parse(&flow.destination).host);
        self.cause == cause
            && self.source.as_ref().is_none_or(|glob| glob.matches_party(&flow.source))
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

/// A pattern in which only `*` and `?` are special. Brackets are plain text, because IPv6
/// addresses and Terraform's instance keys are full of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Glob(pub String);

impl Glob {
    pub fn matches_party(&self, party: &Party) -> bool {
        self.matches(&party.id) || self.matches(&party.name)
    }

    pub fn matches(&self, text: &str) -> bool {
        let (pattern, text): (Vec<char>, Vec<char>) = (self.0.chars().collect(), text.chars().collect());
        let (mut p, mut t) = (0, 0);
        // Only the latest star ever needs to take more text.
        let mut after_star = None;
        while t < text.len() {
            match (pattern.get(p), after_star) {
                (Some('*'), _) => (p, after_star) = (p + 1, Some((p + 1, t))),
                (Some(&c), _) if c == '?' || c == text[t] => (p, t) = (p + 1, t + 1),
                (_, Some((resume, taken))) => (p, t, after_star) = (resume, taken + 1, Some((resume, taken + 1))),
                (_, None) => return false,
            }
        }
        pattern[p..].iter().all(|&c| c == '*')
    }
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn only_star_and_question_mark_are_special() {
        for (pattern, text, matches) in [
            ("*.internal.*", "api.internal.example.com:443", true),
            ("[2001:db8::?]:*", "[2001:db8::a]:3988", true),
            ("a*b", "abcb", true),
            ("a*b", "abc", false),
            ("nodes", "nodes-a", false),
        ] {
            assert_eq!(Glob(pattern.into()).matches(text), matches, "{pattern} {text}");
        }
    }
}
