//! Floating and alias IPs. Hetzner delivers one to the server that it is assigned to, but it answers only once the
//! guest has added it.

use super::Hetzner;
use crate::check::network::model::{Family, OwnedAddress};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header};
use crate::check::{Host, Id, Obstacle};
use crate::terraform::Resource;

impl Hetzner<'_> {
    pub(super) fn read_floating_ips(&mut self) {
        let mut assignments = self.children("hcloud_floating_ip_assignment", "floating_ip_id", "hcloud_floating_ip");
        for resource in self.resources.all(&["hcloud_floating_ip"]) {
            let assignment = assignments.remove(resource.address.as_str()).unwrap_or_default().pop();
            let server = assignment.unwrap_or(resource).get("server_id");
            let address = Host::attribute(resource.address.as_str(), "ip_address");
            if let Some(Ok(server)) = server.map(|value| self.find("hcloud_server", value)) {
                self.assign(server, address, resource);
            }
        }
        // A primary IP is on the interface by itself.
        for resource in self.resources.all(&["hcloud_primary_ip"]) {
            let Some(Ok(server)) = resource.get("assignee_id").map(|it| self.find("hcloud_server", it)) else {
                continue;
            };
            let family =
                if resource.body.is("type", "ipv6", "").value == Ok(true) { Family::Ipv6 } else { Family::Ipv4 };
            self.model.name_address(&id_of(resource), "ip_address", OwnedAddress::Interface(id_of(server), family));
        }
    }

    /// Notes that `resource` has `address` delivered to `server`.
    pub(super) fn assign(&mut self, server: &Resource, address: Host, resource: &Resource) {
        let reason = format!("{address} is delivered to {}, whose boot config is not seen to add it", server.address);
        let help = "add it there with `ip addr add`, or accept this unknown if something else does";
        let doubt = Obstacle::unknown(reason, help).by(id_of(resource)).at(header(resource));
        self.model.owners.insert(address.clone(), OwnedAddress::Nobody(doubt.into()));
        self.assigned.insert(address, id_of(server));
    }

    /// Lets each address answer that the guest adds, and that the files or the guest's own calls assign to it.
    pub(super) fn bring_up_addresses(&mut self, server: &Id) {
        let guest = &self.guests[server];
        for address in &guest.added {
            if !guest.assigns_addresses && self.assigned.get(address) != Some(server) {
                continue;
            }
            let Some(first) = self.model.placements(&self.model.interfaces[server]).next() else { continue };
            let side = match address {
                Host::Ip(ip) => self.model.sender_to_literal(first, *ip),
                _ => first,
            };
            let owner = OwnedAddress::Interface(side.interface.id.clone(), Family::Ipv4);
            self.model.owners.insert(address.clone(), owner);
        }
    }
}
