//! Servers: a public interface, and one in each network that they are attached to.

use super::Hetzner;
use super::guests::Guest;
use super::networks::PUBLIC;
use crate::check::model::known::exists;
use crate::check::network::model::{Family, Interface, OwnedAddress};
use crate::check::network::reading::parts::{may_be_absent, pinned_address};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header, host, may_not_exist};
use crate::check::{Doubt, FlowSource, Id, Known, KnownImage, Machine, Obstacle};
use crate::logic::any;
use crate::terraform::{Resource, Script, Value};

const MAX_USER_DATA: usize = 32 << 10;

/// A `network` block, or an `hcloud_server_network`.
struct NetworkAttachment<'a> {
    resource: &'a Resource,
    arguments: &'a Value,
    /// The attribute of `resource` that holds the address.
    attribute: String,
}

impl<'a> Hetzner<'a> {
    pub(super) fn read_servers(&mut self) {
        let mut attached = self.children("hcloud_server_network", "server_id", "hcloud_server");
        for server in self.resources.all(&["hcloud_server"]) {
            let mut attachments = Vec::new();
            for (at, arguments) in server.items_of("network").iter().enumerate() {
                attachments.push(NetworkAttachment {
                    resource: server,
                    arguments,
                    attribute: format!("network[{at}].ip"),
                });
            }
            for resource in attached.remove(server.address.as_str()).unwrap_or_default() {
                attachments.push(NetworkAttachment { resource, arguments: &resource.body, attribute: "ip".to_owned() });
            }
            self.add_server(server, &attachments);
        }
    }

    fn add_server(&mut self, server: &'a Resource, attachments: &[NetworkAttachment<'a>]) {
        let id = id_of(server);
        let mut first = Interface::new(id.clone(), id.clone());
        first.subnets = vec![PUBLIC.into()];
        first.wants_ipv4 = has_public(server, "ipv4");
        first.wants_ipv6 = has_public(server, "ipv6");
        first.doubt = may_not_exist(server);
        first.place = server.body.line("public_net").or(header(server));
        self.name_public_addresses(server, &mut first);

        let mut machine = self.machine(server);
        machine.aliases = first.declared_as.clone();
        // Boot formats ask for `private_ip` where a member dials its peer.
        self.model.name_address(&id, "private_ip", OwnedAddress::Interface(id.clone(), Family::Ipv4));
        for attachment in attachments.iter().rev() {
            let Some(interface) = self.private_interface(server, attachment) else { continue };
            let address = OwnedAddress::Interface(interface.id.clone(), Family::Ipv4);
            self.model.name_address(&id_of(attachment.resource), &attachment.attribute, address.clone());
            self.model.name_address(&id, "private_ip", address);
            machine.address = interface.fixed_addresses.first().copied();
            machine.aliases.push(id_of(attachment.resource));
            first.others.insert(0, interface.id.clone());
            self.model.interfaces.insert(interface.id.clone(), interface);
        }
        if let Some(refusal) = oversized_user_data(server) {
            self.model.refused.insert(id.clone(), refusal);
        }
        machine.has_public_interface = first.wants_ipv4 == Ok(true);
        self.guests.insert(id.clone(), Guest::new(self.image_name(server).is_some()));
        self.model.interfaces.insert(id, first);
        self.machines.push(machine);
    }

    fn machine(&self, server: &'a Resource) -> Machine<'a> {
        let mut machine = Machine::new(FlowSource::named(server.address.as_str()), Some(server));
        machine.user_data = Ok(server.body.first(&["user_data"]));
        machine.image = server.get("image");
        machine.known_image = self.image_name(server).and_then(|name| KnownImage::published_by("hetzner", name));
        let labels = server.get("labels").map(Value::entries).unwrap_or_default();
        machine.tags = labels.iter().map(|label| (label.name.as_str(), &label.value)).collect();
        machine
    }

    /// Only Hetzner's own images have names. A snapshot goes by its number.
    fn image_name(&self, server: &'a Resource) -> Option<&'a str> {
        let image = server.get("image")?;
        let name = self.resources.behind(image).map_or(Some(image), |lookup| lookup.get("name"))?;
        let is_id = name.as_i64().is_some();
        if is_id { None } else { name.as_str() }
    }

    fn name_public_addresses(&mut self, server: &Resource, interface: &mut Interface) {
        let id = &interface.id;
        let address = |family| OwnedAddress::Interface(id.clone(), family);
        self.model.name_address(id, "public_ip", address(Family::Ipv4));
        self.model.name_address(id, "ipv6_network", address(Family::Ipv6));
        for (name, family) in [("ipv4", Family::Ipv4), ("ipv6", Family::Ipv6)] {
            self.model.name_address(id, &format!("{name}_address"), address(family));
            let linked = server.items_of("public_net").first().and_then(|block| block.get(name));
            if let Some(primary_ip) = linked.and_then(|value| self.resources.behind(value)) {
                self.model.name_address(&id_of(primary_ip), "ip_address", address(family));
                interface.declared_as.push(id_of(primary_ip));
            }
        }
    }

    fn private_interface(&mut self, server: &Resource, attachment: &NetworkAttachment<'_>) -> Option<Interface> {
        let NetworkAttachment { resource, arguments, attribute } = attachment;
        let subnet = self.subnet_of(arguments)?;
        let id: Id = format!("{}.{attribute}", resource.address).trim_end_matches(".ip").into();
        let mut interface = Interface::new(id.clone(), id_of(server));
        interface.attached_to = Some(Ok(id_of(server)));
        interface.membership.open_by_default = super::firewalls::BOTH_WAYS;
        interface.checks_source = false.into();
        interface.wants_ipv4 = exists(&may_be_absent(resource, arguments));
        interface.fixed_addresses = Vec::from_iter(pinned_address(arguments, "ip"));
        interface.place = Some(arguments.span().first_line());
        let aliases = arguments.items_of("alias_ips");
        if interface.fixed_addresses.is_empty() || !aliases.iter().all(Value::is_known) {
            self.model.pick_address(&subnet, resource);
        }
        for alias in aliases {
            self.assign(server, host(alias), resource);
        }
        if let Some(refusal) = self.wrong_zone(server, &self.model.subnets.get(&subnet)?.network) {
            self.model.refused.insert(id, refusal);
        }
        interface.subnets = vec![subnet];
        Some(interface)
    }
}

/// `family` is `ipv4` or `ipv6`. A primary IP turns it on, whatever its flag says.
fn has_public(server: &Resource, family: &str) -> Known<bool> {
    let Some(block) = server.items_of("public_net").first() else { return Ok(true) };
    let has_primary_ip = match block.get(family).and_then(Value::as_unknown) {
        Some(unknown) => Err(Doubt::from(unknown)),
        None => Ok(block.get(family).is_some()),
    };
    let is_absent = block.may_exist().map_or(Ok(false), |unknown| Err(Doubt::from(unknown)));
    any([block.flag_or(&format!("{family}_enabled"), true).value, has_primary_ip, is_absent])
}

fn oversized_user_data(server: &Resource) -> Option<Obstacle> {
    let bytes = Script::new(server.get("user_data")?).text().len();
    // What is filled in later may be shorter than its stand-in, and Terraform's gzip may do a little better.
    if bytes <= MAX_USER_DATA + MAX_USER_DATA / 20 {
        return None;
    }
    let reason = format!("this is about {bytes} bytes, and Hetzner takes at most {MAX_USER_DATA}");
    let obstacle = Obstacle::bad_config(reason, "compress it with `base64gzip(...)`").by(id_of(server));
    Some(
        obstacle
            .at(server.body.line("user_data"))
            .headline(format!("Hetzner refuses the user-data of {}", server.address)),
    )
}
