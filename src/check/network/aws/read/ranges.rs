//! Address ranges as rules, routes and subnets write them.

use ipnet::IpNet;

use super::Reader;
use super::values::{Attributes, doubt_about};
use crate::check::Doubt;
use crate::check::network::aws::services::service_of_endpoint;
use crate::check::network::model::{Carved, CloudService, Family, Id, Range};
use crate::terraform::{Mode, Reference, Resource, SubnetSize, Symbol, Value};

/// The length of the IPv6 block that AWS generates for a VPC.
const GENERATED_LENGTH: u8 = 56;

impl Reader<'_> {
    /// A CIDR, in an attribute that holds this family.
    pub(super) fn range(&self, value: &Value, family: Family) -> Range {
        let value = self.as_written(value);
        let range = match (value.as_str(), value.as_symbol()) {
            (Some(text), _) => text.parse().ok().map(|net: IpNet| Range::Net(net.trunc())),
            (_, Some(symbol)) => self.symbolic_range(symbol, family),
            _ => single_address(value, family),
        };
        range.unwrap_or_else(|| Range::Unknown(family, doubt_about(value, "a CIDR range")))
    }

    fn symbolic_range(&self, symbol: &Symbol, family: Family) -> Option<Range> {
        if let Symbol::Reference(reference) = symbol {
            let id = self.looked_up_id(reference);
            let cidrs = match reference.address.kind() {
                "aws_vpc_endpoint" | "aws_prefix_list" => {
                    return self.service_of(self.configuration.resource(&reference.address)?).map(Range::Service);
                }
                "aws_vpc" | "aws_default_vpc" => Some(self.vpc_facts(&id).cidrs),
                "aws_subnet" => self.facts.aws.subnets.get(&*id).map(|subnet| subnet.cidrs.clone()),
                _ => None,
            };
            if let Some(net) = cidrs.into_iter().flatten().find(|net| Family::of(net.addr()) == family) {
                return Some(Range::Net(net));
            }
        }
        self.carved(symbol, family).map(Range::Carved)
    }

    /// A `data` block that is given an `id` stands for the thing with that ID.
    fn looked_up_id(&self, reference: &Reference) -> Id {
        let given = self.configuration.resource(&reference.address).and_then(|resource| resource.get("id"));
        given
            .filter(|id| id.as_reference().is_none())
            .map_or_else(|| self.subject(reference).into(), |id| self.identity_or_label(id))
    }

    fn carved(&self, symbol: &Symbol, family: Family) -> Option<Carved> {
        match symbol {
            Symbol::Reference(reference) if reference.attribute().ends_with("cidr_block") => {
                let resource = self.configuration.resource(&reference.address)?;
                let vpc = match reference.address.kind() {
                    "aws_vpc" | "aws_default_vpc" => self.looked_up_id(reference),
                    "aws_vpc_ipv6_cidr_block_association" => self.identity_or_label(resource.get("vpc_id")?),
                    _ => return None,
                };
                let managed = reference.address.is_managed();
                Some(Carved { network: vpc, family, managed, bits: 0, number: 0 })
            }
            Symbol::Subnet(subnet) => {
                let whole = self.carved(&subnet.of, family)?;
                let more = match subnet.size {
                    SubnetSize::NewBits(bits) => bits,
                    SubnetSize::Prefix(length) => length.checked_sub(GENERATED_LENGTH.checked_add(whole.bits)?)?,
                };
                let number = whole.number.checked_shl(more.into())? | subnet.number;
                Some(Carved { bits: whole.bits.checked_add(more)?, number, ..whole })
            }
            _ => None,
        }
    }

    /// What a prefix list holds.
    pub(super) fn prefix_list(&self, value: &Value) -> Vec<Range> {
        let list = value
            .as_reference()
            .and_then(|it| self.inventory.made(self.subject(it)).or(self.configuration.resource(&it.address)));
        if let Some(service) = list.and_then(|list| self.service_of(list)) {
            return vec![Range::Service(service)];
        }
        match list {
            Some(list) if list.address.kind() == "aws_ec2_managed_prefix_list" && list.address.is_managed() => {
                let family = if list.body.is("address_family", "IPv6", "").value == Ok(true) {
                    Family::Ipv6
                } else {
                    Family::Ipv4
                };
                let separate =
                    self.inventory.all(&["aws_ec2_managed_prefix_list_entry"]).into_iter().map(|entry| &entry.body);
                let separate =
                    separate.filter(|entry| self.linked(entry, &["prefix_list_id"]) == Some(self.identity(value)));
                let entries = list.items_of("entry").iter().chain(separate);
                entries.filter_map(|entry| Some(self.range(entry.get("cidr")?, family))).collect()
            }
            _ => {
                let doubt = Doubt::new(
                    format!("what the prefix list {value} holds is not in the files"),
                    "write its ranges out",
                );
                Family::BOTH.map(|family| Range::Unknown(family, doubt.clone())).to_vec()
            }
        }
    }

    /// The service that an endpoint, or an AWS-managed prefix list, stands for.
    pub(super) fn service_of(&self, resource: &Resource) -> Option<CloudService> {
        if resource.address.mode() == Mode::Data
            && let Some(owner) = resource.body.first(&["prefix_list_id", "id"]).and_then(Value::as_reference)
            && owner.address.kind() == "aws_vpc_endpoint"
            && owner.address.is_managed()
        {
            return self.service_of(self.configuration.resource(&owner.address)?);
        }
        let is_by_name = |filter: &&Value| filter.str_of("name") == Some("prefix-list-name");
        let filtered = resource.items_of("filter").iter().find(is_by_name).and_then(|it| it.items_of("values").first());
        let name = resource.body.first(&["service_name", "name"]).or(filtered)?;
        let service = match name.as_reference() {
            Some(lookup) => {
                CloudService::named(self.configuration.resource(&lookup.address)?.get("service")?.as_str()?)
            }
            None => service_of_endpoint(name.script().text())?,
        };
        // A name that is written out without a region is a global service's.
        if name.as_str().is_some() {
            return Some(service);
        }
        let own = resource.region().and_then(Value::as_str).map(str::to_owned);
        Some(CloudService { region: service.region.or(own), ..service })
    }
}

/// `"${aws_eip.nat.public_ip}/32"` and its kin.
fn single_address(value: &Value, family: Family) -> Option<Range> {
    let script = value.script();
    let (place, placeholder) = script.placeholders_in(script.text()).next()?;
    let Symbol::Reference(reference) = &placeholder.symbol else { return None };
    let is_whole = place.start == 0 && matches!(script.text().get(place.end..), Some("/32" | "/128"));
    let public = match reference.attribute() {
        "public_ip" | "address" => true,
        "private_ip" | "private_ips" | "ipv6_addresses" => false,
        _ => return None,
    };
    let is_modelled =
        matches!(reference.address.kind(), "aws_eip" | "aws_instance" | "aws_nat_gateway" | "aws_network_interface");
    let is_ours = reference.address.is_managed() || reference.address.kind() == "aws_eip";
    (is_whole && is_modelled && is_ours).then(|| Range::Single {
        owner: reference.address.as_str().into(),
        family,
        public,
    })
}
