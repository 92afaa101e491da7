//! The commands of iptables, and the files that it saves.

use ipnet::IpNet;
use itertools::Itertools;

use super::{at_ports, changes, from_peer, may_not_match};
use crate::check::events::pass::Followed;
use crate::check::events::pass::nat::{self, Masquerade};
use crate::check::events::pass::settings::setting_lines;
use crate::check::events::{EventKind, FirewallChange, Offer, OpenPort};
use crate::check::programs::{CommandLine, FirewallTool};
use crate::check::{Direction, HostRule};
use crate::net::ip_range;
use crate::userdata::Text;

const VALUED: &str = "-t -A -I -D -P -p -s -d -i -o -j -m --table --append --insert --delete --policy --protocol --source \
    --destination --out-interface --jump --dport --dports --destination-port --state --ctstate --comment --to-destination \
    --reject-with";
/// With one of these, a rule matches only some of the packets to its ports.
const CONDITIONS: &str = "-i -o --sport --sports --uid-owner --limit --match-set --update --tcp-flags --mark";
const PORTS: &str = "--dport --dports --destination-port";
const SOURCE: &str = "-s --source";
const DESTINATION: &str = "-d --destination";
/// How the names of the interfaces start that only a machine's own containers and tunnels are behind.
const INNER_INTERFACES: [&str; 8] = ["lo", "docker", "br-", "veth", "virbr", "tun", "wg", "tailscale"];

/// What `iptables-restore` reads.
pub fn saved(boot: &Followed, rules: &Text) -> Vec<EventKind> {
    let mut kinds = Vec::new();
    let mut table = "filter";
    for line in setting_lines(rules) {
        if let Some(name) = line.strip_prefix('*') {
            table = name;
            continue;
        }
        // `:INPUT DROP [0:0]` is a policy.
        let mut words = if line.starts_with(':') { vec![Text::from("-P")] } else { Vec::new() };
        words.extend(line.trim_start_matches(':').split_whitespace().map(|word| rules.part(word)));
        kinds.extend(command(boot, &words, table));
    }
    kinds
}

/// `table` holds unless the words name another.
pub fn command(boot: &Followed, words: &[Text], table: &str) -> Vec<EventKind> {
    let line = RuleLine { words, arguments: CommandLine::parse(words, VALUED) };
    let table = line.value("-t --table").unwrap_or(table);
    let adds = line.arguments.has("-A -I --append --insert");
    let found = match line.target() {
        Some("MASQUERADE" | "SNAT") if adds => return vec![nat::rule(boot, &line.masquerade(table))],
        Some("DNAT" | "REDIRECT") if let Some(Ok(port)) = line.value(PORTS).map(str::parse) => {
            let onward = line.arguments.value("--to-destination").map(|address| boot.endpoint(address, port));
            return vec![EventKind::Serves(OpenPort { port, offer: Offer::Relay(Vec::from_iter(onward)) })];
        }
        _ if table == "filter" => line.filter_changes(),
        _ if table == "nat" && line.flushes("POSTROUTING") => vec![FirewallChange::FlushNat],
        _ => Vec::new(),
    };
    changes(FirewallTool::Iptables, found)
}

struct RuleLine<'a> {
    words: &'a [Text],
    arguments: CommandLine,
}

impl RuleLine<'_> {
    fn value(&self, options: &str) -> Option<&str> {
        self.arguments.value(options).map(Text::as_str)
    }

    fn target(&self) -> Option<&str> {
        self.value("-j --jump")
    }

    /// The options that have a `!` before them.
    fn negated(&self) -> impl Iterator<Item = &str> {
        let pairs = self.words.iter().map(Text::as_str).tuple_windows();
        pairs.filter(|(before, _)| *before == "!").map(|(_, option)| option)
    }

    fn negates(&self, options: &str) -> bool {
        self.negated().any(|negated| options.split(' ').contains(&negated))
    }

    fn unless_negated(&self, options: &str) -> Option<&Text> {
        if self.negates(options) { None } else { self.arguments.value(options) }
    }

    fn flushes(&self, chain: &str) -> bool {
        self.arguments.has("-F --flush") && self.arguments.operands.iter().all(|named| named.as_str() == chain)
    }

    fn masquerade(&self, table: &str) -> Masquerade<'_> {
        let is_for_one_range = self.unless_negated(DESTINATION).is_some_and(|to| !to.ends_with("/0"));
        let is_not_tcp = self.unless_negated("-p --protocol").is_some_and(|it| matches!(it.as_str(), "udp" | "icmp"));
        Masquerade {
            written: &self.words[0],
            interface: self.unless_negated("-o --out-interface"),
            source: self.unless_negated(SOURCE).and_then(|source| source.parse().ok()),
            lacks_table: table == "filter",
            leaves_downloads_out: is_for_one_range || is_not_tcp,
        }
    }

    fn filter_changes(&self) -> Vec<FirewallChange> {
        let is_policy = self.arguments.has("-P --policy");
        let policy_allows = self.arguments.operands.first().is_none_or(|policy| policy.as_str() != "DROP");
        let direction = match self.value("-A -I -D -P --append --insert --delete --policy") {
            Some("INPUT") => Direction::Ingress,
            Some("OUTPUT") => Direction::Egress,
            Some("FORWARD") if is_policy => return vec![FirewallChange::ForwardingPolicy { allows: policy_allows }],
            Some("FORWARD") if self.may_admit() => return vec![FirewallChange::ForwardsSome],
            None if self.flushes("") => return vec![FirewallChange::Flush],
            None if self.arguments.has("-F -R --flush") => return vec![FirewallChange::Unread],
            _ => return Vec::new(),
        };
        if is_policy {
            return vec![FirewallChange::Policy(HostRule::for_all(direction, policy_allows))];
        }
        let change = if self.arguments.has("-I --insert") {
            FirewallChange::Prepend
        } else if !self.arguments.has("-D --delete") {
            FirewallChange::Append
        } else if self.target().is_some() {
            FirewallChange::Delete
        } else {
            // It names a rule by its number.
            return vec![FirewallChange::Unread];
        };
        self.rules(direction).into_iter().map(change).collect()
    }

    /// Whether it adds a rule that may let a new connection through.
    fn may_admit(&self) -> bool {
        let decides = !matches!(self.target(), None | Some("LOG")) || self.arguments.has("-g --goto");
        decides && !self.refuses() && !self.arguments.has("-D --delete") && !self.is_for_no_new_connection()
    }

    fn refuses(&self) -> bool {
        matches!(self.target(), Some("DROP" | "REJECT"))
    }

    /// Whether the first packet of a connection with another machine cannot match.
    fn is_for_no_new_connection(&self) -> bool {
        let is_later = self.unless_negated("--state --ctstate").is_some_and(|states| !states.contains("NEW"));
        // The second of its two lists is the flags that must be set.
        let is_malformed = self.arguments.has("--tcp-flags")
            && !self.negates("--tcp-flags")
            && self.arguments.operands.last().is_some_and(|flags| flags.as_str() != "SYN");
        let is_inner = |name: &Text| INNER_INTERFACES.iter().any(|start| name.starts_with(start));
        let is_loopback = |address: &Text| address.starts_with("127.");
        is_later
            || is_malformed
            || self.negates("--syn")
            || self.unless_negated("-i -o").is_some_and(is_inner)
            || [SOURCE, DESTINATION].iter().any(|options| self.unless_negated(options).is_some_and(is_loopback))
    }

    fn rules(&self, direction: Direction) -> Vec<HostRule> {
        if self.is_for_no_new_connection() || matches!(self.target(), None | Some("LOG")) {
            return Vec::new();
        }
        let mut rules = vec![HostRule::for_all(direction, !self.refuses())];
        let is_decided = self.refuses() || self.target() == Some("ACCEPT");
        if !is_decided {
            // A chain of the user's own may do either.
            rules.insert(0, HostRule::for_all(direction, false));
        }
        let (peer, own) = if direction == Direction::Ingress { (SOURCE, DESTINATION) } else { (DESTINATION, SOURCE) };
        let excluded = if self.negates(peer) { self.value(peer).and_then(ip_range) } else { None };
        let is_plain = is_decided
            && !self.arguments.has(CONDITIONS)
            && !self.arguments.has(own)
            && self.negated().count() == usize::from(excluded.is_some());

        let mut found = Vec::new();
        for rule in rules {
            let rule = if is_plain { rule } else { may_not_match(rule) };
            let by_peer = match excluded {
                Some(range) => outside(range).map(|peer| HostRule { peer: Some(peer), ..rule.clone() }).collect(),
                None => vec![from_peer(rule, self.unless_negated(peer).map(Text::as_str))],
            };
            let [ports, protocol] = [PORTS, "-p --protocol"].map(|it| self.unless_negated(it).map(Text::as_str));
            found.extend(by_peer.into_iter().flat_map(|rule| at_ports(rule, ports, protocol)));
        }
        found
    }
}

/// The ranges that together hold every other address of the family.
fn outside(range: IpNet) -> impl Iterator<Item = IpNet> {
    let widening = std::iter::successors(Some(range.trunc()), IpNet::supernet);
    widening.filter_map(|half| half.supernet()?.subnets(half.prefix_len()).ok()?.find(|other| *other != half))
}
