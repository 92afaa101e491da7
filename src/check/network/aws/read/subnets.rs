//! VPCs and subnets that the files create.

use itertools::Itertools;

use super::identity::{BuiltIn, short_name};
use super::values::{Attributes, doubt_about, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::{Doubt, Known, Setting, any};
use crate::check::network::aws::address::{Family, Range};
use crate::check::network::aws::model::{RouteTable, Subnet, Vpc};
use crate::terraform::{Resource, Value};

impl Reader<'_> {
    pub(super) fn read_vpcs(&mut self) {
        for resource in self.all(&["aws_vpc"]) {
            let (id, body) = (id_of(resource), &resource.body);
            let ranges = [("cidr_block", Family::Ipv4), ("ipv6_cidr_block", Family::Ipv6)];
            let vpc = Vpc {
                ranges: ranges.iter().filter_map(|(name, family)| Some(self.range(body.get(name)?, *family))).collect(),
                unseen: None,
                anonymous: false,
                dns_support: body.flag_or("enable_dns_support", true),
                dns_hostnames: Setting {
                    place: body.line("enable_dns_hostnames").or(header(resource)),
                    ..body.flag_or("enable_dns_hostnames", false)
                },
                amazon_resolver: true.into(),
            };
            self.network.route_tables.insert(self.built_ins.of(BuiltIn::RouteTable, &id), RouteTable::default());
            self.network.vpcs.insert(id, vpc);
        }
        let mentioned = self.configuration.resources.iter().filter_map(|resource| resource.get("vpc_id"));
        let mentioned = mentioned.map(|id| self.identity_or_label(id)).filter(|id| !self.network.vpcs.contains_key(id));
        self.existing_vpc = mentioned.unique().exactly_one().ok();

        for resource in self.all(&["aws_vpc_ipv4_cidr_block_association"]) {
            let (Some(vpc), Some(block)) = (resource.get("vpc_id"), resource.get("cidr_block")) else { continue };
            let (id, range) = (self.vpc(vpc), self.range(block, Family::Ipv4));
            self.network.vpcs.entry(id).and_modify(|vpc| vpc.ranges.push(range));
        }
        for resource in self.all(&["aws_vpc_dhcp_options_association"]) {
            let (Some(vpc), Some(options)) = (resource.get("vpc_id"), resource.get("dhcp_options_id")) else {
                continue;
            };
            let id = self.vpc(vpc);
            if self.facts.aws.vpcs.get(&*id).is_none_or(|vpc| vpc.amazon_dns != Some(true)) {
                let setting = self.uses_amazon_resolver(&id, options);
                self.network.vpcs.entry(id).and_modify(|vpc| vpc.amazon_resolver = setting);
            }
        }
    }

    fn uses_amazon_resolver(&self, vpc: &str, options: &Value) -> Setting<bool> {
        let base_plus_two = match self.network.vpcs.get(vpc).and_then(|vpc| vpc.ranges.first()) {
            Some(Range::Net(net)) => net.hosts().nth(1).map(|ip| ip.to_string()),
            _ => None,
        };
        let Some(options) = options.as_reference().and_then(|options| self.configuration.resource(&options.address))
        else {
            // Options that are not in the files are like any other servers that may not forward.
            return Setting { value: Ok(options.as_str() == Some("default")), place: Some(options.span().clone()) };
        };
        let first = options.items_of("domain_name_servers").first();
        let value = first.map_or(Ok(true), |server| {
            server
                .as_str()
                .map(|server| {
                    matches!(server, "AmazonProvidedDNS" | "169.254.169.253")
                        || Some(server) == base_plus_two.as_deref()
                })
                .ok_or_else(|| doubt_about(server, "a server"))
        });
        Setting { value, place: options.body.line("domain_name_servers") }
    }

    pub(super) fn read_subnets(&mut self) {
        for resource in self.all(&["aws_subnet"]) {
            let Some(vpc) = resource.get("vpc_id") else { continue };
            let (body, vpc) = (&resource.body, self.vpc(vpc));
            let native = body.flag_or("ipv6_native", false);
            let unseen = self.network.vpcs.get(&vpc).and_then(|vpc| vpc.unseen.clone());
            let subnet = Subnet {
                id: id_of(resource),
                name: short_name(resource),
                zone: zone(resource),
                ipv4: Setting {
                    value: native.value.clone().map(|native| self.subnet_range(body, Family::Ipv4).filter(|_| !native)),
                    place: native.place.or(header(resource)),
                },
                ipv6: Setting { value: Ok(self.subnet_range(body, Family::Ipv6)), place: header(resource) },
                assigns_ipv6: any([native.value, body.flag_or("assign_ipv6_address_on_creation", false).value]),
                assigns_public_ipv4: body.flag_or("map_public_ip_on_launch", false).value,
                dns64: body.flag_or("enable_dns64", false),
                route_table: Ok(self.built_ins.of(BuiltIn::RouteTable, &vpc)),
                acl: match unseen {
                    Some(doubt) if !self.default_acl_is_open(&vpc) => Err(doubt),
                    _ => Ok(None),
                },
                unseen: may_not_exist(resource),
                place: header(resource),
                vpc,
            };
            self.network.subnets.insert(subnet.id.clone(), subnet);
        }
    }

    fn subnet_range(&self, subnet: &Value, family: Family) -> Option<Range> {
        let (block, pool) = match family {
            Family::Ipv4 => ("cidr_block", "ipv4_ipam_pool_id"),
            Family::Ipv6 => ("ipv6_cidr_block", "ipv6_ipam_pool_id"),
        };
        let from_pool =
            || Range::Unknown(family, Doubt::new("the subnet's range comes from IPAM at apply", "write the range out"));
        subnet
            .first(&[block])
            .map(|value| self.range(value, family))
            .or_else(|| subnet.first(&[pool]).map(|_| from_pool()))
    }
}

/// A zone that is known only after apply is still the same zone wherever the same reference stands.
fn zone(subnet: &Resource) -> Known<String> {
    match subnet.body.first(&["availability_zone", "availability_zone_id"]) {
        Some(zone) if zone.as_unknown().is_none() => Ok(zone.to_string()),
        Some(zone) => Err(doubt_about(zone, "a zone")),
        None => {
            Err(Doubt::new(format!("AWS picks the zone of {} at apply", subnet.address), "set its `availability_zone`"))
        }
    }
}
