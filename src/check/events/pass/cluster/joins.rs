//! The addresses at which a start joins, and what else it dials as it starts.

use itertools::Itertools;

use super::reading::Reading;
use super::servers_in;
use super::settings::Settings;
use crate::check::events::Member;
use crate::check::events::pass::proxy::{self, Client};
use crate::check::events::pass::{Followed, aws, queries};
use crate::check::model::url::Authority;
use crate::check::programs::clusters::ETCD_CLIENT_PORT;
use crate::check::programs::software::{AddressForm, DialKind, DialRow, Held, JoinRow, QueryRow};
use crate::check::{Demand, Endpoint, Host, Lookup, NETWORK_TAG, Need, NeedKind, Obstacle, PeerQuery, TagFilter};
use crate::userdata::{self, Text};

/// A word or a line that has this in it is a query for peers.
pub const BY_TAGS: &str = "tag_value=";

impl Reading<'_> {
    pub fn join_rows(&self) -> impl Iterator<Item = &'static JoinRow> {
        self.settings.software.joins.iter().filter(|row| self.holds(&row.when))
    }

    pub fn has_address(&self) -> bool {
        self.join_rows().any(|row| row.may_be_in_token || !addresses(self.settings, row).is_empty())
    }

    pub fn add_joins(&self, member: &mut Member) {
        let boot = self.settings.boot;
        for row in self.join_rows() {
            let written = addresses(self.settings, row);
            member.waits_for_itself |= row.is_own_wait;
            if row.form == Some(AddressForm::AnyPeer) {
                self.join_any(row, &written, member);
                continue;
            }
            for address in &written {
                self.join_at(row, address, member);
            }
            if written.is_empty() && row.may_be_in_token {
                member.has_address_in_token = true;
                let endpoint = Endpoint::tcp(hidden_in_token(), row.service.port());
                member.join(&row.service, &row.purpose, Endpoint { written: member.place.clone(), ..endpoint });
            }
        }
        // A value that Terraform could not work out may hold the address, and the finding then says how to supply it.
        if member.joins.is_empty()
            && !member.founds
            && let Some(line) = self.settings.unknown_line().filter(|line| boot.missing_value(line).is_some())
            && let Some(row) = self.join_rows().next()
        {
            member.join(&row.service, &row.purpose, boot.endpoint(line, row.service.port()));
        }
    }

    fn join_at(&self, row: &JoinRow, address: &Text, member: &mut Member) {
        let Settings { boot, start, .. } = self.settings;
        let endpoint = boot.endpoint(address, row.service.port());
        if let Some(refusal) = self.malformed(row, address) {
            member.refusals.push(refusal.at(endpoint.written.clone().or(member.place.clone())));
        }
        if row.takes_proxy {
            let request = Client { boot, run: start.run, rules: None }.request("", &with_scheme(address));
            if request.purpose == proxy::PURPOSE {
                member.needs.push(request);
            }
        }
        // Where the join goes through a balancer, the servers' own addresses may do instead.
        let demand = if endpoint.host.is_private_of_machine() { Demand::All } else { Demand::Optional };
        if endpoint.port == row.service.port() && !matches!(endpoint.host, Host::Unknown { .. }) {
            for leg in member.legs.iter().filter(|leg| leg.or_join_address) {
                let next = Endpoint { port: leg.service.port(), ..endpoint.clone() };
                member.needs.push(Need::new(&leg.purpose, demand, vec![next]).of_kind(NeedKind::Join));
            }
        }
        member.join(&row.service, &row.purpose, endpoint);
    }

    fn malformed(&self, row: &JoinRow, address: &Text) -> Option<Obstacle> {
        let (boot, name, port) = (self.settings.boot, &self.settings.software.name, row.service.port());
        let scheme = address.split_once("://").map(|(scheme, _)| scheme);
        // A value that is not known may hold a whole URL.
        let is_bare = scheme.is_none() && (boot.is_known(address) || boot.endpoint(address, 0).host.is_address());
        let is_not_https = scheme.is_some_and(|it| boot.is_known(it) && !it.eq_ignore_ascii_case("https"));
        let lacks_port = is_bare && Authority::parse(address).port.is_none();
        let (reason, help) = match row.form? {
            AddressForm::HttpsUrl if is_bare || is_not_https => (
                format!("{name} takes only a server URL that starts with https://"),
                format!("write it as `https://HOST:{port}`"),
            ),
            form @ (AddressForm::Host | AddressForm::HostAndPort)
                if scheme.is_some() || (lacks_port && form != AddressForm::Host) =>
            {
                (
                    format!("{name} takes this address only as HOST:PORT"),
                    format!("write it as `HOST:{port}`, with no scheme"),
                )
            }
            _ => return None,
        };
        Some(Obstacle::bad_config(reason, help))
    }

    fn join_any(&self, row: &JoinRow, peers: &[Text], member: &mut Member) {
        let boot = self.settings.boot;
        let moved = self.settings.first_of(&row.port).pop().and_then(|port| port.parse().ok());
        let port = moved.unwrap_or(row.service.port());
        let (queries, listed): (Vec<_>, Vec<_>) = peers.iter().partition(|peer| peer.contains("provider="));
        for query in queries {
            join_by_tags(boot, row, query, port, member);
        }
        if !listed.is_empty() {
            let endpoints = listed.into_iter().map(|peer| boot.endpoint(peer, port)).collect();
            let need = Need::new(&row.purpose, Demand::Any, endpoints).of_kind(NeedKind::Join);
            member.joins.push((row.service.clone(), need));
        }
    }

    pub fn dials(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        for row in self.settings.software.dials.iter().filter(|row| self.holds(&row.when)) {
            for need in self.dial(row) {
                needs.push(match row.kind {
                    Some(DialKind::Join) => need.of_kind(NeedKind::Join),
                    Some(DialKind::Download) => need.of_kind(NeedKind::Download),
                    Some(DialKind::Optional) => Need { demand: Demand::Optional, ..need },
                    None => need,
                });
            }
        }
        needs
    }

    fn dial(&self, row: &DialRow) -> Vec<Need> {
        let boot = self.settings.boot;
        let mut addresses = self.settings.first_of(&row.at);
        if row.form == Some(AddressForm::Datastore) {
            let endpoints = addresses.iter().flat_map(|list| datastores(boot, list));
            return endpoints.map(|endpoint| Need::one(&row.purpose, endpoint)).collect();
        }
        if addresses.is_empty() {
            addresses.extend(row.aws.as_ref().map(|service| self.built_in(&aws::own_host(boot, service))));
        }
        addresses.iter().map(|address| self.request(&row.purpose, address)).collect()
    }

    /// A host that the software knows by itself. It is placed at the start, or else at its first file.
    pub fn built_in(&self, host: &str) -> Text {
        let of_start = self.settings.start.run.and_then(|run| run.step.place.clone());
        Text::derived(host, of_start.or_else(|| self.settings.place_of_files.clone()).map(|place| place.first_line()))
    }

    /// A request over HTTPS, through the software's proxy if it has one.
    pub fn request(&self, purpose: &str, address: &Text) -> Need {
        let Settings { boot, software, .. } = self.settings;
        let (client, url) = (Client { boot, run: None, rules: software.proxy.as_deref() }, with_scheme(address));
        if software.proxy.is_some() {
            return client.request(purpose, &url);
        }
        let is_exempt = |list: &Text| client.exempts(list, Authority::parse(&url).host);
        let goes_direct = self.settings.values("no-proxy").iter().any(is_exempt);
        let proxy = if goes_direct { None } else { self.settings.values("proxy").pop() };
        proxy::need(purpose, Demand::All, client.first_hops_through(proxy, &url))
    }
}

/// The addresses that the first of a row's settings gives.
pub fn addresses(settings: &Settings<'_>, row: &JoinRow) -> Vec<Text> {
    let boot = settings.boot;
    let of_setting = |name: &str| {
        let values = settings.values(name);
        match settings.software.settings.get(name).and_then(|setting| setting.holds) {
            Some(Held::Kubeconfig) => values.iter().flat_map(|value| in_kubeconfig(boot, value)).collect(),
            None => values,
        }
    };
    let values = row.at.iter().map(of_setting).find(|values| !values.is_empty()).unwrap_or_default();
    let items =
        values.iter().flat_map(|list| list.split(',').map(|item| list.part(item.trim()))).filter(|it| !it.is_empty());
    // The same list often goes to every machine.
    let is_other = |address: &Text| !boot.is_own(&boot.endpoint(address, 0).host);
    match row.form {
        Some(AddressForm::AnyPeer) => items.filter(is_other).collect(),
        Some(AddressForm::NamedPeers) => {
            other_peers(items.collect(), settings.values("name").pop()).filter(is_other).collect()
        }
        _ => values,
    }
}

fn other_peers(peers: Vec<Text>, own_name: Option<Text>) -> impl Iterator<Item = Text> {
    let is_alone = peers.len() == 1;
    peers.into_iter().filter_map(move |peer| {
        let (name, url) = peer.split_once('=').unwrap_or(("", &peer));
        if is_alone || own_name.as_deref() == Some(name) { None } else { Some(peer.part(url)) }
    })
}

fn in_kubeconfig(boot: &Followed, value: &Text) -> Vec<Text> {
    if value.starts_with("https://") {
        return vec![value.clone()];
    }
    let text = boot.transcript.file(value).map_or(value, |file| &file.text);
    // What cannot be unwrapped holds no address that could be traced, and the join then lacks one.
    let parts = boot.transcript.choices(text).into_iter().flat_map(|it| userdata::unwrap(it).unwrap_or_default());
    parts.flat_map(|part| servers_in(boot, &part.text)).collect()
}

fn hidden_in_token() -> Host {
    let reason = "the address is inside a join token that the files do not hold";
    let help =
        "wait for the controller's port before the join, as with `until nc -z HOST 6443`, and that address is traced";
    Host::Unknown { reason: reason.to_owned(), help: help.to_owned() }
}

/// Joins at the machines that `provider=aws tag_key=K tag_value=V` finds.
pub fn join_by_tags(boot: &Followed, row: &JoinRow, written: &Text, port: u16, member: &mut Member) {
    let at = |endpoint| Endpoint { written: boot.locate(written.place().as_ref()), ..endpoint };
    let Some((cloud, query)) = parse_query(boot, written) else {
        let reason = "only a query to EC2 or Compute Engine by a tag is followed".to_owned();
        let help = "state the join with a [[flow]], and accept this unknown".to_owned();
        return member.join(&row.service, &row.purpose, at(Endpoint::tcp(Host::Unknown { reason, help }, port)));
    };
    member.join(&row.service, &row.purpose, at(query.endpoint(port)));
    let api = if cloud.api.contains('.') { cloud.api.clone() } else { aws::own_host(boot, &cloud.api) };
    member.needs.push(Need::one(&cloud.purpose, at(Endpoint::tcp(Host::parse(&api), 443))));
}

pub fn parse_query(boot: &Followed, written: &str) -> Option<(&'static QueryRow, PeerQuery)> {
    let setting = |key: &str| {
        let mut words = written.split([' ', '"', '\'', ',', '\\']);
        words.find_map(|word| {
            Some(word.split_once(key).filter(|(before, _)| before.is_empty() || before.ends_with('='))?.1)
        })
    };
    let cloud = QueryRow::named(setting("provider=")?)?;
    let key = if cloud.has_bare_tags { NETWORK_TAG } else { setting("tag_key=")? };
    let filter =
        TagFilter { keys: vec![queries::glob(boot, key)], values: vec![queries::glob(boot, setting(BY_TAGS)?)] };
    let is_public = setting("addr_type=").is_some_and(|kind| kind.starts_with("public"));
    Some((cloud, PeerQuery { lookup: Lookup::Tags(vec![filter]), is_public, needs_all: true }))
}

fn with_scheme(address: &Text) -> Text {
    if address.contains("://") { address.clone() } else { Text::join([&"https://".into(), address], "") }
}

fn datastores(boot: &Followed, list: &Text) -> Vec<Endpoint> {
    let urls = list.split(',').filter(|url| url.contains("://") && !url.starts_with("sqlite"));
    let endpoint = |url: &str| match url.split_once("tcp(").and_then(|(_, rest)| rest.split_once(')')) {
        Some((address, _)) => boot.endpoint(&list.part(address), 3306),
        // A password may hold characters that would end the host.
        None if url.starts_with("postgres") => boot.endpoint(&list.part(url.rsplit('@').next().unwrap_or(url)), 5432),
        None => boot.endpoint(&list.part(url), ETCD_CLIENT_PORT),
    };
    urls.map(endpoint).collect_vec()
}
