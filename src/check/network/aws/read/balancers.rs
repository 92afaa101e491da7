//! Load balancers, listeners, target groups and what is attached to them.

use super::identity::short_name;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::Protocol;
use crate::check::model::known::{Doubt, Known, Setting};
use crate::check::network::aws::address::Family;
use crate::check::network::aws::model::{Balancer, Id, Listener, Membership, Target, TargetGroup, Traffic};
use crate::terraform::{Resource, Value};

const CLASSIC: &str = "aws_elb";

impl Reader<'_> {
    pub(super) fn read_balancers(&mut self) {
        for resource in self.all(&["aws_lb_target_group", "aws_alb_target_group"]) {
            self.network.target_groups.insert(id_of(resource), target_group(resource));
        }
        for resource in self.all(&["aws_lb", "aws_alb", CLASSIC]) {
            let balancer = self.balancer(resource);
            self.network.balancers.insert(id_of(resource), balancer);
        }
        for resource in self.all(&["aws_lb_listener", "aws_alb_listener"]) {
            self.read_listener(resource);
        }
        self.read_attachments();
    }

    fn balancer(&mut self, resource: &Resource) -> Balancer {
        let body = &resource.body;
        let is_classic = resource.address.kind() == CLASSIC;
        let is_network = body.is("load_balancer_type", "network", "application").value;
        let mappings = resource.items_of("subnet_mapping");
        let subnets =
            resource.items_of("subnets").iter().chain(mappings.iter().filter_map(|mapping| mapping.get("subnet_id")));
        if let Some(unknown) = subnets.clone().find_map(Value::as_unknown) {
            self.network.unplaced = Some(unknown.into());
        }
        let mut subnets: Vec<Id> = subnets.map(|subnet| self.subnet(subnet)).collect();
        if subnets.is_empty() {
            subnets.push(self.default_subnet());
        }
        let groups = resource.items_of("security_groups");
        let pinned =
            mappings.iter().flat_map(|mapping| ["private_ipv4_address", "ipv6_address"].map(|name| mapping.get(name)));
        let stated = self.facts.aws.addresses_of_balancer(resource.address.name()).unwrap_or_default();
        let given = pinned.flatten().filter_map(Value::as_str).chain(stated.iter().map(String::as_str));
        let (addresses, names): (Vec<&str>, Vec<&str>) =
            given.partition(|text| text.parse::<std::net::IpAddr>().is_ok());
        let ipv4_only = body.is("ip_address_type", "ipv4", "ipv4");
        Balancer {
            id: id_of(resource),
            name: short_name(resource),
            internal: body.flag_or("internal", false),
            dual_stack: Setting { value: ipv4_only.value.map(|only| !only), place: ipv4_only.place },
            cross_zone: match (is_classic, is_network != Ok(false)) {
                (true, _) => body.flag_or("cross_zone_load_balancing", true).value,
                (_, true) => body.flag_or("enable_cross_zone_load_balancing", false).value,
                _ => Ok(true),
            },
            membership: match is_network {
                Ok(true) if groups.is_empty() => None,
                Err(doubt) if groups.is_empty() => Some(Membership { groups: Vec::new(), unseen: Some(doubt) }),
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
            elastic_ips: mappings.iter().filter_map(|mapping| self.linked(mapping, &["allocation_id"])?.ok()).collect(),
            place: header(resource),
            subnets,
        }
    }

    /// A classic balancer has no target groups, so each listener gets one of its own.
    fn classic_listener(&mut self, balancer: &Resource, block: &Value) -> Listener {
        let port = required_port(block, "lb_port");
        let id = Id::from(format!("{}.listener[{}]", balancer.address, port.clone().unwrap_or_default()));
        let probe = balancer.items_of("health_check").first().and_then(|check| check.get("target")?.as_str());
        let group = TargetGroup {
            port: required_port(block, "instance_port"),
            health_check_port: Ok(probe.and_then(|target| target.split([':', '/']).nth(1)?.parse().ok())),
            family: Family::Ipv4,
            preserves_client: false.into(),
            cross_zone: Ok(None),
            targets: balancer
                .items_of("instances")
                .iter()
                .map(|instance| self.target(instance, Ok(None), None))
                .collect(),
            place: header(balancer),
        };
        self.network.target_groups.insert(id.clone(), group);
        Listener {
            traffic: port.map(|port| Traffic { protocol: Some(Protocol::Tcp), ports: port..=port }),
            target_groups: Ok(vec![id]),
            doubt: block.may_exist().map(Doubt::from),
            place: Some(block.span().first_line()),
        }
    }

    fn read_listener(&mut self, resource: &Resource) {
        let Some(owner) = resource.get("load_balancer_arn").filter(|owner| !is_from_missing_module(owner)) else {
            return;
        };
        let (owner, id) = (self.identity(owner), id_of(resource));
        let rules = self.all(&["aws_lb_listener_rule", "aws_alb_listener_rule"]);
        let rules = rules.iter().filter(|rule| self.linked(&rule.body, &["listener_arn"]) == Some(Ok(id.clone())));
        let actions = resource.items_of("default_action").iter().chain(rules.flat_map(|rule| rule.items_of("action")));
        let groups: Vec<&Value> = actions
            .flat_map(|action| {
                let weighted = action.items_of("forward").iter().flat_map(|forward| forward.items_of("target_group"));
                action.first(&["target_group_arn"]).into_iter().chain(weighted.filter_map(|group| group.get("arn")))
            })
            .collect();
        let in_view = |group: Id| match self.network.target_groups.contains_key(&group) {
            true => Ok(group),
            false => Err(Doubt::new(
                format!("the target group {group} is not in the files"),
                "check the module that declares it",
            )),
        };
        let protocol =
            resource.body.text("protocol").map(|name| match name.unwrap_or_default().to_ascii_uppercase().as_str() {
                "UDP" => Some(Protocol::Udp),
                "TCP_UDP" => None,
                _ => Some(Protocol::Tcp),
            });
        let listener = Listener {
            traffic: required_port(&resource.body, "port")
                .and_then(|port| Ok(Traffic { protocol: protocol?, ports: port..=port })),
            target_groups: groups.into_iter().map(|group| self.identity(group).and_then(in_view)).collect(),
            doubt: may_not_exist(resource).or(owner.clone().err()),
            place: header(resource),
        };
        let owners = self
            .network
            .balancers
            .values_mut()
            .filter(|balancer| owner.as_ref().ok().is_none_or(|id| *id == balancer.id));
        owners.for_each(|balancer| balancer.listeners.push(listener.clone()));
    }

    fn read_attachments(&mut self) {
        for group in self.all(&["aws_autoscaling_group"]) {
            let sources = group.items_of("traffic_source").iter().filter_map(|source| source.get("identifier"));
            for front in
                group.items_of("target_group_arns").iter().chain(group.items_of("load_balancers")).chain(sources)
            {
                self.attach(front, Ok(Target { machine: id_of(group), port: Ok(None), doubt: None }));
            }
        }
        let kinds = [
            "aws_lb_target_group_attachment",
            "aws_alb_target_group_attachment",
            "aws_elb_attachment",
            "aws_autoscaling_attachment",
            "aws_autoscaling_traffic_source_attachment",
        ];
        for attachment in self.all(&kinds) {
            let body = &attachment.body;
            let source = body.items_of("traffic_source").first().and_then(|source| source.get("identifier"));
            let front =
                body.first(&["target_group_arn", "lb_target_group_arn", "alb_target_group_arn", "elb"]).or(source);
            if let Some((front, member)) = front.zip(body.first(&["target_id", "instance", "autoscaling_group_name"])) {
                let target = self.target(member, body.port("port"), may_not_exist(attachment));
                self.attach(front, target);
            }
        }
    }

    /// An instance's ID or private address, or an autoscaling group's name.
    fn target(&self, member: &Value, port: Known<Option<u16>>, doubt: Option<Doubt>) -> Known<Target> {
        let id = self.named("aws_autoscaling_group", member)?;
        let machines = &self.network.machines;
        let owner = || {
            let ip = id.parse().ok();
            machines.values().find(|machine| {
                machine.interfaces.contains(&id) || ip.is_some_and(|ip| machine.fixed_addresses.contains(&ip))
            })
        };
        match machines.get(&id).or_else(owner) {
            Some(machine) => Ok(Target { machine: machine.id.clone(), port, doubt }),
            None => Err(Doubt::new(
                format!("the target {id} is not in the files"),
                "accept this unknown if it takes the connection",
            )),
        }
    }

    /// Adds a target to a target group, or to every listener of a classic balancer.
    fn attach(&mut self, front: &Value, target: Known<Target>) {
        let (groups, target): (Vec<Id>, _) = match self.named(CLASSIC, front) {
            Ok(id) => match self.network.balancers.get(&id) {
                Some(classic) => (
                    classic.listeners.iter().flat_map(|listener| listener.target_groups.clone()).flatten().collect(),
                    target,
                ),
                None => (vec![id], target),
            },
            Err(_) if is_from_missing_module(front) => return,
            Err(doubt) => (
                self.network.target_groups.keys().cloned().collect(),
                target.map(|target| Target { doubt: Some(doubt), ..target }),
            ),
        };
        for id in groups {
            self.network.target_groups.entry(id).and_modify(|group| group.targets.push(target.clone()));
        }
    }
}

fn required_port(block: &Value, name: &str) -> Known<u16> {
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
        port: required_port(body, "port"),
        health_check_port: probe.map_or(Ok(None), |probe| probe.text("port")).map(|port| port?.parse().ok()),
        family: if body.is("ip_address_type", "ipv6", "ipv4").value == Ok(true) { Family::Ipv6 } else { Family::Ipv4 },
        preserves_client: Setting {
            value: preserves.value.and_then(|set| set.map_or(by_default, Ok)),
            place: preserves.place,
        },
        cross_zone: body.text("load_balancing_cross_zone_enabled").map(|setting| setting?.parse().ok()),
        targets: Vec::new(),
        place: header(resource),
    }
}
