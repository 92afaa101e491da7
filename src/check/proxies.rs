//! A proxy that is one of the machines must itself reach what it is asked for.

use std::collections::HashMap;

use super::{Clouds, Flow, FlowVerdict, Id, Machine, Trace};

/// The settings by which Squid, tinyproxy and Privoxy hand requests on to another proxy.
const UPSTREAM_SETTINGS: [&str; 4] = ["cache_peer", "upstream ", "Upstream ", "forward /"];

/// Continues each flow that arrives at a proxy, from the worst place in which the proxy can start.
pub fn trace_onward(flows: &mut [Flow], machines: &[Machine<'_>], clouds: &Clouds<'_>) {
    let by_id: HashMap<&Id, &Machine<'_>> = machines.iter().map(|machine| (machine.id(), machine)).collect();
    let mut has_upstream = HashMap::new();
    for flow in flows.iter_mut().filter(|flow| !flow.onward.is_empty() && flow.verdict() != FlowVerdict::Blocked) {
        let Some(proxy) = flow.trace.arrival.as_ref().and_then(|(machine, _)| by_id.get(machine)) else { continue };
        if *has_upstream.entry(proxy.id()).or_insert_with(|| names_an_upstream(proxy)) {
            continue;
        }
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

fn names_an_upstream(proxy: &Machine<'_>) -> bool {
    let Ok(Some(user_data)) = proxy.user_data else { return false };
    let script = user_data.script();
    UPSTREAM_SETTINGS.iter().any(|setting| script.text().contains(setting))
}
