//! The rules that a boot gives its own firewall. Each tool has its own language, and all give the same changes.

mod firewalld;
mod iptables;
mod nftables;
mod ufw;

use super::{Followed, Invocation};
use crate::check::events::{EventKind, FirewallChange, HostChange};
use crate::check::programs::{FirewallTool, table};
use crate::check::{Doubt, HostRule, Protocol};
use crate::net::ip_range;
use crate::net::port_range;
use crate::userdata::Text;

pub fn command(boot: &Followed, run: &Invocation<'_>, tool: FirewallTool) -> Vec<EventKind> {
    let words = run.own_words().get(1..).unwrap_or_default();
    let loaded = words.last().and_then(|path| boot.file_named(run, path)).or(run.step.input.as_ref());
    match (tool, loaded) {
        (FirewallTool::Ufw, _) => changes(tool, ufw::command(&run.arguments.operands)),
        (FirewallTool::Firewalld, _) => firewalld::command(boot, run),
        (FirewallTool::Iptables, _) if run.program() != "iptables-restore" => iptables::command(boot, words, "filter"),
        (FirewallTool::Iptables, Some(rules)) => iptables::saved(boot, rules),
        (FirewallTool::Iptables, None) => changes(tool, vec![FirewallChange::Unread]),
        (FirewallTool::Nftables, Some(rules)) => nftables::rules(boot, rules),
        (FirewallTool::Nftables, None) => nftables::rules(boot, &Text::join(words, " ")),
    }
}

/// Rules that a service of the image loads.
pub fn file(boot: &Followed, rules: &Text, tool: FirewallTool) -> Vec<EventKind> {
    let mut kinds = match tool {
        FirewallTool::Nftables if nftables::may_load_its_file(boot) => nftables::rules(boot, rules),
        FirewallTool::Nftables => Vec::new(),
        _ => iptables::saved(boot, rules),
    };
    // Whether that service runs is not known.
    kinds.extend(changes(tool, vec![FirewallChange::Unread]));
    kinds
}

fn changes(tool: FirewallTool, changes: Vec<FirewallChange>) -> Vec<EventKind> {
    changes.into_iter().map(|change| EventKind::Sets(HostChange::Firewall(tool, change))).collect()
}

fn may_not_match(rule: HostRule) -> HostRule {
    let reason = "a rule of the machine's own firewall may or may not match";
    HostRule { doubt: Some(Doubt::new(reason, "write its ports and addresses out, or accept this unknown")), ..rule }
}

fn from_peer(rule: HostRule, peer: Option<&str>) -> HostRule {
    match peer {
        None | Some("any") => rule,
        Some(peer) if let Some(range) = ip_range(peer) => HostRule { peer: Some(range), ..rule },
        Some(_) => may_not_match(rule),
    }
}

/// `rule` for each of `ports`, such as `80,443/tcp`, `6000:6007` or `ssh`.
fn at_ports(mut rule: HostRule, ports: Option<&str>, protocol: Option<&str>) -> Vec<HostRule> {
    let written = ports.and_then(|ports| ports.split_once('/'));
    match written.map(|(_, protocol)| protocol).or(protocol) {
        Some("tcp") => rule.protocol = Some(Protocol::Tcp),
        Some("udp") => rule.protocol = Some(Protocol::Udp),
        Some("all" | "any") | None => {}
        Some(_) => return Vec::new(),
    }
    let Some(ports) = written.map(|(ports, _)| ports).or(ports) else { return vec![rule] };
    let numbers = table().port_names.get(ports).map_or(ports, String::as_str);
    let at = |ports: &str| match port_range(ports) {
        Some(ports) => HostRule { ports, ..rule.clone() },
        None => may_not_match(rule.clone()),
    };
    numbers.split(',').map(at).collect()
}

/// The word after `key`.
fn after<'w>(words: &[&'w str], key: &str) -> Option<&'w str> {
    words.iter().skip_while(|word| **word != key).nth(1).copied()
}
