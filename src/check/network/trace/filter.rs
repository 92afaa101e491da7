//! What a list of rules does with a packet, wherever the filter stands.
//!
//! Rules that may or may not match are taken at their worst and at their best. Only if the two differ is there a doubt.

use std::ops::RangeInclusive;

use ipnet::IpNet;

use crate::check::model::known::exists;
use crate::check::network::model::{Extent, Membership, NetworkAddress, Peer, Phrases, Range, Rule};
use crate::check::{Direction, Doubt, Known, Protocol};
use crate::logic::all;

/// Denying a few well-known ports, such as 3389, hardly ever hits a reply. Denying this share of reply ports is a fault.
const HARMFUL_SHARE: f64 = 0.1;

pub type Ports = RangeInclusive<u16>;

/// Packets that come to a filter.
pub struct Crossing<'a> {
    pub direction: Direction,
    pub protocol: Protocol,
    /// One port for a request, and many for a reply.
    pub ports: Ports,
    pub peer: &'a NetworkAddress,
    /// `None` if only a range can match the peer.
    pub peer_membership: Option<&'a Membership>,
    /// Whether they pass if no rule matches.
    pub passes_by_default: bool,
    pub phrases: &'a Phrases,
}

pub enum FilterVerdict<'a> {
    AllowedBy(&'a Rule),
    /// No rule holds the whole of the peer's range, but several together do.
    AllowedTogether,
    AllowedByDefault,
    Denied(Denial<'a>),
    InDoubt(Doubt),
}

#[derive(Default)]
pub struct Denial<'a> {
    /// Of the crossing's ports.
    pub share: f64,
    /// `None` if no rule matched.
    pub by: Option<&'a Rule>,
    /// A rule that would allow it, but for the next apply.
    pub overwritten: Option<&'a Rule>,
}

/// How rules that may or may not match are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Assumption {
    Best,
    Worst,
}

/// One pass over the rules.
#[derive(Default)]
struct RuleScan<'a> {
    denial: Denial<'a>,
    allowed_by: Option<&'a Rule>,
    doubt: Option<Doubt>,
    /// The ranges of the rules that surely allow a part of the peer's.
    allowed_parts: Vec<IpNet>,
}

impl Crossing<'_> {
    pub fn judge<'r>(&self, rules: impl IntoIterator<Item = &'r Rule>) -> FilterVerdict<'r> {
        let mut rules: Vec<&Rule> = rules.into_iter().filter(|rule| rule.direction == self.direction).collect();
        // A rule whose priority is not known may be the first.
        rules.sort_by_key(|rule| (rule.priority.as_ref().ok().copied(), rule.allows == Ok(true)));
        let at_worst = self.pass(&rules, Assumption::Worst);
        if at_worst.denial.share < HARMFUL_SHARE {
            return at_worst.allowed_by.map_or(FilterVerdict::AllowedByDefault, FilterVerdict::AllowedBy);
        }
        let Some(doubt) = at_worst.doubt else { return FilterVerdict::Denied(at_worst.denial) };
        let holds_peer = |net| Range::Net(net).covers(self.peer, self.phrases) == Ok(true);
        if self.ports.len() == 1 && IpNet::aggregate(&at_worst.allowed_parts).into_iter().any(holds_peer) {
            return FilterVerdict::AllowedTogether;
        }
        let at_best = self.pass(&rules, Assumption::Best);
        if at_best.denial.share >= HARMFUL_SHARE {
            FilterVerdict::Denied(at_best.denial)
        } else {
            FilterVerdict::InDoubt(doubt)
        }
    }

    fn pass<'r>(&self, rules: &[&'r Rule], case: Assumption) -> RuleScan<'r> {
        let mut pass = RuleScan::default();
        let mut undecided = vec![self.ports.clone()];
        let mut denied = 0;
        for &rule in rules {
            if undecided.is_empty() {
                break;
            }
            let ports = rule.traffic.as_ref().map_or(0..=u16::MAX, |traffic| traffic.ports.clone());
            if !undecided.iter().any(|open| overlap(open, &ports)) {
                continue;
            }
            let allows = rule.allows.clone().unwrap_or(case == Assumption::Best);
            let is_taken = match self.matches(rule) {
                Ok(true) if rule.overwritten => {
                    pass.denial.overwritten = Some(rule);
                    false
                }
                Ok(matches) => matches,
                Err(doubt) => {
                    pass.doubt.get_or_insert(doubt);
                    pass.allowed_parts.extend(self.range_surely_allowed_by(rule));
                    allows == (case == Assumption::Best)
                }
            };
            if !is_taken {
                continue;
            }
            let decided = remove(&mut undecided, &ports);
            if allows {
                pass.allowed_by.get_or_insert(rule);
            } else {
                denied += decided;
                pass.denial.by.get_or_insert(rule);
            }
        }
        if !self.passes_by_default {
            denied += size(&undecided);
        }
        pass.denial.share = denied as f64 / self.ports.len() as f64;
        pass
    }

    /// Whether the rule is about this protocol and this peer. Whatever else is open about it is a doubt too.
    fn matches(&self, rule: &Rule) -> Known<bool> {
        let applies = self.applies(rule);
        if applies == Ok(false) {
            return applies;
        }
        all([applies, self.matches_peer(rule)])
    }

    fn applies(&self, rule: &Rule) -> Known<bool> {
        if !rule.traffic.as_ref().map_err(Doubt::clone)?.carries(self.protocol) {
            return Ok(false);
        }
        rule.priority.clone()?;
        rule.allows.clone()?;
        exists(&rule.doubt)
    }

    fn matches_peer(&self, rule: &Rule) -> Known<bool> {
        let group = match rule.peer.as_ref().map_err(Doubt::clone)? {
            // Whichever client suits the rules is one that no narrow denial holds.
            Peer::Range(range) if matches!(self.peer.extent, Extent::Anyone) && rule.allows == Ok(false) => {
                return Ok(*range == Range::Net(self.peer.family.everywhere()));
            }
            Peer::Range(range) => return range.covers(self.peer, self.phrases),
            Peer::Group(group) => group,
        };
        let Some(theirs) = self.peer_membership else { return Ok(false) };
        if theirs.has_every_label || theirs.filters.contains(group) || theirs.labels.contains(group) {
            return Ok(true);
        }
        let doubted = theirs.doubted_labels.iter().find(|(label, _)| label == group).map(|(_, doubt)| doubt);
        doubted.or(theirs.unseen.as_ref()).cloned().map_or(Ok(false), Err)
    }

    fn range_surely_allowed_by(&self, rule: &Rule) -> Option<IpNet> {
        let Ok(Peer::Range(Range::Net(net))) = rule.peer else { return None };
        (rule.allows == Ok(true) && !rule.overwritten && self.applies(rule) == Ok(true)).then_some(net)
    }
}

fn overlap(a: &Ports, b: &Ports) -> bool {
    a.start().max(b.start()) <= a.end().min(b.end())
}

fn size(ranges: &[Ports]) -> usize {
    ranges.iter().map(ExactSizeIterator::len).sum()
}

/// Takes `ports` out of `ranges`, and says how many that removed.
fn remove(ranges: &mut Vec<Ports>, ports: &Ports) -> usize {
    let before = size(ranges);
    let rest = ranges.iter().flat_map(|range| {
        let below = ports.start().checked_sub(1).map(|last| *range.start()..=last.min(*range.end()));
        let above = ports.end().checked_add(1).map(|first| first.max(*range.start())..=*range.end());
        below.into_iter().chain(above)
    });
    *ranges = rest.filter(|range| !range.is_empty()).collect();
    before - size(ranges)
}
