//! A k0sctl config that a root module gives as an output or writes to a file. Its hosts are the module's machines.

use itertools::Itertools;

use super::config::{CONNECTIONS, HostRole as K0sRole};
use super::hooks;
use crate::check::boot::hosts::{HostIndex, private_address};
use crate::check::boot::{MachineBoot, Root};
use crate::check::events::{Boot, BootingMachine, Member, RangeKind, Role, Task};
use crate::check::programs::clusters::KONNECTIVITY_PORT;
use crate::check::programs::software::{Service, Software};
use crate::check::{Endpoint, Machine, Need};
use crate::document::Node;
use crate::terraform::{Kind, Value};
use crate::userdata::Text;

pub fn read<'a>(machines: &[Machine<'a>], boots: &mut [Option<MachineBoot>], root: &Root<'a>) {
    let files = root.configuration.resources.iter().filter(|it| it.address.kind().starts_with("local_"));
    let outputs = root.configuration.outputs.iter().map(|output| &output.value);
    let values = outputs.chain(files.filter_map(|file| file.get("content")));
    let is_config = |it: &&Value| matches!(it.kind(), Kind::String(_)) && it.script().text().contains(super::GROUP);
    for config in values.filter(is_config).unique_by(|value| value.to_string()) {
        RenderedConfig::read(config, machines, boots);
    }
}

struct RenderedConfig<'c> {
    boot: &'c Boot,
    text: &'c Text,
    document: &'c Node,
}

impl RenderedConfig<'_> {
    fn read(value: &Value, machines: &[Machine<'_>], boots: &mut [Option<MachineBoot>]) -> Option<()> {
        let (boot, texts) = Boot::of_documents(&[value], BootingMachine::default());
        let text = texts.first()?;
        let documents = text.detached_yaml().ok()?;
        let document = documents.iter().find(|document| document.at("spec.hosts").is_some())?;
        let (config, index) = (RenderedConfig { boot: &boot, text, document }, HostIndex::new(machines));
        // A host that is left out here has no boot config, so the rule for such machines still accounts for it.
        let hosts = document.items_at("spec.hosts").iter().filter_map(|host| {
            let login = CONNECTIONS.iter().find_map(|key| text.scalar(host.get(key)?.get("address")?))?;
            Some((host, host.get("role")?.parse::<K0sRole>().ok()?, index.of_host(&boot.endpoint(&login, 22).host)?))
        });
        let hosts = hosts.collect_vec();
        let (_, _, leader) = *hosts.iter().find(|(_, role, _)| *role != K0sRole::Worker)?;
        for (host, role, at) in hosts {
            let member = config.member(host, role, &machines[at], (at != leader).then(|| &machines[leader]));
            let commands = hooks::commands(host).filter_map(|command| text.scalar(command));
            let runs = commands.map(|command| Task::Run(vec![boot.restore(&command, value.span())])).collect_vec();
            let own = Boot::of_tasks(&runs, &[], BootingMachine::from(&machines[at]));
            boots[at].get_or_insert_default().extend(own.with_members(vec![member]).into());
        }
        Some(())
    }

    fn setting(&self, path: &str) -> Vec<Text> {
        Vec::from_iter(self.text.scalar_at(self.document, &format!("spec.k0s.config.spec.{path}")))
    }

    /// `leader` is `None` for the leader itself.
    fn member(&self, host: &Node, role: K0sRole, machine: &Machine<'_>, leader: Option<&Machine<'_>>) -> Member {
        let is_server = role != K0sRole::Worker;
        let mut member = Member::new(Software::named("k0s"), Some(if is_server { Role::Server } else { Role::Agent }));
        (member.founds, member.place) = (leader.is_none(), machine.place.clone());
        let port = |path, usual| self.setting(path).first().and_then(|port| port.parse().ok()).unwrap_or(usual);
        if let Some(leader) = leader {
            let given = self.setting("api.externalAddress").pop().or_else(|| self.setting("api.address").pop());
            let at = |port| match &given {
                Some(address) => self.boot.endpoint(address, port),
                None => Endpoint::tcp(private_address(leader), port),
            };
            let (service, path) = if is_server { (Service::K0S, "api.k0sApiPort") } else { (Service::API, "api.port") };
            member.join(&service, "the k0s controller", at(port(path, service.port())));
            let tunnel = port("konnectivity.agentPort", KONNECTIVITY_PORT);
            if !is_server {
                member.needs.push(Need::one("konnectivity", Endpoint { port: tunnel, ..at(tunnel) }));
            }
        }
        if is_server {
            member.serve(&Service::API, &self.setting("api.port"));
            member.serve(&Service::K0S, &self.setting("api.k0sApiPort"));
            if self.setting("storage.type").iter().any(|kind| kind.as_str() != "etcd") {
                member.meets_elsewhere = true;
            } else {
                member.share_data();
            }
            member.claim(self.boot, RangeKind::Pod, &self.setting("network.podCIDR"));
            member.claim(self.boot, RangeKind::Service, &self.setting("network.serviceCIDR"));
        }
        let download = |purpose, url: Text| Need::download(purpose, self.boot.endpoint(&url, 443));
        if !host.is_on("uploadBinary") && host.get("k0sBinaryPath").is_none() {
            let url = self.text.scalar_at(host, "k0sDownloadURL");
            member.needs.push(download("the k0s release", url.unwrap_or_else(|| "https://github.com".into())));
        }
        // Files that k0sctl uploads may be a bundle of the images.
        if role != K0sRole::Controller && host.items_at("files").is_empty() {
            let registry = self.setting("images.repository").pop().unwrap_or_else(|| "quay.io".into());
            member.needs.push(download("an image registry", registry));
        }
        member
    }
}
