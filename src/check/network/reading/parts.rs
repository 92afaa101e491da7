//! The parts of a network that clouds write alike: ports, ranges, records, and what balancers say of machines.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::resources::id_of;
use super::values::{Attributes, doubt_about, header, host, may_not_exist};
use crate::check::network::model::{
    Family, Gateway, Model, OwnedAddress, PrivateNetwork, Range, Record, Route, RouteTable, Subnet,
};
use crate::check::{Doubt, Host, Id, JOIN_PORTS, Known, Machine, Obstacle, Setting};
use crate::net::canonical_name;
use crate::net::ip_range;
use crate::terraform::{Resource, Value};

/// From `443` or `80-85`.
pub fn ports(value: &Value) -> Known<RangeInclusive<u16>> {
    let parse = || {
        let text = value.to_str()?;
        let (first, last) = text.split_once('-').unwrap_or((&text, &text));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
    };
    parse().ok_or_else(|| doubt_about(value, "a port, or a range of ports"))
}

/// A range in numbers. A bare address is a range of one.
pub fn cidr(value: &Value) -> Known<IpNet> {
    let range = value.as_str().and_then(ip_range);
    range.map(|range| range.trunc()).ok_or_else(|| doubt_about(value, "a range of addresses"))
}

/// The IPv4 range in the argument `name`.
pub fn ipv4_range(block: &Value, name: &str) -> Setting<Option<Range>> {
    let range = block.get(name).map(|value| match cidr(value) {
        Ok(range) => Range::Net(range),
        Err(doubt) => Range::Unknown(Family::Ipv4, doubt),
    });
    Setting { value: Ok(range), place: block.line(name) }
}

/// The address that the argument `name` writes out.
pub fn pinned_address(block: &Value, name: &str) -> Option<IpAddr> {
    block.get(name)?.as_str()?.parse().ok()
}

/// The doubt over whether a nested block, or the resource that it is in, exists.
pub fn may_be_absent(resource: &Resource, block: &Value) -> Option<Doubt> {
    may_not_exist(resource).or_else(|| block.may_exist().or(block.as_unknown()).map(Doubt::from))
}

impl Model {
    /// Adds a cloud's public side, which is a network, a subnet and a route table of that one ID.
    pub fn add_public_side(&mut self, id: &str) -> Id {
        let (id, gateway): (Id, Id) = (id.into(), "the internet".into());
        let route = |family: Family| Route::new(id.clone(), Range::Net(family.everywhere()), Ok(gateway.clone()), None);
        self.route_tables.insert(id.clone(), RouteTable::new(Family::BOTH.map(route).into(), None));
        self.gateways.insert(gateway, Gateway::Internet);
        self.networks.insert(id.clone(), PrivateNetwork::default());
        let subnet = Subnet::new(id.clone(), id.clone(), Ok(id.clone()));
        self.subnets.insert(id.clone(), Subnet { is_on_internet: true, ..subnet });
        id
    }

    /// Notes whose address an attribute of `resource` is.
    pub fn name_address(&mut self, resource: &Id, attribute: &str, address: OwnedAddress) {
        let host = Host::attribute(resource, attribute);
        self.owners.insert(host, address);
    }

    /// Notes that the cloud picks an address in `subnet` for `owner`, so that any literal there may be that one.
    pub fn pick_address(&mut self, subnet: &Id, owner: &Resource) {
        let Some(subnet) = self.subnets.get_mut(subnet) else { return };
        let reason = format!("{} picks the address of {}", self.phrases.cloud, owner.address);
        let doubt = Obstacle::unknown(reason, self.phrases.describe_address).at(header(owner));
        subnet.unseen.get_or_insert_with(|| doubt.into());
    }

    /// A range as a rule names it: in numbers, or as the address of a machine or a balancer, with or without `/32`.
    pub fn range_in(&self, value: &Value) -> Known<Range> {
        let doubt = match cidr(value) {
            Ok(range) => return Ok(Range::Net(range)),
            Err(doubt) => doubt,
        };
        let is_public =
            |subnet: Option<&Id>| subnet.and_then(|id| self.subnets.get(id)).is_some_and(|it| it.is_on_internet);
        let (owner, family, public) = match self.owners.get(&host(value)) {
            Some(OwnedAddress::Public(id)) => (id, Family::Ipv4, true),
            Some(OwnedAddress::Interface(id, family)) => {
                (id, *family, is_public(self.interfaces.get(id).and_then(|it| it.subnets.first())))
            }
            Some(OwnedAddress::Balancer { id, subnet, family, public }) => {
                (id, *family, *public || is_public(subnet.as_ref()))
            }
            Some(OwnedAddress::Name(_) | OwnedAddress::Nobody(_)) | None => return Err(doubt),
        };
        // A wider range holds others' addresses too.
        let is_alone = ["}", "}/32", "}/64", "}/128"].iter().any(|ending| value.spelled().ends_with(ending));
        if is_alone { Ok(Range::Single { owner: owner.clone(), family, public }) } else { Err(doubt) }
    }

    /// Adds the record that `resource` makes, by its `type`.
    pub fn add_record(&mut self, resource: &Resource, zone: Id, name: Known<String>, values: Vec<Host>) {
        let name = name.map(|name| canonical_name(&name));
        let (family, name) = match resource.body.text("type").as_ref().map(Option::as_deref) {
            Ok(Some("A")) => (Some(Family::Ipv4), name),
            Ok(Some("AAAA")) => (Some(Family::Ipv6), name),
            Ok(Some("CNAME")) => (None, name),
            Err(doubt) => (None, Err(doubt.clone())),
            Ok(_) => {
                self.dns.other_records.extend(name.ok().map(|name| ((zone, name), id_of(resource))));
                return;
            }
        };
        let record = Record::new(id_of(resource), zone, name, family, values);
        self.dns.records.push(Record { doubt: may_not_exist(resource), place: header(resource), ..record });
    }

    /// Takes each machine that a balancer sends joins to for a member of a cluster.
    pub fn mark_members(&self, machines: &mut [Machine<'_>]) {
        let mut members = std::collections::HashMap::new();
        for listener in self.balancers.values().flat_map(|balancer| &balancer.listeners) {
            for group in listener.target_groups().filter_map(|id| self.target_groups.get(id)) {
                let mut ports = listener.traffic.iter().map(|traffic| traffic.ports.start()).chain(&group.port);
                let Some(port) = ports.find(|port| JOIN_PORTS.contains(port)) else { continue };
                let targets = group.targets.iter().flatten().filter_map(|it| self.interfaces.get(&it.interface));
                members.extend(targets.map(|interface| (&self.holder(interface).id, port)));
            }
        }
        for machine in machines {
            if let Some(port) = members.get(machine.id()) {
                machine.member_because = Some(format!("is a load balancer's target on port {port}"));
            }
        }
    }
}
