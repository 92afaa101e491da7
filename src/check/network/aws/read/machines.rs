//! Instances and autoscaling groups, with the templates and interfaces that they take settings from.

use std::collections::HashMap;

use super::identity::short_name;
use super::tags::instance_tags;
use super::templates::assumed_version;
use super::values::{Attributes, doubt_about, header, may_not_exist, naming};
use super::{Reader, id_of};
use crate::check::network::aws::own::{Ec2Settings, EksCompute, HostnameType};
use crate::check::network::model::{Id, Interface};
use crate::check::{self, Builtin, Doubt, JOIN_PORTS, Known, KnownImage, Obstacle, Setting};
use crate::logic::any;
use crate::terraform::{Origin, Resource, Value};

/// Blocks that may each set an attribute. The first that does wins.
pub struct Layers<'a>(pub Vec<&'a Value>);

impl<'a> Layers<'a> {
    fn setting(&self, name: &str) -> Option<&'a Value> {
        self.0.iter().copied().find(|block| block.first(&[name]).is_some())
    }

    pub fn get(&self, names: &[&str]) -> Option<&'a Value> {
        self.0.iter().find_map(|block| block.first(names).filter(|value| !value.items().is_empty()))
    }

    pub fn items(&self, names: &[&str]) -> &'a [Value] {
        self.get(names).map_or(&[], Value::items)
    }
}

const PRIVATE_IPV4: [&str; 4] = ["private_ip", "private_ip_address", "private_ips", "private_ip_list"];

impl<'a> Reader<'a> {
    pub(super) fn read_machines(&mut self) {
        for resource in self.inventory.all(&[
            "aws_instance",
            "aws_spot_instance_request",
            "aws_autoscaling_group",
            "aws_eks_node_group",
        ]) {
            let mut templates = self.templates_of(resource).into_iter();
            let first = templates.next().map(|id| self.template(id));
            self.add_machine(id_of(resource), resource, first.transpose(), None);
            for further in templates {
                let id =
                    Id::from(format!("{} ({})", resource.address, further.as_deref().unwrap_or("another template")));
                let template = self.template(further);
                self.variants.entry(id_of(resource)).or_default().push(id.clone());
                self.add_machine(id, resource, template.map(Some), None);
            }
        }
        self.read_interfaces();
    }

    /// Starts machines from a template that no resource uses, in the subnets that have a tag.
    pub fn launch_template(&mut self, template: &'a Resource, subnet_tag: &str) -> Option<check::Machine<'a>> {
        let is_tagged = |id: &&Id| matches!(self.tags(id).get(subnet_tag), Ok(Some(_)));
        let subnets: Vec<Id> = self.model.subnets.keys().filter(is_tagged).cloned().collect();
        if subnets.is_empty() || self.used_templates.contains(template.address.as_str()) {
            return None;
        }
        self.add_machine(id_of(template), template, Ok(Some(template)), Some(subnets));
        self.launches.pop()
    }

    /// Tells each machine what other resources say of it.
    pub(super) fn finish_machines(&mut self) {
        let model = &self.model;
        let mut targets = HashMap::new();
        for listener in model.balancers.values().flat_map(|balancer| &balancer.listeners) {
            let groups = listener.target_groups().filter_map(|id| model.target_groups.get(id));
            for group in groups {
                let ports = listener.traffic.iter().map(|traffic| traffic.ports.start()).chain(&group.port);
                let Some(port) = ports.copied().find(|port| JOIN_PORTS.contains(port)) else { continue };
                targets.extend(group.targets.iter().flatten().map(|target| (&target.interface, port)));
            }
        }
        for launch in &mut self.launches {
            if let Some(port) = targets.get(launch.id()) {
                launch.member_because = Some(format!("is a load balancer's target on port {port}"));
            }
            launch.aliases = model.interfaces.get(launch.id()).map(|it| it.declared_as.clone()).unwrap_or_default();
        }
    }

    fn add_machine(
        &mut self,
        id: Id,
        resource: &'a Resource,
        template: Known<Option<&'a Resource>>,
        subnets: Option<Vec<Id>>,
    ) {
        let name = if *id == *resource.address.as_str() { short_name(resource) } else { id.clone() };
        let mut machine = Interface::new(id, name);
        machine.template = template.as_ref().ok().and_then(|template| template.map(id_of));
        let template_body = template.clone().ok().flatten().map(|template| &template.body);
        let attachments = [resource.items_of("primary_network_interface"), resource.items_of("network_interface")];
        let attachments =
            attachments.into_iter().chain(template_body.map(|body| body.items_of("network_interfaces"))).flatten();
        let primary = attachments.clone().min_by_key(|block| block.number("device_index").ok().flatten().unwrap_or(0));
        let interface = primary
            .and_then(|block| self.configuration.resource(&block.get("network_interface_id")?.as_reference()?.address));
        machine.declared_as.extend(interface.map(id_of));
        let layers = Layers(
            [interface.map(|interface| &interface.body), Some(&resource.body), primary, template_body]
                .into_iter()
                .flatten()
                .collect(),
        );

        let named_subnets = layers.items(&["vpc_zone_identifier", "subnet_ids", "subnet_id"]);
        machine.subnets = subnets.unwrap_or_else(|| self.subnets_or_default(named_subnets, resource));
        let groups = layers.items(&["vpc_security_group_ids", "security_groups", "security_group_names"]);
        let eks = (resource.address.kind() == "aws_eks_node_group").then_some(EksCompute::NodeGroup);
        let mut settings = Ec2Settings { eks, ..Ec2Settings::default() };
        machine.membership = match settings.eks {
            Some(_) if groups.is_empty() => self.eks_membership(resource),
            _ => self.membership(groups, machine.subnets.first()),
        };
        if let Err(doubt) = &template {
            machine.membership.unseen = Some(doubt.clone());
        }
        read_addresses(&mut machine, &layers);
        if let Some(address) = layers.items(&PRIVATE_IPV4).iter().find(|address| !address.is_known()) {
            self.model.unplaced = Some(doubt_about(address, "an address"));
        }
        if machine.wants_public_ipv4.value == Ok(None) && attachments.filter(|it| it.may_exist().is_none()).count() > 1
        {
            // A subnet assigns no public address to an instance that starts with several interfaces.
            machine.wants_public_ipv4 =
                Setting { value: Ok(Some(false)), place: primary.map(|it| it.span().first_line()) };
        }
        let image = layers.get(&["ami", "image_id"]).and_then(|image| self.image(image));
        self.read_metadata(&mut settings, resource, &layers, image);
        settings.naming = read_naming(&layers);
        read_forwarding(&mut machine, &layers, image);
        machine.max_count = most_instances(resource);
        machine.doubt = may_not_exist(resource).or_else(|| may_have_no_instance(resource, &machine));
        machine.is_replaced_if_unhealthy = replaces_unhealthy_targets(resource);
        machine.place = header(resource);
        if template.is_ok()
            && let Some(refusal) = self.wrong_architecture(resource, &layers)
        {
            self.model.refused.insert(machine.id.clone(), refusal);
        }

        let launch_template = template.iter().flatten().find(|it| it.address.kind() == "aws_launch_template");
        let takes_only_base64 = layers
            .setting("user_data")
            .is_none_or(|block| launch_template.is_some_and(|template| std::ptr::eq(block, &template.body)));
        let user_data = match layers.get(&["user_data", "user_data_base64"]) {
            None => template.clone().map(|_| None),
            given => Ok(given),
        };
        let region = resource.region_name();
        settings.has_region = region.is_some();
        self.learn_region(&machine, region);
        let first_size = if resource.get("desired_capacity").is_some() { "desired_capacity" } else { "min_size" };
        self.launches.push(check::Machine {
            user_data,
            takes_only_base64,
            instance_type: layers.get(&["instance_type"]).and_then(Value::as_str),
            region,
            address: machine.fixed_addresses.first().copied(),
            tags: instance_tags(resource, template_body),
            max_count: machine.max_count,
            starts_alone: resource.body.number(first_size) == Ok(Some(1)),
            notes: Vec::from_iter(assumed_version(resource, template.clone().ok().flatten())),
            template,
            image: layers.get(&["ami", "image_id"]),
            known_image: image,
            ..check::Machine::new(machine.flow_source(), Some(resource))
        });
        self.insert_machine(machine, settings);
    }

    /// A VPC that is not in the files is in the region of the machines in it.
    fn learn_region(&mut self, machine: &Interface, region: Option<&str>) {
        let Some(subnet) = machine.subnets.first().and_then(|id| self.model.subnets.get(id)) else { return };
        if let Some(vpc) = self.model.networks.get_mut(&subnet.network)
            && vpc.region.is_none()
        {
            vpc.region = region.map(str::to_owned);
        }
    }

    pub(super) fn insert_machine(&mut self, mut machine: Interface, settings: Ec2Settings) {
        machine.advice = settings.eks.map(EksCompute::advice).unwrap_or_default();
        self.own.settings.insert(machine.id.clone(), settings);
        self.model.interfaces.insert(machine.id.clone(), machine);
    }

    /// A machine's own options win over the account's defaults for its region, and those over its image's.
    fn read_metadata(
        &self,
        settings: &mut Ec2Settings,
        resource: &'a Resource,
        layers: &Layers<'a>,
        image: Option<KnownImage>,
    ) {
        let accounts = self.inventory.all(&["aws_ec2_instance_metadata_defaults"]);
        let accounts = accounts.into_iter().filter(|it| it.region_name() == resource.region_name()).map(|it| &it.body);
        let options: Vec<&Value> =
            layers.0.iter().flat_map(|it| it.items_of("metadata_options")).chain(accounts).collect();
        let setting = |name, wanted, default: bool| {
            let is_set = |block: &&&Value| block.first(&[name]).is_some_and(|it| it.as_str() != Some("no-preference"));
            options.iter().find(is_set).map_or(default.into(), |block| block.is(name, wanted, ""))
        };
        settings.metadata = setting("http_endpoint", "enabled", true);
        settings.metadata_over_ipv6 = setting("http_protocol_ipv6", "enabled", false);
        let requires_tokens = image.is_some_and(|image| image.has(Builtin::MetadataTokens));
        settings.metadata_without_token = setting("http_tokens", "optional", !requires_tokens);
    }
}

fn replaces_unhealthy_targets(group: &Resource) -> bool {
    let kinds = group.str_of("health_check_type").unwrap_or_default();
    let may_stop_it = |process: &Value| {
        process.as_str().is_none_or(|it| ["HealthCheck", "ReplaceUnhealthy", "Terminate"].contains(&it))
    };
    kinds.split(',').any(|kind| kind.trim() == "ELB") && !group.items_of("suspended_processes").iter().any(may_stop_it)
}

fn may_have_no_instance(resource: &Resource, machine: &Interface) -> Option<Doubt> {
    let is_request = resource.address.kind() == "aws_spot_instance_request" && resource.origin == Origin::Source;
    let waits = resource.body.flag_or("wait_for_fulfillment", false).value != Ok(false);
    let (reason, help) = if resource.body.number("desired_capacity") == Ok(Some(0)) {
        ("starts with no instance", "raise `desired_capacity`, or accept this unknown if something scales it up")
    } else if is_request && !waits && machine.fixed_addresses.is_empty() {
        ("is created before its instance, so its addresses may be empty", "set `wait_for_fulfillment = true`")
    } else {
        return None;
    };
    Some(Obstacle::unknown(format!("{} {reason}", resource.address), help).at(header(resource)).into())
}

pub fn read_addresses(machine: &mut Interface, layers: &Layers<'_>) {
    if let Some(block) = layers.setting("associate_public_ip_address") {
        machine.wants_public_ipv4 = block.flag("associate_public_ip_address");
    }
    let ipv6 = layers.items(&["ipv6_addresses", "ipv6_address_list"]);
    let count = layers
        .get(&["ipv6_address_count"])
        .map(|count| count.as_i64().ok_or_else(|| doubt_about(count, "a whole number")));
    machine.wants_ipv6 = any([Ok(!ipv6.is_empty()), count.unwrap_or(Ok(0)).map(|count| count > 0)]);
    let ipv4 = layers.items(&PRIVATE_IPV4);
    let secondary = layers.items(&["secondary_private_ips", "ipv4_addresses"]);
    machine.fixed_addresses =
        [ipv4, secondary, ipv6].into_iter().flatten().filter_map(|ip| ip.as_str()?.parse().ok()).collect();
}

fn read_naming(layers: &Layers<'_>) -> HostnameType {
    let names = ["hostname_type", "enable_resource_name_dns_a_record", "enable_resource_name_dns_aaaa_record"];
    layers.items(&["private_dns_name_options"]).first().map(|options| naming(options, names)).unwrap_or_default()
}

fn read_forwarding(machine: &mut Interface, layers: &Layers<'_>, image: Option<KnownImage>) {
    machine.masquerades = image.is_some_and(|image| image.has(Builtin::Masquerade));
    machine.checks_source = match layers.setting("source_dest_check") {
        _ if image.is_some_and(|image| image.has(Builtin::NoSourceCheck)) => false.into(),
        Some(block) => block.flag_or("source_dest_check", true),
        None => true.into(),
    };
}

fn most_instances(resource: &Resource) -> u32 {
    if matches!(resource.address.kind(), "aws_instance" | "aws_spot_instance_request") {
        return 1;
    }
    let sizes = resource.items_of("scaling_config").first().unwrap_or(&resource.body);
    let most = sizes.number("max_size").ok().flatten();
    most.and_then(|most| most.try_into().ok()).unwrap_or(u32::MAX)
}
