//! Facts about an AWS account: the `aws` key.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;

/// Things that already exist are keyed by their AWS ID, or by the `data` block that finds them.
#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AwsFacts {
    /// A balancer's DNS name and all its addresses, by its resource name or the start of that up to a hyphen, such as
    /// `api`. Without them it has none, as before the first apply. With `auto`, the built-in generator makes up a name
    /// and takes host 10 of each of its subnets; elsewhere `auto` counts as not given.
    pub load_balancer_addresses: BTreeMap<String, Addresses>,
    /// Hosts inside the subnets that the files do not show, such as a proxy. They take any connection.
    pub other_addresses: Vec<IpAddr>,
    /// Existing VPCs.
    pub vpcs: BTreeMap<String, ExistingVpc>,
    /// Existing subnets.
    pub subnets: BTreeMap<String, ExistingSubnet>,
    /// Existing transit, VPN and NAT gateways, peerings and appliances. This also replaces what the files say of a
    /// transit gateway.
    pub gateways: BTreeMap<String, ExistingGateway>,
    /// Existing security groups, each with all its rules but those in the checked files.
    pub security_groups: BTreeMap<String, ExistingSecurityGroup>,
    /// Existing zones, by ID. The generator's stand-in is `Z1AFAKE1ZON3YO`, or `Z2AFAKE1ZON3NO` for a private one.
    pub hosted_zones: BTreeMap<String, HostedZone>,
    /// For the generator. The stand-in is `123456789012`.
    pub account_id: Option<String>,
    /// For the generator. Without it, it is told from the region.
    pub partition: Option<String>,
    /// For the generator, by a group's `image`.
    pub images: BTreeMap<String, Image>,
    /// For the generator, by name.
    pub instance_types: BTreeMap<String, InstanceType>,
    /// For the generator, by name.
    pub buckets: BTreeMap<String, Bucket>,
    /// The existing VPCs and subnets whose range in the built-in generator's output is not from the spec.
    #[serde(skip)]
    pub made_up_ranges: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExistingVpc {
    /// Its ranges. The generator's stand-in is the /16 around the subnets.
    pub cidrs: Vec<IpNet>,
    /// Whether the default ACL, which new subnets get, still lets everything through.
    pub default_acl_open: Option<bool>,
    /// Whether instances reach Amazon's resolver, with DNS support and host names on.
    pub amazon_dns: Option<bool>,
    /// Where its main route table leads, which subnets without an association use.
    pub way_out: Option<WayOut>,
    /// For the generator. The stand-in is `igw-1`.
    pub internet_gateway: Option<String>,
    /// For the generator. The stand-in is `eigw-1`.
    pub egress_only_gateway: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExistingSubnet {
    /// Without it, the one existing VPC that the files name. If they name none, `existing`, or `default` if only that
    /// is described.
    pub vpc: Option<String>,
    /// Its zone. Without it, a kOps spec must give one.
    pub zone: Option<String>,
    /// All its ranges: a family with none is one that the subnet lacks. The generator's stand-in is a free block.
    pub cidrs: Vec<IpNet>,
    /// Where its route table leads.
    pub way_out: Option<WayOut>,
    /// Whether its ACL lets everything through.
    pub acl_open: Option<bool>,
    /// Its `enable_dns64`.
    pub dns64: Option<bool>,
    /// Its `map_public_ip_on_launch`.
    pub assigns_public_address: Option<bool>,
}

/// Where a route table sends what is not local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WayOut {
    /// IPv4 needs a public address.
    InternetGateway,
    /// IPv4 and NAT64 through a working NAT gateway; IPv6 through an egress-only gateway.
    Nat,
    None,
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExistingGateway {
    /// The ranges that can be reached through it, replies included.
    pub reaches: Vec<IpNet>,
}

/// All of a group's rules but those in the checked files.
#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExistingSecurityGroup {
    /// What it lets in.
    pub ingress: Vec<ExistingRule>,
    /// What it lets out.
    pub egress: Vec<ExistingRule>,
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExistingRule {
    /// TCP and UDP alike. None means all.
    pub ports: Vec<u16>,
    /// The ranges at the other end.
    pub cidrs: Vec<IpNet>,
    /// The security groups at the other end.
    pub groups: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a list of names and addresses, or `auto`")]
pub enum Addresses {
    Given(Vec<String>),
    /// The built-in generator takes stand-ins from the balancer's subnets, in each of its families.
    Auto(Auto),
    Empty,
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Auto {
    Auto,
}

impl Addresses {
    pub const AUTO: Self = Self::Auto(Auto::Auto);
}

impl AwsFacts {
    /// Whether a VPC, a subnet, a gateway, a group or a zone is described under this key.
    pub fn describes(&self, id: &str) -> bool {
        self.vpcs.contains_key(id)
            || self.subnets.contains_key(id)
            || self.gateways.contains_key(id)
            || self.security_groups.contains_key(id)
            || self.hosted_zones.contains_key(id)
    }

    /// The names and addresses of the balancer with this resource name, unless they are `auto` or not given.
    pub fn addresses_of_balancer(&self, name: &str) -> Option<&[String]> {
        match self.balancer(name)? {
            Addresses::Given(addresses) => Some(addresses),
            Addresses::Auto(_) => None,
            Addresses::Empty => Some(&[]),
        }
    }

    pub fn give_balancer(&mut self, name: String, addresses: Vec<String>) {
        self.load_balancer_addresses.insert(name, Addresses::Given(addresses));
    }

    /// The longest key that fits the resource name wins.
    pub fn balancer(&self, name: &str) -> Option<&Addresses> {
        let fits = |key: &str| name.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        let fitting = self.load_balancer_addresses.iter().filter(|(key, _)| fits(key));
        fitting.max_by_key(|(key, _)| key.len()).map(|(_, addresses)| addresses)
    }
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Image {
    /// The stand-in is `ami-12345678`, or the `ami-` ID as written.
    pub id: Option<String>,
    /// The stand-in is `/dev/xvda`.
    pub root_device: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct InstanceType {
    /// Without it, it is told from the type's name.
    pub architecture: Option<Architecture>,
    /// Whether it has one. Without it, that is told from the type's name.
    pub gpu: Option<bool>,
    /// How many instance-store disks it has. The stand-in is none.
    pub ephemeral_disks: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[schemars(extend("enum" = ["amd64", "x86_64", "arm64"]))]
pub enum Architecture {
    #[serde(alias = "x86_64")]
    Amd64,
    Arm64,
}

impl Architecture {
    pub const BOTH: [Self; 2] = [Self::Amd64, Self::Arm64];

    /// As Go spells it, and so as downloads and nodeup configs do.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HostedZone {
    /// Its domain.
    pub name: String,
    /// Whether it is a private zone.
    #[serde(default)]
    pub private: bool,
    /// The VPCs that a private zone already serves.
    #[serde(default)]
    pub vpcs: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Bucket {
    /// Without it, the cluster's.
    pub region: Option<String>,
    /// Its policy lets anyone read it.
    pub public: bool,
    /// It has default encryption.
    pub encrypted_by_default: bool,
}
