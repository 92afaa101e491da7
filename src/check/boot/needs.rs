//! Gathers what a boot's events connect to, each once, and weighs it by how sure the script is to need it.

use indexmap::IndexMap;

use crate::check::events::{Boot, Event, EventKind, HostChange, Member, Offer, Opaque, OpaqueForm};
use crate::check::{Demand, Endpoint, Host, Need, NeedKind, NetworkEffect};

/// All that the boot connects to, in order.
pub fn of(boot: &Boot) -> Vec<Need> {
    let default_route = first_step_that_sets(boot, |effect| matches!(effect, NetworkEffect::SetsDefaultRoute(_)));
    let resolvers = first_step_that_sets(boot, |effect| matches!(effect, NetworkEffect::SetsResolvers(_)));
    let mut needs = Needs { boot, found: IndexMap::new(), has_waited: false, default_route, resolvers };
    for event in &boot.events {
        match &event.kind {
            EventKind::Dials(need) => needs.add_dial(need.clone(), event),
            EventKind::Opaque(Opaque { form: OpaqueForm::Unreadable(why), .. }) => {
                let endpoint = Endpoint { written: event.place.clone(), ..Endpoint::tcp(why.clone(), 443) };
                needs.add(Need::one("what the rest of its user-data dials", endpoint));
            }
            _ => {}
        }
    }
    for member in boot.members() {
        for (_, join) in &member.joins {
            needs.add(relayed(boot, member, join).unwrap_or_else(|| join.clone()));
        }
        for need in &member.needs {
            needs.add(need.clone());
        }
    }
    needs.found.into_values().filter(|need| !need.endpoints.is_empty()).collect()
}

/// A join at a relay on the machine itself, as one at the places where that leads.
pub fn relayed(boot: &Boot, member: &Member, join: &Need) -> Option<Need> {
    let own = join.endpoints.iter().find(|endpoint| boot.is_own(&endpoint.host) && !member.founds)?;
    let onward = boot.listeners().find_map(|listener| match &listener.offer {
        Offer::Relay(onward) if listener.port == own.port && !onward.is_empty() => Some(onward),
        _ => None,
    })?;
    Some(Need { demand: Demand::Any, endpoints: onward.clone(), ..join.clone() })
}

/// `None` if no step sets it, or if it is set before the first.
fn first_step_that_sets(boot: &Boot, is_wanted: fn(&NetworkEffect) -> bool) -> Option<usize> {
    let sets_it =
        |event: &&Event| matches!(&event.kind, EventKind::Sets(HostChange::Network(effect)) if is_wanted(effect));
    boot.events.iter().filter(sets_it).map(|event| event.step).min().flatten()
}

/// What runs in the background may as well come after.
fn comes_before(event: &Event, step: Option<usize>) -> bool {
    !event.manner.is_background && event.step.zip(step).is_some_and(|(own, other)| own < other)
}

struct Needs<'b> {
    boot: &'b Boot,
    found: IndexMap<Sameness, Need>,
    /// Once one download has been retried until it worked, the network is there for the later ones.
    has_waited: bool,
    /// The steps that first set these, if the boot does not start with them.
    default_route: Option<usize>,
    resolvers: Option<usize>,
}

/// What makes two needs one.
#[derive(PartialEq, Eq, Hash)]
enum Sameness {
    Endpoints(Vec<DialledPlace>),
    /// Their steps stand in for one another.
    Alternatives(usize),
}

#[derive(PartialEq, Eq, Hash)]
struct DialledPlace {
    host: Host,
    port: u16,
    lacks_token: bool,
    /// Only where a balancer may choose by it.
    path: Option<String>,
}

impl Needs<'_> {
    fn add_dial(&mut self, mut need: Need, event: &Event) {
        let is_retried = need.endpoints.iter().any(|endpoint| !endpoint.request.is_tried_once);
        self.has_waited |= need.kind == NeedKind::Download && is_retried;
        for endpoint in &mut need.endpoints {
            endpoint.request.is_tried_once &= !self.has_waited;
            endpoint.request.is_before_default_route = comes_before(event, self.default_route);
            endpoint.request.is_before_resolvers = comes_before(event, self.resolvers);
        }
        let manner = event.manner;
        match manner.alternatives {
            Some(group) if need.kind != NeedKind::Join => {
                // A download that runs only if some other kind of command fails is not needed on a normal boot.
                let is_only_fallback = manner.is_conditional && !manner.is_tolerated;
                need.demand = if is_only_fallback { Demand::Optional } else { Demand::Any };
                self.add_alternative(group, need);
            }
            None if manner.is_tolerated => self.add(Need { demand: Demand::Optional, ..need }),
            _ => self.add(need),
        }
    }

    /// The first need of a group says how much the group is needed.
    fn add_alternative(&mut self, group: usize, mut need: Need) {
        let endpoints = std::mem::take(&mut need.endpoints);
        let known = &mut self.found.entry(Sameness::Alternatives(group)).or_insert(need).endpoints;
        for endpoint in endpoints {
            if !known.iter().any(|old| old.is_same_place(&endpoint)) {
                known.push(endpoint);
            }
        }
    }

    /// Of two needs for the same endpoints, the stricter stays. If either is a join, so is that.
    fn add(&mut self, mut need: Need) {
        need.endpoints.retain(|endpoint| !self.boot.is_own(&endpoint.host));
        let key = Sameness::Endpoints(need.endpoints.iter().map(|endpoint| place(endpoint, need.kind)).collect());
        let Some(known) = self.found.get_mut(&key) else {
            self.found.insert(key, need);
            return;
        };
        let laxity = |need: &Need| (need.demand == Demand::Optional, need.doubt.is_some());
        let kind = if known.kind == NeedKind::Join { known.kind } else { need.kind };
        let says_more = need.kind == NeedKind::Join && known.kind != NeedKind::Join;
        if laxity(&need) < laxity(known) || (says_more && laxity(&need) == laxity(known)) {
            *known = need;
        }
        known.kind = kind;
    }
}

fn place(endpoint: &Endpoint, kind: NeedKind) -> DialledPlace {
    let Endpoint { host, port, request, .. } = endpoint;
    let may_be_balancer = matches!(host, Host::Attribute { .. }) && kind == NeedKind::Download;
    let path = if may_be_balancer { request.path.clone() } else { None };
    DialledPlace { host: host.clone(), port: *port, lacks_token: request.lacks_token, path }
}
