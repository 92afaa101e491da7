//! Data sources that find what the same root module makes, or the account's default VPC.

use itertools::Itertools;

use super::default_vpc::is_default;
use super::identity::BuiltIn;
use super::{Reader, id_of};
use crate::check::Id;
use crate::facts::aws::{ExistingSubnet, ExistingVpc};
use crate::glob::Glob;
use crate::logic::{Truth, Undecided, all, any};
use crate::terraform::{Reason, Reference, Resource, Value};

/// Data sources, and the resource types among which each searches. One may filter by what an earlier one finds.
const LOOKUPS: [(&[&str], &[&str]); 22] = [
    (&["aws_vpc", "aws_vpcs"], &["aws_vpc"]),
    (&["aws_subnets", "aws_subnet_ids", "aws_subnet"], &["aws_subnet"]),
    (&["aws_security_groups", "aws_security_group"], &["aws_security_group"]),
    (&["aws_route_tables", "aws_route_table"], &["aws_route_table"]),
    (&["aws_internet_gateway"], &["aws_internet_gateway"]),
    (&["aws_nat_gateway"], &["aws_nat_gateway"]),
    (&["aws_eip"], &["aws_eip"]),
    (&["aws_network_interface"], &["aws_network_interface"]),
    (&["aws_instances", "aws_instance"], &["aws_instance", "aws_autoscaling_group"]),
    (&["aws_launch_template"], &["aws_launch_template"]),
    (&["aws_lb", "aws_alb", "aws_elb"], &["aws_lb", "aws_alb", "aws_elb"]),
    (&["aws_lb_target_group", "aws_alb_target_group"], &["aws_lb_target_group", "aws_alb_target_group"]),
    (&["aws_route53_zone"], &["aws_route53_zone"]),
    (&["aws_db_subnet_group"], &["aws_db_subnet_group"]),
    (&["aws_db_instance"], &["aws_db_instance"]),
    (&["aws_rds_cluster"], &["aws_rds_cluster"]),
    (&["aws_elasticache_replication_group"], &["aws_elasticache_replication_group"]),
    (&["aws_efs_file_system"], &["aws_efs_file_system"]),
    (&["aws_ec2_managed_prefix_list"], &["aws_ec2_managed_prefix_list"]),
    (&["aws_ec2_transit_gateway"], &["aws_ec2_transit_gateway"]),
    (&["aws_ec2_transit_gateway_route_table"], &["aws_ec2_transit_gateway_route_table"]),
    (&["aws_ec2_transit_gateway_vpc_attachment"], &["aws_ec2_transit_gateway_vpc_attachment"]),
];

/// What an argument or a filter of a data source asks about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Criterion<'a> {
    Id,
    /// An argument that holds another resource's ID.
    Link(&'static str),
    Text(&'static str),
    /// The argument by which its user names it. A reference to the resource stands for that too.
    Name(&'static str),
    Tag(&'a str),
    TagKey,
    IsDefault,
    IsMainTable,
    IsPrivateZone,
    /// True of everything that an apply has just made.
    State,
}

const ZONE: Criterion<'_> = Criterion::Text("availability_zone");
const ZONE_ID: Criterion<'_> = Criterion::Text("availability_zone_id");

/// Each field, with the values of which it must have one.
struct Criteria<'a>(Vec<(Criterion<'a>, &'a [Value])>);

impl<'a> Criteria<'a> {
    /// `None` if the data source asks about something that is not followed.
    fn of(data: &'a Resource, searched: &str) -> Option<Self> {
        let mut criteria = Vec::new();
        for entry in data.body.entries().iter().filter(|entry| !entry.value.is_null()) {
            match entry.name.as_str() {
                "region" | "timeouts" => {}
                "tags" | "instance_tags" if entry.value.as_symbol().is_none() => {
                    criteria
                        .extend(entry.value.entries().iter().map(|tag| (Criterion::Tag(&tag.name), tag.value.items())));
                }
                "filter" => {
                    for filter in entry.value.items() {
                        if filter.may_exist().is_some() {
                            return None;
                        }
                        let name = filter.get("name")?.as_str()?;
                        criteria.push((field(name, searched)?, filter.items_of("values")));
                    }
                }
                name => criteria.push((field(name, searched)?, entry.value.items())),
            }
        }
        criteria.retain(|(field, _)| *field != Criterion::State);
        Some(Self(criteria))
    }

    fn values(&self, wanted: Criterion<'_>) -> &'a [Value] {
        self.0.iter().find(|(field, _)| *field == wanted).map_or(&[], |(_, values)| values)
    }

    /// The one value that whatever is found must have.
    fn exact(&self, field: Criterion<'_>) -> Option<&'a Value> {
        let is_pattern = |value: &Value| value.as_str().is_some_and(|text| text.contains(['*', '?']));
        self.values(field).iter().exactly_one().ok().filter(|value| !is_pattern(value))
    }

    fn range(&self) -> Option<ipnet::IpNet> {
        self.exact(Criterion::Text("cidr_block"))?.as_str()?.parse().ok()
    }

    fn is_on(&self, field: Criterion<'_>) -> bool {
        matches!(self.values(field), [only] if only.as_bool() == Some(true))
    }

    fn asks_only(&self, fields: &[Criterion<'_>]) -> bool {
        self.0.iter().all(|(field, _)| fields.contains(field))
    }
}

/// Arguments and filters spell the same field in several ways, such as `vpc_id`, `vpc-id` and `vpcId`.
fn field<'a>(name: &'a str, searched: &str) -> Option<Criterion<'a>> {
    if let Some(key) = name.strip_prefix("tag:") {
        return Some(Criterion::Tag(key));
    }
    Some(match (name.to_ascii_lowercase().replace(['-', '_'], "").as_str(), searched) {
        ("id" | "arn" | "groupid" | "instanceid" | "zoneid" | "routetableid" | "internetgatewayid", _)
        | ("vpcid", "aws_vpc")
        | ("subnetid", "aws_subnet")
        | ("filesystemid", "aws_efs_file_system")
        | ("transitgatewayid", "aws_ec2_transit_gateway") => Criterion::Id,
        ("transitgatewayid", _) => Criterion::Link("transit_gateway_id"),
        ("dbinstanceidentifier", _) => Criterion::Name("identifier"),
        ("clusteridentifier", _) => Criterion::Name("cluster_identifier"),
        ("replicationgroupid", _) => Criterion::Name("replication_group_id"),
        ("creationtoken", _) => Criterion::Name("creation_token"),
        ("vpcid" | "attachment.vpcid", _) => Criterion::Link("vpc_id"),
        ("subnetid", _) => Criterion::Link("subnet_id"),
        ("name" | "groupname" | "launchtemplatename" | "prefixlistname", _) => Criterion::Name("name"),
        ("cidr" | "cidrblock", _) => Criterion::Text("cidr_block"),
        ("availabilityzone", _) => ZONE,
        ("availabilityzoneid", _) => ZONE_ID,
        ("mappubliciponlaunch", _) => Criterion::Text("map_public_ip_on_launch"),
        ("tagkey", _) => Criterion::TagKey,
        ("default" | "isdefault" | "defaultforaz", _) => Criterion::IsDefault,
        ("association.main", _) => Criterion::IsMainTable,
        ("privatezone", _) => Criterion::IsPrivateZone,
        ("state" | "instancestatename" | "instancestatenames", _) => Criterion::State,
        _ => return None,
    })
}

impl<'a> Reader<'a> {
    /// Facts that describe a data source win over what it would find.
    pub(super) fn read_lookups(&mut self) {
        self.index_added_tags();
        for (kinds, searched) in LOOKUPS {
            let candidates = self.inventory.all(searched);
            for data in kinds.iter().flat_map(|kind| self.inventory.data(kind)).collect_vec() {
                let id = id_of(data);
                if self.facts.aws.describes(&id) {
                    continue;
                }
                let Some(criteria) = Criteria::of(data, searched[0]) else { continue };
                let mut found = self.find_ready_made(data, searched[0], &criteria);
                if !criteria.is_on(Criterion::IsDefault) {
                    found.extend(self.find_among(&candidates, data, &criteria));
                }
                if !found.is_empty() {
                    self.own.found.insert(id, found.into_iter().unique().collect());
                }
            }
        }
    }

    /// What AWS makes by itself: the default VPC and its subnets, and each VPC's main table and default group.
    fn find_ready_made(&mut self, data: &'a Resource, searched: &str, criteria: &Criteria<'a>) -> Vec<Id> {
        const VPC: Criterion<'_> = Criterion::Link("vpc_id");
        let vpc = criteria.values(VPC).first().and_then(|vpc| self.identity(vpc).ok());
        let wants_default = criteria.is_on(Criterion::IsDefault);
        let is_named_default =
            matches!(criteria.values(Criterion::Name("name")), [only] if only.as_str() == Some("default"));
        let is_plain = criteria.asks_only(&[VPC, ZONE, ZONE_ID, Criterion::IsDefault]);
        match (searched, vpc) {
            ("aws_vpc", _) if wants_default => vec![self.default_vpc(data)],
            ("aws_subnet", vpc) if wants_default || (is_plain && vpc.as_deref().is_some_and(is_default)) => {
                self.default_subnets(data, criteria.values(ZONE))
            }
            ("aws_security_group", Some(vpc)) if is_named_default => {
                vec![self.built_ins.of(BuiltIn::SecurityGroup, &vpc)]
            }
            ("aws_route_table", Some(vpc)) if criteria.is_on(Criterion::IsMainTable) => {
                vec![self.built_ins.of(BuiltIn::RouteTable, &vpc)]
            }
            _ => Vec::new(),
        }
    }

    fn find_among(&self, candidates: &[&'a Resource], data: &'a Resource, criteria: &Criteria<'a>) -> Vec<Id> {
        let ids = criteria.values(Criterion::Id).iter();
        let ids =
            ids.map(|id| self.listed(id).map_or_else(|| vec![self.identity_or_label(id)], <[_]>::to_vec)).concat();
        let is_in_view = ids.iter().all(|id| self.inventory.is_made(id) || is_default(id));
        if !is_in_view || criteria.asks_only(&[Criterion::IsDefault, Criterion::IsPrivateZone]) {
            return Vec::new();
        }
        if ids.len() == 1 || criteria.asks_only(&[Criterion::Id]) {
            return ids;
        }
        let wants_all = data.address.kind().ends_with('s');
        // Nothing but what the files make is in a VPC that they make.
        let is_made = |vpc: &Value| self.identity(vpc).is_ok_and(|id| self.inventory.made(&id).is_some());
        let is_confined = matches!(criteria.values(Criterion::Link("vpc_id")), [only] if is_made(only));
        let (mut found, mut in_some_zone, mut is_complete) = (Vec::new(), Vec::new(), true);
        for candidate in candidates.iter().filter(|it| ids.is_empty() || ids.contains(&id_of(it))) {
            let is_global = candidate.address.kind() == "aws_route53_zone";
            let in_reach = match is_global {
                true => candidate.items_of("vpc").is_empty() != criteria.is_on(Criterion::IsPrivateZone),
                false => candidate.region_name() == data.region_name(),
            };
            let meets = |about_zones: bool| {
                let criteria = criteria.0.iter().filter(|(field, _)| [ZONE, ZONE_ID].contains(field) == about_zones);
                all(criteria.map(|(field, values)| any(values.iter().map(|it| self.has(candidate, *field, it)))))
            };
            match (all([Ok(in_reach), meets(false)]), meets(true)) {
                (Ok(false), _) | (_, Ok(false)) => {}
                (Ok(true), Ok(true)) => found.push(id_of(candidate)),
                // Which zone it is differs between accounts, so each must work.
                (Ok(true), Err(Undecided)) if wants_all => found.push(id_of(candidate)),
                (Ok(true), Err(Undecided)) => in_some_zone.push(id_of(candidate)),
                (Err(Undecided), _) => is_complete = false,
            }
        }
        match found.len() {
            _ if wants_all && is_complete => found,
            // A data source for one thing fails if it finds several, so one sure match settles it.
            1 if !wants_all => found,
            0 if is_confined && is_complete => in_some_zone,
            _ => Vec::new(),
        }
    }

    fn has(&self, candidate: &'a Resource, field: Criterion<'_>, wanted: &Value) -> Truth {
        let tags = || self.tags(candidate.address.as_str());
        match field {
            Criterion::Link(name) => {
                let own = candidate.get(name).ok_or(Undecided)?;
                Ok(self.identity(own).map_err(|_| Undecided)? == self.identity(wanted).map_err(|_| Undecided)?)
            }
            Criterion::Name(_) if wanted.as_reference().is_some_and(|it| it.address == candidate.address) => Ok(true),
            Criterion::Name(name) => candidate.get(name).map_or(Ok(false), |own| is_like(own, wanted)),
            Criterion::Text(name) => match candidate.get(name) {
                Some(own) => is_like(own, wanted),
                None if name == "map_public_ip_on_launch" => wanted.as_bool().map(|on| !on).ok_or(Undecided),
                None => Err(Undecided),
            },
            Criterion::Tag(key) => {
                tags().get(key).map_err(|_| Undecided)?.map_or(Ok(false), |own| is_like(own, wanted))
            }
            Criterion::TagKey => {
                let pattern = Glob(wanted.as_str().ok_or(Undecided)?.to_owned());
                let tags = tags();
                any([
                    Ok(tags.known.iter().any(|(key, _)| pattern.matches(key))),
                    tags.more.map_or(Ok(false), |_| Err(Undecided)),
                ])
            }
            Criterion::IsMainTable => Err(Undecided),
            Criterion::Id | Criterion::IsDefault | Criterion::IsPrivateZone | Criterion::State => Ok(true),
        }
    }

    /// What the data source that finds an existing VPC says of it.
    pub(super) fn vpc_as_looked_up(&self, id: &str) -> ExistingVpc {
        let range = self.criteria_for(id, "aws_vpc").and_then(|criteria| criteria.range());
        ExistingVpc { cidrs: Vec::from_iter(range), ..ExistingVpc::default() }
    }

    /// What the data source that finds existing subnets says of them.
    pub(super) fn subnet_as_looked_up(&self, id: &str) -> ExistingSubnet {
        let Some(criteria) = self.criteria_for(id, "aws_subnet") else { return ExistingSubnet::default() };
        let vpc = criteria.exact(Criterion::Link("vpc_id")).and_then(|vpc| self.identity(vpc).ok());
        ExistingSubnet {
            vpc: vpc.as_deref().map(str::to_owned),
            zone: criteria.exact(ZONE).and_then(Value::as_str).map(str::to_owned),
            cidrs: Vec::from_iter(criteria.range()),
            assigns_public_address: criteria.exact(Criterion::Text("map_public_ip_on_launch")).and_then(Value::as_bool),
            ..ExistingSubnet::default()
        }
    }

    /// Those of the data source after which an existing thing is named.
    fn criteria_for(&self, id: &str, searched: &str) -> Option<Criteria<'a>> {
        let (kinds, _) = LOOKUPS.iter().find(|(_, types)| *types == [searched])?;
        let address = id.strip_suffix(".ids").unwrap_or(id);
        let data =
            kinds.iter().flat_map(|kind| self.inventory.data(kind)).find(|data| data.address.as_str() == address)?;
        Criteria::of(data, searched)
    }

    /// All that a data source for many finds, if `value` is its list of IDs or is picked from that list.
    pub(super) fn listed(&self, value: &Value) -> Option<&[Id]> {
        let list = source_of(value)?;
        let is_ids = list.attribute() == "ids" || (list.attribute() == "id" && value.as_reference().is_some());
        if !is_ids {
            return None;
        }
        self.own.found.get(list.address.as_str()).map(Vec::as_slice)
    }

    /// The same, only if `value` is the whole list.
    pub(super) fn listed_whole(&self, value: &Value) -> Option<&[Id]> {
        let is_whole = value.as_reference()?.path.len() == 1;
        if is_whole { self.listed(value) } else { None }
    }

    /// The address of what a reference is about: its own, unless it is to a data source that finds one thing.
    pub(super) fn subject<'r>(&'r self, reference: &'r Reference) -> &'r str {
        match self.own.found.get(reference.address.as_str()).map(Vec::as_slice) {
            Some([only]) => only,
            // Whichever of them it is, the answer is the same.
            Some([first, ..]) if reference.attribute() == "vpc_id" => first,
            _ => reference.address.as_str(),
        }
    }

    /// For an attribute of a data source, the argument of the resource that it finds. Otherwise `value` itself.
    pub(super) fn as_written<'v>(&'v self, value: &'v Value) -> &'v Value {
        let lookup = value.as_reference().filter(|it| it.path.len() == 1 && self.subject(it) != it.address.as_str());
        let argument = lookup.filter(|it| it.attribute() != "name");
        argument.and_then(|it| self.inventory.made(self.subject(it))?.get(it.attribute())).unwrap_or(value)
    }
}

/// The attribute that `value` is, or that it is worked out from.
pub fn source_of(value: &Value) -> Option<&Reference> {
    value.as_reference().or_else(|| match value.as_unknown()?.reason() {
        Reason::AfterApply(reference) => Some(reference),
        _ => None,
    })
}

/// Filters take `*` and `?`, and a zone's name may end in a dot.
fn is_like(own: &Value, wanted: &Value) -> Truth {
    match (own.to_str(), wanted.to_str()) {
        (Some(own), Some(wanted)) => Ok(Glob(wanted.trim_end_matches('.').into()).matches(own.trim_end_matches('.'))),
        (_, Some(wanted)) if wanted == "*" => Ok(true),
        _ if own.as_unknown().is_none() && !own.is_sensitive() && own.to_string() == wanted.to_string() => Ok(true),
        _ => Err(Undecided),
    }
}
