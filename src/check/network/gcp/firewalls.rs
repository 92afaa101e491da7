//! Firewall rules. They belong to a network, and pick their instances by network tag or by service account.

use super::Google;
use super::balancers::EDGE;
use super::links::is_same;
use super::networks::{DEFAULT_NETWORK, SUBNET};
use super::routes::DEFAULT_PRIORITY;
use crate::check::model::known::exists;
use crate::check::network::model::{Family, Filter, Membership, Peer, Range, Rule, Traffic};
use crate::check::network::reading::parts::{cidr, may_be_absent, ports};
use crate::check::network::reading::resources::id_of;
use crate::check::network::reading::values::{Attributes, doubt_about, header, may_not_exist};
use crate::check::{Direction, Doubt, Id, Known, Protocol};
use crate::logic::{self, Undecided, all, any};
use crate::net::{PRIVATE, v4};
use crate::terraform::{Mode, Reason, Resource, Value};

/// What rules and routes know an interface by.
pub struct Identity<'a> {
    pub interface: Id,
    pub network: Id,
    pub tags: &'a [Value],
    /// The e-mail address of its service account. `None` is Compute Engine's own account, or none at all.
    pub account: Option<&'a Value>,
    pub has_external_ipv6: bool,
    /// GKE gives it a further tag, and writes rules for it.
    pub is_gke_node: bool,
}

impl Identity<'_> {
    pub fn has_any_tag(&self, wanted: &[Value]) -> Known<bool> {
        let is_gkes_own = |tag: &&Value| {
            self.is_gke_node && tag.as_str().is_some_and(|it| it.starts_with("gke-") && it.ends_with("-node"))
        };
        let from_gke = wanted
            .iter()
            .find(is_gkes_own)
            .map_or(Ok(false), |tag| Err(doubt_about(tag, "known to be the tag that GKE makes up")));
        any([have_one_in_common(self.tags, wanted), from_gke])
    }

    fn has_any_account(&self, wanted: &[Value]) -> Known<bool> {
        match self.account.filter(|account| account.as_str() != Some("default")) {
            Some(own) => have_one_in_common(std::slice::from_ref(own), wanted),
            None => {
                let may_be_default = |it: &&Value| it.as_reference().is_none_or(|it| it.address.mode() == Mode::Data);
                wanted
                    .iter()
                    .find(may_be_default)
                    .map_or(Ok(false), |it| Err(doubt_about(it, "known to be its account")))
            }
        }
    }
}

fn have_one_in_common(own: &[Value], wanted: &[Value]) -> Known<bool> {
    any(itertools::iproduct!(own, wanted).map(|(own, wanted)| {
        // Two accounts that these files make are two accounts.
        if let (Some(a), Some(b)) = (own.as_reference(), wanted.as_reference())
            && [a, b].iter().all(|it| it.address.is_managed())
        {
            return Ok(a.address == b.address);
        }
        is_same(&own.spelled(), &wanted.spelled())
            .map_err(|Undecided| doubt_about(if own.is_known() { wanted } else { own }, "text"))
    }))
}

struct Firewall<'a> {
    resource: &'a Resource,
    network: Id,
}

impl<'a> Google<'a> {
    pub(super) fn read_firewalls(&mut self) {
        let mut firewalls = Vec::new();
        for resource in self.resources.all(&["google_compute_firewall"]) {
            firewalls.push(Firewall { resource, network: self.network(resource.get("network"), resource) });
        }
        for firewall in &firewalls {
            let resource = firewall.resource;
            let filter = Filter { rules: self.rules(firewall), place: header(resource), ..Filter::default() };
            self.model.filters.insert(id_of(resource), filter);
        }
        self.model.filters.insert(DEFAULT_NETWORK.into(), default_rules());
        for at in 0..self.identities.len() {
            let membership = self.membership(at, &firewalls);
            self.model
                .interfaces
                .entry(self.identities[at].interface.clone())
                .and_modify(|it| it.membership = membership);
        }
    }

    /// A network's last rules let everything out, and nothing in.
    fn membership(&mut self, at: usize, firewalls: &[Firewall<'_>]) -> Membership {
        let identity = &self.identities[at];
        let network = &identity.network;
        let mut membership = Membership { open_by_default: &[Direction::Egress], ..Membership::default() };
        membership.holder_of_rules = Some(network.clone());
        membership.unseen = self.model.networks[network].unseen.clone();
        membership.labels = identity.tags.iter().map(|tag| self.label("tag", tag, network)).collect();
        for Firewall { resource, .. } in firewalls.iter().filter(|firewall| firewall.network == *network) {
            for (name, noun, has) in SOURCES {
                for source in resource.items_of(name) {
                    match has(identity, std::slice::from_ref(source)) {
                        Ok(true) => membership.labels.push(self.label(noun, source, network)),
                        Ok(false) => {}
                        Err(doubt) => membership.doubted_labels.push((self.label(noun, source, network), doubt)),
                    }
                }
            }
            let (tags, accounts) = (resource.items_of("target_tags"), resource.items_of("target_service_accounts"));
            let is_for_all = Ok(tags.is_empty() && accounts.is_empty());
            match any([is_for_all, identity.has_any_tag(tags), identity.has_any_account(accounts)]) {
                Ok(true) => membership.filters.push(id_of(resource)),
                Ok(false) => {}
                Err(doubt) => {
                    let mut filter = self.model.filters[resource.address.as_str()].clone();
                    for rule in &mut filter.rules {
                        rule.doubt = Some(doubt.clone());
                    }
                    let id: Id = format!("{} on {}", resource.address, identity.interface).into();
                    self.model.filters.insert(id.clone(), filter);
                    membership.filters.push(id);
                }
            }
        }
        if **network == *DEFAULT_NETWORK {
            membership.filters.push(network.clone());
        }
        if identity.is_gke_node {
            self.model.filters.insert(GKE_RULES.into(), gke_rules());
            membership.filters.push(GKE_RULES.into());
        }
        membership
    }

    /// A tag or an account means nothing in another network, even a peer.
    fn label(&self, noun: &str, value: &Value, network: &Id) -> Id {
        let is_only_network = self.model.networks.keys().all(|other| other == network || **other == *EDGE);
        let home = if is_only_network { String::new() } else { format!(" in {network}") };
        format!("the {noun} {}{home}", value.spelled()).into()
    }

    /// One for each peer, protocol and range of ports.
    fn rules(&self, firewall: &Firewall<'_>) -> Vec<Rule> {
        let Firewall { resource, .. } = *firewall;
        let mut rules = Vec::new();
        for (direction, name) in [(Direction::Ingress, "INGRESS"), (Direction::Egress, "EGRESS")] {
            let is_in_force = all([
                resource.body.is("direction", name, "INGRESS").value,
                logic::not(resource.body.flag_or("disabled", false).value),
                exists(&may_not_exist(resource)),
                is_for_any_own_address(resource, direction),
            ]);
            if is_in_force == Ok(false) {
                continue;
            }
            let peers = self.peers(firewall, direction);
            for action in ["allow", "deny"] {
                for (block, (peer, doubt)) in itertools::iproduct!(resource.items_of(action), &peers) {
                    let doubt = doubt.clone().or(is_in_force.clone().err()).or_else(|| may_be_absent(resource, block));
                    rules.extend(traffic(block).into_iter().map(|traffic| Rule {
                        priority: resource.body.number("priority").map(|it| it.unwrap_or(DEFAULT_PRIORITY)),
                        allows: Ok(action == "allow"),
                        doubt: doubt.clone(),
                        place: header(resource),
                        ..Rule::allowing(id_of(resource), direction, traffic, peer.clone())
                    }));
                }
            }
        }
        rules
    }

    /// Each with the doubt over whether the rule names it. A rule that names none is for all of IPv4.
    fn peers(
        &self,
        Firewall { resource, network }: &Firewall<'_>,
        direction: Direction,
    ) -> Vec<(Known<Peer>, Option<Doubt>)> {
        let mut peers = Vec::new();
        let ranges = if direction == Direction::Ingress { "source_ranges" } else { "destination_ranges" };
        for value in resource.items_of(ranges) {
            match self.range(value) {
                // Whichever subnet it is, it holds no host on the internet.
                Err(doubt) if is_of_subnet(value) => {
                    peers.extend(PRIVATE.map(|range| (Ok(Peer::Range(Range::Net(range))), Some(doubt.clone()))));
                }
                range => peers.push((range.map(Peer::Range), None)),
            }
        }
        if direction == Direction::Ingress {
            for (name, noun, _) in SOURCES {
                peers.extend(
                    resource.items_of(name).iter().map(|it| (Ok(Peer::Group(self.label(noun, it, network))), None)),
                );
            }
        }
        if peers.is_empty() {
            peers.push((Ok(Peer::Range(Range::Net(Family::Ipv4.everywhere()))), None));
        }
        peers
    }

    pub(super) fn range(&self, value: &Value) -> Known<Range> {
        let doubt = match self.model.range_in(value) {
            Ok(range) => return Ok(range),
            Err(doubt) => doubt,
        };
        let references = value.references();
        let Some(owner) = references.first().and_then(|it| self.resources.configuration.resource(&it.address)) else {
            return Err(doubt);
        };
        match (owner.address.kind(), references[0].attribute()) {
            ("google_compute_subnetwork", "ip_cidr_range") => match self.find(SUBNET, value, owner) {
                Ok(Some(subnet)) => subnet.get("ip_cidr_range").map_or(Err(doubt), cidr).map(Range::Net),
                _ => Err(doubt),
            },
            // That of a NAT, or of something that is not in the files.
            ("google_compute_address", "address")
                if owner.body.is("address_type", "EXTERNAL", "EXTERNAL").value == Ok(true) =>
            {
                Ok(Range::Single { owner: id_of(owner), family: Family::Ipv4, public: true })
            }
            _ => Err(doubt),
        }
    }
}

type RuleMatch = fn(&Identity<'_>, &[Value]) -> Known<bool>;

/// The arguments that name a source other than by its address.
const SOURCES: [(&str, &str, RuleMatch); 2] = [
    ("source_tags", "tag", |identity, tags| identity.has_any_tag(tags)),
    ("source_service_accounts", "account", |identity, accounts| identity.has_any_account(accounts)),
];

const GKE_RULES: &str = "the rules that GKE writes";

fn gke_rules() -> Filter {
    let doubt =
        Doubt::new("GKE writes ingress rules of its own, which are not in the files", "add the rule to the files");
    Filter {
        rules: vec![Rule {
            priority: Ok(DEFAULT_PRIORITY),
            ..Rule::allowing(GKE_RULES.into(), Direction::Ingress, Ok(Traffic::ALL), Err(doubt))
        }],
        ..Filter::default()
    }
}

/// What the default network starts with.
fn default_rules() -> Filter {
    let rule = |name: &str, traffic, range| Rule {
        priority: Ok(65534),
        ..Rule::allowing(name.into(), Direction::Ingress, Ok(traffic), Ok(Peer::Range(Range::Net(range))))
    };
    let tcp = |port| Traffic { protocol: Some(Protocol::Tcp), ports: port..=port };
    let rules = vec![
        rule("default-allow-internal", Traffic::ALL, v4(10, 128, 0, 9)),
        rule("default-allow-ssh", tcp(22), Family::Ipv4.everywhere()),
        rule("default-allow-rdp", tcp(3389), Family::Ipv4.everywhere()),
    ];
    Filter { rules, ..Filter::default() }
}

/// A rule may also narrow the instance's own end, which is not followed.
fn is_for_any_own_address(firewall: &Resource, direction: Direction) -> Known<bool> {
    let own = firewall.items_of(if direction == Direction::Ingress { "destination_ranges" } else { "source_ranges" });
    match own.first() {
        Some(first) if !own.iter().any(|range| range.as_str() == Some("0.0.0.0/0")) => {
            Err(doubt_about(first, "held against the instance's own address"))
        }
        _ => Ok(true),
    }
}

fn is_of_subnet(value: &Value) -> bool {
    let why = value.why_unknown();
    matches!(why.as_ref().map(|why| why.reason()), Some(Reason::AfterApply(it)) if SUBNET.contains(&it.address.kind()) && !it.attribute().contains("ipv6"))
}

/// What an `allow` or `deny` block is about, as far as that is TCP or UDP.
fn traffic(block: &Value) -> Vec<Known<Traffic>> {
    let protocol = match block.text("protocol").map(|name| name.unwrap_or_default().to_ascii_lowercase()).as_deref() {
        Ok("all") => None,
        Ok("tcp" | "6") => Some(Protocol::Tcp),
        Ok("udp" | "17") => Some(Protocol::Udp),
        Ok(_) => return Vec::new(),
        Err(doubt) => return vec![Err(doubt.clone())],
    };
    match block.items_of("ports") {
        [] => vec![Ok(Traffic { protocol, ..Traffic::ALL })],
        listed => listed.iter().map(|value| Ok(Traffic { protocol, ports: ports(value)? })).collect(),
    }
}
