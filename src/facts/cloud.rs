//! What only AWS knows and the generator needs: IDs, images and instance types.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use ipnet::{IpNet, Ipv4Net};
use serde::Deserialize;

use super::Facts;
use super::aws::{Architecture, AwsFacts, Bucket};
use crate::built_in;
use crate::document;
use crate::source::{Base, Result, Source};

/// An instance type's traits, from the facts or else from its name.
pub struct MachineType {
    pub architecture: Architecture,
    pub gpu: bool,
}

/// An existing subnet.
pub struct PlacedSubnet<'a> {
    pub zone: Option<&'a str>,
    pub cidr: Option<Ipv4Net>,
}

#[derive(Deserialize)]
struct StandInFacts {
    otherwise: Otherwise,
    aws: AwsFacts,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Otherwise {
    account_id: String,
    image_id: String,
    root_device: String,
    public_zone: String,
    private_zone: String,
    internet_gateway: String,
    egress_only_gateway: String,
}

fn read_stand_ins() -> Result<StandInFacts> {
    let source = Source::new(Base::Tree, "test_cloud.yaml", include_str!("test_cloud.yaml"));
    document::single_document(&source.whole())?.parse()
}

static STAND_INS: LazyLock<StandInFacts> = LazyLock::new(|| built_in::table(read_stand_ins()));

/// The start of a region's name, its partition, and the end of its services' names.
const PARTITIONS: &[(&str, &str, &str)] = &[
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
    ("us-test-", "aws-test", "amazonaws.com"),
];

/// A region's partition, and the end of its services' names.
pub fn partition_of(region: &str) -> (&'static str, &'static str) {
    let row = PARTITIONS.iter().find(|(start, ..)| region.starts_with(start));
    row.map_or(("aws", "amazonaws.com"), |(_, partition, domain)| (partition, domain))
}

/// Answers the generator's questions about one region, and remembers which answers were stand-ins.
pub struct RegionFacts<'a> {
    facts: &'a AwsFacts,
    region: &'a str,
    missing: RefCell<BTreeSet<&'static str>>,
}

impl<'a> RegionFacts<'a> {
    pub fn new(facts: &'a Facts, region: &'a str) -> Self {
        Self { facts: &facts.aws, region, missing: RefCell::default() }
    }

    /// The keys of `facts.yaml` for which a stand-in has been used so far.
    pub fn stand_ins(&self) -> Vec<String> {
        self.missing.borrow().iter().map(|key| format!("aws.{key}")).collect()
    }

    fn stand_in(&self, key: &'static str) -> &'static StandInFacts {
        self.missing.borrow_mut().insert(key);
        &STAND_INS
    }

    /// Asks the user's facts, and then the stand-ins.
    fn find<T>(&self, key: &'static str, ask: impl Fn(&'a AwsFacts) -> Option<T>) -> Option<T> {
        ask(self.facts).or_else(|| ask(&self.stand_in(key).aws))
    }

    pub fn account(&self) -> &'a str {
        self.facts.account_id.as_deref().unwrap_or_else(|| &self.stand_in("accountId").otherwise.account_id)
    }

    pub fn partition(&self) -> &'a str {
        self.facts.partition.as_deref().unwrap_or(partition_of(self.region).0)
    }

    /// The name by which a role's trust policy knows EC2.
    pub fn ec2_principal(&self) -> String {
        format!("ec2.{}", partition_of(self.region).1)
    }

    /// The ID of an image, given as a group's `image` is.
    pub fn image_id<'b>(&'b self, image: &'b str) -> &'b str {
        let given = self.facts.images.get(image).and_then(|image| image.id.as_deref());
        given
            .or(image.starts_with("ami-").then_some(image))
            .unwrap_or_else(|| &self.stand_in("images").otherwise.image_id)
    }

    pub fn root_device(&self, image: &str) -> &'a str {
        let given = self.facts.images.get(image).and_then(|image| image.root_device.as_deref());
        given.unwrap_or_else(|| &self.stand_in("images").otherwise.root_device)
    }

    pub fn machine(&self, instance_type: &str) -> MachineType {
        let given = self.facts.instance_types.get(instance_type).cloned().unwrap_or_default();
        let (series, options) = split_family(instance_type);
        let graviton = series == "a" || options.starts_with('g');
        let named = if graviton { Architecture::Arm64 } else { Architecture::Amd64 };
        MachineType {
            architecture: given.architecture.unwrap_or(named),
            gpu: given.gpu.unwrap_or(matches!(series, "g" | "gr" | "p")),
        }
    }

    /// How many instance-store disks an instance type has.
    pub fn ephemeral_disks(&self, instance_type: &str) -> u8 {
        let ask = |facts: &AwsFacts| Some(facts.instance_types.get(instance_type)?.ephemeral_disks);
        // The general-purpose families say so in their name if they have any: `m5d`, `c7gd`.
        let (series, options) = split_family(instance_type);
        let diskless = matches!(series, "a" | "c" | "m" | "r" | "t") && !options.contains('d');
        let found = if diskless { ask(self.facts).or(ask(&STAND_INS.aws)) } else { self.find("instanceTypes", ask) };
        found.unwrap_or(0)
    }

    /// The ID of the closest zone that holds `name`.
    pub fn hosted_zone_for(&self, name: &str, private: bool) -> &'a str {
        let name = format!(".{}", name.trim_end_matches('.'));
        self.hosted_zone(private, |zone| name.strip_suffix(zone).is_some_and(|rest| rest.ends_with('.')))
    }

    /// The ID of the zone called `name`.
    pub fn hosted_zone_named(&self, name: &str, private: bool) -> &'a str {
        self.hosted_zone(private, |zone| zone == name.trim_end_matches('.'))
    }

    fn hosted_zone(&self, private: bool, fits: impl Fn(&str) -> bool) -> &'a str {
        let found = self.find("hostedZones", |facts| {
            let zones = facts.hosted_zones.iter().filter(|(_, zone)| zone.private == private);
            let named = zones.map(|(id, zone)| (id, zone.name.trim_end_matches('.')));
            named.filter(|(_, name)| fits(name)).max_by_key(|(_, name)| name.len())
        });
        let otherwise = if private { &STAND_INS.otherwise.private_zone } else { &STAND_INS.otherwise.public_zone };
        found.map_or(otherwise, |(id, _)| id)
    }

    /// Whether a private zone is already associated with a VPC.
    pub fn zone_serves(&self, zone_id: &str, vpc_id: &str) -> bool {
        let zone = self.find("hostedZones", |facts| facts.hosted_zones.get(zone_id));
        zone.is_some_and(|zone| zone.vpcs.iter().any(|vpc| vpc == vpc_id))
    }

    /// An existing VPC's first IPv4 range.
    pub fn vpc_cidr(&self, id: &str) -> Option<Ipv4Net> {
        self.find("vpcs", |facts| first_ipv4(&facts.vpcs.get(id)?.cidrs))
    }

    pub fn internet_gateway(&self, vpc_id: &str) -> &'a str {
        let given = self.facts.vpcs.get(vpc_id).and_then(|vpc| vpc.internet_gateway.as_deref());
        given.unwrap_or_else(|| &self.stand_in("vpcs").otherwise.internet_gateway)
    }

    pub fn egress_only_gateway(&self, vpc_id: &str) -> &'a str {
        let given = self.facts.vpcs.get(vpc_id).and_then(|vpc| vpc.egress_only_gateway.as_deref());
        given.unwrap_or_else(|| &self.stand_in("vpcs").otherwise.egress_only_gateway)
    }

    pub fn subnet(&self, id: &str) -> Option<PlacedSubnet<'a>> {
        let subnet = self.find("subnets", |facts| facts.subnets.get(id))?;
        Some(PlacedSubnet { zone: subnet.zone.as_deref(), cidr: first_ipv4(&subnet.cidrs) })
    }

    /// A bucket that the facts leave out is private, and has no default encryption.
    pub fn bucket(&self, name: &str) -> Option<&'a Bucket> {
        self.find("buckets", |facts| facts.buckets.get(name))
    }

    /// A bucket that the facts leave out is in the cluster's region.
    pub fn bucket_region(&self, name: &str) -> &'a str {
        self.bucket(name).and_then(|bucket| bucket.region.as_deref()).unwrap_or(self.region)
    }
}

/// The letters before and after the generation: `c7gd.large` gives `c` and `gd`.
fn split_family(instance_type: &str) -> (&str, &str) {
    let family = instance_type.split(['.', '-']).next().unwrap_or_default();
    let is_digit = |c: char| c.is_ascii_digit();
    let (series, rest) = family.split_once(is_digit).unwrap_or((family, ""));
    (series, rest.trim_start_matches(is_digit))
}

fn first_ipv4(cidrs: &[IpNet]) -> Option<Ipv4Net> {
    cidrs.iter().find_map(|cidr| match cidr {
        IpNet::V4(cidr) => Some(*cidr),
        IpNet::V6(_) => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(text: &str) -> Facts {
        Facts::parse(&Source::new(Base::Tree, "facts.yaml", text)).unwrap()
    }

    #[test]
    fn facts_come_first_and_only_stand_ins_are_noted() {
        read_stand_ins().unwrap();
        let facts = facts("aws: {accountId: 012345678901, images: {mine: {id: ami-1}}}");
        let cloud = RegionFacts::new(&facts, "eu-west-1");
        assert_eq!(
            [cloud.account(), cloud.image_id("mine"), cloud.image_id("ami-2")],
            ["012345678901", "ami-1", "ami-2"]
        );
        assert_eq!(cloud.ephemeral_disks("m7i.large"), 0);
        assert!(cloud.stand_ins().is_empty());

        assert_eq!((cloud.image_id("other"), cloud.ephemeral_disks("m5d.large")), ("ami-12345678", 0));
        assert_eq!(cloud.stand_ins(), ["aws.images", "aws.instanceTypes"]);
    }

    #[test]
    fn the_closest_zone_of_the_right_kind_holds_a_name() {
        let facts = facts(
            "aws: {hostedZones: {ZA: {name: a.test.}, ZB: {name: b.a.test}, ZP: {name: c.b.a.test, private: true}}}",
        );
        let cloud = RegionFacts::new(&facts, "eu-west-1");
        for (name, private, id) in [
            ("c.b.a.test", false, "ZB"),
            ("c.b.a.test", true, "ZP"),
            ("bb.a.test", false, "ZA"),
            ("elsewhere.test", false, "Z1AFAKE1ZON3YO"),
        ] {
            assert_eq!(cloud.hosted_zone_for(name, private), id, "{name}");
        }
    }

    #[test]
    fn names_tell_the_partition_and_the_processor() {
        let facts = Facts::default();
        for (region, partition) in [("us-east-1", "aws"), ("cn-north-1", "aws-cn"), ("us-isob-east-1", "aws-iso-b")] {
            assert_eq!(RegionFacts::new(&facts, region).partition(), partition);
        }
        for (name, arm, gpu) in [
            ("m7i-flex.large", false, false),
            ("c7gd.large", true, false),
            ("g5g.xlarge", true, true),
            ("g4dn.xlarge", false, true),
        ] {
            let machine = RegionFacts::new(&facts, "us-east-1").machine(name);
            assert_eq!((machine.architecture == Architecture::Arm64, machine.gpu), (arm, gpu), "{name}");
        }
    }
}
