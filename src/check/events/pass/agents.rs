//! The joins of Consul, Nomad, Vault and etcd, which are given their peers in a file or on the command line.

use itertools::Itertools;

use super::settings::{is_log, setting_lines, value_in};
use super::{Followed, Invocation, aws, queries};
use crate::check::events::{Event, EventKind, Listener, Offer};
use crate::check::programs::agents::{AGENTS, Agent, CONSUL, SERVER_PORTS, SERVER_SIGNS};
use crate::check::{Demand, Endpoint, Host, Lookup, NETWORK_TAG, Need, NeedKind, PeerQuery, TagFilter};
use crate::userdata::Text;

/// In a peer that is a query to EC2, and in one to Compute Engine.
const BY_TAGS: [&str; 2] = ["provider=aws", "provider=gce"];
/// How many times one file may give the same setting. Vault gives it once for each peer.
const MAX_SETTINGS: usize = 64;

pub fn events(boot: &Followed, runs: &[Invocation<'_>]) -> Vec<Event> {
    let mut events = Vec::new();
    for (path, file) in boot.transcript.files.iter().filter(|(path, _)| !is_log(path)) {
        let agent = path.split('/').find_map(Agent::named_in);
        let mut needs = boot.joins_by_tags(agent, &file.text);
        // Elsewhere lie templates, and a script or a unit is read where it runs.
        let is_config = (path.starts_with("/etc/") || path.starts_with("/opt/"))
            && !(path.starts_with("/etc/systemd/") || file.text.starts_with("#!"));
        if is_config && let Some(agent) = agent {
            for text in boot.transcript.choices(&file.text) {
                needs.extend(boot.joins_at(agent, &text, agent.peers_in(&text)));
            }
        }
        events.extend(meaning(needs, setting_lines(&file.text)).map(|kind| Event::stated(kind, None)));
    }
    for run in runs {
        let agent = Agent::run_by(run);
        let mut needs = run.words.iter().flat_map(|word| boot.joins_by_tags(agent, word)).collect_vec();
        if let Some(agent) = agent {
            let mut line = Text::join(&run.words, " ");
            for (name, value) in run.step.environment.iter().filter(|(name, _)| name.starts_with("ETCD_")) {
                line.push(&Text::join([&format!("\n{name}=").as_str().into(), value], ""));
            }
            let operands = agent.command.and_then(|command| run.arguments.after(command)).unwrap_or_default();
            needs.extend(boot.joins_at(agent, &line, [agent.peers_in(&line).as_slice(), operands].concat()));
        }
        events.extend(meaning(needs, run.words.iter().map(Text::as_str)).map(|kind| boot.event(kind, run)));
    }
    events
}

/// The events of an agent with these needs and settings.
fn meaning<'t>(needs: Vec<Need>, mut settings: impl Iterator<Item = &'t str>) -> impl Iterator<Item = EventKind> {
    let is_server = settings.any(|setting| SERVER_SIGNS.iter().any(|sign| setting.contains(sign)));
    let ports = if is_server { &SERVER_PORTS[..] } else { &[] };
    let listeners = ports.iter().map(|port| EventKind::Serves(Listener { port: *port, offer: Offer::AgentServer }));
    needs.into_iter().filter(|need| !need.endpoints.is_empty()).map(EventKind::Dials).chain(listeners)
}

impl Followed {
    /// The needs of an agent whose `config` lists these addresses. etcd writes each as `NAME=URL`.
    fn joins_at(&self, agent: &Agent, config: &Text, mut peers: Vec<Text>) -> Vec<Need> {
        if agent.needs_all {
            let own = ["ETCD_NAME", "--name", "name"].into_iter().find_map(|key| value_in(config, key));
            let is_alone = peers.len() == 1;
            peers.retain(|peer| !is_alone && peer.split('=').next() != own.as_deref());
        }
        let addresses = peers.iter().filter(|peer| !peer.contains("provider="));
        let endpoint = |peer: &Text| self.endpoint(&peer.part(peer.rsplit('=').next().unwrap_or(peer)), agent.port);
        let endpoints = addresses.map(endpoint).collect_vec();
        // Past a balancer or a name, the peer's own address is not known.
        let next = endpoints.iter().filter(|peer| is_own_of_machine(&peer.host));
        let next = next.filter_map(|peer| Some(Endpoint { port: agent.next_port_for(config)?, ..peer.clone() }));
        let (next, demand) = (next.collect(), if agent.needs_all { Demand::All } else { Demand::Any });
        vec![Need::new(agent.peers, demand, endpoints).of_kind(NeedKind::Join), Need::new(agent.peers, demand, next)]
    }

    /// The needs of each `provider=aws tag_key=K tag_value=V` in `config`, whoever is given it.
    fn joins_by_tags(&self, agent: Option<&'static Agent>, config: &Text) -> Vec<Need> {
        let is_query = |text: &str| BY_TAGS.iter().any(|provider| text.contains(provider));
        if !is_query(config) {
            return Vec::new();
        }
        let by_signs = AGENTS
            .iter()
            .find(|agent| agent.signs.iter().any(|sign| setting_lines(config).any(|line| line.contains(sign))));
        let agent = by_signs.or(agent).unwrap_or(&CONSUL);
        let port = value_in(config, "auto_join_port").and_then(|port| port.parse().ok()).unwrap_or(agent.port);
        let mut needs = Vec::new();
        for line in setting_lines(config).filter(|line| is_query(line)).take(MAX_SETTINGS) {
            let setting = |key| line.split([' ', '"', '\'', ',']).find_map(|word| word.strip_prefix(key));
            let is_on_google = setting("provider=") == Some("gce");
            let key = if is_on_google { Some(NETWORK_TAG) } else { setting("tag_key=") };
            let Some((key, value)) = key.zip(setting("tag_value=")) else { continue };
            let filter = TagFilter { keys: vec![queries::glob(self, key)], values: vec![queries::glob(self, value)] };
            let is_public = setting("addr_type=").is_some_and(|kind| kind.starts_with("public"));
            let query = PeerQuery { lookup: Lookup::Tags(vec![filter]), is_public, needs_all: true };
            let written = self.locate(config.part(line).place().as_ref());
            let need = |purpose, endpoint| Need::one(purpose, Endpoint { written: written.clone(), ..endpoint });
            needs.push(need(agent.peers, query.clone().endpoint(port)).of_kind(NeedKind::Join));
            needs.extend(agent.next_port_for(config).map(|port| need(agent.peers, query.endpoint(port))));
            let (purpose, api) = if is_on_google {
                ("the Compute Engine API, to find its peers", "compute.googleapis.com".to_owned())
            } else {
                ("the EC2 API, to find its peers", aws::own_host(self, "ec2"))
            };
            needs.push(need(purpose, Endpoint::tcp(Host::parse(&api), 443)));
        }
        needs
    }
}

impl Agent {
    fn named_in(name: &str) -> Option<&'static Self> {
        AGENTS.iter().find(|agent| name.starts_with(agent.program))
    }

    /// The agent that `run` starts, by itself or in a container.
    fn run_by(run: &Invocation<'_>) -> Option<&'static Self> {
        let in_container = matches!(run.program(), "docker" | "podman" | "nerdctl");
        let image = run.arguments.after("container? run").filter(|_| in_container).and_then(<[Text]>::first);
        let name = image.and_then(|image| image.rsplit('/').next()?.split(':').next()).unwrap_or(run.program());
        AGENTS.iter().find(|agent| agent.program == name)
    }

    fn next_port_for(&self, config: &str) -> Option<u16> {
        self.next_port.filter(|_| {
            !self.is_next_for_servers
                || SERVER_SIGNS.iter().any(|sign| setting_lines(config).any(|line| line.contains(sign)))
        })
    }

    /// One loose reading serves HCL, JSON, YAML, variables and options: the key, then a list in brackets or one word.
    fn peers_in(&self, config: &Text) -> Vec<Text> {
        const QUOTES: [char; 2] = ['"', '\''];
        let mut peers = Vec::new();
        for (at, key) in self.settings.iter().flat_map(|key| config.match_indices(key).take(MAX_SETTINGS)) {
            let (before, after) = (&config[..at], config[at + key.len()..].trim_start_matches(QUOTES));
            let line = before.rsplit('\n').next().unwrap_or_default();
            let is_whole = line.chars().next_back().is_none_or(|c| " \t\"'{,".contains(c));
            let Some(value) = after
                .trim_start_matches([' ', '\t'])
                .strip_prefix(['=', ':'])
                .or_else(|| after.strip_prefix(' ').filter(|_| key.starts_with('-')))
            else {
                continue;
            };
            if !is_whole || is_comment(line) {
                continue;
            }
            let value = value.trim_start_matches([' ', '\t']);
            let list = match value.strip_prefix('[') {
                Some(items) => items
                    .match_indices(']')
                    .find(|(end, _)| !items[end + 1..].starts_with(':'))
                    .map(|(end, _)| &items[..end]),
                None => value.split_whitespace().next().filter(|word| !word.starts_with('{')),
            };
            let items = setting_lines(list.unwrap_or_default()).flat_map(|line| line.split(','));
            let items = items.map(|item| item.trim().trim_matches(QUOTES)).filter(|item| !item.is_empty());
            peers.extend(items.map(|item| config.part(item)));
        }
        peers
    }
}

fn is_own_of_machine(host: &Host) -> bool {
    matches!(host, Host::Ip(_))
        || matches!(host, Host::Attribute { attribute, .. } if attribute.starts_with("private_") || attribute.starts_with("network") && !attribute.ends_with("nat_ip"))
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#') || line.trim_start().starts_with("//")
}
