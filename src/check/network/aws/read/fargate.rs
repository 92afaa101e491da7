//! The tasks of an ECS service on Fargate, each of which has an interface of its own.

use super::values::{Attributes, doubt_about, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::aws::own::Ec2Settings;
use crate::check::network::model::{Interface, InterfaceAdvice};
use crate::check::{self, Known, Setting};
use crate::logic::any;
use crate::terraform::{Resource, Value};

const ADVICE: InterfaceAdvice = InterfaceAdvice {
    give_public_address: Some("set `assign_public_ip = true`"),
    way_out: Some("a NAT gateway, or a VPC endpoint for each of AWS's services"),
};

impl<'a> Reader<'a> {
    pub(super) fn read_fargate_tasks(&mut self) {
        for service in self.inventory.all(&["aws_ecs_service", "aws_ecs_task_set"]) {
            let Some(network) = service.items_of("network_configuration").first() else { continue };
            let is_on_fargate = self.is_on_fargate(service);
            if is_on_fargate != Ok(false) {
                self.add_tasks(service, network, is_on_fargate);
            }
        }
    }

    /// A service that names neither a launch type nor a capacity provider takes its cluster's default.
    fn is_on_fargate(&self, service: &'a Resource) -> Known<bool> {
        if let Some(launch_type) = service.body.first(&["launch_type"]) {
            return names_fargate(launch_type);
        }
        let mut strategy = service.items_of("capacity_provider_strategy");
        if strategy.is_empty() {
            strategy = self.default_strategy(service);
        }
        any(strategy.iter().filter_map(|item| item.get("capacity_provider")).map(names_fargate))
    }

    fn default_strategy(&self, service: &'a Resource) -> &'a [Value] {
        let Some(given) = service.get("cluster") else { return &[] };
        let referred = given.as_reference().and_then(|reference| self.configuration.resource(&reference.address));
        let name = referred.and_then(|cluster| cluster.get("name")).unwrap_or(given);
        // Old providers had the default in the cluster's own block.
        for holder in self.inventory.all(&["aws_ecs_cluster_capacity_providers", "aws_ecs_cluster"]) {
            let strategy = holder.items_of("default_capacity_provider_strategy");
            let own = holder.body.first(&["cluster_name", "name"]);
            if !strategy.is_empty() && own.is_some_and(|own| own.spelled() == name.spelled()) {
                return strategy;
            }
        }
        &[]
    }

    fn add_tasks(&mut self, service: &'a Resource, network: &'a Value, is_on_fargate: Known<bool>) {
        let mut tasks = Interface::new(id_of(service), id_of(service));
        tasks.subnets = self.subnets_in(network.items_of("subnets"));
        tasks.membership = self.membership(network.items_of("security_groups"), tasks.subnets.first());
        // Whatever the subnet says, a task gets a public address only if it asks for one.
        let public = network.flag_or("assign_public_ip", false);
        let place = public.place.or_else(|| Some(network.span().first_line()));
        tasks.wants_public_ipv4 = Setting { value: public.value.map(Some), place };
        tasks.max_count = u32::MAX;
        tasks.doubt = may_not_exist(service);
        tasks.place = header(service);
        tasks.advice = ADVICE;
        tasks.is_replaced_if_unhealthy = true;
        let region = service.region_name();
        self.launches.push(check::Machine {
            region,
            max_count: tasks.max_count,
            // On a host, it would fetch nothing through this interface.
            user_data: is_on_fargate.map(|_| None),
            ..check::Machine::new(tasks.flow_source(), Some(service))
        });
        self.own
            .settings
            .insert(tasks.id.clone(), Ec2Settings { has_region: region.is_some(), ..Ec2Settings::default() });
        self.model.interfaces.insert(tasks.id.clone(), tasks);
    }
}

/// A launch type or a capacity provider. No provider that the files make may have such a name.
fn names_fargate(value: &Value) -> Known<bool> {
    match value.as_str() {
        Some(name) => Ok(matches!(name, "FARGATE" | "FARGATE_SPOT")),
        None if value.references().iter().any(|it| it.address.kind() == "aws_ecs_capacity_provider") => Ok(false),
        None => Err(doubt_about(value, "a launch type or a capacity provider")),
    }
}
