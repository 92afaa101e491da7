//! Network ACLs, their rules and their associations.

use std::collections::HashSet;

use super::identity::BuiltIn;
use super::security_groups::owns_rules;
use super::values::{Attributes, header, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::model::known::exists;
use crate::check::network::aws::address::{Family, Range};
use crate::check::network::aws::model::{Acl, AclEntry, Id, Traffic};
use crate::check::{Direction, Doubt, Known};
use crate::source::Span;
use crate::terraform::Value;

const DIRECTIONS: [(&str, Direction); 2] = [("ingress", Direction::Ingress), ("egress", Direction::Egress)];

impl Reader<'_> {
    pub(super) fn read_acls(&mut self) {
        let mut inline = HashSet::new();
        for resource in self.all(&["aws_network_acl", "aws_default_network_acl"]) {
            let mut acl = Acl { place: header(resource), ..Acl::default() };
            for (name, direction) in DIRECTIONS {
                inline.extend(owns_rules(resource, name).then(|| (id_of(resource), direction)));
                for block in resource.items_of(name) {
                    acl.entries.extend(self.acl_entries(
                        block,
                        direction,
                        block.may_exist().map(Doubt::from),
                        block.span(),
                    ));
                }
            }
            let id = id_of(resource);
            self.network.acls.insert(id.clone(), acl);
            for subnet in resource.items_of("subnet_ids") {
                self.associate_acl(subnet, exists(&may_not_exist(resource)).map(|_| id.clone()));
            }
        }
        for resource in self.all(&["aws_network_acl_rule"]) {
            let Some(acl) = resource.get("network_acl_id").filter(|acl| !is_from_missing_module(acl)) else { continue };
            let egress = resource.body.flag_or("egress", false).value;
            let acl = self.identity(acl);
            let doubt = may_not_exist(resource).or(egress.clone().err()).or(acl.clone().err());
            let fits =
                |direction| egress.as_ref().ok().is_none_or(|&egress| egress == (direction == Direction::Egress));
            let directions =
                DIRECTIONS.into_iter().map(|(_, direction)| direction).filter(|&direction| fits(direction));
            let entries: Vec<_> = directions
                .flat_map(|direction| self.acl_entries(&resource.body, direction, doubt.clone(), &resource.span))
                .collect();
            if let Ok(id) = &acl {
                self.ensure_default_acl(id);
            }
            let owners =
                self.network.acls.iter_mut().filter(|(id, _)| acl.as_ref().ok().is_none_or(|owner| owner == *id));
            for (id, acl) in owners {
                for entry in &entries {
                    // Such a rule comes and goes with each apply, so it can deny but cannot be relied on to allow.
                    if entry.allows == Ok(true) && inline.contains(&(id.clone(), entry.direction)) {
                        acl.has_overwritten_rules = true;
                    } else {
                        acl.entries.push(entry.clone());
                    }
                }
            }
        }
        for resource in self.all(&["aws_network_acl_association"]) {
            let Some((subnet, acl)) = resource.get("subnet_id").zip(resource.get("network_acl_id")) else { continue };
            let known = self.identity(acl).and_then(|id| {
                match self.network.acls.contains_key(&id) || id.ends_with("default_network_acl_id") {
                    true => Ok(id),
                    false => Err(Doubt::new(
                        format!("the rules of the network ACL {id} are not in the files"),
                        format!("declare the ACL beside {}", id_of(resource)),
                    )),
                }
            });
            self.associate_acl(subnet, exists(&may_not_exist(resource)).and(known));
        }
        for subnet in self.network.subnets.values_mut() {
            let default = self.built_ins.of(BuiltIn::Acl, &subnet.vpc);
            if subnet.acl == Ok(None) && self.network.acls.contains_key(&default) {
                subnet.acl = Ok(Some(default));
            }
        }
    }

    /// A rule added to a new VPC's default ACL joins the two that allow everything.
    fn ensure_default_acl(&mut self, id: &Id) {
        if !self
            .network
            .vpcs
            .iter()
            .any(|(vpc, settings)| settings.unseen.is_none() && self.built_ins.of(BuiltIn::Acl, vpc) == *id)
        {
            return;
        }
        let everywhere = [(100, ipnet::IpNet::V4(Default::default())), (101, ipnet::IpNet::V6(Default::default()))];
        let entries = itertools::iproduct!(DIRECTIONS, everywhere).map(|((_, direction), (number, net))| AclEntry {
            direction,
            number: Ok(number),
            allows: Ok(true),
            traffic: Ok(Traffic::ALL),
            range: Range::Net(net),
            doubt: None,
            place: None,
        });
        self.network.acls.entry(id.clone()).or_insert_with(|| Acl { entries: entries.collect(), ..Acl::default() });
    }

    fn associate_acl(&mut self, subnet: &Value, acl: Known<Id>) {
        match self.identity(subnet) {
            Ok(_) => {
                let id = self.subnet(subnet);
                self.network.subnets.entry(id).and_modify(|subnet| subnet.acl = acl.map(Some));
            }
            Err(doubt) if !is_from_missing_module(subnet) => {
                let unclaimed = self.network.subnets.values_mut().filter(|subnet| subnet.acl == Ok(None));
                unclaimed.for_each(|subnet| subnet.acl = Err(doubt.clone()));
            }
            Err(_) => {}
        }
    }

    /// A block of an ACL, or an `aws_network_acl_rule`, which spells two attributes differently.
    fn acl_entries(&self, block: &Value, direction: Direction, doubt: Option<Doubt>, place: &Span) -> Vec<AclEntry> {
        let Some(traffic) = block.traffic("protocol") else { return Vec::new() };
        let (number, action) =
            if block.get("rule_number").is_some() { ("rule_number", "rule_action") } else { ("rule_no", "action") };
        let entry = |range| AclEntry {
            direction,
            number: block.number(number).map(Option::unwrap_or_default),
            allows: block.is(action, "allow", "").value,
            traffic: traffic.clone(),
            range,
            doubt: doubt.clone(),
            place: Some(place.first_line()),
        };
        let ranges = [("cidr_block", Family::Ipv4), ("ipv6_cidr_block", Family::Ipv6)];
        ranges.into_iter().filter_map(|(name, family)| Some(entry(self.range(block.first(&[name])?, family)))).collect()
    }
}
