//! The names of AWS's own services and instances, and the interface endpoints that take them over.

use std::net::IpAddr;

use super::AwsParts;
use crate::check::network::aws::services::ServiceHost;
use crate::check::network::model::{CloudService, Family, Placement};
use crate::check::network::trace::{DnsAnswer, Resolved, Walk};
use crate::check::{Direction, Doubt, Id, Known};

const HTTPS: u16 = 443;

/// A VPC endpoint of type `Interface`. Its interfaces are the model's service of the same ID.
#[derive(Clone, Debug)]
pub struct InterfaceEndpoint {
    pub vpc: Id,
    pub service: CloudService,
    /// It takes over its service's usual name.
    pub private_dns: Known<bool>,
}

impl AwsParts {
    pub(super) fn look_up_own<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        name: &str,
    ) -> Resolved<Option<DnsAnswer<'a>>> {
        if let Some(ip) = address_in_name(name) {
            walk.use_private_dns(origin);
            return Ok(Some(DnsAnswer { from_dns: true, ..DnsAnswer::of(Family::Ipv4, walk.identify(origin, ip)?) }));
        }
        // A mount names a file system by its ID, alone or before the rest of its name.
        let (first, rest) = name.split_once('.').unwrap_or((name, "efs."));
        if rest.starts_with("efs.")
            && let Some(answer) = self.look_up_file_system(walk, origin, first)
        {
            return answer.map(Some);
        }
        Ok(ServiceHost::at(name).map(|host| self.look_up_service(walk, origin, name, host)))
    }

    pub(super) fn look_up_service<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        name: &str,
        ServiceHost { mut service, dual_stack }: ServiceHost,
    ) -> DnsAnswer<'a> {
        let vpc = &origin.subnet.network;
        let home = walk.model.networks.get(vpc).and_then(|vpc| vpc.region.as_ref());
        // A name without a region is served from us-east-1, or for STS by no endpoint at all.
        let is_global = service.region.is_none() && name.split('.').count() == 3 && name.ends_with(".com");
        if is_global && self.settings_of(origin).has_region {
            service.region = Some(if service.name == "sts" { "global" } else { "us-east-1" }.to_owned());
        }
        service.region = service.region.or(home.cloned());
        let serves = |endpoint: &InterfaceEndpoint| {
            endpoint.vpc == *vpc && endpoint.service.serves(&service) && endpoint.private_dns != Ok(false)
        };
        // An endpoint takes over only the service's usual name, not its dual-stack one.
        let can_be_taken = !dual_stack && !walk.asks_only_the_internet(origin);
        if can_be_taken && let Some((id, endpoint)) = self.endpoints.iter().find(|(_, endpoint)| serves(endpoint)) {
            walk.known_or_doubt(endpoint.private_dns.clone());
            walk.use_private_dns(origin);
            return name_of_endpoint(walk, id);
        }
        let families = if dual_stack { &Family::BOTH[..] } else { &[Family::Ipv4] };
        let mut answer = walk.on_internet(name, Some(service), Some(families));
        if can_be_taken {
            answer.doubt_if_blocked = self.unknown_endpoints.get(vpc).or(unseen_endpoints(walk, origin)).cloned();
        }
        answer
    }
}

/// A VPC that the files neither make nor describe may have endpoints, which help a machine whose groups let it ask.
fn unseen_endpoints<'a>(walk: &Walk<'a>, origin: Placement<'a>) -> Option<&'a Doubt> {
    let vpc = walk.model.networks.get(&origin.subnet.network).filter(|vpc| vpc.unseen.is_some())?;
    let groups = &origin.interface.membership.filters;
    let mut rules = groups.iter().flat_map(|group| walk.model.rules_for(group, HTTPS));
    let may_ask = rules.any(|rule| rule.direction == Direction::Egress);
    if !may_ask {
        return None;
    }
    vpc.resolver.is_asked.value.as_ref().err()
}

pub fn name_of_endpoint<'a>(walk: &mut Walk<'a>, id: &Id) -> DnsAnswer<'a> {
    walk.trace.hop_through(id.clone(), format!("{id} takes over the name"));
    walk.model.services.get(id).map(DnsAnswer::of_service).unwrap_or_default()
}

/// The address in an instance's own name, such as `ip-10-0-1-5.ec2.internal`.
fn address_in_name(name: &str) -> Option<IpAddr> {
    let (label, domain) = name.strip_prefix("ip-")?.split_once('.')?;
    if domain != "ec2.internal" && !domain.ends_with(".compute.internal") {
        return None;
    }
    label.replace('-', ".").parse().ok()
}
