//! Instances and managed instance groups, with their interfaces and their metadata. A template alone starts nothing.

use super::Google;
use super::firewalls::Identity;
use super::links::SelfLink;
use crate::check::network::model::{Family, Interface, OwnedAddress};
use crate::check::network::reading::arguments::ACCEPT_UNREAD;
use crate::check::network::reading::parts::{may_be_absent, pinned_address};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, host, may_not_exist};
use crate::check::{Doubt, FlowSource, Id, Known, KnownImage, Machine, NETWORK_TAG, Obstacle, Setting};
use crate::logic;
use crate::terraform::{Resource, Value};

pub const INSTANCES: &[&str] = &["google_compute_instance", "google_compute_instance_from_template"];
pub const MANAGERS: &[&str] =
    &["google_compute_instance_group_manager", "google_compute_region_instance_group_manager"];
const TEMPLATES: &[&str] = &["google_compute_instance_template", "google_compute_region_instance_template"];
const AUTOSCALERS: &[&str] = &["google_compute_autoscaler", "google_compute_region_autoscaler"];

/// Keys of the metadata that make a machine run something which is not followed.
const UNREAD_KEYS: [&str; 3] = ["gce-container-declaration", "windows-startup-script", "sysprep-specialize-script"];

/// The keys that hold a boot config. Nothing reads another spelling.
const BOOT_KEYS: [&str; 3] = ["user-data", "startup-script", "startup-script-url"];

/// The projects whose images have no cloud-init.
const WITHOUT_CLOUD_INIT: [&str; 4] = ["debian-cloud", "rhel-cloud", "rocky-linux-cloud", "centos-cloud"];

/// A machine's own arguments, laid over those of its template.
#[derive(Clone, Copy)]
struct InstanceArguments<'a> {
    resource: &'a Resource,
    template: Option<&'a Resource>,
}

impl<'a> InstanceArguments<'a> {
    /// The block that sets `name`, or else the machine's own.
    fn holder(self, name: &str) -> &'a Value {
        match self.template {
            Some(template) if self.resource.items_of(name).is_empty() => &template.body,
            _ => &self.resource.body,
        }
    }

    fn items_of(self, name: &str) -> &'a [Value] {
        self.holder(name).items_of(name)
    }
}

impl<'a> Google<'a> {
    pub(super) fn read_machines(&mut self) {
        for resource in self.resources.all(&[INSTANCES, MANAGERS].concat()) {
            // One whose template is not in the files is left to `unmodelled`.
            if let Ok(template) = self.template_of(resource) {
                self.add_machine(InstanceArguments { resource, template });
            }
        }
    }

    fn template_of(&self, resource: &Resource) -> Known<Option<&'a Resource>> {
        let named = match resource.items_of("version") {
            [] => resource.body.first(&["source_instance_template", "instance_template"]),
            [version] => version.get("instance_template"),
            [_, canary, ..] => return Err(doubt_about(canary, "the only version")),
        };
        named.map(|value| self.require(TEMPLATES, value, resource)).transpose()
    }

    fn add_machine(&mut self, arguments: InstanceArguments<'a>) {
        let InstanceArguments { resource, template } = arguments;
        let mut machine = Machine::new(FlowSource::named(resource.address.as_str()), Some(resource));
        machine.max_count = self.size_of(resource);
        let mut interfaces = Vec::new();
        for (at, block) in arguments.items_of("network_interface").iter().enumerate() {
            let mut interface = self.interface(arguments, at, block);
            interface.max_count = machine.max_count;
            interface.template = template.map(id_of);
            machine.aliases.extend(interface.aliases().cloned());
            interfaces.push(interface);
        }
        let others = interfaces.iter().skip(1).map(|interface| interface.id.clone()).collect();
        let Some(first) = interfaces.first_mut() else { return };
        first.others = others;
        machine.address = first.fixed_addresses.first().copied();
        machine.tags = arguments.items_of("tags").iter().map(|tag| (NETWORK_TAG, tag)).collect();
        self.read_image(arguments, &mut machine);
        self.read_metadata(arguments, &mut machine);
        self.model.interfaces.extend(interfaces.into_iter().map(|interface| (interface.id.clone(), interface)));
        self.machines.push(machine);
    }

    /// How many instances there can be at once. Where that is not known, it is taken to be several.
    fn size_of(&self, resource: &Resource) -> u32 {
        const SEVERAL: u32 = 2;
        if INSTANCES.contains(&resource.address.kind()) {
            return 1;
        }
        let adds_instances = |other: &Resource| {
            let group = other.body.first(&["target", "instance_group_manager", "region_instance_group_manager"]);
            group.is_some_and(|group| self.names(group, other, resource) != Ok(false))
        };
        let others =
            [AUTOSCALERS, &["google_compute_per_instance_config", "google_compute_region_per_instance_config"]]
                .concat();
        let size = match resource.body.number("target_size") {
            Ok(size) => u32::try_from(size.unwrap_or(0)).unwrap_or(0),
            Err(_) => SEVERAL,
        };
        if self.resources.all(&others).into_iter().any(adds_instances) { size.max(SEVERAL) } else { size }
    }

    fn interface(&mut self, arguments: InstanceArguments<'a>, at: usize, block: &'a Value) -> Interface {
        let resource = arguments.resource;
        let machine = id_of(resource);
        let id: Id = if at == 0 { machine.clone() } else { format!("{machine}.network_interface[{at}]").into() };
        let subnet = self.subnet(block, resource, &self.region_of(resource));
        let stack = block.text("stack_type").map(Option::unwrap_or_default);
        let can_forward = arguments.holder("can_ip_forward").flag_or("can_ip_forward", false);

        let mut interface = Interface::new(id.clone(), machine.clone());
        interface.attached_to = if at == 0 { None } else { Some(Ok(machine.clone())) };
        interface.wants_ipv4 = stack.clone().map(|stack| stack != "IPV6_ONLY");
        interface.wants_ipv6 = stack.map(|stack| stack.contains("IPV6"));
        interface.checks_source = Setting { value: logic::not(can_forward.value), place: can_forward.place };
        interface.fixed_addresses = Vec::from_iter(pinned_address(block, "network_ip"));
        interface.doubt = may_not_exist(resource);
        interface.place = header(resource);
        // Even an empty block gives it an external address.
        let access = block.items_of("access_config").first();
        let has_external = access.and_then(|it| may_be_absent(resource, it)).map_or(Ok(Some(access.is_some())), Err);
        interface.wants_public_ipv4 = Setting { value: has_external, place: Some(block.span().first_line()) };
        let external = access.and_then(|access| access.first(&["nat_ip"]));
        interface.reserved_address = self.reserved_address(external);
        if interface.fixed_addresses.is_empty() || !block.items_of("alias_ip_range").is_empty() {
            self.model.pick_address(&subnet, resource);
        }

        let (private, public) = (OwnedAddress::Interface(id.clone(), Family::Ipv4), OwnedAddress::Public(id.clone()));
        let ipv6 = OwnedAddress::Interface(id.clone(), Family::Ipv6);
        for (path, address) in [
            ("network_ip", &private),
            ("access_config[0].nat_ip", &public),
            ("ipv6_address", &ipv6),
            ("ipv6_access_config[0].external_ipv6", &ipv6),
        ] {
            self.model.name_address(&machine, &format!("network_interface[{at}].{path}"), address.clone());
        }
        if at == 0 {
            // Boot formats ask for these where a member dials its peer.
            self.model.name_address(&machine, "private_ip", private.clone());
            self.model.name_address(&machine, "public_ip", public.clone());
        }
        self.model.owners.extend(external.map(|value| (host(value), public)));
        if let Some(value) = block.get("network_ip")
            && let Some(reserved) = self.resources.behind(value)
        {
            self.model.owners.insert(host(value), private);
            interface.declared_as.push(id_of(reserved));
        }

        self.identities.push(Identity {
            interface: id,
            network: self.model.subnets[&subnet].network.clone(),
            tags: arguments.items_of("tags"),
            account: arguments.items_of("service_account").first().and_then(|account| account.first(&["email"])),
            has_external_ipv6: !block.items_of("ipv6_access_config").is_empty(),
            is_gke_node: false,
        });
        interface.subnets = vec![subnet];
        interface
    }

    fn read_image(&self, arguments: InstanceArguments<'a>, machine: &mut Machine<'a>) {
        let of_instance = arguments.items_of("boot_disk").iter().flat_map(|disk| disk.items_of("initialize_params"));
        let mut disks = of_instance.chain(arguments.items_of("disk"));
        machine.image = disks.find_map(|disk| disk.first(&["image", "source_image"]));
        let Some(image) = machine.image else { return };
        let name = match self.resources.behind(image) {
            Some(lookup) => lookup.body.first(&["family", "name"]),
            None => Some(image),
        };
        let project = self.project_of_image(image);
        machine.known_image = name.and_then(|name| KnownImage::published_by(&project, &SelfLink::parse(name).name));
    }

    fn project_of_image(&self, image: &Value) -> String {
        match self.resources.behind(image) {
            Some(lookup) => super::links::project_of(lookup),
            None => SelfLink::parse(image)
                .project
                .unwrap_or_else(|| image.spelled().split('/').next().unwrap_or_default().to_owned()),
        }
    }

    /// The instance's keys come before the project's.
    fn read_metadata(&mut self, arguments: InstanceArguments<'a>, machine: &mut Machine<'a>) {
        let of_group = arguments.resource.items_of("all_instances_config").iter().filter_map(|it| it.get("metadata"));
        let of_project =
            self.resources.all(&["google_compute_project_metadata"]).into_iter().filter_map(|it| it.get("metadata"));
        let maps = Vec::from_iter(of_group.chain(arguments.items_of("metadata")).chain(of_project));
        let script = arguments.holder("metadata_startup_script").first(&["metadata_startup_script"]);
        machine.metadata.extend(script.map(|script| ("startup-script", script)));
        machine
            .metadata
            .extend(maps.iter().flat_map(|map| map.entries()).map(|entry| (entry.name.as_str(), &entry.value)));
        for item in self.resources.all(&["google_compute_project_metadata_item"]) {
            machine.metadata.extend(item.str_of("key").zip(item.get("value")));
        }
        machine.metadata.retain(|(_, value)| !value.is_null() && value.as_str() != Some(""));

        let user_data = machine.metadata_at("user-data");
        machine.user_data = Ok(user_data);
        let open = maps.iter().find(|map| map.may_have_more_keys()).map(|map| doubt_about(map, "a map"));
        match (open.or_else(|| self.unread_metadata(machine)), user_data.or(machine.metadata_at("startup-script"))) {
            (Some(doubt), None) => machine.user_data = Err(doubt),
            (Some(doubt), Some(_)) => drop(self.model.unread.insert(machine.id().clone(), doubt)),
            (None, _) => {}
        }
        if let Some(user_data) = user_data
            && user_data.is_encoded()
            && machine.metadata_at("user-data-encoding").is_none()
        {
            let reason = "this is base64, which cloud-init decodes on Google Cloud only if it is told to";
            let fault = Obstacle::bad_config(reason, "add `user-data-encoding = \"base64\"` to the metadata");
            let fault = fault.by(machine.id().clone()).at(user_data.span().first_line());
            let headline = format!("{} does not run its user-data", machine.source.name);
            self.model.refused.insert(machine.id().clone(), fault.headline(headline));
        }
    }

    /// The doubt over a key of the metadata whose effect is not known.
    fn unread_metadata(&self, machine: &Machine<'_>) -> Option<Doubt> {
        let doubt = |reason: String, help, value: &Value| {
            Doubt::from(Obstacle::unknown(reason, help).at(value.span().first_line()))
        };
        let is_unread = |key: &str| UNREAD_KEYS.iter().any(|start| key.starts_with(start));
        if let Some((key, value)) = machine.metadata.iter().find(|(key, _)| is_unread(key)) {
            return Some(doubt(format!("what the metadata key `{key}` runs is not followed"), ACCEPT_UNREAD, value));
        }
        if BOOT_KEYS.iter().all(|key| machine.metadata_at(key).is_none()) {
            let letters = |key: &str| key.to_ascii_lowercase().replace(['-', '_'], "");
            for (key, value) in &machine.metadata {
                if let Some(meant) = BOOT_KEYS.iter().find(|own| letters(own) == letters(key)) {
                    let reason = format!("nothing is known to read the metadata key `{key}`, which is not `{meant}`");
                    return Some(doubt(reason, "correct the key, or accept this unknown if the image reads it", value));
                }
            }
        }
        let (user_data, project) = (machine.metadata_at("user-data")?, self.project_of_image(machine.image?));
        if !WITHOUT_CLOUD_INIT.contains(&project.as_str()) {
            return None;
        }
        let reason = format!("the images of {project} are not known to have cloud-init, which reads `user-data`");
        Some(doubt(reason, "use a `startup-script`, or an image with cloud-init", user_data))
    }
}
