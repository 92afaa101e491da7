//! An EFS file system's name, which gives the mount target in the client's own zone.

use super::AwsParts;
use super::attributes::AddressAttribute;
use crate::check::model::known::exists;
use crate::check::network::model::{Placement, Subnet};
use crate::check::network::trace::{DnsAnswer, Resolved, Walk, unresolvable};
use crate::check::{Cause, Doubt, Id, Known, Obstacle};
use crate::logic::{all, any};
use crate::source::Span;

const NFS_PORT: u16 = 2049;

#[derive(Clone, Debug, Default)]
pub struct FileSystem {
    pub mount_targets: Vec<Id>,
    pub is_in_one_zone: bool,
    /// Set if it may have further mount targets.
    pub unseen: Option<Doubt>,
    pub place: Option<Span>,
}

/// Its interface is the model's service of the same ID.
#[derive(Clone, Debug)]
pub struct MountTarget {
    pub file_system: Id,
    /// Set if it may not exist.
    pub doubt: Option<Doubt>,
}

impl AwsParts {
    /// `None` unless the field is a file system's or a mount target's.
    pub(super) fn follow_efs_field<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        field: AddressAttribute<'_>,
    ) -> Option<Resolved<DnsAnswer<'a>>> {
        let Some((id, target)) = self.mount_targets.get_key_value(field.resource) else {
            let is_its_name = matches!(field.name, "id" | "dns_name" | "file_system_id");
            return if is_its_name { self.look_up_file_system(walk, origin, field.resource) } else { None };
        };
        match field.name {
            "dns_name" | "file_system_id" => self.look_up_file_system(walk, origin, &target.file_system),
            "mount_target_dns_name" => Some(use_amazon_resolver(walk, origin).map(|()| self.mount(walk, id))),
            "ip_address" | "ipv6_address" => Some(Ok(DnsAnswer { from_dns: false, ..self.mount(walk, id) })),
            _ => None,
        }
    }

    pub(super) fn look_up_file_system<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        id: &str,
    ) -> Option<Resolved<DnsAnswer<'a>>> {
        let (id, file_system) = self.file_systems.get_key_value(id)?;
        Some(use_amazon_resolver(walk, origin).and_then(|()| self.in_own_zone(walk, origin, id, file_system)))
    }

    fn in_own_zone<'a>(
        &self,
        walk: &mut Walk<'a>,
        origin: Placement<'a>,
        id: &Id,
        file_system: &FileSystem,
    ) -> Resolved<DnsAnswer<'a>> {
        let model = walk.model;
        let is_near = |target: &Id| {
            let subnets = model.services.get(target).into_iter().flat_map(|service| &service.subnets);
            any(subnets.filter_map(|id| model.subnets.get(id)).map(|subnet| serves(walk, subnet, origin.subnet)))
        };
        let mut possible = None;
        for target in &file_system.mount_targets {
            match is_near(target) {
                Ok(true) => return Ok(self.mount(walk, target)),
                Ok(false) => {}
                Err(doubt) => possible = possible.or(Some((target, doubt))),
            }
        }
        if let Some((target, doubt)) = possible {
            walk.doubt(&doubt);
            return Ok(self.mount(walk, target));
        }
        if let Some(doubt) = file_system.unseen.as_ref().or(model.incomplete.get(id)) {
            return Err(doubt.obstacle().into());
        }
        let subnet = &origin.subnet.name;
        let reason =
            format!("{id} has no mount target in the zone of subnet {subnet}, so its name does not resolve there");
        let help = "add an `aws_efs_mount_target` in each zone that mounts it";
        let obstacle = if file_system.is_in_one_zone && !file_system.mount_targets.is_empty() {
            Obstacle::unknown(reason, "accept this unknown if the mount names the file system's zone")
        } else {
            unresolvable(reason, help)
        };
        Err(obstacle.rooted_in(format!("mount targets of {id}")).by(id.clone()).at(file_system.place.clone()).into())
    }

    fn mount<'a>(&self, walk: &mut Walk<'a>, id: &Id) -> DnsAnswer<'a> {
        walk.trace.hop_through(id.clone(), format!("goes to the mount target {id}"));
        if let Some(target) = self.mount_targets.get(id) {
            walk.known_or_doubt(exists(&target.doubt));
        }
        if walk.port != NFS_PORT {
            let reason = format!("{id} listens on {NFS_PORT}, not on {}", walk.port);
            walk.meet(Obstacle::new(Cause::NoListener, reason, format!("dial port {NFS_PORT}")).by(id.clone()));
        }
        walk.model.services.get(id).map(DnsAnswer::of_service).unwrap_or_default()
    }
}

/// Only Amazon's resolver knows these names, and only in the mount targets' own VPC.
fn use_amazon_resolver<'a>(walk: &mut Walk<'a>, origin: Placement<'a>) -> Resolved<()> {
    walk.use_resolver(origin)?;
    walk.use_private_dns(origin);
    Ok(())
}

fn serves(walk: &Walk<'_>, target: &Subnet, client: &Subnet) -> Known<bool> {
    all([walk.share_network(target, client), target.shares_zone_with(client)])
}
