//! The rules of nftables. Only an input chain's policy and rules for ports are read, so no block is certain.

use super::{after, changes, port_range};
use crate::check::events::pass::Followed;
use crate::check::events::pass::nat::{self, Masquerade};
use crate::check::events::pass::settings::setting_lines;
use crate::check::events::{EventKind, FirewallChange};
use crate::check::programs::FirewallTool;
use crate::check::{Direction, HostRule};
use crate::userdata::Text;

/// The system has loaded its file before cloud-init writes it.
pub fn may_load_its_file(boot: &Followed) -> bool {
    let transcript = &boot.transcript;
    let names_unit = transcript.steps.iter().flat_map(|step| step.arguments()).any(|word| word.starts_with("nftables"));
    names_unit || transcript.reboots || transcript.parts().next().is_none()
}

pub fn rules(boot: &Followed, text: &Text) -> Vec<EventKind> {
    let mut kinds = Vec::new();
    let mut found = vec![FirewallChange::Unread];
    for line in setting_lines(text) {
        let words: Vec<&str> = line.split([' ', ';', ',', '{', '}', '"']).filter(|word| !word.is_empty()).collect();
        let has = |word| words.contains(&word);
        if has("masquerade") || has("snat") {
            kinds.push(masquerade(boot, text, line, &words));
        } else if has("hook") && has("input") && has("drop") {
            found.push(FirewallChange::Policy(HostRule::for_all(Direction::Ingress, false)));
        } else if has("accept") || has("drop") || has("reject") {
            let ports = words.iter().skip_while(|word| **word != "dport").filter_map(|word| port_range(word));
            let rule = |ports| HostRule { ports, ..HostRule::for_all(Direction::Ingress, has("accept")) };
            found.extend(ports.map(rule).map(FirewallChange::Append));
        }
    }
    kinds.extend(changes(FirewallTool::Nftables, found));
    kinds
}

fn masquerade(boot: &Followed, text: &Text, line: &str, words: &[&str]) -> EventKind {
    // Of a set in braces, any member would do.
    let only = |key| if line.contains(',') { None } else { after(words, key) };
    let interface = only("oifname").or(only("oif")).map(|name| text.part(name));
    let rule = Masquerade {
        written: &text.part(line),
        interface: interface.as_ref(),
        source: only("saddr").and_then(|range| range.parse().ok()),
        lacks_table: false,
        leaves_downloads_out: after(words, "daddr").is_some_and(|range| range != "!=" && !range.ends_with("/0")),
    };
    nat::rule(boot, &rule)
}
