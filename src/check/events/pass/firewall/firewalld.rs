//! firewalld's commands. It keeps two sets of rules: the running one, and the permanent one that a reload puts in its place.

use super::{after, at_ports, changes, from_peer, may_not_match};
use crate::check::events::pass::{Followed, Invocation};
use crate::check::events::{EventKind, FirewallChange, HostChange};
use crate::check::programs::FirewallTool;
use crate::check::{Direction, HostRule, NetworkEffect};
use crate::userdata::{Step, Text};

/// The options that give packets to another zone than `public`.
const ZONE_CHOOSERS: &str = "--add-source --add-interface --change-interface --set-default-zone";

pub fn command(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    if !stays_in_force(boot, run) {
        return Vec::new();
    }
    let arguments = &run.arguments;
    let open = HostRule::for_all(Direction::Ingress, true);
    let ports = |options| arguments.values(options).flat_map(|ports| at_ports(open.clone(), Some(ports), None));
    let mut rules: Vec<HostRule> = ports("--add-port --add-service").collect();
    rules.extend(arguments.values("--add-rich-rule").flat_map(|rule| rich_rule(rule)));
    match arguments.value("--zone").map(Text::as_str) {
        None | Some("public") => {}
        Some("trusted") if arguments.has("--add-source") => {
            rules = arguments.values("--add-source").map(|range| from_peer(open.clone(), Some(range))).collect();
        }
        Some(zone) if !boot.is_known(zone) || chooses_zones(boot) => {
            rules = rules.into_iter().map(may_not_match).collect();
        }
        // No packet comes to that zone.
        Some(_) => rules.clear(),
    }

    let add = |rule: HostRule| if rule.allows { FirewallChange::Append(rule) } else { FirewallChange::Prepend(rule) };
    let mut found: Vec<FirewallChange> = rules.into_iter().map(add).collect();
    found.extend(ports("--remove-port --remove-service").map(FirewallChange::Delete));
    if arguments.value("--set-default-zone").is_some_and(|zone| zone.as_str() == "trusted") {
        found.push(FirewallChange::Policy(open));
    } else if arguments.has("--add-interface --change-interface --set-default-zone --set-target --direct") {
        found.push(FirewallChange::Unread);
    }
    let mut kinds = changes(FirewallTool::Firewalld, found);
    if arguments.has("--add-masquerade") {
        // firewalld turns forwarding on by itself.
        let effects = [NetworkEffect::Masquerades, NetworkEffect::Forwards(true)];
        kinds.extend(effects.map(HostChange::Network).map(EventKind::Sets));
    }
    kinds
}

/// Whether what `run` changes is among the running rules when the boot is over.
fn stays_in_force(boot: &Followed, run: &Invocation<'_>) -> bool {
    if run.program() == "firewall-offline-cmd" || run.arguments.has("--set-default-zone") {
        return true;
    }
    let later = &boot.transcript.steps[run.index + 1..];
    let is_reload = |step: &Step| has_option(step, "--reload --complete-reload");
    if run.arguments.has("--permanent") {
        let names_unit = |step: &Step| step.arguments().iter().any(|word| word.starts_with("firewalld"));
        return boot.transcript.reboots || later.iter().any(|step| is_reload(step) || names_unit(step));
    }
    for step in later {
        if has_option(step, "--runtime-to-permanent") {
            return true;
        }
        if is_reload(step) && !step.conditional {
            return false;
        }
    }
    true
}

fn chooses_zones(boot: &Followed) -> bool {
    boot.transcript.steps.iter().any(|step| has_option(step, ZONE_CHOOSERS))
}

fn has_option(step: &Step, options: &str) -> bool {
    step.program().starts_with("firewall-") && Invocation::of(0, step).arguments.has(options)
}

/// Such as `rule family="ipv4" source address="10.0.0.0/8" port port="6443" protocol="tcp" accept`.
fn rich_rule(written: &str) -> Vec<HostRule> {
    let words: Vec<&str> = written.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
    let refuses = words.contains(&"drop") || words.contains(&"reject");
    let rule = HostRule::for_all(Direction::Ingress, !refuses);
    let is_plain = |word: &&str| !matches!(*word, "not" | "NOT" | "invert" | "destination" | "ipset" | "mac");
    if !words.iter().all(is_plain) || !(refuses || words.contains(&"accept")) {
        return vec![may_not_match(rule)];
    }
    let ports = words.iter().rposition(|word| matches!(*word, "port" | "name")).and_then(|at| words.get(at + 1));
    let protocol = after(&words, "value").or(after(&words, "protocol"));
    at_ports(from_peer(rule, after(&words, "address")), ports.copied(), protocol)
}
