//! The hosts that boot together, the names that they go by, and the files that they hand one another.

use std::collections::HashMap;

use crate::check::boot::script::Boot;
use crate::check::programs::clusters::SKIPS_NODE_CHECK;
use crate::check::programs::{self, Effect, Invocation};
use crate::check::{FlowSource, Host};
use crate::userdata::{File, Step, Text};

/// An index into [`Cluster::hosts`].
pub type HostId = usize;

/// Whether the scripts are all that there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum World {
    /// They were given to be checked: what none of them provides never happens, and a doubt is reported.
    Closed,
    /// They came with Terraform: an image may bring its own services, and only a sure fault is reported.
    Open,
}

pub struct Member<'a> {
    pub source: &'a FlowSource,
    pub boot: &'a Boot,
    pub runs: Vec<Invocation<'a>>,
    /// From this step on, its commands only print.
    pub end_of_work: usize,
    /// The port and folder of each file server that it starts.
    file_servers: Vec<(u16, Option<Text>)>,
}

pub struct Cluster<'a> {
    pub hosts: Vec<Member<'a>>,
    pub world: World,
    /// By host name, address or Terraform address.
    names: HashMap<String, HostId>,
    /// Each `k8s get-join-token`, by its arguments, one of which names the host that the token is for.
    pub token_issuers: HashMap<&'a str, &'a Step>,
    /// Some host turns off the test for other Nodes that a `k8s` control-plane join makes.
    pub skips_node_check: bool,
}

/// What a command connects to.
pub struct Target {
    /// `None` for a load balancer, the internet, or a host whose script is not here.
    pub host: Option<HostId>,
    pub port: u16,
    pub path: String,
}

impl<'a> Cluster<'a> {
    pub fn new(hosts: &'a [(FlowSource, &'a Boot)], world: World) -> Self {
        let does_work = |run: &&Invocation<'_>| match run.rule() {
            Some(rule) => !rule.only_prints,
            None => run.is_script() || run.row.effect != Effect::Nothing || run.targets().next().is_some(),
        };
        let members = hosts.iter().map(|(source, boot)| {
            let runs = Invocation::all(&boot.transcript);
            let file_servers = runs.iter().filter_map(file_server).collect();
            Member {
                source,
                boot,
                file_servers,
                end_of_work: runs.iter().rfind(does_work).map_or(0, |run| run.index + 1),
                runs,
            }
        });
        let transcripts = || hosts.iter().map(|(_, boot)| &boot.transcript);
        let k8s = || transcripts().flat_map(|transcript| &transcript.steps).filter(|step| step.program() == "k8s");
        let issuers = k8s().filter(|step| issues_token(step)).rev();
        let token_issuers =
            issuers.flat_map(|step| step.arguments().iter().map(move |word| (word.as_str(), step))).collect();
        let skips_node_check = k8s().next().is_some() && {
            let files = transcripts().flat_map(|transcript| transcript.files.values().map(|file| &file.text));
            let mut lines =
                k8s().flat_map(|step| step.words.iter().chain(&step.input)).chain(files).flat_map(|it| it.lines());
            lines.any(|line| line.split('#').next().is_some_and(|line| line.contains(SKIPS_NODE_CHECK)))
        };
        let mut cluster =
            Self { hosts: members.collect(), world, names: HashMap::new(), token_issuers, skips_node_check };
        for (host, (source, boot)) in hosts.iter().enumerate() {
            cluster.add_name(&source.id, host);
            boot.transcript.hostname.iter().for_each(|name| cluster.add_name(name, host));
            boot.address.iter().for_each(|address| cluster.add_name(&address.to_string(), host));
        }
        cluster
    }

    pub fn add_name(&mut self, name: &str, host: HostId) {
        self.names.entry(name.to_ascii_lowercase()).or_insert(host);
    }

    pub fn named(&self, name: &str) -> Option<HostId> {
        self.names.get(&name.to_ascii_lowercase()).copied()
    }

    pub fn name_of(&self, host: HostId) -> &str {
        &self.hosts[host].source.name
    }

    /// Where `url` leads from the host `from`.
    pub fn target(&self, from: HostId, url: &Text, port: u16) -> Target {
        let endpoint = self.hosts[from].boot.endpoint(url, port);
        let host = match &endpoint.host {
            own if own.is_loopback() => Some(from),
            Host::Ip(address) => self.named(&address.to_string()),
            Host::Name(name) => {
                self.named(name).or_else(|| self.named(name.split_once('.').filter(|_| self.world == World::Closed)?.0))
            }
            Host::Attribute { resource, .. } => self.named(resource),
            Host::Unknown { .. } => None,
        };
        let path =
            url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split_once('/').map_or("", |(_, path)| path);
        Target { host, port: endpoint.port, path: path.split(['?', '#']).next().unwrap_or_default().to_owned() }
    }

    /// What a download tool or a probe on the host `from` connects to.
    pub fn dialled(&self, from: HostId, run: &Invocation<'_>) -> Option<Target> {
        let url = run.targets().find_map(|(target, operands)| match target {
            programs::Target::Operands => operands.last().cloned(),
            programs::Target::Socket => run.socket(),
            _ => None,
        })?;
        Some(self.target(from, &url, 80))
    }

    /// The path that `target` names on its host, if that host serves a folder there. The file is given if the host writes it.
    pub fn served_file(&self, target: &Target) -> Option<(String, Option<&'a File>)> {
        let member = &self.hosts[target.host?];
        let server = member.file_servers.iter().find(|(port, _)| *port == target.port)?;
        if target.path.is_empty() || target.path.ends_with('/') || !member.boot.is_known(&target.path) {
            return None;
        }
        let path = server
            .1
            .as_ref()
            .map_or(target.path.clone(), |folder| format!("{}/{}", folder.trim_end_matches('/'), target.path));
        let file = member.boot.transcript.file(&path);
        Some((path, file))
    }

    /// The step on another host whose output `text` is, after a download.
    pub fn origin(&self, from: HostId, downloads: impl IntoIterator<Item = usize>) -> Option<&'a Step> {
        downloads.into_iter().find_map(|index| {
            let download = self.hosts[from].boot.transcript.steps.get(index)?;
            let target = self.dialled(from, &Invocation::of(index, download))?;
            let transcript = &self.hosts[target.host?].boot.transcript;
            transcript.steps.get(*transcript.sources(&self.served_file(&target)?.1?.text).first()?)
        })
    }
}

pub fn issues_token(step: &Step) -> bool {
    step.arguments().first().is_some_and(|verb| verb.as_str() == "get-join-token")
}

/// The port and folder of `python3 -m http.server`.
pub fn file_server(run: &Invocation<'_>) -> Option<(u16, Option<Text>)> {
    let arguments = Some(&run.arguments).filter(|_| run.words.iter().any(|word| word.as_str() == "http.server"))?;
    let port = arguments.operands.first().map_or(Some(8000), |port| port.parse().ok())?;
    Some((port, arguments.value("-d --directory").filter(|folder| folder.starts_with('/')).cloned()))
}
