//! Network interfaces, groups and Elastic IPs that are declared apart from their machines.

use std::collections::HashMap;

use super::identity::short_name;
use super::machines::{Layers, read_addresses};
use super::values::{Attributes, header, is_from_missing_module};
use super::{Reader, id_of};
use crate::check::network::model::{Id, Interface, ReservedAddress};
use crate::check::{Known, Obstacle};
use crate::terraform::{Origin, Value};

impl Reader<'_> {
    pub(super) fn read_interfaces(&mut self) {
        let machines = self.model.interfaces.values();
        let owners = machines.flat_map(|machine| machine.declared_as.iter().map(|id| (id.clone(), machine.id.clone())));
        let owners: HashMap<Id, Id> = owners.collect();
        self.read_further_interfaces(&owners);
        self.read_group_attachments(&owners);
        self.read_elastic_ips(&owners);
    }

    /// An interface besides the first has its own subnet and groups, so it is a destination of its own.
    fn read_further_interfaces(&mut self, owners: &HashMap<Id, Id>) {
        let mut holders = self.holders_of_interfaces();
        for interface in self
            .inventory
            .all(&["aws_network_interface"])
            .into_iter()
            .filter(|it| !owners.contains_key(it.address.as_str()))
        {
            let Some(subnet) = interface.get("subnet_id") else { continue };
            let mut machine = Interface::new(id_of(interface), short_name(interface));
            machine.subnets.push(self.subnet(subnet));
            machine.membership = self.membership(interface.items_of("security_groups"), machine.subnets.first());
            machine.wants_public_ipv4 = Some(false).into();
            machine.place = header(interface);
            machine.attached_to = Some(holders.remove(&machine.id).unwrap_or_else(|| {
                let reason = format!("nothing in the files attaches {} to a machine", machine.id);
                Err(Obstacle::unknown(reason, "attach it, or accept this unknown").at(header(interface)).into())
            }));
            read_addresses(&mut machine, &Layers(vec![&interface.body]));
            self.model.interfaces.insert(machine.id.clone(), machine);
        }
    }

    /// An interface may name its machine, the machine or its template may name it, or an attachment names both.
    fn holders_of_interfaces(&self) -> HashMap<Id, Known<Id>> {
        let interface_in = |block: &Value| self.linked(block, &["network_interface_id"])?.ok();
        let own = self.inventory.all(&["aws_network_interface"]).into_iter();
        let own =
            own.filter_map(|it| Some((id_of(it), self.linked(it.items_of("attachment").first()?, &["instance"])?)));
        let apart = self.inventory.all(&["aws_network_interface_attachment"]).into_iter();
        let apart = apart.filter_map(|it| interface_in(&it.body).zip(self.linked(&it.body, &["instance_id"])));
        let named = self.model.interfaces.values().flat_map(|machine| {
            let resources = machine.template.iter().chain([&machine.id]).filter_map(|id| self.inventory.made(id));
            let blocks = resources
                .flat_map(|it| it.items_of("network_interface").iter().chain(it.items_of("network_interfaces")));
            blocks.filter_map(interface_in).map(|interface| (interface, Ok(machine.id.clone())))
        });
        own.chain(apart).chain(named).collect()
    }

    /// What something is attached to. If that is not known, it may be any machine.
    fn holder(&self, block: &Value, names: &[&str]) -> Option<Known<Id>> {
        block.first(names).filter(|value| !is_from_missing_module(value)).map(|value| self.identity(value))
    }

    fn read_group_attachments(&mut self, owners: &HashMap<Id, Id>) {
        for attachment in self.inventory.all(&["aws_network_interface_sg_attachment"]) {
            let holder = match self.holder(&attachment.body, &["network_interface_id"]) {
                Some(Ok(holder)) => holder,
                None => continue,
                Some(Err(doubt)) => {
                    for it in self.model.interfaces.values_mut() {
                        it.membership.unseen = Some(doubt.clone());
                    }
                    continue;
                }
            };
            let added = self.membership(attachment.items_of("security_group_id"), None);
            if let Some(machine) = self.model.interfaces.get_mut(owners.get(&holder).unwrap_or(&holder)) {
                machine.membership.add(added);
            }
        }
    }

    fn read_elastic_ips(&mut self, owners: &HashMap<Id, Id>) {
        for resource in self.inventory.all(&["aws_eip", "aws_eip_association"]) {
            // State names both the interface and its instance.
            let is_read = |id: &Known<Id>| {
                id.as_ref().is_ok_and(|id| owners.contains_key(id) || self.model.interfaces.contains_key(id))
            };
            let interface = self.holder(&resource.body, &["network_interface", "network_interface_id"]);
            let instance = self.holder(&resource.body, &["instance", "instance_id"]);
            let holder = if interface.as_ref().is_some_and(is_read) { interface } else { instance.or(interface) };
            let holder = match holder {
                Some(Ok(holder)) => holder,
                Some(Err(doubt)) => {
                    self.model.incomplete.extend(self.model.interfaces.keys().map(|id| (id.clone(), doubt.clone())));
                    continue;
                }
                None => continue,
            };
            // State shows the address that an instance has now.
            let is_instance = |id: &Id| {
                self.inventory
                    .made(id)
                    .is_some_and(|it| it.address.kind() != "aws_network_interface" && it.origin == Origin::Source)
            };
            let is_attached_later = is_instance(&holder);
            let address = match resource.body.first(&["allocation_id", "public_ip"]) {
                Some(allocation) => ReservedAddress { is_attached_later, ..self.elastic_ip(allocation) },
                None => ReservedAddress { is_attached_later, ..ReservedAddress::new(id_of(resource), true) },
            };
            if let Some(machine) = self.model.interfaces.get_mut(owners.get(&holder).unwrap_or(&holder)) {
                machine.declared_as.push(id_of(resource));
                machine.declared_as.extend(machine.reserved_address.take().map(|earlier| earlier.id));
                machine.reserved_address = Some(address);
            }
        }
    }
}
