//! Which resource an `…_id`, an ARN or a name stands for.

use std::collections::HashMap;
use std::sync::Arc;

use super::values::{Attributes, doubt_about};
use super::{Reader, id_of};
use crate::check::Known;
use crate::check::network::model::Id;
use crate::terraform::{Mode, Reason, Reference, Resource, Value};

/// The types that others may refer to by name, and the argument that holds it.
const NAMED: [(&str, &str); 12] = [
    ("aws_autoscaling_group", "name"),
    ("aws_db_subnet_group", "name"),
    ("aws_docdb_cluster", "cluster_identifier"),
    ("aws_docdb_subnet_group", "name"),
    ("aws_elasticache_replication_group", "replication_group_id"),
    ("aws_elasticache_subnet_group", "name"),
    ("aws_elb", "name"),
    ("aws_launch_configuration", "name"),
    ("aws_launch_template", "name"),
    ("aws_memorydb_subnet_group", "name"),
    ("aws_rds_cluster", "cluster_identifier"),
    ("aws_security_group", "name"),
];

/// What every VPC comes with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BuiltIn {
    RouteTable,
    SecurityGroup,
    Acl,
}

/// The resource type that takes each over, and its attribute that says which VPC's.
const ADOPTERS: [(BuiltIn, &str, &str); 3] = [
    (BuiltIn::RouteTable, "aws_default_route_table", "default_route_table_id"),
    (BuiltIn::SecurityGroup, "aws_default_security_group", "vpc_id"),
    (BuiltIn::Acl, "aws_default_network_acl", "default_network_acl_id"),
];

#[derive(Default)]
pub struct BuiltIns(HashMap<(BuiltIn, Id), Id>);

impl BuiltIns {
    /// It goes by the resource that takes it over, or else by the VPC's attribute for it.
    pub fn of(&self, built_in: BuiltIn, vpc: &str) -> Id {
        let attribute = match built_in {
            BuiltIn::RouteTable => "main_route_table_id",
            BuiltIn::SecurityGroup => "default_security_group_id",
            BuiltIn::Acl => "default_network_acl_id",
        };
        self.0.get(&(built_in, vpc.into())).cloned().unwrap_or_else(|| format!("{vpc}.{attribute}").into())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn index_names(&mut self) {
        for (built_in, kind, attribute) in ADOPTERS {
            for resource in self.inventory.all(&[kind]) {
                let vpc = match resource.get(attribute) {
                    Some(value) if attribute == "vpc_id" => self.identity_or_label(value),
                    Some(value) => {
                        value.as_reference().map_or_else(|| self.identity_or_label(value), |it| self.subject(it).into())
                    }
                    None => self.default_vpc(resource),
                };
                self.built_ins.0.insert((built_in, vpc), id_of(resource));
            }
        }
        for (kind, argument) in NAMED {
            for resource in self.inventory.all(&[kind]) {
                if let Some(name) = resource.get(argument).filter(|name| name.as_unknown().is_none()) {
                    self.by_name.insert((kind, name.to_string()), id_of(resource));
                }
            }
        }
    }

    /// The address of the resource that `value` refers to, or the AWS ID that it spells out.
    pub(super) fn identity(&self, value: &Value) -> Known<Id> {
        let value = self.as_written(value);
        match (self.listed(value), value.as_reference()) {
            (Some([only]), _) => Ok(only.clone()),
            (_, Some(reference)) => Ok(self.identity_of(reference)),
            _ => {
                Ok(value.as_str().ok_or_else(|| doubt_about(value, "an ID"))?.trim_start_matches("/hostedzone/").into())
            }
        }
    }

    pub(super) fn identity_of(&self, reference: &Reference) -> Id {
        if let Some(id) = self.eks_identity(reference) {
            return id;
        }
        let address = self.subject(reference);
        match reference.attribute() {
            "vpc_id" if let Some(subnet) = self.defaults.get(address) => subnet.vpc.clone(),
            "main_route_table_id" | "default_route_table_id" => self.built_ins.of(BuiltIn::RouteTable, address),
            "default_security_group_id" => self.built_ins.of(BuiltIn::SecurityGroup, address),
            "default_network_acl_id" => self.built_ins.of(BuiltIn::Acl, address),
            "id" if reference.address.kind() == "aws_vpc_peering_connection_accepter" => {
                let accepter = self.configuration.resource(&reference.address);
                let accepted = accepter.and_then(|accepter| accepter.get("vpc_peering_connection_id")?.as_reference());
                accepted.map_or(address, |connection| connection.address.as_str()).into()
            }
            "id" | "arn" | "zone_id" | "allocation_id" | "name" => address.into(),
            _ if reference.address.mode() == Mode::Data && !self.inventory.is_made(address) => {
                reference.to_string().into()
            }
            _ => address.into(),
        }
    }

    /// [`Reader::identity`] of an attribute that may be absent.
    pub(super) fn linked(&self, block: &Value, names: &[&str]) -> Option<Known<Id>> {
        block.first(names).map(|value| self.identity(value))
    }

    /// [`Reader::identity`], where the value may also be the name of a resource of one of [`NAMED`].
    pub(super) fn named(&self, kind: &'a str, value: &Value) -> Known<Id> {
        let by_name = if value.as_symbol().is_none() { self.by_name.get(&(kind, value.to_string())) } else { None };
        by_name.map_or_else(|| self.identity(value), |id| Ok(id.clone()))
    }

    /// An ID even for an unknown, named after what it comes from, so that what hangs on it can still be judged.
    pub(super) fn identity_or_label(&self, value: &Value) -> Id {
        self.identity(value).unwrap_or_else(|_| match value.why_unknown().as_ref().map(|unknown| unknown.reason()) {
            Some(Reason::UnsetVariable(name)) => format!("var.{name}").into(),
            Some(Reason::AfterApply(list)) if is_found_ids(list) => list.to_string().into(),
            Some(Reason::MissingModule { address, .. }) => address.as_str().into(),
            _ => format!("the value at {}", value.span()).into(),
        })
    }
}

/// Whatever is picked from such a list goes by the list's name, so that one entry of the facts describes it.
pub fn is_found_ids(list: &Reference) -> bool {
    list.address.mode() == Mode::Data && list.attribute() == "ids"
}

/// What people call a resource. kOps's names are `<name>.<cluster>`, and its resources are named after them.
pub fn short_name(resource: &Resource) -> Arc<str> {
    let tag = |key| resource.get("tags").and_then(|tags| tags.get(key)?.as_str());
    let own = tag("Name")
        .zip(tag("KubernetesCluster"))
        .and_then(|(name, cluster)| name.strip_suffix(cluster)?.strip_suffix('.'));
    own.unwrap_or(resource.address.as_str()).into()
}
