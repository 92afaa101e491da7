//! The VPC and its subnets.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::builder::ModuleBuilder;
use super::hcl::{BlockName, HclBody, HclExpr, Tags};
use crate::generate::kops::ipv6_range::Ipv6Range;
use crate::generate::kops::model::{Cluster, ClusterSubnet, SubnetKind};

const IPV6_PREFIX_LENGTH: &str =
    r#"local.vpc_ipv6_cidr_block == "" ? null : tonumber(regex(".*/(\\d+)", local.vpc_ipv6_cidr_block)[0])"#;

pub struct Network<'a> {
    pub vpc: HclExpr,
    /// The VPC's ID, if it is not the cluster's own.
    pub existing_vpc: Option<&'a str>,
    cluster: &'a Cluster,
}

impl Network<'_> {
    pub fn subnet_id(&self, subnet: &ClusterSubnet) -> HclExpr {
        match &subnet.id {
            Some(id) => id.into(),
            None => BlockName::new("aws_subnet", &format!("{}.{}", subnet.name, self.cluster.name)).id(),
        }
    }
}

/// Whether a subnet's way out is an internet gateway.
pub fn is_public(subnet: &ClusterSubnet) -> bool {
    matches!(subnet.kind, SubnetKind::Public | SubnetKind::Utility)
}

pub fn build<'a>(b: &mut ModuleBuilder<'a>) -> Network<'a> {
    let cluster = b.cluster;
    let existing_vpc = cluster.spec.text("networkID");
    let vpc = match existing_vpc {
        Some(id) => b.add("data.aws_vpc", &cluster.name, HclBody::new().set("id", id)),
        None => own_vpc(b),
    };
    let network = Network { vpc: existing_vpc.map_or_else(|| vpc.id(), HclExpr::from), existing_vpc, cluster };
    b.module.output("vpc_id", &network.vpc);
    b.module.output("vpc_cidr_block", vpc.get("cidr_block"));
    b.module.output("vpc_ipv6_cidr_block", vpc.get("ipv6_cidr_block"));
    b.module.output("vpc_ipv6_cidr_length", HclExpr::code(IPV6_PREFIX_LENGTH));

    let tagger = SubnetTagger::new(cluster);
    for subnet in &cluster.subnets {
        b.module.output(&format!("subnet_{}_id", subnet.name), network.subnet_id(subnet));
        match &subnet.id {
            Some(id) => b.module.output_items("subnet_ids", [id.into()]),
            None => own_subnet(b, &network, subnet, &tagger),
        }
    }
    network
}

fn own_vpc(b: &mut ModuleBuilder) -> BlockName {
    let Cluster { name, region, spec, .. } = b.cluster;
    let tags = b.tags(name);
    let vpc = HclBody::new()
        .maybe("cidr_block", spec.text("networkCIDR"))
        .set("assign_generated_ipv6_cidr_block", true)
        .set("enable_dns_hostnames", true)
        .set("enable_dns_support", true)
        .tags(&tags);
    let vpc = b.add("aws_vpc", name, vpc);
    for cidr in spec.texts("additionalNetworkCIDRs") {
        let range = HclBody::new().set("vpc_id", vpc.id()).set("cidr_block", cidr);
        b.add("aws_vpc_ipv4_cidr_block_association", &format!("cidr-{cidr}"), range);
    }

    let domain = if region == "us-east-1" { "ec2.internal".into() } else { format!("{region}.compute.internal") };
    let options = HclBody::new().set("domain_name", &domain).list("domain_name_servers", ["AmazonProvidedDNS"]);
    let options = b.add("aws_vpc_dhcp_options", name, options.tags(&tags));
    let association = HclBody::new().set("vpc_id", vpc.id()).set("dhcp_options_id", options.id());
    b.add("aws_vpc_dhcp_options_association", name, association);
    vpc
}

fn own_subnet(b: &mut ModuleBuilder, network: &Network, subnet: &ClusterSubnet, tagger: &SubnetTagger) {
    let name = b.qualify(&subnet.name);
    let tags = if b.cluster.spec.flag("DisableSubnetTags") { Tags::new() } else { tagger.tags(b.tags(&name), subnet) };
    let named_by_id = !b.cluster.spec.flag("cloudConfig.useIPBasedNodeNames");
    let mut body = HclBody::new()
        .set("vpc_id", &network.vpc)
        .set("availability_zone", &subnet.zone)
        .set("private_dns_hostname_type_on_launch", if named_by_id { "resource-name" } else { "ip-name" })
        .tags(&tags);
    body = match subnet.cidr {
        Some(cidr) => {
            body.set("cidr_block", &cidr.to_string()).set("enable_resource_name_dns_a_record_on_launch", named_by_id)
        }
        None => body.set("ipv6_native", true).set("enable_dns64", true),
    };
    if let Some(cidr) = &subnet.ipv6_cidr {
        body = body
            .set("ipv6_cidr_block", ipv6_block(cidr))
            .set("assign_ipv6_address_on_creation", true)
            .set("enable_resource_name_dns_aaaa_record_on_launch", named_by_id);
    }
    b.add("aws_subnet", &name, body);
}

fn ipv6_block(range: &Ipv6Range) -> HclExpr {
    match range {
        Ipv6Range::Given(_, written) => written.into(),
        Ipv6Range::Generated { length, index } => HclExpr::code(format!(
            "cidrsubnet(local.vpc_ipv6_cidr_block, {length} - local.vpc_ipv6_cidr_length, {index})"
        )),
    }
}

/// Tags by which the cloud controller places services' load balancers, and Karpenter its machines.
struct SubnetTagger<'a> {
    /// With nowhere private to go, internal balancers use the public subnets.
    internal_in_public: bool,
    dual_stack_zones: HashSet<&'a str>,
    karpenter_groups: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> SubnetTagger<'a> {
    fn new(cluster: &'a Cluster) -> Self {
        let dual_stack = cluster.subnets.iter().filter(|subnet| subnet.kind == SubnetKind::DualStack);
        let karpenter = cluster.groups.iter().filter(|group| group.karpenter);
        Self {
            internal_in_public: !cluster.ipv6_only && cluster.subnets.iter().all(is_public),
            dual_stack_zones: dual_stack.map(|subnet| subnet.zone.as_str()).collect(),
            karpenter_groups: karpenter
                .flat_map(|group| group.subnets.iter().map(|subnet| (subnet.as_str(), group.name.as_str())))
                .into_group_map(),
        }
    }

    fn tags(&self, mut tags: Tags, subnet: &ClusterSubnet) -> Tags {
        let (kind, internal) = match subnet.kind {
            SubnetKind::Public => ("Public", self.internal_in_public),
            SubnetKind::Utility => ("Utility", self.internal_in_public),
            SubnetKind::DualStack => ("DualStack", true),
            SubnetKind::Private => ("Private", !self.dual_stack_zones.contains(subnet.zone.as_str())),
        };
        tags.insert("SubnetType".into(), kind.into());
        if is_public(subnet) {
            tags.insert("kubernetes.io/role/elb".into(), "1".into());
        }
        if internal {
            tags.insert("kubernetes.io/role/internal-elb".into(), "1".into());
        }
        let groups = self.karpenter_groups.get(subnet.name.as_str()).into_iter().flatten();
        tags.extend(groups.map(|group| (format!("kops.k8s.io/instance-group/{group}"), "true".into())));
        tags
    }
}
