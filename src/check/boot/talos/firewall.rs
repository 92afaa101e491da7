//! Talos's ingress firewall: a default action, and rules that each open some ports to some subnets alone.

use ipnet::IpNet;

use super::config::TalosConfig;
use crate::check::{Direction, Doubt, HostFirewall, HostRule, Protocol};
use crate::document::Node;
use crate::net::port_range;
use crate::source::Span;

impl TalosConfig<'_> {
    /// `None` if it lets everything in.
    pub(super) fn firewall(&self) -> Option<HostFirewall> {
        let (mut admissions, mut denials) = (Vec::new(), Vec::new());
        for (text, rule) in self.documents_of("NetworkRuleConfig") {
            let place = self.boot.line_of_text(text);
            for selected in selected_ports(rule, place) {
                admissions.extend(rule.items_at("ingress").iter().flat_map(|source| admit(source, &selected)));
                denials.push(selected);
            }
        }
        if let Some((text, default)) = self.documents_of("NetworkDefaultActionConfig").last()
            && default.str_at("ingress") == Some("block")
        {
            let place = self.boot.line_of_text(text);
            denials.push(HostRule { place, ..HostRule::for_all(Direction::Ingress, false) });
        }
        let place = denials.last()?.place.clone();
        let rules = [admissions, denials].concat();
        Some(HostFirewall { tool: "the firewall of Talos".to_owned(), rules, unseen: self.way_past_firewall(), place })
    }

    fn way_past_firewall(&self) -> Option<Doubt> {
        let is_enabled =
            self.get(&["machine", "network", "kubespan", "enabled"]).iter().any(|it| it.as_str() != "false");
        if is_enabled || self.documents_of("KubeSpanConfig").next().is_some() {
            return Some(Doubt::new("what comes through KubeSpan is let in", "open the port, or accept this unknown"));
        }
        self.doubts.first().cloned()
    }
}

/// A rule that denies each of its port ranges.
fn selected_ports(rule: &Node, place: Option<Span>) -> Vec<HostRule> {
    let protocol = match rule.str_at("portSelector.protocol") {
        Some("tcp") => Protocol::Tcp,
        Some("udp") => Protocol::Udp,
        _ => return Vec::new(),
    };
    let every_port = HostRule { protocol: Some(protocol), place, ..HostRule::for_all(Direction::Ingress, false) };
    let denial = |written: &Node| match written.as_str().and_then(port_range) {
        Some(ports) => HostRule { ports, ..every_port.clone() },
        None => HostRule { doubt: Some(unread("port")), ..every_port.clone() },
    };
    rule.items_at("portSelector.ports").iter().map(denial).collect()
}

/// What one entry of `ingress` makes of the `selected` ports.
fn admit(source: &Node, selected: &HostRule) -> Vec<HostRule> {
    let mut rules = Vec::new();
    for (key, allows) in [("except", false), ("subnet", true)] {
        let Some(written) = source.str_at(key) else { continue };
        rules.push(match written.parse::<IpNet>() {
            Ok(range) => HostRule { allows, peer: Some(range), ..selected.clone() },
            Err(_) => HostRule { allows, doubt: Some(unread("subnet")), ..selected.clone() },
        });
    }
    rules
}

fn unread(what: &str) -> Doubt {
    Doubt::new(format!("a {what} in a NetworkRuleConfig is not known"), "write it out, or accept this unknown")
}
