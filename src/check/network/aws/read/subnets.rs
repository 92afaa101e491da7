//! VPCs and subnets that the files create.

use itertools::Itertools;

use super::identity::{BuiltIn, short_name};
use super::values::{Attributes, header, may_not_exist, naming};
use super::{Reader, id_of};
use crate::check::network::aws::own::RESERVED;
use crate::check::network::model::{AvailabilityZone, Family, PrivateNetwork, Range, Resolver, RouteTable, Subnet};
use crate::check::{Doubt, Known, Setting};
use crate::logic::any;
use crate::terraform::{Resource, Value};

const RANGES: [(&str, Family); 2] = [("cidr_block", Family::Ipv4), ("ipv6_cidr_block", Family::Ipv6)];

impl Reader<'_> {
    pub(super) fn read_vpcs(&mut self) {
        for resource in self.inventory.all(&["aws_vpc"]) {
            let (id, body) = (id_of(resource), &resource.body);
            let vpc = PrivateNetwork {
                ranges: RANGES.iter().filter_map(|(name, family)| Some(self.range(body.get(name)?, *family))).collect(),
                resolver: Resolver {
                    is_on: body.flag_or("enable_dns_support", true),
                    serves_private_names: Setting {
                        place: body.line("enable_dns_hostnames").or(header(resource)),
                        ..body.flag_or("enable_dns_hostnames", false)
                    },
                    ..Resolver::default()
                },
                region: resource.region_name().map(str::to_owned),
                ..PrivateNetwork::default()
            };
            self.model.route_tables.insert(self.built_ins.of(BuiltIn::RouteTable, &id), RouteTable::default());
            self.model.networks.insert(id, vpc);
        }
        let mentioned = self.configuration.resources.iter().filter_map(|resource| resource.get("vpc_id"));
        let mentioned =
            mentioned.map(|id| self.identity_or_label(id)).filter(|id| !self.model.networks.contains_key(id));
        self.existing_vpc = mentioned.unique().exactly_one().ok();

        for resource in
            self.inventory.all(&["aws_vpc_ipv4_cidr_block_association", "aws_vpc_ipv6_cidr_block_association"])
        {
            let block = RANGES.iter().find_map(|(name, family)| Some((resource.get(name)?, *family)));
            let Some((vpc, (block, family))) = resource.get("vpc_id").zip(block) else { continue };
            let (id, range) = (self.vpc(vpc), self.range(block, family));
            self.model.networks.entry(id).and_modify(|vpc| vpc.ranges.push(range));
        }
        self.read_resolvers();
    }

    pub(super) fn read_subnets(&mut self) {
        for resource in self.inventory.all(&["aws_subnet"]) {
            let Some(vpc) = resource.get("vpc_id") else { continue };
            let (body, vpc) = (&resource.body, self.vpc(vpc));
            let native = body.flag_or("ipv6_native", false);
            let unseen = self.model.networks.get(&vpc).and_then(|vpc| vpc.unseen.clone());
            let subnet = Subnet {
                name: short_name(resource),
                zone: self.zone_of(resource),
                ipv4: Setting {
                    value: native
                        .value
                        .clone()
                        .map(|native| if native { None } else { self.subnet_range(body, Family::Ipv4) }),
                    place: native.place.or(header(resource)),
                },
                ipv6: Setting { value: Ok(self.subnet_range(body, Family::Ipv6)), place: header(resource) },
                assigns_ipv6: any([native.value, body.flag_or("assign_ipv6_address_on_creation", false).value]),
                assigns_public_ipv4: body.flag_or("map_public_ip_on_launch", false).value,
                dns64: body.flag_or("enable_dns64", false),
                reserved: RESERVED,
                edge_filter: match unseen {
                    Some(doubt) if !self.default_acl_is_open(&vpc) => Err(doubt),
                    _ => Ok(None),
                },
                unseen: may_not_exist(resource),
                place: header(resource),
                ..Subnet::new(id_of(resource), vpc.clone(), Ok(self.built_ins.of(BuiltIn::RouteTable, &vpc)))
            };
            let names = [
                "private_dns_hostname_type_on_launch",
                "enable_resource_name_dns_a_record_on_launch",
                "enable_resource_name_dns_aaaa_record_on_launch",
            ];
            self.own.subnet_naming.insert(subnet.id.clone(), naming(body, names));
            self.model.subnets.insert(subnet.id.clone(), subnet);
        }
    }

    fn zone_of(&self, subnet: &Resource) -> Known<AvailabilityZone> {
        let picked =
            || Doubt::new(format!("AWS picks the zone of {} at apply", subnet.address), "set its `availability_zone`");
        self.zone(subnet.body.first(&["availability_zone", "availability_zone_id"]).ok_or_else(picked)?)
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
