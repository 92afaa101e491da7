//! Answers data sources from the state of other root modules, as AWS would if those were all that it held.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::{Data, Snapshot, StateRecord};
use crate::glob::Glob;
use crate::logic;
use crate::terraform::Value;

/// Each list that a data source gives, with the attribute of a match that goes into it.
type Lists = &'static [(&'static str, &'static str)];

/// Data sources that find many resources, and the type that they find.
const PLURALS: [(&str, &str, Lists); 9] = [
    ("aws_eips", "aws_eip", &[("allocation_ids", "id"), ("public_ips", "public_ip")]),
    ("aws_instances", "aws_instance", &[("ids", "id"), ("private_ips", "private_ip"), ("public_ips", "public_ip")]),
    ("aws_nat_gateways", "aws_nat_gateway", &[("ids", "id")]),
    ("aws_network_acls", "aws_network_acl", &[("ids", "id")]),
    ("aws_route_tables", "aws_route_table", &[("ids", "id")]),
    ("aws_security_groups", "aws_security_group", &[("ids", "id"), ("arns", "arn"), ("vpc_ids", "vpc_id")]),
    ("aws_subnet_ids", "aws_subnet", &[("ids", "id")]),
    ("aws_subnets", "aws_subnet", &[("ids", "id")]),
    ("aws_vpcs", "aws_vpc", &[("ids", "id")]),
];

/// Arguments that do not narrow the search.
const NO_CONDITION: [&str; 8] = [
    "get_password_data",
    "get_user_data",
    "timeouts",
    "with_decryption",
    "most_recent",
    "state",
    "instance_state_names",
    "provider",
];

/// Names in arguments and filters that differ from the resource's attribute.
const ALIASES: [(&str, &str); 6] = [
    ("group_name", "name"),
    ("group_id", "id"),
    ("cidr", "cidr_block"),
    ("attachment.vpc_id", "vpc_id"),
    ("instance_state_name", "instance_state"),
    ("private_ip_address", "private_ip"),
];

/// What a data source of this type finds, with the file that it is in. `None` if the states do not settle it.
/// Also gives how many resources were looked at.
pub fn find<'a>(states: &'a [Arc<Snapshot>], kind: &str, arguments: &Value) -> (Option<(&'a Snapshot, Data)>, usize) {
    let plural = PLURALS.iter().find(|(name, ..)| *name == kind);
    let wanted = plural.map_or(kind, |(_, singular, _)| singular);
    let (lb, alb) = (wanted.replace("aws_alb", "aws_lb"), wanted.replace("aws_lb", "aws_alb"));
    let kinds = [lb, alb, wanted.replace("aws_", "aws_default_")].into_iter().unique().collect_vec();
    let candidates = (states.iter().map(Arc::as_ref).cartesian_product(&kinds))
        .flat_map(|(state, kind)| state.before.of_kind(kind).map(move |record| (state, record)))
        .collect_vec();

    let found = || {
        let mut matches = Vec::new();
        let candidates = if kind.starts_with("aws_") { &candidates[..] } else { &[] };
        for &(state, record) in candidates {
            if (Candidate { state, record, kind: wanted }).meets(arguments)? {
                matches.push((state, record.cached()));
            }
        }
        // One resource may be in two states, as when one of them imported it.
        matches.sort_by_key(|(_, data)| data.text("id"));
        matches.dedup_by_key(|(_, data)| data.text("id").map(str::to_owned));
        // Finding nothing only shows that some other root module holds it.
        let (state, first) = *matches.first()?;
        let Some((.., lists)) = plural else { return (matches.len() == 1).then(|| (state, first.clone())) };
        let list = |name| matches.iter().filter_map(move |(_, it)| it.text(name).and(it.get(name)));
        let lists = lists.iter().map(|(name, of)| ((*name).to_owned(), Data::List(list(of).cloned().collect())));
        Some((state, Data::Map(lists.collect())))
    };
    (found(), candidates.len())
}

struct Candidate<'a> {
    state: &'a Snapshot,
    record: &'a StateRecord,
    kind: &'a str,
}

/// Each test is `None` if its outcome cannot be told.
impl Candidate<'_> {
    fn meets(&self, arguments: &Value) -> Option<bool> {
        let data = self.record.cached();
        let given = arguments.entries().iter().filter(|it| !it.value.is_null() && !NO_CONDITION.contains(&&*it.name));
        let mut tests = Vec::new();
        for (name, value) in given.map(|entry| (entry.name.as_str(), &entry.value)) {
            match name {
                _ if !value.is_known() => tests.push(None),
                "tags" | "instance_tags" => tests.extend(
                    value
                        .entries()
                        .iter()
                        .map(|tag| self.has(&format!("tag:{}", tag.name), std::slice::from_ref(&tag.value))),
                ),
                "filter" => tests.extend(
                    value
                        .items()
                        .iter()
                        .map(|filter| self.has(filter.get("name")?.as_str()?, filter.items_of("values"))),
                ),
                "private_zone" => {}
                _ => tests.push(self.has(name, std::slice::from_ref(value))),
            }
        }
        if self.kind == "aws_route53_zone" && arguments.get("zone_id").is_none() {
            let is_private = arguments.get("vpc_id").is_some()
                || arguments.get("private_zone").and_then(Value::as_bool).unwrap_or(false);
            tests.push(Some(is_private != data.items("vpc").is_empty()));
        }
        logic::all(tests.into_iter().map(|test| test.ok_or(logic::Undecided))).ok()
    }

    /// Whether the attribute, tag or filter `name` has any of the `wanted` values, which may hold wildcards.
    fn has(&self, name: &str, wanted: &[Value]) -> Option<bool> {
        let wanted: Vec<Glob> =
            wanted.iter().map(|it| Some(Glob(it.to_str()?.trim_end_matches('.').to_owned()))).collect::<Option<_>>()?;
        let values = self.values_of(name)?;
        Some(values.iter().any(|value| wanted.iter().any(|glob| glob.matches(value.trim_end_matches('.')))))
    }

    fn values_of(&self, name: &str) -> Option<Vec<String>> {
        let data = self.record.cached();
        let tags = || ["tags_all", "tags"].into_iter().filter_map(|name| data.get(name)).flat_map(Data::entries);
        if let Some(key) = name.strip_prefix("tag:") {
            return Some(tags().filter(|(name, _)| *name == key).filter_map(|(_, value)| value.spelling()).collect());
        }
        let name = as_attribute(name);
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name.as_str(), |(_, name)| name);
        let own_id = format!("{}_id", self.kind.trim_start_matches("aws_"));
        Some(match (self.kind, name) {
            (_, "tag_key") => tags().map(|(key, _)| key.clone()).collect(),
            (_, "state") => vec!["available".to_owned()],
            (_, "default" | "is_default" | "default_for_az") => {
                vec![self.record.kind.starts_with("aws_default_").to_string()]
            }
            ("aws_route53_zone", "vpc_id") => {
                data.items("vpc").iter().filter_map(|it| it.get(name)?.spelling()).collect()
            }
            ("aws_route_table", "subnet_id" | "association.subnet_id") => {
                let associations = self.state.before.of_kind("aws_route_table_association").map(StateRecord::cached);
                let own = associations.filter(|it| it.text("route_table_id") == data.text("id"));
                own.filter_map(|it| it.get("subnet_id")?.spelling()).collect()
            }
            _ if name == own_id => vec![data.get("id")?.spelling()?],
            _ => vec![data.get(name)?.spelling()?],
        })
    }
}

/// AWS takes both `availability-zone` and `availabilityZone` as the name of a filter.
fn as_attribute(filter: &str) -> String {
    let spell = |c: char| match c {
        '-' => "_".to_owned(),
        'A'..='Z' => format!("_{}", c.to_ascii_lowercase()),
        _ => c.to_string(),
    };
    filter.chars().map(spell).collect()
}

/// The state that a `terraform_remote_state` block called `name` reads, and its outputs. `locations` are the
/// texts in its configuration, such as a path or a key. `is_alone` says that no other block could be meant.
pub fn outputs<'a>(
    states: &'a [Arc<Snapshot>],
    name: &str,
    locations: &[&str],
    is_alone: bool,
) -> Option<(&'a Snapshot, Data)> {
    let is_meant = |state: &&Arc<Snapshot>| {
        let path = Path::new(&state.path);
        // `terraform.tfstate` says nothing, so such a file goes by its folder.
        let label = path.file_stem().filter(|stem| *stem != "terraform" && *stem != "state");
        let label = label.or_else(|| path.parent()?.file_name()).and_then(|label| label.to_str());
        label.is_some_and(|label| label == name || locations.iter().any(|it| it.split(['/', '.']).contains(&label)))
    };
    let only = || if is_alone { states.iter().exactly_one().ok() } else { None };
    let state = states.iter().filter(is_meant).exactly_one().ok().or_else(only)?;
    Some((state, Data::Map(state.outputs.clone())))
}
