//! The members of etcd, each of which must reach every other.

use crate::check::{Clouds, Endpoint, Flow, Host, Machine};

/// etcd clusters have at most seven members, so a larger number is not one cluster.
const MAX_PEERS: usize = 16;

/// From each place where one of `peers` can start, to each place where another can.
pub fn flows(peers: &[&Machine<'_>], ports: &[u16], clouds: &Clouds<'_>) -> Vec<Flow> {
    let placed: Vec<_> = peers.iter().map(|peer| (*peer, clouds.placements(peer.id()))).collect();
    let mut flows = Vec::new();
    for (machine, sources) in &placed {
        let others = placed.iter().filter(|(other, _)| other.id() != machine.id() || machine.max_count > 1);
        for target in others.take(MAX_PEERS).flat_map(|(_, targets)| targets) {
            for (source, &port) in itertools::iproduct!(sources, ports) {
                let endpoint = Endpoint::tcp(Host::Name(target.name.to_string()), port);
                let Some(trace) = clouds.trace_between(source, target, port) else { continue };
                flows.push(Flow::new(source.clone(), "the other members of etcd", &endpoint, trace));
            }
        }
    }
    flows
}
