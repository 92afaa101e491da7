//! The account's default VPC, taken to be as AWS makes it. Facts override each part of that.

use ipnet::IpNet;

use super::values::Attributes;
use super::{Reader, id_of};
use crate::check::Id;
use crate::check::network::model::AvailabilityZone;
use crate::facts::aws::{ExistingSubnet, ExistingVpc, WayOut};
use crate::net::v4;
use crate::terraform::{Resource, Value};

/// The ID of the default VPC, and of its subnets taken as one. A zone or another region follows after ` in `.
pub const DEFAULT: &str = "default";
const RANGE: IpNet = v4(172, 31, 0, 16);

pub struct DefaultSubnet {
    pub vpc: Id,
    pub zone: AvailabilityZone,
}

pub fn is_default(id: &str) -> bool {
    id.strip_prefix(DEFAULT).is_some_and(|rest| rest.is_empty() || rest.starts_with(" in "))
}

impl<'a> Reader<'a> {
    /// The resources that take the default VPC or one of its subnets over stand for it, as data sources do.
    pub(super) fn adopt_defaults(&mut self) {
        for resource in self.inventory.all(&["aws_default_vpc", "aws_default_subnet"]) {
            let found = match resource.get("availability_zone") {
                Some(zone) => self.default_subnets(resource, zone.items()),
                None => vec![self.default_vpc(resource)],
            };
            if !self.facts.aws.describes(resource.address.as_str()) {
                self.own.found.insert(id_of(resource), found);
            }
        }
    }

    pub(super) fn read_default_settings(&mut self) {
        for resource in self.inventory.all(&["aws_default_vpc", "aws_default_subnet"]) {
            let Some(id) = self.own.found.get(resource.address.as_str()).and_then(|it| it.first()).cloned() else {
                continue;
            };
            if resource.address.kind() == "aws_default_vpc" {
                self.ensure_vpc(&id, None);
                self.model.networks.entry(id).and_modify(|vpc| {
                    vpc.resolver.is_on = resource.body.flag_or("enable_dns_support", true);
                    vpc.resolver.serves_private_names = resource.body.flag_or("enable_dns_hostnames", true);
                });
            } else {
                self.ensure_subnet(&id, None);
                let assigns = resource.body.flag_or("map_public_ip_on_launch", true).value;
                self.model.subnets.entry(id).and_modify(|subnet| subnet.assigns_public_ipv4 = assigns);
            }
        }
    }

    /// That of the region which `user` is in.
    pub(super) fn default_vpc(&mut self, user: &'a Resource) -> Id {
        let region = user.region_name();
        let id = match region {
            Some(other) if region != self.inventory.main_region() => Id::from(format!("{DEFAULT} in {other}")),
            _ => Id::from(DEFAULT),
        };
        self.default_regions.extend(region.map(|region| (id.clone(), region)));
        id
    }

    /// The default subnet of each zone. Without zones, one that stands for them all.
    pub(super) fn default_subnets(&mut self, user: &'a Resource, zones: &[Value]) -> Vec<Id> {
        let vpc = self.default_vpc(user);
        let zones = zones.iter().map(|zone| self.zone(zone).map(|zone| (format!("{DEFAULT} in {zone}").into(), zone)));
        let zones: Vec<(Id, _)> = zones.collect::<Result<_, _>>().unwrap_or_default();
        let zones = if zones.is_empty() { vec![(vpc.clone(), AvailabilityZone::Every)] } else { zones };
        let ids = zones.iter().map(|(id, _)| id.clone()).collect();
        self.defaults.extend(zones.into_iter().map(|(id, zone)| (id, DefaultSubnet { vpc: vpc.clone(), zone })));
        ids
    }

    pub(super) fn vpc_facts(&self, id: &str) -> ExistingVpc {
        let given = self.facts.aws.vpcs.get(id).cloned().unwrap_or_default();
        if !is_default(id) {
            return given;
        }
        ExistingVpc {
            cidrs: if given.cidrs.is_empty() { vec![RANGE] } else { given.cidrs },
            default_acl_open: given.default_acl_open.or(Some(true)),
            amazon_dns: given.amazon_dns.or(Some(true)),
            way_out: given.way_out.or(Some(WayOut::InternetGateway)),
            ..given
        }
    }

    /// Which part of the VPC's range a default subnet has differs between accounts, so each is given the whole.
    pub(super) fn subnet_facts(&self, id: &str) -> ExistingSubnet {
        let given = self.facts.aws.subnets.get(id);
        let Some(DefaultSubnet { vpc, .. }) = self.defaults.get(id) else { return given.cloned().unwrap_or_default() };
        let given = given.or(self.facts.aws.subnets.get(vpc.as_ref())).cloned().unwrap_or_default();
        let whole = self.vpc_facts(vpc);
        ExistingSubnet {
            vpc: given.vpc.or(Some(vpc.to_string())),
            cidrs: if given.cidrs.is_empty() { whole.cidrs } else { given.cidrs },
            acl_open: given.acl_open.or(whole.default_acl_open),
            dns64: given.dns64.or(Some(false)),
            assigns_public_address: given.assigns_public_address.or(Some(true)),
            ..given
        }
    }
}
