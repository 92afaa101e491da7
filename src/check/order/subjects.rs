//! Which fact a rule's subject is, for one command line on one host.

use itertools::Itertools;

use super::cluster::{Cluster, HostId, file_server, issues_token};
use super::plan::Fact;
use crate::check::boot::script::{Boot, kubeadm_addresses};
use crate::check::programs::clusters::{API_PORT, CONTROL_PLANE_PORTS, NETWORK_OFF, NETWORKS};
use crate::check::programs::{Invocation, Subject};
use crate::document::Node;
use crate::userdata::{Hole, Retry, Step, Text};

pub enum Meaning {
    Sure(Fact),
    /// It hangs on a file or value that is not here.
    Possible(Fact),
    /// A token whose value is not known.
    SomeToken,
    /// Something of a host that is not here.
    Foreign(String),
}

pub struct Reading<'a> {
    pub cluster: &'a Cluster<'a>,
    pub host: HostId,
    pub run: &'a Invocation<'a>,
}

/// How many commands after it a command's output is looked for in.
const LONGEST_PIPELINE: usize = 4;

impl Reading<'_> {
    pub fn meanings(&self, subject: Subject) -> Vec<Meaning> {
        let sure = |fact| Some(Meaning::Sure(fact));
        let one = match subject {
            Subject::OwnApi => sure(Fact::Api(Some(self.host))),
            Subject::ClusterApi => sure(Fact::Api(None)),
            Subject::OwnNode => sure(Fact::Node(Some(self.host))),
            Subject::AnyNode => sure(Fact::Node(None)),
            Subject::Network => sure(Fact::Network),
            Subject::JoinedApi => sure(self.joined_api()),
            Subject::UsedToken => self.used_token(),
            Subject::CreatedToken => return self.created_tokens(),
            Subject::PeerNode => self.peer_node(),
            Subject::NamedNodes => return self.named_nodes(),
            Subject::NetworkIfAwaited => self.awaits_network().then_some(Meaning::Sure(Fact::Network)),
            Subject::BuiltInNetwork => self.built_in_network(),
            Subject::InstalledNetwork => self.installed_network(),
            Subject::DialledPort => self.dialled_port().map(Meaning::Sure),
            Subject::FetchedFile => self.fetched_file().map(Meaning::Sure),
            Subject::ServedPort => file_server(self.run).map(|(port, _)| Meaning::Sure(Fact::Port(self.host, port))),
        };
        one.into_iter().collect()
    }

    /// Whether a loop around the command goes on while `subject` is missing. Without `--fail`, curl takes a 404 for an answer.
    pub fn fails_without(&self, subject: Subject) -> bool {
        let is_lenient =
            || !self.run.arguments.has("-f --fail --fail-with-body -w --write-out") && self.readers().next().is_none();
        !(subject == Subject::FetchedFile && self.run.program() == "curl" && is_lenient())
    }

    /// Whether the command only asks for a status code, which a script does to choose its way.
    pub fn is_probe(&self) -> bool {
        self.run.program() == "curl" && self.run.arguments.has("-w --write-out")
    }

    /// Whether nothing hangs on a command that only prints: the script goes on without it, or has nothing left to do.
    pub fn is_for_the_log(&self) -> bool {
        let is_read = self.readers().next().is_some() || self.run.arguments.has("-o --output");
        self.run.index >= self.cluster.hosts[self.host].end_of_work || !(is_read || self.run.step.vital)
    }

    /// Why the command fails whenever it runs, and what to do about that.
    pub fn refusal(&self) -> Option<(&'static str, &'static str)> {
        if let Some([name, ..]) = self.run.after("k8s", "get-join-token") {
            let is_own = self.cluster.named(name) == Some(self.host);
            return is_own
                .then_some(("that name is this node's own, and so is taken", "name the host that is to join"));
        }
        self.run.after("k8s", "bootstrap")?;
        let config = self.bootstrap_config()??;
        (is_enabled(&config, "gateway") && !is_enabled(&config, "network")).then_some((
            "its file enables the gateway but not the network, which is refused",
            "set `cluster-config.network.enabled: true`, or turn the gateway off",
        ))
    }

    fn boot(&self) -> &Boot {
        self.cluster.hosts[self.host].boot
    }

    fn is_known(&self, text: &str) -> bool {
        self.boot().is_known(text)
    }

    /// The text of the file that an option names, where `-` is the command's input.
    fn file(&self, path: &str) -> Option<&Text> {
        if matches!(path, "-" | "/dev/stdin") {
            self.run.step.input.as_ref()
        } else {
            self.boot().transcript.file(path).map(|file| &file.text)
        }
    }

    /// The commands that this one's output is piped through.
    fn readers(&self) -> impl Iterator<Item = &Step> {
        let transcript = &self.boot().transcript;
        let later = transcript.steps.iter().skip(self.run.index + 1).take(LONGEST_PIPELINE);
        later
            .filter(|step| step.input.as_ref().is_some_and(|input| transcript.sources(input).contains(&self.run.index)))
    }

    fn joined_api(&self) -> Fact {
        let address = kubeadm_addresses(self.boot(), self.run).pop();
        Fact::Api(address.and_then(|address| self.cluster.target(self.host, &address, API_PORT).host))
    }

    fn config(&self) -> Option<&Text> {
        self.file(self.run.arguments.value("--config")?)
    }

    fn used_token(&self) -> Option<Meaning> {
        let configured = || self.boot().yaml_values(self.config()?, "discovery.bootstrapToken.token").pop();
        let token = self.run.arguments.value("--token --discovery-token").cloned().or_else(configured)?;
        self.token(&token).map(Meaning::Sure)
    }

    /// Symbols are spelled out, so that one token is the same fact on every host.
    fn token(&self, token: &str) -> Option<Fact> {
        (!token.contains(Hole::is_mark))
            .then(|| Fact::Token(if self.is_known(token) { token.to_owned() } else { self.boot().spell(token) }))
    }

    fn created_tokens(&self) -> Vec<Meaning> {
        let given = self
            .run
            .arguments
            .value("--token")
            .into_iter()
            .chain(self.run.after("kubeadm", "token create").into_iter().flatten());
        let documents = self.config().and_then(|config| config.detached_yaml().ok());
        let listed = documents
            .iter()
            .flatten()
            .flat_map(|document| document.items_at("bootstrapTokens"))
            .filter_map(|entry| entry.str_at("token"));
        let tokens = given.map(Text::as_str).chain(listed).collect_vec();
        let is_open = tokens.iter().any(|token| !self.is_known(token))
            || (self.run.arguments.has("--config") && documents.is_none());
        tokens
            .iter()
            .filter_map(|token| self.token(token))
            .map(Meaning::Sure)
            .chain(is_open.then_some(Meaning::SomeToken))
            .collect()
    }

    fn peer_node(&self) -> Option<Meaning> {
        if self.cluster.skips_node_check {
            return None;
        }
        let has = |step: &Step, wanted: &str| step.arguments().iter().any(|word| word.as_str() == wanted);
        let downloads = self.run.words.iter().flat_map(|word| self.boot().transcript.sources(word));
        let by_name = || self.cluster.token_issuers.get(self.cluster.name_of(self.host)).copied();
        match self.cluster.origin(self.host, downloads).filter(|step| issues_token(step)).or_else(by_name) {
            Some(issuer) if has(issuer, "--worker") || has(issuer, "--worker=true") => None,
            Some(_) => Some(Meaning::Sure(Fact::Node(None))),
            None => Some(Meaning::Possible(Fact::Node(None))),
        }
    }

    /// The names after `node` or in `node/NAME`, if the command is about Nodes.
    fn node_names(&self) -> Option<Vec<&str>> {
        let is_kind = |word: &str| matches!(word, "node" | "nodes" | "no");
        let operands = self.run.arguments.operands.get(1..)?.iter().map(Text::as_str);
        if is_kind(operands.clone().next()?) {
            return Some(
                operands.skip(1).filter(|word| !word.contains(['=', ':', '/']) && !word.ends_with('-')).collect(),
            );
        }
        let names =
            operands.filter_map(|word| word.split_once('/')).filter(|(kind, _)| is_kind(kind)).map(|(_, name)| name);
        Some(names.collect_vec()).filter(|names| !names.is_empty())
    }

    fn named_nodes(&self) -> Vec<Meaning> {
        let Some(names) = self.node_names() else { return Vec::new() };
        let node = |name: &&str| match self.cluster.named(name) {
            None if self.is_known(name) => Meaning::Foreign(format!("the Node of {}", self.boot().spell(name))),
            host => Meaning::Sure(Fact::Node(host)),
        };
        if !names.is_empty() {
            return names.iter().map(node).collect();
        }
        // Listing no Nodes succeeds, so a list waits for one only if something looks at it.
        let lists = self.run.after("kubectl", "get").is_some();
        let is_read = self.readers().next().is_some() || self.run.arguments.has("-o --output --no-headers");
        if lists && !(is_read && self.run.step.retry != Retry::Never) {
            return Vec::new();
        }
        let sought = self
            .readers()
            .flat_map(Step::arguments)
            .flat_map(|pattern| pattern.split(|c: char| !c.is_alphanumeric() && c != '-'));
        vec![Meaning::Sure(Fact::Node(sought.filter_map(|name| self.cluster.named(name)).next()))]
    }

    fn awaits_network(&self) -> bool {
        let mentions = |text: &str| self.run.words.iter().any(|word| word.to_ascii_lowercase().contains(text));
        if self.run.after("kubectl", "get").is_none() {
            let for_nodes = self.node_names().is_some() && mentions("ready") && !mentions("ready=false");
            return for_nodes || mentions("coredns") || mentions("kube-dns");
        }
        // A bare `grep Ready` finds NotReady too.
        let finds_ready = |step: &Step| {
            let whole_word = step.arguments().iter().any(|word| word.starts_with('-') && word.contains('w'));
            step.arguments().iter().any(|word| word.contains("Ready") && (whole_word || word.as_str() != "Ready"))
        };
        self.run.step.retry != Retry::Never
            && self.node_names().is_some()
            && (mentions("ready") || self.readers().any(finds_ready))
    }

    /// The file of `k8s bootstrap`: `None` without one, and `Some(None)` if it cannot be read.
    fn bootstrap_config(&self) -> Option<Option<Node>> {
        let text = self.file(self.run.arguments.value("--file")?);
        Some(text.and_then(|text| text.detached_yaml().ok()?.pop()).filter(|config| config.as_scalar().is_none()))
    }

    fn built_in_network(&self) -> Option<Meaning> {
        let is_on = if self.run.after("k8s", "").is_some() {
            match self.bootstrap_config() {
                None => true,
                Some(Some(config))
                    if config.str_at("cluster-config.network.enabled").is_none_or(|value| self.is_known(value)) =>
                {
                    is_enabled(&config, "network")
                }
                Some(_) => return Some(Meaning::Possible(Fact::Network)),
            }
        } else {
            let line = Text::join(self.run.words.iter().chain(self.run.step.environment.values()), " ");
            let configs = self
                .boot()
                .transcript
                .files
                .iter()
                .filter(|(path, _)| path.starts_with("/etc/rancher/") || path.starts_with("/etc/k0s/"));
            let is_off = configs
                .map(|(_, file)| &file.text)
                .chain([&line])
                .any(|text| NETWORK_OFF.iter().any(|off| text.replace('"', "").contains(off)));
            // These distributions also apply the manifests that they find in a folder.
            if is_off && self.boot().transcript.files.keys().any(|path| path.contains("/manifests/")) {
                return Some(Meaning::Possible(Fact::Network));
            }
            !is_off
        };
        is_on.then_some(Meaning::Sure(Fact::Network))
    }

    fn installed_network(&self) -> Option<Meaning> {
        let transcript = &self.boot().transcript;
        let paths = self
            .run
            .arguments
            .values("-f -k --filename --kustomize")
            .filter(|path| !path.contains("://"))
            .collect_vec();
        let manifests = paths.iter().filter_map(|path| self.file(path)).collect_vec();
        let downloads =
            manifests.iter().flat_map(|text| transcript.sources(text)).filter_map(|index| transcript.steps.get(index));
        let texts = self
            .run
            .words
            .iter()
            .chain(manifests.iter().copied())
            .chain(downloads.flat_map(|step| &step.words))
            .collect_vec();
        if texts.iter().any(|text| NETWORKS.iter().any(|name| text.contains(name))) {
            return Some(Meaning::Sure(Fact::Network));
        }
        let is_unseen = manifests.len() < paths.len()
            || self.run.words.iter().any(|word| !self.is_known(word) || word.contains("cni"));
        is_unseen.then_some(Meaning::Possible(Fact::Network))
    }

    fn dialled_port(&self) -> Option<Fact> {
        let target = self.cluster.dialled(self.host, self.run)?;
        match target.host {
            host if CONTROL_PLANE_PORTS.contains(&target.port) => Some(Fact::Api(host)),
            // What else listens on its own host is the image's business.
            host => {
                host.filter(|host| *host != self.host && target.port != 22).map(|host| Fact::Port(host, target.port))
            }
        }
    }

    fn fetched_file(&self) -> Option<Fact> {
        let target = self.cluster.dialled(self.host, self.run)?;
        Some(Fact::File(target.host?, self.cluster.served_file(&target)?.0))
    }
}

/// With a file, a feature that the file does not name is off.
fn is_enabled(config: &Node, feature: &str) -> bool {
    config.at(&format!("cluster-config.{feature}.enabled")).and_then(Node::as_bool) == Some(true)
}
