//! What a command requires, waits for and provides: which [`Condition`] each [`Subject`] of its row is.

use itertools::Itertools;

use super::cluster::kubeadm_addresses;
use super::{Followed, Invocation, clients, downloads};
use crate::check::events::{Condition, EventKind, Mistake, Remedy, Timing};
use crate::check::programs::clusters::API_PORT;
use crate::check::programs::{Subcommand, Subject};
use crate::document::Node;
use crate::userdata::{Hole, Retry, Step, Text};

/// How many commands after it a command's output is looked for in.
const LONGEST_PIPELINE: usize = 4;

/// The number of the step from which a boot's commands only print.
pub fn end_of_work(runs: &[Invocation<'_>]) -> usize {
    let does_work = |run: &&Invocation<'_>| match run.command() {
        Some((command, _)) => {
            let only_edits_text = matches!(run.program(), "awk" | "sed" | "yq");
            !command.only_prints && !command.is_inert() && !only_edits_text
        }
        None => true,
    };
    runs.iter().rfind(does_work).map_or(0, |run| run.index + 1)
}

pub fn events(boot: &Followed, run: &Invocation<'_>, command: &Subcommand, end_of_work: usize) -> Vec<EventKind> {
    let line = OrderedCommand { boot, run };
    let mut kinds = Vec::from_iter(line.refusal().map(|remedy| EventKind::Errs(Mistake::Refused(remedy))));
    for subject in &command.waits {
        kinds.extend(line.conditions(*subject).into_iter().map(EventKind::Waits));
    }
    for subject in &command.needs {
        let conditions = line.conditions(*subject).into_iter();
        if run.step.retry != Retry::Never && line.fails_without(*subject) {
            kinds.extend(conditions.map(EventKind::Waits));
        } else if !line.may_fail(command, end_of_work) {
            kinds.extend(conditions.map(EventKind::Requires));
        }
    }
    let on_return = if run.step.background { Timing::Later } else { Timing::OnReturn };
    for (subjects, timing) in [(&command.gives, on_return), (&command.starts, Timing::Later)] {
        for subject in subjects {
            for condition in line.conditions(*subject) {
                let is_open = matches!(condition, Condition::SomeToken)
                    || (*subject == Subject::BuiltInNetwork && line.brings_network().is_none());
                kinds.push(EventKind::Provides(condition, if is_open { Timing::Perhaps } else { timing }));
            }
        }
    }
    kinds
}

struct OrderedCommand<'a> {
    boot: &'a Followed,
    run: &'a Invocation<'a>,
}

/// The `--file` of `k8s bootstrap`.
enum BootstrapFile {
    NotGiven,
    Unread,
    Read(Node),
}

impl OrderedCommand<'_> {
    fn conditions(&self, subject: Subject) -> Vec<Condition> {
        let (boot, run) = (self.boot, self.run);
        let one = match subject {
            Subject::OwnApi => Some(Condition::OwnApi),
            Subject::ClusterApi => Some(Condition::AnyApi),
            Subject::OwnNode => Some(Condition::OwnNode),
            Subject::AnyNode => Some(Condition::AnyNode),
            Subject::Network => Some(Condition::Network),
            Subject::JoinedApi => match kubeadm_addresses(boot, run).pop() {
                Some(address) => Some(Condition::ApiAt(boot.endpoint(&address, API_PORT))),
                None => Some(Condition::AnyApi),
            },
            Subject::UsedToken => self.used_token(),
            Subject::CreatedToken => return self.created_tokens(),
            Subject::PeerNode => {
                let sources = run.words.iter().flat_map(|word| boot.transcript.sources(word));
                let downloads = sources.map(|index| Invocation::of(index, &boot.transcript.steps[index]));
                Some(Condition::PeerNode(downloads.filter_map(|it| downloads::fetched(boot, &it)).collect()))
            }
            Subject::NamedNodes => return self.named_nodes(),
            Subject::NetworkIfAwaited => self.awaits_network().then_some(Condition::Network),
            Subject::BuiltInNetwork => (self.brings_network() != Some(false)).then_some(Condition::Network),
            Subject::DialledPort => {
                downloads::fetched(boot, run).or_else(|| clients::socket_of(boot, run)).map(Condition::Port)
            }
            Subject::FetchedFile => downloads::fetched(boot, run).map(Condition::File),
        };
        Vec::from_iter(one)
    }

    /// Whether a loop around the command goes on while `subject` is missing. Without `--fail`, curl takes a 404 for an answer.
    fn fails_without(&self, subject: Subject) -> bool {
        if subject != Subject::FetchedFile || self.run.program() != "curl" {
            return true;
        }
        self.run.arguments.has("-f --fail --fail-with-body -w --write-out") || self.readers().next().is_some()
    }

    /// Whether nothing hangs on the command's working.
    fn may_fail(&self, command: &Subcommand, end_of_work: usize) -> bool {
        let run = self.run;
        // A script asks for a status code in order to choose its way.
        if run.step.tolerated || (run.program() == "curl" && run.arguments.has("-w --write-out")) {
            return true;
        }
        if !command.only_prints {
            return false;
        }
        let is_read = self.readers().next().is_some() || run.arguments.has("-o --output");
        run.index >= end_of_work || !(is_read || run.step.vital)
    }

    /// The commands that this one's output is piped through.
    fn readers(&self) -> impl Iterator<Item = &Step> {
        let transcript = &self.boot.transcript;
        let is_own_output = |input: &Text| transcript.sources(input).contains(&self.run.index);
        let later = transcript.steps.iter().skip(self.run.index + 1).take(LONGEST_PIPELINE);
        later.filter(move |step| step.input.as_ref().is_some_and(is_own_output))
    }

    fn config(&self) -> Option<&Text> {
        self.boot.file_named(self.run, self.run.arguments.value("--config")?)
    }

    fn used_token(&self) -> Option<Condition> {
        let configured = || self.boot.yaml_values(self.config()?, "discovery.bootstrapToken.token").pop();
        self.token(&self.run.arguments.value("--token --discovery-token").cloned().or_else(configured)?)
    }

    /// Symbols are spelled out, so that one token is the same condition on every host.
    fn token(&self, token: &str) -> Option<Condition> {
        if token.contains(Hole::is_mark) {
            return None;
        }
        Some(Condition::Token(if self.boot.is_known(token) { token.to_owned() } else { self.boot.spell(token) }))
    }

    fn created_tokens(&self) -> Vec<Condition> {
        let run = self.run;
        let documents = self.config().and_then(|config| config.detached_yaml().ok());
        let mut tokens = Vec::from_iter(run.arguments.value("--token").map(Text::as_str));
        tokens.extend(run.after("kubeadm", "token create").unwrap_or_default().iter().map(Text::as_str));
        for document in documents.iter().flatten() {
            tokens.extend(document.items_at("bootstrapTokens").iter().filter_map(|entry| entry.str_at("token")));
        }
        let mut conditions = tokens.iter().filter_map(|token| self.token(token)).collect_vec();
        let has_unread_config = run.arguments.has("--config") && documents.is_none();
        if has_unread_config || tokens.iter().any(|token| !self.boot.is_known(token)) {
            conditions.push(Condition::SomeToken);
        }
        conditions
    }

    /// The names after `node` or in `node/NAME`, if the command is about Nodes.
    fn node_names(&self) -> Option<Vec<&str>> {
        let is_kind = |word: &str| matches!(word, "node" | "nodes" | "no");
        let [_verb, operands @ ..] = self.run.arguments.operands.as_slice() else { return None };
        if is_kind(operands.first()?) {
            let is_name = |word: &&str| !word.contains(['=', ':', '/']) && !word.ends_with('-');
            return Some(operands[1..].iter().map(Text::as_str).filter(is_name).collect());
        }
        let pairs = operands.iter().filter_map(|word| word.split_once('/'));
        let names = pairs.filter(|(kind, _)| is_kind(kind)).map(|(_, name)| name).collect_vec();
        if names.is_empty() { None } else { Some(names) }
    }

    fn named_nodes(&self) -> Vec<Condition> {
        let Some(names) = self.node_names() else { return Vec::new() };
        if !names.is_empty() {
            let node = |name: &str| match self.boot.is_known(name) {
                true => Condition::NodeNamed(self.boot.spell(name)),
                false => Condition::AnyNode,
            };
            return names.into_iter().map(node).collect();
        }
        // Listing no Nodes succeeds, so a list waits for one only if a loop looks at it.
        let is_read = self.readers().next().is_some() || self.run.arguments.has("-o --output --no-headers");
        let is_polled = is_read && self.run.step.retry != Retry::Never;
        if self.run.after("kubectl", "get").is_some() && !is_polled {
            return Vec::new();
        }
        let patterns = self.readers().flat_map(Step::arguments);
        let sought = patterns.flat_map(|pattern| pattern.split(|c: char| !c.is_alphanumeric() && c != '-'));
        vec![Condition::NodeAmong(sought.map(str::to_owned).collect())]
    }

    fn awaits_network(&self) -> bool {
        let asks_for = |text: &str| self.run.words.iter().any(|word| word.to_ascii_lowercase().contains(text));
        if self.run.after("kubectl", "get").is_none() {
            let for_nodes = self.node_names().is_some() && asks_for("ready") && !asks_for("ready=false");
            return for_nodes || asks_for("coredns") || asks_for("kube-dns");
        }
        if self.run.step.retry == Retry::Never || self.node_names().is_none() {
            return false;
        }
        asks_for("ready") || self.readers().any(finds_only_ready)
    }

    fn bootstrap_file(&self) -> BootstrapFile {
        let Some(path) = self.run.arguments.value("--file") else { return BootstrapFile::NotGiven };
        match self.boot.file_named(self.run, path).and_then(|text| text.detached_yaml().ok()?.pop()) {
            Some(config) if config.as_scalar().is_none() => BootstrapFile::Read(config),
            _ => BootstrapFile::Unread,
        }
    }

    /// Whether `k8s bootstrap` brings a pod network, if that is known.
    fn brings_network(&self) -> Option<bool> {
        match self.bootstrap_file() {
            BootstrapFile::NotGiven => Some(true),
            BootstrapFile::Unread => None,
            BootstrapFile::Read(config) => match config.str_at("cluster-config.network.enabled") {
                Some(value) if !self.boot.is_known(value) => None,
                _ => Some(is_enabled(&config, "network")),
            },
        }
    }

    fn refusal(&self) -> Option<Remedy> {
        self.run.after("k8s", "bootstrap")?;
        let BootstrapFile::Read(config) = self.bootstrap_file() else { return None };
        if !is_enabled(&config, "gateway") || is_enabled(&config, "network") {
            return None;
        }
        Some(Remedy::new(
            "its file enables the gateway but not the network, which is refused",
            "set `cluster-config.network.enabled: true`, or turn the gateway off",
        ))
    }
}

/// A bare `grep Ready` finds NotReady too.
fn finds_only_ready(filter: &Step) -> bool {
    let matches_words = filter.arguments().iter().any(|word| word.starts_with('-') && word.contains('w'));
    filter.arguments().iter().any(|word| word.contains("Ready") && (matches_words || word.as_str() != "Ready"))
}

/// With a file, a feature that the file does not name is off.
fn is_enabled(config: &Node, feature: &str) -> bool {
    config.is_on(&format!("cluster-config.{feature}.enabled"))
}
