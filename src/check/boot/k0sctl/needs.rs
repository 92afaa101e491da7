//! Who dials what in a k0s cluster, and what its balancers make of that.

use itertools::Itertools;

use super::addresses::{ChosenAddress, OWN_ADDRESSES};
use super::config::{HostRole, K0sCluster, K0sHost};
use crate::check::network::sites::{DiallingHost, Sites};
use crate::check::programs::clusters::{ETCD_PEER_PORT, KONNECTIVITY_PORT};
use crate::check::{Cause, Demand, Endpoint, Flow, Host, Need, NeedKind, Obstacle, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum K0sService {
    #[strum(to_string = "the k0s join API")]
    Join,
    #[strum(to_string = "etcd")]
    Etcd,
    #[strum(to_string = "the API server")]
    Api,
    #[strum(to_string = "konnectivity")]
    Konnectivity,
}

/// A machine, and what it means to reach.
pub struct Dial<'a> {
    from: usize,
    pub service: K0sService,
    pub choice: &'a ChosenAddress,
}

/// The addresses that the cluster's hosts are told to use.
struct Targets {
    token: ChosenAddress,
    etcd_peers: Vec<ChosenAddress>,
    api_endpoints: Vec<ChosenAddress>,
    konnectivity: Vec<ChosenAddress>,
}

/// The joins come first, since a host that cannot join dials nothing else.
pub fn flows(cluster: &K0sCluster<'_>) -> Vec<Flow> {
    let sites = cluster.sites();
    let members = if has_own_etcd(cluster) { cluster.controllers.iter() } else { [].iter() };
    let targets = Targets {
        token: cluster.token_address(),
        etcd_peers: members.map(|member| cluster.etcd_address(*member)).collect(),
        api_endpoints: cluster.api_endpoints(),
        konnectivity: konnectivity(cluster),
    };
    let dials = (0..cluster.hosts.len()).flat_map(|from| dials(cluster, &targets, from));
    let in_order = dials.sorted_by_key(|(dial, _)| dial.service != K0sService::Join);
    let mut flows = in_order.flat_map(|(dial, demand)| trace(cluster, &sites, &dial, demand)).collect_vec();
    match balancers_that_loop(cluster) {
        Some(looping) => flows.extend(looping),
        None => flows.extend(controllers_without_agents(cluster, &targets.konnectivity)),
    }
    flows.extend(sites.vrrp_flows());
    flows
}

fn dials<'t>(cluster: &K0sCluster<'_>, targets: &'t Targets, from: usize) -> Vec<(Dial<'t>, Demand)> {
    let machine = &cluster.hosts[from];
    let mut dials = Vec::new();
    let mut add = |service, choices: &'t [ChosenAddress], demand| {
        let wanted = choices.iter().filter(|choice| service != K0sService::Etcd || choice.owner != Some(from));
        dials.extend(wanted.map(|choice| (Dial { from, service, choice }, demand)));
    };
    if from != cluster.leader() {
        let service = if machine.role == HostRole::Worker { K0sService::Api } else { K0sService::Join };
        add(service, std::slice::from_ref(&targets.token), Demand::All);
    }
    if machine.role != HostRole::Worker {
        add(K0sService::Etcd, &targets.etcd_peers, Demand::All);
    }
    // A lone controller still talks to its own API.
    if machine.runs_pods() || cluster.hosts.len() == 1 {
        add(K0sService::Api, &targets.api_endpoints, Demand::All);
        add(K0sService::Konnectivity, &targets.konnectivity, Demand::All);
    } else if cluster.control_plane_balancing().is_some() {
        // The balancer on the holder of the virtual IP still works if it reaches only some of its backends.
        add(K0sService::Api, &targets.api_endpoints, Demand::Optional);
    }
    dials.into_iter().unique_by(|(dial, _)| (dial.service, &dial.choice.host, dial.choice.owner)).collect()
}

fn trace<'a>(cluster: &K0sCluster<'_>, sites: &Sites<'a>, dial: &Dial<'a>, demand: Demand) -> Vec<Flow> {
    let choice = dial.choice;
    let port = choice.port.unwrap_or_else(|| match dial.service {
        K0sService::Join => cluster.join_port(),
        K0sService::Etcd => ETCD_PEER_PORT,
        K0sService::Api => cluster.api_port(),
        K0sService::Konnectivity => cluster.port("konnectivity.agentPort", KONNECTIVITY_PORT),
    });
    let endpoint = Endpoint { written: choice.written.clone(), ..Endpoint::tcp(choice.host.clone(), port) };
    let holders = cluster.holders.get(&choice.host).map_or(&[][..], Vec::as_slice);
    let controller = holders.iter().find(|holder| cluster.hosts[**holder].role != HostRole::Worker);
    let to = choice.owner.or(controller.or(holders.first()).copied());
    let (is_joining, rule) = (dial.service == K0sService::Join, &choice.rule);
    let client = DiallingHost { from: dial.from, to, is_joining, rule, help: choice.help };
    let refusal = cluster.why_not_listening(dial, &endpoint, to);
    let need = Need { demand, ..Need::one(dial.service.to_string(), endpoint).of_kind(NeedKind::Join) };
    let mut flows = need.trace(&sites.hosts[dial.from].source, |to| sites.trace(&client, to));
    if let (Some((reason, help)), [flow]) = (refusal, flows.as_mut_slice()) {
        flow.trace.meet(Obstacle::new(Cause::NoListener, reason, help).rooted_in(help).about_address(rule));
    }
    if let (Host::Unknown { .. }, Some(owner)) = (&choice.host, choice.owner) {
        for flow in &mut flows {
            flow.destination = format!("port {port} of {}", cluster.name_of(owner)).into();
        }
    }
    flows
}

fn has_own_etcd(cluster: &K0sCluster<'_>) -> bool {
    cluster.setting("storage.type").is_none_or(|kind| kind.text == "etcd")
        && cluster.node("storage.etcd.externalCluster").is_none()
}

/// Where konnectivity agents connect to.
fn konnectivity(cluster: &K0sCluster<'_>) -> Vec<ChosenAddress> {
    let leader = &cluster.hosts[cluster.leader()];
    let has_agents = cluster.hosts.iter().any(K0sHost::runs_pods);
    if cluster.is_single() || leader.flags.contains("konnectivity-server") || !has_agents {
        return Vec::new();
    }
    if cluster.node_local_balancing().is_some() {
        return cluster.api_endpoints().into_iter().map(|endpoint| ChosenAddress { port: None, ..endpoint }).collect();
    }
    let external = cluster.external_address("konnectivity.externalAddress");
    vec![external.unwrap_or_else(|| ChosenAddress { port: None, ..cluster.token_address() })]
}

/// With the virtual IP as `spec.api.address`, the balancer behind that address has only itself for a backend.
fn balancers_that_loop(cluster: &K0sCluster<'_>) -> Option<Vec<Flow>> {
    let address = cluster.setting("api.address")?;
    let virtual_ip = cluster.virtual_ip(&address.host())?;
    let mut trace = Trace::default();
    let text = &address.text;
    trace.hop(format!(
        "every controller advertises `spec.api.address`, {text}, as the endpoint of the `kubernetes` Service"
    ));
    trace.hop("the control-plane balancer takes its backends from those endpoints");
    let others =
        if cluster.controllers.len() > 1 { ", and only the controller that holds it gets any traffic" } else { "" };
    let reason = format!("this is the balancer's own address, so it is its own only backend{others}");
    let headline = format!("`spec.api.address` is the virtual IP {text}, so the API balancer forwards to itself");
    let obstacle = Obstacle::new(Cause::ForwardingLoop, reason, OWN_ADDRESSES).at(virtual_ip.span.clone());
    trace.meet(obstacle.headline(headline).about_address("every controller advertises this"));
    let destination = Endpoint::tcp(address.host(), cluster.api_port());
    let flow = |controller: &usize| Flow {
        written: Some(address.span.clone()),
        ..Flow::new(cluster.hosts[*controller].source.clone(), "the balancer's backends", &destination, trace.clone())
    };
    Some(cluster.controllers.iter().map(flow).collect())
}

/// Each controller needs connections from the agents. Nodes still join without, so this is a warning.
fn controllers_without_agents(cluster: &K0sCluster<'_>, tunnels: &[ChosenAddress]) -> Option<Flow> {
    let [only] = tunnels else { return None };
    let is_balancer =
        only.owner.is_none() && cluster.virtual_ip(&only.host).is_none() && !cluster.holders.contains_key(&only.host);
    if cluster.controllers.len() < 2 || is_balancer {
        return None;
    }
    let reason = "the agents connect to one controller, so logs, exec and webhooks fail through the others";
    let help = "turn on `spec.network.nodeLocalLoadBalancing` with an address for each controller, or put a load balancer in `spec.api.externalAddress`";
    let headline = format!("konnectivity agents reach only one of the {} controllers", cluster.controllers.len());
    let obstacle = Obstacle::new(Cause::NoTarget, reason, help).headline(headline);
    let worker = cluster.hosts.iter().find(|machine| machine.runs_pods())?;
    let flow =
        Flow::new(worker.source.clone(), K0sService::Konnectivity.to_string(), "every controller", obstacle.into());
    Some(flow.optional().written_at(only.written.clone()))
}
