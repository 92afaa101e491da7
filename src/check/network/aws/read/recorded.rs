//! The public addresses and names that a plan or a state has recorded.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use super::Reader;
use super::values::Attributes;
use crate::check::network::model::{Balancer, Gateway, Id, Nat, ReservedAddress};
use crate::check::{Doubt, Host, Obstacle};

impl Reader<'_> {
    pub(super) fn read_recorded_hosts(&mut self) {
        let mut numbers: HashMap<Id, IpAddr> = HashMap::new();
        let mut applied = BTreeSet::new();
        for (text, reference) in &self.configuration.recorded_hosts {
            let (resource, attribute) = (reference.address.to_string(), reference.attribute().to_owned());
            let host = Host::parse(text);
            match host {
                Host::Ip(ip) if attribute == "public_ip" => drop(numbers.insert(resource.as_str().into(), ip)),
                // Whose a private address is depends on the VPC that dials it.
                Host::Ip(_) => continue,
                _ => {}
            }
            applied.insert(reference.address.as_str());
            self.own.recorded.insert(host, Host::Attribute { resource, attribute });
        }
        let balancers = applied.into_iter().filter_map(|id| self.model.balancers.get(id));
        self.own.unrecorded_front = balancers.filter(|it| self.has_unrecorded_address(it)).map(unrecorded).next();
        for interface in self.model.interfaces.values_mut() {
            match &mut interface.reserved_address {
                Some(elastic) => elastic.number = numbers.get(&elastic.id).or(numbers.get(&interface.id)).copied(),
                None if numbers.contains_key(&interface.id) => {
                    let (id, number) = (interface.id.clone(), numbers.get(&interface.id).copied());
                    interface.reserved_address = Some(ReservedAddress { number, ..ReservedAddress::new(id, false) });
                }
                None => {}
            }
        }
        for gateway in self.model.gateways.values_mut() {
            if let Gateway::Nat(Nat { public_address: Ok(Some(elastic)), .. }) = gateway {
                elastic.number = numbers.get(&elastic.id).copied();
            }
        }
    }

    /// Terraform records a balancer's name, but of its public addresses only the Elastic IPs.
    fn has_unrecorded_address(&self, balancer: &Balancer) -> bool {
        let mappings = self.inventory.made(&balancer.id).map_or(&[][..], |it| it.items_of("subnet_mapping"));
        let is_pinned = !mappings.is_empty() && mappings.iter().all(|it| it.first(&["allocation_id"]).is_some());
        balancer.internal.value != Ok(true) && !balancer.addresses_complete && !is_pinned
    }
}

fn unrecorded(balancer: &Balancer) -> Doubt {
    let reason = format!("it may be one of the public addresses of {}, which Terraform does not record", balancer.id);
    let help = "name the balancer instead, or list its addresses under `aws.loadBalancerAddresses` in facts.yaml";
    Obstacle::unknown(reason, help).at(balancer.place.clone()).into()
}
