//! The public addresses and names that a plan or a state has recorded.

use std::collections::HashMap;
use std::net::IpAddr;

use super::Reader;
use crate::check::Host;
use crate::check::network::model::{Gateway, Id, Nat, ReservedAddress};

impl Reader<'_> {
    pub(super) fn read_recorded_hosts(&mut self) {
        let mut numbers: HashMap<Id, IpAddr> = HashMap::new();
        for (text, reference) in &self.configuration.recorded_hosts {
            let (resource, attribute) = (reference.address.to_string(), reference.attribute().to_owned());
            let host = Host::parse(text);
            match host {
                Host::Ip(ip) if attribute == "public_ip" => drop(numbers.insert(resource.as_str().into(), ip)),
                // Whose a private address is depends on the VPC that dials it.
                Host::Ip(_) => continue,
                _ => {}
            }
            self.own.recorded.insert(host, Host::Attribute { resource, attribute });
        }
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
}
