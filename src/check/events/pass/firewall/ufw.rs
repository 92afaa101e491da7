//! ufw's commands.

use super::{after, at_ports, from_peer, may_not_match};
use crate::check::events::FirewallChange;
use crate::check::{Direction, HostRule};
use crate::userdata::Text;

pub fn command(operands: &[Text]) -> Vec<FirewallChange> {
    let words: Vec<&str> = operands.iter().map(Text::as_str).collect();
    match words[..] {
        ["enable"] => vec![FirewallChange::Enable],
        ["disable"] => vec![FirewallChange::Disable],
        ["reset"] => vec![FirewallChange::Disable, FirewallChange::Flush],
        ["default", verb, "routed" | "FORWARD"] => vec![FirewallChange::ForwardingPolicy { allows: verb == "allow" }],
        ["route", ..] => vec![FirewallChange::ForwardsSome],
        ["status" | "reload" | "logging" | "app" | "show", ..] => Vec::new(),
        ["default", verb, ref rest @ ..] => {
            let direction = if rest == ["outgoing"] { Direction::Egress } else { Direction::Ingress };
            vec![FirewallChange::Policy(HostRule::for_all(direction, verb == "allow"))]
        }
        ["insert", _, verb, ref rest @ ..] | ["prepend", verb, ref rest @ ..] => {
            rules(verb, rest).into_iter().map(FirewallChange::Prepend).collect()
        }
        ["delete", verb @ ("allow" | "limit" | "deny" | "reject"), ref rest @ ..] => {
            rules(verb, rest).into_iter().map(FirewallChange::Delete).collect()
        }
        [verb @ ("allow" | "limit" | "deny" | "reject"), ref rest @ ..] => {
            rules(verb, rest).into_iter().map(FirewallChange::Append).collect()
        }
        _ => vec![FirewallChange::Unread],
    }
}

/// `22/tcp`, or `[in|out] [on INTERFACE] [proto P] [from A] [to B [port N]]`.
fn rules(verb: &str, words: &[&str]) -> Vec<HostRule> {
    let direction = if words.contains(&"out") { Direction::Egress } else { Direction::Ingress };
    let mut rule = HostRule::for_all(direction, matches!(verb, "allow" | "limit"));
    match after(words, "on") {
        Some("lo") => return Vec::new(),
        Some(_) => rule = may_not_match(rule),
        None => {}
    }
    let rule = from_peer(rule, after(words, if direction == Direction::Ingress { "from" } else { "to" }));
    let first = words.iter().copied().find(|word| !matches!(*word, "in" | "out" | "log" | "log-all"));
    let ports = match first {
        Some("on" | "proto" | "from" | "to") => after(words, "port").or(after(words, "app")),
        short => short,
    };
    at_ports(rule, ports, after(words, "proto"))
}
