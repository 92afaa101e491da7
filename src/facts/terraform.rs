//! What Terraform's data sources would answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::document::{Node, NodeValue};

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TerraformFacts {
    /// Attributes of data sources, and computed ones of resources, by address, such as `data.aws_ami.ubuntu: {id:
    /// ami-0123}`. An address without instance keys stands for every instance.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, serde_json::Value>>")]
    pub values: BTreeMap<String, StatedAttributes>,
    /// `terraform.workspace`. In a fixture it is `default` without this.
    pub workspace: Option<String>,
}

/// A map, whose values keep their places.
#[derive(Clone, Debug)]
pub struct StatedAttributes(pub Node);

impl<'de> Deserialize<'de> for StatedAttributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Node::deserialize(deserializer)? {
            node if matches!(node.value, NodeValue::Map(_)) => Ok(Self(node)),
            _ => Err(serde::de::Error::custom("expected attributes by name, such as `{id: ami-0123}`")),
        }
    }
}
