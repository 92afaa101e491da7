//! Which resource an `…_id`, an ARN or a name stands for.

use std::sync::Arc;

use super::values::{Attributes, doubt_about};
use super::{Reader, id_of};
use crate::check::aws::known::Known;
use crate::check::aws::model::Id;
use crate::terraform::{Mode, Reason, Resource, Value};

/// The types that others may refer to by name.
const NAMED: [&str; 5] =
    ["aws_autoscaling_group", "aws_elb", "aws_launch_configuration", "aws_launch_template", "aws_security_group"];

/// What every VPC comes with. Each is known by the attribute of the VPC that gives its ID.
#[derive(Clone, Copy)]
pub enum BuiltIn {
    RouteTable,
    SecurityGroup,
    Acl,
}

impl BuiltIn {
    pub fn of(self, vpc: &str) -> Id {
        let attribute = match self {
            Self::RouteTable => "main_route_table_id",
            Self::SecurityGroup => "default_security_group_id",
            Self::Acl => "default_network_acl_id",
        };
        format!("{vpc}.{attribute}").into()
    }
}

impl<'a> Reader<'a> {
    pub(super) fn index_names(&mut self) {
        for resource in self.all(&NAMED) {
            if let Some(name) = resource.get("name").filter(|name| name.as_unknown().is_none()) {
                self.by_name.insert((resource.address.kind(), name.to_string()), id_of(resource));
            }
        }
    }

    /// The address of the resource that `value` refers to, or the AWS ID that it spells out.
    pub(super) fn identity(&self, value: &Value) -> Known<Id> {
        let Some(reference) = value.as_reference() else {
            let id = value.as_str().ok_or_else(|| doubt_about(value, "an ID"))?;
            return Ok(id.trim_start_matches("/hostedzone/").into());
        };
        let address = reference.address.as_str();
        Ok(match reference.attribute() {
            "main_route_table_id" | "default_route_table_id" => BuiltIn::RouteTable.of(address),
            "default_security_group_id" => BuiltIn::SecurityGroup.of(address),
            "default_network_acl_id" => BuiltIn::Acl.of(address),
            "id" | "arn" | "zone_id" | "allocation_id" | "name" => {
                match self.configuration.resource(&reference.address) {
                    Some(resource) => self.adopted(resource),
                    None => address.into(),
                }
            }
            _ if reference.address.mode() == Mode::Data => reference.to_string().into(),
            _ => address.into(),
        })
    }

    /// A resource's own ID, unless it only takes over something that a VPC comes with.
    pub(super) fn adopted(&self, resource: &Resource) -> Id {
        // Only a reference to a VPC is followed, so that two of these cannot send us round in circles.
        let vpc = |name| {
            let value = resource.get(name)?;
            let vpc = value.as_reference().filter(|reference| reference.address.kind().ends_with("vpc"));
            vpc.map(|reference| reference.address.as_str()).or(value.as_str().filter(|id| id.starts_with("vpc-")))
        };
        let built_in = match resource.address.kind() {
            "aws_default_route_table" => vpc("default_route_table_id").map(|vpc| BuiltIn::RouteTable.of(vpc)),
            "aws_default_network_acl" => vpc("default_network_acl_id").map(|vpc| BuiltIn::Acl.of(vpc)),
            "aws_default_security_group" => vpc("vpc_id").map(|vpc| BuiltIn::SecurityGroup.of(vpc)),
            _ => None,
        };
        built_in.unwrap_or_else(|| id_of(resource))
    }

    /// [`Reader::identity`] of an attribute that may be absent.
    pub(super) fn linked(&self, block: &Value, names: &[&str]) -> Option<Known<Id>> {
        block.first(names).map(|value| self.identity(value))
    }

    /// [`Reader::identity`], where the value may also be the name of a resource of one of [`NAMED`].
    pub(super) fn named(&self, kind: &'a str, value: &Value) -> Known<Id> {
        let by_name = value.as_symbol().is_none().then(|| self.by_name.get(&(kind, value.to_string()))).flatten();
        by_name.map_or_else(|| self.identity(value), |id| Ok(id.clone()))
    }

    /// An ID even for an unknown, named after what it comes from, so that what hangs on it can still be judged.
    pub(super) fn identity_or_label(&self, value: &Value) -> Id {
        self.identity(value).unwrap_or_else(|_| match value.why_unknown().as_ref().map(|unknown| unknown.reason()) {
            Some(Reason::UnsetVariable(name)) => format!("var.{name}").into(),
            Some(Reason::MissingModule { address, .. }) => address.as_str().into(),
            _ => format!("the value at {}", value.span()).into(),
        })
    }
}

/// What people call a resource. kOps's names are `<name>.<cluster>`, and its resources are named after them.
pub fn short_name(resource: &Resource) -> Arc<str> {
    let tag = |key| resource.get("tags").and_then(|tags| tags.get(key)?.as_str());
    let own = tag("Name")
        .zip(tag("KubernetesCluster"))
        .and_then(|(name, cluster)| name.strip_suffix(cluster)?.strip_suffix('.'));
    own.unwrap_or(resource.address.as_str()).into()
}
