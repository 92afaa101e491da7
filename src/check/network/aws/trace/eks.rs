//! An EKS cluster's endpoint, and what EKS asks of the network between a control plane and its nodes.

use super::answer::{Answer, Destination};
use super::end::End;
use super::resolver::amazon_resolver;
use super::walk::Walk;
use super::{Placement, worst};
use crate::check::network::aws::address::{Address, Extent, Family, Range};
use crate::check::network::aws::model::{AwsNetwork, EksCluster, EksCompute, Gateway, Id, Route, Subnet};
use crate::check::{Cause, EksClusters, Flow, FlowVerdict, Host, Known, Obstacle, Protocol, Requirement, Trace};
use crate::logic::{all, any, not};

const API_PORT: u16 = 443;
const KUBELET_PORT: u16 = 10250;

impl AwsNetwork {
    /// The cluster whose endpoint `host` is, or a doubt if it is that of one that is not in the files.
    pub(super) fn cluster_at(&self, host: &Host) -> Option<Known<&EksCluster>> {
        let alias = EksClusters::alias(host)?;
        if let Some(cluster) = self.eks.get(alias) {
            return Some(Ok(cluster));
        }
        // `oidc.eks.REGION.amazonaws.com` and `eks.REGION.amazonaws.com` end otherwise.
        let is_endpoint = alias.ends_with(".eks.amazonaws.com") || alias.split('.').any(|it| it == "aws_eks_cluster");
        let is_unseen = is_endpoint && self.dns.facts.stated(alias).is_none();
        is_unseen.then(|| Err(Obstacle::unseen_cluster(&format!("at {host}")).into()))
    }

    fn interfaces<'a>(&'a self, cluster: &EksCluster) -> impl Iterator<Item = Placement<'a>> + use<'a> {
        self.machines.get(&cluster.interfaces).into_iter().flat_map(|machine| self.placements(machine))
    }

    /// The flows that being a node of `cluster` adds to those of a boot config.
    pub fn node_flows(&self, node: &Id, cluster: &Id) -> Vec<Flow> {
        let Some((machine, cluster)) = self.machines.get(node).zip(self.eks.get(cluster)) else { return Vec::new() };
        let optional = |flow| Flow { requirement: Requirement::Optional, ..flow };
        let mut flows = Vec::new();
        for placement in self.placements(machine) {
            let source = self.flow_source(&placement);
            let refusals = [self.refuses_public_subnet(placement), refuses_families(placement, cluster)];
            let walk = Walk::new(self, Protocol::Tcp, API_PORT);
            let refusals = refusals.into_iter().flatten().map(|why| walk.leg(|it| it.trace.meet(why)));
            flows.extend(refusals.map(|trace| Flow::new(source.clone(), "", "the cluster", trace)));
            // With private access on, the flow to the endpoint goes this way already.
            if cluster.private.value != Ok(true) {
                let trace = walk.leg(|it| it.dial_interfaces(placement, cluster));
                let to = format!("{}:{API_PORT}", cluster.interfaces);
                flows.push(optional(Flow::new(source, "the `kubernetes` Service that pods use", to, trace)));
            }
        }
        for from in self.interfaces(cluster) {
            let traces = self.placements(machine).map(|to| from.trace_to(self, to, Protocol::Tcp, KUBELET_PORT));
            let to = format!("{}:{KUBELET_PORT}", machine.name);
            let flow = |trace| Flow::new(self.flow_source(&from), "the kubelet (for logs and exec)", to, trace);
            flows.extend(worst(traces).map(flow).map(optional));
        }
        flows
    }

    /// EKS refuses these when it makes the group or the profile, even if VPC endpoints would serve the nodes.
    fn refuses_public_subnet(&self, placement: Placement<'_>) -> Option<Obstacle> {
        let is_refused = matches!(placement.machine.eks, Some(EksCompute::NodeGroup | EksCompute::Fargate))
            && matches!(placement.public_ipv4(), Ok(None))
            && self.is_public(placement.subnet);
        is_refused.then(|| placement.lacks_public_address())
    }

    fn is_public(&self, subnet: &Subnet) -> bool {
        let leads_out = |route: &Route| {
            route.destination == Range::Net(Family::Ipv4.everywhere())
                && route.doubt.is_none()
                && route.gateway.as_ref().is_ok_and(|id| matches!(self.gateways.get(id), Some(Gateway::Internet)))
        };
        let table = subnet.route_table.as_ref().ok().and_then(|id| self.route_tables.get(id));
        table.is_some_and(|table| table.routes.iter().any(leads_out))
    }
}

/// Every node has an IPv4 address, and in an IPv6 cluster an IPv6 one too.
fn refuses_families(placement: Placement<'_>, cluster: &EksCluster) -> Option<Obstacle> {
    let Placement { machine, subnet } = placement;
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
    let has_ipv6 = match machine.eks {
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

impl<'a> Walk<'a> {
    pub(super) fn dial_cluster(&mut self, origin: Placement<'a>, cluster: &'a EksCluster) {
        if let Err(obstacle) = self.use_resolver(origin) {
            return self.meet(*obstacle);
        }
        if cluster.public.value == Ok(false) && cluster.private.value == Ok(false) {
            let reason = "public access is off, and so is private access, which is off unless it is set";
            let obstacle = Obstacle::new(Cause::NoListener, reason, "set `endpoint_private_access = true`");
            return self.trace.meet(obstacle.by(cluster.id.clone()).at(cluster.public.place.clone()));
        }
        let inside = || self.leg(|walk| walk.dial_interfaces(origin, cluster));
        let outside = || self.leg(|walk| walk.dial_public_side(origin, cluster));
        let is_private = any([not(cluster.public.value.clone()), self.sees_private_zone(origin, cluster)]);
        let mut leg = match all([cluster.private.value.clone(), is_private]) {
            Ok(true) => inside(),
            Ok(false) => outside(),
            Err(doubt) => match (inside(), outside()) {
                (one, other) if one.verdict() == other.verdict() => one,
                _ => doubt.into(),
            },
        };
        self.blame_host_names(origin, cluster, &mut leg);
        self.trace.extend(leg);
    }

    /// With both sides on, only a hidden private zone of the cluster's VPC gives the private addresses.
    fn sees_private_zone(&self, origin: Placement<'a>, cluster: &EksCluster) -> Known<bool> {
        let own = &origin.subnet.vpc;
        let Some((vpc, home)) = self.network.vpcs.get(own).zip(self.network.interfaces(cluster).next()) else {
            return Ok(false);
        };
        let doubt = self.may_share_vpc(origin.subnet, &End::of_machine(home, Family::Ipv4).address);
        let is_home = if home.subnet.vpc == *own { Ok(true) } else { doubt.cloned().map_or(Ok(false), Err) };
        let can_ask = Ok(!self.asks_only_the_internet(origin));
        all([is_home, can_ask, vpc.dns_hostnames.value.clone(), amazon_resolver(own, vpc)])
    }

    fn blame_host_names(&self, origin: Placement<'a>, cluster: &EksCluster, leg: &mut Trace) {
        let id = &origin.subnet.vpc;
        let Some(vpc) = self.network.vpcs.get(id).filter(|vpc| vpc.dns_hostnames.value == Ok(false)) else { return };
        let obstacle = |reason: String| {
            Obstacle::new(Cause::UnresolvableName, reason, "set `enable_dns_hostnames = true` on the VPC")
                .rooted_in(format!("host names of {id}"))
                .by(id.clone())
                .at(vpc.dns_hostnames.place.clone())
        };
        let has_both_sides = cluster.private.value == Ok(true) && cluster.public.value == Ok(true);
        let is_home = self.network.interfaces(cluster).any(|home| home.subnet.vpc == *id);
        match &mut leg.blocker {
            Some(blocker) if has_both_sides && is_home => {
                *blocker = obstacle(format!(
                    "with `enable_dns_hostnames` off, the name gives the public endpoint, and {}",
                    blocker.reason
                ));
            }
            None if is_home => leg.cautions.push(
                obstacle("EKS's guide says that nodes cannot register while `enable_dns_hostnames` is off".into())
                    .headline(format!("the nodes of {} may fail to register", cluster.id)),
            ),
            _ => {}
        }
    }

    fn dial_interfaces(&mut self, origin: Placement<'a>, cluster: &'a EksCluster) {
        self.trace.hop_through(cluster.interfaces.clone(), format!("goes to the interfaces of {}", cluster.id));
        let mut answer = Answer::looked_up();
        answer.ipv4.extend(self.network.interfaces(cluster).map(|to| Destination::Machine(to, None)));
        if cluster.ipv6.value == Ok(true) {
            answer.ipv6.clone_from(&answer.ipv4);
        }
        if answer.ipv4.is_empty() {
            let reason = format!("{} names no subnet", cluster.id);
            return self.trace.meet(Obstacle::unknown(reason, "set `vpc_config.subnet_ids`"));
        }
        self.dial(origin, &answer);
    }

    fn dial_public_side(&mut self, origin: Placement<'a>, cluster: &'a EksCluster) {
        self.trace.hop(format!("the name gives the public endpoint of {}", cluster.id));
        let mut answer = Answer { from_dns: true, ..Answer::of(Family::Ipv4, Destination::Cluster(cluster)) };
        if cluster.ipv6.value == Ok(true) {
            answer.ipv6.clone_from(&answer.ipv4);
        }
        let mut leg = self.leg(|walk| walk.dial(origin, &answer));
        if leg.verdict() == FlowVerdict::Blocked
            && cluster.private.value == Ok(false)
            && let Some(blocker) = leg.blocker.as_mut().filter(|blocker| blocker.cause == Cause::NoRoute)
        {
            blocker.help += ", or set `endpoint_private_access = true`";
        }
        self.trace.extend(leg);
    }

    /// The public endpoint has no security group: `public_access_cidrs` alone admits a client.
    pub(super) fn enter_public_side(&mut self, from: End<'a>, cluster: &EksCluster, family: Family) {
        let name = format!("the public endpoint of {}", cluster.id);
        let to = End::outside(Address::new(family, Extent::Internet { name, service: None }));
        let Some(seen) = self.route_to(from, to) else { return };
        match self.known_or_doubt(any(cluster.admitted.iter().map(|range| range.covers(&seen.address)))) {
            Some(true) => self.trace.hop(format!("`public_access_cidrs` admits {}", seen.address)),
            Some(false) => {
                let reason = format!("`public_access_cidrs` does not hold {}", seen.address);
                let inside = match cluster.private.value {
                    Ok(true) => "put the nodes in the cluster's VPC, with Amazon's resolver",
                    _ => "set `endpoint_private_access = true`",
                };
                let help = format!(
                    "{inside}, or list the address that they leave from, as in \"${{aws_eip.nat.public_ip}}/32\""
                );
                let obstacle = Obstacle::new(Cause::SecurityGroup, reason, help).by(cluster.id.clone());
                self.trace
                    .meet(obstacle.rooted_in(format!("public side of {}", cluster.id)).at(cluster.admitted_at.clone()));
            }
            None => {}
        }
    }
}
