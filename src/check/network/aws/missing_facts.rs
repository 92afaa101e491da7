//! The one finding for an existing network, with a block of facts to fill in.
//!
//! The block holds only what the files or the facts say. All else is a blank, which is read as not given.

use std::collections::BTreeMap;

use ipnet::IpNet;
use itertools::Itertools;

use crate::check::{Id, Obstacle};
use crate::facts::BLANK;
use crate::facts::aws::{AwsFacts, ExistingSubnet, ExistingVpc};
use crate::wording;

/// The root of every doubt that these facts would settle.
pub const EXISTING_NETWORK: &str = "existing network";

/// A key under `aws` in the facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum FactsSection {
    Vpcs,
    Subnets,
    Gateways,
    SecurityGroups,
    HostedZones,
}

impl FactsSection {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Vpcs => "VPC",
            Self::Subnets => "subnet",
            Self::Gateways => "gateway",
            Self::SecurityGroups => "security group",
            Self::HostedZones => "zone",
        }
    }

    /// The keys that describe one thing in full.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Vpcs => &["cidrs", "wayOut", "defaultAclOpen", "amazonDns"],
            Self::Subnets => &["zone", "cidrs", "wayOut", "aclOpen", "assignsPublicAddress", "dns64"],
            Self::Gateways => &["reaches"],
            Self::SecurityGroups => &["ingress", "egress"],
            Self::HostedZones => &["name", "private", "vpcs"],
        }
    }

    /// What the blanks take.
    fn legend(self) -> &'static str {
        match self {
            Self::Vpcs | Self::Subnets => {
                "cidrs: all its ranges, if it has more; wayOut: internet-gateway, nat or none; then true or false"
            }
            Self::Gateways => "reaches: a list of the ranges behind it",
            Self::SecurityGroups => "all its rules, each way: [{ports: [PORT], cidrs: [RANGE], groups: [ID]}]",
            Self::HostedZones => "vpcs: a list of those that it is associated with",
        }
    }
}

/// What is known of one thing: YAML values, by key.
#[derive(Clone, Debug, Default)]
pub struct KnownFacts(BTreeMap<&'static str, String>);

/// Who says what a description holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    Facts,
    /// They may name one range of several.
    Files,
}

impl KnownFacts {
    pub fn of_vpc(vpc: &ExistingVpc, witness: Witness) -> Self {
        Self::default()
            .with("cidrs", ranges(&vpc.cidrs, witness))
            .with("wayOut", vpc.way_out)
            .with("defaultAclOpen", vpc.default_acl_open)
            .with("amazonDns", vpc.amazon_dns)
    }

    pub fn of_subnet(subnet: &ExistingSubnet, witness: Witness) -> Self {
        Self::default()
            .with("vpc", subnet.vpc.as_deref().map(scalar))
            .with("zone", subnet.zone.as_deref().map(scalar))
            .with("cidrs", ranges(&subnet.cidrs, witness))
            .with("wayOut", subnet.way_out)
            .with("aclOpen", subnet.acl_open)
            .with("assignsPublicAddress", subnet.assigns_public_address)
            .with("dns64", subnet.dns64)
    }

    pub fn of_private_zone(name: Option<&str>) -> Self {
        Self::default().with("name", name.map(scalar)).with("private", Some(true))
    }

    fn with(mut self, key: &'static str, value: Option<impl ToString>) -> Self {
        self.0.extend(value.map(|value| (key, value.to_string())));
        self
    }

    /// Takes from `other` what is not known yet.
    pub fn complete(&mut self, other: Self) {
        for (key, value) in other.0 {
            self.0.entry(key).or_insert(value);
        }
    }

    fn yaml(&self, section: FactsSection) -> String {
        // A subnet's VPC is never asked for, since the files usually name only one.
        let vpc = self.0.get("vpc").map(|vpc| format!("vpc: {vpc}"));
        let fields = section.keys().iter().map(|key| format!("{key}: {}", self.0.get(key).map_or(BLANK, |it| it)));
        format!("{{{}}}", vpc.into_iter().chain(fields).format(", "))
    }
}

fn ranges(ranges: &[IpNet], witness: Witness) -> Option<String> {
    if ranges.is_empty() {
        return None;
    }
    let quoted = |net: &IpNet| if net.addr().is_ipv4() { net.to_string() } else { format!("\"{net}\"") };
    let mut items = ranges.iter().map(quoted).collect_vec();
    if witness == Witness::Files {
        items.push(BLANK.to_owned());
    }
    Some(format!("[{}]", items.join(", ")))
}

#[derive(Clone, Debug, Default)]
pub struct MissingFacts(BTreeMap<FactsSection, BTreeMap<Id, KnownFacts>>);

impl MissingFacts {
    pub fn add(&mut self, section: FactsSection, id: &Id, known: KnownFacts) {
        self.0.entry(section).or_default().insert(id.clone(), known);
    }

    /// Fills blanks with what files besides the Terraform say.
    pub fn suggest(&mut self, said: &AwsFacts) {
        for (id, vpc) in &said.vpcs {
            self.complete(FactsSection::Vpcs, id, KnownFacts::of_vpc(vpc, Witness::Files));
        }
        for (id, subnet) in &said.subnets {
            self.complete(FactsSection::Subnets, id, KnownFacts::of_subnet(subnet, Witness::Files));
        }
    }

    fn complete(&mut self, section: FactsSection, id: &str, more: KnownFacts) {
        if let Some(known) = self.0.get_mut(&section).and_then(|entries| entries.get_mut(id)) {
            known.complete(more);
        }
    }

    pub fn has(&self, section: FactsSection, id: &str) -> bool {
        self.0.get(&section).is_some_and(|entries| entries.contains_key(id))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn headline(&self) -> String {
        let counts = self.0.iter().map(|(section, entries)| wording::count(entries.len(), section.noun()));
        format!("the existing network is not described ({})", counts.format(", "))
    }

    pub fn help(&self) -> String {
        let mut help =
            format!("paste this into facts.yaml, replace each {BLANK}, and check with `--facts facts.yaml`:\naws:");
        for (section, entries) in &self.0 {
            help += &format!("\n  {section}:\n    # {}", section.legend());
            help.extend(entries.iter().map(|(id, known)| format!("\n    {}: {}", scalar(id), known.yaml(*section))));
        }
        help
    }
}

/// The doubt over one existing thing. When the trace ends, the facts that are missing replace its help, if any are.
pub fn undescribed(reason: String, id: &str) -> Obstacle {
    Obstacle::unknown(reason, "name each VPC in one way, by its ID if you can, in the files and in facts.yaml")
        .rooted_in(EXISTING_NETWORK)
        .by(id)
}

/// A text as YAML, quoted unless it is plain.
fn scalar(text: &str) -> String {
    let is_plain =
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
