//! The rules that a boot gives its own firewall: with ufw, firewalld, iptables or nftables.

use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::settings::setting_lines;
use super::{Followed, Invocation, nat};
use crate::check::events::{EventKind, FirewallChange, HostChange, Offer, OpenPort};
use crate::check::programs::{CommandLine, FirewallTool, table};
use crate::check::{Direction, Doubt, HostRule, NetworkEffect, Protocol};
use crate::userdata::Text;

const IPTABLES_VALUED: &str = "-t -A -I -P -p -s -d -i -o -j -m --table --append --insert --policy --protocol --source \
    --destination --out-interface --jump --dport --dports --destination-port --state --ctstate --comment --to-destination --reject-with";
/// With one of these, an iptables rule matches only some of the packets to its ports.
const IPTABLES_CONDITIONS: &str = "-i -o --sport --sports --uid-owner --limit --match-set --update --tcp-flags --mark";

pub fn command(boot: &Followed, run: &Invocation<'_>, tool: FirewallTool) -> Vec<EventKind> {
    let words = run.own_words().get(1..).unwrap_or_default();
    let loaded = words.last().and_then(|path| boot.file_named(run, path)).or(run.step.input.as_ref());
    match (tool, loaded) {
        (FirewallTool::Ufw, _) => changes(tool, ufw(&run.arguments.operands)),
        (FirewallTool::Firewalld, _) => firewalld(&run.arguments),
        (FirewallTool::Iptables, _) if run.program() != "iptables-restore" => iptables(boot, words, "filter"),
        (_, Some(rules)) => file(boot, rules, tool),
        (FirewallTool::Iptables, None) => changes(tool, vec![FirewallChange::Unread]),
        (FirewallTool::Nftables, None) => nftables(&Text::join(words, " ")),
    }
}

pub fn file(boot: &Followed, rules: &Text, tool: FirewallTool) -> Vec<EventKind> {
    if tool == FirewallTool::Nftables {
        return nftables(rules);
    }
    let mut kinds = Vec::new();
    let mut table = "filter";
    for line in setting_lines(rules) {
        if let Some(name) = line.strip_prefix('*') {
            table = name;
            continue;
        }
        // `:INPUT DROP [0:0]` is a policy.
        let start = line.starts_with(':').then(|| Text::from("-P"));
        let words = line.trim_start_matches(':').split_whitespace().map(|word| rules.part(word));
        kinds.extend(iptables(boot, &start.into_iter().chain(words).collect::<Vec<_>>(), table));
    }
    kinds
}

fn changes(tool: FirewallTool, changes: Vec<FirewallChange>) -> Vec<EventKind> {
    changes.into_iter().map(|change| EventKind::Sets(HostChange::Firewall(tool, change))).collect()
}

fn masquerades() -> EventKind {
    EventKind::Sets(HostChange::Network(NetworkEffect::Masquerades))
}

fn ufw(operands: &[Text]) -> Vec<FirewallChange> {
    let words: Vec<&str> = operands.iter().map(Text::as_str).collect();
    match words[..] {
        ["enable"] => vec![FirewallChange::Enable],
        ["disable"] => vec![FirewallChange::Disable],
        ["reset"] => vec![FirewallChange::Disable, FirewallChange::Flush],
        ["default", _, "routed"] | ["status" | "reload" | "logging" | "app" | "route" | "show", ..] => Vec::new(),
        ["default", verb, ref rest @ ..] => {
            let direction = if rest == ["outgoing"] { Direction::Egress } else { Direction::Ingress };
            vec![FirewallChange::Policy(HostRule::for_all(direction, verb == "allow"))]
        }
        ["insert", _, verb, ref rest @ ..] | ["prepend", verb, ref rest @ ..] => {
            ufw_rules(verb, rest).into_iter().map(FirewallChange::Prepend).collect()
        }
        [verb @ ("allow" | "limit" | "deny" | "reject"), ref rest @ ..] => {
            ufw_rules(verb, rest).into_iter().map(FirewallChange::Append).collect()
        }
        _ => vec![FirewallChange::Unread],
    }
}

/// `22/tcp`, or `[in|out] [on INTERFACE] [proto P] [from A] [to B [port N]]`.
fn ufw_rules(verb: &str, words: &[&str]) -> Vec<HostRule> {
    let after = |key: &str| words.iter().skip_while(|word| **word != key).nth(1).copied();
    let direction = if words.contains(&"out") { Direction::Egress } else { Direction::Ingress };
    let mut rule = HostRule::for_all(direction, matches!(verb, "allow" | "limit"));
    match after("on") {
        Some("lo") => return Vec::new(),
        Some(_) => rule.doubt = Some(may_not_match()),
        None => {}
    }
    let rule = from_peer(rule, after(if direction == Direction::Ingress { "from" } else { "to" }));
    let first = words.iter().copied().find(|word| !matches!(*word, "in" | "out" | "log" | "log-all"));
    let ports = match first {
        Some("on" | "proto" | "from" | "to") => after("port").or(after("app")),
        short => short,
    };
    at_ports(rule, ports, after("proto"))
}

fn firewalld(arguments: &CommandLine) -> Vec<EventKind> {
    let open = HostRule::for_all(Direction::Ingress, true);
    let mut found = Vec::new();
    for ports in arguments.values("--add-port --add-service") {
        found.extend(at_ports(open.clone(), Some(ports), None).into_iter().map(FirewallChange::Append));
    }
    if arguments.value("--zone").is_some_and(|zone| zone.as_str() == "trusted") {
        let sources = arguments.values("--add-source");
        found.extend(sources.map(|range| FirewallChange::Append(from_peer(open.clone(), Some(range)))));
    }
    if arguments.has("--add-rich-rule --add-interface --change-interface --set-default-zone --set-target --direct") {
        found.push(FirewallChange::Unread);
    }
    let mut kinds = changes(FirewallTool::Firewalld, found);
    if arguments.has("--add-masquerade") {
        // firewalld turns forwarding on by itself.
        kinds.extend([masquerades(), EventKind::Sets(HostChange::Network(NetworkEffect::Forwards(true)))]);
    }
    kinds
}

fn iptables(boot: &Followed, words: &[Text], table: &str) -> Vec<EventKind> {
    let arguments = CommandLine::parse(words, IPTABLES_VALUED);
    let value = |options| arguments.value(options).map(Text::as_str);
    let ports = value("--dport --dports --destination-port");
    match value("-j --jump") {
        Some("MASQUERADE" | "SNAT") => return vec![nat::rule(boot, words, &arguments)],
        Some("DNAT" | "REDIRECT") if let Some(Ok(port)) = ports.map(str::parse) => {
            let onward = arguments.value("--to-destination").map(|address| boot.endpoint(address, port));
            return vec![EventKind::Serves(OpenPort { port, offer: Offer::Relay(Vec::from_iter(onward)) })];
        }
        _ if value("-t --table").unwrap_or(table) != "filter" => return Vec::new(),
        _ => {}
    }
    let tool = FirewallTool::Iptables;
    let direction = match value("-A -I -P --append --insert --policy") {
        Some("INPUT") => Direction::Ingress,
        Some("OUTPUT") => Direction::Egress,
        None if arguments.has("-F --flush") && arguments.operands.is_empty() => {
            return changes(tool, vec![FirewallChange::Flush]);
        }
        None if arguments.has("-F -D -R --flush --delete") => return changes(tool, vec![FirewallChange::Unread]),
        _ => return Vec::new(),
    };
    if arguments.has("-P --policy") {
        let allows = arguments.operands.first().is_none_or(|policy| policy.as_str() != "DROP");
        return changes(tool, vec![FirewallChange::Policy(HostRule::for_all(direction, allows))]);
    }
    let is_not_new = value("--state --ctstate").is_some_and(|states| !states.contains("NEW"));
    if is_not_new || value("-i -o") == Some("lo") || value("-j --jump") == Some("LOG") {
        return Vec::new();
    }
    let mut rule = HostRule::for_all(direction, !matches!(value("-j --jump"), Some("DROP" | "REJECT")));
    let (peer, own) = if direction == Direction::Ingress { ("-s --source", "-d") } else { ("-d --destination", "-s") };
    let is_plain = matches!(value("-j --jump"), Some("ACCEPT" | "DROP" | "REJECT"))
        && !arguments.has(IPTABLES_CONDITIONS)
        && !arguments.has(own)
        && !words.iter().any(|word| word.as_str() == "!");
    if !is_plain {
        rule.doubt = Some(may_not_match());
    }
    let rules = at_ports(from_peer(rule, value(peer)), ports, value("-p --protocol"));
    let add = if arguments.has("-I --insert") { FirewallChange::Prepend } else { FirewallChange::Append };
    changes(tool, rules.into_iter().map(add).collect())
}

/// Only an input chain's policy and the ports that are accepted are read, so no block is certain.
fn nftables(rules: &str) -> Vec<EventKind> {
    let mut kinds = Vec::new();
    let mut found = vec![FirewallChange::Unread];
    for line in setting_lines(rules) {
        let words: Vec<&str> = line.split([' ', ';', ',', '{', '}']).filter(|word| !word.is_empty()).collect();
        let has = |word| words.contains(&word);
        if has("masquerade") || has("snat") {
            kinds.push(masquerades());
        } else if has("hook") && has("input") && has("drop") {
            found.push(FirewallChange::Policy(HostRule::for_all(Direction::Ingress, false)));
        } else if has("accept") {
            let ports = words.iter().skip_while(|word| **word != "dport").filter_map(|word| port_range(word));
            let open = |ports| HostRule { ports, ..HostRule::for_all(Direction::Ingress, true) };
            found.extend(ports.map(open).map(FirewallChange::Append));
        }
    }
    kinds.extend(changes(FirewallTool::Nftables, found));
    kinds
}

fn may_not_match() -> Doubt {
    let reason = "a rule of the machine's own firewall may or may not match";
    Doubt::new(reason, "write its ports and addresses out, or accept this unknown")
}

fn from_peer(rule: HostRule, peer: Option<&str>) -> HostRule {
    let Some(peer) = peer.filter(|peer| *peer != "any") else { return rule };
    match peer.parse().or_else(|_| peer.parse::<std::net::IpAddr>().map(IpNet::from)) {
        Ok(range) => HostRule { peer: Some(range), ..rule },
        Err(_) => HostRule { doubt: Some(may_not_match()), ..rule },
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
        None => HostRule { doubt: Some(may_not_match()), ..rule.clone() },
    };
    numbers.split(',').map(at).collect()
}

fn port_range(written: &str) -> Option<RangeInclusive<u16>> {
    let (first, last) = written.split_once([':', '-']).unwrap_or((written, written));
    Some(first.parse().ok()?..=last.parse().ok()?)
}
