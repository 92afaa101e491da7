//! Facts about an AWS account: the `aws` key.

use std::collections::BTreeMap;

use ipnet::IpNet;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AwsFacts {
    /// By the balancer's resource name, or the start of it up to a hyphen.
    pub load_balancer_addresses: BTreeMap<String, Vec<String>>,
    /// Existing VPCs, by ID.
    pub vpcs: BTreeMap<String, ExistingVpc>,
    /// Existing subnets, by ID.
    pub subnets: BTreeMap<String, ExistingSubnet>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExistingVpc {
    pub cidrs: Vec<IpNet>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExistingSubnet {
    pub cidrs: Vec<IpNet>,
    pub zone: Option<String>,
}

impl AwsFacts {
    /// The names and addresses of the balancer with this resource name. The longest key that fits wins.
    pub fn addresses_of_balancer(&self, name: &str) -> Option<&[String]> {
        let fits = |key: &str| name.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        let fitting = self.load_balancer_addresses.iter().filter(|(key, _)| fits(key));
        fitting.max_by_key(|(key, _)| key.len()).map(|(_, addresses)| addresses.as_slice())
    }
}
