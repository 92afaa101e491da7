//! Network ACLs, their rules and their associations.

use std::collections::HashSet;

use super::identity::BuiltIn;
use super::security_groups::owns_rules;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist, traffic};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::model::{Family, Filter, Id, Peer, Range, Rule, Traffic};
use crate::check::{Direction, Doubt, Known};
use crate::source::Span;
use crate::terraform::{Resource, Value};

const DIRECTIONS: [(&str, Direction); 2] = [("ingress", Direction::Ingress), ("egress", Direction::Egress)];

impl Reader<'_> {
    pub(super) fn read_acls(&mut self) {
        let mut inline = HashSet::new();
        for resource in self.inventory.all(&["aws_network_acl", "aws_default_network_acl"]) {
            let mut acl = Filter { is_stateless: true, place: header(resource), ..Filter::default() };
            for (name, direction) in DIRECTIONS {
                if owns_rules(resource, name) {
                    inline.insert((id_of(resource), direction));
                }
                for block in resource.items_of(name) {
                    acl.rules.extend(self.acl_entries(
                        resource,
                        block,
                        direction,
                        block.may_exist().map(Doubt::from),
                        block.span(),
                    ));
                }
            }
            let id = id_of(resource);
            self.model.filters.insert(id.clone(), acl);
            for subnet in resource.items_of("subnet_ids") {
                self.associate_acl(subnet, exists(&may_not_exist(resource)).map(|_| id.clone()));
            }
        }
        for resource in self.inventory.all(&["aws_network_acl_rule"]) {
            let Some(acl) = resource.get("network_acl_id").filter(|acl| !is_from_missing_module(acl)) else { continue };
            let egress = resource.body.flag_or("egress", false).value;
            let acl = self.identity(acl);
            let doubt = may_not_exist(resource).or(egress.clone().err()).or(acl.clone().err());
            let fits =
                |direction| egress.as_ref().ok().is_none_or(|&egress| egress == (direction == Direction::Egress));
            let directions =
                DIRECTIONS.into_iter().map(|(_, direction)| direction).filter(|&direction| fits(direction));
            let entries: Vec<_> = directions
                .flat_map(|direction| {
                    self.acl_entries(resource, &resource.body, direction, doubt.clone(), &resource.span)
                })
                .collect();
            if let Ok(id) = &acl {
                self.ensure_default_acl(id);
            }
            let acls = self.model.filters.iter_mut().filter(|(_, filter)| filter.is_stateless);
            for (id, acl) in acls.filter(|(id, _)| acl.as_ref().ok().is_none_or(|owner| owner == *id)) {
                for entry in &entries {
                    // Such a rule comes and goes with each apply, so it can deny but cannot be relied on to allow.
                    let overwritten = entry.allows == Ok(true) && inline.contains(&(id.clone(), entry.direction));
                    acl.rules.push(Rule { overwritten, ..entry.clone() });
                }
            }
        }
        for resource in self.inventory.all(&["aws_network_acl_association"]) {
            let Some((subnet, acl)) = resource.get("subnet_id").zip(resource.get("network_acl_id")) else { continue };
            let known = self.identity(acl).and_then(|id| {
                match self.model.filters.contains_key(&id) || id.ends_with("default_network_acl_id") {
                    true => Ok(id),
                    false => Err(Doubt::new(
                        format!("the rules of the network ACL {id} are not in the files"),
                        format!("declare the ACL beside {}", id_of(resource)),
                    )),
                }
            });
            self.associate_acl(subnet, exists(&may_not_exist(resource)).and(known));
        }
        for subnet in self.model.subnets.values_mut() {
            let default = self.built_ins.of(BuiltIn::Acl, &subnet.network);
            if subnet.edge_filter == Ok(None) && self.model.filters.contains_key(&default) {
                subnet.edge_filter = Ok(Some(default));
            }
        }
    }

    /// A rule added to a new VPC's default ACL joins the two that allow everything.
    fn ensure_default_acl(&mut self, id: &Id) {
        if !self
            .model
            .networks
            .iter()
            .any(|(vpc, settings)| settings.unseen.is_none() && self.built_ins.of(BuiltIn::Acl, vpc) == *id)
        {
            return;
        }
        let everywhere = [(100, ipnet::IpNet::V4(Default::default())), (101, ipnet::IpNet::V6(Default::default()))];
        let entries = itertools::iproduct!(DIRECTIONS, everywhere).map(|((_, direction), (number, net))| Rule {
            priority: Ok(number),
            ..Rule::allowing(id.clone(), direction, Ok(Traffic::ALL), Ok(Peer::Range(Range::Net(net))))
        });
        self.model.filters.entry(id.clone()).or_insert_with(|| Filter {
            rules: entries.collect(),
            is_stateless: true,
            ..Filter::default()
        });
    }

    fn associate_acl(&mut self, subnet: &Value, acl: Known<Id>) {
        match self.identity(subnet) {
            Ok(_) => {
                let id = self.subnet(subnet);
                self.model.subnets.entry(id).and_modify(|subnet| subnet.edge_filter = acl.map(Some));
            }
            Err(doubt) if !is_from_missing_module(subnet) => {
                let unclaimed = self.model.subnets.values_mut().filter(|subnet| subnet.edge_filter == Ok(None));
                for subnet in unclaimed {
                    subnet.edge_filter = Err(doubt.clone());
                }
            }
            Err(_) => {}
        }
    }

    /// A block of an ACL, or an `aws_network_acl_rule`, which spells two attributes differently.
    fn acl_entries(
        &self,
        resource: &Resource,
        block: &Value,
        direction: Direction,
        doubt: Option<Doubt>,
        place: &Span,
    ) -> Vec<Rule> {
        let Some(traffic) = traffic(block, "protocol") else { return Vec::new() };
        let (number, action) =
            if block.get("rule_number").is_some() { ("rule_number", "rule_action") } else { ("rule_no", "action") };
        let entry = |range| Rule {
            priority: block.number(number).map(Option::unwrap_or_default),
            allows: block.is(action, "allow", "").value,
            doubt: doubt.clone(),
            place: Some(place.first_line()),
            ..Rule::allowing(id_of(resource), direction, traffic.clone(), Ok(Peer::Range(range)))
        };
        let ranges = [("cidr_block", Family::Ipv4), ("ipv6_cidr_block", Family::Ipv6)];
        ranges.into_iter().filter_map(|(name, family)| Some(entry(self.range(block.first(&[name])?, family)))).collect()
    }
}
