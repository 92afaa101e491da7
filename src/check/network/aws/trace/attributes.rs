//! Where an attribute that is known only after apply leads, and whether AWS gives it a value at all.

use super::Placement;
use super::answer::{Answer, Destination, Resolved, unresolvable};
use super::balancer::Front;
use super::walk::Walk;
use crate::check::network::aws::address::Family;
use crate::check::network::aws::services::AwsService;
use crate::check::{Cause, Obstacle};

impl<'a> Walk<'a> {
    /// An attribute such as `aws_lb.api.dns_name` or `aws_instance.server.private_ip`.
    pub fn attribute(
        &mut self,
        origin: Placement<'a>,
        resource: &str,
        attribute: &str,
        depth: usize,
    ) -> Resolved<Answer<'a>> {
        let field = attribute.split(['[', '.']).next().unwrap_or_default();
        let Some(found) = self.network.found.get(resource) else {
            return self.own_attribute(origin, resource, field, depth);
        };
        let mut answer = Answer::default();
        for id in found {
            answer.merge(self.own_attribute(origin, id, field, depth)?, None);
        }
        Ok(answer)
    }

    fn own_attribute(
        &mut self,
        origin: Placement<'a>,
        resource: &str,
        field: &str,
        depth: usize,
    ) -> Resolved<Answer<'a>> {
        let network = self.network;
        if let Some(balancer) = network.balancers.get(resource).filter(|_| field.ends_with("dns_name")) {
            return self.name_of_balancer(origin, balancer);
        }
        if let Some(service) = AwsService::behind(resource, field) {
            self.use_resolver(origin)?;
            let service = AwsService { region: network.regions.get(resource).cloned(), ..service };
            return Ok(self.aws_service(origin, &format!("{resource}.{field}"), service));
        }
        if let Some(record) = network.record(resource) {
            let name = record.name.clone().map_err(|doubt| doubt.obstacle())?;
            return self.look_up_name(origin, &name, depth);
        }
        if let Some(database) =
            network.databases.get(resource).filter(|_| field == "address" || field.ends_with("endpoint"))
        {
            let is_instance = resource.split('.').any(|part| part == "aws_db_instance");
            let has_port = self.dialled.is_some_and(|dialled| dialled.request.has_port_of_host);
            return self.name_of_database(origin, database, has_port || (is_instance && field == "endpoint"));
        }
        if let Some((id, endpoint)) = network.endpoints.get_key_value(resource).filter(|_| field == "dns_entry") {
            self.use_resolver(origin)?;
            return Ok(self.name_of_endpoint(id, endpoint));
        }
        if let Some(machine) = network.machine_behind(resource) {
            self.trace.hop_through(machine.id.clone(), format!("{resource}.{field} leads to {}", machine.name));
            let mut answer = Answer::default();
            for placement in network.placements(machine) {
                answer.merge(self.attribute_of_machine(origin, placement, resource, field)?, None);
            }
            return Ok(answer);
        }
        let front = network.balancers.values().find_map(|balancer| {
            let (_, subnet) = balancer.elastic_ips.iter().find(|(id, _)| **id == *resource)?;
            Some(Front { balancer, public: true, interface: network.subnets.get(subnet).map(|subnet| (subnet, None)) })
        });
        Ok(Answer::of(Family::Ipv4, Destination::Balancer(front.ok_or_else(|| not_modelled(resource, field))?)))
    }

    fn attribute_of_machine(
        &mut self,
        origin: Placement<'a>,
        target: Placement<'a>,
        resource: &str,
        field: &str,
    ) -> Resolved<Answer<'a>> {
        let private = Destination::Machine(target, None);
        Ok(match field {
            "private_ip" | "private_ips" | "private_ip_list" => Answer::of(Family::Ipv4, private),
            "ipv6_addresses" | "ipv6_address_list" => Answer::of(Family::Ipv6, private),
            "public_ip" | "public_ips" | "address" => {
                self.require_public_attribute(target, resource, field)?;
                Answer::of(Family::Ipv4, Destination::PublicSide(target))
            }
            "private_dns" | "private_dns_name" => self.private_name(origin, target)?,
            "public_dns" => {
                self.require_public_attribute(target, resource, field)?;
                self.use_resolver(origin)?;
                let Some(vpc) = self.network.vpcs.get(&target.subnet.vpc) else { return Ok(Answer::default()) };
                if *target.machine.id == *resource
                    && self.known_or_doubt(vpc.dns_hostnames.value.clone()) == Some(false)
                {
                    let reason = format!("{resource}.public_dns is empty while `enable_dns_hostnames` is off");
                    let obstacle = unresolvable(reason, "set `enable_dns_hostnames = true` on the VPC");
                    return Err(obstacle.at(vpc.dns_hostnames.place.clone()).into());
                }
                // Inside its VPC, Amazon's resolver gives the private address for this name.
                let vpcs = [origin.subnet.vpc.clone(), target.subnet.vpc.clone()];
                let is_near = vpcs[0] == vpcs[1] || self.network.dns.shared_names.contains(&vpcs);
                let is_inside = is_near && !self.asks_only_the_internet(origin);
                let destination = if is_inside { private } else { Destination::PublicSide(target) };
                Answer { from_dns: true, ..Answer::of(Family::Ipv4, destination) }
            }
            _ => return Err(not_modelled(resource, field).into()),
        })
    }

    /// An instance's public attributes are read when it is created, before an Elastic IP can be attached to it.
    fn require_public_attribute(&mut self, target: Placement<'a>, resource: &str, field: &str) -> Resolved<()> {
        let machine = target.machine;
        let refusal = |reason: String, help: String| {
            let place = machine.wants_public_ipv4.place.clone().or(machine.place.clone());
            Err(Obstacle::new(Cause::NoPublicAddress, reason, help).by(machine.id.clone()).at(place).into())
        };
        match &machine.elastic_ip {
            Some(elastic) if elastic.is_attached_later && *machine.id == *resource && field != "public_ips" => refusal(
                format!("{resource}.{field} is read before {} is attached, so it is empty or soon stale", elastic.id),
                format!("use {}.{field}, or the instance's `private_ip`", elastic.id),
            ),
            _ if self.known_or_doubt(target.public_ipv4()).is_some_and(|address| address.is_none()) => refusal(
                format!("{resource}.{field} is empty, since {} gets no public IPv4 address", machine.name),
                "use its `private_ip`, or set `associate_public_ip_address = true`".to_owned(),
            ),
            _ => Ok(()),
        }
    }

    /// A name that is made from the IPv4 address always has an A record. One that is made from the ID has those asked for.
    fn private_name(&mut self, origin: Placement<'a>, target: Placement<'a>) -> Resolved<Answer<'a>> {
        self.use_resolver(origin)?;
        self.use_private_dns(origin);
        let naming = target.machine.naming.or(target.subnet.naming);
        let is_ipv6_only = target.has(Family::Ipv4) == Ok(false);
        let (a, aaaa) = match naming.by_resource.unwrap_or(is_ipv6_only) {
            true => (naming.a_record == Some(true), naming.aaaa_record.unwrap_or(is_ipv6_only)),
            false => (true, false),
        };
        if !a && !aaaa {
            let reason = format!("{} is named after its ID, and asks for no record of that name", target.machine.name);
            let help = "set `enable_resource_name_dns_a_record = true` in `private_dns_name_options`";
            return Err(unresolvable(reason, help).at(target.machine.place.clone()).into());
        }
        let mut answer = Answer::looked_up();
        for (family, _) in Family::BOTH.into_iter().zip([a, aaaa]).filter(|(_, has_record)| *has_record) {
            answer.add(family, Destination::Machine(target, None));
        }
        Ok(answer)
    }
}

fn not_modelled(resource: &str, field: &str) -> Obstacle {
    if resource.split('.').any(|part| part == "aws_eip") {
        let reason = format!("nothing in the files attaches {resource} to a machine or a load balancer");
        return Obstacle::unknown(reason, "attach it, or accept this unknown if a machine takes it as it boots");
    }
    let reason = format!("what answers at {resource}.{field} is not in the files, or is not modelled");
    Obstacle::unknown(reason, "accept this unknown if the address is reachable")
}
