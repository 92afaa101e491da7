//! What a boot sets on its own interfaces: a default route, resolvers and further addresses.
//!
//! Most clouds hand these out with the address. Where one does not, a connection works only once they are set.

use std::net::IpAddr;

use super::settings::setting_lines;
use super::{Followed, Invocation};
use crate::check::events::{Event, EventKind, HostChange};
use crate::check::programs::{Holding, table};
use crate::check::{Host, NetworkEffect};
use crate::document::Node;
use crate::userdata::Text;

/// How commands and files say "everywhere". OpenVPN's pair of halves does the same.
const DEFAULT_DESTINATIONS: [&str; 4] = ["default", "0.0.0.0/0", "0/0", "0.0.0.0/1"];

/// The keys that give resolvers: in resolv.conf, systemd, NetworkManager, ifcfg files, ifupdown and dhclient.
const RESOLVER_KEYS: [&str; 8] =
    ["nameserver", "dns", "fallbackdns", "dns1", "dns2", "dns-nameservers", "dns-nameserver", "domain-name-servers"];

pub fn command(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    let line = Text::join(run.own_words(), " ");
    let effects = match run.program() {
        // It edits a file of the image's, of which only the new text is known.
        "sed" => resolvers(boot, &words(&line)[..]).into_iter().collect(),
        _ => in_command(boot, &words(&line)),
    };
    effects.into_iter().map(sets).collect()
}

/// What the files of the system's network settings say. Each event is at the step from which it holds.
pub fn files(boot: &Followed, runs: &[Invocation<'_>]) -> Vec<Event> {
    let mut events = Vec::new();
    for known in table().files.iter().filter(|known| matches!(known.holds, Holding::Interfaces)) {
        for (path, text) in boot.files(None, &known.paths) {
            let written = boot.transcript.files[path].after_steps;
            if path == "/etc/resolv.conf" && boot.transcript.files[path].is_whole {
                events.push(Event::stated(sets(NetworkEffect::DropsGivenResolvers), None));
            }
            if is_never_read(boot, runs, path) {
                continue;
            }
            let applied = runs.iter().find(|run| run.index >= written && applies_settings(run));
            for effect in boot.transcript.choices(text).iter().flat_map(|text| in_file(boot, path, text)) {
                let step = match (&effect, applied) {
                    (NetworkEffect::SetsDefaultRoute(_), Some(run)) => Some(run.index),
                    _ => written.checked_sub(1),
                };
                events.push(Event { step, ..Event::stated(sets(effect), boot.line_of_text(text)) });
            }
        }
    }
    events
}

/// netplan and systemd-resolved have read their files before any script runs, and do not watch them.
fn is_never_read(boot: &Followed, runs: &[Invocation<'_>], path: &str) -> bool {
    let reader = match path {
        _ if path.starts_with("/etc/netplan/") => "netplan",
        _ if path.starts_with("/etc/systemd/resolved.conf") => "resolved",
        _ => return false,
    };
    let (transcript, written) = (&boot.transcript, boot.transcript.files[path].after_steps);
    let may_make_it_read = |run: &Invocation<'_>| {
        let is_opaque = run.installer.is_none() && (run.script_from.is_some() || run.command().is_none());
        let names_reader = run.words.iter().any(|word| word.contains(reader) && !word.starts_with("/etc/"));
        run.index >= written && (is_opaque || names_reader)
    };
    !transcript.is_there_at_start(path) && !transcript.reboots && !runs.iter().any(may_make_it_read)
}

fn sets(effect: NetworkEffect) -> EventKind {
    EventKind::Sets(HostChange::Network(effect))
}

/// Whether the command makes the system read its network settings again.
fn applies_settings(run: &Invocation<'_>) -> bool {
    let has = |part: &str| run.words.iter().any(|word| word.to_ascii_lowercase().contains(part));
    match run.program() {
        "netplan" => has("apply"),
        "networkctl" | "nmcli" => has("reload") || has("reconfigure") || has("up"),
        "systemctl" | "service" => has("restart") && has("network") && !has("dispatcher"),
        program => program == "ifup",
    }
}

fn words(line: &Text) -> Vec<Text> {
    let is_separator = |letter: char| letter.is_whitespace() || "=,;'\"".contains(letter);
    line.split(is_separator).filter(|word| !word.is_empty()).map(|word| line.part(word)).collect()
}

/// `ip`, `route`, `nmcli` or `resolvectl`, wherever in `words` the command starts.
fn in_command(boot: &Followed, words: &[Text]) -> Vec<NetworkEffect> {
    let at = |names: &[&str]| words.iter().position(|word| names.contains(&word.trim_start_matches('+')));
    let after = |names: &[&str]| words.get(at(names)? + 1..).unwrap_or_default().first();
    let adds = at(&["add", "replace", "change", "append"]).is_some() && at(&["-6"]).is_none();
    let mut effects = Vec::new();
    // A route in a table of its own is only for the packets that a rule sends there.
    let is_in_main_table = after(&["table"]).is_none_or(|table| table.as_str() == "main");
    if adds && is_in_main_table && at(&["route", "r", "ro"]).is_some() && at(&DEFAULT_DESTINATIONS).is_some() {
        effects.extend(default_route(boot, after(&["via", "gw"])));
    }
    if adds && at(&["addr", "address", "a"]).is_some() {
        let address = after(&["add", "replace"]).map(|word| word.part(word.split('/').next().unwrap_or(word)));
        effects.extend(address.map(|address| NetworkEffect::Holds(boot.endpoint(&address, 0).host)));
    }
    if let Some(gateway) = after(&["ipv4.gateway", "gw4"]) {
        effects.extend(default_route(boot, Some(gateway)));
    }
    if at(&["ipv4.routes"]).is_some() && at(&DEFAULT_DESTINATIONS).is_some() {
        effects.extend(default_route(boot, after(&DEFAULT_DESTINATIONS)));
    }
    if let Some(start) = at(&["ipv4.dns", "dns", "--set-dns"]) {
        effects.extend(resolvers(boot, &words[start + 1..]));
    }
    effects
}

fn in_file(boot: &Followed, path: &str, text: &Text) -> Vec<NetworkEffect> {
    if path.starts_with("/etc/netplan/") {
        return in_netplan(boot, text);
    }
    let mut effects = Vec::new();
    // In systemd-networkd a `[Route]` with a narrower `Destination` has a gateway too.
    for section in text.split("\n[") {
        let lines = Vec::from_iter(setting_lines(section).map(|line| words(&text.part(line))));
        let is_narrow = |line: &Vec<Text>| matches!(&line[..], [key, to] if key.as_str() == "Destination" && !DEFAULT_DESTINATIONS.contains(&to.as_str()));
        for line in &lines {
            let is_key = |word: &Text, keys: &[&str]| keys.contains(&word.to_ascii_lowercase().as_str());
            match &line[..] {
                [key, gateway, ..] if is_key(key, &["gateway"]) && !lines.iter().any(is_narrow) => {
                    effects.extend(default_route(boot, Some(gateway)));
                }
                // NetworkManager's `route1=0.0.0.0/0,GATEWAY`, and `default via GATEWAY` in a file of routes.
                [key, to, gateway, ..]
                    if DEFAULT_DESTINATIONS.contains(&to.as_str()) && key.starts_with("route")
                        || key.as_str() == "default" =>
                {
                    effects.extend(default_route(boot, Some(gateway)));
                }
                [key, value]
                    if key.as_str() == "IPMasquerade" && !["no", "false", "ipv6"].contains(&value.as_str()) =>
                {
                    effects.extend([NetworkEffect::Forwards(true), NetworkEffect::Masquerades]);
                }
                [key, servers @ ..] | [_, key, servers @ ..] if is_key(key, &RESOLVER_KEYS) => {
                    effects.extend(resolvers(boot, servers))
                }
                _ => effects.extend(in_command(boot, line)),
            }
        }
    }
    effects
}

fn in_netplan(boot: &Followed, text: &Text) -> Vec<NetworkEffect> {
    let Ok(documents) = text.detached_yaml() else {
        // Lines that only the machine knows may set anything.
        return Vec::from_iter(default_route(boot, None));
    };
    let kinds = documents.iter().filter_map(|document| document.get("network")).flat_map(Node::entries);
    let mut effects = Vec::new();
    for interface in kinds.flat_map(|kind| kind.node.entries()).map(|entry| &entry.node) {
        let is_default = |route: &&Node| route.str_at("to").is_some_and(|to| DEFAULT_DESTINATIONS.contains(&to));
        let in_main_table = interface.items_at("routes").iter().filter(|route| route.get("table").is_none());
        let gateways = in_main_table.filter(is_default).filter_map(|route| route.get("via"));
        for gateway in gateways.chain(interface.get("gateway4")) {
            effects.extend(default_route(boot, text.scalar(gateway).as_ref()));
        }
        let servers = interface.items_at("nameservers.addresses").iter().filter_map(|server| text.scalar(server));
        effects.extend(resolvers(boot, &Vec::from_iter(servers)));
        for address in interface.items_at("addresses").iter().filter_map(|address| text.scalar(address)) {
            let address = address.part(address.split('/').next().unwrap_or_default());
            effects.push(NetworkEffect::Holds(boot.endpoint(&address, 0).host));
        }
    }
    effects
}

/// `None` for a route of IPv6.
fn default_route(boot: &Followed, gateway: Option<&Text>) -> Option<NetworkEffect> {
    match gateway.filter(|gateway| boot.is_known(gateway)).and_then(|gateway| gateway.parse().ok()) {
        Some(IpAddr::V6(_)) => None,
        gateway => Some(NetworkEffect::SetsDefaultRoute(gateway)),
    }
}

/// The servers among `words`. systemd lets a `#` and a name follow each, and `sed` puts a `/` after the last.
fn resolvers(boot: &Followed, words: &[Text]) -> Option<NetworkEffect> {
    let mut servers = Vec::new();
    for word in words {
        let server = word.part(word.split(['#', '/', '|']).next().unwrap_or_default());
        match boot.endpoint(&server, 53).host {
            host @ Host::Ip(_) if !host.is_loopback() => servers.push(host),
            host if !boot.is_known(&server) => servers.push(host),
            _ => {}
        }
    }
    (!servers.is_empty()).then_some(NetworkEffect::SetsResolvers(servers))
}
