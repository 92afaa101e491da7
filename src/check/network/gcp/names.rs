//! What only Google Cloud answers for: its APIs, the metadata server, instances' internal names and managed services.

use std::net::{IpAddr, Ipv6Addr};
use std::ops::ControlFlow;

use ipnet::IpNet;

use super::Google;
use super::links::{is_same, project_of, zone_of};
use super::machines::{INSTANCES, MANAGERS};
use crate::check::network::model::{CloudService, Family, NetworkAddress, OwnedAddress, Placement};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::header;
use crate::check::network::trace::{DnsAnswer, Platform, Recipient, Resolved, Walk, unresolvable};
use crate::check::{Cause, Host, Obstacle};
use crate::logic::Undecided;
use crate::net::{is_in_zone, v4};
use crate::terraform::Resource;

/// `private.googleapis.com`, `restricted.googleapis.com`, and the range that some APIs answer from directly.
pub const API_RANGES: [IpNet; 3] = [
    IpNet::new_assert(IpAddr::V4(std::net::Ipv4Addr::new(199, 36, 153, 8)), 30),
    IpNet::new_assert(IpAddr::V4(std::net::Ipv4Addr::new(199, 36, 153, 4)), 30),
    v4(34, 126, 0, 18),
];

/// The domains that Private Google Access leads to.
const API_DOMAINS: [&str; 9] = [
    "googleapis.com",
    "gcr.io",
    "pkg.dev",
    "packages.cloud.google.com",
    "dl.google.com",
    "accounts.google.com",
    "gstatic.com",
    "cloudfunctions.net",
    "run.app",
];

const METADATA_IPV6: Ipv6Addr = Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254);

impl Platform for Google<'_> {
    fn dial_own<'a>(&'a self, walk: &mut Walk<'a>, origin: Placement<'a>, host: &Host) -> ControlFlow<()> {
        let is_metadata = match host {
            Host::Name(name) => matches!(name.as_str(), "metadata" | "metadata.google.internal"),
            Host::Ip(ip) => *ip == METADATA_IPV6 || *ip == crate::net::METADATA_IPV4,
            _ => false,
        };
        if !is_metadata {
            return ControlFlow::Continue(());
        }
        walk.pass(&origin.interface.id);
        if walk.dialled.is_some_and(|dialled| dialled.request.lacks_token) {
            let reason = "the metadata server refuses a request without the header `Metadata-Flavor: Google`";
            walk.meet(Obstacle::new(Cause::Metadata, reason, "add `-H 'Metadata-Flavor: Google'`"));
        }
        walk.trace.hop("the metadata server answers, so no route or firewall rule applies");
        ControlFlow::Break(())
    }

    fn attribute<'a>(
        &'a self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        resource: &str,
        attribute: &str,
        _depth: usize,
    ) -> Resolved<DnsAnswer<'a>> {
        let of_cluster = self.control_planes.get(resource).and_then(|it| it.endpoint_for(walk, origin, attribute));
        let answer = of_cluster.or_else(|| self.databases.get(resource)?.answer(walk, attribute));
        answer.ok_or_else(|| Obstacle::not_modelled(resource, attribute).into())
    }

    fn own_name<'a>(
        &'a self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        name: &str,
    ) -> Resolved<Option<DnsAnswer<'a>>> {
        let fixed = ["private.googleapis.com", "restricted.googleapis.com"]
            .iter()
            .zip(API_RANGES)
            .find(|(own, _)| **own == name);
        if let Some((_, range)) = fixed {
            return Ok(Some(DnsAnswer::of(Family::Ipv4, Recipient::Outside(NetworkAddress::within(range)))));
        }
        if API_DOMAINS.iter().any(|domain| is_in_zone(name, domain)) {
            return Ok(Some(walk.on_internet(name, Some(CloudService::named("Google's APIs")), Some(&Family::BOTH))));
        }
        let Some(instance) = self.instance_named(origin, name)? else { return Ok(None) };
        walk.trace.hop_through(id_of(instance), format!("{name} is the internal name of {}", instance.address));
        walk.follow_address(origin, &OwnedAddress::Interface(id_of(instance), Family::Ipv4), 0).map(Some)
    }
}

impl<'a> Google<'a> {
    /// The instance whose internal name this is: `NAME.ZONE.c.PROJECT.internal`, or `NAME` within its zone.
    fn instance_named(&self, origin: Placement<'_>, name: &str) -> Resolved<Option<&'a Resource>> {
        let doubt = |reason: String, help: &str| Err(Obstacle::unknown(reason, help).into());
        let labels: Vec<&str> = name.split('.').collect();
        let (short, zone, project) = match labels[..] {
            [short] => (short, None, None),
            [short, "c", project, "internal"] => (short, None, Some(project)),
            [short, zone, "c", project, "internal"] => (short, Some(zone), Some(project)),
            [.., "lb", _, "internal"] => {
                return doubt(format!("{name} is the name of a balancer"), "use the forwarding rule's `service_name`");
            }
            _ => return Ok(None),
        };
        let is_in_network = |it: &&Resource| {
            let interface = self.model.interfaces.get(it.address.as_str());
            interface.is_none_or(|it| self.model.placements(it).any(|it| it.subnet.network == origin.subnet.network))
        };
        let is_called = |it: &&Resource| it.get("name").is_some_and(|own| own.as_str() == Some(short));
        let Some(instance) = self.resources.all(INSTANCES).into_iter().filter(is_in_network).find(is_called) else {
            let mut named_later = self.resources.all(&[INSTANCES, MANAGERS].concat()).into_iter();
            if named_later
                .any(|it| MANAGERS.contains(&it.address.kind()) || it.get("name").is_some_and(|it| !it.is_known()))
            {
                return doubt(
                    format!("{name} may be an instance whose name is made up later"),
                    "name its address by reference",
                );
            }
            return Ok(None);
        };
        let (own_zone, own_project) = (zone_of(instance), project_of(instance));
        let full = format!("{short}.{own_zone}.c.{own_project}.internal");
        let is_right = |written: Option<&str>, own: &str| written.is_none_or(|it| is_same(it, own) != Ok(false));
        if !is_right(zone, &own_zone) || !is_right(project, &own_project) {
            let obstacle = unresolvable(format!("{} is called {full}", instance.address), "use that name");
            return Err(obstacle.by(id_of(instance)).at(header(instance)).into());
        }
        let client = self.machines.iter().find(|it| *it.id() == origin.interface.id).and_then(|it| it.resource);
        let is_in_zone = match (zone, client) {
            (Some(zone), _) => is_same(zone, &own_zone),
            (None, Some(client)) if project.is_none() && !client.address.kind().contains("_region_") => {
                is_same(&zone_of(client), &own_zone)
            }
            (None, _) => Err(Undecided),
        };
        if is_in_zone != Ok(true) {
            return doubt(
                format!("whether {name} resolves depends on the project's kind of internal DNS"),
                &format!("use {full}"),
            );
        }
        Ok(Some(instance))
    }
}
