//! Route 53 zones and records, and the interface endpoints that take over AWS's own names.

use super::values::{Attributes, doubt_about, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::Host;
use crate::check::model::known::{Doubt, all, exists};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::{InterfaceEndpoint, Record, Zone};
use crate::net::{canonical_name, is_in_zone};
use crate::terraform::{Resource, Value};

impl Reader<'_> {
    pub(super) fn read_dns(&mut self) {
        self.network.dns.facts = self.facts.names.clone();
        self.read_zones();
        let records = self.all(&["aws_route53_record"]).into_iter().filter_map(|resource| self.record(resource));
        self.network.dns.records = records.collect();
        if let Some(rule) = self.all(&["aws_route53_resolver_rule_association"]).first() {
            let reason = format!("{} forwards some names to other servers", rule.address);
            self.network.dns.forwarding = Some(Doubt::new(reason, "give the name under `names` in facts.yaml"));
        }
        for resource in self.all(&["aws_vpc_endpoint"]) {
            self.read_interface_endpoint(resource);
        }
    }

    fn read_zones(&mut self) {
        for (id, zone) in &self.facts.aws.hosted_zones {
            let vpcs = zone.vpcs.iter().map(|vpc| vpc.as_str().into()).collect();
            let zone = Zone { name: Some(canonical_name(&zone.name)), private: zone.private, vpcs, ..Zone::default() };
            self.network.dns.zones.insert(id.as_str().into(), zone);
        }
        let created = self.all(&["aws_route53_zone"]).into_iter().map(|resource| (resource, true));
        for (resource, complete) in
            created.chain(self.data("aws_route53_zone").into_iter().map(|resource| (resource, false)))
        {
            let vpcs = resource.items_of("vpc").iter().chain([&resource.body]).filter_map(|block| block.get("vpc_id"));
            let vpcs: Vec<_> = vpcs.map(|vpc| self.identity_or_label(vpc)).collect();
            let zone = Zone {
                name: resource.get("name").and_then(Value::as_str).map(canonical_name),
                private: !vpcs.is_empty() || resource.body.flag_or("private_zone", false).value == Ok(true),
                complete: complete && resource.may_exist.is_none(),
                place: header(resource),
                vpcs,
            };
            self.network.dns.zones.entry(id_of(resource)).or_insert(zone);
        }
        for resource in self.all(&["aws_route53_zone_association"]) {
            let Some((zone, vpc)) = resource.get("zone_id").zip(resource.get("vpc_id")) else { continue };
            let (id, vpc) = (self.identity_or_label(zone), self.identity_or_label(vpc));
            let zone = self.network.dns.zones.entry(id).or_default();
            zone.private = true;
            zone.vpcs.push(vpc);
        }
    }

    fn record(&self, resource: &Resource) -> Option<Record> {
        let family = match resource.get("type")?.as_str()? {
            "A" => Some(Family::Ipv4),
            "AAAA" => Some(Family::Ipv6),
            "CNAME" => None,
            _ => return None,
        };
        let zone = self.identity_or_label(resource.get("zone_id")?);
        let apex = self.network.dns.zones.get(&zone).and_then(|zone| zone.name.as_deref());
        let name = resource.get("name")?;
        let name =
            name.as_str().map(canonical_name).ok_or_else(|| doubt_about(name, "a name")).map(|name| match apex {
                Some(apex) if name.is_empty() => apex.to_owned(),
                Some(apex) if !is_in_zone(&name, apex) => format!("{name}.{apex}"),
                _ => name,
            });
        let aliases = resource.items_of("alias").iter().filter_map(|alias| alias.get("name"));
        let values = aliases.chain(resource.items_of("records")).map(host).collect();
        Some(Record {
            id: id_of(resource),
            zone,
            name,
            family,
            values,
            doubt: may_not_exist(resource),
            place: header(resource),
        })
    }

    fn read_interface_endpoint(&mut self, resource: &Resource) {
        let body = &resource.body;
        let is_interface = body.is("vpc_endpoint_type", "Interface", "Gateway").value;
        let Some((vpc, service)) =
            resource.get("vpc_id").zip(self.service_of(resource)).filter(|_| is_interface != Ok(false))
        else {
            return;
        };
        let subnets: Vec<_> = resource.items_of("subnet_ids").iter().map(|subnet| self.subnet(subnet)).collect();
        let endpoint = InterfaceEndpoint {
            vpc: self.vpc(vpc),
            service,
            private_dns: all([
                Ok(!subnets.is_empty()),
                is_interface,
                body.flag_or("private_dns_enabled", false).value,
                exists(&may_not_exist(resource)),
            ]),
            families: match resource.get("ip_address_type").and_then(Value::as_str) {
                Some("dualstack") => Family::BOTH.to_vec(),
                Some("ipv6") => vec![Family::Ipv6],
                _ => vec![Family::Ipv4],
            },
            membership: self.membership(resource.items_of("security_group_ids"), subnets.first()),
            subnets,
        };
        self.network.endpoints.insert(id_of(resource), endpoint);
    }
}

/// What a record points at. An alias may have `dualstack.` before the balancer's name.
fn host(value: &Value) -> Host {
    if let Some(text) = value.as_str() {
        return Host::parse(text);
    }
    let script = value.script();
    let symbol = script.placeholders_in(script.text()).next().map(|(_, placeholder)| &placeholder.symbol);
    match symbol {
        Some(crate::terraform::Symbol::Reference(reference)) => {
            Host::Attribute { resource: reference.address.to_string(), attribute: reference.attribute().to_owned() }
        }
        _ => {
            let doubt = doubt_about(value, "a name or an address").obstacle();
            Host::Unknown { reason: doubt.reason, help: doubt.help }
        }
    }
}
