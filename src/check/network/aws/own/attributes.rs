//! Where an attribute that is known only after apply leads, and whether AWS gives it a value at all.

use super::AwsParts;
use super::names::name_of_endpoint;
use crate::check::network::aws::services::ServiceHost;
use crate::check::network::model::{Family, Gateway, Interface, Model, OwnedAddress, Placement};
use crate::check::network::trace::{DnsAnswer, Recipient, Resolved, Walk, unresolvable};
use crate::check::{Cause, Obstacle};

/// An attribute such as `aws_lb.api.dns_name` or `aws_instance.server.private_ip`, without any index.
#[derive(Clone, Copy)]
pub struct AddressAttribute<'t> {
    pub resource: &'t str,
    pub name: &'t str,
}

impl AwsParts {
    pub(super) fn follow_field<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        field: AddressAttribute<'_>,
        depth: usize,
    ) -> Resolved<DnsAnswer<'a>> {
        let (model, AddressAttribute { resource, name }) = (walk.model, field);
        if let Some(balancer) = model.balancers.get(resource)
            && name.ends_with("dns_name")
        {
            return walk.name_of_balancer(origin, balancer);
        }
        if let Some(mut host) = ServiceHost::behind(resource, name) {
            walk.use_resolver(origin)?;
            host.service.region = self.regions.get(resource).cloned();
            return Ok(self.look_up_service(walk, origin, &format!("{resource}.{name}"), host));
        }
        if let Some(record) = model.record(resource) {
            let name = record.name.clone().map_err(|doubt| doubt.obstacle())?;
            return walk.follow_address(origin, &OwnedAddress::Name(name), depth);
        }
        if let Some(answer) = self.databases.get(resource).and_then(|it| it.follow_field(walk, origin, name)) {
            return answer;
        }
        if let Some(answer) = self.follow_efs_field(walk, origin, field) {
            return answer;
        }
        if let Some((id, _)) = self.endpoints.get_key_value(resource)
            && name == "dns_entry"
        {
            walk.use_resolver(origin)?;
            return Ok(name_of_endpoint(walk, id));
        }
        if let Some(machine) = model.interface_behind(resource) {
            walk.trace.hop_through(machine.id.clone(), format!("{resource}.{name} leads to {}", machine.name));
            return self.field_of_machine(walk, origin, machine, field);
        }
        if let Some(address) = self.balancers_elastic_ips.get(resource) {
            return walk.follow_address(origin, address, depth);
        }
        Err(refusal_by_nat(model, resource).unwrap_or_else(|| not_modelled(field)).into())
    }

    fn field_of_machine<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        machine: &'a Interface,
        field: AddressAttribute<'_>,
    ) -> Resolved<DnsAnswer<'a>> {
        let (model, id) = (walk.model, machine.id.clone());
        let address = match field.name {
            "private_ip" | "private_ips" | "private_ip_list" => OwnedAddress::Interface(id, Family::Ipv4),
            "ipv6_addresses" | "ipv6_address_list" => OwnedAddress::Interface(id, Family::Ipv6),
            "public_ip" | "public_ips" | "address" => {
                model.placements(machine).try_for_each(|target| require_public_attribute(walk, target, field))?;
                OwnedAddress::Public(id)
            }
            "private_dns" | "private_dns_name" => {
                return DnsAnswer::merged(model.placements(machine).map(|to| self.private_name(walk, origin, to)));
            }
            "public_dns" => {
                return DnsAnswer::merged(
                    model.placements(machine).map(|to| self.public_name(walk, origin, to, field)),
                );
            }
            _ => return Err(not_modelled(field).into()),
        };
        walk.follow_address(origin, &address, 0)
    }

    fn public_name<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        target: Placement<'a>,
        field: AddressAttribute<'_>,
    ) -> Resolved<DnsAnswer<'a>> {
        require_public_attribute(walk, target, field)?;
        walk.use_resolver(origin)?;
        let Some(vpc) = walk.model.networks.get(&target.subnet.network) else { return Ok(DnsAnswer::default()) };
        let host_names = &vpc.resolver.serves_private_names;
        if *target.interface.id == *field.resource && walk.known_or_doubt(host_names.value.clone()) == Some(false) {
            let reason = format!("{}.public_dns is empty while `enable_dns_hostnames` is off", field.resource);
            let obstacle = unresolvable(reason, "set `enable_dns_hostnames = true` on the VPC");
            return Err(obstacle.at(host_names.place.clone()).into());
        }
        // Inside its VPC, Amazon's resolver gives the private address for this name.
        let both = [origin.subnet.network.clone(), target.subnet.network.clone()];
        let is_near = both[0] == both[1] || self.shared_names.contains(&both);
        let is_inside = is_near && !walk.asks_only_the_internet(origin);
        let destination = if is_inside { Recipient::Interface(target, None) } else { Recipient::PublicSide(target) };
        Ok(DnsAnswer { from_dns: true, ..DnsAnswer::of(Family::Ipv4, destination) })
    }

    /// A name that is made from the IPv4 address always has an A record. One that is made from the ID has those asked for.
    fn private_name<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        target: Placement<'a>,
    ) -> Resolved<DnsAnswer<'a>> {
        walk.use_resolver(origin)?;
        walk.use_private_dns(origin);
        let of_subnet = self.subnet_naming.get(&target.subnet.id).copied().unwrap_or_default();
        let naming = self.settings_of(target).naming.or(of_subnet);
        let is_ipv6_only = target.has(Family::Ipv4) == Ok(false);
        let (a, aaaa) = match naming.by_resource.unwrap_or(is_ipv6_only) {
            true => (naming.a_record == Some(true), naming.aaaa_record.unwrap_or(is_ipv6_only)),
            false => (true, false),
        };
        if !a && !aaaa {
            let reason =
                format!("{} is named after its ID, and asks for no record of that name", target.interface.name);
            let help = "set `enable_resource_name_dns_a_record = true` in `private_dns_name_options`";
            return Err(unresolvable(reason, help).at(target.interface.place.clone()).into());
        }
        let mut answer = DnsAnswer::looked_up();
        for (family, _) in Family::BOTH.into_iter().zip([a, aaaa]).filter(|(_, has_record)| *has_record) {
            answer.add(family, Recipient::Interface(target, None));
        }
        Ok(answer)
    }
}

/// An instance's public attributes are read when it is created, before an Elastic IP can be attached to it.
fn require_public_attribute(walk: &mut Walk<'_>, target: Placement<'_>, field: AddressAttribute<'_>) -> Resolved<()> {
    let (machine, AddressAttribute { resource, name }) = (target.interface, field);
    let refusal = |reason: String, help: String| {
        let place = machine.wants_public_ipv4.place.clone().or(machine.place.clone());
        Err(Obstacle::new(Cause::NoPublicAddress, reason, help).by(machine.id.clone()).at(place).into())
    };
    match &machine.reserved_address {
        Some(elastic) if elastic.is_attached_later && *machine.id == *resource && name != "public_ips" => refusal(
            format!("{resource}.{name} is read before {} is attached, so it is empty or soon stale", elastic.id),
            format!("use {}.{name}, or the instance's `private_ip`", elastic.id),
        ),
        _ if walk.known_or_doubt(target.public_ipv4()).is_some_and(|address| address.is_none()) => refusal(
            format!("{resource}.{name} is empty, since {} gets no public IPv4 address", machine.name),
            "use its `private_ip`, or set `associate_public_ip_address = true`".to_owned(),
        ),
        _ => Ok(()),
    }
}

/// `resource` may be a NAT gateway, or its Elastic IP.
fn refusal_by_nat(model: &Model, resource: &str) -> Option<Obstacle> {
    let (id, nat) = model.gateways.iter().find_map(|(id, gateway)| {
        let Gateway::Nat(nat) = gateway else { return None };
        let has_it = matches!(&nat.public_address, Ok(Some(elastic)) if *elastic.id == *resource);
        (has_it || **id == *resource).then_some((id, nat))
    })?;
    let reason = format!("that is an address of {id}, and a NAT gateway takes no connection");
    let help = "dial the machine at its own address, or through a load balancer";
    Some(Obstacle::new(Cause::NoListener, reason, help).by(id.clone()).at(nat.place.clone()))
}

fn not_modelled(AddressAttribute { resource, name }: AddressAttribute<'_>) -> Obstacle {
    if resource.split('.').any(|part| part == "aws_eip") {
        let reason = format!("nothing in the files attaches {resource} to a machine or a load balancer");
        return Obstacle::unknown(reason, "attach it, or accept this unknown if a machine takes it as it boots");
    }
    Obstacle::not_modelled(resource, name)
}
