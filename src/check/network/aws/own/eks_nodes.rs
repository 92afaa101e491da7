//! What EKS asks of the network between a control plane and its nodes.

use super::{AwsParts, EksCluster};
use crate::check::network::model::{Family, Gateway, Id, InterfaceAdvice, Model, Placement, Range, Route, Subnet};
use crate::check::network::trace::{CloudView, worst};
use crate::check::{Cause, Flow, Obstacle, Protocol, Requirement};
use crate::logic::{all, not};

const API_PORT: u16 = 443;
const KUBELET_PORT: u16 = 10250;

/// The kinds of node that EKS, or a controller in it, starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EksCompute {
    NodeGroup,
    Fargate,
    AutoMode,
    NodeClass,
}

impl EksCompute {
    pub fn advice(self) -> InterfaceAdvice {
        let give_public_address = match self {
            Self::Fargate => "give the profile only private subnets",
            Self::NodeGroup | Self::AutoMode => "set `map_public_ip_on_launch = true` on the subnet",
            Self::NodeClass => "set `associatePublicIPAddress: true`",
        };
        InterfaceAdvice {
            give_public_address: Some(give_public_address),
            way_out: Some("a NAT or internet gateway, or a VPC endpoint for each of AWS's services"),
        }
    }
}

impl AwsParts {
    /// The flows that being a node of `cluster` adds to those of a boot config.
    pub fn node_flows(&self, model: &Model, node: &Id, cluster: &Id) -> Vec<Flow> {
        let Some((machine, cluster)) = model.interfaces.get(node).zip(self.eks.get(cluster)) else { return Vec::new() };
        let cloud = CloudView { model, platform: self };
        let optional = |flow| Flow { requirement: Requirement::Optional, ..flow };
        let mut flows = Vec::new();
        for placement in model.placements(machine) {
            let (source, compute) = (placement.flow_source(), self.settings_of(placement).eks);
            let walk = cloud.walk(Protocol::Tcp, API_PORT);
            let mut refusals = Vec::new();
            if refuses_public_subnet(model, placement, compute) {
                refusals.push(walk.lacks_public_address(placement));
            }
            refusals.extend(refuses_families(placement, compute, cluster));
            for refusal in refusals {
                flows.push(Flow::new(source.clone(), "", "the cluster", walk.leg(|walk| walk.trace.meet(refusal))));
            }
            // With private access on, the flow to the endpoint goes this way already.
            if cluster.private.value != Ok(true) {
                let trace = walk.leg(|walk| cluster.dial_interfaces(walk, placement));
                let to = format!("{}:{API_PORT}", cluster.interfaces);
                flows.push(optional(Flow::new(source, "the `kubernetes` Service that pods use", to, trace)));
            }
        }
        for from in cluster.placements(model) {
            let traces = model.placements(machine).map(|to| cloud.trace_between(from, to, Protocol::Tcp, KUBELET_PORT));
            let to = format!("{}:{KUBELET_PORT}", machine.name);
            let flow = |trace| Flow::new(from.flow_source(), "the kubelet (for logs and exec)", to, trace);
            flows.extend(worst(traces).map(flow).map(optional));
        }
        flows
    }
}

/// EKS refuses these when it makes the group or the profile, even if VPC endpoints would serve the nodes.
fn refuses_public_subnet(model: &Model, placement: Placement<'_>, compute: Option<EksCompute>) -> bool {
    matches!(compute, Some(EksCompute::NodeGroup | EksCompute::Fargate))
        && matches!(placement.public_ipv4(), Ok(None))
        && is_public(model, placement.subnet)
}

fn is_public(model: &Model, subnet: &Subnet) -> bool {
    let leads_out = |route: &Route| {
        route.destination == Range::Net(Family::Ipv4.everywhere())
            && route.doubt.is_none()
            && route.gateway.as_ref().is_ok_and(|id| matches!(model.gateways.get(id), Some(Gateway::Internet)))
    };
    let table = subnet.route_table.as_ref().ok().and_then(|id| model.route_tables.get(id));
    table.is_some_and(|table| table.routes.iter().any(leads_out))
}

/// Every node has an IPv4 address, and in an IPv6 cluster an IPv6 one too.
fn refuses_families(placement: Placement<'_>, compute: Option<EksCompute>, cluster: &EksCluster) -> Option<Obstacle> {
    let subnet = placement.subnet;
    let refusal = |reason: &str, help: &str| {
        Obstacle::new(Cause::AddressFamily, reason.replacen("{}", &subnet.name, 1), help)
            .plural(reason.replacen("subnet {} gives", "subnets {} give", 1), &subnet.name)
            .rooted_in(reason)
            .by(subnet.id.clone())
            .at(subnet.place.clone())
    };
    if subnet.has(Family::Ipv4) == Ok(false) {
        let reason = "subnet {} gives nodes no IPv4 address, which EKS needs in an IPv6 cluster too";
        return Some(refusal(reason, "start the nodes in dual-stack subnets"));
    }
    let has_ipv6 = match compute {
        // These ask for an address themselves.
        Some(EksCompute::AutoMode | EksCompute::NodeClass) => subnet.has(Family::Ipv6),
        _ => placement.has(Family::Ipv6),
    };
    match all([cluster.ipv6.value.clone(), not(has_ipv6)]) {
        Ok(false) => None,
        Ok(true) => Some(refusal(
            "subnet {} gives nodes no IPv6 address, which they need in an IPv6 cluster",
            "give the subnet an `ipv6_cidr_block`, and set `assign_ipv6_address_on_creation = true`",
        )),
        Err(doubt) => Some(doubt.obstacle()),
    }
}
