//! EKS: the security group and the interfaces that it makes for a cluster, and the nodes that it starts itself.

use std::sync::Arc;

use super::security_groups::default_group;
use super::values::{Attributes, header, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::aws::own::{Ec2Settings, EksCluster, EksCompute};
use crate::check::network::model::{Family, Filter, Id, Interface, Membership, PublicEndpoint, Range};
use crate::check::{self, Doubt, Obstacle, Setting};
use crate::terraform::{AttributeStep, Reference, Resource, Value};

const GROUP: &str = "cluster_security_group_id";

fn vpc_config(cluster: &Resource) -> &Value {
    cluster.items_of("vpc_config").first().unwrap_or(&cluster.body)
}

/// The group that EKS makes goes by its AWS ID where that is known.
pub(super) fn cluster_group(cluster: &Resource) -> Id {
    let known = vpc_config(cluster).entry(GROUP).and_then(|entry| entry.value.as_str()).filter(|id| !id.is_empty());
    known.map_or_else(|| format!("{}.vpc_config[0].{GROUP}", cluster.address).into(), Id::from)
}

impl<'a> Reader<'a> {
    /// What a cluster's `cluster_security_group_id` or `vpc_id` stands for.
    pub(super) fn eks_identity(&self, reference: &Reference) -> Option<Id> {
        let cluster = self.eks.by_alias.get(reference.address.as_str())?;
        match reference.path.last()? {
            AttributeStep::Name(name) if name == GROUP => Some(cluster_group(cluster)),
            AttributeStep::Name(name) if name == "vpc_id" => {
                let subnet = vpc_config(cluster).items_of("subnet_ids").first()?.as_reference()?;
                let vpc = self.configuration.resource(&subnet.address)?.get("vpc_id")?;
                // A subnet that takes its VPC from the cluster would lead back here.
                if vpc.as_reference().is_some_and(|it| it.address.kind() == "aws_eks_cluster") {
                    return None;
                }
                self.identity(vpc).ok()
            }
            _ => None,
        }
    }

    /// The cluster group admits its own members and lets everything out.
    pub(super) fn add_cluster_groups(&mut self) {
        for cluster in &self.eks.all {
            let id = cluster_group(cluster);
            let unseen = (!cluster.address.is_managed()).then(|| {
                let reason = format!("{id} already exists, and may have more rules than EKS gave it");
                Doubt::new(reason, "check with `--state` of the root module that makes the cluster")
            });
            let group = Filter { place: header(cluster), unseen, ..default_group(&id) };
            self.model.filters.insert(id, group);
        }
    }

    /// What a node gets whose launch template names no group.
    pub(super) fn eks_membership(&self, compute: &Resource) -> Membership {
        match self.eks.owning(compute) {
            Some(cluster) => Membership::of(vec![cluster_group(cluster)], None),
            None => {
                let name = compute.get("cluster_name").map(Value::spelled).unwrap_or_default();
                let doubt = Obstacle::unseen_cluster(&name).at(compute.body.line("cluster_name"));
                Membership::of(Vec::new(), Some(doubt.into()))
            }
        }
    }

    pub(super) fn read_eks(&mut self) {
        for cluster in self.eks.all.clone() {
            self.read_control_plane(cluster);
            let pools = cluster.items_of("compute_config").first().filter(|config| {
                config.flag_or("enabled", false).value != Ok(false) && !config.items_of("node_pools").is_empty()
            });
            if pools.is_some() && cluster.address.is_managed() {
                let membership = Membership::of(vec![cluster_group(cluster)], None);
                self.add_compute(cluster, vpc_config(cluster), membership, EksCompute::AutoMode);
            }
        }
        for profile in self.inventory.all(&["aws_eks_fargate_profile"]) {
            self.add_compute(profile, &profile.body, self.eks_membership(profile), EksCompute::Fargate);
        }
    }

    fn read_control_plane(&mut self, resource: &'a Resource) {
        let config = vpc_config(resource);
        let flag = |name, default| {
            let setting = config.flag_or(name, default);
            Setting { place: setting.place.or(Some(config.span().first_line())), ..setting }
        };
        let ipv6 = match resource.items_of("kubernetes_network_config").first() {
            Some(network) => network.is("ip_family", "ipv6", "ipv4"),
            None => false.into(),
        };
        let listed = config.items_of("public_access_cidrs").iter().map(|range| self.range(range, Family::Ipv4));
        let mut admitted: Vec<Range> = listed.collect();
        if admitted.is_empty() {
            admitted.extend(Family::BOTH.map(|family| Range::Net(family.everywhere())));
        }

        let id = format!("{}.vpc_config", resource.address);
        let mut interfaces = Interface::new(id.into(), format!("the control plane of {}", resource.address).into());
        interfaces.subnets = self.subnets_in(config.items_of("subnet_ids"));
        interfaces.membership = self.membership(config.items_of("security_group_ids"), None);
        interfaces.membership.filters.push(cluster_group(resource));
        interfaces.wants_public_ipv4 = Some(false).into();
        interfaces.wants_ipv6 = ipv6.value.clone();
        interfaces.place = header(resource);

        let private = flag("endpoint_private_access", false);
        let inside = match private.value {
            Ok(true) => "put the nodes in the cluster's VPC, with Amazon's resolver",
            _ => "set `endpoint_private_access = true`",
        };
        let public_endpoint = PublicEndpoint {
            owner: id_of(resource),
            admitted,
            argument: "public_access_cidrs",
            help: format!(
                "{inside}, or list the address that they leave from, as in \"${{aws_eip.nat.public_ip}}/32\""
            ),
            place: config.line("public_access_cidrs"),
        };
        let cluster = Arc::new(EksCluster {
            id: id_of(resource),
            interfaces: interfaces.id.clone(),
            private,
            public: flag("endpoint_public_access", true),
            public_endpoint,
            ipv6,
        });
        let aliases = self.eks.by_alias.iter().filter(|(_, it)| it.address == resource.address);
        self.own.eks.extend(aliases.map(|(alias, _)| (alias.clone(), cluster.clone())));
        self.model.interfaces.insert(interfaces.id.clone(), interfaces);
    }

    /// Nodes that have no launch template and no user-data.
    fn add_compute(&mut self, resource: &'a Resource, block: &Value, membership: Membership, kind: EksCompute) {
        let name = match kind {
            EksCompute::AutoMode => format!("the Auto Mode nodes of {}", resource.address).into(),
            _ => id_of(resource),
        };
        let mut machine = Interface::new(id_of(resource), name);
        machine.subnets = self.subnets_in(block.items_of("subnet_ids"));
        machine.membership = membership;
        if kind == EksCompute::Fargate {
            machine.wants_public_ipv4 = Setting { value: Ok(Some(false)), place: block.line("subnet_ids") };
        }
        machine.max_count = u32::MAX;
        let region = resource.region().and_then(Value::as_str);
        let settings = Ec2Settings { eks: Some(kind), has_region: region.is_some(), ..Ec2Settings::default() };
        machine.doubt = may_not_exist(resource);
        machine.place = header(resource);
        self.launches.push(check::Machine {
            region,
            max_count: machine.max_count,
            ..check::Machine::new(machine.flow_source(), Some(resource))
        });
        self.insert_machine(machine, settings);
    }
}
