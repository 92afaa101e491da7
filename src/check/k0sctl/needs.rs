//! Who dials what in a k0s cluster, and what its balancers make of that.

use itertools::Itertools;

use super::addresses::{Choice, OWN_ADDRESSES};
use super::config::{Cluster, Role};
use super::sites::{Dialler, Service, Sites};
use crate::check::{Cause, Endpoint, Flow, Host, Need, Obstacle, Stake, Trace};

const ETCD_PEER_PORT: u16 = 2380;

pub fn flows(cluster: &Cluster<'_>) -> Vec<Flow> {
    let sites = Sites::new(cluster);
    let (token, endpoints, tunnels) = (cluster.token_address(), cluster.api_endpoints(), konnectivity(cluster));
    let peers = if has_own_etcd(cluster) {
        cluster.controllers.iter().map(|peer| cluster.etcd_address(*peer)).collect()
    } else {
        Vec::new()
    };
    let agent_port = cluster.port("konnectivity.agentPort", 8132);
    let mut flows = Vec::new();
    for (from, machine) in cluster.machines.iter().enumerate() {
        let mut dials: Vec<(Service, &Choice, u16)> = Vec::new();
        if machine.role == Role::Worker {
            dials.push((Service::Api, &token, cluster.api_port()));
        } else if from != cluster.leader() {
            dials.push((Service::Join, &token, cluster.join_port()));
            dials.extend(
                peers.iter().filter(|peer| peer.owner != Some(from)).map(|peer| (Service::Etcd, peer, ETCD_PEER_PORT)),
            );
        } else {
            dials.extend(peers.iter().skip(1).map(|peer| (Service::Etcd, peer, ETCD_PEER_PORT)));
        }
        // A lone controller still talks to its own API.
        if machine.runs_pods() || cluster.machines.len() == 1 {
            dials.extend(endpoints.iter().map(|endpoint| (Service::Api, endpoint, cluster.api_port())));
            dials.extend(tunnels.iter().map(|tunnel| (Service::Konnectivity, tunnel, agent_port)));
        }
        for (service, choice, port) in
            dials.into_iter().unique_by(|(service, choice, _)| (*service, &choice.host, choice.owner))
        {
            let endpoint = Endpoint {
                written: choice.written.clone(),
                ..Endpoint::tcp(choice.host.clone(), choice.port.unwrap_or(port))
            };
            let mut traced = Need::one(service.to_string(), endpoint).trace(&sites, &Dialler { from, service, choice });
            if let (Host::Unknown { .. }, Some(owner)) = (&choice.host, choice.owner) {
                traced
                    .iter_mut()
                    .for_each(|flow| flow.destination = format!("port {port} of {}", cluster.name_of(owner)));
            }
            flows.extend(traced);
        }
    }
    flows.extend(
        collapsed_balancers(cluster)
            .or_else(|| controllers_without_agents(cluster, &tunnels).map(|flow| vec![flow]))
            .unwrap_or_default(),
    );
    flows.extend(sites.vrrp_flows());
    flows
}

fn has_own_etcd(cluster: &Cluster<'_>) -> bool {
    cluster.setting("storage.type").is_none_or(|kind| kind.text == "etcd")
        && cluster.node("storage.etcd.externalCluster").is_none()
}

/// Where konnectivity agents connect to.
fn konnectivity(cluster: &Cluster<'_>) -> Vec<Choice> {
    let leader = &cluster.machines[cluster.leader()];
    if cluster.is_single()
        || leader.flags.contains("konnectivity-server")
        || !cluster.machines.iter().any(|machine| machine.runs_pods())
    {
        return Vec::new();
    }
    if cluster.node_local_balancing().is_some() {
        return cluster.api_endpoints().into_iter().map(|endpoint| Choice { port: None, ..endpoint }).collect();
    }
    vec![
        cluster
            .external_address("konnectivity.externalAddress")
            .unwrap_or_else(|| Choice { port: None, ..cluster.token_address() }),
    ]
}

/// With the virtual IP as `spec.api.address`, the balancer behind that address has only itself for a backend.
fn collapsed_balancers(cluster: &Cluster<'_>) -> Option<Vec<Flow>> {
    let address = cluster.setting("api.address")?;
    let virtual_ip = cluster.virtual_ip(&address.host())?;
    let mut trace = Trace::default();
    trace.hop(format!(
        "every controller advertises `spec.api.address`, {}, as the endpoint of the `kubernetes` Service",
        address.text
    ));
    trace.hop("the control-plane balancer takes its backends from those endpoints");
    let others =
        if cluster.controllers.len() > 1 { ", and only the controller that holds it gets any traffic" } else { "" };
    let reason = format!("this is the balancer's own address, so it is its own only backend{others}");
    let headline =
        format!("`spec.api.address` is the virtual IP {}, so the API balancer forwards to itself", address.text);
    let obstacle = Obstacle::new(Cause::ForwardingLoop, reason, OWN_ADDRESSES).at(virtual_ip.span.clone());
    trace.meet(obstacle.headline(headline).about_address("every controller advertises this"));
    let destination = Endpoint::tcp(address.host(), cluster.api_port()).to_string();
    let flow = |controller: &usize| Flow {
        written: Some(address.span.clone()),
        ..Flow::new(cluster.machines[*controller].party.clone(), "the balancer's backends", &destination, trace.clone())
    };
    Some(cluster.controllers.iter().map(flow).collect())
}

/// Each controller needs connections from the agents. Nodes still join without, so this is a warning.
fn controllers_without_agents(cluster: &Cluster<'_>, tunnels: &[Choice]) -> Option<Flow> {
    let [only] = tunnels else { return None };
    let is_balancer = only.owner.is_none()
        && cluster.virtual_ip(&only.host).is_none()
        && Sites::new(cluster).holders(&only.host).is_empty();
    if cluster.controllers.len() < 2 || is_balancer {
        return None;
    }
    let reason = "the agents connect to one controller, so logs, exec and webhooks fail through the others";
    let help = "turn on `spec.network.nodeLocalLoadBalancing` with an address for each controller, or put a load balancer in `spec.api.externalAddress`";
    let headline = format!("konnectivity agents reach only one of the {} controllers", cluster.controllers.len());
    let obstacle = Obstacle::new(Cause::NoTarget, reason, help).headline(headline);
    let worker = cluster.machines.iter().find(|machine| machine.runs_pods())?;
    let flow = Flow::new(worker.party.clone(), Service::Konnectivity.to_string(), "every controller", obstacle.into());
    Some(Flow { stake: Stake::Spare, written: only.written.clone(), ..flow })
}
