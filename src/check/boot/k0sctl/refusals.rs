//! Settings with which k0sctl or k0s refuse to start, so that nothing ever listens.

use std::collections::HashMap;

use super::config::{ConfigValue, HostRole, K0sCluster};
use crate::check::{Cause, Flow, Host, Obstacle, Requirement};
use crate::source::Span;

pub fn flows(cluster: &K0sCluster<'_>) -> Vec<Flow> {
    let mut flows = Vec::new();
    let mut refuse = |requirement, place: Option<Span>, headline: &str, help: &str| {
        let obstacle = Obstacle::new(Cause::NoListener, headline, help).headline(headline);
        let flow = Flow::new(
            cluster.hosts[cluster.leader()].source.clone(),
            "",
            "its own API server",
            obstacle.at(place).into(),
        );
        flows.push(Flow { requirement, ..flow });
    };
    if let (Some(_), Some(external)) = (cluster.node_local_balancing(), cluster.setting("api.externalAddress")) {
        let help = "remove `externalAddress`, or turn `nodeLocalLoadBalancing` off";
        refuse(
            Requirement::Required,
            Some(external.span),
            "k0s refuses `spec.api.externalAddress` together with node-local load balancing",
            help,
        );
    }
    if cluster.is_single()
        && let Some(switch) = cluster.node_local_balancing().or(cluster.control_plane_balancing())
    {
        refuse(
            Requirement::Required,
            Some(switch),
            "k0s refuses load balancing on a `single` host",
            "use the role controller+worker, or turn the balancing off",
        );
    }
    for instance in cluster.vrrp_instances() {
        let password = instance.get("authPass").and_then(ConfigValue::of);
        if password.is_none_or(|password| password.text.len() > 8 && !password.is_variable()) {
            // The place is that of the addresses, so that the password is not shown.
            let place = instance.get("virtualIPs").map(|addresses| addresses.span.first_line());
            refuse(
                Requirement::Required,
                place,
                "k0s refuses a VRRP instance without an `authPass` of 1 to 8 characters",
                "set a shorter `authPass`",
            );
        }
    }
    let servers = cluster
        .node("network.controlPlaneLoadBalancing.keepalived.virtualServers")
        .filter(|servers| !servers.items().is_empty());
    if let (Some(servers), Some(_)) = (servers, cluster.control_plane_balancing())
        && cluster.hosts.iter().any(|machine| machine.role == HostRole::ControllerWorker)
    {
        let help = "remove `virtualServers` to use k0s's own proxy, or run no pods on the controllers";
        refuse(
            Requirement::Optional,
            Some(servers.span.first_line()),
            "`virtualServers` are not supported on a controller+worker",
            help,
        );
    }
    let mut seen = HashMap::new();
    for machine in 0..cluster.hosts.len() {
        let Some(choice) = cluster.private_address(machine).filter(|choice| matches!(choice.host, Host::Ip(_))) else {
            continue;
        };
        if let Some(first) = seen.insert(choice.host.clone(), machine) {
            let headline = format!(
                "k0sctl refuses {} and {}, which both have the private address {}",
                cluster.name_of(first),
                cluster.name_of(machine),
                choice.host
            );
            refuse(
                Requirement::Required,
                choice.written,
                &headline,
                "give each host its own `privateAddress`, on a network that all hosts share",
            );
        }
    }
    flows
}
