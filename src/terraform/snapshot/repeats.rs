//! After a refresh, a security group lists the rules that separate resources give it as its own, and so do
//! route tables and others. A plan that destroys such a resource leaves the copy, so the copies are taken out.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Data, Records};

/// A separate resource type, its attribute that names the owner, its attribute that is repeated, and the
/// owner's list that repeats it.
const MEMBERS: [(&str, &str, &str, &str); 12] = [
    ("aws_autoscaling_attachment", "autoscaling_group_name", "lb_target_group_arn", "target_group_arns"),
    ("aws_autoscaling_attachment", "autoscaling_group_name", "alb_target_group_arn", "target_group_arns"),
    ("aws_autoscaling_attachment", "autoscaling_group_name", "elb", "load_balancers"),
    ("aws_elb_attachment", "elb", "instance", "instances"),
    ("aws_iam_role_policy", "role", "name", "inline_policy"),
    ("aws_iam_role_policy_attachment", "role", "policy_arn", "managed_policy_arns"),
    ("aws_network_acl_association", "network_acl_id", "subnet_id", "subnet_ids"),
    ("aws_network_interface_sg_attachment", "network_interface_id", "security_group_id", "security_groups"),
    ("aws_vpc_endpoint_route_table_association", "vpc_endpoint_id", "route_table_id", "route_table_ids"),
    ("aws_vpc_endpoint_security_group_association", "vpc_endpoint_id", "security_group_id", "security_group_ids"),
    ("aws_vpc_endpoint_subnet_association", "vpc_endpoint_id", "subnet_id", "subnet_ids"),
    ("aws_route53_zone_association", "zone_id", "vpc_id", "vpc"),
];

const GROUP_RULES: [&str; 3] =
    ["aws_security_group_rule", "aws_vpc_security_group_ingress_rule", "aws_vpc_security_group_egress_rule"];
const PEER_LISTS: [&str; 4] = ["cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups"];
const PEERS: [&str; 5] =
    ["cidr_ipv4", "cidr_ipv6", "prefix_list_id", "referenced_security_group_id", "source_security_group_id"];
const DESTINATIONS: [&str; 5] = [
    "destination_cidr_block",
    "destination_ipv6_cidr_block",
    "destination_prefix_list_id",
    "cidr_block",
    "ipv6_cidr_block",
];

/// Each as its owner's ID, the owner's list, and what tells it from the list's other items.
#[derive(Default)]
pub struct Repeats(HashSet<(String, &'static str, String)>);

impl Repeats {
    pub fn of(state: &Records) -> Self {
        let mut repeats = Self::default();
        let all = |kind| state.of_kind(kind).map(|record| record.data());
        for (kind, owner, member, list) in MEMBERS {
            for it in all(kind) {
                repeats.add(it.text(owner), list, it.text(member).map(str::to_owned));
            }
        }
        for route in all("aws_route") {
            repeats.add(route.text("route_table_id"), "route", destination(&route));
        }
        for rule in all("aws_network_acl_rule") {
            let list = if rule.get("egress") == Some(&Data::Bool(true)) { "egress" } else { "ingress" };
            repeats.add(rule.text("network_acl_id"), list, rule.get("rule_number").and_then(Data::spelling));
        }
        for (kind, rule) in GROUP_RULES.into_iter().flat_map(|kind| all(kind).map(move |rule| (kind, rule))) {
            let is_egress = kind.ends_with("egress_rule") || rule.text("type") == Some("egress");
            let group = rule.text("security_group_id");
            let listed = PEER_LISTS.iter().flat_map(|list| rule.items(list)).filter_map(Data::as_str);
            let itself = if rule.get("self") == Some(&Data::Bool(true)) { group } else { None };
            for peer in listed.chain(PEERS.iter().filter_map(|name| rule.text(name))).chain(itself) {
                repeats.add(group, if is_egress { "egress" } else { "ingress" }, Some(rule_key(&rule, peer)));
            }
        }
        repeats
    }

    fn add(&mut self, owner: Option<&str>, list: &'static str, key: Option<String>) {
        self.0.extend(owner.zip(key).map(|(owner, key)| (owner.to_owned(), list, key)));
    }

    pub fn remove(&self, kind: &str, data: &mut Data) {
        if self.0.is_empty() {
            return;
        }
        let Some(id) = data.text("id").map(str::to_owned) else { return };
        let has =
            |list: &'static str, key: Option<String>| key.is_some_and(|it| self.0.contains(&(id.clone(), list, it)));
        let lists = MEMBERS.iter().map(|(.., list)| *list).chain(["route", "ingress", "egress"]).unique();
        for list in lists {
            let Some(Data::List(items)) = data.get_mut(list) else { continue };
            items.retain_mut(|item| match list {
                "route" => !has(list, destination(item)),
                "inline_policy" => !has(list, item.text("name").map(str::to_owned)),
                "vpc" => !has(list, item.text("vpc_id").map(str::to_owned)),
                "ingress" | "egress" if kind.ends_with("security_group") => {
                    keep_own_peers(item, &id, |key| has(list, Some(key)))
                }
                "ingress" | "egress" => !has(list, item.get("rule_no").and_then(Data::spelling)),
                _ => !has(list, item.spelling()),
            });
        }
    }
}

/// AWS merges rules for the same ports, so each peer is judged alone. False if none is left.
fn keep_own_peers(rule: &mut Data, group: &str, is_repeat: impl Fn(String) -> bool) -> bool {
    let whole = rule.clone();
    for list in PEER_LISTS {
        if let Some(Data::List(peers)) = rule.get_mut(list) {
            peers.retain(|peer| !peer.as_str().is_some_and(|peer| is_repeat(rule_key(&whole, peer))));
        }
    }
    if is_repeat(rule_key(&whole, group)) {
        rule.set("self", Data::Bool(false));
    }
    let has_peers = PEER_LISTS.iter().any(|list| !rule.items(list).is_empty());
    has_peers || rule.get("self") == Some(&Data::Bool(true)) || !rule.is_known()
}

fn rule_key(rule: &Data, peer: &str) -> String {
    let port = |name| rule.get(name).and_then(Data::spelling).unwrap_or_default();
    let protocol = rule.text("protocol").or(rule.text("ip_protocol")).unwrap_or_default().to_ascii_lowercase();
    let protocol = match protocol.as_str() {
        "-1" | "all" => return format!("all {peer}"),
        "6" => "tcp",
        "17" => "udp",
        other => other,
    };
    format!("{protocol} {}-{} {peer}", port("from_port"), port("to_port"))
}

fn destination(route: &Data) -> Option<String> {
    DESTINATIONS.iter().find_map(|name| route.text(name)).map(str::to_owned)
}
