//! Security groups, with their rules in all three spellings.

use std::collections::HashSet;

use super::identity::BuiltIn;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist, traffic};
use super::{Reader, id_of};
use crate::check::network::model::{Family, Filter, Id, Membership, Peer, Range, Rule, Traffic};
use crate::check::{Direction, Doubt, Known};
use crate::terraform::{Origin, Resource, Value};

impl Reader<'_> {
    pub(super) fn read_security_groups(&mut self) {
        self.add_default_groups();
        let mut inline = HashSet::new();
        for resource in self.inventory.all(&["aws_security_group", "aws_default_security_group"]) {
            let id = id_of(resource);
            // Unlike AWS's own, a group that Terraform manages starts with no egress.
            let mut group = Filter { place: header(resource), ..Filter::default() };
            for (name, direction) in [("ingress", Direction::Ingress), ("egress", Direction::Egress)] {
                if owns_rules(resource, name) {
                    inline.insert((id.clone(), direction));
                }
                for block in resource.items_of(name) {
                    let doubt = block.may_exist().map(Doubt::from);
                    let rules = self.rules(&id_of(resource), block, direction, Ok(id.clone()));
                    group.rules.extend(rules.into_iter().map(|rule| Rule { doubt: doubt.clone(), ..rule }));
                }
            }
            self.model.filters.insert(id, group);
        }
        let separate =
            ["aws_security_group_rule", "aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"];
        for resource in self.inventory.all(&separate) {
            self.read_separate_rule(resource, &inline);
        }
    }

    fn add_default_groups(&mut self) {
        for (vpc, _) in self.model.networks.iter().filter(|(_, vpc)| vpc.unseen.is_none()) {
            let id = self.built_ins.of(BuiltIn::SecurityGroup, vpc);
            self.model.filters.insert(id.clone(), default_group(&id));
        }
    }

    fn read_separate_rule(&mut self, resource: &Resource, inline: &HashSet<(Id, Direction)>) {
        let Some(owner) = resource.get("security_group_id").filter(|owner| !is_from_missing_module(owner)) else {
            return;
        };
        let group = self.identity(owner);
        let is_egress = match resource.address.kind() {
            "aws_security_group_rule" => resource.body.is("type", "egress", "").value,
            kind => Ok(kind.ends_with("egress_rule")),
        };
        let doubt = may_not_exist(resource).or(is_egress.clone().err()).or(group.clone().err());
        for direction in [Direction::Ingress, Direction::Egress] {
            if is_egress == Ok(direction == Direction::Ingress) {
                continue;
            }
            let overwritten = group.as_ref().is_ok_and(|id| inline.contains(&(id.clone(), direction)));
            let rules = self.rules(&id_of(resource), &resource.body, direction, group.clone());
            let rules = rules.into_iter().map(|rule| Rule { doubt: doubt.clone(), overwritten, ..rule });
            match &group {
                Ok(id) => self.security_group(id, Some(owner)).rules.extend(rules),
                Err(_) => self.model.stray_rules.extend(rules),
            }
        }
    }

    /// One rule for each peer. No spelling uses another's attribute to mean something else.
    fn rules(&self, id: &Id, block: &Value, direction: Direction, own_group: Known<Id>) -> Vec<Rule> {
        let protocol = if block.get("ip_protocol").is_some() { "ip_protocol" } else { "protocol" };
        let Some(traffic) = traffic(block, protocol) else { return Vec::new() };
        let items = |names: &[&str]| block.first(names).map_or(&[][..], Value::items).iter();
        let ipv4 = items(&["cidr_blocks", "cidr_ipv4"]).map(|value| self.range(value, Family::Ipv4));
        let ipv6 = items(&["ipv6_cidr_blocks", "cidr_ipv6"]).map(|value| self.range(value, Family::Ipv6));
        let listed = items(&["prefix_list_ids", "prefix_list_id"]).flat_map(|value| self.prefix_list(value));
        let groups = items(&["security_groups", "source_security_group_id", "referenced_security_group_id"])
            .map(|value| self.named("aws_security_group", value));
        let itself = match block.flag_or("self", false).value {
            Ok(true) => Some(own_group),
            Ok(false) => None,
            Err(doubt) => Some(Err(doubt)),
        };
        let peers = ipv4.chain(ipv6).chain(listed).map(|range| Ok(Peer::Range(range)));
        let peers = peers.chain(groups.chain(itself).map(|group| group.map(Peer::Group)));
        peers.map(|peer| Rule::allowing(id.clone(), direction, traffic.clone(), peer)).collect()
    }

    /// The groups that `values` name; with none, the default group of `subnet`'s VPC.
    pub(super) fn membership(&mut self, values: &[Value], subnet: Option<&Id>) -> Membership {
        let mut membership = Membership::default();
        for value in values {
            let whole = self.listed_whole(value);
            let is_named_default = value.as_str() == Some("default");
            let by_name = if is_named_default { subnet.and_then(|id| self.model.subnets.get(id)) } else { None };
            let found = whole
                .map(<[_]>::to_vec)
                .or(by_name.map(|it| vec![self.built_ins.of(BuiltIn::SecurityGroup, &it.network)]));
            match found.map_or_else(|| self.named("aws_security_group", value).map(|id| vec![id]), Ok) {
                Ok(ids) => {
                    for id in ids {
                        self.security_group(&id, Some(value));
                        membership.filters.push(id);
                    }
                }
                Err(doubt) => membership.unseen = Some(doubt),
            }
        }
        if values.is_empty()
            && let Some(subnet) = subnet.and_then(|id| self.model.subnets.get(id))
        {
            let id = self.built_ins.of(BuiltIn::SecurityGroup, &subnet.network);
            self.security_group(&id, None);
            membership.filters.push(id);
        }
        membership
    }
}

/// A VPC's default group admits its own members and lets everything out.
pub fn default_group(id: &Id) -> Filter {
    let egress = Family::BOTH.map(|family| (Direction::Egress, Peer::Range(Range::Net(family.everywhere()))));
    let peers = [(Direction::Ingress, Peer::Group(id.clone()))].into_iter().chain(egress);
    let rules = peers.map(|(direction, peer)| Rule::allowing(id.clone(), direction, Ok(Traffic::ALL), Ok(peer)));
    Filter { rules: rules.collect(), ..Filter::default() }
}

/// Whether each apply makes a group's `ingress` or `egress`, or a table's `route`, exactly what is written inline.
pub fn owns_rules(group: &Resource, direction: &str) -> bool {
    let is_certain = |block: &Value| block.may_exist().is_none() && block.as_unknown().is_none();
    let is_emptied = group.get(direction).is_some_and(|rules| rules.span().text() == "[]");
    let is_ignored = group.ignored_arguments.iter().any(|name| name == direction || name == "all");
    (is_emptied || group.items_of(direction).iter().any(is_certain)) && !is_ignored && group.origin == Origin::Source
}
