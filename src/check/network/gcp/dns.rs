//! Cloud DNS: zones, their records, and the policies that send queries elsewhere.

use super::Google;
use crate::check::network::model::{Forwarding, Zone};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, host};
use crate::check::{Doubt, Host, Id, Known, Obstacle};
use crate::net::canonical_name;
use crate::terraform::{Resource, Value};

const ZONE: &[&str] = &["google_dns_managed_zone"];

impl Google<'_> {
    pub(super) fn read_dns(&mut self) {
        for resource in self.resources.all(ZONE) {
            self.add_zone(resource);
        }
        for record in self.resources.all(&["google_dns_record_set"]) {
            let (Some(zone), Some(name)) = (record.get("managed_zone"), record.get("name")) else { continue };
            // Records name their zone by its `name`, and not by its domain.
            let zone = match self.find(ZONE, zone, record) {
                Ok(found) => found.map_or_else(|| zone.spelled().into(), id_of),
                Err(doubt) => {
                    self.strays.push(doubt);
                    zone.spelled().into()
                }
            };
            let mut values = Vec::from_iter(record.items_of("rrdatas").iter().map(host));
            if !record.items_of("routing_policy").is_empty() {
                let reason = format!("the `routing_policy` of {} is not modelled", record.address);
                values.push(Host::Unknown {
                    reason,
                    help: "accept this unknown if every address in it works".to_owned(),
                });
            }
            self.model.add_record(record, zone, text(name), values);
        }
        for policy in self.resources.all(&["google_dns_policy", "google_dns_response_policy"]) {
            let is_response_policy = policy.address.kind() == "google_dns_response_policy";
            let redirects =
                ["alternative_name_server_config", "dns64_config"].iter().any(|it| !policy.items_of(it).is_empty());
            if is_response_policy || redirects {
                for network in self.networks_in(&policy.body, policy) {
                    self.model.dns.unread.insert(network, answers_elsewhere(policy));
                }
            }
        }
    }

    fn add_zone(&mut self, resource: &Resource) {
        let name = resource.str_of("dns_name").map(canonical_name);
        let visibility = resource.items_of("private_visibility_config").first();
        let networks = visibility.map(|block| self.networks_in(block, resource)).unwrap_or_default();
        if ["forwarding_config", "peering_config"].iter().any(|it| !resource.items_of(it).is_empty()) {
            for network in networks {
                let (domain, doubt) = (name.clone().filter(|name| !name.is_empty()), answers_elsewhere(resource));
                if domain.is_none() {
                    self.model.dns.unread.insert(network.clone(), doubt.clone());
                }
                self.model.dns.forwarding.push(Forwarding { network, domain, is_exception: false, doubt });
            }
            return;
        }
        let is_private = resource.body.is("visibility", "private", "public").value;
        if let Err(doubt) = &is_private {
            self.model.doubt_part(&id_of(resource), doubt);
        }
        let zone = Zone { name, private: is_private == Ok(true), networks, complete: true, place: header(resource) };
        self.model.dns.zones.insert(id_of(resource), zone);
    }

    fn networks_in(&mut self, block: &Value, user: &Resource) -> Vec<Id> {
        block.items_of("networks").iter().map(|network| self.network(network.get("network_url"), user)).collect()
    }
}

fn text(value: &Value) -> Known<String> {
    value.as_str().map(str::to_owned).ok_or_else(|| doubt_about(value, "a name"))
}

fn answers_elsewhere(resource: &Resource) -> Doubt {
    let reason = format!("{} has queries answered in a way that is not modelled", resource.address);
    let help = "give the name's `addresses` under `names` in facts.yaml, or accept this unknown";
    Obstacle::unknown(reason, help).by(id_of(resource)).at(header(resource)).into()
}
