//! Route 53 zones and records, and Cloud Map's.

use itertools::Itertools;

use super::values::{Attributes, doubt_about, header, host, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::model::{Family, Record, RoutingPolicy, Zone};
use crate::check::{Host, Id, Known, Obstacle};
use crate::net::{canonical_name, is_in_zone};
use crate::terraform::{Resource, Value};

const ADDRESS_KEYS: [&str; 3] = ["AWS_INSTANCE_IPV4", "AWS_INSTANCE_IPV6", "AWS_INSTANCE_CNAME"];
const BY_LOCATION: [&str; 4] =
    ["cidr_routing_policy", "geolocation_routing_policy", "geoproximity_routing_policy", "latency_routing_policy"];

impl Reader<'_> {
    pub(super) fn read_dns(&mut self) {
        self.model.dns.facts = self.facts.names.clone();
        self.read_zones();
        let records =
            self.inventory.all(&["aws_route53_record"]).into_iter().filter_map(|resource| self.record(resource));
        self.model.dns.records = records.collect();
        let others =
            self.inventory.all(&["aws_route53_record"]).into_iter().filter_map(|resource| self.other_record(resource));
        self.model.dns.other_records = others.collect();
        self.read_cloud_map();
        self.read_interface_endpoints();
        let private = self.model.dns.zones.iter().filter(|(_, zone)| zone.private).map(|(id, _)| id.clone());
        for id in &private.collect_vec() {
            self.ask_for_zone(id);
        }
    }

    /// A private namespace is a private zone, and each service is a name for the instances that are registered in it.
    fn read_cloud_map(&mut self) {
        for namespace in self.inventory.all(&["aws_service_discovery_private_dns_namespace"]) {
            let zone = Zone {
                name: namespace.str_of("name").map(canonical_name),
                private: true,
                networks: Vec::from_iter(namespace.get("vpc").map(|vpc| self.identity_or_label(vpc))),
                complete: namespace.may_exist.is_none(),
                place: header(namespace),
            };
            self.model.dns.zones.insert(id_of(namespace), zone);
        }
        let instances = self.inventory.all(&["aws_service_discovery_instance"]).into_iter();
        let instances =
            instances.filter_map(|it| Some((self.linked(&it.body, &["service_id"])?.ok()?, it.get("attributes")?)));
        let instances = instances.into_group_map();
        for service in self.inventory.all(&["aws_service_discovery_service"]) {
            let mut blocks = service.items_of("dns_config").iter().chain([&service.body]);
            let Some(zone) = blocks.find_map(|block| block.get("namespace_id")) else { continue };
            let (id, zone) = (id_of(service), self.identity_or_label(zone));
            let (Some(name), true) = (service.get("name"), self.model.dns.zones.contains_key(&zone)) else {
                continue;
            };
            let registered = instances.get(&id).into_iter().flatten();
            let mut values =
                registered.flat_map(|it| ADDRESS_KEYS.iter().filter_map(|key| it.get(key))).map(host).collect_vec();
            if values.is_empty() {
                let reason = format!("the instances of {id} are registered at run time");
                values.push(Host::Unknown { reason, help: "give the name under `names` in facts.yaml".to_owned() });
            }
            let record = Record::new(id, zone.clone(), self.full_name(name, &zone), None, values);
            self.model.dns.records.push(Record { doubt: may_not_exist(service), place: header(service), ..record });
        }
    }

    /// A name that does not end in its zone's gets that appended.
    fn full_name(&self, name: &Value, zone: &str) -> Known<String> {
        let apex = self.model.dns.zones.get(zone).and_then(|zone| zone.name.as_deref());
        name.as_str().map(canonical_name).ok_or_else(|| doubt_about(name, "a name")).map(|name| match apex {
            Some(apex) if name.is_empty() => apex.to_owned(),
            Some(apex) if !is_in_zone(&name, apex) => format!("{name}.{apex}"),
            _ => name,
        })
    }

    fn read_zones(&mut self) {
        for (id, zone) in &self.facts.aws.hosted_zones {
            let vpcs = zone.vpcs.iter().map(|vpc| vpc.as_str().into()).collect();
            let zone = Zone {
                name: Some(canonical_name(&zone.name)),
                private: zone.private,
                networks: vpcs,
                ..Zone::default()
            };
            self.model.dns.zones.insert(id.as_str().into(), zone);
        }
        let created = self.inventory.all(&["aws_route53_zone"]).into_iter().map(|resource| (resource, true));
        let mut existing = self.inventory.data("aws_route53_zone");
        existing.retain(|data| !self.own.found.contains_key(data.address.as_str()));
        for (resource, complete) in created.chain(existing.into_iter().map(|resource| (resource, false))) {
            let vpcs = resource.items_of("vpc").iter().chain([&resource.body]).filter_map(|block| block.get("vpc_id"));
            let vpcs: Vec<_> = vpcs.map(|vpc| self.identity_or_label(vpc)).collect();
            let zone = Zone {
                name: resource.str_of("name").map(canonical_name),
                private: !vpcs.is_empty() || resource.body.flag_or("private_zone", false).value == Ok(true),
                complete: complete && resource.may_exist.is_none(),
                place: header(resource),
                networks: vpcs,
            };
            self.model.dns.zones.entry(id_of(resource)).or_insert(zone);
        }
        for resource in self.inventory.all(&["aws_route53_zone_association"]) {
            let Some((zone, vpc)) = resource.get("zone_id").zip(resource.get("vpc_id")) else { continue };
            let (id, vpc) = (self.identity_or_label(zone), self.identity_or_label(vpc));
            let zone = self.model.dns.zones.entry(id).or_default();
            zone.private = true;
            zone.networks.push(vpc);
        }
    }

    fn other_record(&self, resource: &Resource) -> Option<((Id, String), Id)> {
        if ["A", "AAAA", "CNAME"].contains(&resource.get("type")?.as_str()?) || resource.may_exist.is_some() {
            return None;
        }
        let zone = self.identity_or_label(resource.get("zone_id")?);
        let name = self.full_name(resource.get("name")?, &zone).ok()?;
        Some(((zone, name), id_of(resource)))
    }

    fn record(&self, resource: &Resource) -> Option<Record> {
        let kind = resource.body.text("type");
        let family = match kind.as_ref().map(Option::as_deref) {
            Ok(Some("A")) => Some(Family::Ipv4),
            Ok(Some("AAAA")) => Some(Family::Ipv6),
            Ok(Some("CNAME")) => None,
            // A record of which not even the name is known is usually one that validates a certificate.
            Err(_) if resource.get("name").is_some_and(Value::is_known) => None,
            _ => return None,
        };
        let zone = self.identity_or_label(resource.get("zone_id")?);
        let name = self.full_name(resource.get("name")?, &zone);
        let aliases = resource.items_of("alias").iter().filter_map(|alias| alias.get("name"));
        let values = aliases.chain(resource.items_of("records")).map(host).collect_vec();
        let is_address = |value: &Host| match value {
            Host::Attribute { attribute, .. } => attribute.ends_with("_ip"),
            value => matches!(value, Host::Ip(_)),
        };
        let is_name = |value: &Host| match value {
            Host::Attribute { attribute, .. } => {
                matches!(attribute.as_str(), "dns_name" | "fqdn" | "private_dns" | "public_dns")
            }
            value => matches!(value, Host::Name(_)),
        };
        let mut held = resource.items_of("records").iter().map(host);
        let mistyped = match family {
            None => held.any(|it| is_address(&it)).then_some((
                "a CNAME that holds an address gives a name that most clients cannot resolve",
                "make it a record of type A",
            )),
            Some(_) => held.any(|it| is_name(&it)).then_some((
                "Route 53 refuses an address record that holds a name",
                "make it a CNAME, or give it an `alias` block",
            )),
        };
        let mistyped =
            mistyped.map(|(reason, help)| Obstacle::unknown(reason, help).at(resource.body.line("type")).into());
        Some(Record {
            policy: policy(resource),
            doubt: may_not_exist(resource).or(kind.err()).or(mistyped),
            place: header(resource),
            ..Record::new(id_of(resource), zone, name, family, values)
        })
    }
}

fn policy(record: &Resource) -> RoutingPolicy {
    let block = |name| record.items_of(name).first();
    let weight = block("weighted_routing_policy").map(|policy| policy.number("weight"));
    let is_secondary =
        block("failover_routing_policy").is_some_and(|it| it.is("type", "SECONDARY", "").value == Ok(true));
    let is_checked = record.body.first(&["health_check_id"]).is_some()
        || block("alias").is_some_and(|alias| alias.flag_or("evaluate_target_health", false).value != Ok(false));
    if is_secondary || weight == Some(Ok(Some(0))) {
        RoutingPolicy::Standby
    } else if is_checked || matches!(weight, Some(Err(_))) || BY_LOCATION.iter().any(|name| block(name).is_some()) {
        RoutingPolicy::Sometimes
    } else {
        RoutingPolicy::Always
    }
}
