//! A proxy that is one of the machines must itself reach what it is asked for.

use std::collections::HashMap;

use super::boot::MachineBoot;
use super::events::{EventKind, HostChange};
use super::{Clouds, Flow, FlowVerdict, Id, Machine, Trace};

/// Continues each flow that arrives at a proxy, from the worst place in which the proxy can start.
pub fn trace_onward(flows: &mut [Flow], machines: &[Machine<'_>], boots: &[Option<MachineBoot>], clouds: &Clouds<'_>) {
    // One that hands its requests on to a further proxy is not followed.
    let direct = machines.iter().zip(boots).filter(|(_, boot)| !boot.as_ref().is_some_and(has_upstream));
    let by_id: HashMap<&Id, &Machine<'_>> = direct.map(|(machine, _)| (machine.id(), machine)).collect();
    for flow in flows.iter_mut().filter(|flow| !flow.onward.is_empty() && flow.verdict() != FlowVerdict::Blocked) {
        let Some(proxy) = flow.trace.arrival.as_ref().and_then(|(machine, _)| by_id.get(machine)) else { continue };
        let legs = clouds.placements(proxy.id()).into_iter().filter_map(|from| {
            flow.onward.iter().map(|to| (to, clouds.trace(&from, to))).min_by_key(|(_, leg)| leg.verdict())
        });
        let Some((to, mut leg)) = legs.max_by_key(|(_, leg)| leg.verdict()) else { continue };
        let name = &proxy.source.name;
        if let Some(blocker) = &mut leg.blocker {
            blocker.headline = Some(format!("the proxy {name} cannot reach {to} for {}", flow.source.name));
        }
        flow.trace.assume(format!("{name} fetches {to} itself, and not through a further proxy"));
        flow.trace.extend(Trace { arrival: None, cautions: Vec::new(), provisos: Vec::new(), ..leg });
    }
}

fn has_upstream(boot: &MachineBoot) -> bool {
    boot.kinds().any(|kind| matches!(kind, EventKind::Sets(HostChange::UpstreamProxy)))
}
