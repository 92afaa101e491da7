//! How a boot takes part in a cluster: where it joins, what it serves to others, and the addresses that it claims.

mod k0s;
mod kubeadm;
mod kubelet;
mod member;
mod plain;
mod rancher;

pub use kubeadm::addresses as kubeadm_addresses;
pub use member::{Binding, ClusterRange, Member, RangeKind, Role, Store};

use super::Boot;
use crate::check::programs::Invocation;
use crate::check::programs::clients::RELAYS;
use crate::check::programs::clusters::{RANCHER, VPC_NETWORKS};
use crate::check::{self, JOIN_PORTS, Need, NeedKind};
use crate::userdata::Text;

impl Boot {
    pub fn members(&self) -> &[Member] {
        self.members.get_or_init(|| {
            let runs = Invocation::all(&self.transcript);
            let mut members: Vec<Member> = RANCHER.iter().flat_map(|it| rancher::members(self, it, &runs)).collect();
            members.extend(runs.iter().filter_map(|run| match run.program() {
                "kubeadm" => kubeadm::member(self, run),
                "k0s" => k0s::member(self, run),
                "k8s" => kubeadm::canonical_member(self, run),
                _ => plain::member(self, run),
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

    /// Its part in a cluster, for a host whose joins are not traced.
    pub fn role(&self) -> check::Role {
        let runs = Invocation::all(&self.transcript);
        match (self.founds_cluster(), self.members().is_empty() && !runs.iter().any(Invocation::is_join)) {
            (true, _) => check::Role::Founder,
            (false, false) => check::Role::Joiner,
            (false, true) => check::Role::Node,
        }
    }

    /// Whether it installs or starts the programs that only a node of Kubernetes has a use for.
    pub fn sets_up_kubelet(&self) -> bool {
        let words =
            self.transcript.steps.iter().filter(|step| step.program() != "kubectl").flat_map(|step| &step.words);
        // A package may have its version after its name, and a unit its kind.
        let mut names = words.filter_map(|word| word.rsplit('/').next()?.split(['=', '-', '.']).next());
        names.any(|name| matches!(name, "kubelet" | "kubeadm"))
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

    /// Whether the script sets up an interface itself, and names this address or interface as it does.
    fn sets_up(&self, name: &str) -> bool {
        let steps = self.transcript.steps.iter().filter(|step| matches!(step.program(), "ip" | "ifconfig" | "nmcli"));
        let configs = self.files(None, "/etc/netplan/* /etc/network/* /etc/systemd/network/* /etc/keepalived/*");
        steps.flat_map(|step| &step.words).chain(configs.into_iter().map(|(_, text)| text)).any(|it| it.contains(name))
    }

    /// Whether `address` is a host, with a port or without, and not a value that may hold a whole URL.
    fn is_bare_host(&self, address: &Text) -> bool {
        !address.contains("://") && (self.is_known(address) || self.endpoint(address, 0).host.is_address())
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
