//! Instances and autoscaling groups, with the templates and interfaces that they take settings from.

use std::collections::{HashMap, HashSet};

use super::identity::short_name;
use super::values::{Attributes, doubt_about, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::{Doubt, Known, Setting, any};
use crate::check::network::aws::model::{ElasticIp, Id, Machine};
use crate::check::{self, JOIN_PORTS};
use crate::terraform::{Resource, Value};

/// Blocks that may each set an attribute. The first that does wins.
struct Layers<'a>(Vec<&'a Value>);

impl<'a> Layers<'a> {
    fn setting(&self, name: &str) -> Option<&'a Value> {
        self.0.iter().copied().find(|block| block.first(&[name]).is_some())
    }

    fn get(&self, names: &[&str]) -> Option<&'a Value> {
        self.0.iter().find_map(|block| block.first(names).filter(|value| !value.items().is_empty()))
    }

    fn items(&self, names: &[&str]) -> &'a [Value] {
        self.get(names).map_or(&[], Value::items)
    }
}

const PRIVATE_IPV4: [&str; 4] = ["private_ip", "private_ip_address", "private_ips", "private_ip_list"];
const TEMPLATES: [&str; 2] = ["aws_launch_template", "aws_launch_configuration"];

impl<'a> Reader<'a> {
    pub(super) fn read_machines(&mut self) {
        let templates: HashMap<Id, &Resource> =
            self.all(&TEMPLATES).into_iter().map(|template| (id_of(template), template)).collect();
        for resource in
            self.all(&["aws_instance", "aws_spot_instance_request", "aws_autoscaling_group", "aws_eks_node_group"])
        {
            let template = self.template_of(resource).map(|id| {
                let id = id?;
                self.used_templates.insert(id.clone());
                templates.get(&id).copied().ok_or_else(|| {
                    Doubt::new(
                        format!("the launch template {id} is not in the files"),
                        "check the module that declares it",
                    )
                })
            });
            if template.is_some() || resource.address.kind() != "aws_eks_node_group" {
                self.add_machine(resource, template.transpose(), None);
            }
        }
        self.read_further_interfaces();
        self.read_group_attachments();
        self.read_elastic_ips();
    }

    /// Starts machines from a template that no resource uses, in the subnets that have a tag.
    pub fn launch_template(&mut self, template: &'a Resource, subnet_tag: &str) -> Option<check::Machine<'a>> {
        let subnets = self.tagged("aws_subnet", &[(subnet_tag, "*")]);
        if subnets.is_empty() || self.used_templates.contains(template.address.as_str()) {
            return None;
        }
        self.add_machine(template, Ok(Some(template)), Some(subnets));
        self.launches.pop()
    }

    /// Tells each machine what other resources say of it.
    pub(super) fn finish_machines(&mut self) {
        let network = &self.network;
        let mut targets = HashMap::new();
        for listener in network.balancers.values().flat_map(|balancer| &balancer.listeners) {
            let groups = listener.target_groups.iter().flatten().filter_map(|id| network.target_groups.get(id));
            for group in groups {
                let ports = listener.traffic.iter().map(|traffic| traffic.ports.start()).chain(&group.port);
                let Some(port) = ports.copied().find(|port| JOIN_PORTS.contains(port)) else { continue };
                targets.extend(group.targets.iter().flatten().map(|target| (&target.machine, port)));
            }
        }
        for launch in &mut self.launches {
            if let Some(port) = targets.get(launch.id()) {
                launch.member_because = Some(format!("is a load balancer's target on port {port}"));
            }
            launch.aliases = network.machines.get(launch.id()).map(|it| it.interfaces.clone()).unwrap_or_default();
        }
    }

    /// An interface besides the first has its own subnet and groups, so it is a destination of its own.
    fn read_further_interfaces(&mut self) {
        let primary: HashSet<Id> =
            self.network.machines.values().flat_map(|machine| machine.interfaces.clone()).collect();
        for interface in
            self.all(&["aws_network_interface"]).into_iter().filter(|it| !primary.contains(it.address.as_str()))
        {
            let Some(subnet) = interface.get("subnet_id") else { continue };
            let mut machine = Machine::new(id_of(interface), short_name(interface));
            machine.subnets.push(self.subnet(subnet));
            machine.membership = self.membership(interface.items_of("security_groups"), machine.subnets.first());
            machine.wants_public_ipv4 = Some(false).into();
            machine.place = header(interface);
            read_addresses(&mut machine, &Layers(vec![&interface.body]));
            self.network.machines.insert(machine.id.clone(), machine);
        }
    }

    fn read_group_attachments(&mut self) {
        for attachment in self.all(&["aws_network_interface_sg_attachment"]) {
            let Some(Ok(holder)) = self.linked(&attachment.body, &["network_interface_id"]) else { continue };
            let added = self.membership(attachment.items_of("security_group_id"), None);
            if let Some(machine) = self.holder(&holder) {
                machine.membership.groups.extend(added.groups);
                machine.membership.unseen = machine.membership.unseen.take().or(added.unseen);
            }
        }
    }

    /// The machine that is, or has, this instance or interface.
    fn holder(&mut self, id: &Id) -> Option<&mut Machine> {
        self.network.machines.values_mut().find(|machine| machine.id == *id || machine.interfaces.contains(id))
    }

    /// The managed resources of one type that have all these tags. A value of `*` is any.
    pub(super) fn tagged(&self, kind: &'a str, tags: &[(&str, &str)]) -> Vec<Id> {
        let has = |resource: &Resource, (key, wanted): &(&str, &str)| {
            let value = resource.get("tags").and_then(|tags| tags.get(key)?.as_str());
            value.is_some_and(|value| *wanted == "*" || value == *wanted)
        };
        self.all(&[kind]).into_iter().filter(|resource| tags.iter().all(|tag| has(resource, tag))).map(id_of).collect()
    }

    fn template_of(&self, resource: &'a Resource) -> Option<Known<Id>> {
        let nested = |block: &'a Value, name| block.items_of(name).first();
        let mixed = nested(&resource.body, "mixed_instances_policy")
            .and_then(|policy| nested(policy, "launch_template"))
            .and_then(|template| nested(template, "launch_template_specification"));
        match nested(&resource.body, "launch_template").or(mixed) {
            Some(block) => Some(
                self.named(TEMPLATES[0], block.first(&["id", "launch_template_id", "name", "launch_template_name"])?),
            ),
            None => Some(self.named(TEMPLATES[1], resource.body.first(&["launch_configuration"])?)),
        }
    }

    fn add_machine(&mut self, resource: &'a Resource, template: Known<Option<&'a Resource>>, subnets: Option<Vec<Id>>) {
        let mut machine = Machine::new(id_of(resource), short_name(resource));
        let template_body = template.clone().ok().flatten().map(|template| &template.body);
        let attachments = [resource.items_of("primary_network_interface"), resource.items_of("network_interface")];
        let attachments =
            attachments.into_iter().chain(template_body.map(|body| body.items_of("network_interfaces"))).flatten();
        let primary = attachments.min_by_key(|block| block.number("device_index").ok().flatten().unwrap_or(0));
        let interface = primary
            .and_then(|block| self.configuration.resource(&block.get("network_interface_id")?.as_reference()?.address));
        machine.interfaces.extend(interface.map(id_of));
        let layers = Layers(
            [interface.map(|interface| &interface.body), Some(&resource.body), primary, template_body]
                .into_iter()
                .flatten()
                .collect(),
        );

        let named_subnets = layers.items(&["vpc_zone_identifier", "subnet_ids", "subnet_id"]);
        machine.subnets = subnets.unwrap_or_else(|| named_subnets.iter().map(|subnet| self.subnet(subnet)).collect());
        machine.subnets.dedup();
        if machine.subnets.is_empty() {
            machine.subnets.push(self.default_subnet());
        }
        machine.membership =
            self.membership(layers.items(&["vpc_security_group_ids", "security_groups"]), machine.subnets.first());
        if let Err(doubt) = &template {
            machine.membership.unseen = Some(doubt.clone());
        }
        read_addresses(&mut machine, &layers);
        if let Some(address) = layers.items(&PRIVATE_IPV4).iter().find(|address| !address.is_known()) {
            self.network.unplaced = Some(doubt_about(address, "an address"));
        }
        if let Some(options) = layers.items(&["metadata_options"]).first() {
            machine.metadata = options.is("http_endpoint", "enabled", "enabled");
            machine.metadata_over_ipv6 = options.is("http_protocol_ipv6", "enabled", "disabled");
        }
        if !matches!(resource.address.kind(), "aws_instance" | "aws_spot_instance_request") {
            let most = resource.body.number("max_size").ok().flatten();
            machine.max_count = most.and_then(|most| most.try_into().ok()).unwrap_or(u32::MAX);
        }
        machine.doubt = may_not_exist(resource);
        machine.place = header(resource);

        let user_data = match layers.get(&["user_data", "user_data_base64"]) {
            None => template.map(|_| None),
            given => Ok(given),
        };
        let mut providers = self.configuration.providers.iter();
        let provider = providers.find(|provider| provider.name == "aws" && provider.body.get("alias").is_none());
        let image = layers.get(&["ami", "image_id"]).map(|image| self.image(image)).unwrap_or_default();
        self.launches.push(check::Machine {
            distribution: image.distribution(),
            user_data,
            instance_type: layers.get(&["instance_type"]).and_then(Value::as_str),
            region: provider.and_then(|provider| provider.body.get("region")?.as_str()),
            address: machine.fixed_addresses.first().copied(),
            tags: instance_tags(resource, template_body),
            max_count: machine.max_count,
            member_because: (resource.address.kind() == "aws_eks_node_group").then(|| "is an EKS node group".into()),
            ..check::Machine::new(machine.flow_source(), Some(resource))
        });
        self.network.machines.insert(machine.id.clone(), machine);
    }

    fn read_elastic_ips(&mut self) {
        for resource in self.all(&["aws_eip", "aws_eip_association"]) {
            let holder =
                self.linked(&resource.body, &["instance", "instance_id", "network_interface", "network_interface_id"]);
            let Some(Ok(holder)) = holder else { continue };
            let address = match resource.body.first(&["allocation_id", "public_ip"]) {
                Some(allocation) => self.elastic_ip(allocation),
                None => ElasticIp { id: id_of(resource), fresh: true },
            };
            if let Some(machine) = self.holder(&holder) {
                machine.interfaces.push(id_of(resource));
                machine.elastic_ip = Some(address);
            }
        }
    }
}

/// A resource's own tags come first, since they win over its template's.
fn instance_tags<'a>(resource: &'a Resource, template: Option<&'a Value>) -> Vec<(&'a str, &'a Value)> {
    let is_propagated = |tag: &&Value| tag.get("propagate_at_launch").and_then(Value::as_bool) != Some(false);
    // An old autoscaling group has a list of such blocks under `tags`.
    let blocks = resource.items_of("tag").iter().chain(resource.items_of("tags")).filter(is_propagated);
    let of_group = blocks.filter_map(|tag| Some((tag.get("key")?.as_str()?, tag.get("value")?)));
    let specifications = template.into_iter().flat_map(|template| template.items_of("tag_specifications"));
    let for_instances = specifications.filter(|it| it.get("resource_type").and_then(Value::as_str) == Some("instance"));
    let maps = [&resource.body].into_iter().chain(for_instances).filter_map(|block| block.get("tags"));
    of_group.chain(maps.flat_map(Value::entries).map(|tag| (tag.name.as_str(), &tag.value))).collect()
}

fn read_addresses(machine: &mut Machine, layers: &Layers<'_>) {
    if let Some(block) = layers.setting("associate_public_ip_address") {
        machine.wants_public_ipv4 = block.flag("associate_public_ip_address");
    } else if !machine.interfaces.is_empty() {
        // A subnet assigns a public address only to an interface that is made at launch.
        machine.wants_public_ipv4 = Setting::from(Some(false));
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
