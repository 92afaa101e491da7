//! VPCs, subnets and security groups that the files only refer to. They are in doubt until facts describe them.

use ipnet::IpNet;
use itertools::Itertools;

use super::Reader;
use super::default_vpc::{DEFAULT, is_default};
use super::identity::{BuiltIn, is_found_ids};
use super::lookups::source_of;
use super::security_groups::default_group;
use super::values::Attributes;
use crate::check::network::aws::missing_facts::{self, FactsSection, KnownFacts, Witness};
use crate::check::network::aws::own::RESERVED;
use crate::check::network::aws::zones::zone_named;
use crate::check::network::model::{
    Family, Filter, Gateway, Id, NAT64, Peer, PrivateNetwork, Range, Resolver, Route, RouteTable, Rule, Subnet,
    Traffic, UnseenGateway, UnseenKind,
};
use crate::check::{Direction, Doubt, Known, Setting};
use crate::facts::aws::{ExistingRule, ExistingSubnet, ExistingVpc, WayOut};
use crate::terraform::{Reason, Resource, Unknown, Value};

/// The VPC of the subnets that are given by ID, where nothing says which it is.
const UNNAMED_VPC: &str = "existing";

const AS_AWS_MAKES_IT: &str = "the default VPC is as AWS makes it, but for what the files and the facts say";

impl<'a> Reader<'a> {
    /// The doubt over what the facts leave out. If they leave out anything, `known` is what is known so far.
    fn undescribed(
        &mut self,
        section: FactsSection,
        id: &Id,
        mention: Option<&Value>,
        known: Option<KnownFacts>,
    ) -> Doubt {
        let is_picked = |it: &&Unknown| matches!(it.reason(), Reason::AfterApply(list) if is_found_ids(list));
        if let Some(unknown) = mention.and_then(Value::as_unknown).filter(|it| !is_default(id) && !is_picked(it)) {
            return unknown.into();
        }
        if let Some(known) = known {
            self.own.missing_facts.add(section, id, known);
        }
        let reason = match &**id {
            UNNAMED_VPC => "the files do not say which VPC the existing subnets are in".to_owned(),
            _ => format!("the {} {id} already exists, so its settings are not in the files", section.noun()),
        };
        missing_facts::undescribed(reason, id).at(mention.map(|value| value.span().first_line())).into()
    }

    /// The VPC that `value` names, added to the network if the files do not create it.
    pub(super) fn vpc(&mut self, value: &Value) -> Id {
        let id = self.identity_or_label(value);
        self.ensure_vpc(&id, Some(value));
        id
    }

    pub(super) fn ensure_vpc(&mut self, id: &Id, mention: Option<&Value>) {
        if self.model.networks.contains_key(id) {
            return;
        }
        let facts = self.vpc_facts(id);
        let mut known = KnownFacts::of_vpc(&facts, Witness::Facts);
        known.complete(KnownFacts::of_vpc(&self.vpc_as_looked_up(id), Witness::Files));
        let ExistingVpc { cidrs, default_acl_open, amazon_dns, way_out, .. } = facts;
        let is_complete =
            !cidrs.is_empty() && default_acl_open == Some(true) && amazon_dns.is_some() && way_out.is_some();
        let doubt = self.undescribed(FactsSection::Vpcs, id, mention, (!is_complete).then_some(known));
        let dns = |value: Option<bool>| Setting { value: value.ok_or_else(|| doubt.clone()), place: None };
        let vpc = PrivateNetwork {
            ranges: cidrs.into_iter().map(Range::Net).collect(),
            resolver: Resolver {
                is_on: dns(amazon_dns.map(|_| true)),
                serves_private_names: dns(amazon_dns.map(|_| true)),
                is_asked: dns(amazon_dns),
                ..Resolver::default()
            },
            region: self.default_regions.get(id).map(|region| (*region).to_owned()),
            assumption: is_default(id).then_some(AS_AWS_MAKES_IT),
            anonymous: !id.starts_with("vpc-") && !is_default(id),
            unseen: Some(doubt.clone()),
        };
        self.model.networks.insert(id.clone(), vpc);
        let main = self.built_ins.of(BuiltIn::RouteTable, id);
        match way_out {
            // The files may have taken it over, or added to it.
            _ if self.inventory.is_made(&main) => {}
            Some(way_out) => {
                let added = self.model.route_tables.remove(&main).unwrap_or_default();
                self.model.incomplete.remove(&main);
                self.add_stated_table(&main, id, way_out).routes.extend(added.routes);
            }
            None => drop(self.model.incomplete.insert(main, doubt)),
        }
    }

    pub(super) fn default_acl_is_open(&self, vpc: &str) -> bool {
        self.vpc_facts(vpc).default_acl_open == Some(true)
    }

    /// The subnet that `value` names, added to the network if the files do not create it.
    pub(super) fn subnet(&mut self, value: &Value) -> Id {
        let id = self.identity_or_label(value);
        self.ensure_subnet(&id, Some(value));
        id
    }

    /// The subnets of a list. One that is picked from what a data source finds, or from a shuffle, may be any of those.
    pub(super) fn subnets_in(&mut self, values: &[Value]) -> Vec<Id> {
        let mut subnets = Vec::new();
        let configuration = self.configuration;
        let shuffled = |value| {
            let shuffle = source_of(value).filter(|it| it.address.kind() == "random_shuffle")?;
            Some(configuration.resource(&shuffle.address)?.items_of("input"))
        };
        for value in values.iter().flat_map(|value| shuffled(value).unwrap_or(std::slice::from_ref(value))) {
            match self.listed(value).map(<[_]>::to_vec) {
                Some(found) => {
                    for id in &found {
                        self.ensure_subnet(id, None);
                    }
                    subnets.extend(found);
                }
                None => subnets.push(self.subnet(value)),
            }
        }
        subnets.into_iter().unique().collect()
    }

    /// What is given no subnet starts in the default VPC.
    pub(super) fn subnets_or_default(&mut self, values: &[Value], user: &'a Resource) -> Vec<Id> {
        if !values.is_empty() {
            return self.subnets_in(values);
        }
        let zones = user.body.first(&["availability_zone", "availability_zones"]).map_or(&[][..], Value::items);
        let subnets = self.default_subnets(user, zones);
        for id in &subnets {
            self.ensure_subnet(id, None);
        }
        subnets
    }

    /// Older facts call this VPC `default`, so that name counts if they have no `existing`.
    fn vpc_of_existing_subnets(&self) -> Id {
        let vpcs = &self.facts.aws.vpcs;
        let unnamed = if vpcs.contains_key(DEFAULT) && !vpcs.contains_key(UNNAMED_VPC) { DEFAULT } else { UNNAMED_VPC };
        self.existing_vpc.clone().unwrap_or(unnamed.into())
    }

    /// What is known of a subnet that the facts do not describe in full.
    fn incomplete_subnet(&self, id: &str, facts: &ExistingSubnet) -> Option<KnownFacts> {
        let ExistingSubnet { zone, cidrs, way_out, acl_open, dns64, assigns_public_address, .. } = facts;
        let given = [zone.is_some(), !cidrs.is_empty(), way_out.is_some(), *acl_open == Some(true), dns64.is_some()];
        if !given.contains(&false) && assigns_public_address.is_some() {
            return None;
        }
        let mut known = KnownFacts::of_subnet(facts, Witness::Facts);
        known.complete(KnownFacts::of_subnet(&self.subnet_as_looked_up(id), Witness::Files));
        Some(known)
    }

    pub(super) fn ensure_subnet(&mut self, id: &Id, mention: Option<&Value>) {
        if self.model.subnets.contains_key(id) {
            return;
        }
        let facts = self.subnet_facts(id);
        let vpc = facts.vpc.as_deref().map_or_else(|| self.vpc_of_existing_subnets(), Id::from);
        self.ensure_vpc(&vpc, mention.filter(|value| value.as_unknown().is_some()));
        let default_zone = self.defaults.get(id).map(|subnet| subnet.zone.clone());
        let is_open_default = default_zone.is_some() && facts.acl_open == Some(true);
        let missing = if is_open_default { None } else { self.incomplete_subnet(id, &facts) };
        let doubt = self.undescribed(FactsSection::Subnets, id, mention, missing);
        let or_ask = |value: Option<bool>| -> Known<bool> { value.ok_or_else(|| doubt.clone()) };
        let range = |family| {
            let given = facts.cidrs.iter().find(|net| Family::of(net.addr()) == family).copied().map(Range::Net);
            Setting { value: if facts.cidrs.is_empty() { Err(doubt.clone()) } else { Ok(given) }, place: None }
        };
        let route_table = match facts.way_out {
            Some(way_out) => {
                let table = Id::from(format!("the route table of {id}"));
                self.add_stated_table(&table, id, way_out);
                Ok(table)
            }
            None if default_zone.is_some() => Ok(self.built_ins.of(BuiltIn::RouteTable, &vpc)),
            None => Err(doubt.clone()),
        };
        let is_ipv6_only = !facts.cidrs.is_empty() && facts.cidrs.iter().all(|net| net.addr().is_ipv6());
        let default_acl = self.built_ins.of(BuiltIn::Acl, &vpc);
        let edited_acl = Some(default_acl).filter(|acl| default_zone.is_some() && self.model.filters.contains_key(acl));
        let subnet = Subnet {
            zone: facts.zone.as_deref().map(zone_named).or(default_zone).ok_or_else(|| doubt.clone()),
            ipv4: range(Family::Ipv4),
            ipv6: range(Family::Ipv6),
            assigns_ipv6: if facts.cidrs.is_empty() { Err(doubt.clone()) } else { Ok(is_ipv6_only) },
            assigns_public_ipv4: or_ask(facts.assigns_public_address),
            dns64: Setting { value: or_ask(facts.dns64), place: None },
            reserved: RESERVED,
            edge_filter: if facts.acl_open == Some(true) { Ok(edited_acl) } else { Err(doubt.clone()) },
            place: mention.map(|value| value.span().first_line()),
            unseen: Some(doubt),
            ..Subnet::new(id.clone(), vpc, route_table)
        };
        self.model.subnets.insert(id.clone(), subnet);
    }

    /// Adds a private zone to the facts that are asked for, if an existing VPC may already be associated with it.
    pub fn ask_for_zone(&mut self, id: &Id) {
        let has_existing_vpc = self.model.networks.values().any(|vpc| vpc.unseen.is_some());
        let zone = self.model.dns.zones.get(id);
        if has_existing_vpc && zone.is_none_or(|zone| !zone.complete && zone.networks.is_empty()) {
            let name = zone.and_then(|zone| zone.name.as_deref()).or(id.contains('.').then_some(id));
            self.own.missing_facts.add(FactsSection::HostedZones, id, KnownFacts::of_private_zone(name));
        }
    }

    fn add_stated_table(&mut self, table: &Id, owner: &str, way_out: WayOut) -> &mut RouteTable {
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
            routes.extend(
                destinations.into_iter().map(|net| Route::new(table.clone(), Range::Net(net), Ok(id.clone()), None)),
            );
            self.model.gateways.insert(id, gateway);
        }
        self.model.route_tables.entry(table.clone()).or_insert(RouteTable::new(routes, None))
    }

    /// The group with this ID, added to the network if the files do not create it.
    pub(super) fn security_group(&mut self, id: &Id, mention: Option<&Value>) -> &mut Filter {
        if !self.model.filters.contains_key(id) {
            let group = self.existing_group(id, mention);
            self.model.filters.insert(id.clone(), group);
        }
        self.model.filters.entry(id.clone()).or_default()
    }

    fn existing_group(&mut self, id: &Id, mention: Option<&Value>) -> Filter {
        let Some(facts) = self.facts.aws.security_groups.get(&**id) else {
            if id.strip_suffix(".default_security_group_id").is_some_and(is_default) {
                return default_group(id);
            }
            let unseen = Some(self.undescribed(FactsSection::SecurityGroups, id, mention, Some(KnownFacts::default())));
            return Filter { unseen, ..Filter::default() };
        };
        let directions = [(Direction::Ingress, &facts.ingress), (Direction::Egress, &facts.egress)];
        let rules = directions
            .into_iter()
            .flat_map(|(direction, rules)| rules.iter().flat_map(move |rule| stated_rules(id, direction, rule)));
        Filter { rules: rules.collect(), ..Filter::default() }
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
        .map(|(peer, traffic)| Rule::allowing(group.clone(), direction, Ok(traffic), Ok(peer)))
        .collect()
}
