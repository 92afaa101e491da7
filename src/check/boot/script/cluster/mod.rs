//! How a boot takes part in a cluster: where it joins, what it serves to others, and the addresses that it claims.

mod k0s;
mod kubeadm;
mod kubelet;
mod rancher;

use ipnet::IpNet;

pub use kubeadm::addresses as kubeadm_addresses;

use super::Boot;
use crate::check::programs::Invocation;
use crate::check::programs::clients::RELAYS;
use crate::check::programs::clusters::{Distribution, KUBEADM, RANCHER, Service, VPC_NETWORKS};
use crate::check::{Cause, Endpoint, Host, JOIN_PORTS, Need, NeedKind, Obstacle};
use crate::source::Span;
use crate::userdata::Text;

/// One start of a cluster's software. A boot has several where a branch that cannot be decided chooses the role.
pub struct Member {
    pub distribution: &'static Distribution,
    /// `None` where the files do not tell, so that it may serve anything.
    pub role: Option<Role>,
    /// The step that starts it.
    pub step: Option<usize>,
    pub place: Option<Span>,
    /// It is given no cluster to join, and so starts one.
    pub founds: bool,
    /// Where it joins, and what must answer there.
    pub joins: Vec<(Service, Need)>,
    /// What else it connects to, such as a datastore.
    pub needs: Vec<Need>,
    /// The port of each service. `None` for one that the files do not tell.
    pub serves: Vec<(Service, Option<u16>)>,
    /// It keeps the cluster's data in a database outside the cluster, so its servers run no etcd.
    pub has_outside_store: bool,
    pub ranges: Vec<ClusterRange>,
    pub bindings: Vec<Binding>,
    /// Why the program does not start with these settings.
    pub refusals: Vec<Obstacle>,
    /// It joins at an address that is not in the files.
    pub lacks_address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Server,
    Agent,
}

/// Addresses that the cluster routes to its own pods or Services.
pub struct ClusterRange {
    pub kind: RangeKind,
    pub range: IpNet,
    /// The setting that changes it.
    pub setting: &'static str,
    /// None for a default.
    pub written: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum RangeKind {
    Pod,
    Service,
}

/// An address that a program listens on, and which must therefore be on one of the machine's interfaces.
pub struct Binding {
    pub setting: &'static str,
    pub address: Endpoint,
    /// The script asked the cloud, or a service on the internet, for its public address.
    pub is_looked_up_public: bool,
}

impl Member {
    pub fn new(
        boot: &Boot,
        distribution: &'static Distribution,
        role: Option<Role>,
        run: Option<&Invocation<'_>>,
    ) -> Self {
        Self {
            distribution,
            role,
            step: run.map(|run| run.index),
            place: boot.locate(run.and_then(|run| run.step.place.as_ref())).map(|place| place.first_line()),
            founds: false,
            joins: Vec::new(),
            needs: Vec::new(),
            serves: Vec::new(),
            has_outside_store: false,
            ranges: Vec::new(),
            bindings: Vec::new(),
            refusals: Vec::new(),
            lacks_address: false,
        }
    }

    /// `kubeadm init` dials an address too, but only to wait for itself.
    pub fn joins_others(&self) -> bool {
        let is_init = self.founds && self.distribution.name == KUBEADM.name;
        !is_init && !self.joins.is_empty()
    }

    pub fn join(&mut self, service: Service, purpose: impl Into<String>, endpoint: Endpoint) {
        self.joins.push((service, Need::one(purpose, endpoint).of_kind(NeedKind::Join)));
    }

    /// Serves at each of the `written` ports, or else at the usual one.
    pub fn serve(&mut self, service: Service, written: &[Text]) {
        let ports = written.iter().map(|port| port.parse().ok());
        self.serves.extend(ports.chain(written.is_empty().then_some(Some(service.port()))).map(|port| (service, port)));
    }

    /// Claims the `written` ranges, or else the distribution's default.
    pub fn claim(&mut self, boot: &Boot, kind: RangeKind, setting: &'static str, written: &[Text]) {
        let default = if kind == RangeKind::Pod { self.distribution.pods } else { self.distribution.services };
        let given = written.iter().flat_map(|list| list.split(',').map(|range| list.part(range.trim())));
        let given = given.filter_map(|range| Some((range.parse().ok()?, boot.locate(range.place().as_ref()))));
        let ranges = given.chain(default.filter(|_| written.is_empty()).map(|range| (range, None)));
        self.ranges.extend(ranges.map(|(range, written)| ClusterRange { kind, range, setting, written }));
    }

    fn bind(&mut self, boot: &Boot, setting: &'static str, written: &[Text], port: u16) {
        for address in written.iter().flat_map(|list| list.split(',').map(|address| list.part(address))) {
            let sources = boot.transcript.sources(&address).into_iter().filter_map(|at| boot.transcript.steps.get(at));
            let is_looked_up_public = sources.flat_map(|step| step.arguments()).any(|word| asks_public_address(word));
            if !address.is_empty() && !boot.adds_address(&address) {
                self.bindings.push(Binding { setting, address: boot.endpoint(&address, port), is_looked_up_public });
            }
        }
    }

    fn refuse(&mut self, boot: &Boot, written: &Text, reason: String, help: impl Into<String>) {
        let place = boot.endpoint(written, 0).written.or_else(|| self.place.clone());
        self.refusals.push(Obstacle::new(Cause::BadBootConfig, reason, help).at(place));
    }
}

fn asks_public_address(word: &str) -> bool {
    ["public-ipv4", "checkip.", "ifconfig.", "icanhazip.", "ipify.", "ipinfo."].iter().any(|sign| word.contains(sign))
}

impl Boot {
    pub fn members(&self) -> &[Member] {
        self.members.get_or_init(|| {
            let runs = Invocation::all(&self.transcript);
            let mut members: Vec<Member> = RANCHER.iter().flat_map(|it| rancher::members(self, it, &runs)).collect();
            members.extend(runs.iter().filter_map(|run| match run.program() {
                "kubeadm" => kubeadm::member(self, run),
                "k0s" => k0s::member(self, run),
                "k8s" => kubeadm::canonical_member(self, run),
                _ => None,
            }));
            if members.is_empty() {
                members.extend(kubelet::member(self, &runs));
            }
            // Under such a network, pods take their addresses from the machines' own subnets by design.
            if !members.is_empty() && self.mentions(&VPC_NETWORKS) {
                members.iter_mut().for_each(|member| member.ranges.retain(|it| it.kind == RangeKind::Service));
            }
            members
        })
    }

    /// For a format that says outright how the machine takes part.
    pub fn with_members(self, members: Vec<Member>) -> Self {
        Self { members: members.into(), ..self }
    }

    /// Whether the boot starts a cluster of its own, with no address to join at.
    pub fn founds_cluster(&self) -> bool {
        self.members().iter().any(|member| member.founds)
    }

    /// Whether one command or one file both names a proxy or a NAT rule, and has `port` in it.
    pub fn relays(&self, port: u16) -> bool {
        let commands = self.transcript.steps.iter().map(|step| Text::join(&step.words, " ").to_string());
        let files = self.transcript.files.iter().map(|(path, file)| format!("{path} {}", file.text.as_str()));
        let has_port = |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|number| number.parse() == Ok(port));
        commands.chain(files).any(|text| RELAYS.iter().any(|sign| text.contains(sign)) && has_port(&text))
    }

    /// Whether a command or a file has one of these in it.
    pub fn mentions(&self, signs: &[&str]) -> bool {
        let words = self.transcript.steps.iter().flat_map(|step| step.words.iter().chain(&step.input));
        let files = self.transcript.files.iter().flat_map(|(path, file)| [path.as_str(), &file.text]);
        words.map(Text::as_str).chain(files).any(|text| signs.iter().any(|sign| text.contains(sign)))
    }

    /// Whether the script puts `address` on an interface itself.
    fn adds_address(&self, address: &str) -> bool {
        let steps = self.transcript.steps.iter().filter(|step| matches!(step.program(), "ip" | "ifconfig" | "nmcli"));
        let configs = self.files(None, "/etc/netplan/* /etc/network/* /etc/systemd/network/* /etc/keepalived/*");
        steps
            .flat_map(|step| &step.words)
            .chain(configs.into_iter().map(|(_, text)| text))
            .any(|it| it.contains(address))
    }

    /// Whether `address` is a host, with a port or without, and not a value that may hold a whole URL.
    fn is_bare_host(&self, address: &Text) -> bool {
        const HOSTS: [&str; 8] =
            ["dns_name", "fqdn", "private_ip", "public_ip", "private_dns", "public_dns", "ip_address", "address"];
        !address.contains("://")
            && match self.endpoint(address, 0).host {
                Host::Attribute { attribute, .. } => HOSTS.contains(&attribute.as_str()),
                _ => self.is_known(address),
            }
    }

    /// The `server` of each cluster in a kubeconfig.
    pub fn servers_in(&self, kubeconfig: &Text) -> Vec<Text> {
        let Ok(documents) = kubeconfig.detached_yaml() else { return self.yaml_values(kubeconfig, "server") };
        let clusters = documents.iter().flat_map(|document| document.items_at("clusters"));
        clusters.filter_map(|cluster| kubeconfig.scalar(cluster.at("cluster.server")?)).collect()
    }
}

/// The URL of a control plane that is given to a script of the image's own, or edited into the service's configuration.
pub fn handed_over(boot: &Boot, run: &Invocation<'_>) -> Option<Need> {
    let is_script =
        run.is_script() || run.words.first().is_some_and(|path| path.starts_with("/opt/") || path.starts_with("./"));
    let edits_config = run.program() == "yq" && run.words.iter().any(|word| word.starts_with("/etc/rancher/"));
    let words = run.words.iter().filter(|_| is_script || edits_config);
    let urls = words.flat_map(|word| {
        word.split(['=', '"', ' ']).filter(|part| part.starts_with("https://")).map(|url| word.part(url))
    });
    let endpoint = urls.map(|url| boot.endpoint(&url, 443)).find(|endpoint| JOIN_PORTS.contains(&endpoint.port))?;
    Some(Need::one("the control plane", endpoint).of_kind(NeedKind::Join))
}
