//! All that steers Terraform besides the values of resources, as an exact evaluation describes it.

use super::Value;

#[derive(Debug, Default)]
pub struct Steering {
    /// The meta-arguments of each resource instance, by its serial number: `lifecycle`, `depends_on` and so on.
    pub(super) of_resources: Vec<Value>,
    pub blocks: Vec<SteeringBlock>,
    /// The values of the variables and locals that have a secret's name, though nothing marks them.
    pub named_secrets: Vec<String>,
}

#[derive(Debug)]
pub struct SteeringBlock {
    pub section: GoldenSection,
    /// With the address of its module in front.
    pub name: String,
    pub body: Value,
}

/// It displays as its name in a golden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum GoldenSection {
    OutputSettings,
    Variables,
    Modules,
    Providers,
    Terraform,
    Removed,
    Import,
    Checks,
    Actions,
}
