//! Interface endpoints, which take over AWS's own names, and the resources that add to them.

use std::collections::HashMap;

use itertools::Itertools;

use super::values::{Attributes, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::aws::own::InterfaceEndpoint;
use crate::check::network::model::{CloudService, Family, ManagedService, ServiceKind};
use crate::check::{Doubt, Id};
use crate::logic::{all, any, not};
use crate::terraform::{Resource, Value};

const SUBNET: &str = "aws_vpc_endpoint_subnet_association";
const GROUP: &str = "aws_vpc_endpoint_security_group_association";
const PRIVATE_DNS: &str = "aws_vpc_endpoint_private_dns";

impl<'a> Reader<'a> {
    pub(super) fn read_interface_endpoints(&mut self) {
        let mut additions: HashMap<Id, Vec<&Resource>> = HashMap::new();
        let mut stray = None;
        for addition in self.inventory.all(&[SUBNET, GROUP, PRIVATE_DNS]) {
            match self.linked(&addition.body, &["vpc_endpoint_id"]) {
                Some(Ok(endpoint)) => additions.entry(endpoint).or_default().push(addition),
                Some(Err(doubt)) => stray = Some(doubt),
                None => {}
            }
        }
        for resource in self.inventory.all(&["aws_vpc_endpoint"]) {
            let additions = additions.remove(resource.address.as_str()).unwrap_or_default();
            self.read_interface_endpoint(resource, &additions, stray.as_ref());
        }
    }

    fn has_gateway_endpoint(&self, vpc: &Id, service: &CloudService) -> bool {
        self.inventory.all(&["aws_vpc_endpoint"]).into_iter().any(|endpoint| {
            endpoint.body.is("vpc_endpoint_type", "Gateway", "Gateway").value == Ok(true)
                && self.linked(&endpoint.body, &["vpc_id"]) == Some(Ok(vpc.clone()))
                && self.service_of(endpoint).is_some_and(|own| own.serves(service))
        })
    }

    /// `stray` is set if something adds to an endpoint that is not known, and so perhaps to this one.
    fn read_interface_endpoint(&mut self, resource: &'a Resource, additions: &[&'a Resource], stray: Option<&Doubt>) {
        let body = &resource.body;
        let is_interface = body.is("vpc_endpoint_type", "Interface", "Gateway").value;
        if is_interface == Ok(false) {
            return;
        }
        let Some(vpc) = resource.get("vpc_id") else { return };
        let vpc = self.vpc(vpc);
        let added = |kind| additions.iter().filter(move |it| it.address.kind() == kind);
        let switches =
            added(PRIVATE_DNS).chain([&resource]).map(|it| it.body.flag_or("private_dns_enabled", false).value);
        let is_on = any(switches.chain(stray.cloned().map(Err)));
        let Some(service) = self.service_of(resource) else {
            // It may be for any service.
            if is_on != Ok(false)
                && let Some(unknown) = resource.get("service_name").and_then(Value::as_unknown)
            {
                self.own.unknown_endpoints.insert(vpc, unknown.into());
            }
            return;
        };
        let configured = resource.items_of("subnet_configuration").iter().chain(added(SUBNET).map(|it| &it.body));
        let subnets = resource.items_of("subnet_ids").iter().chain(configured.filter_map(|it| it.get("subnet_id")));
        let subnets = self.subnets_in(&subnets.cloned().collect_vec());

        let mut groups = resource.items_of("security_group_ids").to_vec();
        let replaces_default =
            added(GROUP).any(|it| it.body.flag_or("replace_default_association", false).value == Ok(true));
        let default_from = if replaces_default { None } else { subnets.first() };
        let mut membership = self.membership(&groups, default_from);
        groups = added(GROUP).filter_map(|it| it.get("security_group_id")).cloned().collect();
        membership.add(self.membership(&groups, None));
        membership.unseen = membership.unseen.or(stray.cloned());

        let options = resource.items_of("dns_options").first();
        let is_for_others = match options {
            Some(options) => options.flag_or("private_dns_only_for_inbound_resolver_endpoint", false).value,
            // AWS then turns it on for S3, and leaves the VPC's own machines to the gateway endpoint.
            None => Ok(service.name == "s3" && self.has_gateway_endpoint(&vpc, &service)),
        };
        let has_subnet = any([Ok(!subnets.is_empty())].into_iter().chain(stray.cloned().map(Err)));
        let records =
            options.and_then(|it| it.get("dns_record_ip_type")?.as_str()).filter(|it| *it != "service-defined");
        let pinned = resource.items_of("subnet_configuration").iter().flat_map(|it| [it.get("ipv4"), it.get("ipv6")]);
        let private_dns = all([has_subnet, is_interface, is_on, not(is_for_others), exists(&may_not_exist(resource))]);
        let interfaces = ManagedService {
            id: id_of(resource),
            name: service.name.as_str().into(),
            kind: ServiceKind::Endpoint,
            families: match records.or(resource.str_of("ip_address_type")) {
                Some("dualstack") => Family::BOTH.to_vec(),
                Some("ipv6") => vec![Family::Ipv6],
                _ => vec![Family::Ipv4],
            },
            addresses: pinned.flatten().filter_map(|ip| ip.as_str()?.parse().ok()).collect(),
            unplaced: None,
            membership,
            subnets,
        };
        self.model.services.insert(id_of(resource), interfaces);
        self.own.endpoints.insert(id_of(resource), InterfaceEndpoint { vpc, service, private_dns });
    }
}
