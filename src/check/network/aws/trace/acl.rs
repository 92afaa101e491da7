//! Network ACLs: ordered and stateless, so a request and its reply are each tested.

use std::ops::RangeInclusive;

use super::walk::Walk;
use crate::check::model::known::exists;
use crate::check::network::aws::address::{Address, Extent};
use crate::check::network::aws::model::{Acl, AclEntry, Id, Subnet};
use crate::check::{Cause, Direction, Doubt, Obstacle, Protocol};
use crate::logic::all;

/// Denying a few well-known ports, such as 3389, hardly ever hits a reply. Denying this share of reply ports is a fault.
const HARMFUL_SHARE: f64 = 0.1;

type Ports = RangeInclusive<u16>;

impl Walk<'_> {
    /// A request crosses the subnet's edge in `direction`, and its reply crosses back to `reply_ports`.
    pub fn check_acl(&mut self, subnet: &Subnet, direction: Direction, peer: &Address, reply_ports: Ports) {
        let Some(Some(id)) = self.known_or_doubt(subnet.acl.clone()) else { return };
        let Some(acl) = self.network.acls.get(&id) else { return };
        let back = if direction == Direction::Egress { Direction::Ingress } else { Direction::Egress };
        let protocol = self.protocol;
        let request = Crossing { direction, protocol, peer, ports: self.port..=self.port, what: "requests" };
        let reply = Crossing { direction: back, protocol, peer, ports: reply_ports, what: "replies" };
        let mut certain = true;
        for crossing in [request, reply] {
            let (at_best, at_worst) = (crossing.filter(acl, Case::Best), crossing.filter(acl, Case::Worst));
            if at_best.denied_share >= HARMFUL_SHARE {
                return self.meet(crossing.denial(&id, acl, subnet, &at_best));
            }
            if let Some(doubt) = at_worst.doubt.filter(|_| at_worst.denied_share >= HARMFUL_SHARE) {
                self.doubt(&doubt);
                certain = false;
            }
        }
        if certain {
            self.trace
                .hop_through(id.clone(), format!("{id} lets the request and its reply cross subnet {}", subnet.name));
        }
    }
}

/// How entries that may or may not match are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Case {
    Best,
    Worst,
}

struct Crossing<'a> {
    direction: Direction,
    protocol: Protocol,
    peer: &'a Address,
    ports: Ports,
    what: &'static str,
}

struct Filtered<'a> {
    denied_share: f64,
    first_denial: Option<&'a AclEntry>,
    doubt: Option<Doubt>,
}

impl Crossing<'_> {
    fn filter<'a>(&self, acl: &'a Acl, case: Case) -> Filtered<'a> {
        let mut entries: Vec<_> = acl.entries.iter().filter(|entry| entry.direction == self.direction).collect();
        entries.sort_by_key(|entry| entry.number.as_ref().ok().copied());
        let mut undecided = vec![self.ports.clone()];
        let (mut denied, mut first_denial, mut doubt) = (0, None, None);
        for entry in entries {
            let carried = entry.traffic.as_ref().map(|traffic| traffic.carries(self.protocol)).map_err(Doubt::clone);
            let settled =
                [entry.number.clone().map(|_| true), entry.allows.clone().map(|_| true), exists(&entry.doubt)];
            let matches = all([carried, entry.range.covers(self.peer)].into_iter().chain(settled));
            let allows = entry.allows.clone().unwrap_or(case == Case::Best);
            let taken = matches.unwrap_or_else(|reason| {
                doubt.get_or_insert(reason);
                allows == (case == Case::Best)
            });
            if taken {
                let ports = entry.traffic.as_ref().map_or(0..=u16::MAX, |traffic| traffic.ports.clone());
                let decided = remove(&mut undecided, &ports);
                if !allows && decided > 0 {
                    denied += decided;
                    first_denial.get_or_insert(entry);
                }
            }
        }
        denied += undecided.iter().map(ExactSizeIterator::len).sum::<usize>();
        Filtered { denied_share: denied as f64 / self.ports.len() as f64, first_denial, doubt }
    }

    fn denial(&self, id: &Id, acl: &Acl, subnet: &Subnet, filtered: &Filtered<'_>) -> Obstacle {
        let Self { direction, protocol, what, .. } = self;
        let (first, last) = (self.ports.start(), self.ports.end());
        let ports = if first == last { format!("port {first}") } else { format!("ports {first}-{last}") };
        let share = if filtered.denied_share < 1.0 {
            format!("{:.0}% of ", filtered.denied_share * 100.0)
        } else {
            String::new()
        };
        let (edge, way) = if *direction == Direction::Ingress { ("entering", "from") } else { ("leaving", "to") };
        let is_internet = matches!(self.peer.extent, Extent::Internet { .. });
        let peer = if is_internet { "the internet".to_owned() } else { self.peer.to_string() };
        let reason =
            format!("{id} denies {share}{what} {edge} subnet {} {way} {peer}, on {protocol} {ports}", subnet.name);
        let help = match acl.has_overwritten_rules {
            true => {
                format!("write the rules of {id} either all inline or all separately: inline ones overwrite the others")
            }
            false => {
                format!("add an {direction} entry to {id} that allows {protocol} {ports}, ahead of any that denies")
            }
        };
        let place = filtered.first_denial.and_then(|entry| entry.place.clone()).or(acl.place.clone());
        Obstacle::new(Cause::NetworkAcl, reason, help).rooted_in(format!("{id} {direction}")).by(id.clone()).at(place)
    }
}

/// Takes `ports` out of `ranges`, and says how many that removed.
fn remove(ranges: &mut Vec<Ports>, ports: &Ports) -> usize {
    if ports.is_empty() {
        return 0;
    }
    let size = |ranges: &[Ports]| ranges.iter().map(ExactSizeIterator::len).sum::<usize>();
    let before = size(ranges);
    let rest = ranges.iter().flat_map(|range| {
        let below = ports.start().checked_sub(1).map(|last| *range.start()..=last.min(*range.end()));
        let above = ports.end().checked_add(1).map(|first| first.max(*range.start())..=*range.end());
        below.into_iter().chain(above)
    });
    *ranges = rest.filter(|range| !range.is_empty()).collect();
    before - size(ranges)
}
