//! In a plan, an attribute that nobody set looks like one whose value is not known yet. The plan's summary of
//! the source tells them apart.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::Records;
use super::data::{Absence, Data};
use crate::terraform::Mode;

/// The summary leaves `dynamic` blocks out, so these may be set though it does not list them.
const OFTEN_DYNAMIC: [&str; 5] = ["ingress", "egress", "route", "listener", "network_interface"];

/// Arguments that name a resource of one type: the argument, the type, and the attribute that it is named by.
const POINTERS: [(&str, &str, &str); 11] = [
    ("allocation_id", "aws_eip", "id"),
    ("instance_id", "aws_instance", "id"),
    ("load_balancer_arn", "aws_lb", "arn"),
    ("nat_gateway_id", "aws_nat_gateway", "id"),
    ("network_acl_id", "aws_network_acl", "id"),
    ("referenced_security_group_id", "aws_security_group", "id"),
    ("route_table_id", "aws_route_table", "id"),
    ("security_group_id", "aws_security_group", "id"),
    ("source_security_group_id", "aws_security_group", "id"),
    ("subnet_id", "aws_subnet", "id"),
    ("target_group_arn", "aws_lb_target_group", "arn"),
];

/// Resources that bring IDs of those types with them, as a VPC does its main route table.
const OTHER_SOURCES_OF_IDS: [&str; 6] = [
    "aws_vpc",
    "aws_eks_cluster",
    "aws_alb",
    "aws_alb_target_group",
    "aws_cloudformation_stack",
    "aws_spot_instance_request",
];

/// An ID that is not known yet belongs to something that the plan creates. If it creates only one resource of
/// the type that an argument names, that is the one. This holds the reference to it, by the argument's name.
#[derive(Default)]
pub struct OnlyNew(HashMap<&'static str, Absence>);

impl OnlyNew {
    pub fn of(after: &Records) -> Self {
        let new = after.all.iter().filter(|record| record.is_new()).collect_vec();
        let brings_ids = |kind: &str, mode| match mode {
            Mode::Data => kind != "aws_iam_policy_document",
            _ => OTHER_SOURCES_OF_IDS.contains(&kind) || kind.starts_with("aws_default_"),
        };
        if new.iter().any(|record| brings_ids(&record.kind, record.mode)) {
            return Self::default();
        }
        let only = |(name, kind, attribute): (&'static str, &str, &str)| {
            let record = new.iter().filter(|record| record.kind == kind).exactly_one().ok()?;
            Some((name, Absence::Reference { address: record.full_name(), attribute: attribute.to_owned() }))
        };
        Self(POINTERS.into_iter().filter_map(only).collect())
    }

    /// `data` has been settled, so each hole in it was written.
    pub fn fill(&self, data: &mut Data) {
        match data {
            Data::List(items) => {
                for item in items.iter_mut() {
                    self.fill(item);
                }
            }
            Data::Map(entries) => {
                for (name, value) in entries {
                    match (&*value, self.0.get(name.as_str())) {
                        (Data::Open(Absence::AfterApply), Some(only)) => *value = Data::Open(only.clone()),
                        _ => self.fill(value),
                    }
                }
            }
            _ => {}
        }
    }
}

/// A `resource` or `data` block, as a plan summarises it.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct BlockSummary {
    /// Within its module.
    pub address: String,
    expressions: Option<Box<RawValue>>,
    provisioners: Vec<Json>,
}

impl BlockSummary {
    fn expressions(&self) -> Option<Json> {
        self.expressions.as_ref().map_or(Some(Json::Null), |raw| serde_json::from_str(raw.get()).ok())
    }

    pub fn sets(&self, attribute: &str) -> bool {
        self.expressions().is_none_or(|expressions| expressions.get(attribute).is_some())
    }

    pub fn runs_commands_remotely(&self) -> bool {
        self.provisioners.iter().any(|provisioner| provisioner["type"] == "remote-exec")
    }

    /// Takes out the holes that stand for nothing, and names those that are a plain reference.
    pub fn settle(&self, data: &mut Data, module: &str) {
        if !data.is_known()
            && let Some(expressions) = self.expressions()
        {
            // An instance reports the interface that AWS made for it in the block that attaches one.
            let has_subnet = expressions.get("subnet_id").is_some();
            if has_subnet && data.get("network_interface").is_some_and(|it| !it.is_known()) {
                data.remove("network_interface");
            }
            settle(data, &[&expressions], module);
        }
    }
}

/// `written` are the blocks that `data` may come from: a plan does not keep the order of a set.
fn settle(data: &mut Data, written: &[&Json], module: &str) {
    let Data::Map(entries) = data else { return };
    entries.retain(|name, value| {
        let expressions: Vec<&Json> = written.iter().filter_map(|block| block.get(name)).collect();
        match (&mut *value, expressions.as_slice()) {
            (Data::Open(_), []) => return OFTEN_DYNAMIC.contains(&name.as_str()),
            (Data::Open(hole), [only]) if written.len() == 1 && is_one_id(name) => {
                *hole = plain_references(only, module)
                    .and_then(|all| all.into_iter().exactly_one().ok())
                    .unwrap_or(Absence::AfterApply);
            }
            (Data::Open(_), [only]) if written.len() == 1 && is_id_list(name) => {
                if let Some(all) = plain_references(only, module) {
                    *value = Data::List(all.into_iter().map(Data::Open).collect());
                }
            }
            (Data::List(items), _) => {
                let blocks: Vec<&Json> = expressions.iter().filter_map(|it| it.as_array()).flatten().collect();
                // With more blocks than were written, some are dynamic.
                if blocks.len() >= items.len() {
                    for item in items.iter_mut() {
                        settle(item, &blocks, module);
                    }
                }
            }
            _ => {}
        }
        true
    });
}

fn is_one_id(attribute: &str) -> bool {
    matches!(attribute.rsplit('_').next(), Some("id" | "arn"))
}

fn is_id_list(attribute: &str) -> bool {
    matches!(attribute.rsplit('_').next(), Some("ids" | "arns"))
        || matches!(attribute, "security_groups" | "subnets" | "vpc_zone_identifier")
}

/// The resources' IDs that an expression is made from, if it is made from nothing else.
/// Terraform lists each reference,
/// and then what it starts with.
fn plain_references(expression: &Json, module: &str) -> Option<Vec<Absence>> {
    let (mut holes, mut instance) = (Vec::new(), "");
    for reference in expression["references"].as_array()? {
        let reference = reference.as_str()?;
        if instance.strip_prefix(reference).is_some_and(|rest| rest.is_empty() || rest.starts_with('[')) {
            continue;
        }
        let (owner, attribute) = reference.rsplit_once('.').filter(|(_, attribute)| is_one_id(attribute))?;
        if matches!(owner.split('.').next(), Some("each" | "var" | "local" | "module")) {
            return None;
        }
        holes.push(Absence::Reference { address: format!("{module}{owner}"), attribute: attribute.to_owned() });
        instance = owner;
    }
    (!holes.is_empty()).then_some(holes)
}
