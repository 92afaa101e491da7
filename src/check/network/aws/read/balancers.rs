//! Load balancers, listeners, target groups and what is attached to them.

use super::identity::short_name;
use super::listeners::terminates;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::model::{
    Balancer, Family, Id, Listener, Membership, OwnedAddress, Target, TargetGroup, Traffic,
};
use crate::check::{Doubt, Known, Obstacle, Protocol, Setting};
use crate::terraform::{Resource, Value};

const CLASSIC: &str = "aws_elb";

impl<'a> Reader<'a> {
    pub(super) fn read_balancers(&mut self) {
        for resource in self.inventory.all(&["aws_lb_target_group", "aws_alb_target_group"]) {
            let vpc = self.linked(&resource.body, &["vpc_id"]).and_then(Result::ok);
            self.model.target_groups.insert(id_of(resource), TargetGroup { network: vpc, ..target_group(resource) });
            self.leave_targets_to_others(resource);
        }
        for resource in self.inventory.all(&["aws_lb", "aws_alb", CLASSIC]) {
            let balancer = self.balancer(resource);
            self.model.balancers.insert(id_of(resource), balancer);
        }
        self.read_listeners();
        self.read_attachments();
    }

    /// A group of addresses in a module with a cluster is there for its pods or tasks.
    fn leave_targets_to_others(&mut self, group: &Resource) {
        let is = |kind| group.body.is("target_type", kind, "instance").value == Ok(true);
        let has_cluster = ["aws_eks_cluster", "aws_ecs_cluster"].iter().any(|kind| self.inventory.has_any(kind));
        let mut tags = group.get("tags").map_or(&[][..], Value::entries).iter();
        if (is("ip") && has_cluster) || tags.any(|tag| tag.name.contains(".k8s.aws/") || tag.name.starts_with("eks:")) {
            let reason = format!("the targets of {} are left to a controller", group.address);
            let doubt = Obstacle::unknown(reason, "accept this unknown if they take the connection").at(header(group));
            self.model.incomplete.insert(id_of(group), doubt.into());
        }
    }

    fn balancer(&mut self, resource: &'a Resource) -> Balancer {
        let body = &resource.body;
        let is_classic = resource.address.kind() == CLASSIC;
        let is_network = body.is("load_balancer_type", "network", "application").value;
        let mappings = resource.items_of("subnet_mapping");
        let subnets =
            resource.items_of("subnets").iter().chain(mappings.iter().filter_map(|mapping| mapping.get("subnet_id")));
        if let Some(unknown) = subnets.clone().filter(|it| self.listed(it).is_none()).find_map(Value::as_unknown) {
            self.model.unplaced = Some(unknown.into());
        }
        let subnets = self.subnets_or_default(&subnets.cloned().collect::<Vec<_>>(), resource);
        let groups = resource.items_of("security_groups");
        let pinned =
            mappings.iter().flat_map(|mapping| ["private_ipv4_address", "ipv6_address"].map(|name| mapping.get(name)));
        let stated = self.facts.aws.addresses_of_balancer(resource.address.name()).unwrap_or_default();
        let given = pinned.flatten().filter_map(Value::as_str).chain(stated.iter().map(String::as_str));
        let (addresses, names): (Vec<&str>, Vec<&str>) =
            given.partition(|text| text.parse::<std::net::IpAddr>().is_ok());
        let ipv4_only = body.is("ip_address_type", "ipv4", "ipv4");
        for mapping in mappings {
            if let (Some(Ok(allocation)), Some(subnet)) =
                (self.linked(mapping, &["allocation_id"]), mapping.get("subnet_id"))
            {
                let subnet = Some(self.identity_or_label(subnet));
                let address =
                    OwnedAddress::Balancer { id: id_of(resource), subnet, family: Family::Ipv4, public: true };
                self.own.balancers_elastic_ips.insert(allocation, address);
            }
        }
        Balancer {
            internal: body.flag_or("internal", false),
            dual_stack: Setting { value: ipv4_only.value.map(|only| !only), place: ipv4_only.place },
            cross_zone: match (is_classic, is_network != Ok(false)) {
                (true, _) => body.flag_or("cross_zone_load_balancing", true).value,
                (_, true) => body.flag_or("enable_cross_zone_load_balancing", false).value,
                _ => Ok(true),
            },
            membership: match is_network {
                Ok(true) if groups.is_empty() => None,
                Err(doubt) if groups.is_empty() => Some(Membership::of(Vec::new(), Some(doubt))),
                _ => Some(self.membership(groups, subnets.first())),
            },
            listeners: resource
                .items_of("listener")
                .iter()
                .map(|block| self.classic_listener(resource, block))
                .collect(),
            addresses: addresses.iter().filter_map(|text| text.parse().ok()).collect(),
            addresses_complete: stated.iter().any(|text| addresses.contains(&text.as_str())),
            names: names.iter().map(|name| name.to_ascii_lowercase()).collect(),
            place: header(resource),
            ..Balancer::new(id_of(resource), short_name(resource), subnets)
        }
    }

    /// A classic balancer has no target groups, so each listener gets one of its own.
    fn classic_listener(&mut self, balancer: &Resource, block: &Value) -> Listener {
        let port = required_port(block, "lb_port");
        let id = Id::from(format!("{}.listener[{}]", balancer.address, port.clone().unwrap_or_default()));
        let probe = balancer.items_of("health_check").first().map_or(Ok(None), |check| check.text("target"));
        let group = TargetGroup {
            checks_in_plain_http: matches!(&probe, Ok(Some(target)) if target.to_ascii_uppercase().starts_with("HTTP:")),
            health_check_port: probe.map(|target| target?.split([':', '/']).nth(1)?.parse().ok()),
            targets: balancer
                .items_of("instances")
                .iter()
                .map(|instance| self.target(instance, None, Ok(None), None))
                .collect(),
            ..TargetGroup::new(required_port(block, "instance_port"), header(balancer))
        };
        self.model.target_groups.insert(id.clone(), group);
        let traffic = port.map(|port| Traffic { protocol: Some(Protocol::Tcp), ports: port..=port });
        Listener {
            terminates: terminates(block, "lb_protocol"),
            doubt: block.may_exist().map(Doubt::from),
            place: Some(block.span().first_line()),
            ..Listener::forwarding(id.clone(), traffic, id)
        }
    }

    fn read_attachments(&mut self) {
        for group in self.inventory.all(&["aws_autoscaling_group"]) {
            let sources = group.items_of("traffic_source").iter().filter_map(|source| source.get("identifier"));
            for front in
                group.items_of("target_group_arns").iter().chain(group.items_of("load_balancers")).chain(sources)
            {
                self.attach(front, Ok(Target { interface: id_of(group), port: Ok(None), doubt: None }));
            }
        }
        for service in self.inventory.all(&["aws_ecs_service", "aws_ecs_task_set"]) {
            // Only tasks on Fargate have an interface in the model.
            if !self.model.interfaces.contains_key(service.address.as_str()) {
                continue;
            }
            for block in service.items_of("load_balancer") {
                let Some(front) = block.get("target_group_arn") else { continue };
                let (port, doubt) = (block.port("container_port"), block.may_exist().map(Doubt::from));
                self.attach(front, Ok(Target { interface: id_of(service), port, doubt }));
            }
        }
        let kinds = [
            "aws_lb_target_group_attachment",
            "aws_alb_target_group_attachment",
            "aws_elb_attachment",
            "aws_autoscaling_attachment",
            "aws_autoscaling_traffic_source_attachment",
        ];
        for attachment in self.inventory.all(&kinds) {
            let body = &attachment.body;
            let source = body.items_of("traffic_source").first().and_then(|source| source.get("identifier"));
            let front =
                body.first(&["target_group_arn", "lb_target_group_arn", "alb_target_group_arn", "elb"]).or(source);
            if let Some((front, member)) = front.zip(body.first(&["target_id", "instance", "autoscaling_group_name"])) {
                let vpc =
                    self.identity(front).ok().and_then(|group| self.model.target_groups.get(&group)?.network.clone());
                let target = self.target(member, vpc.as_ref(), body.port("port"), may_not_exist(attachment));
                self.attach(front, target);
            }
        }
    }

    /// An instance's ID or private address, or an autoscaling group's name. Several VPCs may have one address.
    fn target(
        &self,
        member: &Value,
        vpc: Option<&Id>,
        port: Known<Option<u16>>,
        doubt: Option<Doubt>,
    ) -> Known<Target> {
        let id = self.named("aws_autoscaling_group", member)?;
        let model = &self.model;
        let holders = id.parse().into_iter().flat_map(|ip| model.interfaces_at(ip));
        let by_address =
            holders.min_by_key(|machine| model.placements(machine).all(|it| Some(&it.subnet.network) != vpc));
        match model.interface_behind(&id).or(by_address) {
            Some(machine) => Ok(Target { interface: machine.id.clone(), port, doubt }),
            None => Err(Doubt::new(
                format!("the target {id} is not in the files"),
                "accept this unknown if it takes the connection",
            )),
        }
    }

    fn attach(&mut self, front: &Value, target: Known<Target>) {
        match self.named(CLASSIC, front) {
            Ok(id) => self.attach_to(id, &target),
            Err(_) if is_from_missing_module(front) => {}
            Err(doubt) => {
                let target = target.map(|target| Target { doubt: Some(doubt), ..target });
                let groups: Vec<Id> = self.model.target_groups.keys().cloned().collect();
                for id in groups {
                    self.attach_to(id, &target);
                }
            }
        }
    }

    /// The target group `front`, or those that stand for the listeners of a classic balancer.
    pub(super) fn groups_of(&self, front: Id) -> Vec<Id> {
        let is_classic = self.inventory.made(&front).is_some_and(|it| it.address.kind() == CLASSIC);
        match self.model.balancers.get(&front) {
            Some(classic) if is_classic => {
                classic.listeners.iter().flat_map(Listener::target_groups).cloned().collect()
            }
            _ => vec![front],
        }
    }

    pub(super) fn attach_to(&mut self, front: Id, target: &Known<Target>) {
        let variants = target.iter().flat_map(|target| {
            let variants = self.variants.get(&target.interface).into_iter().flatten();
            variants.map(|machine| Ok(Target { interface: machine.clone(), ..target.clone() }))
        });
        let targets: Vec<_> = [target.clone()].into_iter().chain(variants).collect();
        for id in self.groups_of(front) {
            self.model.target_groups.entry(id).and_modify(|group| group.targets.extend(targets.iter().cloned()));
        }
    }
}

pub fn required_port(block: &Value, name: &str) -> Known<u16> {
    block.port(name)?.ok_or_else(|| Doubt::new(format!("`{name}` is not set at {}", block.span()), "set it"))
}

fn target_group(resource: &Resource) -> TargetGroup {
    let body = &resource.body;
    let by_instance = body.is("target_type", "instance", "instance").value;
    let by_default =
        body.text("protocol").and_then(|protocol| match protocol.unwrap_or_default().to_ascii_uppercase().as_str() {
            "HTTP" | "HTTPS" => Ok(false),
            "UDP" | "TCP_UDP" => Ok(true),
            _ => by_instance,
        });
    let preserves = body.flag("preserve_client_ip");
    let probe = resource.items_of("health_check").first();
    TargetGroup {
        fails_open: true,
        sends_proxy_header: body.flag_or("proxy_protocol_v2", false),
        health_check_port: probe.map_or(Ok(None), |probe| probe.text("port")).map(|port| port?.parse().ok()),
        family: if body.is("ip_address_type", "ipv6", "ipv4").value == Ok(true) { Family::Ipv6 } else { Family::Ipv4 },
        preserves_client: Setting {
            value: preserves.value.and_then(|set| set.map_or(by_default, Ok)),
            place: preserves.place,
        },
        cross_zone: body.text("load_balancing_cross_zone_enabled").map(|setting| setting?.parse().ok()),
        ..TargetGroup::new(required_port(body, "port"), header(resource))
    }
}
