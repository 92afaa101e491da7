//! EFS file systems and their mount targets.

use super::databases::families;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::aws::own::{FileSystem, MountTarget};
use crate::check::network::model::{ManagedService, ServiceKind};
use crate::check::{Doubt, Id};
use crate::terraform::{Resource, Value};

impl Reader<'_> {
    pub(super) fn read_file_systems(&mut self) {
        for resource in self.inventory.all(&["aws_efs_file_system"]) {
            let file_system = FileSystem {
                is_in_one_zone: resource.body.first(&["availability_zone_name"]).is_some(),
                place: header(resource),
                ..FileSystem::default()
            };
            self.own.file_systems.insert(id_of(resource), file_system);
        }
        let mut stray = None;
        for resource in self.inventory.all(&["aws_efs_mount_target"]) {
            let Some((owner, subnet)) = resource.get("file_system_id").zip(resource.get("subnet_id")) else { continue };
            self.add_mount_target(resource, subnet);
            if !is_from_missing_module(owner) {
                stray = stray.or(self.identity(owner).err());
            }
            let owner = self.identity_or_label(owner);
            let file_system = self.own.file_systems.entry(owner.clone()).or_insert_with(|| existing(&owner));
            file_system.mount_targets.push(id_of(resource));
            let target = MountTarget { file_system: owner, doubt: may_not_exist(resource) };
            self.own.mount_targets.insert(id_of(resource), target);
        }
        for file_system in self.own.file_systems.values_mut() {
            file_system.unseen = file_system.unseen.take().or(stray.clone());
        }
    }

    fn add_mount_target(&mut self, resource: &Resource, subnet: &Value) {
        let subnets = self.subnets_in(std::slice::from_ref(subnet));
        let pinned = ["ip_address", "ipv6_address"].map(|name| resource.get(name)?.as_str()?.parse().ok());
        let service = ManagedService {
            id: id_of(resource),
            name: id_of(resource),
            kind: ServiceKind::Store,
            membership: self.membership(resource.items_of("security_groups"), subnets.first()),
            families: families(resource.str_of("ip_address_type")),
            addresses: pinned.into_iter().flatten().collect(),
            unplaced: None,
            subnets,
        };
        self.model.services.insert(id_of(resource), service);
    }
}

fn existing(id: &Id) -> FileSystem {
    let reason = format!("the file system {id} already exists, so its other mount targets are not in the files");
    let unseen = Some(Doubt::new(reason, "accept this unknown if it has one in each zone of its clients"));
    FileSystem { unseen, ..FileSystem::default() }
}
