//! VPCs, subnets and security groups that the files only refer to. They are in doubt until facts describe them.

use ipnet::IpNet;

use super::Reader;
use super::identity::BuiltIn;
use crate::check::Direction;
use crate::check::Obstacle;
use crate::check::model::known::{Doubt, Known, Setting};
use crate::check::network::aws::address::{Family, NAT64, Range};
use crate::check::network::aws::model::{
    Gateway, Id, Peer, Route, RouteTable, Rule, SecurityGroup, Subnet, Traffic, UnseenGateway, UnseenKind, Vpc,
};
use crate::facts::aws::{ExistingRule, ExistingSubnet, ExistingVpc, WayOut};
use crate::terraform::Value;
use crate::wording;

const DEFAULT_VPC: &str = "default";

/// `keys` are the facts that would describe it, each with whether it is given.
fn undescribed(kind: &str, section: &str, id: &str, mention: Option<&Value>, keys: &[(&str, bool)]) -> Doubt {
    if let Some(unknown) = mention.and_then(Value::as_unknown) {
        return unknown.into();
    }
    let missing: Vec<String> = keys.iter().filter(|(_, given)| !given).map(|(key, _)| format!("`{key}`")).collect();
    let help = format!("give {} under `aws.{section}.\"{id}\"` in facts.yaml", wording::list(&missing, keys.len()));
    let place = mention.map(|value| value.span().first_line());
    Obstacle::unknown(format!("the {kind} {id} already exists, so its settings are not in the files"), help)
        .rooted_in(format!("existing {kind}"))
        .by(id)
        .at(place)
        .into()
}

impl Reader<'_> {
    /// The VPC that `value` names, added to the network if the files do not create it.
    pub(super) fn vpc(&mut self, value: &Value) -> Id {
        let id = self.identity_or_label(value);
        self.ensure_vpc(&id, Some(value));
        id
    }

    fn ensure_vpc(&mut self, id: &Id, mention: Option<&Value>) {
        if self.network.vpcs.contains_key(id) {
            return;
        }
        let ExistingVpc { cidrs, default_acl_open, amazon_dns, way_out, .. } =
            self.facts.aws.vpcs.get(&**id).cloned().unwrap_or_default();
        let keys = [
            ("cidrs", !cidrs.is_empty()),
            ("defaultAclOpen", default_acl_open == Some(true)),
            ("amazonDns", amazon_dns.is_some()),
            ("wayOut", way_out.is_some()),
        ];
        let doubt = undescribed("VPC", "vpcs", id, mention, &keys);
        let dns = |value: Option<bool>| Setting { value: value.ok_or_else(|| doubt.clone()), place: None };
        let vpc = Vpc {
            ranges: cidrs.into_iter().map(Range::Net).collect(),
            dns_support: dns(amazon_dns.map(|_| true)),
            dns_hostnames: dns(amazon_dns.map(|_| true)),
            amazon_resolver: dns(amazon_dns),
            anonymous: !id.starts_with("vpc-"),
            unseen: Some(doubt.clone()),
        };
        self.network.vpcs.insert(id.clone(), vpc);
        let main = self.built_ins.of(BuiltIn::RouteTable, id);
        match way_out {
            Some(way_out) => self.add_stated_table(&main, id, way_out),
            None => drop(self.network.incomplete.insert(main, doubt)),
        }
    }

    pub(super) fn default_acl_is_open(&self, vpc: &str) -> bool {
        self.facts.aws.vpcs.get(vpc).is_some_and(|vpc| vpc.default_acl_open == Some(true))
    }

    /// The subnet that `value` names, added to the network if the files do not create it.
    pub(super) fn subnet(&mut self, value: &Value) -> Id {
        let id = self.identity_or_label(value);
        self.ensure_subnet(&id, Some(value));
        id
    }

    /// Where an instance without a subnet starts: in the account's default VPC.
    pub(super) fn default_subnet(&mut self) -> Id {
        let id = Id::from(DEFAULT_VPC);
        self.ensure_subnet(&id, None);
        id
    }

    fn ensure_subnet(&mut self, id: &Id, mention: Option<&Value>) {
        if self.network.subnets.contains_key(id) {
            return;
        }
        let facts: ExistingSubnet = self.facts.aws.subnets.get(&**id).cloned().unwrap_or_default();
        let keys = [
            ("cidrs", !facts.cidrs.is_empty()),
            ("wayOut", facts.way_out.is_some()),
            ("aclOpen", facts.acl_open == Some(true)),
        ];
        let doubt = undescribed("subnet", "subnets", id, mention, &keys);
        // The rarer facts are asked for only by the flows that turn on them.
        let or_ask = |value: Option<bool>, key: &str| -> Known<bool> {
            let is_bare = keys.iter().any(|(_, given)| !given);
            value.ok_or_else(|| {
                if is_bare { doubt.clone() } else { undescribed("subnet", "subnets", id, mention, &[(key, false)]) }
            })
        };
        let range = |family| {
            let given = facts.cidrs.iter().find(|net| Family::of(net.addr()) == family).copied().map(Range::Net);
            Setting { value: if facts.cidrs.is_empty() { Err(doubt.clone()) } else { Ok(given) }, place: None }
        };
        let vpc = facts.vpc.as_deref().map(Id::from).or(self.existing_vpc.clone()).unwrap_or(DEFAULT_VPC.into());
        self.ensure_vpc(&vpc, mention.filter(|value| value.as_unknown().is_some()));
        let route_table = facts.way_out.ok_or_else(|| doubt.clone()).map(|way_out| {
            let table = Id::from(format!("the route table of {id}"));
            self.add_stated_table(&table, id, way_out);
            table
        });
        let is_ipv6_only = !facts.cidrs.is_empty() && facts.cidrs.iter().all(|net| net.addr().is_ipv6());
        let subnet = Subnet {
            id: id.clone(),
            name: id.clone(),
            vpc,
            zone: facts.zone.clone().ok_or_else(|| or_ask(None, "zone").err().unwrap_or(doubt.clone())),
            ipv4: range(Family::Ipv4),
            ipv6: range(Family::Ipv6),
            assigns_ipv6: if facts.cidrs.is_empty() { Err(doubt.clone()) } else { Ok(is_ipv6_only) },
            assigns_public_ipv4: or_ask(facts.assigns_public_address, "assignsPublicAddress"),
            dns64: Setting { value: or_ask(facts.dns64, "dns64"), place: None },
            route_table,
            acl: if facts.acl_open == Some(true) { Ok(None) } else { Err(doubt.clone()) },
            place: mention.map(|value| value.span().first_line()),
            unseen: Some(doubt),
        };
        self.network.subnets.insert(id.clone(), subnet);
    }

    fn add_stated_table(&mut self, table: &Id, owner: &str, way_out: WayOut) {
        let (ipv4, ipv6) = (IpNet::V4(Default::default()), IpNet::V6(Default::default()));
        let nat = Gateway::Unseen(UnseenGateway { kind: UnseenKind::Nat, reaches: Some(vec![ipv4]) });
        let ways = match way_out {
            WayOut::None => vec![],
            WayOut::InternetGateway => vec![("internet gateway", Gateway::Internet, vec![ipv4, ipv6])],
            WayOut::Nat => {
                vec![("NAT gateway", nat, vec![ipv4, NAT64]), ("egress-only gateway", Gateway::EgressOnly, vec![ipv6])]
            }
        };
        let mut routes = Vec::new();
        for (name, gateway, destinations) in ways {
            let id = Id::from(format!("the {name} of {owner}"));
            routes.extend(destinations.into_iter().map(|net| Route {
                id: table.clone(),
                destination: Range::Net(net),
                gateway: Ok(id.clone()),
                doubt: None,
                place: None,
            }));
            self.network.gateways.insert(id, gateway);
        }
        self.network.route_tables.insert(table.clone(), RouteTable { routes, place: None });
    }

    /// The group with this ID, added to the network if the files do not create it.
    pub(super) fn security_group(&mut self, id: &Id, mention: Option<&Value>) -> &mut SecurityGroup {
        let facts = self.facts.aws.security_groups.get(&**id);
        self.network.security_groups.entry(id.clone()).or_insert_with(|| {
            let Some(facts) = facts else {
                let keys = [("ingress", false), ("egress", false)];
                let unseen = Some(undescribed("security group", "securityGroups", id, mention, &keys));
                return SecurityGroup { unseen, ..SecurityGroup::default() };
            };
            let directions = [(Direction::Ingress, &facts.ingress), (Direction::Egress, &facts.egress)];
            let rules = directions
                .into_iter()
                .flat_map(|(direction, rules)| rules.iter().flat_map(move |rule| stated_rules(id, direction, rule)));
            SecurityGroup { rules: rules.collect(), ..SecurityGroup::default() }
        })
    }
}

fn stated_rules(group: &Id, direction: Direction, rule: &ExistingRule) -> Vec<Rule> {
    let ranges = rule.cidrs.iter().map(|net| Peer::Range(Range::Net(*net)));
    let peers = ranges.chain(rule.groups.iter().map(|id| Peer::Group(id.as_str().into())));
    let mut traffics: Vec<Traffic> =
        rule.ports.iter().map(|&port| Traffic { protocol: None, ports: port..=port }).collect();
    if traffics.is_empty() {
        traffics.push(Traffic::ALL);
    }
    itertools::iproduct!(peers, traffics)
        .map(|(peer, traffic)| Rule::new(group.clone(), direction, Ok(traffic), Ok(peer)))
        .collect()
}
