//! Settings with which k0sctl or k0s refuse to start, so that nothing ever listens.

use std::collections::HashMap;

use super::config::{ConfigValue, HostRole, K0sCluster};
use crate::check::{Cause, Flow, Host, Obstacle};
use crate::source::Span;

pub fn flows(cluster: &K0sCluster<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    let refusal = |place: Option<Span>, reason: &str, help: &str| {
        let obstacle = Obstacle::new(Cause::NoListener, reason, help).headline(reason).at(place);
        Flow::about(&cluster.hosts[cluster.leader()].source, "its own API server", obstacle)
    };
    if let (Some(_), Some(external)) = (cluster.node_local_balancing(), cluster.setting("api.externalAddress")) {
        let reason = "k0s refuses `spec.api.externalAddress` together with node-local load balancing";
        let help = "remove `externalAddress`, or turn `nodeLocalLoadBalancing` off";
        flows.push(refusal(Some(external.span), reason, help));
    }
    let balancing = cluster.node_local_balancing().or(cluster.control_plane_balancing());
    if cluster.is_single() && balancing.is_some() {
        let reason = "k0s refuses load balancing on a `single` host";
        flows.push(refusal(balancing, reason, "use the role controller+worker, or turn the balancing off"));
    }
    for instance in cluster.vrrp_instances() {
        let password = instance.get("authPass").and_then(ConfigValue::of);
        if password.is_none_or(|password| password.text.len() > 8 && !password.is_variable()) {
            // The place is that of the addresses, so that the password is not shown.
            let place = instance.get("virtualIPs").map(|addresses| addresses.span.first_line());
            let reason = "k0s refuses a VRRP instance without an `authPass` of 1 to 8 characters";
            flows.push(refusal(place, reason, "set a shorter `authPass`"));
        }
    }
    if let Some(servers) = cluster.node("network.controlPlaneLoadBalancing.keepalived.virtualServers")
        && !servers.items().is_empty()
        && cluster.control_plane_balancing().is_some()
        && cluster.hosts.iter().any(|machine| machine.role == HostRole::ControllerWorker)
    {
        let reason = "`virtualServers` are not supported on a controller+worker";
        let help = "remove `virtualServers` to use k0s's own proxy, or run no pods on the controllers";
        flows.push(refusal(Some(servers.span.first_line()), reason, help).optional());
    }
    let mut seen = HashMap::new();
    for machine in 0..cluster.hosts.len() {
        let Some(choice) = cluster.private_address(machine) else { continue };
        let Host::Ip(address) = choice.host else { continue };
        let Some(first) = seen.insert(address, machine) else { continue };
        let (first, second) = (cluster.name_of(first), cluster.name_of(machine));
        let reason = format!("k0sctl refuses {first} and {second}, which both have the private address {address}");
        let help = "give each host its own `privateAddress`, on a network that all hosts share";
        flows.push(refusal(choice.written, &reason, help));
    }
    flows
}
