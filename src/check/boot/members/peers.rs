//! The members of etcd, each of which must reach every other.

use crate::check::{Clouds, Endpoint, Flow, FlowSource, Host, Id, Machine, Trace};

/// etcd clusters have at most seven members, so a larger number is not one cluster.
const MAX_PEERS: usize = 16;

/// From each place where one of `peers` can start, to each place where another can. Those in `public` are dialled at
/// their public addresses.
pub fn flows(peers: &[&Machine<'_>], public: &[&Id], ports: &[u16], clouds: &Clouds<'_>) -> Vec<Flow> {
    let placed: Vec<_> = peers.iter().map(|peer| (*peer, clouds.placements(peer.id()))).collect();
    let mut flows = Vec::new();
    for (machine, sources) in &placed {
        let others = placed.iter().filter(|(other, _)| other.id() != machine.id() || machine.max_count > 1);
        for target in others.take(MAX_PEERS).flat_map(|(_, targets)| targets) {
            for (source, &port) in itertools::iproduct!(sources, ports) {
                let endpoint = Endpoint::tcp(Host::Name(target.name.to_string()), port);
                let trace = if public.contains(&&target.id) {
                    Some(at_public_address(source, target, port, clouds))
                } else {
                    clouds.trace_between(source, target, port)
                };
                flows.extend(
                    trace.map(|trace| Flow::new(source.clone(), "the other members of etcd", &endpoint, trace)),
                );
            }
        }
    }
    flows
}

fn at_public_address(source: &FlowSource, target: &FlowSource, port: u16, clouds: &Clouds<'_>) -> Trace {
    let host = Host::Attribute { resource: target.id.to_string(), attribute: "public_ip".to_owned() };
    let mut trace = clouds.trace(source, &Endpoint::tcp(host, port));
    if let Some(blocker) = &mut trace.blocker {
        let advice = "etcd takes the address of the default route, which is the public one: give each server its \
            private address as `node-ip`, or kubeadm as `advertiseAddress`";
        blocker.help = advice.to_owned();
    }
    trace
}
