//! Firewalls, which filter the public interface only.

use super::Hetzner;
use super::selector::selects;
use crate::check::model::known::exists;
use crate::check::network::model::{Filter, Membership, Peer, Rule, Traffic};
use crate::check::network::reading::parts::{may_be_absent, ports};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, header};
use crate::check::{Direction, Doubt, Known, Protocol};
use crate::logic::{all, any};
use crate::terraform::{Resource, Value};

pub const BOTH_WAYS: &[Direction] = &[Direction::Ingress, Direction::Egress];

impl<'a> Hetzner<'a> {
    pub(super) fn read_firewalls(&mut self) {
        for firewall in self.resources.all(&["hcloud_firewall"]) {
            let rules = firewall.items_of("rule").iter().flat_map(|block| self.rules(firewall, block)).collect();
            self.model.filters.insert(id_of(firewall), Filter { rules, place: header(firewall), ..Filter::default() });
        }
        for server in self.resources.all(&["hcloud_server"]) {
            let membership = self.membership(server);
            self.model.interfaces.entry(id_of(server)).and_modify(|interface| interface.membership = membership);
        }
    }

    /// One for each range in a `rule` block.
    fn rules(&self, firewall: &Resource, block: &Value) -> Vec<Rule> {
        let Some(traffic) = traffic(block).transpose() else { return Vec::new() };
        let mut rules = Vec::new();
        for (direction, name, ranges) in
            [(Direction::Ingress, "in", "source_ips"), (Direction::Egress, "out", "destination_ips")]
        {
            let is_this_way = block.is("direction", name, "").value;
            if is_this_way == Ok(false) {
                continue;
            }
            let doubt = is_this_way.err().or_else(|| may_be_absent(firewall, block));
            for range in block.items_of(ranges) {
                let rule = Rule::allowing(
                    id_of(firewall),
                    direction,
                    traffic.clone(),
                    self.model.range_in(range).map(Peer::Range),
                );
                rules.push(Rule { doubt: doubt.clone(), ..rule });
            }
        }
        rules
    }

    /// Any firewall closes the way in. The way out is open until one has an `out` rule, of whatever protocol.
    fn membership(&self, server: &Resource) -> Membership {
        let mut membership = Membership::default();
        let mut closes_way_out = Vec::new();
        for (firewall, applies) in self.firewalls_of(server) {
            if applies == Ok(false) {
                continue;
            }
            closes_way_out.push(all([applies.clone(), firewall.clone().and_then(has_outbound_rule)]));
            match applies.and(firewall) {
                Ok(firewall) => membership.filters.push(id_of(firewall)),
                Err(doubt) => membership.unseen = Some(doubt),
            }
        }
        let has_firewall = !closes_way_out.is_empty();
        match any(closes_way_out) {
            Ok(false) if has_firewall => membership.open_by_default = &[Direction::Egress],
            Ok(false) => membership.open_by_default = BOTH_WAYS,
            Ok(true) => {}
            Err(doubt) => membership.unseen = Some(doubt),
        }
        membership.filters.sort();
        membership.filters.dedup();
        membership
    }

    /// Each firewall that something applies to servers, and whether it applies to this one.
    fn firewalls_of(&self, server: &Resource) -> Vec<(Known<&'a Resource>, Known<bool>)> {
        let mut found = Vec::new();
        for value in server.items_of("firewall_ids") {
            found.push((self.find("hcloud_firewall", value), Ok(true)));
        }
        for firewall in self.resources.all(&["hcloud_firewall"]) {
            for block in firewall.items_of("apply_to") {
                let picks = self.picks(server, block.items_of("server"), block.items_of("label_selector"));
                found.push((Ok(firewall), all([picks, exists(&may_be_absent(firewall, block))])));
            }
        }
        for attachment in self.resources.all(&["hcloud_firewall_attachment"]) {
            let Some(firewall) = attachment.get("firewall_id") else { continue };
            let picks = self.picks(server, attachment.items_of("server_ids"), attachment.items_of("label_selectors"));
            let is_made = exists(&may_be_absent(attachment, &attachment.body));
            found.push((self.find("hcloud_firewall", firewall), all([picks, is_made])));
        }
        found
    }

    /// Whether `server` has one of these IDs, or one of these selectors picks it.
    pub(super) fn picks(&self, server: &Resource, ids: &[Value], selectors: &[Value]) -> Known<bool> {
        let by_id = ids.iter().map(|id| match id.as_unknown() {
            Some(unknown) => Err(Doubt::from(unknown)),
            None => Ok(self.find("hcloud_server", id).is_ok_and(|named| named.address == server.address)),
        });
        any(by_id.chain(selectors.iter().map(|selector| selects(selector, server))))
    }
}

fn has_outbound_rule(firewall: &Resource) -> Known<bool> {
    let is_outbound =
        |block: &Value| all([block.is("direction", "out", "").value, exists(&may_be_absent(firewall, block))]);
    any(firewall.items_of("rule").iter().map(is_outbound))
}

/// `None` for a rule about neither TCP nor UDP.
fn traffic(rule: &Value) -> Known<Option<Traffic>> {
    let protocol = match rule.text("protocol")?.as_deref() {
        Some("tcp") => Protocol::Tcp,
        Some("udp") => Protocol::Udp,
        _ => return Ok(None),
    };
    let ports = match rule.first(&["port"]) {
        Some(port) if port.as_str() != Some("any") => ports(port)?,
        _ => Traffic::ALL.ports,
    };
    Ok(Some(Traffic { protocol: Some(protocol), ports }))
}
