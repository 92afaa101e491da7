//! Gateways, route tables and routes: each subnet's way out.

use std::collections::BTreeMap;

use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody, HclExpr, Tags};
use super::names;
use super::network::{Network, is_public};
use crate::generate::kops::model::{Cluster, ClusterSubnet, SubnetKind};
use crate::source::Diagnostic;

const ANY_IPV4: &str = "0.0.0.0/0";
const ANY_IPV6: &str = "::/0";
const NAT64: &str = "64:ff9b::/96";

const INTERNET: &str = "gateway_id";
const EGRESS_ONLY: &str = "egress_only_gateway_id";
const NAT: &str = "nat_gateway_id";

/// The start of an ID, and the attribute by which a route names that kind of target.
const TARGET_KINDS: &[(&str, &str)] = &[
    ("eigw-", EGRESS_ONLY),
    ("igw-", INTERNET),
    ("nat-", NAT),
    ("pcx-", "vpc_peering_connection_id"),
    ("tgw-", "transit_gateway_id"),
];

/// Where a route leads: the route's attribute, and its value.
struct RouteTarget(&'static str, HclExpr);

impl RouteTarget {
    fn existing(id: &str, subnet: &ClusterSubnet) -> Result<Self, Diagnostic> {
        let kind = TARGET_KINDS.iter().find(|(start, _)| id.starts_with(start));
        kind.map(|(_, attribute)| Self(attribute, id.into())).ok_or_else(|| {
            Diagnostic::error(format!("kOps cannot write a Terraform route to `{id}`"))
                .label(&subnet.span, "for this subnet")
                .help("route through a gateway, or set `egress: External` and write the routes yourself")
        })
    }
}

/// The route table that a subnet joins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JoinedTable {
    /// One for the whole VPC.
    Public,
    /// The public subnets of an IPv6 cluster also need their zone's NAT gateway, for NAT64.
    PublicInZone,
    PrivateInZone,
}

fn is_external(subnet: &ClusterSubnet) -> bool {
    subnet.egress.as_deref() == Some("External")
}

fn table_of(cluster: &Cluster, subnet: &ClusterSubnet) -> Option<JoinedTable> {
    match subnet.kind {
        _ if subnet.id.is_some() || is_external(subnet) => None,
        SubnetKind::Private | SubnetKind::DualStack => Some(JoinedTable::PrivateInZone),
        SubnetKind::Public if cluster.ipv6_only && subnet.ipv6_cidr.is_some() => Some(JoinedTable::PublicInZone),
        SubnetKind::Public | SubnetKind::Utility => Some(JoinedTable::Public),
    }
}

pub fn build(b: &mut ModuleBuilder, network: &Network) {
    let cluster = b.cluster;
    let all_exist = cluster.subnets.iter().all(|subnet| subnet.id.is_some());
    if cluster.subnets.iter().all(is_external) || (all_exist && network.existing_vpc.is_some()) {
        return;
    }
    let router = Router::new(b, network);
    let table = router.table(b, &cluster.name, "public");
    route(b, ANY_IPV4, &table, ANY_IPV4, &router.internet);
    route(b, ANY_IPV6, &table, ANY_IPV6, &router.internet);
    router.associate(
        b,
        "",
        &table,
        cluster.subnets.iter().filter(|s| table_of(cluster, s) == Some(JoinedTable::Public)),
    );

    let mut zones = BTreeMap::<&str, Vec<&ClusterSubnet>>::new();
    for subnet in &cluster.subnets {
        zones.entry(&subnet.zone).or_default().push(subnet);
    }
    for (zone, subnets) in zones {
        if let Err(problem) = router.route_zone(b, zone, &subnets) {
            b.report(problem);
        }
    }
}

struct Router<'a> {
    network: &'a Network<'a>,
    internet: RouteTarget,
    /// Only an IPv6 cluster with private subnets has one.
    egress_only: Option<RouteTarget>,
}

impl<'a> Router<'a> {
    fn new(b: &mut ModuleBuilder, network: &'a Network) -> Self {
        let (cluster, cloud) = (b.cluster, b.cloud);
        let mut gateway = |kind, existing: Option<&str>| match existing {
            Some(id) => id.into(),
            None => {
                b.add(kind, &cluster.name, HclBody::new().set("vpc_id", &network.vpc).tags(&b.tags(&cluster.name))).id()
            }
        };
        let internet = gateway("aws_internet_gateway", network.existing_vpc.map(|vpc| cloud.internet_gateway(vpc)));
        let has_private = cluster.subnets.iter().any(|subnet| !is_public(subnet) && !is_external(subnet));
        let egress_only = (cluster.ipv6_only && has_private).then(|| {
            gateway("aws_egress_only_internet_gateway", network.existing_vpc.map(|vpc| cloud.egress_only_gateway(vpc)))
        });
        Self {
            network,
            internet: RouteTarget(INTERNET, internet),
            egress_only: egress_only.map(|id| RouteTarget(EGRESS_ONLY, id)),
        }
    }

    fn route_zone(&self, b: &mut ModuleBuilder, zone: &str, subnets: &[&ClusterSubnet]) -> Result<(), Diagnostic> {
        let cluster = b.cluster;
        let joining = |table| subnets.iter().copied().filter(move |subnet| table_of(cluster, subnet) == Some(table));
        let (private, public) =
            (Vec::from_iter(joining(JoinedTable::PrivateInZone)), Vec::from_iter(joining(JoinedTable::PublicInZone)));
        let Some(first) = private.first().or(public.first()) else { return Ok(()) };
        check_same_egress(first, private.iter().chain(&public).copied())?;
        let home = nat_home(first, subnets)?;
        let nat = self.nat(b, first, home)?;

        if !private.is_empty() {
            let mut routes = vec![(ANY_IPV4, &nat)];
            routes.extend(self.egress_only.iter().flat_map(|gateway| [(NAT64, &nat), (ANY_IPV6, gateway)]));
            let table = self.zone_table(b, "private-", zone, &routes, &private);
            additional_routes(b, &table, first, subnets)?;
        }
        if !public.is_empty() {
            let routes = [(ANY_IPV4, &self.internet), (ANY_IPV6, &self.internet), (NAT64, &nat)];
            self.zone_table(b, "public-", zone, &routes, &public);
        }
        Ok(())
    }

    /// What translates addresses for `subnet`'s zone. A new NAT gateway is put in `home`.
    fn nat(
        &self,
        b: &mut ModuleBuilder,
        subnet: &ClusterSubnet,
        home: &ClusterSubnet,
    ) -> Result<RouteTarget, Diagnostic> {
        let name = b.qualify(&subnet.zone);
        let tags = b.tags(&name);
        let address = match subnet.egress.as_deref() {
            Some(id) if id.starts_with("eipalloc-") => id.into(),
            Some(id) => return RouteTarget::existing(id, subnet),
            None => {
                let shared = subnet
                    .public_ip
                    .is_some()
                    .then(|| Tags::from([(names::ownership_tag(b.cluster), "shared".into())]));
                b.add("aws_eip", &name, HclBody::new().set("domain", "vpc").tags(shared.as_ref().unwrap_or(&tags))).id()
            }
        };
        let gateway = HclBody::new().set("allocation_id", address).set("subnet_id", self.network.subnet_id(home));
        Ok(RouteTarget(NAT, b.add("aws_nat_gateway", &name, gateway.tags(&tags)).id()))
    }

    fn zone_table(
        &self,
        b: &mut ModuleBuilder,
        prefix: &str,
        zone: &str,
        routes: &[(&str, &RouteTarget)],
        subnets: &[&ClusterSubnet],
    ) -> BlockName {
        let role = format!("{prefix}{zone}");
        let table = self.table(b, &b.qualify(&role), &role);
        for (destination, target) in routes {
            route(b, &format!("{role}-{destination}"), &table, destination, target);
        }
        self.associate(b, prefix, &table, subnets.iter().copied());
        table
    }

    fn table(&self, b: &mut ModuleBuilder, name: &str, role: &str) -> BlockName {
        let mut tags = b.tags(name);
        tags.insert("kubernetes.io/kops/role".into(), role.into());
        let table = b.add("aws_route_table", name, HclBody::new().set("vpc_id", &self.network.vpc).tags(&tags));
        b.module.output(&format!("route_table_{role}_id"), table.id());
        table
    }

    fn associate<'s>(
        &self,
        b: &mut ModuleBuilder,
        prefix: &str,
        table: &BlockName,
        subnets: impl Iterator<Item = &'s ClusterSubnet>,
    ) {
        for subnet in subnets {
            let body =
                HclBody::new().set("route_table_id", table.id()).set("subnet_id", self.network.subnet_id(subnet));
            b.add("aws_route_table_association", &format!("{prefix}{}", b.qualify(&subnet.name)), body);
        }
    }
}

fn route(
    b: &mut ModuleBuilder,
    name: &str,
    table: &BlockName,
    destination: &str,
    RouteTarget(attribute, target): &RouteTarget,
) {
    let family = if destination.contains(':') { "destination_ipv6_cidr_block" } else { "destination_cidr_block" };
    let body = HclBody::new().set("route_table_id", table.id()).set(family, destination).set(attribute, target);
    b.add("aws_route", &format!("route-{name}"), body);
}

/// A zone's private subnets share one table, so each gets the routes of all.
fn additional_routes(
    b: &mut ModuleBuilder,
    table: &BlockName,
    first: &ClusterSubnet,
    zone: &[&ClusterSubnet],
) -> Result<(), Diagnostic> {
    let mut private = zone.iter().filter(|subnet| subnet.kind == SubnetKind::Private).peekable();
    if private.peek().is_none() {
        return Err(Diagnostic::error(format!("zone {} has a DualStack subnet but no Private one", first.zone))
            .at(&first.span)
            .help("add a subnet of type Private in that zone"));
    }
    for subnet in private {
        for extra in &subnet.additional_routes {
            let target = RouteTarget::existing(&extra.target, subnet)?;
            route(b, &format!("{}.{}", subnet.name, extra.cidr), table, &extra.cidr, &target);
        }
    }
    Ok(())
}

fn check_same_egress<'s>(
    first: &ClusterSubnet,
    mut others: impl Iterator<Item = &'s ClusterSubnet>,
) -> Result<(), Diagnostic> {
    let Some(odd) = others.find(|other| other.egress != first.egress || other.public_ip != first.public_ip) else {
        return Ok(());
    };
    let field = if odd.egress == first.egress { "publicIP" } else { "egress" };
    Err(Diagnostic::error(format!("subnets `{}` and `{}` differ in `{field}`", first.name, odd.name))
        .at(&odd.span)
        .label(&first.span, "in the same zone")
        .help(format!("give both the same `{field}`: a zone's subnets share one way out")))
}

/// The one subnet of the zone that can hold the NAT gateway for `served`.
fn nat_home<'s>(served: &ClusterSubnet, zone: &[&'s ClusterSubnet]) -> Result<&'s ClusterSubnet, Diagnostic> {
    let kind = if is_public(served) { SubnetKind::Public } else { SubnetKind::Utility };
    let mut homes = zone.iter().filter(|subnet| subnet.kind == kind);
    let (how_many, span) = match (homes.next(), homes.next()) {
        (Some(home), None) => return Ok(home),
        (_, Some(second)) => ("more than one", &second.span),
        (None, None) => ("no", &served.span),
    };
    Err(Diagnostic::error(format!("zone {} has {how_many} {kind:?} subnet for its NAT gateway", served.zone))
        .at(span)
        .help(format!(
            "give the zone exactly one subnet of type {kind:?}, or set `egress: External` on `{}`",
            served.name
        )))
}
