//! The load balancers in front of the API servers and the bastions.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::builder::ModuleBuilder;
use super::firewall::{HTTPS, RoleGroups, SSH};
use super::hcl::{BlockName, HclBody, HclExpr, identifier};
use super::network::{Network, is_public};
use super::security_group::{RulePeer, RuleTraffic, SecurityGroup};
use super::{classic_balancer, names};
use crate::generate::kops::model::{
    Cluster, ClusterSubnet, GroupRole, KOPS_CONTROLLER_PORT, SubnetKind, has_classic_balancer,
};
use crate::source::Diagnostic;

const API: &str = "api.loadBalancer";
const BASTION: &str = "topology.bastion.loadBalancer";

/// Where clients with certificates go when the balancer itself ends TLS on 443.
const PASSTHROUGH_PORT: u16 = 8443;
const CILIUM_ETCD_PORT: u16 = 4003;
const DEFAULT_TLS_POLICY: &str = "ELBSecurityPolicy-2016-08";

#[derive(Default)]
pub struct Balancers {
    pub api: Option<BlockName>,
    pub bastion: Option<BlockName>,
    api_is_classic: bool,
    target_groups: Vec<(&'static [GroupRole], HclExpr)>,
}

impl Balancers {
    /// The classic load balancer that machines of a role join.
    pub fn classic(&self, role: GroupRole) -> Option<HclExpr> {
        if self.api_is_classic && role.runs_api_server() { self.api.as_ref().map(BlockName::id) } else { None }
    }

    /// The target groups that machines of a role join.
    pub fn target_groups(&self, role: GroupRole) -> impl Iterator<Item = HclExpr> {
        self.target_groups.iter().filter(move |(roles, _)| roles.contains(&role)).map(|(_, group)| group.clone())
    }
}

/// A listener and its target group.
#[derive(Clone, Copy)]
struct BalancedService {
    name: &'static str,
    listens_on: u16,
    target_port: u16,
    /// The balancer ends TLS with the user's certificate, and starts it again towards the target.
    tls: bool,
    /// With none, a health check only connects.
    health_path: Option<&'static str>,
    roles: &'static [GroupRole],
}

impl BalancedService {
    const fn tcp(name: &'static str, port: u16, roles: &'static [GroupRole]) -> Self {
        Self { name, listens_on: port, target_port: port, tls: false, health_path: None, roles }
    }
}

/// The resource name of the API's `aws_lb`.
pub fn api_load_balancer_name(cluster_name: &str) -> String {
    identifier(&format!("api.{cluster_name}"))
}

/// The subnets in which the API's balancer has an interface.
pub fn api_load_balancer_subnets(cluster: &Cluster) -> Vec<&ClusterSubnet> {
    let named = cluster.spec.items("api.loadBalancer.subnets");
    let named: Vec<_> = named.filter_map(|item| cluster.subnet(item.text("name")?)).collect();
    if named.is_empty() { best_in_each_zone(cluster, API) } else { named }
}

fn is_internal(cluster: &Cluster, settings: &str) -> bool {
    cluster.spec.text(&format!("{settings}.type")) == Some("Internal")
}

fn eligible_subnets<'a>(cluster: &'a Cluster, settings: &str) -> impl Iterator<Item = &'a ClusterSubnet> + use<'a> {
    let internal = is_internal(cluster, settings);
    cluster.subnets.iter().filter(move |subnet| is_public(subnet) != internal)
}

/// Prefers a Utility or DualStack subnet, then one of the control plane's, then the first by name.
fn best_in_each_zone<'a>(cluster: &'a Cluster, settings: &str) -> Vec<&'a ClusterSubnet> {
    let control_plane = cluster.groups.iter().filter(|group| group.role == GroupRole::ControlPlane);
    let control_plane: HashSet<_> = control_plane.flat_map(|group| &group.subnets).collect();
    let ranked = eligible_subnets(cluster, settings).sorted_by_key(|&subnet| {
        let preferred = matches!(subnet.kind, SubnetKind::Utility | SubnetKind::DualStack);
        (&subnet.zone, Reverse((preferred, control_plane.contains(&subnet.name))), &subnet.name)
    });
    ranked.dedup_by(|a, b| a.zone == b.zone).collect()
}

pub fn build(b: &mut ModuleBuilder, network: &Network, firewall: &RoleGroups) -> Balancers {
    let mut balancers = Balancers::default();
    if b.cluster.spec.has(API) {
        let services = api_services(b.cluster);
        let group = api_security_group(b, network, firewall, &services);
        check_access_log(b);
        if has_classic_balancer(&b.cluster.spec) {
            let subnets = api_load_balancer_subnets(b.cluster);
            check_subnets(b, "api", API, &subnets);
            balancers.api = Some(classic_balancer::build(b, network, &subnets, &group));
            balancers.api_is_classic = true;
        } else {
            let balancer = api_balancer(b, network, &group);
            balancers
                .target_groups
                .extend(services.iter().map(|service| listen(b, network, &balancer, "api", service)));
            balancers.api = Some(balancer);
        }
    }
    if !firewall.bastions.is_empty() {
        let group = bastion_security_group(b, network, firewall);
        let subnets = best_in_each_zone(b.cluster, BASTION);
        let body = HclBody::new().set("enable_cross_zone_load_balancing", false);
        let balancer = balancer(b, network, "bastion", BASTION, subnets, &group, body);
        let service = BalancedService::tcp("bastion", SSH, &[GroupRole::Bastion]);
        balancers.target_groups.push(listen(b, network, &balancer, "bastion", &service));
        balancers.bastion = Some(balancer);
    }
    balancers
}

fn api_services(cluster: &Cluster) -> Vec<BalancedService> {
    let api = BalancedService::tcp("tcp", HTTPS, &[GroupRole::ControlPlane, GroupRole::ApiServer]);
    let mut services = if cluster.spec.has("api.loadBalancer.sslCertificate") {
        vec![BalancedService { listens_on: PASSTHROUGH_PORT, ..api }, BalancedService { name: "tls", tls: true, ..api }]
    } else {
        vec![api]
    };
    // With no DNS, the balancer is the nodes' only way to find the control plane.
    if cluster.bakes_addresses() {
        let controller = BalancedService::tcp("kops-controller", KOPS_CONTROLLER_PORT, &[GroupRole::ControlPlane]);
        services.push(BalancedService { health_path: Some("/healthz"), ..controller });
        if cluster.spec.flag("networking.cilium.etcdManaged") {
            services.push(BalancedService::tcp("etcd-cilium", CILIUM_ETCD_PORT, &[GroupRole::ControlPlane]));
        }
    }
    services
}

fn api_security_group(
    b: &mut ModuleBuilder,
    network: &Network,
    firewall: &RoleGroups,
    services: &[BalancedService],
) -> SecurityGroup {
    let spec = &b.cluster.spec;
    let existing = spec.text("api.loadBalancer.securityGroupOverride");
    let group = SecurityGroup::new(b, network, "api-elb", "api ELB", existing);
    group.open_egress(b);
    for range in spec.texts("kubernetesApiAccess") {
        for service in services.iter().filter(|service| service.target_port == HTTPS) {
            group.admit(b, RulePeer::range(range), RuleTraffic::tcp(service.listens_on));
        }
        group.admit_path_mtu(b, "api-elb", range);
    }
    let dialling = if b.cluster.bakes_addresses() { firewall.nodes.as_slice() } else { &[] };
    for nodes in dialling {
        group.admit_as(b, &format!("node{}-to-elb", nodes.suffix), RulePeer::Group(nodes), RuleTraffic::All);
    }
    for targets in &firewall.control_plane {
        let suffix = &targets.suffix;
        for service in services {
            let name = match service.listens_on {
                HTTPS => format!("https-elb-to-master{suffix}"),
                PASSTHROUGH_PORT => format!("tcp-api-cp{suffix}"),
                _ => format!("{}-elb-to-cp{suffix}", service.name),
            };
            targets.admit_as(b, &name, RulePeer::Group(&group), RuleTraffic::tcp(service.listens_on));
        }
        targets.admit_as(b, &format!("icmp-pmtu-elb-to-cp{suffix}"), RulePeer::Group(&group), RuleTraffic::TooBig);
        group.admit_as(b, &format!("icmp-pmtu-cp{suffix}-to-elb"), RulePeer::Group(targets), RuleTraffic::TooBig);
    }
    group
}

fn bastion_security_group(b: &mut ModuleBuilder, network: &Network, firewall: &RoleGroups) -> SecurityGroup {
    let cluster = b.cluster;
    let group = SecurityGroup::new(b, network, "bastion-elb", "bastion ELB", None);
    group.open_egress(b);
    let nearby: Vec<_> =
        eligible_subnets(cluster, BASTION).filter_map(|subnet| Some(subnet.cidr?.to_string())).collect();
    for range in nearby.iter().map(String::as_str).chain(cluster.spec.texts("sshAccess")) {
        group.admit(b, RulePeer::range(range), RuleTraffic::tcp(SSH));
        group.admit_path_mtu(b, "ssh-nlb", range);
    }
    for bastions in &firewall.bastions {
        bastions.admit(b, RulePeer::Group(&group), RuleTraffic::tcp(SSH));
        bastions.admit(b, RulePeer::Group(&group), RuleTraffic::TooBig);
        group.admit(b, RulePeer::Group(bastions), RuleTraffic::TooBig);
    }
    group
}

fn check_access_log(b: &mut ModuleBuilder) {
    let spec = &b.cluster.spec;
    if spec.has("api.loadBalancer.accessLog") && !spec.has("api.loadBalancer.accessLog.bucket") {
        let problem = Diagnostic::error("`accessLog` has no `bucket`").at(&spec.span("api.loadBalancer.accessLog"));
        b.report(problem.help("name the S3 bucket that the logs go to"));
    }
}

fn check_subnets(b: &mut ModuleBuilder, prefix: &str, settings: &str, subnets: &[&ClusterSubnet]) {
    if subnets.is_empty() {
        let wanted = if is_internal(b.cluster, settings) { "Private or DualStack" } else { "Public or Utility" };
        b.report(
            Diagnostic::error(format!("the {prefix} load balancer has no subnet to go in"))
                .at(&b.cluster.spec.span(&format!("{settings}.type")))
                .help(format!("add a {wanted} subnet, or change the balancer's `type`")),
        );
    }
}

fn api_balancer(b: &mut ModuleBuilder, network: &Network, group: &SecurityGroup) -> BlockName {
    let spec = &b.cluster.spec;
    let access_logs = spec.has("api.loadBalancer.accessLog").then(|| {
        HclBody::new()
            .set("enabled", true)
            .maybe("bucket", spec.text("api.loadBalancer.accessLog.bucket"))
            .maybe("prefix", spec.text("api.loadBalancer.accessLog.bucketPrefix"))
    });
    // Nodes with no DNS are given every zone's address, whether or not it holds a control plane.
    let cross_zone = b.cluster.bakes_addresses() || spec.flag("api.loadBalancer.crossZoneLoadBalancing");
    let body = HclBody::new().set("enable_cross_zone_load_balancing", cross_zone).blocks("access_logs", access_logs);
    balancer(b, network, "api", API, api_load_balancer_subnets(b.cluster), group, body)
}

/// Adds an `aws_lb`, given where its settings are in the spec and the part of its body that is its own.
fn balancer(
    b: &mut ModuleBuilder,
    network: &Network,
    prefix: &str,
    settings: &str,
    mut subnets: Vec<&ClusterSubnet>,
    group: &SecurityGroup,
    body: HclBody,
) -> BlockName {
    let cluster = b.cluster;
    let internal = is_internal(cluster, settings);
    check_subnets(b, prefix, settings, &subnets);
    subnets.sort_by_cached_key(|subnet| b.qualify(&subnet.name));
    let placements: Vec<_> = cluster.spec.items(&format!("{settings}.subnets")).collect();
    let placements: HashMap<_, _> = placements.iter().filter_map(|item| Some((item.text("name")?, item))).collect();
    let mappings = subnets.iter().map(|subnet| {
        let pinned = |field| placements.get(subnet.name.as_str())?.text(field);
        HclBody::new()
            .set("subnet_id", network.subnet_id(subnet))
            .maybe("allocation_id", pinned("allocationId"))
            .maybe("private_ipv4_address", pinned("privateIPv4Address"))
    });
    let more_groups = cluster.spec.texts(&format!("{settings}.additionalSecurityGroups"));
    let name = b.qualify(prefix);
    let tags = b.identifying_tags(&name);
    let body = body
        .set("name", &names::balancer_part(cluster, prefix))
        .set("load_balancer_type", "network")
        .set("internal", internal)
        .maybe("ip_address_type", subnets.iter().all(|subnet| subnet.ipv6_cidr.is_some()).then_some("dualstack"))
        .sorted_list("security_groups", more_groups.into_iter().map(HclExpr::from).chain([group.id.clone()]))
        .blocks("subnet_mapping", mappings)
        .tags(&tags);
    b.add("aws_lb", &name, body)
}

/// Adds a listener and its target group, and says who joins that.
fn listen(
    b: &mut ModuleBuilder,
    network: &Network,
    balancer: &BlockName,
    prefix: &str,
    service: &BalancedService,
) -> (&'static [GroupRole], HclExpr) {
    let spec = &b.cluster.spec;
    let protocol = if service.tls { "TLS" } else { "TCP" };
    let health_check = HclBody::new()
        .set("protocol", if service.health_path.is_some() { "HTTPS" } else { "TCP" })
        .maybe("path", service.health_path)
        .set("interval", 10)
        .set("healthy_threshold", 2)
        .set("unhealthy_threshold", 2);
    let name = names::balancer_part(b.cluster, service.name);
    let tags = b.identifying_tags(&name);
    let targets = HclBody::new()
        .set("name", &name)
        .set("port", service.target_port)
        .set("protocol", protocol)
        .set("vpc_id", &network.vpc)
        .set("connection_termination", "true")
        .set("deregistration_delay", "30")
        .block("health_check", health_check)
        .tags(&tags);
    let targets = b.add("aws_lb_target_group", &name, targets).id();

    let mut listener = HclBody::new()
        .set("load_balancer_arn", balancer.id())
        .set("port", service.listens_on)
        .set("protocol", protocol)
        .block("default_action", HclBody::new().set("type", "forward").set("target_group_arn", &targets));
    if service.tls {
        listener = listener
            .maybe("certificate_arn", spec.text("api.loadBalancer.sslCertificate"))
            .set("ssl_policy", spec.text("api.loadBalancer.sslPolicy").unwrap_or(DEFAULT_TLS_POLICY));
    }
    b.add("aws_lb_listener", &format!("{}-{}", b.qualify(prefix), service.listens_on), listener);
    (service.roles, targets)
}
